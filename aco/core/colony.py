"""The ACO main loop: construct solutions, update the best-so-far, update the pheromone."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aco import rules
from aco.core.generation import Generation
from aco.core.incumbent import Incumbent, is_better
from aco.core.kernels.reductions import summarize_costs
from aco.core.kernels.rng import create_rng_state
from aco.core.problem import Problem, SolutionBatch
from aco.core.progress import make_progress_bar
from aco.core.result import HistoryRecorder, Result
from aco.core.settings import Settings, check_parameter, make_settings, resolve_problem
from aco.core.transition import make_transition_parameters
from aco.core.types import FloatArray, InitialPheromone, Schedule
from aco.core.validation import check_pheromone

MAX_STEPS_PER_ITERATION = 250_000_000


def solve(
    problem: Problem,
    rule: str | rules.UpdateFunction | None = None,
    *,
    alpha: Schedule | None = None,
    beta: Schedule | None = None,
    rho: Schedule | None = None,
    q0: Schedule | None = None,
    xi: float | None = None,
    ants: int | None = None,
    iterations: int | None = None,
    tau0: InitialPheromone | None = None,
    seed: int | None = None,
    routes: int | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    record: bool = False,
    diagnostics: bool = False,
    progress: bool = True,
) -> Result:
    """Run an ant colony on a problem.

    A parameter that is left out takes the problem's default for the rule. The problem's docstring
    lists those, and ``result.settings`` shows the values used. `alpha`, `beta`, `rho` and `q0` can
    each be a schedule: a function of the iteration number, from 1.

    Parameters
    ----------
    problem : Problem
        From `aco.grid.problem`, `aco.graph.problem`, `aco.tsp.problem` or `aco.custom.problem`.
    rule : str, Rule or callable, optional
        The pheromone update: "as" (Ant System), "elitist", "rank", "mmas" (MAX–MIN Ant System),
        "acs" (Ant Colony System), an object from `aco.rules`, or a function
        ``(tau, generation) -> tau``. The default is ``problem.rule``.
    alpha, beta : float or callable, optional
        The exponents in a move's weight, τ^α · η^β; from 0 to 1,000. α defaults to 1.
    rho : float or callable, optional
        The evaporation rate ρ, from 0 to 1.
    q0 : float or callable, optional
        The probability of the greedy move in the pseudo-random proportional rule. The default is
        0.9 under "acs", and otherwise 0.
    xi : float, optional
        The rate ξ of the local update, τ ← (1 − ξ)·τ + ξ·τ0, after each move. The default is 0.1
        under "acs", and otherwise 0.
    ants : int, optional
        The number of ants in each iteration, up to 1,000,000.
    iterations : int, optional
        The number of iterations. It is unlimited by default if `routes` or `time_limit` is given.
    tau0 : float, ndarray or callable, optional
        The initial pheromone τ0: a number, an array of shape ``problem.shape`` or, on a grid, a
        function ``(here, there, goal)``. By default the rule computes it.
    seed : int, optional
        The same seed gives the same run. By default one is drawn; see ``result.seed``.
    routes : int, optional
        The evaluation budget: stop after constructing exactly this many solutions.
    time_limit : float, optional
        Stop after this many seconds.
    target : float, optional
        Stop at the first iteration that reaches this cost.
    record : bool, default False
        Keep every iteration's solutions and pheromone, up to 2 GiB.
    diagnostics : bool, default False
        Add the columns `branching_factor`, `solution_distance` and `cpu_seconds` to the history.
        No result changes.
    progress : bool, default True
        Show a progress bar once the run has taken two seconds.

    Returns
    -------
    Result
        The best-so-far `route`, its `cost` and `gap`, the `pheromone` and the `history`.

    Raises
    ------
    TypeError
        If `problem` is not a problem.
    ValueError
        If a parameter is out of range, or the rule returns invalid pheromone.

    References
    ----------
    M. Dorigo and T. Stützle, Ant Colony Optimization, MIT Press, 2004.

    Examples
    --------
    >>> problem = aco.grid.problem("rooms", preset="classroom")
    >>> result = aco.solve(problem, beta=2, ants=50, seed=0)
    """
    colony = Colony(
        problem,
        rule,
        alpha=alpha,
        beta=beta,
        rho=rho,
        q0=q0,
        xi=xi,
        ants=ants,
        iterations=iterations,
        tau0=tau0,
        seed=seed,
        routes=routes,
        time_limit=time_limit,
        target=target,
        record=record,
        diagnostics=diagnostics,
    )
    colony.step()  # before the bar starts, so that compilation does not distort its estimate
    with make_progress_bar(colony.settings.iterations, "iteration", progress) as bar:
        for generation in colony:
            bar.update(generation.iteration - bar.n)
    return colony.result()


def _make_parameter_property(name: str) -> property:
    """Return a property that reads and assigns one of a colony's settings."""

    def get_parameter(colony: "Colony") -> Schedule:
        return getattr(colony.settings, name)

    def set_parameter(colony: "Colony", value: Schedule) -> None:
        colony._settings = replace(colony.settings, **{name: check_parameter(name, value)})

    return property(get_parameter, set_parameter, doc=f"The current {name}, or its schedule.")


