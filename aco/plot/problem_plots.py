"""Plots of a problem instance, with routes and pheromone."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.typing import ColorType, LineStyleType
from PIL import Image

from aco.core.generation import Generation
from aco.core.problem import Problem, Route
from aco.core.result import Result
from aco.core.validation import check_bool, check_int
from aco.grid import Map
from aco.io.writing import PathLike
from aco.plot import theme
from aco.plot.gif import write_gif
from aco.plot.renderers import MapRenderer, create_renderer
from aco.tsp import Cities


@runtime_checkable
class SupportsDraw(Protocol):
    """A problem that may have a user's function to draw a route."""

    @property
    def draw(self) -> Callable[[Axes, Route], object] | None:
        """The function ``draw(ax, route)``, or None."""


def world(
    subject: Map | Cities | Problem | Result,
    route: Route | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
    linestyle: LineStyleType | None = None,
    cell_lines: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot a problem instance, and optionally a route on it.

    Each further route on the same Axes gets its own colour, line style and label. A custom problem
    is drawn by its `draw` function or, without one, as the option chosen at each decision.

    Parameters
    ----------
    subject : Map, Cities, Problem or Result
        The instance, or a result whose problem is drawn.
    route : list, optional
        (row, column) cells, city indices, node labels or chosen columns. For a result, the default
        is its best-so-far route.
    label : str, optional
        The route's legend label. By default, several routes are numbered.
    color : color, optional
        The route's matplotlib colour. The default is the next unused one.
    linestyle : str or tuple, optional
        The route's matplotlib line style. The default is the next unused one.
    cell_lines : bool, default False
        Whether to draw the boundaries between a map's cells.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on.

    Raises
    ------
    TypeError
        If `subject` has any other type.
    ValueError
        If `cell_lines` is set and `subject` has no map, or if `label`, `color`, `linestyle` or
        `cell_lines` is set for a problem with a `draw` function.
    """
    algorithms = [subject.algorithm] if isinstance(subject, Result) and route is None else []
    if isinstance(subject, Result):
        route = subject.route if route is None else route
        subject = subject.problem
    ax = theme.prepare_axes(ax)
    if isinstance(subject, SupportsDraw) and subject.draw:
        if label is not None or color is not None or linestyle is not None or cell_lines:
            raise ValueError("label, color, linestyle and cell_lines do not apply with draw=")
        if route is not None and len(route):
            subject.draw(ax, route)
        return ax if ax.get_title() else theme.set_labels(ax, title=subject.name)
    renderer = create_renderer(ax, subject)
    renderer.draw_background()
    if check_bool("cell_lines", cell_lines):
        if not isinstance(renderer, MapRenderer):
            raise ValueError(f"cell_lines=True requires a map, not a {type(subject).__name__}")
        renderer.draw_cell_lines()
    if route is not None:
        label = theme.assign_series_label(ax, label, "route")
        # Widen the earlier routes, so that they stay visible where this one overlaps them.
        earlier_lines = theme.get_series_lines(ax)
        for line in earlier_lines:
            line.set_linewidth(line.get_linewidth() + renderer.scale * 3 / (len(earlier_lines) + 1))
        style = theme.get_series_style(ax, color, theme.RUNS, linestyle)
        style["lw"] *= 1.5
        # A legend omits "_", which becomes "route 1" if another route is added.
        style["label"] = theme.append_algorithms(label or "_", algorithms)
        renderer.draw_routes([route], **style)
        if label:
            theme.add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1))
    title = subject.name if label else theme.append_algorithms(subject.name, algorithms)
    return theme.set_labels(ax, title=title)


def pheromone(result: Result, iteration: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the pheromone after one iteration, under the best-so-far route.

    Parameters
    ----------
    result : Result
        The result of `aco.solve`.
    iteration : int, optional
        The iteration number, from 1. The default is the last; any other requires ``record=True``.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on. A colour bar is added beside it.

    Raises
    ------
    ValueError
        If `iteration` is out of range or was not recorded.
    """
    generation = result.generation(iteration)
    renderer = create_renderer(ax, generation.walks.problem)
    mappable, _ = renderer.draw_pheromone(generation, _make_norm([generation]))
    _set_iteration_title(renderer.ax, generation)
    theme.add_pheromone_colorbar(mappable, [renderer.ax])
    return renderer.ax


def snapshots(
    result: Result, iterations: Sequence[int] | None = None, *, ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """Plot the pheromone of several iterations side by side, on one colour scale.

    Parameters
    ----------
    result : Result
        The result of `aco.solve`. Any iteration but the last requires ``record=True``.
    iterations : sequence of int, optional
        1 to 20 iteration numbers, from 1. The default is up to 4, geometrically spaced from the
        first to the last.
    ax : sequence of matplotlib.axes.Axes, optional
        One Axes for each iteration. The default is a new pyplot figure.

    Returns
    -------
    list of matplotlib.axes.Axes
        The Axes drawn on, in the order of `iterations`.

    Raises
    ------
    ValueError
        If an iteration is out of range or was not recorded, if there are none or more than 20, or
        if `ax` has a different length.
    """
    if iterations is None:
        iterations = np.unique(np.geomspace(1, len(result.rows), 4).round()).astype(int).tolist()
    generations = [result.generation(iteration) for iteration in iterations]
    panels = theme.prepare_panels(ax, len(generations))
    norm = _make_norm(generations)
    for panel, generation in zip(panels, generations, strict=True):
        renderer = create_renderer(panel, generation.walks.problem)
        mappable, _ = renderer.draw_pheromone(generation, norm)
        _set_iteration_title(panel, generation, separator="\n")
    theme.add_pheromone_colorbar(mappable, panels)
    return panels


def routes(result: Result, iteration: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot every ant's route in one iteration, with the iteration-best highlighted.

    A cross marks the last node of each incomplete or infeasible route.

    Parameters
    ----------
    result : Result
        The result of `aco.solve`.
    iteration : int, optional
        The iteration number, from 1. The default is the last; any other requires ``record=True``.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on.

    Raises
    ------
    ValueError
        If `iteration` is out of range or was not recorded.
    """
    generation = result.generation(iteration)
    all_routes = generation.routes
    renderer = create_renderer(ax, generation.walks.problem)
    renderer.draw_background()
    if failed := list(compress(all_routes, np.isinf(generation.costs))):
        renderer.draw_routes(failed, lw=1, color=theme.DEAD, alpha=0.6)
        # The slice omits a closed tour's return to its first city.
        ends = [renderer.get_coordinates(route)[: len(route)][-1:] for route in failed]
        label = f"{len(failed)} died"
        renderer.draw_markers(np.concatenate(ends), "x", theme.DEAD, ms=8, mew=2, label=label)
    if generation.leader:
        feasible = list(compress(all_routes, np.isfinite(generation.costs)))
        label = f"{len(feasible)} arrived"
        renderer.draw_routes(feasible, lw=1, color=theme.ANT, alpha=0.6, label=label)
        label = f"best: {generation.iteration_best:.5g}"
        renderer.draw_routes(generation.leader.routes, lw=theme.LINE_WIDTH, label=label)
    theme.add_legend(renderer.ax, loc="upper left", bbox_to_anchor=(1, 1))
    title = theme.append_algorithms(f"Iteration {generation.iteration}", [result.algorithm])
    return theme.set_labels(renderer.ax, title=title)


def animate(
    result: Result, path: PathLike, *, every: int = 1, fps: float = 10, width: int = 560
) -> Path:
    """Save the pheromone and best-so-far route of a recorded run as a looping GIF.

    Parameters
    ----------
    result : Result
        The result of `aco.solve` with ``record=True``.
    path : str or path-like
        The output file, ending in ".gif". It is written atomically.
    every : int, default 1
        The number of iterations between frames. The last iteration is always included.
    fps : float, default 10
        Frames per second, from 0.01 to 50.
    width : int, default 560
        The width in pixels, from 100 to 4,000.

    Returns
    -------
    pathlib.Path
        `path`.

    Raises
    ------
    ValueError
        If the run was not recorded, an argument is out of range, or all frames together have more
        than 500 million pixels.
    """
    last_iteration = len(result.rows)
    iterations = [*range(1, last_iteration, check_int("every", every)), last_iteration]
    generations = [result.generation(iteration) for iteration in iterations]
    dpi = check_int("width", width, 100, 4000) / 5.6
    canvas = FigureCanvasAgg(Figure(figsize=(5.6, 4.6), dpi=dpi, layout="constrained"))
    frames = _render_frames(canvas, result, generations)
    return write_gif(path, frames, len(generations), canvas.get_width_height(), fps)


def _render_frames(
    canvas: FigureCanvasAgg, result: Result, generations: list[Generation]
) -> Iterator[Image.Image]:
    """Yield a paletted image of each iteration, blitted onto a cached background."""
    ax = canvas.figure.add_subplot()
    renderer = create_renderer(ax, result.problem)
    norm = _make_norm(generations)
    overlay_artists = [*ax.lines, *ax.texts, *ax.spines.values(), ax.title]
    frame_artists = renderer.draw_pheromone(generations[0], norm)
    _set_iteration_title(ax, generations[0])
    theme.add_pheromone_colorbar(frame_artists[0], [ax])
    for artist in (*overlay_artists, *frame_artists):
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(canvas.figure.bbox)
    palette = None
    for generation in generations:
        for artist in frame_artists:
            artist.remove()
        frame_artists = renderer.draw_pheromone(generation, norm)
        _set_iteration_title(ax, generation)
        canvas.restore_region(background)
        for artist in (*frame_artists, *overlay_artists):
            ax.draw_artist(artist)
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        # The first frame's palette serves all frames, since its colour bar has every colour.
        palette = palette or image.quantize(method=Image.Quantize.MAXCOVERAGE)
        yield image.quantize(palette=palette, dither=Image.Dither.NONE)


def _make_norm(generations: list[Generation]) -> PowerNorm:
    """Return the labs' colour scale, sqrt((τ − min τ) / max τ), over all `generations`."""
    max_tau = max(generation.pheromone.max(initial=0) for generation in generations)
    min_tau = min(generation.pheromone.min(initial=max_tau) for generation in generations)
    return PowerNorm(0.5, float(min_tau), float(min_tau + (max_tau or 1)))


def _set_iteration_title(ax: Axes, generation: Generation, separator: str = ": ") -> None:
    outcome = f"best {generation.best:.6g}" if generation.champion else "no ant has arrived"
    title = f"Iteration {generation.iteration}{separator}{outcome}"
    algorithms = [generation.walks.problem.algorithm]
    theme.set_labels(ax, title=theme.append_algorithms(title, algorithms, "\n"))
