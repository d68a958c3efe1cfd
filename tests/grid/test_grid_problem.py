"""Invariants of any run on a grid, map changes, and argument validation."""

import math
import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import assume, given

import aco
from tests.grid.cases import (
    GEOMETRIES,
    PARAMETERS,
    PRESETS,
    SWITCH_OVERRIDES,
    maps,
)
from tests.support.reference import grid as reference


@pytest.mark.parametrize("preset", PRESETS)
@given(maps(), GEOMETRIES, PARAMETERS, SWITCH_OVERRIDES)
def test_run_invariants(preset, case, geometry, parameters, switches):
    walls, start, goal, terrain = case
    assume(preset != "classic" or not {"excursions", "scouts"} & set(switches))
    original = walls.copy()
    optimum = reference.compute_optimum(walls, start, goal, terrain=terrain, **geometry)
    options = {"terrain": terrain, **geometry, **switches}
    if optimum == math.inf:
        with pytest.raises(ValueError, match="cannot be reached"):
            aco.grid.problem(walls, start, goal, preset, **options)
        return
    problem = aco.grid.problem(walls, start, goal, preset, **options)
    result = aco.solve(problem, iterations=6, record=True, **parameters)

    assert problem.optimum == pytest.approx(optimum)
    for generation in result.generations:
        assert np.isfinite(generation.pheromone).all() and generation.pheromone.min() >= 0
        if parameters["rule"] == "mmas":
            assert 0.3 / max(walls.size, 200) <= generation.pheromone.min()
            assert generation.pheromone.max() <= 1
        for route, cost in zip(generation.routes, generation.costs, strict=True):
            assert route[0] == start
            assert reference.is_feasible_route(
                walls, route, geometry["moves"], geometry["cut_corners"]
            )
            length = reference.compute_route_cost(route, geometry["diagonal"], terrain)
            assert cost == pytest.approx(length if route[-1] == goal else math.inf)
            assert optimum - 1e-9 <= cost
            assert cost < math.inf or not problem.switches["step_back"]
    assert result.history.best.is_monotonic_decreasing
    assert not result.history.isna().any(axis=None)
    assert aco.solve(problem, iterations=6, **parameters).route == result.route
    assert np.array_equal(walls, original) and walls.flags.writeable


@pytest.mark.parametrize(("preset", "rule"), list(product(PRESETS, aco.rules.RULES)))
def test_long_run_with_extreme_parameters_stays_finite(preset, rule):
    problem = aco.grid.problem(aco.grid.load("two_doors"), preset=preset)
    for alpha, rho in (20, 0.9), (1, 0.5), (20, 0):
        result = aco.solve(problem, rule, alpha=alpha, beta=20, rho=rho, ants=1, iterations=1500)
        assert np.isfinite(result.pheromone).all()
        assert result.cost == pytest.approx(problem.evaluate(result.route))


def test_deposit_is_symmetric_on_every_edge():
    problem = aco.grid.problem(aco.grid.load("open_field"), preset="classic", step_back=True)
    result = aco.solve(problem, ants=1, iterations=1, rho=0.25, seed=0)
    for here, there in [*pairwise(result.route), *pairwise(result.route[::-1])]:
        table = problem.choices(result.pheromone, here, 1, 1).set_index(["row", "column"])
        assert table.tau[there] == pytest.approx(0.75 + 1 / result.cost)
    assert (result.pheromone > 0.75).sum() == len(result.route) - 1
    assert set(map(tuple, np.argwhere(problem.heat(result.pheromone) > 0.75))) == set(result.route)


def test_tau0_function_is_averaged_over_both_directions():
    problem = aco.grid.problem(np.zeros((3, 3)), (0, 0), (2, 1), "classic")
    colony = aco.Colony(problem, tau0=lambda here, there, goal: abs(there - goal).sum(axis=1))
    table = problem.choices(colony.pheromone, (1, 1), 1, 1)
    assert table.tau.tolist() == ((1 + abs(table.row - 2) + abs(table.column - 1)) / 2).tolist()
    colony.change(problem.replace(walls=np.eye(3)[::-1] * [0, 0, 1]))
    assert colony.settings.tau0.shape == colony.step().pheromone.shape


def test_incomplete_routes_deposit_only_with_dead_true():
    problem = aco.grid.problem("u_trap", preset="classic")
    generation = aco.Colony(problem, seed=0).step()
    is_incomplete = np.isinf(generation.costs)
    steps = sum(len(route) - 1 for route in generation.routes if route[-1] != problem.goal)
    assert (
        generation.deposit(is_incomplete, dead=True).sum()
        == steps
        > 0
        == generation.deposit(is_incomplete).sum()
    )


