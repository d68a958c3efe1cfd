"""Cities from a table of coordinates, a distance matrix or an edge list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from unicodedata import normalize

import numpy as np

from aco.core.types import FloatArray
from aco.core.validation import add_error_context, check_bool
from aco.io.source import MAX_SUGGESTIONS, Fields, Source
from aco.io.table_inference import CellArray, Table, is_sequential_index
from aco.tsp.cities import check_city_count

type ColumnKey = str | int  # a column's heading, or its index in the file

# For each table type, a pattern for the heading of each of its columns.
HEADING_PATTERNS = {
    "great_circle": [
        r"lat|latt?itud(e|o|ine)?|breite|breitengrad|широта|纬度|緯度|위도",
        r"lon|lng|long|longt?itud(e|o|ine)?|länge|längengrad|долгота|经度|經度|経度|경도",
    ],
    "euclidean": [r"x|xcoord\w*|easting", r"y|ycoord\w*|northing", r"z|zcoord\w*"],
    "edges": [r"from|source|origin|start|von|u", r"to|target|destination|end|nach|v"],
}
NAME_HEADING = r"names?|city|town|place|label|location|stop"
HEMISPHERE_PATTERNS = {"NS": "n|s|north|south", "EW": "e|w|east|west"}
DECIMAL = r"(\d++(?:\.\d+)?)"
DEGREES_MINUTES_SECONDS = re.compile(
    rf"-?{DECIMAL} ?[°º]? ?(?:{DECIMAL}['′’] ?(?:{DECIMAL}(?:[\"″”]|''))?)?"
)


def is_header(table: Table) -> bool | None:
    """Return whether the first row holds column headings, or None if that is ambiguous."""
    texts = list(map(str, table.cells[0]))
    is_text = np.isnan(table.numbers[0])
    numbers = table.numbers[0, ~is_text]
    if _is_labelled_matrix(texts, table[1:, :]) and is_text[[0, -1]].any():
        # An unlabelled symmetric matrix with an empty diagonal has equal first row and column too.
        are_ids = is_sequential_index(numbers)
        has_diagonal = np.isfinite(table.numbers.diagonal()).any()
        if np.isnan(table.numbers[1:, 0]).any() or (are_ids and has_diagonal):
            return True
        return None if are_ids or (has_diagonal and not (numbers % 1).any()) else False
    if len(numbers) > 1 and list(filter(None, texts)) == list(map(str, range(len(numbers)))):
        # 0, 1, ... is pandas' default header, but may also be a row of distances or coordinates.
        if "" in texts or len(table) == len(texts) > 2:
            return "" in texts
        return True if len(numbers) > 3 else None
    return bool(_find_known_columns(texts))


def check_row_count(row_count: int, leading_text: str, source: Source) -> None:
    """Reject too many cities before parsing. An edge list, told by its headings, is exempt."""
    words = set(re.findall("[a-z]+", leading_text.lower()))
    has_endpoints = all(words & set(pattern.split("|")) for pattern in HEADING_PATTERNS["edges"])
    if not has_endpoints and "length" not in source.options:
        check_city_count(row_count)


def read_cities(header: list[str], table: Table, source: Source) -> Fields:
    """Return the fields of `Cities`, from the columns that the header or the options select."""
    if _is_labelled_matrix(header, table):
        return read_distances(header, table.cells[:, 0], table[:, 1:], source)
    if (
        header[-1:] == [""]
        and table.filled[:, -1].all()
        and is_sequential_index(table.numbers[:, 0])
    ):
        header = ["", *header[:-1]]  # R writes no heading for its row numbers
    if header and table.column_indices[-1] >= table.cell_counts.max():  # more headings than cells
        if (
            _find_known_columns(header)
            and not source.options.keys() & {"columns", "length"}
            and source.options.get("metric") != "matrix"
        ):
            raise ValueError(
                f"the header {list(filter(None, header))[:20]} does not line up with "
                f"{table.describe_row(0)}. Give each column one heading, with quotation marks "
                "around several words, or pass the indices of the columns, from 0, as columns="
            )
        header, table = [], table.drop_rows_above(0)
    known_columns = {} if source.options.get("metric") == "matrix" else _find_known_columns(header)
    last_columns = table[:, _find_numeric_columns(table)[-len(table) :]]
    if known_columns and "columns" not in source.options and _could_be_distances(last_columns):
        raise ValueError(
            "the numbers form a square. For distances between the headings, pass "
            "`metric='matrix'`. For a row for each city or edge, pass "
            f"`columns={_get_column_keys(header, table, min(known_columns))}`"
        )
    keys = source.resolve_option(
        "columns",
        *(_get_column_keys(header, table, columns) for columns in known_columns),
        question="the header matches more than one set of columns.",
    )
    if keys is None and "length" not in source.options:
        return _read_by_shape(header, table, source)
    columns = [0, 1] if keys is None else _resolve_column_keys(header, table, keys)
    if len(columns) < 2 or len(set(columns)) != len(columns):
        raise ValueError(f"columns must be two or three distinct headings or indices, not {keys!r}")
    # Recognized headings keep their meaning, in whatever order they are passed.
    match = next((known for known in known_columns if set(columns) <= set(known)), ())
    columns = [column for column in match if column in columns] or columns
    if known_columns.get(match) == "edges" or "length" in source.options:
        return _read_edges(header, table, columns, source)
    return _read_points(header, table, columns, known_columns.get(match), source)


def _could_be_distances(table: Table) -> bool:
    """Return whether `table` is square, with one value on its diagonal."""
    is_square = table.cells.shape[1] == len(table) > 2
    return is_square and len(set(np.nan_to_num(table.numbers.diagonal()))) == 1


def _get_column_labels(header: list[str], table: Table) -> list[str]:
    """Return a square matrix's column labels, without the corner cell, which may be absent."""
    return list(filter(None, header))[-len(table) :]


