"""Tours: speed and quality against ACOTSP and FocusedACO; missing edges; a custom cost.

Defaults were tuned on the instances marked *. The others, and all generated cities, are held out.
"""

import json
import math
import secrets
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import sem

import aco
from aco.rules import MaxMin
from aco.tsp.exact_solver import MAX_EXACT_CITIES
from benchmarks.acotsp import RULE_FLAGS, format_tsplib, generate_cities, list_options, run_acotsp
from benchmarks.common import (
    find_public_directory,
    make_parser,
    measure_median_seconds,
    print_table,
    time_call,
)
from tests.tsp.instances import make_sparse_instance

TUNING_INSTANCES = ("eil51", "kroA100", "d198", "lin318", "pcb442", "rat783", "pr1002")
SMALL_TOUR_COUNTS = {"berlin52": 25_000, "clustered65": 25_000, "eil76": 25_000}
LARGE_TOUR_COUNTS = {"kroA100": 25_000, "lin318": 5000, "pr1002": 750}
QUALITY_TOUR_COUNTS = {
    "berlin52": 25_000,
    "eil76": 25_000,
    "clustered100": 25_000,
    "uniform200": 25_000,
    "clustered250": 25_000,
    "clustered400": 10_000,
    "clustered800": 5000,
}
LOCAL_SEARCH_INSTANCES = ("uniform200", "clustered400", "uniform800")
LOCAL_SEARCH_TOUR_COUNT = 5000
LOCAL_SEARCH_RULES = {"2-opt": (MaxMin(), MaxMin(best_every=1)), "3-opt": (MaxMin(),)}
TARGET_RUN_COUNTS = {"lin318": 9, "pcb442": 5, "pr1002": 3, "a280": 9, "gr666": 3, "dsj1000": 3}
TARGET_TIMEOUT_SECONDS = 2  # for a solver to come within 1% of the optimum
ABLATIONS = {"α = 0": {"alpha": 0}, "α = β = 0": {"alpha": 0, "beta": 0}}
STARTUP_SCRIPT = "import aco; aco.solve(aco.tsp.problem('lin318'), iterations=1)"
LARGE_INSTANCE_SCRIPT = """
import sys, time, numpy, psutil, aco
cities = aco.tsp.load(sys.argv[1] if sys.argv[1:] else numpy.random.random((100_000, 2)))
start_time = time.perf_counter()
colony = aco.Colony(aco.tsp.problem(cities))
peak_bytes = max(psutil.Process().memory_info().rss for _ in colony)
seconds = time.perf_counter() - start_time
print(len(cities), seconds, peak_bytes / 1e6, colony.result().gap or "nan")
"""


class ReferenceSolvers(NamedTuple):
    """External binaries. Each runs on one core, and is timed by the readings that it prints."""

    instance_directory: Path
    acotsp: Path | None
    faco: Path | None

    def run_acotsp(self, instance, seed, *options):
        return run_acotsp(self.acotsp, format_tsplib(load_cities(instance)), seed, *options)

    def run_rule(self, instance, rule, tour_count, seed, local_search=False):
        """Run ACOTSP with the settings of `solve_rule`."""
        options = list_options(rule, get_ant_count(rule), tour_count, local_search)
        return self.run_acotsp(instance, seed, *options)

    def run_faco(self, instance, *options):
        """Return the JSON log that FocusedACO writes."""
        instance_path = (self.instance_directory / f"{instance}.tsp").resolve()
        command = [self.faco.resolve(), "-p", instance_path, *options]
        with tempfile.TemporaryDirectory() as directory:
            subprocess.check_output(list(map(str, command)), cwd=directory)
            [log_path] = Path(directory).rglob("*.json")
            return json.loads(log_path.read_bytes())

    def time_acotsp_to_target(self, instance, target):
        """Return the set-up seconds and the search seconds; inf if it misses `target`."""
        options = ["--mmas", "-l", 3, "-o", target, "-t", TARGET_TIMEOUT_SECONDS]
        best_length, *seconds = self.run_acotsp(instance, draw_seed(), *options)
        return seconds if best_length <= target else (math.inf, math.inf)

    def time_faco_to_target(self, instance, target):
        """Return the set-up seconds and the search seconds; inf if it misses `target`."""
        options = ["--threads", 1, "--picture=false", "--seed", draw_seed()]
        for iteration_count in (100, 1000):  # it cannot stop at a target, but logs improvements
            log = self.run_faco(instance, *options, "-i", iteration_count)
            [run] = log["executions"]
            improvements = zip(run["best sol cost values"], run["best sol cost times"], strict=True)
            for cost, seconds in improvements:
                if cost <= target:
                    search_seconds = run["initial solutions build time"] + seconds
                    return log["nn and backup lists calc time"], search_seconds
        return math.inf, math.inf


