"""What all views of a colony share: sliders, recording, convergence curves and the ant's view."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import ipywidgets
import numpy as np

import aco
from aco.core.copying import copy_with_closure
from aco.core.generation import Generation
from aco.core.problem import DEFAULT_ALGORITHM, Problem, SolutionBatch
from aco.core.result import Result
from aco.core.types import IntArray
from aco.labs.codegen import format_call
from aco.labs.messages import ColonyFrame, ColonyScene, Curves, Inspector, ParameterMapScene
from aco.labs.runner import Parameters, Run
from aco.labs.views.base import View
from aco.labs.views.parameter_map import AXIS_CHOICES, ParameterMap
from aco.labs.widgets.canvas import serialize
from aco.labs.widgets.controls import COLONY_SLIDERS, make_menu, make_sliders
from aco.plot import theme

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

RULE_CHOICES = {
    "default": "default",
    "MAX–MIN": "mmas",
    "Ant System": "as",
    "elitist": "elitist",
    "rank": "rank",
    "Colony System": "acs",
}
COLONY_PARAMETERS = ("rule", *COLONY_SLIDERS, "seed", "q0", "xi", "tau0", "diagnostics")
MAX_RECORDING_BYTES = 64 * 2**20  # each time it is exceeded, every second snapshot is dropped
MAX_DRAWN_ANTS = 50
BRANCHING_TOOLTIP = "Chart the branching factor: the mean number of likely trails at a node"
DYNAMIC_RUN_TEMPLATE = """colony = {colony}
changes = {{}}
{changes}
for generation in colony:
    if generation.iteration in changes:
        colony.change(changes[generation.iteration])
result = colony.result()"""


class Recording(NamedTuple):
    """A colony's run so far."""

    colony: aco.Colony
    problems: Mapping[int, Problem]  # by the iteration after which each takes effect, from 0
    snapshots: dict[int, Result]  # the state after an iteration, without the history

    def get_snapshot(self, position: int) -> Result:
        """Return the latest snapshot at or before `position`."""
        return self.snapshots[next(k for k in range(position, -1, -1) if k in self.snapshots)]


