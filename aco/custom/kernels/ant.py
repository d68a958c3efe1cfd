"""The `ant` argument of a user's function. Unlike other kernels, these validate their arguments."""

import operator
from collections.abc import Callable
from typing import NamedTuple, SupportsIndex

import numpy as np
from numba import types
from numba.extending import overload, overload_method
from numpy.typing import ArrayLike

from aco.core.kernels.jit import as_signed, as_unsigned, jit, jit_inline, jit_without_nrt
from aco.core.kernels.rng import draw_uniform
from aco.core.kernels.selection import (
    MIN_WEIGHT,
    Option,
    TransitionParameters,
    apply_local_update,
    compute_power,
    is_well_scaled,
    search_cumulative,
    select_option,
)
from aco.core.types import BoolArray, FloatArray, IntArray

# The entries of `Ant.cursors`, which are indices into `Ant.nodes`.
START = 0  # the current ant's first choice
END = 1  # its next choice
REPLAY_END = 2  # the end of the route to replay, or -1 if the ant chooses for itself
MASK_MESSAGE = "allowed must have one True or False for each column, as from np.ones(columns, bool)"
_INLINE_OPTIONS = {"forceinline": True, "_nrt": False}


class InvalidRouteError(ValueError):
    """A replayed route is not one that the user's function could have constructed."""


class Ant(NamedTuple):
    """The object on which a user's function calls `choose`."""

    transition: TransitionParameters
    log_eta: FloatArray  # the problem's shape
    eta_beta: FloatArray  # the problem's shape
    cached_cumulative_weights: FloatArray  # with every column allowed; no rows if q0 or xi is set
    cumulative_weights: FloatArray  # working memory for one row
    nodes: IntArray  # row · columns + column, for each choice of each ant
    cursors: IntArray
    max_choices: int  # for one ant
    symmetric: bool

    def choose(self, row: SupportsIndex, allowed: ArrayLike, eta: ArrayLike | None = None) -> int:
        """Choose a column by the transition rule, with probability proportional to τ^α · η^β.

        Parameters
        ----------
        row : int
            The row of the pheromone table: the ant's current state.
        allowed : array_like of bool
            Whether each column is feasible. At least one must be.
        eta : array_like of float, optional
            A non-negative factor for each column, which multiplies the problem's η in this choice.

        Returns
        -------
        int
            The chosen column, which is also appended to the ant's route.

        Raises
        ------
        IndexError
            If `row` is out of range.
        TypeError
            If `allowed` is not a 1-D boolean array, or `eta` is not 1-D.
        ValueError
            If `allowed` or `eta` has the wrong length, no column is allowed, or `eta` is invalid.
        RuntimeError
            If the ant exceeds 100,000 choices, plus ten for each row and column.
        """
        mask = np.asarray(allowed)
        if mask.dtype != bool or mask.ndim != 1:
            raise TypeError(f"{MASK_MESSAGE}, not dtype {mask.dtype} and shape {mask.shape}")
        eta = None if eta is None else np.asarray(eta, float)
        if eta is not None and eta.ndim != 1:
            raise TypeError(f"eta must have one number for each column, not shape {eta.shape}")
        return choose_column(self, operator.index(row), mask, eta)


# numba compares an overload's parameters with its implementation's, so neither is annotated.
@overload_method(types.NamedTuple, "choose", jit_options=_INLINE_OPTIONS)  # type: ignore[call-arg]
def _overload_choose(self, row, allowed, eta=None) -> Callable[..., int] | None:  # type: ignore[no-untyped-def]
    """Implement `Ant.choose` in compiled code, for arrays."""
    is_mask = isinstance(allowed, types.Array) and (allowed.dtype, allowed.ndim) == (types.bool_, 1)
    if self.instance_class is Ant and is_mask and isinstance(row, types.Integer):
        return lambda self, row, allowed, eta=None: choose_column(
            self, as_signed(row), allowed, eta
        )
    return None


@overload(_overload_choose)
def _overload_choose_for_lists(self, row, allowed, eta=None) -> Callable[..., int] | None:  # type: ignore[no-untyped-def]
    """Convert lists to arrays. This allocates, so it needs numba's runtime."""
    if isinstance(eta, types.List):
        return lambda self, row, allowed, eta=None: self.choose(row, allowed, np.array(eta))
    if isinstance(allowed, types.List):
        return lambda self, row, allowed, eta=None: self.choose(row, np.array(allowed), eta)
    return None


