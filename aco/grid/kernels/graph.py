"""A map as a graph. Its nodes are the open cells, numbered in row-major order."""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit, jit_inline, jit_without_nrt
from aco.core.types import BoolArray, FloatArray, IntArray

# (row, column) offsets, clockwise from east. Even moves are orthogonal; move + 4 is the reverse.
MOVES = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
_MOVE_BY_OFFSET = np.array([5, 6, 7, 4, 0, 0, 3, 2, 1])  # a 3×3 block in row-major order


class Graph(NamedTuple):
    """The adjacency table and the move costs of a map."""

    neighbours: IntArray  # (node_count, 8); an infeasible move leads to the node itself
    cells: IntArray  # (node_count, 2): row and column
    terrain: FloatArray  # (node_count,)
    diagonal: float  # a diagonal's length; 2 with four moves, where it takes two steps
    move_count: int  # 4 or 8
    is_uniform: bool  # whether a route's cost is proportional to its length
    turn_penalty: float = 0.0  # what path smoothing adds for each change of direction


@jit_inline
def get_pheromone_index(source: int, move: int, target: int) -> int:
    """Return the index of an undirected edge. Each node owns the edges of its first four moves."""
    return as_unsigned(4 * (source if move < 4 else target) + (move & 3))


@jit_inline
def get_move(row_offset: int, column_offset: int) -> int:
    """Return the move with these offsets, each -1, 0 or 1."""
    return _MOVE_BY_OFFSET[as_unsigned(3 * row_offset + column_offset + 4)]


@jit_inline
def get_offset(cells: IntArray, source: int, target: int) -> tuple[int, int]:
    """Return the (row, column) offset from `source` to `target`."""
    return (
        cells[as_unsigned(target), 0] - cells[as_unsigned(source), 0],
        cells[as_unsigned(target), 1] - cells[as_unsigned(source), 1],
    )


@jit_inline
def compute_move_cost(graph: Graph, source: int, target: int) -> float:
    """Return the length of a move times the mean terrain cost of its two nodes."""
    row_offset, column_offset = get_offset(graph.cells, source, target)
    length = 1 + (graph.diagonal - 1) * (row_offset & column_offset & 1)  # branch-free
    return length * (graph.terrain[as_unsigned(source)] + graph.terrain[as_unsigned(target)]) / 2


@jit
def compute_route_cost(graph: Graph, route: IntArray) -> float:
    """Return the sum of the move costs along `route`."""
    cost = 0.0
    for step in range(len(route) - 1):
        cost += compute_move_cost(graph, route[step], route[step + 1])
    return cost


@jit_without_nrt
def fill_pheromone_indices(
    cells: IntArray, nodes: IntArray, offsets: IntArray, pheromone_indices: IntArray
) -> None:
    """Write the pheromone index of the move that leaves each entry of `nodes`, or -1."""
    for ant in range(len(offsets) - 1):
        for step in range(offsets[ant], offsets[ant + 1] - 1):
            source = nodes[as_unsigned(step)]
            target = nodes[as_unsigned(step + 1)]
            move = get_move(*get_offset(cells, source, target))
            pheromone_indices[as_unsigned(step)] = get_pheromone_index(source, move, target)
        pheromone_indices[offsets[ant + 1] - 1] = -1


@jit
def fill_graph(graph: Graph, is_open: BoolArray, cut_corners: bool, row_buffers: IntArray) -> None:
    """Write `graph.cells` and `graph.neighbours`.

    `row_buffers` holds the nodes of two map rows, padded by a column at each end. It starts as -1.
    """
    node = 0
    for row in range(is_open.shape[0]):
        current_row = row_buffers[row & 1]
        previous_row = row_buffers[1 - (row & 1)]
        for column in range(is_open.shape[1]):
            current_row[column + 1] = -1
            if not is_open[row, column]:
                continue
            current_row[column + 1] = node
            graph.cells[node, 0] = row
            graph.cells[node, 1] = column
            for move in range(8):
                graph.neighbours[node, move] = node
            # Each edge is added at its later node: west, north-west, north, north-east.
            for move in range(4, 8, 1 if graph.move_count == 8 else 2):
                neighbour = current_row[column] if move == 4 else previous_row[column + move - 5]
                if neighbour >= 0 and not cut_corners and move & 1:
                    side_column = column + MOVES[move, 1]
                    is_clear = is_open[row - 1, column] and is_open[row, side_column]
                    neighbour = neighbour if is_clear else -1
                if neighbour >= 0:
                    graph.neighbours[node, move] = neighbour
                    graph.neighbours[neighbour, move - 4] = node
            node += 1
