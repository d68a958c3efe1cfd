"""Solution construction on a grid: the buffers of one run, and the calls to the kernels."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.jit import PinnedKernel
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch, SolutionBuilder
from aco.grid.kernels.construction import (
    PATH_ID,
    STEP_COUNT,
    TRACK_SIZE,
    ConstructionContext,
    HeuristicCache,
    RouteBatch,
    Workspace,
    construct_routes,
)

if TYPE_CHECKING:
    from aco.grid.grid_problem import GridProblem

MAX_ANTS_PER_BATCH = 1024
EXTRA_NODE_CAPACITY = 2**14  # beyond the capacity that one ant can need
MAX_PATH_ID = 2**30  # Workspace.visited is int32


class GridSolutionBuilder(SolutionBuilder):
    """Each ant constructs a complete route from the start."""

    def __init__(self, problem: GridProblem, ant_count: int) -> None:
        self.problem = problem
        table = problem.heuristic_table
        self._heuristic = HeuristicCache(
            indexing=table.indexing,
            log_eta=table.log_eta,
            eta_beta=np.empty_like(table.log_eta),
            terrain_beta=np.empty_like(table.terrain),
        )
        self._cached_beta: float | None = None
        capacity = 2 * problem.node_count + EXTRA_NODE_CAPACITY
        batch_size = min(ant_count, MAX_ANTS_PER_BATCH)
        self._batch = RouteBatch(
            start=problem.endpoints[0],
            goal=problem.endpoints[1],
            nodes=np.empty(capacity, np.int32),
            offsets=np.zeros(batch_size + 1, np.int64),
            costs=np.empty(batch_size),
            track_offsets=np.zeros(batch_size + 1, np.int64),
        )
        self._workspace = Workspace(
            visited=np.zeros(problem.node_count, np.int32),
            positions=np.zeros(problem.node_count, np.int32),
            cumulative_weights=np.empty(8),
            counters=np.zeros(3, np.int64),
            track=np.empty(capacity if problem.trace else 0, np.int32),
        )
        self._construct_routes = PinnedKernel(construct_routes)

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Invalidate the cached η^β if β has changed."""
        if transition.beta != self._cached_beta:
            self._cached_beta = transition.beta
            self._heuristic.eta_beta[:, 0] = -1
            terrain = self.problem.heuristic_table.terrain
            if len(terrain):
                self._heuristic.terrain_beta[:] = (terrain.min() / terrain) ** transition.beta
        self._context = ConstructionContext(
            graph=self.problem.graph,
            transition=transition,
            heuristic=self._heuristic,
            workspace=self._workspace,
            step_back=self.problem.switches["step_back"],
        )

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct as many routes as fit in one batch, up to `max_count`."""
        problem = self.problem
        counters = self._workspace.counters
        if counters[PATH_ID] > MAX_PATH_ID:
            counters[PATH_ID] = self._workspace.visited[:] = 0
        counters[STEP_COUNT] = counters[TRACK_SIZE] = 0
        batch = self._batch
        if max_count < len(batch.costs):
            batch = batch._replace(costs=batch.costs[:max_count])
        ant_count = self._fill_batch(batch)

        offsets = batch.offsets[: ant_count + 1].copy()
        nodes = batch.nodes[: offsets[-1]].copy()
        costs = batch.costs[:ant_count].copy()
        if problem.cost:
            for ant in np.flatnonzero(costs < np.inf):
                costs[ant] = problem.compute_cost(nodes[offsets[ant] : offsets[ant + 1]])
        tracks = None
        if problem.trace:
            track = self._workspace.track[: counters[TRACK_SIZE]].copy()
            bounds = batch.track_offsets[: ant_count + 1].tolist()
            tracks = [track[start:stop] for start, stop in pairwise(bounds)]
        return SolutionBatch(problem, nodes, offsets, costs, tracks)

    def _fill_batch(self, batch: RouteBatch) -> int:
        """Run the kernel, and return the number of routes that it wrote."""
        return self._construct_routes(self._context, batch, self.problem.switches["cut_loops"])
