"""The lab for any problem: its pheromone table, beside the user's drawing of the best-so-far."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

import aco
from aco.core.problem import Problem
from aco.core.result import Result
from aco.core.settings import make_settings
from aco.core.types import FloatArray, IntArray
from aco.labs.codegen import format_literal
from aco.labs.messages import Inspector, TableFrame
from aco.labs.runner import Parameters, Run
from aco.labs.views.colony import COLONY_PARAMETERS, ColonyView, Recording
from aco.labs.widgets.canvas import encode_figure, quantize_pheromone
from aco.labs.widgets.controls import COLONY_SLIDERS, make_button

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MAX_TABLE_SIDE = 400  # a larger table is downsampled by the maximum of each block


class TableView(ColonyView[int]):
    """A colony on a problem that may have `draw` and `choices` methods."""

    kind = "explore"

    def __init__(self, problem: Problem, options: Parameters) -> None:
        super().__init__({}, options)
        if unknown_names := self.options.keys() - COLONY_PARAMETERS:
            raise TypeError(f"a lab has no option {', '.join(sorted(unknown_names))}")
        make_settings(problem, **self.options)  # raises for an invalid problem or option
        self.problem = problem
        self._draw = getattr(problem, "draw", None)
        self._render_cached = lru_cache(100)(self._render_route)
        self.panel_count = 3 if self._draw else 2
        if hasattr(problem, "choices"):
            tooltip = "What the best ant could choose at each decision"
            self.tools = [make_button("Ant's view", tooltip, lambda: self.set_inspected(0), "eye")]

    def get_defaults(self, values: Parameters) -> Parameters:
        """Return the problem's defaults for the selected rule."""
        settings = make_settings(self.problem, values["rule"])
        return {name: getattr(settings, name) for name in COLONY_SLIDERS}

    def make_problems(self, parameters: Parameters, trace: bool) -> dict[int, Problem]:
        """Return the one problem of the run."""
        return {0: self.problem}

    def get_name(self, parameters: Parameters) -> str:
        """Return the problem's name."""
        return self.problem.name

    def get_note(self, run: Run) -> str:
        """Return the key to the table."""
        return "Each cell is a pheromone trail. Dots mark the choices of the best-so-far solution."

    def generate_problem_code(self, parameters: Parameters) -> dict[int, str]:
        """Refer to the problem by the user's name for it."""
        return {0: f"problem = {format_literal('problem', self.problem)}"}

    def make_board(self, snapshot: Result | None, previous: Result | None) -> TableFrame:
        """Return the pheromone table."""
        cost_label = "value" if self.problem.maximize else "cost"
        board = TableFrame(has_drawing=bool(self._draw), cost_label=cost_label)
        if snapshot and previous:
            board["shape"] = np.atleast_2d(snapshot.pheromone).shape
            board["levels"] = _downsample_pheromone(snapshot.pheromone)
            board["previous_levels"] = _downsample_pheromone(previous.pheromone)
            board["rows"], board["columns"] = board["levels"].shape
        return board

    def tabulate_moves(
        self, snapshot: Result, location: int, alpha: float, beta: float
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the options at one decision of the best-so-far solution."""
        if not hasattr(self.problem, "choices"):
            raise ValueError(f"{self.problem.name} has no ant's view")
        if not snapshot.champion:
            raise ValueError("no ant has finished a solution yet")
        table = self.problem.choices(snapshot.pheromone, snapshot.route, location, alpha, beta)
        return table, Inspector(
            title=f"Decision {location} of the best ant, in row {table['row'][0]}: "
            f"it chose column {snapshot.route[location]}",
            moves=[str(column) for column in table["column"]],
            location=location,
            chosen=table["column"].tolist().index(snapshot.route[location]),
            decision_count=len(snapshot.route),
        )

    def render_png(self, record: Recording, position: int) -> bytes | None:
        """Return the user's drawing of the best-so-far solution, if there is one."""
        route = self._draw and record.get_snapshot(position).route
        return self._render_cached(tuple(route)) if route else None

    def plot(self, run: Run, position: int, axes: Sequence[Axes]) -> None:
        """Add the user's drawing to the pheromone and the convergence."""
        super().plot(run, position, axes)
        if self._draw and (route := run.record.get_snapshot(max(position, 1)).route):
            self._draw_route(axes[0], route)

    def _draw_route(self, ax: Axes, route: list[int]) -> None:
        """Call the problem's `draw`, and name the line of it that raises."""
        assert self._draw
        try:
            self._draw(ax, route)
        except Exception as error:
            raise ValueError(_format_draw_error(error)) from error

    def _render_route(self, route: tuple[int, ...]) -> bytes:
        from matplotlib.figure import Figure  # slow to import

        figure = Figure(figsize=(4.4, 3.6), layout="constrained")
        self._draw_route(figure.add_subplot(), list(route))
        return encode_figure(figure, "png", 150, pil_kwargs={"compress_level": 1})


def _format_draw_error(error: Exception) -> str:
    """Return the message of `error`, with the innermost line in the file that defines `draw`."""
    frames = traceback.extract_tb(error.__traceback__)
    external = [
        frame for frame in frames if not frame.filename.startswith(aco.__path__[0] + os.sep)
    ]
    own_frames = [frame for frame in external if frame.filename == external[0].filename]
    location = "".join(f" at line {frame.lineno}, `{frame.line}`" for frame in own_frames[-1:])
    return f"draw failed{location}: {type(error).__name__}: {error}"


def _downsample_pheromone(tau: FloatArray) -> IntArray:
    levels = quantize_pheromone(np.atleast_2d(tau))
    for axis, length in enumerate(levels.shape):
        block_count = min(length, MAX_TABLE_SIDE)
        levels = np.maximum.reduceat(levels, np.arange(block_count) * length // block_count, axis)
    return levels
