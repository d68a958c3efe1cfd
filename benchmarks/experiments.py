"""Sweeps, statistics, plots, GIF export and the bridge, at their usual size and ten times it."""

import io
import json
import secrets
import subprocess
import sys
import tempfile
import time
from collections import ChainMap
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import joblib
import nbformat
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import aco
from aco import plot
from aco.course.exercise_checks import get_tagged_cells
from aco.experiments.optimizers import run_optimizer
from benchmarks.common import (
    make_parser,
    measure_median_seconds,
    measure_peak_bytes,
    print_table,
    time_call,
)

ROOT = Path(__file__).parents[1]
SEED = secrets.randbits(30)
# In a fresh process the first sweep starts the workers, and the second reuses them.
SWEEP_SCRIPT = """
import sys, time, aco, pandas
problem = aco.grid.problem(aco.grid.generate("rooms", 40, seed={seed}), preset="classroom")
aco.sweep(problem, 1)
for _ in range(2):
    start_time = time.perf_counter()
    aco.sweep(problem, {runs}, n_jobs={n_jobs}, progress=False)
    print(time.perf_counter() - start_time)
"""


def make_rooms_problem(size):
    return aco.grid.problem(aco.grid.generate("rooms", size, seed=SEED), preset="classroom")


def benchmark_loop_overhead(repeats):
    problem, rows = make_rooms_problem(20), []
    for runs, iterations in ((10, 60), (100, 60), (1000, 1)):
        seeds = range(SEED, SEED + runs)
        solve = partial(aco.solve, problem, iterations=iterations)
        sweep = partial(aco.sweep, problem, seeds, iterations=iterations, progress=False)

        def run_loop(solve=solve, seeds=seeds):
            return [solve(seed=seed).cost for seed in seeds]

        def run_with_checkpoint(sweep=sweep):
            with tempfile.TemporaryDirectory() as output_directory:
                sweep(checkpoint=Path(output_directory) / "runs.jsonl")

        jobs = {"loop": run_loop, "sweep": sweep, "history": partial(sweep, history=True)}
        jobs["checkpoint"] = run_with_checkpoint
        row = {f"{name} s": measure_median_seconds(job, repeats) for name, job in jobs.items()}
        ratio = {"sweep / loop": row["sweep s"] / row["loop s"]}
        rows.append({"runs": runs, "iterations": iterations} | row | ratio)
    print_table("A sweep against a plain loop over solve", rows)


def benchmark_workers(seconds):
    problem = make_rooms_problem(40)
    runs = round(seconds * 10 / measure_median_seconds(lambda: aco.sweep(problem, 10, n_jobs=1), 1))

    def time_two_sweeps(n_jobs):
        script = SWEEP_SCRIPT.format(seed=SEED, runs=runs, n_jobs=n_jobs)
        return list(map(float, subprocess.check_output([sys.executable, "-c", script]).split()))

    durations = np.median(
        [[time_two_sweeps(n_jobs) for n_jobs in (1, 2, None)] for _ in range(3)], axis=0
    )
    rows = [
        {
            "n_jobs": name,
            "s": first,
            "speed-up": durations[0, 0] / first,
            "again": durations[0, 1] / second,
        }
        for name, (first, second) in zip(("1", "2", "default"), durations, strict=True)
    ]
    print_table(
        f"{runs} runs on {joblib.cpu_count()} cores: with the workers' start, and again", rows
    )


def penalize_turns(here, there, goal, before):
    is_turn = (there - here != here - before).any(axis=1) & (here != before).any(axis=1)
    return aco.grid.heuristics.inverse_distance(here, there, goal) * np.where(is_turn, 0.95, 1)


def evaporate_dead_ends(tau, gen):
    dead_visits = gen.deposit(np.isinf(gen.costs), dead=True)
    return (1 - gen.rho) * tau / (1 + dead_visits / 50) + gen.deposit(1 / gen.costs)


MODIFICATIONS = {
    "uneven τ0": {"tau0": lambda here, there, goal: 1 + np.exp(-abs(there @ (1, -1)) / 4)},
    "α and β schedules": {"alpha": lambda t: 0.7 + t / 100, "beta": lambda t: 10 - t / 15},
    "ρ schedule": {"rho": lambda t: 0.1 + t / 200},
    "q0": {"q0": 0.3},
    "local update": {"xi": 0.01},
    "dead ants": {"rule": evaporate_dead_ends},
}


