"""The documentation, the configuration and the installed libraries agree with the code."""

import ast
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from aco.core.kernels.jit import hash_kernel_sources

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def test_conda_uses_the_default_python_version():
    dependencies = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    version = (ROOT / ".python-version").read_text("utf-8").strip()
    assert dependencies == [f"python={version}", "pip", {"pip": ["--editable ."]}]


def test_notebook_traceback_has_no_literal_escape_codes():
    cell = nbformat.v4.new_code_cell("def invert(x):\n    return 1 / x\n\ninvert(0)")
    NotebookClient(nbformat.v4.new_notebook(cells=[cell]), allow_errors=True).execute()
    text = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(cell.outputs[0].traceback))
    assert "def invert(x):" in text
    assert "^[" not in text


def test_few_annotations_use_any():
    annotations = [
        ast.unparse(annotation)
        for path in (ROOT / "aco").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if (annotation := getattr(node, "annotation", None) or getattr(node, "returns", None))
    ]
    any_count = sum(bool(re.search(r"\bAny\b", annotation)) for annotation in annotations)
    assert any_count <= 0.05 * len(annotations)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(EXAMPLE.findall(page.read_text("utf-8"))), "utf-8")
    monkeypatch.delenv("ACO_DATA", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("MPLBACKEND", "agg")
    ran = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_architecture_page_names_exist():
    names = re.findall(r"`(aco\.[\w.]+)`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert len([pkgutil.resolve_name(name) for name in names]) > 10


def test_editing_any_kernel_file_changes_the_cache_key(tmp_path):
    package = shutil.copytree(ROOT / "aco", tmp_path / "aco")
    paths = [path for path in package.rglob("*.py") if "@jit" in path.read_text("utf-8")]
    keys = {hash_kernel_sources(package)}
    for path in paths:
        path.write_bytes(path.read_bytes() + b"\n")
        keys.add(hash_kernel_sources(package))
    assert len(keys) == len(paths) + 1 > 10
