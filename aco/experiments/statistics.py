"""Summaries and significance tests of a sweep's table. A failed run ranks below every other."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import factorial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from aco.core.types import FloatArray
from aco.core.validation import check_float
from aco.experiments import ranking, schema
from aco.experiments.schema import Columns

MAX_SMALL_SAMPLE = 8  # up to this size, scipy's test of untied samples is exact too
MAX_PERMUTATIONS = 20_000  # covers all 12,870 partitions of two samples of 8
MAX_FRIEDMAN_PERMUTATIONS = 50_000  # covers 3 methods on 6 problems


class ComparisonGroup(NamedTuple):
    """The runs of all methods on one problem, at one setting of the other parameters."""

    setting: dict[str, object]
    sign: int  # the objective sign
    scores: dict[object, FloatArray]  # by method


def summary(
    table: pd.DataFrame,
    value: Columns = None,
    by: Columns = None,
    *,
    target: float | None = None,
    maximize: bool | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Return descriptive statistics for each setting of a sweep.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    value : str or list of str, optional
        The column to summarize; by default "cost", or else the first outcome. With a list, each
        column gets its own rows, named in `measure`.
    by : str or list of str, optional
        The columns to group by; by default the parameters that vary. Different problems are
        pooled only in a fraction, such as the gap to a nonzero optimum.
    target : float, optional
        The value that a run must reach to count in `success`.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.
    confidence : float, default 0.95
        The level of the confidence interval.

    Returns
    -------
    DataFrame
        For each group: `runs`, `failures`, `mean`, `sd`, `median`, `best`, Student's interval for
        the mean (`ci_low`, `ci_high`), the fraction of runs that did not fail and reached any
        `target` (`success`) and, if the optimum is known, the fraction that found it (`optimal`).
        One failure makes the mean infinite; `mean_of_rest` then omits the failures. If any run
        was not ACO, `algorithm` names each group's.

    Raises
    ------
    ValueError
        If a column is missing or not numeric, or the table does not determine `maximize`.
    """
    values, by = schema.resolve_columns(table, value, by)
    target = None if target is None else check_float("target", target, -np.inf)
    confidence = check_float("confidence", confidence, 0, 1)
    rows = []
    for levels, runs in schema.group_runs(table, by):
        for name in values:
            sign = ranking.get_objective_sign(_select_direction_rows(table, runs), name, maximize)
            row = dict(zip(by, levels, strict=True)) | schema.describe_algorithm(table, runs, by)
            if not isinstance(value, str | None):
                row["measure"] = name
            rows.append(row | _summarize_group(runs, name, sign, target, confidence))
    result = pd.DataFrame(rows)
    if not result["failures"].any():
        del result["mean_of_rest"]
    if result["optimal"].isna().all():
        del result["optimal"]
    return result


