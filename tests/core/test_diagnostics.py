"""The diagnostics against slow, obvious versions that use only routes and public pheromone."""

import time
from itertools import pairwise, permutations

import numpy as np
import pytest

import aco
from aco.core import result as result_module

NAMES = ["branching_factor", "solution_distance", "cpu_seconds"]


def count_branches(trails):
    return sum(tau >= min(trails) + 0.05 * (max(trails) - min(trails)) for tau in trails)


def compute_mean_distance(component_sets):
    return np.mean([len(first - second) for first, second in permutations(component_sets, 2)])


def assert_diagnostics_match(problem, list_trails, list_components):
    options = {"ants": 6, "iterations": 25, "rho": 0.4, "seed": 0, "record": True}
    result = aco.solve(problem, **options, diagnostics=True)
    for row, generation in zip(result.rows, result.generations, strict=True):
        branch_counts = list(map(count_branches, list_trails(generation.pheromone)))
        assert row.branching_factor == pytest.approx(np.mean(branch_counts))
        component_sets = [set(list_components(route)) for route in generation.routes]
        assert row.solution_distance == pytest.approx(compute_mean_distance(component_sets))
    expected = aco.solve(problem, **options).history.drop(columns="elapsed")
    assert result.history.drop(columns=["elapsed", *NAMES]).equals(expected)


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("symmetric", [True, False])
def test_tour_diagnostics(symmetric, closed):
    distances = np.random.default_rng(0).uniform(1, 9, (20, 20))
    cities = aco.tsp.Cities(distances=distances + distances.T if symmetric else distances)
    problem = aco.tsp.problem(cities, local_search=False, candidates=4, closed=closed)
    assert_diagnostics_match(
        problem,
        lambda tau: [row[~np.isnan(row)] for row in problem.matrix(tau)],
        lambda tour: map(frozenset if symmetric else tuple, pairwise(tour + tour[:closed])),
    )


@pytest.mark.parametrize("preset", ["classic", "classroom"])
def test_grid_diagnostics(preset):
    problem = aco.grid.problem(np.eye(4, 5, 1), (0, 0), (0, 4), preset, cut_corners=True)
    assert_diagnostics_match(
        problem,
        lambda tau: [problem.choices(tau, cell, 1, 1)["tau"].tolist() for cell in problem.cells],
        lambda route: map(frozenset, pairwise(route)),
    )


def walk_randomly(ant):
    nodes = [0]
    for _ in range(9):
        nodes.append(ant.choose(nodes[-1], np.ones(4, bool)))
    return 1.0 + sum(nodes)


@pytest.mark.parametrize("symmetric", [True, False])
def test_custom_diagnostics_count_a_repeated_component_once(symmetric):
    assert_diagnostics_match(
        aco.custom.problem(walk_randomly, (4, 4), compiled=False, symmetric=symmetric),
        list,
        lambda route: map(frozenset if symmetric else tuple, pairwise([0, *route])),
    )


@pytest.fixture(scope="module")
def tour_problem():
    return aco.tsp.problem("random30", local_search=False)


def test_converged_tour_has_branching_factor_two(tour_problem):
    rule = aco.rules.MaxMin(floor=1e-9, best_every=1)
    row = aco.solve(tour_problem, rule, rho=0.5, iterations=80, seed=0, diagnostics=True).rows[-1]
    assert (row.branching_factor, row.solution_distance) == (2, 0)


def test_diagnostics_are_not_computed_when_off(tour_problem, monkeypatch):
    monkeypatch.delattr(result_module.HistoryRecorder, "add_diagnostics")
    assert not {*NAMES} & {*aco.solve(tour_problem, iterations=2).history}


def test_cpu_seconds_exclude_diagnostics(tour_problem, monkeypatch):
    clock = [0.0]

    def advance_clock(seconds):
        clock[0] += seconds
        return 1.0

    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    monkeypatch.setattr(result_module, "compute_solution_distance", lambda _: advance_clock(100))
    result = aco.solve(
        tour_problem, alpha=lambda _: advance_clock(1), iterations=3, diagnostics=True
    )
    assert result.history["cpu_seconds"].tolist() == [1, 2, 3]


def test_sweep_history_has_diagnostics_only_if_requested(tour_problem):
    _, history = aco.sweep(tour_problem, [4], iterations=3, history=True, diagnostics=True)
    expected = aco.solve(tour_problem, iterations=3, seed=4, diagnostics=True).history
    assert history[NAMES[:2]].equals(expected[NAMES[:2]])
    assert history["cpu_seconds"].is_monotonic_increasing
    assert not {*NAMES} & {*aco.sweep(tour_problem, 1, iterations=3, history=True)[1]}
    with pytest.raises(ValueError, match="history=True"):
        aco.sweep(tour_problem, 1, diagnostics=True)
