"""A sweep's settings and seeds, validated before any run starts, and the execution of one run."""

import inspect
import math
import re
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import islice, product
from numbers import Real
from typing import Any, NamedTuple

import joblib
import numpy as np

from aco import rules
from aco.core.colony import solve
from aco.core.copying import copy_with_closure
from aco.core.problem import DEFAULT_ALGORITHM, Problem
from aco.core.result import DIAGNOSTIC_NAMES, IterationStats, Result
from aco.core.settings import check_parameter, make_settings
from aco.core.types import FloatArray
from aco.core.validation import check_bool, check_float, check_int
from aco.experiments.optimizers import LIMIT_NAMES, Optimizer, OptimizerResult, run_optimizer
from aco.experiments.records import Label, Labels, RunKey, RunRecord
from aco.experiments.schema import SOLVE_PARAMETERS

MAX_RUNS = 1_000_000
DEFAULT_SEED_COUNT = 10
TRACED_IMPROVEMENT_COUNT = 16
COLONY_COLUMNS = ("rule", "alpha", "beta", "rho", "ants", "iterations")  # shown even if not given

type Methods = Mapping[str, Mapping[str, object] | Optimizer]
type Metrics = Mapping[str, Callable[..., object]]
type Axes = dict[str, dict[Label, object]]  # each parameter's values, by label


class Setting(NamedTuple):
    """One combination of parameter values."""

    labels: Labels  # as the table shows them
    arguments: dict[str, Any]  # as the function takes them
    optimizer: Optimizer | None = None  # the method, if it is a function


