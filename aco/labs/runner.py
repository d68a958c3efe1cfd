"""A lab's runs, executed in short steps in a thread so that its controls stay responsive."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core import event

from aco.core.types import FloatArray, IntArray
from aco.labs.messages import Curves, Scene

if TYPE_CHECKING:
    from aco.labs.views.base import View

type Parameters = dict[str, Any]  # keyword arguments, which the function that takes them validates

BAND_SEED_COUNT = 10
WAIT_TIMEOUT_SECONDS = 0.15  # a control blocks this long, so that a quick run is never superseded
REDRAW_INTERVAL_SECONDS = 0.1


class Run:
    """One run of a view. `length` is its last position so far; a failed run has no `record`."""

    def __init__(self, view: View, parameters: Parameters) -> None:
        self.view = view
        self.parameters = parameters
        self.caption = view.format_caption(parameters)
        self.length = 0
        self.finished = False
        self.error = ""
        self.record: Any = None
        self.result: Any = None
        self.band: Curves = {}
        self._steps = view.iter_run(parameters)

    def iter_steps(self) -> Iterator[None]:
        """Resume the run, and yield after each step."""
        try:
            for self.length, self.record in self._steps:  # noqa: B020
                yield
            if not self.finished:
                self.result = self.view.get_result(self.record)
        except (Exception, SystemExit, KeyboardInterrupt) as error:  # all raised by the run itself
            self.record = None
            self.error = format_error(error)
        self.finished = True

    def iter_band_steps(self) -> Iterator[None]:
        """Compute `band`, the range of each curve over consecutive seeds, yielding at each step."""
        samples = [self.make_scene()["curves"]]
        for seed in range(self.parameters["seed"] + 1, self.parameters["seed"] + BAND_SEED_COUNT):
            run = Run(self.view, self.parameters | {"seed": seed})
            yield from run.iter_steps()
            if run.error:
                self.error = f"Seed {seed} failed, so there is no band. {run.error}"
                return
            samples.append(run.make_scene()["curves"])
        self.band = {name: _compute_range([each[name] for each in samples]) for name in samples[0]}

    def make_scene(self, with_band: bool = False) -> Scene:
        """Return the view's scene, with the run's progress."""
        scene = self.view.make_scene(self.record)
        scene.update({"caption": self.caption, "length": self.length, "finished": self.finished})
        scene["band"] = self.band if with_band else {}
        return scene


class Worker(event.Listener):
    """Runs one job at a time. A job is a generator, which a newer job cancels at a yield."""

    def __init__(
        self, redraw: Callable[[], None], on_compile: Callable[[], None], first_draw_delay: float
    ) -> None:
        self._redraw = redraw
        self._on_compile = on_compile
        self._first_draw_delay = first_draw_delay
        self._latest_thread: threading.Thread | None = None

    @property
    def is_current(self) -> bool:
        """Whether the calling thread's job is the latest, and has not been stopped."""
        return threading.current_thread() is self._latest_thread and not self.stopped

    @property
    def is_running(self) -> bool:
        """Whether a job or its background task is still in progress."""
        return bool(self._latest_thread and self._latest_thread.is_alive())

    def start(self, job: Iterator[None], background_task: Callable[[], None]) -> None:
        """Start `job`, and after it `background_task`, which `wait` does not wait for."""
        self._done = threading.Event()
        self.stopped = False
        args = job, background_task, self._done, self._latest_thread
        self._latest_thread = threading.Thread(target=self._run_job, args=args, daemon=True)
        self._latest_thread.start()
        self.wait(WAIT_TIMEOUT_SECONDS)

    def wait(self, timeout: float = math.inf) -> bool:
        """Return whether the latest job ends within `timeout` seconds. Ctrl-C stops the job."""
        deadline = perf_counter() + timeout
        try:
            # On Windows, Ctrl-C is delivered only between waits.
            while not self._done.wait(WAIT_TIMEOUT_SECONDS) and perf_counter() < deadline:
                pass
        except KeyboardInterrupt:
            self.stopped = True
            raise
        return self._done.is_set()

    def _run_job(
        self,
        job: Iterator[None],
        background_task: Callable[[], None],
        done: threading.Event,
        previous_thread: threading.Thread | None,
    ) -> None:
        if previous_thread:
            previous_thread.join()
        next_draw_time = perf_counter() + self._first_draw_delay
        with event.install_listener("numba:compile", self):
            while self.is_current and next(job, "ended") != "ended":
                if (start_time := perf_counter()) > next_draw_time:
                    self._redraw()
                    interval = max(REDRAW_INTERVAL_SECONDS, 4 * (perf_counter() - start_time))
                    next_draw_time = perf_counter() + interval
        if self.is_current:
            self._redraw()
            done.set()
            background_task()

    def on_start(self, _: event.Event) -> None:
        """Report that numba has started to compile."""
        self._on_compile()

    def on_end(self, _: event.Event) -> None:
        """Do nothing; numba's `Listener` requires this method."""


def format_error(error: BaseException) -> str:
    """Return the error's message, prefixed with its type unless it is a ValueError."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def _compute_range(curves: list[FloatArray | IntArray]) -> FloatArray:
    """Return the pointwise minimum and maximum. A shorter curve is padded with its last value."""
    length = max(map(len, curves))
    padded = [np.pad(curve, (0, length - len(curve)), "edge") for curve in curves]
    return np.column_stack([np.min(padded, axis=0), np.max(padded, axis=0)])
