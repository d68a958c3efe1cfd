"""Large-neighbourhood search (LNS): remove a segment of the incumbent, and let an ant repair it.

A repaired segment has many small detours, so it would lose to the smoothed incumbent even if it
passed an obstacle on the better side. It is therefore refined first, by the same operator applied
to its own shorter segments.
"""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_signed, jit, jit_helper, jit_inline
from aco.core.kernels.rng import draw_integer, draw_uniform
from aco.core.types import IntArray, RngState
from aco.grid.kernels.construction import (
    STEP_COUNT,
    ConstructionContext,
    RouteBatch,
    construct_path,
    has_capacity,
    make_route_request,
    record_route,
)
from aco.grid.kernels.graph import Graph
from aco.grid.kernels.lns_sampling import (
    draw_lateral_node,
    draw_log_uniform,
    draw_low_cost_node,
    draw_path_request,
    draw_span,
)
from aco.grid.kernels.path_smoothing import (
    COST_TOLERANCE,
    Span,
    append_nodes,
    build_direct_path,
    compute_penalized_cost,
    eliminate_loops,
    is_direct,
    select_cheaper_parts,
    straighten_segments,
)

INCUMBENT, REPAIR, REFINEMENT, SCRATCH = range(4)  # the rows of LnsState.buffers
MIN_SEGMENT_LENGTH = 6
MAX_LINE_LENGTH = 400
# Limits on the refinement of one segment, so that Ctrl-C works.
MAX_ROUNDS = 40
MAX_STEPS_PER_ROUND = 100_000


class LnsState(NamedTuple):
    """The switches and parameters of the search, and the routes that it is working on."""

    cut_loops: bool
    pull_taut: bool
    splice: bool
    excursions: bool
    scouts: bool
    buffers: IntArray  # (4, node_count + MAX_LINE_LENGTH)
    incumbent_size: IntArray  # (1,); 0 until there is a complete route
    global_probability: float  # that a repair passes through random nodes anywhere on the map
    refinement_effort: float  # a factor on the step budget of refinement
    random_smoothing: bool  # whether to smooth by a random amount, as shorter need not be cheaper


@jit_inline
def _build_low_turn_path(
    graph: Graph, path: IntArray, target: int, length: int, rng: RngState
) -> int:
    """Extend `path[0]` by a random line and a direct path. Return the size, or 1 if blocked."""
    for _ in range(8):
        last_index = as_signed(0)
        move = draw_integer(rng, 8)
        for _ in range(draw_integer(rng, min(length, MAX_LINE_LENGTH))):
            path[last_index + 1] = graph.neighbours[path[last_index], move]
            last_index += path[last_index + 1] != path[last_index]
        direct_size = build_direct_path(graph, path[last_index], target, path[last_index:], rng)
        if direct_size:
            return last_index + direct_size
    return 1


