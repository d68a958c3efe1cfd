"""Any-angle smoothing, and the count of turns."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aco


@given(st.integers(0, 999), st.sampled_from([0, 1, 1.5, 2]), st.booleans())
def test_routes_and_waypoints_respect_radius(seed, radius, cut_corners):
    walls = np.random.default_rng(seed).random((18, 18)) < (0.02 if radius else 0.2)
    walls[:3, :3] = walls[-3:, -3:] = False
    walls[9, 9] = True
    try:
        problem = aco.grid.problem(walls, (0, 0), (17, 17), radius=radius, cut_corners=cut_corners)
    except ValueError as error:
        assert "cannot be reached" in str(error)
        return
    route = aco.solve(problem, iterations=2, seed=0).route
    centres = np.argwhere(walls)
    assert np.linalg.norm(np.array(route)[:, None] - centres, axis=2).min() > radius
    points = aco.grid.smooth(problem, route)
    assert [cell for cell in route if cell in points] == points and {(0, 0), (17, 17)} <= {*points}
    assert aco.grid.turns(points) <= max(len(points) - 2, 0)
    for a, b in pairwise(points):
        offsets = abs(np.linspace(a, b, 301)[:, None] - centres)
        assert offsets.max(axis=2).min() > 0.5 - 1e-9 * cut_corners
        assert (a, b) in pairwise(route) or np.linalg.norm(offsets, axis=2).min() > radius


def sample_polyline(waypoints):
    """The cell at each of many evenly spaced points, and the length that each point represents."""
    fractions = (np.arange(2000)[:, None] + 0.37) / 2000
    segments = list(pairwise(np.array(waypoints)))
    points = np.vstack([start + fractions * (end - start) for start, end in segments])
    lengths = np.repeat([math.dist(*segment) / 2000 for segment in segments], 2000)
    return tuple(points.round().astype(int).T), lengths


@pytest.mark.parametrize("moves", [4, 8])
@pytest.mark.parametrize("penalty", ["terrain", 100, math.inf])
@pytest.mark.parametrize("seed", range(5))
def test_smoothing_avoids_high_cost_cells(seed, penalty, moves):
    is_costly = np.random.default_rng(seed).random((14, 19)) < 0.12
    is_costly[:2, :2] = is_costly[-2:, -2:] = False
    problem_with_walls = aco.grid.problem(is_costly, (0, 0), (13, 18), moves=moves)

    def compute_cost(route):
        length = np.hypot(*np.diff(route, axis=0).T).sum()
        return length + (penalty if is_costly[tuple(route.T)].any() else 0)

    options = {"terrain": 1 + is_costly / 10} if penalty == "terrain" else {"cost": compute_cost}
    problem = problem_with_walls.replace(walls=np.zeros_like(is_costly), **options)
    waypoints = aco.grid.smooth(problem, problem_with_walls.optimal_route)
    cells, lengths = sample_polyline(waypoints)
    assert not is_costly[cells].any()
    assert lengths.sum() < problem_with_walls.optimum - 0.1


@pytest.mark.parametrize("seed", range(5))
def test_smoothing_never_increases_terrain_cost(seed):
    terrain = np.random.default_rng(seed).choice([1, 3], (15, 15))
    problem = aco.grid.problem(np.zeros((15, 15)), (0, 0), (14, 9), terrain=terrain)
    cells, lengths = sample_polyline(aco.grid.smooth(problem, problem.optimal_route))
    assert terrain[cells] @ lengths <= problem.optimum * 1.001


def test_smoothing_gives_any_angle_line():
    problem = aco.grid.problem(np.zeros((5, 9)), (0, 0), (4, 8), radius=2)
    assert aco.grid.smooth(problem, aco.solve(problem, seed=0).route) == [(0, 0), (4, 8)]
    assert aco.grid.smooth(problem, []) == []
    with pytest.raises(ValueError, match="feasible moves"):
        aco.grid.smooth(problem, [(0, 0), (4, 8)])


@pytest.mark.parametrize(
    ("route", "count"),
    [
        ([], 0),
        ([(0, 0), (0, 1), (0, 5)], 0),
        ([(0, 0), (1, 1), (1, 1), (1, 2), (2, 2)], 2),
        ([(0, 0), (0, 1), (0, 0)], 1),
        ([(0, 0), (1, 2), (3, 6), (4, 6)], 1),
    ],
)
def test_turns_counts_direction_changes(route, count):
    assert aco.grid.turns(route) == count
