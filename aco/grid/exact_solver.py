"""Exact shortest paths, the baseline for a colony's results. Colonies never use them."""

import numpy as np

from aco.core.types import IntArray
from aco.grid.kernels.graph import Graph


def find_shortest_route(graph: Graph, source: int, target: int) -> IntArray:
    """Return the nodes of a minimum-cost route, by Dijkstra's algorithm. One must exist."""
    from scipy import sparse  # slow to import, and not needed by `solve`

    node_count = len(graph.cells)
    costs = graph.terrain[graph.neighbours]
    costs += graph.terrain[:, None]
    costs *= np.tile([0.5, graph.diagonal / 2], 4)
    row_offsets = np.arange(0, 8 * node_count + 1, 8, dtype=np.int32)
    # An infeasible move is a self-loop, which no shortest route contains.
    adjacency = sparse.csr_array(
        (costs.ravel(), graph.neighbours.ravel(), row_offsets), (node_count, node_count)
    )
    _, successors = sparse.csgraph.dijkstra(adjacency, indices=target, return_predecessors=True)
    route = [source]
    while route[-1] != target:
        route.append(successors[route[-1]])
    return np.array(route, np.int32)
