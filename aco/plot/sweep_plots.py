"""Plots of a sweep's table. Each one shows the failed runs."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter
from matplotlib.typing import ColorType, LineStyleType

from aco.experiments import ranking, schema
from aco.experiments.schema import Columns
from aco.experiments.statistics import summary
from aco.plot import theme

MAX_ANNOTATED_CELLS = 150  # a larger heatmap annotates only the cells with an infinite mean


def heatmap(
    table: pd.DataFrame,
    x: str = "beta",
    y: str = "alpha",
    value: str | None = None,
    *,
    maximize: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean for each pair of values of two parameters. A darker cell is worse.

    The mean is over seeds and any other parameters. A cell with failed runs counts them. Minimized
    costs and gaps are colored on a square-root scale, which separates the good settings.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    x, y : str, default "beta" and "alpha"
        The parameters on the two axes.
    value : str, optional
        The column to average; by default "cost" or the first outcome, or "gap" over several
        problems.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If a cell has several problems and `value` is not a fraction, a column is missing or not
        numeric, the table does not determine `maximize`, or it mixes relative gaps with
        the absolute ones of an optimum of 0.
    """
    pools_problems = len(schema.resolve_group_columns(table, [y, x], "cost")) > 2
    default_value = "gap" if pools_problems and "gap" in table else None
    value = schema.resolve_value_column(table, value or default_value)
    as_percent = schema.check_unit(table, value) == "fraction"
    if pools_problems and not as_percent:
        raise ValueError(
            f"value={value!r} has a unit, so it cannot be averaged over several problems: plot "
            "each problem separately, or a relative gap"
        )
    cells = summary(table, value, [y, x], maximize=maximize)
    is_maximized = ranking.get_objective_sign(table, value, maximize) < 0
    template = "{:.1%}" if as_percent else "{:.1f}" if cells["mean"].min() >= 100 else "{:.3g}"
    failure_texts = cells["failures"].astype(str) + "/" + cells["runs"].astype(str) + "\nfailed"
    cells["text"] = cells["mean"].map(template.format).mask(cells["failures"] > 0, failure_texts)
    texts = cells.pivot(index=y, columns=x, values="text")[::-1]
    means = cells.pivot(index=y, columns=x, values="mean")[::-1]
    is_infinite = np.isinf(means.to_numpy())
    means = means.rename(
        index=schema.make_exact_labels(cells[y]), columns=schema.make_exact_labels(cells[x])
    )
    means = means.mask(is_infinite).rename(index=theme.format_literal, columns=theme.format_literal)

    ax = theme.prepare_axes(ax)
    low, high = (0, 1) if means.isna().all(axis=None) else (means.min().min(), means.max().max())
    colors = [theme.FLOOR, theme.ORANGE, theme.VERMILION]
    sns.heatmap(
        means,
        vmin=low,
        vmax=high,
        norm=PowerNorm(0.5 if value in ("cost", "gap") and not is_maximized else 1, low, high),
        cmap=sns.blend_palette(colors[::-1] if is_maximized else colors, as_cmap=True),
        cbar_kws={"format": PercentFormatter(1) if as_percent else None},
        linewidths=1,
        ax=ax,
    )
    ax.set_facecolor(theme.GHOST)  # visible in cells without a finite mean
    size = "medium" if len(means.columns) <= 7 else "small"
    is_annotated = texts.notna() & (is_infinite | (means.size <= MAX_ANNOTATED_CELLS))
    for row, column in np.argwhere(is_annotated):
        text = texts.iat[row, column]
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size, color="k")
    ax.tick_params(labelrotation=0, length=0)
    title = f"mean {_get_value_title(table, value, maximize)}"
    title = theme.append_algorithms(title, table.get("algorithm", ()), "\n")
    return theme.set_labels(ax, theme.get_column_label(x), theme.get_column_label(y), title)


