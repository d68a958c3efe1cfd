"""Plots of the double bridge experiment."""

import numpy as np
from matplotlib.axes import Axes

from aco.bridge.simulation import FOOD, LONG, SHORT, Crossings
from aco.core.validation import check_float
from aco.plot import theme

BRANCH_COLORS = {SHORT: theme.SHORT, LONG: theme.LONG}


def bridge(run: Crossings, time: float | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the ants on the double bridge, with each branch's pheromone as its width.

    Parameters
    ----------
    run : Crossings
        The result of `aco.bridge.simulate`.
    time : float, optional
        Seconds since the start. The default is the end of the run.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on. The short branch is dotted until it opens.

    Raises
    ------
    ValueError
        If `time` is outside the run.
    """
    time = run.times[-1] if time is None else check_float("time", time, 0, run.times[-1])
    ax = theme.prepare_axes(ax)
    last_ant = run.times.searchsorted(time, "right") - 1
    tau = run.pheromone[last_ant].mean(axis=0)
    x = np.linspace(0, 1, 60)
    ratio = run.durations[LONG] / run.durations[SHORT]
    # These amplitudes make the arc lengths approximately proportional to the durations.
    amplitudes = {SHORT: -0.15, LONG: 0.15 + 0.55 * (ratio - 1) ** 0.75}
    for branch, name in _get_branch_names(run).items():
        ax.plot(
            x,
            amplitudes[branch] * np.sin(np.pi * x),
            linestyle=":" if branch == SHORT and last_ant < run.late else "-",
            color=BRANCH_COLORS[branch],
            alpha=0.6,
            lw=2 + 14 * tau[branch] / max(tau.sum(), 1),
            label=f"{name}: τ = {tau[branch]:.0f}",
        )
        progress = (time - run.times) / run.durations[branch]
        is_on_branch = (run.branches == branch) & (progress >= 0) & (progress < 1)
        ant_x = np.where(run.ends == FOOD, 1 - progress, progress)[is_on_branch]
        ax.plot(ant_x, amplitudes[branch] * np.sin(np.pi * ant_x), ".", color=theme.BLACK)
    ax.plot(0, 0, "s", color=theme.NEST, ms=14, mec=theme.BLACK, label="nest")
    ax.plot(1, 0, "*", color=theme.FOOD, ms=22, mec=theme.BLACK, label="food")
    ax.set(aspect="equal", adjustable="datalim", xmargin=0.1, ymargin=0.1, frame_on=False)
    ax.set(xticks=[], yticks=[])
    theme.add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=1, handletextpad=1.2)
    return theme.set_labels(ax, title=f"After {time:g} seconds")


def traffic(run: Crossings, window: int = 50, *, ax: Axes | None = None) -> Axes:
    """Plot the fraction of ants that choose each branch, as a moving average over time.

    Parameters
    ----------
    run : Crossings
        The result of `aco.bridge.simulate`.
    window : int, default 50
        The number of ants in the moving average.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on. If the short branch opens late, a dotted line marks that time.

    Raises
    ------
    ValueError
        If `window` is not a positive integer.
    """
    ax = theme.prepare_axes(ax)
    short_fraction = run.traffic(window)
    for branch, name in _get_branch_names(run).items():
        fraction = short_fraction if branch == SHORT else 1 - short_fraction
        style = theme.get_series_style(ax, palette=(theme.SHORT, theme.LONG))
        ax.plot(run.times, fraction, label=f"{name} branch", markevery=0.1, **style)
    if run.late:
        ax.axvline(run.times[run.late], ymax=0.86, color=theme.GREY, ls=":")
    ax.set(ylim=(-0.02, 1.18), yticks=np.linspace(0, 1, 6))
    theme.add_legend(ax, loc="upper center", ncols=2, borderaxespad=0)
    return theme.set_labels(ax, "seconds", "share of traffic", percent=True)


def _get_branch_names(run: Crossings) -> dict[int, str]:
    if run.durations[SHORT] == run.durations[LONG]:
        return {SHORT: "lower", LONG: "upper"}
    return {SHORT: "short", LONG: "long"}
