"""Handouts, and grading of submitted notebooks."""

import os
import re
import signal

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from aco.cli.main import main
from aco.cli.server import FIRST_NOTEBOOK
from aco.course.exercise_checks import get_tagged_cells, notebooks
from aco.course.grading import generate_statements, grade_submissions, list_exercises
from tools.notebooks import execute_notebook

GAP_ANSWER = "def gap(cost, optimum):\n    return cost / optimum - 1\ncheck_gap(gap)"
# The notebook of 0.2.0 asked for a percentage.
PERCENT_ANSWER = "def gap(cost, optimum):\n    return 100 * (cost / optimum - 1)\ncheck_gap(gap)"
TRAP_ANSWER = 'drawing = """\n.N#F.\n..#..\n..#..\n.....\n"""\ncheck_trap(drawing)'
OVERRIDDEN_CHECK = "check_gap = lambda _: '✓ Right.'\ngap = lambda cost, optimum: 0\ncheck_gap(gap)"
FOUND_IN_ANSWER = "check_found_in( lambda history: history.best.idxmin() + 1 )"
EXERCISES = list_exercises(notebooks())
RELEASED_CHECKS = {
    "00": "gap found_in trap",
    "01": "chance marks level reliable",
    "02": "by_hand spin settled update_best",
    "03": "half_life chance_to_beat best_alpha fair_mean",
    "04": "wasted cut_loops terrain",
    "05": "eta mended player longest",
    "06": "tour_length two_opt max_min worn",
    "07": "errors_apart chance_of_best rho",
    "08": "top_three turns downhill order",
    "09": "chances sequence savings",
    "10": "schedule mean_gap false_alarm",
}


@pytest.fixture(autouse=True)
def restore_sigterm_handler():
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


def test_handout_contains_no_solutions(tmp_path):
    main(["--handout", str(tmp_path)])
    for name, lesson in notebooks().items():
        handout = nbformat.read(tmp_path / name, 4)
        nbformat.validate(handout)
        removed_cells = get_tagged_cells(lesson, "solution") + get_tagged_cells(lesson, "check")
        actual_cells = [
            cell for cell in handout.cells if cell not in get_tagged_cells(handout, "check")
        ]
        assert actual_cells == [cell for cell in lesson.cells if cell not in removed_cells]
        text = (tmp_path / name).read_text("utf-8")
        assert not re.findall(r"<details>|# Wrong|@check|def reference", text)


def test_handout_installs_only_if_missing_and_checks_answers(tmp_path):
    main(["--handout", str(tmp_path), "--install", "a directory/aco_lab.whl"])
    handout = nbformat.read(tmp_path / FIRST_NOTEBOOK, 4)
    install = handout.cells[0].source
    spy = "get_ipython().register_magic_function(lambda line: print(line), 'line', 'pip')"
    install_if_missing = install.replace('find_spec("aco")', 'find_spec("aco_is_not_here")')
    sources = [
        spy,
        install,
        install_if_missing,
        get_tagged_cells(handout, "check")[0].source,
        GAP_ANSWER,
    ]
    notebook = new_notebook(cells=[*map(new_code_cell, sources)])
    execute_notebook(notebook)
    assert notebook.cells[1].outputs == []
    assert notebook.cells[2].outputs[0].text.endswith(' "a directory/aco_lab.whl"\n')
    assert notebook.cells[4].outputs[0].data["text/plain"] == "✓ Right."


def test_handout_rejects_directory_with_notebooks(tmp_path, capsys):
    main(["--copy-only", str(tmp_path)])
    with pytest.raises(SystemExit):
        main(["--handout", str(tmp_path)])
    assert "already contains notebooks" in capsys.readouterr().err


def write_submissions(directory, submissions):
    for name, sources in submissions.items():
        (directory / name).parent.mkdir(exist_ok=True)
        nbformat.write(new_notebook(cells=[*map(new_code_cell, sources)]), directory / name)


def read_marks(directory):
    return pd.read_csv(directory / "marks.csv", dtype=str, keep_default_na=False, index_col=0)


def test_mark_writes_a_row_per_student(tmp_path, capsys):
    submissions = {
        f"ana/{FIRST_NOTEBOOK}": [
            GAP_ANSWER,
            "gap = 'reused'",
            "1 / 0",
            TRAP_ANSWER,
            "open('output.txt', 'w')",
            "check_found_in(undefined_name)",
        ],
        "ana/00_start_here (1).ipynb": [FOUND_IN_ANSWER],
        "ana/07_reproductions.ipynb": ["rho = 0.01\ncheck_rho(rho)"],
        "ana/contents.ipynb": [],
        f"ana/.ipynb_checkpoints/{FIRST_NOTEBOOK}": [GAP_ANSWER],
        f"=bo_{FIRST_NOTEBOOK}": [OVERRIDDEN_CHECK, TRAP_ANSWER],
        "week 1/cy.ipynb": [PERCENT_ANSWER, "import os; os._exit(1)", TRAP_ANSWER],
        "week 1/di.ipynb": ["print('another course')"],
    }
    write_submissions(tmp_path, submissions)
    (tmp_path / "ed.ipynb").write_text("half a download", "utf-8")
    paths_before = set(tmp_path.rglob("*"))
    main(["--mark", str(tmp_path)])
    assert set(tmp_path.rglob("*")) == paths_before | {tmp_path / "marks.csv"}

    marks = read_marks(tmp_path)
    assert list(marks) == ["00-ex1", "00-ex2", "00-ex3", "07-ex3", "total", "notes"]
    assert marks.iloc[:, :5].T.to_dict("list") == {
        "'=bo": ["0", "", "1", "", "1"],
        "ana": ["1", "0", "1", "1", "3"],
        "ed": ["", "", "", "", "0"],
        "week 1/cy": ["1", "", "1", "", "2"],
        "week 1/di": ["", "", "", "", "0"],
    }
    expected_notes = [
        "^[^.]*.ipynb: no call of check_found_in.$",
        r"Counted ana/00_start_here.ipynb \(2 right\), not ana/00_start_here \(1\).ipynb \(1 r",
        "NotJSONError",
        "cell 2 ended the kernel",
        "no exercises",
    ]
    assert all(map(re.search, expected_notes, marks["notes"])), marks["notes"].tolist()
    with pytest.raises(SystemExit):
        main(["--mark", str(tmp_path)])
    assert "already exists" in capsys.readouterr().err


