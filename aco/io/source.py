"""An input file: its content, its size limits, and the loader options that apply to it."""

import gzip
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from aco.core.validation import add_error_context, check_limit

MAX_BYTES = 256_000_000
MAX_LINES = 5_000_000
MAX_SUGGESTIONS = 9  # in one ambiguity message

# Formats that have no reader: a pattern for the first bytes, and how to convert the file.
UNSUPPORTED_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an .xls workbook. Open it in a spreadsheet and save it as .xlsx or CSV",
    rb"PK\x03\x04": "a ZIP archive, such as .ods or .kmz. Unpack it, or save it as .xlsx or CSV",
    rb"<.*<gpx": "GPX. Convert its points to a table, as in "
    "pandas.read_xml(path, xpath='.//*[@lat]', parser='etree'), and load that or save it as CSV",
    rb"<.*<kml": "KML. Save its points as CSV under the headings lon, lat, which is KML's order",
    rb"<[?!a-zA-Z].*>": "XML. Convert it to a table, as in pandas.read_xml(path, parser='etree'), "
    "and load that or save it as CSV",
    rb'\{.*"(Feature|coordinates)': "GeoJSON, or similar JSON. Save its points as CSV with "
    "headings. In GeoJSON the order is lon, lat",
    rb'\[?\s*\{\s*"': "JSON. Convert it to a table, as in pandas.read_json(path) for a list of "
    "records, and load that or save it as CSV",
}

# Keyword arguments for `Map` or `Cities`, whose constructors validate them.
type Fields = dict[str, object]


@dataclass
class Source:
    """The input of a loader, with the caller's options and the options that were used."""

    path: Path
    options: dict[str, Any]
    file: BinaryIO = field(default_factory=io.BytesIO)
    is_on_disk: bool = False
    resolved_options: dict[str, object] = field(default_factory=dict)
    hint: str = ""  # the options that select other data in this input, for error messages

    def __post_init__(self) -> None:
        self.options = {name: value for name, value in self.options.items() if value is not None}

    def resolve_option(self, name: str, *candidates: object, question: str = "") -> Any:
        """Return the caller's value of an option, or else the only candidate, or else None.

        With several candidates and no value, raise a ValueError that starts with `question`. It
        lists each candidate as name=value in backticks, which `aco.labs.upload` parses.
        """
        if name not in self.options and len(candidates) > 1:
            suggestions = [f"`{name}={value!r}`" for value in candidates[:MAX_SUGGESTIONS]]
            raise ValueError(f"{question} Pass {' or '.join(suggestions)}")
        value = self.options.get(name, candidates[0] if candidates else None)
        self.resolved_options[name] = value
        return value

    def format_options(self) -> str:
        """Return the resolved options as keyword arguments, for `read_as`."""
        return ", ".join(
            f"{name}={value!r}"
            for name, value in self.resolved_options.items()
            if not isinstance(value, bytes | None)
        )

    def check_options_used(self) -> None:
        """Raise ValueError if the caller passed an option that no reader resolved."""
        if unused_names := self.options.keys() - self.resolved_options.keys():
            raise ValueError(
                f"{min(unused_names)}= does not apply to this input, "
                f"which was read with ({self.format_options()})"
            )

    def build_result[T](self, constructor: Callable[..., T], fields: Fields) -> T:
        """Call `constructor` with `fields`, a default `name`, and `read_as`."""
        self.check_options_used()
        return constructor(**{"name": self.path.stem, "read_as": self.format_options(), **fields})

    def prepare_file(self) -> None:
        """Decompress a .gz, and reject a file that is too large or in `UNSUPPORTED_FORMATS`."""
        if self.path.suffix.lower() == ".gz":
            with add_error_context("cannot be decompressed"), gzip.open(self.file) as archive:
                self.file = io.BytesIO(archive.read(MAX_BYTES + 1))
            self.path = self.path.with_suffix("")
        # Without byte order marks and NULs, the signatures also match in UTF-16.
        head = self.file.read(2000).translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
        is_exempt = self.path.suffix.lower() in (".py", ".yaml", ".yml", ".xlsx", ".xlsm")
        for signature, description in UNSUPPORTED_FORMATS.items():
            if not is_exempt and re.match(signature, head, re.S):
                raise ValueError(f"the format is not supported: it is {description}")
        check_limit(self.file.seek(0, io.SEEK_END), MAX_BYTES, "bytes")
        self.file.seek(0)

    def read_lines(self) -> list[str]:
        """Decode the file into lines. Readers blank the lines they skip, to keep line numbers."""
        from bs4 import UnicodeDammit

        data = self.file.read()
        with add_error_context('cannot be decoded (pass its encoding, as in encoding="cp1252")'):
            decoded = UnicodeDammit(data, user_encodings=[self.options.get("encoding", "utf-8")])
            text = data.decode(self.resolve_option("encoding", decoded.original_encoding))
        if not text or text.isspace():
            raise ValueError("the input is empty")
        if "\0" in text:
            raise ValueError("the input is not text or any other supported format")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        # Strip a byte order mark and a DOS end-of-file character.
        lines = text.lstrip("\ufeff").rstrip("\n\x1a").split("\n", MAX_LINES)
        check_limit(len(lines), MAX_LINES, "lines")
        return ["" if line.startswith("```") else line for line in lines]  # Markdown code fences


def read_file[T](
    path: Path, read: Callable[[Source], T], options: dict[str, object], data: bytes | None = None
) -> T:
    """Call `read` on `path`, or on `data` under that name. Errors get the filename and a hint."""
    with path.open("rb") if data is None else io.BytesIO(data) as file:
        source = Source(path=path, options=options, file=file, is_on_disk=data is None)
        try:
            source.prepare_file()
            return read(source)
        except ValueError as error:
            hint = "" if str(error).endswith("`") else source.hint  # not after a suggestion
            raise ValueError(f"{path.name}: {error}{hint}") from None
