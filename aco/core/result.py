"""The history that a run records, and the result that it returns."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from aco.core.diagnostics import compute_branching_factor, compute_solution_distance
from aco.core.generation import Generation
from aco.core.problem import DEFAULT_ALGORITHM, Problem, Route, SolutionBatch
from aco.core.settings import SCHEDULABLE_MAXIMA, Settings
from aco.core.types import FloatArray

if TYPE_CHECKING:
    import pandas as pd

MAX_RECORD_BYTES = 2 * 2**30


class IterationStats(NamedTuple):
    """One row of the history. Costs are infinite while there is no feasible solution."""

    iteration: int  # from 1
    best: float  # the best-so-far cost
    iteration_best: float
    mean: float  # of the feasible solutions
    spread: float  # their standard deviation
    arrived: int  # their number
    stagnation: float  # the fraction of all moves that are in the previous iteration-best
    routes: int  # solutions constructed so far
    elapsed: float  # seconds
    alpha: float
    beta: float
    rho: float
    q0: float
    branching_factor: float = math.nan  # these three need diagnostics=True
    solution_distance: float = math.nan
    cpu_seconds: float = math.nan


DIAGNOSTIC_NAMES = ("branching_factor", "solution_distance", "cpu_seconds")


class HistoryRecorder:
    """The history of a run in progress."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.rows: list[IterationStats] = []
        self.generations: list[Generation] = []
        self.last: Generation | None = None
        self.reference: SolutionBatch | None = None  # the latest iteration-best
        self.solution_count = 0
        self.elapsed = 0.0
        self.cpu_seconds = 0.0
        self._recorded_bytes = 0
        if settings.record:
            move_count = settings.ants * problem.solution_estimate.steps
            iteration_bytes = 8 * (math.prod(problem.shape) + move_count)
            _check_record_size(iteration_bytes * (settings.iterations or 1))

    def append(self, generation: Generation, spread: float, start_time: float) -> None:
        """Record an iteration that began at `start_time`, a `time.perf_counter` value."""
        solutions = generation.walks
        settings = generation.settings
        if settings.record:
            self._recorded_bytes += generation.pheromone.nbytes + 2 * solutions.nodes.nbytes
            _check_record_size(self._recorded_bytes)
            self.generations.append(generation)
        overlap = 0.0
        if self.reference:
            overlap = solutions.problem.compute_edge_overlap(solutions, self.reference)
        self.last = generation
        self.reference = generation.leader or self.reference
        self.solution_count += len(solutions.costs)
        self.elapsed += time.perf_counter() - start_time
        self.rows.append(
            IterationStats(
                iteration=generation.iteration,
                best=generation.best,
                iteration_best=generation.iteration_best,
                mean=generation.mean,
                spread=spread,
                arrived=generation.arrived,
                stagnation=overlap,
                routes=self.solution_count,
                elapsed=self.elapsed,
                alpha=settings.alpha,
                beta=settings.beta,
                rho=settings.rho,
                q0=settings.q0,
            )
        )

    def add_diagnostics(self, generation: Generation, start_cpu_time: float) -> None:
        """Complete the latest row. The time that this takes counts on neither clock."""
        self.cpu_seconds += time.process_time() - start_cpu_time
        solutions = generation.walks
        nodes, indices = solutions.problem.list_node_trails()
        self.rows[-1] = self.rows[-1]._replace(
            branching_factor=compute_branching_factor(nodes, generation.pheromone.take(indices)),
            solution_distance=compute_solution_distance(solutions),
            cpu_seconds=self.cpu_seconds,
        )


def _check_record_size(byte_count: int) -> None:
    if byte_count > MAX_RECORD_BYTES:
        raise ValueError(
            f"record=True needs {byte_count / 2**30:.1f} GiB, and the limit is "
            f"{MAX_RECORD_BYTES / 2**30:g}: use fewer iterations or ants, or loop over a "
            "Colony and keep only the iterations that you need"
        )


