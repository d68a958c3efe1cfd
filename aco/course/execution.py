"""Execution of a submission's statements in a kernel, which is replaced if it hangs or dies."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from queue import Empty
from typing import NamedTuple

from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import KernelManager

STARTUP_TIMEOUT_SECONDS = 120
INTERRUPT_TIMEOUT_SECONDS = 3
POLL_INTERVAL_SECONDS = 0.2
MAX_FAILURE_COUNT = 10


class Statement(NamedTuple):
    """A top-level statement of a submission, or an assertion that an exercise is correct."""

    source: str
    cell_number: int
    exercise: str | None = None  # the column of an assertion, such as "02-ex1"


class Outcome(StrEnum):
    """How a statement ended. The value of a failure is its text in the notes."""

    OK = "ok"
    ERROR = "error"
    INTERRUPTED = "ran out of time"
    HUNG = "ran out of time and ignored the interrupt"
    DIED = "ended the kernel"

    @property
    def is_failure(self) -> bool:
        """Whether the statement neither returned nor raised by itself."""
        return self not in (Outcome.OK, Outcome.ERROR)


class _Kernel(NamedTuple):
    manager: KernelManager
    client: BlockingKernelClient


def execute_statements(statements: list[Statement], timeout: int) -> dict[int, Outcome]:
    """Return each statement's outcome by index, up to the `MAX_FAILURE_COUNT`th failure.

    Compiled code ignores an interrupt, so its kernel is killed. A new kernel rebuilds the state
    by running the earlier statements again, except the assertions and those that failed.
    """
    outcomes: dict[int, Outcome] = {}
    skipped_indices = set()
    while len(outcomes) < len(statements):
        with _start_kernel() as kernel:
            for index, statement in enumerate(statements):
                if index in skipped_indices:
                    continue
                outcome = _execute(kernel, statement.source, timeout)
                outcomes[index] = outcome
                if outcome.is_failure or statement.exercise:
                    skipped_indices.add(index)
                if sum(item.is_failure for item in outcomes.values()) == MAX_FAILURE_COUNT:
                    return outcomes
                if outcome in (Outcome.HUNG, Outcome.DIED):
                    break
    return outcomes


@contextmanager
def _start_kernel() -> Iterator[_Kernel]:
    """Yield a new kernel that runs in an empty directory, and kill it on exit."""
    manager = KernelManager(kernel_name="python3")
    manager.transport_encryption = "auto"
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        # Outputs are never read, so no figure is rendered and no client subscribes to them.
        manager.start_kernel(
            cwd=directory,
            env=os.environ | {"MPLBACKEND": "agg"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        stack.callback(manager.shutdown_kernel, now=True)
        client = manager.client()
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        stack.callback(client.shell_channel.stop)
        kernel = _Kernel(manager, client)
        if _execute(kernel, "import aco.course", STARTUP_TIMEOUT_SECONDS) != Outcome.OK:
            raise ChildProcessError("the python3 kernel does not start, or cannot import aco")
        yield kernel


def _execute(kernel: _Kernel, source: str, timeout: int) -> Outcome:
    """Run `source`, and interrupt it after `timeout` seconds."""
    kernel.client.execute(source, silent=True, allow_stdin=False, stop_on_error=False)
    if outcome := _wait_for_outcome(kernel, timeout):
        return outcome
    kernel.manager.interrupt_kernel()
    outcome = _wait_for_outcome(kernel, INTERRUPT_TIMEOUT_SECONDS)
    return Outcome.HUNG if outcome in (None, Outcome.DIED) else Outcome.INTERRUPTED


def _wait_for_outcome(kernel: _Kernel, timeout: int) -> Outcome | None:
    """Return the outcome of the pending request, or None after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(Empty):
            reply = kernel.client.get_shell_msg(timeout=POLL_INTERVAL_SECONDS)["content"]
            if any(payload["source"] == "ask_exit" for payload in reply.get("payload", [])):
                return Outcome.DIED  # exit() replies before it ends the kernel
            return Outcome.OK if reply["status"] == "ok" else Outcome.ERROR
        if not kernel.manager.is_alive():
            return Outcome.DIED
    return None
