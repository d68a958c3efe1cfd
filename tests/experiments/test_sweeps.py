import signal
from collections import namedtuple
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import aco
from aco.experiments import rescue
from tests.experiments.helpers import (
    SMALL_RUN,
    assert_tables_equal,
    define_in_notebook,
    get_process_id,
)


def test_each_row_reproduces_with_solve(problem):
    cities = aco.tsp.Cities(np.random.default_rng(0).random((12, 2)))
    problems = {"map": problem, "tour": aco.tsp.problem(cities, local_search=False)}
    table = aco.sweep(problems, [3, 8], rule=["as", "acs"], alpha=np.arange(2), **SMALL_RUN)
    assert len(table) == 16 and table["error"].isna().all()
    for _, row in table.iterrows():
        result = aco.solve(problems[row["problem"]], **row["rule":"seed"])
        assert result.cost == row["cost"]
        best_iteration = result.history.query("best == best.min()")["iteration"].min()
        assert (
            row["found_iteration"] == best_iteration and 0 < row["found_seconds"] <= row["seconds"]
        )
        assert row["gap"] == result.gap if row["problem"] == "map" else np.isnan(row["gap"])


def test_row_without_iteration_limit_reproduces_from_csv(problem, tmp_path):
    methods = {"by routes": {"routes": 12}, "by iterations": {"iterations": 2}}
    aco.sweep(problem, 1, methods=methods, ants=4).to_csv(tmp_path / "runs.csv")
    table = pd.read_csv(tmp_path / "runs.csv")
    assert list(table["iterations"]) == [np.inf, 2]
    for _, row in table.iterrows():
        expected = aco.solve(problem, **row["rule":"seed"])
        assert (
            expected.cost == pytest.approx(row["cost"])
            and len(expected.history) == row["generations"]
        )


def test_history_has_one_row_per_iteration(problem):
    table, history = aco.sweep(problem, 2, rho=[0.1, 0.5], history=True, **SMALL_RUN)
    run = history.query("rho == 0.5 and seed == 1").reset_index(drop=True)
    expected = aco.solve(problem, rho=0.5, seed=1, **SMALL_RUN).history
    assert_tables_equal(run[expected.columns], expected)
    assert len(history) == 6 * len(table)


def test_row_with_configured_default_rule_reproduces(problem):
    best = problem.replace(preset="best")
    table, history = aco.sweep(best, 1, history=True, **SMALL_RUN)
    expected = aco.solve(best, **table.iloc[0]["rule":"seed"])
    assert list(expected.history["mean"]) == list(history["mean"])


def test_schedules_array_tau0_and_evaluation_budget(problem, tmp_path):
    def increase_alpha(t):
        return t / 2

    tau0 = np.random.default_rng(0).random(problem.shape)
    methods = {"constant": {"ants": 4}, "custom": {"ants": 8, "alpha": increase_alpha, "q0": 0.3}}
    run = partial(aco.sweep, problem, 2, methods=methods, routes=24, history=True)
    table, history = run(tau0=tau0, checkpoint=tmp_path / "runs")
    assert list(table["alpha"]) == [1, 1, "increase_alpha", "increase_alpha"] and list(table["q0"])[
        1:3
    ] == [0, 0.3]
    assert table["tau0"].str.startswith("array ").all() and list(table["generations"]) == [
        6,
        6,
        3,
        3,
    ]
    custom = history.query("method == 'custom' and seed == 1")
    assert list(custom["alpha_used"]) == [0.5, 1, 1.5] and "beta_used" not in history
    assert list(custom["routes"]) == [8, 16, 24] and set(history["route_limit"]) == {24}
    expected = aco.solve(problem, **methods["custom"], routes=24, tau0=tau0, seed=1)
    assert list(custom["mean"]) == list(expected.history["mean"])
    assert len(aco.plot.bands(history, "gap", "routes", ax=Figure().add_subplot()).lines) == 2
    pd.testing.assert_frame_equal(run(tau0=tau0, checkpoint=tmp_path / "runs")[1], history)
    methods["custom"]["alpha"] = define_in_notebook(
        "def increase_alpha(t): return t / 3\ncustom = increase_alpha"
    )
    with pytest.raises(ValueError, match="run again with seed"):
        run(tau0=tau0, checkpoint=tmp_path / "runs")


