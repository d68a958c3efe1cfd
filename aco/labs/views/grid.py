"""The grid lab: draw walls, move the nest and the food, and watch a colony find a route."""

from __future__ import annotations

from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

import aco.grid
from aco.core.problem import Problem
from aco.core.result import Result
from aco.core.settings import make_settings
from aco.core.types import FloatArray, IntArray
from aco.grid import GridProblem, Map
from aco.grid.generators import find_connected_component
from aco.grid.io.loading import convert_to_map
from aco.grid.options import PRESETS
from aco.labs.messages import GridFrame, Inspector, Point
from aco.labs.runner import Parameters, Run
from aco.labs.views.base import Export, Scenario
from aco.labs.views.colony import ColonyView, get_problem_options
from aco.labs.views.editor import WorldEditor, get_final_world, get_world_at
from aco.labs.widgets.canvas import quantize_pheromone
from aco.labs.widgets.controls import COLONY_SLIDERS, make_button, make_menu

if TYPE_CHECKING:
    import pandas as pd

type MapSource = str | PathLike[str] | Map | np.ndarray | GridProblem

MAX_CELLS = 1_100_000
DEFAULT_ITERATIONS = 60  # the bundled maps have converged by then
ARROWS = np.array([["↖", "↑", "↗"], ["←", "", "→"], ["↙", "↓", "↘"]])
TOOL_HINTS = {
    "Wall": "Drag: walls, N or F. Click: an ant's view.",
    "Erase": "Drag: erase walls. Click: an ant's view.",
}
BASELINE = {"world": "rooms", "preset": "classroom", "rule": "default"}
SCENARIOS = {
    "Pure greed": Scenario(
        note="α = 0: ants ignore the trail, so nothing is learnt. Their mean never falls.",
        values=BASELINE | {"alpha": 0, "seed": 6},
    ),
    "No heuristic": Scenario(
        note="β = 0: ants start blind, with far longer routes. The trail alone brings their mean "
        "down.",
        values=BASELINE | {"beta": 0, "seed": 3},
    ),
    "Stagnation": Scenario(
        note="High α and ρ: at once all ants follow an early route. The mean meets the best, and "
        "both stay above the optimum.",
        values=BASELINE | {"alpha": 5, "rho": 0.9, "seed": 7},
    ),
    "No evaporation": Scenario(
        note="Ant System with ρ = 0: old trails never fade, so each new deposit counts for less, "
        "and the mean falls ever more slowly. Raise ρ and compare.",
        values=BASELINE | {"rule": "as", "rho": 0, "seed": 1},
    ),
    "The U trap": Scenario(
        note="Classic ants cannot step back, and many die in the pocket (×). Press Play: more "
        "arrive as the trail learns the way round.",
        values=BASELINE | {"world": "u_trap", "preset": "classic", "seed": 1},
    ),
}


