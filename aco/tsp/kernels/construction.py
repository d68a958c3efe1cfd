"""Tour construction. The ants of a batch advance in lockstep, by one city in each step.

`select_next_city` is the transition rule, and `_select_beyond_candidates` is its fallback.
`_sample_with_rejection` and `_try_greedy_fast_path` are optimizations, which change the probability
of no move.
"""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_signed, as_unsigned, jit_inline, jit_without_nrt
from aco.core.kernels.rng import draw_integer, draw_uniform
from aco.core.kernels.selection import (
    MIN_WEIGHT,
    Option,
    TransitionParameters,
    apply_local_update,
    compute_power,
    is_well_scaled,
    search_cumulative,
    select_option,
)
from aco.core.types import FloatArray, IntArray
from aco.tsp.kernels.candidates import CandidateLists, find_pheromone_index
from aco.tsp.kernels.distances import (
    MATRIX,
    Metric,
    compute_distance,
    compute_squared_distance,
    compute_tour_lengths,
)

MAX_SCANNED_CITIES = 1000  # in each direction, in the search for the nearest unvisited city
NEAREST_COUNT = 3  # a greedy move is nearly always to one of these, or to the top candidate


class Endpoints(NamedTuple):
    """A route's first and last city, each -1 unless it is fixed, and whether it is closed."""

    start: int
    end: int
    closed: bool


class Workspace(NamedTuple):
    """The working memory for a batch of m ants, on n cities with k candidates each."""

    is_unvisited: IntArray  # (m, n + 1), uint8: the tabu lists, with a column for the dummy city
    # (m + 1, 2, n): the predecessors and successors in circular lists of the unvisited cities,
    # sorted by x. The last list is constant, and has all cities.
    links: IntArray
    cumulative_weights: FloatArray  # (k,)
    pending_ants: IntArray  # (m,): the ants that have not yet moved in this step


class WeightCache(NamedTuple):
    """The weights at each city while no city is visited. It has no rows if the fast paths are off.

    A city's top candidates are the two with the highest weights.
    """

    top_candidates: IntArray  # (n, 3): their cities, then the first one's column
    weights: FloatArray  # (n, k + 2): the other candidates' cumulative weights, then their weights


class ConstructionContext(NamedTuple):
    """The inputs of the transition rule."""

    candidates: CandidateLists
    transition: TransitionParameters
    log_eta: FloatArray  # (n, k)
    eta_beta: FloatArray  # (n, k), divided by each row's maximum
    workspace: Workspace


@jit_inline
def _get_option(state: tuple[ConstructionContext, int, int], column: int) -> Option:
    """Describe the move to one candidate, for `select_option`."""
    (candidates, _, log_eta, eta_beta, workspace), ant, city = state
    is_unvisited = workspace.is_unvisited[ant, candidates.neighbours[city, column]]
    pheromone_index = candidates.pheromone_indices[city, column]
    return is_unvisited, pheromone_index, eta_beta[city, column], log_eta[city, column]


@jit_inline
def select_next_city(context: ConstructionContext, ant: int, city: int) -> int:
    """Select an unvisited city from the candidate list of `city`. Return -1 if there is none."""
    weights = context.workspace.cumulative_weights
    state = (context, ant, city)
    column = select_option(context.transition, weights, _get_option, state, len(weights))
    neighbours = context.candidates.neighbours
    return as_signed(neighbours[city, as_unsigned(column)]) if column >= 0 else -1


@jit_inline
def _update_forced_edge(context: ConstructionContext, source: int, target: int) -> None:
    """Apply the local update to a move that the transition rule did not select."""
    if context.transition.xi:
        pheromone_index = find_pheromone_index(context.candidates, source, target)
        if pheromone_index >= 0:
            apply_local_update(context.transition, pheromone_index)


@jit_inline
def _fill_weight_cache(context: ConstructionContext, cache: WeightCache, is_greedy: bool) -> None:
    """Cache an iteration's weights. If `is_greedy`, the `NEAREST_COUNT` nearest are excluded.

    The local update moves τ only towards τ0, so max(τ, τ0) bounds τ throughout the iteration.
    """
    transition = context.transition
    candidate_count = len(context.workspace.cumulative_weights)
    tau0_alpha = 0.0
    if transition.xi:
        tau0_alpha = compute_power(max(transition.tau0) / transition.tau_scale, transition.alpha)
    for city in range(len(cache.weights)):
        weights = cache.weights[city]
        first_column = second_column = 0
        first_weight = second_weight = -1.0
        for column in range(NEAREST_COUNT if is_greedy else 0, candidate_count):
            state = (context, as_unsigned(0), city)
            _, pheromone_index, eta_beta, _ = _get_option(state, as_unsigned(column))
            weight = max(transition.tau_alpha[pheromone_index], tau0_alpha) * eta_beta
            weights[as_unsigned(column)] = weight
            if weight > first_weight:
                second_column = first_column
                second_weight = first_weight
                first_column = column
                first_weight = weight
            elif weight > second_weight:
                second_column = column
                second_weight = weight
        cache.top_candidates[city, 0] = context.candidates.neighbours[city, first_column]
        cache.top_candidates[city, 1] = context.candidates.neighbours[city, second_column]
        cache.top_candidates[city, 2] = first_column
        weights[first_column] = weights[second_column] = 0.0
        weights[candidate_count] = first_weight
        weights[candidate_count + 1] = second_weight
        if is_greedy:
            continue
        total = 0.0
        for column in range(candidate_count):
            total += weights[column]
            weights[column] = total
        if not (is_well_scaled(second_weight) and is_well_scaled(first_weight)):
            weights[:] = 0.0  # so that every sample is rejected


