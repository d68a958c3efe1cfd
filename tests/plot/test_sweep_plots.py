import numpy as np
import pytest

import aco
from aco import plot
from tests.plot.sweep_helpers import (
    draw_plot,
    get_lines,
    get_texts,
    make_classic_problem,
    make_maximized_problem,
    make_sweep_tables,
)

# seaborn imports ipywidgets, whose version 7 warns as it loads.
pytestmark = pytest.mark.filterwarnings("error", "ignore:Parsing dates:DeprecationWarning")


@pytest.mark.parametrize("only_failures", [False, True])
def test_statistical_plots_show_failures(only_failures):
    sweep_tables = make_sweep_tables()
    table = sweep_tables[0].query("cost == inf") if only_failures else sweep_tables[0]
    for ax in (
        draw_plot(plot.heatmap, table, "rule", "ants", "gap"),
        draw_plot(plot.sensitivity, table, "ants"),
        draw_plot(plot.distribution, table),
    ):
        assert any("failed" in text.get_text() for text in [*ax.texts, *ax.get_yticklabels()])


def test_heatmap_and_sensitivity_show_means():
    table = aco.sweep(
        lambda alpha, beta, seed: 10 * alpha + beta + seed, 3, alpha=[1, 0], beta=[2, 0]
    )
    assert draw_plot(plot.heatmap, table).collections[0].get_array().tolist() == [[11, 13], [1, 3]]
    assert list(draw_plot(plot.sensitivity, table, "beta").lines[0].get_ydata()) == [11, 13]


def test_costs_are_not_pooled_over_problems():
    classic_problem = make_classic_problem()
    small = aco.grid.problem(aco.grid.Map(np.zeros((4, 4)), (0, 0), (3, 3)), preset="classic")
    problems = {"small": small, "large": classic_problem.replace(preset="classroom")}
    table, history = aco.sweep(problems, 2, alpha=[0, 1], beta=[1, 2], iterations=2, history=True)
    expected_labels = [f"{name}, α = {alpha}" for name in problems for alpha in (0, 1)]
    assert list(get_lines(draw_plot(plot.bands, history, hue="alpha"))) == expected_labels
    assert list(get_lines(draw_plot(plot.bands, history, "gap", hue="alpha"))) == ["α = 0", "α = 1"]
    ticks = draw_plot(plot.distribution, table, by="alpha").get_yticklabels()
    assert [tick.get_text() for tick in ticks] == expected_labels
    assert len(draw_plot(plot.sensitivity, table, "beta", hue="alpha").containers) == 4
    gaps = table.pivot_table("gap", "alpha", "beta")[::-1].to_numpy()
    assert np.allclose(draw_plot(plot.heatmap, table).collections[0].get_array(), gaps)
    with pytest.raises(ValueError, match="several problems"):
        plot.heatmap(table, value="cost")


def test_higher_is_better_in_every_figure():
    maximized_problem = make_maximized_problem()
    table, history = aco.sweep(
        maximized_problem, 9, ants=[1, 20], alpha=[1], iterations=2, history=True
    )
    assert np.isinf(history["best"]).any()
    medians = table.groupby("ants")["cost"].median()
    assert [line.get_ydata()[-1] for line in draw_plot(plot.bands, history).lines[:2]] == list(
        medians
    )
    gaps = [line.get_ydata()[-1] for line in draw_plot(plot.bands, history, "gap").lines]
    assert gaps == pytest.approx(list(1 - medians / 60))
    reached = (table["cost"] >= 35).groupby(table["ants"]).mean()
    assert [
        line.get_ydata()[-1] for line in draw_plot(plot.time_to_target, history, 35).lines
    ] == list(reached)
    assert list(aco.summary(table)["best"]) == list(table.groupby("ants")["cost"].max())
    assert list(aco.compare(table)["better"]) == [20]
    assert draw_plot(plot.distribution, table).get_xlabel() == "value"
    assert draw_plot(plot.heatmap, table, "ants").collections[0].cmap(1.0) == (1, 1, 1, 1)


def test_plots_count_failures_in_seconds():
    sweep_tables = make_sweep_tables()
    table = sweep_tables[0]
    for ax in (
        draw_plot(plot.heatmap, table, "rule", "ants", "seconds"),
        draw_plot(plot.sensitivity, table, "ants", "seconds"),
        draw_plot(plot.distribution, table, "seconds"),
    ):
        assert any("failed" in text for text in get_texts(ax))
    assert any(
        "failed" in label for label in get_lines(draw_plot(plot.bands, sweep_tables[1], "elapsed"))
    )


def test_plots_require_maximize_for_unknown_direction():
    maximized_problem = make_maximized_problem()
    tables = aco.sweep(
        maximized_problem, 9, alpha=[1], beta=[1, 2], ants=5, iterations=2, history=True
    )
    for function, table, arguments in [
        (plot.heatmap, tables[0], ()),
        (plot.sensitivity, tables[0], ()),
        (plot.distribution, tables[0], ()),
        (plot.bands, tables[1], ()),
        (plot.bands, tables[1], ("gap",)),
        (plot.time_to_target, tables[1], (35,)),
    ]:
        stripped = table.drop(columns="about")
        stripped.attrs = {}
        with pytest.raises(ValueError, match="maximize="):
            draw_plot(function, stripped, *arguments)
        expected = draw_plot(function, table, *arguments)
        actual = draw_plot(function, stripped, *arguments, maximize=True)
        assert get_texts(actual) == get_texts(expected)
        for actual_line, expected_line in zip(actual.lines, expected.lines, strict=True):
            np.testing.assert_array_equal(actual_line.get_xydata(), expected_line.get_xydata())


def test_plots_separate_close_levels_and_do_not_count_maximized_infinity_as_failed():
    levels = {"alpha": [1000001.0, 1000002.0], "beta": [1]}
    table = aco.sweep(lambda seed, alpha, beta: [np.inf, 1, 2][seed], 3, maximize=True, **levels)
    for function in (plot.heatmap, plot.sensitivity, plot.distribution):
        text = " ".join(get_texts(draw_plot(function, table)))
        assert "1000001" in text and "1000002" in text
        assert "inf" in text and "failed" not in text
