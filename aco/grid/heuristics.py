"""Heuristic information η for moves on a grid.

A heuristic takes `here`, `there` and `goal`, arrays with (row, column) on their last axis, and
returns η for each move from `here` to `there`. A custom heuristic has the same form. If it also
has a parameter named `before`, that receives the ant's previous cell.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from aco.core.types import FloatArray, IntArray

type Heuristic = Callable[..., ArrayLike]


def inverse_distance(here: IntArray, there: IntArray, goal: IntArray) -> FloatArray:
    """Return η = 1 / the Euclidean distance from the next cell to the goal.

    Parameters
    ----------
    here, there : ndarray of shape (move_count, 2)
        The (row, column) of the current and of the next cell. `here` does not affect η.
    goal : ndarray of shape (2,)
        The goal cell.

    Returns
    -------
    ndarray of shape (move_count,)
        η for each move; 999 for a move to the goal.
    """
    distance = np.hypot(*(there - goal).T)
    return 1 / np.where(distance > 0, distance, 1 / 999)


def detour(here: IntArray, there: IntArray, goal: IntArray, diagonal: float = 2**0.5) -> FloatArray:
    """Return η = exp(−detour), which is equally selective at any distance from the goal.

    The detour of a move is d(here, there) + d(there, goal) − d(here, goal), where d is the octile
    distance, which ignores walls.

    Parameters
    ----------
    here, there : ndarray of shape (move_count, 2)
        The (row, column) of the current and of the next cell.
    goal : ndarray of shape (2,)
        The goal cell.
    diagonal : float, default √2
        The length of a diagonal move.

    Returns
    -------
    ndarray of shape (move_count,)
        η for each move; 1 for a move with no detour.
    """
    move_length = compute_octile_distance(there - here, diagonal)
    distance_via_move = move_length + compute_octile_distance(goal - there, diagonal)
    return np.exp(compute_octile_distance(goal - here, diagonal) - distance_via_move)


def compute_octile_distance(offsets: IntArray, diagonal: float) -> FloatArray:
    """Return the length of the shortest sequence of the eight moves over each offset."""
    extents = np.abs(offsets)
    return extents.max(axis=-1) + (diagonal - 1) * extents.min(axis=-1)
