"""A reachability test. It returns no path or distance, so it cannot guide an ant."""

import numpy as np

from aco.core.kernels.jit import jit
from aco.core.types import BoolArray, IntArray


@jit
def is_reachable(neighbours: IntArray, source: int, target: int, visited: BoolArray) -> bool:
    """Return whether a flood fill reaches `target`. Nodes already in `visited` are obstacles."""
    stack = np.empty(len(visited), np.int32)
    stack[0] = source
    stack_size = 1
    visited[source] = True
    while stack_size and source != target:
        stack_size -= 1
        current_node = stack[stack_size]
        for move in range(neighbours.shape[1] - 1, -1, -1):
            next_node = neighbours[current_node, move]
            if next_node == target:
                return True
            if not visited[next_node]:
                visited[next_node] = True
                stack[stack_size] = next_node
                stack_size += 1
    return source == target
