"""Path construction on a graph in compressed sparse row (CSR) form."""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit, jit_helper, jit_inline
from aco.core.kernels.selection import Option, TransitionParameters, select_option
from aco.core.types import BoolArray, FloatArray, IntArray

# Work is the number of options examined. An ant can be trapped in a cycle, so its work is limited.
MAX_WORK_PER_ARC = 1000
MAX_BATCH_WORK = 5_000_000


class Arcs(NamedTuple):
    """Every move, sorted by tail and then by head. An undirected edge is two arcs."""

    offsets: IntArray  # the arcs that leave node i are offsets[i]:offsets[i + 1]
    heads: IntArray
    pheromone_indices: IntArray
    weights: FloatArray
    log_eta: FloatArray
    initial_tabu: BoolArray  # for each node
    source: int
    target: int
    allows_loops: bool


@jit
def construct_paths(
    arcs: Arcs,
    transition: TransitionParameters,
    eta_beta: FloatArray,
    nodes: IntArray,
    offsets: IntArray,
    costs: FloatArray,
) -> int:
    """Construct paths until `costs` or `nodes` is full, or the work is spent. Return the count."""
    node_count = len(arcs.initial_tabu)
    workspace = np.zeros(node_count, np.int32), np.zeros(node_count), np.empty(node_count)
    batch_work = 0
    for ant in range(len(costs)):
        path = nodes[offsets[ant] :]
        if len(path) < node_count or batch_work > MAX_BATCH_WORK:
            return ant
        tabu = arcs.initial_tabu.copy()
        depth, cost, work = _construct_path(arcs, transition, eta_beta, workspace, tabu, path)
        offsets[ant + 1] = offsets[ant] + depth + 1
        costs[ant] = cost
        batch_work += work
    return len(costs)


@jit_helper
def _construct_path(
    arcs: Arcs,
    transition: TransitionParameters,
    eta_beta: FloatArray,
    workspace: tuple[IntArray, FloatArray, FloatArray],
    tabu: BoolArray,
    path: IntArray,
) -> tuple[int, float, int]:
    """Fill `path[: depth + 1]` with a loop-free path. Return (depth, cost, work)."""
    node_depths, prefix_costs, cumulative_weights = workspace
    path[0] = previous_node = arcs.source
    depth = work = 0
    while path[depth] != arcs.target and work <= MAX_WORK_PER_ARC * len(arcs.heads):
        node = path[depth]
        first_arc = arcs.offsets[node]
        degree = arcs.offsets[node + 1] - first_arc
        work += degree
        # With loops, only the previous node is tabu, and only if there is another option.
        tabu[previous_node] = degree > 1 or not arcs.allows_loops
        context = arcs, eta_beta, tabu, first_arc
        option = select_option(transition, cumulative_weights, _get_option, context, degree)
        tabu[previous_node] = not arcs.allows_loops
        previous_node = node
        if option < 0 and (arcs.allows_loops or depth == 0):
            break
        if option < 0:
            depth -= 1  # backtracking
            continue
        next_node = arcs.heads[first_arc + option]
        if node_depths[next_node] <= depth and path[node_depths[next_node]] == next_node:
            depth = node_depths[next_node]  # loop elimination
            continue
        depth += 1
        path[depth] = next_node
        node_depths[next_node] = depth
        prefix_costs[depth] = prefix_costs[depth - 1] + arcs.weights[first_arc + option]
    return depth, prefix_costs[depth] if path[depth] == arcs.target else np.inf, work


@jit_inline
def _get_option(context: tuple[Arcs, FloatArray, BoolArray, int], option: int) -> Option:
    arcs, eta_beta, tabu, first_arc = context
    arc = as_unsigned(first_arc + option)
    is_feasible = not tabu[as_unsigned(arcs.heads[arc])]
    return is_feasible, as_unsigned(arcs.pheromone_indices[arc]), eta_beta[arc], arcs.log_eta[arc]
