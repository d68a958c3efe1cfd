"""The metric of a set of cities, in the form that kernels use."""

import numpy as np
from numpy.typing import ArrayLike

from aco.core.types import FloatArray
from aco.tsp.cities import TSPLIB_METRICS, Cities
from aco.tsp.kernels import distances as kernels
from aco.tsp.kernels.distances import Metric

MEAN_EARTH_RADIUS_KM = 6371.0088
# TSPLIB defines its GEO metric with these values.
TSPLIB_EARTH_RADIUS_KM = 6378.388
TSPLIB_PI = 3.141592
MAX_TABULATED_CITIES = 200  # a larger matrix does not fit in the processor's cache
# The distance function and TSPLIB's rounding, by the first word of a metric's name.
METRIC_FAMILIES = {
    "euclidean": (kernels.EUCLIDEAN, kernels.ROUND_NEAREST),
    "euc": (kernels.EUCLIDEAN, kernels.ROUND_NEAREST),
    "ceil": (kernels.EUCLIDEAN, kernels.ROUND_UP),
    "man": (kernels.MANHATTAN, kernels.ROUND_NEAREST),
    "max": (kernels.CHEBYSHEV, kernels.ROUND_NEAREST),
    "att": (kernels.PSEUDO_EUCLIDEAN, kernels.ROUND_UP),
    "great": (kernels.GREAT_CIRCLE, kernels.ROUND_NEAREST),
    "geo": (kernels.GREAT_CIRCLE, kernels.FLOOR_PLUS_ONE),
    "xray1": (kernels.DIFFRACTOMETER, kernels.ROUND_NEAREST),
    "xray2": (kernels.DIFFRACTOMETER, kernels.ROUND_NEAREST),
}


def is_rounded_by_default(cities: Cities) -> bool:
    """Return whether the cities have coordinates and a TSPLIB metric."""
    return cities.xy is not None and cities.metric in TSPLIB_METRICS


def build_metric(cities: Cities, rounded: bool) -> Metric:
    """Return the cities' distance matrix, or their coordinates transformed for their metric."""
    if cities.xy is None:
        matrix = np.asarray(cities.distances)
        return Metric(data=_set_read_only(np.floor(matrix + 0.5) if rounded else matrix))

    family = cities.metric.split("_")[0]
    points = cities.xy
    scale = 0.0
    if family == "great":
        points = _to_unit_vectors(np.radians(points))
        scale = MEAN_EARTH_RADIUS_KM
    elif family == "geo":  # the format is degrees.minutes
        degrees = np.trunc(points)
        points = _to_unit_vectors(TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180)
        scale = TSPLIB_EARTH_RADIUS_KM
    elif family in ("xray1", "xray2"):  # the time that the slowest of three motors takes
        speeds = (1, 1, 1) if family == "xray1" else (1.25, 1.5, 1.15)
        points = 100 * points / speeds
        scale = 100 * 360 / speeds[0]
    coordinates = np.zeros((len(points), 3))
    coordinates[:, : points.shape[1]] = points
    kind, rounding = METRIC_FAMILIES[family]
    return Metric(
        data=_set_read_only(coordinates),
        kind=kind,
        rounding=rounding if rounded else kernels.NO_ROUNDING,
        scale=scale,
    )


def _set_read_only(array: FloatArray) -> FloatArray:
    """Match the type of `Cities.distances`, so that numba compiles each kernel only once."""
    array.flags.writeable = False
    return array


def _to_unit_vectors(radians: FloatArray) -> FloatArray:
    """Convert rows of (latitude, longitude) to points on the unit sphere."""
    cos_lat, cos_lon = np.cos(radians.T)
    sin_lat, sin_lon = np.sin(radians.T)
    return np.column_stack([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])


def compute_distances(metric: Metric, sources: ArrayLike, targets: ArrayLike) -> FloatArray:
    """Return the distances from the cities `sources` to `targets`, which broadcast together."""
    shape = np.broadcast_shapes(np.shape(sources), np.shape(targets))
    pairs = np.empty((2, *shape), np.uint32)
    pairs[0] = sources
    pairs[1] = targets
    distances = np.empty(shape)
    kernels.fill_distances(metric, pairs[0].ravel(), pairs[1].ravel(), distances.reshape(-1))
    return distances


def tabulate_metric(metric: Metric) -> Metric:
    """Return `metric` as a precomputed matrix if that is faster, and otherwise unchanged."""
    if len(metric.data) > MAX_TABULATED_CITIES:
        return metric
    cities = np.arange(len(metric.data))
    return Metric(data=_set_read_only(compute_distances(metric, cities[:, None], cities)))


def compute_missing_edge_penalty(metric: Metric) -> float:
    """Return a cost that exceeds the length of any tour, or 0 if no edge is missing."""
    if metric.data.max() < np.inf:
        return 0.0
    max_distance = float(metric.data.max(where=metric.data < np.inf, initial=0))
    return 2 * len(metric.data) * max_distance or 1.0
