"""The factors of the transition rule, p ∝ τ^α · η^β, prepared for kernels or tabulated."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from aco.core.kernels.rng import create_rng_state
from aco.core.kernels.selection import MIN_WEIGHT, TransitionParameters
from aco.core.types import FloatArray, RngState

if TYPE_CHECKING:
    import pandas as pd

    from aco.core.settings import Settings


def make_transition_parameters(
    tau: FloatArray, settings: Settings, rng: RngState
) -> TransitionParameters:
    """Compute τ^α for one iteration. The local update writes into `tau` itself."""
    tau = tau.ravel()
    tau0 = np.array(settings.tau0, float, ndmin=1, copy=None).ravel()
    tau_alpha = tau
    tau_scale = 1.0
    if settings.alpha != 1:
        tau_scale = float(max(tau.max(initial=0), tau0.max(initial=0) if settings.xi else 0)) or 1.0
        tau_alpha = tau / tau_scale
        tau_alpha **= settings.alpha
    return TransitionParameters(
        tau=tau,
        tau_alpha=tau_alpha,
        tau_scale=tau_scale,
        alpha=settings.alpha,
        beta=settings.beta,
        q0=settings.q0,
        xi=settings.xi,
        tau0=tau0,
        rng=rng,
    )


def make_greedy_parameters(shape: tuple[int, ...]) -> TransitionParameters:
    """Return uniform pheromone with q0 = 1, to construct a solution outside any run."""
    tau = np.ones(shape).ravel()
    return TransitionParameters(
        tau=tau,
        tau_alpha=tau,
        tau_scale=1.0,
        alpha=1.0,
        beta=1.0,
        q0=1.0,
        xi=0.0,
        tau0=tau,
        rng=create_rng_state(0),
    )


def compute_eta_beta(beta: float, log_eta: FloatArray) -> FloatArray:
    """Return η^β divided by each row's maximum, which keeps it finite."""
    return np.exp(beta * (log_eta - log_eta.max(axis=1, keepdims=True)))


def compute_log_eta(eta: ArrayLike, shape: tuple[int, ...], error_message: str) -> FloatArray:
    """Return the finite logarithm of `eta`, which must be non-negative and broadcast to `shape`."""
    eta = np.asarray(eta, float)
    trailing_sizes = zip(eta.shape[::-1], shape[::-1], strict=False)
    broadcasts = all(actual in (1, expected) for actual, expected in trailing_sizes)
    if eta.ndim > len(shape) or not broadcasts or not (eta >= 0).all():
        raise ValueError(error_message)
    return np.log(np.broadcast_to(eta, shape).clip(MIN_WEIGHT, 1 / MIN_WEIGHT), order="C")


def evaluate_heuristic(
    heuristic: Callable[..., ArrayLike], sources: np.ndarray, *args: object, **kwargs: object
) -> FloatArray:
    """Return log η from `heuristic`, for one move from each entry of `sources`."""
    with np.errstate(divide="ignore"):
        eta = heuristic(sources, *args, **kwargs)
    message = f"a heuristic must return one number, at least 0, for each of {len(sources)} moves"
    return compute_log_eta(eta, (len(sources),), message)


def tabulate_probabilities(
    moves: Mapping[str, object], tau: FloatArray, log_eta: FloatArray, alpha: float, beta: float
) -> pd.DataFrame:
    """Return a row for each feasible move, with p = τ^α · η^β / Σ τ^α · η^β."""
    import pandas as pd  # slow to import

    log_weights = alpha * np.log(tau.clip(MIN_WEIGHT)) + beta * log_eta
    scaled_weights = np.exp(log_weights - log_weights.max(initial=-np.inf))
    with np.errstate(over="ignore"):
        factors = {"tau": tau, "eta": np.exp(log_eta), "weight": np.exp(log_weights)}
    return pd.DataFrame({**moves, **factors, "probability": scaled_weights / scaled_weights.sum()})
