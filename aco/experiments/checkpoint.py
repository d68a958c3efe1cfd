"""Checkpoint files: JSON Lines, with a header and then a RunRecord for each run."""

import json
import math
import os
import platform
import random
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from aco import __version__
from aco.experiments.execution import execute_runs
from aco.experiments.fingerprint import compute_fingerprint
from aco.experiments.plan import SweepPlan
from aco.experiments.records import (
    Digests,
    Label,
    Labels,
    RunKey,
    RunRecord,
    find_differences,
    get_run_key,
)
from aco.io.writing import PathLike, save_text

FORMAT = 2
MAX_HEADER_BYTES = 10**7
RUNS_PER_REPEAT = 3  # with equal hashes, at most one saved run in this many is repeated
VERSIONS = {
    "python": platform.python_version(),
    "aco": __version__,
    **{name: version(name) for name in ("numpy", "numba", "scipy", "pandas", "joblib")},
}


class CheckpointContents(NamedTuple):
    """A parsed checkpoint file."""

    has_history: bool
    versions: dict[str, str]
    records: dict[tuple[str, int], RunRecord]  # the latest for each setting key and seed
    valid_byte_count: int  # excludes a truncated last line


def load_checkpoint(path: PathLike) -> CheckpointContents:
    """Parse a checkpoint of any format."""
    with Path(path).expanduser().open("rb") as file:
        header = _parse_line(file.readline(MAX_HEADER_BYTES))
        if header.get("checkpoint format") not in range(1, FORMAT + 1):
            raise ValueError(f"{path} is not a sweep's checkpoint, or a newer aco wrote it")
        records = {}
        byte_count = file.tell()
        # A killed process can leave the last line incomplete.
        for line_number, line in enumerate((line for line in file if line.endswith(b"\n")), 2):
            record: RunRecord = _parse_line(line)
            if not record.keys() >= RunRecord.__required_keys__:
                raise ValueError(f"line {line_number} of {path} is damaged: delete it")
            labels = record["parameters"]
            is_format_1_solve = "given" not in record and {*labels} >= {"problem", "rule", "ants"}
            if is_format_1_solve and labels.get("iterations", 0) is None:
                labels["iterations"] = math.inf  # format 1 wrote null for no limit
            records[_make_setting_key(labels, record.get("given", ())), record["seed"]] = record
            byte_count += len(line)
    return CheckpointContents(
        has_history=header["history="],
        versions=header.get("versions") or {"aco": header.get("version of aco")},
        records=records,
        valid_byte_count=byte_count,
    )


@contextmanager
def lock_checkpoint(path: Path) -> Iterator[None]:
    """Hold a checkpoint's lock, which the operating system releases if the process dies."""
    try:
        lock = FileLock(f"{path.resolve()}.lock").acquire(timeout=0)
    except Timeout:
        raise RuntimeError(
            f"the checkpoint {path} is in use by another sweep: wait for that one to end, or "
            "choose another file. aco.experiments.read still opens it"
        ) from None
    with lock:
        yield


