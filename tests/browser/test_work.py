"""A user's work through saving, reopening and Run All, with autosave on."""

import re
from contextlib import suppress

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbformat import v4
from playwright.sync_api import expect

from tests.browser.helpers import (
    choose_files,
    find_button,
    get_cell_point,
    wait_for_kernel,
    wait_in_page,
)

LAB_CELL = """import aco
lab, other = aco.labs.grid('open_field', iterations=9), aco.labs.grid('open_field', iterations=9)
display(lab, other)"""
PROGRESS_CELL = """aco.core.progress.DISPLAY_DELAY_SECONDS = 0
result = aco.solve(lab.result.problem, iterations=9)"""


def wait_for_file(notebook, predicate, description):
    """Wait until the first cell in the file satisfies `predicate`, and return the file."""

    def read_if_matching():
        notebook.page.wait_for_timeout(200)
        with suppress(nbformat.reader.NotJSONError, FileNotFoundError):  # while it is written
            saved = nbformat.read(notebook.path, 4)
            return predicate(saved.cells[0]) and saved

    return wait_in_page(notebook, read_if_matching, description)


def wait_for_work(notebook, *patterns):
    """Wait until the summaries of the first cell's work in the file match `patterns`."""

    def has_work(cell):
        summaries = [entry.settings.summary for entry in cell.metadata.get("aco_labs", [])]
        return len(summaries) == len(patterns) and all(map(re.search, patterns, summaries))

    wait_for_file(notebook, has_work, f"saved work that matches {patterns}")


def wait_for_picture(notebook, text):
    """Wait until autosave has written a picture of the first lab whose caption contains `text`."""

    def has_picture(cell):
        # JupyterLab marks a notebook as saved even if its picture changed during the save.
        notebook.page.evaluate("jupyterapp.shell.currentWidget.model.dirty = true")
        data = cell.outputs[1].data if len(cell.outputs) > 1 else {}
        return "image/png" in data and text in data["text/plain"]

    return wait_for_file(notebook, has_picture, f"a picture of {text}")


@pytest.mark.filterwarnings("ignore:Your element with mimetype")  # where a progress bar was
def test_work_survives_reopening_and_run_all(jupyter, tmp_path):
    untrusted = v4.new_output("display_data", {"text/html": "<b>from another computer</b>"})
    cells = [v4.new_code_cell(LAB_CELL), v4.new_code_cell(PROGRESS_CELL, outputs=[untrusted])]
    (source := tmp_path / "work.ipynb").write_text(v4.writes(v4.new_notebook(cells=cells)))
    (upload := tmp_path / "mine.csv").write_text("0,0,0\n1,1,0\n0,0,0\n")
    with jupyter.open(source, width=1366, height=680) as notebook:
        page = notebook.page
        offers = page.locator(".aco-offers > div")
        notebook.run_command("notebook:run-cell")
        choose_files(notebook, 0, upload)
        first_png = wait_for_picture(notebook, "mine, seed 0").cells[0].outputs[1].data["image/png"]

        notebook.reload()  # an untrusted notebook shows no widgets
        expect(page.locator(".aco-kept img").first).to_be_visible()
        notebook.run_all()
        notebook.find_lab(1)
        expect(offers).to_have_count(1)  # only the lab that was used has work
        assert notebook.evaluate("lab.values['world']") == "open_field"
        notebook.drag(get_cell_point(notebook, 9, 4), get_cell_point(notebook, 9, 15))
        find_button(notebook, "Pin").click()
        find_button(notebook, "The U trap").click()
        wait_for_work(notebook, "^mine$", "^open_field ✎, map u_trap.*pinned")

        notebook.reload()  # the kernel lives on, and so does the lab
        notebook.find_slider("α").press("End")
        saved = wait_for_picture(notebook, "α 20")
        route = notebook.evaluate("lab.result.route")
        last_png = saved.cells[0].outputs[1].data["image/png"]
        assert last_png != first_png
        assert not any(output.data for output in saved.cells[1].outputs)
        assert last_png.strip() in HTMLExporter().from_notebook_node(saved)[0]

        notebook.restart_kernel()
        expect(page.locator(".aco-disconnected").first).to_contain_text("The kernel has stopped")
        notebook.reload()
        expect(page.locator(".aco-kept img").first).to_be_visible()
        assert not re.search("model not found|%\\|", page.inner_text(".jp-Notebook"))
        notebook.run_all()
        expect(offers).to_have_count(2)
        find_button(notebook, "Restore").first.click()
        expect(offers).to_have_count(1)
        assert notebook.evaluate("lab.result.route") == route
        assert notebook.evaluate("int(lab.pinned.result.problem.world.walls.sum())") == 12
        assert notebook.evaluate("other.values == other.initial_values")

        find_button(notebook, "Discard").click()
        find_button(notebook, "Keep it").click()
        find_button(notebook, "Restore").click()
        wait_for_kernel(notebook, "lab.result.problem.world.walls.sum() == 2")
        notebook.run_all()  # the offer is now the merged work, which autosave keeps
        wait_for_work(notebook, "^open_field ✎, mine")
        find_button(notebook, "Discard").click()
        wait_for_work(notebook)


def test_stroke_during_running_cell_shows_notice_and_is_saved(notebook, tmp_path):
    page = notebook.page
    points = get_cell_point(notebook, 9, 4), get_cell_point(notebook, 9, 15)
    release = tmp_path / "release"
    code = f"import os, time\nwhile not os.path.exists({str(release)!r}): time.sleep(0.02)"
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"(code) => {{ {kernel}.requestExecute({{ code }}) }}", code)
    notice = notebook.find_lab().get_by_role("alert")
    notebook.run_command("docmanager:toggle-autosave")  # so that only Ctrl+S can save the stroke
    page.wait_for_function("!jupyterapp.commands.isToggled('docmanager:toggle-autosave')")
    try:
        page.mouse.move(*points[0])
        page.mouse.down()
        page.mouse.move(*points[1])
        page.mouse.up()
        page.keyboard.press("Control+s")
        expect(notice).to_contain_text("Waiting for the kernel")
    finally:
        release.touch()
    wait_for_work(notebook, "^open_field ✎$")
    expect(notice).to_be_hidden()
    notebook.run_command("docmanager:toggle-autosave")