@pytest.mark.parametrize("value", [-1, math.nan, None, [1]])
def test_invalid_custom_cost_raises(value):
    with pytest.raises(ValueError, match="cost must return"):
        aco.solve(aco.grid.problem(aco.grid.load("u_trap"), cost=lambda route: value))


@pytest.mark.parametrize("preset", ["classroom", "best"])
def test_colony_recovers_when_best_route_is_blocked(preset):
    walls = np.zeros((15, 21), bool)
    walls[:, 10] = True
    walls[[6, 12], 10] = False
    problem = aco.grid.problem(walls, (6, 0), (6, 20), preset)
    colony = aco.Colony(problem, seed=0)
    list(colony)
    heat = problem.heat(colony.pheromone)

    walls[0, 0] = True
    colony.change(problem.replace(walls=walls))
    assert colony.best == 20

    walls[6, 10] = True
    colony.change(problem.replace(walls=walls))
    assert (colony.best, colony.result().route) == (math.inf, [])
    assert colony.problem.heat(colony.pheromone)[6, 3] == heat[6, 3]
    for _ in range(60):
        colony.step()
    assert (12, 10) in colony.result().route and colony.result().gap < 0.05
    with pytest.raises(ValueError, match="same shape"):
        colony.change(aco.grid.problem(aco.grid.load("numbering")))


def test_water_is_connected_only_to_water():
    water = np.array([[0, 1, 0], [0, 1, 0], [0, 0, 0]])
    world = aco.grid.Map(np.zeros((3, 3)), water=water)
    assert aco.solve(aco.grid.problem(world, (0, 0), (0, 2))).cost == 6
    assert aco.solve(aco.grid.problem(world, (0, 1), (1, 1))).cost == 1
    with pytest.raises(ValueError, match="cannot be reached"):
        aco.grid.problem(world, (0, 0), (0, 1))


@pytest.mark.parametrize(("preset", "rule"), list(product(PRESETS, aco.rules.RULES)))
def test_start_equal_to_goal_has_zero_cost(preset, rule):
    result = aco.solve(aco.grid.problem([[0]], (0, 0), (0, 0), preset), rule, iterations=2)
    assert (result.route, result.cost, result.gap) == ([(0, 0)], 0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": (0, 1)}, r"start \(0, 1\) is on a wall"),
        ({"start": (-1, 0)}, "off the map"),
        ({"goal": (0, 9)}, "off the map"),
        ({"goal": (0.5, 0)}, "integers"),
        ({"goal": None}, "marks no goal"),
        ({"goal": (0, 2)}, "cannot be reached"),
        ({"moves": 6}, "4 or 8"),
        ({"diagonal": 0.5}, "diagonal must be"),
        ({"preset": "fast"}, "preset must be"),
        ({"cut_corners": "no"}, "True or False"),
        ({"stepback": True}, "unexpected keyword argument 'stepback'"),
        ({"terrain": np.zeros((2, 3))}, r"terrain at \(0, 0\)"),
        ({"terrain": np.ones((3, 2))}, "terrain must be"),
        ({"heuristic": lambda here, there, goal: -here[:, 0] - 1}, "a heuristic must return"),
        ({"preset": "classic", "excursions": True}, "needs heuristic"),
    ],
)
def test_invalid_argument_raises(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        aco.grid.problem([[0, 1, 0], [0, 1, 0]], **{"start": (0, 0), "goal": (1, 0), **arguments})


def test_start_within_radius_of_wall_raises():
    walls = np.zeros((5, 5), bool)
    walls[1, 1] = True
    with pytest.raises(ValueError, match=r"start \(0, 0\) is 1\.41 from a wall"):
        aco.grid.problem(walls, (0, 0), (4, 4), radius=1.5)
    assert aco.grid.problem(walls, (0, 0), (4, 4), radius=0.9).optimum < math.inf


def test_evaluate_returns_inf_for_infeasible_routes():
    problem = aco.grid.problem([[0, 1], [0, 0]], (0, 0), (1, 1))
    assert problem.evaluate([(0, 0), (1, 0), (1, 1)]) == 2
    for route in [], [(0, 0), (1, 1)], [(0, 0), (0, 1), (1, 1)], [(1, 0), (1, 1)]:
        assert problem.evaluate(route) == math.inf


def test_memory_scales_with_open_cell_count():
    aco.solve(aco.grid.problem(aco.grid.load("u_trap")), iterations=1)
    walls = np.ones((4000, 4000), bool)
    walls[1000:1400, 2000:2400] = False
    world = aco.grid.Map(walls)
    tracemalloc.start()
    result = aco.solve(aco.grid.problem(world, (1000, 2000), (1399, 2300)), iterations=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.cost < math.inf and peak < 250 * 400**2