@jit_inline
def _sample_with_rejection(
    context: ConstructionContext, cache: WeightCache, tours: IntArray, step: int
) -> int:
    """Sample each ant's move from the cached weights, with only the top candidates masked.

    Return the number of ants that drew a visited city. They are left in `pending_ants` for
    `select_next_city`, so the distribution is exact. Index lists replace unpredictable branches.
    """
    top_candidates, weights = cache
    is_unvisited, _, _, pending_ants = context.workspace
    neighbours = context.candidates.neighbours
    candidate_count = neighbours.shape[1]
    rng = context.transition.rng

    # Draw the first top candidate, the second, or "any other".
    pending_count = 0
    for ant in range(len(tours)):
        city = tours[ant, step - 1]
        _mark_visited(context.workspace, ant, city)
        first = weights[city, candidate_count] * is_unvisited[ant, top_candidates[city, 0]]
        second = weights[city, candidate_count + 1] * is_unvisited[ant, top_candidates[city, 1]]
        threshold = draw_uniform(rng) * (first + second + weights[city, candidate_count - 1])
        tours[ant, step] = top_candidates[city, as_unsigned(threshold >= first)]
        pending_ants[as_unsigned(pending_count)] = ant
        pending_count += threshold >= first + second

    # Draw among the other candidates, and reject a visited one.
    rejected_count = 0
    for index in range(pending_count):
        ant = pending_ants[index]
        city = tours[ant, step - 1]
        column = search_cumulative(weights[city], candidate_count, draw_uniform(rng))
        next_city = neighbours[city, as_unsigned(column)]
        tours[ant, step] = next_city
        pending_ants[as_unsigned(rejected_count)] = ant
        has_underflow = weights[city, candidate_count - 1] < 1e-250
        rejected_count += (is_unvisited[ant, next_city] == 0) | has_underflow
    return rejected_count


@jit_inline
def _try_greedy_fast_path(
    context: ConstructionContext, cache: WeightCache, ant: int, city: int
) -> int:
    """Return the move of `select_next_city` if it is greedy and four candidates decide it, or -1.

    They are the `NEAREST_COUNT` nearest and the first top candidate. The cached weight of the
    second top candidate bounds the weights of all the others.
    """
    transition = context.transition
    rng_state = transition.rng[0]
    if draw_uniform(transition.rng) < transition.q0:
        best_column = cache.top_candidates[city, 2]
        max_weight = 0.0
        for k in range(NEAREST_COUNT + 1):
            column = as_unsigned(k) if k < NEAREST_COUNT else cache.top_candidates[city, 2]
            is_unvisited, pheromone_index, eta_beta, _ = _get_option((context, ant, city), column)
            weight = transition.tau_alpha[pheromone_index] * eta_beta * is_unvisited
            best_column = column if weight > max_weight else best_column
            max_weight = max(max_weight, weight)
        if max_weight > max(cache.weights[city, -1], 1e-200):
            apply_local_update(transition, context.candidates.pheromone_indices[city, best_column])
            return as_signed(context.candidates.neighbours[city, best_column])
    transition.rng[0] = rng_state  # `select_next_city` must draw the same number
    return -1


@jit_inline
def _find_nearest_unvisited(
    metric: Metric, workspace: Workspace, ant: int, city: int, unvisited_count: int
) -> int:
    """Return the nearest unvisited city: by the matrix, or else by Euclidean distance."""
    data = metric.data
    is_matrix = metric.kind == MATRIX
    scan_count = min(unvisited_count, MAX_SCANNED_CITIES)
    if is_matrix:
        scan_count = (unvisited_count + 1) // 2
    nearest = workspace.links[ant, 0, city]
    min_distance = np.inf
    for direction in range(2):
        other = city
        for _ in range(scan_count):
            other = workspace.links[ant, direction, other]
            if is_matrix:
                distance = data[city, other]
            elif (data[other, 0] - data[city, 0]) ** 2 >= min_distance:
                break
            else:
                distance = compute_squared_distance(metric, city, other)
            if distance < min_distance:
                nearest = other
                min_distance = distance
    return as_signed(nearest)


