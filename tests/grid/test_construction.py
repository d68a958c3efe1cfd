"""The transition rule and heuristics on a grid, and the presets that use no local search."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import stats

import aco
from aco.grid import heuristics
from tests.grid.cases import PRESETS, load_longest_scenarios
from tests.support.reference import grid as reference

TUTORIAL_GEOMETRY = {"diagonal": 1.4, "cut_corners": True}


@pytest.mark.parametrize("heuristic", ["inverse_distance", "detour"])
@pytest.mark.parametrize(("alpha", "beta", "tau_scale"), [(1, 2, 1), (2.5, 0.5, 1), (1, 1, 1e-250)])
def test_move_frequencies_match_transition_probabilities(heuristic, alpha, beta, tau_scale):
    rng = np.random.default_rng(0)
    walls = np.zeros((4, 6), bool)
    walls[0, 0] = True
    start = (1, 1)
    goal = (3, 5)
    terrain = rng.uniform(1, 2, walls.shape)
    problem = aco.grid.problem(walls, start, goal, "classic", heuristic=heuristic, terrain=terrain)
    colony = aco.Colony(problem, alpha=alpha, beta=beta, ants=20_000, seed=0)
    tau = colony.pheromone = tau_scale * rng.uniform(0.5, 2, problem.shape)

    table = problem.choices(tau, start, alpha, beta)
    cells = list(zip(table.row, table.column, strict=True))
    assert sorted(cells) == reference.get_neighbours(walls, start)
    eta = getattr(heuristics, heuristic)(np.array(start), np.array(cells), np.array(goal))
    eta /= [terrain[cell] for cell in cells]
    weights = (table.tau / tau_scale) ** alpha * eta**beta
    assert table.eta.tolist() == pytest.approx(eta)
    assert table.probability.tolist() == pytest.approx(weights / weights.sum())

    first_move_counts = Counter(route[1] for route in colony.step().routes)
    actual = [first_move_counts[cell] for cell in cells]
    assert stats.chisquare(actual, 20_000 * table.probability).pvalue > 1e-3


@pytest.mark.parametrize("diagonal", [1, 2**0.5, 2])
def test_offset_table_matches_detour_at_every_cell(diagonal):
    problem = aco.grid.problem(np.zeros((13, 13)), (0, 0), (6, 7), "classroom", diagonal=diagonal)
    for cell in product(range(13), repeat=2):
        table = problem.choices(np.ones(problem.shape), cell, 1, 1)
        there = table[["row", "column"]].to_numpy()
        expected = heuristics.detour(np.array(cell), there, np.array([6, 7]), diagonal)
        assert table.eta.tolist() == pytest.approx(expected)


def test_greedy_choice_has_probability_q0():
    problem = aco.grid.problem(np.zeros((1, 5)), (0, 2), (0, 4), "classic")
    rule = aco.rules.ColonySystem(q0=0.6, xi=0)
    generation = aco.Colony(problem, rule, beta=1, ants=20_000, seed=0).step()
    assert generation.arrived / 20_000 == pytest.approx(0.6 + 0.4 * 0.75, abs=0.01)


@pytest.mark.parametrize("preset", PRESETS)
def test_custom_heuristic_determines_route(preset):
    def prefer_east_then_south(here, there, goal):
        step = there - here
        is_east = (step == (0, 1)).all(axis=1)
        is_south = (step == (1, 0)).all(axis=1)
        return 1e6 * is_east + is_south

    options = {"heuristic": prefer_east_then_south, "cut_loops": False, "pull_taut": False}
    problem = aco.grid.problem(np.zeros((3, 3)), (0, 0), (2, 2), preset, **options)
    route = aco.solve(problem, ants=2, iterations=1, seed=0).route
    assert route == [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2)]


def test_heuristic_receives_previous_cell():
    def prefer_straight_then_left(here, there, goal, before):
        previous_step = here - before
        step = there - here
        direction = np.where(previous_step.any(axis=1)[:, None], previous_step, (1, 0))
        left = direction[:, ::-1] * (-1, 1)
        return 1e9 * (step == direction).all(axis=1) + 1e4 * (step == left).all(axis=1) + 1e-9

    problem = aco.grid.problem(
        np.zeros((3, 3)), (0, 0), (1, 1), "classic", heuristic=prefer_straight_then_left
    )
    spiral = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (1, 1)]
    assert aco.solve(problem, ants=1, iterations=1).route == spiral


@pytest.mark.parametrize("step_back", [False, True])
def test_before_is_correct_for_every_pair_of_moves(step_back):
    def hash_moves(here, there, goal, before):
        return 1.0 + (before @ (1, 5) + 25 * (there @ (1, 5))) * 7919 % 1009

    walls = np.zeros((5, 5), bool)
    walls[1:4, 3] = walls[3, 1:3] = True
    options = {"heuristic": hash_moves, "step_back": step_back}
    problem = aco.grid.problem(walls, (2, 2), (4, 4), "classic", **options)
    tau = np.ones(problem.shape)
    for before, here in product(map(tuple, problem.cells), repeat=2):
        if (
            max(abs(np.subtract(before, here))) <= 1
            and problem.replace(start=before, goal=here, heuristic="detour").optimum < 1.5
        ):
            table = problem.choices(tau, here, 1, 1, [before])
            expected = hash_moves(here, table[["row", "column"]].to_numpy(), None, np.array(before))
            assert table.eta.tolist() == pytest.approx(expected)
    route = aco.Colony(problem, q0=1, ants=1).step().routes[0]
    for index in range(1, len(route) if not step_back else 2):
        table = problem.choices(tau, route[index - 1], 1, 1, route[: index - 1])
        assert route[index] == tuple(table.loc[table.eta.idxmax(), ["row", "column"]])


@pytest.mark.parametrize("preset", PRESETS)
def test_trace_records_feasible_moves_without_changing_the_run(preset):
    problem = aco.grid.problem(aco.grid.load("u_trap"), preset=preset)
    traced = aco.solve(problem.replace(trace=True), iterations=3, seed=0)
    assert traced.last.routes == aco.solve(problem, iterations=3, seed=0).last.routes
    assert len(traced.last.walks.tracks) == traced.settings.ants
    for track in traced.last.walks.tracks:
        steps = pairwise(problem.decode_route(track))
        assert all(b in reference.get_neighbours(problem.world.walls, a) for a, b in steps)


def collect_run_statistics(problem, seeds, **parameters):
    runs = [aco.solve(problem, seed=seed, **parameters) for seed in seeds]
    return np.array([[run.cost, *(row.arrived for row in run.rows)] for run in runs])


def test_classic_matches_reference_statistics(public):
    world = aco.grid.load(public / "grids" / "classic20.csv")
    problem = aco.grid.problem(world, (0, 0), (19, 19), "classic", **TUTORIAL_GEOMETRY)
    actual = collect_run_statistics(problem, range(200))[:, [0, 1, 10, 60]]
    error = np.hypot([0.48, 2.5, 3.1, 4.3], actual.std(axis=0)) / 200**0.5
    assert problem.optimum == pytest.approx(34.2)
    assert (abs(actual.mean(axis=0) - [36.13, 5.96, 9.81, 35.4]) < 3 * error).all()


def test_classic_matches_reference_implementation(public):
    world = aco.grid.load(public / "grids" / "classic20.csv")
    endpoints = (0, 0), (19, 19)
    actual = collect_run_statistics(
        aco.grid.problem(world, *endpoints, "classic", **TUTORIAL_GEOMETRY),
        range(400),
        iterations=20,
    )
    runs = [
        reference.run_ant_system(
            world.walls.tolist(), *endpoints, seed, **TUTORIAL_GEOMETRY, iterations=20
        )
        for seed in range(24)
    ]
    expected = np.array([[best, *arrivals] for best, arrivals in runs])
    assert (abs(stats.ttest_ind(actual, expected).statistic[[0, 1, 10, 20]]) < 3).all()


def test_classroom_is_near_optimal_only_with_pheromone(public):
    names = ["random-32-32-20", "maze-32-32-2", "room-64-64-8", "random-64-64-20", "den312d"]
    gaps = {0: [], 1: []}
    for name, alpha in product(names, gaps):
        for world, start, goal, optimum in load_longest_scenarios(public, name, 4):
            problem = aco.grid.problem(world, start, goal, "classroom")
            last = aco.solve(problem, alpha=alpha, seed=0).rows[-1]
            assert last.arrived == 50
            gaps[alpha].append([last.best / optimum - 1, last.mean / optimum - 1])
    with_pheromone = np.mean(gaps[1], axis=0)
    without_pheromone = np.mean(gaps[0], axis=0)
    assert (with_pheromone < [0.01, 0.05]).all()
    assert (without_pheromone > 5 * with_pheromone).all()
