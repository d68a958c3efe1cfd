"""Post-processing of a route for a robot: any-angle waypoints, and the number of turns."""

from collections.abc import Sequence

import numpy as np

from aco.core.types import FloatArray, IntArray
from aco.grid.grid_problem import GridProblem
from aco.grid.kernels.path_smoothing import COST_TOLERANCE
from aco.grid.map import Cell


def turns(route: Sequence[Cell] | IntArray) -> int:
    """Count the changes of direction in a route.

    Parameters
    ----------
    route : sequence of (int, int)
        The (row, column) of each cell, or of each waypoint from `smooth`.

    Returns
    -------
    int
        The number of turns. A reversal is one turn, and a repeated cell is ignored.
    """
    steps = np.diff(np.reshape(route, (-1, 2)), axis=0)
    steps = steps[steps.any(axis=1)]
    incoming = steps[:-1]
    outgoing = steps[1:]
    is_parallel = incoming[:, 0] * outgoing[:, 1] == incoming[:, 1] * outgoing[:, 0]
    is_backward = np.vecdot(incoming, outgoing) < 0
    return int(np.count_nonzero(~is_parallel | is_backward))


def smooth(problem: GridProblem, route: Sequence[Cell] | IntArray) -> list[Cell]:
    """Reduce a route to any-angle waypoints, by line-of-sight path smoothing.

    The lines between waypoints respect the problem's `radius` and `cut_corners`. No line costs more
    than the segment that it replaces, by terrain or by a custom `cost`, or enters costlier terrain.

    Parameters
    ----------
    problem : GridProblem
        The problem that the route belongs to.
    route : sequence of (int, int)
        The (row, column) of each cell, such as ``result.route``.

    Returns
    -------
    list of (int, int)
        A subsequence of `route` that includes its first and last cell.

    Raises
    ------
    ValueError
        If `route` contains an infeasible move.
    """
    cells = np.array(route, int).reshape(-1, 2)
    if not problem.is_feasible_path(problem.find_nodes(cells)):
        raise ValueError("route must consist of feasible moves on this problem's map")
    while len(cells) > 2:  # removing a waypoint can give others a line of sight
        kept_indices = [0]
        for index in range(1, len(cells) - 1):
            corner = cells[[kept_indices[-1], index, index + 1]]
            is_redundant = (
                _has_line_of_sight(problem, corner[0], corner[2])
                and _is_terrain_shortcut(problem.world.terrain, corner)
                and _is_cost_shortcut(problem, cells, kept_indices, index)
            )
            if not is_redundant:
                kept_indices.append(index)
        if len(kept_indices) + 1 == len(cells):
            break
        cells = cells[[*kept_indices, -1]]
    return [(row, column) for row, column in cells.tolist()]


def _has_line_of_sight(problem: GridProblem, origin: IntArray, target: IntArray) -> bool:
    """Return whether a line crosses no blocked cell, and keeps `radius` from each wall's centre."""
    delta = target - origin
    margin = int(problem.radius) + 1
    window = np.argwhere(np.ones((2 * margin + 1, 2 * margin + 1))) - margin
    line_cells = np.linspace(origin, target, abs(delta).max() + 1).round().astype(int)
    nearby = (line_cells[:, None] + window).reshape(-1, 2)
    nearby = nearby.clip(0, np.subtract(problem.world.shape, 1))
    obstacles = nearby[problem.blocked[tuple(nearby.T)]]
    offsets = obstacles - origin

    # The line meets a cell if its distance to the centre is at most half the cell's projected
    # width. Both sides are scaled to integers, so adding 1 permits the line to touch a corner.
    scaled_distances = 2 * abs(offsets @ (delta[1], -delta[0])) + problem.cut_corners
    is_within = (offsets >= np.minimum(delta, 0)) & (offsets <= np.maximum(delta, 0))
    is_crossed = is_within.all(axis=1) & (scaled_distances <= abs(delta).sum())

    wall_offsets = offsets[problem.world.walls[tuple(obstacles.T)]]
    fractions = (wall_offsets @ delta / max(delta @ delta, 1)).clip(0, 1)
    clearances = np.hypot(*(wall_offsets - fractions[:, None] * delta).T)
    return not (is_crossed.any() or (clearances <= problem.radius).any())


def _is_terrain_shortcut(terrain: FloatArray | None, corner: IntArray) -> bool:
    """Return whether skipping `corner[1]` raises neither the total nor the maximum terrain cost."""
    if terrain is None:
        return True
    costs, maxima = np.transpose([_integrate_terrain(terrain, *corner[i : i + 2]) for i in (0, 1)])
    cost, maximum = _integrate_terrain(terrain, corner[0], corner[2])
    return bool(cost <= costs.sum() * COST_TOLERANCE and maximum <= maxima.max())


def _integrate_terrain(
    terrain: FloatArray, origin: IntArray, target: IntArray
) -> tuple[float, float]:
    """Return the line integral of `terrain`, and its maximum over the cells on the line."""
    delta = target - origin
    border_crossings = [(np.arange(extent) + 0.5) / extent for extent in abs(delta)]
    fractions = np.unique(np.concatenate([[0, 1], *border_crossings]))
    midpoints = (fractions[:-1] + fractions[1:]) / 2
    cells = (origin + midpoints[:, None] * delta).round().astype(int)
    cell_costs = terrain[tuple(cells.T)]
    return np.hypot(*delta) * (cell_costs @ np.diff(fractions)), cell_costs.max()


def _is_cost_shortcut(
    problem: GridProblem, cells: IntArray, kept_indices: list[int], index: int
) -> bool:
    """Return whether dropping waypoint `index` leaves the custom cost finite and no higher."""
    if problem.cost is None:
        return True
    for side in (-1, 1):
        costs = []
        for suffix in (cells[index:], cells[index + 1 :]):
            waypoints = np.vstack([cells[kept_indices], suffix])
            nodes = problem.find_nodes(
                _rasterize_polyline(waypoints, side, problem.graph.move_count)
            )
            costs.append(problem.compute_cost(nodes) if problem.is_feasible_path(nodes) else np.inf)
        old_cost, new_cost = costs
        if new_cost == np.inf or new_cost > old_cost * COST_TOLERANCE:
            return False
    return True


def _rasterize_polyline(waypoints: IntArray, side: int, move_count: int) -> IntArray:
    """Return a route along `waypoints`. Sides -1 and 1 together cover every cell crossed."""
    deltas = np.diff(waypoints, axis=0)
    step_counts: IntArray = np.abs(deltas).max(axis=1)
    segments = np.repeat(np.arange(len(deltas)), step_counts)
    steps = np.arange(len(segments)) - (step_counts.cumsum() - step_counts)[segments]
    # Sample where the line enters, or leaves, each row or column of its major axis.
    fractions = (steps + side * (0.5 - 1e-6)) / step_counts[segments]
    points = waypoints[segments] + fractions[:, None] * deltas[segments]
    cells = np.vstack([points.round().astype(int), waypoints[-1]])
    if move_count == 8:
        return cells
    diagonals = np.flatnonzero(np.diff(cells, axis=0).all(axis=1))
    corners = np.where([side < 0, side > 0], cells[diagonals], cells[diagonals + 1])
    return np.insert(cells, diagonals + 1, corners, axis=0)
