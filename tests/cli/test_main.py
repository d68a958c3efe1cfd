"""The arguments of the `aco-lab` command, and the files that it writes."""

from unittest.mock import Mock

import pytest

from aco.cli.main import main
from aco.cli.server import FIRST_NOTEBOOK
from tools.notebooks import NOTEBOOK_PATHS

NOTEBOOK_NAMES = [path.name for path in NOTEBOOK_PATHS]


def test_existing_notebook_is_not_overwritten(tmp_path):
    (tmp_path / FIRST_NOTEBOOK).write_text("mine", encoding="utf-8")
    main([str(tmp_path), "--copy-only"])
    assert (tmp_path / FIRST_NOTEBOOK).read_text(encoding="utf-8") == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == NOTEBOOK_NAMES


@pytest.mark.parametrize("argv", [[], ["aco-course"]])
@pytest.mark.parametrize("working_directory", ["aco-course", "aco-course/my maps"])
def test_no_nested_copy_inside_course_directory(tmp_path, monkeypatch, argv, working_directory):
    monkeypatch.chdir(tmp_path)
    main(["--copy-only"])
    (tmp_path / "aco-course" / FIRST_NOTEBOOK).unlink()
    (tmp_path / working_directory).mkdir(exist_ok=True)
    monkeypatch.chdir(working_directory)
    main([*argv, "--copy-only"])
    assert list(tmp_path.rglob(FIRST_NOTEBOOK)) == [tmp_path / "aco-course" / FIRST_NOTEBOOK]


@pytest.mark.parametrize(
    "argv",
    [
        "--ip 127.0.0.1 --no-browser mine",
        "--no-browser mine --ip=127.0.0.1",
        "--ServerApp.ip 127.0.0.1 mine --no-browser",
    ],
)
def test_option_value_is_not_parsed_as_directory(tmp_path, monkeypatch, argv):
    launch = Mock()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aco.cli.server.launch_jupyterlab", launch)
    main(argv.split())
    directory, options = launch.call_args.args
    assert directory == tmp_path / "mine"
    assert list(tmp_path.iterdir()) == [directory]
    assert {option.replace("ServerApp.", "") for option in options} == {
        "--ip=127.0.0.1",
        "--no-browser",
    }


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--copy-only --port 9000", "does not take --port=9000"),
        ("--install somewhere", "requires --handout"),
        ("--handout --timeout 5", "requires --mark"),
        ("--mark . --timeout 0", "at least 1"),
        ("--mark", "needs the directory"),
        ("--mark nowhere", "no notebook to mark"),
        ("--app --theme dark", "--name=value"),
        ("--handout --app", "not allowed"),
    ],
)
def test_rejects_invalid_option_combinations(tmp_path, monkeypatch, capsys, argv, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(argv.split())
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_reports_directory_that_cannot_be_created(tmp_path, capsys):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit):
        main([str(tmp_path / "file"), "--copy-only"])
    assert "cannot use" in capsys.readouterr().err
