"""The edits that notebook 10 invites students to make, run with two seeds instead of 30."""

import matplotlib.pyplot as plt
import nbformat
import pytest

from tools.notebooks import ROOT

LAST_CHANGE = '    "dead ants": {"rule": warned},\n'


def run_edited_notebook(namespace, replacements):
    notebook = nbformat.read(ROOT / "notebooks" / "10_a_paper.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    source = "\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
    for old, new in (replacements | {"seeds=30": "seeds=2, n_jobs=1"}).items():
        assert old in source
        source = source.replace(old, new)
    try:
        exec(source, namespace)
    finally:
        plt.close("all")


def test_problem_option_and_new_q0_reach_every_figure_and_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    new_change = '    "cut loops": {"cut_loops": True},\n'
    run_edited_notebook(
        namespace, {LAST_CHANGE: LAST_CHANGE + new_change, '"q0": 0.3': '"q0": 0.6'}
    )
    assert "no cut loops" in set(namespace["table"]["method"])
    assert namespace["result"].problem.options["cut_loops"]
    assert namespace["result"].cost in set(namespace["mine"]["cost"])
    assert set(namespace["simple"]["q0"]) == {0.6}
    assert (tmp_path / "paper_convergence.pdf").read_bytes().startswith(b"%PDF")


def test_changes_that_set_one_option_are_rejected_before_any_run():
    namespace = {}
    with pytest.raises(ValueError, match="'dead ants' and 'ranks' both set 'rule'"):
        run_edited_notebook(namespace, {LAST_CHANGE: LAST_CHANGE + '"ranks": {"rule": "rank"},'})
    assert "table" not in namespace
