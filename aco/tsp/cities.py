"""A TSP instance, given by coordinates or by a distance matrix."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aco.core.types import BoolArray, FloatArray
from aco.core.validation import check_choice, check_float, check_int, check_limit, check_matrix

MAX_CITIES = 200_000
MAX_MATRIX_CITIES = 10_000  # wherever a value is stored for every pair
MAX_MAGNITUDE = 1e100  # sums and squares of smaller values stay finite

# The numbers of coordinates that each metric accepts. TSPLIB's metrics round their distances.
TSPLIB_METRICS = {
    **dict.fromkeys(["euc_2d", "man_2d", "max_2d", "ceil_2d", "att", "geo"], (2,)),
    **dict.fromkeys(["euc_3d", "man_3d", "max_3d", "xray1", "xray2"], (3,)),
}
METRICS = {"euclidean": (2, 3), "great_circle": (2,), **TSPLIB_METRICS}


def check_city_count(city_count: int, matrix: bool = False) -> None:
    """Raise ValueError if there are too many cities for coordinates, or for a `matrix`."""
    if matrix:
        check_limit(city_count, MAX_MATRIX_CITIES, "cities with a distance matrix")
    else:
        check_limit(city_count, MAX_CITIES, "cities with coordinates")


@dataclass(frozen=True, eq=False)
class Cities:
    """An immutable TSP instance, with cities indexed from 0. Give either `xy` or `distances`.

    Each parameter is also an attribute. Arrays are stored as read-only copies.

    Parameters
    ----------
    xy : array_like of shape (n, 2) or (n, 3), optional
        The coordinates of up to 200,000 cities. For "great_circle": latitude, then longitude.
    distances : array_like of shape (n, n), optional
        The distance from the row's city to the column's, for up to 10,000 cities. inf is a missing
        edge. The diagonal is ignored.
    names : sequence of str, optional
        A label for each city.
    name : str, default "cities"
        The name of the instance in titles and result tables.
    metric : str, default "euclidean"
        The distance between coordinates: "euclidean", "great_circle" (from degrees to kilometres),
        or a TSPLIB type, which rounds: "euc_2d", "euc_3d", "man_2d", "man_3d", "max_2d", "max_3d",
        "ceil_2d", "att", "geo", "xray1" or "xray2".
    optimum, real_optimum : float, optional
        The length of the shortest closed tour, if known: under `metric`, and under `metric` without
        TSPLIB's rounding.
    display : array_like of shape (n, 2), optional
        The position of each city in plots. The default is its coordinates.
    zeros : {"real", "missing"}, optional
        Whether a 0 off the diagonal of `distances` is a distance or a missing edge. It is required
        if there is such a 0, unless the two cities coincide and so have equal rows.
    read_as : str, default ""
        Set by the loaders: the options, given or inferred, with which the input was read.

    Raises
    ------
    ValueError
        If both or neither of `xy` and `distances` are given, an array has an incorrect shape, a
        value is out of range, or `zeros` is required but not given.

    Examples
    --------
    >>> cities = aco.tsp.Cities([[0, 0], [3, 0], [3, 4]], names=["A", "B", "C"])
    """

    xy: FloatArray | None = None
    _: KW_ONLY
    distances: FloatArray | None = None
    names: Sequence[str] | None = None
    name: str = "cities"
    metric: str = "euclidean"
    optimum: float | None = None
    real_optimum: float | None = None
    display: FloatArray | None = None
    zeros: str | None = None
    read_as: str = ""

    def __post_init__(self) -> None:
        fields = vars(self)  # the dataclass is frozen, so attributes cannot be assigned
        if (self.xy is None) == (self.distances is None):
            raise ValueError("pass either coordinates (xy) or a matrix (distances=), and not both")
        fields["metric"] = check_choice("metric", self.metric, METRICS)
        for name in ("optimum", "real_optimum"):
            if fields[name] is not None:
                fields[name] = check_float(name, fields[name])
        fields["names"] = None if self.names is None else tuple(map(str, self.names))
        array_names = [name for name in ("xy", "distances", "display") if fields[name] is not None]
        for name in array_names:
            matrix = check_matrix(f"{name}, with a row for each city,", fields[name])
            check_city_count(len(matrix), matrix=name == "distances")
            fields[name] = np.array(matrix, float, order="C")  # always a copy
        for name in ("names", "display"):
            if fields[name] is not None and len(fields[name]) != len(self):
                raise ValueError(f"{name} has {len(fields[name])} rows for {len(self)} cities")
        for name in array_names:
            if name == "distances":
                self._normalize_distances(fields[name])
            else:
                self._check_points(name, fields[name])
            fields[name].flags.writeable = False

    def _check_points(self, name: str, points: FloatArray) -> None:
        dimensions = METRICS[self.metric] if name == "xy" else (2,)
        if points.shape[1] not in dimensions:
            raise ValueError(
                f"{name} must have {' or '.join(map(str, dimensions))} columns, "
                f"not {points.shape[1]}; for a distance matrix, use Cities(distances=...)"
            )
        self._reject_entries(name, ~(np.abs(points) <= MAX_MAGNITUDE), "a number within ±1e100")
        if name == "xy" and self.metric == "great_circle":
            invalid_mask = np.abs(points) > (90, 360)
            self._reject_entries(name, invalid_mask, "within ±90° latitude, ±360° longitude")

    def _normalize_distances(self, matrix: FloatArray) -> None:
        """Apply `zeros` and clear the diagonal, in place, and validate the matrix."""
        if len(matrix) != matrix.shape[1]:
            raise ValueError(f"distances must be square, not {len(matrix)}×{matrix.shape[1]}")
        if check_choice("zeros", self.zeros or "real", ("real", "missing")) == "missing":
            matrix[matrix == 0] = np.inf
        np.fill_diagonal(matrix, 0)
        invalid_mask = ~(matrix >= 0) | ((matrix > MAX_MAGNITUDE) & (matrix < np.inf))
        self._reject_entries("distances", invalid_mask, "from 0 to 1e100, or inf for no edge")
        if self.zeros is None and _has_ambiguous_zeros(matrix):
            self._reject_entries(
                "distances",
                (matrix == 0) & ~np.eye(len(matrix), dtype=bool),
                'declared a missing edge (`zeros="missing"`) or a distance (`zeros="real"`)',
            )

    def _reject_entries(self, name: str, invalid_mask: BoolArray, expected: str) -> None:
        """Raise a ValueError that names the first invalid entry of the array `name`, if any."""
        if invalid_mask.any():
            row, column = divmod(int(invalid_mask.argmax()), invalid_mask.shape[1])
            cities = (row, column) if name == "distances" else (row,)
            labels = f" ({' to '.join(map(self.label, cities))})" if self.names else ""
            value = str(getattr(self, name)[row, column]).replace("nan", "NaN")
            raise ValueError(f"{name}[{row}, {column}]{labels} is {value}; it must be {expected}")

    def __len__(self) -> int:
        return len(self.distances if self.xy is None else self.xy)  # type: ignore[arg-type]

    def label(self, city: int) -> str:
        """Return the name of a city.

        Parameters
        ----------
        city : int
            The index of the city.

        Returns
        -------
        str
            Its name, or its index as text if the cities have no names.
        """
        return self.names[city] if self.names else str(city)

    def index(self, city: int | str, parameter_name: str = "city") -> int:
        """Return the index of a city.

        Parameters
        ----------
        city : int or str
            The index or the name of the city.
        parameter_name : str, default "city"
            What an error message calls `city`.

        Returns
        -------
        int
            The index, from 0.

        Raises
        ------
        ValueError
            If the index is out of range, or not exactly one city has the name.
        """
        if not isinstance(city, str):
            return check_int(parameter_name, city, 0, len(self) - 1)
        if not self.names or city not in self.names:
            raise ValueError(f"{parameter_name}: no city is named {city!r}")
        if (count := self.names.count(city)) > 1:
            raise ValueError(f"{parameter_name}: {count} cities are named {city!r}; pass an index")
        return self.names.index(city)

    @cached_property
    def symmetric(self) -> bool:
        """Whether every distance is the same in both directions."""
        return self.distances is None or bool((self.distances == self.distances.T).all())

    @cached_property
    def positions(self) -> FloatArray:
        """The (x, y) of each city in plots, of shape (n, 2). Without coordinates, on a circle."""
        if self.display is not None:
            return self.display
        if self.xy is None:
            angles = np.linspace(0, 2 * np.pi, len(self), endpoint=False)
            return np.column_stack([np.sin(angles), np.cos(angles)])
        return self.xy[:, ::-1] if self.metric in ("geo", "great_circle") else self.xy[:, :2]

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            Any parameters of `Cities`. Changing `xy`, `distances` or `metric` resets `optimum`,
            `real_optimum`, `display` and `read_as`, unless they are given too.

        Returns
        -------
        Cities
            The copy, validated like a new instance.
        """
        if changes.keys() & {"xy", "distances", "metric"}:
            defaults = {"optimum": None, "real_optimum": None, "display": None, "read_as": ""}
            changes = defaults | changes
        return replace(self, **changes)

    def __repr__(self) -> str:
        metric = "distance matrix" if self.xy is None else self.metric
        options = f", read with {self.read_as}" if self.read_as else ""
        return f"<Cities {self.name!r}: {len(self):,}, {metric}{options}>"


def _has_ambiguous_zeros(matrix: FloatArray) -> bool:
    """Return whether a 0 off the diagonal could be a missing edge."""
    zero_mask = matrix == 0
    if np.count_nonzero(zero_mask) == len(matrix):
        return False
    # Coincident cities have equal rows. In an unweighted graph, any two nodes may have them too.
    groups = zero_mask.argmax(axis=1)  # the first city at distance 0 from each
    is_partition = (zero_mask == (groups[:, None] == groups)).all()
    are_coincident = is_partition and (matrix[groups] == matrix).all()
    return not are_coincident or bool((zero_mask | (matrix == matrix.max())).all())