def _is_labelled_matrix(header: list[str], table: Table) -> bool:
    """Return whether the header and the first column hold the same labels, in any order."""
    return len(header) == len(table) + 1 > 2 and (
        sorted(_get_column_labels(header, table)) == sorted(map(str, table.cells[:, 0]))
    )


def _match_headings(header: list[str], pattern: str) -> list[int]:
    """Return the columns whose heading is `pattern` or, if none is, contains it, as in "X (km)"."""
    headings = {
        column: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:99]).lower()  # splits posX
        for column, text in enumerate(header[:999])
        if text[:1] not in "-0123456789"
    }
    exact_matches = [column for column, text in headings.items() if re.fullmatch(pattern, text)]
    return exact_matches or [
        column for column, text in headings.items() if re.search(rf"(\b|_)({pattern})(\b|_)", text)
    ]


def _find_known_columns(header: list[str]) -> dict[tuple[int, ...], str]:
    """Return each set of columns with recognized headings, and its key in `HEADING_PATTERNS`."""
    known_columns: dict[tuple[int, ...], str] = {}
    for table_type, patterns in HEADING_PATTERNS.items():
        if table_type == "edges" and known_columns:  # beside coordinates, start and end are times
            break
        first, second, *optional = (_match_headings(header, pattern) for pattern in patterns)
        for columns in islice(product(first, second, *filter(None, optional)), MAX_SUGGESTIONS):
            if len(set(columns)) == len(columns):
                known_columns[columns] = table_type
    return known_columns


def _get_column_keys(
    header: list[str], table: Table, columns: Sequence[int]
) -> tuple[ColumnKey, ...]:
    """Return the heading of each column if it is unique, or else its index in the file."""
    return tuple(
        header[column]
        if header and header[column] and header.count(header[column]) == 1
        else int(table.column_indices[column])
        for column in columns
    )


def _resolve_column_keys(header: list[str], table: Table, keys: Iterable[ColumnKey]) -> list[int]:
    """Return the columns of `table` that `keys` refer to."""
    indices = table.column_indices.tolist()
    with add_error_context(
        f"expected columns among {(header or indices)[:20]}, by heading or index"
    ):
        return [header.index(key) if isinstance(key, str) else indices.index(key) for key in keys]


def _find_numeric_columns(table: Table) -> list[int]:
    """Return the columns that hold at least one number."""
    return np.flatnonzero(~np.isnan(table.numbers).all(axis=0)).tolist()


def _find_text_columns(table: Table) -> list[int]:
    """Return the columns in which most cells are text."""
    return np.flatnonzero((table.filled & np.isnan(table.numbers)).mean(axis=0) > 0.5).tolist()


