"""Read tables from delimited text and workbooks, and matrices from .mat and .npy files."""

import csv
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from itertools import islice

import numpy as np

from aco.core.types import FloatArray
from aco.core.validation import MAX_CELLS, add_error_context, check_limit
from aco.io.scripts import is_script, read_script
from aco.io.source import MAX_BYTES, MAX_LINES, Source
from aco.io.table_inference import (
    HeaderPredicate,
    MatrixPredicate,
    NumberedRow,
    Table,
    parse_table,
    select_variable,
    split_header,
    wrap_matrix,
)

BINARY_SUFFIXES = (".mat", ".npy", ".xlsx", ".xlsm")
MAX_LINE_LENGTH = 10_000_000

# Delimited text
MATLAB_BLOCK_HEADING = re.compile(r"^[ \t]*Columns? \d+(?: (?:through|and) \d+)?:?[ \t]*$", re.M)
# A blank line, MATLAB's "G =", TSPLIB's "EOF", or a rule of dashes
NON_DATA_LINE = re.compile(r"\s*+((\w++ =|EOF)\s*)?|(?=[-|+: ]*+$).*---.*")
DECIMAL_COMMAS = re.compile(r"(^| )-?[\d.]+,\d[^ ,]*( +-?[\d.]+)+,\d[^ ,]*( |$)")  # 0,5 1,5
WORD = r"(?!(?i:inf|nan|true|false)\b)[^\W\d][^\s\"]*+"
MULTIWORD_NAME = re.compile(rf"(?<!\S){WORD}( {WORD})+")
UNQUOTED_DATA_LINE = re.compile(r'(?=(.* )?-?\d)[^"]{,200}')

# A corrupt file can crash scipy's reader, so it runs in a subprocess. A daemon worker can use
# neither multiprocessing nor loky.
LOAD_MAT_SCRIPT = """
import io, pickle, sys, scipy.io
variables = scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()), mat_dtype=True)
pickle.dump(variables, sys.stdout.buffer)
"""


