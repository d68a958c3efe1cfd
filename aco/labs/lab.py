"""The lab: controls that re-run a problem, with playback, comparison and export."""

from __future__ import annotations

import html
import secrets
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets
from IPython import get_ipython
from IPython.display import display
from traitlets import Bunch

from aco.core.validation import check_choice
from aco.io import serialize_table
from aco.labs.codegen import render_saved_output
from aco.labs.messages import BrowserMessage, Curves
from aco.labs.runner import Parameters, Run, Worker, format_error
from aco.labs.views.base import Export, Scenario, View
from aco.labs.views.colony import ColonyView
from aco.labs.views.editor import EDITED_SUFFIX, WorldEditor
from aco.labs.views.tour import TourView
from aco.labs.widgets import controls
from aco.labs.widgets.canvas import Canvas, encode_figure, serialize
from aco.labs.widgets.controls import Slider, make_button, make_menu, make_row, make_toggle
from aco.labs.widgets.playback import Playback
from aco.labs.work import WorkStore

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from aco.grid import Map
    from aco.tsp import Cities

COMPILING_MESSAGE = "Compiling the ants. This takes a few seconds, the first time only."
MIN_DISPLAY_SECONDS = 0.3  # a run that is replaced sooner does not become the "previous" curves
HEADLESS_TIMEOUT_SECONDS = 600
COLAB_TIMEOUT_SECONDS = 30  # a cell waits this long for its lab's first run
SCENARIO_INDEPENDENT_CONTROLS = ("seed", "parameter_map")


