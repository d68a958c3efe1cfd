import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aco
from aco.experiments import friedman, tabulate
from aco.experiments.ranking import compute_quartiles
from aco.experiments.schema import find_varied_parameters
from tests.experiments.helpers import CHECKPOINT_DIRECTORY


def mark_minimized(runs):
    return runs.assign(about='{"given": [], "outcomes": [], "maximize": []}')


def make_table(**costs):
    rows = [(rule, *run) for rule, runs in costs.items() for run in enumerate(runs)]
    return mark_minimized(pd.DataFrame(rows, columns=["rule", "seed", "cost"]))


def test_summary_matches_manual_calculation():
    row = aco.summary(make_table(a=[1, 2, 6]), target=2).iloc[0]
    assert list(row[["runs", "mean", "median", "best", "success"]]) == [3, 3, 2, 1, 2 / 3]
    assert row["sd"] == pytest.approx(7**0.5)
    interval = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(interval)


def test_failures_are_never_dropped():
    runs = make_table(a=[1, 3, np.inf], b=[2, np.nan, np.nan], c=[np.inf], d=[4])
    rows = aco.summary(runs).set_index("rule")
    assert list(rows["failures"]) == [1, 2, 1, 0]
    assert list(rows["mean"]) == [np.inf, np.inf, np.inf, 4]
    assert list(rows["median"]) == [3, np.inf, np.inf, 4]
    assert list(rows["success"]) == [2 / 3, 1 / 3, 0, 1]
    assert rows.loc["a", "mean_of_rest"] == 2
    row = aco.summary(runs, maximize=True, target=2).iloc[0]
    assert list(row[["mean", "median", "best", "success"]]) == [-np.inf, 1, 3, 1 / 3]


def test_compare_matches_manual_calculation():
    runs = make_table(a=[1, 2, 3, 4, 5], b=[6, 7, 8, 9, np.inf], c=[0, 2.5, 6.5, 7.5, 10])
    rows = aco.compare(runs)
    assert list(rows["a12"]) == pytest.approx([1, 17 / 25, 7 / 25])
    assert rows["p"][0] == pytest.approx(2 / 252)  # two of the ways to choose 5 ranks from 10
    _, middle, highest = sorted(rows["p"])
    assert sorted(rows["p_holm"]) == pytest.approx([6 / 252, 2 * middle, max(2 * middle, highest)])
    assert rows["better"][0] == "a" and rows["better"][1:].isna().all()
    assert aco.compare(runs.query("seed < 4"), maximize=True)["a12"][0] == 0


def test_rounding_noise_is_tie():
    row = aco.compare(make_table(a=[0.3] * 20, b=[0.1 + 0.2] * 20)).iloc[0]
    assert (row["a12"], row["p"]) == (0.5, 1)


def test_problems_are_compared_separately():
    easy, hard = (
        make_table(a=range(9), b=range(9, 18)),
        make_table(a=range(109, 118), b=range(100, 109)),
    )
    runs = pd.concat({"easy": easy, "hard": hard}, names=["problem"]).reset_index("problem")
    for by in (None, "rule"):
        assert aco.compare(runs, by)[["problem", "better"]].to_numpy().tolist() == [
            ["easy", "a"],
            ["hard", "b"],
        ]


def test_varied_parameters_survive_csv_round_trip():
    runs = aco.sweep(lambda x, y, z, seed: x + seed, 2, x=[1, 2], y=5, z=["p", None])
    runs.insert(1, "follows_x", runs["x"] * 2)
    runs = pd.read_csv(io.StringIO(runs.to_csv(index=False)))
    assert find_varied_parameters(runs) == ["x", "z"]
    assert list(aco.summary(runs)["runs"]) == [2] * 4


def test_duplicate_runs_require_group_column():
    runs = pd.concat(
        [make_table(a=[1, 2]).assign(day="one"), make_table(a=[3, 4]).assign(day="two")]
    )
    with pytest.raises(ValueError, match="tells them apart"):
        aco.summary(runs)
    assert list(aco.summary(runs, by="day")["mean"]) == [1.5, 3.5]
    assert aco.compare(runs, "day")["a12"][0] == 1


def read_csv_copy(runs):
    return pd.read_csv(io.StringIO(runs.to_csv(index=False)))


def read_shuffled_csv_copy(runs, seed):
    """Save with the index, read back, and shuffle the rows and columns."""
    runs = pd.read_csv(io.StringIO(runs.to_csv()))
    return runs.sample(frac=1, axis=1, random_state=seed).sample(frac=1, random_state=seed)


