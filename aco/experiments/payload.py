"""A plan as a worker receives it, and the checks that the worker reproduces the parent process."""

import importlib
import math
import os
import pickle
import platform
import sys
import time
from pathlib import Path

import cloudpickle

from aco.experiments.fingerprint import compute_fingerprint, is_user_module
from aco.experiments.plan import SweepPlan
from aco.experiments.records import RunKey, RunRecord, find_differences

STATE_CHECK_BACKOFF = 20  # the interval between state checks, in multiples of their duration


class WorkerMismatchError(RuntimeError):
    """A worker's results could differ from those of a loop in the parent process."""


class BlockedImport(BaseException):
    """Not an Exception, so that neither a run nor its `except` clauses can handle it."""


class Payload:
    """A pickled plan, and the state of the parent process on which its runs can depend.

    With `can_fall_back`, the parent executes the runs itself after a WorkerMismatchError.
    `is_local` means that the workers are on the parent's machine.
    """

    def __init__(self, plan: SweepPlan, *, can_fall_back: bool, is_local: bool) -> None:
        self._pickled_plan = cloudpickle.dumps(plan)
        self._can_fall_back = can_fall_back
        self._parent_id = platform.node(), os.getpid()
        self._user_modules = _find_user_modules()
        # A remote node has its own file system, and must not receive secrets in os.environ.
        self._process_state = (Path.cwd(), dict(os.environ), sys.path) if is_local else None
        self._plan: SweepPlan | None = None
        self._next_check_time = 0.0

    def execute_runs(self, runs: list[RunKey]) -> list[RunRecord]:
        """In a worker, execute `runs` or raise WorkerMismatchError."""
        if self._parent_id == (platform.node(), os.getpid()):  # a thread shares the parent's state
            self._plan = self._plan or pickle.loads(self._pickled_plan)
            return list(map(self._plan.execute_run, runs))
        sys.meta_path.insert(0, self)
        try:
            self._plan = self._plan or self._load_plan()
            return [self._execute_checked_run(self._plan, run) for run in runs]
        except BlockedImport as error:
            raise WorkerMismatchError(
                f"the runs use the module {error}, whose state in this process a worker cannot "
                "reproduce: pass n_jobs=1, or define that code in the notebook or script"
            ) from None
        finally:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Block the import of a user module, whose file may differ from the parent's copy."""
        if name in self._user_modules:
            raise BlockedImport(repr(name))

    def _load_plan(self) -> SweepPlan:
        for name in _find_user_modules():  # imported by an earlier task
            del sys.modules[name]
        if self._process_state:
            _restore_process_state(*self._process_state)
        importlib.invalidate_caches()
        try:
            plan: SweepPlan = pickle.loads(self._pickled_plan)
        except Exception as error:
            message = f"a worker cannot unpickle the sweep ({error}): pass n_jobs=1"
            raise WorkerMismatchError(message) from error
        self._initial_hash = _hash_state(plan)
        return plan

    def _execute_checked_run(self, plan: SweepPlan, run: RunKey) -> RunRecord:
        """Execute `run`, and check periodically that runs do not mutate shared state."""
        record = plan.execute_run(run)
        start_time = time.perf_counter()
        if start_time < self._next_check_time:
            return record
        is_mutated = _hash_state(plan) != self._initial_hash
        duration = time.perf_counter() - start_time
        self._next_check_time = start_time + STATE_CHECK_BACKOFF * duration
        if is_mutated:
            if self._can_fall_back or find_differences(record, plan.execute_run(run)):
                raise WorkerMismatchError(
                    "a run changes state that later runs read, such as a global counter or random "
                    "generator, and workers cannot share it: pass n_jobs=1, or create it in the run"
                )
            self._next_check_time = math.inf  # a cache or a log, which changes no outcome
        return record


def _hash_state(plan: SweepPlan) -> str:
    return compute_fingerprint([plan.function, plan.metrics, plan.axes])


def _find_user_modules() -> set[str]:
    names = {name for name, module in sys.modules.copy().items() if is_user_module(module)}
    return names - {"__main__", "__mp_main__"}


def _restore_process_state(directory: Path, environment: dict[str, str], path: list[str]) -> None:
    os.chdir(directory)
    sys.path[:] = path
    # joblib and Dask limit each worker's thread pools through these variables.
    thread_limits = {name: value for name, value in os.environ.items() if name.endswith("_THREADS")}
    os.environ.clear()
    os.environ.update(thread_limits | environment)