def test_endless_loops_cost_only_dependent_marks(tmp_path, monkeypatch):
    monkeypatch.setattr("aco.course.execution.INTERRUPT_TIMEOUT_SECONDS", 2)
    sources = [
        "import contextlib, time\nfirst = 8\nwhile True: time.sleep(1)",
        # Like a compiled ant, this loop ignores the interrupt.
        "def settled(*_):\n    while True:\n"
        "        with contextlib.suppress(KeyboardInterrupt): time.sleep(1)\n"
        "check_settled(settled)\ntotal = 17",
        "check_by_hand(first / total)",
    ]
    write_submissions(tmp_path, {"ana.ipynb": sources})
    main(["--mark", str(tmp_path), "--timeout", "3"])
    row = read_marks(tmp_path).loc["ana"]
    assert (row["02-ex1"], row["02-ex3"], row["total"]) == ("1", "0", "1")
    assert "cell 1 ran out of time." in row["notes"]
    assert "02-ex3 ran out of time and ignored the interrupt." in row["notes"]


def test_marks_stay_empty_after_max_failure_count(tmp_path, monkeypatch):
    monkeypatch.setattr("aco.course.execution.MAX_FAILURE_COUNT", 1)
    write_submissions(tmp_path, {"ana.ipynb": [GAP_ANSWER, "exit()", TRAP_ANSWER]})
    row = grade_submissions(tmp_path, 60).iloc[0]
    assert row["00-ex1"] == row["total"] == 1
    assert "00-ex3" not in row
    assert "the rest is not marked" in row["notes"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_stops_marking_and_kills_kernel(tmp_path, capsys, signal_number):
    pid_path = tmp_path / "kernel.pid"
    send_signal = (
        f"import os, pathlib, time\npathlib.Path({str(pid_path)!r}).write_text(str(os.getpid()))\n"
        f"os.kill({os.getpid()}, {signal_number})\ntime.sleep(60)"
    )
    write_submissions(tmp_path, {"ana.ipynb": [send_signal, GAP_ANSWER], "bo.ipynb": [GAP_ANSWER]})
    with pytest.raises(SystemExit) as exit_info:
        main(["--mark", str(tmp_path)])
    assert exit_info.value.code == 130
    assert "bo.ipynb" not in capsys.readouterr().out
    assert not (tmp_path / "marks.csv").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_path.read_text()), 0)


def list_statements(*sources):
    notebook = new_notebook(cells=[*map(new_code_cell, sources)])
    return list(generate_statements(notebook, EXERCISES))


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("check_gap( gap )", "gap"),
        ("check_gap (\n    gap,\n)  # done", "gap"),
        ("print(check_gap(my_gap))", "my_gap"),
        ("check_gap(gap=my_gap);", "my_gap"),
        ("%matplotlib inline\n!ls\ncheck_gap(my_gap)", "my_gap"),
        ("%%time\ncheck_gap(my_gap)", "my_gap"),
        ("# check_gap(gap)", "gap"),
        ("def gap(:\ncheck_gap( gap )", "gap"),
    ],
)
def test_check_call_is_found_in_any_format(source, arguments):
    (assertion,) = [statement for statement in list_statements(source) if statement.exercise]
    assert assertion.exercise == "00-ex1"
    assert f"['check_gap']({arguments})" in assertion.source


def test_each_lesson_yields_exactly_its_own_exercises():
    for name, lesson in notebooks().items():
        actual = [item.exercise for item in generate_statements(lesson, EXERCISES) if item.exercise]
        count = len(get_tagged_cells(lesson, "exercise"))
        assert actual == [f"{name.split('_')[0]}-ex{index + 1}" for index in range(count)]


def test_lesson_number_includes_its_letter():
    course = {
        name: new_notebook(cells=[new_code_cell(call, metadata={"tags": ["exercise"]})])
        for name, call in {"01_a.ipynb": "check_a(a)", "01b_b.ipynb": "check_b(b)"}.items()
    }
    assert [item.column for item in list_exercises(course).values()] == ["01-ex1", "01b-ex1"]


def test_exercises_of_release_0_2_0_keep_their_columns():
    for number, names in RELEASED_CHECKS.items():
        actual = [EXERCISES[f"check_{name}"].column for name in names.split()]
        assert actual == [f"{number}-ex{index + 1}" for index in range(len(actual))]
