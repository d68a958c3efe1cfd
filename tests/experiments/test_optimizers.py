"""Optimizers that are plain functions, as the methods of a sweep."""

import time
from contextlib import suppress
from functools import partial
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.optimize import differential_evolution

import aco
from aco.experiments import read, tabulate
from tests.experiments.helpers import assert_tables_equal, define_in_notebook

CITY_COUNT = 12
SEARCH_SOURCE = """
def custom(problem, evaluate, rng):
    while True:
        evaluate(rng.permutation(12)[::Q])
"""
random_search = define_in_notebook(SEARCH_SOURCE, Q=1)


@pytest.fixture(scope="module")
def tour():
    cities = aco.tsp.Cities(np.random.default_rng(0).random((CITY_COUNT, 2)), name="twelve")
    return aco.tsp.problem(cities, local_search=False)


def make_identity(**attributes):
    """Return an objective whose cost is the solution itself."""
    return SimpleNamespace(name="identity", evaluate=float, **attributes)


def replay(solutions):
    return lambda problem, evaluate, rng: [evaluate(solution) for solution in solutions]


def sweep_once(problem, method, **options):
    return aco.sweep(problem, 1, methods={"f": method}, n_jobs=1, **{"routes": 100} | options)


def test_history_matches_a_plain_loop(tour):
    table, history = aco.sweep(tour, [7], methods={"f": random_search}, routes=300, history=True)
    rng = np.random.default_rng(7)
    expected = np.minimum.accumulate([tour.evaluate(rng.permutation(12)) for _ in range(300)])
    actual = history.set_index("routes")["best"].reindex(range(1, 301)).ffill()
    assert actual.tolist() == expected.tolist()
    assert len(history) == len(set(expected)) + 1
    assert table.loc[0, ["cost", "generations"]].tolist() == [expected[-1], 300]
    assert table.loc[0, "found_iteration"] == expected.argmin() + 1


def test_mixed_sweep_has_statistics_curves_and_repeatable_rows(tour):
    methods = {"random": random_search, "ants": {"rho": 0.2}}
    table, history = aco.sweep(tour, 6, methods=methods, routes=240, beta=3, history=True)
    assert history.groupby(["method", "seed"])["routes"].max().eq(240).all()
    assert table.loc[:5, ["beta", "rho"]].isna().all(axis=None)
    assert aco.solve(tour, **table.iloc[6]["rule":"seed"].dropna()).cost == table.loc[6, "cost"]
    assert aco.compare(table).loc[0, ["a", "b", "better"]].tolist() == ["random", "ants", "ants"]
    assert aco.summary(table)["algorithm"].tolist() == ["custom", "ACO"]
    assert tabulate(table).loc["ants", "algorithm"] == "ACO"
    assert "{llr}" in tabulate(table, to="latex")
    assert "algorithm" not in aco.summary(table.query("method == 'ants'"))
    ax = aco.plot.bands(history, x="routes", ax=Figure().subplots())
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(
        aco.summary(table)["median"]
    )


def test_summary_names_large_neighbourhood_search():
    table = aco.sweep(aco.grid.problem("u_trap"), 2, iterations=2)
    assert aco.summary(table)["algorithm"].tolist() == ["large-neighbourhood search"]
    assert tabulate(table)["algorithm"].tolist() == ["large-neighbourhood search"]


def test_infeasible_solutions_count_and_fail(problem):
    metrics = {"turns": lambda result: aco.grid.turns(result.route)}
    row = sweep_once(problem, replay([[(0, 0)]] * 3), metrics=metrics).iloc[0]
    assert (row["cost"], row["generations"]) == (np.inf, 3)
    assert row[["turns", "found_iteration"]].isna().all()
    routes = [[(0, 0)], iter(problem.optimal_route)]
    row = sweep_once(problem, lambda _, evaluate, rng: [*map(evaluate, routes)], metrics=metrics)
    assert row.loc[0, ["gap", "found_iteration"]].tolist() == [0, 2]
    assert row.loc[0, "turns"] == aco.grid.turns(problem.optimal_route)


