"""The ranking of runs: whether higher or lower is better, and which runs failed.

A run's score is its value times the objective sign, so lower is better. A failed run scores inf.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import numpy as np

from aco.core.result import IterationStats
from aco.core.types import BoolArray, FloatArray
from aco.core.validation import check_bool
from aco.experiments import schema
from aco.experiments.schema import COST_COLUMNS, RESULT_COLUMNS, get_metadata, parse_metadata

if TYPE_CHECKING:
    import pandas as pd

SNAKE_SCORE_COLUMNS = ("score", "won")  # valid for a lost game too
FAILURE_COLUMNS = ("error", "cost", "value", "won")


def add_ranking_metadata(table: pd.DataFrame) -> None:
    """Record in a new table what a selection of its columns needs to rank runs.

    `requires_cost` lists the measures in which only `cost` identifies a failed run, and so on.
    `gap_units` replaces the column `optimum`, if that is 0 in any run.
    A copy goes in `table.attrs`, which survives a selection that omits `about`.
    """
    additions: dict[str, list[str]] = {}
    outcomes = table[schema.split_columns_at_seed(table)[1]]
    for value in outcomes.select_dtypes(["number", "bool"]):
        sign = get_objective_sign(table, value)
        has_value = _convert_to_scores(table, value, sign) < np.inf
        for column, failure_mask in _find_failures(table, value, sign).items():
            if (failure_mask & has_value).any():
                additions.setdefault(f"requires_{column}", []).append(value)
    if "gap" in table and "absolute" in (units := schema.get_units(table, "gap")):
        additions["gap_units"] = sorted(units)
    documents = table["about"].unique()
    updated = {document: json.dumps(json.loads(document) | additions) for document in documents}
    table["about"] = table["about"].map(updated)

    completed = table[table["error"].isna()]
    if len({frozenset(metadata["maximize"]) for metadata in parse_metadata(completed)}) == 1:
        # `pandas.concat` keeps attrs only if all are equal, so omit what ranking does not need.
        maximized = sorted(get_metadata(table, "maximize"))
        custom_names = get_metadata(table, "outcomes") if maximized else []
        shared = {"maximize": maximized, "outcomes": custom_names} | additions
        table.attrs["about"] = [json.dumps(shared)]


def get_objective_sign(runs: pd.DataFrame, value: str, maximize: bool | None = None) -> int:
    """Return -1 if a higher `value` is better, and otherwise 1. `maximize` overrides the table."""
    if maximize is None:
        maximize = infer_maximize(runs, value)
    if maximize is None:
        raise ValueError(
            f"the table does not say whether a higher or lower {value!r} is better: keep the "
            "sweep's columns 'about', 'error' and 'cost' or 'won', or pass maximize=True or False"
        )
    return -1 if check_bool("maximize", maximize) else 1


def infer_maximize(runs: pd.DataFrame, value: str) -> bool | None:
    """Return whether a higher `value` is better, or None if the table does not determine it."""
    maximized = get_metadata(runs, "maximize")
    if value in maximized or value == "arrived":
        return True
    if value in get_metadata(runs, "outcomes"):
        return False
    is_standard = value in (*RESULT_COLUMNS, *IterationStats._fields) or str(value).endswith(
        "_used"
    )
    if parse_metadata(runs):
        if value in COST_COLUMNS:
            return "cost" in maximized
        # A column added later may be derived from a maximized one.
        return False if is_standard or not maximized else None
    if _is_snake_table(runs) and value in (*SNAKE_SCORE_COLUMNS, "steps", "seconds"):
        return value in SNAKE_SCORE_COLUMNS
    if value in ("seconds", "generations") and "cost" not in runs:
        return None  # failed runs cannot be identified either
    return False if is_standard and value not in COST_COLUMNS else None


def _is_snake_table(runs: pd.DataFrame) -> bool:
    names = {*runs, *get_metadata(runs, "outcomes")} - {*get_metadata(runs, "given")}
    return {"won", "steps"} <= names


def _find_failures(runs: pd.DataFrame, value: str, sign: int) -> dict[str, BoolArray]:
    """Return masks of the runs that failed in `value`, by the column that identifies them."""
    available = {*runs} - {value, *get_metadata(runs, "given")}
    masks = {}
    if "error" in available:
        masks["error"] = runs["error"].notna()
    if "cost" in available:
        masks["cost"] = runs["cost"].isin([np.inf, -np.inf])
    if "value" in available and "value" in get_metadata(runs, "outcomes"):
        masks["value"] = runs["value"] == get_objective_sign(runs, "value") * np.inf
    is_effort = sign > 0 and value not in SNAKE_SCORE_COLUMNS
    if "won" in available and is_effort and _is_snake_table(runs):
        masks["won"] = runs["won"].isin([False])
    if "best" in available and value in ("elapsed", "routes") and "iteration" in runs:
        masks["best"] = runs["best"].isin([np.inf, -np.inf])
    return {column: mask.to_numpy(bool, na_value=False) for column, mask in masks.items()}


def _convert_to_scores(runs: pd.DataFrame, value: str, sign: int) -> FloatArray:
    scores = sign * runs[value].to_numpy(float, na_value=np.nan)
    is_cost = value in COST_COLUMNS and value not in get_metadata(runs, "outcomes")
    invalid_mask = ~np.isfinite(scores) if is_cost else np.isnan(scores)
    return np.where(invalid_mask, np.inf, scores)


def compute_scores(runs: pd.DataFrame, value: str, sign: int) -> FloatArray:
    """Return each run's score in the column `value`; inf if it failed or has no value."""
    schema.check_unit(runs, value)
    for column in FAILURE_COLUMNS:
        is_missing = column not in runs and value in get_metadata(runs, f"requires_{column}")
        if is_missing and (column != "won" or sign > 0):
            raise ValueError(
                f"some runs failed, and {value!r} does not show which: keep the column {column!r}"
            )
    scores = _convert_to_scores(runs, value, sign)
    for failure_mask in _find_failures(runs, value, sign).values():
        scores[failure_mask] = np.inf
    return scores


def compute_mean(scores: FloatArray) -> float:
    """Return the mean score. A failure (inf) outweighs an unbounded success (-inf)."""
    return np.inf if scores.max() == np.inf else float(scores.mean())


def compute_sd(scores: FloatArray) -> float:
    """Return the sample standard deviation, or NaN where it is undefined."""
    return float(scores.std(ddof=1)) if len(scores) > 1 and np.isfinite(scores).all() else np.nan


def compute_quartiles(scores: FloatArray) -> FloatArray:
    """Return the three quartiles along axis 0."""
    # numpy interpolates ±inf to NaN, so huge numbers replace them. The failure's is the larger.
    quartiles = np.quantile(scores.clip(-1e290, 1e300), [0.25, 0.5, 0.75], axis=0)
    return np.select([quartiles > 1e299, quartiles < -1e289], [np.inf, -np.inf], quartiles)
