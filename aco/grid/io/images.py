"""Maps from images, and ROS occupancy maps."""

import math
import re
from warnings import catch_warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps

from aco.core.types import BoolArray, FloatArray
from aco.core.validation import (
    MAX_CELLS,
    add_error_context,
    check_choice,
    check_float,
    check_int,
    check_limit,
)
from aco.grid.map import check_map_size
from aco.io.source import MAX_SUGGESTIONS, Fields, Source, read_file

type PixelArray = NDArray[np.uint8 | np.floating]  # from 0 to 255

IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|p[bgpn]m)")
IMAGE_FORMATS = ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"]
ROS_DEFAULTS = {
    "free_thresh": 0.196,
    "occupied_thresh": 0.65,
    "negate": "0",
    "mode": "trinary",
    "origin": (0, 0, 0),
}
UNKNOWN_GREY = 205  # the value of unobserved cells in a ROS map
COLOUR_TOLERANCE = 32  # in each channel
MAX_YAML_LENGTH = 100_000


def read_image(source: Source) -> Fields:
    """Read dark pixels, or those of the colour `wall`, as walls. Transparency counts as white."""
    channels, opacity = _read_pixels(source)
    if opacity is not None:
        channels = 255 - (255 - channels) * opacity
    grey = channels.mean(axis=0, dtype=np.float32)
    unknown = (channels == UNKNOWN_GREY).all(axis=0)
    # Anti-aliased edges hold a few pixels of that grey too, among many other greys.
    is_ros_map = 2 * unknown.sum() > np.count_nonzero((grey >= 128) & (grey < 250))
    height, width = grey.shape
    cell_size = check_int("cell", source.resolve_option("cell", 1), 1, min(height, width))
    if not is_ros_map and (height % cell_size or width % cell_size):
        raise ValueError(
            f"the image's size, {width}×{height} pixels, is not a multiple of cell={cell_size}: "
            "crop any margin, since it would become cells that lead around the walls"
        )
    contrast = float(np.ptp(channels, axis=(1, 2)).max())
    # Pixels may be 0 and 1, but a slight variation in a light image is noise.
    is_blank = contrast <= 8 and grey.min() >= 128
    tolerance = COLOUR_TOLERANCE if is_blank else min(COLOUR_TOLERANCE, contrast / 2 + 0.5)
    wall = source.resolve_option("wall", "dark")
    if "wall" not in source.options and not is_ros_map:
        _check_two_tone(channels, cell_size, tolerance)
    walls = grey < 128
    if wall != "dark":
        with add_error_context(f"wall={wall!r} is not a colour"):
            rgb = ImageColor.getcolor(wall, "RGB") if isinstance(wall, str) else wall
            walls = _match_colour(channels, rgb, tolerance)
        if not walls.any():
            raise ValueError(f"no pixel is close to the colour wall={wall!r}")
    if is_ros_map:
        return {"walls": _apply_ros_options(walls, unknown & ~walls, source)}
    return {"walls": _average_cells(walls, cell_size) >= 0.5}


