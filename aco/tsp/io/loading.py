"""Load cities, and load and save tours."""

from __future__ import annotations

import csv
import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike

from aco.core.result import Result
from aco.core.types import FloatArray
from aco.core.validation import add_error_context, check_choice
from aco.io import scripts, table_readers
from aco.io.datasets import find_file, get_bundled_directory, index_by_name, load_registry
from aco.io.source import Fields, Source, read_file
from aco.io.table_inference import parse_table, split_header, wrap_matrix
from aco.io.writing import TABLE_SUFFIXES, PathLike, save_table, save_text
from aco.tsp.cities import Cities, check_city_count
from aco.tsp.io import tables, tsplib

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from aco.tsp.tour_problem import TourProblem

DATA_DIRECTORY = "data/cities"
DATASET_SUFFIXES = (".tsp", ".atsp", ".csv", ".tsp.gz", ".atsp.gz")
TOUR_SUFFIXES = (".opt.tour", ".tour", ".opt.tour.gz")
MAX_TITLE_LINES = 50


def _load_bundled_optima() -> dict[str, float]:
    with (get_bundled_directory(DATA_DIRECTORY) / "optima.csv").open(encoding="utf-8") as file:
        return {row["name"]: float(row["optimum"]) for row in csv.DictReader(file)}


def names(public: bool = False) -> list[str]:
    """List the instance names that `load` accepts.

    Parameters
    ----------
    public : bool, default False
        List the public benchmarks, which `load` downloads, in place of the bundled instances.

    Returns
    -------
    list of str
        The names.
    """
    if public:
        return sorted(index_by_name(load_registry(), DATASET_SUFFIXES))
    return list(_load_bundled_optima())


def load(
    source: PathLike | Cities | ArrayLike | pd.DataFrame | nx.Graph,
    encoding: str | None = None,
    **options: object,
) -> Cities:
    """Load cities from a file, by name, or from an array, a DataFrame or a networkx graph.

    The formats are TSPLIB, and tables of coordinates, distances or edges (delimited text, MATLAB or
    Python scripts, .xlsx, .mat, .npy). Any file may be gzipped.

    Parameters
    ----------
    source : str, path, array_like, DataFrame, networkx graph or Cities
        The data, a path, or a name from `names`. A public benchmark is looked up under the
        directory in the environment variable ACO_DATA, and otherwise downloaded once.
    encoding : str, optional
        The text encoding, such as "cp1252". The default is UTF-8, or else the one detected.
    **options
        The keywords below. Each is inferred by default; ``cities.read_as`` shows the values used.

    Returns
    -------
    Cities
        The instance. A bundled or public one has its `optimum`, if that is known.

    Other Parameters
    ----------------
    columns : sequence of str or int
        The coordinate columns, or the two endpoint columns of an edge list, by heading or by index
        from 0. By default they are found by headings such as x, y; lat, lon; or from, to.
    metric : str
        For a table: "euclidean", "great_circle" (latitude first), a TSPLIB type such as "euc_2d",
        or "matrix" for a distance matrix.
    length : str or int
        The column of an edge list, or the edge attribute of a graph, that holds the length. For a
        graph the default is "weight".
    directed : bool
        Whether an edge list is directed. The default is True if every edge is listed in both
        directions, and False if none is.
    zeros : {"real", "missing"}
        Whether a 0 off the diagonal of a distance matrix is a distance or a missing edge.
    mirror : bool
        Whether to fill the empty or 0 entries of a distance matrix from its transpose. The default
        is True if one whole triangle is empty or 0.
    variable : str
        The matrix to read from a script or a .mat file. The default is the only suitable one.
    sheet : str
        The sheet to read from a workbook. The default is the first that holds numbers.
    first_line, last_line : int
        The line numbers, from 1, of a table's first and last data rows.
    decimal : {".", ","}
        The decimal mark of a table.

    Raises
    ------
    FileNotFoundError
        If `source` is neither a file nor a known name, or the download fails.
    ValueError
        If the input is invalid or too large, or an option does not apply to it. Also if the input
        is ambiguous: the message then lists the options that resolve the ambiguity.

    References
    ----------
    G. Reinelt, "TSPLIB 95".

    Examples
    --------
    >>> cities = aco.tsp.load("random100")
    """
    options["encoding"] = encoding
    if isinstance(source, str | os.PathLike):
        return read_file(find_file(source, DATA_DIRECTORY, DATASET_SUFFIXES), _read_cities, options)
    memory_source = Source(path=Path("cities"), options=options)
    if isinstance(source, Cities):
        memory_source.check_options_used()
        return source
    if hasattr(source, "is_directed"):
        fields = _read_graph(source, memory_source)
    elif hasattr(source, "columns"):
        fields = _read_dataframe(source, memory_source)
    else:
        fields = _read_array(source, memory_source)
    return memory_source.build_result(Cities, fields)


