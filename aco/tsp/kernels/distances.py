"""Distance functions, and the lengths of tours."""

import math
from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit_helper, jit_inline, jit_without_nrt
from aco.core.types import FloatArray, IntArray

MATRIX, EUCLIDEAN, MANHATTAN, CHEBYSHEV, PSEUDO_EUCLIDEAN, GREAT_CIRCLE, DIFFRACTOMETER = range(7)
NO_ROUNDING, ROUND_NEAREST, ROUND_UP, FLOOR_PLUS_ONE = range(4)


class Metric(NamedTuple):
    """The data that defines the distance between any two cities."""

    data: FloatArray  # the (n, n) distance matrix, or (n, 3) coordinates
    kind: int = MATRIX
    rounding: int = NO_ROUNDING
    scale: float = 0.0  # the sphere's radius, or the period of the diffractometer's first axis


@jit_inline
def compute_squared_distance(metric: Metric, source: int, target: int) -> float:
    """Return the squared Euclidean distance between the coordinates of two cities."""
    dx = metric.data[source, 0] - metric.data[target, 0]
    dy = metric.data[source, 1] - metric.data[target, 1]
    dz = metric.data[source, 2] - metric.data[target, 2]
    return dx * dx + dy * dy + dz * dz


@jit_inline
def compute_distance(metric: Metric, source: int, target: int) -> float:
    """Return the distance from city `source` to city `target`, with the metric's rounding."""
    if metric.kind == MATRIX:
        return metric.data[source, target]
    if metric.kind == EUCLIDEAN:
        distance = math.sqrt(compute_squared_distance(metric, source, target))
    else:
        distance = _compute_non_euclidean_distance(metric, source, target)
    if metric.rounding == ROUND_NEAREST:
        return np.floor(distance + 0.5)
    if metric.rounding == NO_ROUNDING:
        return distance
    return np.ceil(distance) if metric.rounding == ROUND_UP else np.floor(distance + 1)


@jit_helper
def _compute_non_euclidean_distance(metric: Metric, source: int, target: int) -> float:
    """Return an unrounded distance. These metrics are rare, so they are not inlined."""
    if metric.kind == PSEUDO_EUCLIDEAN:
        return math.sqrt(compute_squared_distance(metric, source, target) / 10)
    if metric.kind == GREAT_CIRCLE:  # the coordinates are points on the unit sphere
        chord = math.sqrt(compute_squared_distance(metric, source, target))
        return 2 * metric.scale * math.asin(min(chord / 2, 1.0))
    total = maximum = 0.0
    for axis in range(3):
        difference = abs(metric.data[source, axis] - metric.data[target, axis])
        if metric.kind == DIFFRACTOMETER and axis == 0:
            difference = min(difference, abs(difference - metric.scale))
        total += difference
        maximum = max(maximum, difference)
    return total if metric.kind == MANHATTAN else maximum


@jit_without_nrt
def fill_distances(metric: Metric, sources: IntArray, targets: IntArray, out: FloatArray) -> None:
    """Write the distance from each of `sources` to its entry of `targets` into `out`."""
    for k in range(len(out)):
        is_same_city = sources[k] == targets[k]
        out[k] = 0.0 if is_same_city else compute_distance(metric, sources[k], targets[k])


@jit_without_nrt
def compute_tour_lengths(metric: Metric, closed: bool, tours: IntArray, out: FloatArray) -> None:
    """Write the length of each row of `tours` into `out`."""
    city_count = tours.shape[1]
    edge_count = city_count if closed and city_count > 1 else city_count - 1
    for ant in range(len(tours)):
        length = 0.0
        for step in range(edge_count):
            next_step = as_unsigned(step + 1 if step + 1 < city_count else 0)
            length += compute_distance(metric, tours[ant, step], tours[ant, next_step])
        out[ant] = length
