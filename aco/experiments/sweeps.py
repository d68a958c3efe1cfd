"""Sweeps: a run for each combination of parameters and seeds, collected in a table."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Literal, overload

import numpy as np
import pandas as pd

from aco.core.problem import DEFAULT_ALGORITHM, Problem
from aco.core.progress import make_progress_bar
from aco.core.result import DIAGNOSTIC_NAMES, IterationStats
from aco.core.settings import SCHEDULABLE_MAXIMA
from aco.experiments.checkpoint import Checkpoint, load_checkpoint, lock_checkpoint
from aco.experiments.execution import execute_runs
from aco.experiments.optimizers import Objective
from aco.experiments.plan import Methods, Metrics, SweepPlan
from aco.experiments.ranking import add_ranking_metadata
from aco.experiments.records import RunKey, RunRecord, get_run_key
from aco.experiments.schema import RESULT_COLUMNS, Columns, split_columns_at_seed
from aco.io.writing import PathLike

type Instance = Problem | Objective
type Subject = Instance | Iterable[Instance] | Mapping[str, Instance] | Callable[..., object]
# The table of runs or, with history=True, that and the table of iterations.
type SweepTables = pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]

# The history of a run that raised: one iteration without a feasible solution.
FAILED_HISTORY = [(1, np.inf, np.inf, np.inf, np.inf, 0, np.inf, 0, 0)]

_make_rescued_tables: Callable[[], SweepTables] | None = None


@overload
def sweep(
    subject: Subject,
    /,
    seeds: int | Iterable[int] | None = None,
    *,
    methods: Methods | None = None,
    metrics: Metrics | None = None,
    maximize: Columns | bool = None,
    history: Literal[False] = False,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
    **parameters: object,
) -> pd.DataFrame: ...
@overload
def sweep(
    subject: Subject,
    /,
    seeds: int | Iterable[int] | None = None,
    *,
    methods: Methods | None = None,
    metrics: Metrics | None = None,
    maximize: Columns | bool = None,
    history: Literal[True],
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
    **parameters: object,
) -> tuple[pd.DataFrame, pd.DataFrame]: ...
def sweep(
    subject: Subject,
    /,
    seeds: int | Iterable[int] | None = None,
    *,
    methods: Methods | None = None,
    metrics: Metrics | None = None,
    maximize: Columns | bool = None,
    history: bool = False,
    n_jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = True,
    **parameters: object,
) -> SweepTables:
    """Run every combination of parameters with every seed: a full factorial experiment.

    Parameters
    ----------
    subject : Problem, list or dict of Problem, or callable
        The problems to solve; a dict's keys are their names. Or a function of the parameters and
        `seed` that returns a number, a dict, a `Result`, or an object with a ``summary()``.
        If every method is a function, a problem can be any object with `name` and
        ``evaluate(solution)``, and optionally `optimum` and `maximize`.
    seeds : int or iterable of int, optional
        The seeds, or how many, counted from 0. The default is 10, or one run for a function
        that takes no `seed`.
    methods : dict of dict or callable, optional
        Named sets of parameters, such as ``{"basic": {"rule": "as"}, "mine": {"beta": 4}}``.
        A method may also hold options of the problem, such as its `heuristic`.
        A method may instead be any optimizer, as a function ``(problem, evaluate, rng)``. Each
        ``evaluate(solution)`` returns the cost and counts as one of `routes`, and it ends the
        function at `routes`, `time_limit` or `target`. One of the first two is required.
    metrics : dict of callable, optional
        Additional columns, by name. Each is a function of what a run returns.
    maximize : str, list of str or bool, optional
        The names of your outcomes or metrics in which higher is better. True means the number
        that a function returns. By default lower is better.
    history : bool, default False
        Also return a table with a row for each iteration of each run.
    n_jobs : int, optional
        The number of worker processes; -1 is one for each core. By default a short sweep stays in
        this process and a long one uses every core, unless `joblib.parallel_config` sets it.
    checkpoint : str or path, optional
        A file to which finished runs are appended. The same call resumes from it, and
        `aco.experiments.read` opens it.
    progress : bool, default True
        Show a progress bar once the sweep has taken two seconds.
    **parameters
        For each parameter of `aco.solve`, or of the function: one value, a list of values, or a
        dict of named values. ``diagnostics=True`` adds its three columns to the history.

    Returns
    -------
    table : DataFrame
        A row for each run: its parameters, `seed`, its outcomes, `error` (the exception that it
        raised, if any) and `about` (metadata for the statistics). A colony's outcomes are `cost`,
        `gap`, `optimum`, `found_iteration`, `found_seconds`, `generations` and `seconds`.
    history : DataFrame
        Only with ``history=True``: the parameters, `seed`, and the columns of `Result.history`.

    Raises
    ------
    TypeError
        If a parameter is unknown, or `subject`, `methods` or `metrics` has the wrong type.
    ValueError
        If a value is out of range or repeated, there are over 1,000,000 runs, a method that is a
        function has no budget or cannot take a parameter, or the checkpoint's runs do not match.
    RuntimeError
        If another sweep is using the checkpoint, or `n_jobs` requests workers that cannot
        reproduce this process: the runs use a module of your own, or mutate shared state.

    Examples
    --------
    >>> problem = aco.grid.problem("scatter", preset="classroom")
    >>> table = aco.sweep(problem, seeds=20, rho=[0.02, 0.2, 0.9])
    >>> aco.summary(table)
    """
    global _make_rescued_tables
    plan = SweepPlan(
        subject,
        seeds=seeds,
        methods=methods,
        parameters=parameters,
        metrics=metrics or {},
        maximize=maximize,
        history=history,
    )
    runs = [RunKey(setting=i, seed=seed) for i in range(len(plan.settings)) for seed in plan.seeds]
    records: dict[RunKey, RunRecord] = {}
    try:
        with ExitStack() as stack:
            file = None
            if checkpoint is not None:
                path = Path(checkpoint).expanduser().absolute()
                stack.enter_context(lock_checkpoint(path))
                file = Checkpoint(path, plan, n_jobs)
                records = file.resume()
            pending = [run for run in runs if run not in records]
            bar = stack.enter_context(make_progress_bar(len(pending), "run", progress))
            new_records = stack.enter_context(closing(execute_runs(plan, pending, n_jobs)))
            for record in file.append_records(new_records) if file else new_records:
                plan.check_record(record)
                records[get_run_key(record)] = record
                bar.update()
        return _make_tables([records[run] for run in runs], plan.history)
    except BaseException as error:
        _make_rescued_tables = None
        if finished := [records[run] for run in runs if run in records]:
            _make_rescued_tables = partial(_make_tables, finished, plan.history)
            error.add_note(
                f"aco.experiments.rescue() returns the {len(finished):,} runs that finished."
            )
        raise


def rescue() -> SweepTables:
    """Return the finished runs of the latest sweep that Ctrl-C or an exception interrupted.

    Returns
    -------
    DataFrame, or tuple of two DataFrames
        What `aco.sweep` would have returned for those runs.

    Raises
    ------
    LookupError
        If no sweep was interrupted, or the latest one had finished no run.
    """
    if _make_rescued_tables is None:
        raise LookupError("no sweep was interrupted, or the latest such sweep finished no run")
    return _make_rescued_tables()


def read(checkpoint: PathLike) -> SweepTables:
    """Read every run in a checkpoint. This needs none of the code that made it, and no lock.

    Parameters
    ----------
    checkpoint : str or path
        A file that ``aco.sweep(..., checkpoint=)`` wrote, in this version or an earlier one.

    Returns
    -------
    DataFrame, or tuple of two DataFrames
        What `aco.sweep` returns: the table and, if it was saved, the history. The table's
        ``attrs["versions"]`` has the versions of Python and the libraries that created the file.

    Raises
    ------
    ValueError
        If the file is not a checkpoint, is damaged, or holds no runs.
    """
    contents = load_checkpoint(checkpoint)
    saved = contents.records
    if not saved:
        raise ValueError(f"the checkpoint {checkpoint} holds no runs yet")
    # Workers report in any order. Format 1 has no setting indices, so it keeps the file's order.
    indices = {key: record.get("setting", 0) for (key, _), record in saved.items()}
    ranks = {key: rank for rank, key in enumerate(sorted(indices, key=indices.__getitem__))}
    records = [saved[run] for run in sorted(saved, key=lambda run: (ranks[run[0]], run[1]))]
    return _make_tables(records, contents.has_history, versions=contents.versions)


def _make_tables(records: list[RunRecord], history: bool, **attrs: object) -> SweepTables:
    if raised := [record for record in records if "error" in record]:
        warnings.warn(
            f"{len(raised):,} of {len(records):,} runs raised; see the column 'error'. The first, "
            f"with {raised[0]['parameters'] | {'seed': raised[0]['seed']}}: {raised[0]['error']}",
            stacklevel=3,
        )
    labels = pd.DataFrame([record["parameters"] for record in records])
    if any("algorithm" in record for record in records) and "algorithm" not in labels:
        # A run that raised may report none, so it takes that of the other seeds.
        known = {str(r["parameters"]): r["algorithm"] for r in records if "algorithm" in r}
        algorithms = [known.get(str(record["parameters"]), DEFAULT_ALGORITHM) for record in records]
        labels.insert(int("problem" in labels), "algorithm", algorithms)
    labels["seed"] = [record["seed"] for record in records]
    renames = {name: f"{name}_result" for name in [*labels, "error", "about"]}
    outcomes = pd.DataFrame([record["values"] for record in records]).rename(columns=renames)
    custom_names = [n for n in outcomes if "cost" not in outcomes or n not in RESULT_COLUMNS]
    table = labels.join(outcomes).assign(
        error=[record.get("error") for record in records],
        about=[_encode_metadata(record, custom_names, renames) for record in records],
    )
    table.attrs = attrs
    add_ranking_metadata(table)
    return (table, _make_history_table(table, records)) if history else table


def _encode_metadata(record: RunRecord, custom_names: list[str], renames: dict[str, str]) -> str:
    """Return a run's entry in the column `about`."""
    maximized = record.get("maximize", []) + record.get("marked", [])
    if "given" not in record:  # format 1 stores no direction for Snake's and the bridge's outcomes
        maximized += [name for name in ("score", "won", "share") if name in record["values"]]
    maximized = [renames.get(name, name) for name in maximized]
    metadata = {"given": record.get("given", []), "outcomes": custom_names, "maximize": maximized}
    return json.dumps(metadata)


