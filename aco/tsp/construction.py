"""Tour construction for one run: its working memory, and the calls to the kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.jit import PinnedKernel
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch, SolutionBuilder
from aco.core.transition import compute_eta_beta, make_greedy_parameters
from aco.core.types import FloatArray, IntArray
from aco.tsp.kernels.construction import (
    NEAREST_COUNT,
    ConstructionContext,
    Endpoints,
    WeightCache,
    Workspace,
    construct_tours,
)
from aco.tsp.kernels.distances import Metric

if TYPE_CHECKING:
    from aco.tsp.tour_problem import TourProblem

MAX_BATCH_SIZE = 32  # ants that advance in lockstep
MAX_BATCH_WEIGHTS = 5_000_000  # evaluated in one kernel call, which Ctrl-C cannot interrupt
MAX_SAMPLE_STEPS = 100_000  # for each β, to keep the set-up short
SAMPLE_BETAS = (2.0, 8.0)  # nearly greedy ants, like those of ACS, need other edges


class TourBuilder(SolutionBuilder):
    """The textbook's construction: each ant builds a complete tour."""

    def __init__(self, problem: TourProblem, log_eta: FloatArray, ant_count: int) -> None:
        self.problem = problem
        self.endpoints = problem.endpoints
        self._log_eta = log_eta
        self._beta: float | None = None  # for which `_eta_beta` was computed
        city_count, candidate_count = log_eta.shape
        weights_per_ant = city_count * (candidate_count + 20)
        self._batch_size = min(ant_count, MAX_BATCH_SIZE, 1 + MAX_BATCH_WEIGHTS // weights_per_ant)
        self._workspace = Workspace(
            is_unvisited=np.ones((self._batch_size, city_count + 1), np.uint8),
            links=np.tile(problem.initial_links, (self._batch_size + 1, 1, 1)),
            cumulative_weights=np.empty(candidate_count),
            pending_ants=np.empty(self._batch_size, np.uint32),
        )
        self._kernels = {flag: PinnedKernel(construct_tours) for flag in (True, None)}
        self._offsets = city_count * np.arange(self._batch_size + 1)
        row_count = city_count if ant_count > 1 else 0  # caching saves time only if ants share it
        self._cache = WeightCache(
            top_candidates=np.empty((row_count, 3), np.uint32),
            weights=np.empty((row_count, candidate_count + 2)),
        )
        self._has_greedy_fast_path = row_count > 0 and candidate_count > NEAREST_COUNT

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Recompute η^β if β has changed, and invalidate the weight cache."""
        candidates = self.problem.candidate_lists
        if transition.beta != self._beta:
            self._beta = transition.beta
            self._eta_beta = compute_eta_beta(transition.beta, self._log_eta)
            self._eta_beta[candidates.distances == np.inf] = 0
        self._context = ConstructionContext(
            candidates, transition, self._log_eta, self._eta_beta, self._workspace
        )
        self._is_cache_stale = True
        self._use_greedy_fast_path = (transition.q0 > 0 and self._has_greedy_fast_path) or None

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct and evaluate one batch of tours."""
        problem = self.problem
        tours, lengths = self.construct_batch(max_count)
        if problem.cost or problem.start is not None:
            return problem.evaluate_tours(tours)
        nodes = tours.ravel().view(np.int32)
        return SolutionBatch(problem, nodes, self._offsets[: len(tours) + 1], lengths)

    def construct_batch(self, max_count: int) -> tuple[IntArray, FloatArray]:
        """Return 1 to `max_count` tours, as the rows of an array, and their lengths."""
        tours = np.empty((min(max_count, self._batch_size), self.problem.node_count), np.uint32)
        lengths = np.empty(len(tours))
        self._kernels[self._use_greedy_fast_path](
            self._context,
            self.problem.tabulated_metric,
            self._cache,
            self.endpoints,
            tours,
            lengths,
            self._is_cache_stale,
            self._use_greedy_fast_path,
        )
        self._is_cache_stale = False
        return tours, lengths


def link_cities_by_x(metric: Metric) -> IntArray:
    """Return the cities' predecessors and successors in a circular list that is sorted by x."""
    order = metric.data[:, 0].argsort()
    links = np.empty((2, len(order)), np.uint32)
    links[:, order] = np.roll(order, 1), np.roll(order, -1)
    return links


def construct_greedy_tour(
    problem: TourProblem, log_eta: FloatArray, endpoints: Endpoints
) -> IntArray:
    """Return the tour of an ant that always takes the move with the highest η."""
    builder = TourBuilder(problem, log_eta, ant_count=1)
    builder.endpoints = endpoints
    builder.begin_iteration(make_greedy_parameters(problem.shape), None)
    tours, _ = builder.construct_batch(1)
    return tours[0]


def sample_backup_edges(problem: TourProblem) -> IntArray:
    """Return a row (source, target) for each move beyond the candidate lists in sample tours.

    Ants construct them under uniform pheromone with a fixed seed, and no tour's length is used.
    The edges join clusters, lead to the cities that ants tend to skip, and close the tours.
    """
    transition = make_greedy_parameters(problem.shape)._replace(q0=0.0)
    city_count, candidate_count = problem.log_eta.shape
    tour_count = min(candidate_count**2, 1 + MAX_SAMPLE_STEPS // city_count)
    builder = TourBuilder(problem, problem.log_eta, tour_count)
    batches = []
    for beta in SAMPLE_BETAS:
        builder.begin_iteration(transition._replace(beta=beta), None)
        pending_count = tour_count
        while pending_count:
            batch, _ = builder.construct_batch(pending_count)
            batches.append(batch)
            pending_count -= len(batch)
    tours = np.vstack(batches)
    nodes = tours.ravel().view(np.int32)
    indices = problem.get_pheromone_indices(nodes, offsets=np.empty(0, int)).reshape(tours.shape)
    ants, steps = np.nonzero(indices[:, : None if problem.closed else -1] < 0)
    edges = np.column_stack([tours[ants, steps], tours[ants, (steps + 1) % city_count]])
    return edges[problem.distance(*edges.T) < np.inf]