def test_methods_and_metrics(problem):
    problems = {"trap": problem, "maze": problem.replace(moves=4)}
    methods = {"basic": {"rule": "as"}, "custom": {"beta": 4, "ants": 3, "cut_loops": False}}
    metrics = {"cells": lambda result: len(result.route), "cost": lambda result: 7}
    table = aco.sweep(problems, 2, methods=methods, metrics=metrics, **SMALL_RUN)
    assert list(table["method"]) == ["basic", "basic", "custom", "custom"] * 2
    for _, row in table.iterrows():
        variant = problems[row["problem"]].replace(cut_loops=row["method"] == "basic")
        result = aco.solve(variant, **row["rule":"seed"])
        assert list(row[["cost", "cells", "cost_result"]]) == [result.cost, len(result.route), 7]
    assert list(table["ants"].unique()) == [4, 3]
    assert list(aco.compare(table)["a"] + aco.compare(table)["b"]) == ["basiccustom"] * 2


def test_methods_and_metrics_of_function():
    methods = {"one": {"x": 1}, "two": {"x": 2, "y": 10}}
    options = {"methods": methods, "metrics": {"twice": lambda value: 2 * value}}
    table = aco.sweep(lambda x, seed, y=0: x + y + seed, 2, maximize="twice", **options)
    assert list(table["twice"]) == [2, 4, 24, 26]
    assert list(aco.summary(table, ["value", "twice"])["best"]) == [1, 4, 12, 26]


def test_failed_run_has_nan_metric_and_raising_metric_keeps_cost(problem):
    infeasible = problem.replace(preset="classic", cost=lambda cells: np.inf)
    assert aco.sweep(infeasible, 1, metrics={"cells": lambda r: len(r.route)}, **SMALL_RUN)[
        "cells"
    ].isna()[0]
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        table = aco.sweep(problem, 1, metrics={"broken": lambda result: 1 / 0}, **SMALL_RUN)
    assert table["cost"][0] == aco.solve(problem, seed=0, **SMALL_RUN).cost


@pytest.mark.parametrize(
    ("outcome", "column"),
    [
        (lambda x: x, "value"),
        (lambda x: {"twice": x}, "twice"),
        (lambda x: {"x": x}, "x_result"),
        (lambda x: pd.Series({"error": x}), "error_result"),
        (namedtuple("Pair", "left"), "left"),
    ],
)
def test_function_return_types(outcome, column):
    table = aco.sweep(lambda x, seed: outcome(x + seed), [10], x=(1, 2))
    assert list(table[column]) == [11, 12]
    assert list(aco.summary(table)["mean"]) == [11, 12]


def test_bridge_snake_and_function_without_seed():
    table = aco.sweep(aco.bridge.simulate, 3, ratio=[1, 2])
    assert table["share"].iloc[-1] == aco.bridge.simulate(2, seed=2).share
    table = aco.sweep(aco.snake.play, 2, size=[4, (4, 6)], player="cycle")
    assert table["steps"].iloc[-1] == aco.snake.play((4, 6), player="cycle", seed=1).steps
    assert list(aco.sweep(lambda x: x * x, x={"two": 2, "three": 3})["value"]) == [4, 9]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alhpa": [1]}, "no parameter 'alhpa'"),
        ({"rho": [0.5, 2]}, "rho must"),
        ({"time_limit": [1, -1]}, "time_limit must"),
        ({"alpha": []}, "no values"),
        ({"alpha": [1, 1.0]}, "twice"),
        ({"seed": 1}, "seeds="),
        ({"seeds": [0, None]}, "a seed must"),
        ({"seeds": 10**12}, "over the limit"),
        ({"alpha": range(1000), "beta": range(1000)}, "over the limit"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"methods": ["as", "mmas"]}, "dict of dicts"),
        ({"methods": {"a": "as"}}, "dict of dicts"),
        ({"methods": {"a": {}, "b": {"alhpa": 1}}}, "alhpa"),
        ({"methods": {"a": {"rho": 2}}}, "rho must"),
        ({"methods": {"a": {"seed": 2}}}, "seeds="),
        ({"methods": {"a": {"beta": 2}}, "beta": [1, 3]}, "beta is swept"),
        ({"metrics": [len]}, "dict of functions"),
    ],
)
def test_invalid_arguments_raise_before_any_run(problem, options, message):
    calls = []
    with pytest.raises((TypeError, ValueError), match=message):
        aco.sweep(problem, rule=lambda tau, gen: calls.append(gen) or tau, **options)
    assert not calls


