import numpy as np
import pytest
from matplotlib.figure import Figure

import aco
from aco import plot
from tests.plot.sweep_helpers import (
    draw_plot,
    get_lines,
    make_classic_problem,
    make_maximized_problem,
    make_sweep_tables,
)

# seaborn imports ipywidgets, whose version 7 warns as it loads.
pytestmark = pytest.mark.filterwarnings("error", "ignore:Parsing dates:DeprecationWarning")


@pytest.fixture(scope="module")
def result():
    classic_problem = make_classic_problem()
    return aco.solve(classic_problem, iterations=8, seed=0, record=True)


def test_convergence_shows_history_and_optimum(result):
    curves = get_lines(draw_plot(plot.convergence, result))
    assert list(curves["best so far"].get_ydata()) == list(result.history["best"])
    assert list(curves["iteration's mean"].get_ydata()) == list(result.history["mean"])
    assert curves[f"optimum {result.optimum:.6g}"].get_ydata()[0] == result.optimum


def test_bands_count_failures():
    table, history = make_sweep_tables()
    curves = get_lines(draw_plot(plot.bands, history, x="routes"))
    for (rule, ants), costs in table.groupby(["rule", "ants"])["cost"]:
        failed = f" ({np.isinf(costs).sum()} of 5 failed)" if ants == 1 else ""
        curve = curves[f"{plot.theme.format_literal(rule)}, ants = {ants}{failed}"]
        assert tuple(curve.get_xydata()[-1]) == (4 * ants, np.median(costs))
    assert len(draw_plot(plot.bands, history, "gap", "elapsed", hue="ants").lines) == 2
    with pytest.raises(ValueError, match="history=True"):
        plot.bands(table)


def test_time_to_target_counts_every_run():
    table, history = make_sweep_tables()
    ax = draw_plot(plot.time_to_target, history, gap=0.6, hue="ants")
    reached = (table["gap"] <= 0.6).groupby(table["ants"]).mean()
    assert [line.get_ydata()[-1] for line in ax.lines] == list(reached)


def test_curves_have_distinct_colors_and_labels(result):
    sweep_tables = make_sweep_tables()
    worse = aco.solve(result.problem, beta=0, ants=200, iterations=20, seed=0)
    ax = draw_plot(plot.convergence, result)
    plot.convergence(worse, ax=ax)
    plot.convergence(result, label="again", color="red", ax=ax)
    plot.bands(sweep_tables[1].query("ants == 60"), hue=[], label="many", ax=ax)
    curves = get_lines(ax)
    assert list(curves) == ["run 1", f"optimum {result.optimum:.6g}", "run 2", "again", "many"]
    assert len({line.get_color() for line in ax.lines} - {plot.theme.OPTIMUM}) >= 3
    assert ax.get_ylim()[1] > np.nanmax(curves["run 2"].get_ydata()) > result.cost


@pytest.mark.parametrize(("maximize", "gap"), [(False, -0.25), (True, 0.25)])
def test_band_gap_equals_table_gap_beyond_best_known(maximize, gap):
    problem = aco.custom.problem(
        lambda ant: 3, (1, 1), maximize=maximize, compiled=False, optimum=4
    )
    table, history = aco.sweep(problem, 2, iterations=2, history=True)
    curve = plot.bands(history, "gap", ax=Figure().subplots()).lines[0].get_ydata()
    assert {*table["gap"], *curve} == {gap}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"preset": "classroom"}, ["curve 1", "curve 2"]),
        ({}, ["large-neighbourhood search", "curve 2 (large-neighbourhood search)"]),
    ],
)
def test_bands_that_share_axes_are_numbered(options, expected):
    problem = aco.grid.problem("u_trap", **options)
    ax = Figure().subplots()
    for seed in range(2):
        plot.stagnation(aco.solve(problem, iterations=3, seed=seed), ax=ax)
    assert [text.get_text() for text in ax.get_legend().texts] == expected


@pytest.mark.parametrize("y", ["branching_factor", "solution_distance", "best"])
def test_curves_show_diagnostics_against_cpu_time(y):
    options = {"alpha": lambda t: 1 + t / 10, "iterations": 6, "diagnostics": True}
    problem = aco.tsp.problem("random30", local_search=False)
    result = aco.solve(problem, seed=0, **options)
    _, history = aco.sweep(problem, 1, history=True, **options)
    for source, table in (result, result.history), (history, history):
        # Iterations that the CPU clock does not resolve share one x value.
        expected = table.groupby("cpu_seconds")[y].last()
        for function in plot.convergence, plot.bands:
            ax = draw_plot(function, source, x="cpu_seconds", y=y)
            assert dict(ax.lines[0].get_xydata()) == expected.to_dict()
            assert ax.get_xlabel() == "CPU seconds"


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (plot.convergence, {"x": "cpu_seconds"}),
        (plot.convergence, {"y": "branching_factor"}),
        (plot.bands, {"y": "solution_distance"}),
        (plot.stagnation, {"x": "cpu_seconds"}),
        (plot.time_to_target, {"x": "cpu_seconds"}),
    ],
)
def test_unrecorded_diagnostics_are_rejected(function, options, result):
    for source in result, make_sweep_tables()[1]:
        with pytest.raises(ValueError, match="diagnostics=True"):
            function(source, **options)


def test_band_starts_when_every_seed_has_reported():
    history = make_sweep_tables()[1].query("ants == 60 and rule == '_x'")
    history = history.assign(elapsed=history["iteration"] + history["seed"] / 2)
    ax = draw_plot(plot.bands, history, x="elapsed")
    assert ax.lines[0].get_xdata()[0] == 3  # the first iteration of seed 4
    assert ax.patches[0].get_xy()[:, 1].max() <= history["best"].max()


def test_bands_of_one_maximized_result_show_its_gap():
    result = aco.solve(make_maximized_problem(), ants=5, iterations=3, seed=0)
    assert draw_plot(plot.bands, result, "gap").lines[0].get_ydata()[-1] == pytest.approx(
        result.gap
    )


def test_bands_compare_colonies_and_functions_by_evaluations():
    def search_randomly(problem, evaluate, rng):
        while True:
            evaluate(rng.permutation(30))

    problem = aco.tsp.problem("random30", local_search=False)
    methods = {"ants": {"ants": 10}, "random": search_randomly}
    _, history = aco.sweep(problem, 2, methods=methods, routes=50, history=True)
    ax = aco.plot.bands(history, ax=Figure().subplots())
    assert [line.get_xdata()[-1] for line in ax.lines[:2]] == [50, 50]
