"""Grid colonies: speed, quality with and without pheromone, hard cases, variants, A* and Dijkstra.

Generated maps and all endpoints are drawn anew in each run, so no default was tuned on them. The
public maps, and other maps from the same generators, were used for tuning.
"""

import statistics
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import aco
from aco.core.types import FloatArray, IntArray
from aco.grid import GridProblem, Map
from aco.grid.generators import WALL_GENERATORS
from benchmarks.common import (
    find_public_directory,
    format_mean,
    make_parser,
    measure_median_seconds,
    measure_peak_bytes,
    print_table,
    time_call,
)
from tests.support import hard_grids
from tests.support.reference import grid as reference

type Arguments = dict[str, Any]

GENERATED = "freshly generated maps and pairs, which no default was tuned on"
PUBLIC = "public maps, which defaults were tuned on, with fresh pairs"
ALPHA_SUFFIXES = {1: "", 0: ", α = 0"}  # of column names
# The arguments of the problem, and of `solve`.
ABLATIONS: dict[str, tuple[Arguments, Arguments]] = {
    "everything": ({}, {}),
    "no step back": ({"step_back": False}, {}),
    "no heuristic (β = 0)": ({}, {"beta": 0}),
    "no loop cutting": ({"cut_loops": False}, {}),
    "no bounds (Ant System)": ({"bounded": False}, {}),
    "no pulling taut": ({"pull_taut": False}, {}),
    "no splicing": ({"splice": False}, {}),
    "no excursions": ({"excursions": False}, {}),
    "no scouts": ({"scouts": False}, {}),
}
rng = np.random.default_rng()


class Case(NamedTuple):
    problem: GridProblem
    optimum: float
    seed: int

    def solve(self, options: Arguments | None = None, **parameters: Any) -> aco.Result:
        problem = self.problem.replace(**options or {})  # building it counts towards the time
        return aco.solve(problem, seed=self.seed, progress=False, **parameters)

    def compute_gap(self, cost: float) -> float:
        """Return the gap to the optimum, in per cent."""
        return abs(round(100 * (cost / self.optimum - 1), 9))


type CaseGroups = dict[str, list[Case]]


def make_case(problem: GridProblem, optimum: float | None = None) -> Case:
    return Case(problem, optimum or problem.optimum, seed=int(rng.integers(2**31)))


def generate_map(kind: str, size: int) -> Map:
    return aco.grid.generate(kind, size, seed=int(rng.integers(2**31)))


