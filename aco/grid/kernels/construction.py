"""Solution construction on a grid: select a move, take it, and backtrack from a dead end."""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit_helper, jit_inline, jit_without_nrt
from aco.core.kernels.selection import Option, TransitionParameters, select_option
from aco.core.types import FloatArray, IntArray
from aco.grid.kernels.graph import Graph, compute_route_cost, get_offset, get_pheromone_index
from aco.grid.kernels.path_smoothing import eliminate_loops

MAX_STEPS_PER_BATCH = 2_000_000  # returns to Python often enough for Ctrl-C to work
NO_LIMIT = 2**62
PATH_ID, STEP_COUNT, TRACK_SIZE = range(3)  # the entries of Workspace.counters
BY_CELL, BY_TARGET_OFFSET, BY_PREVIOUS_MOVE = range(3)  # how a heuristic's table is indexed


class HeuristicCache(NamedTuple):
    """η for each of the eight moves, with a row for each state that the heuristic distinguishes."""

    indexing: int
    log_eta: FloatArray  # (state_count, 8)
    eta_beta: FloatArray  # η^β divided by the row's maximum; a row not yet computed starts with -1
    terrain_beta: FloatArray  # (node_count,): (min terrain / terrain)^β; empty if η ignores terrain


class Workspace(NamedTuple):
    """Buffers that the ants of a run use one after another."""

    visited: IntArray  # (node_count,): the tabu list, as the id of the last path to visit each node
    positions: IntArray  # (node_count,): each node's index in the route last processed
    cumulative_weights: FloatArray  # (8,)
    counters: IntArray
    track: IntArray  # every node moved to, until it is full; empty without trace=True


class ConstructionContext(NamedTuple):
    """The inputs of solution construction that are constant during an iteration."""

    graph: Graph
    transition: TransitionParameters
    heuristic: HeuristicCache
    workspace: Workspace
    step_back: bool


class PathRequest(NamedTuple):
    """The endpoints and the limits of one path."""

    source: int
    target: int
    waypoint: tuple[int, int, int]  # a row and column that η targets first, and for how many steps
    max_steps: int
    is_traced: bool
    max_terrain: float  # nodes that cost more are infeasible,
    grace_steps: int  # except for this many consecutive steps


class RouteBatch(NamedTuple):
    """The output buffers for routes from `start` to `goal`, laid out as in SolutionBatch."""

    start: int
    goal: int
    nodes: IntArray
    offsets: IntArray
    costs: FloatArray
    track_offsets: IntArray


@jit_inline
def get_offset_state(row_offset: int, column_offset: int) -> int:
    """Return the cell of a 7×7 block around the target whose detours equal those at this offset."""
    diagonal_count = min(abs(row_offset), abs(column_offset), 1)
    excess = abs(row_offset) - abs(column_offset)
    row_distance = diagonal_count + min(max(excess, 0), 2)
    column_distance = diagonal_count + min(max(-excess, 0), 2)
    row = row_distance if row_offset > 0 else -row_distance
    column = column_distance if column_offset > 0 else -column_distance
    return 7 * (row + 3) + column + 3


@jit_inline
def get_heuristic_state(
    graph: Graph, indexing: int, previous_node: int, current_node: int, target: tuple[int, int]
) -> int:
    """Return the row of the heuristic's table for an ant that is heading for the cell `target`."""
    if indexing == BY_TARGET_OFFSET:
        node = as_unsigned(current_node)
        return get_offset_state(graph.cells[node, 0] - target[0], graph.cells[node, 1] - target[1])
    if indexing == BY_PREVIOUS_MOVE:
        row_offset, column_offset = get_offset(graph.cells, previous_node, current_node)
        return 9 * current_node + 3 * row_offset + column_offset + 4
    return current_node


@jit_helper
def _fill_eta_beta(heuristic: HeuristicCache, state: int, beta: float) -> None:
    """Compute one row of η^β on demand: ants use few rows, and a schedule changes β often."""
    log_eta = heuristic.log_eta[state]
    max_log_eta = -np.inf
    for move in range(8):
        max_log_eta = max(max_log_eta, log_eta[move])
    for move in range(8):
        exponent = beta * (log_eta[move] - max_log_eta)
        # exp is slow where it underflows, as it does for a move into a wall.
        heuristic.eta_beta[state, move] = np.exp(exponent) if exponent > -700 else 0.0


