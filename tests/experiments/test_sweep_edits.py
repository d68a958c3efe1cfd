"""After an edit, a sweep equals a plain loop, and a checkpoint with stale runs is rejected."""

import importlib
import os
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import aco
from aco.experiments import execution, read
from tests.experiments.helpers import (
    SMALL_RUN,
)

MODEL_SOURCE = """
import aco, numpy as np
PENALTY = 1
def helper(x): return x
def run(seed, x=0): return PENALTY * helper(x + 1)
def cost(cells): return PENALTY * len(cells)
def metric(result): return PENALTY
def heuristic(current, target, goal): return 1.0 + target[:, 0] ** PENALTY
def construct(ant): return PENALTY + ant.choose(0, np.ones(2, np.bool_))
class Custom(aco.rules.Rule):
    def __call__(self, tau, gen): return tau + gen.deposit(PENALTY)
"""


def run_cell(source, **variables):
    namespace = {"__name__": "__main__", "aco": aco, "np": np, "os": os, **variables}
    exec(source, namespace)
    return namespace


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("model")
    del sys.modules["model"]


@pytest.fixture
def eager_workers(monkeypatch):
    """A default sweep starts two workers after its first run."""
    monkeypatch.setattr(execution, "MIN_PARALLEL_SECONDS", -1)
    monkeypatch.setattr(execution, "MIN_SAMPLE_SECONDS", -1)
    monkeypatch.setattr(joblib._parallel_backends, "cpu_count", lambda: 2)


def edit_module(module, old, new):
    Path(module.__file__).write_text(MODEL_SOURCE.replace(old, new))
    importlib.reload(module)


@pytest.mark.parametrize(
    "source",
    [
        "run = model.run",
        "def run(seed): return model.run(seed)",
        "def run(seed):\n import model\n return model.run(seed)",
        "def run(seed):\n try: return __import__('mod' + 'el').run(seed)\n except Exception: pass",
    ],
)
def test_module_edits_reach_every_run(model, eager_workers, source):
    edit_module(model, "return x", "return 222")
    model.PENALTY = 5
    run = run_cell(source, model=model)["run"]
    assert list(aco.sweep(run, 6)["value"]) == [1110] * 6
    with pytest.raises(RuntimeError, match=r"the module 'model'.*n_jobs=1"):
        aco.sweep(run, 6, n_jobs=2)


@pytest.mark.parametrize("role", ["rule", "metric", "heuristic", "cost", "ant"])
def test_module_code_in_colony_reaches_every_run(model, problem, eager_workers, role):
    model.PENALTY = 5
    metrics = {"tau": lambda result: result.pheromone.sum()}
    if role in ("heuristic", "cost"):
        problem = problem.replace(**{role: getattr(model, role)})
    elif role == "ant":
        problem = aco.custom.problem(model.construct, (1, 2), compiled=False)
    elif role == "metric":
        metrics = {"tau": model.metric}
    rule = model.Custom() if role == "rule" else "as"
    table = aco.sweep(problem, 4, rule=rule, metrics=metrics, **SMALL_RUN)
    results = [aco.solve(problem, rule, seed=seed, **SMALL_RUN) for seed in range(4)]
    assert list(table["tau"]) == list(map(metrics["tau"], results))


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_workers_follow_directory_environment_and_path(
    tmp_path, monkeypatch, eager_workers, n_jobs
):
    def run(seed):
        values = Path("data").read_text(), os.environ.get("PENALTY"), sys.path[0]
        return {"state": repr(values), "pid": os.getpid()}

    for name in "ab":
        directory = tmp_path / name
        directory.mkdir()
        (directory / "data").write_text(name)
        with monkeypatch.context() as patch:
            patch.chdir(directory)
            patch.syspath_prepend(directory)
            if name == "a":
                patch.setenv("PENALTY", "5")
            table = aco.sweep(run, 6, n_jobs=n_jobs)
            assert set(table["state"]) == {run(0)["state"]}
            assert table["pid"].iloc[-1] != os.getpid()


def test_workers_reimport_module_that_only_they_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 222):
        (tmp_path / "unloaded.py").write_text(f"VALUE = {value}")
        table = aco.sweep(lambda seed: __import__("unloaded").VALUE, 6, n_jobs=2)
        assert set(table["value"]) == {value}


@pytest.mark.parametrize(
    "source",
    [
        "rng = np.random.default_rng(0)\ndef run(seed): return rng.random()",
        "count = 0\ndef run(seed):\n global count\n count += 1\n return count",
        "class Log: seeds = []\ndef run(seed): return Log.seeds.append(seed) or len(Log.seeds)",
    ],
)
def test_state_shared_between_runs_stays_in_process(eager_workers, source):
    expected = list(map(run_cell(source)["run"], range(6)))
    assert list(aco.sweep(run_cell(source)["run"], 6)["value"]) == expected
    with pytest.raises(RuntimeError, match="changes state"):
        aco.sweep(run_cell(source)["run"], 6, n_jobs=2)