def _read_by_shape(header: list[str], table: Table, source: Source) -> Fields:
    """Without recognized headings, read two numeric columns as x, y and a square as distances."""
    columns = _find_numeric_columns(table)
    text_columns = _find_text_columns(table)
    row_count = len(table)
    has_zero_diagonal = (
        len(columns) == row_count and not (abs(table.numbers[range(row_count), columns]) > 0).any()
    )
    has_extra_column = len(columns) in (3, max(row_count + 1, 3)) and not has_zero_diagonal
    has_pandas_index = header[:1] == [""] and columns[:1] == [0] and len(columns) > 2
    if has_pandas_index or (has_extra_column and _is_id_column(*table.numbers[:, columns[:2]].T)):
        columns = columns[1:]
    data = table[:, columns]
    if _could_be_distances(data) or source.options.get("metric") == "matrix":
        names = (
            table.cells[:, text_columns[0]] if text_columns else _get_column_labels(header, table)
        )
        return read_distances(header, names, data, source)
    # Only an array is read as 3-D points: in a file, a third column is often a demand.
    is_array = table.cells.dtype != object and "variable" not in source.resolved_options
    is_points = len(columns) == 2 or (len(columns) == 3 and row_count != 3 and is_array)
    is_small_matrix = has_zero_diagonal and np.fliplr(data.numbers).diagonal().all()  # 0 5; 5 0
    has_inner_text = any(
        min(columns, default=0) < column < max(columns, default=0) for column in text_columns
    )
    if is_points and not is_small_matrix and len(text_columns) < 2 and not has_inner_text:
        return _read_points(header, table, columns, None, source)
    raise ValueError(
        f"from {table.describe_row(0)} the table has {row_count} rows and {len(columns)} columns "
        "of numbers. Are they coordinates, distances or edges? "
        + " ".join(_suggest_readings(header, table, columns, text_columns))
    )


def _suggest_readings(
    header: list[str], table: Table, columns: list[int], text_columns: list[int]
) -> Iterator[str]:
    """Yield the options for each reading that fits the table, and then general instructions."""
    endpoints = (text_columns if len(text_columns) > 1 else columns)[:2]
    cities = [set(table.cells[:, column]) for column in endpoints]
    # In a tour every city has two edges, so most cities occur at both ends.
    is_edge_list = len(cities) == 2 and 2 * len(cities[0] & cities[1]) >= len(cities[1])
    lengths = [column for column in columns if column not in endpoints and is_edge_list]
    is_square = len(columns) == len(table) > 1
    for length in _get_column_keys(header, table, [] if is_square else lengths[:MAX_SUGGESTIONS]):
        keys = _get_column_keys(header, table, endpoints)
        yield f"For edges, pass `columns={keys}, length={length!r}`."
    has_ids = len(columns) == 3 and is_sequential_index(table.numbers[:, columns[0]])
    if has_ids or (len(columns) == 2 and not lengths):
        yield f"For coordinates, pass `columns={_get_column_keys(header, table, columns[-2:])}`."
    if is_square:
        yield "For a distance matrix, pass `metric='matrix'`."
    yield (
        "Coordinates need one row per city, with x and y as plain numbers: split a column that "
        "holds both. Select them with the headings x, y or with columns=, and edges with the "
        "headings from, to or with columns= and length=. A distance matrix must be square"
    )


def _is_id_column(column: FloatArray, next_column: FloatArray) -> bool:
    """Return whether `column` numbers the rows, and is not an endpoint of edges 1-2, 2-3, ..."""
    endpoints = {*next_column[column != next_column]} & {*column, column[-1] + 1}
    return is_sequential_index(column) and len(endpoints) < max(len(column), 4)


