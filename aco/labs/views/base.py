"""The interface between a lab and one kind of problem."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import ipywidgets

from aco.labs.codegen import format_literal
from aco.labs.messages import Frame, Scene
from aco.labs.runner import Parameters, Run
from aco.labs.widgets.controls import format_control

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from aco.labs.lab import Lab
    from aco.labs.views.editor import WorldEditor


class Scenario(NamedTuple):
    """A Try button: what to notice, and the control values that show it."""

    note: str
    values: Parameters


class Export(NamedTuple):
    """A file in the Save menu. `encode` takes a finished run and a playback position."""

    description: str
    encode: Callable[[Run, int], bytes]
    allows_failed_run: bool = False


class View[Record](ABC):
    """A problem's controls, and how to run and draw it. A `Record` is a run's state so far.

    Options that name a control are its initial value. The remaining `options` apply to every run.
    """

    kind: str  # the name of its function in aco.labs, and of its renderer in frontend/
    position_name = "iteration"  # what a playback position counts
    panel_count = 2  # Axes in its figure
    first_draw_delay = 0.1  # seconds before an unfinished run is drawn
    scenarios: Mapping[str, Scenario] = {}
    tools: Sequence[ipywidgets.Widget] = ()  # shown under the canvas
    exports: Mapping[str, Export] = {}  # by file name
    editor: WorldEditor | None = None

    def __init__(self, controls: dict[str, ipywidgets.Widget], options: Parameters) -> None:
        self.controls = controls | {"seed": ipywidgets.IntText(description="seed")}
        self.initial_values = {k: options[k] for k in self.controls if options.get(k) is not None}
        self.options = {name: options[name] for name in options if name not in self.controls}

    def attach(self, lab: Lab) -> None:
        """Connect the view, and its editor, to the lab that shows it."""
        self.lab = lab
        if self.editor:
            self.editor.lab = lab

    @abstractmethod
    def get_defaults(self, values: Parameters) -> Parameters:
        """Return the controls' defaults, given the menus' `values`."""

    def get_run_parameters(self, values: Parameters) -> Parameters:
        """Return everything that determines a run, given the controls' `values`."""
        return values | self.options

    @abstractmethod
    def iter_run(self, parameters: Parameters) -> Iterator[tuple[int, Record]]:
        """Run, and after each short step yield the last playback position and the record."""

    def get_result(self, record: Record) -> object:
        """Return what ``lab.result`` gives for a finished run."""
        return record

    def run_background_task(self) -> None:  # noqa: B027
        """Do optional work after a run is drawn, for as long as the worker `is_current`."""

    @abstractmethod
    def make_scene(self, record: Record) -> Scene:
        """Return what the browser needs at every position."""

    @abstractmethod
    def make_frame(self, record: Record | None, position: int) -> Frame:
        """Return what the browser needs at one position. `record` is None if there is no run."""

    def render_png(self, record: Record, position: int) -> bytes | None:  # noqa: B027
        """Return an image for the board. It is slower than a frame, and so is sent after it."""

    @abstractmethod
    def plot(self, run: Run, position: int, axes: Sequence[Axes]) -> None:
        """Draw the board and the chart with matplotlib."""

    @abstractmethod
    def get_note(self, run: Run) -> str:
        """Return the status text for when there is no error and no scenario."""

    @abstractmethod
    def generate_code(self, parameters: Parameters) -> str:
        """Return code that repeats the run."""

    def get_name(self, parameters: Parameters) -> str:
        """Return the problem's name. Only runs of one name, edited or not, share a chart."""
        return self.kind

    def format_caption(self, parameters: Parameters) -> str:
        """Return a summary of the run that the controls currently specify."""
        names = [name for name in parameters if name not in ("world", "size", "seed")]
        parts = [format_control(self.controls[name]) for name in names if name in self.controls]
        parts += [f"{k} {format_literal(k, parameters[k]):.20}" for k in names if k in self.options]
        return f"{self.get_name(parameters)}, seed {parameters['seed']}: {', '.join(parts)}"
