import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chisquare

import aco
from aco import tsp
from aco.core.kernels.rng import create_rng_state
from aco.core.settings import make_settings
from aco.core.transition import make_transition_parameters
from tests.tsp.instances import (
    compute_length,
    list_edges,
    make_instance,
    make_points,
)


@pytest.mark.parametrize(("alpha", "beta"), [(1, 2), (2, 1), (0, 0), (0.5, 3)])
@pytest.mark.parametrize("tau_scale", [1, 1e-280])
def test_tour_distribution_matches_transition_rule(alpha, beta, tau_scale):
    xy = make_points(5, seed=3)
    problem = tsp.problem(xy, local_search=False, start=0, closed=False)
    tau = np.random.default_rng(1).uniform(0.5, 2, problem.shape)
    weights = np.nan_to_num(problem.matrix(tau)) ** alpha / (cdist(xy, xy) + np.eye(5)) ** beta

    def compute_probability(route):
        return math.prod(
            weights[source, target] / weights[source, route[step:]].sum()
            for step, (source, target) in enumerate(itertools.pairwise(route), 1)
        )

    routes = [(0, *rest) for rest in itertools.permutations(range(1, 5))]
    expected = [20_000 * compute_probability(route) for route in routes]
    colony = aco.Colony(problem, alpha=alpha, beta=beta, ants=20_000, seed=0)
    colony.pheromone = tau_scale * tau
    counts = Counter(map(tuple, colony.step().routes))
    assert chisquare([counts[route] for route in routes], expected).pvalue > 1e-3


@pytest.mark.parametrize("kind", ["points", "duplicates", "asymmetric missing"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"alpha": 2.5, "beta": 0, "q0": 0.5},
        {"xi": 0, "q0": 1},
        {"tau0": 1e3, "rho": 0.9},  # the local update then raises τ on the best tour
        {"alpha": 300, "beta": 300},
    ],
)
def test_greedy_fast_path_changes_no_move(kind, settings):
    problem = tsp.problem(make_instance(kind, 40, seed=2)[0], local_search=False)
    fast = aco.Colony(problem, "acs", seed=0, **settings)
    reference = aco.Colony(problem, "acs", seed=0, **settings)
    reference._builder._has_greedy_fast_path = False
    for _ in range(30):
        assert fast.step().routes == reference.step().routes
    assert (fast.pheromone == reference.pheromone).all()


@pytest.mark.parametrize(("kind", "city_count"), [("points", 400), ("matrix", 60)])
def test_candidates_and_fallback_are_nearest_cities(kind, city_count):
    cities, matrix = make_instance(kind, city_count, 0)
    problem = tsp.problem(cities, local_search=False, candidates=3)
    neighbours = problem.candidate_lists.neighbours
    assert problem.candidate_lists.distances == pytest.approx(np.sort(matrix, axis=1)[:, 1:4])
    blind_route = aco.solve(problem, alpha=0, beta=0, iterations=9, seed=0).route
    for route in (problem.greedy_route, blind_route):
        for step, (source, target) in enumerate(itertools.pairwise(route), 1):
            if target not in neighbours[source]:
                assert not set(neighbours[source]) & set(route[step:])
                assert matrix[source, target] == matrix[source, route[step:]].min()


@pytest.mark.parametrize(("alpha", "beta"), [(1, 2), (3, 1), (0.5, 0), (0, 2)])
@pytest.mark.parametrize("q0", [0, 1])
@pytest.mark.parametrize(("city_count", "symmetric"), [(60, True), (60, False), (210, True)])
def test_fallback_matches_reference_ant(city_count, symmetric, q0, alpha, beta):
    rng = np.random.default_rng(0)
    xy = make_points(city_count)
    distances = cdist(xy, xy) * (1 if symmetric else rng.uniform(1, 2, (city_count, city_count)))
    cities = xy if symmetric else tsp.Cities(distances=distances)
    problem = tsp.problem(cities, local_search=False, candidates=5)
    colony = aco.Colony(problem, alpha=alpha, beta=beta, q0=q0, ants=10, seed=0)
    colony.pheromone = rng.lognormal(size=problem.shape)
    tau = problem.matrix(colony.pheromone)
    tau = np.where(np.isnan(tau), np.nanmin(tau, axis=1, keepdims=True), tau)
    learnt_count = 0
    for route in colony.step().routes:
        for step, (source, target) in enumerate(itertools.pairwise(route), 1):
            unvisited = sorted(route[step:], key=distances[source].__getitem__)
            candidates = np.intersect1d(distances[source].argsort()[1:6], unvisited)
            if len(candidates) and not q0:
                assert target in candidates
                continue
            options = candidates if len(candidates) else unvisited
            weights = tau[source, options] ** alpha / distances[source, options] ** beta
            assert target == options[weights.argmax()]
            learnt_count += not len(candidates) and target != unvisited[0]
    assert (learnt_count > 0) == (alpha > 0)


