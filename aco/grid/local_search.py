"""Large-neighbourhood search (LNS) on a grid, with ants as its repair operator."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.jit import PinnedKernel
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch
from aco.grid.construction import GridSolutionBuilder
from aco.grid.kernels.construction import RouteBatch
from aco.grid.kernels.lns import INCUMBENT, MAX_LINE_LENGTH, LnsState, run_lns
from aco.grid.kernels.path_smoothing import COST_TOLERANCE

if TYPE_CHECKING:
    from aco.grid.grid_problem import GridProblem


class LnsBuilder(GridSolutionBuilder):
    """Each ant makes one LNS move, with the best-so-far route as the incumbent."""

    def __init__(self, problem: GridProblem, ant_count: int) -> None:
        super().__init__(problem, ant_count)
        # On uniform terrain, the waypoints of local repairs diversify the search enough.
        global_probability = 0.0 if problem.graph.is_uniform else 0.5
        refinement_effort = 0.3 if problem.graph.is_uniform else 0.6
        self._run_lns = PinnedKernel(run_lns)
        self._incumbent: SolutionBatch | None = None
        self._state = LnsState(
            cut_loops=problem.switches["cut_loops"],
            pull_taut=problem.switches["pull_taut"],
            splice=problem.switches["splice"],
            excursions=problem.switches["excursions"],
            scouts=problem.switches["scouts"],
            buffers=np.empty((4, problem.node_count + MAX_LINE_LENGTH), np.int32),
            incumbent_size=np.zeros(1, np.int64),
            global_probability=0.1 if problem.cost else global_probability,
            refinement_effort=0.8 if problem.cost else refinement_effort,
            random_smoothing=False,
        )

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Adopt a new best-so-far. Until then, the kernel's incumbent moves among equal routes."""
        super().begin_iteration(transition, best_so_far)
        if best_so_far is not None and best_so_far is not self._incumbent:
            self._set_incumbent(best_so_far)

    def _set_incumbent(self, solution: SolutionBatch) -> None:
        self._incumbent = solution
        self._state.incumbent_size[0] = len(solution.nodes)
        self._state.buffers[INCUMBENT, : len(solution.nodes)] = solution.nodes

    def _fill_batch(self, batch: RouteBatch) -> int:
        return self._run_lns(self._context, batch, self._state)


class CustomCostLnsBuilder(LnsBuilder):
    """LNS under a custom cost, which can be evaluated only in Python and on complete routes.

    Ants run one at a time. An archive holds the best route through each node, and each incumbent
    is drawn from it, so a poor route in a promising region survives until it has been improved.
    """

    def __init__(self, problem: GridProblem) -> None:
        super().__init__(problem, ant_count=1)
        self._archive_costs = np.full(problem.node_count, np.inf)
        self._archive_solutions = np.full(problem.node_count, None)

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Rank the nodes by the cost of their archived routes."""
        super().begin_iteration(transition, best_so_far)
        if best_so_far is not None:  # it may have been found before the map changed
            self._update_archive(best_so_far)
        self._rng = np.random.default_rng(transition.rng)
        nodes = np.flatnonzero(self._archive_costs < np.inf)
        self._ranked_nodes = nodes[self._archive_costs[nodes].argsort(kind="stable")]

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Make one LNS move from an archived route, selected with a bias towards low cost."""
        if len(self._ranked_nodes):
            exponent = self._rng.random() ** 0.5
            rank = int(len(self._ranked_nodes) ** exponent) - 1
            self._set_incumbent(self._archive_solutions[self._ranked_nodes[rank]])
        solution = super().construct_solutions(1)
        self._update_archive(solution)
        return solution

    def _update_archive(self, solution: SolutionBatch) -> None:
        cost = solution.costs[0]
        nodes = solution.nodes[cost <= self._archive_costs[solution.nodes] * COST_TOLERANCE]
        self._archive_costs[nodes] = cost
        self._archive_solutions[nodes] = solution

    def _fill_batch(self, batch: RouteBatch) -> int:
        """Apply one of three operators at random. The custom cost then judges its result."""
        context = self._context
        state = self._state
        operator_draw, penalty_draw = self._rng.random(2)
        # Until a route has a finite cost, only a global search can find one.
        if state.excursions and (operator_draw < 0.2 or not len(self._ranked_nodes)):
            state = state._replace(
                pull_taut=False, splice=False, scouts=False, global_probability=1.0
            )
        elif operator_draw < 0.5:
            state = state._replace(splice=False, scouts=False, random_smoothing=True)
        else:
            turn_penalty = 0.7 * 16**penalty_draw * context.graph.terrain[batch.start]
            graph = context.graph._replace(is_uniform=False, turn_penalty=turn_penalty)
            context = context._replace(graph=graph)
        return self._run_lns(context, batch, state)