def _check_two_tone(channels: PixelArray, cell_size: int, tolerance: float) -> None:
    """Raise a ValueError that suggests `wall`, unless the cells have one dark and one light colour.

    A cell's colour is the mean of its pixels, so thin grid lines and small labels are accepted.
    """
    cells = _average_cells(channels, cell_size).reshape(len(channels), -1)
    is_dark = cells.mean(axis=0) < 128
    groups = (cells.compress(mask, axis=1) for mask in (is_dark, ~is_dark) if mask.any())
    if all(np.ptp(group, axis=1).max() < tolerance for group in groups):
        return
    # The most common colours, without those that are close to a more common one
    sample = channels.reshape(len(channels), -1)[:, :: channels[0].size // 100_000 + 1]
    values, counts = np.unique(sample, axis=1, return_counts=True)
    values = values.T[np.argsort(-counts)[:500]].astype(np.float32)
    is_repeat = np.tril(abs(values[:, None] - values).max(axis=2) < tolerance, -1).any(axis=1)
    colours = np.unique(values[~is_repeat][:MAX_SUGGESTIONS].astype(np.uint8), axis=0)
    masks = {
        "#" + np.resize(rgb, 3).tobytes().hex(): _match_colour(channels, rgb, tolerance)
        for rgb in colours
    }
    # Anti-aliasing and JPEG compression blur black and white into greys.
    is_grey = np.ptp(colours, axis=1).max() < tolerance
    suggestions = [
        f"`wall={name!r}`"
        for name, mask in (
            ({"dark": channels.mean(axis=0) < 128} if is_grey else {}) | masks
        ).items()
        if 0 < (_average_cells(mask, cell_size) >= 0.5).mean() < 1
    ]
    raise ValueError(
        f"not every cell is clearly a wall or open; the main colours are {', '.join(masks)}. "
        f"Pass {' or '.join(suggestions) or 'a smaller cell=, since no colour fills whole cells'}"
    )


def _match_colour(channels: PixelArray, rgb: object, tolerance: float) -> BoolArray:
    return abs(channels - np.array(rgb, np.float32).reshape(-1, 1, 1)).max(axis=0) < tolerance


def _average_cells(pixels: PixelArray | BoolArray, cell_size: int) -> PixelArray:
    """Average the last two axes over squares, whose side must divide them."""
    shape = (*pixels.shape[:-2], -1, cell_size, pixels.shape[-1] // cell_size, cell_size)
    return pixels.reshape(shape).mean(axis=(-3, -1), dtype=np.float32)


def _read_pixels(source: Source) -> tuple[PixelArray, FloatArray | None]:
    """Return the channels, of shape (1 or 3, rows, columns), and any opacity, from 0 to 1."""
    # Pillow warns about, or rejects, sizes that are far above MAX_CELLS.
    with (
        add_error_context(f"cannot be read as an image of up to {MAX_CELLS:,} pixels"),
        catch_warnings(action="ignore"),
    ):
        image = Image.open(source.file, formats=IMAGE_FORMATS)
        check_map_size(image.height, image.width)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":  # 16-bit or float pixels, which convert() would clip
            values = np.nan_to_num(np.asarray(image, np.float32))
            white = next((maximum for maximum in (1, 255) if values.max() <= maximum), 65535)
            return values.clip(0, white)[None] / (white / 255), None
        opaque_mode = "L" if image.mode in ("1", "L") else "RGB"
        mode = "RGBA" if image.has_transparency_data else opaque_mode
        pixels = np.atleast_3d(np.asarray(image.convert(mode)))
    channels = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    return channels[:3], channels[3] / np.float32(255) if mode == "RGBA" else None


def _apply_ros_options(walls: BoolArray, unknown: BoolArray, source: Source) -> BoolArray:
    """Apply the options `unknown` and `cell`. A cell is a wall if any of its pixels is."""
    unknown_type = check_choice(
        "unknown", source.resolve_option("unknown", "wall"), ("wall", "open")
    )
    walls = walls | unknown if unknown_type == "wall" else walls & ~unknown
    cell_size = check_int("cell", source.resolve_option("cell", 1), 1, min(walls.shape))
    # The origin is the bottom left corner, so partial cells lie at the top and on the right.
    padding = ((-walls.shape[0] % cell_size, 0), (0, -walls.shape[1] % cell_size))
    return _average_cells(np.pad(walls, padding), cell_size) > 0


def read_ros_map(source: Source) -> Fields:
    """Read a ROS map's YAML and its image. By default only cells known to be free are open."""
    import yaml

    text = "\n".join(source.read_lines())
    check_limit(len(text), MAX_YAML_LENGTH, "characters")
    with add_error_context("cannot be read as a ROS map, which needs an image and a resolution"):
        # BaseLoader leaves every value as text. The other loaders do not parse 5e-2 as a float.
        config = ROS_DEFAULTS | yaml.load(text, yaml.BaseLoader)
        free_threshold = float(config["free_thresh"])
        occupied_threshold = float(config["occupied_thresh"])
        negate = float(config["negate"].lower().replace("true", "1").replace("false", "0"))
        resolution = float(config["resolution"])
        origin = tuple(map(float, config["origin"]))
        image_path = source.path.parent / config["image"].replace("\\", "/")
        if not image_path.is_file():  # the YAML may hold the image's path on the robot
            image_path = source.path.parent / image_path.name
    check_float("occupied_thresh", occupied_threshold, 0, 1)
    check_float("free_thresh", free_threshold, 0, occupied_threshold)
    mode = check_choice("mode", config["mode"], ("trinary", "scale", "raw"))
    image_data = source.resolve_option("image")
    if image_data is None and not source.is_on_disk:
        raise ValueError(f"a ROS map needs its image, {image_path.name}: pass its bytes as image=")
    if image_data is None and not image_path.is_file():
        raise FileNotFoundError(f"the ROS map's image, {image_path}, does not exist")
    channels, opacity = read_file(image_path, _read_pixels, {}, image_data)
    grey = channels.mean(axis=0, dtype=np.float32)
    occupancy = grey if mode == "raw" or negate else 255 - grey
    max_occupancy = 100 if mode == "raw" else 255
    walls = occupancy > int(free_threshold * max_occupancy)
    unknown = occupancy > max_occupancy
    if mode == "trinary":
        is_between_thresholds = walls & (occupancy < math.ceil(occupied_threshold * max_occupancy))
        # Nav2 saves free_thresh: 0.25, under which its own UNKNOWN_GREY would count as free.
        unknown = is_between_thresholds | (occupancy == 255 - UNKNOWN_GREY)
    if opacity is not None:
        unknown |= opacity < 1
    return {
        "walls": _apply_ros_options(walls, unknown, source),
        "resolution": resolution * source.resolve_option("cell", 1),
        "origin": origin,
    }