@pytest.fixture(scope="module")
def grid_table():
    sizes = {"small": 12, "large": 18}
    maps = {name: aco.grid.Map(np.zeros((n, n)), (0, 0), (n - 1, 2)) for name, n in sizes.items()}
    problems = {name: aco.grid.problem(world, preset="classic") for name, world in maps.items()}
    methods = {"high_beta": {"beta": 20}, "low_beta": {"beta": 1, "rule": "mmas"}}
    metrics = {"cells": lambda result: len(result.route)}
    return aco.sweep(problems, 8, methods=methods, metrics=metrics, iterations=2)


@pytest.mark.parametrize("seed", range(6))
def test_order_of_columns_does_not_matter(grid_table, seed):
    runs = read_shuffled_csv_copy(
        grid_table.assign(derived=grid_table["cost"] * 1.5 + grid_table["seconds"]), seed
    )
    assert find_varied_parameters(runs) == ["problem", "method"]
    rows = aco.compare(runs).sort_values("problem")
    assert list(rows["p"]) == list(aco.compare(grid_table).sort_values("problem")["p"])
    assert list(rows["better"]) == ["high_beta"] * 2


def test_score_keeps_its_direction():
    games = aco.sweep(aco.snake.play, 10, size=6, player=["planner", "shortest"], n_jobs=1)
    for runs in (
        games,
        games[["player", "seed", "score"]],
        *(read_shuffled_csv_copy(games, seed) for seed in range(4)),
    ):
        assert list(aco.compare(runs)["better"]) == ["planner"]
        best = aco.summary(runs).set_index("player")["best"]
        assert dict(best) == dict(games.groupby("player")["score"].max())
    assert list(aco.compare(games, maximize=False)["better"]) == ["shortest"]
    assert aco.summary(games, "steps")["best"][0] == games["steps"][:10].min()


def test_lost_game_is_failure_in_effort_and_keeps_its_score():
    games = aco.sweep(aco.snake.play, 6, size=6, player=["planner", "shortest"], n_jobs=1)
    assert list(games["won"]) == [True] * 6 + [False] * 6
    selection = games[["player", "seed", "score", "steps", "seconds", "won"]]
    for runs in (games, selection, read_csv_copy(games), read_csv_copy(selection)):
        for value in ("steps", "seconds"):
            assert list(aco.summary(runs, value)["failures"]) == [0, 6]
            assert list(aco.compare(runs, value=value)["better"]) == ["planner"]
        assert not aco.summary(runs, ["score", "won"])["failures"].any()
        assert aco.summary(runs, "score")["mean"][1] == games["score"][6:].mean()
    with pytest.raises(ValueError, match="keep the column 'won'"):
        aco.compare(games[["player", "seed", "steps"]])


def test_costs_are_not_pooled_over_problems(grid_table):
    rows = aco.summary(grid_table, by="method")
    assert list(rows["mean"]) == list(
        grid_table.groupby(["problem", "method"], sort=False)["cost"].mean().map(pytest.approx)
    )
    assert list(aco.summary(grid_table, "gap", by="method")["runs"]) == [16, 16]
    with pytest.raises(ValueError, match="no two methods"):
        aco.compare(grid_table.query("(problem == 'small') == (method == 'high_beta')"), "method")


def test_several_measures(grid_table):
    rows = aco.summary(grid_table, ["cost", "cells"])
    for name in ("cost", "cells"):
        expected = aco.summary(grid_table, name)
        assert list(rows.query("measure == @name")["mean"]) == list(expected["mean"])


def test_joined_sweeps_are_labelled_by_all_that_differs():
    problem = aco.grid.problem(aco.grid.load("u_trap"), preset="classroom")
    first = aco.sweep(problem, 2, alpha=1, beta=2, rho=0.1, iterations=2)
    second = aco.sweep(problem, 2, alpha=2, beta=3, rho=0.5, iterations=2)
    for runs in (pd.concat([first, second]), pd.concat([first, second]).drop(columns="about")):
        assert aco.compare(runs)[["a", "b"]].to_numpy().tolist() == [[(1, 2, 0.1), (2, 3, 0.5)]]
    third = aco.sweep(problem, 2, rule="as", alpha=2, beta=2, rho=0.1, iterations=2, tau0=3)
    assert set(find_varied_parameters(pd.concat([first, third]))) == {"rule", "alpha", "tau0"}


def make_problem_table(means):
    rows = [
        (f"p{i}", f"m{j}", seed, mean + seed)
        for (i, j), mean in np.ndenumerate(means)
        for seed in (0, 1)
    ]
    return mark_minimized(pd.DataFrame(rows, columns=["problem", "method", "seed", "cost"]))


