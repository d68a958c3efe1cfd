"""Handouts without solutions, and grading of submitted notebooks."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import nbformat
import pandas as pd
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from aco.course.execution import MAX_FAILURE_COUNT, Outcome, Statement, execute_statements
from aco.course.exercise_checks import get_tagged_cells, notebooks
from aco.course.students import identify_students

LOAD_CHECKS_TEMPLATE = "import aco\n\nglobals().update(aco.course.checks({!r}))"
INSTALL_TEMPLATE = """# Install the course's package, unless it is here already
import importlib.util

address = {!r}
if not importlib.util.find_spec("aco"):
    %pip install --quiet --prefer-binary "{{address}}"
"""
ASSERTION_TEMPLATE = "assert __import__('aco').course.checks({!r})[{!r}]({}).status == 'Right'"


class Exercise(NamedTuple):
    """An exercise of the installed course."""

    lesson: str  # the notebook's file name
    column: str  # such as "01b-ex2"
    arguments: str  # the source code between the parentheses of its check call


class Submission(NamedTuple):
    """A graded file."""

    path: PurePosixPath  # relative to the marked directory
    marks: dict[str, dict[str, int]]  # by lesson, then by column
    notes: list[str]


def make_handouts(install_address: str | None) -> dict[str, NotebookNode]:
    """Return the course without solutions, by file name. `install_address` adds a pip cell."""
    course = notebooks()
    install_cells = []
    if install_address:
        install_cells = [new_code_cell(INSTALL_TEMPLATE.format(install_address).strip())]
    for name, notebook in course.items():
        solutions = get_tagged_cells(notebook, "solution")
        notebook.cells = install_cells + [cell for cell in notebook.cells if cell not in solutions]
        # The checks contain reference solutions, so a handout loads them from the package.
        for cell in get_tagged_cells(notebook, "check"):
            source = LOAD_CHECKS_TEMPLATE.format(name)
            cell.source = f"# The checks for this notebook's exercises\n{source}"
    return course


def grade_submissions(directory: Path, timeout: int) -> pd.DataFrame:
    """Return a row for each student and a column for each exercise: 1 if correct, otherwise 0."""
    paths = set(directory.rglob("[!.]*.ipynb")) - set(directory.rglob(".ipynb_checkpoints/*"))
    course = notebooks()
    exercises = list_exercises(course)
    submissions = [
        _grade_notebook(directory, path, exercises, timeout)
        for path in sorted(paths)
        if path.name != "contents.ipynb"
    ]
    if not submissions:
        raise FileNotFoundError(f"there is no notebook to mark in {directory}")
    lessons_by_path = {submission.path: set(submission.marks) for submission in submissions}
    students = identify_students(lessons_by_path, [Path(name).stem for name in course])
    groups = defaultdict(list)
    for submission in submissions:
        groups[students[submission.path] or directory.name].append(submission)
    rows = [{"student": name, **_combine_submissions(groups[name])} for name in sorted(groups)]
    table = pd.DataFrame(rows).set_index("student")
    marks = table.drop(columns="notes").sort_index(axis=1).astype("Int64")
    return marks.assign(total=marks.sum(axis=1).astype(int), notes=table["notes"]).reset_index()


def list_exercises(course: dict[str, NotebookNode]) -> dict[str, Exercise]:
    """Return the exercises of `course`, by the name of their check."""
    exercises = {}
    for lesson, notebook in course.items():
        for number, cell in enumerate(get_tagged_cells(notebook, "exercise"), start=1):
            check_name, _, arguments = cell.source.splitlines()[-1].partition("(")
            column = f"{lesson.partition('_')[0]}-ex{number}"
            exercises[check_name] = Exercise(lesson, column, arguments.removesuffix(")"))
    return exercises


def _combine_submissions(submissions: list[Submission]) -> dict[str, str | int]:
    """Return one student's marks and notes. For each lesson, the highest-scoring file counts."""
    marks: dict[str, int] = {}
    notes = [f"{item.path.name}: {note}." for item in submissions for note in item.notes]
    for lesson in sorted({lesson for item in submissions for lesson in item.marks}):
        candidates = {item.path: item.marks[lesson] for item in submissions if lesson in item.marks}
        scores = {path: sum(columns.values()) for path, columns in candidates.items()}
        best_path, *other_paths = sorted(scores, key=scores.__getitem__, reverse=True)
        marks |= candidates[best_path]
        notes += [
            f"Counted {best_path} ({scores[best_path]} right), not {path} ({scores[path]} right)."
            for path in other_paths
        ]
    return {**marks, "notes": " ".join(notes)}