def test_graph_problem():
    problem = aco.graph.problem(nx.cycle_graph("abcde"), "a", "c")
    table = sweep_once(problem, replay([list("ac"), list("aedc")]))
    assert table.loc[0, ["cost", "gap", "generations"]].tolist() == [3, 0.5, 2]


def test_maximizing_custom_problem():
    def construct(ant):
        return 1 + ant.choose(0, np.ones(4, bool))

    problem = aco.custom.problem(construct, (1, 4), maximize=True, optimum=4, compiled=False)
    methods = {"low": replay([[0], [9], [1]]), "ants": {}}
    table = aco.sweep(problem, 1, methods=methods, routes=50)
    assert table["gap"].tolist() == [0.5, 0]
    assert tabulate(table).loc["ants", "cost"] == "4.00 *"


@pytest.mark.parametrize(
    ("optimum", "maximize", "costs", "expected_cost", "expected_gap"),
    [
        (-4, False, [1, -3, np.nan, 0], -3, 0.25),
        (-4, True, [-9, -5, -6], -5, 0.25),
        (0, False, [3, 2], 2, 2),
        (0, True, [-3, -2], -2, 2),
        (-4, True, [np.nan], -np.inf, np.inf),
    ],
)
def test_gap_with_negative_costs(optimum, maximize, costs, expected_cost, expected_gap):
    table = sweep_once(make_identity(optimum=optimum, maximize=maximize), replay(costs))
    assert table.loc[0, ["cost", "gap"]].tolist() == [expected_cost, expected_gap]
    assert aco.summary(table).loc[0, "best"] == expected_cost


@pytest.mark.parametrize("sign", [1, -1])
def test_gap_curve_with_negative_optimum(sign):
    problem = make_identity(optimum=-4, maximize=sign < 0)
    _, history = sweep_once(problem, replay([-4 + 2 * sign, -4 + sign]), history=True)
    ax = aco.plot.bands(history, "gap", x="routes", ax=Figure().subplots())
    assert ax.lines[0].get_ydata().tolist() == [0.5, 0.25]
    ax = aco.plot.time_to_target(history, -4 + sign, x="routes", ax=Figure().subplots())
    assert "1 of 1" in ax.lines[0].get_label()


@pytest.mark.parametrize("sign", [1, -1])
def test_target_ends_the_run(sign):
    costs = sign * np.array([0, -1, -2, -3])
    table = sweep_once(make_identity(maximize=sign < 0), replay(costs), target=-2 * sign)
    assert table.loc[0, ["cost", "generations"]].tolist() == [-2 * sign, 3]


@pytest.mark.parametrize("solution", [1.0, "raises ValueError"])
def test_optimizer_that_catches_exception_ends(solution):
    def retry_forever(problem, evaluate, rng):
        while True:
            with suppress(Exception):
                evaluate(solution)

    assert sweep_once(make_identity(), retry_forever).loc[0, "generations"] == 100


def test_solution_after_time_limit_is_not_counted():
    def submit_late(problem, evaluate, rng):
        evaluate(2)
        time.sleep(0.02)
        evaluate(1)

    assert sweep_once(make_identity(), submit_late, routes=None, time_limit=0.01)["cost"][0] == 2


def test_mutated_solution_is_not_the_result():
    def mutate(problem, evaluate, rng):
        solution = [np.zeros(1)]
        while True:
            evaluate(solution)
            solution[0] += 1

    problem = SimpleNamespace(name="nested", evaluate=np.sum)
    table = sweep_once(problem, mutate, metrics={"sum": lambda result: np.sum(result.route)})
    assert table.loc[0, "sum"] == 0


def test_history_is_thinned_if_every_evaluation_improves():
    def descend(problem, evaluate, rng):
        for step in count(1):
            evaluate(-step)

    table, history = sweep_once(make_identity(), descend, routes=100_000, history=True)
    assert len(history) < 2000 and table.loc[0, "found_iteration"] == 100_000
    assert (history["best"] == -history["routes"]).all()
    assert (history["routes"].pct_change()[100:] < 0.0101).all()


