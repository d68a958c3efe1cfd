"""An occupancy grid, with optional endpoints, terrain costs and world coordinates."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aco.core.types import BoolArray, FloatArray
from aco.core.validation import MAX_CELLS, add_error_context, check_float, check_limit, check_matrix

Cell = tuple[int, int]  # (row, column)


def check_map_size(row_count: int, column_count: int) -> None:
    """Raise ValueError if a map of this shape has more than `MAX_CELLS` cells."""
    check_limit(row_count * column_count, MAX_CELLS, f"cells ({row_count}×{column_count})")


def _make_layer[T: np.generic](
    name: str, values: ArrayLike, dtype: type[T], shape: tuple[int, int] | None = None
) -> NDArray[T]:
    """Validate an array with one value per cell, and return a read-only copy."""
    matrix = check_matrix(name, values)
    check_map_size(*matrix.shape)
    if shape and matrix.shape != shape:
        raise ValueError(f"{name} must be of the map's shape, {shape}, not {matrix.shape}")
    if matrix.dtype.kind == "f" and np.isnan(matrix).any():
        raise ValueError(f"{name} has NaN at {tuple(np.argwhere(np.isnan(matrix))[0].tolist())}")
    is_immutable = matrix.flags.owndata and not matrix.flags.writeable  # such as another map's
    layer = np.array(matrix, dtype, order="C", copy=None if is_immutable else True)
    layer.flags.writeable = False
    return layer


@dataclass(frozen=True, eq=False)
class Map:
    """An immutable occupancy grid. Cells are (row, column), from 0 at the top left.

    Each parameter is also an attribute. Arrays are stored as read-only copies.

    Parameters
    ----------
    walls : array_like of shape (rows, columns)
        True or nonzero for a wall. Up to 25,000,000 cells.
    start, goal : (int, int), optional
        The endpoints of the path: the nest and the food. Both must be open cells.
    terrain : array_like of shape (rows, columns), optional
        The cost of each open cell, from 1e-9 to 1e9. A move costs its length times the mean of its
        two cells. By default every cell costs 1.
    water : array_like of shape (rows, columns), optional
        True for open cells that connect only to one another, as in Moving AI maps.
    name : str, default "map"
        The name in titles and result tables.
    lesson : str, default ""
        A description of what the map demonstrates.
    resolution : float, default 1.0
        Metres per cell, as in ROS maps.
    origin : (float, float, float), default (0, 0, 0)
        The (x, y, yaw) of the bottom left corner, in metres and radians, as in ROS maps.
    read_as : str, default ""
        Set by the loaders: the options, given or inferred, with which the file was read.

    Raises
    ------
    ValueError
        If an array has an incorrect shape or holds NaN, a value is out of range, or `start` or
        `goal` is off the map or on a wall.

    Examples
    --------
    >>> world = aco.grid.Map([[0, 1, 0], [0, 0, 0]], start=(0, 0), goal=(0, 2))
    """

    walls: BoolArray
    start: Cell | None = None
    goal: Cell | None = None
    _: KW_ONLY
    terrain: FloatArray | None = None
    water: BoolArray | None = None
    name: str = "map"
    lesson: str = ""
    resolution: float = 1.0
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    read_as: str = ""

    def __post_init__(self) -> None:
        fields = vars(self)  # the dataclass is frozen, so attributes cannot be assigned
        fields["walls"] = _make_layer("walls", self.walls, np.bool_)
        if self.water is not None:
            fields["water"] = _make_layer("water", self.water, np.bool_, self.shape)
        if self.terrain is not None:
            terrain = _make_layer("terrain", self.terrain, np.float64, self.shape)
            invalid_mask = ~self.walls & ((terrain < 1e-9) | (terrain > 1e9))
            if invalid_mask.any():
                cell = tuple(np.argwhere(invalid_mask)[0].tolist())
                raise ValueError(f"terrain at {cell} is {terrain[cell]}; it must be 1e-9 to 1e9")
            fields["terrain"] = terrain
        fields["resolution"] = check_float("resolution", self.resolution, 1e-9, 1e9)
        if np.shape(self.origin) != (3,):
            raise ValueError(f"origin must be (x, y, yaw), not {self.origin!r}")
        fields["origin"] = tuple(check_float("origin", value, -1e12, 1e12) for value in self.origin)
        for endpoint in ("start", "goal"):
            if fields[endpoint] is not None:
                fields[endpoint] = self.check_open_cell(endpoint, fields[endpoint])

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return self.walls.shape

    def check_open_cell(self, name: str, cell: ArrayLike) -> Cell:
        """Return `cell` as a pair of ints if it is open. Errors refer to it as `name`."""
        pair = np.asarray(cell)
        if pair.shape != (2,) or pair.dtype.kind not in "iuf" or (pair != pair.round()).any():
            raise ValueError(f"{name} must be a (row, column) pair of integers, not {cell!r}")
        if not (0 <= pair[0] < self.shape[0] and 0 <= pair[1] < self.shape[1]):
            raise ValueError(
                f"{name} {tuple(pair.tolist())} is off the map, which has "
                f"rows 0 to {self.shape[0] - 1} and columns 0 to {self.shape[1] - 1}"
            )
        row, column = map(int, pair)
        if self.walls[row, column]:
            raise ValueError(f"{name} {(row, column)} is on a wall")
        return row, column

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            Any parameters of `Map`, such as ``goal=(3, 4)``.

        Returns
        -------
        Map
            The copy, validated like a new map.
        """
        return replace(self, **changes)

    def __repr__(self) -> str:
        endpoints = f"start {self.start}, goal {self.goal}"
        options = f", read with {self.read_as}" if self.read_as else ""
        return f"<Map {self.name!r}: {self.shape[0]}×{self.shape[1]}, {endpoints}{options}>"