def _select_direction_rows(table: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Return `runs` or, if all raised and so report no direction, the rows of their problem."""
    if "error" not in runs or runs["error"].isna().any():
        return runs
    return table[table["problem"].isin(runs["problem"])] if "problem" in table else table


def _summarize_group(
    runs: pd.DataFrame, value: str, sign: int, target: float | None, confidence: float
) -> dict[str, float]:
    scores = ranking.compute_scores(runs, value, sign)
    valid_scores = scores[scores < np.inf]
    run_count = len(scores)
    mean = sign * ranking.compute_mean(scores)
    sd = ranking.compute_sd(scores)
    margin = stats.t.ppf((1 + confidence) / 2, run_count - 1) * sd / run_count**0.5
    target_score = np.inf if target is None else sign * target
    return {
        "runs": run_count,
        "failures": run_count - len(valid_scores),
        "mean": mean,
        "sd": sd,
        "median": sign * ranking.compute_quartiles(scores)[1],
        "best": sign * scores.min(),
        "ci_low": mean - margin,
        "ci_high": mean + margin,
        "success": np.sum(valid_scores <= target_score + 1e-9 * abs(target_score)) / run_count,
        "optimal": (runs["gap"] <= 0).mean() if "gap" in runs and runs["gap"].count() else np.nan,
        "mean_of_rest": sign * valid_scores.mean() if len(valid_scores) else np.nan,
    }


def compare(
    table: pd.DataFrame,
    by: Columns = None,
    value: str | None = None,
    *,
    maximize: bool | None = None,
    significance: float = 0.05,
) -> pd.DataFrame:
    """Test each pair of methods with the two-sided Mann–Whitney U test.

    Each problem, and each setting of the parameters outside `by`, is tested separately. Runs are
    not paired by seed, and values that are equal to 12 significant digits tie.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`.
    by : str or list of str, optional
        The columns that identify a method; by default the parameters that vary.
    value : str, optional
        The column to compare; by default "cost", or else the first outcome.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.
    significance : float, default 0.05
        The level below which `p_holm` gives a winner.

    Returns
    -------
    DataFrame
        For each pair `a` and `b`: `median_a`, `median_b`, the effect size `a12` (the probability
        that a run of `a` beats one of `b`, with ties counting half), `p`, Holm's correction over
        all rows (`p_holm`), and the winner if there is one (`better`).

    Raises
    ------
    ValueError
        If there are no two methods, a column is missing or not numeric, or the table does not
        determine `maximize`.

    References
    ----------
    The effect size is from Vargha and Delaney, 2000.
    """
    rows = []
    for group in _iter_comparison_groups(table, by, value, maximize):
        for a, b in combinations(group.scores, 2):
            scores_a = _round_significant(group.scores[a])
            scores_b = _round_significant(group.scores[b])
            u_statistic, p = _run_mann_whitney(scores_a, scores_b)
            row = {
                "a": a,
                "b": b,
                "median_a": group.sign * ranking.compute_quartiles(scores_a)[1],
                "median_b": group.sign * ranking.compute_quartiles(scores_b)[1],
                "a12": 1 - u_statistic / (len(scores_a) * len(scores_b)),
                "p": p,
            }
            rows.append(group.setting | row)
    if not rows:
        raise ValueError("there are no two methods to compare: sweep two values, or give by=")
    result = pd.DataFrame(rows)
    sorted_p = result["p"].sort_values()
    result["p_holm"] = (sorted_p * np.arange(len(rows), 0, -1)).cummax().clip(upper=1)
    is_significant = result["p_holm"] < check_float("significance", significance, 0, 1)
    result["better"] = result["a"].where(result["a12"] > 0.5, result["b"]).where(is_significant)
    return result


def _run_mann_whitney(first: FloatArray, second: FloatArray) -> tuple[float, float]:
    """Return U and the two-sided p-value, from a permutation test for small tied samples."""
    pooled = np.concatenate([first, second])
    distinct_count = len(np.unique(pooled))
    smaller = min(first, second, key=len)
    statistic, p = stats.mannwhitneyu(first, second)
    if distinct_count == 1:
        return statistic, 1.0
    if distinct_count == len(pooled) or len(smaller) > MAX_SMALL_SAMPLE:
        return statistic, p
    if len(smaller) == 1:  # scipy's permutation test requires two observations in each sample
        tail_probability = min(np.mean(pooled <= smaller), np.mean(pooled >= smaller))
        return statistic, min(2 * tail_probability, 1.0)
    # The rank sum orders permutations as U does, and needs no ranking of each one.
    result = stats.permutation_test(
        np.split(stats.rankdata(pooled), [len(first)]),
        lambda ranks, _, axis: ranks.sum(axis),
        n_resamples=MAX_PERMUTATIONS,
        batch=1000,
        random_state=0,
    )
    return statistic, result.pvalue


def friedman(
    table: pd.DataFrame,
    by: Columns = None,
    value: str | None = None,
    *,
    maximize: bool | None = None,
) -> pd.DataFrame:
    """Rank the methods by their mean on each problem, and apply the Friedman test.

    For two methods, `p` is from the exact sign test. For more, it is exact up to 50,000
    permutations of the ranks, and otherwise from the χ² approximation.

    Parameters
    ----------
    table : DataFrame
        From `aco.sweep`, with the same methods on each of two or more problems.
    by : str or list of str, optional
        The columns that identify a method; by default the parameters that vary.
    value : str, optional
        The column to rank by; by default "cost", or else the first outcome.
    maximize : bool, optional
        Whether a higher value is better. By default the table's metadata decides.

    Returns
    -------
    DataFrame
        For each `method`, best first: its `mean_rank` and the number of `problems`. `statistic`
        and `p` are the same in every row. A small `p` means that some methods differ.

    Raises
    ------
    ValueError
        If a problem lacks a method, a varied parameter is missing from `by`, a column is missing
        or not numeric, or the table does not determine `maximize`.
    """
    groups = list(_iter_comparison_groups(table, by, value, maximize))
    if "problem" in groups[0].setting and (others := groups[0].setting.keys() - {"problem"}):
        raise ValueError(
            f"a problem counts once: add {min(others)!r} to by=, or keep one value of it"
        )
    methods = list(groups[0].scores)
    if min(len(groups), len(methods)) < 2 or any(g.scores.keys() != {*methods} for g in groups):
        raise ValueError("ranks need the same two or more methods on each of two or more problems")
    means = [[ranking.compute_mean(group.scores[method]) for method in methods] for group in groups]
    ranks = stats.rankdata(list(map(_round_significant, means)), axis=1)
    statistic, p = _run_friedman(ranks)
    result = pd.DataFrame({"method": methods, "mean_rank": ranks.mean(axis=0)})
    result = result.assign(problems=len(groups), statistic=statistic, p=p)
    return result.sort_values("mean_rank", kind="stable", ignore_index=True)


def _run_friedman(ranks: FloatArray) -> tuple[float, float]:
    """Return the statistic and p-value for `ranks` of shape (problems, methods)."""
    problem_count, method_count = ranks.shape
    if not np.ptp(ranks):
        return 0.0, 1.0
    if method_count == 2:
        wins, losses = (ranks == 1).sum(axis=0)
        return (wins - losses) ** 2 / (wins + losses), stats.binomtest(wins, wins + losses).pvalue
    statistic, p = stats.friedmanchisquare(*ranks.T)
    if factorial(method_count) ** problem_count > MAX_FRIEDMAN_PERMUTATIONS:
        return statistic, p
    # Squared rank sums order the permutations within problems as the statistic does.
    result = stats.permutation_test(
        ranks.T,
        lambda *samples, axis: sum(sample.sum(axis) ** 2 for sample in samples),
        permutation_type="samples",
        n_resamples=np.inf,
        alternative="greater",
    )
    return statistic, result.pvalue


def _iter_comparison_groups(
    table: pd.DataFrame, by: Columns, value: str | None, maximize: bool | None
) -> Iterator[ComparisonGroup]:
    value = schema.resolve_value_column(table, value)
    if by is None:
        varied = schema.find_varied_parameters(table)
        by = [name for name in varied if name != "problem"] or varied
    by = schema.check_columns(table, by)
    outcomes = {value, *schema.get_metadata(table, "outcomes"), *schema.RESULT_COLUMNS}
    if misplaced := outcomes.intersection(by).difference(schema.get_metadata(table, "given")):
        raise ValueError(f"by names the methods: to compare this, pass value={min(misplaced)!r}")
    has_problems = "problem" not in by and "problem" in table and table["problem"].nunique() > 1
    within = ["problem"] if has_problems else []
    within += schema.find_varied_parameters(table, beside=within + by)
    schema.check_problem_names(table, within + by)
    for levels, group in schema.group_runs(table, within):
        schema.check_unit(group, value)
        sign = ranking.get_objective_sign(group, value, maximize)
        scores = {
            method[0] if len(by) == 1 else method: ranking.compute_scores(runs, value, sign)
            for method, runs in schema.group_runs(group, by)
        }
        setting = dict(zip(within, levels, strict=True))
        yield ComparisonGroup(setting=setting, sign=sign, scores=scores)


def _round_significant(scores: Iterable[float]) -> FloatArray:
    """Round to 12 digits, so that equal costs with different rounding errors tie."""
    return np.array([float(f"{score:.12g}") for score in scores])