def test_friedman_agrees_with_scipy():
    means = np.random.default_rng(0).integers(0, 6, (9, 4)) * 10.0 ** np.arange(9)[:, None]
    means[0, 1] = np.inf
    rows = friedman(make_problem_table(means)).sort_values("method")
    assert list(rows["mean_rank"]) == pytest.approx(stats.rankdata(means, axis=1).mean(axis=0))
    assert tuple(rows.iloc[0][["statistic", "p"]]) == pytest.approx(
        stats.friedmanchisquare(*means.T)
    )


def test_friedman_matches_manual_calculation():
    runs = make_problem_table(np.array([[1, 2, 3], [10, 30, 20], [5, 6, 7]]))
    rows = friedman(runs)
    assert list(rows["mean_rank"]) == pytest.approx([1, 7 / 3, 8 / 3])
    assert rows["statistic"][0] == pytest.approx(12 / (3 * 3 * 4) * (9 + 49 + 64) - 3 * 3 * 4)
    assert list(friedman(runs, maximize=True)["method"]) == ["m2", "m1", "m0"]
    assert friedman(runs.query("method != 'm2'"))["p"][0] == 2 / 2**3
    assert friedman(runs.assign(cost=1))["p"][0] == 1
    for part in (runs.query("problem == 'p0'"), runs[2:]):
        with pytest.raises(ValueError, match="same two or more methods"):
            friedman(part)


def test_friedman_is_exact_for_few_problems():
    rows = friedman(make_problem_table(np.array([[1, 2, 3]] * 3)))
    assert rows["p"][0] == pytest.approx(6 / 6**3)  # all problems agree on one of 6 orders
    rows = friedman(make_problem_table(np.array([[1, 2, 3]] * 2 + [[1, 3, 2]] * 2)))
    assert rows["statistic"][0] == pytest.approx(6)
    assert rows["p"][0] == pytest.approx(90 / 6**4)  # the χ² approximation gives 0.0498


def test_tabulate_formats():
    runs = make_table(**{"a_1 & *b*|": [1, 3], "α = 0": [4, 6], "lost": [0, np.inf]})
    runs["slack"] = [1, 1, 2, 4, 9, np.nan]
    options = {"values": ["cost", "slack"], "digits": 1, "maximize": "slack"}
    assert tabulate(runs, **options).to_numpy().tolist() == [
        ["2.0 ± 1.4 *", "1.0 ± 0.0"],
        ["5.0 ± 1.4", "3.0 ± 1.4 *"],
        ["0.0 (1 of 2 failed)", "9.0 (1 of 2 failed)"],
    ]
    markdown = tabulate(runs, **options, to="markdown").splitlines()
    assert markdown[2] == r"| a\_1 &amp; \*b\*\| | **2.0 ± 1.4** | 1.0 ± 0.0 |"
    latex = tabulate(runs, **options, to="latex")
    assert latex.isascii() and r"$\alpha$ = 0 & 5.0 $\pm$ 1.4 & \textbf{3.0 $\pm$ 1.4} \\" in latex
    assert r"a\_1 \& {*}b{*}$\vert$ &" in latex


def test_tabulate_marks_best_on_each_problem(grid_table):
    cells = tabulate(grid_table, ["cost", "gap"])
    best = cells[cells["cost"].str.endswith("*")]
    assert list(best.index) == [("small", "high_beta"), ("large", "high_beta")]
    assert (
        tabulate(make_table(a=[0.0012, 0.0014], b=[0.002] * 2))["cost"]["a"]
        == "0.00130 ± 0.00014 *"
    )
    assert best["gap"].str.contains("% ± ").all()


def test_quartiles():
    values = np.random.default_rng(0).random((10, 4))
    assert compute_quartiles(values) == pytest.approx(
        np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    )
    assert list(compute_quartiles(np.array([[1], [2], [np.inf]])).ravel()) == [1.5, 2, np.inf]


def test_invalid_arguments_raise():
    runs = make_table(a=[1, 2])
    with pytest.raises(ValueError, match="no column 'rho'"):
        aco.summary(runs, by="rho")
    with pytest.raises(ValueError, match="no two methods"):
        aco.compare(runs)
    with pytest.raises(ValueError, match="no known optimum"):
        aco.summary(runs.assign(gap=np.nan), "gap")
    with pytest.raises(TypeError, match="one of a sweep's tables"):
        aco.summary((runs, runs))


def test_direction_survives_column_selection():
    runs = aco.sweep(lambda seed, n: {"profit": 9 * n + seed}, 6, n=[1, 2], maximize="profit")
    assert list(aco.compare(runs[["n", "seed", "profit"]])["better"]) == [2]


