import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import aco
from aco.experiments import checkpoint, read
from tests.experiments.helpers import (
    CHECKPOINT_DIRECTORY,
    ROOT,
    RULE_SOURCE,
    SMALL_RUN,
    assert_tables_equal,
    define_in_notebook,
    get_process_id,
)

CRASHING_SCRIPT = """
import os, pathlib, sys, aco
def custom(tau, gen):
    if gen.rho == 0.9 and pathlib.Path("crash_flag").exists():
        os._exit(9)
    return tau + gen.deposit(1 / gen.costs)
problem = aco.grid.problem(aco.grid.load("u_trap"), preset="classroom")
table = aco.sweep(problem, 3, rule=custom, rho=[0.1, 0.9], ants=4, n_jobs=1, checkpoint="runs")
table.to_pickle("table")
"""


def test_killed_sweep_resumes_in_another_process(tmp_path):
    def run():
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        return subprocess.run(
            [sys.executable, "-c", CRASHING_SCRIPT], cwd=tmp_path, env=environment
        )

    (tmp_path / "crash_flag").touch()
    assert run().returncode == 9
    before = (tmp_path / "runs").read_bytes()
    (tmp_path / "runs").write_bytes(before + b'{"parameters": {"pro')
    (tmp_path / "crash_flag").unlink()
    assert run().returncode == 0
    after = (tmp_path / "runs").read_bytes()
    assert after.startswith(before) and (before.count(b"\n"), after.count(b"\n")) == (4, 7)
    assert pd.read_pickle(tmp_path / "table")["cost"].notna().sum() == 6


def test_checkpoint_gives_same_tables_and_can_be_extended(problem, tmp_path):
    options = {"history": True, "checkpoint": tmp_path / "runs", "ants": 1, "iterations": 2}
    classic = problem.replace(preset="classic")
    first = aco.sweep(classic, 4, alpha=[1], **options)
    assert np.isinf(first[0]["cost"]).any()
    for saved, repeated in zip(first, aco.sweep(classic, 4, alpha=[1], **options), strict=True):
        pd.testing.assert_frame_equal(
            saved, repeated, check_exact=True
        )  # timings too: none was rerun
    extended = aco.sweep(classic, 5, alpha=[0, 1], **options)[0]
    assert_tables_equal(
        extended, aco.sweep(classic, 5, alpha=[0, 1], **options | {"checkpoint": None})[0]
    )
    assert len((tmp_path / "runs").read_bytes().splitlines()) == 11


def test_checkpoint_of_different_sweep_is_rejected(problem, tmp_path):
    def run(problem=problem, rule=None):
        return aco.sweep(
            problem, 1, rule=rule or define_in_notebook(), checkpoint=tmp_path / "runs", **SMALL_RUN
        )

    table, before = run(), (tmp_path / "runs").read_bytes()
    assert_tables_equal(
        table, run(problem.replace(), define_in_notebook("\n\n# moved" + RULE_SOURCE, "<cell 7>"))
    )
    walls = problem.world.walls.copy()
    walls[tuple(aco.solve(problem, define_in_notebook(), seed=0, **SMALL_RUN).route[5])] = True
    for other in (problem.replace(walls=walls), problem.replace(diagonal=1.4)):
        with pytest.raises(ValueError, match="run again with seed"):
            run(other)
    for rule in (
        define_in_notebook(Q=4),
        define_in_notebook(RULE_SOURCE.replace("Q / costs", "Q * costs")),
    ):
        with pytest.raises(ValueError, match="run again with seed"):
            run(rule=rule)
    with pytest.raises(ValueError, match="different problem or method"):
        run(rule="as")
    assert (tmp_path / "runs").read_bytes() == before


@pytest.mark.parametrize("limit", [{"iterations": 6}, {"time_limit": 0.02}])
def test_unhashed_edit_is_rejected(problem, tmp_path, limit):
    helper = ModuleType("helper")
    helper.WEIGHT = 1.0
    weighted = problem.replace(cost=lambda cells: helper.WEIGHT * len(cells))
    run = partial(aco.sweep, weighted, ants=4, checkpoint=tmp_path / "runs", **limit)
    pd.testing.assert_frame_equal(run(2), run(2))
    before, helper.WEIGHT = (tmp_path / "runs").read_bytes(), 1.5
    with pytest.raises(ValueError, match="run again with seed"):
        run([5])
    assert (tmp_path / "runs").read_bytes() == before


def test_resuming_repeats_one_run_of_each_setting(tmp_path, monkeypatch):
    def run(name, x, seed):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(name)
        return {"cost": x * float((tmp_path / name).read_text())}

    def list_calls(**options):
        (tmp_path / "calls").write_text("")
        aco.sweep(run, 3, x=[1, 2], checkpoint=tmp_path / "runs", n_jobs=1, **options)
        return "".join(sorted((tmp_path / "calls").read_text()))

    for name in "abc":
        (tmp_path / name).write_text("1")
    assert list_calls(name=["a", "b"]) == "a" * 6 + "b" * 6
    assert list_calls(name=["a", "b", "c"]) == "aabb" + "c" * 6
    monkeypatch.setitem(checkpoint.VERSIONS, "numpy", "99")
    assert list_calls(name=["a", "b"]) == "aabb"
    (tmp_path / "b").write_text("2")
    with pytest.raises(ValueError, match=r"different cost .*'b'"):
        list_calls(name=["a", "b"])


def test_method_can_be_added_on_resume(problem, tmp_path):
    run = partial(aco.sweep, problem, 2, checkpoint=tmp_path / "runs", **SMALL_RUN)
    first = run(methods={"basic": {}})
    methods = {"basic": {}, "custom": {"q0": 0.5, "tau0": np.ones(problem.shape)}}
    both = run(methods=methods)
    assert list(both["seconds"][:2]) == list(first["seconds"])
    assert_tables_equal(both, run(methods=methods, checkpoint=None))
    assert list(aco.summary(read(tmp_path / "runs"))["runs"]) == [2, 2]


