"""Iterated local search (ILS), with an ant as the perturbation and Metropolis acceptance."""

import math

from aco.core.kernels.jit import as_unsigned, jit_inline, jit_without_nrt
from aco.core.kernels.rng import draw_integer, draw_uniform
from aco.tsp.kernels.construction import ConstructionContext, select_next_city
from aco.tsp.kernels.local_search import (
    UNLIMITED,
    SearchContext,
    TourArray,
    get_adjacent_city,
    get_edge_cost,
    run_descent,
    swap_segments,
)

MAX_NEW_EDGES = 12  # selected by the ant in one perturbation
MAX_SEGMENT_LENGTH = 50


@jit_inline
def _perturb_tour(context: ConstructionContext, search: SearchContext, tour: TourArray) -> float:
    """Add a path of 2 to `MAX_NEW_EDGES` edges from a random city. Return the increase in length.

    The transition rule selects each edge (a, b1). A short segment b1…c is then moved to follow a.
    """
    rng = context.transition.rng
    is_unvisited = context.workspace.is_unvisited[0]
    length_increase = 0.0
    a = draw_integer(rng, len(context.candidates.neighbours))
    direction = 1 if not search.symmetric or draw_uniform(rng) < 0.5 else -1
    previous = get_adjacent_city(tour, a, -direction)
    for _ in range(2 + draw_integer(rng, MAX_NEW_EDGES - 1)):
        direction = 1 if get_adjacent_city(tour, a, -1) == previous else -1
        a1 = get_adjacent_city(tour, a, direction)
        is_unvisited[previous] = is_unvisited[a] = is_unvisited[a1] = 0
        b1 = select_next_city(context, as_unsigned(0), as_unsigned(a))
        is_unvisited[previous] = is_unvisited[a] = is_unvisited[a1] = 1
        if b1 < 0:
            break
        b = get_adjacent_city(tour, b1, -direction)
        c = b1
        for _ in range(draw_integer(rng, MAX_SEGMENT_LENGTH)):
            c = c if c == previous else get_adjacent_city(tour, c, direction)
        c1 = get_adjacent_city(tour, c, direction)
        removed_cost = _sum_edge_costs(search, (a, a1), (b, b1), (c, c1))
        if removed_cost < 0:  # one of these edges fixes the start or the end
            break
        length_increase += _sum_edge_costs(search, (a, b1), (c, a1), (b, c1)) - removed_cost
        swap_segments(tour, search.symmetric, a, a1, b, b1, c, True)
        previous = a
        a = b1
    return length_increase


@jit_inline
def _sum_edge_costs(
    search: SearchContext, first: tuple[int, int], second: tuple[int, int], third: tuple[int, int]
) -> float:
    return (
        get_edge_cost(search, first[0], first[1])
        + get_edge_cost(search, second[0], second[1])
        + get_edge_cost(search, third[0], third[1])
    )


@jit_inline
def _copy_tour(source: TourArray, target: TourArray) -> None:
    for index in range(len(source.order)):
        target.order[index] = source.order[index]
        target.positions[index] = source.positions[index]


@jit_without_nrt
def run_ils(
    context: ConstructionContext,
    search: SearchContext,
    tour: TourArray,
    incumbent: TourArray,
    perturbation_count: int,
    temperature: float,
) -> None:
    """Perturb and descend. Accept an increase Δ in length with probability e^(−Δ/temperature)."""
    _copy_tour(tour, incumbent)
    for _ in range(perturbation_count):
        length_increase = _perturb_tour(context, search, tour)
        length_increase -= run_descent(search, tour, UNLIMITED)
        if length_increase <= -temperature * math.log(1 - draw_uniform(context.transition.rng)):
            _copy_tour(tour, incumbent)
        else:
            _copy_tour(incumbent, tour)
