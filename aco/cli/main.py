"""The `aco-lab` command: open the course, serve the labs, write handouts and grade submissions."""

import argparse
import importlib.util
import re
import signal
import sys
from pathlib import Path

import nbformat
from jupyterlab.labapp import LabApp

from aco import __version__, course
from aco.cli import server
from aco.course import grading
from aco.course.exercise_checks import list_notebooks
from aco.io import save_table, save_text

MODE_HELP = {
    "--app": "serve the labs without code",
    "--copy-only": "do not open JupyterLab",
    "--handout": "write the notebooks with no solutions, by default into aco-handout",
    "--mark": "run the notebooks in the directory, and write marks.csv there",
}
MARKS_FILE_NAME = "marks.csv"
JUPYTER_VALUE_OPTION = re.compile(rf"--(\w+\.\w+|{'|'.join(LabApp.aliases)})")


def resolve_course_directory(requested: Path | None) -> Path:
    """Return the course directory that contains the working directory, unless another is named.

    A second copy nested in a course would hide the student's work in the first.
    """
    names = list_notebooks()
    for directory in (Path.cwd(), *Path.cwd().parents):
        is_course = sum((directory / name).exists() for name in names) >= 3
        if is_course and requested in (None, Path(directory.name)):
            return directory
    return (requested or Path("aco-course")).expanduser().resolve()


def write_missing_notebooks(notebooks: dict[str, nbformat.NotebookNode], directory: Path) -> None:
    """Write `notebooks` into `directory`, never overwriting an existing file."""
    directory.mkdir(parents=True, exist_ok=True)
    missing = [name for name in notebooks if not (directory / name).exists()]
    for name in missing:
        save_text(nbformat.writes(notebooks[name]) + "\n", directory / name)
    print(f"Copied {len(missing)} notebooks into {directory}; any already there are untouched.")


def build_parser(argv: list[str]) -> argparse.ArgumentParser:
    """Return the parser for aco-lab's own options, and for the Jupyter options in `argv`."""
    parser = argparse.ArgumentParser(
        prog="aco-lab",
        description="Copy the course into a directory, never overwriting; open it in JupyterLab.",
        epilog="Other options, such as --no-browser or --port 9000, go to JupyterLab or Voilà.",
        allow_abbrev=False,
    )
    parser.add_argument("directory", nargs="?", type=Path, help="by default, aco-course")
    modes = parser.add_mutually_exclusive_group()
    for mode, help_text in MODE_HELP.items():
        modes.add_argument(mode, dest="mode", action="store_const", const=mode, help=help_text)
    parser.add_argument("--install", metavar="ADDRESS", help="with --handout: install from here")
    parser.add_argument("--timeout", type=int, help="with --mark: seconds per statement (60)")
    parser.add_argument("--version", action="version", version=__version__)
    # Declare each Jupyter option that takes a value, or that value would parse as the directory.
    for name in set(filter(JUPYTER_VALUE_OPTION.fullmatch, argv)):
        parser.add_argument(name, dest="forwarded", action="append", type=f"{name}={{}}".format)
    parser.set_defaults(forwarded=[])
    return parser


def find_usage_error(args: argparse.Namespace, directory: Path, options: list[str]) -> str | None:
    """Return the message for the first invalid combination of arguments, or None."""
    mode = args.mode
    marks_path = directory / MARKS_FILE_NAME
    has_voila = importlib.util.find_spec("voila")
    conditions = {
        "--app needs Voilà: pip install voila": mode == "--app" and not has_voila,
        "--app takes no directory; write options as --name=value": (
            mode == "--app" and args.directory
        ),
        "--mark needs the directory of submitted notebooks": mode == "--mark"
        and not args.directory,
        f"{marks_path} already exists: move or delete it": mode == "--mark" and marks_path.exists(),
        f"{directory} already contains notebooks": (
            mode == "--handout" and any(directory.glob("*.ipynb"))
        ),
        "--install requires --handout": mode != "--handout" and args.install,
        "--timeout requires --mark": mode != "--mark" and args.timeout is not None,
        f"--timeout must be at least 1, not {args.timeout}": (
            args.timeout is not None and args.timeout < 1
        ),
        f"{mode} does not take {' '.join(options)}": mode not in (None, "--app") and options,
    }
    return next((message for message, is_invalid in conditions.items() if is_invalid), None)


def main(argv: list[str] | None = None) -> None:
    """Run the command with the arguments `argv`, by default those of this process."""
    parser = build_parser(argv or sys.argv[1:])
    args, options = parser.parse_known_args(argv)
    options += args.forwarded
    default_directory = Path("aco-handout") if args.mode == "--handout" else None
    directory = resolve_course_directory(args.directory or default_directory)
    if message := find_usage_error(args, directory, options):
        parser.error(message)
    try:
        if args.mode == "--mark":
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the kernel is killed
            marks = grading.grade_submissions(directory, args.timeout or 60)
            save_table(marks, directory / MARKS_FILE_NAME)
            print(f"Wrote {directory / MARKS_FILE_NAME}")
        elif args.mode == "--handout":
            write_missing_notebooks(grading.make_handouts(args.install), directory)
        elif args.mode != "--app":
            write_missing_notebooks(course.notebooks(), directory)
    except OSError as error:
        parser.exit(1, f"aco-lab cannot use {directory}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(128 + signal.SIGINT, "aco-lab was interrupted before it finished.\n")
    if args.mode == "--app":
        server.launch_voila(options)
    elif args.mode is None:
        server.launch_jupyterlab(directory, options)
