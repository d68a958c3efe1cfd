"""The course: every notebook runs, its checks are correct, and its saved outputs are clean.

An exercise is a code cell tagged "exercise" whose last line calls a check. The next cell is
Markdown, tagged "solution": its first Python block is the solution, and the rest are wrong answers.
"""

import re
from fractions import Fraction
from itertools import pairwise

import nbformat
import numpy as np
import pytest

from aco.course.exercise_checks import checks, get_tagged_cells
from tests.support.mutants import generate_mutants
from tools.notebooks import NOTEBOOK_PATHS, ROOT, execute_notebook

LESSON_PATHS = [path for path in NOTEBOOK_PATHS if path.name[0].isdigit()]
# Equivalent mutants, which are also correct answers: the changed lines, by check call.
EQUIVALENT_MUTANTS = {
    # Both arrays have an entry for each job.
    "check_sequence(sequence)": {
        "for place in range(len(due)):",
        "waiting, clock, late = (np.ones(len(due), bool), 0, 0)",
    },
    # The detour along the low-cost row is still optimal.
    "check_terrain(terrain)": {
        "terrain = np.full((9, 15), 5.5)",
        "terrain = np.full((9, 15), 2.5)",
        "terrain[0] = 2",
    },
    # No case lies on the boundary between two slices, which the exercise leaves open.
    "check_spin(spin)": {"if u * sum(weights) <= end:"},
    # Any safe move is correct.
    "check_player(player)": {"return wish if wish in safe or not safe else safe[-1]"},
    # A reversed tour has the same length.
    "check_tour_length(tour_length)": {
        "return np.hypot(*(xy[tour] - xy[np.roll(tour, 1)]).T).sum()"
    },
}
WRONG_TYPES = "['text', None, lambda *_, **__: 'text', lambda *_, **__: {1: 2}]"


def generate_test_sources(name, exercise, solution):
    """Yield cell sources that test the solution, wrong answers, mutants and the unedited stub."""
    assert solution.metadata.tags == ["solution"] and "<details>" in solution.source
    solution_code, *wrong_answers = re.findall(r"```python\n(.*?)```", solution.source, re.S)
    assert wrong_answers
    assert all(code.startswith("# Wrong:") for code in wrong_answers)
    stub, _, call = exercise.source.rpartition("\n")
    # A wrong answer must produce a hint, not an unhandled exception.
    format_assertion = (
        "assert _verdict.status == {!r} and 'led to' not in _verdict.message, _verdict".format
    )
    yield f"{solution_code}\n_verdict = {call}\n{format_assertion('Right')}"
    # Use the checks that handouts and grading load, which must be self-contained.
    yield f"globals().update(aco.course.checks({name!r}))"
    yield from (
        f"{code}\n_verdict = {call}\n{format_assertion('Not yet')}" for code in wrong_answers
    )
    check_name = call.partition("(")[0]
    yield f"for _verdict in map({check_name}, {WRONG_TYPES}): {format_assertion('Not yet')}"
    yield (
        "from tests.support.mutants import find_surviving_mutants\n"
        f"_survivors = find_surviving_mutants({solution_code!r}, {call!r}, globals())\n"
        f"assert _survivors == {EQUIVALENT_MUTANTS.get(call, set())}, _survivors"
    )
    yield f"{stub}\n_verdict = {call}\n{format_assertion('Your turn')}"


def select_notebooks(shard_index):
    """Parametrize a test by every third notebook. Each shard has a file, for `--dist loadfile`."""
    return pytest.mark.parametrize("path", NOTEBOOK_PATHS[shard_index::3], ids=lambda p: p.stem)


@select_notebooks(0)
def test_notebook_runs_offline_and_checks_are_correct(path, monkeypatch):
    run_notebook_with_checks(path, monkeypatch)


