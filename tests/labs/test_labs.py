"""The labs without a browser: their controls are set, and their pointer moved, from Python."""

import _thread
import base64
import gc
import html
import importlib
import inspect
import io
import itertools
import json
import math
import re
import sys
import threading
import time
import weakref
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text
from PIL import Image
from scipy import stats

import aco
from aco.labs.views import colony
from aco.labs.views.grid import rasterize_line
from aco.labs.widgets.controls import COLONY_SLIDERS
from tests.support.jupyter import wait_until

XY = np.random.default_rng(1).random((12, 2)) * 100
COUNTER = itertools.count()


def send_stroke(lab, *points):
    lab.result  # noqa: B018
    lab.editor.handle_pointer([list(point) for point in points], next(COUNTER))


def find_sliders(widget):
    if isinstance(widget, ipywidgets.IntSlider | ipywidgets.FloatSlider):
        return [widget]
    return [slider for child in getattr(widget, "children", ()) for slider in find_sliders(child)]


def run_copied_code(lab, **names):
    exec(lab.code, names)
    plt.close("all")
    return names["result"]


def assert_results_equal(actual, expected):
    assert actual.route == expected.route
    assert np.array_equal(actual.pheromone, expected.pheromone)


def upload_files(lab, files):
    """Send files as the browser does, which differs between ipywidgets 7 and 8."""
    metadata = [{"name": name, "type": "", "size": 0, "last_modified": 0} for name in files]
    if lab.editor.upload.button.has_trait("_counter"):
        state = {
            "metadata": metadata,
            "data": [*map(memoryview, files.values())],
            "_counter": next(COUNTER) + 1,
        }
    else:
        state = {
            "value": [file | {"content": memoryview(files[file["name"]])} for file in metadata]
        }
    lab.editor.upload.button.set_state(state)


def get_saved_work(lab):
    """Return the lab's work as a notebook file holds it."""
    work = {"settings": lab.canvas.saved_settings, "worlds": lab.canvas.saved_worlds}
    return json.loads(json.dumps(work, sort_keys=True, allow_nan=False))


def restore_lab(lab, new_lab):
    new_lab.work.restore(**get_saved_work(lab))
    return new_lab


@pytest.mark.parametrize("world", ["grid", "tsp"])
def test_sliders_match_solve(world):
    if world == "grid":
        lab = aco.labs.grid("u_trap")
        problem = aco.grid.problem(aco.grid.load("u_trap"), preset="classroom")
    else:
        lab = aco.labs.tsp(XY)
        problem = aco.tsp.problem(XY, local_search=False)
    for word, value in {"α": 2.5, "β": 3, "ρ": 0.4, "ants": 7, "iterations": 900}.items():
        next(slider for slider in find_sliders(lab) if word in slider.description).value = value
    expected = aco.solve(problem, alpha=2.5, beta=3, rho=0.4, ants=7, iterations=900, seed=0)
    assert_results_equal(lab.result, expected)
    assert lab.scrubber.value == lab.scrubber.max == 900


@pytest.mark.parametrize("make_lab", [aco.labs.grid, aco.labs.tsp, aco.labs.bridge])
def test_slider_extremes_run_without_error(make_lab):
    lab = make_lab()
    for slider in find_sliders(lab)[:-1]:
        for value in (slider.min, min(slider.max, 300)):
            slider.value = value
            assert lab.result is not None
            assert "aco-error" not in lab.status.value
        lab.reset()


@pytest.mark.parametrize(
    "make_lab",
    [
        lambda: aco.labs.grid([[0]]),
        lambda: aco.labs.grid("spiral", preset="classic", ants=1, beta=20),
        lambda: aco.labs.grid(preset="best", iterations=3),
        lambda: aco.labs.tsp([[1, 1]]),
        lambda: aco.labs.tsp([[1, 1], [1, 1]]),
        lambda: aco.labs.tsp(aco.tsp.Cities(distances=np.full((3, 3), np.inf))),
    ],
)
def test_degenerate_worlds_and_infeasible_runs_are_drawn(make_lab):
    lab = make_lab()
    assert lab.result
    for lab.scrubber.value in (0, 1, 2):
        lab.inspect(getattr(lab.world, "start", 0))
        json.dumps(lab.canvas.get_state(), default=len, allow_nan=False)
    assert lab.export("figure.png")
    assert "aco-error" not in lab.status.value


