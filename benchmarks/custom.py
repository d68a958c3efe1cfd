"""The gallery's custom problems: on public instances, against peers, and through each API."""

import copy
import io
import re
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
from matplotlib.figure import Figure

import aco
from aco.course.exercise_checks import get_tagged_cells
from benchmarks.common import (
    find_public_directory,
    format_mean,
    make_parser,
    measure_median_seconds,
    print_table,
    time_call,
)
from tools.notebooks import ROOT

RNG = np.random.default_rng()
GALLERY = nbformat.read(ROOT / "notebooks" / "09_gallery.ipynb", 4)
SOURCE = "\n".join(cell.source for cell in get_tagged_cells(GALLERY, "ant"))
exec(SOURCE, ANTS := {})
QAP_OPTIMA = {"kra32": 88_700, "ste36a": 9_526, "tai80b": 818_415_043}
JOB_SHOP_OPTIMA = {"ft10": 930, "la16": 945}
solve = partial(aco.solve, progress=False)


def draw_seeds(count):
    return RNG.integers(1, 2**31, count).tolist()


def measure_runs(problem, count, **settings):
    """Return each run's gap in per cent, and the median number of solutions per second."""
    timed_results = [
        time_call(partial(solve, problem, seed=seed, **settings)) for seed in draw_seeds(count)
    ]
    rate = np.median([result.rows[-1].routes / seconds for seconds, result in timed_results])
    return np.array([100 * result.gap for _, result in timed_results]), rate


def load_qap(data_directory, name):
    size, *numbers = np.array((data_directory / "qaplib" / f"{name}.dat").read_text().split(), int)
    data = tuple(np.reshape(numbers[-2 * size**2 :], (2, size, size)))
    return aco.custom.problem(ANTS["assign"], (size, size), data, optimum=QAP_OPTIMA[name])


def run_acoqap(program, path, *options):
    """Return the gap in per cent and the seconds of one run."""
    command = [
        program,
        "-i",
        path,
        "--mmas",
        "-r",
        1,
        "--quiet",
        "--seed",
        *draw_seeds(1),
        *options,
    ]
    text = subprocess.check_output(list(map(str, command)), text=True)
    cost, seconds = (
        float(re.findall(key + r" ([\d.]+)", text)[-1]) for key in (", Best", "total =")
    )
    return 100 * (cost / QAP_OPTIMA[path.stem] - 1), seconds


def assign_by_double_loop(ant, flow, distance):
    """The quadratic-assignment ant as a user would first write it."""
    size = len(flow)
    is_free = np.ones(size, bool)
    sites = np.empty(size, np.int64)
    for i in range(size):
        sites[i] = ant.choose(i, is_free)
        is_free[sites[i]] = False
    total = 0
    for i in range(size):
        for j in range(size):
            total += flow[i, j] * distance[sites[i], sites[j]]
    return total


def benchmark_qap(data_directory, args):
    rows = []
    count = 2 if args.quick else 10
    for name in QAP_OPTIMA:
        problem = load_qap(data_directory, name)
        path = data_directory / "qaplib" / f"{name}.dat"
        gaps, rate = measure_runs(problem, count, routes=37_500)
        alpha_zero_gaps, _ = measure_runs(problem, count, routes=37_500, alpha=0)
        row = {"set": name, "gap": format_mean(gaps), "α = 0": format_mean(alpha_zero_gaps)}
        if args.acoqap:
            options = "-l", 0, "-m", 25, "-e", 0.1, "-s", 37_500, "-t", 0.001
            peer_runs = [run_acoqap(args.acoqap, path, *options) for _ in range(count)]
            peer_gaps, peer_seconds = np.transpose(peer_runs)
            peer_rate = 37_500 / np.median(peer_seconds)
            plain_problem = problem.replace(function=assign_by_double_loop, optimum=problem.optimum)
            _, plain_rate = measure_runs(plain_problem, 3, routes=37_500)
            row["ACOQAP's gap"] = format_mean(peer_gaps)
            row["speed ratio"] = rate / peer_rate
            row["with a plain double loop"] = plain_rate / peer_rate
        rows.append(row)
    print_table("Quadratic assignment: 37,500 solutions with no local search; gaps in %", rows)