def to_metres(world: Map, cells: ArrayLike) -> FloatArray:
    """Convert cells to the world coordinates of their centres.

    Parameters
    ----------
    world : Map
        The map, whose `resolution` and `origin` define the coordinates.
    cells : array_like of shape (2,) or (n, 2)
        A (row, column) pair, or a route.

    Returns
    -------
    ndarray of shape (2,) or (n, 2)
        The (x, y) of each cell, in metres. With a yaw of 0, x runs right and y runs up.

    Raises
    ------
    ValueError
        If `cells` are not pairs of finite numbers.
    """
    x, y, yaw = world.origin
    with add_error_context("cells must be pairs of finite numbers"):
        pairs = np.asarray_chkfinite(cells, float)
        row, column = np.moveaxis(pairs if len(pairs) else np.empty((0, 2)), -1, 0)
    offset = (column + 0.5) + 1j * (world.shape[0] - row - 0.5)
    point = complex(x, y) + offset * world.resolution * np.exp(1j * yaw)
    return np.stack([point.real, point.imag], axis=-1)


def to_cell(world: Map, point: ArrayLike) -> Cell:
    """Convert a point in world coordinates to the cell that contains it.

    Parameters
    ----------
    world : Map
        The map, whose `resolution` and `origin` define the coordinates.
    point : (float, float)
        The (x, y), in metres.

    Returns
    -------
    (int, int)
        The (row, column), which may be a wall.

    Raises
    ------
    ValueError
        If `point` is not a pair of finite numbers, or is off the map.
    """
    x, y, yaw = world.origin
    with add_error_context("point must be a pair of finite numbers"):
        position = complex(*np.asarray_chkfinite(point, float).reshape(2))
    offset = (position - complex(x, y)) * np.exp(-1j * yaw) / world.resolution
    # Without rounding, 0.15 / 0.05 = 2.9999999999999996 would be truncated to cell 2.
    column = round(offset.real, 9)
    row_from_bottom = round(offset.imag, 9)
    if not (0 <= row_from_bottom < world.shape[0] and 0 <= column < world.shape[1]):
        raise ValueError(f"the point {point!s} is off the map")
    return world.shape[0] - 1 - int(row_from_bottom), int(column)