def run_notebook_with_checks(path, monkeypatch):
    monkeypatch.delenv("ACO_DATA", raising=False)
    notebook = nbformat.read(path, 4)
    cells = []
    saved_image_sources = get_image_cell_sources(notebook)
    for index, cell in enumerate(notebook.cells):
        cells.append(cell)
        if cell in get_tagged_cells(notebook, "exercise"):
            sources = generate_test_sources(path.name, cell, notebook.cells[index + 1])
            cells += map(nbformat.v4.new_code_cell, sources)
    notebook.cells = cells
    execute_notebook(notebook, LOKY_MAX_CPU_COUNT="1")  # other tests use the other cores
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    missing_images = saved_image_sources - get_image_cell_sources(notebook)
    assert [code for code in missing_images if "aco.labs." not in code] == []


def get_image_cell_sources(notebook):
    """Return the source of each cell that has an image output."""
    return {cell.source for cell in notebook.cells if "'image/png'" in str(cell.get("outputs"))}


def test_mutants_change_operators_constants_arguments_and_averages():
    actual = {
        line for line, _ in generate_mutants("def f(tau, rho):\n    return (1 - rho) * tau.mean()")
    }
    expected = ["(1 + rho) * tau.mean()", "(2 - rho) * tau.mean()", "rho * tau.mean()"]
    expected += ["(1 - 0.5) * tau.mean()", "(1 - rho) * tau.median()"]
    assert actual >= {f"return {expression}" for expression in expected}


def test_checks_accept_alternative_correct_answers():
    def compute_equilibrium(ants, distance, rho):
        level = 1.0
        for _ in range(50):
            level = (1 - rho) * level + ants / distance
        return level

    lesson_checks = checks("02_paths_on_a_grid.ipynb")
    assert lesson_checks["check_settled"](compute_equilibrium).status == "Right"
    assert lesson_checks["check_by_hand"](0.471).status == "Right"
    assert lesson_checks["check_by_hand"](Fraction(8, 17)).status == "Right"


@pytest.mark.parametrize("selection", [slice(-1, None), slice(1), slice(None)])
def test_update_check_rejects_deposit_by_other_than_best_ant(selection):
    def update_best(tau, arrived, rho):
        tau = {edge: (1 - rho) * level for edge, level in tau.items()}
        for route in arrived[selection]:
            for step in pairwise(route):
                tau[min(step), max(step)] += 1 / np.hypot(*np.diff(route, axis=0).T).sum()
        return tau

    assert checks("02_paths_on_a_grid.ipynb")["check_update_best"](update_best).status == "Not yet"


def test_check_names_are_unique():
    names = [name for path in LESSON_PATHS for name in checks(path.name)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("path", NOTEBOOK_PATHS, ids=lambda path: path.stem)
def test_saved_outputs_are_clean(path):
    text = path.read_text("utf-8")
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert path.stat().st_size < 1_000_000
    assert "could not download" not in text, "refresh it with the public files in ACO_DATA"
    assert "widgets" not in notebook.metadata and "widget-view" not in text
    assert not re.search(
        r"[\s\"'(]/(home|Users|root|tmp|work|opt|usr|var)/|\b[A-Z]:\\\\[A-Z]", text
    )
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1)), (
        "make notebooks"
    )


def test_link_targets_exist():
    for path in NOTEBOOK_PATHS:
        text = path.read_text("utf-8")
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+\.(?:ipynb|md))", text):
            assert (path.parent / target).exists(), f"{path.name} links to {target}"


@pytest.mark.parametrize("path", LESSON_PATHS, ids=lambda path: path.stem)
def test_lesson_structure(path):
    notebook = nbformat.read(path, 4)
    assert get_image_cell_sources(notebook) and "**Aims" in notebook.cells[0].source
    assert (
        3 <= len(get_tagged_cells(notebook, "exercise")) <= 5
        and len(get_tagged_cells(notebook, "check")) == 1
    )
    # A class install has neither the manual nor the Makefile.
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.findall(r"`make |docs/|\bmanual\b", prose)
    assert path.stem in (ROOT / "docs" / "teaching.md").read_text("utf-8")
    assert path.name in (ROOT / "notebooks" / "contents.ipynb").read_text("utf-8")


def test_execute_notebook_blocks_network():
    code = "import socket; socket.getaddrinfo('127.0.0.2', 9, flags=socket.AI_NUMERICHOST)"
    with pytest.raises(Exception, match="no network"):
        execute_notebook(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))
