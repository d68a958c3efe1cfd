"""Local search on tours: applied to each ant's tour, or iterated, with ants as perturbations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.jit import PinnedKernel
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch
from aco.core.types import IntArray
from aco.tsp.candidates import find_nearest_neighbours
from aco.tsp.construction import TourBuilder
from aco.tsp.kernels.ils import run_ils
from aco.tsp.kernels.local_search import SearchContext, TourArray, repair_tour, run_descent
from aco.tsp.options import NEIGHBOURHOODS

if TYPE_CHECKING:
    from aco.tsp.tour_problem import TourProblem

CITIES_PER_BATCH = 20_000  # time_limit is checked only between batches
CITIES_PER_DESCENT_CALL = 1000  # Ctrl-C takes effect only between calls
MAX_PERTURBATIONS = 40  # for one ant
MAX_REPAIR_ATTEMPTS = 10_000  # for one tour
RELATIVE_TEMPERATURE = 0.3  # in units of the initial tour's median edge length
EXTRA_NEIGHBOURS = 10  # for each end of an edge that is too long to be a candidate
MAX_SHUFFLED_SEGMENTS = 8


class LocalSearchBuilder(TourBuilder):
    """Construction, then local search if the problem has it, then repair of missing edges."""

    def __init__(self, problem: TourProblem, ant_count: int) -> None:
        super().__init__(problem, problem.log_eta, ant_count)
        self._search = _make_search_context(problem)
        self._tour = _make_tour_array(len(self._search.neighbours))
        self._all_positions = np.arange(len(self._tour.order), dtype=np.uint32)
        self._run_descent = PinnedKernel(run_descent)  # type: ignore[arg-type]
        work_per_tour = problem.node_count * (10 if problem.missing_edge_penalty else 1)
        self._search_batch_size = 1 + CITIES_PER_BATCH // work_per_tour

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct, improve and evaluate one batch of tours."""
        tours, _ = self.construct_batch(min(max_count, self._search_batch_size))
        for tour in tours:
            self._improve_tour(tour, active_cities=tour if self.problem.local_search else tour[:0])
            tour[:] = self._extract_tour()
        return self.problem.evaluate_tours(tours)

    def _improve_tour(self, tour: IntArray, active_cities: IntArray) -> None:
        """Make `tour` the current tour, and descend from `active_cities` to a local optimum."""
        order, positions, stack, is_stacked, stack_size = self._tour
        order[-1] = len(order) - 1  # the dummy city, if there is one
        order[: len(tour)] = tour
        positions.put(order, self._all_positions)
        stack[: len(active_cities)] = active_cities
        is_stacked.put(active_cities, True)
        stack_size[0] = len(active_cities)
        while stack_size[0]:
            self._run_descent(self._search, self._tour, CITIES_PER_DESCENT_CALL)
        if self.problem.missing_edge_penalty:
            repair_tour(self._search, self._tour, min(5 * len(tour), MAX_REPAIR_ATTEMPTS))

    def _extract_tour(self) -> IntArray:
        """Return the current tour from its start, without the dummy city."""
        start, end, closed = self.endpoints
        order = self._tour.order
        if closed and start < 0:
            return order.copy()
        cut = int(self._tour.positions[max(start, 0) if closed else -1])
        tour = np.concatenate([order[cut if closed else cut + 1 :], order[:cut]])
        is_reversed = (start >= 0 and tour[0] != start) or (end >= 0 and tour[-1] != end)
        return tour[::-1] if is_reversed else tour


