"""The parameters of a run: validated, and completed with the defaults of its rule and problem."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import FunctionType
from typing import Any, Self

import numpy as np

from aco import rules
from aco.core.copying import copy_with_closure
from aco.core.problem import Problem
from aco.core.types import FloatArray
from aco.core.validation import check_bool, check_float, check_int, check_pheromone, resolve_seed

MAX_ANTS = 1_000_000
MAX_EXPONENT = 1000
# The parameters that can be a function of the iteration number, and their upper limits.
SCHEDULABLE_MAXIMA = {"alpha": MAX_EXPONENT, "beta": MAX_EXPONENT, "rho": 1, "q0": 1}


@dataclass(frozen=True)
class Settings:
    """The arguments of `aco.solve`, which documents them.

    `alpha`, `beta`, `rho` and `q0` may be schedules until `evaluate_schedules` replaces them.
    `explicit_names` are the parameters that the caller or the rule set; the rest are defaults.
    """

    rule: rules.UpdateFunction
    ants: int
    iterations: int | None
    seed: int
    alpha: float = 1.0
    beta: float = 1.0
    rho: float = 0.5
    q0: float = 0.0
    xi: float = 0.0
    tau0: float | FloatArray = 1.0
    routes: int | None = None
    time_limit: float | None = None
    target: float | None = None
    record: bool = False
    diagnostics: bool = False
    explicit_names: frozenset[str] = frozenset()

    @cached_property
    def scheduled_names(self) -> list[str]:
        """The parameters that are functions of the iteration number."""
        return [name for name in SCHEDULABLE_MAXIMA if callable(getattr(self, name))]

    def evaluate_schedules(self, iteration: int) -> Self:
        """Return these settings with each schedule replaced by its value at `iteration`."""
        values: dict[str, Any] = {}
        for name in self.scheduled_names:
            value = getattr(self, name)(iteration)
            values[name] = check_float(f"{name}({iteration})", value, 0, SCHEDULABLE_MAXIMA[name])
        return replace(self, **values) if values else self


PARAMETER_NAMES = {field.name for field in fields(Settings)} - {"explicit_names"}


def check_parameter(name: str, value: Any) -> Any:
    """Return one argument of `solve` in the form that `Settings` stores."""
    if name in SCHEDULABLE_MAXIMA:
        return value if callable(value) else check_float(name, value, 0, SCHEDULABLE_MAXIMA[name])
    match name:
        case "ants":
            return check_int(name, value, 1, MAX_ANTS)
        case "iterations" | "routes":
            return None if value == math.inf else check_int(name, value)
        case "seed":
            return resolve_seed(value)
        case "record" | "diagnostics":
            return check_bool(name, value)
        case "tau0" if callable(value) or np.ndim(value):
            return value
    return check_float(name, value, 0, 1 if name == "xi" else math.inf)


def resolve_problem(problem: Problem, rule: object) -> Problem:
    """Return the problem that a run with this `rule` argument solves."""
    if not isinstance(problem, Problem):
        raise TypeError(
            f"expected a problem, not a {type(problem).__name__}: make one with "
            "aco.grid.problem, aco.graph.problem, aco.tsp.problem or aco.custom.problem"
        )
    return problem.prepare_run(rule)


def make_settings(
    problem: Problem, rule: str | rules.UpdateFunction | None = None, **parameters: object
) -> Settings:
    """Validate a run's parameters, and replace any that are missing or None with defaults."""
    problem = resolve_problem(problem, rule)
    if unknown_names := parameters.keys() - PARAMETER_NAMES:
        raise TypeError(f"a run has no parameter {min(unknown_names)!r}")
    rule = rules.resolve_rule(problem.rule if rule is None or rule == "default" else rule)
    # A plain function takes the defaults of Ant System.
    base_rule = rule if isinstance(rule, rules.Rule) else rules.RULES["as"]

    overrides = {name: value for name, value in parameters.items() if value is not None}
    overrides = base_rule.get_parameters() | overrides
    defaults = {"rho": base_rule.default_rho, "seed": None}
    defaults |= problem.get_default_parameters(base_rule)
    if overrides.keys() & {"time_limit", "routes"}:
        defaults["iterations"] = math.inf
    values = {name: check_parameter(name, value) for name, value in (defaults | overrides).items()}

    if "tau0" not in values:
        first_rho = values["rho"](1) if callable(values["rho"]) else values["rho"]
        first_rho = check_float("rho", first_rho, 0, 1)
        values["tau0"] = base_rule.compute_tau0(problem, values["ants"], first_rho)
    elif not isinstance(values["tau0"], float):
        tau0 = problem.make_initial_pheromone(values["tau0"])
        values["tau0"] = check_pheromone("tau0", tau0, problem.shape)

    values["rule"] = rule
    callables = {name: value for name, value in values.items() if callable(value)}
    if any(map(_may_hold_state, callables.values())):
        values |= copy_with_closure(callables)  # together: a schedule may read the rule's state
    return Settings(**values, explicit_names=frozenset(overrides))


def _may_hold_state(function: object) -> bool:
    """Return whether a rule or schedule is a user's object, whose attributes a run could change."""
    return not isinstance(function, FunctionType) and not rules.is_built_in(function)
