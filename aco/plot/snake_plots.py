"""Plots of Snake: a position, scores over time, and a game as a GIF."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from PIL import Image, ImageColor, ImageDraw

from aco.core.types import FloatArray
from aco.core.validation import check_int
from aco.io.writing import PathLike
from aco.plot import theme
from aco.plot.gif import write_gif
from aco.snake import Game

DEFAULT_MAX_FRAMES = 600
TITLE_HEIGHT = 22  # pixels above the board in a GIF
# A GIF's palette: the pheromone levels, followed by these colours.
PHEROMONE_LEVELS = 64
SHAPE_COLORS = (theme.WALL, theme.NEST, theme.FOOD, theme.ROUTE)


class Shape(NamedTuple):
    """A polyline through cells, or a marker on each."""

    cells: list[tuple[int, int]]
    color: str
    size: float  # the line width or marker diameter, in cells
    marker: str = ""  # a matplotlib marker; empty for a polyline
    edge_width: float | None = None  # of a marker, in points


class BoardDrawing(NamedTuple):
    """The content of a position's picture, which `position` and `replay` both output."""

    pheromone: FloatArray  # the board's shape, normalized to [0, 1]
    shapes: list[Shape]  # from bottom to top
    title: str


def _compose_board(game: Game, step: int) -> BoardDrawing:
    """Return the drawing of the position after `step` moves."""
    body, food = game.position(step)
    shapes = [
        Shape(cells=body, color=theme.WALL, size=0.5),
        Shape(cells=body[-1:], color=theme.NEST, size=0.8, marker="o"),
        Shape(cells=[food] if food else [], color=theme.FOOD, size=1, marker="*", edge_width=0.5),
    ]
    pheromone: FloatArray = np.zeros(game.shape)
    if search := game.search(step):
        pheromone = theme.normalize_pheromone(search.heat)
        remaining_route = search.route[step - search.step :]
        shapes.insert(0, Shape(cells=remaining_route, color=theme.ROUTE, size=0.2))
    title = f"Step {step:,}, score {len(body) - game.start_length}"
    if game.over and step == game.steps:
        title += f": {game.status}"
    return BoardDrawing(pheromone=pheromone, shapes=shapes, title=title)