def test_column_selection_keeps_direction_for_minimized_score_and_errors():
    minimized = aco.sweep(lambda seed: {"score": 70 + seed}, 3)
    assert aco.summary(minimized[["seed", "score"]])["best"][0] == 70
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        runs = aco.sweep(lambda seed: {"profit": 6 / seed, "maximize": True}, 3)
    assert aco.summary(runs[["seed", "profit"]])["best"][0] == 6


def test_misplaced_arguments_raise():
    runs = make_table(a=[1, 2], b=[3, 4]).assign(seconds=1)
    history = aco.sweep(aco.grid.problem("u_trap"), 1, iterations=2, history=True)[1]
    for call, message in [
        (lambda: aco.compare(runs, "cost"), "value='cost'"),
        (lambda: aco.summary(runs, "rule"), "by='rule'"),
        (lambda: aco.compare(runs, value=["cost", "seconds"]), "one value at a time"),
        (lambda: aco.summary(history), "history"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_friedman_counts_problem_once():
    grid = {"problem": ["a", "b"], "alpha": [0, 1], "beta": [1, 2]}
    runs = aco.sweep(lambda seed, problem, alpha, beta: {"word": "x", "v": alpha}, 2, **grid)
    assert list(friedman(runs)["mean_rank"]) == [1.5, 1.5, 3.5, 3.5]
    with pytest.raises(ValueError, match="add 'beta' to by="):
        friedman(runs, "alpha")


def test_run_without_route_is_failure_in_every_measure():
    maze = aco.grid.problem(aco.grid.generate("maze", 41, 0), preset="classic")
    methods = {"classic": {}, "backtracking": {"step_back": True}}
    runs = aco.sweep(maze, 8, methods=methods, iterations=3, n_jobs=1)
    assert list(np.isinf(runs["cost"])) == [True] * 8 + [False] * 8
    joined = pd.concat([runs[:8], runs[8:]])
    selection = runs[["method", "seed", "cost", "seconds", "generations"]]
    for variant in (runs, joined, selection, read_csv_copy(runs), read_csv_copy(selection)):
        for value in ("seconds", "generations"):
            assert list(aco.summary(variant, value)["failures"]) == [8, 0]
            assert list(aco.compare(variant, value=value)["better"]) == ["backtracking"]
            assert list(tabulate(variant, value)[value].str.endswith("*")) == [False, True]
    twice = pd.concat([runs, runs.assign(problem="copy")])
    assert list(friedman(twice, value="seconds")["method"]) == ["backtracking", "classic"]

    assert list(aco.summary(runs[["method", "seed", "gap"]])["failures"]) == [8, 0]
    timings = runs[["method", "seed", "seconds", "about"]]
    for variant in (timings.drop(columns="about"), read_csv_copy(timings)):
        with pytest.raises(ValueError, match="keep the column 'cost'"):
            aco.summary(variant, "seconds")
    with pytest.raises(ValueError, match="'cost'"):
        aco.summary(read_csv_copy(timings.drop(columns="about")), "seconds")


def test_failure_of_function_applies_to_its_other_measures():
    runs = aco.sweep(lambda seed: [np.inf, 1, 2][seed], 3)
    assert aco.summary(runs, "seconds")["failures"][0] == 1
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        runs = aco.sweep(lambda seed: seed, 3, metrics={"inverse": lambda value: 1 / value})
    assert list(aco.summary(runs)[["failures", "best"]].iloc[0]) == [1, 1]


def test_group_in_which_every_run_raised_has_worst_mean():
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        runs = aco.sweep(lambda seed, n: {"profit": 6 / n, "maximize": True}, 2, n=[0, 1])
    assert list(aco.summary(runs)["mean"]) == [-np.inf, 6]


@pytest.mark.parametrize(("maximize", "expected"), [(True, "high"), (False, "low")])
def test_join_and_selection_keep_winner_or_require_maximize(maximize, expected):
    def run_sweep(method, cost, **parameters):
        problem = aco.custom.problem(lambda ant: cost, (1, 1), maximize=maximize, compiled=False)
        return aco.sweep(problem, 5, methods={method: {}}, iterations=1, **parameters)

    joined = pd.concat([run_sweep("low", 1), run_sweep("high", 2, beta=3)])
    selection = joined[["method", "seed", "cost"]]
    assert list(aco.compare(selection)["better"]) == [expected]
    saved = read_csv_copy(selection)
    for function in (aco.summary, aco.compare, friedman, tabulate):
        with pytest.raises(ValueError, match="maximize="):
            function(saved)
    assert list(aco.compare(saved, maximize=maximize)["better"]) == [expected]
    assert tabulate(saved, maximize=maximize)["cost"][expected].endswith("*")


def test_renamed_maximized_column_has_no_direction():
    runs = aco.sweep(lambda seed: seed, 3, maximize=True).rename(columns={"value": "profit"})
    with pytest.raises(ValueError, match="maximize="):
        aco.summary(runs, "profit")


def test_format_1_checkpoint_has_directions_and_failures():
    games = aco.experiments.read(CHECKPOINT_DIRECTORY / "format1_snake.jsonl")
    for runs in (games, read_csv_copy(games), games[["player", "seed", "score", "steps", "won"]]):
        rows = aco.summary(runs, ["score", "steps"]).query("player == 'shortest'")
        assert rows[["failures", "best"]].to_numpy().tolist() == [[0, 13], [1, 41]]


@pytest.mark.parametrize("sign", [1, -1])
def test_infinity_in_better_direction_ranks_first(sign):
    def get_margin(seed, method):
        return (
            sign
            * {"finite": seed, "infinite": np.inf, "mixed": [-np.inf, np.inf][seed % 2]}[method]
        )

    runs = aco.sweep(get_margin, 6, method=["finite", "infinite", "mixed"], maximize=sign > 0)
    rows = aco.summary(runs)
    assert list(rows["failures"]) == [0, 0, 3]
    assert list(sign * rows["mean"]) == [2.5, np.inf, -np.inf]
    assert list(sign * rows["median"]) == [2.5, np.inf, -np.inf]
    assert aco.compare(runs)["better"][0] == "infinite"
    assert list(tabulate(runs)["value"].str.endswith("*")) == [False, True, False]
    assert aco.summary(runs, "seconds")["failures"].tolist() == [0, 0, 3]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([1] * 3, [2] * 3, 2 / 20),
        ([1] * 8, [2] * 8, 2 / 12870),
        ([1] * 2, [2] * 30, 2 / 496),
        ([1], [2] * 30, 2 / 31),
        ([1, 1, 2], [2, 3, 3], 4 / 20),
    ],
)
def test_small_tied_samples_have_exact_p_value(first, second, expected):
    for runs in (make_table(a=first, b=second), make_table(a=second, b=first)):
        assert aco.compare(runs)["p"][0] == pytest.approx(expected)


