"""What the colony, tour and `explore` views show, edit and export."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

import aco
from aco.labs.views import bridge
from aco.labs.widgets.canvas import quantize_pheromone
from aco.labs.widgets.controls import COLONY_SLIDERS, make_sliders, parse_number

XY = np.random.default_rng(0).random((120, 2)) * 100
STROKE_IDS = itertools.count()


def run_copied_code(lab):
    names = {}
    exec(lab.code.split("aco.plot")[0], names)
    return names["result"]


@pytest.mark.parametrize("make_lab", [aco.labs.grid, aco.labs.tsp])
def test_branching_factor_follows_sliders(make_lab):
    lab = make_lab(diagnostics=True, iterations=8)
    curves = []
    for rho in (0.2, 0.9):
        lab.set(rho=rho)
        expected = run_copied_code(lab).history["branching_factor"].tolist()
        assert lab.result.history["branching_factor"].tolist() == expected
        curves.append(lab.run.make_scene()["curves"]["branching"].tolist())
        assert curves[-1] == expected
    assert curves[0] != curves[1]
    assert lab.figure().axes[-1].lines[0].get_ydata().tolist() == expected
    route = lab.result.route
    lab.controls["diagnostics"].value = False
    assert lab.result.route == route
    assert "branching" not in lab.run.make_scene()["curves"]
    assert "diagnostics" not in lab.code
    with pytest.raises(ValueError, match="diagnostics"):
        lab.set(diagnostics="yes")


@pytest.mark.parametrize(
    ("problem_options", "options", "label"),
    [
        ({}, {}, "iterated 3-opt"),
        ({}, {"rule": "mmas"}, "3-opt"),
        ({"local_search": "2-opt"}, {}, "2-opt"),
        ({"focused": True}, {"rule": "as"}, "iterated 3-opt"),
        ({"focused": False}, {}, "3-opt"),
    ],
)
def test_tour_lab_names_algorithm_of_solve(problem_options, options, label):
    problem = aco.tsp.problem(XY, **problem_options)
    options |= {"beta": 2, "rho": 0.2, "ants": 3, "iterations": 3, "seed": 0}
    expected = aco.solve(problem, **options)
    lab = aco.labs.explore(problem, **options)
    assert lab.controls["local_search"].label == label
    for actual in lab.result, run_copied_code(lab):
        assert (actual.algorithm, actual.route) == (expected.algorithm, expected.route)
    is_iterated = "iterated" in label
    assert ("iterated" in lab.run.make_scene()["algorithm"]) == is_iterated
    assert ("iterated local search" in lab.figure().axes[1].get_title()) == is_iterated
    for value, algorithm in ("2-opt", "ACO"), ("iterated", "iterated local search"):
        lab.set(local_search=value)
        assert lab.result.algorithm == run_copied_code(lab).algorithm == algorithm


def test_grid_lab_names_large_neighbourhood_search():
    lab = aco.labs.grid(preset="best", iterations=2)
    assert lab.result.algorithm == "large-neighbourhood search"
    assert lab.run.make_scene()["algorithm"] == lab.result.algorithm


@pytest.mark.parametrize(("text", "expected"), [("20%", 0.2), (" 0,7 % ", 0.007), ("100%", 1)])
def test_percentage_is_parsed(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("text", ["", "%", "two", "2%%"])
def test_invalid_number_message_gives_examples(text):
    with pytest.raises(ValueError, match="expected a number, such as"):
        parse_number(text)


def make_named_lab():
    names = ["Hull", "Leeds", "York", "Selby", "Ripon"]
    return aco.labs.tsp(aco.tsp.Cities(XY[:5], names=names), iterations=2)


def click_board(lab, frame, city, point=(0.5, 0.5)):
    """Click as a browser does that still shows `frame`."""
    lab.editor.handle_pointer([[*point, city, frame["cities_id"]]], next(STROKE_IDS))


def get_frame(lab):
    return lab.view.make_frame(lab.wait_for_run().record, 1)


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize(("clicked", "expected"), [([1, 1], [0, 2, 3, 4]), ([1, 3], [0, 2, 4])])
def test_clicks_on_outdated_frame_remove_clicked_cities(has_names, clicked, expected):
    lab = make_named_lab() if has_names else aco.labs.tsp(XY[:5], iterations=2)
    frame = get_frame(lab)
    for city in clicked:
        click_board(lab, frame, city)
    assert np.array_equal(lab.world.xy, XY[expected])


def test_drag_on_outdated_frame_moves_dragged_city():
    lab = make_named_lab()
    frame = get_frame(lab)
    click_board(lab, frame, 1)
    points = [[0.1, 0.1, 2, frame["cities_id"]], [*frame["xy"][1], None, frame["cities_id"]]]
    lab.editor.handle_pointer(points, next(STROKE_IDS))
    assert lab.world.names == ("Hull", "York", "Selby", "Ripon")
    assert np.allclose(lab.world.xy, XY[[0, 1, 3, 4]])


def test_click_on_deselected_cities_is_ignored():
    lab = make_named_lab()
    frame = get_frame(lab)
    lab.set(world="random30")
    for city in (None, 1):
        click_board(lab, frame, city)
    assert (lab.world.name, len(lab.world)) == ("random30", 30)
    assert get_frame(lab)["viewport"] != frame["viewport"]


def test_added_cities_have_unique_names_and_keep_viewport():
    lab = make_named_lab()
    frame = get_frame(lab)
    click_board(lab, frame, None, (0.3, 0.3))
    click_board(lab, frame, 0)
    click_board(lab, frame, None, (0.6, 0.6))
    assert lab.world.names[-2:] == ("new 5", "new 6")
    assert get_frame(lab)["viewport"] == frame["viewport"]


@pytest.mark.parametrize(("options", "first"), [({}, "0"), ({"start": 7}, "7")])
def test_round_trip_starts_at_first_city(options, first):
    lab = aco.labs.tsp(XY[:12], iterations=3, **options)
    visits = lab.visits()
    assert visits["name"].iloc[[0, -1]].tolist() == [first, first]
    assert visits.iloc[-1, -1] == pytest.approx(lab.result.cost)


def choose_column(ant):
    return 1.0 + ant.choose(0, np.ones(60, np.bool_))


def test_inspector_identifies_chosen_move():
    lab = aco.labs.explore(aco.custom.problem(choose_column, (1, 60), compiled=False), iterations=2)
    lab.inspect(0)
    inspector = lab.view.make_frame(lab.run.record, 2)["inspector"]
    assert inspector["moves"][inspector["chosen"]] == str(lab.result.route[0])


def draw_with_error(ax, route):
    ax.plot(route, colour="red")


def test_draw_error_names_line():
    problem = aco.custom.problem(choose_column, (1, 60), compiled=False, draw=draw_with_error)
    lab = aco.labs.explore(problem, iterations=2)
    assert lab.result
    line_number = draw_with_error.__code__.co_firstlineno + 1
    assert f"draw failed at line {line_number}, `ax.plot(route, colour=" in lab.status.value
    with pytest.raises(ValueError, match=f"line {line_number}.*AttributeError"):
        lab.figure()


@pytest.mark.parametrize("specs", [COLONY_SLIDERS, bridge.SLIDERS])
def test_sliders_never_have_empty_range(specs):
    for slider in make_sliders(specs).values():
        for value in slider.stops[0], slider.stops[-1]:
            slider.value = value
            assert slider.get_state()["min"] < slider.get_state()["max"]


@pytest.mark.parametrize("make_lab", [aco.labs.grid, aco.labs.tsp])
def test_saved_figure_has_colour_scale_of_canvas(make_lab):
    lab = make_lab(alpha=0.25, rho=0.004, iterations=20)
    tau = lab.result.pheromone
    ax = lab.figure().axes[0]
    norm = [*ax.images, *ax.collections][-1].norm
    assert np.allclose(255 * norm(tau), quantize_pheromone(tau), atol=1.01)


def read_export(lab, file_name):
    return pd.read_csv(io.BytesIO(lab.export(file_name)))


@pytest.mark.parametrize(
    ("is_playing", "position", "iteration"),
    [(True, 0, 30), (True, 2, 30), (False, 0, 1), (False, 2, 2)],
)
def test_order_export_agrees_with_history(is_playing, position, iteration):
    lab = aco.labs.tsp(XY[:30], iterations=30)
    best_costs = lab.result.history["best"]
    lab.play.value = is_playing
    lab.scrubber.value = position
    order = read_export(lab, "order.csv")
    assert order["name"].iloc[[0, -1]].tolist() == [0, 0]
    assert order.iloc[-1, -1] == pytest.approx(best_costs.iloc[iteration - 1])
    assert order.iloc[-1, -1] == pytest.approx(read_export(lab, "history.csv")["best"].iloc[-1])


def test_snake_and_bridge_exports_end_at_paused_position():
    snake = aco.labs.snake(5, "cycle")
    meals = snake.result.meals
    assert read_export(snake, "history.csv")["step"].tolist() == meals  # it is playing
    snake.play.value = False
    snake.scrubber.value = meals[3]
    assert read_export(snake, "history.csv")["step"].tolist() == meals[:4]
    lab = aco.labs.bridge(ants=50)
    assert len(read_export(lab, "history.csv")) == 50
    lab.scrubber.value = 9
    assert len(read_export(lab, "history.csv")) == 10
