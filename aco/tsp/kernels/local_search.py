"""First-improvement 2-opt, Or-opt and 3-opt, with neighbour lists and don't-look bits.

The tour is always a cycle. An open route is closed through a dummy city at distance 0 from every
other. Its edges to a fixed start or end cost -inf, so that no move removes them.

`direction` is 1 or -1. In that direction, a1 is the successor of a, and b1 the successor of b.
"""

from typing import NamedTuple

import numpy as np

from aco.core.kernels.jit import as_signed, as_unsigned, jit_helper, jit_inline, jit_without_nrt
from aco.core.types import BoolArray, FloatArray, IntArray
from aco.tsp.kernels.distances import Metric, compute_distance

TWO_OPT, OR_OPT, THREE_OPT = range(3)
IMPROVEMENT_RATIO = 1 - 1e-13  # if rounding errors counted as gains, descent might not terminate
UNLIMITED = -1


class SearchContext(NamedTuple):
    """The neighbourhood and the edge costs of a local search."""

    metric: Metric
    neighbours: IntArray  # a row for each city: the possible ends of a new edge, nearest first
    distances: FloatArray  # to those neighbours
    neighbourhood: int  # TWO_OPT, OR_OPT or THREE_OPT
    symmetric: bool
    dummy_city: int  # -1 on a closed tour
    start: int
    end: int
    penalty: float  # the cost of a missing edge: finite, so that removing one of several is a gain
    penalty_counts: FloatArray  # for each city, how often `repair_tour` found an edge missing there


class TourArray(NamedTuple):
    """A tour in array representation, and a stack of the cities whose edges have changed."""

    order: IntArray
    positions: IntArray  # the index of each city in `order`
    stack: IntArray
    is_stacked: BoolArray  # the complement of the don't-look bits
    stack_size: IntArray  # shape (1,)


@jit_inline
def get_edge_cost(search: SearchContext, source: int, target: int) -> float:
    """Return an edge's length, or its special cost if it is missing or touches the dummy city."""
    if source == search.dummy_city or target == search.dummy_city:
        is_fixed = (target == search.start) | (source == search.end)
        is_fixed |= search.symmetric & ((source == search.start) | (target == search.end))
        return -np.inf if is_fixed else 0.0
    length = compute_distance(search.metric, as_unsigned(source), as_unsigned(target))
    if length < np.inf:
        return length
    counts = search.penalty_counts
    return search.penalty * (1 + counts[as_unsigned(source)] + counts[as_unsigned(target)])


@jit_inline
def get_adjacent_city(tour: TourArray, city: int, direction: int) -> int:
    """Return the successor of `city` if `direction` is 1, or its predecessor if it is -1."""
    city_count = len(tour.order)
    position = as_signed(tour.positions[as_unsigned(city)]) + direction
    wrapped = city_count - 1 if position < 0 else position * (position < city_count)  # no division
    return as_signed(tour.order[as_unsigned(wrapped)])


@jit_inline
def _count_steps(tour: TourArray, source: int, target: int, direction: int) -> int:
    """Return the number of tour edges from `source` to `target` in `direction`."""
    source_position = as_signed(tour.positions[as_unsigned(source)])
    offset = direction * (as_signed(tour.positions[as_unsigned(target)]) - source_position)
    return offset + len(tour.order) * (offset < 0)


@jit_inline
def _push_city(tour: TourArray, city: int) -> None:
    if not tour.is_stacked[city]:
        tour.is_stacked[city] = True
        tour.stack[tour.stack_size[0]] = city
        tour.stack_size[0] += 1


