"""Argument validation. Each function returns the normalized value or raises ValueError."""

import math
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aco.core.kernels.reductions import is_valid_pheromone
from aco.core.types import FloatArray

MAX_CELLS = 25_000_000  # of a map, an image or a table


def check_float(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    """Return `value` as a finite float in [low, high]."""
    # Testing the concrete types first avoids the slow abstract base class check.
    is_number = isinstance(value, float | int | Real) and not isinstance(value, bool)
    number = cast(float, value)
    if not (is_number and math.isfinite(number) and low <= number <= high):
        limits = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a finite number {limits}, not {value!r}")
    return float(number)


def check_int(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """Return `value` as an int in [low, high]. 20.0 is accepted, since table rows hold floats."""
    if not check_float(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be an integer, not {value!r}")
    return int(cast(float, value))


def check_bool(name: str, value: object) -> bool:
    """Return `value` as a bool. A string is rejected, since "no" is truthy."""
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(name: str, value: object, options: Collection[str]) -> str:
    """Return `value` in lower case, which must be one of `options`."""
    if not isinstance(value, str) or value.lower() not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value.lower()


def check_cost(value: object) -> float:
    """Return the result of a user's cost function as a float in [0, inf]."""
    if not (isinstance(value, Real) and float(value) >= 0):
        raise ValueError(f"cost must return a number from 0 to inf, not {value!r}")
    return float(value)


def check_pheromone(name: str, tau: ArrayLike, shape: tuple[int, ...]) -> FloatArray:
    """Return `tau` as a contiguous, finite, non-negative array that kernels can index."""
    if np.shape(tau) != shape:
        actual = "None" if tau is None else f"shape {np.shape(tau)}"
        raise ValueError(f"{name} must be an array of shape {shape}, not {actual}")
    array = np.ascontiguousarray(tau, float)
    if not is_valid_pheromone(array.ravel()):
        raise ValueError(f"{name} is negative, infinite or NaN")
    return array


def check_matrix(name: str, values: object) -> NDArray[Any]:
    """Return `values` as a non-empty 2-D array of numbers or booleans, copying only if needed."""
    # numpy would read a graph's node labels, or a mapping's keys, as the rows.
    if hasattr(type(values), "edges") or isinstance(values, Mapping):
        raise ValueError(
            f"{name} must be rows of numbers, not a graph or mapping ({type(values).__name__}). "
            "For a graph, use aco.tsp.problem for a tour or aco.graph.problem for a path"
        )
    with add_error_context(f"{name} must be rows of numbers, all of equal length"):
        matrix = np.asarray(values)
        if matrix.dtype.kind in "OSU":  # objects or text
            matrix = matrix.astype(float)
        if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
            raise ValueError(f"got dtype {matrix.dtype} and shape {matrix.shape}")
    return matrix


def check_limit(count: int, limit: int, unit: str) -> None:
    """Raise ValueError if `count` exceeds `limit`. `unit` is a plural noun, such as "cells"."""
    if count > limit:
        raise ValueError(f"{count:,} {unit} are over the limit of {limit:,}")


@contextmanager
def add_error_context(context: str, error_type: type[Exception] = Exception) -> Iterator[None]:
    """Re-raise any `error_type` as a ValueError whose message starts with `context`."""
    try:
        yield
    except error_type as error:
        raise ValueError(f"{context}: {error}") from None


def resolve_seed(seed: object) -> int:
    """Return `seed` as a non-negative int, or a random one if it is None."""
    return secrets.randbits(31) if seed is None else check_int("seed", seed, 0)
