"""Read the literal tables in Python and MATLAB scripts, without executing code."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from textwrap import dedent
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np

from aco.core.validation import MAX_CELLS, add_error_context, check_limit
from aco.io.source import MAX_LINES, Source
from aco.io.table_inference import MatrixPredicate, NumberedRow, Table, parse_table, select_variable

MAX_PYTHON_LENGTH = 4_000_000  # a syntax tree takes hundreds of bytes for each number
AXIS_NAME = re.compile(r"(\w*_)?([xyz]|lat|latitude|lon|lng|longitude)(_\w*)?", re.I)

# An import, a function, or the first or last row of a nested literal
PYTHON_SIGNATURE = re.compile(
    r"""^[ \t]*+ (?:
        (?:from\ [\w.]++\ )?import\ [\w*] | def\ \w++\(
        | (?:[\w.]++[ ]*=[ ]*)? (?:[\w.]++\(\s*+)?
          (?:(?:\[|(?<![\w.])\()\s*+[\[({][^][()]*, | \{\s*+['"\d][^:\n]*+:)
        | [\[(][^][(),]*+,[^][()]*+[])],?\s*+\]
    )""",
    re.M | re.X,
)
# Of the functions in numpy and the built-in ones, only the conversions keep a table's values.
TRANSFORMING_FUNCTIONS = {*dir(np), "map", "reversed", "sorted", "zip"}.difference(
    ("array", "asarray", "asmatrix", "astype", "matrix")
)

MATLAB_PREFIX = r"""
    (?:^|;|,(?=[ ]*\w+[ ]*=)) [ \t]*+ (?:(?P<name>[\w.]++) [ ]*=[ ]*)?  # an optional G =
    (?:[\w.]* (?:array|matrix|logical|double) \()?                      # an optional conversion
    (?=\[ [\s\[(]*+ (?:[-+.\d%\#]|inf|true|false|$))                    # brackets, then a number
"""
MATLAB_ASSIGNMENT = re.compile(
    rf"""{MATLAB_PREFIX}
    (?P<rows>\[ (?=[^]\w]*+\w) (?:[^][]++ | \[[^][]*+\])*+ \]
        (?(name)|(?:[\s,;]*+\[[^][]*+\])*+))             # a matrix that was printed row by row
    (?:(?:,[^()\n]*)? \))?+                              # the rest of the conversion call
    (?P<transposed>\.?')? (?=[ \t]*(?:[;,]|$))           # and no arithmetic after it
    | (?:(?:^|[;,])[ \t]*+ | (?<![\w.])(?=[\w.]++[ ]*[(\[]))
    (?P<target>[\w.]++) [ ]*+                            # or else G = ... or G(1, 2) = ...
    (?:[(\[] (?:[^][()\n] | [(\[][^][()\n]*+[])])*+ [])])*+ [ ]*[-+*/]?=(?!=)""",
    re.I | re.M | re.X,
)


class Assignment(NamedTuple):
    """A statement that sets or modifies `name`. It has `rows` if its value is a literal table."""

    name: str
    line_number: int
    rows: Sequence[NumberedRow] = ()
    header: Sequence[str] = ()


def is_python(lines: list[str], source: Source) -> bool:
    """Return whether the text is Python, by the file's suffix or else by its first lines."""
    suffix = source.path.suffix.lower()
    sample = "\n".join(line[:200] for line in lines[:2000])
    return suffix == ".py" or (suffix != ".m" and bool(PYTHON_SIGNATURE.search(sample)))


def is_script(lines: list[str], source: Source) -> bool:
    """Return whether the text is Python, or has a line that starts a MATLAB matrix."""
    return is_python(lines, source) or any(
        "[" in line and re.search(MATLAB_PREFIX, line, re.I | re.X) for line in lines
    )


def read_script(
    lines: list[str], source: Source, is_candidate: MatrixPredicate
) -> tuple[list[str], Table]:
    """Return the header, if any, and the rows of the literal that `variable` selects."""
    parse = _parse_python if is_python(lines, source) else _parse_matlab
    assignments = _join_axes(list(parse("\n".join(lines))))
    # A name that several literals share is numbered.
    counts = Counter(literal.name for literal in assignments if literal.rows)
    literals = {
        literal.name if counts[literal.name] == 1 else f"{literal.name}#{number}": literal
        for number, literal in enumerate(filter(lambda item: item.rows, assignments), 1)
    }
    source.options.setdefault("decimal", ".")
    tables = {key: parse_table(literal.rows, source) for key, literal in literals.items()}
    # A column of names does not count towards a table's shape.
    matrices = {
        key: table.numbers[:, ~np.isnan(table.numbers).all(axis=0)] for key, table in tables.items()
    }
    key = select_variable(matrices, source, is_candidate)
    literal = literals[key]
    names = "|".join(map(re.escape, literal.name.split(", ")))
    for later in assignments[assignments.index(literal) + 1 :]:
        is_alternative = later.rows and later.name == literal.name and "variable" in source.options
        if re.search(rf"(?<![\w.\[])({names})(?!\w)", later.name) and not is_alternative:
            raise ValueError(
                f"line {later.line_number} modifies {literal.name}, and scripts are not executed: "
                "remove that operation, or run the script and save the matrix"
            )
    header = [literal.header[index] for index in tables[key].column_indices if literal.header]
    return header, tables[key]


def _join_axes(assignments: list[Assignment]) -> list[Assignment]:
    """Replace the first vector of each name such as x or y by one table, with a column for each."""
    axes = {
        vector.name: vector
        for vector in reversed(assignments)
        if AXIS_NAME.fullmatch(vector.name)
        and (len(vector.rows) == 1 or {len(cells) for _, cells in vector.rows} == {1})
    }
    if len(axes) < 2:
        return assignments
    names = sorted(axes)
    first = min(axes.values(), key=assignments.index)
    vectors = [
        (first.line_number, [cell for _, row in axes[name].rows for cell in row]) for name in names
    ]
    table = Assignment(", ".join(names), first.line_number, _transpose_rows(vectors), names)
    return [
        table if item is first else item
        for item in assignments
        if item is first or item is not axes.get(item.name)
    ]


def _transpose_rows(rows: Sequence[NumberedRow]) -> list[NumberedRow]:
    check_limit(len(rows) * max((len(cells) for _, cells in rows), default=0), MAX_CELLS, "cells")
    return [(rows[0][0], column) for column in zip_longest(*(cells for _, cells in rows))]


def _parse_matlab(text: str) -> Iterator[Assignment]:
    """Yield the assignments of a MATLAB script, or the matrices that a program printed."""
    text = re.sub(r"[%#](\{ *\n(?s:.*?)(%\}|\Z)|.*)", lambda note: "\n" * note[0].count("\n"), text)
    check_limit(text.count(";") + text.count("["), MAX_LINES, "rows")
    newlines = np.array([newline.start() for newline in re.finditer("\n", text)], int)
    for match in MATLAB_ASSIGNMENT.finditer(text):
        # A row is a pair of inner brackets, or else ends at ";" or at a line end without "...".
        is_nested = (match["rows"] or "").count("[") > 1
        pattern = r"\[[^][]*\]|[^][\s,;]+" if is_nested else r"(?:[^][;\n.]++|\.\.\..*\n|\.)++"
        rows: list[NumberedRow] = [
            (int(newlines.searchsorted(row.start())) + 1, cells)
            for row in re.compile(pattern).finditer(text, *match.span("rows"))
            if (cells := re.sub(r"[][,]|\.\.\..*\n", " ", row[0]).split())
        ]
        line_number = int(newlines.searchsorted(match.start())) + 1
        name = match["name"] or match["target"] or "ans"  # MATLAB's default name
        yield Assignment(name, line_number, _transpose_rows(rows) if match["transposed"] else rows)


def _parse_python(text: str) -> list[Assignment]:
    check_limit(len(text), MAX_PYTHON_LENGTH, "characters of Python")
    with add_error_context("cannot be parsed as Python 3"), catch_warnings(action="ignore"):
        return _find_assignments(ast.parse(dedent(text), "script"), "literal")


def _find_assignments(node: ast.AST, name: str) -> list[Assignment]:
    """Return the assignments in `node`, in order. A literal gets the innermost enclosing name."""
    match node:
        case (
            ast.Assign(targets=[target, *_], value=value)
            | ast.AnnAssign(target=target, value=ast.expr() as value)
        ):
            name = ast.unparse(target)
            return _find_assignments(value, name) or [Assignment(name, node.lineno)]
        case (
            ast.AugAssign(target=target)
            | ast.Delete(targets=[target, *_])
            | ast.Attribute(
                value=target,
                attr="append"
                | "extend"
                | "insert"
                | "pop"
                | "remove"
                | "reverse"
                | "sort"
                | "update",
            )
        ):
            return [Assignment(ast.unparse(target), node.lineno)]
        case ast.Attribute(attr="T"):
            return [
                Assignment(name, node.lineno, _transpose_rows(rows))
                for _, _, rows, _ in _find_assignments(node.value, name)
            ]
        case ast.List() | ast.Tuple() | ast.Dict() if _is_table(node):
            return [_read_literal(node, name)]
        case ast.List() | ast.Tuple() if AXIS_NAME.fullmatch(name) and node.elts:
            return [Assignment(name, node.lineno, [(node.lineno, _flatten_cells(node))])]
        case ast.FunctionDef() | ast.ClassDef():
            name = node.name
    children: list[tuple[str, ast.AST]] = [
        (f"{name}[{key!r}]", item) for key, item in _get_items(node)
    ] or [(name, child) for child in ast.iter_child_nodes(node)]
    assignments = [item for label, child in children for item in _find_assignments(child, label)]
    is_computed = isinstance(
        node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.Starred | ast.ListComp
    ) or (
        isinstance(node, ast.Call)
        and getattr(node.func, "attr", getattr(node.func, "id", "")) in TRANSFORMING_FUNCTIONS
    )
    return assignments + [item._replace(rows=()) for item in assignments if is_computed]


def _get_items(node: ast.AST) -> list[tuple[object, ast.expr]]:
    """Return the keys or indices and the values of a dict, list or tuple; else an empty list."""
    if isinstance(node, ast.Dict):
        return [
            (_read_cell(key or value), value)
            for key, value in zip(node.keys, node.values, strict=True)
        ]
    return list(enumerate(node.elts)) if isinstance(node, ast.List | ast.Tuple) else []


def _is_table(node: ast.AST) -> bool:
    """Return whether most items of `node` are rows, and none is itself a table."""
    items = [item for _, item in _get_items(node)]
    rows = list(filter(_get_items, items))
    return 2 * len(rows) > len(items) and not any(map(_is_table, rows))


def _read_literal(node: ast.expr, name: str) -> Assignment:
    """Read a table. Its own keys label the rows, and the keys of its rows head the columns."""
    items = _get_items(node)
    headings = dict.fromkeys(
        key for _, row in items if isinstance(row, ast.Dict) for key, _ in _get_items(row)
    )
    check_limit(len(items) * len(headings), MAX_LINES, "cells in dicts")
    label_count = int(isinstance(node, ast.Dict))
    rows = [
        (row.lineno, [label] * label_count + _flatten_cells(row, headings)) for label, row in items
    ]
    header = [""] * label_count + list(map(str, headings)) if headings else []
    return Assignment(name, node.lineno, rows, header)


def _flatten_cells(node: ast.expr, keys: Iterable[object] = ()) -> list[object]:
    """Return the cells of a row: those under `keys`, if there are any, or else all."""
    items = dict(_get_items(node))
    cells = [
        cell
        for key in keys or items
        for cell in (_flatten_cells(items[key]) if key in items else [""])
    ]
    return cells if items else [_read_cell(node)]


def _read_cell(node: ast.expr) -> object:
    """Return a constant's value, or else the source text, such as "-3", for `parse_table`."""
    if isinstance(node, ast.Constant) and node.value not in (None, ""):
        return node.value
    return re.sub(r"^(\w+\.inf|float\('inf'\))$", "inf", ast.unparse(node))
