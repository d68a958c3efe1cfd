"""Maps with one character per cell: the package's text format, and Moving AI's .map format."""

import json
import re
from collections import defaultdict
from itertools import takewhile
from statistics import mode

import numpy as np
from numpy.typing import ArrayLike

from aco.core.validation import add_error_context, check_int
from aco.grid.map import Map, check_map_size
from aco.io.source import Fields, Source

# The characters for each cell type. The first is the one written; on a conflict "walls" wins.
type Legend = dict[str, str]
TEXT_LEGEND = {
    "open": ". _-·□01",
    "water": "~",
    "start": "NSAns",
    "goal": "FGEBfge",
    "walls": "#@█■1",
}
MOVING_AI_LEGEND = {"open": ".", "water": "Ww", "start": "Ss", "goal": "Gg", "walls": "@OTot"}
REMOVE_SEPARATORS = str.maketrans("", "", " \t,;")
METADATA_LINE = re.compile(
    r"\s*(name|lesson|start|goal|resolution|origin|terrain)\s*:(.*)"
    r"|\s*(height|width)[\s:]+(\S+)\s*$",
    re.I,
)
MOVING_AI_HEADER_LINE = re.compile(r"\s*(type\b|map\s*$)", re.I)


def pop_metadata(lines: list[str]) -> dict[str, ArrayLike]:
    """Parse lines such as `start: [1, 2]` or `height 3`, and blank them in `lines`."""
    metadata = {}
    for index, line in enumerate(lines):
        if match := METADATA_LINE.match(line):
            key = (match[1] or match[3]).lower()
            text = (match[2] or match[4] or "").strip()
            with add_error_context(f"the {key} on line {index + 1} must be numeric"):
                metadata[key] = text if key in ("name", "lesson") else _parse_numbers(text)
            lines[index] = ""
    return metadata


def _parse_numbers(text: str) -> ArrayLike:
    values = np.array(json.loads(f"[{text.strip('()')}]"))
    return values[0] if len(values) == 1 else values


def read_ascii_map(lines: list[str], source: Source) -> Fields:
    """Read the package's text format, skipping any title lines."""
    wall = str(source.resolve_option("wall", "#"))
    line_numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    title_lines = takewhile(lambda number: _is_title(lines[number - 1], wall), line_numbers[:-1])
    first_line = source.resolve_option("first_line", max(title_lines, default=0) + 1)
    first_line = check_int("first_line", first_line, 1, line_numbers[-1])
    rows = {number: lines[number - 1] for number in line_numbers if number >= first_line}
    text = "".join(rows.values())
    if any(character in text for character in "._·□0"):  # open cells, so spaces are separators
        rows = {number: line.translate(REMOVE_SEPARATORS) for number, line in rows.items()}
    else:
        left = min(len(line) - len(line.lstrip()) for line in rows.values())
        right = max(len(line.rstrip()) for line in rows.values())
        # Spaces are open cells. An empty line between rows may be a trimmed row, so it is kept.
        row_range = range(min(rows), max(rows) + 1)
        rows = {
            number: line[left:right]
            for number, line in enumerate(lines[first_line - 1 :], first_line)
            if number in row_range or line.startswith(" " * right)
        }
    # X is a wall only in a map without #, where it cannot be a marker for an endpoint.
    default_walls = TEXT_LEGEND["walls"] + ("" if "#" in text else "Xx")
    legend = TEXT_LEGEND | {"walls": default_walls if wall == "#" else wall}
    return _parse_rows(rows, legend, strict=True)


def _is_title(line: str, wall: str) -> bool:
    """Return whether `line` is a size such as "3 5", or mostly words and not a row with a typo."""
    sample = line[:200].replace(" ", "")
    letter_count = sum(map(len, re.findall(r"[^\W\d_]{2,}", sample)))
    unknown_characters = set(sample).difference(*TEXT_LEGEND.values(), "Xx", wall)
    is_size = re.fullmatch(r"\s*\d+[\s,x×]+\d+\s*", line) and unknown_characters
    return bool(is_size) or (2 * letter_count > len(sample) and len(unknown_characters) > 1)


