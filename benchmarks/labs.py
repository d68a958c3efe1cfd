"""The labs in real JupyterLab: slider to pixels, the parameter map, the first lab, and memory."""

import secrets
import statistics
import tempfile
import time

from benchmarks.common import make_parser, print_table
from tests.support.jupyter import CHROMIUM, launch_jupyterlab

# The same run as each lab's, drawn the usual way: a new seaborn figure for each move.
COLONY_BASELINE = """
from aco.labs.views.colony import get_colony_arguments
problem = lab.result.problem.replace({options})
def draw(value, left, right):
    result = aco.solve(problem, **get_colony_arguments(lab.values) | {{"alpha": value}})
    sns.heatmap({table}(result.pheromone), ax=left)
    sns.lineplot(result.history, x="iteration", y="best", ax=right)
"""
BASELINES = {
    "grid": COLONY_BASELINE.format(options="trace=False", table="problem.heat"),
    "tsp": COLONY_BASELINE.format(options="", table="problem.matrix"),
    "explore": COLONY_BASELINE.format(options="", table="np.array"),
    "bridge": """
def draw(value, left, right):
    history = aco.bridge.simulate(alpha=value, seed=lab.values["seed"]).history
    sns.lineplot(history, x="time", y="tau_short", ax=left, estimator=None)
    sns.lineplot(history, x="time", y="traffic", ax=right, estimator=None)
""",
    "snake": """
def draw(value, left, right):
    game = aco.snake.play(alpha=value, seed=lab.values["seed"])
    sns.heatmap(np.histogram2d(*np.transpose(game.heads), bins=15)[0], ax=left)
    sns.lineplot(np.transpose(game.foods)[0], ax=right)
""",
}
CUSTOM_PROBLEM = """
import numpy as np
def construct_tour(ant, distance):
    unvisited = np.arange(len(distance)) > 0
    current_city = 0
    total = 0.0
    while unvisited.any():
        next_city = ant.choose(current_city, unvisited)
        unvisited[next_city] = False
        total += distance[current_city, next_city]
        current_city = next_city
    return total + distance[current_city, 0]
def make_problem(count):
    xy = np.random.default_rng(0).random((count, 2))
    distance = np.hypot(*(xy[:, None] - xy).T)
    return aco.custom.problem(construct_tour, (count, count), distance, 1 / (distance + 1e-3))
"""
# Each lab's arguments at its usual size, and with ten times its cells, cities or trails.
SIZES = {
    "grid": ["", "aco.grid.generate('rooms', (73, 98), seed=0),"],
    "tsp": ["", "np.random.default_rng(0).random((500, 2)),"],
    "explore": ["make_problem(30), iterations=100,", "make_problem(95), iterations=100,"],
    "bridge": ["", "ants=10_000,"],
    "snake": ["", "48,"],
}
INTERACT = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np, seaborn as sns
@ipywidgets.interact(alpha=ipywidgets.FloatSlider(lab.controls["alpha"].value, max=20, step=0.1))
def redraw(alpha):
    draw(alpha, *plt.subplots(1, 2, figsize=(10, 4))[1])
    plt.show()