def read_text_table(
    lines: list[str], source: Source, is_candidate: MatrixPredicate, is_header: HeaderPredicate
) -> tuple[list[str], Table]:
    """Return the header and the data of delimited text, or of the literal in a script."""
    if is_script(lines, source):
        return read_script(lines, source, is_candidate)
    check_limit(max(map(len, lines)), MAX_LINE_LENGTH, "characters on a line")
    if any(map(MATLAB_BLOCK_HEADING.match, lines[:100])):
        lines = _join_matlab_blocks("\n".join(lines))
    lines = ["" if NON_DATA_LINE.fullmatch(line) else line for line in lines]
    data_lines = [line for line in lines if line.strip(" ;")] or [""]
    separator = _infer_separator(data_lines)
    # Reject a huge table before parsing it. The estimate allows for titles and a label column.
    middle_line = data_lines[len(data_lines) // 2].rstrip(" \t;,")
    column_count = len(middle_line.split(None if separator == " " else separator))
    check_limit((len(data_lines) - 5) * (column_count - 1), MAX_CELLS, "cells")
    lines = [line.rstrip(" " if separator == ";" else " ;") for line in lines]  # MATLAB's row ends
    if separator == " ":
        lines = _normalize_space_separated(lines)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    with add_error_context("a quotation mark is unclosed, or a cell is too long", csv.Error):
        table = parse_table(((reader.line_num, row) for row in reader if row), source, separator)
    return split_header(table, source, is_header)


def _infer_separator(lines: list[str]) -> str:
    """Return the first separator that occurs in half of the lines with digits, or else a space."""
    sample = [line[:1000].strip(" \t;") for line in lines[:: len(lines) // 50 + 1]]
    sample = [re.sub(r'"[^"]*"', "", line) for line in sample if re.search(r"\d", line)] or sample
    has_decimal_commas = any(" " in line and DECIMAL_COMMAS.search(line) for line in sample)
    for separator in "\t;|" if has_decimal_commas else "\t;|,":
        if 2 * sum(separator in line for line in sample) >= len(sample):
            return separator
    return " "


def _normalize_space_separated(lines: list[str]) -> list[str]:
    """Collapse whitespace, uncomment a header, and quote names of several words."""
    lines = [" ".join(re.sub(r"^# (?=\D)", "", line).split()) for line in lines]
    space_counts = {line.count(" ") for line in lines if len(line) < 200 and '"' not in line}
    if len(space_counts - {0, 1}) <= 1:  # rows of equal length need no quotes
        return lines
    return [
        MULTIWORD_NAME.sub(r'"\g<0>"', line) if UNQUOTED_DATA_LINE.fullmatch(line) else line
        for line in lines
    ]


def _join_matlab_blocks(text: str) -> list[str]:
    """Join the blocks, headed "Columns 1 through 13", in which MATLAB prints a wide matrix."""
    title, *blocks = MATLAB_BLOCK_HEADING.split(text.rstrip("> \n"))
    with add_error_context("the column blocks differ in their number of rows"):
        rows = zip(*(block.rstrip().splitlines() for block in blocks), strict=True)
        return (title + "\n".join(map(" ".join, rows))).split("\n")


def read_binary_table(
    source: Source, is_candidate: MatrixPredicate, is_header: HeaderPredicate
) -> tuple[list[str], Table]:
    """Return the header and the data of a file that has one of `BINARY_SUFFIXES`."""
    suffix = source.path.suffix.lower()
    if suffix in (".mat", ".npy"):
        matrix = _read_mat(source, is_candidate) if suffix == ".mat" else read_npy(source)
        return [], wrap_matrix(matrix)
    return split_header(parse_table(_iter_sheet_rows(source), source, "\t"), source, is_header)


def read_npy(source: Source) -> FloatArray:
    """Read a .npy array. Pickled objects are rejected."""
    with add_error_context("cannot be read as a .npy array of numbers"):
        values = np.lib.format.read_array(source.file)
    check_limit(values.size, MAX_CELLS, "cells")
    return values


def _read_mat(source: Source, is_candidate: MatrixPredicate) -> FloatArray:
    from scipy.io import whosmat

    with add_error_context("cannot be read as a .mat file of version 7 or earlier"):
        check_limit(sum(np.prod(shape) for _, shape, _ in whosmat(source.file)), MAX_CELLS, "cells")
        source.file.seek(0)
        argv = [sys.executable, "-P", "-c", LOAD_MAT_SCRIPT]
        process = subprocess.run(argv, input=source.file.read(), capture_output=True, check=False)
        if process.returncode:
            raise ValueError("the file is corrupt")
    variables = {name: np.asarray(value) for name, value in pickle.loads(process.stdout).items()}
    matrices = {
        name: values
        for name, values in variables.items()
        if values.ndim == 2 and values.dtype.kind in "biuf"
    }
    return matrices[select_variable(matrices, source, is_candidate)]


def _iter_sheet_rows(source: Source) -> Iterator[NumberedRow]:
    """Yield the non-empty rows of `sheet`, by default the first sheet that holds numbers."""
    import openpyxl

    with add_error_context("cannot be read as an .xlsx workbook"):
        byte_count = sum(member.file_size for member in zipfile.ZipFile(source.file).infolist())
        check_limit(byte_count, MAX_BYTES, "bytes")
        workbook = openpyxl.load_workbook(source.file, read_only=True, data_only=True)
        for sheet in workbook:
            sheet.reset_dimensions()  # the stored dimensions are often incorrect
        numeric_sheets = (
            sheet
            for sheet in workbook
            if any(
                type(cell) in (int, float, bool) for row in islice(sheet.values, 50) for cell in row
            )
        )
        title = source.resolve_option("sheet", next(numeric_sheets, workbook.worksheets[0]).title)
        source.hint = f" (in the sheet {title!r}; sheet= selects one of {workbook.sheetnames[:20]})"
        width = 0
        for line_number, values in enumerate(workbook[title].values, 1):
            check_limit(line_number, MAX_LINES, "lines")
            width = max(width, len(values))  # a workbook omits the empty cells that end a row
            if values.count(None) < len(values):
                yield line_number, [*values, *[None] * (width - len(values))]
