"""The directed graph on which the planner's ants move. `aco.snake.streets` builds it."""

from typing import NamedTuple

from aco.core.types import IntArray

PASS = 0
CROSS = 1


class Streets(NamedTuple):
    """A directed graph over a board, with at most two moves from each cell.

    Cells are numbered row by row, and a move is numbered 2·cell + PASS or CROSS. Crossing changes
    the aligned 2×2 block. Passing changes the dual block, which is offset by (1, 1).

    Attributes
    ----------
    target : ndarray of int
        By move: the cell that it leads to, or -1 if the move does not exist.
    padded_target : ndarray of int
        By move: the padded index of that cell, or an index in the padding.
    source_block, target_block : ndarray of int
        By move: the block that it leaves, and the block that it enters.
    junction : ndarray of int
        By cell: the junction of both its moves, or -1.
    comb : ndarray of int
        By cell: its move on the fixed Hamiltonian cycle, whose spanning tree is a comb.
    """

    target: IntArray
    padded_target: IntArray
    source_block: IntArray
    target_block: IntArray
    junction: IntArray
    comb: IntArray
