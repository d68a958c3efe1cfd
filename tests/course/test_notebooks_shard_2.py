"""A third of the notebook runs of test_notebooks.py, which another worker can take."""

from tests.course.test_notebooks import run_notebook_with_checks, select_notebooks


@select_notebooks(2)
def test_notebook_runs_offline_and_checks_are_correct(path, monkeypatch):
    run_notebook_with_checks(path, monkeypatch)
