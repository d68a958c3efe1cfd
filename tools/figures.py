"""Write the reproductions' figures and data: `python -m tools.figures [DIRECTORY]`.

It executes the notebooks' cells that are tagged "reproduction", so each experiment is defined once.
"""

import argparse
import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import matplotlib
import nbformat
import pandas as pd

import aco
from aco.core.types import IntArray
from aco.course.exercise_checks import get_tagged_cells
from aco.io import save_table, save_text, write_atomically

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOK_PATHS = (
    ROOT / "notebooks" / "06b_textbook_experiments.ipynb",
    ROOT / "notebooks" / "07_reproductions.ipynb",
)
LIBRARIES = ("numpy", "numba", "scipy", "pandas", "matplotlib", "seaborn", "joblib")
TIMING_COLUMNS = ["seconds", "found_seconds", "elapsed", "cpu_seconds"]


def list_configurations(runs: pd.DataFrame) -> list[dict[str, object]]:
    """Return each combination of parameters in a sweep's table, with its seeds."""
    parameters = list(runs.columns[: runs.columns.get_loc("seed")])
    seeds = runs.groupby(parameters, sort=False, dropna=False)["seed"].unique().map(format_seeds)
    return seeds.rename("seeds").reset_index().to_dict("records")


def format_seeds(seeds: IntArray) -> str:
    """Return `seeds` as a Python expression."""
    is_range = seeds.tolist() == list(range(len(seeds)))
    return f"range({len(seeds)})" if is_range else str(seeds.tolist())


def write_figures(output_directory: Path, notebook_paths: Sequence[Path] = NOTEBOOK_PATHS) -> None:
    """Run the reproductions, and write each one's figure and tables, and record.json."""
    output_directory.mkdir(parents=True, exist_ok=True)
    reproductions: dict = {}
    missing_files = []
    sources = []
    for path in notebook_paths:
        namespace: dict = {"__name__": "__main__"}
        for cell in get_tagged_cells(nbformat.read(path, as_version=4), "reproduction"):
            exec(cell.source, namespace)
            sources.append(cell.source.splitlines())
        reproductions |= namespace["kept"]
        missing_files += namespace.get("missing", [])
    for name, (figure, runs, comparison) in reproductions.items():
        for suffix in ("png", "pdf"):
            with write_atomically(output_directory / f"{name}.{suffix}") as temporary_path:
                figure.savefig(temporary_path, dpi=200)
        deterministic_runs = runs.drop(columns=TIMING_COLUMNS, errors="ignore")
        save_table(deterministic_runs, output_directory / f"{name}.csv")
        if comparison is not None:
            save_table(comparison.reset_index(), output_directory / f"{name}_compared.csv")
    versions = {"aco-lab": aco.__version__, "python": platform.python_version()}
    record = {
        "versions": versions | {library: version(library) for library in LIBRARIES},
        "machine": f"{platform.system()} {platform.machine()}",
        "missing": missing_files,
        "figures": {
            name: list_configurations(runs) for name, (_, runs, _) in reproductions.items()
        },
        "code": sources,
    }
    text = json.dumps(record, indent=1, ensure_ascii=False)
    save_text(text + "\n", output_directory / "record.json")
    print(f"Wrote {len(reproductions)} figures to {output_directory}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=ROOT / "figures")
    matplotlib.use("Agg")
    matplotlib.rcParams["pdf.fonttype"] = 42  # also for figures that hold no plot from aco.plot
    write_figures(parser.parse_args().directory)