def _read_cities(source: Source) -> Cities:
    is_bundled = source.is_on_disk and source.path.parent.samefile(
        get_bundled_directory(DATA_DIRECTORY)
    )
    # An option can change the distances, and so the optimum.
    optimum = (
        _load_bundled_optima().get(source.path.stem) if is_bundled and not source.options else None
    )
    return source.build_result(Cities, {"optimum": optimum, **_read_fields(source)})


def from_bytes(data: bytes, filename: str, **options: object) -> Cities:
    """Load cities from the content of a file, such as an upload.

    Parameters
    ----------
    data : bytes
        The content, in any format that `load` reads.
    filename : str
        The name of the file. Its suffix selects the format, and its stem names the instance.
    **options
        As in `load`: `columns` (coordinates or endpoints), `metric`, `length` and `directed` (for
        an edge list), `zeros` and `mirror` (for a distance matrix), `variable`, `sheet`,
        `first_line`, `last_line`, `decimal` and `encoding`.

    Returns
    -------
    Cities
        The instance. Its `read_as` shows the options used.

    Raises
    ------
    ValueError
        If `data` is invalid, too large or ambiguous, or an option does not apply to it.
    """
    return read_file(Path(filename), _read_cities, options, data)


def _read_fields(source: Source) -> Fields:
    """Select a reader by the file's suffix or, for text, by its content."""
    if source.path.suffix.lower() in table_readers.BINARY_SUFFIXES:
        header, table = table_readers.read_binary_table(source, _could_be_cities, tables.is_header)
    elif tsplib.is_tsplib(lines := source.read_lines()) and not scripts.is_python(lines, source):
        fields = tsplib.read_cities(lines)
        return fields | _find_published_optima(fields)
    else:
        row_count = sum(1 for line in lines if line.strip(" \t,;")) - MAX_TITLE_LINES
        leading_text = " ".join(line[:999] for line in lines[:MAX_TITLE_LINES])
        tables.check_row_count(row_count, leading_text, source)
        header, table = table_readers.read_text_table(
            lines, source, _could_be_cities, tables.is_header
        )
    return tables.read_cities(header, table, source)


def _could_be_cities(matrix: FloatArray) -> bool:
    return len(matrix) > 2 and matrix.shape[1] in (2, 3, len(matrix))


def _find_published_optima(fields: Fields) -> Fields:
    """Look up an instance by its metric and numbers, so that an edited copy gets no optimum."""
    numbers = np.ascontiguousarray(fields.get("xy", fields.get("distances")), "<f8")
    digest = hashlib.sha256(numbers.data).hexdigest()
    fingerprint = f"{fields.get('metric', 'explicit')} {digest[:16]}"
    for entry in load_registry().values():
        if entry.fingerprint == fingerprint:
            return {"optimum": entry.optimum, "real_optimum": entry.real_optimum}
    return {}


def _read_array(values: object, source: Source) -> Fields:
    return tables.read_cities([], wrap_matrix(values, "cities, with a row for each,"), source)