def position(game: Game, step: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the board at one step of a game.

    A recorded game also shows the pheromone of the search behind the next move, with the planner's
    route or the classic player's percentage for each legal move. × marks an unsafe move.

    Parameters
    ----------
    game : Game
        A game, such as the result of `aco.snake.play`.
    step : int, optional
        The number of moves played, from 0 to ``game.steps``, which is the default.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on.

    Raises
    ------
    ValueError
        If `step` is out of range.
    """
    step = game.steps if step is None else check_int("step", step, 0, game.steps)
    drawing = _compose_board(game, step)
    ax = theme.prepare_axes(ax)
    ax.imshow(drawing.pheromone, theme.colormap(), vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(True)
    cell_points = 0.9 * 72 / ax.figure.dpi * min(np.divide(ax.bbox.size, game.shape[::-1]))
    for shape in drawing.shapes:
        rows, columns = np.reshape(shape.cells, (-1, 2)).T
        ax.plot(
            columns,
            rows,
            shape.marker or "-",
            color=shape.color,
            lw=shape.size * cell_points,
            ms=shape.size * cell_points,
            mec=theme.WALL,
            mew=shape.edge_width,
            solid_capstyle="round",
        )
    search = game.search(step)
    if search and search.step == step:
        head = game.position(step)[0][-1]
        font_size = rcParams["font.size"]
        for move, fraction in search.shares.items():
            row, column = game.ahead(move, head)
            is_safe = move in search.safe
            ax.text(
                column,
                row,
                f"{'' if is_safe else '×'}{100 * fraction:.0f}",
                color="k" if is_safe else "w",
                size=np.clip(0.42 * cell_points, 0.7 * font_size, 1.1 * font_size),
                ha="center",
                va="center",
                bbox={"boxstyle": "round,pad=0.1", "fc": "w" if is_safe else theme.ROUTE, "lw": 0},
            )
    return theme.set_labels(ax, title=drawing.title)


def scores(games: Game | Mapping[str, Game], *, ax: Axes | None = None) -> Axes:
    """Plot score against steps. A won game ends in a dot, and a lost one in a cross.

    Parameters
    ----------
    games : Game or mapping of str to Game
        One game, or several by legend label.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on.
    """
    ax = theme.prepare_axes(ax)
    games_by_label = {"": games} if isinstance(games, Game) else games
    for label, game in games_by_label.items():
        style = theme.get_series_style(ax)
        style["marker"] = "o" if game.won else "x" if game.over else ""
        ax.step(
            [0, *game.meals, game.steps],
            [*range(game.score + 1), game.score],
            where="post",
            label=theme.format_literal(label),
            markevery=[-1],
            **style,
        )
    theme.add_legend(ax)
    return theme.set_labels(ax, "steps", "score")


def replay(
    game: Game, path: PathLike, *, every: int | None = None, fps: float = 25, width: int = 360
) -> Path:
    """Save a game as a looping GIF. A recorded game also shows its pheromone and planned routes.

    Parameters
    ----------
    game : Game
        A game, such as the result of `aco.snake.play`.
    path : str or path-like
        The output file, ending in ".gif". It is written atomically.
    every : int, optional
        The number of steps between frames. The default is the smallest that gives at most about
        600 frames. The last position is always included.
    fps : float, default 25
        Frames per second, from 0.01 to 50.
    width : int, default 360
        The maximum length of the board's longer side in pixels, from 128 to 4,000.

    Returns
    -------
    pathlib.Path
        `path`.

    Raises
    ------
    ValueError
        If an argument is out of range, or all frames together have more than 500 million pixels.
    """
    every = game.steps // DEFAULT_MAX_FRAMES + 1 if every is None else check_int("every", every)
    steps = [*range(0, game.steps, every), game.steps]
    cell_pixels = check_int("width", width, 128, 4000) // max(game.shape)
    row_count, column_count = game.shape
    # The minimum width leaves space for the title.
    size = (max(cell_pixels * column_count, 200), cell_pixels * row_count + TITLE_HEIGHT)
    pheromone_colors = theme.colormap()(np.linspace(0, 1, PHEROMONE_LEVELS), bytes=True)[:, :3]
    shape_colors = [ImageColor.getrgb(color) for color in SHAPE_COLORS]
    palette = np.vstack([pheromone_colors, shape_colors]).astype(np.uint8).tobytes()
    drawings = (_compose_board(game, step) for step in steps)
    frames = (_rasterize_board(drawing, size, cell_pixels, palette) for drawing in drawings)
    return write_gif(path, frames, len(steps), size, fps)


def _rasterize_board(
    drawing: BoardDrawing, size: tuple[int, int], cell_pixels: int, palette: bytes
) -> Image.Image:
    """Return `drawing` as a paletted image. Pillow renders it far faster than matplotlib."""
    image = Image.new("P", size)
    image.putpalette(palette)
    row_count, column_count = drawing.pheromone.shape
    board_size = (cell_pixels * column_count, cell_pixels * row_count)
    if drawing.pheromone.any():
        levels = Image.fromarray((drawing.pheromone * (PHEROMONE_LEVELS - 1)).astype(np.uint8))
        image.paste(levels.resize(board_size, Image.Resampling.NEAREST), (0, TITLE_HEIGHT))
    context = ImageDraw.Draw(image)
    for shape in drawing.shapes:
        color_index = PHEROMONE_LEVELS + SHAPE_COLORS.index(shape.color)
        corners = np.array(shape.cells, int).reshape(-1, 2)[:, ::-1] * cell_pixels
        centers = corners + cell_pixels // 2 + (0, TITLE_HEIGHT)
        if shape.marker:
            for center in centers.tolist():
                context.circle(center, 0.4 * cell_pixels, color_index)
        else:
            # Each segment is a rectangle, since Pillow's wide lines have notched joints.
            half_width = int(shape.size * cell_pixels / 2)
            lower, upper = np.sort([centers[:-1], centers[1:]], axis=0)
            for box in np.hstack([lower - half_width, upper + half_width]).tolist():
                context.rectangle(box, color_index)
    foreground = PHEROMONE_LEVELS + SHAPE_COLORS.index(theme.WALL)
    context.rectangle([0, TITLE_HEIGHT, board_size[0] - 1, image.height - 1], outline=foreground)
    context.text((2, 3), drawing.title, foreground, font_size=13)
    return image
