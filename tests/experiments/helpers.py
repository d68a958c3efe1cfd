"""Helpers that the tests of sweeps share."""

import os
import time
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
CHECKPOINT_DIRECTORY = ROOT / "tests/checkpoints"
SMALL_RUN = {"ants": 4, "iterations": 6}
RULE_SOURCE = """
def custom(tau, gen):
    return (1 - gen.rho) * tau + gen.deposit(compute_deposit(gen.costs))
def compute_deposit(costs):
    return Q / costs
"""


def define_in_notebook(source=RULE_SOURCE, name="<cell 1>", **names):
    """Run code as a notebook does: in `__main__`, where no worker can import it."""
    names = {"__name__": "__main__", "Q": 3, **names}
    exec(compile(source, name, "exec"), names)
    return names["custom"]


def assert_tables_equal(actual, expected):
    timings = ["seconds", "found_seconds", "elapsed"]
    actual, expected = (
        table.drop(columns=timings, errors="ignore") for table in (actual, expected)
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


get_process_id = define_in_notebook(
    "def custom(seed, delay=0):\n    time.sleep(delay)\n    return {'process': os.getpid()}",
    os=os,
    time=time,
)