def test_log_is_complete_by_default_and_allowed_in_requested_workers(eager_workers):
    notebook = run_cell("log = []\ndef run(seed): return log.append(seed) or seed")
    aco.sweep(notebook["run"], 6)
    assert notebook["log"] == list(range(6))
    assert list(aco.sweep(notebook["run"], 6, n_jobs=2)["value"]) == list(range(6))


def test_run_that_raises_only_in_worker_is_repeated_in_process(eager_workers):
    run = run_cell("Q = 3\ndef run(seed): return eval('Q')")["run"]
    assert list(aco.sweep(run, 6)["value"]) == [3] * 6


@pytest.mark.parametrize("kind", ["grid", "tsp", "custom"])
def test_package_problems_use_workers_by_default(problem, eager_workers, kind):
    if kind == "tsp":
        cities = aco.tsp.Cities(np.random.default_rng(0).random((12, 2)))
        problem = aco.tsp.problem(cities, local_search=False)
    elif kind == "custom":
        problem = aco.custom.problem(run_cell(MODEL_SOURCE)["construct"], (1, 2))
    table = aco.sweep(problem, 6, metrics={"pid": lambda result: os.getpid()}, **SMALL_RUN)
    assert os.getpid() not in set(table["pid"][1:])


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(
    "edit", ["problem", "pandas", "rule", "helper", "schedule", "metric", "timed metric"]
)
def test_edit_to_one_setting_is_rejected(model, problem, tmp_path, edit, seeds):
    def sweep(factor):
        run = partial(aco.sweep, seeds=seeds, checkpoint=tmp_path / "runs", n_jobs=1)
        solve = partial(run, problem, rho=[0.1, 0.5], **SMALL_RUN)
        if edit == "problem":
            points = np.random.default_rng(0).random((8, 2))
            cities = {10: aco.tsp.Cities(points), 20: aco.tsp.Cities(points * factor)}
            problems = {k: aco.tsp.problem(v, local_search=False) for k, v in cities.items()}
            return run(problems, **SMALL_RUN)
        if edit == "pandas":
            data = pd.DataFrame({"cost": [1, 2, factor], "name": list("abc")})
            return run(lambda x, seed: data["cost"][x], x=range(3))
        if edit == "helper":
            edit_module(model, "return x", f"return x if x < 3 else {factor}")
            return run(model.run, x=range(3))
        if edit == "rule":
            source = MODEL_SOURCE.replace("(PENALTY)", f"({factor} if gen.rho > 0.2 else 1)")
            return solve(rule=run_cell(source)["Custom"]())
        if edit == "schedule":
            return solve(beta=lambda t: 1 if t < 4 else factor, metrics={"mean": get_last_mean})
        limit = {"time_limit": 10} if edit == "timed metric" else {}
        return solve(metrics={"m": lambda r: factor if r.settings.rho > 0.2 else 1}, **limit)

    pd.testing.assert_frame_equal(sweep(1), sweep(1))
    content = (tmp_path / "runs").read_bytes()
    with pytest.raises(ValueError, match="made for a different"):
        sweep(100)
    assert (tmp_path / "runs").read_bytes() == content


def test_edit_that_shows_only_in_history_is_rejected(problem, tmp_path):
    sweep = partial(aco.sweep, problem, 1, history=True, checkpoint=tmp_path / "runs", **SMALL_RUN)
    sweep(beta=lambda t: 8)
    with pytest.raises(ValueError, match="different history"):
        sweep(beta=lambda t: 8 if t < 6 else 0)


def get_last_mean(result):
    return result.rows[-1].mean


@pytest.mark.parametrize("new_values", [[1], [2]])
def test_edit_outside_sample_is_rejected(tmp_path, new_values):
    def sweep(factor, values):
        aco.sweep(lambda x, seed: factor * (seed == 4), 6, x=values, checkpoint=tmp_path / "runs")

    sweep(1, [1])
    with pytest.raises(ValueError, match="made for a different"):
        sweep(2, new_values)


def test_resuming_one_seed_saves_most_runs(tmp_path, capsys):
    def count_runs(expression):
        run = run_cell(f"def run(x, seed): return print('run') or {expression}")["run"]
        aco.sweep(run, 1, x=range(12), checkpoint=tmp_path / "runs", n_jobs=1)
        return capsys.readouterr().out.count("run")

    # An edit that changes no outcome costs one full repeat.
    assert list(map(count_runs, ["x", "x", "x + 0", "x + 0"])) == [12, 4, 12, 4]


@pytest.mark.parametrize("edited", "abc")
def test_edited_file_is_rejected_with_one_seed(tmp_path, edited):
    def run(name, seed):
        return int((tmp_path / name).read_text())

    for name in "abc":
        (tmp_path / name).write_text("1")
    sweep = partial(aco.sweep, run, 1, name=list("abc"), checkpoint=tmp_path / "runs")
    sweep()
    (tmp_path / edited).write_text("2")
    with pytest.raises(ValueError, match="different value"):
        sweep()


def test_global_named_like_attribute_is_not_hashed(tmp_path):
    for x in (1, 2):
        run = run_cell("def run(x, seed): return x.real", real=x)["run"]
        aco.sweep(run, 1, x=x, checkpoint=tmp_path / "runs")
    assert list(read(tmp_path / "runs")["value"]) == [1, 2]
