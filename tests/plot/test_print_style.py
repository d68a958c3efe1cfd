"""What a printed figure needs of every plot: rcParams, line styles, fonts and algorithm names."""

import io
import pickle
from functools import cache

import matplotlib
import matplotlib.pyplot as plt
import pytest
from cycler import cycler
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import aco
from aco import plot
from aco.plot import theme
from tests.plot.sweep_helpers import draw_plot

SERIES_PLOTS = ["convergence", "bands", "stagnation", "time_to_target", "sensitivity", "world"]
COLONY_PLOTS = [*SERIES_PLOTS, "heatmap", "distribution", "pheromone", "routes"]
COLONY_PLOTS += ["snapshots", "pheromone_matrix"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@cache
def make_arguments(focused=False):
    """Return the first argument of each plot, by name."""
    problem = aco.tsp.problem("random30", local_search=focused, focused=focused)
    result = aco.solve(problem, ants=3, iterations=3, seed=0, record=True)
    table, history = aco.sweep(problem, 2, beta=[1, 2], ants=3, iterations=3, history=True)
    return (
        dict.fromkeys(COLONY_PLOTS, result)
        | dict.fromkeys(["bands", "time_to_target"], history.query("beta == 1"))
        | dict.fromkeys(["heatmap", "sensitivity", "distribution"], table)
        | dict.fromkeys(["bridge", "traffic"], aco.bridge.simulate(seed=0))
        | dict.fromkeys(["position", "scores"], aco.snake.play(size=4, player="cycle", seed=0))
    )


def create_plot_figure(name, focused=False):
    axes = getattr(plot, name)(make_arguments(focused)[name])
    return (axes[0] if isinstance(axes, list) else axes).figure


def draw_series(name, count, **options):
    ax = Figure().subplots()
    for _ in range(count):
        getattr(plot, name)(make_arguments()[name], ax=ax, **options)
    return theme.get_series_lines(ax)


@pytest.mark.parametrize("name", [*COLONY_PLOTS, "bridge", "traffic", "position", "scores"])
def test_plot_follows_rc_params_and_embeds_no_type3_font(name):
    with matplotlib.rc_context({"figure.figsize": (5, 3), "font.size": 5, "font.family": "serif"}):
        before = dict(matplotlib.rcParams.items())
        figure = create_plot_figure(name)
        file = io.BytesIO()
        figure.savefig(file, format="pdf")
        texts = [text for text in figure.findobj(Text) if text.get_text()]
        assert dict(matplotlib.rcParams.items()) | {"backend": ""} == before | {"backend": ""}
    assert tuple(figure.get_size_inches()) == (5, 3)
    assert max(text.get_fontsize() for text in texts) <= 6  # a title is 1.2 times font.size
    assert {text.get_fontfamily()[0] for text in texts} == {"serif"}
    assert b"/Type3" not in file.getvalue() and b"/FontFile2" in file.getvalue()


def test_truetype_fonts_apply_to_subfigures_and_pickled_figures(tmp_path):
    figure = Figure()
    plot.convergence(make_arguments()["convergence"], ax=figure.subfigures(1, 2)[0].subplots())
    restored = pickle.loads(pickle.dumps(figure))
    restored.savefig(tmp_path / "figure.pdf")
    restored.savefig(tmp_path / "figure.eps")
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontType 42" in (tmp_path / "figure.eps").read_bytes()


def test_multipage_pdf_is_written_as_without_the_override():
    figure = draw_plot(plot.convergence, make_arguments()["convergence"]).figure
    files = [io.BytesIO(), io.BytesIO()]
    for file in files:
        with PdfPages(file, metadata={"CreationDate": None}) as pages:
            pages.savefig(figure)
        vars(figure).pop("savefig", None)
    assert files[0].getvalue() == files[1].getvalue()


@pytest.mark.parametrize("name", [*SERIES_PLOTS, "scores"])
def test_series_follow_line_cycle(name):
    cycle = cycler(color=["r", "k"], linestyle=[":", "-."], marker=["s", "^"], linewidth=[2, 2])
    with matplotlib.rc_context({"axes.prop_cycle": cycle}):
        lines = draw_series(name, 2)
    assert [(line.get_color(), line.get_linestyle()) for line in lines] == [("r", ":"), ("k", "-.")]


@pytest.mark.parametrize("name", SERIES_PLOTS)
def test_series_differ_in_greyscale_and_from_optimum(name):
    lines = draw_series(name, 8)
    assert len({str(line._unscaled_dash_pattern) for line in lines}) == 8
    assert to_hex(theme.OPTIMUM) not in {to_hex(line.get_color()) for line in lines}
    assert [line.get_linestyle() for line in draw_series(name, 2, linestyle=":")] == [":", ":"]


@pytest.mark.parametrize("name", COLONY_PLOTS)
@pytest.mark.parametrize("focused", [False, True])
def test_plot_names_algorithm_other_than_aco(name, focused):
    text = " ".join(text.get_text() for text in create_plot_figure(name, focused).findobj(Text))
    assert ("iterated local search" in text) == focused
    assert "ACO" not in text


@pytest.mark.parametrize(("name", "prefix"), [("convergence", "run"), ("world", "route")])
def test_numbered_series_keep_algorithm_name(name, prefix):
    ax = draw_plot(getattr(plot, name), make_arguments(focused=True)[name])
    getattr(plot, name)(make_arguments()[name], ax=ax)
    labels = [line.get_label() for line in theme.get_series_lines(ax)]
    assert labels == [f"{prefix} 1 (iterated local search)", f"{prefix} 2"]
