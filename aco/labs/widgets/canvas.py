"""The canvas widget, and the encoding of what it draws. static/ is built from frontend/."""

from __future__ import annotations

import io
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import traitlets

from aco.core.types import FloatArray, IntArray
from aco.plot import theme

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
COLOURS = {
    "PALETTE": theme.PALETTE,
    "PHEROMONE": theme.PHEROMONE,
    "BLACK": theme.BLACK,
    "SCORE": theme.BLUE,
    "PINNED": theme.PINK,
    "PREVIOUS": theme.GHOST,
    "NEST": theme.NEST,
    "FOOD": theme.FOOD,
    "DEAD": theme.DEAD,
    "ROUTE": theme.ROUTE,
    "BEST": theme.BEST,
    "MEAN": theme.MEAN,
    "OPTIMUM": theme.OPTIMUM,
    "SHORT": theme.SHORT,
    "LONG": theme.LONG,
}


def serialize(message: Mapping[str, object]) -> dict[str, object]:
    """Replace arrays with binary buffers, which the browser reads as typed arrays."""
    return {key: _serialize_value(value) for key, value in message.items()}


def _serialize_value(value: object) -> object:
    if isinstance(value, np.ndarray):
        dtypes = {"b": "u1", "u": "u1" if value.itemsize == 1 else "i4", "i": "i4", "f": "f4"}
        with np.errstate(over="ignore"):
            array = value.astype(dtypes[value.dtype.kind], copy=False)
        return {"dtype": array.dtype.name, "buffer": array.tobytes()}
    if isinstance(value, dict):
        return serialize(value)
    if isinstance(value, list | tuple):
        return [_serialize_value(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def quantize_pheromone(tau: FloatArray) -> IntArray:
    """Return pheromone as colour levels from 0 to 255."""
    return (255 * theme.normalize_pheromone(tau)).astype(np.uint8)


def encode_figure(figure: Figure, file_format: str, dpi: int, **options: Any) -> bytes:
    """Return the content of the file that ``figure.savefig`` would write."""
    stream = io.BytesIO()
    figure.savefig(stream, format=file_format, dpi=dpi, **options)
    return stream.getvalue()


class Canvas(anywidget.AnyWidget):
    """Only the kernel writes the traits; the browser sends messages. See `aco.labs.messages`."""

    _esm = (STATIC_DIRECTORY / "lab.js").read_text(encoding="utf-8")
    _css = (STATIC_DIRECTORY / "lab.css").read_text(encoding="utf-8")

    kind = traitlets.Unicode().tag(sync=True)  # selects the renderer
    colours = traitlets.Dict().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)  # a Scene for "run" and for "pinned"
    frames = traitlets.Dict().tag(sync=True)  # a list of Frames for each
    images = traitlets.Dict().tag(sync=True)  # the user's drawing of each, as a PNG
    clock = traitlets.Dict().tag(sync=True)
    parameter_map = traitlets.Dict().tag(sync=True)
    saved_settings = traitlets.Dict().tag(sync=True)  # these two are the work: see aco.labs.work
    saved_worlds = traitlets.Dict().tag(sync=True)
    needs_polling = traitlets.Bool().tag(sync=True)  # true if a thread's updates may be lost

    def __init__(self, kind: str) -> None:
        self.lock = threading.RLock()  # the worker and the controls both draw
        super().__init__(kind=kind, colours=COLOURS)
