"""Runs of an optimizer that is a plain function, under the same limits as a colony."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from aco.core.incumbent import COST_RTOL
from aco.custom.construction import CustomSolutionBuilder
from aco.custom.custom_problem import CustomProblem

LIMIT_NAMES = ("routes", "time_limit", "target")
MAX_EXACT_IMPROVEMENTS = 1000  # later improvements are thinned, by THINNING_RATIO
THINNING_RATIO = 1.01  # the history is late by at most this factor in the evaluation count


class Objective(Protocol):
    """What an optimizer needs of a problem. `optimum` and `maximize` are optional attributes."""

    @property
    def name(self) -> str:
        """The name used in tables."""

    def evaluate(self, solution: Any, /) -> float:
        """Return the cost of `solution`."""


type Optimizer = Callable[[Any, Callable[[Any], float], np.random.Generator], object]


class LimitReached(BaseException):
    """Ends an optimizer. Not an Exception, so that its `except Exception` cannot handle it."""


@dataclass(frozen=True)
class OptimizerResult:
    """What a sweep's metrics receive for a run of an optimizer function."""

    problem: Objective
    seed: int
    maximize: bool
    route: object  # a copy of the best solution, as the optimizer passed it
    # The (evaluation count, best-so-far cost, seconds) of each improvement, and then of the end.
    points: list[tuple[int, float, float]]

    @property
    def cost(self) -> float:
        """The best-so-far cost. Without a feasible solution it is inf, or -inf if maximizing."""
        return self.points[-1][1]

    @property
    def optimum(self) -> float | None:
        """The problem's optimal cost, or None if it is unknown."""
        return getattr(self.problem, "optimum", None)

    @property
    def gap(self) -> float | None:
        """The error as a fraction of |optimum|; the absolute error if the optimum is 0."""
        if self.optimum is None:
            return None
        excess = self.optimum - self.cost if self.maximize else self.cost - self.optimum
        return 0.0 if math.isclose(self.cost, self.optimum) else excess / abs(self.optimum or 1)


def run_optimizer(
    problem: Objective,
    method: Optimizer,
    seed: int,
    routes: float = math.inf,
    time_limit: float = math.inf,
    target: float | None = None,
) -> OptimizerResult:
    """Call ``method(problem, evaluate, rng)`` until it returns or reaches a limit."""
    sign = -1 if getattr(problem, "maximize", False) else 1
    target_score = -math.inf if target is None else sign * target + COST_RTOL * abs(target)
    best_score = math.inf  # a score is sign · cost, so lower is better
    best_solution: object = []
    evaluation_count = 0
    points: list[tuple[int, float, float]] = []
    compute_cost = problem.evaluate
    if isinstance(problem, CustomProblem):  # its evaluate prepares the user's code on every call
        compute_cost = CustomSolutionBuilder(problem).replay_route

    def evaluate(solution: Any) -> float:
        nonlocal best_score, best_solution, evaluation_count
        # As in a colony, the first solution counts even if it is late.
        is_late = evaluation_count and time.perf_counter() - start_time >= time_limit
        if is_late or evaluation_count >= routes or best_score <= target_score:
            raise LimitReached
        evaluation_count += 1  # first, so that a call that raises counts too
        solution = list(solution) if isinstance(solution, Iterator) else solution
        cost = float(compute_cost(solution))
        if sign * cost < best_score:
            best_score = sign * cost
            best_solution = deepcopy(solution)  # the optimizer may go on to mutate it
            is_long = len(points) > MAX_EXACT_IMPROVEMENTS
            if is_long and evaluation_count < THINNING_RATIO * points[-2][0]:
                points.pop()
            points.append((evaluation_count, cost, time.perf_counter() - start_time))
        return cost

    rng = np.random.default_rng(seed)
    start_time = time.perf_counter()
    with suppress(LimitReached):
        method(problem, evaluate, rng)
    if not evaluation_count:
        raise ValueError("the method returned without calling evaluate(solution), its 2nd argument")
    if not points or points[-1][0] < evaluation_count:
        points.append((evaluation_count, sign * best_score, time.perf_counter() - start_time))
    return OptimizerResult(problem, seed, maximize=sign < 0, route=best_solution, points=points)
