"""Plots of problems and of the double bridge, GIFs, and behaviour that all plots share."""

import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import aco
from aco import plot
from aco.plot.gif import write_gif

INVALID_MATHTEXT = r"$\nonsense{$"  # drawing it raises unless it is escaped
# seaborn imports ipywidgets, whose version 7 warns on import.
pytestmark = pytest.mark.filterwarnings("error", "ignore:Parsing dates:DeprecationWarning")


def render_plot(function, *args, **kwargs):
    """Render a plot on new Axes, asserting that it returns them and leaves rcParams unchanged."""
    rc_before = dict(matplotlib.rcParams.items())
    figure = Figure(dpi=30)
    ax = figure.add_subplot()
    assert function(*args, ax=ax, **kwargs) is ax
    FigureCanvasAgg(figure).draw()
    assert dict(matplotlib.rcParams.items()) == rc_before
    return ax


def get_lines_by_label(ax):
    return {line.get_label(): line for line in ax.lines}


def get_cells(line):
    return [(row, column) for column, row in line.get_xydata()]


@pytest.fixture(scope="module")
def grid_problem():
    world = aco.grid.load("u_trap").replace(name=INVALID_MATHTEXT)
    return aco.grid.problem(world, preset="classic")


@pytest.fixture(scope="module")
def grid_result(grid_problem):
    return aco.solve(grid_problem, iterations=8, seed=0, record=True)


@pytest.fixture(scope="module")
def tour_result():
    xy = np.random.default_rng(0).random((6, 2))
    cities = aco.tsp.Cities(xy, names=[INVALID_MATHTEXT, *"abcde"], name=INVALID_MATHTEXT)
    problem = aco.tsp.problem(cities, local_search=False)
    return aco.solve(problem, "as", iterations=5, seed=0, record=True)


def test_grid_pheromone_shows_heatmap_and_best_route(grid_result):
    problem = grid_result.problem
    generation = grid_result.generation(3)
    ax = render_plot(plot.pheromone, grid_result, 3)
    actual = ax.images[0].get_array()
    assert (actual.mask == problem.world.walls).all()
    assert (actual == problem.heat(generation.pheromone)).all()
    assert ax.images[0].colorbar
    assert ax.get_title().startswith("Iteration 3: best")
    assert get_cells(ax.lines[-1]) == generation.route
    assert get_cells(get_lines_by_label(ax)["food"]) == [problem.goal]


def test_tour_pheromone_shows_strongest_edge_and_best_tour(tour_result):
    problem = tour_result.problem
    route = tour_result.route
    xy = problem.cities.xy
    ax = render_plot(plot.pheromone, tour_result)
    assert (ax.lines[-1].get_xydata() == xy[[*route, route[0]]]).all()
    widest_vertices = ax.collections[0].get_paths()[-1].vertices
    assert np.isin(xy[problem.edges[tour_result.pheromone.argmax()]], widest_vertices).all()


def test_open_tour_does_not_return_to_first_city(tour_result):
    ax = render_plot(plot.world, tour_result.problem.replace(closed=False), range(6))
    assert len(ax.lines[-1].get_xdata()) == 6


def test_routes_marks_end_of_each_incomplete_route(grid_result):
    generation = grid_result.generation(1)
    expected = [route[-1] for route in generation.routes if route[-1] != grid_result.problem.goal]
    lines = get_lines_by_label(render_plot(plot.routes, grid_result, 1))
    assert get_cells(lines[f"{50 - generation.arrived} died"]) == expected


@pytest.mark.parametrize("name", ["world", "pheromone", "routes", "convergence", "stagnation"])
def test_plots_accept_degenerate_results(name, grid_problem, tour_result):
    infeasible = aco.solve(grid_problem, ants=1, iterations=1, beta=0, rho=1, seed=1)
    assert infeasible.cost == np.inf
    world = aco.grid.Map(np.zeros((3, 3)), (0, 0), (0, 0), terrain=np.eye(3) + 1)
    start_is_goal = aco.solve(aco.grid.problem(world, preset="classic"), iterations=2)
    cities = aco.tsp.Cities([[0, 0]])
    single_city = aco.solve(aco.tsp.problem(cities, local_search=False), iterations=2)
    for result in (infeasible, start_is_goal, single_city, tour_result):
        assert render_plot(getattr(plot, name), result).has_data()


def test_axis_and_color_limits_without_feasible_solution(grid_problem):
    result = aco.solve(grid_problem.replace(cost=lambda cells: np.inf), ants=1, iterations=30)
    assert render_plot(plot.convergence, result).get_xlim() == pytest.approx((0, 30), abs=2)
    image = render_plot(plot.pheromone, result).images[0]
    assert image.norm(result.pheromone).max() == 0  # uniform pheromone is pale


def test_snapshots_share_one_color_scale(grid_result):
    panels = plot.snapshots(grid_result, [1, 8], ax=Figure().subplots(1, 2))
    tau = np.array([grid_result.generation(iteration).pheromone for iteration in (1, 8)])
    expected = plot.theme.normalize_pheromone(tau.ravel())
    assert all(np.allclose(ax.images[0].norm(tau.ravel()), expected) for ax in panels)
    with pytest.raises(ValueError, match="record=True"):
        plot.snapshots(aco.solve(grid_result.problem, iterations=2), [1, 2])