@pytest.mark.parametrize("levels", [[1000001.0, 1000002.0], [0.1000001, 0.1000002]])
def test_distinct_levels_have_distinct_labels(levels):
    runs = aco.sweep(lambda seed, size: seed, 2, size=levels)
    lines = tabulate(runs, to="markdown").splitlines()[2:]
    assert [float(line.split("|")[1]) for line in lines] == levels


def make_named_problem(optimum):
    return aco.custom.problem(lambda ant: 9, (1, 1), compiled=False, optimum=optimum, name="same")


@pytest.mark.parametrize("options", [{"seeds": [2, 3]}, {"seeds": 2, "beta": 3}])
def test_different_problems_with_one_name_are_rejected(options):
    first = aco.sweep(make_named_problem(4), 2, rho=[0.1, 0.5], iterations=1)
    second = aco.sweep(make_named_problem(5), rho=[0.1, 0.5], iterations=1, **options)
    joined = pd.concat([first, second])
    for runs in (joined, read_csv_copy(joined)):
        for function in (aco.summary, aco.compare, friedman, tabulate, aco.plot.distribution):
            for by in (None, "rho"):
                with pytest.raises(ValueError, match=r"the name 'same', with the optima 4 and 5"):
                    function(runs, by=by)
    assert list(aco.summary(joined, "gap", by="rho")["runs"]) == [4, 4]
    renamed = pd.concat([first, second.assign(problem="other")])
    assert list(aco.summary(renamed, by="rho")["runs"]) == [2] * 4
    labelled = pd.concat([first.assign(variant=1), second.assign(variant=2)])
    assert list(aco.summary(labelled, by="variant")["runs"]) == [4, 4]


def test_one_name_may_have_several_optima_by_method_or_seed():
    methods = {"four": {}, "five": {"optimum": 5}}
    runs = aco.sweep(make_named_problem(4), 2, methods=methods, iterations=1)
    assert list(runs["optimum"]) == [4, 4, 5, 5]
    assert len(aco.compare(runs)) == len(aco.summary(runs, by="problem")) == 1

    def solve_generated(problem, seed):
        return aco.solve(make_named_problem(seed + 1), iterations=1)

    assert list(aco.summary(aco.sweep(solve_generated, 3, problem="random"))["runs"]) == [3]
