"""Candidate lists, the other edges that carry pheromone, and the pheromone index of an edge."""

from typing import NamedTuple

from aco.core.kernels.jit import as_signed, as_unsigned, jit_inline, jit_without_nrt
from aco.core.types import FloatArray, IntArray


class CandidateLists(NamedTuple):
    """The k nearest neighbours of each of n cities, nearest first, in arrays of shape (n, k).

    If a city has fewer than k edges, its row is padded with itself, at an infinite distance.
    A city's backup edges are the others that leave it and carry pheromone.
    """

    neighbours: IntArray  # uint32, like every index array in these kernels
    distances: FloatArray
    pheromone_indices: IntArray  # on a symmetric problem, both directions of an edge have one
    backup_offsets: IntArray  # (n + 1,): the first row of each city in `backup_edges`
    backup_edges: IntArray  # rows of (target city, pheromone index)


@jit_inline
def find_pheromone_index(candidates: CandidateLists, source: int, target: int) -> int:
    """Return an edge's pheromone index, or -1 if it carries no pheromone."""
    for column in range(candidates.neighbours.shape[1]):
        if candidates.neighbours[source, column] == target:
            return as_signed(candidates.pheromone_indices[source, column])
    for row in range(candidates.backup_offsets[source], candidates.backup_offsets[source + 1]):
        if candidates.backup_edges[row, 0] == target:
            return as_signed(candidates.backup_edges[row, 1])
    return -1


@jit_without_nrt
def fill_pheromone_indices(
    candidates: CandidateLists, closed: bool, nodes: IntArray, out: IntArray
) -> None:
    """Write the pheromone index of the edge that leaves each entry of `nodes` into `out`."""
    city_count = len(candidates.neighbours)
    for offset in range(0, len(nodes), city_count):
        tour = nodes[offset : offset + city_count]
        indices = out[offset : offset + city_count]
        target = as_unsigned(tour[0])
        for step in range(city_count - 1, -1, -1):
            source = as_unsigned(tour[as_unsigned(step)])
            indices[as_unsigned(step)] = find_pheromone_index(candidates, source, target)
            target = source
        if not closed:
            indices[-1] = -1
