"""The random choices of the large-neighbourhood search: segments, waypoints and step limits."""

import numpy as np

from aco.core.kernels.jit import as_signed, jit_inline
from aco.core.kernels.rng import draw_integer, draw_uniform
from aco.core.types import RngState
from aco.grid.kernels.construction import ConstructionContext, PathRequest
from aco.grid.kernels.graph import Graph, get_offset
from aco.grid.kernels.path_smoothing import Span


@jit_inline
def draw_log_uniform(rng: RngState, low: float, high: float) -> int:
    """Return a random integer between `low` and `high` whose logarithm is uniform."""
    return int(low * (high / low) ** draw_uniform(rng))


@jit_inline
def draw_span(route_size: int, length: int, rng: RngState) -> Span:
    """Return a random segment of a route. It is clipped, so the ends are not undersampled."""
    unclipped_start = draw_integer(rng, route_size + length // 2) - length * 3 // 4
    start = min(max(unclipped_start, 0), route_size - 2)
    end = min(unclipped_start + length, route_size - 1)
    return start, max(end, start + 1)


@jit_inline
def draw_low_cost_node(graph: Graph, endpoint: int, length: int, rng: RngState) -> int:
    """Return the best of a random sample of nodes, by terrain cost and distance to `endpoint`."""
    selected = as_signed(endpoint)
    min_score = np.inf
    for _ in range(draw_log_uniform(rng, 1, 1000)):
        node = draw_integer(rng, len(graph.cells))
        row_offset, column_offset = get_offset(graph.cells, endpoint, node)
        score = graph.terrain[node] * (length + max(abs(row_offset), abs(column_offset)))
        if score < min_score:
            selected = node
            min_score = score
    return selected


@jit_inline
def draw_lateral_node(
    graph: Graph, source: int, target: int, fraction: float, rng: RngState
) -> int:
    """Return a node far to one side of the line from `source` to `target`, near `fraction`."""
    axis_row, axis_column = get_offset(graph.cells, source, target)
    side = 2 * draw_integer(rng, 2) - 1
    selected = as_signed(target)
    min_score = np.inf
    for _ in range(draw_log_uniform(rng, 4, 200)):
        node = draw_integer(rng, len(graph.cells))
        row, column = get_offset(graph.cells, source, node)
        row_error = row - fraction * axis_row
        column_error = column - fraction * axis_column
        axial_error = row_error * axis_row + column_error * axis_column
        score = 2 * abs(axial_error) + side * (row * axis_column - column * axis_row)
        if score < min_score:
            selected = node
            min_score = score
    return selected


@jit_inline
def _draw_waypoint(
    graph: Graph, source: int, target: int, length: int, rng: RngState
) -> tuple[int, int, int]:
    """Return a PathRequest.waypoint around the midpoint, so that paths pass obstacles both ways."""
    row_offset, column_offset = get_offset(graph.cells, source, target)
    radius = 0.7 * length * draw_uniform(rng)
    row = graph.cells[source, 0] + row_offset / 2 + radius * (2 * draw_uniform(rng) - 1)
    column = graph.cells[source, 1] + column_offset / 2 + radius * (2 * draw_uniform(rng) - 1)
    step_count = draw_integer(rng, length * 2 // 3 + 1)
    return int(row), int(column), step_count if draw_uniform(rng) < 0.7 else 0


@jit_inline
def draw_path_request(
    context: ConstructionContext,
    endpoints: tuple[int, int],
    length: int,
    is_repair: bool,
    is_global: bool,
) -> PathRequest:
    """Return a request with random limits, for a path that replaces a segment of `length` nodes."""
    graph = context.graph
    rng = context.transition.rng
    source, target = endpoints
    # Usually a few times `length`. A repair, unlike a refinement, sometimes searches a whole maze.
    max_steps = int(2 * length / (draw_uniform(rng) + (0.005 if is_repair else 0.5))) + 4
    if is_global:  # without a terrain limit, η would lead the ant off a low-cost road at a bend
        waypoint = (0, 0, 0)
        max_terrain = max(graph.terrain[source], graph.terrain[target]) / draw_uniform(rng) ** 0.5
        grace_steps = draw_log_uniform(rng, 1, 16) - 1
    else:
        waypoint = _draw_waypoint(graph, source, target, length, rng)
        max_terrain = np.inf
        grace_steps = 0
    return PathRequest(
        source=source,
        target=target,
        waypoint=waypoint,
        max_steps=max_steps,
        is_traced=is_repair,
        max_terrain=max_terrain,
        grace_steps=grace_steps,
    )
