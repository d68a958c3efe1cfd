"""The labs in real JupyterLab: use the mouse and the keyboard, and check the kernel."""

from functools import partial

from playwright.sync_api import expect

from tests.browser.helpers import (
    BRIDGE,
    CELLS,
    EXPLORE,
    GRID,
    MARKUP,
    TSP,
    choose_files,
    click_hit_region,
    evaluate_in_stage,
    find_button,
    get_cell_point,
    type_value,
    wait_for_kernel,
    wait_in_page,
)

SLIDER_NAMES = {"α": "alpha", "β": "beta", "ρ": "rho", "ants": "ants"}


def test_slider_changes_only_its_own_lab(notebook):
    for index, lab in (GRID, "grid"), (TSP, "tsp"):
        other = notebook.get_pixels(1 - index)
        for description, name in SLIDER_NAMES.items():
            slider = notebook.find_slider(description, index)
            notebook.expect_redraw(partial(slider.press, "ArrowRight"), index)
            wait_for_kernel(
                notebook, f"{lab}.result.settings.{name} > {lab}.initial_values['{name}']"
            )
        assert notebook.get_pixels(1 - index) == other
        expect(notebook.page.locator(".aco-kept").nth(index)).to_be_hidden()
    expect(notebook.page.locator(".jp-OutputArea-child")).to_have_count(2 * len(CELLS))
    expect(notebook.page.locator(".aco-kept")).to_have_count(len(CELLS))


def test_keys_are_not_notebook_commands(notebook):
    notebook.find_slider("ants").press("ArrowDown")
    wait_for_kernel(notebook, "grid.result.settings.ants == 40")
    menu = notebook.find_lab().locator(".widget-dropdown", has_text="rule").locator("select")
    for key, rule in ("ArrowDown", "mmas"), ("r", "rank"):
        menu.press(key)
        wait_for_kernel(notebook, f"grid.values['rule'] == {rule!r}")
    notebook.find_slider("ants").press("ArrowUp")
    wait_for_kernel(notebook, "grid.result.settings.ants == 50")
    menu.press("Escape")
    notebook.page.keyboard.press("b")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(len(CELLS) + 1)
    notebook.run_command("notebook:delete-cell")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(len(CELLS))


def test_browser_does_not_round_values(notebook):
    notebook.execute("for n in range(1,30): grid.set(alpha=30, beta=0.25, rho=0.004, iterations=n)")
    boxes = notebook.find_lab().locator(".aco-slider input")
    expect(boxes.nth(4)).to_have_value("29")
    expect(boxes.nth(2)).to_have_value("0.004")
    notebook.wait_until_idle()
    expression = "[getattr(grid.result.settings, name) for name in ('alpha', 'beta', 'rho')]"
    assert notebook.evaluate("grid.values['iterations']") == 29
    assert notebook.evaluate(expression) == [30, 0.25, 0.004]
    notebook.find_slider("ρ").press("End")
    expect(boxes.nth(2)).to_have_value("1")
    type_value(boxes.nth(0), "1.234")
    wait_for_kernel(notebook, f"{expression} == [1.234, 0.25, 1]")
    assert notebook.evaluate("grid.values['iterations']") == 29  # any echo would have come by now
    type_value(boxes.nth(2), "7")
    expect(notebook.find_lab().locator(".aco-error")).to_contain_text("rho must be")
    expect(boxes.nth(2)).to_have_value("1")


def test_painting_dragging_and_copy_code(notebook):
    notebook.drag(get_cell_point(notebook, 9, 4), get_cell_point(notebook, 9, 15))
    wait_for_kernel(notebook, "grid.result.problem.world.walls[9, 4:16].all()")
    assert notebook.evaluate("grid.world.walls.sum().item()") == 12
    notebook.drag(
        get_cell_point(notebook, *notebook.evaluate("grid.world.goal")),
        get_cell_point(notebook, 14, 9),
    )
    wait_for_kernel(notebook, "grid.result.route[-1] == (14, 9)")
    find_button(notebook, "Copy as code").click()
    expect(notebook.find_lab().get_by_role("status")).to_contain_text("Copied")
    notebook.execute(notebook.page.evaluate("navigator.clipboard.readText()"))
    assert notebook.evaluate("result.route") == notebook.evaluate("grid.result.route")
    assert notebook.evaluate("result.problem.world.walls.sum().item()") == 12
    find_button(notebook, "Undo").click()
    wait_for_kernel(notebook, "grid.result.route[-1] != (14, 9) and grid.world.walls.sum() == 12")
    expect(notebook.find_lab().locator("textarea")).to_be_hidden()
    find_button(notebook, "Redo").click()
    wait_for_kernel(notebook, "grid.result.route[-1] == (14, 9)")
    expect(find_button(notebook, "Redo")).to_be_disabled()
    find_button(notebook, "Undo").click()
    expect(notebook.find_lab().get_by_role("status")).not_to_contain_text("Copied")
    find_button(notebook, "Copy as code").click()
    expect(notebook.find_lab().get_by_role("status")).to_contain_text("Copied")
    assert notebook.page.evaluate("navigator.clipboard.readText()") == notebook.evaluate(
        "grid.code"
    )


