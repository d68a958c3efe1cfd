"""The five pheromone update rules. Each maps (tau, generation) to the next tau, as yours can."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from aco.core.generation import MIN_COST, Generation
from aco.core.kernels.reductions import add_evaporated
from aco.core.problem import Problem, SolutionBatch
from aco.core.types import FloatArray
from aco.core.validation import check_bool, check_choice, check_float, check_int

type UpdateFunction = Callable[[FloatArray, Generation], FloatArray]


class Rule(ABC):
    """The base class of a pheromone update rule that has constants of its own.

    A subclass defines ``__call__(self, tau, gen)``, which returns the next pheromone, and may set
    `name`, which tables show. Its other defaults are those of Ant System.
    """

    name: ClassVar[str] = "rule"
    default_rho: ClassVar[float] = 0.5  # after Dorigo and Stützle, 2004

    @abstractmethod
    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return the pheromone after the iteration `gen`."""

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return τ0: about what the rule will deposit, so that no early solution dominates."""
        return ant_count / problem.solution_estimate.cost

    def get_parameters(self) -> dict[str, float]:
        """Return the arguments of `solve` that are part of this rule."""
        return {}


def _compute_steady_state(deposit: float, rho: float) -> float:
    """Return the limit of τ under a constant deposit. ρ is bounded, since ρ = 0 has no limit."""
    return deposit / max(rho, 0.01)


@dataclass(frozen=True)
class AntSystem(Rule):
    """Ant System (AS), or "as": every ant deposits q / L, where L is its cost.

    Parameters
    ----------
    q : float, default 1
        The constant Q of the deposit, from 1e-100 to 1e100.

    Raises
    ------
    ValueError
        If `q` is out of range.

    References
    ----------
    M. Dorigo, V. Maniezzo and A. Colorni, "Ant System: optimization by a colony of cooperating
    agents", 1996.
    """

    name = "as"
    q: float = 1.0

    def __post_init__(self) -> None:
        check_float("q", self.q, 1e-100, 1e100)

    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return (1 − ρ)·τ + Σ q / L."""
        return (1 - gen.rho) * tau + gen.deposit(self.q / gen.costs)

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return m·q / L for m ants and the problem's estimated cost L."""
        return ant_count * self.q / problem.solution_estimate.cost


@dataclass(frozen=True)
class Elitist(Rule):
    """Elitist Ant System (EAS), or "elitist": Ant System, and a deposit on the best-so-far.

    Parameters
    ----------
    weight : float, optional
        The elitist weight e: the best-so-far solution deposits e / L. The default is a solution's
        number of steps, which for a tour is the number of cities.

    Raises
    ------
    ValueError
        If `weight` is negative.

    References
    ----------
    M. Dorigo, V. Maniezzo and A. Colorni, "Ant System: optimization by a colony of cooperating
    agents", 1996.
    """

    name = "elitist"
    weight: float | None = None

    def __post_init__(self) -> None:
        check_float("weight", self.weight or 0, 0, 1e100)

    def _get_weight(self, step_count: int) -> float:
        return step_count if self.weight is None else self.weight

    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return (1 − ρ)·τ + Σ 1 / L + e / L_best."""
        weight = self._get_weight(gen.solution_estimate.steps)
        elitist_deposit = gen.deposit_on(gen.champion, weight / gen.best)
        return (1 - gen.rho) * tau + gen.deposit(1 / gen.costs) + elitist_deposit

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return (m + e) / (ρ·L) for m ants and the problem's estimated cost L."""
        step_count, cost = problem.solution_estimate
        return _compute_steady_state((ant_count + self._get_weight(step_count)) / cost, rho)


