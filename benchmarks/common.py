"""Timing and reporting shared by the benchmarks."""

import argparse
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd


def time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that one call takes, and what it returns."""
    start_time = time.perf_counter()
    value = function()
    return time.perf_counter() - start_time, value


def measure_median_seconds(function: Callable[[], Any], repeats: int = 5) -> float:
    """The median time of a call, after one that warms it up."""
    function()
    return statistics.median(time_call(function)[0] for _ in range(repeats))


def measure_peak_bytes(function: Callable[[], Any]) -> int:
    """The most memory that Python and numpy hold for a call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def format_mean(values: Collection[float], digits: int = 2) -> str:
    """The mean and its standard error."""
    error = statistics.stdev(values) / len(values) ** 0.5 if len(values) > 1 else 0
    return f"{statistics.fmean(values):,.{digits}f} ± {error:,.{digits}f}"


def print_table(title: str, rows: list[dict[str, Any]] | pd.DataFrame) -> None:
    """Print a Markdown table."""
    table = pd.DataFrame(rows)
    lines = [list(table.columns), ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n### {title}\n")
    for line in lines:
        print("|", " | ".join(_format_cell(value) for value in line), "|", flush=True)


def _format_cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def make_parser(description: str | None, parts: Collection[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="small inputs and few repeats")
    if parts:
        parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    return parser


def find_public_directory() -> Path | None:
    """Where the public benchmark files are, if anywhere."""
    directory = os.environ.get("ACO_DATA")
    if directory and Path(directory).is_dir():
        return Path(directory)
    print("Public files are left out: set ACO_DATA to their directory.")
    return None
