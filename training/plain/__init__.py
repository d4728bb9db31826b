"""Families of inputs whose right answer anyone can see."""

from training.draws import Family
from training.plain import groups, noise, outlines, relations, ties

PLAIN: dict[Family, float] = {
    outlines.one_cloud: 9,
    outlines.long_cloud: 5,
    outlines.one_curve: 2.5,
    groups.heavy_tails: 2.5,
    groups.far_groups: 5,
    groups.few_points: 9,
    groups.rare_group: 6,
    noise.outliers: 7,
    relations.outbreaks: 2.5,
    groups.tiny_groups: 9,
    ties.repeated_rows: 5,
    ties.copies: 5,
    noise.hotspots: 5,
    ties.rounded: 6,
    ties.likert: 3.5,
    relations.communities: 2.5,
    relations.connectivities: 2.5,
    relations.families: 6,
    groups.unequal_densities: 6,
    ties.binned: 2.5,
    relations.blocks: 6,
    groups.small_groups: 9,
    noise.wide_background: 8,
    ties.near_copies: 2.5,
    relations.unrelated: 3.5,
    relations.teams: 2.5,
    outlines.winding_curve: 3,
    outlines.spiral_arms: 5,
    outlines.wedge: 2.5,
    groups.remote_groups: 8,
    noise.sparse_hotspots: 11,
    noise.few_topics: 4,
    outlines.beside_a_plate: 7,
    outlines.lattice: 3,
    relations.small_communities: 2.5,
}
"""Each family, with how often training draws it."""
