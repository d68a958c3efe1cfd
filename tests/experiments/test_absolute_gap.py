"""With an optimum of 0 the gap is an absolute error: not a percentage, and not poolable."""

import pandas as pd
import pytest

import aco
from aco import plot
from aco.experiments import tabulate
from tests.plot.sweep_helpers import draw_plot, get_texts


def sweep_constant_cost(**optima):
    """Sweep a problem with the cost 3 for each name and optimum."""
    problems = {
        name: aco.custom.problem(lambda ant: 3, (1, 1), compiled=False, optimum=optimum)
        for name, optimum in optima.items()
    }
    return aco.sweep(problems, 2, alpha=[0, 1], beta=1, ants=1, iterations=2, history=True)


def iter_gap_plot_calls(table, history):
    yield lambda: draw_plot(plot.bands, history, "gap")
    yield lambda: draw_plot(plot.heatmap, table, value="gap")
    yield lambda: draw_plot(plot.sensitivity, table, "alpha", "gap")
    yield lambda: draw_plot(plot.distribution, table, "gap")


@pytest.mark.parametrize(("optimum", "expected"), [(0, "3.00 ± 0.00 *"), (2, "50.00% ± 0.00% *")])
def test_tabulate_formats_gap_in_its_unit(optimum, expected):
    table, _ = sweep_constant_cost(only=optimum)
    for runs in (table, table[["alpha", "seed", "gap"]]):
        assert list(tabulate(runs, "gap")["gap"]) == [expected] * 2


@pytest.mark.parametrize(("optimum", "expected"), [(0, False), (2, True)])
def test_plots_show_only_relative_gap_as_percentage(optimum, expected):
    for draw in iter_gap_plot_calls(*sweep_constant_cost(only=optimum)):
        for ax in draw().figure.axes:  # with the heatmap's colorbar
            assert any("%" in text for text in get_texts(ax)) == expected


def test_curves_use_absolute_gap():
    _, history = sweep_constant_cost(only=0)
    assert list(draw_plot(plot.bands, history, "gap").lines[0].get_ydata()) == [3, 3]
    for gap, expected in (2.5, 0), (3, 1):
        ax = draw_plot(plot.time_to_target, history, gap=gap)
        assert ax.lines[0].get_ydata()[-1] == expected
        assert ax.get_ylabel() == f"runs within {gap} of the optimum"


def test_statistics_separate_absolute_and_relative_gaps():
    table, _ = sweep_constant_cost(zero=0, two=2)
    assert list(aco.summary(table, "gap", by="alpha")["mean"]) == [3, 3, 0.5, 0.5]
    for by in ("alpha", "problem"):
        assert set(tabulate(table, "gap", by)["gap"]) == {"3.00 ± 0.00 *", "50.00% ± 0.00% *"}
    with pytest.raises(ValueError, match="cannot share a scale"):
        aco.compare(table, "problem", "gap")
    for runs in (table.drop(columns="problem"), table[["alpha", "seed", "gap"]]):
        with pytest.raises(ValueError, match="cannot share a scale"):
            aco.summary(runs, "gap", by="alpha")


def test_absolute_gaps_are_not_pooled_over_problems():
    table = pd.concat([sweep_constant_cost(first=0)[0], sweep_constant_cost(second=0)[0]])
    assert list(aco.summary(table, "gap", by="alpha")["runs"]) == [2] * 4


def test_plots_reject_mixed_gaps():
    table, history = sweep_constant_cost(zero=0, two=2)
    for draw in [
        *iter_gap_plot_calls(table, history),
        lambda: draw_plot(plot.time_to_target, history),
    ]:
        with pytest.raises(ValueError, match="cannot share a scale"):
            draw()
