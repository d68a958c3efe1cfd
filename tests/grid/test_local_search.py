"""The large-neighbourhood search (LNS) of preset="best", with and without a custom cost."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import aco
from aco.grid.generators import WALL_GENERATORS
from tests.grid.cases import (
    GEOMETRIES,
    PARAMETERS,
    SWITCH_OVERRIDES,
    load_longest_scenarios,
    maps,
)
from tests.support import hard_grids
from tests.support.reference import grid as reference


@pytest.mark.parametrize("name", ["random-64-64-20", "maze-128-128-2", "lak303d", "Berlin_0_256"])
def test_lns_finds_published_optimum(public, name):
    for world, start, goal, optimum in load_longest_scenarios(public, name, 2):
        result = aco.solve(aco.grid.problem(world, start, goal), seed=0)
        assert (result.cost, result.optimum) == pytest.approx((optimum, optimum), abs=0.01)


def test_lns_is_near_optimal_on_large_room_map(public):
    ((world, start, goal, optimum),) = load_longest_scenarios(public, "16room_000", 1)
    assert aco.solve(aco.grid.problem(world, start, goal), seed=0).cost < 1.015 * optimum


@pytest.mark.parametrize("name", aco.grid.names())
def test_lns_solves_bundled_maps(name):
    assert aco.solve(aco.grid.problem(aco.grid.load(name)), seed=0).gap == 0


def test_lns_avoids_high_cost_terrain():
    terrain = np.ones((40, 40))
    terrain[5:35, 10:30] = 6
    problem = aco.grid.problem(np.zeros((40, 40)), (20, 0), (22, 39), terrain=terrain)
    assert aco.solve(problem, seed=0).gap == 0


def test_lns_finds_distant_low_cost_border():
    terrain = np.pad(np.full((198, 198), 5), 1, constant_values=1)
    problem = aco.grid.problem(np.zeros((200, 200)), (100, 0), (100, 199), terrain=terrain)
    costs = [aco.solve(problem, seed=seed, target=1.01 * 396).cost for seed in range(10)]
    assert costs == pytest.approx([396] * 10, rel=0.01)


@pytest.mark.parametrize("kind", hard_grids.TERRAIN_KINDS)
def test_lns_finds_low_cost_terrain_of_any_shape(kind):
    problems = [
        hard_grids.make_terrain_problem(kind, 96, np.random.default_rng(seed)) for seed in range(10)
    ]
    runs = [aco.solve(problem, seed=0, target=1.05 * problem.optimum) for problem in problems]
    assert sum(run.gap <= 0.05 for run in runs) >= 9


@pytest.mark.parametrize(("width", "loop_fraction"), [(1, 0.04), (1, 0.1), (2, 0.04)])
def test_lns_is_near_optimal_in_maze_with_loops(width, loop_fraction):
    for seed in range(10):
        problem = hard_grids.make_maze_problem(
            width, loop_fraction, 256, np.random.default_rng(seed)
        )
        assert aco.solve(problem, seed=0, target=1.05 * problem.optimum).gap <= 0.05


def test_exact_custom_cost_search_matches_known_values():
    world = aco.grid.Map(np.zeros((3, 5)), (0, 0), (2, 4))
    cell_penalties = np.zeros((3, 5))
    assert hard_grids.make_custom_cost_problem(world, 2, cell_penalties)[1] == pytest.approx(
        2 + 2 * 2**0.5 + 2
    )
    cell_penalties[1, :4] = np.inf
    cell_penalties[1, 4] = 10
    assert hard_grids.make_custom_cost_problem(world, 0, cell_penalties)[1] == pytest.approx(
        3 + 2**0.5 + 1 + 10
    )


def test_custom_cost_avoids_forbidden_block():
    cell_penalties = np.zeros((40, 40))
    cell_penalties[15:25, 17:23] = np.inf
    problem, optimum = hard_grids.make_custom_cost_problem(
        aco.grid.Map(np.zeros((40, 40)), (20, 2), (20, 37)), 0, cell_penalties
    )
    assert optimum == pytest.approx(39.1, abs=0.05)
    for seed in range(5):
        assert aco.solve(problem, seed=seed, target=optimum).cost == pytest.approx(optimum)


@pytest.mark.parametrize("kind", hard_grids.FORBIDDEN_REGION_KINDS)
def test_custom_cost_avoids_forbidden_region_of_any_shape(kind):
    for seed, size in enumerate([24, 24, 48, 48]):
        problem, optimum = hard_grids.make_forbidden_region_problem(
            kind, size, np.random.default_rng(seed)
        )
        assert aco.solve(problem, seed=0, target=1.05 * optimum).cost <= 1.05 * optimum


@pytest.mark.parametrize("kind", WALL_GENERATORS)
def test_custom_turn_cost_is_minimized_and_reported(kind):
    for seed in range(3):
        problem, optimum = hard_grids.make_custom_cost_problem(
            aco.grid.generate(kind, 48, seed), turn_penalty=2
        )
        result = aco.solve(problem, seed=0, target=1.01 * optimum)
        assert optimum - 1e-9 <= result.cost <= 1.01 * optimum and result.optimum is None
        route = result.route
        assert result.cost == pytest.approx(
            reference.compute_route_cost(route) + 2 * aco.grid.turns(route)
        )


@pytest.mark.parametrize("kind", ["caves", "rooms"])
def test_custom_cost_keeps_clearance_from_walls(kind):
    problem, optimum = hard_grids.make_clearance_problem(aco.grid.generate(kind, 48, 0))
    assert problem.evaluate(problem.replace(cost=None).optimal_route) > 1.05 * optimum
    with pytest.raises(ValueError, match="custom cost"):
        problem.evaluate(problem.optimal_route)
    assert aco.solve(problem, seed=0, target=1.02 * optimum).cost <= 1.02 * optimum


@given(maps(), GEOMETRIES, PARAMETERS, SWITCH_OVERRIDES, st.sampled_from([0.2, 1]))
def test_custom_cost_receives_only_complete_feasible_routes(
    case, geometry, parameters, switches, forbidden_fraction
):
    def cost(route):
        cells = list(map(tuple, route.tolist()))
        assert (cells[0], cells[-1]) == (start, goal)
        assert reference.is_feasible_route(walls, cells, geometry["moves"], geometry["cut_corners"])
        return math.inf if route.sum() % 10 < 10 * forbidden_fraction else len(route)

    walls, start, goal, terrain = case
    assume(reference.compute_optimum(walls, start, goal, **geometry) < math.inf)
    options = {"terrain": terrain, "cost": cost, **geometry, **switches}
    problem = aco.grid.problem(walls, start, goal, **options)
    result = aco.solve(problem, iterations=4, **parameters)
    assert result.cost == problem.evaluate(result.route)
    assert aco.solve(problem, iterations=4, **parameters).route == result.route


def test_custom_cost_keeps_best_so_far_after_change():
    problem, _ = hard_grids.make_forbidden_region_problem("cup", 48, np.random.default_rng(0))
    colony = aco.Colony(problem, iterations=20, seed=0)
    best = list(colony)[-1].best
    colony.change(problem.replace(trace=True))
    generation = colony.step()
    assert generation.best <= best and generation.arrived > 10
    assert all(len(track) for track in generation.walks.tracks)
