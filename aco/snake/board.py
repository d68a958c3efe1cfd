"""Cells and moves. Kernels use padded indices: flat indices into a board with a one-cell border."""

from functools import lru_cache

import numpy as np

from aco.core.types import IntArray

type Cell = tuple[int, int]  # (row, column)

MOVES = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}
_MOVES_BY_OFFSET = {offset: move for move, offset in MOVES.items()}


def get_move(source: Cell, target: Cell) -> str:
    """Return the move from `source` to the adjacent cell `target`."""
    return _MOVES_BY_OFFSET[target[0] - source[0], target[1] - source[1]]


def to_padded_index[Index: (int, IntArray)](
    shape: tuple[int, int], cell: tuple[Index, Index]
) -> Index:
    """Return the padded index of a cell, or of arrays of rows and columns."""
    return (cell[0] + 1) * (shape[1] + 2) + cell[1] + 1


def pad_board(board: np.ndarray, padding: float) -> np.ndarray:
    """Return a board's values by padded index. np.pad takes ten times as long."""
    padded = np.full((len(board) + 2, board.shape[1] + 2), padding, board.dtype)
    padded[1:-1, 1:-1] = board
    return padded.ravel()


@lru_cache
def compute_neighbours(shape: tuple[int, int]) -> IntArray:
    """Return the four neighbours of each padded index, in the order of `MOVES`."""
    width = shape[1] + 2
    indices = range((shape[0] + 2) * width)
    return np.add.outer(indices, (-1, 1, -width, width)).astype(np.int32)


@lru_cache(256)
def compute_distances(shape: tuple[int, int], cell: Cell) -> IntArray:
    """Return the Manhattan distance from `cell` to each padded index."""
    row_offsets = np.arange(-1 - cell[0], shape[0] + 1 - cell[0])
    column_offsets = np.arange(-1 - cell[1], shape[1] + 1 - cell[1])
    return np.add.outer(abs(row_offsets), abs(column_offsets)).ravel()