class IteratedLocalSearchBuilder(LocalSearchBuilder):
    """Iterated local search with annealing: each ant in turn perturbs one shared tour."""

    def __init__(self, problem: TourProblem, initial_tour: IntArray) -> None:
        super().__init__(problem, ant_count=1)
        self._run_ils = PinnedKernel(run_ils)
        self._incumbent = _make_tour_array(len(self._search.neighbours))
        self._perturbation_count = min(2 + problem.node_count // 50, MAX_PERTURBATIONS)
        lengths = problem.get_edge_lengths(initial_tour)
        lengths = lengths[(lengths > 0) & (lengths < np.inf)]
        median_length = float(np.median(lengths)) if len(lengths) else 0.0
        self._temperature = RELATIVE_TEMPERATURE * median_length
        self._improve_tour(initial_tour, active_cities=initial_tour)

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Reorder clusters 1 to 11 times, in proportion to the tour's length between them."""
        super().begin_iteration(transition, best_so_far)
        long_edge_fraction = self._reorder_clusters()
        for _ in range(int(10 * long_edge_fraction)):
            self._reorder_clusters()

    def _reorder_clusters(self) -> float:
        """Optimize the edges that are too long to be candidates, which no ant can select.

        Their ends become each other's neighbours in the local search, and a few of the segments
        between them are shuffled. Return those edges' fraction of the tour's length.
        """
        problem = self.problem
        search = self._search
        tour = self._extract_tour()
        lengths = problem.get_edge_lengths(tour).clip(max=search.penalty)
        radii = problem.candidate_lists.distances[tour, -1]
        long_edges = np.flatnonzero(lengths > np.minimum(radii, np.roll(radii, -1))[: len(lengths)])
        if len(long_edges) < 2:
            return 0.0

        end_cities = np.union1d(tour[long_edges], tour[(long_edges + 1) % len(tour)])
        neighbours, distances = find_nearest_neighbours(
            problem.metric, end_cities, EXTRA_NEIGHBOURS
        )
        search.neighbours[end_cities, -EXTRA_NEIGHBOURS:] = neighbours
        search.distances[:, -EXTRA_NEIGHBOURS:] = np.inf
        search.distances[end_cities, -EXTRA_NEIGHBOURS:] = distances

        rng = np.random.default_rng(self._context.transition.rng)
        self._context.transition.rng[0] = rng.integers(2**63)
        segments = np.split(tour, long_edges + 1)
        first_index = int(rng.integers(1, len(long_edges)))
        window = slice(first_index, min(first_index + MAX_SHUFFLED_SEGMENTS, len(long_edges)))
        segments[window] = sorted(segments[window], key=lambda _: rng.random())
        self._improve_tour(np.concatenate(segments), active_cities=end_cities)
        new_lengths = problem.get_edge_lengths(self._extract_tour()).clip(max=search.penalty)
        if new_lengths.sum() > lengths.sum():
            self._improve_tour(tour, active_cities=end_cities)
        return float(lengths[long_edges].sum() / lengths.sum())

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Return the shared tour after each ant's perturbations."""
        problem = self.problem
        if (
            problem.missing_edge_penalty
            and problem.get_edge_lengths(self._extract_tour()).sum() == np.inf
        ):  # there is no feasible tour to perturb yet
            return super().construct_solutions(max_count)
        tours = np.empty((min(max_count, self._search_batch_size), problem.node_count), np.uint32)
        for tour in tours:
            self._run_ils(
                self._context,
                self._search,
                self._tour,
                self._incumbent,
                self._perturbation_count,
                self._temperature,
            )
            tour[:] = self._extract_tour()
        return problem.evaluate_tours(tours)


def _make_search_context(problem: TourProblem) -> SearchContext:
    """Extend the candidate lists with the dummy city, and with columns for extra neighbours."""
    city_count = problem.node_count
    candidates = problem.candidate_lists
    # The dummy city of an open route is every city's nearest neighbour, and has no neighbours.
    dummy_count = 0 if problem.closed else 1
    column_count = dummy_count + candidates.neighbours.shape[1] + EXTRA_NEIGHBOURS
    neighbours = np.full((city_count + dummy_count, column_count), city_count, np.uint32)
    neighbours[:city_count, dummy_count:-EXTRA_NEIGHBOURS] = candidates.neighbours
    distances = np.full(neighbours.shape, np.inf)
    distances[:city_count, dummy_count:-EXTRA_NEIGHBOURS] = candidates.distances
    distances[:city_count, :dummy_count] = 0
    return SearchContext(
        metric=problem.tabulated_metric,
        neighbours=neighbours,
        distances=distances,
        neighbourhood=NEIGHBOURHOODS[problem.local_search or "3-opt"],
        symmetric=problem.symmetric,
        dummy_city=-1 if problem.closed else city_count,
        start=problem.endpoints.start,
        end=problem.endpoints.end,
        penalty=problem.missing_edge_penalty or np.inf,
        penalty_counts=np.zeros(city_count),
    )


def _make_tour_array(city_count: int) -> TourArray:
    return TourArray(
        order=np.zeros(city_count, np.uint32),
        positions=np.zeros(city_count, np.uint32),
        stack=np.zeros(city_count, np.uint32),
        is_stacked=np.zeros(city_count, bool),
        stack_size=np.zeros(1, np.int64),
    )
