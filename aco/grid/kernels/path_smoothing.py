"""Local improvement of routes: loop elimination, path smoothing, and splicing of two routes.

`positions` is a buffer for each node's index in a route. It is never cleared, so an entry is valid
only if the route has that node at that index.
"""

from aco.core.kernels.jit import as_unsigned, jit_helper, jit_inline
from aco.core.kernels.rng import draw_integer
from aco.core.types import IntArray, RngState
from aco.grid.kernels.graph import (
    Graph,
    compute_move_cost,
    compute_route_cost,
    get_move,
    get_offset,
)

type Span = tuple[int, int]  # the first and the last index of a segment

# Equal costs can differ by rounding. A new segment wins a tie, so the search can cross plateaus.
COST_TOLERANCE = 1 + 1e-12
PREFER_FIRST, PREFER_SECOND, INTERLEAVE = range(3)  # orders of a direct path's two kinds of move


@jit_inline
def append_nodes(route: IntArray, size: int, nodes: IntArray) -> int:
    """Copy `nodes` to `route[size:]`, and return the new size."""
    for index in range(len(nodes)):
        route[as_unsigned(size + index)] = nodes[index]
    return size + len(nodes)


@jit_inline
def compute_penalized_cost(
    graph: Graph, segment: IntArray, predecessor: int, successor: int
) -> float:
    """Return the cost of `segment` plus the turn penalties, including those at its two ends."""
    cost = compute_route_cost(graph, segment)
    direction = get_offset(graph.cells, predecessor, segment[0])
    for index in range(1, len(segment) + 1 if graph.turn_penalty else 0):
        next_node = segment[index] if index < len(segment) else successor
        next_direction = get_offset(graph.cells, segment[index - 1], next_node)
        cost += graph.turn_penalty * (next_direction != direction)
        direction = next_direction
    return cost


@jit_helper
def _is_no_worse(
    graph: Graph, candidate: IntArray, incumbent: IntArray, predecessor: int, successor: int
) -> bool:
    """Return whether the penalized cost of `candidate` is at most that of `incumbent`."""
    candidate_cost = compute_penalized_cost(graph, candidate, predecessor, successor)
    incumbent_cost = compute_penalized_cost(graph, incumbent, predecessor, successor)
    return candidate_cost <= incumbent_cost * COST_TOLERANCE


@jit_helper
def eliminate_loops(graph: Graph, positions: IntArray, route: IntArray, move_count: int) -> int:
    """From each node, skip to the route's last adjacent node, in place. Return the new size.

    `move_count` is 8, or 0 to eliminate only the loops that return to the same node.
    """
    last_index = len(route) - 1
    for index in range(len(route)):
        positions[as_unsigned(route[index])] = index
    index = positions[route[0]]
    size = 1
    while index < last_index:
        current_node = as_unsigned(route[index])
        next_index = index + 1
        for move in range(move_count):
            neighbour = graph.neighbours[current_node, move]
            position = min(positions[as_unsigned(neighbour)], last_index)
            is_later = (position > next_index) & (route[as_unsigned(position)] == neighbour)
            if is_later and _has_shortcut(graph, route[index : position + 1]):
                next_index = position
        index = positions[as_unsigned(route[next_index])]
        route[size] = route[index]
        size += 1
    return size


@jit_inline
def _has_shortcut(graph: Graph, segment: IntArray) -> bool:
    """Return whether one move between the ends costs no more than `segment`, given the terrain."""
    shortcut_cost = compute_move_cost(graph, segment[0], segment[-1])
    cost = 0.0
    for step in range(len(segment) - 1):
        cost += compute_move_cost(graph, segment[step], segment[step + 1])
        if cost >= shortcut_cost:
            return True
    return False


