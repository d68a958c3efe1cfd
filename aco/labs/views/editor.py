"""The component that edits maps and cities: a menu of worlds, pointer edits, upload, undo."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, Protocol

import ipywidgets
import numpy as np

from aco.core.problem import Problem
from aco.grid import Map
from aco.labs.codegen import format_call
from aco.labs.messages import Point
from aco.labs.runner import Parameters
from aco.labs.views.colony import get_problem_options
from aco.labs.widgets.controls import make_button
from aco.labs.widgets.upload import Upload
from aco.tsp import Cities

if TYPE_CHECKING:
    from aco.labs.lab import Lab

EDITED_SUFFIX = " (edited)"
MIN_ITERATIONS_AFTER_EDIT = 40

# Worlds by the iteration after which each takes effect, from 0. A run's "world" parameter is one.
type Timeline[World] = dict[int, World]


class Revision[World](NamedTuple):
    """A change to one timeline, with the changes to the controls that go with it."""

    label: str
    timeline: Timeline[World] | None  # None removes `label` from the menu
    selection: tuple[str, str]  # the menu's value, before and after
    iterations: tuple[int, int]  # the slider's value, before and after


class EditorDelegate[World](Protocol):
    """The parts of editing that depend on the kind of world."""

    def get_edit_target(self) -> tuple[World, int]:
        """Return the world shown, and the iteration after which an edit would take effect."""

    def get_pointer_edits(self, world: World, points: list[Point]) -> Parameters | None:
        """Return the fields of `world` that a click or a drag replaces, if any."""

    def accept_upload(self, world: World) -> World:
        """Return an uploaded world in the form that the lab uses."""

    def generate_world_code(self, world: World) -> str:
        """Return an expression that creates `world`."""


class WorldEditor[World: (Map, Cities)]:
    """A timeline for each label in a menu. `package` is `aco.grid` or `aco.tsp`."""

    lab: Lab  # set by View.attach

    def __init__(
        self,
        delegate: EditorDelegate[World],
        package: ModuleType,
        world: str | World,
        menu_label: str,
        tool_hints: Mapping[str, str],
    ) -> None:
        self._delegate: EditorDelegate[World] = delegate
        self._package = package
        self._bundled_names = {package.load(name): name for name in package.names()}
        self.timelines: dict[str, Timeline[World]] = {
            name: {0: bundled} for bundled, name in self._bundled_names.items()
        }
        self.initial_label = (
            world if isinstance(world, str) else self._add_timeline(world.name, {0: world})
        )
        # These are never changed: an edit goes on a copy.
        self.initial_timelines: dict[str, Timeline[World]] = self.timelines.copy()
        self.menu = ipywidgets.Dropdown(description=menu_label, options=list(self.timelines))
        self._make_problem = lru_cache(4)(
            lambda world, **choices: package.problem(
                world, **get_problem_options(self.lab.view.options) | choices
            )
        )
        # The revision that reverts each stroke, by the stroke's id, from oldest to newest.
        self.undo_stack: dict[Hashable, Revision[World]] = {}
        self.redo_stack: dict[Hashable, Revision[World]] = {}
        self._undo_button = make_button("Undo", "Undo the last edit shown", self.undo, "undo")
        self._redo_button = make_button("Redo", "Redo the edit last undone", self.redo, "repeat")
        # Of the latest stroke only: its target, and the timeline as it was before the stroke.
        self._stroke_target: dict[int, tuple[World, int, Timeline[World]]] = {}
        self.tool = ipywidgets.ToggleButtons(options=[*tool_hints], tooltips=[*tool_hints.values()])
        self.tool.observe(lambda _: self.lab.draw_frames(), "value")
        self.upload: Upload[World] = Upload(
            package.from_bytes,
            self._add_upload,
            lambda: self.lab.set(),
            lambda: self.lab.report_errors(),
        )

    def make_tools(self, view_tool: ipywidgets.Widget) -> list[ipywidgets.Widget]:
        """Return the editing widgets, with one of the view's among them."""
        upload = self.upload
        return [
            self.tool,
            view_tool,
            self._undo_button,
            self._redo_button,
            upload.button,
            upload.prompt,
        ]

    def update_tools(self) -> None:
        """Enable Undo and Redo if they apply to the selected world, and close the upload prompt."""
        self._undo_button.disabled = self._find_stroke(self.undo_stack) is None
        self._redo_button.disabled = self._find_stroke(self.redo_stack) is None
        self.upload.prompt.children = ()

    @property
    def timeline(self) -> Timeline[World]:
        """The timeline selected in the menu."""
        return self.timelines[self.menu.value]

    @property
    def world(self) -> World:
        """The selected map or cities, with all edits."""
        return get_final_world(self.timeline)

    def clip_timeline(self, iteration_count: int) -> Timeline[World]:
        """Return the timeline with any later change moved to before the last iteration."""
        return {min(k, iteration_count - 1): world for k, world in self.timeline.items()}

    def make_problems(self, timeline: Timeline[World], **choices: object) -> dict[int, Problem]:
        """Return a cached problem for each world, with the view's options and these `choices`."""
        return {k: self._make_problem(world, **choices) for k, world in timeline.items()}

    # Code generation

    def generate_problem_code(self, parameters: Parameters) -> dict[int, str]:
        """Return code that assigns `problem`, for each world of the run."""
        function = f"{self._package.__name__}.problem"
        problem = format_call(function, "world", **get_problem_options(parameters))
        expressions = self._generate_expressions(parameters["world"])
        return {k: f"world = {world}\nproblem = {problem}" for k, world in expressions.items()}

    def _generate_expressions(self, timeline: Timeline[World]) -> dict[int, str]:
        names = self._bundled_names
        return {
            k: repr(names[world]) if world in names else self._delegate.generate_world_code(world)
            for k, world in timeline.items()
        }

    # Editing

    def handle_pointer(self, points: list[Point], stroke_id: int) -> None:
        """Apply a click, or a whole drag so far to the world as it was when the drag began."""
        if stroke_id not in self._stroke_target:
            world, iteration = self._delegate.get_edit_target()
            self._stroke_target = {stroke_id: (world, iteration, self.timeline)}
        world, iteration, timeline = self._stroke_target[stroke_id]
        if edits := self._delegate.get_pointer_edits(world, points):
            self.apply_edits(world, iteration, edits, stroke_id, timeline)

    def apply_edits(
        self,
        world: World,
        iteration: int,
        edits: Parameters,
        stroke_id: Hashable,
        timeline: Timeline[World] | None = None,
    ) -> None:
        """Replace fields of `world`, and repeat the edit on the later worlds of `timeline`.

        `timeline` defaults to the selected one. Edits with one `stroke_id` are one step for Undo.
        """
        timeline = timeline or self.timeline
        edited = world.replace(name=world.name.removesuffix(EDITED_SUFFIX) + EDITED_SUFFIX, **edits)
        shown_iteration = max(k for k, other in timeline.items() if other is world)
        later = {k: other for k, other in timeline.items() if k > shown_iteration}
        changes = {k: _repeat_edit(world, edited, other) for k, other in later.items()}
        min_iterations = iteration + MIN_ITERATIONS_AFTER_EDIT if iteration else 0
        self._replace_worlds({iteration: edited} | changes, stroke_id, min_iterations)

    def replace_world(self, world: World, iteration: int, **values: object) -> None:
        """Make `world` the final world, which takes effect after `iteration`."""
        self.lab.assign_controls(values)
        self._replace_worlds({iteration: world}, object())

    def import_timeline(self, label: str, timeline: Timeline[World]) -> str:
        """Add a saved timeline to the menu, and return its unique label there."""
        label = self._add_timeline(label, timeline)
        self.redo_stack.clear()  # it may refer to the same label
        self._update_menu()
        return label

    def undo(self) -> None:
        """Undo the last stroke, click, Clear or upload of the selected world."""
        self._revert_stroke(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        """Redo the edit of the selected world that was undone last."""
        self._revert_stroke(self.redo_stack, self.undo_stack)

    def _replace_worlds(
        self, changes: Timeline[World], stroke_id: Hashable, min_iterations: int = 0
    ) -> None:
        """Replace the end of the selected timeline, in a copy unless it already is one."""
        timeline = {k: world for k, world in self.timeline.items() if k < min(changes)} | changes
        label = self.menu.value
        if "✎" not in label or label in self.initial_timelines:
            label = self._make_unique_label(f"{label} ✎")
        self._commit_timeline(label, timeline, stroke_id, min_iterations)

    def _add_upload(self, name: str, world: World) -> None:
        timeline = {0: self._delegate.accept_upload(world)}
        self._commit_timeline(self._make_unique_label(name), timeline, object())

    def _commit_timeline(
        self, label: str, timeline: Timeline[World], stroke_id: Hashable, min_iterations: int = 0
    ) -> None:
        iterations = self.lab.values["iterations"]
        revision = Revision(
            label=label,
            timeline=timeline,
            selection=(self.menu.value, label),
            iterations=(iterations, max(iterations, min_iterations)),
        )
        self.undo_stack.setdefault(stroke_id, self._apply_revision(revision))
        self.redo_stack.clear()
        self.lab.set()

    def _find_stroke(self, stack: dict[Hashable, Revision[World]]) -> Hashable:
        """Return the id of the newest revision that applies to the selected world, or None."""
        return next((k for k in reversed(stack) if stack[k].selection[0] == self.menu.value), None)

    def _revert_stroke(
        self, source: dict[Hashable, Revision[World]], target: dict[Hashable, Revision[World]]
    ) -> None:
        if (stroke_id := self._find_stroke(source)) is not None:
            target[stroke_id] = self._apply_revision(source.pop(stroke_id))
            self.lab.set()

    def _apply_revision(self, revision: Revision[World]) -> Revision[World]:
        """Apply `revision` without a run, and return its inverse."""
        previous_label = self.menu.value
        previous_timeline = self.timelines.get(revision.label)
        if revision.timeline:
            self.timelines[revision.label] = revision.timeline
        else:
            del self.timelines[revision.label]
        label = revision.selection[1]
        values: Parameters = {"world": label if label in self.timelines else self.initial_label}
        before, after = revision.iterations
        if self.lab.values["iterations"] == before:  # or else the user has moved it since
            values["iterations"] = after
        self._update_menu()
        self.lab.assign_controls(values)
        return Revision(
            label=revision.label,
            timeline=previous_timeline,
            selection=(self.menu.value, previous_label),
            iterations=(after, before),
        )

    def _make_unique_label(self, name: str) -> str:
        labels = (f"{name} {number}" if number > 1 else name for number in count(1))
        return next(label for label in labels if label not in self.timelines)

    def _add_timeline(self, name: str, timeline: Timeline[World]) -> str:
        """Store `timeline` under a unique label, and return the label."""
        label = self._make_unique_label(name)
        self.timelines[label] = timeline
        return label

    def _update_menu(self) -> None:
        with self.lab.suppress_rerun():
            self.menu.options = tuple(self.timelines)


def get_final_world[World](timeline: Timeline[World]) -> World:
    """Return the world after all changes."""
    return timeline[max(timeline)]


def get_world_at[World](timeline: Timeline[World], position: int) -> World:
    """Return the world that the board shows at a playback position."""
    return timeline[max(k for k in timeline if k <= position)]


def _repeat_edit[World: (Map, Cities)](original: World, edited: World, later: World) -> World:
    """Apply the difference between `original` and `edited` to `later`, keeping its own changes."""
    if isinstance(later, Cities):  # a run uses only its first cities
        return edited
    walls = np.where(original.walls == edited.walls, later.walls, edited.walls)
    start = edited.start if later.start == original.start else later.start
    goal = edited.goal if later.goal == original.goal else later.goal
    walls[start] = walls[goal] = False
    return later.replace(walls=walls, start=start, goal=goal)
