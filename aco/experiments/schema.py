"""The columns of a sweep's table: which are parameters and which outcomes, and how to group runs.

Standard columns are known by name. The others are described by JSON in the column `about`, which
survives a CSV file, a join and any column order. Its keys are "given" (the parameters that the
caller passed), "outcomes" (the custom ones), "maximize", and those that `ranking` adds.
"""

from __future__ import annotations

import inspect
import json
import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from aco.core.colony import solve
from aco.core.problem import DEFAULT_ALGORITHM
from aco.core.result import IterationStats
from aco.core.settings import SCHEDULABLE_MAXIMA

if TYPE_CHECKING:  # the plots of one run import this module, and do not need pandas
    import pandas as pd

type Columns = str | Sequence[str] | None
type Group = tuple[tuple[object, ...], pd.DataFrame]  # the grouping columns' values, and the rows

SOLVE_PARAMETERS = [
    name
    for name in inspect.signature(solve).parameters
    if name not in ("problem", "seed", "record", "progress")
]
RESULT_COLUMNS = (
    "cost",
    "gap",
    "optimum",
    "found_iteration",
    "found_seconds",
    "generations",
    "seconds",
)
COST_COLUMNS = ("cost", "best", "iteration_best", "mean", "optimum")
FRACTION_COLUMNS = ("gap", "stagnation", "share")  # dimensionless, so problems can be pooled


def check_columns(table: pd.DataFrame, names: Columns) -> list[str]:
    """Return `names` as a list, after checking that `table` has rows and those columns."""
    if not hasattr(table, "columns"):
        raise TypeError(f"expected one of a sweep's tables, not a {type(table).__name__}")
    if table.empty:
        raise ValueError("the table has no runs")
    names = [names] if isinstance(names, str) else list(names or ())
    if missing := [name for name in names if name not in table]:
        raise ValueError(f"no column {missing[0]!r}; there are {', '.join(map(str, table))}")
    return names