class SweepPlan:
    """Everything that a worker needs to execute any run. `aco.sweep` documents the arguments."""

    def __init__(
        self,
        subject: object,
        *,
        seeds: int | Iterable[int] | None,
        methods: Methods | None,
        parameters: Mapping[str, object],
        metrics: Metrics,
        maximize: str | Iterable[str] | bool | None,
        history: bool,
    ) -> None:
        if not (isinstance(metrics, Mapping) and all(map(callable, metrics.values()))):
            raise TypeError(f"metrics must be a dict of functions of a result, not {metrics!r}")
        self.metrics = dict(metrics)
        self.maximize = _list_maximized(maximize, ["value"])
        self.history = check_bool("history", history)
        if hasattr(subject, "evaluate"):  # one problem, even if it is callable or iterable
            subject = [subject]
        self.function: Callable[..., object] = subject if callable(subject) else solve

        if self.function is solve and parameters.get("diagnostics") and not (history or metrics):
            raise ValueError("diagnostics=True adds columns to the history: pass history=True too")

        signature = inspect.signature(self.function)
        accepted = signature.parameters
        # The sweep has the progress bar, so its runs need none.
        defaults: dict[str, object] = {"progress": False} if "progress" in accepted else {}
        if "seed" in accepted or any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
            defaults["seed"] = 0  # a placeholder, which each run replaces
        elif seeds is not None:
            raise TypeError(f"seeds={seeds!r} needs a function with a parameter named seed")
        if seeds is None:
            seeds = DEFAULT_SEED_COUNT if "seed" in defaults else 1
        seeds = seeds if isinstance(seeds, Iterable) else range(check_int("seeds", seeds))
        self.seeds = [check_int("a seed", seed, 0) for seed in _make_axis("seeds", seeds).values()]
        self.axes = _make_axes(subject, methods, parameters)
        if (run_count := math.prod(map(len, self.axes.values())) * len(self.seeds)) > MAX_RUNS:
            raise ValueError(f"a sweep of {run_count:,} runs is over the limit of {MAX_RUNS:,}")

        self.settings: list[Setting] = []
        problem_variants: dict[tuple[Label, ...], Problem] = {}
        for labels, arguments, optimizer in _iter_settings(self.axes, methods or {}):
            if optimizer is not None:
                self.settings.append(_prepare_optimizer(labels, arguments, optimizer, self.axes))
                continue
            if callable(subject):
                signature.bind(**defaults | arguments)
            else:
                labels = _prepare_solve(labels, arguments, problem_variants)
            self.settings.append(Setting(labels=labels, arguments=defaults | arguments))

    def execute_run(self, run: RunKey) -> RunRecord:
        """Execute one run. An exception that it raises becomes the record's "error"."""
        labels, arguments, optimizer = self.settings[run.setting]
        record = RunRecord(
            parameters=labels,
            seed=run.seed,
            values={},
            history=None,
            setting=run.setting,
            given=list(self.axes),
            marked=self.maximize,
        )
        function = self.function
        if optimizer is not None:
            record["algorithm"] = str(_make_label(getattr(optimizer, "func", optimizer)))
            function = run_optimizer
            arguments = arguments | {"method": optimizer}
        try:
            if self.function is solve and isinstance(problem := arguments["problem"], Problem):
                has_q0 = bool(arguments.get("q0"))
                _load_kernels(
                    weakref.ref(problem), labels.get("rule"), has_q0, optimizer is not None
                )
            if callables := {name: value for name, value in arguments.items() if callable(value)}:
                arguments = arguments | copy_with_closure(callables)  # together: they share state
            if "seed" in arguments:
                arguments = arguments | {"seed": run.seed}
            start_time = time.perf_counter()
            result = function(**arguments)
            self._record_outcomes(record, result, time.perf_counter() - start_time)
        except Exception as error:
            record["error"] = f"{type(error).__name__}: {error}"
        return record

    def _record_outcomes(self, record: RunRecord, result: object, seconds: float) -> None:
        values = record["values"] = dict(_extract_outcomes(result))
        values.setdefault("seconds", seconds)
        record["maximize"] = _list_maximized(values.pop("maximize", None), values)
        if isinstance(result, Result):
            rows = result.rows
            if self.history:
                column_stop = None if result.settings.diagnostics else -len(DIAGNOSTIC_NAMES)
                record["history"] = np.array(rows, float)[:, :column_stop]
            if result.algorithm != DEFAULT_ALGORITHM:
                record["algorithm"] = result.algorithm
            # Two different runs with one final cost rarely have the same means too.
            record["trace"] = [rows[2**k - 1].mean for k in range((len(rows) - 1).bit_length())]
            record["timed"] = result.settings.time_limit is not None
        elif isinstance(result, OptimizerResult):
            if self.history:
                record["history"] = _make_optimizer_history(result)
            improvements = result.points[:-1]  # the last point depends on when the run ended
            record["trace"] = [cost for _, cost, _ in improvements[:TRACED_IMPROVEMENT_COUNT]]
            record["timed"] = record["parameters"].get("time_limit") is not None
        elif self.history:
            raise TypeError(f"history=True needs a Result, not a {type(result).__name__}")
        # The empty route of a failed run would otherwise rank best in a metric such as turns.
        has_failed = isinstance(result, Result | OptimizerResult) and math.isinf(result.cost)
        for name, metric in self.metrics.items():
            value = math.nan if has_failed else metric(result)
            values[f"{name}_result" if name in values else name] = value

    def check_record(self, record: RunRecord) -> None:
        """Raise for a wrong name in `**keywords` or `maximize`, which only a run can reveal."""
        error_type, _, message = record.get("error", "").partition(": ")
        if error_type == "TypeError" and record["setting"] == 0:
            keywords = self.axes.keys() - inspect.signature(self.function).parameters - {"method"}
            if keywords.intersection(re.findall(r"\w+", message)):
                raise TypeError(message)
        custom_names = list(self.metrics if "trace" in record else record["values"])
        if not error_type and not set(self.maximize) <= set(custom_names):
            raise ValueError(
                f"maximize must name your outcomes or metrics, {custom_names}, not {self.maximize}"
            )


def _make_axes(subject: object, methods: Methods | None, parameters: Mapping[str, object]) -> Axes:
    """Return an axis for the problems, one for the methods, and one for each parameter."""
    axes = {} if callable(subject) else {"problem": _make_axis("problem", subject)}
    if methods is not None:
        axes["method"] = _make_axis("methods", methods)
        if not isinstance(methods, Mapping) or not all(
            isinstance(method, Mapping) or callable(method) for method in methods.values()
        ):
            raise TypeError(
                'methods must be a dict of dicts, such as {"basic": {"rule": "as"}}, or functions'
            )
    method_parameters = _list_method_parameters(methods or {})
    if reserved := {*parameters, *method_parameters} & {*axes, "seed", "error", "about"}:
        raise TypeError(f"a sweep fills the column {min(reserved)!r} itself; seeds go in seeds=")
    if not callable(subject) and (unknown := parameters.keys() - SOLVE_PARAMETERS):
        raise TypeError(
            f"no parameter {min(unknown)!r} to sweep, only {', '.join(SOLVE_PARAMETERS)}"
        )
    shapes = [getattr(problem, "shape", None) for problem in axes.get("problem", {}).values()]
    for name, values in parameters.items():
        is_pheromone = isinstance(values, np.ndarray) and (
            values.ndim > 1 or values.shape in shapes
        )
        axes[name] = _make_axis(name, [values] if name == "tau0" and is_pheromone else values)
        if name in method_parameters and len(axes[name]) > 1:
            raise ValueError(f"{name} is swept, so a method cannot set it too")
    return axes


