"""The GIF writer."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from aco.core.validation import check_float, check_int
from aco.io.writing import PathLike, write_atomically

MAX_PIXELS = 500_000_000  # Pillow buffers all frames, at one byte per pixel


def write_gif(
    path: PathLike,
    frames: Iterator[Image.Image],
    frame_count: int,
    size: tuple[int, int],
    fps: float = 10,
) -> Path:
    """Save `frame_count` frames of `size` (width, height) atomically, as a looping GIF.

    `frames` is consumed lazily, so nothing is rendered if the GIF would exceed `MAX_PIXELS`.
    """
    centiseconds = round(100 / check_float("fps", fps, 0.01, 50))  # the format's time resolution
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"path must end in .gif, not {str(path)!r}")
    width, height = size
    if check_int("frame_count", frame_count) * width * height > MAX_PIXELS:
        raise ValueError(
            f"{frame_count:,} frames of {width}×{height} exceed the limit of {MAX_PIXELS:,} "
            "pixels: increase every= or decrease width="
        )
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        next(frames).save(
            file,
            "GIF",
            save_all=True,
            append_images=frames,
            duration=10 * centiseconds,
            loop=0,
            optimize=False,
        )
    return Path(path)
