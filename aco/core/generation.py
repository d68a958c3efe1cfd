"""The outcome of one iteration, as update rules and users see it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from aco.core.incumbent import Incumbent
from aco.core.problem import Route, SolutionBatch, SolutionEstimate
from aco.core.types import FloatArray, IntArray

if TYPE_CHECKING:
    from aco.core.settings import Settings

MIN_COST = 1e-100  # what a rule sees for a cost of 0, so that a deposit of 1 / cost is finite


def to_rule_costs(costs: FloatArray, maximize: bool) -> FloatArray:
    """Return positive costs to minimize: 1 / cost if `maximize`, and inf where infeasible."""
    positive = np.maximum(costs, MIN_COST)
    return np.where(costs < 0, np.inf, 1 / positive) if maximize else positive


@dataclass(eq=False, slots=True)
class Generation:
    """One iteration: the solutions that the ants constructed, and the pheromone after them.

    Attributes
    ----------
    iteration : int
        The iteration number, from 1.
    settings : Settings
        The run's parameters, with each schedule evaluated at this iteration.
    walks : SolutionBatch
        Every ant's solution.
    leader, champion : SolutionBatch or None
        The iteration-best and the best-so-far solution; None if there is no feasible one.
    arrived : int
        The number of ants that completed a feasible solution.
    mean : float
        Their mean cost.
    stale : int
        The number of iterations since the best-so-far last improved.
    pheromone : ndarray
        τ after this iteration's update.
    restart_best : Incumbent
        The run's best solution since a rule last reset this object. All iterations share it.
    """

    iteration: int
    settings: Settings
    walks: SolutionBatch
    leader: SolutionBatch | None
    champion: SolutionBatch | None
    arrived: int
    mean: float
    stale: int
    pheromone: FloatArray
    restart_best: Incumbent
    is_rule_view: bool = False

    def to_rule_view(self) -> Generation:
        """Return this iteration with positive costs to minimize, as every rule expects."""
        maximize = self.walks.problem.maximize
        if not maximize and self.best >= MIN_COST:
            return self
        mean = float(to_rule_costs(np.array(self.mean), maximize))
        return replace(self, mean=mean, is_rule_view=True)

    def _get_costs(self, solutions: SolutionBatch) -> FloatArray:
        if self.is_rule_view:
            return to_rule_costs(solutions.costs, solutions.problem.maximize)
        return solutions.costs

    def get_cost(self, solution: SolutionBatch | None) -> float:
        """Return the cost of one solution, on the same scale as `best`."""
        if solution:
            return self._get_costs(solution).item(0)
        return np.inf if self.is_rule_view else self.walks.problem.worst_cost

    @property
    def best(self) -> float:
        """The cost of the best-so-far solution."""
        return self.get_cost(self.champion)

    @property
    def iteration_best(self) -> float:
        """The cost of the iteration-best solution."""
        return self.get_cost(self.leader)

    @property
    def rho(self) -> float:
        """The evaporation rate ρ in this iteration."""
        return self.settings.rho

    @property
    def costs(self) -> FloatArray:
        """Each ant's cost; infinite if it did not complete a feasible solution."""
        return self._get_costs(self.walks)

    @property
    def ranks(self) -> IntArray:
        """Each ant's rank, from 0 for the iteration-best."""
        costs = -self.walks.costs if self.walks.problem.maximize else self.walks.costs
        return costs.argsort(kind="stable").argsort()

    @property
    def routes(self) -> list[Route]:
        """Each ant's route. An incomplete one ends where the ant had no feasible move."""
        return self.walks.routes

    @property
    def route(self) -> Route:
        """The best-so-far route; empty if there is none."""
        return self.champion.routes[0] if self.champion else []

    @property
    def solution_estimate(self) -> SolutionEstimate:
        """The problem's estimate of a solution's number of steps and cost."""
        return self.walks.problem.solution_estimate

    def deposit(self, amounts: FloatArray | float, dead: bool = False) -> FloatArray:
        """Return the pheromone deposit Δτ of all ants.

        Parameters
        ----------
        amounts : float or ndarray
            What an ant deposits on each of its moves: one amount, or one for each ant.
        dead : bool, default False
            Whether ants with an incomplete solution deposit too.

        Returns
        -------
        ndarray
            Δτ, with the pheromone's shape.

        Raises
        ------
        ValueError
            If `amounts` does not have one entry for each ant.
        """
        costs = self.walks.costs
        amounts = np.asarray(amounts, float)
        if amounts.shape not in ((), costs.shape):
            raise ValueError(
                f"deposit takes one amount, or one for each of {len(costs)} ants, "
                f"not shape {amounts.shape}"
            )
        if self.arrived < len(costs) or not amounts.ndim:
            amounts = np.where(np.isfinite(costs) | dead, amounts, 0.0)
        return self.walks.problem.compute_deposit(self.walks, amounts)

    def deposit_on(self, walk: SolutionBatch | None, amount: float) -> FloatArray:
        """Return the pheromone deposit Δτ of one solution.

        Parameters
        ----------
        walk : SolutionBatch or None
            `leader` (the iteration-best) or `champion` (the best-so-far). None deposits nothing.
        amount : float
            What is deposited on each of its moves.

        Returns
        -------
        ndarray
            Δτ, with the pheromone's shape.
        """
        problem = self.walks.problem
        if walk is None:
            return np.zeros(problem.shape)
        return problem.compute_deposit(walk, np.array([float(amount)]))

    def __repr__(self) -> str:
        return f"<Generation {self.iteration}: best {self.best:.6g}, {self.arrived} ants arrived>"