@dataclass(frozen=True, eq=False)
class Result:
    """The best-so-far solution of a run, and the run's history.

    `route`, `cost`, `gap` and `history` are the usual properties to read.

    Attributes
    ----------
    problem : Problem
        The problem that was solved.
    settings : Settings
        The parameters used, defaults included.
    champion : SolutionBatch or None
        The best-so-far solution; None if no ant completed a feasible one.
    pheromone : ndarray
        τ at the end of the run, with the shape ``problem.shape``.
    rows : list of IterationStats
        The history as named tuples, one for each iteration.
    generations : list of Generation
        Every iteration if the run had ``record=True``; otherwise empty.
    last : Generation or None
        The last iteration.
    """

    problem: Problem
    settings: Settings
    champion: SolutionBatch | None
    pheromone: FloatArray
    rows: list[IterationStats]
    generations: list[Generation]
    last: Generation | None

    @cached_property
    def route(self) -> Route:
        """The best-so-far route; empty if no ant completed a feasible one."""
        return self.champion.routes[0] if self.champion else []

    @property
    def cost(self) -> float:
        """The best-so-far cost. Without a feasible solution it is inf, or -inf if maximizing."""
        return float(self.champion.costs[0]) if self.champion else self.problem.worst_cost

    @property
    def maximize(self) -> bool:
        """Whether a higher cost is better."""
        return self.problem.maximize

    @property
    def algorithm(self) -> str:
        """The method that did the optimizing: "ACO", or the standard name of another."""
        return self.problem.algorithm

    @property
    def seed(self) -> int:
        """The seed that repeats this run."""
        return self.settings.seed

    @property
    def optimum(self) -> float | None:
        """The problem's optimal cost, or None if it is unknown."""
        return self.problem.optimum

    @property
    def gap(self) -> float | None:
        """The relative error as a fraction of the optimum, or None if the optimum is unknown.

        If the optimum is 0, it is the absolute error.
        """
        optimum = self.optimum
        if optimum is None:
            return None
        if math.isclose(self.cost, optimum, rel_tol=1e-9):
            return 0.0
        excess = self.cost / optimum - 1 if optimum else self.cost
        return -excess if self.maximize else excess

    @cached_property
    def history(self) -> pd.DataFrame:
        """A DataFrame of `rows`, without constant parameters or unrequested diagnostics."""
        import pandas as pd  # slow to import

        table = pd.DataFrame(self.rows, columns=list(IterationStats._fields))
        constant_names = [
            name
            for name in SCHEDULABLE_MAXIMA
            if table[name].nunique() < 2 and name not in self.settings.scheduled_names
        ]
        unused_names = () if self.settings.diagnostics else DIAGNOSTIC_NAMES
        return table.drop(columns=[*constant_names, *unused_names])

    def generation(self, iteration: int | None = None) -> Generation:
        """Return one iteration's solutions and pheromone.

        Parameters
        ----------
        iteration : int, optional
            The iteration number, from 1. The default is the last.

        Returns
        -------
        Generation
            That iteration.

        Raises
        ------
        ValueError
            If `iteration` is out of range, or is not the last and the run had ``record=False``.
        """
        if self.last and iteration in (None, self.last.iteration):
            return self.last
        if iteration is None or iteration not in range(1, len(self.rows) + 1):
            raise ValueError(f"this run has iterations 1 to {len(self.rows)}, not {iteration}")
        if not self.generations:
            raise ValueError(f"iteration {iteration} was not recorded: solve with record=True")
        return self.generations[int(iteration) - 1]

    def __repr__(self) -> str:
        outcome = f"cost {self.cost:.6g}" if self.champion else "no route was found"
        method = "" if self.algorithm == DEFAULT_ALGORITHM else f" of {self.algorithm}"
        return f"<Result: {outcome} after {len(self.rows)} iterations{method}, seed {self.seed}>"
