"""Random instances, and reference functions that do not use the package."""

import itertools

import numpy as np
from scipy.spatial.distance import cdist

from aco import tsp

INSTANCE_KINDS = [
    "points",
    "duplicates",
    "tiny",
    "matrix",
    "asymmetric",
    "missing",
    "asymmetric missing",
]
ENDPOINT_OPTIONS = [
    {},
    {"start": 1},
    {"closed": False},
    {"closed": False, "start": 1},
    {"end": 0},
    {"start": 1, "end": 0},
]


def make_points(city_count, seed=0):
    return np.random.default_rng(seed).random((city_count, 2))


def make_instance(kind, city_count, seed):
    """Return cities of one of `INSTANCE_KINDS`, and their distance matrix."""
    rng = np.random.default_rng(seed)
    if kind in ("points", "duplicates", "tiny"):
        shape = (city_count, 2)
        xy = rng.integers(0, 3, shape) if kind == "duplicates" else rng.random(shape)
        xy = xy * (1e-14 if kind == "tiny" else 1)
        return tsp.Cities(xy), cdist(xy, xy)
    matrix = rng.integers(0, 50, (city_count, city_count)).astype(float)
    if "missing" in kind:
        matrix[rng.random(matrix.shape) < 0.3] = np.inf
    if "asymmetric" not in kind:
        matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    np.fill_diagonal(matrix, 0)
    return tsp.Cities(distances=matrix, zeros="real"), matrix


def make_sparse_instance(city_count, degree, directed, seed=None):
    """Return cities with up to about `degree` random edges each, and a tour planted among them."""
    rng = np.random.default_rng(seed)
    matrix = np.full((city_count, city_count), np.inf)
    planted_tour = rng.permutation(city_count)
    edge_count = city_count * (degree - 1) if directed else city_count * (degree - 2) // 2
    lengths = rng.uniform(1, 99, edge_count)
    matrix[np.arange(edge_count) % city_count, rng.integers(0, city_count, edge_count)] = lengths
    matrix[planted_tour, np.roll(planted_tour, -1)] = rng.uniform(1, 99, city_count)
    return tsp.Cities(distances=matrix if directed else np.minimum(matrix, matrix.T)), planted_tour


def list_edges(route, closed):
    return list(itertools.pairwise([*route, *route[:1]] if closed else route))


def compute_length(matrix, route, closed):
    return sum(matrix[edge] for edge in list_edges(route, closed))


def has_fixed_endpoints(problem, route):
    return problem.start in (None, route[0]) and problem.end in (None, route[-1])
