"""The transition rule that every ant applies: weights τ^α · η^β, selection, and the local update.

A problem describes its options with a function `get_option(context, k)`, which returns
(is_feasible, pheromone_index, η^β, log η) for option k. The compiler inlines it into these loops.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit_helper, jit_inline
from aco.core.kernels.rng import draw_uniform
from aco.core.types import FloatArray, RngState

MIN_WEIGHT = 1e-300  # the lower bound on τ and η, so that a feasible option is never impossible

type Option = tuple[bool, int, float, float]
type OptionGetter[Context] = Callable[[Context, int], Option]


class TransitionParameters(NamedTuple):
    """The flattened pheromone, and the parameters of the transition rule in one iteration."""

    tau: FloatArray
    tau_alpha: FloatArray  # (τ / tau_scale)^α, computed once in each iteration
    tau_scale: float  # keeps that power finite; it cancels in every probability
    alpha: float
    beta: float
    q0: float
    xi: float
    tau0: FloatArray  # one entry for each pheromone index, or a single entry for all
    rng: RngState


@jit_inline
def select_option[Context](
    transition: TransitionParameters,
    cumulative_weights: FloatArray,
    get_option: OptionGetter[Context],
    context: Context,
    option_count: int,
) -> int:
    """Apply the pseudo-random proportional rule. Return the option, or -1 if none is feasible."""
    if transition.q0 > 0 and draw_uniform(transition.rng) < transition.q0:
        selected = select_greedy(transition, cumulative_weights, get_option, context, option_count)
    else:
        selected = select_roulette(
            transition, cumulative_weights, get_option, context, option_count
        )
    if transition.xi > 0 and selected >= 0:
        apply_local_update(transition, get_option(context, selected)[1])
    return selected


@jit_inline
def select_roulette[Context](
    transition: TransitionParameters,
    cumulative_weights: FloatArray,
    get_option: OptionGetter[Context],
    context: Context,
    option_count: int,
) -> int:
    """Draw a feasible option with probability proportional to τ^α · η^β."""
    total = 0.0
    feasible_count = 0
    for k in range(option_count):
        is_feasible, pheromone_index, eta_beta, _ = get_option(context, k)
        total += transition.tau_alpha[pheromone_index] * eta_beta * is_feasible
        cumulative_weights[k] = total
        feasible_count += is_feasible
    if not feasible_count:
        return -1
    if not is_well_scaled(total):
        _compute_log_space_weights(
            transition, cumulative_weights, get_option, context, option_count
        )
    return search_cumulative(cumulative_weights, option_count, draw_uniform(transition.rng))


@jit_inline
def select_greedy[Context](
    transition: TransitionParameters,
    cumulative_weights: FloatArray,
    get_option: OptionGetter[Context],
    context: Context,
    option_count: int,
) -> int:
    """Return the first feasible option with the maximum τ^α · η^β."""
    selected = -1
    max_weight = 0.0
    for k in range(option_count):
        is_feasible, pheromone_index, eta_beta, _ = get_option(context, k)
        weight = transition.tau_alpha[pheromone_index] * eta_beta * is_feasible
        selected = k if weight > max_weight else selected
        max_weight = max(max_weight, weight)
    if is_well_scaled(max_weight):
        return selected
    return _compute_log_space_weights(
        transition, cumulative_weights, get_option, context, option_count
    )


@jit_inline
def search_cumulative(cumulative_weights: FloatArray, option_count: int, uniform: float) -> int:
    """Return the option in whose interval `uniform` × total falls. The search is branch-free."""
    threshold = uniform * cumulative_weights[option_count - 1]
    selected = 0
    for k in range(option_count - 1):
        selected += cumulative_weights[k] <= threshold
    return selected


@jit_inline
def apply_local_update(transition: TransitionParameters, pheromone_index: int) -> None:
    """Apply τ ← (1 − ξ)·τ + ξ·τ0, which makes later ants explore other moves."""
    tau0 = transition.tau0[as_unsigned(min(pheromone_index, len(transition.tau0) - 1))]
    transition.tau[pheromone_index] += transition.xi * (tau0 - transition.tau[pheromone_index])
    if transition.alpha != 1:  # otherwise tau_alpha is the same array as tau
        scaled_tau = transition.tau[pheromone_index] / transition.tau_scale
        transition.tau_alpha[pheromone_index] = compute_power(scaled_tau, transition.alpha)


@jit_inline
def compute_power(base: float, exponent: float) -> float:
    """Return base ** exponent, with fast paths for the common exponents 1 and 2."""
    if exponent == 1:
        return base
    return base * base if exponent == 2 else base**exponent


@jit_inline
def is_well_scaled(total_weight: float) -> bool:
    """Return whether weights with this sum are safe from underflow and overflow."""
    return 1e-200 < total_weight < 1e100


@jit_helper
def _compute_log_space_weights[Context](
    transition: TransitionParameters,
    cumulative_weights: FloatArray,
    get_option: OptionGetter[Context],
    context: Context,
    option_count: int,
) -> int:
    """Accumulate exp(α·log τ + β·log η − its maximum). Return the greedy option, or -1."""
    selected = -1
    max_log_weight = -np.inf
    for k in range(option_count):
        is_feasible, pheromone_index, _, log_eta = get_option(context, k)
        log_weight = -np.inf
        if is_feasible:
            log_tau = np.log(max(transition.tau[pheromone_index], MIN_WEIGHT))
            log_weight = transition.alpha * log_tau + transition.beta * log_eta
        cumulative_weights[k] = log_weight
        if log_weight > max_log_weight:
            selected = k
            max_log_weight = log_weight
    total = 0.0
    for k in range(option_count if selected >= 0 else 0):
        total += np.exp(cumulative_weights[k] - max_log_weight)
        cumulative_weights[k] = total
    return selected