def draw_seed():
    return 1 + secrets.randbits(30)


def solve(problem, rule=None, **parameters):
    return aco.solve(problem, rule, seed=draw_seed(), progress=False, **parameters)


def format_instance(instance):
    return f"{instance}*" if instance in TUNING_INSTANCES else instance


def format_mean_and_max(values):
    return f"{np.mean(values):.2f} ({np.max(values):.2f})"


def format_mean_and_error(values):
    return f"{np.mean(values):.2f} ± {sem(values):.2f}"


def format_difference(values, other_values):
    error = math.hypot(sem(values), sem(other_values))
    return f"{np.mean(values) - np.mean(other_values):+.2f} ± {error:.2f}"


@cache
def load_cities(instance):
    is_generated = instance.startswith(("uniform", "clustered"))
    return generate_cities(instance) if is_generated else aco.tsp.load(instance)


@cache
def find_reference_length(instance):
    """Return the optimum or, for generated cities, the result of a long iterated local search."""
    problem = aco.tsp.problem(load_cities(instance), focused=True)
    return problem.optimum or aco.solve(problem, iterations=1000, seed=0, progress=False).cost


def compute_gaps(instance, lengths):
    return 100 * (np.array(lengths) / find_reference_length(instance) - 1)


def get_ant_count(rule):
    return 10 if rule == "acs" else 25


