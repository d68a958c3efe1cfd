"""The Snake planner's solution construction, which keeps the game winnable.

The re-entry rule: a body extends to a Hamiltonian cycle if it re-enters each block through the
junction by which it last left. An ant may violate that rule, but then cannot eat until that part
of the body has moved on. Time counts from 0 at the tail, so the head is at `length - 1`.
"""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_unsigned, jit, jit_inline
from aco.core.kernels.selection import Option, TransitionParameters, compute_power, select_option
from aco.core.types import FloatArray, IntArray
from aco.snake.kernels.streets import CROSS, Streets

# The rows of `visits`, one array so that each ant needs only one copy.
ENTRY_TIME = 0  # by padded index
EXIT_TIME = 1  # by block
EXIT_JUNCTION = 2  # by block
UNVISITED = -(2**14)
PADDING_TIME = 2**14  # later than any move, so the padding is never free


class MealState(NamedTuple):
    """The game when a food appears. `head` and `food` are cell numbers."""

    streets: Streets
    food_distances: IntArray  # by padded index: the Manhattan distance to the food
    padded_width: int
    head: int
    food: int
    length: int
    follow_tail: bool
    foresight: float


@jit_inline
def get_earliest_eat_time(state: MealState, visits: IntArray, move: int) -> int:
    """Return the earliest time at which the snake may eat after `move`; 0 if it obeys the rule."""
    block = as_unsigned(state.streets.target_block[as_unsigned(move)])
    obeys_rule = visits[EXIT_JUNCTION, block] == state.streets.junction[as_unsigned(move >> 1)]
    return 0 if obeys_rule else visits[EXIT_TIME, block] + state.length + 1


@jit_inline
def record_move(state: MealState, visits: IntArray, move: int, time: int) -> int:
    """Record in `visits` a move that ends at `time`, and return its target cell."""
    block = as_unsigned(state.streets.source_block[as_unsigned(move)])
    visits[EXIT_TIME, block] = time - 1
    visits[EXIT_JUNCTION, block] = state.streets.junction[as_unsigned(move >> 1)]
    visits[ENTRY_TIME, as_unsigned(state.streets.padded_target[as_unsigned(move)])] = time
    return state.streets.target[as_unsigned(move)]


@jit_inline
def compute_route_cost(state: MealState, visits: IntArray, step_count: int) -> float:
    """Return a recorded route's steps, plus `foresight` × the roughness of the board after it.

    A cell's wait is the time until the body leaves it; the padding waits for the whole length.
    Roughness is the sum of the differences between neighbours' waits, divided by the cell count.
    """
    entry_times = visits[ENTRY_TIME]
    right_times = entry_times[1:]
    below_times = entry_times[state.padded_width :]
    min_time = np.int16(step_count - 2)  # the last time whose cell is free again
    max_time = np.int16(min_time + state.length + 1)  # the head's
    total_difference = 0
    for index in range(len(below_times)):
        time = min(max(entry_times[index], min_time), max_time)
        total_difference += abs(time - min(max(right_times[index], min_time), max_time))
        total_difference += abs(time - min(max(below_times[index], min_time), max_time))
    cell_count = len(state.streets.junction)
    return (step_count * cell_count + state.foresight * total_difference) / cell_count


@jit
def record_body(state: MealState, visits: IntArray, body: IntArray) -> bool:
    """Record the body's moves. Return whether all are on the streets and obey the rule."""
    for time in range(1, len(body)):
        move = 2 * body[time - 1]
        if state.streets.target[move] != body[time]:
            move += CROSS
        if get_earliest_eat_time(state, visits, move) > 0:
            return False
        if record_move(state, visits, move, time) != body[time]:
            return False
    return True


@jit
def construct_fallback_route(
    state: MealState, visits: IntArray, route: IntArray
) -> tuple[int, float]:
    """Fill in a greedy `route` that never violates the rule. Return its steps and its cost.

    It follows a Hamiltonian cycle, so it always reaches the food.
    """
    streets = state.streets
    route[0] = state.head
    step_count = 0
    while route[step_count] != state.food:
        move = 2 * route[step_count]  # pass, unless that violates the rule or crossing is nearer
        crossing = move + CROSS
        if streets.target[crossing] >= 0 and get_earliest_eat_time(state, visits, crossing) <= 0:
            crossing_distance = state.food_distances[streets.padded_target[crossing]]
            is_nearer = crossing_distance < state.food_distances[streets.padded_target[move]]
            if is_nearer or get_earliest_eat_time(state, visits, move) > 0:
                move = crossing
        route[step_count + 1] = record_move(state, visits, move, state.length + step_count)
        step_count += 1
    return step_count, compute_route_cost(state, visits, step_count)


@jit_inline
def _get_option(
    context: tuple[MealState, IntArray, float, int, int, int, int], move_type: int
) -> Option:
    """η = 1 + the steps that a move leaves to spare, doubled for each occupied neighbour."""
    state, visits, beta, cell, time, earliest_eat_time, deadline = context
    move = 2 * cell + move_type
    target = state.streets.padded_target[as_unsigned(move)]
    distance = state.food_distances[as_unsigned(target)]
    earliest_eat_time = max(earliest_eat_time, get_earliest_eat_time(state, visits, move))
    spare_time = deadline - max(time + distance, earliest_eat_time)

    entry_times = visits[ENTRY_TIME]
    tail_time = time - state.length + state.follow_tail
    is_free = entry_times[as_unsigned(target)] < tail_time
    is_feasible = is_free & (spare_time > 0) & ((distance > 0) | (earliest_eat_time <= time))
    occupied_count = 0
    for offset in (-1, 1, -state.padded_width, state.padded_width):
        occupied_count += entry_times[as_unsigned(target + offset)] >= tail_time
    eta = float(max(spare_time, 1) << occupied_count)
    return is_feasible, as_unsigned(move), compute_power(eta, beta), np.log(eta)


@jit_inline
def construct_route(
    state: MealState,
    visits: IntArray,
    transition: TransitionParameters,
    cumulative_weights: FloatArray,
    route: IntArray,
) -> int:
    """Fill in one ant's `route` until it eats, or cannot within that length. Return its steps."""
    cell = state.head
    route[0] = cell
    step_count = 0
    earliest_eat_time = 0
    deadline = state.length + len(route) - 1
    while cell != state.food:
        time = state.length + step_count
        context = (state, visits, transition.beta, cell, time, earliest_eat_time, deadline)
        move_type = select_option(transition, cumulative_weights, _get_option, context, 2)
        if move_type < 0:
            break
        move = 2 * cell + move_type
        earliest_eat_time = max(earliest_eat_time, get_earliest_eat_time(state, visits, move))
        cell = record_move(state, visits, move, time)
        step_count += 1
        route[as_unsigned(step_count)] = cell
    return step_count


@jit
def construct_routes(
    state: MealState,
    body_visits: IntArray,
    transition: TransitionParameters,
    max_steps: int,
    nodes: IntArray,
    offsets: IntArray,
    costs: FloatArray,
) -> None:
    """Fill in `nodes`, `offsets` and `costs` with a route of up to `max_steps` for each ant."""
    cumulative_weights = np.empty(2)
    for ant in range(len(costs)):
        visits = body_visits.copy()
        route = nodes[offsets[ant] : offsets[ant] + max_steps + 1]
        step_count = construct_route(state, visits, transition, cumulative_weights, route)
        offsets[ant + 1] = offsets[ant] + step_count + 1
        has_arrived = route[step_count] == state.food
        costs[ant] = compute_route_cost(state, visits, step_count) if has_arrived else np.inf