def test_play_pause_step_and_scrub(notebook):
    find_button(notebook, "Play").press("Enter")
    wait_for_kernel(notebook, "grid.play.value and 2 <= grid.scrubber.value < 60")
    notebook.expect_redraw(lambda: None)
    find_button(notebook, "Pause").press("Space")
    # The page's last report of where its clock stopped must reach the kernel, and come back.
    notebook.wait_for_stage(
        "!stage.clock.playing && stage.clock.position === Math.ceil(stage.time)"
    )
    paused = evaluate_in_stage(notebook, "stage.clock.position")
    wait_for_kernel(notebook, f"not grid.play.value and grid.scrubber.value == {paused}")
    notebook.expect_redraw(lambda: find_button(notebook, "Step").click())
    wait_for_kernel(notebook, f"grid.scrubber.value == {paused + 1}")
    notebook.find_slider("replay").press("Home")
    wait_for_kernel(notebook, "grid.scrubber.value == 0")
    expect(notebook.find_lab().locator(".aco-metrics b").first).to_have_text("–")
    notebook.execute("grid.set(iterations=8); grid.result; grid.playback.speed.value = 16")
    notebook.execute("grid.play.value = True")
    wait_for_kernel(notebook, "not grid.play.value and grid.scrubber.value == 8")


def test_wall_drawn_during_playback(notebook):
    notebook.execute("grid.scrubber.value = 30")
    find_button(notebook, "Play").click()
    notebook.wait_for_stage("stage.clock.playing && state.time > 30")
    notebook.drag(get_cell_point(notebook, 10, 3), get_cell_point(notebook, 10, 19))
    wait_for_kernel(notebook, "grid.result.problem.world.walls.sum() == 17")
    at = notebook.evaluate("max(grid.editor.timeline)")
    assert at >= 30
    assert notebook.evaluate(f"grid.result.rows[{at}].best > grid.result.rows[{at - 1}].best")
    wait_for_kernel(notebook, f"grid.scrubber.value > {at}")


def test_inspector_opens_and_closes(notebook):
    notebook.execute("grid.set(rule='acs'); grid.result")
    notebook.drag(get_cell_point(notebook, 5, 5))
    inspector = notebook.find_lab().locator(".aco-inspector")
    expect(inspector).to_contain_text("q0 0.9")
    probabilities = notebook.evaluate("grid.inspect((5, 5))['probability'].tolist()")
    notebook.wait_until_idle()
    assert evaluate_in_stage(notebook, "state.frame.inspector.columns.probability") == probabilities
    assert inspector.locator("table").evaluate(
        "(one) => one.offsetWidth <= one.parentNode.clientWidth"
    )
    inspector.get_by_role("button", name="Close").click()
    expect(inspector).to_have_count(0)


def test_parameter_map_click_sets_controls(notebook):
    notebook.execute("grid.set(iterations=5)")
    notebook.find_lab().get_by_label("parameter map").select_option(label="α × ρ")
    notebook.wait_for_stage("state.parameterMap.cells?.length >= 9 * 4")
    click_hit_region(notebook, GRID, 0.95, 0.05)
    wait_for_kernel(notebook, "(grid.result.settings.alpha, grid.result.settings.rho) == (5, 0.9)")


def test_map_download_and_upload_round_trip(jupyter, notebook, tmp_path):
    notebook.drag(get_cell_point(notebook, 3, 8), get_cell_point(notebook, 6, 8))
    wait_for_kernel(notebook, "grid.result.problem.world.walls.sum() == 4")
    notebook.find_lab().locator(".aco-actions select").select_option("map.txt: the map")
    expect(notebook.find_lab().get_by_role("status")).to_contain_text("as of iteration 60 of 60")

    def read_download():
        """Playwright reports no download in Firefox, so read the downloads directory."""
        files = [*(jupyter.root_directory.parent / "downloads").iterdir()]
        is_complete = len(files) == 1 and files[0].suffix not in (".part", ".crdownload")
        return is_complete and files[0].read_text()

    wait_in_page(notebook, read_download, "the map is downloaded")
    (path := tmp_path / "mine.txt").write_text(read_download())
    drawn = notebook.evaluate("id(grid.world)")
    choose_files(notebook, GRID, path)
    wait_for_kernel(notebook, f"id(grid.result.problem.world) != {drawn}")
    assert notebook.evaluate("grid.values['world']") == "mine"
    assert notebook.evaluate("grid.result.problem.world.walls.sum().item()") == 4


def test_upload_prompt_accepts_click(notebook, tmp_path):
    (path := tmp_path / "roads.csv").write_text("from,to,km,min\na,b,1,7\nb,c,2,8\nc,a,3,9\n")
    choose_files(notebook, TSP, path)
    expect(notebook.find_lab(TSP).get_by_role("status")).to_contain_text("which column")
    find_button(notebook, "Cancel", TSP).click()
    expect(notebook.find_lab(TSP).locator(".aco-upload-prompt")).to_be_hidden()
    choose_files(notebook, TSP, path)
    find_button(notebook, "length='min'", TSP).click()
    wait_for_kernel(notebook, "tsp.result.cost == 24")
    find_button(notebook, "Undo", TSP).click()
    wait_for_kernel(notebook, "len(tsp.result.route) == 12")