def solve_rule(problem, rule, tour_count, seed, **parameters):
    parameters |= {"ants": get_ant_count(rule), "iterations": tour_count // get_ant_count(rule)}
    return aco.solve(problem, rule, seed=seed, progress=False, **parameters)


def benchmark_speed(tour_counts, references, quick):
    rows = []
    for instance, tour_count in tour_counts.items():
        problem = aco.tsp.problem(load_cities(instance), local_search=False)
        for rule in RULE_FLAGS:
            solve_rule(problem, rule, 50, seed=0)  # compile the kernels
            aco_seconds = []
            ratios = []
            for seed in range(2 if quick else 10):  # interleaved: a machine's speed drifts
                start_time = time.process_time()
                solve_rule(problem, rule, tour_count, seed)
                aco_seconds.append(time.process_time() - start_time)
                if references.acotsp:
                    run = references.run_rule(instance, rule, tour_count, seed)
                    ratios.append(run.search_seconds / aco_seconds[-1])
            row = {"cities": format_instance(instance), "rule": rule}
            row["ours"] = tour_count / np.mean(aco_seconds)
            rows.append(row | {"× ACOTSP": format_mean_and_error(ratios) if ratios else ""})
    print_table("Tours a CPU second, ± standard error: 25 ants (ACS: 10), no local search", rows)


def benchmark_quality(references, quick):
    rows = []
    seeds = range(2 if quick else 10)
    for rule in ("as", "rank", "mmas", "acs"):
        gaps = {"ours": [], "ACOTSP": []}  # a row for each instance, and a column for each seed
        for instance, tour_count in list(QUALITY_TOUR_COUNTS.items())[: 3 if quick else None]:
            problem = aco.tsp.problem(load_cities(instance), local_search=False)
            run = partial(solve_rule, problem, rule, tour_count)
            gaps["ours"].append(compute_gaps(instance, [run(seed).cost for seed in seeds]))
            row = {"rule": rule, "cities": instance, "tours": tour_count}
            row["α = 0, one seed"] = compute_gaps(instance, run(0, alpha=0).cost)
            row["ours"] = format_mean_and_error(gaps["ours"][-1])
            if references.acotsp:
                runs = [references.run_rule(instance, rule, tour_count, seed) for seed in seeds]
                gaps["ACOTSP"].append(compute_gaps(instance, [run.cost for run in runs]))
                row["ACOTSP"] = format_mean_and_error(gaps["ACOTSP"][-1])
                row["difference"] = format_difference(gaps["ours"][-1], gaps["ACOTSP"][-1])
            rows.append(row)
        if references.acotsp:
            difference = format_difference(*(np.mean(table, axis=0) for table in gaps.values()))
            means = {"rule": rule, "cities": "mean", "difference": difference}
            rows.append(dict.fromkeys(rows[-1], "") | means)
    print_table("Gap in per cent after equal tours, ± standard error: no local search", rows)


def run_elitist_from_greedy_tour(problem, seed):
    """Return the cost of an elitist run that starts as ACOTSP's: from a nearest-neighbour tour."""
    colony = aco.Colony(problem, "elitist", ants=25, iterations=1000, seed=seed)
    tour = problem.replace(start=seed).greedy_route
    colony._best_so_far.reset(0, problem.evaluate_tours(np.array([tour], np.uint32)))
    return min(generation.best for generation in colony)


def benchmark_elitist(references, quick):
    rows = []
    seeds = range(2 if quick else 10)
    for instance in ("eil51", "kroA100"):
        problem = aco.tsp.problem(instance, local_search=False)
        run = partial(solve_rule, problem, "elitist", 25_000)
        tau0 = 2 / problem.solution_estimate.cost  # ACOTSP's 1 / (ρ·L)
        lengths = {
            "ours": [run(seed).cost for seed in seeds],
            "with ACOTSP's τ0": [run(seed, tau0=tau0).cost for seed in seeds],
            "with its first best-so-far": [run_elitist_from_greedy_tour(problem, s) for s in seeds],
        }
        if references.acotsp:
            runs = [references.run_rule(instance, "elitist", 25_000, seed) for seed in seeds]
            lengths["ACOTSP"] = [run.cost for run in runs]
        row = {"cities": format_instance(instance)}
        for label, values in lengths.items():
            row[label] = format_mean_and_error(compute_gaps(instance, values))
        rows.append(row)
    print_table("Elitist rule: gap in per cent after 25,000 tours, ± standard error", rows)


def record_best_lengths(problem, rule, seed, checkpoints, **parameters):
    """Return the best-so-far length at each of `checkpoints`, in CPU seconds."""
    start_time = time.process_time()
    colony = aco.Colony(problem, rule, seed=seed, **parameters)
    lengths = np.full(len(checkpoints), np.inf)
    while time.process_time() - start_time < checkpoints[-1]:
        best_length = colony.step().best
        lengths[checkpoints >= time.process_time() - start_time] = best_length
    return lengths


def benchmark_local_search(local_search, references, quick):
    if not references.acotsp:
        print("The local search comparison is left out: pass --acotsp.")
        return
    rows = []
    seeds = range(2 if quick else 10)
    time_fractions = np.arange(1, 51) / 100
    for instance in LOCAL_SEARCH_INSTANCES:
        problem = aco.tsp.problem(load_cities(instance), local_search)
        solve(problem, iterations=1)  # compile the kernels
        runs = []
        curves = {rule: [] for rule in LOCAL_SEARCH_RULES[local_search]}
        for seed in seeds:  # interleaved: a machine's speed drifts
            run = references.run_rule(instance, "mmas", LOCAL_SEARCH_TOUR_COUNT, seed, local_search)
            runs.append(run)
            checkpoints = time_fractions * run.search_seconds
            for rule, lengths in curves.items():
                lengths.append(record_best_lengths(problem, rule, seed, checkpoints))
        acotsp_gaps = compute_gaps(instance, [run.cost for run in runs])
        blind_lengths = record_best_lengths(problem, "mmas", 0, checkpoints, alpha=0)
        for rule, lengths in curves.items():
            gaps = compute_gaps(instance, lengths)
            is_reached = gaps.mean(axis=0) <= acotsp_gaps.mean() + 1e-9
            row = {"cities": instance, "best_every": rule.best_every}
            row["ACOTSP"] = format_mean_and_error(acotsp_gaps)
            row["ours in half of its time"] = format_mean_and_error(gaps[:, -1])
            row["difference"] = format_difference(gaps[:, -1], acotsp_gaps)
            row["α = 0, one seed"] = compute_gaps(instance, blind_lengths[-1])
            row["time ratio to its mean gap"] = next(iter(time_fractions[is_reached]), "over 0.5")
            rows.append(row)
    print_table(
        f"MAX–MIN with {local_search}, 25 ants, ρ = 0.2: gap in per cent, ± standard error, "
        f"against ACOTSP's after {LOCAL_SEARCH_TOUR_COUNT:,} tours",
        rows,
    )


def time_aco_to_target(instance, target, **parameters):
    """Return the set-up seconds, and the search seconds or inf if it misses `target`."""
    setup_seconds, problem = time_call(partial(aco.tsp.problem, aco.tsp.load(instance)))
    run = partial(solve, problem, target=target, time_limit=TARGET_TIMEOUT_SECONDS, **parameters)
    search_seconds, result = time_call(run)
    return setup_seconds, search_seconds if result.cost <= target else math.inf


def benchmark_time_to_target(references, quick):
    solvers = {"ours": time_aco_to_target}
    for label, parameters in ABLATIONS.items():
        solvers[label] = partial(time_aco_to_target, **parameters)
    if references.acotsp:
        solvers["ACOTSP"] = references.time_acotsp_to_target
    if references.faco:
        solvers["FocusedACO"] = references.time_faco_to_target
    is_aco = np.array([label in ("ours", *ABLATIONS) for label in solvers])
    startup_command = [sys.executable, "-c", STARTUP_SCRIPT]
    startup_seconds = measure_median_seconds(partial(subprocess.check_call, startup_command), 1)

    rows = []
    for instance, run_count in TARGET_RUN_COUNTS.items():
        target = int(1.01 * aco.tsp.problem(instance).optimum)
        runs = range(1 if quick else run_count)
        seconds = np.array(
            [[solver(instance, target) for solver in solvers.values()] for _ in runs]
        )
        timings = {
            "search": seconds[..., 1],
            "+ set-up": seconds.sum(axis=2),
            "+ our start-up": seconds.sum(axis=2) + np.where(is_aco, startup_seconds, 0),
        }
        for scope, times in timings.items():
            medians = 1000 * np.median(times, axis=0)
            maxima = 1000 * times.max(axis=0)
            row = {"cities": format_instance(instance), "counting": scope}
            for label, median, maximum in zip(solvers, medians, maxima, strict=True):
                row[label] = f"{median:,.0f} ({maximum:,.0f})"
            if not is_aco.all():
                row["ours / faster peer"] = medians[0] / medians[~is_aco].min()
            rows.append(row)
    print_table("Median (worst) ms to come within 1%, each at its defaults; inf on a timeout", rows)


def benchmark_ablations(references, quick):
    rows = []
    run_count = 1 if quick else 2
    for instance in ("kroA100", "eil76", "kro124p", "ftv170", "rat783", "pr1002", "a280", "gr666"):
        problem = aco.tsp.problem(instance)
        method = problem.algorithm if problem.focused else "MAX–MIN with 3-opt"
        row = {"cities": format_instance(instance), "method": method}
        for label, parameters in ({"default": {}} | ABLATIONS).items():
            results = [solve(problem, **parameters) for _ in range(run_count)]
            row.setdefault("seconds", results[-1].rows[-1].elapsed)
            row[label] = format_mean_and_max([100 * result.gap for result in results])
        rows.append(row)
    print_table(f"Mean (worst) gap in per cent of a default run, over {run_count} seeds", rows)


def benchmark_missing_edges(references, quick):
    rows = []
    for city_count, degree, directed, closed, graph_count in (
        (70, 3, True, True, 4),
        (100, 3, True, True, 10),
        (100, 3, True, False, 2),
        (100, 2, True, True, 1),
        (100, 3, False, True, 2),
        (150, 3, True, True, 2),
        (1000, 3, True, True, 1),
        (1000, 3, False, True, 1),
    ):
        problems = [
            aco.tsp.problem(make_sparse_instance(city_count, degree, directed)[0], closed=closed)
            for _ in range(1 if quick else graph_count)
        ]
        optima = None
        if city_count <= MAX_EXACT_CITIES:
            optima = [aco.tsp.exact(problem).cost for problem in problems]
        row = {
            "cities": city_count,
            "edges a city": f"{degree} {'directed' if directed else 'undirected'}",
            "route": "closed" if closed else "open",
        }
        for suffix, alpha in ("", None), (", α = 0", 0):
            results = [solve(problem, alpha=alpha) for problem in problems]
            costs = np.array([result.cost for result in results])
            row[f"found{suffix}"] = f"{np.isfinite(costs).sum()} of {len(costs)}"
            row[f"gap{suffix}"] = (
                format_mean_and_max(100 * (costs / optima - 1).clip(0)) if optima else ""
            )
            row[f"seconds{suffix}"] = max(result.rows[-1].elapsed for result in results)
        rows.append(row)
    print_table(
        "Missing edges, by default: mean (worst) gap in per cent, and the longest run", rows
    )


def compute_latency(matrix, route):
    """Return the sum of the arrival times along `route`."""
    return matrix[route[:-1], route[1:]].cumsum().sum()


def benchmark_custom_cost(references, quick):
    rows = []
    for city_count, run_count in [(30, 1)] if quick else ((30, 5), (300, 1)):
        length_problem = aco.tsp.problem(np.random.default_rng().random((city_count, 2)), start=0)
        matrix = length_problem.distance(np.arange(city_count)[:, None], np.arange(city_count))
        problem = length_problem.replace(cost=partial(compute_latency, matrix))
        shortest_route = solve(length_problem).route
        baseline = min(problem.evaluate(shortest_route), problem.evaluate(shortest_route[::-1]))
        row = {
            "cities": city_count,
            "nearest neighbour": 100 * problem.evaluate(problem.greedy_route) / baseline,
        }
        for label, alpha in ("α = 0", 0), ("ours", None):
            results = [solve(problem, alpha=alpha, ants=30) for _ in range(run_count)]
            row[label] = format_mean_and_max([100 * result.cost / baseline for result in results])
        row["tours a second"] = 30_000 / results[0].rows[-1].elapsed
        rows.append(row)
    print_table(
        "cost=, the sum of arrival times: mean (worst) per cent of the shortest tour's", rows
    )


def benchmark_published_settings(references, quick):
    problem = aco.tsp.problem("oliver30", local_search=False, candidates=None, rounded=False)
    ant_system = {"rule": aco.rules.AntSystem(q=100), "beta": 5, "ants": 30, "iterations": 5000}
    rows = []
    for name, settings in ("Ant System", ant_system), ("ACS", {"rule": "acs", "iterations": 2500}):
        for alpha, run_count in (1, 5 if quick else 50), (0, 5):
            costs = [solve(problem, alpha=alpha, **settings).cost for _ in range(run_count)]
            row = {"rule": name, "α": alpha, "mean (worst)": format_mean_and_max(costs)}
            row["found 423.741"] = f"{sum(cost < 423.7415 for cost in costs)} of {run_count}"
            rows.append(row)
    print_table("Oliver30 with the papers' settings", rows)


def benchmark_large_instances(references, quick):
    rows = []
    for argv in [["pr2392"]] if quick else (["pr2392"], ["usa13509"], []):  # [] is random cities
        output = subprocess.check_output([sys.executable, "-c", LARGE_INSTANCE_SCRIPT, *argv])
        city_count, seconds, megabytes, gap = map(float, output.split())
        row = {"cities": city_count, "seconds": seconds, "MB": megabytes, "gap, %": 100 * gap}
        for label, parameters in ABLATIONS.items():
            row[label] = 100 * solve(aco.tsp.problem(*argv), **parameters).gap if argv else math.nan
        rows.append(row)
    print_table("Iterated local search: a default run in a new process, with its set-up", rows)


BENCHMARKS = {
    "small": partial(benchmark_speed, SMALL_TOUR_COUNTS),
    "speed": partial(benchmark_speed, LARGE_TOUR_COUNTS),
    "quality": benchmark_quality,
    "elitist": benchmark_elitist,
    "2-opt": partial(benchmark_local_search, "2-opt"),
    "3-opt": partial(benchmark_local_search, "3-opt"),
    "race": benchmark_time_to_target,
    "pheromone": benchmark_ablations,
    "missing": benchmark_missing_edges,
    "cost": benchmark_custom_cost,
    "papers": benchmark_published_settings,
    "large": benchmark_large_instances,
}


def main():
    parser = make_parser(__doc__, BENCHMARKS)
    parser.add_argument("--acotsp", type=Path, help="the path of ACOTSP's binary")
    parser.add_argument("--faco", type=Path, help="the path of FocusedACO's binary")
    args = parser.parse_args()
    if data_directory := find_public_directory():
        references = ReferenceSolvers(
            instance_directory=data_directory / "tsplib", acotsp=args.acotsp, faco=args.faco
        )
        solve(aco.tsp.problem("lin318"), iterations=2)  # compile the kernels
        for name in args.only:
            BENCHMARKS[name](references, args.quick)


if __name__ == "__main__":
    main()