def split_columns_at_seed(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the columns before `seed` and those after it; both are empty if it is missing."""
    names = list(table) if "seed" in table else ["seed"]
    return names[: names.index("seed")], names[names.index("seed") + 1 :]


def parse_metadata(table: pd.DataFrame) -> list[dict[str, list[str]]]:
    """Return the distinct entries of the column `about` or, without those, of `table.attrs`."""
    documents = table["about"].dropna().unique() if "about" in table else ()
    return [json.loads(document) for document in [*documents] or table.attrs.get("about", ())]


def get_metadata(table: pd.DataFrame, key: str) -> list[str]:
    """Return the columns that the table's metadata lists under `key`."""
    names = (name for metadata in parse_metadata(table) for name in metadata.get(key, ()))
    return list(dict.fromkeys(names))


def get_units(table: pd.DataFrame, value: str) -> set[str]:
    """Return the kinds of number in the column `value`: "fraction", "absolute" or both.

    A gap is a fraction of the optimum, or the absolute error where the optimum is 0.
    """
    if value != "gap":
        return {"fraction" if value in FRACTION_COLUMNS else "absolute"}
    if "optimum" in table:
        optima = table["optimum"].dropna().unique()
        units = {"absolute" if optimum == 0 else "fraction" for optimum in optima}
    else:
        units = {unit for m in parse_metadata(table) for unit in m.get("gap_units", ["fraction"])}
    return units or {"fraction"}


def check_unit(table: pd.DataFrame, value: str) -> str:
    """Return the one unit of the column `value`, or raise if it mixes the two kinds of gap."""
    if len(units := get_units(table, value)) > 1:
        raise ValueError(
            "the gap is an absolute error where the optimum is 0, and elsewhere a fraction, so "
            "these runs cannot share a scale: keep the column 'optimum' and select one kind, as "
            "in table.query('optimum != 0'), or use the cost"
        )
    return units.pop()


def resolve_value_column(table: pd.DataFrame, value: str | None) -> str:
    """Validate the column to analyze. The default is "cost", or else the first numeric outcome."""
    if len(check_columns(table, value)) > 1:
        raise ValueError(f"this function analyzes one value at a time, not {value}")
    if not value:
        if {"iteration", "iteration_best"} <= {*table}:
            raise ValueError("this is a sweep's history: pass its first table, or name a value")
        usable = {*table} - {*get_metadata(table, "given")}
        names = ["cost", *get_metadata(table, "outcomes"), *split_columns_at_seed(table)[1]]
        names = [name for name in names if name in usable]
        value = next((n for n in names if n == "error" or not _is_text(table[n])), "cost")
    value = check_columns(table, value)[0]
    if value == "error":
        raise ValueError(f"every run raised, the first with {table['error'].iloc[0]}")
    if value == "gap" and "cost" in table and table["gap"].count() < table["cost"].count():
        raise ValueError("a problem here has no known optimum, and so no gap: use the cost")
    if _is_text(table[value]):
        raise ValueError(f"the column {value!r} holds text: to group by it, pass by={value!r}")
    return value


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and any(isinstance(cell, str) for cell in column)


def find_varied_parameters(table: pd.DataFrame, beside: Columns = None) -> list[str]:
    """Return the parameters that distinguish the settings, in addition to those in `beside`.

    A parameter that the earlier ones determine is omitted, as a rule determines its default ρ.
    """
    fixed = check_columns(table, beside)
    parameters = _list_parameters(table)
    codes = {name: table[name].factorize()[0] for name in {*fixed, *parameters}}
    # A history has many consecutive rows for each setting, and the first of them is enough.
    first_rows = np.flatnonzero(np.diff([*codes.values()] or [[0]], prepend=-2).any(axis=0))

    def count_groups(names: list[str]) -> int:
        return len({*zip(*(codes[name][first_rows].tolist() for name in names), strict=True)}) or 1

    chosen = [*fixed]
    for tier in (["problem"], ["method"], get_metadata(table, "given"), ["rule"], parameters):
        candidates = [name for name in tier if name in parameters and name not in chosen]
        chosen += [n for n in candidates if count_groups([*chosen, n]) > count_groups(chosen)]
    row_key = [*chosen, *table.columns.intersection(["seed", "iteration"])]
    if "iteration" in table and table["iteration"].hasnans:  # joined curves of another optimizer
        row_key += [*table.columns.intersection(["routes", "elapsed"])]
    if "seed" in row_key and (is_repeated := table.duplicated(row_key)).any():
        key = table.loc[is_repeated, list(dict.fromkeys(row_key))].head(1).to_dict("records")[0]
        advice = f"name it beside {fixed}" if fixed else "name it with by= or hue="
        raise ValueError(
            f"several rows have {key}: give each run its own seed and each row of a curve its own "
            f"iteration, or add a column that tells them apart, and {advice}"
        )
    return chosen[len(fixed) :]


def _list_parameters(table: pd.DataFrame) -> list[str]:
    """Return the known parameters, and other columns before `seed` whose values span seeds."""
    given = get_metadata(table, "given")
    excluded = {*get_metadata(table, "outcomes"), *RESULT_COLUMNS}
    excluded = (excluded | {"error", "about", "index", "level_0"}) - {*given}
    if "iteration" in table:
        excluded |= {*IterationStats._fields} - {*SCHEDULABLE_MAXIMA}
    names = ["problem", "method", *SOLVE_PARAMETERS, "route_limit", *given]
    for name in split_columns_at_seed(table)[0]:
        if name not in {*excluded, *names} and not str(name).startswith("Unnamed: "):
            seed_counts = table.groupby(name, dropna=False, observed=True)["seed"].nunique()
            if seed_counts.median() > 1 or table["seed"].nunique() == 1:
                names.append(name)
    return [name for name in dict.fromkeys(names) if name in table and name not in excluded]


def resolve_group_columns(
    table: pd.DataFrame, by: Columns, value: str, beside: Columns = None
) -> list[str]:
    """Return the columns to group by: `by`, or else the varied parameters.

    "problem" is added if a group would pool several, unless `value` is a fraction.
    """
    is_fraction = get_units(table, value) == {"fraction"}
    by = find_varied_parameters(table, beside) if by is None else check_columns(table, by)
    keys = [*by, *check_columns(table, beside)]
    if "problem" not in table or is_fraction:
        return by
    check_problem_names(table, keys)
    is_pooled = "problem" not in keys and any(
        runs["problem"].nunique() > 1 for _, runs in group_runs(table, keys)
    )
    return ["problem", *by] if is_pooled else by


def check_problem_names(table: pd.DataFrame, by: list[str]) -> None:
    """Raise if a problem's name has two optima within one method and one group of `by`."""
    # A swept function may generate a problem for each seed, so only sweeps of problems are checked.
    has_methods = {"rule", "alpha", "beta", "rho", "ants"} <= {*table}
    has_methods |= {"algorithm", "method"} <= {*table}
    if not (has_methods and {"problem", "optimum"} <= {*table}) or table["optimum"].nunique() < 2:
        return
    keys = {"problem", "method", *by}.intersection(table) - {*SOLVE_PARAMETERS, "seed"}
    optima = table.groupby([*keys], dropna=False, observed=True)["optimum"]
    ranges = optima.agg(_low="min", _high="max").dropna().reset_index()
    for row in ranges.to_dict("records"):
        if not math.isclose(row["_low"], row["_high"], rel_tol=1e-9):
            raise ValueError(
                f"different problems have the name {row['problem']!r}, with the optima "
                f"{row['_low']:.10g} and {row['_high']:.10g}: rename one, as in "
                "table.assign(problem='other'), or name a column that tells them apart "
                "with by= or hue="
            )


def resolve_columns(
    table: pd.DataFrame, values: Columns, by: Columns
) -> tuple[list[str], list[str]]:
    """Return one or more value columns, and the group columns that suit all of them."""
    values = [resolve_value_column(table, name) for name in check_columns(table, values)]
    values = values or [resolve_value_column(table, None)]
    return values, max((resolve_group_columns(table, by, name) for name in values), key=len)


def group_runs(table: pd.DataFrame, by: list[str]) -> list[Group]:
    """Return the groups in order of appearance; one group of all rows if `by` is empty."""
    return list(table.groupby(by, sort=False, dropna=False, observed=True)) if by else [((), table)]


def describe_algorithm(table: pd.DataFrame, runs: pd.DataFrame, by: list[str]) -> dict[str, str]:
    """Return the cell `algorithm` for a group of `runs`; none if all runs of `table` are ACO."""
    user_columns = [*by, *get_metadata(table, "given"), *get_metadata(table, "outcomes")]
    if "algorithm" not in table or "algorithm" in user_columns:
        return {}
    if {*table["algorithm"].dropna().unique()} <= {DEFAULT_ALGORITHM}:
        return {}
    # A joined sweep whose runs were all ACO has no such column.
    return {"algorithm": ", ".join(map(str, runs["algorithm"].fillna(DEFAULT_ALGORITHM).unique()))}


def label_groups(table: pd.DataFrame, by: list[str]) -> list[Group]:
    """Return `group_runs`, with each level replaced by its label from `make_exact_labels`."""
    labels = [make_exact_labels(table[name]) for name in by]
    return [
        (tuple(label.get(level, level) for label, level in zip(labels, levels, strict=True)), runs)
        for levels, runs in group_runs(table, by)
    ]


def make_exact_labels(column: pd.Series) -> dict[object, Decimal]:
    """Return labels for the floats that the format "g" would merge, or round to another integer."""
    levels = [float(level) for level in column.dropna().unique() if isinstance(level, float)]
    label_counts = Counter(f"{level:g}" for level in levels)
    return {
        level: Decimal(repr(level).removesuffix(".0"))
        for level in levels
        if label_counts[f"{level:g}"] > 1 or (level.is_integer() and float(f"{level:g}") != level)
    }
