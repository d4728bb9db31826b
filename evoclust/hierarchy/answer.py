"""The clustering that the model favours, given what the user knows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust.hierarchy.counts import with_count
from evoclust.hierarchy.cuts import SCRAP_SHARE, Cut
from evoclust.hierarchy.dendrogram import Dendrogram, dendrogram
from evoclust.hierarchy.knowledge import Knowledge
from evoclust.hierarchy.learning import RESOLVED, learn
from evoclust.hierarchy.model import Model
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.placement import Anchors, place_entities
from evoclust.hierarchy.point_features import LARGEST_SEEN
from evoclust.hierarchy.rare import rare_groups
from evoclust.hierarchy.steering import steer
from evoclust.operators.labels import rgf_reorder
from evoclust.relation import Relation

_SCRAP_COST = 0.01  # if every cluster were a scrap


@dataclass(frozen=True)
class Request:
    """What is asked of a clustering.

    Attributes:
        least_size: The size of the smallest cluster allowed.
        counts: The fewest and the most clusters, if that is known.
        knowledge: What is known of single entities.
        sample_size: How many distinct entities the model usually reads, or None for all.
    """

    least_size: int = 1
    counts: tuple[int, ...] | None = None
    knowledge: Knowledge | None = None
    sample_size: int | None = LARGEST_SEEN

    @property
    def steers(self) -> bool:
        """Whether anything is known of which entities belong together."""
        return self.knowledge is not None and len(self.knowledge.entities) > 0

    def nearest_count(self, found: int) -> int:
        """Return the allowed number of clusters that is nearest to `found`."""
        return min(max(found, self.counts[0]), self.counts[1]) if self.counts else found


@dataclass(frozen=True, eq=False)
class Answer:
    """A model and a request, and all that follows from the two, computed when first needed."""

    model: Model
    request: Request = field(default_factory=Request)

    @classmethod
    def of(cls, relation: Relation, request: Request) -> "Answer":
        """Return the answer, which the relation keeps."""
        return relation.cached(_answer, request)

    @cached_property
    def sizes(self) -> Floats:
        """About how many entities each point stands for, with those that were not sampled."""
        model, knowledge = self.model, self.request.knowledge
        nearest, (rest, lists) = model.point_of.copy(), model.unsampled
        nearest[rest] = lists.indices[:, 0].clip(0)
        return np.bincount(nearest, knowledge.weights if knowledge else None).astype(float)

    @cached_property
    def dendrogram(self) -> Dendrogram:
        """The tree of the model's partition, bent to the request."""
        model, request = self.model, self.request
        knowledge = request.knowledge if request.steers else None
        labels, tree = steer(model, knowledge) if knowledge else model.best
        if request.counts and request.least_size == 1 and not knowledge:
            found = len(set(labels) - {NOISE})
            if found != (wanted := request.nearest_count(found)):
                labels, tree = with_count(model, wanted)
        elif request.least_size > 1 and not knowledge:
            is_small = np.bincount(labels + 1, self.sizes)[labels + 1] < request.least_size
            is_small &= labels != NOISE
            # Where they are most of the data, small clusters are joined instead.
            if self.sizes @ is_small < self.sizes @ (labels != NOISE) / 2:
                labels = np.where(is_small, NOISE, labels)
        return dendrogram(model, Cut(labels, tree))

    @cached_property
    def placement(self) -> tuple[Ints, Anchors]:
        """The point that each entity follows, and the entities as anchors for new ones."""
        return place_entities(self.model, self.dendrogram)

    @cached_property
    def start(self) -> Bools:
        """The links to cut for an allowed number of clusters, of an allowed size."""
        tree, request = self.dendrogram, self.request
        found = int(tree.is_cut.sum()) + 1
        wanted, order = request.nearest_count(found), tree.by_priority
        if request.knowledge and request.steers:
            return self._steered_cuts(request.knowledge, order, wanted - found)
        if wanted == found and not request.counts:
            order = order[tree.is_cut[order]]
        elif wanted == found:
            order = order[np.argsort(~tree.is_cut[order], kind="stable")]
        return self._first_cuts(order, wanted - 1)

    def _first_cuts(self, order: Ints, count: int) -> Bools:
        """Cut the first `count` links that leave no cluster too small."""
        tree, least = self.dendrogram, self.request.least_size
        is_cut = np.zeros(len(tree.parents), bool)
        if least <= 1:
            is_cut[order[:count]] = True
            return is_cut
        below = tree.sums_below(self.sizes * ~tree.is_noise)
        for link in order[below[order] >= least].tolist():
            if not count:
                break
            path = [tree.parents[link]]
            while not is_cut[path[-1]] and tree.parents[path[-1]] != path[-1]:
                path.append(tree.parents[path[-1]])
            if min(below[link], below[path[-1]] - below[link]) >= least:
                below[path] -= below[link]
                is_cut[link], count = True, count - 1
        return is_cut

    def _steered_cuts(self, knowledge: Knowledge, order: Ints, extra: int) -> Bools:
        """Add or withdraw cuts one at a time, as far as that breaks nothing that is known."""
        tree, step = self.dendrogram, 1 if extra > 0 else -1
        is_cut = tree.is_cut.copy()
        for link in order[is_cut[order] == (extra < 0)][::step]:
            if not extra:
                break
            is_cut[link] ^= True
            if knowledge.broken_by(tree.partition(is_cut)[self.model.point_of]):
                is_cut[link] ^= True
            else:
                extra -= step
        return is_cut

    @cached_property
    def pairs(self) -> Pairs:
        """The pair probabilities, moved toward the start if the request changed the partition."""
        pairs, request = self.model.pairs, self.request
        if request.least_size == 1 and not request.counts and not request.steers:
            return pairs
        labels = self.dendrogram.partition(self.start)
        both = np.unique([labels, self.model.best.labels], axis=1)
        is_same = both.shape[1] == len(set(both[0])) == len(set(both[1]))
        return pairs if is_same and np.array_equal(*(both == NOISE)) else pairs.given(labels)

    def score(self, labels: Ints) -> float:
        """Return the expected adjusted Rand index of the entities' labels, from the sample's.

        A cluster that holds only noise or a scrap of one of the start's is likely a chance clump.
        The index hardly sees those, so they cost a little besides.
        """
        return self._score(labels.take(self.model.sample.entities), int(labels.max()) + 1)

    @cached_property
    def own_score(self) -> float:
        """The score of the start."""
        labels = rgf_reorder(self.dendrogram.partition(self.start))
        return self._score(labels, int(labels.max()) + 1)

    def _score(self, sampled: Ints, count: int) -> float:
        held = np.bincount(sampled + 1, self._shares, count + 1)[1:]
        scraps = int(np.count_nonzero(held < SCRAP_SHARE))
        return self.pairs.expected_ari(sampled) - _SCRAP_COST * scraps / max(1, count)

    @cached_property
    def _shares(self) -> Floats:
        """Each point's share of its cluster in the start, or 0 for noise."""
        labels, weights = self.dendrogram.partition(self.start), self.pairs.weights
        shares: Floats = (labels != NOISE) * weights / np.bincount(labels + 1, weights)[labels + 1]
        return shares


def _answer(relation: Relation, request: Request) -> Answer:
    most = request.sample_size or len(relation)
    most = max(most, RESOLVED * request.counts[0]) if request.counts else most
    # Knowledge may ask for finer clusters than the plain ones that a small sample shows.
    may_stop = not request.counts and not request.steers
    model = relation.cached(learn, request.knowledge, most, may_stop)
    answer = Answer(model, request)
    if len(model.unsampled[0]) and (missed := rare_groups(model, answer.placement[1])):
        most = max(most, len(model.sample))
        return Answer(relation.cached(learn, request.knowledge, most, False, missed), request)
    return answer