@pytest.mark.parametrize("options", [{"local_search": False}, {"local_search": "2-opt"}])
@pytest.mark.parametrize("rule", aco.rules.RULES)
def test_alpha_zero_ignores_pheromone_and_earlier_tours(rule, options):
    problem = tsp.problem("clusters60", candidates=5, **options)
    colony = aco.Colony(problem, rule, alpha=0, ants=5, seed=0)
    for _ in range(10):
        fresh = aco.Colony(problem, rule, alpha=0, ants=5)
        fresh._rng[:] = colony._rng
        fresh.pheromone = np.random.default_rng(0).random(problem.shape)
        assert colony.step().routes == fresh.step().routes


def test_edges_between_clusters_are_learnt():
    xy = np.repeat(make_points(5, seed=1), 12, axis=0) + 0.1 * make_points(60)
    problem = tsp.problem(xy, local_search=False, candidates=8)
    result = aco.solve(problem, ants=25, iterations=600, seed=0)
    tau = problem.matrix(result.pheromone)
    neighbours = problem.candidate_lists.neighbours
    long_edges = [
        (source, target)
        for source, target in list_edges(result.route, closed=True)
        if target not in neighbours[source] and source not in neighbours[target]
    ]
    assert sum(tau[edge] > 0.5 for edge in long_edges) > len(long_edges) / 2 >= 2


@pytest.mark.parametrize("candidates", [2, 20])
@pytest.mark.parametrize("city_count", [300, 3000])
def test_memory_is_proportional_to_cities_times_candidates(city_count, candidates):
    xy = make_points(city_count) + 9 * (np.arange(city_count) % 7)[:, None]
    problem = tsp.problem(xy, local_search=False, candidates=candidates)
    assert len(np.unique(problem.edges, axis=0)) == problem.shape[0] < 1.5 * city_count * candidates
    assert len(problem.candidate_lists.backup_edges) < 1.5 * city_count * candidates


@pytest.mark.parametrize("endpoints", [{}, {"start": 1, "end": 0}, {"closed": False}])
@pytest.mark.parametrize("kind", ["points", "asymmetric"])
def test_local_update_and_deposit_apply_to_traversed_edges_only(kind, endpoints):
    problem = tsp.problem(make_instance(kind, 7, 0)[0], False, candidates=3, **endpoints)
    builder = problem.make_builder(10)
    tau = np.full(problem.shape, 3.0)
    settings = make_settings(problem, "acs", tau0=1)
    builder.begin_iteration(make_transition_parameters(tau, settings, create_rng_state(0)), None)
    edge_counts = np.zeros((7, 7))
    for route in builder.construct_solutions(10).routes:
        for edge in list_edges(route, problem.closed):
            edge_counts[edge] += 1
    if problem.symmetric:
        edge_counts = edge_counts + edge_counts.T
    assert tau == pytest.approx(1 + 2 * 0.9 ** edge_counts[tuple(problem.edges.T)])

    result = aco.solve(problem, "as", ants=1, iterations=1, rho=1, seed=0)
    matrix = np.nan_to_num(problem.matrix(result.pheromone))
    deposit = compute_length(matrix, result.route, problem.closed)
    assert deposit * result.cost == pytest.approx(np.count_nonzero(result.pheromone))