@jit_helper
def _reverse_segment(tour: TourArray, symmetric: bool, anchor: int, first: int, last: int) -> None:
    """Reverse the segment that leads away from `anchor`, from the adjacent `first` to `last`."""
    order = tour.order
    city_count = len(order)
    direction = 1 if get_adjacent_city(tour, anchor, 1) == first else -1
    for city in (anchor, first, last, get_adjacent_city(tour, last, direction)):
        _push_city(tour, city)
    left = as_signed(tour.positions[first if direction > 0 else last])
    length = _count_steps(tour, first, last, direction) + 1
    if symmetric and 2 * length > city_count:  # reversing the complement gives the same cycle
        left += length
        length = city_count - length
    right = left + length - 1
    swap_count = length // 2
    while swap_count:  # in up to three runs, within which neither index wraps around
        i = as_unsigned(left - city_count * (left >= city_count))
        j = as_unsigned(right - city_count * (right >= city_count))
        run_length = min(swap_count, city_count - i, j + 1)
        for offset in range(run_length):
            left_index = as_unsigned(i + offset)
            right_index = as_unsigned(j - offset)
            left_city = order[left_index]
            right_city = order[right_index]
            order[left_index], order[right_index] = right_city, left_city
            tour.positions[right_city] = left_index
            tour.positions[left_city] = right_index
        left += run_length
        right -= run_length
        swap_count -= run_length


@jit_inline
def swap_segments(
    tour: TourArray, symmetric: bool, a: int, a1: int, b: int, b1: int, c: int, is_forward: bool
) -> None:
    """Turn a a1…b b1…c into a b1…c a1…b if `is_forward`, and otherwise into a b1…c b…a1."""
    _reverse_segment(tour, symmetric, a, a1, c)
    _reverse_segment(tour, symmetric, a, c, b1)
    if is_forward:
        _reverse_segment(tour, symmetric, c, b, a1)


@jit_inline
def _is_in_neighbourhood(
    search: SearchContext, tour: TourArray, a: int, b: int, c: int, direction: int
) -> bool:
    """Return whether to allow cuts after a, b and c. Or-opt needs a segment of at most 3 cities."""
    b_steps = _count_steps(tour, a, b, direction)
    c_steps = _count_steps(tour, a, c, direction)
    return (
        search.neighbourhood == THREE_OPT
        or min(b_steps, c_steps) <= 3
        or abs(b_steps - c_steps) <= 3
        or len(tour.order) - max(b_steps, c_steps) <= 3
    )


@jit_inline
def _try_reversal(
    search: SearchContext,
    tour: TourArray,
    a: int,
    b: int,
    direction: int,
    removed_cost: float,
    added_cost: float,
) -> float:
    """Replace edge (a, a1) by (a, b), whose costs are given. Return the gain, or 0 for no move.

    The move reverses a1…b (2-opt) and, if that alone is no improvement, a second segment too.
    """
    a1 = get_adjacent_city(tour, a, direction)
    b1 = get_adjacent_city(tour, b, direction)
    removed_cost += get_edge_cost(search, b, b1)
    total_added = added_cost + get_edge_cost(search, a1, b1)
    if not search.symmetric and total_added < removed_cost:
        city = a1
        while city != b:  # reversal changes the costs of the segment's own edges too
            successor = get_adjacent_city(tour, city, direction)
            removed_cost += get_edge_cost(search, city, successor)
            total_added += get_edge_cost(search, successor, city)
            city = successor
    if total_added < removed_cost * IMPROVEMENT_RATIO:
        _reverse_segment(tour, search.symmetric, a, a1, b)
        return removed_cost - total_added
    if not search.symmetric or search.neighbourhood == TWO_OPT:
        return 0.0
    for column in range(search.neighbours.shape[1]):
        c = as_signed(search.neighbours[as_unsigned(b1), column])
        partial_added = added_cost + search.distances[as_unsigned(b1), column]
        if partial_added >= removed_cost:
            break
        is_inside = 0 < _count_steps(tour, a, c, direction) <= _count_steps(tour, a, b, direction)
        d = get_adjacent_city(tour, c, direction if is_inside else -direction)
        total_removed = removed_cost + get_edge_cost(search, c, d)
        total_added = partial_added + get_edge_cost(search, d, a1)
        improves = total_added < total_removed * IMPROVEMENT_RATIO and d != b1 and c != a1
        if improves and _is_in_neighbourhood(search, tour, a, b, c if is_inside else d, direction):
            _reverse_segment(tour, search.symmetric, a, a1, b)
            _reverse_segment(tour, search.symmetric, a1, b1, d)
            return total_removed - total_added
    return 0.0


