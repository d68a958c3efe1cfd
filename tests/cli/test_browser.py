"""The `aco-lab` command, in a browser."""

import sys

import pytest

from tests.support.jupyter import (
    CHROMIUM,
    IS_IDLE,
    ROOT,
    Notebook,
    launch_chromium,
    serve,
    wait_until,
)

# Background compilation is tested with the installation. Here it would only duplicate the kernel's.
LAUNCH_CODE = (
    "from aco.cli import main, server; server._start_compilation = lambda: None; main.main()"
)
PROGRAM = [sys.executable, "-c", LAUNCH_CODE]

pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="needs Chromium on the PATH, or named by CHROMIUM"
)


def test_app_serves_labs_without_code(tmp_path):
    pytest.importorskip("voila", reason="needs the app extra")
    command = [*PROGRAM, "--app", "--no-browser"]
    with launch_chromium() as browser:
        with serve(command, tmp_path, PYTHONPATH=str(ROOT)) as server:
            app = Notebook(browser.new_page())
            app.page.set_default_timeout(90_000)
            app.page.goto("{}?token={}".format(*server))
            app.expect_redraw(lambda: app.find_slider("β").press("PageUp"))
            app.page.get_by_role("tab", name="Double bridge").click()
            app.expect_redraw(lambda: app.find_slider("ratio", 1).press("PageUp"), 1)
            assert "import aco" not in app.page.inner_text("body")
            app.page.reload()
            wait_until(lambda: "Kernel shutdown" in (tmp_path / "server.log").read_text("utf-8"))
            app.find_lab()
        app.page.get_by_text("The server has stopped").wait_for()


def test_run_all_keeps_first_lab_in_viewport(tmp_path):
    options = ["--no-browser", "--allow-root", "--expose-app-in-browser"]
    quiet = ["--LabApp.extension_manager=readonly", "--ServerApp.port_retries=200"]
    with (
        serve([*PROGRAM, *options, *quiet], tmp_path, PYTHONPATH=str(ROOT)) as server,
        launch_chromium() as browser,
    ):
        page = browser.new_page()
        notebook = Notebook(page)
        page.set_default_timeout(120_000)
        page.goto("{}?token={}".format(*server))
        notebook.wait_until_loaded()
        assert page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(1).trusted")
        notebook.run_all()
        notebook.wait_for_stage(IS_IDLE)
        assert 0 < notebook.find_lab().bounding_box()["y"] < 200