@jit_inline
def _select_beyond_candidates(
    context: ConstructionContext, metric: Metric, ant: int, city: int, unvisited_count: int
) -> int:
    """Return the unvisited city with the highest τ^α / distance^β, if no candidate is left.

    An edge without pheromone counts as having the lowest τ at `city`. Only the nearest city, or a
    backup edge with more pheromone than that, can therefore have the highest weight.
    """
    candidates, transition, _, _, workspace = context
    selected = _find_nearest_unvisited(metric, workspace, ant, city, unvisited_count)
    rows = range(candidates.backup_offsets[city], candidates.backup_offsets[city + 1])
    min_tau = np.inf
    max_unvisited_tau = 0.0
    for row in rows:
        tau = transition.tau[candidates.backup_edges[row, 1]]
        is_unvisited = workspace.is_unvisited[ant, candidates.backup_edges[row, 0]]
        min_tau = min(min_tau, tau)
        max_unvisited_tau = max(max_unvisited_tau, tau * is_unvisited)
    if not max_unvisited_tau:
        return selected
    for column in range(candidates.neighbours.shape[1]):
        min_tau = min(min_tau, transition.tau[candidates.pheromone_indices[city, column]])
    min_distance = max(compute_distance(metric, city, as_unsigned(selected)), MIN_WEIGHT)
    max_log_ratio = 0.0  # of a weight to that of the nearest city at `min_tau`
    for row in rows:
        target = candidates.backup_edges[row, 0]
        tau = transition.tau[candidates.backup_edges[row, 1]]
        if workspace.is_unvisited[ant, target] & (tau > min_tau):
            distance = max(compute_distance(metric, city, target), min_distance)
            log_ratio = transition.alpha * np.log(tau / max(min_tau, MIN_WEIGHT))
            log_ratio -= transition.beta * np.log(distance / min_distance)
            if log_ratio > max_log_ratio:
                selected = as_signed(target)
                max_log_ratio = log_ratio
    return selected


@jit_inline
def _reset_ant(workspace: Workspace, ant: int) -> None:
    """Mark every city as unvisited."""
    workspace.is_unvisited[ant] = 1
    for direction in range(2):
        initial_links = workspace.links[-1, direction]
        links = workspace.links[ant, direction]
        for city in range(len(links)):
            links[city] = initial_links[city]


@jit_inline
def _mark_visited(workspace: Workspace, ant: int, city: int) -> None:
    """Add `city` to the ant's tabu list, and unlink it from the list of unvisited cities."""
    workspace.is_unvisited[ant, city] = 0
    predecessor = workspace.links[ant, 0, city]
    successor = workspace.links[ant, 1, city]
    workspace.links[ant, 1, predecessor] = successor
    workspace.links[ant, 0, successor] = predecessor


@jit_without_nrt
def construct_tours(
    context: ConstructionContext,
    metric: Metric,
    cache: WeightCache,
    endpoints: Endpoints,
    tours: IntArray,
    lengths: FloatArray,
    is_cache_stale: bool,
    use_greedy_fast_path: bool | None,
) -> None:
    """Fill each row of `tours` with one ant's tour, and `lengths` with their lengths.

    `use_greedy_fast_path` is True or None, so that numba compiles a separate loop for each case.
    """
    ant_count, city_count = tours.shape
    start, end, closed = endpoints
    _, transition, _, _, workspace = context
    step_count = city_count - 1 if end >= 0 else city_count
    is_roulette_only = use_greedy_fast_path is None and not (transition.q0 or transition.xi)
    use_rejection = is_roulette_only and len(cache.weights) > 0
    if is_cache_stale and (use_rejection or use_greedy_fast_path is not None):
        _fill_weight_cache(context, cache, use_greedy_fast_path is not None)

    for ant in range(ant_count):
        _reset_ant(workspace, ant)
        if end >= 0:
            tours[ant, -1] = end
            _mark_visited(workspace, ant, tours[ant, -1])
        if start >= 0:
            tours[ant, 0] = start
        else:  # any city except `end`
            tours[ant, 0] = (end + 1 + draw_integer(transition.rng, step_count)) % city_count

    for step in range(1, step_count):
        pending_count = ant_count
        if use_rejection:
            pending_count = _sample_with_rejection(context, cache, tours, step)
        for index in range(pending_count):
            pending_ant = workspace.pending_ants[index] if use_rejection else as_unsigned(index)
            city = tours[pending_ant, step - 1]
            if not use_rejection:  # otherwise `_sample_with_rejection` has marked it
                _mark_visited(workspace, pending_ant, city)
            next_city = -1
            if use_greedy_fast_path is not None:
                next_city = _try_greedy_fast_path(context, cache, pending_ant, city)
            if next_city < 0:
                next_city = select_next_city(context, pending_ant, city)
            if next_city < 0:
                next_city = _select_beyond_candidates(
                    context, metric, pending_ant, city, step_count - step
                )
                _update_forced_edge(context, city, as_unsigned(next_city))
            tours[pending_ant, step] = next_city

    if closed or end >= 0:
        for ant in range(ant_count):
            last_city = tours[ant, step_count - 1]
            _update_forced_edge(context, last_city, tours[ant, step_count % city_count])
    compute_tour_lengths(metric, closed, tours, lengths)
