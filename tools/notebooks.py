"""Run notebooks and save them with their outputs: `python -m tools.notebooks [NAME ...]`.

A name is a path, or the number of a notebook in notebooks/, such as 01 or 01b. The default is all.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from aco.io import save_text

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOK_PATHS = sorted((ROOT / "notebooks").glob("*.ipynb"))
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
BLOCK_NETWORK_CODE = """
def _block_network(event, args):
    if event == "socket.getaddrinfo" and args[0] not in (None, "localhost", "127.0.0.1", "::1"):
        raise OSError("notebooks must run with no network")
__import__("sys").addaudithook(_block_network)
"""


def execute_notebook(notebook: nbformat.NotebookNode, **variables: str) -> None:
    """Execute every cell, in an empty directory, offline, with extra environment `variables`."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "no_proxy": "*", **variables}
    environment.pop("MPLBACKEND", None)
    with tempfile.TemporaryDirectory() as working_directory:
        client = NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True)
        client.store_widget_state = False
        client.create_kernel_manager().transport_encryption = "auto"
        with client.setup_kernel(cwd=working_directory, env=environment):
            client.wait_for_reply(client.kc.execute(BLOCK_NETWORK_CODE, silent=True))
            for index, cell in enumerate(notebook.cells):
                client.execute_cell(cell, index, client.code_cells_executed + 1)


def clean_notebook(notebook: nbformat.NotebookNode) -> None:
    """Remove volatile metadata, stderr and widget outputs. A lab keeps its static image."""
    notebook.metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        cell.metadata = {
            key: cell.metadata[key] for key in ("tags", "jupyter") if key in cell.metadata
        }
        for output in list(cell.get("outputs", [])):
            data = output.get("data", {})
            is_widget = data.pop("application/vnd.jupyter.widget-view+json", None)
            if "image/png" in data:
                output.data = {"image/png": data["image/png"], "text/plain": "<picture>"}
            elif is_widget or output.get("data") == {} or output.get("name") == "stderr":
                cell.outputs.remove(output)


def refresh_notebook(path: Path) -> None:
    """Execute the notebook at `path`, and save it in place."""
    start_time = time.perf_counter()
    notebook = nbformat.read(path, 4)
    execute_notebook(notebook)
    clean_notebook(notebook)
    save_text(nbformat.writes(notebook) + "\n", path)
    seconds = time.perf_counter() - start_time
    print(f"{path.name}: {seconds:.1f} s, {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    for name in sys.argv[1:] or [""]:
        paths = [
            path for path in NOTEBOOK_PATHS if name in ("", path.stem, path.stem.split("_")[0])
        ]
        for path in paths or [Path(name)]:
            refresh_notebook(path)