class Colony:
    """A run that you advance one iteration at a time.

    Iterating over it yields a `Generation` for each iteration, until the run's limits. Between
    iterations you can assign `alpha`, `beta`, `rho`, `q0` and `pheromone`. Assigning any other
    attribute raises AttributeError.

    Parameters
    ----------
    problem : Problem
        From `aco.grid.problem`, `aco.graph.problem`, `aco.tsp.problem` or `aco.custom.problem`.
    rule : str, Rule or callable, optional
        The pheromone update, as in `aco.solve`.
    **parameters
        `alpha`, `beta`, `rho`, `q0`, `xi`, `ants`, `iterations`, `tau0`, `seed`, `routes`,
        `time_limit`, `target`, `record` and `diagnostics`, as in `aco.solve`.

    Raises
    ------
    TypeError
        If `problem` is not a problem, or a parameter is unknown.
    ValueError
        If a parameter is out of range.
    """

    # With slots, assigning a misspelt parameter raises instead of creating an unused attribute.
    __slots__ = (
        "__weakref__",
        "_best_so_far",
        "_builder",
        "_history",
        "_problem",
        "_restart_best",
        "_rng",
        "_settings",
        "_tau",
    )
    alpha = _make_parameter_property("alpha")
    beta = _make_parameter_property("beta")
    rho = _make_parameter_property("rho")
    q0 = _make_parameter_property("q0")

    def __init__(
        self, problem: Problem, rule: str | rules.UpdateFunction | None = None, **parameters: object
    ) -> None:
        start_time = time.perf_counter()
        start_cpu_time = time.process_time()
        problem = resolve_problem(problem, rule)
        self._settings = make_settings(problem, rule, **parameters)
        self._rng = create_rng_state(self._settings.seed)
        self._history = HistoryRecorder(problem, self._settings)
        self._set_problem(problem, np.full(problem.shape, self._settings.tau0), None)
        self._history.elapsed = time.perf_counter() - start_time
        self._history.cpu_seconds = time.process_time() - start_cpu_time

    def _set_problem(
        self, problem: Problem, tau: FloatArray, best_so_far: SolutionBatch | None
    ) -> None:
        self._builder = problem.make_builder(self._settings.ants)
        self._problem = problem
        self._tau = tau
        self._best_so_far = Incumbent(problem, len(self._history.rows), best_so_far)
        self._restart_best = Incumbent(problem, len(self._history.rows), best_so_far)
        self._history.reference = best_so_far

    def step(self) -> Generation:
        """Run one iteration, even if the run has reached its limits.

        Returns
        -------
        Generation
            The iteration's solutions, and the pheromone after its update.
        """
        start_time = time.perf_counter()
        start_cpu_time = time.process_time() if self._settings.diagnostics else 0.0
        iteration = len(self._history.rows) + 1
        settings = self._settings.evaluate_schedules(iteration)
        is_built_in = rules.is_built_in(settings.rule)
        tau = self._tau
        if settings.xi or not is_built_in:
            tau = tau.copy()  # these may write into τ, which the previous Generation references

        # 1. Each ant constructs a solution.
        transition = make_transition_parameters(tau, settings, self._rng)
        self._builder.begin_iteration(transition, self._best_so_far.solution)
        solutions = self._construct_solutions(start_time)

        # 2. Find the iteration-best, and update the best-so-far.
        costs = solutions.costs
        feasible_count, mean, spread = summarize_costs(costs)
        best_ant = int(costs.argmax() if self._problem.maximize else costs.argmin())
        iteration_best = solutions.get_solution(best_ant) if feasible_count else None
        if iteration_best:
            self._best_so_far.update(iteration, iteration_best)
            self._restart_best.update(iteration, iteration_best)
        generation = Generation(
            iteration=iteration,
            settings=settings,
            walks=solutions,
            leader=iteration_best,
            champion=self._best_so_far.solution,
            arrived=feasible_count,
            mean=mean,
            stale=iteration - self._best_so_far.iteration,
            pheromone=tau,
            restart_best=self._restart_best,
        )

        # 3. The rule evaporates and deposits pheromone.
        tau = settings.rule(tau, generation.to_rule_view())
        if not is_built_in:
            tau = check_pheromone("a rule's result", tau, self._problem.shape)
        generation.pheromone = tau
        self._history.append(generation, spread, start_time)
        self._tau = tau
        if settings.diagnostics:
            self._history.add_diagnostics(generation, start_cpu_time)
        return generation

    def _construct_solutions(self, start_time: float) -> SolutionBatch:
        """Construct an iteration's solutions in batches, so that Ctrl-C and limits take effect."""
        settings = self._settings
        deadline = math.inf
        if settings.time_limit is not None and not self.finished:
            deadline = start_time + settings.time_limit - self._history.elapsed
        remaining_budget = (settings.routes or 0) - self._history.solution_count
        pending_count = remaining_budget if 0 < remaining_budget < settings.ants else settings.ants
        batches: list[SolutionBatch] = []
        while pending_count and not (batches and time.perf_counter() > deadline):
            batch = self._builder.construct_solutions(pending_count)
            batches.append(batch)
            pending_count -= len(batch.costs)
            if len(batch.nodes) * settings.ants > MAX_STEPS_PER_ITERATION * len(batch.costs):
                raise ValueError(
                    f"ants={settings.ants:,} would exceed the limit of "
                    f"{MAX_STEPS_PER_ITERATION:,} steps in one iteration: use fewer ants"
                )
        return SolutionBatch.concatenate(batches)

    def __iter__(self) -> Iterator[Generation]:
        while not self.finished:
            yield self.step()

    def result(self) -> Result:
        """Return the result of the iterations so far.

        Returns
        -------
        Result
            A snapshot, which later iterations do not change.
        """
        return Result(
            problem=self._problem,
            settings=self._settings,
            champion=self._best_so_far.solution,
            pheromone=self._tau,
            rows=self._history.rows.copy(),
            generations=self._history.generations.copy(),
            last=self._history.last,
        )

    def change(self, problem: Problem) -> None:
        """Continue on a changed problem, keeping the pheromone and a still feasible best-so-far.

        Parameters
        ----------
        problem : GridProblem
            A grid problem whose map has the same shape as the current one.

        Raises
        ------
        ValueError
            If the pheromone cannot be transferred to `problem`.
        """
        tau, best_so_far = problem.transfer_pheromone(self._problem, self._tau, self.champion)
        if isinstance(self._settings.tau0, np.ndarray):
            tau0, _ = problem.transfer_pheromone(self._problem, self._settings.tau0, None)
            self._settings = replace(self._settings, tau0=tau0)
        self._set_problem(problem, tau, best_so_far)

    @property
    def finished(self) -> bool:
        """Whether the run has reached `iterations`, `routes`, `time_limit` or `target`."""
        settings = self._settings
        history = self._history
        target = settings.target
        return bool(history.rows) and (
            len(history.rows) >= (settings.iterations or math.inf)
            or history.solution_count >= (settings.routes or math.inf)
            or (settings.time_limit is not None and history.elapsed >= settings.time_limit)
            or (target is not None and not is_better(target, self.best, self._problem.maximize))
        )

    @property
    def problem(self) -> Problem:
        """The problem being solved."""
        return self._problem

    @property
    def settings(self) -> Settings:
        """The run's current parameters."""
        return self._settings

    @property
    def champion(self) -> SolutionBatch | None:
        """The best-so-far solution, or None if there is no feasible one yet."""
        return self._best_so_far.solution

    @property
    def best(self) -> float:
        """The best-so-far cost."""
        return self._best_so_far.cost

    @property
    def pheromone(self) -> FloatArray:
        """The current τ, with the shape ``problem.shape``. Assigning an array copies it."""
        return self._tau

    @pheromone.setter
    def pheromone(self, tau: ArrayLike) -> None:
        self._tau = check_pheromone("pheromone", np.array(tau), self._problem.shape)