def _read_points(
    header: list[str], table: Table, columns: list[int], header_metric: str | None, source: Source
) -> Fields:
    """Read coordinates from `columns`. `header_metric` is the metric that the headings imply."""
    xy = table.numbers[:, columns]
    text_columns = [column for column in _find_text_columns(table) if column not in columns]
    headings = [header[column] for column in columns if header]
    candidates = [header_metric or "euclidean"]
    # An array of numbers is planar by default.
    if not header_metric and table.cells.dtype == object and _could_be_degrees(headings, xy):
        candidates.append("great_circle")
    is_longitude_first = header_metric == "euclidean" or (
        not header_metric and "columns" not in source.options and (abs(xy[:, 0]) > 90).any()
    )
    question = (
        f"are the columns {_get_column_keys(header, table, columns)} in {table.describe_row(0)} "
        "planar coordinates, or degrees with the "
        f"{'longitude' if is_longitude_first else 'latitude'} first "
        "(columns= takes the latitude first)?"
    )
    metric = source.resolve_option("metric", *candidates, question=question)
    if str(metric).lower() == "great_circle" and len(columns) == 2:
        columns = columns[::-1] if is_longitude_first else columns
        latitudes = _parse_degrees(table, columns[0], "NS")
        xy = np.column_stack([latitudes, _parse_degrees(table, columns[1], "EW")])
    source.resolve_option("columns", _get_column_keys(header, table, columns))
    if header:
        surplus = table[:, max(*columns, *np.flatnonzero(header)) + 1 :]
        surplus.check_cells(
            np.isnan(surplus.numbers),
            "no value beyond the last heading (add one, or pass indices as columns=)",
        )
    table[:, columns].check_cells(np.isfinite(xy), "a coordinate, one in each cell")
    return {"xy": xy, "metric": metric, "names": _find_names(header, table, text_columns)}


def _find_names(header: list[str], table: Table, text_columns: list[int]) -> CellArray | None:
    """Return the column headed as names, or else the text column with most distinct values."""
    if name_columns := _match_headings(header, NAME_HEADING):
        return table.cells[:, max(name_columns, key=lambda column: column in text_columns)]
    candidates = [table.cells[:, column] for column in text_columns]
    return max(candidates, key=lambda cells: len(set(cells)), default=None)


def _could_be_degrees(headings: list[str], xy: FloatArray) -> bool:
    """Return whether `xy` is in range, with unknown headings or mostly two or more decimals."""
    is_likely = np.mean(xy != xy.round(1)) > 0.5 or any(
        text and not text.isdigit() for text in headings
    )
    return is_likely and xy.shape[1] == 2 and not (np.sort(abs(xy).max(axis=0)) > (90, 360)).any()


def _parse_degrees(table: Table, column: int, hemispheres: str) -> FloatArray:
    """Parse angles such as 33.87°S or 33°52'12"S, whose letter may be in an adjacent column.

    `hemispheres` is "NS" or "EW". Its second letter makes an angle negative.
    """
    degrees = table.numbers[:, column].astype(float)
    for row in np.flatnonzero(np.isnan(degrees)):
        text = str(table.cells[row, column]).upper().replace(",", ".").replace("−", "-")
        match = DEGREES_MINUTES_SECONDS.fullmatch(text.strip(hemispheres + " "))
        if match and sum(map(text.count, hemispheres + "-")) < 2:  # at most one sign
            angle = sum(float(part) / 60**power for power, part in enumerate(match.groups("0")))
            degrees[row] = -angle if "-" in text or hemispheres[1] in text else angle
    for other_column, cells in enumerate(table.cells.T):
        if all(re.fullmatch(HEMISPHERE_PATTERNS[hemispheres], str(cell), re.I) for cell in cells):
            signs = np.where([cell[0].upper() == hemispheres[1] for cell in cells], -1, 1)
            if abs(other_column - column) == 1:
                degrees = np.where(degrees < 0, np.nan, degrees * signs)
            elif np.ptp(signs):
                raise ValueError(
                    f"cell {table.column_indices[other_column] + 1} of each row is "
                    f"{' or '.join(hemispheres)}: move that column beside its degrees if these are "
                    "hemispheres, and remove it if not"
                )
    return degrees


