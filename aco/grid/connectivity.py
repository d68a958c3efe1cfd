"""Which cells of a map a route can use, and the graph of the moves between them."""

import numpy as np

from aco.core.types import BoolArray
from aco.grid.kernels.graph import Graph, fill_graph
from aco.grid.map import Cell, Map


def find_blocked_cells(world: Map, start: Cell, goal: Cell, radius: float) -> BoolArray:
    """Return the walls, the cells within `radius` of one, and the land or water not at `start`."""
    blocked = world.walls
    if radius and blocked.any():
        from scipy.ndimage import distance_transform_edt  # slow to import

        clearance = distance_transform_edt(~blocked)
        blocked = clearance <= radius
        for name, cell in {"start": start, "goal": goal}.items():
            if blocked[cell]:
                raise ValueError(
                    f"{name} {cell} is {clearance[cell]:.3g} from a wall, which is within "
                    f"radius={radius:g}: move it, or use a smaller radius"
                )
    return blocked if world.water is None else blocked | (world.water != world.water[start])


def build_graph(
    world: Map, is_open: BoolArray, move_count: int, diagonal: float, cut_corners: bool
) -> Graph:
    """Return the graph whose nodes are the cells in `is_open`."""
    node_count = np.count_nonzero(is_open)
    terrain = np.ones(node_count) if world.terrain is None else world.terrain[is_open]
    graph = Graph(
        neighbours=np.empty((node_count, 8), np.int32),
        cells=np.empty((node_count, 2), np.int32),
        terrain=terrain,
        diagonal=diagonal if move_count == 8 else 2.0,
        move_count=move_count,
        is_uniform=bool(terrain.min() == terrain.max()),
    )
    fill_graph(graph, is_open, cut_corners, np.full((2, world.shape[1] + 2), -1, np.int32))
    return graph


def get_feasible_moves(graph: Graph) -> BoolArray:
    """Return whether each move leads to another node, with shape (node_count, 8)."""
    return graph.neighbours != np.arange(len(graph.cells))[:, None]
