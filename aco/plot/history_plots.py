"""Curves over the course of a run: for one result, or aggregated over the seeds of a sweep."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cbook import pts_to_poststep
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType, LineStyleType

from aco.core.result import DIAGNOSTIC_NAMES, IterationStats, Result
from aco.core.settings import SCHEDULABLE_MAXIMA
from aco.core.types import FloatArray
from aco.core.validation import check_choice, check_float
from aco.experiments import ranking, schema
from aco.experiments.schema import Columns
from aco.plot import theme

if TYPE_CHECKING:  # the plot of one run does not need pandas
    import pandas as pd

X_COLUMNS = ("iteration", "routes", "elapsed", "cpu_seconds")
ITERATION_COLUMNS = ("iteration_best", "mean")  # drawn for a run that has its Axes to itself
MARKER_SPACING = 0.1  # as a fraction of the Axes' diagonal, if the line cycle has markers
BAND_POINT_COUNT = 500  # for each of a linear and a logarithmic x axis


class CurveGroup(NamedTuple):
    """The runs that one legend entry aggregates."""

    name: str
    algorithms: set[str]
    sign: int  # the objective sign
    curves: list[tuple[FloatArray, FloatArray]]  # each run's x values, ascending, and scores


def convergence(
    result: Result | pd.DataFrame,
    x: str = "iteration",
    *,
    y: str = "best",
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a run's best-so-far, iteration-best and mean cost, and the optimum if it is known.

    A run that has a `label`, `color` or `linestyle`, or shares its Axes with another, shows only
    its best-so-far cost.

    Parameters
    ----------
    result : Result or DataFrame
        From `aco.solve`. A sweep's history is drawn by `aco.plot.bands`.
    x : {"iteration", "routes", "elapsed", "cpu_seconds"}, default "iteration"
        The x axis: iterations, solutions constructed, seconds, or CPU seconds, which need
        ``diagnostics=True``.
    y : str, default "best"
        Any other column, such as "branching_factor" or "solution_distance", is drawn alone, by
        `aco.plot.bands`.
    label : str, optional
        The run's name in the legend. By default, runs that share an Axes are numbered.
    color : color, optional
        The line's color. The default is the first that the Axes does not have yet.
    linestyle : str or tuple, optional
        The line's matplotlib style. The default is the first that the Axes does not have yet.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If `x` or `y` is invalid, or is a diagnostic that the run did not record.
    """
    if not isinstance(result, Result) or y != "best":
        return bands(result, y, x, label=label, color=color, linestyle=linestyle, ax=ax)
    x = check_choice("x", x, X_COLUMNS)
    if x in DIAGNOSTIC_NAMES and not result.settings.diagnostics:
        raise _make_diagnostics_error(x)
    ax = theme.prepare_axes(ax)
    history = np.array(result.rows, [(name, float) for name in IterationStats._fields])
    for line in list(ax.lines):  # an earlier run on this Axes keeps only its best-so-far
        if line.get_label() in [theme.get_column_label(column) for column in ITERATION_COLUMNS]:
            line.remove()
            ax.relim()
    name = theme.assign_series_label(ax, label, "run")
    best_label = theme.append_algorithms(name or theme.get_column_label(y), [result.algorithm])
    style = theme.get_series_style(ax, color, theme.RUNS, linestyle)
    _draw_curve(ax, history[x], history[y], label=best_label, zorder=3, ds="steps-post", **style)
    if not name and color is None and linestyle is None:
        lines = []
        for column in ITERATION_COLUMNS:
            style = theme.get_series_style(ax, palette=(theme.ITERATION_BEST, theme.MEAN))
            style |= {"label": theme.get_column_label(column), "lw": 0.75 * style["lw"]}
            lines.append(_draw_curve(ax, history[x], history[column], **style))
        for line in lines:  # only the best-so-far counts as a series when runs are numbered
            line.set_gid("")
    if not result.champion and not name:
        ax.text(0.5, 0.5, "no ant arrived", transform=ax.transAxes, ha="center")
    _draw_optimum(ax, result.optimum)
    ax.update_datalim([(0, 0), (history[x].max(initial=0), 0)], updatey=False)
    ax.autoscale()
    _add_legend_with_margin(ax, result.maximize)
    return _label_axes(ax, x, "value" if result.maximize else "cost")


