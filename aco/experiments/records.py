"""The record of one run, which is a line of a checkpoint and a row of a sweep's table."""

import json
import math
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from aco.core.types import FloatArray

REPEAT_RTOL = 1e-9  # another processor may round the last digits differently

Label = str | int | float | None  # a parameter value as the table shows it
type Labels = dict[str, Label]  # by parameter name


class RunKey(NamedTuple):
    """The identity of a run within its sweep."""

    setting: int  # an index into SweepPlan.settings
    seed: int


class Digests(TypedDict):
    """The hashes with which a run was saved."""

    versions: str  # of Python and the libraries
    values: dict[str, str]  # of "function", "metrics" and each parameter's value


class RunRecord(TypedDict):
    """One run. Checkpoints store these keys, and format 1 has only the first four."""

    parameters: Labels
    seed: int
    values: dict[str, object]  # the outcomes and metrics
    history: FloatArray | list[list[float]] | None  # a row for each IterationStats
    setting: NotRequired[int]  # an index into SweepPlan.settings
    given: NotRequired[list[str]]  # the parameters that the caller passed
    marked: NotRequired[list[str]]  # the outcomes that the caller's maximize= names
    maximize: NotRequired[list[str]]  # the outcomes that the run itself reports as maximized
    trace: NotRequired[
        list[float]
    ]  # the mean cost in iterations 1, 2, 4, ..., or first improvements
    timed: NotRequired[bool]  # whether the run had a time limit
    algorithm: NotRequired[str]  # Result.algorithm unless it is "ACO", or a function's name
    error: NotRequired[str]  # "ExceptionType: message"
    digests: NotRequired[Digests]
    versions: NotRequired[dict[str, str]]


def get_run_key(record: RunRecord) -> RunKey:
    """Return the key of a run that the current sweep executed."""
    return RunKey(setting=record["setting"], seed=record["seed"])


def find_differences(first: RunRecord, second: RunRecord) -> set[str]:
    """Return the names of the outcomes, other than timings, in which two records differ."""
    mean_pairs = zip(first.get("trace", []), second.get("trace", []), strict=False)
    names = {"mean cost" for means in mean_pairs if not _are_close(*means)}
    if second.get("timed"):  # under a time limit, only the first iterations are repeatable
        return names
    # The round trip gives fresh values the types that saved ones have.
    old, new = json.loads(json.dumps([first["values"], second["values"]], default=_encode_outcome))
    names |= {name for name in old | new if not _are_close(old.get(name), new.get(name))}
    if first["history"] is not None and second["history"] is not None:
        # Every checkpoint format has the columns up to the mean cost.
        old, new = (np.asarray(record["history"])[:, :4] for record in (first, second))
        if old.shape != new.shape or not np.allclose(old, new, REPEAT_RTOL, 0, equal_nan=True):
            names.add("history")
    return names - {"seconds", "found_seconds"}


def _encode_outcome(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _are_close(old: object, new: object) -> bool:
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=REPEAT_RTOL) or str(old) == str(new)  # NaN too
    return str(old) == str(new)
