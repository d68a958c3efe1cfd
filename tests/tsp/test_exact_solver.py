import itertools
import signal
import subprocess
import sys
import time

import psutil
import pytest

import aco
from aco import tsp
from aco.tsp import exact_solver
from tests.tsp.instances import (
    ENDPOINT_OPTIONS,
    INSTANCE_KINDS,
    compute_length,
    has_fixed_endpoints,
    make_instance,
)


def solve_by_brute_force(problem, matrix):
    return min(
        compute_length(matrix, route, problem.closed)
        for route in itertools.permutations(range(len(matrix)))
        if has_fixed_endpoints(problem, route)
    )


@pytest.mark.parametrize("endpoints", ENDPOINT_OPTIONS)
@pytest.mark.parametrize("kind", INSTANCE_KINDS)
def test_exact_and_default_colony_match_brute_force(kind, endpoints):
    for city_count in (2, 3, 4, 6):
        cities, matrix = make_instance(kind, city_count, seed=city_count + len(endpoints))
        problem = tsp.problem(cities, **endpoints)
        expected = pytest.approx(solve_by_brute_force(problem, matrix), rel=1e-9, abs=0)
        route, cost = tsp.exact(problem)
        assert cost == problem.evaluate(route) == expected
        assert not route or has_fixed_endpoints(problem, route)
        assert aco.solve(problem, iterations=5, seed=0).cost == expected


HARD_INSTANCE_SCRIPT = """
import numpy as np, aco
from aco.tsp import exact_solver
exact_solver.IN_PROCESS_TIMEOUT_SECONDS = 0.01
lattice = np.indices((13, 15)).reshape(2, -1).T
try:
    aco.tsp.exact(aco.tsp.problem(lattice))
except KeyboardInterrupt:
    print("stopped", flush=True)
    input()
"""


def test_exact_stops_computing_after_ctrl_c():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", HARD_INSTANCE_SCRIPT], **pipes) as parent:
        while not any(child.cpu_times().user > 0.3 for child in parent.children()):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.send_signal(signal.SIGINT)
        assert parent.stdout.readline().strip() == b"stopped"
        processes = [parent, *parent.children()]

        def is_idle():
            start_seconds = sum(process.cpu_times().user for process in processes)
            time.sleep(0.5)
            end_seconds = sum(process.cpu_times().user for process in processes)
            return end_seconds - start_seconds < 0.05

        # On a busy machine, joblib's resource tracker may still be starting.
        assert any(is_idle() for _ in range(6))
        parent.communicate(b"\n")


def test_subprocess_solve_matches_in_process_solve(monkeypatch):
    problem = tsp.problem(make_instance("asymmetric", 6, seed=0)[0])
    expected = tsp.exact(problem).cost
    monkeypatch.setattr(exact_solver, "IN_PROCESS_TIMEOUT_SECONDS", 0.0)
    assert tsp.exact(problem).cost == expected