def _draw_curve(ax: Axes, x: FloatArray, y: FloatArray, **style: Any) -> Line2D:
    """Draw the finite points. One without a finite neighbour has no segment, so it gets a dot."""
    is_finite = np.isfinite(y)
    is_isolated = is_finite & (np.convolve(is_finite, [1, 1, 1])[1:-1] == 1)
    style["markevery"] = MARKER_SPACING if "marker" in style else is_isolated
    style.setdefault("marker", "." if is_isolated.any() else "")
    return ax.plot(x, np.where(is_finite, y, np.nan), **style)[0]


def _add_legend_with_margin(ax: Axes, is_below: bool) -> None:
    """Extend the y axis by a fifth, and put the legend in that margin."""
    low, high = ax.get_ylim()
    margin = (high - low) / 5
    ax.set_ylim((low - margin, high) if is_below else (low, high + margin))
    label_length = max(map(len, ax.get_legend_handles_labels()[1]))
    column_points = (0.6 * label_length + 4) * rcParams["font.size"]  # an estimate, with the handle
    theme.add_legend(
        ax,
        loc="lower right" if is_below else "upper right",
        ncols=2 if 72 * ax.bbox.width / ax.figure.dpi > 2 * column_points else 1,
        columnspacing=0.8,
    )


def bands(
    history: pd.DataFrame | Result,
    y: str = "best",
    x: str | None = None,
    hue: Columns = None,
    *,
    maximize: bool | None = None,
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the median and interquartile range over seeds, for each setting of a sweep.

    A curve starts where all of its runs have completed an iteration. A run without a feasible
    solution yet ranks last, so a band may extend off the Axes and a median may start late. A run
    that has stopped keeps its last value.

    Parameters
    ----------
    history : DataFrame or Result
        The second table of ``aco.sweep(..., history=True)``, or one run from `aco.solve`.
    y : str, default "best"
        A column of `history`, or "gap". Where the optimum is 0, the gap is the absolute error,
        which cannot share the Axes with relative gaps. "branching_factor" and "solution_distance"
        need ``diagnostics=True``.
    x : {"iteration", "routes", "elapsed", "cpu_seconds"}, optional
        The x axis: iterations, solutions constructed, seconds, or CPU seconds, which need
        ``diagnostics=True``. The default is "iteration", or "routes" if colonies are compared
        with function methods, whose iteration is a single evaluation.
    hue : str or list of str, optional
        The columns to group by; by default the parameters that vary.
    maximize : bool, optional
        Whether a higher `y` is better or, for the gap, a higher cost. By default the table's
        metadata decides.
    label : str, optional
        A prefix for the names in the legend.
    color : color, optional
        The color of every band. By default each has its own.
    linestyle : str or tuple, optional
        The matplotlib line style of every curve. By default each has its own.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If `history` is not a sweep's history, a column is missing or was not recorded, the gap is
        unknown, or the table does not determine `maximize`.
    """
    ant_counts = getattr(history, "ants", None)  # missing in the rows of a function method
    x = x or ("routes" if ant_counts is not None and ant_counts.isna().any() else "iteration")
    history = _resolve_history(history, x, y)
    groups = _group_curves(history, hue, x, y, label, maximize)
    ax = theme.prepare_axes(ax)
    for name, algorithms, sign, curves in groups:
        x_values = np.unique(np.concatenate([run_x for run_x, _ in curves]))
        x_values = x_values[x_values >= max(run_x[0] for run_x, _ in curves)]
        ranks = [space(1, len(x_values), BAND_POINT_COUNT) for space in (np.linspace, np.geomspace)]
        x_values = x_values[np.unique(np.round(ranks)).astype(int) - 1]
        # Each run's latest score at each x value.
        scores = np.array([run[run_x.searchsorted(x_values, "right") - 1] for run_x, run in curves])
        low, median, high = sign * ranking.compute_quartiles(scores)
        name = name or theme.assign_series_label(ax, None, "curve")
        name = theme.append_algorithms(name, algorithms)
        if failure_count := np.sum(scores[:, -1] == np.inf):
            name += f" ({failure_count} of {len(curves)} failed)"
        style = theme.get_series_style(ax, color, linestyle=linestyle)
        drawstyle = "steps-post" if y in ("best", "gap") else "default"
        _draw_curve(ax, x_values, median, label=name, ds=drawstyle, **style)
        if drawstyle == "steps-post":
            x_values, low, high = pts_to_poststep(x_values, low, high)
        outline = np.column_stack([np.append(x_values, x_values[::-1]), np.append(low, high[::-1])])
        theme.fill_polygon(ax, outline, color=style["color"], alpha=0.2)
    if y in schema.COST_COLUMNS and "optimum" in history and history["optimum"].nunique() == 1:
        _draw_optimum(ax, history["optimum"].max())
    theme.add_legend(ax)
    return _label_axes(ax, x, y, schema.check_unit(history, y) == "fraction")


def stagnation(
    source: Result | pd.DataFrame,
    x: str = "iteration",
    hue: Columns = None,
    *,
    maximize: bool | None = None,
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the edge overlap: the fraction of moves that are in the previous iteration-best.

    Parameters
    ----------
    source : Result or DataFrame
        A run from `aco.solve`, or the second table of ``aco.sweep(..., history=True)``.
    x : {"iteration", "routes", "elapsed", "cpu_seconds"}, default "iteration"
        The x axis: iterations, solutions constructed, seconds, or CPU seconds, which need
        ``diagnostics=True``.
    hue : str or list of str, optional
        The columns of a history to group by; by default the parameters that vary.
    maximize : bool, optional
        If True, a failed run counts as the lowest overlap. By default it counts as the highest.
    label : str, optional
        A prefix for the names in the legend.
    color : color, optional
        The color of every curve. By default each has its own.
    linestyle : str or tuple, optional
        The matplotlib line style of every curve. By default each has its own.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If `source` is a table other than a history, or `x` or `hue` is invalid.
    """
    ax = bands(
        source,
        "stagnation",
        x,
        hue,
        maximize=maximize,
        label=label,
        color=color,
        linestyle=linestyle,
        ax=ax,
    )
    ax.set_ylim(0, 1.02)
    return ax


def time_to_target(
    history: pd.DataFrame | Result,
    target: float | None = None,
    x: str = "elapsed",
    hue: Columns = None,
    *,
    maximize: bool | None = None,
    gap: float = 0.0,
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the run-time distribution: the fraction of runs that have reached a cost or a gap.

    Parameters
    ----------
    history : DataFrame or Result
        The second table of ``aco.sweep(..., history=True)``, or one run from `aco.solve`.
    target : float, optional
        The cost to reach. By default `gap` is used instead.
    x : {"elapsed", "cpu_seconds", "iteration", "routes"}, default "elapsed"
        The x axis: seconds, CPU seconds, which need ``diagnostics=True``, iterations, or solutions
        constructed.
    hue : str or list of str, optional
        The columns to group by; by default the parameters that vary.
    maximize : bool, optional
        Whether a higher cost is better. By default the table's metadata decides.
    gap : float, default 0
        The gap to reach, as a fraction of the optimum or, if that is 0, as an absolute error.
    label : str, optional
        A prefix for the names in the legend.
    color : color, optional
        The color of every curve. By default each has its own.
    linestyle : str or tuple, optional
        The matplotlib line style of every curve. By default each has its own.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If `history` is not a sweep's history, `gap` is negative, neither a target nor
        the optimum is known, or the table does not determine `maximize`.
    """
    y = "gap" if target is None else "best"
    threshold = (
        check_float("gap", gap) if target is None else check_float("target", target, -np.inf)
    )
    history = _resolve_history(history, x, y)
    groups = _group_curves(history, hue, x, y, label, maximize)
    ax = theme.prepare_axes(ax)
    for name, algorithms, sign, curves in groups:
        max_score = sign * threshold + 1e-9 * abs(target or 1)
        hits = (run_x[scores <= max_score] for run_x, scores in curves)
        times = sorted(hit[0] for hit in hits if len(hit))
        fractions = np.append(np.arange(len(times) + 1), len(times)) / len(curves)
        x_values = [0, *times, max(run_x[-1] for run_x, _ in curves)]
        name = f"{theme.append_algorithms(name, algorithms)} ({len(times)} of {len(curves)})"
        style = theme.get_series_style(ax, color, linestyle=linestyle)
        ax.step(x_values, fractions, where="post", label=name, **style)
    ax.set_ylim(-0.02, 1.02)
    theme.add_legend(ax)
    margin = f"{100 * gap:g}%" if schema.check_unit(history, y) == "fraction" else f"{gap:g}"
    goal = f"within {margin} of the optimum" if target is None else f"that reached {target:g}"
    return theme.set_labels(ax, theme.get_column_label(x), f"runs {goal}", percent=True)


def _resolve_history(source: pd.DataFrame | Result, x: str, y: str) -> pd.DataFrame:
    """Return `source` as a sweep's history, after checking that it has the columns `x` and `y`."""
    check_choice("x", x, X_COLUMNS)
    history = _convert_to_history(source) if isinstance(source, Result) else source
    schema.check_columns(history, None)
    if "iteration" not in history:
        raise ValueError("this needs the history: `table, history = aco.sweep(..., history=True)`")
    for name in x, y:
        if name in DIAGNOSTIC_NAMES and (name not in history or history[name].isna().any()):
            raise _make_diagnostics_error(name)
    schema.check_columns(history, [x, "optimum" if y == "gap" else y])
    schema.check_unit(history, y)
    return history


def _convert_to_history(result: Result) -> pd.DataFrame:
    """Return the history that a sweep of this one run would have, without the parameters."""
    history = result.history.rename(columns={name: f"{name}_used" for name in SCHEDULABLE_MAXIMA})
    history.insert(0, "seed", result.seed)  # a column before it would count as a parameter
    return history.assign(
        optimum=np.nan if result.optimum is None else result.optimum,
        algorithm=result.algorithm,
        about=json.dumps({"maximize": ["cost"] if result.maximize else []}),
    )


def _make_diagnostics_error(column: str) -> ValueError:
    return ValueError(f"{column!r} was not recorded: solve or sweep with diagnostics=True")


def _group_curves(
    history: pd.DataFrame, hue: Columns, x: str, y: str, label: str | None, maximize: bool | None
) -> list[CurveGroup]:
    by = schema.resolve_group_columns(history, hue, y)
    pooled_parameters = [] if hue is None else schema.find_varied_parameters(history, beside=by)
    if y == "gap":
        history = _add_gap_column(history, maximize)
        maximize = False  # the argument describes the cost; a lower gap is always better
    groups = []
    for levels, rows in schema.label_groups(history, by):
        sign = ranking.get_objective_sign(rows, y, maximize)
        x_values = rows[x].to_numpy()
        scores = ranking.compute_scores(rows, y, sign)
        run_indices = rows.groupby([*pooled_parameters, "seed"], dropna=False).indices.values()
        sorted_indices = [indices[x_values[indices].argsort()] for indices in run_indices]
        curves = [(x_values[indices], scores[indices]) for indices in sorted_indices]
        name = theme.format_group_label(by, levels, label)
        algorithms = {*rows.get("algorithm", ())}
        groups.append(CurveGroup(name=name, algorithms=algorithms, sign=sign, curves=curves))
    return groups


def _add_gap_column(history: pd.DataFrame, maximize: bool | None) -> pd.DataFrame:
    """Return a copy of `history` with the gap of each best-so-far cost, as in `Result.gap`."""
    if (history["optimum"].isna() & np.isfinite(history["best"])).any():
        raise ValueError("a problem here has no known optimum, and so no gap: use the cost")
    history = history.reset_index(drop=True)
    excess = history["best"] - history["optimum"]  # signed: a run may beat a best known value
    for _, rows in schema.group_runs(history, ["about"] if "about" in history else []):
        excess[rows.index] *= ranking.get_objective_sign(rows, "best", maximize)
    return history.assign(
        gap=(excess / history["optimum"].abs().replace(0, 1)).mask(excess == 0, 0)
    )


def _draw_optimum(ax: Axes, optimum: float | None) -> None:
    if optimum is not None:
        width = 0.6 * rcParams["lines.linewidth"]
        label = f"optimum {optimum:.6g}"
        ax.axhline(optimum, color=theme.OPTIMUM, ls=(0, (12, 4)), lw=width, zorder=1, label=label)


def _label_axes(ax: Axes, x: str, y: str, as_percent: bool = False) -> Axes:
    theme.limit_ticks(ax.xaxis, 6, integer=x in ("iteration", "routes"))
    return theme.set_labels(
        ax, theme.get_column_label(x), theme.get_column_label(y), percent=as_percent
    )