def benchmark_qap_local_search(data_directory, args):
    rows = []
    count = 2 if args.quick else 10
    for name in QAP_OPTIMA:
        problem = load_qap(data_directory, name).replace(improve=ANTS["two_opt"])
        row = {"set": name}
        for column, alpha in {"gap": 1, "α = 0": 0}.items():
            row[column] = format_mean(measure_runs(problem, count, time_limit=1, alpha=alpha)[0])
        if args.acoqap:
            path = data_directory / "qaplib" / f"{name}.dat"
            options = "-l", 1, "-s", 1, "-t", 1
            peer_gaps = [run_acoqap(args.acoqap, path, *options)[0] for _ in range(count)]
            row["ACOQAP's gap"] = format_mean(peer_gaps)
        rows.append(row)
    print_table("Quadratic assignment: one second with 2-opt; gaps in %", rows)


def load_job_shop(data_directory, name):
    lines = (data_directory / "jobshop" / f"{name}.txt").read_text().splitlines()
    table = np.loadtxt([line for line in lines if line.strip()][-10:], int)
    data = table[:, ::2].copy(), table[:, 1::2].copy(), True
    return aco.custom.problem(ANTS["schedule"], (100, 10), data, optimum=JOB_SHOP_OPTIMA[name])


def benchmark_restarts(data_directory, args):
    problems = {name: load_qap(data_directory, name) for name in ("kra32", "ste36a")}
    problems["ft10"] = load_job_shop(data_directory, "ft10")
    rows = []
    for name, problem in problems.items():
        variants = {
            "default": {},
            "no restarts": {"rule": copy.replace(problem.rule, restart=0)},
            "α = 0": {"alpha": 0},
        }
        row = {"set": name}
        for column, parameters in variants.items():
            gaps, _ = measure_runs(problem, 2 if args.quick else 10, iterations=2000, **parameters)
            row[column] = format_mean(gaps)
        rows.append(row)
    print_table("Restarts: gaps in % after 2,000 iterations", rows)


def measure_deepaco(path, distance, demand):
    """Return the solutions per second of DeepACO's plain colony, which needs PyTorch."""
    import torch

    torch.set_num_threads(1)
    tensors = torch.tensor(distance + 1e-10).float(), torch.tensor(demand).float()
    colony = runpy.run_path(str(path))["ACO"](*tensors, n_ants=25, capacity=160)
    return 25 * 40 / measure_median_seconds(partial(colony.run, 40), 3)


def benchmark_routing_and_scheduling(data_directory, args):
    text = (data_directory / "vrp" / "eil51.vrp").read_text()
    count = 2 if args.quick else 10
    _, positions, demand, _ = re.split(r"\w+_SECTION", text)
    positions = np.loadtxt(io.StringIO(positions))[:, 1:]
    demand = np.loadtxt(io.StringIO(demand), int)
    distances = np.floor(np.linalg.norm(positions[:, None] - positions, axis=2) + 0.5)
    data = (distances, demand[:, 1].copy(), 160)
    options = {"symmetric": True, "optimum": 521}
    problems = {
        "eil51": aco.custom.problem(ANTS["deliver"], (51, 51), data, 1 / (distances + 1), **options)
    }
    problems |= {name: load_job_shop(data_directory, name) for name in JOB_SHOP_OPTIMA}
    rows = []
    for name, problem in problems.items():
        gaps, rate = measure_runs(problem, count, time_limit=1)
        alpha_zero_gap, _ = measure_runs(problem, count, time_limit=1, alpha=0)
        row = {"set": name, "ours a second": rate, "gap": format_mean(gaps), "worst": gaps.max()}
        rows.append(row | {"α = 0": format_mean(alpha_zero_gap)})
        if name == "eil51" and args.deepaco:
            rows[-1]["DeepACO a second"] = measure_deepaco(args.deepaco, *problem.options.data[:2])
    print_table("Vehicle routing and job shops: one second; gaps in %", rows)


def make_knapsack(item_count, **options):
    sizes = RNG.integers(1, 100, (item_count, 3))
    values = sizes.mean(axis=1).round() + RNG.integers(0, 50, item_count)
    limits = sizes.sum(0) // 3
    data = (sizes, values, limits)
    eta = values / (sizes / limits).sum(axis=1)
    return aco.custom.problem(pack_by_arrays, (1, item_count), data, eta, maximize=True, **options)


