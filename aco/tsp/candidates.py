"""Candidate lists: each city's nearest neighbours, and the heuristic value η of those edges."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from aco.core.kernels.selection import MIN_WEIGHT
from aco.core.transition import evaluate_heuristic
from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_int
from aco.tsp.distances import compute_distances
from aco.tsp.kernels.candidates import CandidateLists
from aco.tsp.kernels.distances import CHEBYSHEV, DIFFRACTOMETER, MANHATTAN, MATRIX, Metric

# (source cities, target cities, distances) -> η, each with an entry for each edge.
type Heuristic = Callable[[IntArray, IntArray, FloatArray], ArrayLike]

MAX_CANDIDATE_EDGES = 10_000_000  # cities × candidates
MAX_BRUTE_FORCE_CITIES = 300  # computing all their distances is faster than importing a k-d tree
DISTANCES_PER_BLOCK = 500_000  # bounds the memory, and the delay of Ctrl-C
MINKOWSKI_ORDERS = {MANHATTAN: 1, CHEBYSHEV: np.inf, DIFFRACTOMETER: np.inf}  # otherwise 2


def find_nearest_neighbours(
    metric: Metric, cities: IntArray, neighbour_count: int
) -> tuple[IntArray, FloatArray]:
    """Return the nearest neighbours of each of `cities` among the others, and their distances.

    Both arrays have shape (len(cities), neighbour_count), and are padded as in `CandidateLists`.
    """
    neighbours = np.repeat(cities.astype(np.uint32)[:, None], neighbour_count, axis=1)
    distances = np.full(neighbours.shape, np.inf)
    column_count = min(neighbour_count, len(cities))
    row_order = np.arange(len(cities))
    targets = cities[None]
    distance_count = len(cities) ** 2
    is_large = len(cities) > max(MAX_BRUTE_FORCE_CITIES, 10 * column_count)
    if use_tree := is_large and metric.kind != MATRIX:
        from scipy.spatial import KDTree  # slow to import

        # A k-d tree cannot split coincident points, so they are jittered.
        points = metric.data[cities]
        points += (1e-13 * np.abs(points) + 1e-140) * np.random.default_rng(0).random(points.shape)
        tree = KDTree(points)
        row_order = tree.indices
        distance_count = 10 * neighbours.size
    for rows in np.array_split(row_order, 1 + distance_count // DISTANCES_PER_BLOCK):
        if use_tree:
            norm = MINKOWSKI_ORDERS.get(metric.kind, 2)
            targets = cities[tree.query(points[rows], column_count + 1, p=norm)[1]]
        sources = cities[rows, None]
        block = np.where(targets == sources, np.inf, compute_distances(metric, sources, targets))
        columns = block.argsort(axis=1, kind="stable")[:, :column_count]
        distances[rows, :column_count] = block = np.take_along_axis(block, columns, axis=1)
        nearest = np.take_along_axis(targets, columns, axis=1)
        neighbours[rows, :column_count] = np.where(block < np.inf, nearest, sources)
    return neighbours, distances


def build_candidate_lists(
    metric: Metric, candidates: int | None, symmetric: bool
) -> tuple[CandidateLists, IntArray]:
    """Return candidate lists without backup edges, and (source, target) by pheromone index."""
    city_count = len(metric.data)
    candidate_count = city_count if candidates is None else check_int("candidates", candidates)
    candidate_count = max(min(candidate_count, city_count - 1), 1)
    if city_count * candidate_count > MAX_CANDIDATE_EDGES:
        raise ValueError(
            f"{city_count:,} cities with {candidate_count:,} candidates each exceed the limit of "
            f"{MAX_CANDIDATE_EDGES:,} edges: use candidates={MAX_CANDIDATE_EDGES // city_count} "
            "or fewer"
        )
    neighbours, distances = find_nearest_neighbours(metric, np.arange(city_count), candidate_count)
    sources = np.arange(city_count)[:, None]
    if symmetric:
        edge_keys = np.minimum(sources, neighbours) * city_count + np.maximum(sources, neighbours)
    else:
        edge_keys = sources * city_count + neighbours
    is_edge = distances < np.inf
    pheromone_indices = np.zeros_like(neighbours)
    keys, pheromone_indices[is_edge] = np.unique(edge_keys[is_edge], return_inverse=True)
    edges = np.column_stack(np.divmod(keys, city_count)) if len(keys) else np.zeros((1, 2), int)
    candidate_lists = CandidateLists(
        neighbours=neighbours,
        distances=distances,
        pheromone_indices=pheromone_indices,
        backup_offsets=np.zeros(city_count + 1, np.uint32),
        backup_edges=np.zeros((0, 2), np.uint32),
    )
    return candidate_lists, edges


def add_backup_edges(
    candidates: CandidateLists, edges: IntArray, new_edges: IntArray, symmetric: bool
) -> tuple[CandidateLists, IntArray]:
    """Extend the result of `build_candidate_lists` by non-candidate rows (source, target).

    If `symmetric`, an edge is a backup edge at each of its ends where it is not a candidate.
    """
    city_count = len(candidates.neighbours)
    if symmetric:  # an edge in its target's candidate list already has a pheromone index
        is_new = (candidates.neighbours[new_edges[:, 1]] != new_edges[:, :1]).all(axis=1)
        new_edges = np.sort(new_edges[is_new])
    sources, targets = new_edges.T.astype(int)
    sources, targets = np.divmod(np.unique(sources * city_count + targets), city_count)
    indices = len(edges) + np.arange(len(sources))
    edges = np.vstack([edges, np.column_stack([sources, targets])])
    if symmetric:
        is_edge = candidates.distances < np.inf
        list_counts = np.bincount(candidates.pheromone_indices[is_edge], minlength=1)
        cities, columns = np.nonzero(is_edge & (list_counts[candidates.pheromone_indices] == 1))
        reverse_candidates = (
            candidates.neighbours[cities, columns],
            cities,
            candidates.pheromone_indices[cities, columns],
        )
        sources, targets, indices = np.hstack(
            [(sources, targets, indices), (targets, sources, indices), reverse_candidates]
        )
    order = sources.argsort(kind="stable")
    candidates = candidates._replace(
        backup_offsets=sources[order].searchsorted(np.arange(city_count + 1)).astype(np.uint32),
        backup_edges=np.column_stack([targets, indices])[order].astype(np.uint32),
    )
    return candidates, edges


def invert_distances(_sources: IntArray, _targets: IntArray, distances: FloatArray) -> FloatArray:
    """Return η = 1 / distance, where 0 counts as a tenth of the smallest positive distance."""
    min_distance = distances.min(where=distances > 0, initial=np.inf)
    return 1 / distances.clip(MIN_WEIGHT + min_distance / 10)


def tabulate_log_eta(
    candidates: CandidateLists, heuristic: Heuristic = invert_distances
) -> FloatArray:
    """Return log η for each city and candidate."""
    is_edge = candidates.distances < np.inf
    sources = is_edge.nonzero()[0]
    targets = candidates.neighbours[is_edge].astype(int)
    distances = candidates.distances[is_edge]
    log_eta = np.full(is_edge.shape, np.log(MIN_WEIGHT))
    log_eta[is_edge] = evaluate_heuristic(heuristic, sources, targets, distances)
    return log_eta
