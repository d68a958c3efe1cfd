"""Interactive labs for notebooks. Each call creates a new lab, with its own state."""

from os import PathLike

import ipywidgets
import traitlets
from numpy.typing import ArrayLike

from aco.core.problem import Problem
from aco.graph import GraphProblem
from aco.grid import GridProblem
from aco.labs.lab import Lab
from aco.labs.views.bridge import BridgeView
from aco.labs.views.graph import GraphView
from aco.labs.views.grid import GridView, MapSource
from aco.labs.views.snake import Player, SnakeView
from aco.labs.views.table import TableView
from aco.labs.views.tour import TourView
from aco.tsp import Cities, TourProblem

__all__ = ["Lab", "app", "bridge", "explore", "grid", "snake", "tsp"]

APP_TITLES = ("Grid", "Double bridge", "Tours", "Snake")


class _AppTabs(ipywidgets.Tab):
    # Colab's widget manager reads this trait, which its ipywidgets 7 does not define.
    titles = traitlets.Tuple(APP_TITLES).tag(sync=True)


def explore(problem: Problem, **options: object) -> Lab:
    """Open a lab for any problem: its pheromone table, its convergence and its drawing, if any.

    Parameters
    ----------
    problem : Problem
        From `aco.custom.problem`. A grid, tour or graph problem opens in its own lab.
    **options
        `rule`, `alpha`, `beta`, `rho`, `q0`, `xi`, `tau0`, `ants`, `iterations` and `seed`, as in
        `aco.solve`. The seed defaults to 0, and the others to the problem's defaults.
        `parameter_map` is a pair from "alpha", "beta", "rho" and "ants", in that order, to sweep
        in the background.

    Returns
    -------
    Lab
        End a cell with it to show it.

    Raises
    ------
    TypeError
        If an option is unknown.
    ValueError
        If an option is out of range.
    """
    if isinstance(problem, GridProblem):
        return Lab(GridView(problem, options))
    if isinstance(problem, TourProblem):
        return Lab(TourView(problem, options))
    if isinstance(problem, GraphProblem):
        return Lab(GraphView(problem, options))
    return Lab(TableView(problem, options))


def grid(
    world: MapSource = "rooms",
    start: tuple[int, int] | None = None,
    goal: tuple[int, int] | None = None,
    **options: object,
) -> Lab:
    """Open a lab with a colony on a map that you can draw on.

    Parameters
    ----------
    world : str, path, Map, array or GridProblem, default "rooms"
        A bundled map's name, a file, a map, an array of walls, or a grid problem.
    start, goal : (row, column), optional
        The nest and the food. The defaults are the map's own, or else two distant cells.
    **options
        Those of `aco.labs.explore`, and any of `aco.grid.problem`, such as `heuristic`.
        `preset` defaults to "classroom", and `iterations` to 60.

    Returns
    -------
    Lab
        End a cell with it to show it.

    Raises
    ------
    TypeError
        If an option is unknown.
    ValueError
        If an option is out of range, or the map has more than 1,100,000 cells.
    """
    return Lab(GridView(world, options | {"start": start, "goal": goal}))


def tsp(
    cities: str | PathLike[str] | Cities | ArrayLike | TourProblem = "random50", **options: object
) -> Lab:
    """Open a lab with a colony on cities that you can add, move and remove.

    Parameters
    ----------
    cities : str, path, Cities, array or TourProblem, default "random50"
        A bundled set's name, a file, cities, an array of coordinates, or a tour problem.
    **options
        Those of `aco.labs.explore`, and any of `aco.tsp.problem`, such as `cost`. The defaults are
        ``local_search=False, alpha=1, beta=2, rho=0.2, ants=25, iterations=100``.

    Returns
    -------
    Lab
        End a cell with it to show it.

    Raises
    ------
    TypeError
        If an option is unknown.
    ValueError
        If an option is out of range.
    """
    return Lab(TourView(cities, options))


def bridge(ratio: float | None = None, **options: object) -> Lab:
    """Open a lab of the double bridge experiment.

    Parameters
    ----------
    ratio : float, optional
        The long branch's length divided by the short one's. The default is 2.
    **options
        The other arguments of `aco.bridge.simulate`. The seed defaults to 1.

    Returns
    -------
    Lab
        End a cell with it to show it.

    Raises
    ------
    TypeError
        If an option is unknown.
    ValueError
        If an option is out of range.
    """
    return Lab(BridgeView(options | {"ratio": ratio}))


def snake(
    size: int | tuple[int, int] | None = None, player: Player = "planner", **options: object
) -> Lab:
    """Open a lab that shows a game of Snake while it is computed.

    Parameters
    ----------
    size : int or (rows, columns), optional
        The board's size. The default is 15, or 8 for the classic player.
    player : str or callable, default "planner"
        "planner", "classic", "shortest", "cycle", or a function from a game to a move.
    **options
        The other arguments of `aco.snake.play`. The seed defaults to 1.

    Returns
    -------
    Lab
        End a cell with it to show it.

    Raises
    ------
    TypeError
        If an option is unknown.
    ValueError
        If an option is out of range.
    """
    lab = Lab(SnakeView(size, player, options))
    lab.play.value = True
    lab.scrubber.value = 0
    return lab


def app() -> ipywidgets.Tab:
    """Open the grid, bridge, tour and Snake labs in tabs, each created when first selected.

    Returns
    -------
    ipywidgets.Tab
        End a cell with it to show it.
    """
    factories = (grid, bridge, tsp, snake)
    tabs = _AppTabs([ipywidgets.VBox() for _ in factories])
    for index, title in enumerate(APP_TITLES):
        tabs.set_title(index, title)

    def create_selected_lab(_: object = None) -> None:
        page = tabs.children[tabs.selected_index]
        page.children = page.children or [factories[tabs.selected_index]()]

    tabs.observe(create_selected_lab, "selected_index")
    create_selected_lab()
    return tabs.add_class("aco-app")
