"""Solution construction on a graph: one run's working memory, and the call to the kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch, SolutionBuilder
from aco.graph.kernels.construction import construct_paths

if TYPE_CHECKING:
    from aco.graph.graph_problem import GraphProblem

BATCH_NODE_COUNT = 100_000


class GraphSolutionBuilder(SolutionBuilder):
    """Constructs paths from the source to the target."""

    def __init__(self, problem: GraphProblem) -> None:
        self._problem = problem
        self._nodes = np.empty(problem.node_count + BATCH_NODE_COUNT, np.int32)
        self._beta: float | None = None

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Store the iteration's parameters, and update η^β if β has changed."""
        self._transition = transition
        if transition.beta != self._beta:
            self._beta = transition.beta
            self._eta_beta = np.exp(transition.beta * self._problem.arcs.log_eta)

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct one batch of paths."""
        problem = self._problem
        offsets = np.zeros(max_count + 1, np.int64)
        costs = np.empty(max_count)
        count = construct_paths(
            problem.arcs, self._transition, self._eta_beta, self._nodes, offsets, costs
        )
        nodes = self._nodes[: offsets[count]].copy()
        return SolutionBatch(problem, nodes, offsets[: count + 1].copy(), costs[:count].copy())