"""
# Press a key on a slider, and count milliseconds to the first frame that has new pixels.
TIME_KEY_PRESS = """async (handle, {key, lab, finished}) => {
    const stage = document.querySelector(".aco-view").stage;
    const image = () => document.querySelector(".widget-interact img");
    const getContent = () => (lab ? stage.drawn.state.run : image()?.complete && image().src);
    const before = getContent();
    const start_time = performance.now();
    handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    do {
        await new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
        if (performance.now() > start_time + 30000) throw new Error("the picture never changed");
    } while (!getContent()
        || getContent() === before || (lab && finished && !getContent().finished));
    return performance.now() - start_time;
}"""
COUNT_FRAMES = """async (view, seconds) => {
    const {stage} = view, {draw} = stage;
    let frames = 0;
    stage.draw = () => { frames++; draw.call(stage); };
    await new Promise((done) => setTimeout(done, 1000 * seconds));
    delete stage.draw;
    return frames / seconds;
}"""
# Choose two parameters, and count milliseconds until every cell of the map has its colour.
TIME_PARAMETER_MAP = """async (menu) => {
    const {stage} = document.querySelector(".aco-view");
    const start_time = performance.now();
    menu.selectedIndex = 1;
    menu.dispatchEvent(new Event("change", {bubbles: true}));
    do await new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
    while (!(stage.drawn.state.parameterMap.cells?.length >= 9 * 4));
    return performance.now() - start_time;
}"""
KEYS = ("ArrowRight", "ArrowLeft")


def measure_latency(notebook, handle, move_count: int, lab: bool, finished: bool = True) -> float:
    times = []
    for move in range(move_count + 1):
        times.append(
            handle.evaluate(
                TIME_KEY_PRESS, {"key": KEYS[move % 2], "lab": lab, "finished": finished}
            )
        )
        notebook.execute("lab.view.kind == 'snake' and lab.values['size'] > 15 or lab.result")
        notebook.wait_until_idle()
    return statistics.median(times[1:])


def measure_memory(notebook) -> tuple[float, float]:
    """Megabytes in the kernel's process, and in the page's heap and buffers."""
    browser = notebook.page.context.new_cdp_session(notebook.page)
    browser.send("HeapProfiler.collectGarbage")
    heap = browser.send("Runtime.getHeapUsage")
    kernel = notebook.evaluate("__import__('psutil').Process().memory_info().rss")
    return kernel / 2**20, (heap["usedSize"] + heap.get("backingStorageSize", 0)) / 2**20


def measure_memory_growth(notebook, move_count: int) -> list[dict]:
    rows = []
    handle = notebook.find_slider("α")
    for done in (move_count // 5, move_count // 5 + move_count):
        for move in range(done - sum(row["slider moves"] for row in rows)):
            handle.evaluate(TIME_KEY_PRESS, {"key": KEYS[move % 2], "lab": True, "finished": True})
        kernel, page = measure_memory(notebook)
        rows.append({"slider moves": done, "kernel MB": kernel, "page MB": page})
    return rows


def measure_first_lab(jupyter, cache: str, state: str) -> dict:
    cell = f"import os; os.environ['NUMBA_CACHE_DIR'] = {cache!r}\nimport aco\naco.labs.grid()"
    with jupyter.open([cell]) as notebook:
        start_time = time.perf_counter()
        notebook.run_command("notebook:run-all-cells")
        notebook.page.wait_for_function("document.querySelector('.aco-view')?.stage?.drawn")
        appeared = time.perf_counter() - start_time
        compiling = "Compiling" in notebook.page.inner_text(".aco-lab")
        notebook.page.wait_for_function(
            "document.querySelector('.aco-view').stage.drawn.state.run?.finished"
        )
        drawn = time.perf_counter() - start_time
    return {
        "cache": state,
        "lab on show, s": appeared,
        "says compiling": compiling,
        "run drawn, s": drawn,
    }


def run_cell(notebook, code: str) -> None:
    """Run this in the notebook's one cell."""
    write = (
        "(code) => jupyterapp.shell.currentWidget.model.cells.get(0).sharedModel.setSource(code)"
    )
    notebook.page.evaluate(write, code.replace("SEED", str(secrets.randbelow(10**6))))
    notebook.run_all()
    failures = notebook.page.locator("[data-mime-type='application/vnd.jupyter.error']")
    assert not failures.count(), failures.all_inner_texts()


def measure_lab(notebook, name: str, move_count: int) -> dict:
    """Measure the displayed lab, also while its parameter map runs if it has one."""
    # A game streams, so its first pixels count; for the others, the finished run's.
    row = {
        "lab ms": measure_latency(
            notebook, notebook.find_slider("α"), move_count, True, name != "snake"
        )
    }
    if (menu := notebook.find_lab().get_by_label("parameter map")).count():
        row["first full map ms"] = menu.evaluate(TIME_PARAMETER_MAP)
        row["lab ms as the map fills"] = measure_latency(
            notebook, notebook.find_slider("α"), 2, True
        )
        menu.select_option(index=0)
    return row


def main() -> None:
    quick = make_parser(__doc__).parse_args().quick
    if not CHROMIUM:
        return print("Left out the labs: there is no Chromium.")
    move_count = 4 if quick else 8
    rows = []
    large_rows = []
    with launch_jupyterlab() as jupyter:
        with jupyter.open([""], height=1300) as notebook:
            notebook.execute(f"import aco\n{CUSTOM_PROBLEM}")
            for name in ["grid"] if quick else SIZES:
                default_code, large_code = (
                    f"lab = aco.labs.{name}({size_arguments} seed=SEED)"
                    for size_arguments in SIZES[name]
                )
                run_cell(
                    notebook,
                    f"{default_code}\ndisplay(lab)\nlab.result\n{BASELINES[name]}{INTERACT}",
                )
                row = {"lab": name} | measure_lab(notebook, name, move_count)
                handle = notebook.page.locator(".widget-interact .noUi-handle")
                row["interact and seaborn ms"] = measure_latency(
                    notebook, handle, move_count, False
                )
                row["times as fast"] = row["interact and seaborn ms"] / row["lab ms"]
                notebook.execute("lab.play.value = True")
                row["frames a second"] = notebook.page.locator(".aco-view").evaluate(
                    COUNT_FRAMES, 1
                )
                notebook.execute("lab.playback.seek_to_end()")
                rows.append(row)
                if name == "grid":
                    memory_rows = measure_memory_growth(notebook, 25 if quick else 100)
                if not quick:
                    run_cell(notebook, f"lab.close()\n{large_code}\nlab")
                    large_rows.append({"lab": name} | measure_lab(notebook, name, 2))
                notebook.execute("lab.close()")
        print_table("Key press to new pixels, the run included (median), and playback", rows)
        print_table("Memory of the grid lab", memory_rows)
        if not quick:
            print_table("The same at ten times the size", large_rows)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
                starts = [measure_first_lab(jupyter, cache, state) for state in ("cold", "warm")]
            print_table("From Run to the first lab, in a new kernel", starts)


if __name__ == "__main__":
    main()