def test_labs_have_independent_state():
    edited = aco.labs.grid()
    other = aco.labs.grid()
    before = other.result
    edited.set(alpha=3)
    send_stroke(edited, (3, 2), (3, 5))
    assert other.result is before
    assert not other.world.walls[3, 3]


def slow_rule(tau, gen):
    time.sleep(0.03)
    return tau


def test_long_run_draws_progress_and_is_cancellable():
    lengths = []
    lab = aco.labs.grid("open_field", rule=slow_rule, iterations=100_000)
    lab.canvas.observe(lambda change: lengths.append(change.new["run"]["length"]), "scene")
    wait_until(lambda: max(lengths, default=0) > 3)
    abandoned = weakref.ref(lab.run)
    gc.disable()
    try:
        lab.set(iterations=3)
        assert len(lab.result.history) == 3
        assert abandoned() is None
    finally:
        gc.enable()
    assert 3 < max(lengths) < 100_000


def test_error_status_survives_redraws():
    lab = aco.labs.grid("open_field", rule=slow_rule, iterations=100_000)
    drawings = []
    lab.controls["rho"].box.value = "7"
    lab.canvas.observe(drawings.append, "scene")
    wait_until(lambda: len(drawings) > 1)
    error_message = lab.status.value
    lab.set(iterations=1)
    assert lab.result
    assert "rho must be" in error_message and "aco-error" not in lab.status.value


def test_result_waits_for_superseding_run(monkeypatch):
    lab = aco.labs.grid("open_field", rule=slow_rule, iterations=1)
    assert lab.result
    wait = lab.worker.wait

    def start_another_run():
        """A slider moves just as the wait ends: JupyterLab serves widgets in another thread."""
        monkeypatch.setattr(lab.worker, "wait", wait)
        lab.set(iterations=20)

    monkeypatch.setattr(lab.worker, "wait", start_another_run)
    assert len(lab.result.history) == 20


def is_waiting(thread):
    return sys._current_frames()[thread.ident].f_code is threading.Condition.wait.__code__


def test_interrupt_stops_run_and_run_resumes():
    result_requested = threading.Event()
    threads = []

    def rule(tau, gen):
        if gen.iteration == 20:
            threads.append(threading.current_thread())
            wait_until(lambda: result_requested.is_set() and is_waiting(threading.main_thread()))
            _thread.interrupt_main()
            wait_until(lambda: lab.worker.stopped)
        return tau

    lab = aco.labs.grid("open_field", iterations=100, rule=rule)
    result_requested.set()
    with pytest.raises(KeyboardInterrupt):
        lab.result  # noqa: B018
    threads[0].join()
    assert lab.run.length == 20
    assert len(lab.result.history) == 100


def test_system_exit_in_rule_fails_run():
    assert aco.labs.grid(rule=lambda tau, gen: exec("raise SystemExit")).result is None


def test_errors_are_escaped_in_status():
    def raising_rule(tau, gen):
        raise KeyError("<b>$x$</b>")

    lab = aco.labs.grid(rule=raising_rule)
    assert lab.result is None
    assert "KeyError" in lab.status.value
    assert "&lt;b&gt;" in lab.status.value
    lab.set(rule="as")
    assert lab.result.cost < math.inf
    assert "KeyError" not in lab.status.value


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"alpha": -1}, "alpha"),
        ({"ants": 2.5}, "an integer"),
        ({"preset": "x"}, "preset"),
        ({"rule": "x"}, "rule"),
        ({"start": (0, 7)}, "wall"),
    ],
)
def test_invalid_arguments_raise(options, cause):
    with pytest.raises(ValueError, match=cause):
        aco.labs.grid(**options)