@jit_without_nrt
def choose_column(ant: Ant, row: int, allowed: BoolArray, eta: FloatArray | None) -> int:
    """Implement `Ant.choose`. Without numba's runtime, error messages cannot include values."""
    row_count, column_count = ant.log_eta.shape
    end = ant.cursors[END]
    if not 0 <= row < row_count:
        raise IndexError("ant.choose: row must be from 0 to shape[0] - 1")
    if len(allowed) != column_count:
        raise ValueError("ant.choose: len(allowed) must be shape[1], one entry for each column")
    if eta is not None and len(eta) != column_count:
        raise ValueError("ant.choose: len(eta) must be shape[1], one entry for each column")
    if end - ant.cursors[START] == ant.max_choices:
        raise RuntimeError("ant.choose: over 100,000 choices by one ant; look for an infinite loop")
    if ant.cursors[REPLAY_END] >= 0:
        column = _replay_choice(ant, row, allowed, eta)
    else:
        column = _sample_with_rejection(ant, row, allowed) if eta is None else -1
        if column < 0:
            context = (ant, row, allowed, eta)
            column = select_option(
                ant.transition, ant.cumulative_weights, _get_option, context, column_count
            )
        if column < 0:
            raise ValueError(
                "ant.choose: allowed is all False. If no column is feasible, return inf "
                "(-inf with maximize=True) instead of choosing"
            )
        if ant.symmetric and ant.transition.xi > 0 and column != row:
            apply_local_update(ant.transition, column * column_count + row)
    ant.nodes[end] = row * column_count + column
    ant.cursors[END] = end + 1
    return column


@jit_inline
def _get_option(context: tuple[Ant, int, BoolArray, FloatArray | None], column: int) -> Option:
    ant, row, allowed, eta = context
    factor = _get_eta_factor(eta, column) if allowed[column] else 1.0
    factor_beta = _compute_factor_beta(eta, factor, ant.transition.beta)
    eta_beta = ant.eta_beta[as_unsigned(row), column] * factor_beta
    log_eta = ant.log_eta[as_unsigned(row), column] + np.log(factor)
    return allowed[column], as_unsigned(row * len(allowed) + column), eta_beta, log_eta


@jit_inline
def _get_eta_factor(eta: FloatArray | None, column: int) -> float:
    if eta is None:
        return 1.0
    if not eta[column] >= 0:
        raise ValueError("ant.choose: eta is negative or NaN in an allowed column")
    return min(max(eta[column], MIN_WEIGHT), 1 / MIN_WEIGHT)


@jit_inline
def _compute_factor_beta(eta: FloatArray | None, factor: float, beta: float) -> float:
    """Return factor^β. `eta` is an argument so that numba removes the power when it is None."""
    return 1.0 if eta is None else compute_power(factor, beta)


@jit_inline
def _sample_with_rejection(ant: Ant, row: int, allowed: BoolArray) -> int:
    """Sample from the row's cached weights, and return -1 for a column that is not allowed.

    Falling back to `select_option` after a rejection leaves every probability unchanged.
    """
    cached_weights = ant.cached_cumulative_weights
    if not len(cached_weights) or not is_well_scaled(cached_weights[row, -1]):
        return -1
    column = search_cumulative(cached_weights[row], len(allowed), draw_uniform(ant.transition.rng))
    return column if allowed[column] else -1


@jit
def cache_cumulative_weights(ant: Ant) -> None:
    """Fill in `ant.cached_cumulative_weights` from the current τ^α and η^β."""
    for row, cumulative_weights in enumerate(ant.cached_cumulative_weights):
        total = 0.0
        for column in range(len(cumulative_weights)):
            pheromone_index = as_unsigned(row * len(cumulative_weights) + column)
            total += ant.transition.tau_alpha[pheromone_index] * ant.eta_beta[row, column]
            cumulative_weights[column] = total


@jit
def begin_replay(ant: Ant, route: np.ndarray) -> None:
    """Discard the ant's choices, and make its next ones return the columns in `route`."""
    start = ant.cursors[START]
    ant.cursors[END] = start
    if len(route) > ant.max_choices:
        raise InvalidRouteError("the route exceeds the limit on one ant's choices")
    for step, column in enumerate(route):
        is_column = 0 <= column < len(ant.cumulative_weights) and column == int(column)
        ant.nodes[start + step] = column if is_column else -1
    ant.cursors[REPLAY_END] = start + len(route)


@jit_inline
def _replay_choice(ant: Ant, row: int, allowed: BoolArray, eta: FloatArray | None) -> int:
    end = ant.cursors[END]
    if end == ant.cursors[REPLAY_END]:
        # Store the pending choice for `inspect_choice`: its row, and its columns' log η.
        ant.nodes[end] = row
        for column in range(len(allowed)):
            log_eta = _get_option((ant, row, allowed, eta), column)[3]
            ant.cumulative_weights[column] = log_eta if allowed[column] else np.nan
        raise InvalidRouteError("the route ends before the function's last call of ant.choose")
    if ant.nodes[end] < 0 or not allowed[ant.nodes[end]]:
        raise InvalidRouteError("the route contains a column that is out of range or not allowed")
    return ant.nodes[end]