def iter_distant_cases(world: Map, scenario_directory: Path | None = None) -> Iterator[Case]:
    """Yield cases from the longest fifth of a scenario, or of random pairs of cells."""
    if scenario_directory:
        rows = aco.grid.scenario(scenario_directory / f"{world.name}.map.scen")
        rows = rows.nlargest(len(rows) // 5, "optimum").sample(frac=1, random_state=rng)
        pairs = list(zip(rows.start, rows.goal, strict=True))
    else:
        endpoints = rng.choice(np.argwhere(~world.walls), (400, 2))
        distances = np.hypot(*(endpoints[:, 0] - endpoints[:, 1]).T)
        pairs = rng.permutation(endpoints[distances.argsort()[-80:]])
    for start, goal in pairs:
        try:
            yield make_case(aco.grid.problem(world, start, goal))
        except ValueError:  # the goal is unreachable
            continue


def generate_cases(size: int, count: int) -> CaseGroups:
    """Return `count` cases for each kind of map, each on a different map."""
    return {
        kind: [next(iter_distant_cases(generate_map(kind, size))) for _ in range(count)]
        for kind in WALL_GENERATORS
    }


@cache
def load_public_cases(quick: bool) -> CaseGroups:
    data_directory = find_public_directory()
    if data_directory is None:
        return {}
    directory = data_directory / "movingai"
    worlds = map(aco.grid.load, directory.glob("*.map"))
    groups = {}
    for world in sorted(worlds, key=lambda world: (world.walls.size, world.name)):
        if not (quick and max(world.shape) > 81):
            count = 2 if quick or max(world.shape) > 257 else 8
            groups[world.name] = list(islice(iter_distant_cases(world, directory), count))
    return groups


def get_map_shape(cases: list[Case]) -> tuple[int, int]:
    return cases[0].problem.world.shape


def report_quality(title: str, groups: CaseGroups, timed_count: int = 1) -> None:
    """Report gaps with and without pheromone. Only the timed runs continue past the optimum."""
    rows = []
    for name, cases in groups.items():
        row: dict[str, Any] = {"case": name, "size": "{}×{}".format(*get_map_shape(cases))}
        timed_runs = [time_call(case.solve) for case in cases[:timed_count]]
        for alpha, suffix in ALPHA_SUFFIXES.items():
            results = [result for _, result in timed_runs] if alpha else []
            for case in cases[len(results) :]:
                results.append(case.solve(alpha=alpha, target=case.optimum))
            pairs = zip(cases, results, strict=True)
            gaps = np.array([case.compute_gap(result.cost) for case, result in pairs])
            row[f"exact{suffix}"] = f"{(gaps == 0).sum()}/{len(gaps)}"
            row[f"within 5%{suffix}"] = (gaps <= 5).sum()
            row[f"mean gap, %{suffix}"] = format_mean(gaps)
            row[f"worst, %{suffix}"] = gaps.max()
        row["seconds"] = statistics.median(seconds for seconds, _ in timed_runs)
        byte_count = measure_peak_bytes(partial(cases[0].solve, iterations=2))
        row["bytes a cell"] = round(byte_count / cases[0].problem.node_count)
        rows.append(row)
    print_table(title, rows)


def benchmark_classic(quick: bool) -> None:
    rows = []
    for kind in "scatter", "rooms", "warehouse":
        world = generate_map(kind, 32)
        seconds = measure_median_seconds(
            partial(aco.solve, aco.grid.problem(world, preset="classic")), 21
        )
        run_reference = partial(
            reference.run_ant_system, world.walls.tolist(), world.start, world.goal
        )
        seeds = range(1 if quick else 3)
        reference_seconds = statistics.median(
            time_call(partial(run_reference, seed))[0] for seed in seeds
        )
        rows.append([kind, 1e3 * seconds, 1e3 * reference_seconds, reference_seconds / seconds])
    table = pd.DataFrame(rows, columns=["map", "solve, ms", "plain, ms", "ratio"])
    print_table("Classic colony against plain Python, on freshly generated maps of 32×32", table)


def benchmark_classroom(quick: bool) -> None:
    generated = generate_cases(32, 2) if quick else generate_cases(64, 20)
    public = load_public_cases(quick)
    small = {name: cases for name, cases in public.items() if max(get_map_shape(cases)) <= 81}
    for source, groups in {GENERATED: generated, PUBLIC: small}.items():
        rows = []
        for name, cases in groups.items():
            row: dict[str, Any] = {"map": name, "pairs": len(cases)}
            for alpha, suffix in ALPHA_SUFFIXES.items():
                best_gaps = []
                mean_gaps = []
                for case in cases:
                    last_iteration = case.solve({"preset": "classroom"}, alpha=alpha).rows[-1]
                    best_gaps.append(case.compute_gap(last_iteration.best))
                    mean_gaps.append(case.compute_gap(last_iteration.mean))
                row[f"best{suffix}"] = format_mean(best_gaps)
                row[f"last mean{suffix}"] = np.mean(mean_gaps)
                row[f"worst best{suffix}"] = max(best_gaps)
            rows.append(row)
        print_table(f"Classroom colony, gap in per cent: {source}", rows)


def benchmark_best(quick: bool) -> None:
    title = "The large-neighbourhood search of `best`, at its defaults"
    generated = generate_cases(32, 2) if quick else generate_cases(256, 20)
    report_quality(f"{title}: {GENERATED}", generated, timed_count=3)
    report_quality(f"{title}: {PUBLIC}", load_public_cases(quick), timed_count=2)


def benchmark_hard_maps(quick: bool) -> None:
    count, size = (2, 48) if quick else (10, 128)
    terrain = np.pad(np.full((198, 198), 5), 1, constant_values=1)
    border = aco.grid.problem(np.zeros((200, 200)), (100, 0), (100, 199), terrain=terrain)
    large_name = "road, ten times the cells"
    factories: dict[str, Callable[[], GridProblem]] = {"border (one map, tuned on)": lambda: border}
    for kind in hard_grids.TERRAIN_KINDS:
        factories[kind] = partial(hard_grids.make_terrain_problem, kind, size, rng)
    factories[large_name] = partial(hard_grids.make_terrain_problem, "road", size * 19 // 6, rng)
    for width, loop_fraction in (1, 0.04), (1, 0.1), (2, 0.04):
        make_maze = partial(hard_grids.make_maze_problem, width, loop_fraction, 2 * size, rng)
        factories[f"maze {width} wide, {loop_fraction:.0%} loops"] = make_maze
    groups = {name: [make_case(make()) for _ in range(count)] for name, make in factories.items()}
    groups[large_name] = groups[large_name][:3]
    report_quality(f"`best` on distant low-cost terrain, and mazes with loops: {GENERATED}", groups)


def benchmark_custom_cost(quick: bool) -> None:
    def make_turn_case(kind: str, size: int) -> Case:
        world = generate_map(kind, size)
        return make_case(*hard_grids.make_custom_cost_problem(world, turn_penalty=2))

    count, size = (1, 24) if quick else (5, 64)
    groups = {}
    for kind in WALL_GENERATORS:
        groups[f"turns, {kind}"] = [make_turn_case(kind, size) for _ in range(count)]
    for kind in hard_grids.FORBIDDEN_REGION_KINDS:
        pairs = [hard_grids.make_forbidden_region_problem(kind, size, rng) for _ in range(count)]
        groups[f"forbidden {kind}"] = [make_case(*pair) for pair in pairs]
    for kind in "caves", "rooms":
        pairs = [hard_grids.make_clearance_problem(generate_map(kind, size)) for _ in range(2)]
        groups[f"away from walls, {kind}"] = [make_case(*pair) for pair in pairs]
    groups["turns, rooms, ten times the cells"] = [make_turn_case("rooms", size * 19 // 6)]
    report_quality(f"`best` with a custom cost, against an exact search: {GENERATED}", groups)


def prefer_straight(
    here: IntArray, there: IntArray, goal: IntArray, before: IntArray
) -> FloatArray:
    is_straight = (there - here == here - before).all(axis=1)
    return aco.grid.heuristics.detour(here, there, goal) * (1 + is_straight)


def benchmark_variants(quick: bool) -> None:
    variants: dict[str, tuple[Arguments, Arguments]] = {
        "plain": ({}, {}),
        "radius=1.5": ({"radius": 1.5}, {}),
        "before": ({"heuristic": prefer_straight}, {}),
        "tau0 function": ({}, {"tau0": aco.grid.heuristics.detour}),
    }
    rows = []
    for size, name in product([32] if quick else [64, 202], variants):
        options, parameters = variants[name]
        blocks = rng.random((size // 8 + 1, size // 8 + 1)) < 0.15
        walls = np.kron(blocks, np.ones((8, 8)))[:size, :size]
        walls[:8] = walls[:, -8:] = 0  # keeps the goal reachable
        goal = size * 2 // 3, size - 3
        build = partial(aco.grid.problem, walls, (2, 2), goal, "classroom", **options)
        case = make_case(build())
        solve = partial(aco.solve, case.problem, seed=case.seed, progress=False, **parameters)
        result = solve()
        operations = {
            "build": build,
            "solve": solve,
            "smooth": partial(aco.grid.smooth, case.problem, result.route),
            "turns": partial(aco.grid.turns, result.route),
        }
        row: dict[str, Any] = {"variant": name, "size": f"{size}×{size}"}
        for label, operation in operations.items():
            row[f"{label}, ms"] = 1e3 * measure_median_seconds(operation, 3)
        row["gap, %"] = case.compute_gap(result.cost)
        row["gap, %, α = 0"] = case.compute_gap(solve(alpha=0).cost)
        waypoints = aco.grid.smooth(case.problem, result.route)
        row["smoothed turns"] = f"{aco.grid.turns(result.route)} → {aco.grid.turns(waypoints)}"
        rows.append(row)
    print_table("Variants of the classroom colony, on freshly generated maps", rows)


def time_a_star(world: Map) -> tuple[float, float]:
    """Return the seconds for `pathfinding` to build its grid and search, and to search only."""
    from pathfinding.core.diagonal_movement import DiagonalMovement
    from pathfinding.core.grid import Grid
    from pathfinding.finder.a_star import AStarFinder

    build_seconds, grid = time_call(lambda: Grid(matrix=(~world.walls).astype(int).tolist()))
    finder = AStarFinder(diagonal_movement=DiagonalMovement.only_when_no_obstacle)
    endpoints = [grid.node(column, row) for row, column in (world.start, world.goal)]
    search_seconds, _ = time_call(partial(finder.find_path, *endpoints, grid))
    return build_seconds + search_seconds, search_seconds


def time_solvers(case: Case) -> list[float]:
    """Return the seconds for the ants, α = 0, A* with and without its grid, and Dijkstra."""
    world = case.problem.world

    def build() -> GridProblem:
        return aco.grid.problem(world.walls.copy(), world.start, world.goal)

    solve = partial(
        aco.solve, seed=case.seed, progress=False, target=1.01 * case.optimum, time_limit=2
    )
    return [
        time_call(lambda: solve(build()))[0],
        time_call(lambda: solve(build(), alpha=0))[0],
        *time_a_star(world),
        time_call(lambda: build().optimum)[0],
    ]


def benchmark_exact_solvers(quick: bool) -> None:
    public = {
        name: cases[:1] if len(cases) < 3 else cases[:3]
        for name, cases in load_public_cases(quick).items()
    }
    generated = generate_cases(64 if quick else 256, 3)
    for source, groups in {GENERATED: generated, PUBLIC: public}.items():
        large = {name: cases for name, cases in groups.items() if min(get_map_shape(cases)) >= 63}
        table = pd.DataFrame(
            [1e3 * np.median(list(map(time_solvers, cases)), axis=0) for cases in large.values()],
            index=pd.Index(large, name="map"),
            columns=["ants", "α = 0", "A* with its grid", "A* alone", "Dijkstra"],
        )
        for solver in table.columns[2:]:
            table[f"ants / {solver}"] = table["ants"] / table[solver]
        summary = table.agg(["median", "max"]).rename({"max": "worst"})
        print_table(
            f"Milliseconds for `best` to come within 1%, our set-up included: {source}",
            pd.concat([table, summary]).rename_axis("map").reset_index(),
        )


def benchmark_ablation(quick: bool) -> None:
    groups = generate_cases(32, 2) if quick else generate_cases(256, 4)
    columns = {}
    for name in "rooms", "scatter", "maze":
        time_limit = time_call(groups[name][0].solve)[0] / 4
        for alpha in 1, 0:
            mean_gaps = {}
            for label, (options, parameters) in ABLATIONS.items():
                gaps = []
                for case in groups[name]:
                    result = case.solve(options, alpha=alpha, time_limit=time_limit, **parameters)
                    gaps.append(case.compute_gap(result.cost))
                mean_gaps[label] = np.mean(gaps)
            columns[f"{name}, {time_limit:.2g} s" if alpha else f"{name}, α = 0"] = mean_gaps
    title = f"Mean gap of `best` in per cent, in a quarter of a default run's time: {GENERATED}"
    print_table(title, pd.DataFrame(columns).rename_axis("switches").reset_index())


def benchmark_recovery(quick: bool) -> None:
    def count_iterations(colony: aco.Colony, optimum: float) -> int:
        return next((n for n in range(1, 300) if colony.step().best <= 1.02 * optimum), 300)

    rows = []
    for kind, (preset, size) in product(["rooms", "scatter"], [("classroom", 64), ("best", 256)]):
        world = generate_map(kind, 32 if quick else size)
        counts = []
        for case in islice(iter_distant_cases(world), 2 if quick else 8):
            colony = aco.Colony(case.problem.replace(preset=preset), seed=case.seed)
            route = list(colony)[-1].route
            row, column = route[len(route) // 2]
            walls = world.walls.copy()
            walls[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = True
            try:
                changed = colony.problem.replace(walls=walls)
            except ValueError:  # the new wall blocks every route
                continue
            colony.change(changed)
            restarts = [aco.Colony(changed, alpha=alpha, seed=case.seed) for alpha in (1, 0)]
            counts.append([count_iterations(run, changed.optimum) for run in (colony, *restarts)])
        if counts:
            rows.append([kind, preset, len(counts), *np.median(counts, axis=0)])
    table = pd.DataFrame(rows, columns=["map", "preset", "runs", "continued", "restarted", "α = 0"])
    title = "Median iterations, up to 300, to within 2% after a 3×3 wall is added on the route"
    print_table(f"{title}: {GENERATED}", table)


PARTS = {
    "classic": benchmark_classic,
    "classroom": benchmark_classroom,
    "best": benchmark_best,
    "hard_maps": benchmark_hard_maps,
    "custom_cost": benchmark_custom_cost,
    "variants": benchmark_variants,
    "exact_solvers": benchmark_exact_solvers,
    "ablation": benchmark_ablation,
    "recovery": benchmark_recovery,
}


def main() -> None:
    args = make_parser(__doc__, PARTS).parse_args()
    for preset in "classroom", "best":  # compiles the kernels
        make_case(aco.grid.problem("u_trap", preset=preset)).solve(iterations=1)
    for name, run_part in PARTS.items():
        if name in args.only:
            run_part(args.quick)


if __name__ == "__main__":
    main()