def test_only_default_sliders_follow_preset():
    lab = aco.labs.grid()
    lab.controls["ants"].value = 9
    lab.controls["preset"].value = "classic"
    settings = lab.result.settings
    assert (settings.rule.name, settings.beta, settings.rho, settings.ants) == ("as", 8, 0.3, 9)


def test_rasterized_line_is_4_connected():
    for end in itertools.product(range(-5, 6), repeat=2):
        cells = set(rasterize_line((0, 0), end))
        walls = np.ones((11, 11), bool)
        walls[tuple((np.array([*cells]) + 5).T)] = False
        problem = aco.grid.problem(walls, (5, 5), np.add(end, 5), moves=4)
        assert problem.optimum == len(cells) - 1


def test_controls_preserve_edits():
    lab = aco.labs.grid("open_field")
    send_stroke(lab, (8, 3), (8, 12))
    send_stroke(lab, lab.world.goal, (15, 5))
    drawn = lab.world
    label = lab.controls["world"].value
    assert drawn.walls[8, 3:13].all()
    assert lab.result.route[-1] == (15, 5)
    lab.set(preset="classic", rule="acs", seed=4, alpha=2)
    lab.reset()
    assert lab.result.problem.world is drawn
    lab.scenario("The U trap")
    lab.set(world="open_field")
    send_stroke(lab, (5, 5), (6, 6))
    lab.set(world=label)
    assert lab.result.problem.world is drawn


def test_unreachable_goal_is_reported_and_recoverable():
    lab = aco.labs.grid("open_field")
    assert lab.result
    lab.scrubber.value = 10
    send_stroke(lab, (8, 0), (8, 19))
    assert lab.result is None
    assert "cannot be reached" in lab.status.value
    lab.scrubber.value = 20
    lab.editor.tool.value = "Erase"
    send_stroke(lab, (8, 2), (8, 3))
    assert {(8, 2), (8, 3)} & set(lab.result.route)


def test_mid_run_wall_preserves_history():
    lab = aco.labs.grid("open_field")
    before = lab.result
    lab.scrubber.value = 40
    send_stroke(lab, (10, 3), (10, 19))
    after = lab.result
    assert after.history["mean"][:40].equals(before.history["mean"][:40])
    assert len(after.history) == 80
    assert before.cost < after.cost == pytest.approx(after.problem.evaluate(after.route))
    assert after.gap < 0.15
    assert_results_equal(run_copied_code(lab), after)
    assert_results_equal(restore_lab(lab, aco.labs.grid()).result, after)
    optimum = next(line for line in lab.figure().axes[1].lines if line.get_label() == "_optimum")
    assert optimum.get_ydata()[[0, -1]].tolist() == [before.optimum, after.optimum]


def test_long_recording_is_downsampled(monkeypatch):
    monkeypatch.setattr(colony, "MAX_RECORDING_BYTES", 10**6)
    lab = aco.labs.grid(iterations=500)
    assert lab.result.last is lab.run.record.get_snapshot(500).last
    retained = {lab.run.record.get_snapshot(at).last.iteration for at in range(100, 500)}
    assert 5 < len(retained) < 50
    lab.scrubber.value = 2

    assert lab.figure().axes[0].get_title().startswith("Iteration 1:")


@pytest.mark.parametrize("rule", ["mmas", "acs"])
def test_inspector_probabilities_match_next_iteration(rule):
    world = aco.grid.load("open_field")
    lab = aco.labs.grid(
        world,
        rule=aco.rules.ColonySystem(q0=0.5, xi=0) if rule == "acs" else rule,
        alpha=1.5,
        beta=0.5,
        ants=3000,
        iterations=3,
        cut_loops=False,
    )
    tracks = lab.result.last.walks.tracks
    lab.scrubber.value = 2
    table = lab.inspect(world.start)
    assert (
        lab.canvas.frames["run"][0]["inspector"]["columns"]["probability"]
        == table["probability"].tolist()
    )
    assert np.allclose(table["weight"], table["tau"] ** 1.5 * table["eta"] ** 0.5)
    cells = [tuple(cell) for cell in lab.result.problem.cells[[track[1] for track in tracks]]]
    first_moves = [cells.count(cell) for cell in zip(table["row"], table["column"], strict=True)]
    assert stats.chisquare(first_moves, 3000 * table["probability"]).pvalue > 0.001


