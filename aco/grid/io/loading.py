"""Load and save maps in any supported format."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aco.core.types import BoolArray, FloatArray, IntArray
from aco.core.validation import add_error_context, check_choice, check_float
from aco.grid.io import ascii_map, images
from aco.grid.map import Map
from aco.io import scripts, table_readers
from aco.io.datasets import find_file, get_bundled_directory, index_by_name, load_registry
from aco.io.source import Fields, Source, read_file
from aco.io.table_inference import Table, is_sequential_index
from aco.io.writing import PathLike, save_text

if TYPE_CHECKING:
    import pandas as pd

DATA_DIRECTORY = "data/maps"
DATASET_SUFFIXES = (".txt", ".map", ".csv", ".yaml", ".m")
NUMERIC_ROW = re.compile(r"""\d\.\d|(\d\.?|true|false)["']?[\s,;|]+["']?(\d|true|false)""", re.I)


def names(public: bool = False) -> list[str]:
    """List the map names that `load` accepts.

    Parameters
    ----------
    public : bool, default False
        List the public benchmarks, which `load` downloads, in place of the bundled maps.

    Returns
    -------
    list of str
        The names, sorted.
    """
    paths = load_registry() if public else get_bundled_directory(DATA_DIRECTORY).iterdir()
    return sorted(index_by_name(paths, DATASET_SUFFIXES))


def load(source: PathLike, **options: object) -> Map:
    """Load a map from a file, or by name.

    The formats are text with a character per cell, Moving AI .map, 0/1 matrices (delimited text,
    MATLAB or Python scripts, .xlsx, .mat, .npy), images and ROS map YAML. Any may be gzipped.

    Parameters
    ----------
    source : str or path
        A path, or a name from `names`. A public benchmark is looked up under the directory in the
        environment variable ACO_DATA, and otherwise downloaded once.
    **options
        The keywords below. Each is inferred by default; the map's `read_as` shows the values used.

    Returns
    -------
    Map
        The map, named after the file unless the file holds a name.

    Other Parameters
    ----------------
    wall : number, str or (int, int, int)
        The value, character or colour of a wall, such as 0, "*", "orange" or (255, 165, 0). The
        default is 1 in a matrix, any nonzero value in a .npy, "#" in text and "dark" in an image
        of one dark and one light colour.
    cell : int, default 1
        The side of a cell in pixels, in an image or a ROS map. It must divide an image's size.
    unknown : {"wall", "open"}, default "wall"
        How to read the unobserved cells of a ROS map.
    image : bytes
        The content of a ROS map's image. By default it is read from the path in the YAML.
    variable : str
        The matrix to read from a script or a .mat file. The default is the only 0/1 matrix.
    sheet : str
        The sheet to read from a workbook. The default is the first that holds numbers.
    first_line, last_line : int
        The line numbers, from 1, of a table's first and last data rows. `first_line` also applies
        to text with a character per cell.
    decimal : {".", ","}
        The decimal mark of a table.
    encoding : str
        The text encoding, such as "cp1252". The default is UTF-8, or else the one detected.

    Raises
    ------
    FileNotFoundError
        If `source` is neither a file nor a known name, or the download fails.
    ValueError
        If the file is invalid or too large, or an option does not apply to it. Also if the file is
        ambiguous: the message then lists the options that resolve the ambiguity.

    Examples
    --------
    >>> world = aco.grid.load("u_trap")
    """
    return read_file(find_file(source, DATA_DIRECTORY, DATASET_SUFFIXES), _read_map, options)


def convert_to_map(
    world: Map | BoolArray | IntArray | FloatArray | PathLike, **changes: object
) -> Map:
    """Convert a wall array, a path or a name to a Map, and apply the changes that are not None."""
    if isinstance(world, str | os.PathLike):
        world = load(world)
    elif not isinstance(world, Map):
        world = Map(world)  # type: ignore[arg-type]  # Map converts the array to bool
    changes = {name: value for name, value in changes.items() if value is not None}
    return world.replace(**changes) if changes else world


def from_bytes(data: bytes, filename: str, **options: object) -> Map:
    """Load a map from the content of a file, such as an upload.

    Parameters
    ----------
    data : bytes
        The content, in any format that `load` reads.
    filename : str
        The name of the file. Its suffix selects the format, and its stem names the map.
    **options
        As in `load`: `wall` (a wall's value, character or colour), `cell` (pixels per cell side),
        `unknown` ("wall" or "open"), `variable`, `sheet`, `first_line`, `last_line`, `decimal` and
        `encoding`. A ROS map requires `image`, the bytes of its image.

    Returns
    -------
    Map
        The map. Its `read_as` shows the options used.

    Raises
    ------
    ValueError
        If `data` is invalid, too large or ambiguous, or an option does not apply to it.
    """
    return read_file(Path(filename), _read_map, options, data)


def parse(text: str, name: str = "map", **options: object) -> Map:
    r"""Parse a map from a string.

    Parameters
    ----------
    text : str
        A line for each row, with ``#`` for a wall, ``.`` for an open cell, ``~`` for water, ``N``
        or ``S`` for the start and ``F`` or ``G`` for the goal. A Moving AI map, a 0/1 matrix and a
        script that holds one are also accepted.
    name : str, default "map"
        The name of the map, unless `text` has a ``name:`` line.
    **options
        As in `load`: `wall` (a wall's value or character), `variable` (a script's matrix),
        `first_line` and `last_line` (the data rows, from 1), `decimal` and `encoding`.

    Returns
    -------
    Map
        The map. Its `read_as` shows the options used.

    Raises
    ------
    ValueError
        If `text` is invalid, too large or ambiguous, or an option does not apply to it.

    Examples
    --------
    >>> world = aco.grid.parse("N.#.F\n.....")
    """
    return read_file(
        Path("text"),
        lambda source: _read_map(source, name=name),
        options,
        text.encode(errors="replace"),
    )


def save(world: Map, path: PathLike) -> None:
    """Save a map. The write is atomic: on failure an existing file is unchanged.

    Parameters
    ----------
    world : Map
        The map.
    path : str or path
        With the suffix .txt, or none, the format is that of `to_text`. With .map it is Moving AI's,
        which omits the map's `name` and `lesson`.

    Raises
    ------
    FileNotFoundError
        If the parent directory does not exist.
    ValueError
        If the suffix is not supported.
    """
    suffix = check_choice("a map's suffix", Path(path).suffix or ".txt", (".txt", ".map"))
    save_text(ascii_map.to_text(world) if suffix == ".txt" else ascii_map.to_moving_ai(world), path)


def _read_map(source: Source, **defaults: object) -> Map:
    return source.build_result(Map, defaults | _read_fields(source))


def _read_fields(source: Source) -> Fields:
    """Select a reader by the file's suffix or, for text, by its content."""
    suffix = source.path.suffix.lower()
    if images.IMAGE_SUFFIX.fullmatch(suffix):
        return images.read_image(source)
    if suffix in (".yaml", ".yml"):
        return images.read_ros_map(source)
    if suffix == ".npy" and source.resolve_option("wall", "not 0") == "not 0":
        return {"walls": table_readers.read_npy(source)}
    if suffix in table_readers.BINARY_SUFFIXES:
        header, table = table_readers.read_binary_table(source, _is_binary_matrix, _is_header)
        return {"walls": _extract_walls(header, table, source)}
    lines = source.read_lines()
    # In Python, "goal: ..." is an annotation.
    metadata = {} if scripts.is_python(lines, source) else ascii_map.pop_metadata(lines)
    if "height" in metadata or "width" in metadata:
        return ascii_map.read_moving_ai(lines, metadata)
    if _is_numeric_text(lines) or scripts.is_script(lines, source):
        header, table = table_readers.read_text_table(lines, source, _is_binary_matrix, _is_header)
        return {"walls": _extract_walls(header, table, source), **metadata}
    return {**ascii_map.read_ascii_map(lines, source), **metadata}


def _is_numeric_text(lines: list[str]) -> bool:
    """Return whether the text is a matrix of numbers, and not a character per cell."""
    sample = [line[:200] for line in islice(filter(str.strip, lines), 50)]
    return 2 * sum(1 for line in sample if NUMERIC_ROW.search(line)) >= len(sample) or any(
        map(table_readers.MATLAB_BLOCK_HEADING.match, sample)
    )


def _is_binary_matrix(matrix: FloatArray) -> bool:
    return min(matrix.shape) > 1 and bool(np.isin(matrix, (0, 1)).all())


def _is_header(table: Table) -> bool:
    """Return whether the first row is column indices: 0, 1, 2, or 0, 1 beside an empty corner."""
    labels = table.numbers[0, ~np.isnan(table.numbers[0])]
    has_corner = not table.filled[0, [0, -1]].all() and is_sequential_index(table.numbers[1:, 0])
    return is_sequential_index(labels) and bool(labels[-1] > 1 or (has_corner and labels[0] == 0))


def _extract_walls(header: list[str], table: Table, source: Source) -> BoolArray:
    """Return the wall mask of a two-valued table, without its index column."""
    is_mostly_filled = table.filled.mean(axis=0) >= 0.5
    table.check_cells(table.filled == is_mostly_filled, "rows of equal length")
    first_column = table.numbers[:, 0]
    has_labels = np.isnan(first_column).all() and len(set(table.cells[:, 0])) == len(table) > 1
    has_index = is_sequential_index(first_column) and (first_column[-1] > 1 or header[-1:] == [""])
    # A script's literal has no labels: a column of text there is a column of expressions.
    if header[:1] == [""] or (
        (has_labels or has_index) and "variable" not in source.resolved_options
    ):
        table = table[:, 1:]
    wall_value = check_float("wall", source.resolve_option("wall", 1), -1e9)
    open_value = 1 if wall_value == 0 else 0
    walls = table.numbers == wall_value
    expected = f"{open_value} or {wall_value:g} (wall= sets the value of a wall)"
    table.check_cells(walls | (table.numbers == open_value), expected)
    return walls


def scenario(source: PathLike) -> pd.DataFrame:
    """Load a Moving AI scenario: the benchmark start and goal pairs of a map.

    Parameters
    ----------
    source : str or path
        The path of a .scen file, or the name of a public map.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, with the columns `bucket`, `map`, `width`, `height`, `start`, `goal`
        and `optimum`. `start` and `goal` are (row, column). `optimum` is the shortest path's
        length, as rounded in the file, with 8 moves and no corner cutting.

    Raises
    ------
    FileNotFoundError
        If `source` is neither a file nor a known name, or the download fails.
    ValueError
        If a line is invalid.

    References
    ----------
    N. Sturtevant, "Benchmarks for Grid-Based Pathfinding", 2012.
    """
    import pandas as pd

    rows = read_file(
        find_file(source, DATA_DIRECTORY, (".map.scen", ".scen")), _read_scenario_rows, {}
    )
    return pd.DataFrame(
        rows, columns=["bucket", "map", "width", "height", "start", "goal", "optimum"]
    )


def _read_scenario_rows(source: Source) -> list[tuple[object, ...]]:
    return [
        _parse_scenario_row(line_number, line.split())
        for line_number, line in enumerate(source.read_lines(), 1)
        if not re.match(r"(?i)\s*(ver|$)", line)  # the version line, or a blank one
    ]


def _parse_scenario_row(line_number: int, tokens: list[str]) -> tuple[object, ...]:
    layout = "bucket, map, width, height, start x, y, goal x, y, length"
    with add_error_context(f"line {line_number} ({layout})"):
        # The map's path may hold spaces, so the numbers after it are indexed from the end.
        width, height, start_x, start_y, goal_x, goal_y = map(int, tokens[2:][-7:-1])
        for x, y in ((start_x, start_y), (goal_x, goal_y)):
            if not (0 <= x < width and 0 <= y < height):
                raise ValueError(f"x={x}, y={y} is off a map of width {width} and height {height}")
        map_name = re.split(r"[/\\]", " ".join(tokens[1:-7]))[-1]
        optimum = check_float("length", float(tokens[-1]))
        return (
            int(tokens[0]),
            map_name,
            width,
            height,
            (start_y, start_x),
            (goal_y, goal_x),
            optimum,
        )