class ColonyView[Location](View[Recording]):
    """A view whose position is the number of completed iterations. Ants are at a `Location`."""

    def __init__(self, menus: dict[str, ipywidgets.Widget], options: Parameters) -> None:
        if isinstance(rule := options.get("rule"), str):
            options["rule"] = rule.lower()
        custom_rule = {getattr(rule, "__name__", "your rule"): rule} if callable(rule) else {}
        menus["rule"] = make_menu("rule", RULE_CHOICES | custom_rule)
        menus["parameter_map"] = make_menu("parameter map", AXIS_CHOICES)
        menus["diagnostics"] = ipywidgets.ToggleButton(
            description="Branching", tooltip=BRANCHING_TOOLTIP
        )
        super().__init__(menus | make_sliders(COLONY_SLIDERS), options)
        self.parameter_map = ParameterMap()
        self.inspected: Location | None = None

    @abstractmethod
    def make_problems(self, parameters: Parameters, trace: bool) -> Mapping[int, Problem]:
        """Return the problems, by the iteration after which each takes effect."""

    @abstractmethod
    def make_board(self, snapshot: Result | None, previous: Result | None) -> ColonyFrame:
        """Return the part of a frame that is specific to the problem."""

    @abstractmethod
    def tabulate_moves(
        self, snapshot: Result, location: Location, alpha: float, beta: float
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the table of an ant's moves at `location`, and their labels."""

    @abstractmethod
    def generate_problem_code(self, parameters: Parameters) -> dict[int, str]:
        """Return code that assigns `problem`, for each entry of `make_problems`."""

    def to_board_indices(self, problem: Problem, nodes: IntArray) -> IntArray:
        """Convert node indices to those that the browser uses."""
        return nodes

    # Running

    def get_run_parameters(self, values: Parameters) -> Parameters:
        """Leave out the parameter map, and replace the world's label with its timeline."""
        parameters = {name: values[name] for name in values if name != "parameter_map"}
        if not parameters["diagnostics"]:
            del parameters["diagnostics"]
        if self.editor:
            parameters["world"] = self.editor.clip_timeline(values["iterations"])
        return parameters | self.options

    def _iter_colony(
        self, parameters: Parameters, problems: Mapping[int, Problem]
    ) -> Iterator[tuple[aco.Colony, Generation | None]]:
        """Yield the colony before its first iteration, and after each one."""
        arguments = {  # copied, so that no state passes from one run to the next
            name: copy_with_closure(value) if callable(value) else value
            for name, value in get_colony_arguments(parameters).items()
        }
        colony = aco.Colony(problems[0], **arguments)
        yield colony, None
        for generation in colony:
            if generation.iteration in problems:
                colony.change(problems[generation.iteration])
            yield colony, generation

    def iter_run(self, parameters: Parameters) -> Iterator[tuple[int, Recording]]:
        """Run the colony, keeping snapshots within `MAX_RECORDING_BYTES`."""
        problems = self.make_problems(parameters, trace=True)
        required = {1, *problems}
        snapshots = {}
        stride = 1
        byte_count = 0
        for iteration, (colony, generation) in enumerate(self._iter_colony(parameters, problems)):
            if iteration % stride == 0 or iteration in required or colony.finished:
                snapshots[iteration] = Result(
                    problem=colony.problem,
                    settings=colony.settings,
                    champion=colony.champion,
                    pheromone=colony.pheromone,
                    rows=[],
                    generations=[],
                    last=generation,
                )
                byte_count += colony.pheromone.nbytes
                byte_count += _count_bytes(generation.walks) if generation else 0
            if byte_count > MAX_RECORDING_BYTES and not colony.finished:
                stride *= 2
                byte_count //= 2
                snapshots = {k: snapshots[k] for k in snapshots if k % stride == 0 or k in required}
            yield iteration, Recording(colony=colony, problems=problems, snapshots=snapshots)

    def get_result(self, record: Recording) -> Result:
        """Return the colony's result so far."""
        return record.colony.result()

    def run_background_task(self) -> None:
        """Fill in the parameter map, or clear it if it is off."""
        lab = self.lab
        scenes: Iterable[ParameterMapScene] = [{}]
        if (axes := self.controls["parameter_map"].value) and lab.run.result:
            scenes = self.parameter_map.iter_scenes(axes, lab.run.parameters, self._compute_cost)
        with lab.report_errors():
            for scene in takewhile(lambda _: lab.worker.is_current, scenes):
                with lab.canvas.lock:
                    lab.canvas.parameter_map = serialize(scene)

    def _compute_cost(self, parameters: Parameters) -> float | None:
        """Return a run's best cost, or None if it was cancelled."""
        try:
            problems = self.make_problems(parameters, trace=False)
            for colony, _ in self._iter_colony(parameters, problems):  # noqa: B007
                if not self.lab.worker.is_current:
                    return None
        except Exception:  # drawn as an infeasible cell; a click there shows the error
            return math.inf
        return colony.best

    # Drawing

    def make_scene(self, record: Recording) -> ColonyScene:
        """Return the convergence curves."""
        result = self.get_result(record)
        costs = np.array([(row.best, row.mean) for row in result.rows]).reshape(-1, 2)
        optimum = np.empty(len(costs))
        for iteration, problem in record.problems.items():
            optimum[iteration:] = math.nan if problem.optimum is None else problem.optimum
        curves: Curves = {"best": costs[:, 0], "mean": costs[:, 1], "optimum": optimum}
        if result.settings.diagnostics:
            curves["branching"] = np.array([row.branching_factor for row in result.rows])
        return ColonyScene(
            curves=curves,
            algorithm="" if result.algorithm == DEFAULT_ALGORITHM else result.algorithm,
            changes=list(record.problems)[1:],
            iteration_count=result.settings.iterations,
            rule=_format_rule(result.settings.rule),
            maximize=result.maximize,
        )

    def make_frame(self, record: Recording | None, position: int) -> ColonyFrame:
        """Return the board, the ants and the metrics after iteration `position`."""
        if record is None:
            return self.make_board(None, None)
        snapshot = record.get_snapshot(position)
        previous = record.get_snapshot(max(position - 1, 0))
        frame = self.make_board(snapshot, previous) | self._make_tracks(snapshot.last)
        stats = snapshot.last and self.get_result(record).rows[snapshot.last.iteration - 1]
        frame["metrics"] = [
            (_format_cost(snapshot.cost), f"best {frame['cost_label']}"),
            (_format_gap(snapshot), "gap to optimum"),
            (f"{stats.arrived / snapshot.settings.ants:.0%}" if stats else "–", "ants arrived"),
            (f"{stats.stagnation:.0%}" if stats else "–", "stagnation"),
        ]
        tau = snapshot.pheromone
        frame["tau_range"] = [float(tau.min()), float(tau.max())] if tau.size else [0, 0]
        frame["route"] = self._get_best_route(snapshot)
        frame["previous_route"] = self._get_best_route(previous)
        if self.inspected is not None:
            with suppress(ValueError):  # the location has become a wall, or has been removed
                _, frame["inspector"] = self._make_inspector(record, position, self.inspected)
        return frame

    def _get_best_route(self, snapshot: Result) -> IntArray | list[int]:
        best_so_far = snapshot.champion
        return self.to_board_indices(snapshot.problem, best_so_far.nodes) if best_so_far else []

    def _make_tracks(self, generation: Generation | None) -> ColonyFrame:
        if generation is None:
            return ColonyFrame(track_lengths=[])
        solutions = generation.walks
        tracks = solutions.tracks or np.split(solutions.nodes, solutions.offsets[1:-1])
        tracks = tracks[:MAX_DRAWN_ANTS]
        return ColonyFrame(
            track_nodes=self.to_board_indices(solutions.problem, np.concatenate(tracks)),
            track_lengths=np.array([len(track) for track in tracks]),
            dead=np.isinf(generation.costs[:MAX_DRAWN_ANTS]),
        )

    def _make_inspector(
        self, record: Recording, position: int, location: Location
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the moves of an ant in the next iteration, which uses the pheromone shown."""
        settings = record.colony.settings
        settings = settings.evaluate_schedules(min(position + 1, settings.iterations or 1))
        snapshot = record.get_snapshot(position)
        table, labels = self.tabulate_moves(snapshot, location, settings.alpha, settings.beta)
        if settings.q0 and len(table):  # the pseudo-random proportional rule
            is_greedy = np.arange(len(table)) == table["probability"].argmax()
            table["probability"] += settings.q0 * (is_greedy - table["probability"])
        columns = table[["tau", "eta", "weight", "probability"]].clip(upper=1e308)  # JSON lacks inf
        return table, labels | Inspector(
            alpha=settings.alpha,
            beta=settings.beta,
            q0=settings.q0,
            columns=columns.to_dict("list"),
        )

    def inspect(self, location: Location | None) -> pd.DataFrame | None:
        """Show and return the moves of an ant at `location`. None closes the ant's view."""
        table = None
        if location is not None:
            record = self.lab.wait_for_run().record
            table, _ = self._make_inspector(record, self.lab.scrubber.value, location)
        self.set_inspected(location)
        return table

    def set_inspected(self, location: Location | None) -> None:
        """Open the ant's view at `location`, without waiting for the run."""
        self.inspected = location
        self.lab.draw_frames()

    def plot(self, run: Run, position: int, axes: Sequence[Axes]) -> None:
        """Plot the pheromone, and the convergence with its bands and map changes."""
        snapshot = run.record.get_snapshot(max(position, 1))
        # At a map change, the snapshot has the new map, and its last iteration the old one.
        walks = replace(snapshot.last.walks, problem=snapshot.problem)
        last = replace(
            snapshot.last, walks=walks, pheromone=snapshot.pheromone, champion=snapshot.champion
        )
        aco.plot.pheromone(replace(snapshot, last=last), ax=axes[-2])
        # These come first, so that the convergence plot's limits and legend include them.
        ax = axes[-1]
        scene = self.make_scene(run.record)
        iterations = np.arange(run.length) + 1
        if self.lab.band.value and run.band:
            for name, colour in {"best": theme.BEST, "mean": theme.MEAN}.items():
                ax.fill_between(iterations, *run.band[name].T, color=colour, alpha=0.2, lw=0)
        for iteration in scene["changes"]:
            ax.axvline(iteration, color=theme.GREY, ls=":", label="map changed")
        ax.plot(iterations, scene["curves"]["optimum"], "--", color=theme.OPTIMUM, label="_optimum")
        aco.plot.convergence(run.result, ax=ax)
        for line in list(ax.lines):  # a constant optimum is wrong before a map change
            if str(line.get_label()).startswith("optimum"):
                line.remove()
        title = ", ".join(filter(None, [scene["algorithm"], scene["rule"]]))
        theme.set_labels(ax, "iteration", self.make_board(None, None)["cost_label"], title)
        if "branching" in scene["curves"]:
            branching_ax = theme.prepare_axes(_split_axes(ax))
            branching_ax.plot(iterations, scene["curves"]["branching"], color=theme.BLUE)
            theme.set_labels(branching_ax, "iteration", "branching\nfactor")

    def generate_code(self, parameters: Parameters) -> str:
        """Return a call of `aco.solve`, or a loop over a colony if the map changes."""
        changes = self.generate_problem_code(parameters)
        setup = changes.pop(0)
        arguments = get_colony_arguments(parameters)
        solve = "result = " + format_call("aco.solve", "problem", **arguments)
        if changes:
            solve = DYNAMIC_RUN_TEMPLATE.format(
                colony=format_call("aco.Colony", "problem", **arguments),
                changes="\n".join(f"{code}\nchanges[{k}] = problem" for k, code in changes.items()),
            )
        return f"{setup}\n{solve}\naco.plot.pheromone(result)\naco.plot.convergence(result)"


def get_colony_arguments(parameters: Parameters) -> Parameters:
    """Return the parameters that `aco.Colony` takes."""
    arguments = {name: parameters[name] for name in COLONY_PARAMETERS if name in parameters}
    if arguments["rule"] == "default":
        del arguments["rule"]
    return arguments


def get_problem_options(parameters: Parameters) -> Parameters:
    """Return the parameters that `aco.grid.problem` or `aco.tsp.problem` takes."""
    return {k: value for k, value in parameters.items() if k not in (*COLONY_PARAMETERS, "world")}


def _split_axes(ax: Axes) -> Axes:
    """Shrink `ax`, and return new Axes below it that share its x axis."""
    subplot_spec = ax.get_subplotspec()
    assert subplot_spec
    grid = subplot_spec.subgridspec(2, 1, height_ratios=[2, 1])
    ax.set_subplotspec(grid[0])
    ax.set_xlabel("")
    return ax.figure.add_subplot(grid[1], sharex=ax)


def _count_bytes(solutions: SolutionBatch) -> int:
    """Return the size of the solutions' nodes, pheromone indices and tracks."""
    return 2 * solutions.nodes.nbytes + 4 * sum(map(len, solutions.tracks or ()))


def _format_rule(rule: aco.rules.UpdateFunction) -> str:
    if isinstance(rule, aco.rules.Rule) and aco.rules.is_built_in(rule):
        return next(label for label, choice in RULE_CHOICES.items() if choice == rule.name)
    return aco.rules.format_rule(rule)


def _format_gap(result: Result) -> str:
    if result.gap is None or not result.champion:
        return "–"
    return f"{result.gap:.1%}" if result.optimum else _format_cost(result.gap)


def _format_cost(cost: float) -> str:
    if math.isinf(cost):
        return "–"
    return f"{cost:,.0f}" if cost >= 1000 else f"{cost:.4g}"
