"""Seeded generators of random maps."""

from collections.abc import Callable
from functools import partial

import numpy as np

from aco.core.types import BoolArray
from aco.core.validation import check_choice, check_int, resolve_seed
from aco.grid.map import Cell, Map, check_map_size

type Shape = tuple[int, int]


def generate(kind: str = "maze", size: int | Shape = 32, seed: int | None = None) -> Map:
    """Generate a random map whose start and goal are far apart, and connected by 4 or 8 moves.

    Parameters
    ----------
    kind : {"maze", "rooms", "scatter", "caves", "warehouse"}, default "maze"
        The layout of the walls.
    size : int or (int, int), default 32
        The side of a square map, or (rows, columns). Each is at least 5.
    seed : int, optional
        The same seed gives the same map. The default is a random seed.

    Returns
    -------
    Map
        The map, named after its kind and seed.

    Raises
    ------
    ValueError
        If an argument is invalid, or the map would have too many cells.
    """
    kind = check_choice("kind", kind, WALL_GENERATORS)
    seed = resolve_seed(seed)
    sides = np.broadcast_to(np.array(size, object), 2)
    row_count, column_count = (check_int("size", side, 5) for side in sides)
    check_map_size(row_count, column_count)
    walls = WALL_GENERATORS[kind]((row_count, column_count), np.random.default_rng(seed))
    walls[0, :2] = False  # guarantees a region of at least two cells
    indices = np.flatnonzero(find_connected_component(walls))
    corner_distances = indices // column_count + indices % column_count
    start = divmod(indices[corner_distances.argmin()], column_count)
    goal = divmod(indices[corner_distances.argmax()], column_count)
    return Map(walls, start, goal, name=f"{kind}_{seed}")


def find_connected_component(walls: BoolArray, cell: Cell | None = None) -> BoolArray:
    """Return the mask of the 4-connected component of `cell`, or else of the largest one."""
    from scipy import ndimage  # slow to import

    labels, component_count = ndimage.label(~walls)
    if not component_count:
        raise ValueError("this map is all wall: it has no open cell")
    label = labels[cell] if cell else 1 + np.bincount(labels.ravel())[1:].argmax()
    return labels == label


def generate_room_grid(
    shape: Shape, rng: np.random.Generator, room_size: int, door_width: int, loop_fraction: float
) -> BoolArray:
    """Return square rooms, with doors on a random spanning tree and in a fraction of the rest."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    pitch = room_size + 1
    # A remainder that is too thin for a room is merged into the last row or column of rooms.
    row_count, column_count = (max((length + 1) // pitch, 1) for length in shape)
    walls = np.zeros(shape, bool)
    walls[room_size : (row_count - 1) * pitch : pitch] = True
    walls[:, room_size : (column_count - 1) * pitch : pitch] = True

    rooms = np.arange(row_count * column_count, dtype=np.int32).reshape(row_count, column_count)
    sources = np.concatenate([rooms[:-1].ravel(), rooms[:, :-1].ravel()])
    targets = np.concatenate([rooms[1:].ravel(), rooms[:, 1:].ravel()])
    graph = coo_array((1 + rng.random(len(sources)), (sources, targets)), (rooms.size, rooms.size))
    tree = minimum_spanning_tree(graph).tocoo()
    is_extra_door = rng.random(len(sources)) < loop_fraction
    sources = np.r_[tree.row, sources[is_extra_door]]
    targets = np.r_[tree.col, targets[is_extra_door]]

    tops, lefts = np.multiply(np.divmod(np.minimum(sources, targets), column_count), pitch)
    is_bottom_wall = abs(targets - sources) == column_count
    door_starts = rng.integers(room_size - door_width + 1, size=len(sources))
    for offsets in door_starts + np.arange(door_width)[:, None]:
        door_rows = tops + np.where(is_bottom_wall, room_size, offsets)
        door_columns = lefts + np.where(is_bottom_wall, offsets, room_size)
        walls[door_rows, door_columns] = False
    return walls


def _generate_caves(shape: Shape, rng: np.random.Generator) -> BoolArray:
    """Return thresholded Gaussian-filtered noise."""
    from scipy import ndimage

    noise = ndimage.gaussian_filter(rng.random(shape, np.float32), 1.5)
    return noise > np.quantile(noise, 0.7)


def _generate_warehouse(shape: Shape, rng: np.random.Generator) -> BoolArray:
    """Return rows of shelves with random gaps."""
    walls = np.zeros(shape, bool)
    for row in range(2, shape[0] - 2, 4):
        walls[row : row + 2, 2:-2] = rng.random(shape[1] - 4) > 0.12
    return walls


WALL_GENERATORS: dict[str, Callable[[Shape, np.random.Generator], BoolArray]] = {
    "maze": partial(generate_room_grid, room_size=2, door_width=2, loop_fraction=0.04),
    "rooms": lambda shape, rng: generate_room_grid(
        shape, rng, room_size=min(7, min(shape) // 2), door_width=1, loop_fraction=0.4
    ),
    "scatter": lambda shape, rng: rng.random(shape, np.float32) < 0.2,
    "caves": _generate_caves,
    "warehouse": _generate_warehouse,
}