def _grade_notebook(
    directory: Path, path: Path, exercises: dict[str, Exercise], timeout: int
) -> Submission:
    """Run the notebook at `path`. If it cannot be read, the error is its only note."""
    print(f"Marking {path}", flush=True)
    relative_path = PurePosixPath(path.relative_to(directory).as_posix())
    try:
        statements = list(generate_statements(nbformat.read(path, as_version=4), exercises))
    except Exception as error:
        return Submission(relative_path, {}, [f"{type(error).__name__}: {error}"])
    columns = {statement.exercise for statement in statements}
    lessons = {exercise.lesson for exercise in exercises.values() if exercise.column in columns}
    if not lessons:
        return Submission(relative_path, {}, ["no exercises"])
    while not statements[-1].exercise:
        statements.pop()  # no mark depends on it
    outcomes = execute_statements(statements, timeout)

    notes = []
    is_correct: defaultdict[str | None, bool] = defaultdict(bool)
    for index, outcome in outcomes.items():
        statement = statements[index]
        is_correct[statement.exercise] |= outcome == Outcome.OK
        if outcome.is_failure:
            notes.append(f"{statement.exercise or f'cell {statement.cell_number}'} {outcome}")
    if len(outcomes) < len(statements):
        notes.append(f"stopped after {MAX_FAILURE_COUNT} failures, so the rest is not marked")
    marks: dict[str, dict[str, int]] = {lesson: {} for lesson in lessons}
    for check_name, exercise in exercises.items():
        if exercise.column in is_correct:
            marks[exercise.lesson][exercise.column] = int(is_correct[exercise.column])
        elif exercise.lesson in lessons and exercise.column not in columns:
            notes.append(f"no call of {check_name}")
    return Submission(relative_path, marks, notes)


def generate_statements(
    notebook: NotebookNode, exercises: dict[str, Exercise]
) -> Iterator[Statement]:
    """Yield each top-level statement of `notebook`, and an assertion for each check that it calls.

    An assertion directly follows its answer, since a later statement may rebind a name.
    """
    for cell_number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type != "code":
            continue
        # A call in a comment, or in a cell that does not parse, gets the lesson's arguments.
        unparsed_names = exercises.keys() & re.findall(r"(?<!def )\b(\w+)\s*\(", cell.source)
        for node in _parse_cell(cell.source):
            calls = {
                call: ast.unparse(call.func)
                for call in ast.walk(node)
                if isinstance(call, ast.Call) and ast.unparse(call.func) in exercises
            }
            # The assertion replaces a bare call, so that an endless loop times out only once.
            if not (isinstance(node, ast.Expr) and node.value in calls):
                yield Statement(ast.unparse(node), cell_number)
            for call, name in calls.items():
                values = [*call.args, *(keyword.value for keyword in call.keywords)]
                exercise = exercises[name]._replace(arguments=", ".join(map(ast.unparse, values)))
                yield _make_assertion(name, exercise, cell_number)
                unparsed_names.discard(name)
        for name in sorted(unparsed_names):
            yield _make_assertion(name, exercises[name], cell_number)


def _parse_cell(source: str) -> list[ast.stmt]:
    """Return a cell's statements, with magics as calls. A cell with a syntax error has none."""
    # The body of a cell magic is a string to the parser, and timing it affects no mark.
    source = re.sub(r"\A\s*%%(time|capture)\b.*", "", source)
    try:
        return ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError:
        return []


def _make_assertion(check_name: str, exercise: Exercise, cell_number: int) -> Statement:
    """Return a statement that raises unless the installed check accepts the answer."""
    source = ASSERTION_TEMPLATE.format(exercise.lesson, check_name, exercise.arguments)
    return Statement(source, cell_number, exercise.column)
