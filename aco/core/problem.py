"""The interface between a colony and a problem, and the solutions that pass across it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from aco.core.kernels import reductions
from aco.core.kernels.selection import TransitionParameters
from aco.core.types import FloatArray, IntArray

if TYPE_CHECKING:
    from aco.rules import Rule

# A solution as users see it: (row, column) cells, city numbers or chosen columns.
type Route = list[Any]

DEFAULT_ALGORITHM = "ACO"


class SolutionEstimate(NamedTuple):
    """The approximate size of a solution, from which a rule computes τ0."""

    steps: int
    cost: float  # positive, and to be minimized


@dataclass(eq=False, slots=True)
class SolutionBatch:
    """The solutions of one or more ants, concatenated.

    Attributes
    ----------
    problem : Problem
        The problem that they solve.
    nodes, offsets : ndarray of int
        Ant k visited ``nodes[offsets[k]:offsets[k + 1]]``. The dtypes are int32 and int64.
    costs : ndarray of float
        One for each ant; infinite if it did not complete a solution.
    tracks : list of ndarray, or None
        Every node that each ant moved to, backtracking included, if the problem has ``trace=True``.
    """

    problem: Problem
    nodes: IntArray
    offsets: IntArray
    costs: FloatArray
    tracks: list[IntArray] | None = None
    _pheromone_indices: IntArray | None = field(default=None, init=False, repr=False)

    @property
    def pheromone_indices(self) -> IntArray:
        """The flat pheromone index of the move that leaves each entry of `nodes`, or -1."""
        if self._pheromone_indices is None:
            self._pheromone_indices = self.problem.get_pheromone_indices(self.nodes, self.offsets)
        return self._pheromone_indices

    @property
    def routes(self) -> list[Route]:
        """Each ant's route. An incomplete one ends where the ant had no feasible move."""
        return list(map(self.problem.decode_route, np.split(self.nodes, self.offsets[1:-1])))

    def get_solution(self, ant: int) -> SolutionBatch:
        """Return a batch that holds a copy of one ant's solution."""
        nodes = self.nodes[self.offsets.item(ant) : self.offsets.item(ant + 1)].copy()
        return SolutionBatch.from_nodes(self.problem, nodes, self.costs.item(ant))

    @staticmethod
    def from_nodes(problem: Problem, nodes: IntArray, cost: float) -> SolutionBatch:
        """Return a batch of one solution."""
        return SolutionBatch(problem, nodes, np.array([0, len(nodes)]), np.array([cost]))

    @staticmethod
    def concatenate(batches: list[SolutionBatch]) -> SolutionBatch:
        """Return one batch with the solutions of all `batches`, in order."""
        if len(batches) == 1:
            return batches[0]
        lengths = np.concatenate([[0], *(np.diff(batch.offsets) for batch in batches)])
        return SolutionBatch(
            problem=batches[0].problem,
            nodes=np.concatenate([batch.nodes for batch in batches]),
            offsets=lengths.cumsum(),
            costs=np.concatenate([batch.costs for batch in batches]),
            tracks=[track for batch in batches for track in batch.tracks or []] or None,
        )


class SolutionBuilder(ABC):
    """Solution construction for one run, with the working memory that it needs."""

    @abstractmethod
    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Precompute what all ants of an iteration share."""

    @abstractmethod
    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct 1 to `max_count` solutions, in well under a second so that Ctrl-C works."""


class Problem(ABC):
    """An optimization problem. It is immutable, so any number of runs can share it.

    Attributes
    ----------
    name : str
        The name used in tables and titles.
    shape : tuple of int
        The shape of the pheromone array.
    rule : Rule
        The default pheromone update rule.
    maximize : bool
        Whether a higher cost is better.
    """

    name: str
    shape: tuple[int, ...]
    node_count: int
    solution_estimate: SolutionEstimate
    rule: Rule
    maximize = False

    @property
    def algorithm(self) -> str:
        """The standard name of the method that does the optimizing."""
        return DEFAULT_ALGORITHM

    @property
    def optimum(self) -> float | None:
        """The optimal cost, or None if it is unknown. Colonies never read it."""
        return None

    @property
    def worst_cost(self) -> float:
        """The cost of an infeasible solution."""
        return -math.inf if self.maximize else math.inf

    @abstractmethod
    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve` for this problem under `rule`."""

    @abstractmethod
    def make_builder(self, ant_count: int) -> SolutionBuilder:
        """Return the solution builder for a new run with `ant_count` ants in each iteration."""

    @abstractmethod
    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return the flat pheromone index of the move that leaves each entry of `nodes`, or -1."""

    @abstractmethod
    def decode_route(self, nodes: IntArray) -> Route:
        """Convert node indices to a route as users see it."""

    @abstractmethod
    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return (nodes, pheromone indices), with an entry for each trail at each node."""

    def get_components(self, solutions: SolutionBatch) -> IntArray:
        """Return an identifier of the move that leaves each entry of `solutions.nodes`, or -1."""
        return solutions.pheromone_indices

    def count_steps(self, solution: SolutionBatch) -> int:
        """Return the number of moves in a batch of one solution."""
        return len(solution.nodes) - 1

    def prepare_run(self, rule: object) -> Problem:
        """Return the problem that a new run solves, given its `rule` argument."""
        return self

    def compute_deposit(self, solutions: SolutionBatch, amounts: FloatArray) -> FloatArray:
        """Return Δτ when each ant deposits its entry of `amounts` on each of its moves."""
        deposit = np.zeros(self.shape)
        indices = solutions.pheromone_indices
        reductions.add_deposits(deposit.ravel(), indices, solutions.offsets, amounts)
        return deposit

    def compute_edge_overlap(self, solutions: SolutionBatch, reference: SolutionBatch) -> float:
        """Return the fraction of the moves in `solutions` that `reference` contains too."""
        return reductions.compute_edge_overlap(
            solutions.nodes, solutions.offsets, reference.nodes, self.node_count
        )

    def make_initial_pheromone(self, tau0: FloatArray | Callable[..., object]) -> FloatArray:
        """Return the initial pheromone for an array `tau0` or, on a grid, a function."""
        if callable(tau0):
            raise ValueError("tau0 can be a function only on a grid: give a number or an array")
        return np.array(tau0, float)

    def transfer_pheromone(
        self, previous: Problem, tau: FloatArray, best_so_far: SolutionBatch | None
    ) -> tuple[FloatArray, SolutionBatch | None]:
        """Map `tau`, and `best_so_far` if it is still feasible, from `previous` to this problem."""
        raise ValueError(f"a {type(self).__name__} cannot take over a running colony")
