import inspect
import itertools
import math
import pickle
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import aco
from aco import tsp
from tests.tsp.instances import (
    ENDPOINT_OPTIONS,
    INSTANCE_KINDS,
    compute_length,
    has_fixed_endpoints,
    make_instance,
    make_points,
)


@given(
    st.sampled_from(INSTANCE_KINDS),
    st.integers(2, 45),
    st.sampled_from(ENDPOINT_OPTIONS),
    st.sampled_from(list(aco.rules.RULES)),
    st.sampled_from([False, "2-opt", "or-opt", "3-opt"]),
    st.booleans(),
    st.sampled_from([1, 2, 5, 20, None]),
    st.sampled_from([(1, 2, 0.3), (0, 0, 0), (20, 20, 1), (1000, 1000, 0.5), (0.5, 5, 1)]),
    st.integers(0, 99),
)
def test_tours_are_feasible_and_cost_their_length(
    kind, city_count, endpoints, rule, local_search, focused, candidates, alpha_beta_rho, seed
):
    cities, matrix = make_instance(kind, city_count, seed)
    problem = tsp.problem(
        cities, local_search, candidates, focused=focused and bool(local_search), **endpoints
    )
    settings = dict(
        zip(("alpha", "beta", "rho"), alpha_beta_rho, strict=True), ants=5, iterations=8
    )
    result = aco.solve(problem, rule, **settings, seed=seed, record=True)
    for generation in result.generations:
        for route, cost in zip(generation.routes, generation.costs, strict=True):
            assert sorted(route) == list(range(city_count))
            assert has_fixed_endpoints(problem, route)
            assert cost == pytest.approx(
                compute_length(matrix, route, problem.closed), rel=1e-12, abs=0
            )
    assert result.cost == problem.evaluate(result.route)
    assert np.isfinite(result.pheromone).all()
    unpickled = pickle.loads(pickle.dumps(problem))
    assert aco.solve(unpickled, rule, **settings, seed=seed).route == result.route


@pytest.mark.parametrize("rule", aco.rules.RULES)
@pytest.mark.parametrize(
    "options", [{}, {"local_search": False}, {"focused": True}, ENDPOINT_OPTIONS[3]]
)
def test_single_city(rule, options):
    problem = tsp.problem([[3, 4]], **{**options, "start": 0})
    result = aco.solve(problem, rule, iterations=3)
    assert (result.route, result.cost) == ([0], 0) == tsp.exact(problem)


def test_infeasible_instance_has_empty_route():
    star = np.full((4, 4), np.inf)
    star[0] = star[:, 0] = 1
    for matrix in (star, np.full((4, 4), np.inf)):
        problem = tsp.problem(tsp.Cities(distances=matrix))
        result = aco.solve(problem, iterations=3)
        assert (result.route, result.cost) == ([], math.inf) == tsp.exact(problem)
        assert "no route was found" in repr(result)


@pytest.mark.parametrize("options", [{}, {"local_search": False}, {"focused": True}])
@pytest.mark.parametrize("kind", ["matrix", "asymmetric missing"])
def test_start_only_rotates_closed_tour(kind, options):
    problem = tsp.problem(make_instance(kind, 25, seed=0)[0], **options)
    unrotated = aco.solve(problem, iterations=5, seed=0)
    for start in (0, 7):
        rotated = aco.solve(problem.replace(start=start), iterations=5, seed=0)
        assert rotated.route == np.roll(unrotated.route, -unrotated.route.index(start)).tolist()
        assert (rotated.pheromone == unrotated.pheromone).all()
        assert rotated.problem.greedy_route[0] == start