def test_invalid_function_arguments_raise():
    with pytest.raises(TypeError, match="'ration'"):
        aco.sweep(aco.bridge.simulate, ration=[1, 2])
    with pytest.raises(TypeError, match="alhpa"):
        aco.sweep(aco.snake.play, size=4, alhpa=[1, 2])
    with pytest.raises(ValueError, match="maximize must name"):
        aco.sweep(get_process_id, maximize="proces")
    with pytest.raises(TypeError, match="missing"):
        aco.sweep(lambda x, seed: x)
    with pytest.raises(TypeError, match="expected a problem"):
        aco.sweep(aco.grid.load("maze"))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_exception_in_run_is_recorded_and_sweep_continues(problem, n_jobs):
    rules = {"broken": lambda tau, gen: 1 / 0, "valid": "as"}
    with pytest.warns(UserWarning, match="2 of 4 runs raised.*'broken'.*ZeroDivisionError"):
        table, history = aco.sweep(problem, 2, rule=rules, history=True, n_jobs=n_jobs, **SMALL_RUN)
    assert list(table["error"].notna()) == list(table["cost"].isna()) == [True, True, False, False]
    assert list(aco.summary(table)["failures"]) == [2, 0]
    assert list(history.query("rule == 'broken'")["best"]) == [np.inf] * 2


def test_rescue_returns_finished_runs_after_interrupt():
    def interrupt_at_seed_3(seed):
        return signal.raise_signal(signal.SIGINT) if seed == 3 else seed

    with pytest.raises(KeyboardInterrupt) as exc_info:
        aco.sweep(interrupt_at_seed_3, 10)
    assert "rescue() returns the 3 runs" in exc_info.value.__notes__[0]
    assert list(rescue()["value"]) == [0, 1, 2]
    with pytest.raises(KeyboardInterrupt):
        aco.sweep(interrupt_at_seed_3, [3])
    with pytest.raises(LookupError, match="finished no run"):
        rescue()


@pytest.mark.parametrize("name", ["cost", "generations", "index", "method"])
def test_parameter_may_be_named_like_standard_column(name):
    table = aco.sweep(lambda seed, **given: 10 * given[name], 2, **{name: [1, 2]})
    assert aco.summary(table)[[name, "mean"]].to_numpy().tolist() == [[1, 10], [2, 20]]


STATEFUL_RULE_SOURCES = [
    "def make(seen):\n    return lambda tau, gen: seen.append(1) or tau + gen.deposit(len(seen))"
    "\ncustom = make([])",
    "def custom(tau, gen, seen=[]):\n    return seen.append(1) or tau + gen.deposit(len(seen))",
    "seen = []\ndef custom(tau, gen):\n    return seen.append(1) or tau + gen.deposit(len(seen))",
]


@pytest.mark.parametrize("source", STATEFUL_RULE_SOURCES)
def test_runs_do_not_share_function_state(problem, source):
    metrics = {"tau": lambda result: result.pheromone.sum()}
    table = aco.sweep(
        problem, 3, rule=define_in_notebook(source), metrics=metrics, n_jobs=1, **SMALL_RUN
    )
    assert (
        table["tau"][2]
        == aco.solve(problem, define_in_notebook(source), seed=2, **SMALL_RUN).pheromone.sum()
    )


def test_copying_rule_does_not_modify_its_class(problem):
    rule = define_in_notebook(
        "class Custom:\n    def __call__(self, tau, gen): return tau + Q\ncustom = Custom()"
    )
    method = type(rule).__call__
    assert aco.sweep(problem, 1, rule=rule, **SMALL_RUN)["error"].isna().all()
    assert type(rule).__call__ is method
