"""One renderer for each kind of problem. It draws the background, routes and pheromone."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from aco.core.generation import Generation
from aco.core.problem import Problem, Route
from aco.core.types import FloatArray
from aco.graph import GraphProblem
from aco.grid import GridProblem, Map
from aco.plot import theme
from aco.plot.city_labels import CityLabels
from aco.tsp import Cities, TourProblem

MAX_CITY_LABELS = 40  # more would hide the cities
COLOR_LEVELS = 32

# The colour-mapped pheromone, and the best-so-far route.
type PheromoneArtists = tuple[AxesImage | LineCollection, Line2D]


class ProblemRenderer:
    """The generic renderer: a route is a sequence of choices, and pheromone is a matrix."""

    scale = 1.0  # of line widths and marker sizes; smaller on a large instance

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        for axis in ax.xaxis, ax.yaxis:
            theme.limit_ticks(axis, 5)

    def get_coordinates(self, route: Route) -> FloatArray:
        """Return the (x, y) of each vertex of `route`."""
        return np.column_stack([np.arange(len(route)), route])

    def draw_background(self) -> None:
        """Draw the layer under the routes."""
        theme.set_labels(self.ax, "decision", "option chosen")

    def draw_pheromone(self, generation: Generation, norm: Normalize) -> PheromoneArtists:
        """Draw an iteration's pheromone on the colour scale `norm`, and the best-so-far."""
        tau = generation.pheromone
        # Without "nearest", the columns of a tall matrix blur together.
        image = self.ax.imshow(tau, theme.colormap(), norm, aspect="auto", interpolation="nearest")
        theme.set_labels(self.ax, "option (column)", "situation (row)")
        indices = generation.champion.pheromone_indices if generation.champion else np.empty(0)
        rows, columns = np.divmod(indices, tau.shape[1])
        size = np.clip(240 / max(tau.shape), 2, 7)
        return image, self.ax.plot(columns, rows, "o", c=theme.ROUTE, ms=size, mew=0)[0]

    def draw_routes(
        self, routes: Iterable[Route], lw: float, color: ColorType = theme.ROUTE, **style: Any
    ) -> Line2D:
        """Draw `routes` as one NaN-separated line, which is far faster than one line for each."""
        separator = np.full((1, 2), np.nan)
        parts = [part for route in routes for part in (separator, self.get_coordinates(route))]
        x, y = np.concatenate(parts)[1:].T
        return self.ax.plot(x, y, color=color, lw=lw * self.scale, zorder=3, **style)[0]

    def draw_markers(self, xy: FloatArray, marker: str, color: str, **style: object) -> None:
        """Draw a marker at each row of `xy`, above the routes."""
        self.ax.plot(*xy.T, marker, color=color, zorder=4, clip_on=False)[0].set(**style)

    def draw_endpoints(self, source: object, target: object) -> None:
        """Mark the nest at the node `source` and the food at `target`, unless they are None."""
        for label, node, marker, color, size in (
            ("nest", source, "s", theme.NEST, 10),
            ("food", target, "*", theme.FOOD, 17),
        ):
            if node is not None:
                xy = self.get_coordinates([node])
                self.draw_markers(xy, marker, color, ms=size, mec=theme.BLACK, label=label)


class MapRenderer(ProblemRenderer):
    """The renderer for a grid: a route is a list of cells, and pheromone is a heatmap."""

    def __init__(self, ax: Axes, world: Map) -> None:
        super().__init__(ax)
        self.world = world
        self.scale = 1 if max(world.shape) <= 100 else 0.6
        ax.spines[:].set_visible(True)
        self.draw_endpoints(world.start, world.goal)

    def get_coordinates(self, route: Route) -> FloatArray:
        """Return the (column, row) of each cell of `route`."""
        return np.reshape(route, (-1, 2))[:, ::-1]

    def draw_background(self) -> None:
        """Draw walls, water and terrain. A higher terrain cost is a darker grey."""
        world = self.world
        greys = [(brightness,) * 3 for brightness in np.linspace(1, 0.55, COLOR_LEVELS)]
        color_indices = np.zeros(world.shape, np.uint8)
        if world.terrain is not None and not world.walls.all():
            log_costs = np.log(world.terrain[~world.walls])
            normalized = (log_costs - log_costs.min()) / (np.ptp(log_costs) or 1)
            color_indices[~world.walls] = normalized * (COLOR_LEVELS - 1)
        if world.water is not None:
            color_indices[world.water] = COLOR_LEVELS
        color_indices[world.walls] = COLOR_LEVELS + 1
        palette = ListedColormap([*greys, to_rgb(theme.WATER), to_rgb(theme.WALL)])
        self.ax.imshow(palette(color_indices, bytes=True))

    def draw_cell_lines(self) -> None:
        """Draw the boundaries between cells."""
        y, x = (np.arange(length + 1) - 0.5 for length in self.world.shape)
        self.ax.hlines(y, x[0], x[-1], theme.GHOST, lw=0.5)
        self.ax.vlines(x, y[0], y[-1], theme.GHOST, lw=0.5)

    def draw_pheromone(self, generation: Generation, norm: Normalize) -> PheromoneArtists:
        """Draw the pheromone of each cell, and the best-so-far route."""
        problem = cast(GridProblem, generation.walks.problem)
        cell_tau = np.nan_to_num(problem.heat(generation.pheromone))
        cell_tau[self.world.walls] = np.nan
        image = self.ax.imshow(cell_tau, theme.colormap(), norm)
        return image, self.draw_routes([generation.route], lw=1.5)


