"""A heuristic evaluated once for every move, so that kernels only look it up."""

import inspect
from typing import NamedTuple

import numpy as np

from aco.core.kernels.selection import MIN_WEIGHT
from aco.core.transition import evaluate_heuristic
from aco.core.types import FloatArray
from aco.core.validation import check_int
from aco.grid import heuristics
from aco.grid.connectivity import get_feasible_moves
from aco.grid.kernels.construction import BY_CELL, BY_PREVIOUS_MOVE, BY_TARGET_OFFSET
from aco.grid.kernels.graph import MOVES, Graph
from aco.grid.map import Cell

MAX_NODES_WITH_BEFORE = 300_000  # a heuristic with `before` has nine states for each node


class HeuristicTable(NamedTuple):
    """log η, with a row for each value of `get_heuristic_state` and a column for each move."""

    indexing: int
    log_eta: FloatArray
    terrain: FloatArray  # (node_count,): divides η; empty if η ignores terrain


def build_heuristic_table(
    graph: Graph, heuristic: str | heuristics.Heuristic, goal: Cell, has_terrain: bool
) -> HeuristicTable:
    """Tabulate a custom or built-in heuristic. Only a built-in one is divided by the terrain."""
    terrain = graph.terrain if has_terrain and not callable(heuristic) else np.empty(0)
    if heuristic == "detour":
        offsets = np.argwhere(np.ones((7, 7)))[:, None] - 3
        eta = heuristics.detour(offsets, offsets + MOVES, np.zeros(2, int), graph.diagonal)
        log_eta = np.log(eta, order="C")
        return HeuristicTable(indexing=BY_TARGET_OFFSET, log_eta=log_eta, terrain=terrain)

    function = heuristic if callable(heuristic) else heuristics.inverse_distance
    has_before = "before" in inspect.signature(function).parameters
    is_feasible = get_feasible_moves(graph)[:, None]  # axes: node, previous move, move
    if has_before:
        name = "the number of open cells for a heuristic with `before`"
        check_int(name, len(graph.cells), 1, MAX_NODES_WITH_BEFORE)
        # The previous move, as a cell of a 3×3 block, is one whose reverse is feasible, or none.
        is_previous = np.insert(is_feasible[:, 0, [1, 2, 3, 0, 4, 7, 6, 5]], 4, True, axis=1)
        is_feasible = is_feasible & is_previous[:, :, None]
    nodes, previous_moves, moves = np.nonzero(is_feasible)
    sources = graph.cells[nodes].astype(int)
    keywords = {}
    if has_before:
        keywords["before"] = sources - np.column_stack(np.divmod(previous_moves, 3)) + 1
    log_eta = np.full(is_feasible.shape, np.log(MIN_WEIGHT))
    log_eta[is_feasible] = evaluate_heuristic(
        function, sources, sources + MOVES[moves], np.array(goal), **keywords
    )
    indexing = BY_PREVIOUS_MOVE if has_before else BY_CELL
    return HeuristicTable(indexing=indexing, log_eta=log_eta.reshape(-1, 8), terrain=terrain)
