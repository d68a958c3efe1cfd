"""TSPLIB's formats, as in Reinelt's "TSPLIB 95": .tsp, .atsp and .tour."""

import re
from array import array

import numpy as np

from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_choice
from aco.io.source import Fields, Source
from aco.tsp.cities import TSPLIB_METRICS, check_city_count

type Specification = dict[str, str]  # the first word of the value of each `KEY : value` line
type Sections = dict[str, dict[int, str]]  # the lines of each data section, by line number

KEYWORD_LINE = re.compile(  # the colon is optional after the keywords that are used
    r"\s*(?P<key>eof\b|type\b|dimension|[a-z]+_[a-z_]+|[a-z]+(?=\s*:))"
    r"\s*:?\s*(?P<value>(?P<first_word>\S*).*)",
    re.I,
)
SIGNATURE_LINE = re.compile(r"\s*(\w+_section\s*:?\s*$|(dimension|edge_weight_type)\s*:)", re.I)
TRIANGULAR_LAYOUTS = [
    f"{half}{diagonal}_{order}"
    for half in ("upper", "lower")
    for diagonal in ("", "_diag")
    for order in ("row", "col")
]


def is_tsplib(lines: list[str]) -> bool:
    """Return whether the first lines hold a keyword that is specific to TSPLIB."""
    return any(SIGNATURE_LINE.match(line[:100]) for line in lines[:200])


def _split_sections(lines: list[str]) -> tuple[Specification, Sections]:
    specification: Specification = {}
    sections: Sections = {}
    section: dict[int, str] = {}
    for line_number, line in enumerate(lines, 1):
        if not (match := KEYWORD_LINE.match(line)):
            section[line_number] = line
        elif (key := match["key"].upper()) == "EOF":
            break
        elif key.endswith("_SECTION"):
            section = {line_number: match["value"]}
            sections[key] = section
        else:
            specification[key] = match["first_word"]
    return specification, sections


def _parse_numbers(sections: Sections, key: str, row_width: int | None = None) -> FloatArray:
    """Return a section's numbers as a flat array. Each line must hold `row_width`, if given."""
    numbers = array("d")
    for line_number, line in sections.get(key, {}).items():
        try:
            row = list(map(float, line.partition("#")[0].split()))
            if row_width and row and len(row) != row_width:
                raise ValueError
        except ValueError:
            raise ValueError(
                f"line {line_number} must hold {row_width or 'only'} numbers, not {line[:60]!r}"
            ) from None
        numbers.fromlist(row)
    if not numbers:
        raise ValueError(f"{key} is missing or empty")
    return np.asarray(numbers)


def read_cities(lines: list[str]) -> Fields:
    """Parse a .tsp or .atsp file into the fields of `Cities`."""
    specification, sections = _split_sections(lines)
    check_choice("TYPE", specification.get("TYPE") or "tsp", ("tsp", "atsp"))
    if unsupported := sections.keys() & {"FIXED_EDGES_SECTION", "EDGE_DATA_SECTION"}:
        raise ValueError(f"{min(unsupported)} is not supported; remove it to allow every edge")
    metrics = (*TSPLIB_METRICS, "explicit")
    metric = check_choice("EDGE_WEIGHT_TYPE", specification.get("EDGE_WEIGHT_TYPE"), metrics)
    if not re.fullmatch(r"0*[1-9][0-9]{0,17}", specification.get("DIMENSION", "")):
        raise ValueError("DIMENSION must be given as a positive integer, as in `DIMENSION : 52`")
    city_count = int(specification["DIMENSION"])
    check_city_count(city_count, matrix=metric == "explicit")
    display = None
    if "DISPLAY_DATA_SECTION" in sections:
        display = _parse_points(sections, "DISPLAY_DATA_SECTION", city_count, 2)
    if metric == "explicit":
        distances = _parse_matrix(sections, specification.get("EDGE_WEIGHT_FORMAT"), city_count)
        return {"distances": distances, "zeros": "real", "display": display}
    xy = _parse_points(sections, "NODE_COORD_SECTION", city_count, TSPLIB_METRICS[metric][0])
    return {"xy": xy, "metric": metric, "display": display}


def _parse_points(sections: Sections, key: str, city_count: int, axis_count: int) -> FloatArray:
    """Return a section's coordinates, sorted by the city ID that starts each line."""
    rows = _parse_numbers(sections, key, axis_count + 1).reshape(-1, axis_count + 1)
    return rows[np.argsort(_convert_to_indices(rows[:, 0], city_count)), 1:]


def _convert_to_indices(city_ids: FloatArray, city_count: int) -> IntArray:
    """Convert a permutation of IDs to indices from 0. IDs start at 1 or, in some programs, at 0."""
    if len(city_ids) != city_count or not city_count:
        raise ValueError(f"DIMENSION is {city_count}, but the file lists {len(city_ids)} cities")
    first_id = 0 if (city_ids == 0).any() else 1
    missing_ids = np.setdiff1d(np.arange(first_id, first_id + city_count), city_ids)
    if missing_ids.size:
        raise ValueError(f"each city must appear once, but {missing_ids[0]} is missing")
    return city_ids.astype(int) - first_id


def _parse_matrix(sections: Sections, layout: str | None, city_count: int) -> FloatArray:
    layout = check_choice("EDGE_WEIGHT_FORMAT", layout, ("full_matrix", *TRIANGULAR_LAYOUTS))
    weights = _parse_numbers(sections, "EDGE_WEIGHT_SECTION")
    last_diagonal = 0 if "diag" in layout else -1
    mask = np.tri(city_count, k=city_count if "full" in layout else last_diagonal, dtype=bool)
    if len(weights) != mask.sum():
        raise ValueError(
            f"{layout.upper()} of DIMENSION {city_count} takes {mask.sum():,} numbers, "
            f"but EDGE_WEIGHT_SECTION has {len(weights):,}"
        )
    # One triangle in column-major order is the other in row-major order.
    if ("upper" in layout) == ("row" in layout):
        mask = mask.T
    matrix = np.zeros((city_count, city_count))
    matrix.T[mask] = weights  # mirrors a triangle; a full matrix is overwritten next
    matrix[mask] = weights
    np.fill_diagonal(matrix, 0)  # files hold arbitrary placeholders there
    return matrix


def read_tour(source: Source) -> IntArray:
    """Parse the first tour of a .tour file into city indices from 0."""
    specification, sections = _split_sections(source.read_lines())
    city_ids = _parse_numbers(sections, "TOUR_SECTION")
    city_ids = city_ids[: np.append(city_ids == -1, True).argmax()]  # -1 terminates a tour
    if len(city_ids) > 1 and city_ids[0] == city_ids[-1]:
        city_ids = city_ids[:-1]
    return _convert_to_indices(city_ids, int(specification.get("DIMENSION", len(city_ids))))


def format_tour(route: IntArray, name: str) -> str:
    """Serialize a route, with city indices from 0, as a .tour file."""
    header = [f"NAME : {' '.join(name.split())}", "TYPE : TOUR", f"DIMENSION : {len(route)}"]
    return "\n".join([*header, "TOUR_SECTION", *map(str, (route + 1).tolist()), "-1", "EOF", ""])