@jit_helper
def build_direct_path(graph: Graph, source: int, target: int, path: IntArray, rng: RngState) -> int:
    """Write a path with no detour to `path`. Return its size, or 0 if a wall blocks it.

    Such a path has only two kinds of move. Their order is drawn at random.
    """
    row_offset, column_offset = get_offset(graph.cells, source, target)
    row_sign = 1 if row_offset > 0 else -1
    column_sign = 1 if column_offset > 0 else -1
    row_count = abs(row_offset)
    column_count = abs(column_offset)
    first_move = get_move(row_sign, 0)
    first_count = row_count
    second_move = get_move(0, column_sign)
    second_count = column_count
    if graph.move_count == 8:  # orthogonal moves along the longer axis, and diagonal moves
        first_move = first_move if row_count > column_count else second_move
        first_count = abs(row_count - column_count)
        second_move = get_move(row_sign, column_sign)
        second_count = min(row_count, column_count)

    size = first_count + second_count + 1
    order = draw_integer(rng, 3)
    first_fraction = first_count / size
    first_surplus = 0.0  # the error term, as in Bresenham's line algorithm
    current_node = path[0] = source
    for index in range(1, size):  # & and | avoid branches
        first_node = graph.neighbours[as_unsigned(current_node), as_unsigned(first_move)]
        second_node = graph.neighbours[as_unsigned(current_node), as_unsigned(second_move)]
        is_first_feasible = (first_count > 0) & (first_node != current_node)
        is_second_feasible = (second_count > 0) & (second_node != current_node)
        if not is_first_feasible | is_second_feasible:
            return 0
        is_first_due = (order == INTERLEAVE) & (first_surplus <= 0)
        takes_first = is_first_feasible & (
            (not is_second_feasible) | (order == PREFER_FIRST) | is_first_due
        )
        current_node = path[as_unsigned(index)] = first_node if takes_first else second_node
        first_count -= takes_first
        second_count = second_count - 1 + takes_first
        first_surplus = first_surplus + takes_first - first_fraction
    return size


@jit_helper
def straighten_segments(
    graph: Graph, route: IntArray, buffer: IntArray, max_length: int, rng: RngState
) -> int:
    """Replace segments of random length by direct paths, in place. Return the new size."""
    index = 0
    size = 1
    last_index = len(route) - 1
    while index < last_index:
        end_index = min(index + 2 + draw_integer(rng, max_length), last_index)
        segment = route[index : end_index + 1]
        length = build_direct_path(graph, segment[0], segment[-1], buffer, rng)
        predecessor = route[max(size - 2, 0)]
        successor = route[min(end_index + 1, last_index)]
        if length and (
            graph.is_uniform
            or _is_no_worse(graph, buffer[:length], segment, predecessor, successor)
        ):
            size = append_nodes(route, size, buffer[1:length])
            index = end_index
        else:
            half_length = len(segment) // 2
            size = append_nodes(route, size, segment[1 : half_length + 1])
            index += half_length
    return size


@jit_helper
def select_cheaper_parts(
    graph: Graph, positions: IntArray, route: IntArray, span: Span, new: IntArray, out: IntArray
) -> int:
    """Combine a `span` of `route` with a `new` segment between the same nodes.

    Write the cheaper part between each two shared nodes to `out`, and return its size.
    """
    old_start = span[0]
    new_start = 0
    out[0] = new[0]
    size = 1
    for index in range(old_start, span[1] + 1):
        positions[as_unsigned(route[index])] = index
    for new_end in range(1, len(new)):
        old_end = min(positions[as_unsigned(new[new_end])], span[1])
        if old_end > old_start and route[as_unsigned(old_end)] == new[new_end]:
            predecessor = out[size - 2] if size > 1 else route[max(span[0] - 1, 0)]
            successor = route[min(old_end + 1, len(route) - 1)]
            part = route[old_start : old_end + 1]
            new_part = new[new_start : new_end + 1]
            can_differ = len(part) + len(new_part) > 4  # otherwise both are the same single move
            if can_differ and _is_no_worse(graph, new_part, part, predecessor, successor):
                part = new_part
            size = append_nodes(out, size, part[1:])
            old_start = old_end
            new_start = new_end
    return size


@jit_inline
def is_direct(graph: Graph, segment: IntArray) -> bool:
    """Return whether `segment` has no detour on uniform terrain, and so cannot be improved."""
    row_offset, column_offset = get_offset(graph.cells, segment[0], segment[-1])
    diagonal_count = min(abs(row_offset), abs(column_offset))
    distance = max(abs(row_offset), abs(column_offset)) + (graph.diagonal - 1) * diagonal_count
    lower_bound = distance * graph.terrain[0]
    return graph.is_uniform and compute_route_cost(graph, segment) <= lower_bound * COST_TOLERANCE