@dataclass(frozen=True)
class Rank(Rule):
    """Rank-based Ant System (AS_rank), or "rank": the best ants deposit according to their rank.

    Parameters
    ----------
    ranks : int, default 6
        The weight w. The best-so-far deposits w / L, and the iteration's r-th best ant
        (w − r) / L, for r from 1 to w − 1.

    Raises
    ------
    ValueError
        If `ranks` is not a positive integer.

    References
    ----------
    B. Bullnheimer, R. F. Hartl and C. Strauss, "A new rank based version of the Ant System", 1999.
    """

    name = "rank"
    default_rho = 0.1
    ranks: int = 6

    def __post_init__(self) -> None:
        check_int("ranks", self.ranks)

    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return (1 − ρ)·τ + Σ (w − r) / L_r + w / L_best."""
        weights = np.maximum(self.ranks - 1 - gen.ranks, 0)
        elitist_deposit = gen.deposit_on(gen.champion, self.ranks / gen.best)
        return (1 - gen.rho) * tau + gen.deposit(weights / gen.costs) + elitist_deposit

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return w·(w + 1) / (2·ρ·L) for the problem's estimated cost L."""
        total_weight = self.ranks * (self.ranks + 1) / 2
        return _compute_steady_state(total_weight / problem.solution_estimate.cost, rho)


@dataclass(frozen=True)
class MaxMin(Rule):
    """MAX–MIN Ant System (MMAS), or "mmas": one ant deposits, and τ stays in [τ_min, τ_max].

    Pheromone is in units of the paper's τ_max = 1 / (ρ·L_best). So τ_max is 1, and the paper's
    deposit of 1 / L becomes ρ·L_best / L.

    Parameters
    ----------
    floor : float, optional
        τ_min / τ_max. The default is 0.3 / n for a solution of n steps, and at most 0.0015.
    best_every : int, default 3
        The best-so-far deposits in every `best_every`-th iteration, and the iteration-best in the
        others. With 0 it is always the iteration-best.
    restart : int, default 0
        Reset τ to τ_max after this many iterations without a better restart-best; 0 is never. The
        restart-best, the best solution since the last reset, deposits in place of the best-so-far.
    all_ants : bool, default False
        Let every ant deposit, which is no longer the paper's rule.
    p_best : float, optional
        The paper's way to set `floor`: the probability that a converged colony constructs its best
        solution, usually 0.05. With r = p_best^(1/n), τ_min / τ_max is (1 − r) / ((n/2 − 1)·r),
        and at most 1.

    Raises
    ------
    ValueError
        If a parameter is out of range, or both `floor` and `p_best` are given.

    References
    ----------
    T. Stützle and H. H. Hoos, "MAX–MIN Ant System", 2000.
    """

    name = "mmas"
    default_rho = 0.02
    floor: float | None = None
    best_every: int = 3
    restart: int = 0
    all_ants: bool = False
    p_best: float | None = None

    def __post_init__(self) -> None:
        check_float("floor", self.floor or 0, 0, 1)
        check_int("best_every", self.best_every, 0)
        check_int("restart", self.restart, 0)
        check_bool("all_ants", self.all_ants)
        if self.p_best is not None:
            check_float("p_best", self.p_best, 1e-300, 1)
            if self.floor is not None:
                raise ValueError(f"floor={self.floor} and p_best={self.p_best} both set τ_min")

    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return (1 − ρ)·τ + ρ·L_best / L, clipped to [τ_min, 1]."""
        restart_best = gen.restart_best
        can_improve = gen.best > MIN_COST
        if 0 < self.restart <= gen.iteration - restart_best.iteration and can_improve:
            restart_best.reset(gen.iteration)
            return np.ones_like(tau)
        if self.all_ants and gen.champion:
            updated = gen.deposit(gen.rho * gen.best / gen.costs)
        elif self.best_every and gen.iteration % self.best_every == 0:
            cost_ratio = gen.best / gen.get_cost(restart_best.solution)
            updated = gen.deposit_on(restart_best.solution, gen.rho * cost_ratio)
        else:
            updated = gen.deposit_on(gen.leader, gen.rho * gen.best / gen.iteration_best)
        add_evaporated(updated.ravel(), tau.ravel(), gen.rho, self._compute_tau_min(gen.champion))
        return updated

    def _compute_tau_min(self, best_so_far: SolutionBatch | None) -> float:
        if self.floor is not None:
            return float(self.floor)
        if self.p_best is None or best_so_far is None:
            return 0.3 / max(len(best_so_far.nodes) if best_so_far else 0, 200)
        step_count = best_so_far.problem.count_steps(best_so_far)
        if step_count <= 2:
            return 1.0  # the formula's limit as n falls to 2
        p_step = self.p_best ** (1 / step_count)
        return min((1 - p_step) / ((step_count / 2 - 1) * p_step), 1.0)

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return τ_max, which is 1."""
        return 1.0


