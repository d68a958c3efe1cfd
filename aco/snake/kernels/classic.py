"""The classic Snake player's colony. Every node is a padded index."""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit, jit_inline
from aco.core.kernels.reductions import summarize_costs
from aco.core.kernels.selection import Option, TransitionParameters, compute_power, select_option
from aco.core.types import FloatArray, IntArray, RngState

# The columns of a search's history: the first fields of `IterationStats`.
ITERATION, BEST, ITERATION_BEST, MEAN, SPREAD, ARRIVED = range(6)


class ClassicParameters(NamedTuple):
    """The parameters of `Classic` that the kernel reads."""

    alpha: float
    beta: float
    rho: float
    floor: float
    reward: float
    bonus: float
    deposit: float


class BoardState(NamedTuple):
    """The game before a move. Its arrays have an entry for each padded index."""

    head: int
    food: int
    padded_width: int
    is_free: FloatArray  # 1.0 or 0.0: as a factor of a weight, faster than a bool
    eta: FloatArray
    scores: FloatArray  # η, plus the rewards of the ants whose first move was to this node
    arrivals: IntArray  # the number of those ants


@jit_inline
def get_neighbour(node: int, direction: int, padded_width: int) -> int:
    """Return the node to the left, right, above or below, for `direction` 0 to 3."""
    return node + (2 * (direction & 1) - 1) * (padded_width if direction & 2 else 1)


@jit_inline
def _compute_tau_alpha(tau: float, alpha: float) -> float:
    """Return τ^α. The default α needs only a square root, which is several times as fast."""
    return tau * np.sqrt(tau) if alpha == 1.5 else compute_power(tau, alpha)


@jit_inline
def _get_option(context: tuple[BoardState, FloatArray, int], direction: int) -> Option:
    board, eta_beta, current_node = context
    next_node = as_unsigned(get_neighbour(current_node, direction, board.padded_width))
    return board.is_free[next_node], next_node, eta_beta[next_node], np.log(board.eta[next_node])


@jit_inline
def construct_route(
    board: BoardState,
    transition: TransitionParameters,
    eta_beta: FloatArray,
    cumulative_weights: FloatArray,
    route: IntArray,
) -> int:
    """Fill in one ant's `route`, and mark its nodes as not free. Return its number of nodes."""
    current_node = board.head
    route[0] = current_node
    node_count = 1
    while current_node != board.food:
        context = (board, eta_beta, current_node)
        direction = select_option(transition, cumulative_weights, _get_option, context, 4)
        if direction < 0:
            break
        current_node = get_neighbour(current_node, direction, board.padded_width)
        route[as_unsigned(node_count)] = current_node
        board.is_free[as_unsigned(current_node)] = 0.0
        node_count += 1
    return node_count


@jit
def run_iterations(
    board: BoardState,
    tau: FloatArray,
    rng: RngState,
    parameters: ClassicParameters,
    ant_count: int,
    history: FloatArray,
    tracks: IntArray,
) -> None:
    """Run an iteration for each row of `history`. An ant deposits as soon as it arrives.

    Each row of `tracks` receives the route of one ant of the last iteration, followed by a 0.
    """
    alpha, beta, rho, floor, reward, bonus, deposit = parameters
    tau_alpha = np.empty(len(tau))
    eta_beta = np.empty(len(tau))
    for node in range(len(tau)):
        tau_alpha[node] = _compute_tau_alpha(tau[node], alpha)
        eta_beta[node] = compute_power(board.eta[node], beta)
    transition = TransitionParameters(
        tau=tau,
        tau_alpha=tau_alpha,
        tau_scale=1.0,
        alpha=alpha,
        beta=beta,
        q0=0.0,
        xi=0.0,
        tau0=tau,
        rng=rng,
    )
    cumulative_weights = np.empty(4)
    route = np.empty(len(tau), np.uint32)
    costs = np.full(ant_count + 1, np.inf)  # the extra entry defines the minimum for 0 ants
    persistence_alpha = (1 - rho) ** alpha
    floor_alpha = floor**alpha
    for row in history:
        for ant in range(ant_count):
            node_count = construct_route(board, transition, eta_beta, cumulative_weights, route)
            ant_reward = 0.0
            costs[ant] = np.inf
            if route[node_count - 1] == board.food:
                ant_reward = reward / node_count
                costs[ant] = node_count - 1
                board.scores[route[1]] += ant_reward + bonus
                board.arrivals[route[1]] += 1
            if ant < len(tracks):
                for step in range(node_count):
                    tracks[ant, step] = route[step]
                tracks[ant, node_count] = 0
            for node in route[:node_count]:
                tau[node] += deposit * ant_reward
                tau_alpha[node] = _compute_tau_alpha(tau[node], alpha)
                board.is_free[node] = node != board.head
        row[ITERATION_BEST] = costs.min()
        row[ARRIVED], row[MEAN], row[SPREAD] = summarize_costs(costs)
        for node in range(len(tau)):
            tau[node] = max((1 - rho) * tau[node], floor)
            tau_alpha[node] = max(persistence_alpha * tau_alpha[node], floor_alpha)
