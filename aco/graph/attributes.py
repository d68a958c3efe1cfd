"""A networkx graph's weights and positions as arrays, and the heuristic that they define."""

from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np

from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_float, check_matrix

MAX_MAGNITUDE = 1e100


def read_edges(
    graph: nx.Graph, node_indices: Mapping[Hashable, int], weight: Hashable
) -> tuple[IntArray, FloatArray]:
    """Return the edges' node indices and weights, without self-loops or heavier parallel edges."""
    weights: dict[tuple[int, int], float] = {}
    for tail, head, attributes in graph.edges(data=True):
        if weight not in attributes and weight not in ("weight", None):
            raise ValueError(
                f"weight={weight!r} is not an attribute of edge {tail, head}, "
                f"which has {list(attributes)}"
            )
        name = f"{weight!r} of edge {tail, head}"
        value = check_float(name, attributes.get(weight, 1), 0, MAX_MAGNITUDE)
        edge = node_indices[tail], node_indices[head]
        if tail != head:  # networkx yields all parallel edges in the same orientation
            weights[edge] = min(value, weights.get(edge, value))
    return np.array(list(weights), np.int64).reshape(-1, 2), np.array(list(weights.values()))


def read_positions(graph: nx.Graph) -> FloatArray | None:
    """Return each node's `pos`, or else its `x` and `y`; None if no node has either."""
    positions = {
        node: attributes["pos"] if "pos" in attributes else (attributes["x"], attributes["y"])
        for node, attributes in graph.nodes(data=True)
        if "pos" in attributes or attributes.keys() >= {"x", "y"}
    }
    if not positions:
        return None
    if missing := [node for node in graph if node not in positions]:
        raise ValueError(f"node {missing[0]!r} has no pos, or x and y, although other nodes do")
    points = check_matrix("the nodes' positions", list(positions.values())).astype(float)
    if points.shape[1] not in (2, 3) or not (abs(points) <= MAX_MAGNITUDE).all():
        raise ValueError("each node's position must be 2 or 3 finite numbers")
    if str(graph.graph.get("crs")).lower().endswith("epsg:4326"):  # longitude and latitude
        points[:, 0] *= np.cos(np.radians(points[:, 1].mean()))
    return points


def compute_detours(
    points: FloatArray, tails: IntArray, heads: IntArray, weights: FloatArray, target: int
) -> FloatArray:
    """Return each arc's weight less its straight-line progress, both in units of the mean arc.

    Each node's least detour is subtracted, which changes no probability and keeps η at most 1.
    """
    mean_length = np.linalg.norm(points[tails] - points[heads], axis=1).mean()
    distances = np.linalg.norm(points - points[target], axis=1) / (mean_length or 1)
    detours = weights / (weights.mean() or 1) + distances[heads] - distances[tails]
    minima = np.full(len(points), np.inf)
    np.minimum.at(minima, tails, detours)
    return detours - minima[tails]
