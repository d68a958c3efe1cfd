"""The travelling salesman problem: its routes, their costs, and its default parameters."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from aco.core.kernels.jit import PinnedKernel
from aco.core.problem import Problem, SolutionBatch, SolutionEstimate
from aco.core.transition import tabulate_probabilities
from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_bool, check_cost, check_pheromone
from aco.rules import ColonySystem, MaxMin, Rule
from aco.tsp import distances
from aco.tsp.candidates import Heuristic, add_backup_edges, build_candidate_lists, tabulate_log_eta
from aco.tsp.cities import check_city_count
from aco.tsp.construction import (
    TourBuilder,
    construct_greedy_tour,
    link_cities_by_x,
    sample_backup_edges,
)
from aco.tsp.io.loading import load
from aco.tsp.kernels.candidates import fill_pheromone_indices
from aco.tsp.kernels.construction import Endpoints
from aco.tsp.kernels.distances import compute_tour_lengths
from aco.tsp.local_search import IteratedLocalSearchBuilder, LocalSearchBuilder
from aco.tsp.options import City, TourOptions

if TYPE_CHECKING:
    import pandas as pd

# Without local search, these bound the default numbers of ants and iterations.
DEFAULT_STEPS_PER_ITERATION = 4_000_000
DEFAULT_STEPS_PER_RUN = 400_000_000


class TourProblem(Problem):
    """A travelling salesman problem (TSP): visit each city once, by the shortest route.

    `aco.tsp.problem` is this class. By default local search does most of the work; to study ants
    and pheromone alone, pass ``local_search=False``.

    Parameters
    ----------
    cities : Cities, str, path, array, DataFrame or networkx graph
        The cities, or any source that `aco.tsp.load` accepts.
    local_search : bool or {"2-opt", "or-opt", "3-opt"}, optional
        The neighbourhood in which each ant's tour is improved. Each includes the previous ones,
        and True is "3-opt". The default is "3-opt", or no local search if there is a `cost`.
        Unless it is False, a tour with missing edges is repaired by guided local search
        (Voudouris and Tsang, 1999).
    candidates : int or None, default 20
        The length of each city's candidate list. Ants choose among that many nearest cities. An
        ant that has visited them all takes the highest τ^α / distance^β. Pheromone is kept on
        the candidate edges and on a few backup edges beyond them. None is all cities.
    rounded : bool, optional
        Round distances as TSPLIB does. By default only a TSPLIB metric is rounded.
    focused : bool, optional
        Use iterated local search with annealing, in which ants only perturb one shared tour
        (after Skinderowicz, 2022). It needs local search and no `cost`. It is the default for
        over 100 cities, unless you name a `local_search` here or a `rule` in `aco.solve`.
    start, end : int or str, optional
        The first and the last city, by index or name. By default ants choose them. Without a
        `cost`, the `start` of a closed tour only rotates it.
    closed : bool, optional
        Whether the route returns to its first city. The default is True, unless there is an `end`
        other than `start`.
    heuristic : callable, optional
        A function ``(here, there, distance) -> eta`` of three arrays, with an entry for each
        candidate edge. The default is η = 1 / distance.
    cost : callable, optional
        The objective to minimize instead of the length: a function from an array of city indices
        to a number of at least 0, or to inf for an infeasible route.

    Attributes
    ----------
    name : str
        The cities' name.
    node_count : int
        The number of cities, n.
    symmetric : bool
        Whether each edge has the same length, and the same pheromone, in both directions.
    edges : ndarray of int
        A row (source city, target city) for each entry of the pheromone array.

    Raises
    ------
    ValueError
        If an option is invalid or contradicts another, or n × `candidates` exceeds 10,000,000.

    Notes
    -----
    On this problem, `aco.solve` defaults to MAX–MIN Ant System ("mmas"), alpha=1, and:

    ======================  ====  ==================  ==========  =================
    method                  beta  ants                iterations  rho under "mmas"
    ======================  ====  ==================  ==========  =================
    no local search         2     n; 10 under "acs"   1,000       0.02
    local search            2     25; 10 under "acs"  100         0.2
    iterated local search   1     5                   200         0.2
    ======================  ====  ==================  ==========  =================

    rho is 0.5 under "as" and "elitist", and 0.1 under "rank" and "acs". Without local search,
    the defaults are reduced so that ants × n is at most 4 million, and iterations × ants × n at
    most 400 million.

    MAX–MIN's default constants are not those of Stützle and Hoos (2000), which ACOTSP
    implements as follows, for k candidates and r = 0.05^(1/n):

    ======================  ====================  =======================  ===================
    constant                here                  ACOTSP                   with local search
    ======================  ====================  =======================  ===================
    τ_min / τ_max           0.3 / max(n, 200)     (1 − r) / (r·⌊(k+1)/2⌋)  1 / (2n)
    the best tour deposits  every 3rd iteration   every 25th               every 25th, 5th,
                                                                           3rd, 2nd, then 1st
    restart                 never                 on stagnation            on stagnation
    first best-so-far       the best ant's        nearest-neighbour tour   that, after 2-opt
    ======================  ====================  =======================  ===================

    References
    ----------
    M. Dorigo and T. Stützle, Ant Colony Optimization, MIT Press, 2004.

    Examples
    --------
    >>> problem = aco.tsp.problem("random50", local_search=False)
    >>> result = aco.solve(problem, seed=0)
    """

    rule = MaxMin()

    def __init__(
        self,
        cities: Any,
        local_search: bool | str | None = None,
        candidates: int | None = 20,
        rounded: bool | None = None,
        *,
        focused: bool | None = None,
        start: City | None = None,
        end: City | None = None,
        closed: bool | None = None,
        heuristic: Heuristic | None = None,
        cost: Callable[[IntArray], float] | None = None,
    ) -> None:
        self.cities = load(cities)
        self.name = self.cities.name
        self.node_count = len(self.cities)
        self.symmetric = self.cities.symmetric

        self._options = TourOptions(
            local_search=local_search,
            candidates=candidates,
            rounded=rounded,
            focused=focused,
            start=start,
            end=end,
            closed=closed,
            heuristic=heuristic,
            cost=cost,
        )
        self.cost = cost
        self.local_search = self._options.resolve_local_search()
        self.focused = self._options.resolve_focused(self.node_count)
        self.start, self.end, self.closed = self._options.resolve_endpoints(self.cities)
        # Rotation does not change a closed tour's length, so its ants start at random cities.
        is_start_free = self.start is None or (self.closed and not cost)
        self.endpoints = self._make_endpoints(None if is_start_free else self.start)

        rounded = distances.is_rounded_by_default(self.cities) if rounded is None else rounded
        self.rounded = check_bool("rounded", rounded)
        self.metric = distances.build_metric(self.cities, self.rounded)
        self.tabulated_metric = distances.tabulate_metric(self.metric)
        self.missing_edge_penalty = distances.compute_missing_edge_penalty(self.metric)
        self._fill_pheromone_indices = PinnedKernel(fill_pheromone_indices)
        self.initial_links = link_cities_by_x(self.metric)
        self.candidate_lists, self.edges = build_candidate_lists(
            self.metric, candidates, self.symmetric
        )
        self.shape = (len(self.edges),)

        # The backup edges and the scale of the pheromone do not depend on the heuristic.
        self.log_eta = tabulate_log_eta(self.candidate_lists)
        self.candidate_lists, self.edges = add_backup_edges(
            self.candidate_lists, self.edges, sample_backup_edges(self), self.symmetric
        )
        self.shape = (len(self.edges),)
        self._greedy_tour = construct_greedy_tour(self, self.log_eta, self.endpoints)
        self.solution_estimate = SolutionEstimate(steps=self.node_count, cost=self._estimate_cost())
        if heuristic is not None:
            self.log_eta = tabulate_log_eta(self.candidate_lists, heuristic)

    def _make_endpoints(self, start: int | None) -> Endpoints:
        return Endpoints(
            start=-1 if start is None else start,
            end=-1 if self.end is None else self.end,
            closed=self.closed,
        )

    def _estimate_cost(self) -> float:
        """Return the nearest-neighbour tour's cost, or else the length of its existing edges."""
        if self.cost and (cost := self.evaluate_tours(self._greedy_tour[None]).costs[0]) < np.inf:
            return float(cost) or 1.0
        lengths = self.get_edge_lengths(self._greedy_tour)
        return float(lengths[lengths < np.inf].sum()) or 1.0

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of this problem other than `cities`, as they were given."""
        return vars(self._options).copy()

    @property
    def optimum(self) -> float | None:
        """The cities' known optimal length, or None if it does not apply to these options."""
        if not self.closed or self.cost:
            return None
        if self.rounded == distances.is_rounded_by_default(self.cities):
            return self.cities.optimum
        return None if self.rounded else self.cities.real_optimum

    @property
    def greedy_route(self) -> list[int]:
        """The nearest-neighbour tour, as city indices."""
        log_eta = tabulate_log_eta(self.candidate_lists)
        return construct_greedy_tour(self, log_eta, self._make_endpoints(self.start)).tolist()

    def evaluate(self, route: Iterable[City]) -> float:
        """Return the cost of a route.

        Parameters
        ----------
        route : iterable of int or str
            The cities in order, by index or name. A closed tour may begin at any city, and may
            repeat its first city at its end.

        Returns
        -------
        float
            Its length, or the value of `cost`. It is inf unless the route visits each city once,
            by existing edges, and has any fixed `start` and `end` of an open route.

        Raises
        ------
        ValueError
            If a name does not identify one city.
        """
        if not (isinstance(route, np.ndarray) and route.dtype.kind in "iu"):
            route = [self.cities.index(city) if isinstance(city, str) else city for city in route]
        tour = np.array(route)
        if self.closed and len(tour) == self.node_count + 1 and tour[0] == tour[-1]:
            tour = tour[:-1]
        if not np.array_equal(np.sort(tour), np.arange(self.node_count)):
            return math.inf
        if not self.closed and not (self.start in (None, tour[0]) and self.end in (None, tour[-1])):
            return math.inf
        return float(self.evaluate_tours(tour.astype(np.uint32)[None]).costs[0])

    def distance(self, source: ArrayLike, target: ArrayLike) -> FloatArray:
        """Return the distances between cities.

        Parameters
        ----------
        source, target : int or array of int
            City indices. Arrays are broadcast together.

        Returns
        -------
        float or ndarray
            The distance from each `source` to its `target`; inf where the edge is missing.

        Raises
        ------
        ValueError
            If an index is not an integer from 0 to n − 1.
        """
        for cities in map(np.asarray, (source, target)):
            if cities.dtype.kind not in "iu" or ((cities < 0) | (cities >= self.node_count)).any():
                raise ValueError(
                    f"city indices must be integers from 0 to {self.node_count - 1}, "
                    f"not {np.array2string(cities, threshold=10)}"
                )
        return distances.compute_distances(self.metric, source, target)[()]

    def matrix(self, tau: FloatArray) -> FloatArray:
        """Return the pheromone matrix.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.

        Returns
        -------
        ndarray of shape (n, n)
            τ from each row's city to each column's; NaN for an edge without pheromone.

        Raises
        ------
        ValueError
            If there are more than 10,000 cities.
        """
        check_city_count(self.node_count, matrix=True)
        matrix = np.full((self.node_count, self.node_count), np.nan)
        sources, targets = self.edges.T
        matrix[sources, targets] = tau
        if self.symmetric:
            matrix[targets, sources] = tau
        return matrix

    def choices(
        self, tau: FloatArray, city: City, alpha: float, beta: float, visited: Iterable[City] = ()
    ) -> pd.DataFrame:
        """Tabulate the transition probabilities of an ant at a city.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.
        city : int or str
            The ant's current city, by index or name.
        alpha, beta : float
            The exponents in a move's weight, τ^α · η^β.
        visited : iterable of int or str, optional
            The ant's tabu list. By default it has visited only `city`.

        Returns
        -------
        DataFrame
            A row for each unvisited candidate, nearest first, with the columns `city`, `distance`,
            `tau`, `eta`, `weight` and `probability`.

        Raises
        ------
        ValueError
            If a city is unknown, or `tau` is not pheromone of this problem's shape.
        """
        source = self.cities.index(city)
        tabu_list = [source, *map(self.cities.index, visited), self.endpoints.end]
        candidates = self.candidate_lists
        is_feasible = ~np.isin(candidates.neighbours[source], tabu_list)
        moves = {
            "city": candidates.neighbours[source, is_feasible].astype(int),
            "distance": candidates.distances[source, is_feasible],
        }
        tau = check_pheromone("tau", tau, self.shape)
        tau = tau[candidates.pheromone_indices[source, is_feasible]]
        return tabulate_probabilities(moves, tau, self.log_eta[source, is_feasible], alpha, beta)

    def replace(self, **changes: Any) -> TourProblem:
        """Return a copy of this problem with other arguments.

        Parameters
        ----------
        **changes
            Any arguments of `aco.tsp.problem`, including `cities`.

        Returns
        -------
        TourProblem
            A new problem. This one is unchanged.
        """
        return TourProblem(**{"cities": self.cities, **self.options, **changes})

    def get_edge_lengths(self, tour: IntArray) -> FloatArray:
        """Return the length of each edge of `tour`."""
        lengths = distances.compute_distances(self.metric, tour, np.roll(tour, -1))
        return lengths if self.closed else lengths[:-1]

    def evaluate_tours(self, tours: IntArray) -> SolutionBatch:
        """Return the rows of a uint32 array as solutions: rotated to `start`, with their costs."""
        if self.closed and self.start is not None:
            rotations = sliding_window_view(np.hstack([tours, tours]), self.node_count, axis=1)
            tours = rotations[np.arange(len(tours)), (tours == self.start).argmax(axis=1)]
        costs = np.empty(len(tours))
        compute_tour_lengths(self.tabulated_metric, self.closed, tours, costs)
        if self.cost:
            for ant in np.flatnonzero(costs < np.inf):
                costs[ant] = check_cost(self.cost(tours[ant].astype(int)))
        offsets = np.arange(0, tours.size + 1, self.node_count)
        nodes = tours.view(np.int32).ravel()
        return SolutionBatch(problem=self, nodes=nodes, offsets=offsets, costs=costs)

    @property
    def algorithm(self) -> str:
        """The method that does the optimizing: "ACO" or "iterated local search"."""
        return "iterated local search" if self.focused else super().algorithm

    def prepare_run(self, rule: object) -> TourProblem:
        """Return this problem, without the default iterated local search if `rule` names a rule."""
        if rule is None or rule == "default" or not self.focused or self._options.focused:
            return self
        problem = copy.copy(self)
        problem.focused = False
        problem._options = copy.replace(self._options, focused=False)
        return problem

    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve`, which the class docstring lists."""
        is_acs = isinstance(rule, ColonySystem)
        if not self.local_search:
            max_ants = DEFAULT_STEPS_PER_ITERATION // self.node_count
            ant_count = 10 if is_acs else min(self.node_count, max_ants)
            max_iterations = DEFAULT_STEPS_PER_RUN // (ant_count * self.node_count)
            return {"beta": 2, "ants": ant_count, "iterations": min(1000, max_iterations)}
        defaults = {"rho": 0.2} if isinstance(rule, MaxMin) else {}
        if self.focused:
            return defaults | {"beta": 1, "ants": 5, "iterations": 200}
        return defaults | {"beta": 2, "ants": 10 if is_acs else 25, "iterations": 100}

    def make_builder(self, ant_count: int) -> TourBuilder:
        """Return the solution builder for a new run with `ant_count` ants in each iteration."""
        if self.focused:
            return IteratedLocalSearchBuilder(self, self._greedy_tour)
        needs_repair = self.missing_edge_penalty and self._options.local_search is None
        if self.local_search or needs_repair:
            return LocalSearchBuilder(self, ant_count)
        return TourBuilder(self, self.log_eta, ant_count)

    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return the pheromone index of the edge that leaves each entry of `nodes`, or -1."""
        indices = np.empty(len(nodes), np.int32)
        self._fill_pheromone_indices(self.candidate_lists, self.closed, nodes, indices)
        return indices

    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return each edge at its source city and, if symmetric, at its target city too."""
        cities = self.edges.T[: 1 + self.symmetric]
        return cities.ravel(), np.tile(np.arange(len(self.edges)), len(cities))

    def get_components(self, solutions: SolutionBatch) -> IntArray:
        """Return an identifier of each edge, whether or not it carries pheromone."""
        sources = solutions.nodes.reshape(-1, self.node_count).astype(np.int64)
        targets = np.roll(sources, -1, axis=1)
        if self.symmetric:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        edges = sources * self.node_count + targets
        if not self.closed:
            edges[:, -1] = -1
        return edges.ravel()

    def count_steps(self, solution: SolutionBatch) -> int:
        """Return the number of edges of a route."""
        return self.node_count if self.closed else self.node_count - 1

    def decode_route(self, nodes: IntArray) -> list[int]:
        """Return `nodes` as a list of city indices."""
        return nodes.tolist()

    def __repr__(self) -> str:
        kind = "tour" if self.closed else "open route"
        return f"<TourProblem {self.name!r}: {kind} of {self.node_count:,} cities>"