def test_previous_curves_pin_and_band():
    lab = aco.labs.grid(iterations=10, seed=3)
    first = lab.result
    lab.pin.value = True
    lab.set(alpha=0)
    lab.band.value = True
    problem = lab.result.problem
    assert lab.pinned.result is first
    previous_mean = np.frombuffer(lab.canvas.scene["previous_curves"]["mean"]["buffer"], np.float32)
    assert np.allclose(previous_mean, first.history["mean"])
    for run, alpha in ((lab.run, 0), (lab.pinned, 1)):
        runs = [aco.solve(problem, alpha=alpha, iterations=10, seed=seed) for seed in range(3, 13)]
        means = np.array([result.history["mean"] for result in runs])
        assert np.array_equal(run.band["mean"].T, [means.min(axis=0), means.max(axis=0)])


def ant_system_rule(tau, gen):
    return (1 - gen.rho) * tau + gen.deposit(1 / gen.costs)


def eastward_heuristic(here, there, goal):
    return 1.0 + (there[:, 1] > here[:, 1])


def straight_heuristic(here, there, goal, before):
    return 1.0 + 3 * (there - here == here - before).all(axis=1)


def linear_schedule(iteration):
    return iteration / 10


def top_row_tau0(here, there, goal):
    return 1.0 + (there[:, 0] == 0)


def compute_longest_edge(route):
    return float(np.hypot(*np.diff(XY[route], axis=0).T).max())


def construct_assignment(ant, profits):
    free = np.ones(len(profits), np.bool_)
    total = 0.0
    for position in range(len(profits)):
        item = ant.choose(position, free)
        free[item] = False
        total += profits[position, item]
    return total


def draw_assignment(ax, route, profits):
    ax.plot(route)


ASSIGNMENT = aco.custom.problem(
    construct_assignment,
    (6, 6),
    np.arange(36.0).reshape(6, 6) % 7,
    maximize=True,
    compiled=False,
    draw=draw_assignment,
)
TERRAIN = np.random.default_rng(0).uniform(1, 5, (6, 6))
DISTANCES = np.where(np.eye(5, k=2), np.inf, np.arange(25.0).reshape(5, 5))


@pytest.mark.parametrize(
    "make_lab",
    [
        lambda: aco.labs.grid(preset="classic", rule=aco.rules.Rank(3), moves=4),
        lambda: aco.labs.grid(
            np.zeros((6, 6)), terrain=TERRAIN, rule=ant_system_rule, heuristic=eastward_heuristic
        ),
        lambda: aco.labs.grid("maze", goal=aco.grid.load("maze").start),
        lambda: aco.labs.grid(aco.grid.problem(aco.grid.load("spiral"), preset="classic", moves=4)),
        lambda: aco.labs.tsp(rule="acs"),
        lambda: aco.labs.explore(ASSIGNMENT, rule="rank", q0=0.3),
        lambda: aco.labs.tsp(aco.tsp.Cities(XY / 2, metric="great_circle"), start=2, end=3),
        lambda: aco.labs.tsp(aco.tsp.Cities(distances=DISTANCES, names=list("inf'\""))),
        lambda: aco.labs.tsp(aco.tsp.problem(XY, local_search=False, candidates=None)),
    ],
)
def test_copied_code_and_restored_lab_repeat_run(make_lab):
    lab = make_lab()
    lab.set(iterations=5, seed=7)
    assert_results_equal(run_copied_code(lab, your_problem=ASSIGNMENT, **globals()), lab.result)
    assert_results_equal(restore_lab(lab, make_lab()).result, lab.result)


