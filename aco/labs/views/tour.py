"""The tour lab: add, move and remove cities, and watch the pheromone between them."""

from __future__ import annotations

import dataclasses
import inspect
from itertools import count
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

import aco.tsp
from aco.core.problem import Problem
from aco.core.result import Result
from aco.core.types import FloatArray
from aco.io import serialize_table
from aco.labs.codegen import format_call
from aco.labs.messages import Inspector, Point, TourFrame
from aco.labs.runner import Parameters, Run
from aco.labs.views.base import Export, Scenario
from aco.labs.views.colony import ColonyView, get_problem_options
from aco.labs.views.editor import EDITED_SUFFIX, WorldEditor, get_final_world
from aco.labs.widgets.canvas import quantize_pheromone
from aco.labs.widgets.controls import make_menu, make_toggle
from aco.tsp import Cities, TourProblem

if TYPE_CHECKING:
    import pandas as pd

MAX_DRAWN_EDGES = 20_000
MAX_LISTED_VISITS = 2_000
GEOGRAPHIC_METRICS = ("geo", "great_circle")  # latitude comes first, and distances are in km
LOCAL_SEARCH_CHOICES = {
    "off": False,
    "2-opt": "2-opt",
    "Or-opt": "or-opt",
    "3-opt": True,
    "iterated 3-opt": "iterated",  # stands for local_search=True, focused=True
}
TOOL_HINTS = {
    "Edit": "Click: add or remove. Drag: move or pan.",
    "Inspect": "Click a city: an ant's view. Drag: pan.",
}
BASELINE = {"world": "random50", "rule": "default", "local_search": False}
SCENARIOS = {
    "Pure greed": Scenario(
        note="α = 0: ants see only distance, so nothing is learnt. Their mean never falls.",
        values=BASELINE | {"alpha": 0, "seed": 4},
    ),
    "No heuristic": Scenario(
        note="β = 0: ants start on almost random tours, and the trail alone shortens them.",
        values=BASELINE | {"beta": 0, "seed": 1},
    ),
    "Stagnation": Scenario(
        note="High α and ρ: the colony locks on to an early tour. The mean meets the best.",
        values=BASELINE | {"alpha": 5, "rho": 0.9, "seed": 8},
    ),
    "No evaporation": Scenario(
        note="Ant System with ρ = 0: old trails never fade, so each new deposit counts for less, "
        "and the mean falls ever more slowly. Raise ρ and compare.",
        values=BASELINE | {"rule": "as", "rho": 0, "seed": 7},
    ),
}


