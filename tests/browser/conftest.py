"""One server for each browser, and one notebook and kernel for most tests."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import CELLS
from tests.support.jupyter import CHROMIUM, FIREFOX, IS_IDLE, launch_jupyterlab

RESET_LABS = """
for lab in grid, tsp:
    lab.editor.timelines = lab.editor.initial_timelines.copy()
    lab.editor.undo_stack.clear()
    lab.editor.redo_stack.clear()
    lab.editor.tool.index = 0
tsp.view.show_visits.value = False
for lab in grid, tsp, custom:
    lab.view.inspected = None
for lab in grid, tsp, bridge, custom, snake:
    lab.set(**lab.initial_values)
    lab.pin.value = False
    lab.result
    lab.playback.speed.value = 1
    lab.playback.seek_to_end()
"""
ARE_ALL_IDLE = f"""[...document.querySelectorAll('.aco-view')].filter(
    ({{ stage }}, _, __, state = stage?.drawn?.state) => state && {IS_IDLE}
).length === {len(CELLS)}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def jupyter(request):
    if not {"chromium": CHROMIUM, "firefox": FIREFOX}[request.param]:
        pytest.skip(f"needs {request.param} on the PATH, and the test extra's Playwright")
    with launch_jupyterlab(request.param, autosave_seconds=4) as jupyter:
        yield jupyter


@pytest.fixture(scope="package")
def shared_notebook(jupyter):
    with jupyter.open(CELLS, width=1024, height=768, scale=2, sidebar=True) as notebook:
        notebook.requests = []
        notebook.page.on("request", lambda request: notebook.requests.append(request.url))
        notebook.run_all()
        yield notebook
        assert all(url.startswith((jupyter.address, "blob:", "data:")) for url in notebook.requests)


@pytest.fixture
def notebook(shared_notebook):
    """The five labs, reset and idle."""
    shared_notebook.page.mouse.move(0, 0)
    shared_notebook.execute(RESET_LABS)
    shared_notebook.page.wait_for_function(ARE_ALL_IDLE)
    yield shared_notebook
    # ipywidgets 7 calls MathJax 2's queue for each label, and JupyterLab 4 has MathJax 3.
    assert not [error for error in shared_notebook.errors if "reading 'Queue'" not in error]
