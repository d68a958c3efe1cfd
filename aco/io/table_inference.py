"""Parse a table's numbers, and separate its data from its title, header and total rows."""

from __future__ import annotations

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from aco.core.types import BoolArray, FloatArray, IntArray
from aco.core.validation import MAX_CELLS, check_choice, check_int, check_limit, check_matrix
from aco.io.source import Source

type NumberedRow = tuple[int, Sequence[object]]  # a line number, and the cells on that line
type CellValue = str | int | float
type CellArray = NDArray[np.generic]  # of CellValue objects, or of numbers
type AxisIndex = slice | list[int] | BoolArray
# Returns whether a table's first row is its header, or None if that is ambiguous.
type HeaderPredicate = Callable[[Table], bool | None]
# Returns whether a matrix could be what the loader expects: a map, or cities.
type MatrixPredicate = Callable[[FloatArray], bool]

NUMERIC_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "infinity": np.inf}
AMBIGUOUS_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # a fraction, or thousands
FRACTION_BY_MARK = {
    mark: re.compile(
        rf"(?!{AMBIGUOUS_NUMBER.pattern}$)[-+−]?[^{mark}a-zA-Z]*[{mark}]\d+([eE].\d*)?"
    )
    for mark in ",."
}
# Programs write decimal points; spreadsheets put semicolons between numbers with decimal commas.
DECIMAL_MARK_BY_SEPARATOR = {",": ".", " ": ".", ";": ","}
TOTAL_LABEL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.I)
MISSING_OR_MISTYPED = re.compile(r"|n/?a|nan|null|none|[-?]+|#.*|\w?\d[\w.,]*", re.I)


@dataclass(frozen=True)
class Table:
    """A 2-D array of cells that keeps the position of each row and column in the file."""

    cells: CellArray  # (rows, columns)
    numbers: FloatArray  # (rows, columns); NaN where a cell is not a number
    filled: BoolArray  # (rows, columns); False where a cell is empty
    line_numbers: IntArray  # (rows,); from 1
    cell_counts: IntArray  # (rows,); as written, with empty cells
    column_indices: IntArray  # (columns,); from 0

    def __getitem__(self, key: tuple[AxisIndex, AxisIndex]) -> Table:
        return Table(
            cells=self.cells[key],
            numbers=self.numbers[key],
            filled=self.filled[key],
            line_numbers=self.line_numbers[key[0]],
            cell_counts=self.cell_counts[key[0]],
            column_indices=self.column_indices[key[1]],
        )

    def __len__(self) -> int:
        return len(self.line_numbers)

    def drop_rows_above(self, row: int) -> Table:
        """Return the rows from `row` on, without the columns that are empty in all of them."""
        column_mask = self.filled[row:].any(axis=0)
        return self[row:, :] if column_mask.all() else self[row:, column_mask]

    def describe_row(self, row: int) -> str:
        """Return a row's line number and first cells, for an error message."""
        return f"line {self.line_numbers[row]} ({' | '.join(map(str, self.cells[row, :8]))[:80]})"

    def check_cells(self, valid_mask: BoolArray, expected: str) -> None:
        """Raise a ValueError that names the first cell where `valid_mask` is False."""
        if not valid_mask.all():
            row, column = np.unravel_index(valid_mask.argmin(), valid_mask.shape)
            text = str(self.cells[row, column])[:40]
            raise ValueError(
                f"line {self.line_numbers[row]} has {repr(text) if text else 'no value'} "
                f"in cell {self.column_indices[column] + 1}; expected {expected}"
            )


def wrap_matrix(values: object, name: str = "a matrix") -> Table:
    """Wrap a numeric matrix in a Table, without parsing its cells."""
    matrix = check_matrix(name, values)
    return Table(
        cells=matrix,
        numbers=matrix,
        filled=matrix == matrix,  # False for NaN
        line_numbers=np.arange(len(matrix)) + 1,
        cell_counts=np.full(len(matrix), matrix.shape[1]),
        column_indices=np.arange(matrix.shape[1]),
    )


def parse_table(rows: Iterable[NumberedRow], source: Source, separator: str = ",") -> Table:
    """Parse rows of text or numbers into a Table, without the empty rows and columns."""
    line_numbers, cell_counts, codes, values = _factorize_cells(rows)
    value_array = np.array(values, object)
    filled = (value_array != "")[codes]
    row_mask = filled.any(axis=1)
    if not row_mask.any():
        raise ValueError("the table is empty")
    marks, example = _infer_decimal_marks(values, separator)
    line_number = line_numbers[(codes == values.index(example)).any(axis=1).argmax()]
    question = f"line {line_number} has {example}: is that thousands or a fraction?"
    mark = source.resolve_option("decimal", *marks, question=question)
    thousands_mark = "." if check_choice("decimal", mark, [",", "."]) == "," else ","
    table = Table(
        cells=value_array[codes],
        numbers=_parse_numbers(values, thousands_mark)[codes],
        filled=filled,
        line_numbers=line_numbers,
        cell_counts=cell_counts,
        column_indices=np.arange(codes.shape[1]),
    )
    return (table if row_mask.all() else table[row_mask, :]).drop_rows_above(0)