def benchmark_variant(repeats):
    """The paper notebook's changes, each alone and all together, against the classic colony."""

    def measure_ns_per_step(problem, **options):
        seconds = steps = 0
        for seed in range(SEED, SEED + 5):
            start_time = time.process_time()
            colony = aco.Colony(problem, **{"beta": 8} | options, seed=seed)
            steps += sum(len(gen.walks.nodes) - len(gen.costs) for gen in colony)
            seconds += time.process_time() - start_time
        return 1e9 * seconds / steps

    columns = {}
    for size in (20, 30, 95):
        walls = np.random.default_rng(SEED).random((size, size)) < 0.02
        walls[:2] = walls[:, -2:] = False  # so that a route always exists
        walls[:3, :3] = walls[-3:, -3:] = False
        basic = aco.grid.problem(walls, (0, 0), (size - 1, size - 1), "classic", radius=1)
        turning = basic.replace(heuristic=penalize_turns)
        jobs = {
            "basic": partial(measure_ns_per_step, basic),
            "turn penalty": partial(measure_ns_per_step, turning),
        }
        jobs |= {
            name: partial(measure_ns_per_step, basic, **change)
            for name, change in MODIFICATIONS.items()
        }
        jobs["full variant"] = partial(
            measure_ns_per_step, turning, **ChainMap(*MODIFICATIONS.values())
        )
        times = np.median([[job() for job in jobs.values()] for _ in range(repeats)], axis=0)
        columns |= {f"ns at {size}×{size}": times, f"× basic at {size}": times / times[0]}
    print_table("CPU time for each ant step, set-up included", {"colony": list(jobs)} | columns)


def render_png(function, *arguments, panels=1):
    figure = Figure((6.4, 4.2), layout="constrained")
    function(*arguments, ax=figure.subplots(1, panels))
    figure.savefig(io.BytesIO(), format="png")


def construct_assignment(ant, weights):
    allowed = np.ones(len(weights), np.bool_)
    cost = 0.0
    for row, weight in enumerate(weights):
        cost += weight * ant.choose(row, allowed)
    return cost


def make_feature_jobs(scale, output_directory):
    """Each feature, on `scale` times the usual cells, cities, iterations, runs or ants."""
    grid = aco.solve(make_rooms_problem(round(32 * scale**0.5)), seed=SEED, record=True)
    long_result = aco.solve(make_rooms_problem(20), iterations=60 * scale, seed=SEED, record=True)
    cities = aco.tsp.Cities(np.random.default_rng(SEED).random((100 * scale, 2)))
    tour = aco.solve(aco.tsp.problem(cities, local_search=False), ants=25, iterations=60, seed=SEED)
    table, history = aco.sweep(
        make_rooms_problem(20),
        10 * scale,
        alpha=[0, 1, 2],
        beta=[1, 2],
        ants=5,
        history=True,
        progress=False,
    )
    methods = {"basic": {"rule": "as"}, "custom": {"rule": evaporate_dead_ends, "q0": 0.3}}
    metrics = {"turns": lambda result: aco.grid.turns(result.route)}
    sweep_methods = partial(
        aco.sweep, make_rooms_problem(20), 10 * scale, methods=methods, metrics=metrics, routes=500
    )
    sweep_methods(checkpoint=(path := Path(output_directory) / f"runs{scale}.jsonl"))
    rows = round(30 * scale**0.5)
    custom_result = aco.custom.problem(
        construct_assignment, (rows, rows), (cities.positions[:rows, 0],), compiled=False
    )
    custom_result = aco.solve(custom_result, ants=5, iterations=10, seed=SEED)
    named_cities = aco.tsp.Cities(cities.positions[:25], names=[f"Place {n}" for n in range(25)])
    simulate = partial(aco.bridge.simulate, ants=1000 * scale, seed=SEED)
    plots = [(name, "grid", grid) for name in ("world", "pheromone", "routes")]
    plots += [(name, "tour", tour) for name in ("world", "pheromone", "routes")]
    plots += [(name, "custom problem", custom_result) for name in ("world", "pheromone")]
    plots += [("world", "25 names", named_cities)]
    plots += [(name, "run", long_result) for name in ("convergence", "stagnation")]
    plots += [(name, "history", history) for name in ("bands", "time_to_target")]
    plots += [(name, "table", table) for name in ("heatmap", "sensitivity", "distribution")]
    plots += [(name, "bridge", simulate()) for name in ("bridge", "traffic")]
    return {
        "bridge.simulate": simulate,
        "summary": partial(aco.summary, table),
        "compare": partial(aco.compare, table),
        "friedman": partial(aco.experiments.friedman, table, "alpha"),
        "tabulate": partial(aco.experiments.tabulate, table, ["cost", "gap"], to="latex"),
        "sweep with methods and metrics": sweep_methods,
        "resume a checkpoint": partial(sweep_methods, checkpoint=path),
        "read a checkpoint": partial(aco.experiments.read, path),
        "an empty figure": partial(render_png, lambda ax: None),
        **{
            f"plot.{name}, {kind}": partial(render_png, getattr(plot, name), x)
            for name, kind, x in plots
        },
        "plot.snapshots": partial(render_png, plot.snapshots, grid, panels=4),
        "plot.animate": partial(plot.animate, long_result, Path(output_directory) / "run.gif"),
    }


