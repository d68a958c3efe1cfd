"""`solve` for each problem and rule, at its usual size and ten times it; start-up; Ctrl-C."""

import _thread
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import nbformat
import numpy as np

import aco
from benchmarks.common import (
    make_parser,
    measure_median_seconds,
    measure_peak_bytes,
    print_table,
    time_call,
)
from tools import notebooks

RNG = np.random.default_rng()
FIRST_RUNS = {
    "import aco": "",
    "grid, classroom": "aco.solve(aco.grid.problem(aco.grid.load('rooms'), preset='classroom'))",
    "grid, best": "aco.solve(aco.grid.problem(aco.grid.load('rooms')))",
    "tours": "aco.solve(aco.tsp.problem(aco.tsp.load(aco.tsp.names()[0])))",
    "Snake": "aco.snake.play(6)",
    "bridge": "aco.bridge.simulate()",
}


def update_pheromone(tau: Any, gen: Any) -> Any:
    return (1 - gen.rho) * tau + gen.deposit(1 / gen.costs)


def make_grid_factory(preset: str, scale: int) -> Callable[[], Any]:
    world = aco.grid.generate("scatter", round(64 * scale**0.5), seed=int(RNG.integers(2**31)))
    return partial(aco.grid.problem, world, preset=preset)


def make_tour_factory(search: bool, scale: int) -> Callable[[], Any]:
    return partial(
        aco.tsp.problem, aco.tsp.Cities(RNG.random((200 * scale, 2))), local_search=search
    )


PROBLEM_FACTORIES = {
    "grid, classic": partial(make_grid_factory, "classic"),
    "grid, classroom": partial(make_grid_factory, "classroom"),
    "grid, best": partial(make_grid_factory, "best"),
    "tours, textbook": partial(make_tour_factory, False),
    "tours, local search": partial(make_tour_factory, True),
}


def make_job(problem: Any, **overrides: Any) -> Callable[[], Any]:
    return partial(
        aco.solve, problem, **{"ants": 20, "iterations": 50, "progress": False} | overrides
    )


def benchmark_rules() -> None:
    variants = {name: {"rule": name} for name in aco.rules.RULES}
    variants |= {
        "custom rule": {"rule": update_pheromone},
        "record": {"record": True},
        "α = 1.5": {"alpha": 1.5},
    }
    rows = []
    for name, make_factory in PROBLEM_FACTORIES.items():
        make = make_factory(1)
        jobs = {"build": make} | {
            label: make_job(make(), **overrides) for label, overrides in variants.items()
        }
        rows.append(
            {"problem": name}
            | {key: 1e3 * measure_median_seconds(run) for key, run in jobs.items()}
        )
    print_table("Milliseconds for 20 ants and 50 iterations, on 64×64 cells or 200 cities", rows)


def benchmark_overhead() -> None:
    """One ant on a tiny problem, so that nearly all of the time is the main loop's."""
    problems = {
        "4×4 grid": aco.grid.problem(np.zeros((4, 4)), (0, 0), (3, 3), "classroom"),
        "8 cities": aco.tsp.problem(RNG.random((8, 2)), local_search=False),
    }
    rows = []
    for name, problem in problems.items():
        row = {"problem": name}
        for rule in aco.rules.RULES:
            job = make_job(problem, rule=rule, ants=1, iterations=1000)
            row[rule] = 1e3 * measure_median_seconds(job, 9)
        rows.append(row)
    print_table("Microseconds for an iteration with one ant", rows)


def benchmark_growth() -> None:
    rows = []
    for name, make_factory in PROBLEM_FACTORIES.items():
        default_size, large_size = make_factory(1), make_factory(10)
        pairs = {
            "build": (default_size, large_size),
            "size": (make_job(default_size()), make_job(large_size())),
            "ants": (make_job(default_size()), make_job(default_size(), ants=200)),
            "iterations": (make_job(default_size()), make_job(default_size(), iterations=500)),
            "recorded": (
                make_job(default_size(), record=True),
                make_job(default_size(), record=True, iterations=500),
            ),
        }
        row = {"problem": name}
        for label, (small, big) in pairs.items():
            time_ratio = measure_median_seconds(big, 3) / measure_median_seconds(small)
            row[label] = (
                f"{time_ratio:.1f}, {measure_peak_bytes(big) / measure_peak_bytes(small):.1f}"
            )
        rows.append(row)
    print_table("Growth in time, and in peak memory, at ten times the size", rows)


def benchmark_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C

    def measure_latency(problem: Any, **parameters: Any) -> float:
        delay, start_time = RNG.uniform(0.5, 1.5), time.perf_counter()
        threading.Timer(delay, _thread.interrupt_main).start()
        try:
            aco.solve(problem, iterations=10**9, progress=False, **parameters)
        except KeyboardInterrupt:
            return time.perf_counter() - start_time - delay
        raise AssertionError("the run ended by itself")

    rows = []
    for name, make_factory in PROBLEM_FACTORIES.items():
        problem = make_factory(500)()
        worst = max(measure_latency(problem), measure_latency(problem, ants=2000))
        rows.append({"problem": name, "nodes": problem.node_count, "seconds": worst})
    print_table("From Ctrl-C to KeyboardInterrupt, the worse of two", rows)


def benchmark_start_up() -> None:
    rows = []
    for name, code in FIRST_RUNS.items():
        with tempfile.TemporaryDirectory() as cache:
            command, env = [sys.executable, "-c", f"import aco\n{code}"], {"NUMBA_CACHE_DIR": cache}
            run = partial(subprocess.run, command, env=os.environ | env, check=True)
            rows.append({"first call": name, "cold": time_call(run)[0], "warm": time_call(run)[0]})
    print_table(
        "Seconds from starting Python to a first result, by the state of numba's cache", rows
    )


def benchmark_course() -> None:
    runs = {
        path.stem: partial(notebooks.run, nbformat.read(path, 4)) for path in notebooks.NOTEBOOKS
    }
    print_table(
        "Notebooks",
        [{"notebook": name, "seconds": time_call(run)[0]} for name, run in runs.items()],
    )


def main() -> None:
    benchmarks = (
        benchmark_rules,
        benchmark_overhead,
        benchmark_growth,
        benchmark_interrupts,
        benchmark_start_up,
        benchmark_course,
    )
    parts = {part.__name__.removeprefix("benchmark_"): part for part in benchmarks}
    args = make_parser(__doc__, parts).parse_args()
    for name in args.only[: 1 if args.quick else None]:
        parts[name]()


if __name__ == "__main__":
    main()