class Lab(ipywidgets.VBox):
    """Controls above a live canvas. Create one with a function of `aco.labs`.

    Parameters
    ----------
    view : View
        What the lab runs and draws.

    Attributes
    ----------
    controls : dict
        The widgets, by the names that `set` takes.
    scrubber : ipywidgets.IntSlider
        The playback position: an iteration, an ant on the bridge, or a move of Snake.
    """

    def __init__(self, view: View) -> None:
        on_compile = partial(self._write_status, COMPILING_MESSAGE, "busy")
        self.worker = Worker(self._redraw, on_compile, view.first_draw_delay)
        super().__init__()
        self.view = view
        view.attach(self)
        self.controls = view.controls
        self.canvas = Canvas(view.kind)
        self.status = ipywidgets.HTML()
        self.playback = Playback(self.canvas, self.draw_frames)
        self.play = self.playback.play
        self.scrubber = self.playback.scrubber
        self.pinned: Run | None = None
        self._drawn_runs: dict[str, Run] = {}
        self._defaults: Parameters = {}
        self._scenario = Scenario(note="", values={})
        self._sticky_status: tuple[str, str] | None = None
        self._previous_curves: Curves = {}
        self._is_rerun_suppressed = False
        self._run_start_time = 0.0
        self._output_id = f"aco-{secrets.token_hex(6)}"
        self.exports = {
            "figure.png": Export("the board and the chart", partial(self._export_figure, "png")),
            "figure.pdf": Export("the board and the chart", partial(self._export_figure, "pdf")),
            "history.csv": Export(f"a row for each {view.position_name}", _export_history),
            **view.exports,
        }
        self.add_class("aco-lab").children = self._make_rows()
        self.assign_controls(view.initial_values)
        self.initial_values = self.values
        self.work = WorkStore(self)
        self.run = Run(view, view.get_run_parameters(self.values))
        for control in self.controls.values():
            control.observe(lambda _: None if self._is_rerun_suppressed else self.set(), "value")
        self.canvas.on_msg(lambda _, message, buffers: self.handle_message(message, *buffers))
        self._redraw()
        self.set()

    # The public interface

    @property
    def values(self) -> Parameters:
        """The value of each control, by name."""
        return {name: control.value for name, control in self.controls.items()}

    @property
    def result(self) -> Any:
        """The current run's result, which this waits for; None if it failed (see `error`)."""
        if self.worker.stopped:
            self.set()
        while True:  # the browser may start another run at any time, from another thread
            self.worker.wait()
            if (run := self.run).finished:
                return run.result

    @property
    def error(self) -> str:
        """The error message of the current or the pinned run; empty if there is none."""
        if self.run.error or not (self.pinned and self.pinned.error):
            return self.run.error
        return f"In the pinned run: {self.pinned.error}"

    @property
    def code(self) -> str:
        """Python code that repeats the current run."""
        return f"import aco\n\n{self.view.generate_code(self.run.parameters)}\n"

    @property
    def scenarios(self) -> Mapping[str, Scenario]:
        """The scenarios of the Try buttons, by name."""
        return self.view.scenarios

    @property
    def editor(self) -> WorldEditor:
        """The component that edits the map or cities, in a grid or tour lab."""
        if self.view.editor is None:
            raise AttributeError(f"the {self.view.kind} lab has no map or cities")
        return self.view.editor

    @property
    def world(self) -> Map | Cities:
        """The map or cities with all edits, in a grid or tour lab."""
        return self.editor.world

    def set(self, **values: object) -> None:
        """Set several controls, and run once.

        Parameters
        ----------
        **values
            New values, by the names in `controls`.

        Raises
        ------
        ValueError
            If a name is unknown or a value is invalid. No control is then changed.
        """
        self.assign_controls(values)
        previous = self.run
        parameters = self.view.get_run_parameters(self.values)
        if parameters != previous.parameters or previous.error:
            self._code_box.layout.display = "none"
            names = map(self.view.get_name, (parameters, previous.parameters))
            was_brief = time.time() < self._run_start_time + MIN_DISPLAY_SECONDS
            if len({name.removesuffix(EDITED_SUFFIX) for name in names}) > 1:
                self._previous_curves = {}
            elif previous.result and not (self._previous_curves and was_brief):
                self._previous_curves = previous.make_scene()["curves"]
            self.run = Run(self.view, parameters)
            self._run_start_time = time.time()
        self._sticky_status = None
        if self.view.editor:
            self.view.editor.update_tools()
        self.work.publish()
        self.worker.start(self._iter_pending_work(), self.view.run_background_task)
        self.canvas.needs_polling = is_colab()

    def reset(self) -> None:
        """Restore the controls' initial values. The map or cities stay as they are."""
        self.set(**{name: value for name, value in self.initial_values.items() if name != "world"})

    def scenario(self, name: str) -> None:
        """Set the controls as a Try button does.

        Parameters
        ----------
        name : str
            The button's label, such as "Stagnation".

        Raises
        ------
        KeyError
            If `name` is not in `scenarios`.
        """
        note, overrides = self.scenarios[name]
        self.assign_controls(self.view.get_defaults(self.values | overrides) | overrides)
        required = {k: v for k, v in self.values.items() if k not in SCENARIO_INDEPENDENT_CONTROLS}
        self._scenario = Scenario(note=note, values=required)
        self.playback.seek_to_end()
        self.set()

    def figure(self) -> Figure:
        """Plot the current run at the playback position, below the pinned run if there is one.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not manage.

        Raises
        ------
        ValueError
            If the run failed.
        """
        return self._plot(self.wait_for_run(), self.scrubber.value)

    def inspect(self, place: tuple[int, int] | int | str | None) -> pd.DataFrame | None:
        """Open the ant's view: the transition probabilities at the playback position.

        Parameters
        ----------
        place : (row, column), int, str or None
            A cell, a city, a node's label, or the index of a decision of the best-so-far. None
            closes the view.

        Returns
        -------
        DataFrame or None
            τ, η, the weight and the probability of each move.

        Raises
        ------
        AttributeError
            In the bridge and Snake labs.
        ValueError
            If no ant can be at `place`, or the run failed.
        """
        if not isinstance(self.view, ColonyView):
            raise AttributeError(f"the {self.view.kind} lab has no ant's view")
        return self.view.inspect(place)

    def visits(self) -> pd.DataFrame:
        """Tabulate the best-so-far tour at the playback position.

        Returns
        -------
        DataFrame
            A row for each stop, with the distance to it and the cumulative distance.

        Raises
        ------
        AttributeError
            If this is not a tour lab.
        """
        if not isinstance(self.view, TourView):
            raise AttributeError(f"the {self.view.kind} lab has no tour")
        return self.view.get_visits()

    def draw(self, world: Map | Cities, at: int = 0, **values: object) -> None:
        """Replace the map or cities, as drawing with the pointer does.

        Parameters
        ----------
        world : Map or Cities
            The replacement.
        at : int, default 0
            The iteration after which a map takes effect.
        **values
            Controls to set at the same time.
        """
        self.editor.replace_world(world, at, **values)

    def close(self) -> None:
        """Stop the run, and remove the lab from the page."""
        self.worker.stopped = True
        super().close()

    # Exporting

    def export(self, file_name: str) -> bytes:
        """Return the content of a file in the Save menu.

        Every file describes the position where playback is paused, or else the end of the run.

        Parameters
        ----------
        file_name : str
            Such as "history.csv".

        Returns
        -------
        bytes
            The file's content.

        Raises
        ------
        ValueError
            If the lab has no such file, or the run failed.
        """
        export = self.exports[check_choice("file_name", file_name, self.exports)]
        run = self.run if export.allows_failed_run and self.result is None else self.wait_for_run()
        return export.encode(run, self._get_export_position())

    def _get_export_position(self) -> int:
        length = self.run.length
        return length if self.play.value else min(max(self.scrubber.value, 1), length)

    def _export_figure(self, file_format: str, run: Run, position: int) -> bytes:
        return encode_figure(self._plot(run, position), file_format, 200)

    def _plot(self, current: Run, position: int) -> Figure:
        from matplotlib.figure import Figure  # slow to import; pyplot is not thread-safe

        runs = {"Now: " if self.pinned else "": current}
        if self.pinned and self.pinned.result:
            runs = {"Pinned: ": self.pinned} | runs
        figure = Figure(figsize=(11, 4.6 * len(runs)), layout="constrained")
        subfigures = figure.subfigures(len(runs), squeeze=False).flat
        for (prefix, run), subfigure in zip(runs.items(), subfigures, strict=True):
            axes = subfigure.subplots(1, self.view.panel_count)
            self.view.plot(run, min(position, run.length), axes)
            subfigure.suptitle(prefix + run.caption, parse_math=False, size=10, wrap=False)
        return figure

    # Running

    def wait_for_run(self) -> Run:
        """Return the current run once it has finished, or raise ValueError if it failed."""
        if self.result is None:
            raise ValueError(self.error)
        return self.run

    @contextmanager
    def suppress_rerun(self) -> Iterator[None]:
        """Let controls change without starting a run."""
        self._is_rerun_suppressed = True
        try:
            yield
        finally:
            self._is_rerun_suppressed = False

    def assign_controls(self, values: Parameters) -> None:
        """Set controls without a run. Those still at their default follow the new defaults."""
        overrides = {}
        for name, value in values.items():
            control = self.controls[check_choice("a control", name, self.controls)]
            overrides[name] = controls.check_value(name, control, value)
        values = self.values | overrides
        previous_defaults = self._defaults
        self._defaults = self.view.get_defaults(values)
        updated_defaults = {
            name: default
            for name, default in self._defaults.items()
            if values[name] == previous_defaults.get(name, values[name])
        }
        with self.suppress_rerun():
            for name, value in (updated_defaults | overrides).items():
                self.controls[name].value = value

    def _iter_pending_work(self) -> Iterator[None]:
        """Do all unfinished work, so that a job that is superseded loses nothing."""
        runs = [run for run in (self.run, self.pinned) if run]
        for run in runs:
            yield from run.iter_steps()
        for run in runs:
            if self.band.value and not (run.band or run.error):
                self._redraw()
                yield from run.iter_band_steps()

    # Drawing

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Show an exception in the status line. In a widget's callback it would be invisible."""
        try:
            yield
        except Exception as error:
            self.show_status(format_error(error), "error")

    def show_status(self, text: str, level: str = "notice") -> None:
        """Show `text` until the next run is requested, however often this one is redrawn."""
        with self.canvas.lock:
            self._sticky_status = text, level
            self._write_status(text, level)

    def _write_status(self, text: str, level: str) -> None:
        self.status.value = f'<p class="aco-{level}" role="status">{html.escape(text)}</p>'

    def _redraw(self) -> None:
        """Draw the runs' progress. The previous run stays until the current one has a record."""
        run = self.run
        if run.record or run.error or not self._drawn_runs:
            self.draw_frames(run)

    def draw_frames(self, run: Run | None = None) -> None:
        """Draw the playback position of `run`, or else of the run that was drawn last."""
        with self.canvas.lock, self.report_errors():
            with self.canvas.hold_sync():  # a scene must arrive together with its frames
                if run:
                    self._send_scene(run)
                runs = self._drawn_runs.items()
                self.canvas.frames = {role: self._make_frames(drawn) for role, drawn in runs}
            self.canvas.images = {
                role: drawn.record and self.view.render_png(drawn.record, self._get_position(drawn))
                for role, drawn in runs
            }

    def _send_scene(self, run: Run) -> None:
        self._drawn_runs = {"run": run} | ({"pinned": self.pinned} if self.pinned else {})
        scenes = {
            role: drawn.make_scene(self.band.value)
            for role, drawn in self._drawn_runs.items()
            if drawn.record
        }
        shared = {"previous_curves": self._previous_curves, "output_id": self._output_id}
        self.canvas.scene = serialize(scenes | shared)
        if run.record:
            self.playback.set_length(run.length, run.finished)
        if self.error:
            self._write_status(self.error, "error")
        elif self._sticky_status:
            self._write_status(*self._sticky_status)
        elif self._scenario.note and self._scenario.values.items() <= self.values.items():
            self._write_status(self._scenario.note, "notice")
        else:
            self._write_status(self.view.get_note(run), "notice")

    def _make_frames(self, run: Run) -> list[object]:
        """Return the current frame and, during playback, the next, so the browser never waits."""
        positions = {self._get_position(run), self._get_position(run, offset=self.play.value)}
        return [
            serialize({"position": position, **self.view.make_frame(run.record, position)})
            for position in sorted(positions)
        ]

    def _get_position(self, run: Run, offset: int = 0) -> int:
        return min(self.scrubber.value + offset, run.length)

    def handle_message(self, message: BrowserMessage, buffer: bytes | memoryview = b"") -> None:
        """Dispatch a message from the browser."""
        with self.report_errors():
            match message["kind"]:
                case "tick":
                    self.playback.handle_tick(message)
                case "set":
                    self.set(**message["values"])
                case "status":
                    self.show_status(message["text"])
                case "ping":
                    self._resend_worker_updates()
                    self.canvas.send({"pong": message["time"]})
                case "restore":
                    self.work.restore(message["settings"], message["worlds"])
                    self.canvas.send({"restored": message["id"]})
                case "screenshot":
                    self._save_output(bytes(buffer))
                case "detach":  # cancel the parameter map, which is no longer visible
                    self.worker.start(self._iter_pending_work(), lambda: None)
                case "pointer" if self.view.editor:
                    self.editor.handle_pointer(message["points"], message["stroke_id"])
                case "inspect" if isinstance(self.view, ColonyView):
                    self.view.set_inspected(message["location"])

    def _resend_worker_updates(self) -> None:
        """Repeat the worker thread's updates from this thread, if the front end may drop them."""
        if self.canvas.needs_polling:
            is_running = self.worker.is_running
            with self.canvas.lock:
                self.canvas.send_state(["scene", "frames", "images", "clock", "parameter_map"])
                self.scrubber.send_state(["max", "value"])
                self.status.send_state("value")
            self.canvas.needs_polling = is_running

    # The widgets around the canvas

    def _make_rows(self) -> list[ipywidgets.Widget]:
        sliders = [control for control in self.controls.values() if isinstance(control, Slider)]
        menus = [control for control in self.controls.values() if control not in sliders]
        for slider in sliders:
            slider.box.observe(partial(self._handle_typed_value, slider), "value")
        reseed = make_button(
            "New", "Draw another seed", lambda: self.set(seed=secrets.randbelow(10**4))
        )
        reset = make_button("Reset", "Put the controls back; a drawing stays", self.reset)
        scenario_buttons = [
            make_button(name, scenario.note, partial(self.scenario, name))
            for name, scenario in self.scenarios.items()
        ]
        self.pin = make_toggle(
            "Pin", "Keep this run beside the next ones", self._handle_pin, "thumb-tack"
        )
        self.band = make_toggle("10 seeds", "Shade the range of ten seeds", lambda _: self.set())
        copy = make_button(
            "Copy as code", "Copy the Python that repeats this run", self._copy_code, "code"
        )
        file_names = {f"{name}: {item.description}": name for name, item in self.exports.items()}
        self._save_menu = make_menu("", {"Save…": ""} | file_names)
        self._save_menu.observe(self._handle_save, "value")
        self._code_box = ipywidgets.Textarea(rows=7, layout={"display": "none"})
        toolbar = make_row(
            "toolbar",
            make_row("scenarios", *scenario_buttons, reset),
            make_row("tools", *self.view.tools),
            make_row("actions", self.pin, self.band, copy, self._save_menu),
        )
        return [
            make_row("menus", *menus, reseed),
            make_row("sliders", *(make_row("slider", slider, slider.box) for slider in sliders)),
            self.canvas,
            self.playback.row,
            self.status,
            toolbar,
            self._code_box,
        ]

    def _handle_typed_value(self, slider: Slider, change: Bunch) -> None:
        if change.new != controls.format_number(slider.value):
            with self.report_errors():
                slider.value = controls.parse_number(change.new)
            slider.box.value = controls.format_number(slider.value)

    def _handle_pin(self, change: Bunch) -> None:
        self.pinned = self.run if change.new else None
        self.set()

    def _copy_code(self) -> None:
        with self.report_errors():
            self._code_box.value = self.code
            self._code_box.layout.display = None
            self.canvas.send({"copy": self._code_box.value})

    def _handle_save(self, change: Bunch) -> None:
        if change.new in self.exports:
            self._save_menu.index = 0
            with self.report_errors():
                self.canvas.send({"download": change.new}, [self.export(change.new)])
                text = f"Saved {change.new}: {self.exports[change.new].description}"
                position = f"{self.view.position_name} {self._get_export_position():,}"
                suffix = "" if self.run.error else f", as of {position} of {self.run.length:,}"
                self.show_status(f"{text}{suffix}.")

    # The notebook's outputs

    def _save_output(self, png: bytes, update: bool = True) -> None:
        """Write the output that a saved notebook shows in place of the lab."""
        output = render_saved_output(self._output_id, self.run.caption, self.code, png)
        display(output, raw=True, display_id=self._output_id, update=update)

    def _ipython_display_(self, **_: object) -> None:
        widget = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({"text/plain": "", "application/vnd.jupyter.widget-view+json": widget}, raw=True)
        # A program that executes a notebook disallows stdin, and has no browser for a screenshot.
        kernel = getattr(get_ipython(), "kernel", None)
        is_interactive = kernel and kernel.get_parent().get("content", {}).get("allow_stdin")
        png = b""
        if is_colab() or not is_interactive:
            # Colab's polls wait for all queued cells, so the first run is sent from this one.
            timeout = COLAB_TIMEOUT_SECONDS if is_colab() else HEADLESS_TIMEOUT_SECONDS
            if self.worker.wait(timeout) and self.run.result:
                png = encode_figure(self.figure(), "png", 80)
            self._resend_worker_updates()
        self._save_output(png, update=False)

    def __repr__(self) -> str:
        return f"<Lab: {self.run.caption}>"


def is_colab() -> bool:
    """Return whether this is Google Colab, which drops widget updates sent from other threads."""
    return "google.colab" in sys.modules


def _export_history(run: Run, position: int) -> bytes:
    history = run.result.history
    return serialize_table(history[: len(history) - run.length + position], ".csv")