@pytest.mark.parametrize(
    ("name", "world", "problem_options", "variants"),
    [
        (
            "grid",
            "open_field",
            {"preset": "classroom", "heuristic": straight_heuristic},
            {"tau0": top_row_tau0},
        ),
        (
            "grid",
            "u_trap",
            {"preset": "classroom", "radius": 1},
            {"alpha": linear_schedule, "xi": 0.1},
        ),
        ("grid", "rooms", {"preset": "best"}, {"rho": linear_schedule, "q0": linear_schedule}),
        (
            "tsp",
            XY,
            {"local_search": False, "cost": compute_longest_edge},
            {"beta": linear_schedule},
        ),
        ("tsp", XY, {"local_search": False}, {"tau0": np.arange(1.0, 67), "q0": 0.5}),
    ],
)
def test_variants_match_solve(name, world, problem_options, variants):
    problem = getattr(aco, name).problem(world, **problem_options)
    parameters = {
        "alpha": 1,
        "beta": 2,
        "rho": 0.2,
        "ants": 9,
        "iterations": 8,
        "seed": 0,
    } | variants
    expected = aco.solve(problem, **parameters)
    for lab in (
        getattr(aco.labs, name)(world, **problem_options, **parameters),
        aco.labs.explore(problem, **parameters),
    ):
        assert_results_equal(lab.result, expected)
        assert lab.inspect(expected.route[1])["probability"].sum() == pytest.approx(1)
        work = get_saved_work(lab)
        lab.set(alpha=3, beta=3, rho=0.9)
        lab.work.restore(**work)
        assert_results_equal(lab.result, expected)


def test_schedule_persists_until_slider_moves():
    lab = aco.labs.grid(alpha=linear_schedule, iterations=3)
    lab.set(beta=2)
    assert lab.result.history["alpha"].tolist() == [0.1, 0.2, 0.3]
    lab.controls["alpha"].set_state({"value": 20})
    assert lab.result.settings.alpha == 2


@pytest.mark.parametrize("name", ["grid", "tsp", "bridge", "snake"])
@pytest.mark.parametrize("option", ["routes", "alhpa"])
def test_unknown_option_raises(name, option):
    with pytest.raises(TypeError, match=option):
        getattr(aco.labs, name)(**{option: 5})


def test_explore_custom_problem(monkeypatch):
    monkeypatch.setattr("__main__.mine", ASSIGNMENT, raising=False)
    lab = aco.labs.explore(ASSIGNMENT, iterations=4, alpha=2)
    result = lab.result
    assert_results_equal(result, aco.solve(ASSIGNMENT, iterations=4, alpha=2, seed=0))
    assert "problem = mine\n" in lab.code
    assert lab.inspect(2).equals(ASSIGNMENT.choices(result.pheromone, result.route, 2, 2, 2))
    assert lab.canvas.images["run"][1:4] == b"PNG"
    assert lab.export("figure.png")
    lab.scrubber.value = 0
    assert lab.canvas.images["run"] is None
    assert "aco-error" not in lab.status.value
    with pytest.raises(TypeError, match="routes"):
        aco.labs.explore(ASSIGNMENT, routes=5)


def test_draw_error_is_reported_and_result_remains():
    lab = aco.labs.explore(ASSIGNMENT.replace(draw=lambda *_: 1 / 0), iterations=1)
    assert lab.result.route
    assert "ZeroDivisionError" in lab.status.value


def test_bridge_lab_matches_simulate():
    lab = aco.labs.bridge(1.4, late=50, k=10)
    lab.controls["alpha"].value = 3
    expected = aco.bridge.simulate(1.4, late=50, k=10, alpha=3, seed=1).branches
    assert np.array_equal(lab.result.branches, expected)
    assert np.array_equal(run_copied_code(lab).branches, expected)
    assert np.array_equal(restore_lab(lab, aco.labs.bridge(k=10)).result.branches, expected)


