"""Reductions over one iteration's solutions, for any kind of problem."""

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit, jit_without_nrt
from aco.core.types import FloatArray, IntArray


@jit_without_nrt
def add_deposits(
    tau: FloatArray, pheromone_indices: IntArray, offsets: IntArray, amounts: FloatArray
) -> None:
    """Add each ant's amount to `tau` at the pheromone index of each of its moves."""
    for ant in range(len(amounts)):
        if amounts[ant] != 0:
            for index in pheromone_indices[offsets[ant] : offsets[ant + 1]]:
                if index >= len(tau):
                    raise IndexError("a move's pheromone index is out of range")
                if index >= 0:
                    tau[index] += amounts[ant]


@jit_without_nrt
def summarize_costs(costs: FloatArray) -> tuple[int, float, float]:
    """Return the count, mean and standard deviation of the finite costs (Welford's algorithm)."""
    count = 0
    mean = 0.0
    sum_of_squares = 0.0
    for cost in costs:
        if abs(cost) < np.inf:
            count += 1
            deviation = cost - mean
            mean += deviation / count
            sum_of_squares += deviation * (cost - mean)
    if not count:
        return 0, costs[0], 0.0
    return count, mean, (sum_of_squares / count) ** 0.5


@jit
def compute_edge_overlap(
    nodes: IntArray, offsets: IntArray, reference: IntArray, node_count: int
) -> float:
    """Return the fraction of all moves that are edges of `reference`, in either direction."""
    successors = np.full(node_count, -1, np.int32)
    for step in range(len(reference)):
        successors[reference[step - 1]] = reference[step]  # step 0 is the edge that closes a tour
    ant_count = len(offsets) - 1
    shared_count = 0
    for ant in range(ant_count):
        route = nodes[offsets[ant] : offsets[ant + 1]]
        for step in range(len(route) - 1):
            source = as_unsigned(route[step])
            target = as_unsigned(route[step + 1])
            shared_count += (successors[source] == target) | (successors[target] == source)
    return shared_count / max(offsets[-1] - ant_count, 1)


@jit_without_nrt
def is_valid_pheromone(tau: FloatArray) -> bool:
    """Return whether every value is finite and non-negative."""
    invalid_count = 0
    for index in range(len(tau)):
        invalid_count += not ((tau[index] >= 0) & (tau[index] < np.inf))
    return invalid_count == 0


@jit_without_nrt
def add_evaporated(deposit: FloatArray, tau: FloatArray, rho: float, tau_min: float) -> None:
    """Replace `deposit` by (1 − ρ)·τ + Δτ, clipped to [tau_min, 1], in one pass."""
    if len(tau) != len(deposit):
        raise ValueError("tau must have the problem's shape")
    for index in range(len(tau)):
        deposit[index] = min(max(deposit[index] + (1 - rho) * tau[index], tau_min), 1.0)