class TourRenderer(ProblemRenderer):
    """The renderer for cities: a route is a list of city indices, and pheromone is edge width."""

    def __init__(self, ax: Axes, xy: FloatArray, names: Sequence[str] | None, closed: bool) -> None:
        super().__init__(ax)
        self.xy = xy
        self.closed = closed
        self.scale = float(np.clip(10 / len(self.xy) ** 0.5, 0.2, 1))
        ax.set(xticks=[], yticks=[], aspect="equal", adjustable="datalim", frame_on=False)
        self.draw_markers(self.xy, "o", theme.BLACK, ms=5 * self.scale, mew=0)
        has_labels = any(isinstance(line, CityLabels) for line in ax.lines)
        if names and len(self.xy) <= MAX_CITY_LABELS and not has_labels:
            ax.add_line(CityLabels(ax, self.xy, names))

    def get_coordinates(self, route: Route) -> FloatArray:
        """Return the (x, y) of each city of `route`. A closed tour ends with its first city."""
        order = np.asarray(route, int)
        return self.xy[np.append(order, order[:1]) if self.closed else order]

    def draw_background(self) -> None:
        """Draw nothing: a tour has no background layer."""

    def draw_pheromone(self, generation: Generation, norm: Normalize) -> PheromoneArtists:
        """Draw the edges, as one NaN-separated path per colour level, and the best-so-far tour."""
        edges = cast(TourProblem | GraphProblem, generation.walks.problem).edges
        quantized = np.rint(norm(generation.pheromone) * COLOR_LEVELS) / COLOR_LEVELS
        levels = np.arange(1, COLOR_LEVELS + 1) / COLOR_LEVELS
        segments_by_level = [self.xy[edges[quantized == level]] for level in levels]
        collection = LineCollection(
            list(map(_join_segments, segments_by_level)),
            lw=(0.5 + 6 * levels**2) * self.scale,
            capstyle="round",
            array=norm.inverse(levels),
            cmap=theme.colormap(),
            norm=norm,
        )
        self.ax.add_collection(collection, autolim=False)
        return collection, self.draw_routes([generation.route], lw=1.5)


class GraphRenderer(TourRenderer):
    """The renderer for a graph: a route is a list of node labels, and every edge is drawn."""

    def __init__(self, ax: Axes, problem: GraphProblem) -> None:
        super().__init__(ax, problem.layout, list(map(str, problem.labels)), closed=False)
        self.problem = problem
        edges = _join_segments(self.xy[problem.edges])
        ax.add_collection(LineCollection([edges], color=theme.GHOST, lw=self.scale, zorder=1))
        self.scale = max(self.scale, 0.8)  # unlike a tour, a path covers little of a large graph
        self.draw_endpoints(problem.options["source"], problem.options["target"])

    def get_coordinates(self, route: Route) -> FloatArray:
        """Return the (x, y) of each node of `route`."""
        return self.xy[list(map(self.problem.find_node, route))]


def _join_segments(segments: FloatArray) -> FloatArray:
    """Return segments of shape (count, 2, 2) as one NaN-separated path."""
    return np.insert(segments, 2, np.nan, axis=1).reshape(-1, 2)


def create_renderer(ax: Axes | None, subject: Map | Cities | Problem) -> ProblemRenderer:
    """Return the renderer for `subject`, with its fixed markers already drawn on `ax`."""
    match subject:
        case (Map() as world) | GridProblem(world=world):
            return MapRenderer(theme.prepare_axes(ax), world)
        case Cities():
            return TourRenderer(theme.prepare_axes(ax), subject.positions, subject.names, True)
        case TourProblem(cities=cities, closed=closed):
            return TourRenderer(theme.prepare_axes(ax), cities.positions, cities.names, closed)
        case GraphProblem():
            return GraphRenderer(theme.prepare_axes(ax), subject)
        case Problem():
            return ProblemRenderer(theme.prepare_axes(ax))
    raise TypeError(f"subject must be a map, cities or a problem, not a {type(subject).__name__}")