@pytest.mark.parametrize("closed", [True, False])
def test_custom_cost_is_minimized(closed):
    cities, matrix = make_instance("points", 8, seed=0)

    def compute_latency(route):
        return matrix[route[:-1], route[1:]].cumsum().sum()

    problem = tsp.problem(cities, start=0, closed=closed, cost=compute_latency)
    optimum = min(compute_latency((0, *rest)) for rest in itertools.permutations(range(1, 8)))
    result = aco.solve(problem, seed=0)
    assert result.cost == problem.evaluate(result.route) == pytest.approx(optimum)
    assert compute_latency(tsp.exact(problem.replace(cost=None)).route) > 1.01 * optimum
    assert (problem.local_search, problem.optimum) == (False, None)
    improved = aco.solve(problem.replace(local_search=True), iterations=2, seed=0)
    assert improved.cost == compute_latency(improved.route)
    with pytest.raises(ValueError, match="does not support a problem with cost="):
        tsp.exact(problem)


def test_custom_cost_may_be_infinite_but_not_invalid():
    xy = make_points(8)
    problem = tsp.problem(xy, start=0, cost=lambda route: 1 if route[1] == 5 else math.inf)
    assert aco.solve(problem, iterations=50, seed=0).route[:2] == [0, 5]
    for value in (-1, math.nan, None):
        with pytest.raises((TypeError, ValueError), match="cost"):
            aco.solve(tsp.problem(xy, cost=lambda route, value=value: value))


def test_choices_match_transition_rule():
    xy = make_points(9)
    problem = tsp.problem(
        xy, local_search=False, heuristic=lambda _, target, distance: (1 + target) / distance
    )
    tau = np.random.default_rng(1).random(problem.shape)
    table = problem.choices(tau, 2, alpha=2, beta=3, visited=[0, 5])
    assert sorted(table.city) == [1, 3, 4, 6, 7, 8]
    eta = (1 + np.arange(9)) / cdist(xy, xy)[2].clip(1e-9)
    expected = problem.matrix(tau)[2] ** 2 * eta**3
    assert table.weight.to_numpy() == pytest.approx(expected[table.city])
    assert table.probability.to_numpy() == pytest.approx(table.weight / table.weight.sum())
    assert problem.choices(tau, 2, 1, 1, visited=range(9)).empty


def test_optimum_depends_on_options():
    square = [[0, 0], [0, 1.4], [1.4, 1.4], [1.4, 0]]
    cities = tsp.Cities(square, metric="euc_2d", optimum=4, real_optimum=5.6)
    assert tsp.problem(cities, start=2).optimum == 4
    assert tsp.problem(cities, rounded=False).optimum == 5.6
    assert tsp.problem(cities, closed=False).optimum is None
    assert tsp.problem(cities, end=2).optimum is None
    assert tsp.problem(tsp.Cities(square, optimum=5.6), rounded=True).optimum is None
    assert tsp.problem(cities.replace(xy=square[:3])).optimum is None


@pytest.mark.parametrize("name", tsp.names())
def test_bundled_optima_are_correct(name):
    problem = tsp.problem(name)
    if problem.node_count <= 100:  # the exact solver is too slow for larger ones
        assert tsp.exact(problem).cost == pytest.approx(problem.optimum, rel=1e-12)
    assert aco.solve(problem, target=problem.optimum, iterations=2000, seed=0).gap == 0


def test_every_rule_beats_alpha_zero():
    problem = tsp.problem("random100", local_search=False)
    baseline_gap = aco.solve(problem, alpha=0, ants=25, iterations=600, seed=0).gap
    for rule in aco.rules.RULES:
        results = [aco.solve(problem, rule, ants=25, iterations=600, seed=s) for s in range(5)]
        assert np.mean([result.gap for result in results]) < baseline_gap / 4