@dataclass(frozen=True)
class ColonySystem(Rule):
    """Ant Colony System (ACS), or "acs": only the best-so-far's pheromone is updated globally.

    Parameters
    ----------
    q0 : float, default 0.9
        The probability of the greedy move in the pseudo-random proportional rule.
    xi : float, default 0.1
        The rate ξ of the local update, τ ← (1 − ξ)·τ + ξ·τ0, after each move.

    Raises
    ------
    ValueError
        If `q0` or `xi` is outside [0, 1].

    References
    ----------
    M. Dorigo and L. M. Gambardella, "Ant Colony System: a cooperative learning approach to the
    traveling salesman problem", 1997.
    """

    name = "acs"
    default_rho = 0.1
    q0: float = 0.9
    xi: float = 0.1

    def __post_init__(self) -> None:
        check_float("q0", self.q0, 0, 1)
        check_float("xi", self.xi, 0, 1)

    def __call__(self, tau: FloatArray, gen: Generation) -> FloatArray:
        """Return (1 − ρ)·τ + ρ / L_best on the best-so-far, and τ elsewhere."""
        if (self.q0 or self.xi) and not gen.settings.explicit_names & {"q0", "xi"}:
            raise ValueError(
                "q0 and xi act during solution construction, so a function that calls ColonySystem "
                f"cannot set them: pass q0={self.q0}, xi={self.xi} and a small tau0 to solve, or "
                "subclass it"
            )
        rates = np.minimum(gen.deposit_on(gen.champion, gen.rho), gen.rho)  # a move may repeat
        return tau + rates * (1 / gen.best - tau)

    def compute_tau0(self, problem: Problem, ant_count: int, rho: float) -> float:
        """Return 1 / (n·L) for the problem's estimated number of steps n and cost L."""
        step_count, cost = problem.solution_estimate
        return 1 / (step_count * cost)

    def get_parameters(self) -> dict[str, float]:
        """Return `q0` and `xi`, which act during solution construction."""
        return {"q0": self.q0, "xi": self.xi}


RULES: dict[str, Rule] = {
    rule.name: rule for rule in (AntSystem(), Elitist(), Rank(), MaxMin(), ColonySystem())
}
_BUILT_IN_TYPES = frozenset(map(type, RULES.values()))


def is_built_in(rule: object) -> bool:
    """Return whether `rule` is one of the five rules, and not a subclass or a function."""
    return type(rule) in _BUILT_IN_TYPES


def resolve_rule(rule: str | UpdateFunction) -> UpdateFunction:
    """Return the rule with this name, or `rule` itself if it is callable."""
    if isinstance(rule, type):
        raise TypeError(f"rule is a class: pass {rule.__name__}() instead")
    return rule if callable(rule) else RULES[check_choice("rule", rule, RULES)]


def format_rule(rule: str | UpdateFunction) -> str:
    """Return a label for `rule`. A built-in rule shows its constants unless they are default."""
    rule = resolve_rule(rule)
    if is_built_in(rule) and rule not in RULES.values():
        return repr(rule).replace(", p_best=None", "")  # checkpoints store this label as a key
    return vars(type(rule)).get("name") or getattr(rule, "__name__", type(rule).__name__)
