"""The colours and styling helpers that figures and labs share.

Lines use the colour-blind-safe palette of Okabe and Ito (2008). Pheromone runs from pale to dark
blue, which contrasts with warm route colours and remains ordered in greyscale.
Sizes and fonts come from rcParams, as does the line cycle unless it is matplotlib's default.
Importing this module does not import matplotlib.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from aco.core.problem import DEFAULT_ALGORITHM
from aco.core.types import FloatArray
from aco.core.validation import check_int

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.typing import ColorType, LineStyleType

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
ORANGE = "#E69F00"
SKY = "#56B4E9"
BLACK = "#000000"
GREY = "#777777"
GHOST = "#AAAAAA"  # grid lines, missing values and the previous run's curve
PALETTE = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, BLACK, GREY)
SERIES = PALETTE[:-1]  # grey is reserved for reference lines

WALL = "#1A1A1A"
FLOOR = "#FFFFFF"
WATER = "#CDE7F7"
NEST = ORANGE
FOOD = GREEN
ANT = BLUE
DEAD = PINK
ROUTE = BEST = VERMILION  # the best-so-far route on a map, and its cost on a curve
RUNS = (BEST, BLUE, PINK, BLACK, SKY, ORANGE, GREEN)  # several routes, or their curves
ITERATION_BEST = BLUE
MEAN = SKY
OPTIMUM = "#6B6B6B"  # in no palette, and visible on a dark background too
SHORT = BLUE  # the branches of the double bridge
LONG = ORANGE
PHEROMONE = ("#FFFFF2", "#DDF1D5", "#A3DBC8", "#5DB9D0", "#3388BF", "#2F55A4")  # evenly spaced

LINE_WIDTH = 2.2  # of a highlighted route or a median's bar, in points
# Series differ in dash pattern as well as in colour, so that they remain distinct in greyscale.
NAMED_LINE_STYLES = ("-", "--", ":", "-.")
LINE_STYLES = (*NAMED_LINE_STYLES, (0, (4, 1, 1, 1, 1, 1)), (0, (8, 1.5)), (0, (1, 3)), (0, (3, 4)))
MAX_PANELS = 20

_COLUMN_LABELS = {
    "alpha": "α",
    "beta": "β",
    "rho": "ρ",
    "iteration": "iteration",
    "elapsed": "seconds",
    "cpu_seconds": "CPU seconds",
    "routes": "routes built",
    "best": "best so far",
    "iteration_best": "iteration's best",
    "mean": "iteration's mean",
    "gap": "gap to the optimum",
    "arrived": "ants arrived",
    "stagnation": "moves on the last best route",
    "branching_factor": "branching factor",
    "solution_distance": "distance between solutions",
}


def colormap() -> Colormap:
    """Return the colormap for pheromone.

    Returns
    -------
    matplotlib.colors.Colormap
        Pale for low values and dark blue for high ones. NaN has the colour of a wall.
    """
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("pheromone", PHEROMONE).with_extremes(bad=WALL)


def normalize_pheromone(tau: FloatArray) -> FloatArray:
    """Return sqrt((τ − min τ) / max τ), or 0 for NaN. The root keeps low values visible."""
    excess = np.nan_to_num(tau - np.nanmin(tau, initial=np.inf))
    return np.sqrt(excess / (np.nanmax(tau, initial=0) or 1))


def create_figure(width: float | None = None, height: float | None = None) -> Figure:
    """Return a new pyplot figure. A size in rcParams overrides the one given here, in inches."""
    import matplotlib.pyplot as plt

    is_default_size = plt.rcParams["figure.figsize"] == plt.rcParamsDefault["figure.figsize"]
    size = (width, height) if width and height and is_default_size else None
    return plt.figure(figsize=size, layout="constrained")


def prepare_axes(ax: Axes | None = None) -> Axes:
    """Style and return `ax`, or the Axes of a new pyplot figure if it is None."""
    ax = create_figure().add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    # matplotlib reads the font type from rcParams while saving, and has no per-figure setting.
    figure = ax.figure.figure  # the root, if `ax` is in a subfigure
    vars(figure).setdefault("savefig", partial(_save_with_truetype_fonts, figure))
    return ax


def _save_with_truetype_fonts(figure: Figure, fname: Any, **options: Any) -> None:
    """Call `Figure.savefig`, embedding TrueType fonts instead of Type 3 in PDF and PostScript."""
    from matplotlib import rc_context

    save = partial(type(figure).savefig, figure, fname, **options)
    # PdfPages embeds fonts on closing, and their type must be the one that its pages were drawn in.
    if hasattr(fname, "savefig") or options.get("format") == "png":
        return save()
    with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        return save()


def prepare_panels(ax: Sequence[Axes] | None, iteration_count: int) -> list[Axes]:
    """Return one styled Axes for each iteration: those in `ax`, or a row in a new figure."""
    check_int("len(iterations)", iteration_count, 1, MAX_PANELS)
    if ax is None:
        ax = create_figure(3 * iteration_count + 1, 3.3).subplots(1, iteration_count)
    panels = [prepare_axes(panel) for panel in np.asarray(ax).flat]
    if len(panels) != iteration_count:
        raise ValueError(f"ax has {len(panels)} Axes, expected {iteration_count} (len(iterations))")
    return panels


def add_pheromone_colorbar(mappable: ScalarMappable, panels: list[Axes]) -> None:
    """Add one colour bar beside `panels`."""
    parent = panels if len(panels) > 1 else panels[0]
    panels[0].figure.colorbar(mappable, ax=parent, fraction=0.05, pad=0.03, label="pheromone τ")


def limit_ticks(axis: Axis, bins: int, integer: bool = True) -> None:
    """Limit `axis` to `bins` intervals between ticks, unless the user has set its ticks."""
    from matplotlib.ticker import MaxNLocator

    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        locator.set_params(integer=integer, min_n_ticks=1, nbins=bins)


def format_literal(value: object) -> str:
    """Format `value` as text that matplotlib does not parse as mathtext."""
    text = f"{value:g}" if isinstance(value, float) else str(value).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text  # a legend omits labels that start with _


def get_column_label(column: str) -> str:
    """Return the display label of a table's column."""
    return _COLUMN_LABELS.get(column, column)