def pack_by_arrays(ant, sizes, values, limits):
    capacity = limits.copy()
    allowed = np.ones(len(values), bool)
    total = 0.0
    while allowed.any():
        item = ant.choose(0, allowed)
        capacity -= sizes[item]
        total += values[item]
        allowed &= (sizes > capacity).sum(axis=1) == 0
        allowed[item] = False
    return total


def run_numpy_baseline(problem, ants=15, iterations=50):
    """Run the same colony as a numpy loop that does not use the package."""
    (sizes, values, limits) = problem.options.data
    eta = problem.options.eta

    def construct_packing(weights):
        items = []
        capacity = limits
        allowed = (sizes <= limits).all(axis=1)
        while allowed.any():
            cumulative_weights = np.cumsum(weights * allowed)
            items.append(
                cumulative_weights.searchsorted(RNG.random() * cumulative_weights[-1], side="right")
            )
            capacity = capacity - sizes[items[-1]]
            allowed &= (sizes <= capacity).all(axis=1)
            allowed[items[-1]] = False
        return items

    tau = np.ones(len(values))
    for _ in range(iterations):
        iteration_best = max(
            (construct_packing(tau * eta**4) for _ in range(ants)),
            key=lambda items: values[items].sum(),
        )
        tau *= 0.9
        tau[iteration_best] += 0.1
        tau = tau.clip(0.01, 1)


def benchmark_interfaces(*_):
    def save_heatmap(result):
        aco.plot.pheromone(result, ax=(figure := Figure()).subplots())
        figure.savefig(io.BytesIO(), format="png")

    rows = []
    settings = {"ants": 15, "iterations": 50, "beta": 4}
    for item_count in (60, 600):
        problem = make_knapsack(item_count)
        result = solve(problem, **settings)
        python_problem = problem.replace(compiled=False)
        jobs = {
            "compiled": partial(solve, problem, **settings),
            "plain": partial(solve, python_problem, **settings),
            "numpy by hand": partial(run_numpy_baseline, problem),
            "sweep of 10": partial(aco.sweep, problem, 10, n_jobs=1, progress=False, **settings),
            "evaluate": partial(problem.evaluate, result.route),
            "ant's view": partial(problem.choices, result.pheromone, result.route, 3, 1, 4),
            "heatmap": partial(save_heatmap, result),
        }
        repeats = 5 if item_count == 60 else 1
        rows.append(
            {"parcels": item_count}
            | {label: 1e3 * measure_median_seconds(job, repeats) for label, job in jobs.items()}
        )
    print_table("A knapsack with 15 ants and 50 iterations, ms", rows)


def benchmark_compilation(*_):
    """Time each compilation in a new process, with the package's own kernels cached."""
    square = "np.ones((4, 4), int)"
    calls = {
        "pack": f"(1, 4), ({square}, np.ones(4), np.ones(4))",
        "assign": f"(4, 4), ({square}, {square})",
        "deliver": f"(4, 4), ({square}, np.ones(4), 3)",
        "schedule": f"(16, 4), ({square}, {square}, True)",
    }
    row = {}
    for name, call_arguments in calls.items():
        script = f"{SOURCE}\nimport time, aco.custom\nstarted = time.perf_counter()\n"
        script += (
            f"aco.custom.problem({name}, {call_arguments})\nprint(time.perf_counter() - started)"
        )
        row[name] = min(
            float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(2)
        )
    print_table("Seconds to compile an ant, numba's own start included", [row])


def main():
    parts = {
        "quadratic_assignment": benchmark_qap,
        "local_search": benchmark_qap_local_search,
        "restarts": benchmark_restarts,
        "routing_and_scheduling": benchmark_routing_and_scheduling,
        "interfaces": benchmark_interfaces,
        "compiling": benchmark_compilation,
    }
    parser = make_parser(__doc__, parts)
    parser.add_argument("--acoqap", type=Path, help="the ACOQAP program")
    parser.add_argument("--deepaco", type=Path, help="DeepACO's cvrp/aco.py")
    args = parser.parse_args()
    data_directory = find_public_directory()
    for name in args.only:
        if data_directory or name in ("interfaces", "compiling"):
            parts[name](data_directory, args)


if __name__ == "__main__":
    main()