@jit_inline
def _get_option(decision: tuple[ConstructionContext, int, int, int, float], move: int) -> Option:
    """Describe one move to `select_option`."""
    (graph, _, heuristic, workspace, _), current_node, state, path_id, max_terrain = decision
    next_node = as_unsigned(graph.neighbours[as_unsigned(current_node), move])
    eta_beta = heuristic.eta_beta[state, move]
    log_eta = heuristic.log_eta[state, move]
    is_feasible = workspace.visited[next_node] != path_id
    if len(heuristic.terrain_beta):
        if max_terrain < np.inf:
            is_feasible &= graph.terrain[next_node] <= max_terrain
        eta_beta *= heuristic.terrain_beta[next_node]
        log_eta -= np.log(graph.terrain[next_node])
    return is_feasible, get_pheromone_index(current_node, move, next_node), eta_beta, log_eta


@jit_helper
def construct_path(context: ConstructionContext, path: IntArray, request: PathRequest) -> int:
    """Move one ant until the target, a dead end or `max_steps`. Return the size of `path`."""
    graph, transition, heuristic, workspace, step_back = context
    counters = workspace.counters
    counters[PATH_ID] += 1
    path_id = counters[PATH_ID]
    target_row, target_column, waypoint_steps = request.waypoint
    current_node = path[0] = request.source
    size = 1
    step_count = 0
    while True:
        workspace.visited[as_unsigned(current_node)] = path_id
        if request.is_traced and counters[TRACK_SIZE] < len(workspace.track):
            workspace.track[counters[TRACK_SIZE]] = current_node
            counters[TRACK_SIZE] += 1
        if current_node == request.target or step_count == request.max_steps or size == len(path):
            break
        if step_count == waypoint_steps:
            target_row = graph.cells[request.target, 0]
            target_column = graph.cells[request.target, 1]
        step_count += 1

        previous_node = path[as_unsigned(max(size - 2, 0))]
        target = target_row, target_column
        state = as_unsigned(
            get_heuristic_state(graph, heuristic.indexing, previous_node, current_node, target)
        )
        if heuristic.eta_beta[state, 0] < 0:
            _fill_eta_beta(heuristic, state, transition.beta)
        is_in_grace_period = (
            request.grace_steps > 0
            and graph.terrain[path[max(size - request.grace_steps, 0)]] <= request.max_terrain
        )
        max_terrain = np.inf if is_in_grace_period else request.max_terrain
        decision = context, current_node, state, path_id, max_terrain
        move = select_option(transition, workspace.cumulative_weights, _get_option, decision, 8)

        if move >= 0:
            current_node = graph.neighbours[as_unsigned(current_node), as_unsigned(move)]
            path[as_unsigned(size)] = current_node
            size += 1
        elif step_back and size > 1:
            current_node = previous_node
            size -= 1
        else:
            break
    counters[STEP_COUNT] += step_count + 1
    return size


@jit_inline
def make_route_request(batch: RouteBatch) -> PathRequest:
    """Return the request for a complete route, with no waypoint and no limits."""
    return PathRequest(
        source=batch.start,
        target=batch.goal,
        waypoint=(0, 0, 0),
        max_steps=NO_LIMIT,
        is_traced=True,
        max_terrain=np.inf,
        grace_steps=0,
    )


@jit_inline
def has_capacity(context: ConstructionContext, batch: RouteBatch, ant: int) -> bool:
    """Return whether the buffers and the step budget of `batch` are sufficient for another ant."""
    max_size = 2 * len(context.graph.cells)
    workspace = context.workspace
    return (
        ant < len(batch.costs)
        and batch.offsets[ant] + max_size <= len(batch.nodes)
        and not 0 < len(workspace.track) < workspace.counters[TRACK_SIZE] + max_size
        and workspace.counters[STEP_COUNT] < MAX_STEPS_PER_BATCH
    )


@jit_inline
def record_route(context: ConstructionContext, batch: RouteBatch, ant: int, size: int) -> None:
    """Write the cost and the end offsets of an ant whose nodes are already in `batch`."""
    end = batch.offsets[ant] + size
    route = batch.nodes[batch.offsets[ant] : end]
    is_complete = route[-1] == batch.goal
    batch.costs[ant] = compute_route_cost(context.graph, route) if is_complete else np.inf
    batch.offsets[ant + 1] = end
    batch.track_offsets[ant + 1] = context.workspace.counters[TRACK_SIZE]


@jit_without_nrt
def construct_routes(context: ConstructionContext, batch: RouteBatch, cut_loops: bool) -> int:
    """Fill `batch` with routes that each ant constructs from the start. Return their number."""
    ant = 0
    while has_capacity(context, batch, ant):
        route = batch.nodes[batch.offsets[ant] :]
        size = construct_path(context, route, make_route_request(batch))
        if cut_loops and route[size - 1] == batch.goal:
            size = eliminate_loops(context.graph, context.workspace.positions, route[:size], 8)
        record_route(context, batch, ant, size)
        ant += 1
    return ant