def benchmark_features(quick):
    rows = {}
    with tempfile.TemporaryDirectory() as output_directory:
        for scale in (1,) if quick else (1, 10):
            for name, job in make_feature_jobs(scale, output_directory).items():
                is_slow = name == "plot.animate"
                seconds = (
                    time_call(job)[0] if is_slow else measure_median_seconds(job, 1 if quick else 3)
                )
                row = rows.setdefault(name, {"feature": name})
                row[f"ms at ×{scale}"] = 1000 * seconds
                if not quick:
                    row[f"MB at ×{scale}"] = "" if is_slow else measure_peak_bytes(job) / 1e6
    print_table(
        "Statistics, and plots saved as PNG (memory is Python's and numpy's)", [*rows.values()]
    )


def benchmark_evaluate(count):
    """The time of a sweep's `evaluate`, against the problem's own."""
    tour = aco.tsp.problem("random50")
    grid = make_rooms_problem(20)
    custom = aco.custom.problem(construct_assignment, (30, 30), (np.arange(30.0),))
    cases = {
        "no work": (SimpleNamespace(name="identity", evaluate=float), 1.0),
        "50 cities": (tour, np.arange(50)),
        "20×20 grid": (grid, grid.optimal_route),
        "custom, 30 choices": (custom, np.arange(30)),
    }
    rows = []

    def time_calls(function, solution):
        function(solution)
        start_time = time.process_time()
        for _ in range(count):
            function(solution)
        return 1e6 * (time.process_time() - start_time) / count

    def time_both(name, solution, problem, evaluate, rng):
        row = {"problem": name, "own µs": time_calls(problem.evaluate, solution)}
        rows.append(row | {"counted µs": time_calls(evaluate, solution)})

    for name, (problem, solution) in cases.items():
        run_optimizer(problem, partial(time_both, name, solution), seed=0)
    print_table("CPU time for each evaluation", rows)


def benchmark_continuous(seed_count, peer_python):
    """The notebook's ACO_R in 10 dimensions. A peer gets twice the evaluations of its worst run."""
    notebook = nbformat.read(ROOT / "notebooks/12_continuous_variables.ipynb", 4)
    source = "\n".join(cell.source for cell in get_tagged_cells(notebook, "model"))
    exec(source, model := {"__name__": "__main__"})
    problems = [model["Objective"](name, 10) for name in model["FUNCTIONS"] if name != "Rastrigin"]
    seeds = list(range(SEED, SEED + seed_count))
    methods = {"ACO_R": model["aco_r"]}
    runs = aco.sweep(problems, seeds, methods=methods, routes=100_000, target=1e-6, n_jobs=1)
    if peer_python:
        budgets = 2 * runs.groupby("problem")["generations"].max().drop("Rosenbrock")
        request = {"source": source, "seeds": seeds, "budgets": budgets.to_dict()}
        output = subprocess.check_output(
            [peer_python, ROOT / "benchmarks/continuous_peers.py"],
            input=json.dumps(request | {"dimension": 10, "target": 1e-6}).encode(),
        )
        runs = pd.concat([runs, pd.DataFrame(map(json.loads, output.splitlines()))])
    table = runs.groupby(["problem", "method"]).agg(
        solved=("cost", lambda costs: f"{(costs <= 1e-6).sum()} of {len(costs)}"),
        mean_evaluations=("generations", "mean"),
        standard_error=("generations", "sem"),
        max_evaluations=("generations", "max"),
        median_cost=("cost", "median"),
    )
    print_table("Evaluations to reach 1e-6, or until the budget ended", table.reset_index())


def main():
    parser = make_parser(
        __doc__, ["variant", "loop", "workers", "features", "evaluate", "continuous"]
    )
    parser.add_argument("--continuous-peers", help="a Python that has mealpy and pygmo")
    options = parser.parse_args()
    quick = options.quick
    print(f"Seed {SEED}")
    parts = {
        "variant": partial(benchmark_variant, 3 if quick else 5),
        "loop": partial(benchmark_loop_overhead, 1 if quick else 5),
        "workers": partial(benchmark_workers, 1 if quick else 5),
        "features": partial(benchmark_features, quick),
        "evaluate": partial(benchmark_evaluate, 1000 if quick else 20_000),
        "continuous": partial(benchmark_continuous, 2 if quick else 10, options.continuous_peers),
    }
    for name in options.only:
        parts[name]()


if __name__ == "__main__":
    main()