def read_distances(
    header: list[str], row_labels: Iterable[object], table: Table, source: Source
) -> Fields:
    """Read a distance matrix. `header` may label the columns in another order than the rows."""
    city_count, column_count = table.cells.shape
    metric = source.resolve_option("metric", "matrix")
    if metric != "matrix" or city_count != column_count:
        raise ValueError(
            "a distance matrix must be square and takes only metric='matrix', "
            f"not {city_count}×{column_count} with metric={metric!r}"
        )
    names = list(map(str, row_labels))
    column_labels = _get_column_labels(header, table)
    label_pairs = zip(names, column_labels, strict=False)
    if any(name != label and name in column_labels for name, label in label_pairs):
        if sorted(set(column_labels)) != sorted(names):
            raise ValueError("the rows and columns must name the same cities, with the names first")
        table = table[:, [column_labels.index(name) for name in names]]
    matrix = table.numbers
    zeros = source.resolve_option("zeros")
    # If one whole triangle is empty or 0, the other is mirrored.
    nonzero_mask = table.filled & (matrix != 0)
    is_triangular = not (np.tril(nonzero_mask, -1).any() and np.triu(nonzero_mask, 1).any())
    # Once `zeros` gives 0 a meaning, a triangle of zeros may be intended.
    is_ambiguous = is_triangular and zeros and table.filled.all()
    candidates = [True, False] if is_ambiguous else [is_triangular]
    question = "one triangle of the matrix is all 0. Should the other be mirrored into it?"
    if check_bool("mirror", source.resolve_option("mirror", *candidates, question=question)):
        matrix = np.where(~nonzero_mask & table.filled.T, matrix.T, matrix)
    valid_mask = ~np.isnan(matrix) | np.eye(city_count, dtype=bool)
    table.check_cells(valid_mask, "a distance, or inf")
    # A true diagonal holds 0 or a large placeholder. Distances there mean that it was omitted.
    has_distances = (
        (matrix.diagonal() > 0) & (matrix.diagonal() < np.fmax.reduce(matrix, None))
    ).any()
    is_labelled = len(header) == city_count + 1 and names == column_labels
    if is_triangular and has_distances and not is_labelled and not table.filled.all():
        is_lower = np.tril(nonzero_mask, -1).any()
        matrix = np.pad(
            np.tril(matrix) if is_lower else np.triu(matrix),
            ((1, 0), (0, 1)) if is_lower else ((0, 1), (1, 0)),
        )
        matrix = matrix + matrix.T
    return {
        "distances": matrix,
        "names": names if len(names) == len(matrix) else None,
        "zeros": zeros,
    }


def _read_edges(
    header: list[str], table: Table, endpoint_columns: list[int], source: Source
) -> Fields:
    """Read an edge list. Of parallel edges, the shortest is kept."""
    length_columns = [
        column
        for column in _find_numeric_columns(table)
        if column not in endpoint_columns and header[column : column + 1] != [""]  # not an index
    ]
    length_key = source.resolve_option(
        "length",
        *_get_column_keys(header, table, length_columns[:MAX_SUGGESTIONS]),
        question="which column holds an edge's length?",
    )
    if length_key is None or len(endpoint_columns) != 2:
        raise ValueError("an edge list needs two columns= for its endpoints, and a numeric length=")
    lengths = table[:, _resolve_column_keys(header, table, [length_key])]
    lengths.check_cells(lengths.numbers >= 0, "a length")
    endpoints = table[:, endpoint_columns]
    endpoints.check_cells(endpoints.filled, "a city")
    city_indices: dict[object, int] = {}
    cities = [city_indices.setdefault(name, len(city_indices)) for name in endpoints.cells.flat]
    check_city_count(len(city_indices), matrix=True)
    spellings = {normalize("NFKC", str(name)).casefold().rstrip("."): name for name in city_indices}
    if variants := city_indices.keys() - set(spellings.values()):
        raise ValueError(
            f"{variants.pop()!r} is a variant of another city's name: spell each city consistently"
        )
    matrix = np.full((len(city_indices), len(city_indices)), np.inf)
    np.minimum.at(matrix, (cities[::2], cities[1::2]), lengths.numbers[:, 0])
    np.fill_diagonal(matrix, np.inf)
    # The list is directed if every edge has a reverse edge, and undirected if none has.
    has_reverse_edge = np.isfinite(matrix.T[np.isfinite(matrix)])
    candidates = sorted(set(has_reverse_edge.tolist())) or [False]
    question = "only some edges are listed in both directions. Are the edges directed (one-way)?"
    if not check_bool(
        "directed", source.resolve_option("directed", *candidates, question=question)
    ):
        matrix = np.minimum(matrix, matrix.T)
    return {"distances": matrix, "names": list(city_indices), "zeros": "real"}