def _factorize_cells(
    rows: Iterable[NumberedRow],
) -> tuple[IntArray, IntArray, IntArray, list[CellValue]]:
    """Return the line numbers, the row widths, a matrix of codes, and the values they index.

    A large table repeats its values, so each is stored and parsed only once.
    """
    code_by_cell: dict[object, int] = defaultdict(itertools.count(1).__next__, {"": 0})
    line_numbers = array("q")
    row_widths = array("q")
    flat_codes = array("i")
    max_width = 0
    for line_number, cells in rows:
        max_width = max(max_width, len(cells))
        check_limit(len(line_numbers) * (max_width - 1), MAX_CELLS, "cells")
        line_numbers.append(line_number)
        row_widths.append(len(cells))
        flat_codes.fromlist(list(map(code_by_cell.__getitem__, cells)))
    codes = np.zeros((len(line_numbers), max_width), np.int32)
    codes[np.arange(max_width) < np.array(row_widths)[:, None]] = flat_codes
    values: list[CellValue] = [
        cell if isinstance(cell, int | float) else normalize("NFC", str(cell or "").strip())
        for cell in code_by_cell
    ]
    return np.array(line_numbers), np.array(row_widths), codes, values


def _infer_decimal_marks(values: list[CellValue], separator: str) -> tuple[list[str], str]:
    """Return the possible decimal marks and, if there are two, an ambiguous value.

    An unambiguous value decides for the whole table: 0,5 shows that 1,234 is a fraction.
    """
    texts = [value for value in values if type(value) is str and not value.isdecimal()]
    observed_marks = [
        mark
        for mark, fraction in FRACTION_BY_MARK.items()
        if any(mark in text and fraction.fullmatch(text) for text in texts)
    ]
    if len(observed_marks) == 1:
        return observed_marks, ""
    ambiguous_texts = list(filter(AMBIGUOUS_NUMBER.fullmatch, texts))
    if not ambiguous_texts:
        return ["."], ""
    default_mark = DECIMAL_MARK_BY_SEPARATOR.get(separator, "")
    has_hundreds = any(re.fullmatch(r"\d{3}", str(value)) for value in values)  # 980 beside 1.500
    if {text[-4] for text in ambiguous_texts} == {default_mark} and not has_hundreds:
        return [default_mark], ""
    return [",", "."], ambiguous_texts[0]


def _parse_numbers(values: list[CellValue], thousands_mark: str) -> FloatArray:
    """Convert each value to a float, or to NaN if it is not a number."""
    group_mark = re.compile(rf"[{thousands_mark}\s'’]")
    grouped_number = re.compile(
        rf"[-+−]?[1-9]\d{{0,2}}({group_mark.pattern}\d{{3}})+((?!{group_mark.pattern})\D\d+)?"
    )

    def parse_number(text: str) -> float:
        if text[:1].isalpha():  # usually a name; avoids the cost of an exception
            return NUMERIC_WORDS.get(text.lower(), np.nan)
        if thousands_mark in text or not text.replace(".", "").isdecimal():
            text = group_mark.sub("", text) if grouped_number.fullmatch(text) else text
            text = text.replace(",", ".").replace("．", ".").replace("−", "-").replace("∞", "inf")
        try:
            return float(text)
        except ValueError:
            return np.nan

    # Most cells are strings of digits, which numpy converts faster.
    return np.array(
        [
            parse_number(value) if type(value) is str and not value.isdecimal() else value
            for value in values
        ],
        float,
    )


def select_variable(
    matrices: dict[str, FloatArray], source: Source, is_candidate: MatrixPredicate
) -> str:
    """Return the name of the only candidate. With none, use the largest, to report its error."""
    max_size = max((matrix.size for matrix in matrices.values()), default=0)
    candidates = [name for name, matrix in matrices.items() if is_candidate(matrix)] or [
        name for name, matrix in matrices.items() if matrix.size == max_size > 0
    ]
    name = source.resolve_option("variable", *candidates, question="which matrix should be read?")
    if name not in matrices:
        raise ValueError(
            f"the input has no matrix {name or 'of numbers, written out up to its closing ]'}; "
            f"its literals are {list(matrices)[:20]}"
        )
    return name


