"""Problems, tables and drawing helpers for the tests of history plots and sweep plots."""

from functools import cache

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import aco

INVALID_MATHTEXT = r"$\nonsense{$"  # mathtext would raise on drawing it


def draw_plot(function, *arguments, **options):
    figure, before = Figure(dpi=30), dict(matplotlib.rcParams.items())
    ax = figure.add_subplot()
    assert function(*arguments, ax=ax, **options) is ax
    FigureCanvasAgg(figure).draw()
    assert dict(matplotlib.rcParams.items()) == before
    return ax


def get_lines(ax):
    return {line.get_label(): line for line in ax.lines}


def get_texts(ax):
    texts = [*ax.texts, *ax.get_xticklabels(), *ax.get_yticklabels()]
    return [text.get_text() for text in texts]


@cache
def make_classic_problem():
    return aco.grid.problem(
        aco.grid.load("u_trap").replace(name=INVALID_MATHTEXT), preset="classic"
    )


@cache
def make_sweep_tables():
    """Some runs fail with one ant, and none with 60."""
    rules = {INVALID_MATHTEXT: "as", "_x": "mmas"}
    return aco.sweep(
        make_classic_problem(), 5, rule=rules, ants=[1, 60], iterations=4, history=True
    )


def choose_columns(ant, profits):
    """The last column is best, at 10 for each row. Column 0 in the first row is infeasible."""
    chosen = [ant.choose(row, np.ones(len(profits), bool)) for row in range(6)]
    return profits[chosen].sum() if chosen[0] else -np.inf


@cache
def make_maximized_problem():
    profits = np.array([1.0, 2, 4, 10])
    return aco.custom.problem(
        choose_columns, (6, 4), (profits,), maximize=True, compiled=False, optimum=60
    )