def test_direction_can_be_given_on_resuming(tmp_path):
    run = partial(aco.sweep, lambda seed: seed, 3, checkpoint=tmp_path / "runs")
    assert [aco.summary(run(maximize=flag))["best"][0] for flag in (False, True)] == [0, 2]
    assert aco.summary(read(tmp_path / "runs"))["best"][0] == 2
    run(maximize=False)
    with pytest.raises(ValueError, match="maximize must name"):
        run(maximize="valeu")
    assert aco.summary(read(tmp_path / "runs"))["best"][0] == 0


def test_nondeterministic_outcome_allows_resume(tmp_path):
    run = partial(aco.sweep, lambda seed: {"x": seed, "clock": time.perf_counter_ns() % 10**9})
    pd.testing.assert_frame_equal(*(run(2, checkpoint=tmp_path / "runs") for _ in range(2)))


def test_read_equals_sweep_result(problem, tmp_path):
    methods = {"z": {"rule": "as"}, "broken": {"rule": lambda tau, gen: 1 / 0}, "a": {"beta": 3}}
    options = {"metrics": {"cells": lambda result: len(result.route)}, "history": True, **SMALL_RUN}
    with pytest.warns(UserWarning, match="3 of 9 runs raised"):
        expected = aco.sweep(
            problem, 3, methods=methods, checkpoint=tmp_path / "runs", n_jobs=2, **options
        )
        actual = read(tmp_path / "runs")
    for table, repeated in zip(expected, actual, strict=True):
        pd.testing.assert_frame_equal(table, repeated, check_exact=True)
    versions = actual[0].attrs["versions"]
    assert (versions["numpy"], versions["python"]) == (np.__version__, sys.version.split()[0])


def test_format_1_opens_and_resumes(tmp_path):
    table, history = read(CHECKPOINT_DIRECTORY / "format1_grid.jsonl")
    assert list(table["rule"]) == ["as", "as", "mmas", "mmas"]
    assert list(table["cost"].round(3)) == [35.213, 35.213, 34.385, 35.213]
    assert (len(history), history["mean"].sum()) == (12, pytest.approx(464.505663))
    assert table.attrs["versions"] == {"aco": "0.1.0"}

    path = shutil.copy(CHECKPOINT_DIRECTORY / "format1_snake.jsonl", tmp_path)
    old = read(path)
    assert list(aco.summary(old)["best"]) == [13, 13]
    new = aco.sweep(aco.snake.play, 3, size=4, player=["cycle", "shortest"], checkpoint=path)
    assert list(new.query("seed < 2")["seconds"]) == list(old["seconds"])
    assert list(read(path)["steps"]) == list(new["steps"])


def convert_to_format_1(path):
    header = {"checkpoint format": 1, "version of aco": "0.1.0", "history=": False}
    records = map(json.loads, path.read_text().splitlines()[1:])
    runs = [{key: r[key] for key in ("parameters", "seed", "values", "history")} for r in records]
    text = "".join(json.dumps(line) + "\n" for line in [header, *runs])
    path.write_text(text.replace('"iterations": Infinity', '"iterations": null'))


def test_format_1_resumes_under_time_limit(problem, tmp_path):
    run = partial(aco.sweep, problem, 2, time_limit=0.01, checkpoint=tmp_path / "runs")
    first = run()
    convert_to_format_1(tmp_path / "runs")
    assert list(run()["seconds"]) == list(first["seconds"])


def test_format_1_takes_direction_on_resuming(tmp_path):
    run = partial(aco.sweep, lambda seed: seed, 3, checkpoint=tmp_path / "runs")
    run()
    convert_to_format_1(tmp_path / "runs")
    assert aco.summary(run(maximize=True))["best"][0] == 2


@pytest.mark.parametrize("content", [b"my thesis", b"\xff\x00\n", b'{"checkpoint format":}\n'])
def test_unrelated_file_is_not_modified(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match="not a sweep's checkpoint"):
        aco.sweep(get_process_id, 1, checkpoint=tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


LOCK_HOLDER_SCRIPT = """
import sys, aco
def run(seed):
    print(flush=True)
    sys.stdin.read()
aco.sweep(run, 1, checkpoint=sys.argv[1], progress=False)
"""


def test_checkpoint_is_locked_until_its_process_dies(tmp_path):
    sweep = partial(aco.sweep, lambda seed: seed, 3, checkpoint=tmp_path / "runs")
    command = [sys.executable, "-c", LOCK_HOLDER_SCRIPT, tmp_path / "runs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(RuntimeError, match="in use by another sweep"):
            sweep()
        holder.kill()
    sweep()
    assert list(read(tmp_path / "runs")["value"]) == [0, 1, 2]


def test_format_2_opens_and_resumes(problem, tmp_path):
    path = shutil.copy(CHECKPOINT_DIRECTORY / "format2_grid.jsonl", tmp_path)
    saved, history = read(path)
    assert (len(saved), len(history), saved.attrs["versions"]["aco"]) == (4, 12, "0.2.0")
    options = {"rule": ["as", "mmas"], "ants": 4, "iterations": 3, "history": True}
    sweep = partial(aco.sweep, problem, 3, maximize="cells", checkpoint=path, **options)
    with pytest.raises(ValueError, match="different cells"):
        sweep(metrics={"cells": lambda result: 0})
    table, _ = sweep(metrics={"cells": lambda result: len(result.route)})
    pd.testing.assert_frame_equal(table.query("seed < 2").reset_index(drop=True), saved)
    pd.testing.assert_frame_equal(read(path)[0], table)
