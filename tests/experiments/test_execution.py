import os
import threading

import joblib
import pytest

import aco
from aco.experiments import execution
from tests.experiments.helpers import (
    SMALL_RUN,
    assert_tables_equal,
    define_in_notebook,
    get_process_id,
)


def test_results_are_independent_of_workers_and_seed_order(problem):
    class Counting:
        calls = 0

        def __call__(self, tau, gen):
            self.calls += 1
            return tau + gen.deposit(self.calls)

    options = {"rule": ["mmas", define_in_notebook(), Counting()], "history": True, **SMALL_RUN}
    serial, parallel = (aco.sweep(problem, 8, n_jobs=count, **options) for count in (1, 2))
    assert_tables_equal(serial[0], parallel[0])
    assert_tables_equal(serial[1], parallel[1])
    assert list(serial[0]["rule"].unique()) == ["mmas", "custom", "Counting"]
    reordered = aco.sweep(problem, range(7, -1, -1), **options)[0].set_index(["rule", "seed"])
    assert_tables_equal(reordered.sort_index(), serial[0].set_index(["rule", "seed"]).sort_index())


def test_only_long_sweep_uses_workers(monkeypatch):
    assert set(aco.sweep(get_process_id, 20)["process"]) == {os.getpid()}
    monkeypatch.setattr(execution, "MIN_PARALLEL_SECONDS", 0.1)
    monkeypatch.setattr(joblib._parallel_backends, "cpu_count", lambda: 2)
    processes = aco.sweep(get_process_id, 30, delay=0.02)["process"]
    assert processes.iloc[0] == os.getpid() != processes.iloc[-1]
    lock = threading.Lock()  # which cannot be sent to a worker
    processes = aco.sweep(lambda seed: lock.locked() or get_process_id(seed, 0.02), 15)["process"]
    assert set(processes) == {os.getpid()}


def test_runs_of_mixed_duration_execute_once():
    table = aco.sweep(get_process_id, 40, delay=[0, 0.01, 0.0001], n_jobs=2)
    assert len(table.drop_duplicates(["delay", "seed"])) == len(table) == 120
    assert os.getpid() not in set(table["process"])


def test_dask_single_worker_and_worker_crash(problem, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"rule": ["mmas", define_in_notebook()], **SMALL_RUN}
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "allowed_failures": 1}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        table = aco.sweep(problem, 10, **options)
        processes = set(aco.sweep(lambda seed: os.getpid(), 4)["value"])
        assert processes == set(client.run(os.getpid).values())
        monkeypatch.setenv("PENALTY", "5")
        assert set(aco.sweep(lambda seed: int(os.environ["PENALTY"]), 2)["value"]) == {5}
        with pytest.raises(RuntimeError, match="the runs use the module"):
            aco.sweep(lambda seed: define_in_notebook and seed, 2)
        with pytest.raises(distributed.KilledWorker):
            aco.sweep(lambda seed: os._exit(1), 1)
    assert_tables_equal(table, aco.sweep(problem, 10, n_jobs=1, **options))
