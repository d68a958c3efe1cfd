"""Measures of a colony's convergence (Dorigo and Stützle, 2004)."""

import numpy as np

from aco.core.problem import SolutionBatch
from aco.core.types import FloatArray, IntArray

BRANCHING_LAMBDA = 0.05


def compute_branching_factor(nodes: IntArray, trails: FloatArray) -> float:
    """Return the λ-branching factor: the mean number of a node's trails that are still likely.

    `trails[k]` is the τ of a trail at `nodes[k]`.
    A trail counts if it is at least τ_min + λ·(τ_max − τ_min), both taken at that node.
    """
    if not len(nodes):
        return 0.0
    degrees = np.bincount(nodes)
    minima = np.full(len(degrees), trails.max())
    maxima = np.zeros(len(degrees))
    np.minimum.at(minima, nodes, trails)
    np.maximum.at(maxima, nodes, trails)
    thresholds = minima + BRANCHING_LAMBDA * (maxima - minima)
    return float(np.count_nonzero(trails >= thresholds[nodes]) / np.count_nonzero(degrees))


def compute_solution_distance(solutions: SolutionBatch) -> float:
    """Return the mean, over pairs of ants, of the components that one has and the other lacks."""
    ant_count = len(solutions.costs)
    if ant_count < 2:
        return 0.0
    components = solutions.problem.get_components(solutions).astype(np.int64)
    ants = np.arange(ant_count).repeat(np.diff(solutions.offsets))
    keys = np.sort((components * ant_count + ants)[components >= 0])
    keys = keys[np.diff(keys, prepend=-1) > 0]  # a component counts once for each ant
    # A component that k of m ants have is missing from the second ant in k·(m − k) ordered pairs.
    _, user_counts = np.unique(keys // ant_count, return_counts=True)
    return float(user_counts @ (ant_count - user_counts)) / (ant_count * (ant_count - 1))