def test_add_move_and_remove_cities():
    lab = aco.labs.tsp(aco.tsp.Cities([[0, 0], [10, 0], [10, 10], [0, 10]], names="abcd"))
    send_stroke(lab, (0.5, 0.5, None))
    assert np.allclose(lab.world.xy[4], 5)
    send_stroke(lab, (0.5, 0.5, 4), (0.5, 0.06, None), (0.5, 0.5 - 5 / 11.4, None))
    assert lab.result.cost == pytest.approx(40)
    send_stroke(lab, (0.06, 0.06, 0))
    assert lab.world.names == ("b", "c", "d", "new 4")
    assert_results_equal(run_copied_code(lab), lab.result)
    saved = aco.tsp.from_bytes(lab.export("cities.csv"), "cities.csv")
    assert np.allclose(saved.xy, lab.world.xy)
    assert saved.names == lab.world.names
    for _ in range(3):
        lab.editor.undo()
    assert lab.result.problem.cities.names == tuple("abcd")


def test_ros_map_upload_requires_image():
    image = io.BytesIO()
    Image.fromarray(np.uint8([[254, 254, 254], [0, 205, 254]])).save(image, "ppm")
    yaml_text = b"image: a.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
    yaml_text += b"occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    lab = aco.labs.grid()
    upload_files(lab, {"room.yaml": yaml_text})
    assert "its image together" in lab.status.value
    upload_files(lab, {"a.pgm": image.getvalue(), "room.yaml": yaml_text})
    assert (lab.values["world"], lab.world.resolution) == ("room", 0.05)
    assert lab.result.problem.world.walls.tolist() == [[0, 0, 0], [1, 1, 0]]


def test_upload_prompt_accepts_typed_option():
    lab = aco.labs.tsp()
    upload_files(lab, {"roads.csv": b"from,to,km,min\na,b,1,7\nb,c,2,8\nc,a,3,9\n"})
    for text, error_message in (("min", "answer as in Python"), ("length='miles'", "aco-error")):
        lab.editor.upload.box.value = text
        assert error_message in lab.status.value
    lab.editor.upload.box.value = "length='min'"
    assert lab.result.cost == 24
    assert not lab.editor.upload.prompt.children


def test_upload_and_export():
    lab = aco.labs.grid()
    upload_files(lab, {"mine.csv": b"0,0,0\n1,1,0\n0,0,0\n"})
    assert lab.result.route[0] == (0, 0)
    assert aco.grid.parse(lab.export("map.txt").decode()).walls[1].tolist() == [1, 1, 0]
    assert len(pd.read_csv(io.BytesIO(lab.export("history.csv")))) == 60
    shown = lab.result
    upload_files(lab, {"ragged.csv": b"0,0,0\n1,1\n0,0,0\n"})
    assert "aco-error" in lab.status.value
    assert lab.result is shown


@pytest.mark.parametrize(
    "make_lab",
    [
        lambda: aco.labs.grid(aco.grid.load("maze").replace(name=r"$\nothing$")),
        lambda: aco.labs.tsp(aco.tsp.Cities(XY, names=[r"$\nothing$"] * 12)),
        aco.labs.bridge,
    ],
)
def test_headless_display_includes_figure(make_lab, monkeypatch):
    outputs = []
    monkeypatch.setattr("aco.labs.lab.display", lambda output, **_: outputs.append(output))
    make_lab()._ipython_display_()
    assert "application/vnd.jupyter.widget-view+json" in outputs[0]
    image = Image.open(io.BytesIO(base64.b64decode(outputs[1]["image/png"])))
    assert len(image.getcolors(2**24)) > 100
    assert not plt.get_fignums()


@pytest.mark.parametrize("name", ["grid", "tsp", "bridge", "snake"])
def test_submodules_do_not_shadow_lab_functions(name):
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"aco.labs.{name}")
    assert inspect.isfunction(getattr(aco.labs, name))


