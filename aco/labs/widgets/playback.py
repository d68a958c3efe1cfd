"""Play, pause, step and scrub. The clock runs in the browser."""

import threading
from collections.abc import Callable

import ipywidgets
from traitlets import Bunch

from aco.labs.messages import Clock, TickMessage
from aco.labs.widgets.canvas import Canvas, serialize
from aco.labs.widgets.controls import make_button, make_menu, make_row, make_toggle

SPEEDS = {"1×": 1.0, "2×": 2.0, "4×": 4.0, "16×": 16.0, "½×": 0.5, "¼×": 0.25}


class Playback:
    """The playback controls. While `follows_end` is true, they show the end of each run.

    Each seek has a sequence number, and ticks that carry an older one are dropped.
    """

    def __init__(self, canvas: Canvas, on_seek: Callable[[], None]) -> None:
        self.play = make_toggle("Play", "Play or pause", self._handle_change, "play")
        # Colab does not create a slider whose min equals its max.
        self.scrubber = ipywidgets.IntSlider(description="replay", max=1)
        self.speed = make_menu("speed", SPEEDS)
        step = make_button("Step", "Go one step on", self.step, "step-forward")
        self.row = make_row("playback", self.play, step, self.scrubber, self.speed)
        self.follows_end = True
        self._canvas = canvas
        self._on_seek = on_seek
        self._sequence = 0
        self._change = threading.local()  # its `source` is "user", "run" or "clock"
        self.scrubber.observe(self._handle_change, "value")
        self.speed.observe(self._handle_change, "value")

    @property
    def is_at_end(self) -> bool:
        """Whether playback is paused at the last position."""
        return self.scrubber.value == self.scrubber.max and not self.play.value

    def step(self) -> None:
        """Pause, and advance one position; from the end, go to position 1."""
        self.play.value = False
        self.scrubber.value = 1 if self.is_at_end else self.scrubber.value + 1

    def seek_to_end(self) -> None:
        """Pause at the last position."""
        self._sequence += 1
        self.play.value = False
        self.scrubber.value = self.scrubber.max
        self.follows_end = True

    def set_length(self, length: int, finished: bool) -> None:
        """Fit the scrubber to a run, which may still be growing."""
        self._change.source = "run"
        self.scrubber.max = max(length, 1 if finished else self.scrubber.max)
        if self.follows_end:
            self.scrubber.value = length
        self.follows_end |= finished and self.is_at_end
        self._change.source = "user"

    def handle_tick(self, tick: TickMessage) -> None:
        """Move the scrubber to the position of the browser's clock."""
        if tick["sequence"] == self._sequence:
            self._change.source = "clock"
            self.scrubber.value = tick["position"]
            if tick["ended"]:
                self.play.value = False
            self._change.source = "user"

    def _handle_change(self, change: Bunch) -> None:
        source = getattr(self._change, "source", "user")
        playing = self.play.value
        self.play.description = "Pause" if playing else "Play"
        self.play.icon = "pause" if playing else "play"
        with self._canvas.lock:
            if change.owner is self.scrubber and source != "clock":
                self._sequence += 1
            clock = Clock(
                sequence=self._sequence,
                position=self.scrubber.value,
                playing=playing,
                speed=self.speed.value,
            )
            self._canvas.clock = serialize(clock)
            if source != "run":
                self.follows_end = self.is_at_end
                self._on_seek()