def _make_axis(name: str, values: object) -> dict[Label, object]:
    """Return a parameter's values by label, from one value, an iterable or a dict."""
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    axis = {}
    for key in sorted(items, key=repr) if isinstance(items, set) else islice(items, MAX_RUNS + 1):
        if (label := _make_label(key)) in axis:
            raise ValueError(f"{name} has {label!r} twice: remove one, or name them in a dict")
        value = items[key] if isinstance(items, Mapping) else key
        axis[label] = value.item() if isinstance(value, np.generic) else value
    if not axis:
        raise ValueError(f"{name} has no values to sweep")
    return axis


def _make_label(value: object) -> Label:
    if isinstance(value, Label | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, rules.Rule):
        return rules.format_rule(value)
    if isinstance(value, np.ndarray) and value.size > 8:
        return f"array {joblib.hash(value)[:6]}"
    if isinstance(value, partial):
        return f"{_make_label(value.func)}{value.args or ''}{value.keywords or ''}"
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    # A default repr contains a memory address, which differs between processes.
    return str(name or (type(value).__name__ if " at 0x" in repr(value) else repr(value)))


def _list_method_parameters(methods: Methods) -> list[str]:
    """Return the parameters that any method sets, in order of appearance."""
    colonies = [method for method in methods.values() if isinstance(method, Mapping)]
    return list(dict.fromkeys(name for method in colonies for name in method))


def _iter_settings(axes: Axes, methods: Methods) -> Iterator[Setting]:
    """Yield the product of `axes`. A parameter that any method sets has a label in all settings."""
    method_parameters = _list_method_parameters(methods)
    for combination in product(*axes.values()):
        labels = dict(zip(axes, combination, strict=True))
        arguments: dict[str, Any] = {name: axes[name][label] for name, label in labels.items()}
        method = arguments.pop("method") if methods else {}
        overrides = {} if callable(method) else dict(method)
        for name in method_parameters:
            labels[name] = _make_label(overrides.get(name, labels.get(name)))
        yield Setting(labels, arguments | overrides, method if callable(method) else None)


def _prepare_optimizer(
    labels: Labels, arguments: dict[str, Any], optimizer: Optimizer, axes: Axes
) -> Setting:
    """Validate the setting of a method that is a function, and keep only its problem and limits."""
    context = f"the method {labels['method']!r} is a function"
    problem = arguments.get("problem")
    if not callable(getattr(problem, "evaluate", None)):
        raise TypeError(f"{context}, so the subject must be a problem with evaluate(solution)")
    try:
        inspect.signature(optimizer).bind("problem", "evaluate", "rng")
    except TypeError as error:
        raise TypeError(f"{context}, so it must take (problem, evaluate, rng): {error}") from None
    if (optimum := getattr(problem, "optimum", None)) is not None:
        check_float("optimum", optimum, -math.inf)
    check_bool("maximize", getattr(problem, "maximize", False))

    has_colony = not all(map(callable, axes["method"].values()))
    limits: dict[str, Any] = {}
    for name in axes.keys() - {"problem", "method"}:
        if name not in LIMIT_NAMES and (len(axes[name]) > 1 or not has_colony):
            raise ValueError(
                f"{context}, which takes only {', '.join(LIMIT_NAMES)}: set {name} in a colony's "
                f"method, as in methods={{'ants': {{{name!r}: ...}}}}"
            )
        if name in LIMIT_NAMES and (value := arguments[name]) is not None:
            is_target = name == "target"  # which, unlike a colony's, may be negative
            limits[name] = (
                check_float(name, value, -math.inf) if is_target else check_parameter(name, value)
            )
    limits = {name: value for name, value in limits.items() if value is not None}
    if not limits.keys() - {"target"}:
        raise ValueError(
            f"{context}, which may never return: give the sweep routes= or time_limit="
        )
    # The columns are in a colony's order, whichever method comes first.
    names = {name: labels[name] for name in ("problem", "method")}
    columns = dict.fromkeys([*names, *(COLONY_COLUMNS if has_colony else ()), *labels])
    return Setting(columns | names | limits, limits | {"problem": problem, "seed": 0}, optimizer)


