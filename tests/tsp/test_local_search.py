import itertools
import math

import numpy as np
import pytest

import aco
from aco import tsp
from tests.tsp.instances import (
    compute_length,
    make_instance,
    make_points,
    make_sparse_instance,
)


def iter_neighbour_tours(route, neighbourhood, symmetric):
    """Yield every closed tour that is one move away from `route`."""
    for i, j in itertools.combinations(range(1, len(route) + 1), 2):
        if symmetric:
            yield route[:i] + route[i:j][::-1] + route[j:]
        if neighbourhood == "2-opt":
            continue
        for k in range(j + 1, len(route) + 1):
            if neighbourhood == "3-opt" or min(j - i, k - j) <= 3:
                a = route[i:j]
                b = route[j:k]
                middles = [b + a]
                if symmetric:
                    middles += [b[::-1] + a, b + a[::-1], a[::-1] + b[::-1]]
                yield from (route[:i] + middle + route[k:] for middle in middles)


@pytest.mark.parametrize("neighbourhood", ["2-opt", "or-opt", "3-opt"])
@pytest.mark.parametrize("kind", ["points", "matrix", "asymmetric"])
def test_descent_ends_at_local_optimum(kind, neighbourhood):
    for seed in range(4):
        cities, matrix = make_instance(kind, 14, seed)
        problem = tsp.problem(cities, neighbourhood, candidates=None)
        builder = problem.make_builder(1)
        tour = np.random.default_rng(seed).permutation(14)
        previous_cost = math.inf
        while (cost := compute_length(matrix, tour, True)) < previous_cost - 1e-12:
            builder._improve_tour(tour, active_cities=tour)
            tour = builder._extract_tour()
            previous_cost = cost
        assert cost == pytest.approx(previous_cost)
        for route in iter_neighbour_tours(tour.tolist(), neighbourhood, cities.symmetric):
            assert compute_length(matrix, route, True) >= cost - 1e-12


@pytest.mark.parametrize("endpoints", [{}, {"start": 1, "end": 0}, {"closed": False}])
@pytest.mark.parametrize("kind", ["points", "asymmetric", "missing", "asymmetric missing"])
def test_ils_reaches_optimum(kind, endpoints):
    problem = tsp.problem(make_instance(kind, 30, seed=1)[0], focused=True, **endpoints)
    optimum = tsp.exact(problem).cost
    result = aco.solve(problem, target=optimum, iterations=2000, seed=0)
    assert result.cost == pytest.approx(optimum)


@pytest.mark.parametrize("spread", [0, 1e-6])
def test_ils_orders_clusters_larger_than_candidate_list(spread):
    centres = make_points(16, seed=2)
    xy = np.repeat(centres, 25, axis=0) + spread * make_points(400)
    optimum = tsp.exact(tsp.problem(centres)).cost
    assert aco.solve(tsp.problem(xy), iterations=10, seed=0).cost == pytest.approx(optimum, 1e-3)


@pytest.mark.parametrize("endpoints", ["closed", "open", "start", "end", "both"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("city_count", [6, 85, 220])
def test_repair_finds_tour_in_sparse_graph(city_count, directed, endpoints):
    for seed in range(4):
        cities, planted_tour = make_sparse_instance(city_count, 3, directed, seed)
        start = planted_tour[0] if endpoints in ("start", "both") else None
        end = planted_tour[-1] if endpoints in ("end", "both") else None
        problem = tsp.problem(cities, start=start, end=end, closed=endpoints == "closed")
        result = aco.solve(problem, target=1e9, seed=seed)
        assert result.cost == problem.evaluate(result.route) < math.inf


def test_repair_runs_unless_local_search_is_false():
    cities, _ = make_sparse_instance(85, 3, True, 0)

    def compute_max_edge_length(route):
        lengths = cities.distances[route, np.roll(route, -1)]
        assert lengths.max() < math.inf  # cost is called only with feasible tours
        return lengths.max()

    problem = tsp.problem(cities, cost=compute_max_edge_length)
    assert aco.solve(problem, iterations=1, seed=0).cost < 99
    assert aco.solve(problem.replace(local_search=False), iterations=1, seed=0).route == []