def format_group_label(
    columns: Sequence[str], values: Sequence[object], label: str | None = None
) -> str:
    """Return a group's label, such as "mmas, ρ = 0.1", prefixed with the user's `label`."""
    parts = [
        format_literal(value)
        if isinstance(value, str) and column not in _COLUMN_LABELS
        else f"{format_literal(get_column_label(column))} = {format_literal(value)}"
        for column, value in zip(columns, values, strict=True)
    ]
    return ", ".join(parts if label is None else [format_literal(label), *parts])


def append_algorithms(label: str, algorithms: Iterable[object], separator: str = " ") -> str:
    """Return `label` with the names in `algorithms`, unless they are only ACO or in it already."""
    names = sorted({format_literal(name) for name in {*algorithms} if isinstance(name, str)})
    text = " and ".join(names)
    if text == DEFAULT_ALGORITHM or text in label:
        return label
    return f"{label}{separator}({text})" if label else text


def get_series_lines(ax: Axes) -> list[Line2D]:
    """Return the routes and curves on `ax`: the lines whose style included a series gid."""
    return [line for line in ax.lines if line.get_gid()]


def assign_series_label(ax: Axes, label: str | None, prefix: str) -> str:
    """Return the next series' label: `label`, or "" for the first and "`prefix` n" for the nth.

    An unlabelled first series is relabelled "`prefix` 1" when a second is added.
    """
    lines = get_series_lines(ax)
    if lines:
        placeholder = rf"^(_\w*|{get_column_label('best')})"
        lines[0].set_label(re.sub(placeholder, f"{prefix} 1", str(lines[0].get_label())))
    if label is not None:
        return format_literal(label)
    return f"{prefix} {len(lines) + 1}" if lines else ""


def fill_polygon(ax: Axes, vertices: FloatArray, **style: object) -> None:
    """Fill a polygon. Infinite `vertices` lie outside the Axes, and do not affect its limits."""
    from matplotlib.patches import Polygon

    ax.update_datalim(vertices)
    limit = 100 * abs(vertices[np.isfinite(vertices)]).max() + 1
    ax.add_artist(Polygon(vertices.clip(-limit, limit), lw=0)).set(**style)


def get_series_style(
    ax: Axes,
    color: ColorType | None = None,
    palette: Sequence[str] = SERIES,
    linestyle: LineStyleType | None = None,
) -> dict[str, Any]:
    """Return the line properties of the next series on `ax`.

    In order of precedence: the arguments, a line cycle set in rcParams, and then the least used
    colour of `palette` with an unused dash pattern.
    """
    from matplotlib import rcParams, rcParamsDefault

    lines = get_series_lines(ax)
    used_colors: list[object] = [line.get_color() for line in lines]
    used_line_styles = [line.get_linestyle() for line in lines]  # a custom pattern reads "--"
    unused_line_styles = (name for name in NAMED_LINE_STYLES if name not in used_line_styles)
    style = {
        "color": min(palette, key=used_colors.count),
        "linestyle": next(unused_line_styles, LINE_STYLES[len(lines) % len(LINE_STYLES)]),
        "gid": f"series {len(lines) + 1}",
    }
    cycle = list(rcParams["axes.prop_cycle"])
    if cycle != list(rcParamsDefault["axes.prop_cycle"]):
        style |= {"color": rcParams["text.color"]} | cycle[len(lines) % len(cycle)]
    style["lw"] = style.pop("linewidth", rcParams["lines.linewidth"])
    overrides = {"color": color, "linestyle": linestyle}
    return style | {name: value for name, value in overrides.items() if value is not None}


def set_labels(ax: Axes, x: str = "", y: str = "", title: str = "", percent: bool = False) -> Axes:
    """Set each non-empty axis label and title, and optionally format y as a percentage."""
    from matplotlib.ticker import PercentFormatter

    for set_text, text in (ax.set_xlabel, x), (ax.set_ylabel, y), (ax.set_title, title):
        if text:
            set_text(format_literal(text))
    if percent:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def add_legend(ax: Axes, **options: Any) -> None:
    """Add a legend without duplicate labels, unless no artist has a label."""
    from matplotlib import rcParams

    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    if entries:
        length = max(rcParams["legend.handlelength"], 2.8)  # a whole period of each dash pattern
        ax.legend(
            entries.values(), entries.keys(), edgecolor="none", handlelength=length, **options
        )