def _make_optimizer_history(result: OptimizerResult) -> FloatArray:
    """Return the columns of IterationStats. One evaluation is one iteration; the rest are NaN."""
    history = np.full((len(result.points), len(IterationStats._fields)), np.nan)
    columns = [IterationStats._fields.index(name) for name in ("routes", "best", "elapsed")]
    history[:, columns] = result.points
    history[:, 0] = history[:, columns[0]]
    return history[:, : columns[-1] + 1]


def _prepare_solve(
    labels: Labels, arguments: dict[str, Any], problem_variants: dict[tuple[Label, ...], Problem]
) -> Labels:
    """Validate `arguments` for `solve`, and return `labels` completed with the defaults.

    A method's problem options are removed from `arguments` and applied to its problem.
    `problem_variants` caches the result for each problem and method.
    """
    completed: Labels = {name: labels[name] for name in ("problem", "method") if name in labels}
    if option_names := arguments.keys() - {"problem", *SOLVE_PARAMETERS}:
        options = {name: arguments.pop(name) for name in option_names}
        if (key := tuple(completed.values())) not in problem_variants:
            problem_variants[key] = arguments["problem"].replace(**options)
        arguments["problem"] = problem_variants[key]
    settings = make_settings(**arguments, seed=0)
    _ = arguments["problem"].optimum  # cached here, so that no worker computes it again
    is_named = settings.rule in rules.RULES.values()  # a default rule may have other constants
    is_aco = arguments["problem"].algorithm == DEFAULT_ALGORITHM
    default_label = rules.format_rule(settings.rule) if is_named and is_aco else "default"
    completed["rule"] = labels.get("rule") or default_label
    for name in (*COLONY_COLUMNS, *labels):
        if name in SOLVE_PARAMETERS and name not in completed:
            value = getattr(settings, name)
            if value is None and name in ("iterations", "routes"):
                value = math.inf  # a table would turn None into NaN, which `solve` rejects
            is_label = isinstance(value, Label)
            completed[name] = value if is_label else labels.get(name) or _make_label(value)
    return completed


@lru_cache(maxsize=10_000)
def _load_kernels(
    problem_ref: weakref.ref[Problem], rule: Label, has_q0: bool, for_evaluate: bool
) -> None:
    """Run two iterations, so that loading does not count towards a run's time or time limit."""
    if (problem := problem_ref()) is not None:  # a weak reference: the cache must not own it
        rule_name = str(rule) if rule in rules.RULES else None
        # A tour's greedy fast path is a separate kernel, which needs q0 > 0 and two ants.
        q0 = 0.5 if has_q0 else None
        result = solve(problem, rule_name, q0=q0, ants=2, iterations=2, seed=0, progress=False)
        if for_evaluate and hasattr(problem, "evaluate"):
            problem.evaluate(result.last.walks.routes[0] if result.last else [])


def _extract_outcomes(result: Any) -> Mapping[str, object]:
    """Return the columns that a run's return value adds to its row."""
    if isinstance(result, Result | OptimizerResult):
        cost = result.cost
        points = result.points if isinstance(result, OptimizerResult) else _list_points(result)
        best_points = (point for point in points if point[1] == cost and math.isfinite(cost))
        found_iteration, _, found_seconds = next(best_points, (math.nan,) * 3)
        return {
            "cost": cost,
            "gap": math.nan if result.optimum is None else result.gap,
            "optimum": math.nan if result.optimum is None else result.optimum,
            "found_iteration": found_iteration,
            "found_seconds": found_seconds,
            "generations": points[-1][0] if points else 0,
            "maximize": result.maximize,
        }
    if isinstance(result, Real | np.bool_):
        return {"value": result}
    for method in ("summary", "_asdict", "keys"):
        if callable(getattr(type(result), method, None)):
            return result if method == "keys" else getattr(result, method)()
    raise TypeError(f"a run must return a number, dict or Result, not a {type(result).__name__}")


def _list_points(result: Result) -> list[tuple[int, float, float]]:
    return [(row.iteration, row.best, row.elapsed) for row in result.rows]


def _list_maximized(maximize: object, outcome_names: Iterable[str]) -> list[str]:
    """Return the outcomes that `maximize` selects: a name, several, or True for the first."""
    if isinstance(maximize, bool | np.bool_ | None):
        return list(outcome_names)[:1] if maximize else []
    if not isinstance(maximize, Iterable):
        raise TypeError(f"maximize must be True, False, a name or a list, not {maximize!r}")
    return [maximize] if isinstance(maximize, str) else list(maximize)