def test_failed_set_changes_nothing():
    lab = aco.labs.grid()
    before = lab.values
    result = lab.result
    for invalid in ({"rho": 1.5}, {"beta": 2000}, {"rule": "x"}, {"seed": -1}, {"gamma": 1}):
        with pytest.raises(ValueError, match=next(iter(invalid))):
            lab.set(alpha=3, preset="classic", **invalid)
    assert (lab.values, lab.result) == (before, result)


def test_defaults_are_near_middle_of_sliders():
    lab = aco.labs.grid()
    for name, slider in lab.controls.items():
        if name in COLONY_SLIDERS:
            state = slider.get_state()
            assert 0.25 < state["value"] / state["max"] < 0.75
    assert {0.002, 1} <= set(lab.controls["rho"].stops)


@pytest.mark.parametrize(
    ("text", "ants", "rho"),
    [("1", 1, 1), ("0,125", 50, 0.125), (" 2e1", 20, 0.2), ("1,000", 50, 0.2), ("x", 50, 0.2)],
)
def test_typed_number_is_parsed_or_rejected(text, ants, rho):
    lab = aco.labs.grid(iterations=1)
    for name, expected in {"ants": ants, "rho": rho}.items():
        lab.controls[name].box.value = text
        assert getattr(lab.result.settings, name) == float(lab.controls[name].box.value) == expected


@pytest.mark.parametrize("name", ["grid", "tsp", "bridge", "snake"])
def test_scenario_note_clears_when_controls_change(name):
    lab = getattr(aco.labs, name)(**({"size": 4} if name == "snake" else {}))
    scenario, (note, _) = next(iter(lab.scenarios.items()))
    for change, shown in (({"seed": 9}, True), ({"alpha": 3}, False)):
        lab.scenario(scenario)
        lab.set(**change)
        assert lab.result
        assert (html.escape(note) in lab.status.value) == shown


def test_edit_applies_at_playback_position_and_can_be_undone():
    lab = aco.labs.grid("open_field")
    first = lab.result.problem.world
    lab.scrubber.value = 40
    send_stroke(lab, first.start, (9, 2))
    moved = lab.result
    lab.scrubber.value = 10
    send_stroke(lab, first.start, (5, 5))
    assert [world.start for world in lab.editor.timeline.values()] == [first.start, (5, 5), (9, 2)]
    assert list(lab.run.parameters["world"]) == [0, 10, 40]
    lab.editor.undo()
    assert_results_equal(lab.result, moved)
    lab.editor.undo()
    assert (lab.result.problem.world, lab.values["iterations"]) == (first, 60)
    assert not any("✎" in label for label in lab.controls["world"].options)


def test_clear_can_be_undone():
    lab = aco.labs.grid()
    send_stroke(lab, (3, 2), (3, 5))
    drawn = lab.result.problem.world
    lab.view.clear_walls()
    assert not lab.world.walls.any()
    lab.editor.undo()
    assert lab.result.problem.world is drawn


PIN_EVENT = threading.Event()


def late_failing_rule(tau, gen):
    PIN_EVENT.wait(120)
    return tau if gen.iteration < 20 else None


def test_pinned_run_failure_does_not_affect_current_run():
    lab = aco.labs.grid("open_field", rule=late_failing_rule)
    lab.pin.value = True
    lab.set(iterations=3)
    PIN_EVENT.set()
    assert len(lab.result.history) == 3
    assert lab.error.startswith("In the pinned run")
    assert "run" in lab.canvas.scene and "pinned" not in lab.canvas.scene


def test_stateful_rule_is_reproducible():
    calls = []

    def stateful_rule(tau, gen):
        calls.append(1)
        return (1 - gen.rho) * tau + gen.deposit(len(calls) / gen.costs)

    lab = aco.labs.grid(rule=stateful_rule, iterations=5)
    first = lab.result
    lab.set(seed=1)
    lab.set(seed=0)
    assert_results_equal(lab.result, first)