def _read_dataframe(frame: pd.DataFrame, source: Source) -> Fields:
    """Read a DataFrame like its CSV file. A purely numeric one needs no parsing."""
    index, header = (list(map(str, axis)) for axis in frame.axes)
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    has_default_labels = all(
        label == str(position) for axis in (header, index) for position, label in enumerate(axis)
    )
    if is_numeric and has_default_labels:
        return _read_array(frame, source)
    if is_numeric and header == index:
        return tables.read_distances(header, index, wrap_matrix(frame), source)
    tables.check_row_count(len(index), " ".join(header), source)
    rows = frame.astype(object).where(frame.notna(), "").itertuples(name=None)
    table = parse_table(enumerate([["", *header], *rows], 1), source)
    table.column_indices[:] -= 1  # the index is not a column
    header, table = split_header(table, source, lambda part: bool(part.line_numbers[0] == 1))
    return tables.read_cities(header, table, source)


def _read_graph(graph: nx.Graph, source: Source) -> Fields:
    import networkx as nx

    attribute = source.resolve_option("length", "weight")
    for tail, head, length in graph.edges(data=attribute):
        if length is None:
            raise ValueError(
                f"the edge {(tail, head)} has no {attribute!r}: add it, or pass length="
            )
    check_city_count(len(graph), matrix=True)
    with add_error_context(f"each edge's {attribute!r} must be a number"):
        matrix = nx.to_numpy_array(graph, weight=attribute, nonedge=np.inf, multigraph_weight=min)
    return {"distances": matrix, "names": list(graph), "zeros": "real"}


def load_tour(source: PathLike) -> list[int]:
    """Load the first tour of a TSPLIB .tour file.

    Parameters
    ----------
    source : str or path
        A path, or the name of a public instance with a published optimal tour, such as "berlin52".

    Returns
    -------
    list of int
        The city indices, from 0, without the return to the first.

    Raises
    ------
    FileNotFoundError
        If `source` is neither a file nor a known name, or the download fails.
    ValueError
        If the file is invalid, or does not list each city exactly once.
    """
    return read_file(
        find_file(source, DATA_DIRECTORY, TOUR_SUFFIXES), tsplib.read_tour, {}
    ).tolist()


def save_tour(route: ArrayLike | Result, path: PathLike, cities: Cities | None = None) -> None:
    """Save a tour. The write is atomic: on failure an existing file is unchanged.

    Parameters
    ----------
    route : sequence of int, or Result
        A permutation of the city indices, from 0, or the result of `aco.solve`.
    path : str or path
        With the suffix .tour, the format is TSPLIB's. With .csv, .tsv or .xlsx it is a table with a
        row for each city, in tour order.
    cities : Cities, optional
        Adds each city's name and coordinates to a table. For a result, the default is its cities.

    Raises
    ------
    FileNotFoundError
        If the parent directory does not exist.
    ValueError
        If `route` is not a permutation of the cities, or the suffix is not supported.
    """
    import pandas as pd

    if isinstance(route, Result) and cities is None:
        cities = cast("TourProblem", route.problem).cities
    tour = np.asarray(getattr(route, "route", route))
    city_indices = np.arange(tour.size if cities is None else len(cities))
    if tour.dtype.kind not in "iu" or not np.array_equal(np.sort(tour), city_indices):
        raise ValueError("route must hold each city's index, from 0, exactly once")
    suffix = check_choice("a tour's suffix", Path(path).suffix, (".tour", *TABLE_SUFFIXES))
    if suffix == ".tour":
        save_text(tsplib.format_tour(tour.astype(int), Path(path).name), path)
        return
    table = pd.DataFrame({"city": tour})
    if cities is not None and cities.names:
        table["name"] = [cities.names[city] for city in tour]
    if cities is not None and cities.xy is not None:
        axes = ("latitude", "longitude") if cities.metric == "great_circle" else ("x", "y", "z")
        table = table.assign(**dict(zip(axes, cities.xy[tour].T, strict=False)))
    save_table(table, path)
