"""Solution construction for a custom problem: calls of the user's function, and replays."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from aco.core.kernels.jit import PinnedKernel
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import SolutionBatch, SolutionBuilder
from aco.core.transition import compute_eta_beta, make_greedy_parameters
from aco.core.types import FloatArray
from aco.custom.kernels.ant import (
    END,
    REPLAY_END,
    Ant,
    InvalidRouteError,
    begin_replay,
    cache_cumulative_weights,
)
from aco.custom.kernels.compilation import prepare_compiled_functions, prepare_python_functions

if TYPE_CHECKING:
    from aco.custom.custom_problem import CustomProblem

MAX_CHOICES = 100_000  # for one ant, plus ten for each row and column
TARGET_BATCH_SECONDS = 0.05
MAX_BATCH_GROWTH = 8


class CustomSolutionBuilder(SolutionBuilder):
    """Calls the user's function for each ant. It checks for edited code only when it is created."""

    def __init__(self, problem: CustomProblem) -> None:
        options = problem.options
        self._problem = problem
        self._batch_size = 1
        self._is_replay_verified = False
        self._weight_cache = np.empty(problem.shape)
        max_choices = MAX_CHOICES + 10 * sum(problem.shape)
        self._ant = Ant(
            # With β = NaN, the first iteration always computes η^β.
            transition=make_greedy_parameters((1,))._replace(beta=math.nan),
            log_eta=problem.log_eta,
            eta_beta=problem.log_eta,
            cached_cumulative_weights=self._weight_cache,
            cumulative_weights=np.full(problem.shape[1], np.nan),
            nodes=np.empty(2 * max_choices + 1, np.int32),
            cursors=np.array([0, 0, -1]),
            max_choices=max_choices,
            symmetric=options.symmetric,
        )
        self._cache_cumulative_weights = PinnedKernel(cache_cumulative_weights)
        self._data = tuple(map(_widen_dtypes, options.data))
        if options.compiled:
            self._functions = prepare_compiled_functions(
                problem.name, options.function, options.improve, (self._ant, *self._data)
            )
            batch_kernel = PinnedKernel(self._functions.construct_batch)
            self._functions = self._functions._replace(construct_batch=batch_kernel)
        else:
            self._functions = prepare_python_functions(
                problem.name, options.function, options.improve
            )

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Update η^β if β has changed, and cache each row's cumulative weights."""
        ant = self._ant
        if transition.beta != ant.transition.beta:
            ant = ant._replace(eta_beta=compute_eta_beta(transition.beta, ant.log_eta))
        # Greedy choices bypass the cache, and the local update would invalidate it.
        cache = self._weight_cache[:0] if transition.q0 or transition.xi else self._weight_cache
        self._ant = ant._replace(transition=transition, cached_cumulative_weights=cache)
        self._cache_cumulative_weights(self._ant)

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct one batch. The batch size grows until a batch takes `TARGET_BATCH_SECONDS`."""
        start_time = time.perf_counter()
        capacity = min(max_count, self._batch_size)
        offsets = np.zeros(capacity + 1, np.int64)
        costs = np.empty(capacity)
        count = self._functions.construct_batch(self._ant, self._data, offsets, costs)
        rate = count / (time.perf_counter() - start_time + 1e-9)
        self._batch_size = min(MAX_BATCH_GROWTH * capacity, 1 + int(TARGET_BATCH_SECONDS * rate))
        solutions = SolutionBatch(
            problem=self._problem,
            nodes=self._ant.nodes[: offsets[count]].copy(),
            offsets=offsets[: count + 1],
            costs=self._check_costs(costs[:count]),
        )
        if not self._is_replay_verified:
            self._verify_replay(solutions.routes[0], costs[0])
        return solutions

    def replay_route(self, route: Sequence[int]) -> float:
        """Return the function's cost when it chooses `route`, or the worst cost if it cannot."""
        with suppress(InvalidRouteError):
            begin_replay(self._ant, np.array(route, float).reshape(len(route)))
            cost = self._functions.construct_solution(self._ant, *self._data)
            if self._ant.cursors[END] == self._ant.cursors[REPLAY_END]:
                return float(self._check_costs(np.array([cost], float))[0])
        return self._problem.worst_cost

    def inspect_choice(self, route: Sequence[int], step: int) -> tuple[int, FloatArray]:
        """Return the row of choice `step`, and each column's log η: NaN if it is not allowed."""
        self.replay_route(route[:step])
        if self._ant.cursors[END] != step:
            raise ValueError(f"route is infeasible: the function cannot choose route[:{step}]")
        return int(self._ant.nodes[step]), self._ant.cumulative_weights

    def _verify_replay(self, route: Sequence[int], cost: float) -> None:
        replayed_cost = self.replay_route(route)
        if not math.isclose(replayed_cost, cost):
            raise ValueError(
                f"{self._problem.name} returned {cost}, and then {replayed_cost} for the same "
                "choices. If it modifies its data, recreate the data and let it modify a .copy(). "
                "If it draws random numbers, such as a first city, use ant.choose instead"
            )
        self._is_replay_verified = True

    def _check_costs(self, costs: FloatArray) -> FloatArray:
        """Return `costs`, each of which must be finite and non-negative, or the worst cost."""
        problem = self._problem
        if costs.min() >= 0 and not (problem.maximize and costs.max() == math.inf):
            return costs
        is_valid = (costs == problem.worst_cost) | ((costs >= 0) & (costs < math.inf))
        if is_valid.all():
            return costs
        advice = "To maximize a value, do not negate it: pass maximize=True"
        raise ValueError(
            f"{problem.name} returned {costs[~is_valid][0]}, but must return a number of at least "
            f"0, from which the deposit is computed, or {problem.worst_cost} if infeasible. "
            + ("Add a constant to negative values" if problem.maximize else advice)
        )


def _widen_dtypes(value: object) -> object:
    """Convert narrow numbers to 64 bits: numpy overflows in them, where numba promotes them."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_widen_dtypes, value))
    if isinstance(value, np.ndarray | np.generic) and value.itemsize < 8:
        wide_dtype = {"i": np.int64, "u": np.int64, "f": np.float64}.get(value.dtype.kind)
        return value.astype(wide_dtype) if wide_dtype else value
    return value