def test_figure_titles_identify_runs():
    lab = aco.labs.grid(seed=3, iterations=2)
    lab.pin.value = True
    lab.set(preset="classic", seed=4)
    send_stroke(lab, (3, 2), (3, 5))
    pinned, current = (part.get_suptitle() for part in lab.figure().subfigs)
    assert pinned.startswith("Pinned: rooms, seed 3: preset classroom")
    assert current.startswith("Now: rooms (edited), seed 4: preset classic")
    (chart, *_) = (ax for ax in lab.figure().axes if ax.get_xlabel() == "iteration")
    assert not (chart.get_xticks() % 1).any()


def test_nearby_cities_are_exported_in_order_with_separate_labels():
    coordinates = np.random.default_rng(0).normal((51.5, -0.1), 0.002, (25, 2))
    coordinates[0] += 0.1
    names = [f"Place with a name, {k}" for k in range(25)]
    lab = aco.labs.tsp(aco.tsp.Cities(coordinates, names=names, metric="great_circle"))
    table = pd.read_csv(io.BytesIO(lab.export("order.csv")))
    route = lab.result.route
    rotations = [[names[city] for city in np.roll(route, k)] for k in range(25)]
    assert table["name"].tolist() in [rotation + rotation[:1] for rotation in rotations]
    assert table["leg (km)"].sum() == pytest.approx(lab.result.cost)
    figure = lab.figure()
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) == 25
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_parameter_map_matches_sweep_and_is_cached():
    lab = aco.labs.tsp(XY, iterations=2, ants=3, parameter_map=("alpha", "rho"))
    wait_until(lambda: sum(map(len, lab.view.parameter_map.costs.values())) == 81 * 5)
    costs = lab.view.parameter_map.costs
    table = aco.sweep(lab.result.problem, 5, alpha=3, beta=2, rho=0.01, ants=3, iterations=2)
    assert costs[7, 1] == table["cost"].tolist()
    lab.set(alpha=2, seed=5)
    wait_until(lambda: lab.canvas.parameter_map["marker"][0] == 6)
    assert lab.view.parameter_map.costs is costs
    lab.set(beta=1)
    wait_until(lambda: lab.view.parameter_map.costs is not costs)
    lab.close()


MAP_STARTED = threading.Event()


def slow_in_map_rule(tau, gen):
    """Slow in the map's runs, none of which has this ρ."""
    if gen.rho != 0.123:
        MAP_STARTED.set()
        time.sleep(0.01)
    return tau


def test_parameter_map_is_cancelled_mid_run():
    lab = aco.labs.tsp(XY, rule=slow_in_map_rule, rho=0.123, ants=1, iterations=3000)
    lab.set(parameter_map=("alpha", "rho"))
    wait_until(MAP_STARTED.is_set)
    first = lab.view.parameter_map.costs
    lab.set(iterations=1, parameter_map=())
    assert len(lab.result.history) == 1
    assert not any(first.values())


@pytest.mark.parametrize(
    ("name", "summarize"),
    [
        ("grid", lambda result: result.history["mean"].tolist()),
        ("tsp", lambda result: result.history["mean"].tolist()),
        ("bridge", lambda crossings: crossings.share),
        ("snake", lambda game: game.steps),
    ],
)
def test_lab_saved_by_0_2_0_is_restored(name, summarize):
    saved = json.loads(Path(__file__).with_name("saved_by_0_2_0.json").read_text("utf-8"))[name]
    button_args = re.search('data-commandlinker-args="(.*?)"', saved["output"]["text/html"])[1]
    names = {}
    exec(json.loads(html.unescape(button_args))["args"]["text"], names)
    assert summarize(names["restored"].result) == pytest.approx(saved["expected"])
    if name == "grid":
        assert list(names["restored"].editor.timeline) == [0, 3]


def test_methods_of_other_labs_raise():
    lab = aco.labs.bridge()
    for call in (lambda: lab.world, lab.visits, lambda: lab.inspect(0)):
        with pytest.raises(AttributeError, match="the bridge lab has no"):
            call()