def test_routes_on_shared_axes_get_distinct_colors_and_labels(grid_result):
    problem = grid_result.problem
    ax = render_plot(plot.world, grid_result)
    plot.world(problem, problem.optimal_route, ax=ax)
    plot.world(grid_result, label=INVALID_MATHTEXT, color="red", cell_lines=True, ax=ax)
    ax.figure.canvas.draw()
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == [
        "nest",
        "food",
        "route 1",
        "route 2",
        plot.theme.format_literal(INVALID_MATHTEXT),
    ]
    assert [line.get_color() for line in ax.lines[2::3]] == [*plot.theme.RUNS[:2], "red"]
    cell_counts = [len(collection.get_segments()) - 1 for collection in ax.collections]
    assert tuple(cell_counts) == problem.world.shape


@pytest.mark.parametrize("outlier", [0.1, 30])
def test_city_labels_do_not_overlap(outlier):
    xy = np.vstack([np.random.default_rng(0).random((24, 2)), [outlier, outlier]])
    cities = aco.tsp.Cities(xy, names=[f"Market Street {number}" for number in range(25)])
    figure = Figure((6.4, 4.2), layout="constrained")
    ax = plot.world(cities, ax=figure.add_subplot())
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 25
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def choose_columns(ant, values):
    """Sum the values of six choices. A solution that starts in column 0 is infeasible."""
    columns = [ant.choose(row, np.ones(len(values), bool)) for row in range(6)]
    return values[columns].sum() if columns[0] else -np.inf


def test_plots_accept_custom_problem(tmp_path):
    values = np.array([1.0, 2, 4, 10])
    problem = aco.custom.problem(
        choose_columns, (6, 4), (values,), maximize=True, compiled=False, optimum=60
    )
    result = aco.solve(problem, ants=10, iterations=5, seed=0, record=True)
    ax = render_plot(plot.pheromone, result)
    assert (ax.images[0].get_array() == result.pheromone).all()
    assert list(ax.lines[0].get_xdata()) == result.route
    assert list(render_plot(plot.world, result).lines[0].get_ydata()) == result.route
    curves = get_lines_by_label(render_plot(plot.convergence, result))
    assert list(curves["best so far"].get_ydata()) == list(result.history["best"])
    failure_count = 10 - result.generation(1).arrived
    assert f"{failure_count} died" in get_lines_by_label(render_plot(plot.routes, result, 1))
    assert render_plot(plot.stagnation, result).has_data()
    assert len(plot.snapshots(result, [1, 5], ax=Figure().subplots(1, 2))) == 2
    with Image.open(plot.animate(result, tmp_path / "run.gif", width=200)) as image:
        assert image.n_frames == 5
    with_draw = problem.replace(draw=lambda ax, route, values: ax.bar(range(6), values[route]))
    bars = render_plot(plot.world, with_draw, result.route).containers[0]
    assert sum(bars.datavalues) == result.cost
    assert not render_plot(plot.world, with_draw).has_data()


def test_world_rejects_unsupported_subject():
    with pytest.raises(TypeError, match=r"subject must be .* not a str"):
        plot.world("u_trap", ax=Figure().add_subplot())


def test_equal_branches_are_labelled_lower_and_upper():
    ax = render_plot(plot.traffic, aco.bridge.simulate(1))
    assert list(get_lines_by_label(ax)) == ["lower branch", "upper branch"]


def test_bridge_plots_show_traffic_and_ants():
    run = aco.bridge.simulate(late=100, seed=0)
    curves = get_lines_by_label(render_plot(plot.traffic, run))
    assert (curves["short branch"].get_ydata() == run.traffic()).all()
    ant_counts = [len(line.get_xdata()) for line in render_plot(plot.bridge, run, 60).lines[1:4:2]]
    assert ant_counts == [0, 40]  # one ant per second, and 40 seconds to cross


def test_animate_writes_every_nth_iteration(grid_result, tour_result, tmp_path):
    for result, frame_count in ((grid_result, 4), (tour_result, 3)):
        with Image.open(plot.animate(result, tmp_path / "run.gif", every=3, width=280)) as image:
            assert (image.n_frames, image.width, image.info["duration"]) == (frame_count, 280, 100)


def test_write_gif_is_atomic(tmp_path):
    def generate_frames():
        yield Image.new("P", (4, 4))
        raise KeyboardInterrupt

    path = tmp_path / "old.gif"
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="every="):
        write_gif(path, generate_frames(), 10**4, (1000, 1000))
    with pytest.raises(KeyboardInterrupt):
        write_gif(path, generate_frames(), 2, (4, 4))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_libraries_are_imported_lazily():
    script = """
import sys, aco.plot.theme, aco.experiments
assert not {"matplotlib", "pandas", "joblib"} & set(sys.modules)
from matplotlib.figure import Figure
result = aco.solve(aco.grid.problem(aco.grid.load("maze"), preset="classroom"), iterations=2)
for plot in aco.plot.convergence, aco.plot.pheromone, aco.plot.routes:
    plot(result, ax=Figure().add_subplot())
assert not {"matplotlib.pyplot", "seaborn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


def test_tours_share_axes_and_user_ticks_are_preserved():
    result = aco.solve(aco.tsp.problem("random30", local_search=False), iterations=2, seed=0)
    left, right = Figure().subplots(1, 2)
    for _ in range(2):
        plot.world(result, ax=left)
    assert [text.get_text() for text in left.get_legend().texts] == ["route 1", "route 2"]
    right.set_xticks([1, 2])
    assert list(plot.convergence(result, ax=right).get_xticks()) == [1, 2]