class Checkpoint:
    """The file in which a sweep saves its runs. Use it while holding `lock_checkpoint`."""

    def __init__(self, path: Path, plan: SweepPlan, n_jobs: int | None) -> None:
        self._path = path
        self._plan = plan
        self._n_jobs = n_jobs
        self._hashes = _compute_hashes(plan)

    def resume(self) -> dict[RunKey, RunRecord]:
        """Return the plan's saved runs after verifying them. Create the file if it is missing."""
        plan = self._plan
        if not self._path.exists() or not self._path.stat().st_size:
            header = {"checkpoint format": FORMAT, "versions": VERSIONS, "history=": plan.history}
            save_text(json.dumps(header) + "\n", self._path)
        contents = load_checkpoint(self._path)
        if contents.has_history != plan.history:
            self._reject_changes({"history="})
        saved_names = {self._get_names(r["parameters"]) for r in contents.records.values()}
        if saved_names and saved_names.isdisjoint(self._get_names(s.labels) for s in plan.settings):
            self._reject_changes({"problem or method"})

        indices = {_make_setting_key(s.labels, plan.axes): i for i, s in enumerate(plan.settings)}
        saved: dict[RunKey, RunRecord] = {}
        updated_records = []
        for (key, seed), record in contents.records.items():
            updated = record | {"marked": plan.maximize}
            if key in indices and "error" not in record:
                labels = plan.settings[indices[key]].labels
                saved[RunKey(setting=indices[key], seed=seed)] = updated | {"parameters": labels}
                updated["digests"] = self._get_digests(labels)
            elif "error" not in record:  # the plan has no arguments with which to repeat it
                self._reject_changes(self._find_edits(record))
            if updated != record:
                updated_records.append(updated)
        self._verify_runs(saved)
        os.truncate(self._path, contents.valid_byte_count)
        with self._path.open("a", newline="") as file:
            file.writelines(json.dumps(record) + "\n" for record in updated_records)
        return saved

    def append_records(self, records: Iterable[RunRecord]) -> Iterator[RunRecord]:
        """Yield each record, and write it once the caller has accepted it."""
        with self._path.open("a", buffering=1, newline="") as file:
            for record in records:
                yield record
                digests = self._get_digests(record["parameters"])
                line = record | {"digests": digests, "versions": VERSIONS}
                file.write(json.dumps(line, default=_encode_array) + "\n")

    def _verify_runs(self, saved: dict[RunKey, RunRecord]) -> None:
        """Repeat a sample of the saved runs, and then all whose hashes indicate an edit."""
        oldest_runs = sorted({run.setting: run for run in reversed(saved)}.values())
        shuffled = random.Random(0).sample(oldest_runs, len(oldest_runs))
        # A string label may name a file, which no hash covers, so each one is in the sample.
        runs_by_names = {self._get_names(saved[run]["parameters"]): run for run in shuffled[::-1]}
        sample = {*shuffled[: len(saved) // RUNS_PER_REPEAT], *runs_by_names.values()}
        self._repeat_runs(sample, saved)
        # If runs mutate their own state, such as a log, a changed hash need not mean an edit.
        is_mutated = sample and _compute_hashes(self._plan) != self._hashes
        candidates = oldest_runs if is_mutated else list(saved)
        suspects = {run for run in candidates if self._find_edits(saved[run])}
        suspects |= {run for run in oldest_runs if not self._has_comparable_digests(saved[run])}
        self._repeat_runs(suspects - sample, saved)

    def _repeat_runs(self, runs: set[RunKey], saved: dict[RunKey, RunRecord]) -> None:
        """Raise ValueError unless each of `runs` reproduces its saved record."""
        with closing(execute_runs(self._plan, sorted(runs), self._n_jobs)) as repeats:
            for repeat in repeats:
                self._plan.check_record(repeat)
                run = get_run_key(repeat)
                if differences := find_differences(saved[run], repeat):
                    # What differs between two fresh runs too, such as a timing, is not an edit.
                    noise = find_differences(repeat, self._plan.execute_run(run))
                    error = f", and raised {repeat['error']}" if "error" in repeat else ""
                    detail = f" ({repeat['parameters']} was run again with seed {run.seed}{error})"
                    self._reject_changes(differences - noise, detail)
                if differences or repeat.get("timed"):  # no repeat can prove an edit harmless
                    self._reject_changes(self._find_edits(saved[run]))

    def _get_names(self, labels: Labels) -> frozenset[tuple[str, Label]]:
        """Return the string labels that the caller gave a setting, such as its problem's."""
        axes = self._plan.axes
        return frozenset((name, labels[name]) for name in axes if isinstance(labels.get(name), str))

    def _get_digests(self, labels: Labels) -> Digests:
        """Return the current hashes of the code, and of the values that have these `labels`."""
        keys: list[tuple[Label, ...]] = [("function",), ("metrics",), *labels.items()]
        values = {str(key[0]): self._hashes[key] for key in keys if key in self._hashes}
        return Digests(versions=self._hashes["versions",], values=values)

    def _has_comparable_digests(self, record: RunRecord) -> bool:
        """Return whether `record` was hashed under the current Python and library versions."""
        return "digests" in record and record["digests"]["versions"] == self._hashes["versions",]

    def _find_edits(self, record: RunRecord) -> set[str]:
        """Return the names whose current hashes differ from those saved in `record`."""
        saved = record["digests"]["values"] if self._has_comparable_digests(record) else {}
        current = self._get_digests(record["parameters"])["values"]
        return {name for name in saved.keys() & current.keys() if saved[name] != current[name]}

    def _reject_changes(self, names: set[str], detail: str = "") -> None:
        """Raise ValueError if any `names` differ from those of the saved sweep."""
        if names:
            raise ValueError(
                f"the checkpoint {self._path} was made for a different {', '.join(sorted(names))}"
                f"{detail}: choose another file, or delete it to start again. "
                "aco.experiments.read still opens it"
            )


def _compute_hashes(plan: SweepPlan) -> dict[tuple[Label, ...], str]:
    """Hash each parameter value by (name, label), and the function, metrics and versions."""
    values: dict[tuple[Label, ...], object] = {
        (name, label): None if isinstance(value, Label) and value == label else value
        for name, axis in plan.axes.items()
        for label, value in axis.items()
    }
    values |= {("function",): plan.function, ("metrics",): plan.metrics, ("versions",): VERSIONS}
    return {key: compute_fingerprint(value) for key, value in values.items()}


def _parse_line(line: bytes) -> Any:
    """Return the JSON object on `line`, or an empty dict if it holds anything else."""
    try:
        return {**json.loads(line)}
    except (ValueError, TypeError):
        return {}


def _make_setting_key(labels: Labels, given_names: Collection[str]) -> str:
    """Identify a setting. A method is identified by name, since new methods add columns."""
    names = given_names if "method" in given_names else labels
    return json.dumps({name: labels[name] for name in names}, sort_keys=True)


def _encode_array(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a checkpoint holds numbers, text and lists, not a {type(value).__name__}")
    return value.tolist()