def test_click_adds_city_and_names_are_escaped(notebook):
    notebook.drag(notebook.get_board_point(0.01, 0.5, 1))
    wait_for_kernel(notebook, "len(tsp.result.route) == 13")
    assert MARKUP in notebook.find_lab(1).locator("select").first.text_content().replace(
        "\xa0", " "
    )
    assert notebook.page.locator(".aco-lab .injected, .aco-lab mjx-container").count() == 0


def test_tour_zoom_pan_inspect_and_visits(notebook):
    notebook.execute("tsp.set(world='random30'); tsp.result")
    notebook.wait_until_idle()
    x, y = evaluate_in_stage(notebook, "[...state.frame.xy.slice(0, 2)]", TSP)
    city = notebook.get_board_point(x, 1 - y, TSP)
    notebook.expect_redraw(lambda: notebook.page.mouse.move(*city), TSP)  # its name shows
    notebook.wait_for_stage(
        "!(Date.now() < stage.pointer.lastScrollTime + 400)", TSP
    )  # or the wheel would scroll on
    notebook.expect_redraw(lambda: notebook.page.mouse.wheel(0, -300), TSP)
    notebook.wait_for_stage("state.camera.zoom > 1", TSP)
    notebook.execute("tsp.editor.tool.value = 'Inspect'")
    notebook.drag(notebook.get_board_point(x, 1 - y, TSP))
    wait_for_kernel(notebook, "tsp.view.inspected == 0")
    before = evaluate_in_stage(notebook, "state.camera.x", TSP)
    city = notebook.get_board_point(x, 1 - y, TSP)
    notebook.drag(city, (city[0] + 9, city[1] + 9))
    notebook.wait_for_stage(f"state.camera.x < {before}", TSP)
    find_button(notebook, "Show all", TSP).click()
    find_button(notebook, "Edit", TSP).click()
    notebook.wait_for_stage("state.camera.zoom === 1 && state.frame.tool === 'Edit'", TSP)
    notebook.drag(notebook.get_board_point(x, 1 - y, TSP))
    wait_for_kernel(notebook, "tsp.view.inspected is None and len(tsp.world) == 30")
    find_button(notebook, "Order", TSP).click()
    expect(notebook.find_lab(TSP).locator(".aco-visits tr")).to_have_count(1 + 31)


def test_custom_problem_inspector(notebook):
    notebook.expect_redraw(lambda: notebook.find_slider("α", EXPLORE).press("Home"), EXPLORE)
    wait_for_kernel(notebook, "custom.result.settings.alpha == 0")
    notebook.wait_for_stage("state.image?.width > 300", EXPLORE)
    click_hit_region(
        notebook, EXPLORE, (notebook.evaluate("custom.result.route[2]") + 0.5) / 6, 2.5 / 6
    )
    inspector = notebook.find_lab(EXPLORE).locator(".aco-inspector")
    expect(inspector).to_contain_text("Decision 2")
    inspector.get_by_role("button", name="Later").click()
    expect(inspector.get_by_text("33.3%")).to_have_count(3)


def test_scenario_during_playback_seeks_to_end(notebook):
    find_button(notebook, "Play", 2).click()
    wait_for_kernel(notebook, "5 < bridge.scrubber.value < 999")
    notebook.expect_redraw(lambda: None, 2)
    find_button(notebook, "Forgetting", BRIDGE).click()
    wait_for_kernel(notebook, "not bridge.play.value and bridge.scrubber.value == 1999")
    notebook.wait_for_stage("!stage.clock.playing && !stage.frameRequest", BRIDGE)
    assert evaluate_in_stage(notebook, "state.time", BRIDGE) == 1999
    status = notebook.find_lab(BRIDGE).get_by_role("status")
    expect(status).to_contain_text("take the late shortcut")
    notebook.find_slider("ratio", BRIDGE).press("Home")
    expect(status).not_to_contain_text("short")
    expect(notebook.find_lab(BRIDGE).locator(".aco-metrics")).to_contain_text("upper")


def test_lab_fits_small_high_dpi_screen_in_both_themes(notebook):
    lab = notebook.find_lab()
    assert lab.bounding_box()["height"] < 560
    assert lab.evaluate("(lab) => lab.scrollWidth <= lab.clientWidth")
    assert lab.locator("canvas").evaluate("(canvas) => canvas.width === 2 * canvas.clientWidth")
    notebook.run_command("apputils:adaptive-theme")
    # That returns before the setting is saved, and until then a change of theme only toggles it.
    notebook.page.wait_for_function("!jupyterapp.commands.isToggled('apputils:adaptive-theme')")
    dark = {"theme": "JupyterLab Dark"}
    notebook.expect_redraw(lambda: notebook.run_command("apputils:change-theme", **dark))
    notebook.wait_for_stage("state.colours.isDark")
    notebook.page.locator("#jupyterlab-splash").wait_for(state="detached")