def test_exception_costs_only_its_run():
    def fail_sometimes(problem, evaluate, rng):
        evaluate(1 / int(rng.integers(2)))

    methods = {"fails": fail_sometimes, "idle": replay([])}
    with pytest.warns(UserWarning, match="runs raised"):
        table, _ = aco.sweep(make_identity(), 2, methods=methods, routes=5, history=True)
    assert table["error"].isna().tolist() == [True, False, False, False]
    assert "without calling evaluate" in table.loc[2, "error"]
    assert aco.summary(table)["algorithm"].tolist() == ["fail_sometimes", "<lambda>"]


def test_scipy_optimizer_on_an_iterable_callable_objective():
    class Sphere(NamedTuple):
        name: str

        def __call__(self, x):
            return x @ x

        evaluate = __call__

    def evolve(problem, evaluate, rng, popsize):
        differential_evolution(evaluate, [(-1, 1)] * 2, popsize=popsize, seed=rng)

    row = sweep_once(Sphere("sphere"), partial(evolve, popsize=5), routes=200).iloc[0]
    assert row[["problem", "algorithm", "generations"]].tolist() == ["sphere", "evolve", 200]
    assert row["cost"] < 1e-3


def test_workers_and_checkpoint_match_a_serial_sweep(tour, tmp_path):
    methods = {"ants": {}, "random": random_search}
    sweep = partial(aco.sweep, tour, routes=[30, 60], beta=2, history=True)
    path = tmp_path / "race.jsonl"
    expected = sweep(3, methods=methods, n_jobs=1)
    sweep(2, methods=methods, checkpoint=path, n_jobs=2)
    for tables in (sweep(3, methods=methods, checkpoint=path), read(path)):
        assert_tables_equal(tables[0], expected[0])
        assert_tables_equal(tables[1], expected[1])
    edited = define_in_notebook(SEARCH_SOURCE, Q=2)
    with pytest.raises(ValueError, match="made for a different"):
        sweep(3, methods=methods | {"random": edited}, checkpoint=path)


def test_timed_checkpoint_resumes(tour, tmp_path):
    options = {"routes": None, "time_limit": 0.01, "checkpoint": tmp_path / "timed.jsonl"}
    expected = sweep_once(tour, random_search, **options)
    assert_tables_equal(sweep_once(tour, random_search, **options), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "routes= or time_limit="),
        ({"target": 3, "iterations": 5}, "routes= or time_limit="),
        ({"routes": [5, np.inf]}, "routes= or time_limit="),
        ({"routes": 0}, "routes must be"),
        ({"routes": 5, "rho": [0.1, 0.2]}, "set rho in a colony's method"),
        ({"routes": 5, "rho": 0.1, "methods": {"f": random_search}}, "set rho"),
        ({"routes": 5, "methods": {"f": lambda tau, gen: tau}}, r"\(problem, evaluate, rng\)"),
    ],
)
def test_invalid_sweep_raises_before_any_run(tour, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        aco.sweep(tour, **{"methods": {"f": random_search, "ants": {}}} | options)


def test_invalid_subject_raises():
    with pytest.raises(TypeError, match="must be a problem with evaluate"):
        sweep_once(lambda seed, routes: 0, random_search)
    with pytest.raises(TypeError, match="expected a problem"):
        aco.sweep(make_identity(), methods={"f": random_search, "ants": {}}, routes=5)
    with pytest.raises(ValueError, match="optimum must be"):
        sweep_once(make_identity(optimum="0"), random_search)


def test_curves_joined_by_hand(tour):
    _, history = aco.sweep(tour, 1, methods={"ants": {}}, routes=24, history=True)
    curve = pd.DataFrame({"method": "other", "seed": 0, "routes": [1, 24], "best": [9.0, 8.0]})
    draw = partial(aco.plot.bands, x="routes", hue="method", maximize=False)
    ax = draw(pd.concat([history, curve]), ax=Figure().subplots())
    assert ax.lines[1].get_ydata().tolist() == [9, 8]
    with pytest.raises(ValueError, match="'method': 'other', 'seed': 0, 'iteration': 1") as error:
        draw(pd.concat([history, curve.assign(iteration=1)]), ax=Figure().subplots())
    assert "hue=" not in str(error.value)
