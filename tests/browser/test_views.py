"""What only a browser shows of the views: layout, double-clicks, zoom and Snake's playback."""

import re

from playwright.sync_api import expect

from tests.browser.helpers import (
    EXPLORE,
    SNAKE,
    TSP,
    click_hit_region,
    evaluate_in_stage,
    find_button,
    wait_for_kernel,
)
from tests.support.jupyter import IS_IDLE

IS_INSIDE_CANVAS = """(element) => {
    const inner = element.getBoundingClientRect();
    const outer = element.closest(".aco-view").querySelector("canvas").getBoundingClientRect();
    return inner.bottom <= outer.bottom + 1 && inner.right <= outer.right + 1;
}"""


def test_inspector_and_pin_fit_in_canvas(notebook):
    lab = notebook.find_lab()
    height = lab.bounding_box()["height"]
    notebook.execute("grid.inspect((5, 5))")
    expect(lab.locator(".aco-inspector tr")).to_have_count(9)
    assert lab.bounding_box()["height"] == height
    assert lab.locator(".aco-inspector").evaluate(IS_INSIDE_CANVAS)
    notebook.execute("grid.pin.value = True")
    readings = lab.get_by_text("stagnation", exact=True)
    expect(readings.nth(1)).to_be_visible()
    assert all(reading.evaluate(IS_INSIDE_CANVAS) for reading in readings.all())


def test_double_click_removes_one_city_and_zoom_resets(notebook):
    x, y = evaluate_in_stage(notebook, "[...state.frame.xy.slice(2, 4)]", TSP)
    notebook.page.mouse.dblclick(*notebook.get_board_point(x, 1 - y, TSP))
    notebook.wait_for_stage("state.frame.xy.length === 2 * 11", TSP)
    find_button(notebook, "Zoom in", TSP).click()
    notebook.wait_for_stage("state.camera.zoom === 2", TSP)
    find_button(notebook, "Order", TSP).click()  # handled after both clicks
    wait_for_kernel(notebook, "tsp.view.show_visits.value")
    assert notebook.evaluate("tsp.world.xy.tolist() == xy[:1] + xy[2:]")
    assert evaluate_in_stage(notebook, "state.camera.zoom", TSP) == 2
    notebook.execute("tsp.set(world='random30')")
    notebook.wait_for_stage("state.camera.zoom === 1", TSP)


def test_parameter_map_has_axes_of_heatmap(notebook):
    notebook.execute("grid.set(iterations=1, ants=1, parameter_map=('alpha', 'beta'))")
    notebook.wait_for_stage("state.parameterMap.axes && stage.hitRegions.length")
    click_hit_region(notebook, 0, 0.95, 0.95)
    wait_for_kernel(notebook, "(grid.values['alpha'], grid.values['beta']) == (0, 15)")
    notebook.execute("grid.set(parameter_map=())")


def test_inspector_lists_chosen_move_however_improbable(notebook):
    notebook.execute("""
custom.inspect(0)
frame = custom.canvas.frames["run"][0]
columns = dict.fromkeys(frame["inspector"]["columns"], [1 / 59] * 59 + [0])
moves = {"moves": [f"move {k}" for k in range(60)], "columns": columns, "chosen": 59}
custom.canvas.frames = {"run": [frame | {"inspector": frame["inspector"] | moves}]}""")
    inspector = notebook.find_lab(EXPLORE).locator(".aco-inspector")
    expect(inspector.locator(".aco-chosen")).to_contain_text("move 59")
    expect(inspector).to_contain_text("52 more")


def test_snake_plays_while_computing_and_explains_moves(notebook):
    lab = notebook.find_lab(SNAKE)

    def expect_metrics(pattern):
        expect(lab.locator("canvas")).to_have_attribute("aria-label", re.compile(pattern))

    expect_metrics("status: won")
    notebook.execute("snake.set(size=64); snake.play.value = True")
    expect_metrics(r"steps: [1-9][\d,]*, computing")
    find_button(notebook, "Pause", SNAKE).click()
    notebook.wait_for_stage("!stage.clock.playing", SNAKE)
    lab.get_by_label("board").select_option("6×6")
    expect_metrics("0 / 33, steps: 0, status: playing")
    find_button(notebook, "Next food", SNAKE).click()
    step = notebook.evaluate("snake.result.meals[0]")
    expect_metrics(f"1 / 33, steps: {step},")
    expect(lab.locator(".aco-decision")).to_contain_text("Move 1 of")
    find_button(notebook, "Step", SNAKE).click()
    expect_metrics(f"steps: {step + 1},")
    lab.get_by_label("player").select_option("classic")
    expect(lab.locator(".aco-decision")).to_contain_text("vote decides")
    expect_metrics("steps: 0, status: playing")
    notebook.wait_for_stage(IS_IDLE, SNAKE)
    notebook.expect_redraw(lambda: find_button(notebook, "Last ants", SNAKE).click(), SNAKE)
