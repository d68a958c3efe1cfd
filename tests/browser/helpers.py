"""The cells of the notebook that the browser tests share, and actions on its labs."""

from contextlib import suppress

from tests.support.jupyter import wait_until

MARKUP = "<img src=x class=injected> $x^2$"
CUSTOM_CELL = """
import numpy as np
def construct_assignment(ant):
    free = np.ones(6, np.bool_)
    total = 0.0
    for position in range(6):
        item = ant.choose(position, free)
        free[item] = False
        total += abs(item - position) + 1
    return total
def draw(ax, route):
    ax.plot(route)
problem = aco.custom.problem(construct_assignment, (6, 6), compiled=False, draw=draw)
custom = aco.labs.explore(problem, ants=3, iterations=5)
custom"""
CELLS = [
    "import aco\ngrid = aco.labs.grid('open_field')\ngrid",
    f"xy = [[k * 7 % 12, k * k % 11] for k in range(12)]\nname = {MARKUP!r}\n"
    "tsp = aco.labs.tsp(aco.tsp.Cities(xy, name=name, names=[name] * 12))\ntsp",
    "bridge = aco.labs.bridge()\nbridge",
    CUSTOM_CELL,
    "snake = aco.labs.snake(6)\nsnake.play.value = False\nsnake",
]
GRID, TSP, BRIDGE, EXPLORE, SNAKE = range(5)


def wait_in_page(notebook, condition, description):
    """Poll `condition` while Playwright processes the page's events."""
    return wait_until(
        condition, description, lambda seconds: notebook.page.wait_for_timeout(1000 * seconds)
    )


def wait_for_kernel(notebook, expression):
    """Wait until `expression` is true in the kernel, and the page has drawn the outcome."""

    def is_true():
        with suppress(RuntimeError):  # the worker thread may be half way through a change
            return notebook.evaluate(f"bool({expression})")

    wait_in_page(notebook, is_true, expression)
    notebook.wait_until_idle()


def evaluate_in_stage(notebook, script, index=GRID):
    """Evaluate a script with a lab's `stage`, and the `state` that it last drew."""
    view = notebook.find_lab(index).locator(".aco-view")
    return view.evaluate(f"({{stage, stage: {{drawn: {{state}}}}}}) => {script}")


def click_hit_region(notebook, index, x_fraction, y_fraction):
    """Click in the last panel that takes clicks."""
    view = notebook.find_lab(index).locator(".aco-view")
    box = view.evaluate("(view) => view.stage.hitRegions.at(-1).box")
    x = box["x"] + x_fraction * box["width"]
    y = box["y"] + y_fraction * box["height"]
    view.locator("canvas").click(position={"x": x, "y": y})


def type_value(box, text):
    box.select_text()
    box.page.keyboard.type(text)
    box.page.keyboard.press("Enter")


def choose_files(notebook, index, *paths):
    with notebook.page.expect_file_chooser() as chooser:
        find_button(notebook, "Upload", index).click()
    chooser.value.set_files(paths)


def get_cell_point(notebook, row, column):
    return notebook.get_board_point((column + 0.5) / 20, (row + 0.5) / 20)


def find_button(notebook, name, index=0):
    return notebook.find_lab(index).get_by_role("button", name=name)
