"""Execution of a sweep's runs: in this process, in joblib's workers, or on a Dask cluster."""

from __future__ import annotations

import pickle
import time
import warnings
from collections.abc import Generator
from contextlib import closing, suppress
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
from joblib import parallel

from aco.core.types import IntArray
from aco.core.validation import check_int
from aco.experiments.payload import Payload, WorkerMismatchError
from aco.experiments.plan import SweepPlan
from aco.experiments.records import RunKey, RunRecord, get_run_key

if TYPE_CHECKING:
    from distributed import Client

MIN_PARALLEL_SECONDS = 2.0  # the remaining work that justifies starting workers
MIN_SAMPLE_SECONDS = 0.05  # the run time from which the remaining work is estimated
KERNEL_LOAD_SECONDS = 0.5  # the part of the first run that the estimate ignores
BATCHES_PER_DASK_WORKER = 200

# A unique id and the pickle's bytes. joblib sends an array once, however many batches use it.
type PackedPayload = tuple[str, IntArray]

_payload_cache: dict[str, Payload] = {}  # in a worker: the current sweep's, by id


def execute_runs(plan: SweepPlan, runs: list[RunKey], n_jobs: int | None) -> Generator[RunRecord]:
    """Yield each run's record as it finishes. By default, only a long sweep starts workers."""
    backend, configured_n_jobs = parallel.get_active_backend()
    n_jobs = configured_n_jobs if n_jobs is None else check_int("n_jobs", n_jobs, -1000)
    client = getattr(backend, "client", None)
    if n_jobs is None and isinstance(backend, parallel.LokyBackend):
        pending = dict.fromkeys((yield from _run_serial_prefix(plan, runs)))
        records = _execute_in_joblib(plan, list(pending), -1, can_fall_back=True)
        with suppress(WorkerMismatchError), closing(records):
            # A run that raises in a worker may succeed here, where all globals are defined.
            for record in (record for record in records if "error" not in record):
                del pending[get_run_key(record)]
                yield record
        yield from map(plan.execute_run, pending)
    elif n_jobs == 1 or not runs:
        yield from map(plan.execute_run, runs)
    elif client is not None:
        yield from _execute_in_dask(plan, runs, client)
    else:
        yield from _execute_in_joblib(plan, runs, -1 if n_jobs is None else n_jobs)


def _run_serial_prefix(
    plan: SweepPlan, runs: list[RunKey]
) -> Generator[RunRecord, None, list[RunKey]]:
    """Execute runs in this process until the remaining ones justify workers, and return those."""
    start_time = time.perf_counter()
    for completed_count, run in enumerate(runs, 1):
        yield plan.execute_run(run)
        if completed_count == 1:
            start_time = min(start_time + KERNEL_LOAD_SECONDS, time.perf_counter())
        elapsed = time.perf_counter() - start_time
        remaining_count = len(runs) - completed_count
        is_long = elapsed / completed_count * remaining_count > MIN_PARALLEL_SECONDS
        if is_long and elapsed > MIN_SAMPLE_SECONDS and remaining_count > 1:
            return runs[completed_count:]
    return []


def _execute_in_joblib(
    plan: SweepPlan, runs: list[RunKey], n_jobs: int, can_fall_back: bool = False
) -> Generator[RunRecord]:
    if not runs or parallel.effective_n_jobs(n_jobs) == 1:
        yield from map(plan.execute_run, runs)
        return
    payload = _pack_payload(plan, can_fall_back=can_fall_back, is_local=True)
    warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # issued after Ctrl-C
    pool = parallel.Parallel(n_jobs, return_as="generator_unordered")
    tasks = (parallel.delayed(_execute_batch)([run], payload) for run in _shuffle_runs(runs))
    yield from (record for (record,) in pool(tasks))


def _execute_in_dask(plan: SweepPlan, runs: list[RunKey], client: Client) -> Generator[RunRecord]:
    """Bypass joblib, which runs a single worker's tasks locally and hangs if a worker dies."""
    from distributed import LocalCluster, as_completed

    is_local = isinstance(client.cluster, LocalCluster)
    payload = _pack_payload(plan, can_fall_back=False, is_local=is_local)
    # Unlike scattered data, a task's result is recomputed when its worker dies.
    shared_payload = client.submit(pickle.loads, pickle.dumps(payload))
    runs = _shuffle_runs(runs)
    batch_count = min(len(runs), BATCHES_PER_DASK_WORKER * max(len(client.nthreads()), 1))
    batches = [runs[first::batch_count] for first in range(batch_count)]
    tasks = client.map(_execute_batch, batches, packed_payload=shared_payload)
    try:
        yield from (record for task in as_completed(tasks) for record in task.result())
    finally:
        client.cancel(tasks)


def _shuffle_runs(runs: list[RunKey]) -> list[RunKey]:
    """Mix the settings, so that a batch that was sized on fast runs is not all slow ones."""
    return [runs[index] for index in np.random.default_rng(0).permutation(len(runs))]


def _pack_payload(plan: SweepPlan, *, can_fall_back: bool, is_local: bool) -> PackedPayload:
    try:
        data = pickle.dumps(Payload(plan, can_fall_back=can_fall_back, is_local=is_local))
    except Exception as error:
        if can_fall_back:
            raise WorkerMismatchError from error
        raise
    return uuid4().hex, np.frombuffer(data, np.uint8)


def _execute_batch(runs: list[RunKey], packed_payload: PackedPayload) -> list[RunRecord]:
    """In a worker, execute `runs`. The payload is unpickled once for each sweep."""
    payload_id, data = packed_payload
    if (payload := _payload_cache.get(payload_id)) is None:
        _payload_cache.clear()
        payload = _payload_cache[payload_id] = pickle.loads(data.data)
    return payload.execute_runs(runs)