def test_evaluate_accepts_names_and_rejects_infeasible_routes():
    cities = tsp.Cities([[0, 0], [3, 0], [3, 4]], names=["Ås", "北京", "c"])
    problem = tsp.problem(cities)
    assert problem.evaluate(["Ås", "北京", "c"]) == problem.evaluate([1, 2, 0, 1]) == 12
    for route in ([], [0, 1], [0, 1, 1], [0, 1, 3], [0, 1, 1.5]):
        assert problem.evaluate(route) == np.inf
    path = problem.replace(start="北京", closed=False)
    assert path.evaluate([1, 0, 2]) == 8
    assert path.evaluate([0, 1, 2]) == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 9}, "start must be"),
        ({"end": "Oz"}, "no city is named 'Oz'"),
        ({"start": 0, "end": 1, "closed": True}, "ends at its start"),
        ({"start": 0, "end": 0, "closed": False}, "cannot end at its start"),
        ({"candidates": 0}, "candidates"),
        ({"local_search": "4-opt"}, "'3-opt'"),
        ({"local_search": False, "focused": True}, "needs local search"),
        ({"heuristic": lambda source, target, distance: -distance}, "heuristic must return"),
        ({"heuristic": np.ones((5, 5))}, "heuristic must be a function"),
        ({"cost": np.ones((5, 5))}, "function of a route"),
        ({"cost": len, "local_search": True, "focused": True}, "by length alone"),
    ],
)
def test_invalid_options_raise(options, message):
    with pytest.raises(ValueError, match=message):
        tsp.problem(make_points(5), **options)


def test_options_match_signature_and_are_read_only():
    problem = tsp.problem(make_points(5), candidates=3)
    assert problem.options.keys() == inspect.signature(tsp.problem).parameters.keys() - {"cities"}
    problem.options["candidates"] = 1
    assert problem.replace(start=0).options == problem.options | {"candidates": 3, "start": 0}


def test_input_matrix_is_not_modified():
    matrix = np.full((4, 4), 7.0)
    aco.solve(tsp.problem(tsp.Cities(distances=matrix)), iterations=2)
    assert (matrix == 7).all()
    assert matrix.flags.writeable


def test_large_coincident_and_collinear_instances():
    line = np.column_stack([np.zeros(20_000), np.arange(20_000)])
    for xy, expected in ((np.zeros((20_000, 2)), 0), (line, 39_998)):
        actual = aco.solve(tsp.problem(xy), ants=1, iterations=1).cost
        assert actual == pytest.approx(expected, 0.01)


@pytest.mark.parametrize(
    "options", [{}, {"focused": False}, {"local_search": False}, {"cost": len}]
)
def test_ant_count_is_limited_and_long_iteration_is_interruptible(options):
    problem = tsp.problem(make_points(20_000), **options)
    with pytest.raises(ValueError, match="use fewer ants"):
        aco.solve(problem, ants=1_000_000)
    assert aco.solve(problem, ants=12_000, time_limit=1e-6).rows[-1].routes <= 32
    colony = aco.Colony(problem, ants=12_000)
    previous_handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)  # as for Ctrl-C
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    with pytest.raises(KeyboardInterrupt):
        colony.step()
    signal.signal(signal.SIGVTALRM, previous_handler)
    assert not colony.result().rows


@pytest.mark.parametrize("name", ["br17", "ry48p", "ftv170", "gr17", "a280", "att48", "ulysses16"])
def test_tsplib_optima_are_reached(public, name):
    problem = tsp.problem(name)
    assert aco.solve(problem, target=problem.optimum, iterations=1000, seed=0).gap == 0


def test_oliver30_matches_published_results(public):
    problem = tsp.problem("oliver30", local_search=False, candidates=None, rounded=False)
    assert tsp.exact(problem).cost == pytest.approx(problem.optimum)
    ant_system = {"rule": aco.rules.AntSystem(q=100), "beta": 5, "ants": 30, "iterations": 5000}
    for settings, trial_count, max_mean in (
        (ant_system, 6, 425),
        ({"rule": "acs", "iterations": 2500}, 20, 426.5),
    ):
        costs = [aco.solve(problem, **settings, seed=seed).cost for seed in range(trial_count)]
        assert np.mean(costs) <= max_mean