def split_header(
    table: Table, source: Source, is_header: HeaderPredicate
) -> tuple[list[str], Table]:
    """Return the column headings, if any, and the data rows.

    A row is dropped only if it cannot be data. An ambiguous one needs `first_line` or `last_line`.
    """
    source.hint += " (first_line= and last_line= exclude lines that are not data)"
    first_row = _resolve_first_row(table, source, is_header)
    table = table[: _resolve_end_row(table, source, first_row), :]
    # The row above the data is the header, unless it is a narrower title or the table's size.
    with_header = table.drop_rows_above(max(first_row - 1, 0))
    is_wide = with_header.filled[0].sum() >= max(with_header.filled[-1].sum() - 1, 2)
    is_wide_text = is_wide and np.isnan(with_header.numbers[0]).all()
    if first_row and (is_wide_text or is_header(with_header) is not False):
        return list(map(str, with_header.cells[0])), with_header[1:, :]
    return [], table.drop_rows_above(first_row)


def _resolve_first_row(table: Table, source: Source, is_header: HeaderPredicate) -> int:
    """Return the index of the first data row."""
    row, should_skip = _find_top_row(table, is_header)
    line_number = int(table.line_numbers[row])
    offsets = [0, 1] if should_skip is None else [int(should_skip)]
    first_line = source.resolve_option(
        "first_line",
        *(line_number + offset for offset in offsets),
        question=f"is {table.describe_row(row)} data, or a header?",
    )
    first_row = int(table.line_numbers.searchsorted(check_int("first_line", first_line)))
    if first_row == len(table):
        raise ValueError(f"the table has no data rows from line {first_line} on")
    return first_row


def _resolve_end_row(table: Table, source: Source, first_row: int) -> int:
    """Return the index after the last data row."""
    line_number = int(table.line_numbers[-1])
    offsets = [0, 1] if _has_total_row(table[first_row:, :]) else [0]
    last_line = source.resolve_option(
        "last_line",
        *(line_number - offset for offset in offsets),
        question=f"is {table.describe_row(-1)} data, or a total?",
    )
    last_line = check_int("last_line", last_line, int(table.line_numbers[first_row]))
    return int(table.line_numbers.searchsorted(last_line, "right"))


def _find_top_row(table: Table, is_header: HeaderPredicate) -> tuple[int, bool | None]:
    """Return the first row below the titles, and whether to skip it too (None if ambiguous)."""
    widths = table.filled.sum(axis=1)
    number_counts = (~np.isnan(table.numbers)).sum(axis=1)
    # A recognized header is decisive. It lies no lower than the first full row of numbers.
    first_full_row = np.append(number_counts[:-1][:49] >= max(number_counts[-1], 1), True).argmax()
    header_rows = [
        row for row in range(first_full_row + 1) if is_header(table.drop_rows_above(row))
    ]
    if header_rows:  # a title can match too, but its width differs from the data's
        return min(header_rows, key=lambda row: abs(widths[row] - widths[-1])), True
    # A title has no numbers. "Floor 2" is one above numeric rows, but not above "Mill 3 0".
    has_label = np.isnan(table.numbers[np.arange(len(table)), table.filled.argmax(axis=1)])
    is_unlike_data = (widths != widths[-1]) & (2 * number_counts <= number_counts[-1])
    is_title = (number_counts == 0) | (has_label & ~has_label[-1] & is_unlike_data)
    top_row = int(is_title.argmin())
    # Directly above labelled rows, "Depot,," or "Depot,n/a,n/a" may be data with missing values.
    is_adjacent = top_row > 0 and table.line_numbers[top_row - 1] + 1 == table.line_numbers[top_row]
    cells_above = map(str, table.cells[top_row - 1, 1:])
    if is_adjacent and has_label[-1] and all(map(MISSING_OR_MISTYPED.fullmatch, cells_above)):
        return top_row - 1, None
    # The row may state the table's size: the row count, or both counts in either order.
    shape = [len(table) - top_row - 1, widths[-1]]
    top_numbers = table.numbers[top_row, table.filled[top_row]].tolist()
    if widths[-1] > 1 and top_numbers in (shape[:1], shape, shape[::-1]):
        return top_row, None if widths[top_row] == widths[-1] else True
    return top_row, is_header(table.drop_rows_above(top_row))


@np.errstate(all="ignore")
def _has_total_row(table: Table) -> bool:
    """Return whether the last row is labelled as a total, or sums all columns but an index."""
    last_row = table.numbers[-1]
    rows_above = table.numbers[:-1]
    is_sum = abs(rows_above.sum(axis=0) - last_row) < 1e-3 * abs(last_row) + 1e-9
    # The far corner of a rectangle is a sum too, but of one nonzero term on each axis.
    has_several_terms = (np.count_nonzero(rows_above[:, is_sum], axis=0) > 1).any()
    is_total = has_several_terms and is_sum.sum() >= max(np.isfinite(last_row).sum() - 1, 2)
    return bool(is_total) or any(TOTAL_LABEL.fullmatch(str(cell)) for cell in table.cells[-1, :9])


def is_sequential_index(values: FloatArray) -> bool:
    """Return whether `values` is 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 0 and values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())