def _make_history_table(table: pd.DataFrame, records: list[RunRecord]) -> pd.DataFrame:
    """Return a row for each iteration of each run in `table`."""
    names = IterationStats._fields
    arrays = [np.asarray(FAILED_HISTORY if r["history"] is None else r["history"]) for r in records]
    # FAILED_HISTORY, format 1 and runs without diagnostics lack the last columns.
    arrays = [np.hstack([a, np.full((len(a), len(names) - a.shape[1]), np.nan)]) for a in arrays]
    stats = pd.DataFrame(np.concatenate(arrays), columns=names)
    counts = stats[["iteration", "arrived", "routes"]].dropna(axis=1)  # a function has no arrived
    stats = stats.astype(dict.fromkeys(counts, int))
    changes = stats[list(SCHEDULABLE_MAXIMA)].diff()[stats["iteration"] > 1]
    stats = stats.drop(columns=changes.columns[~changes.any()])
    stats = stats.drop(columns=[name for name in DIAGNOSTIC_NAMES if stats[name].isna().all()])
    stats = stats.rename(columns={name: f"{name}_used" for name in SCHEDULABLE_MAXIMA})

    runs = table.reindex(columns=[*split_columns_at_seed(table)[0], "seed", "optimum", "about"])
    runs = runs.rename(columns={"routes": "route_limit"}).astype({"about": "category"})
    runs = runs.take(table.index.repeat(list(map(len, arrays)))).reset_index(drop=True)
    history = pd.concat([runs.drop(columns="about"), stats, runs["about"]], axis=1)
    history.attrs = table.attrs
    return history
