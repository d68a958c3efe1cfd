"""Atomic file output, and table export that is safe from spreadsheet formula injection."""

from __future__ import annotations

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from aco.core.validation import check_choice

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"  # not allowed in a workbook's XML


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save {path}: the directory {target.parent} does not exist")
    temporary_path = target.with_name(f".{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def save_text(text: str, path: PathLike) -> None:
    """Write `text` atomically, in UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(text.encode())


def save_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write `table` atomically, without its index, as .csv, .tsv or .xlsx."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(serialize_table(table, temporary_path.suffix))


def serialize_table(table: pd.DataFrame, suffix: str = ".csv") -> bytes:
    """Serialize `table` in the format of `suffix`. Text such as "=A1" stays text."""
    suffix = check_choice("a table's suffix", suffix, TABLE_SUFFIXES)
    if suffix == ".xlsx":
        return _serialize_workbook(table)
    table = table.rename(columns=_escape_formula).apply(
        lambda column: column if column.dtype.kind in "biuf" else column.map(_escape_formula)
    )
    # With this terminator, a cell that holds either "\r" or "\n" is quoted.
    text = table.to_csv(index=False, sep="," if suffix == ".csv" else "\t", lineterminator="\r\n")
    # Excel needs the byte order mark to read UTF-8.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _serialize_workbook(table: pd.DataFrame) -> bytes:
    import pandas as pd

    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        table.replace(CONTROL_CHARACTER, " ", regex=True).to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if cell.data_type in "fe":  # openpyxl typed the text as a formula or an error
                    cell.data_type = "s"
    return buffer.getvalue()


def _escape_formula(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