@jit_inline
def _try_insertion(
    search: SearchContext,
    tour: TourArray,
    a: int,
    b1: int,
    direction: int,
    removed_cost: float,
    added_cost: float,
) -> float:
    """Replace edge (a, a1) by (a, b1), whose costs are given. Return the gain, or 0 for no move.

    The move reinserts the segment a1…b between cities c and d, in either orientation.
    """
    a1 = get_adjacent_city(tour, a, direction)
    b = get_adjacent_city(tour, b1, -direction)
    removed_cost += get_edge_cost(search, b, b1)
    for column in range(search.neighbours.shape[1]):
        c = as_signed(search.neighbours[as_unsigned(b), column])
        partial_added = added_cost + search.distances[as_unsigned(b), column]
        if partial_added >= removed_cost:
            break
        if _count_steps(tour, b1, c, direction) > _count_steps(tour, b1, a, direction):
            continue
        for orientation in range(2 if search.symmetric else 1):
            is_forward = orientation == 0
            d = get_adjacent_city(tour, c, -direction if is_forward else direction)
            total_removed = removed_cost + get_edge_cost(search, d, c)
            total_added = partial_added + get_edge_cost(search, d, a1)
            if total_added < total_removed * IMPROVEMENT_RATIO and c != (b1 if is_forward else a):
                cut_city = d if is_forward else c
                if _is_in_neighbourhood(search, tour, a, b, cut_city, direction):
                    swap_segments(tour, search.symmetric, a, a1, b, b1, cut_city, is_forward)
                    return total_removed - total_added
    return 0.0


@jit_without_nrt
def run_descent(search: SearchContext, tour: TourArray, max_cities: int) -> float:
    """Pop up to `max_cities` cities, and try an improving move at each. Return the total gain."""
    total_gain = 0.0
    while tour.stack_size[0] and max_cities:
        max_cities -= 1
        tour.stack_size[0] -= 1
        a = as_signed(tour.stack[as_unsigned(tour.stack_size[0])])
        tour.is_stacked[as_unsigned(a)] = False
        for direction in range(1, -2 if search.symmetric else 0, -2):  # 1, then -1 if symmetric
            removed_cost = get_edge_cost(search, a, get_adjacent_city(tour, a, direction))
            previous = get_adjacent_city(tour, a, -direction)
            gain = 0.0
            for column in range(search.neighbours.shape[1]):
                b = as_signed(search.neighbours[as_unsigned(a), column])
                added_cost = search.distances[as_unsigned(a), column]
                if gain or added_cost >= removed_cost:
                    break
                if b != previous:
                    gain = _try_reversal(search, tour, a, b, direction, removed_cost, added_cost)
                if not gain and search.neighbourhood != TWO_OPT:
                    gain = _try_insertion(search, tour, a, b, direction, removed_cost, added_cost)
            total_gain += gain
    return total_gain


@jit_without_nrt
def repair_tour(search: SearchContext, tour: TourArray, max_attempts: int) -> None:
    """Remove missing edges from the tour by guided local search (Voudouris and Tsang, 1999).

    Each attempt raises the penalty at both ends of a missing edge. Descent then replaces that edge
    with another, until the replacement exists.
    """
    while max_attempts > 0:
        for position in range(len(tour.order)):
            source = as_signed(tour.order[position - 1])
            target = as_signed(tour.order[position])
            if get_edge_cost(search, source, target) >= search.penalty:
                max_attempts -= 1
                for city in (source, target):
                    search.penalty_counts[city] += 1
                    _push_city(tour, city)
        if not tour.stack_size[0]:
            break
        run_descent(search, tour, as_signed(UNLIMITED))
    search.penalty_counts[:] = 0