class TourView(ColonyView[int | str]):
    """A colony on editable cities."""

    kind = "tsp"
    scenarios = SCENARIOS
    editor: WorldEditor[Cities]

    def __init__(self, cities: object, options: Parameters) -> None:
        if isinstance(cities, TourProblem):
            if options.get("local_search") is None:
                cities = cities.prepare_run(options.get("rule"))
                options = {"focused": cities.focused} | options
            overrides = {  # None is the default of every option but `candidates`
                name: value
                for name, value in cities.options.items()
                if value is not None or name == "candidates"
            }
            options = overrides | {"local_search": cities.local_search} | options
            cities = cities.cities
        if not (isinstance(cities, str) and cities in aco.tsp.names()):
            cities = aco.tsp.load(cities)
        if options.get("local_search") == "3-opt":
            options["local_search"] = True
        if not options.get("focused"):  # the menu names a local search, so False is the default
            options.pop("focused", None)
        elif options.get("local_search") in (None, True):
            del options["focused"]
            options["local_search"] = "iterated"
        self.editor = WorldEditor(self, aco.tsp, cities, "cities", TOOL_HINTS)
        local_search = make_menu("local search", LOCAL_SEARCH_CHOICES)
        options = options | {"world": self.editor.initial_label}
        super().__init__({"world": self.editor.menu, "local_search": local_search}, options)
        # Raise for an unknown option now, and not in the first run.
        inspect.signature(aco.tsp.problem).bind(cities, **get_problem_options(self.options))
        self._drawn_cities: WeakValueDictionary[int, Cities] = WeakValueDictionary()  # by id
        self.show_visits = make_toggle("Order", "List the visits", lambda _: self.lab.draw_frames())
        self.tools = self.editor.make_tools(self.show_visits)
        self.exports = {
            "order.csv": Export("the best-so-far tour", _export_order),
            "cities.csv": Export("the cities", _export_cities, allows_failed_run=True),
        }

    def get_defaults(self, values: Parameters) -> Parameters:
        """Return values at which every slider has a visible effect."""
        return {"alpha": 1, "beta": 2, "rho": 0.2, "ants": 25, "iterations": 100}

    def get_run_parameters(self, values: Parameters) -> Parameters:
        """Replace the menu's iterated local search with the options of `aco.tsp.problem`."""
        parameters = super().get_run_parameters(values)
        if values["local_search"] == "iterated":
            parameters |= {"local_search": True, "focused": True}
        return parameters

    def make_problems(self, parameters: Parameters, trace: bool) -> dict[int, Problem]:
        """Return the one problem of the run."""
        timeline = {0: parameters["world"][0]}
        choices = {name: parameters.get(name) for name in ("local_search", "focused")}
        return self.editor.make_problems(timeline, **choices)

    def get_name(self, parameters: Parameters) -> str:
        """Return the name of the run's final world."""
        return get_final_world(parameters["world"]).name

    def generate_problem_code(self, parameters: Parameters) -> dict[int, str]:
        """Return code for each world's problem."""
        return self.editor.generate_problem_code(parameters)

    def generate_world_code(self, world: Cities) -> str:
        """Return a call of the `Cities` constructor."""
        fields = {field.name: getattr(world, field.name) for field in dataclasses.fields(world)}
        keywords = {k: value for k, value in fields.items() if value is not None and k != "read_as"}
        return format_call("aco.tsp.Cities", **keywords)

    def get_note(self, run: Run) -> str:
        """Return the key to the board, or say that local search does the work."""
        if run.parameters.get("focused"):
            return "Iterated local search does the work: ants only perturb one shared tour."
        return "The wider an edge, the more pheromone it holds. The best-so-far tour is orange."

    def get_visits(self) -> pd.DataFrame:
        """Return the stops of the best-so-far tour at the playback position."""
        record = self.lab.wait_for_run().record
        return _tabulate_visits(record.get_snapshot(self.lab.scrubber.value))

    def make_board(self, snapshot: Result | None, previous: Result | None) -> TourFrame:
        """Return the cities and the pheromone on the strongest edges."""
        world = _get_problem(snapshot).cities if snapshot else self.editor.world
        corner, size = self._compute_viewport(world)
        self._drawn_cities[id(world)] = world
        board = TourFrame(
            xy=(world.positions - corner) / size,
            cities_id=id(world),
            viewport=f"{world.name.removesuffix(EDITED_SUFFIX)} {corner} {size}",
            aspect=size[0] / size[1],
            names=world.names,
            hint=TOOL_HINTS[self.editor.tool.value],
            tool=self.editor.tool.value,
            cost_label="cost" if "cost" in self.options else "length" + _format_unit(world),
        )
        if snapshot and previous:
            problem = _get_problem(snapshot)
            strongest = snapshot.pheromone.argsort()[-MAX_DRAWN_EDGES:]  # in drawing order
            board |= TourFrame(
                levels=quantize_pheromone(snapshot.pheromone)[strongest],
                previous_levels=quantize_pheromone(previous.pheromone)[strongest],
                edges=problem.edges[strongest],
                closed=problem.closed,
                symmetric=problem.symmetric,
            )
            if self.show_visits.value:
                board["visits"] = _tabulate_visits(snapshot, MAX_LISTED_VISITS).to_dict("split")
        return board

    def _compute_viewport(self, world: Cities) -> tuple[FloatArray, FloatArray]:
        """Return the board's corner and size. Edited cities keep those of their original."""
        original = world
        if world.name.endswith(EDITED_SUFFIX):
            name = world.name.removesuffix(EDITED_SUFFIX)
            candidates = (timeline[0] for timeline in self.editor.timelines.values())
            original = next((cities for cities in candidates if cities.name == name), world)
        points = np.vstack([original.positions, world.positions])
        low = original.positions.min(axis=0)
        high = original.positions.max(axis=0)
        size = 1.14 * np.maximum(high - low, 0.7 * (high - low).max() or 1)
        corner = np.minimum((low + high - size) / 2, points.min(axis=0))
        return corner, np.maximum(size, points.max(axis=0) - corner)

    def tabulate_moves(
        self, snapshot: Result, location: int | str, alpha: float, beta: float
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the moves from a city, labelled with their destinations."""
        problem = _get_problem(snapshot)
        table = problem.choices(snapshot.pheromone, location, alpha, beta)
        index = problem.cities.index(location)
        return table, Inspector(
            title=f"An ant in city {problem.cities.label(index)}",
            moves=[problem.cities.label(city) for city in table["city"]],
            location=index,
            targets=table["city"].to_numpy(),
        )

    def accept_upload(self, world: Cities) -> Cities:
        """Close the ant's view."""
        self.inspected = None
        return world

    def get_edit_target(self) -> tuple[Cities, int]:
        """Restart from iteration 0 on every edit."""
        return self.editor.world, 0

    def get_pointer_edits(self, world: Cities, points: list[Point]) -> Parameters | None:
        """Move, add or remove a city, or toggle the ant's view."""
        drawn = self._get_drawn_cities(points[0], world)
        city = None if points[0][2] is None else _find_city(world, drawn, int(points[0][2]))
        if drawn.name.removesuffix(EDITED_SUFFIX) != world.name.removesuffix(EDITED_SUFFIX):
            return None  # other cities have been selected since
        if city is None and points[0][2] is not None:
            return None  # an earlier edit has removed or moved the city
        if len(points) > 1 and city is not None:
            return _splice_cities(
                world, city, [self._convert_point(points[-1], world)], [world.label(city)]
            )
        if self.editor.tool.value == "Inspect" or (city is not None and city == self.inspected):
            self.set_inspected(None if city == self.inspected else city)
            return None
        if city is None:
            names = (f"new {number}" for number in count(len(world)))
            name = next(name for name in names if name not in (world.names or ()))
            return _splice_cities(
                world, len(world), [self._convert_point(points[0], world)], [name]
            )
        self.inspected = None
        return _splice_cities(world, city, [], []) if len(world) > 1 else None

    def _get_drawn_cities(self, point: Point, default: Cities) -> Cities:
        """Return the cities that the browser showed at `point`, which lag behind quick edits."""
        return self._drawn_cities.get(int(point[3]), default) if len(point) > 3 else default

    def _convert_point(self, point: Point, world: Cities) -> FloatArray:
        """Convert a point on the board to the coordinates of a city."""
        corner, size = self._compute_viewport(self._get_drawn_cities(point, world))
        xy = corner + point[:2] * size
        return xy[::-1] if world.metric in GEOGRAPHIC_METRICS else xy


def _find_city(world: Cities, drawn: Cities, drawn_index: int) -> int | None:
    """Return the index in `world` of a city of `drawn`, by its position and name, if it remains."""
    if drawn is world:
        return drawn_index
    indices = np.flatnonzero((world.positions == drawn.positions[drawn_index]).all(axis=1)).tolist()
    matches = (k for k in indices if not world.names or world.label(k) == drawn.label(drawn_index))
    return next(matches, None)


def _splice_cities(world: Cities, index: int, xy: list[FloatArray], names: list[str]) -> Parameters:
    """Return the edits that replace city `index` with one city, or with none."""
    if world.xy is None or world.xy.shape[1] != 2 or world.display is not None:
        raise ValueError("only cities given by two coordinates can be edited")
    return {
        "xy": np.vstack([world.xy[:index], *xy, world.xy[index + 1 :]]),
        "names": world.names and [*world.names[:index], *names, *world.names[index + 1 :]],
    }


def _get_problem(snapshot: Result) -> TourProblem:
    assert isinstance(snapshot.problem, TourProblem)
    return snapshot.problem


def _format_unit(world: Cities) -> str:
    return " (km)" if world.metric in GEOGRAPHIC_METRICS else ""


def _tabulate_visits(snapshot: Result, max_count: int | None = None) -> pd.DataFrame:
    """Return the best-so-far tour's stops. A round trip is from `start`, or else city 0."""
    import pandas as pd  # slow to import

    problem = _get_problem(snapshot)
    route = snapshot.route
    if problem.closed and route:
        first = 0 if problem.cost else route.index(problem.start or 0)  # a cost may depend on it
        route = route[first:] + route[: first + 1]
    stops = np.array(route, int)[:max_count]
    distances = np.append(0, problem.distance(stops[:-1], stops[1:]))[: len(stops)]
    unit = _format_unit(problem.cities) or " (the cities' own units)"
    return pd.DataFrame(
        {
            "stop": range(1, len(stops) + 1),
            "name": [problem.cities.label(city) for city in stops],
            f"leg{unit}": distances,
            f"so far{unit}": distances.cumsum(),
        }
    )


def _export_order(run: Run, position: int) -> bytes:
    return serialize_table(_tabulate_visits(run.record.get_snapshot(position)), ".csv")


def _export_cities(run: Run, position: int) -> bytes:
    return serialize_table(_tabulate_cities(run.parameters["world"][0]), ".csv")


def _tabulate_cities(world: Cities) -> pd.DataFrame:
    import pandas as pd  # slow to import

    names = [world.label(city) for city in range(len(world))]
    if world.xy is None:
        table = pd.DataFrame(world.distances, columns=names)
    else:
        axes = ["latitude", "longitude"] if world.metric == "great_circle" else ["x", "y", "z"]
        table = pd.DataFrame(world.xy, columns=axes[: world.xy.shape[1]])
    table.insert(0, "name", names, allow_duplicates=True)
    return table
