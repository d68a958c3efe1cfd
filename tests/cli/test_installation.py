"""The `aco-lab` command, installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest

from aco.cli.server import FIRST_NOTEBOOK
from aco.core.kernels.jit import CACHE_DIRECTORY
from tests.support.jupyter import (
    ROOT,
    serve,
    wait_until,
)
from tools import notebooks

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
PIP_OFFLINE_OPTIONS = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
NOTEBOOK_NAMES = sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))
SMOKE_TEST_SCRIPT = """
import aco, aco.io.datasets, anywidget, sys
assert aco.__file__.startswith(sys.argv[1]), aco.__file__
assert aco.course.checks("07_reproductions.ipynb") and aco.io.datasets.load_registry()
assert aco.grid.load("u_trap").start and len(aco.tsp.load(aco.tsp.names()[0]))

def list_scripts(widget):
    if isinstance(widget, anywidget.AnyWidget):
        return [str(widget._esm)]
    return [script for child in getattr(widget, "children", ()) for script in list_scripts(child)]

lab = aco.labs.bridge()
assert lab.result.share >= 0
assert any("getContext" in script for script in list_scripts(lab))
"""
LOCAL_MIRROR_TEMPLATE = """
import copy
from aco.io.datasets import load_registry
registry = load_registry()
for relative_path, file in registry.items():
    registry[relative_path] = copy.replace(file, url="http://127.0.0.1:{}/" + relative_path)
"""
# No assertion reads a sweep's values, so two seeds and 100 iterations run the same code.
SMALL_SWEEP_CODE = """
import aco

def run_small_sweep(problem, seeds, sweep=aco.sweep, **settings):
    settings["iterations"] = min(settings["iterations"], 100)
    return sweep(problem, 2 if isinstance(seeds, int) else seeds, **settings)

aco.sweep = run_small_sweep
"""
PACKAGED_SUFFIXES = {".py", ".pyi", ".toml", ".js", ".css", ".txt", ".tsp", ".csv"}


def run_command(*command, **options):
    subprocess.run([*map(str, command)], check=True, **options)


def install_package(package, site):
    run_command(*PIP, "install", *PIP_OFFLINE_OPTIONS, "--no-compile", "--target", site, package)


def read_files(directory):
    """Return the content of each file under `directory`, by relative path."""
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {
        path.relative_to(directory): path.read_bytes()
        for path in paths
        if "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Return a copy of the files from which the package is built."""
    source = tmp_path_factory.mktemp("source")
    for name in ("aco", "data", "notebooks"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    return source


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    """Return the site directory of a read-only installation from a wheel."""
    root = tmp_path_factory.mktemp("wheel")
    site = root / "site"
    run_command(*PIP, "wheel", *PIP_OFFLINE_OPTIONS, "--wheel-dir", root, source)
    install_package(next(root.glob("*.whl")), site)
    for path in site.rglob("*"):
        path.chmod(path.stat().st_mode & ~0o222)
    yield site
    for path in site.rglob("*"):
        path.chmod(path.stat().st_mode | 0o200)


def test_git_installation_is_identical_to_wheel(source, installed, tmp_path):
    """So the tests of the wheel hold for both."""
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test", "--no-gpg-sign"]):
        run_command(*git, *step)
    install_package(f"git+{source.as_uri()}", tmp_path)
    for name in ("aco", "bin"):
        assert read_files(tmp_path / name) == read_files(installed / name)


def test_installed_files_are_identical_to_checkout(installed):
    """So a test may run the checkout, whose kernels are already compiled, in their place."""
    expected = read_files(ROOT / "aco")
    for name in ("data", "notebooks"):
        expected |= {name / path: content for path, content in read_files(ROOT / name).items()}
    actual = read_files(installed / "aco")
    assert {path for path in expected if path.suffix in PACKAGED_SUFFIXES} <= set(actual)
    assert [path for path in actual if actual[path] != expected[path]] == []


def test_installation_is_complete_and_never_written_to(installed, tmp_path):
    paths_before = set(installed.rglob("*"))
    environment = os.environ | {
        "PYTHONPATH": str(installed),
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }
    run_command(sys.executable, "-c", SMOKE_TEST_SCRIPT, installed, cwd=tmp_path, env=environment)
    assert set(installed.rglob("*")) == paths_before


def test_command_copies_and_serves_course(installed, tmp_path):
    program = shutil.which("aco-lab", path=installed / "bin")
    command = [program, "--ip", "127.0.0.1", "--no-browser", "my course", "--allow-root"]
    cache = tmp_path / "cache"
    with serve(command, tmp_path, PYTHONPATH=str(installed), NUMBA_CACHE_DIR=str(cache)) as server:
        address, token = server
        wait_until(lambda: any(cache.rglob("*.nbc")))  # compiled in the background
        assert address.startswith(("http://localhost:", "http://127.0.0.1:"))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            opener.open(f"{address}api/contents")
        with opener.open(f"{address}api/contents?token={token}") as response:
            entries = json.load(response)["content"]
        with opener.open(f"{address}?token={token}") as response:
            assert FIRST_NOTEBOOK in response.url
    assert sorted(file["name"] for file in entries) == NOTEBOOK_NAMES
    assert all(file["writable"] for file in entries)
    assert (tmp_path / "my course" / FIRST_NOTEBOOK).exists() and not (
        tmp_path / "127.0.0.1"
    ).exists()


def test_reproductions_download_their_files(public, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=public)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        notebook = nbformat.read(ROOT / "notebooks/07_reproductions.ipynb", 4)
        # The other cells need no file, and run in the test of every notebook.
        sources = [cell.source for cell in notebook.cells if "stored(" in cell.source]
        mirror_code = LOCAL_MIRROR_TEMPLATE.format(server.server_port)
        sources = [mirror_code, SMALL_SWEEP_CODE, *sources, "print(*kept)"]
        notebook.cells = [*map(nbformat.v4.new_code_cell, sources)]
        try:
            notebooks.execute_notebook(
                notebook,
                ACO_DATA="",
                XDG_CACHE_HOME=str(tmp_path),
                NUMBA_CACHE_DIR=str(Path(CACHE_DIRECTORY).parent),
            )
        finally:
            server.shutdown()
    downloaded = {path.stem for path in tmp_path.glob("aco-lab/data/tsplib/*")}
    assert downloaded == {"oliver30", "eil50", "eil75", "kroA100"}
    computed = notebook.cells[-1].outputs[0].text.split()
    assert {"oliver30_table", "oliver30_curves", "oliver30_behaviour", "acs"} <= set(computed)