def read_moving_ai(lines: list[str], metadata: dict[str, ArrayLike]) -> Fields:
    """Read Moving AI's format, and check its shape against the height and width in `metadata`."""
    header_lines = [
        number for number, line in enumerate(lines[:50], 1) if MOVING_AI_HEADER_LINE.match(line)
    ]
    header_end = max(header_lines, default=0)
    rows = {
        number: line.strip()
        for number, line in enumerate(lines, 1)
        if number > header_end and line.strip()
    }
    fields = _parse_rows(rows, MOVING_AI_LEGEND, strict=False)
    for key, actual in (("height", len(rows)), ("width", len(rows[min(rows)]) if rows else 0)):
        declared = metadata.pop(key, "missing")
        if not np.array_equal(declared, actual):
            raise ValueError(
                f"the declared {key} is {declared!s}, but the rows below line {header_end} "
                f"have {key} {actual}"
            )
    return {**fields, **metadata}


def _parse_rows(rows: dict[int, str], legend: Legend, strict: bool) -> Fields:
    """Convert rows, keyed by line number, to the fields of a `Map`.

    An endpoint's character must occur once. A repeat is an error if `strict`, and else open ground.
    """
    width = mode(map(len, rows.values())) if rows else 0
    check_map_size(len(rows), width)
    for line_number, row in rows.items():
        if len(row) != width:
            raise ValueError(f"line {line_number} has {len(row)} cells; other rows have {width}")
    canonical_characters = {
        ord(character): TEXT_LEGEND[cell_type][0]
        for cell_type, characters in legend.items()
        for character in characters
    }
    text = "".join(rows.values()).translate(defaultdict(lambda: "?", canonical_characters))
    if "?" in text:
        row_index, column = divmod(text.index("?"), width)
        line_number = list(rows)[row_index]
        expected = ", ".join(f"{characters[:1]} for {name}" for name, characters in legend.items())
        hint = ", or pass the wall character as wall=" if strict else ""
        raise ValueError(
            f"line {line_number} has the unknown character {rows[line_number][column]!r} "
            f"in cell {column + 1}; use {expected}{hint}"
        )
    cells = np.frombuffer(text.encode(), np.uint8).reshape(len(rows), width)
    fields: Fields = {
        "walls": cells == ord("#"),
        "water": cells == ord("~") if "~" in text else None,
    }
    for endpoint in ("start", "goal"):
        first_index = text.find(TEXT_LEGEND[endpoint][0])
        last_index = text.rfind(TEXT_LEGEND[endpoint][0])
        if strict and first_index != last_index:
            raise ValueError(f"line {list(rows)[last_index // width]} marks a second {endpoint}")
        fields[endpoint] = divmod(first_index, width) if first_index == last_index >= 0 else None
    return fields


def to_text(world: Map) -> str:
    """Serialize a map as text, which `parse` reads back.

    Parameters
    ----------
    world : Map
        The map.

    Returns
    -------
    str
        A line for each row, with ``#`` for a wall, ``.`` for an open cell, ``~`` for water, ``N``
        for the start and ``F`` for the goal. ``key: value`` lines above them hold the other fields.
    """
    rows, metadata = _format_map(world, TEXT_LEGEND)
    labels = {"name": "" if world.name == "map" else world.name, "lesson": world.lesson}
    label_lines = [f"{key}: {' '.join(text.split())}\n" for key, text in labels.items() if text]
    return "".join(label_lines) + metadata + rows


def to_moving_ai(world: Map) -> str:
    """Serialize a map in Moving AI's format. Other programs read S and G as open cells."""
    rows, metadata = _format_map(world, MOVING_AI_LEGEND)
    return f"type octile\nheight {world.shape[0]}\nwidth {world.shape[1]}\nmap\n{rows}{metadata}"


def _format_map(world: Map, legend: Legend) -> tuple[str, str]:
    """Return the rows of characters, and metadata lines for what the rows cannot hold."""
    codes = {cell_type: ord(characters[0]) for cell_type, characters in legend.items()}
    cells = np.full(world.shape, codes["open"], np.uint8)
    if world.water is not None:
        cells[world.water] = codes["water"]
    cells[world.walls] = codes["walls"]
    metadata: Fields = {} if world.terrain is None else {"terrain": world.terrain.tolist()}
    for endpoint, cell in (("start", world.start), ("goal", world.goal)):
        if cell and cells[cell] == codes["open"]:
            cells[cell] = codes[endpoint]
        elif cell:
            metadata[endpoint] = cell
    if world.resolution != 1 or any(world.origin):
        metadata.update(resolution=world.resolution, origin=world.origin)
    rows = "".join(row.tobytes().decode() + "\n" for row in cells)
    return rows, "".join(f"{key}: {json.dumps(value)}\n" for key, value in metadata.items())
