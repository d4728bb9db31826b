"""Find the groups that are too rare for a sample to have shown them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from evoclust._support.arrays import NOISE
from evoclust.hierarchy.model import RESOLVED, Model
from evoclust.hierarchy.placement import Anchors

_LINKS, _MOST_SEARCHED, _SAMPLED_OF_EACH = 8, 20_000, 24
_DENSER = 2  # how many times as close a hotspot's members lie as the noise around it
_FRINGE = 4  # how many times as far out as its members a cluster's fringe reaches


def rare_groups(model: Model, entities: Anchors) -> tuple[int, ...]:
    """Return some members of each isolated group among the entities that were left as noise.

    Such a group holds all its members' nearest neighbours. A gap parts it from the clusters, and
    from the other noise too unless it is far denser.
    """
    relation, first = model.relation, model.relation.distinct()[0]
    all_noise = first[entities.labels[first] == NOISE]
    farthest = np.argsort(-entities.scores[all_noise], kind="stable")[:_MOST_SEARCHED]
    noise = all_noise[np.sort(farthest)]
    if len(noise) <= _LINKS or relation.edges is not None:
        return ()
    heads, lengths = relation.subset(noise).neighbours(_LINKS)
    links = np.ones(heads.size), heads.ravel(), np.arange(0, heads.size + 1, _LINKS)
    _, group_of = csgraph.connected_components(
        sparse.csr_array(links, [len(noise)] * 2), connection="strong"
    )
    leaving = np.bincount(group_of, (group_of[heads] != group_of[:, None]).any(axis=1))
    sampled = np.bincount(group_of, model.point_of[noise] >= 0)
    clustered, found = np.setdiff1d(model.sample.entities, noise), list[int]()
    reaches = lengths[:, -1] ** entities.power
    usual = np.median(reaches)
    for group in np.flatnonzero((leaving == 0) & (sampled < RESOLVED)):
        members = np.flatnonzero(group_of == group)
        some, reach = noise[members[:_SAMPLED_OF_EACH]], np.median(reaches[members])
        if np.median(entities.scores[some]) < _FRINGE * entities.ratio:
            others = first  # those that were placed in a cluster may surround a patch of its fringe
        elif _DENSER * reach >= usual:
            others = np.append(clustered, all_noise)
        else:
            others = clustered
        outside = others[~np.isin(others, noise[members])]
        gap = relation.block(some[:4], outside).min(initial=np.inf) ** entities.power
        if len(members) > _LINKS and gap > entities.ratio * reach:
            found += some.tolist()
    return tuple(found)