@jit_helper
def _rebuild_segment(
    context: ConstructionContext, state: LnsState, buffer_index: int, segment: IntArray
) -> int:
    """Construct and smooth a new path between the ends of `segment`. Return its size, or 0."""
    graph = context.graph
    rng = context.transition.rng
    length = len(segment)
    is_repair = buffer_index == REPAIR
    is_reversed = draw_uniform(rng) < 0.5
    source, target = (segment[-1], segment[0]) if is_reversed else (segment[0], segment[-1])
    is_global = is_repair and draw_uniform(rng) < state.global_probability
    # An infinite custom cost does not locate the forbidden cells, so some paths zigzag at random.
    is_zigzag = is_global and (
        graph.is_uniform or (state.global_probability == 1 and draw_uniform(rng) < 0.5)
    )
    overshoot = draw_uniform(rng) ** 2 if is_zigzag else 0.0  # beyond both endpoints
    via_count = 1 + draw_integer(rng, 8 if is_zigzag else 4) if is_global else 0

    path = state.buffers[buffer_index]
    path[0] = source
    size = 1
    if graph.turn_penalty > 0 and not is_repair and draw_uniform(rng) < 0.6:
        size = _build_low_turn_path(graph, path, target, length, rng)
        context.workspace.counters[STEP_COUNT] += length
    for leg in range(via_count + 1 if size == 1 else 0):
        if leg == via_count:
            leg_target = as_signed(target)
        elif is_zigzag:
            fraction = (leg + draw_uniform(rng)) / via_count * (1 + 2 * overshoot) - overshoot
            leg_target = draw_lateral_node(graph, source, target, fraction, rng)
        else:
            leg_target = draw_low_cost_node(graph, target if leg else source, length, rng)
        endpoints = as_signed(path[size - 1]), leg_target
        request = draw_path_request(context, endpoints, length, is_repair, is_global)
        size += construct_path(context, path[size - 1 :], request) - 1
    if path[size - 1] != target:
        return 0

    if is_reversed:
        for index in range(size // 2):
            path[index], path[size - 1 - index] = path[size - 1 - index], path[index]
    # Full smoothing would collapse a distant path onto the incumbent before it had been refined.
    return _smooth_path(context, state, path[:size], 13 if is_global else 2 * size)


@jit_helper
def _smooth_path(
    context: ConstructionContext, state: LnsState, path: IntArray, max_length: int
) -> int:
    """Eliminate loops, and straighten segments of growing length. Return the new size."""
    graph = context.graph
    workspace = context.workspace
    rng = context.transition.rng
    move_count = 8 if state.cut_loops else 0
    if state.random_smoothing or graph.turn_penalty > 0:  # cutting a corner makes one turn two
        move_count *= draw_integer(rng, 2)
    if not state.pull_taut:
        max_length = 0
    if state.random_smoothing:
        max_length = draw_log_uniform(rng, 1, 8 * max_length + 1)

    size = eliminate_loops(graph, workspace.positions, path, move_count)
    length = 4
    while length < min(max_length, 2 * size):
        size = straighten_segments(graph, path[:size], state.buffers[SCRATCH], length, rng)
        workspace.counters[STEP_COUNT] += size // 2
        length *= 3
    return eliminate_loops(graph, workspace.positions, path[:size], move_count)


@jit_helper
def _splice_segment(
    context: ConstructionContext,
    state: LnsState,
    route: IntArray,
    size: int,
    span: Span,
    segment: IntArray,
) -> int:
    """Replace parts of a `span` of `route[:size]` where `segment` is no worse. Return the size."""
    workspace = context.workspace
    scratch = state.buffers[SCRATCH]
    if not 0 < len(segment) <= len(scratch) - size:
        return size
    scratch_size = select_cheaper_parts(
        context.graph, workspace.positions, route[:size], span, segment, scratch
    )
    if scratch_size != span[1] - span[0] + 1:  # the rest of the route must move too
        scratch_size = append_nodes(scratch, scratch_size, route[span[1] + 1 : size])
        size = span[0] + scratch_size
    append_nodes(route, span[0], scratch[:scratch_size])
    workspace.counters[STEP_COUNT] += scratch_size // 32
    return size


@jit_inline
def _compute_objective(graph: Graph, path: IntArray) -> float:
    """Return the penalized cost of a path that has no predecessor or successor."""
    return compute_penalized_cost(graph, path, path[0], path[0])


@jit_inline
def _refine_segment(
    context: ConstructionContext, state: LnsState, size: int, removed: IntArray
) -> int:
    """Improve the repaired segment while it gains on the `removed` one. Return its new size."""
    graph = context.graph
    counters = context.workspace.counters
    rng = context.transition.rng
    repaired = state.buffers[REPAIR]
    removed_cost = _compute_objective(graph, removed) if len(removed) else 0.0
    cost = np.inf
    for _ in range(MAX_ROUNDS if state.scouts and size > 2 * MIN_SEGMENT_LENGTH else 0):
        previous_cost = cost
        cost = _compute_objective(graph, repaired[:size])
        if previous_cost <= cost * COST_TOLERANCE + 0.02 * abs(cost - removed_cost):
            break
        budget = min(3 * size * ((size / 12) ** 0.7 - 1), max(0.3 * len(graph.cells), 2000))
        last_step = counters[STEP_COUNT] + min(
            state.refinement_effort * budget, MAX_STEPS_PER_ROUND
        )
        while counters[STEP_COUNT] < last_step and size > 2:
            span = draw_span(size, draw_log_uniform(rng, MIN_SEGMENT_LENGTH, size / 3), rng)
            segment = repaired[span[0] : span[1] + 1]
            if is_direct(graph, segment):
                counters[STEP_COUNT] += 2 + len(segment) // 2
                continue
            new_size = _rebuild_segment(context, state, as_signed(REFINEMENT), segment)
            new_segment = state.buffers[REFINEMENT, :new_size]
            size = _splice_segment(context, state, repaired, size, span, new_segment)
    return eliminate_loops(graph, context.workspace.positions, repaired[:size], 0)


@jit_inline
def _destroy_and_repair(
    context: ConstructionContext, batch: RouteBatch, state: LnsState, incumbent: IntArray
) -> tuple[Span, int]:
    """Construct a new segment, or a complete route. Return the span it replaces, and its size."""
    rng = context.transition.rng
    full_span = 0, len(incumbent) - 1
    if not state.excursions or len(incumbent) < 3:
        route = state.buffers[REPAIR]
        size = construct_path(context, route, make_route_request(batch))
        if route[size - 1] == batch.goal:
            size = _smooth_path(context, state, route[:size], 2 * size)
        return full_span, size
    # Long segments find better ways around obstacles, but are competitive only after refinement.
    is_long = state.scouts and draw_uniform(rng) < 0.65
    min_length = max(len(incumbent) / 3 if is_long else 0.0, MIN_SEGMENT_LENGTH)
    span = draw_span(len(incumbent), draw_log_uniform(rng, min_length, 2 * len(incumbent)), rng)
    if state.global_probability == 1:
        span = full_span
    removed = incumbent[span[0] : span[1] + 1]
    return span, _rebuild_segment(context, state, as_signed(REPAIR), removed)


@jit_inline
def _merge_segment(
    context: ConstructionContext, state: LnsState, route: IntArray, span: Span, segment: IntArray
) -> int:
    """Write the ant's `route`, and return its size.

    It is the incumbent with `span` replaced by `segment`, or the spliced incumbent if better.
    """
    graph = context.graph
    positions = context.workspace.positions
    buffer = state.buffers[INCUMBENT]
    incumbent = buffer[: state.incumbent_size[0]]
    size = append_nodes(route, 0, incumbent[: span[0]])
    size = append_nodes(route, size, segment)
    size = append_nodes(route, size, incumbent[span[1] + 1 :])
    size = eliminate_loops(graph, positions, route[:size], 0)
    if not len(incumbent):
        state.incumbent_size[0] = append_nodes(buffer, 0, route[:size])
    elif state.splice and not is_direct(graph, incumbent):
        previous_cost = _compute_objective(graph, incumbent)
        spliced_size = _splice_segment(context, state, buffer, len(incumbent), span, segment)
        state.incumbent_size[0] = eliminate_loops(graph, positions, buffer[:spliced_size], 0)
        incumbent = buffer[: state.incumbent_size[0]]
        if _compute_objective(graph, incumbent) * COST_TOLERANCE < previous_cost:
            return append_nodes(route, 0, incumbent)
    return size


@jit
def run_lns(context: ConstructionContext, batch: RouteBatch, state: LnsState) -> int:
    """Fill `batch` with the route from one LNS move for each ant. Return their number."""
    ant = 0
    while has_capacity(context, batch, ant):
        incumbent = state.buffers[INCUMBENT, : state.incumbent_size[0]]
        repaired = state.buffers[REPAIR]
        route = batch.nodes[batch.offsets[ant] :]
        span, size = _destroy_and_repair(context, batch, state, incumbent)
        if size == 0:  # the repair failed, so the ant follows the incumbent
            size = append_nodes(route, 0, incumbent)
        elif repaired[size - 1] != (incumbent[span[1]] if len(incumbent) else batch.goal):
            size = append_nodes(route, 0, repaired[:size])  # an incomplete route, to a dead end
        else:
            size = _refine_segment(context, state, size, incumbent[span[0] : span[1] + 1])
            size = _merge_segment(context, state, route, span, repaired[:size])
        context.workspace.counters[STEP_COUNT] += size
        record_route(context, batch, ant, size)
        ant += 1
    return ant