class GridView(ColonyView[tuple[int, int]]):
    """A colony on an editable map."""

    kind = "grid"
    scenarios = SCENARIOS
    editor: WorldEditor[Map]

    def __init__(self, world: MapSource, options: Parameters) -> None:
        if isinstance(world, GridProblem):
            defaults = GridProblem.__init__.__kwdefaults__ or {}
            overrides = {k: value for k, value in world.options.items() if value != defaults.get(k)}
            options = overrides | {"preset": world.preset} | options
            world = world.world
        fields = {name: options.pop(name, None) for name in ("start", "goal", "terrain")}
        has_fields = any(value is not None for value in fields.values())
        if has_fields or not (isinstance(world, str) and world in aco.grid.names()):
            world = _prepare_map(convert_to_map(world, **fields))
        self.editor = WorldEditor(self, aco.grid, world, "map", TOOL_HINTS)
        presets = make_menu("preset", {name: name for name in PRESETS})
        options = {"preset": "classroom"} | options | {"world": self.editor.initial_label}
        super().__init__({"world": self.editor.menu, "preset": presets}, options)
        clear = make_button("Clear", "Remove every wall", self.clear_walls)
        self.tools = self.editor.make_tools(clear)
        self.exports = {"map.txt": Export("the map", _export_map, allows_failed_run=True)}

    def get_defaults(self, values: Parameters) -> Parameters:
        """Return the defaults of the preset and rule."""
        # The real map may be disconnected, and a user's function may raise, so neither is used.
        options = get_problem_options(self.options) | {"preset": values["preset"]}
        options = {name: value for name, value in options.items() if not callable(value)}
        problem = aco.grid.problem(Map(np.zeros((1, 2), bool), (0, 0), (0, 1)), **options)
        settings = make_settings(problem, values["rule"], iterations=DEFAULT_ITERATIONS)
        return {name: getattr(settings, name) for name in COLONY_SLIDERS}

    def make_problems(self, parameters: Parameters, trace: bool) -> dict[int, Problem]:
        """Return a problem for each map of the run."""
        preset = parameters["preset"]
        return self.editor.make_problems(parameters["world"], preset=preset, trace=trace)

    def get_name(self, parameters: Parameters) -> str:
        """Return the name of the run's final world."""
        return get_final_world(parameters["world"]).name

    def generate_problem_code(self, parameters: Parameters) -> dict[int, str]:
        """Return code for each world's problem."""
        return self.editor.generate_problem_code(parameters)

    def generate_world_code(self, world: Map) -> str:
        """Return a call that parses the map as text."""
        text = aco.grid.to_text(world.replace(name="map", lesson=""))
        return f'aco.grid.parse("""\n{text}""", {world.name!r})'

    def get_note(self, run: Run) -> str:
        """Return the map's lesson, if it has one."""
        world = get_final_world(run.parameters["world"])
        return world.lesson or "Press Play, and draw a wall across the trail as the ants walk."

    def to_board_indices(self, problem: Problem, nodes: IntArray) -> IntArray:
        """Convert node indices to flat cell indices."""
        assert isinstance(problem, GridProblem)
        return problem.cells[nodes] @ (problem.world.shape[1], 1)

    def make_board(self, snapshot: Result | None, previous: Result | None) -> GridFrame:
        """Return the map and the pheromone on each cell."""
        problem = _get_problem(snapshot) if snapshot else None
        world = problem.world if problem else self.editor.world
        tint: FloatArray = np.zeros(world.shape)
        if world.terrain is not None:
            log_cost = np.log(np.where(world.walls, np.nan, world.terrain))
            tint = quantize_pheromone(log_cost - np.nanmin(log_cost)) * 0.55
        if problem:  # cells that the robot's radius excludes
            tint = np.where(problem.blocked, 140, tint)
        nest, food = np.array([world.start, world.goal]) @ (world.shape[1], 1)
        board = GridFrame(
            rows=world.shape[0],
            columns=world.shape[1],
            walls=np.where(world.walls, 255, tint).astype(np.uint8),
            nest=nest,
            food=food,
            hint=TOOL_HINTS[self.editor.tool.value],
            cost_label="length",
        )
        if snapshot and previous:
            board["levels"] = _compute_cell_levels(snapshot)
            board["previous_levels"] = _compute_cell_levels(previous)
        return board

    def tabulate_moves(
        self, snapshot: Result, location: tuple[int, int], alpha: float, beta: float
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the moves from a cell, labelled with arrows."""
        problem = _get_problem(snapshot)
        table = problem.choices(snapshot.pheromone, location, alpha, beta)
        origin = np.array(location)
        targets = table[["row", "column"]].to_numpy()
        strides = (problem.world.shape[1], 1)
        return table, Inspector(
            title=f"An ant at {tuple(origin.tolist())}",
            moves=ARROWS[tuple((targets - origin + 1).T)].tolist(),
            location=int(origin @ strides),
            targets=targets @ strides,
        )

    def accept_upload(self, world: Map) -> Map:
        """Check the map's size, give it endpoints, and close the ant's view."""
        world = _prepare_map(world)
        self.inspected = None
        return world

    def get_edit_target(self) -> tuple[Map, int]:
        """Edit at the playback position or, at the end of a run, restart from iteration 0."""
        if self.lab.run.error:
            return self.editor.world, max(self.editor.timeline)
        if self.lab.playback.follows_end:
            return self.editor.world, 0
        position = self.lab.scrubber.value
        return get_world_at(self.lab.run.parameters["world"], position), position

    def get_pointer_edits(self, world: Map, points: list[Point]) -> Parameters | None:
        """Drag an endpoint, paint or erase walls, or toggle the ant's view."""
        cells = [(int(row), int(column)) for row, column in points]
        first = cells[0]
        is_drag = len(cells) > 1
        if is_drag and first in (world.start, world.goal):
            open_cells = [cell for cell in cells if not world.walls[cell]]
            return {"goal" if first == world.goal else "start": open_cells[-1]}
        if is_drag:
            cells = [cell for segment in pairwise(cells) for cell in rasterize_line(*segment)]
            return _paint_walls(world, cells, self.editor.tool.value == "Wall")
        if world.walls[first]:
            return _paint_walls(world, [first], False)
        self.set_inspected(None if first == self.inspected else first)
        return None

    def clear_walls(self) -> None:
        """Remove every wall."""
        world, iteration = self.get_edit_target()
        edits = {"walls": np.zeros(world.shape, bool), "lesson": ""}
        self.editor.apply_edits(world, iteration, edits, stroke_id=object())


def _export_map(run: Run, position: int) -> bytes:
    timeline = run.parameters["world"]
    world = get_final_world(timeline) if run.error else get_world_at(timeline, position)
    return aco.grid.to_text(world).encode()


def _get_problem(snapshot: Result) -> GridProblem:
    assert isinstance(snapshot.problem, GridProblem)
    return snapshot.problem


def _compute_cell_levels(snapshot: Result) -> IntArray:
    edge_levels = quantize_pheromone(snapshot.pheromone).astype(np.float32)
    levels = _get_problem(snapshot).heat(edge_levels)
    return np.nan_to_num(levels).astype(np.uint8)


def _prepare_map(world: Map) -> Map:
    """Check the size, and put any missing endpoint on a distant cell of the largest region."""
    if world.walls.size > MAX_CELLS:
        raise ValueError(
            f"the lab draws maps of up to {MAX_CELLS:,} cells, not {world.walls.size:,}: "
            "use aco.solve"
        )
    if world.start and world.goal:
        return world
    endpoint = world.start or world.goal
    cells = np.argwhere(find_connected_component(world.walls, endpoint))
    origin = endpoint or cells[cells.sum(axis=1).argmin()]
    farthest = tuple(cells[np.abs(cells - origin).sum(axis=1).argmax()])
    if world.goal:
        return world.replace(start=farthest, goal=origin)
    return world.replace(start=origin, goal=farthest)


def _paint_walls(world: Map, cells: list[tuple[int, int]], is_wall: bool) -> Parameters:
    walls = world.walls.copy()
    walls[tuple(np.transpose(cells))] = is_wall
    walls[world.start] = walls[world.goal] = False
    return {"walls": walls, "lesson": ""}


def rasterize_line(start: tuple[int, int], end: tuple[int, int]) -> list[tuple[int, int]]:
    """Return the cells of a 4-connected line, which no diagonal move can cross."""
    step_count = int(np.abs(np.subtract(end, start)).max())
    line = np.linspace(start, end, step_count + 1).round().astype(int).tolist()
    corners = [(following[0], cell[1]) for cell, following in pairwise(line)]
    return [*map(tuple, line), *corners]
