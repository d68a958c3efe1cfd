import json

import nbformat
import pandas as pd
import pytest

from tools import figures

CELL_SOURCE = """
from matplotlib.figure import Figure
import aco
runs = aco.sweep(aco.bridge.simulate, 3, ratio=[1, 2])
ax = aco.plot.distribution(runs, ax=Figure().add_subplot())
kept, missing = {"bridge": (ax.figure, runs, aco.summary(runs).set_index("ratio"))}, ["eil50"]
"""


def test_write_figures_is_reproducible(tmp_path):
    cells = [nbformat.v4.new_code_cell(CELL_SOURCE, metadata={"tags": ["reproduction"]})]
    cells.append(nbformat.v4.new_code_cell("raise RuntimeError('not a reproduction')"))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "small.ipynb")
    first = tmp_path / "first"
    second = tmp_path / "second"
    for output_directory in first, second:
        figures.write_figures(output_directory, [tmp_path / "small.ipynb"])
    assert (first / "bridge.png").read_bytes().startswith(b"\x89PNG")
    assert (first / "bridge.pdf").read_bytes().startswith(b"%PDF")
    for name in "bridge.csv", "bridge_compared.csv", "record.json":
        assert (first / name).read_bytes() == (second / name).read_bytes()
    assert len(pd.read_csv(first / "bridge.csv")) == 6
    record = json.loads((first / "record.json").read_text("utf-8"))
    assert record["figures"]["bridge"][1] == {"ratio": 2, "seeds": "range(3)"}
    assert record["missing"] == ["eil50"]
    assert record["versions"]["pandas"] == pd.__version__


@pytest.mark.parametrize("path", figures.NOTEBOOK_PATHS, ids=lambda path: path.stem)
def test_every_figure_cell_is_tagged(path):
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if "keep(" in cell.source or "kept[" in cell.source]
    assert cells
    assert all(cell.metadata["tags"] == ["reproduction"] for cell in cells)