def sensitivity(
    table: pd.DataFrame,
    x: str | None = None,
    value: str | None = None,
    hue: Columns = None,
    *,
    maximize: bool | None = None,
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean and its 95% confidence interval at each value of one parameter.

    The values are evenly spaced. Where runs failed, their count replaces the mean.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    x : str, optional
        The parameter on the x axis; by default the last one that varies.
    value : str, optional
        The column to average; by default "cost", or else the first outcome.
    hue : str or list of str, optional
        The columns whose groups get a line each; by default the other parameters that vary.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.
    label : str, optional
        A prefix for the names in the legend.
    color : color, optional
        The color of every line. By default each has its own.
    linestyle : str or tuple, optional
        The matplotlib style of every line. By default each has its own.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If a column is missing or not numeric, the table does not determine `maximize`, or it mixes
        relative gaps with the absolute ones of an optimum of 0.
    """
    value = schema.resolve_value_column(table, value)
    as_percent = schema.check_unit(table, value) == "fraction"
    x = x or (schema.find_varied_parameters(table) or ["seed"])[-1]
    hue = schema.resolve_group_columns(table, hue, value, beside=x)
    points = summary(table, value, [*hue, x], maximize=maximize)
    ax = theme.prepare_axes(ax)
    labels = schema.make_exact_labels(points[x])
    sorted_levels = points[x].sort_values() if points[x].dtype.kind in "iuf" else points[x]
    # Categories that are already on the axis keep their positions.
    ax.xaxis.update_units(
        [theme.format_literal(labels.get(level, level)) for level in sorted_levels]
    )
    tick_labels = [theme.format_literal(labels.get(level, level)) for level in points[x]]
    points["_position"] = ax.xaxis.convert_units(tick_labels)
    runs_by_levels = {str(levels): runs for levels, runs in schema.label_groups(table, hue)}
    for line_index, (levels, line) in enumerate(schema.label_groups(points, hue)):
        line = line.sort_values("_position")
        style = theme.get_series_style(ax, color, linestyle=linestyle)
        style.setdefault("marker", "o")
        algorithms = runs_by_levels[str(levels)].get("algorithm", ())
        name = theme.append_algorithms(theme.format_group_label(hue, levels, label), algorithms)
        means = line["mean"].mask(np.isinf(line["mean"]))
        errors = line["ci_high"] - means
        _, caps, _ = ax.errorbar(line["_position"], means, errors, capsize=3, label=name, **style)
        for cap in caps:  # they inherit the gid, and would count as series
            cap.set_gid("")
        for point in line[means.isna()].to_dict("records"):
            failure_text = f"{point['failures']}/{point['runs']} failed"
            ax.annotate(
                failure_text if point["failures"] else str(point["mean"]),
                xy=(point["_position"], 1),
                xycoords=ax.get_xaxis_transform(),
                xytext=(0, -1.2 * (line_index + 1)),
                textcoords="offset fontsize",
                ha="center",
                color=style["color"],
            )
    ax.set_xlim(-0.4, len(ax.get_xticks()) - 0.6)
    theme.add_legend(ax)
    y_label = f"mean {_get_value_title(table, value, maximize)}"
    return theme.set_labels(ax, theme.get_column_label(x), y_label, percent=as_percent)


def distribution(
    table: pd.DataFrame,
    value: str | None = None,
    by: Columns = None,
    *,
    maximize: bool | None = None,
    color: ColorType | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a dot for each run of each setting, over its median and interquartile range.

    A setting's label counts its failed runs. They rank last, so a box may extend off the Axes.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    value : str, optional
        The column to plot; by default "cost", or else the first outcome.
    by : str or list of str, optional
        The columns to group by; by default the parameters that vary.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.
    color : color, optional
        The color of the dots. The default is the line cycle's first.
    ax : Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    Axes
        The Axes with the plot.

    Raises
    ------
    ValueError
        If a column is missing or not numeric, the table does not determine `maximize`, or it mixes
        relative gaps with the absolute ones of an optimum of 0.
    """
    value = schema.resolve_value_column(table, value)
    as_percent = schema.check_unit(table, value) == "fraction"
    by = schema.resolve_group_columns(table, by, value)
    ax = theme.prepare_axes(ax)
    color = theme.get_series_style(ax, color)["color"]
    tick_labels = []
    for position, (levels, runs) in enumerate(schema.label_groups(table, by)):
        sign = ranking.get_objective_sign(runs, value, maximize)
        scores = ranking.compute_scores(runs, value, sign)
        tick_label = theme.format_group_label(by, levels)
        tick_label = theme.append_algorithms(tick_label, runs.get("algorithm", ()), "\n")
        for score, description in (np.inf, "failed"), (-np.inf, "infinite"):
            if run_count := np.sum(scores == score):
                tick_label += f"\n{run_count} of {len(scores)} {description}"
        tick_labels.append(tick_label)
        finite_values = sign * scores[np.isfinite(scores)]
        # seaborn's own jitter would use numpy's global generator.
        jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(finite_values))
        sns.scatterplot(
            x=finite_values, y=position + jitter, color=color, alpha=0.7, zorder=3, ax=ax
        )
        low, median, high = sign * ranking.compute_quartiles(scores)
        corner_y = position + np.array([-0.3, 0.3, 0.3, -0.3])
        theme.fill_polygon(
            ax, np.column_stack([[low, low, high, high], corner_y]), color=theme.WATER
        )
        ax.vlines(median, corner_y[0], corner_y[1], theme.BEST, lw=theme.LINE_WIDTH, zorder=4)
    ax.set_yticks(range(len(tick_labels)), tick_labels)
    ax.set_ylim(len(tick_labels) - 0.5, -0.5)
    if as_percent:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return theme.set_labels(ax, _get_value_title(table, value, maximize))


def _get_value_title(table: pd.DataFrame, value: str, maximize: bool | None) -> str:
    is_maximized_cost = value == "cost" and ranking.get_objective_sign(table, value, maximize) < 0
    return "value" if is_maximized_cost else theme.get_column_label(value)
