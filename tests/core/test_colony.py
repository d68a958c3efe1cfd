import _thread
import math
import pickle
import random
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pytest

import aco
from aco.core import progress


@pytest.fixture(scope="module")
def problem():
    return aco.grid.problem(aco.grid.load("u_trap"), preset="classic")


def drop_timing_columns(result):
    return result.history.drop(columns="elapsed")


def test_history_matches_recorded_solutions(problem):
    result = aco.solve(problem, iterations=25, ants=30, seed=1, record=True)
    best, reference = math.inf, []
    for row, generation in zip(result.history.itertuples(), result.generations, strict=True):
        costs = [cost for cost in map(problem.evaluate, generation.routes) if cost < math.inf]
        best = min([best, *costs])
        assert (row.iteration, row.arrived) == (generation.iteration, len(costs))
        assert row.routes == 30 * row.iteration
        assert (row.best, row.iteration_best) == pytest.approx((best, min(costs, default=math.inf)))
        expected = (np.mean(costs), np.std(costs)) if costs else (math.inf, 0)
        assert (row.mean, row.spread) == pytest.approx(expected)
        reference_edges = set(map(frozenset, pairwise(reference)))
        moves = [frozenset(move) for route in generation.routes for move in pairwise(route)]
        assert row.stagnation == pytest.approx(np.mean([move in reference_edges for move in moves]))
        reference = generation.leader.routes[0] if costs else reference
    assert result.cost == pytest.approx(best) == problem.evaluate(result.route)
    assert result.history.elapsed.is_monotonic_increasing


def test_random_seed_reproduces_run_when_stepping_unpickled_problem(problem):
    first = aco.solve(problem, iterations=10)
    colony = aco.Colony(pickle.loads(pickle.dumps(problem)), iterations=10, seed=first.seed)
    assert [generation.iteration for generation in colony] == list(range(1, 11))
    assert drop_timing_columns(colony.result()).equals(drop_timing_columns(first))
    assert np.array_equal(colony.pheromone, first.pheromone)


def test_function_rule_may_update_tau_in_place(problem):
    def update_in_place(tau, gen):
        tau *= 1 - gen.rho
        tau += gen.deposit(1 / gen.costs)
        return tau

    expected, actual = (
        aco.solve(problem, rule, seed=3, record=True) for rule in ("as", update_in_place)
    )
    for expected_step, actual_step in zip(expected.generations, actual.generations, strict=True):
        assert np.array_equal(expected_step.pheromone, actual_step.pheromone)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda tau, gen: None, "not None"),
        (lambda tau, gen: tau[:3], r"shape \(3,\)"),
        (lambda tau, gen: -tau, "negative"),
        (lambda tau, gen: tau * np.nan, "NaN"),
    ],
)
def test_invalid_rule_result_raises(problem, rule, message):
    with pytest.raises(ValueError, match=message):
        aco.solve(problem, rule)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", -1), ("alpha", math.nan), ("beta", math.inf), ("beta", "2"), ("rho", 1.01),
        ("ants", 0), ("ants", 2.5), ("ants", 10**9), ("ants", True), ("iterations", 0),
        ("seed", -1), ("seed", 0.5), ("rule", "maxmin"), ("time_limit", -1), ("record", "no"),
    ],
)  # fmt: skip
def test_out_of_range_parameter_raises(problem, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        aco.solve(problem, **{name: value})


def test_map_instead_of_problem_raises(problem):
    with pytest.raises(TypeError, match=r"aco\.grid\.problem"):
        aco.solve(problem.world)


def test_run_stops_at_target(problem):
    full = aco.solve(problem, seed=0)
    stopped = aco.solve(problem, seed=0, target=full.cost)
    assert stopped.cost == full.cost
    assert len(stopped.history) == full.history.best.idxmin() + 1


def test_time_limit_removes_only_default_iteration_limit(problem):
    assert aco.Colony(problem, time_limit=1).settings.iterations is None
    assert len(aco.solve(problem, time_limit=600, iterations=3).history) == 3
    assert aco.solve(problem, time_limit=0.05).history.elapsed.iloc[-1] >= 0.05


def test_expired_time_limit_truncates_first_iteration(problem):
    colony = aco.Colony(problem, ants=5000, time_limit=0)
    assert len(colony.step().costs) < 5000 == len(colony.step().costs)


def test_large_colony_is_constructed_in_batches(problem):
    generation = aco.Colony(problem, ants=5000, seed=0).step()
    assert len(generation.routes) == 5000
    assert generation.costs == pytest.approx([problem.evaluate(r) for r in generation.routes])


def test_run_without_feasible_solution():
    maze = aco.grid.problem(aco.grid.load("maze"), preset="classic")
    for rule in aco.rules.RULES:
        result = aco.solve(maze, rule, beta=0, ants=1, iterations=2, seed=0)
        assert (result.cost, result.route, result.gap) == (math.inf, [], math.inf)
        assert not result.history.isna().any(axis=None)


def test_oversized_recording_raises_before_running(problem):
    with pytest.raises(ValueError, match="fewer iterations"):
        aco.Colony(problem, iterations=10**7, record=True)


def test_only_last_iteration_is_recorded_by_default(problem):
    result = aco.solve(problem, iterations=3)
    assert result.generation().iteration == 3
    with pytest.raises(ValueError, match="record=True"):
        result.generation(1)
    with pytest.raises(ValueError, match="1 to 3"):
        result.generation(0)


def test_progress_bar_appears_only_after_delay(problem, capsys, monkeypatch):
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 600)
    aco.solve(problem)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    aco.solve(problem)
    assert "iteration" in capsys.readouterr().err


def make_interruptible_problems():
    world = aco.grid.load("rooms")
    problems = [aco.grid.problem(world, preset=name) for name in ("classic", "classroom", "best")]
    cities = aco.tsp.Cities(np.random.default_rng(0).random((200, 2)))
    problems += [aco.tsp.problem(cities, local_search=search) for search in (False, True)]
    return problems


def test_problems_remain_usable_after_keyboard_interrupts():
    rng, problems = random.Random(0), make_interruptible_problems()
    expected = [aco.solve(problem, iterations=3, seed=0).route for problem in problems]
    for _ in range(100):
        colony = aco.Colony(rng.choice(problems), iterations=10**9, ants=rng.choice([1, 20, 10**5]))
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(rng.uniform(0, 0.01), _thread.interrupt_main).start()
            for _ in colony:
                pass
        result = colony.result()
        assert not result.route or result.cost == pytest.approx(
            colony.problem.evaluate(result.route)
        )
    assert [aco.solve(problem, iterations=3, seed=0).route for problem in problems] == expected


def test_solve_imports_no_plotting_or_widget_library():
    code = (
        "import sys, aco; aco.solve(aco.grid.problem(aco.grid.load('u_trap'), preset='classic'));"
        "print({'matplotlib', 'ipywidgets', 'seaborn'} & set(sys.modules))"
    )
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert process.stdout.strip() == "set()"


def colour_cycle(ant, node_count):
    colours = [ant.choose(node, np.ones(3, bool)) for node in range(node_count)]
    return sum(colours[node - 1] == colours[node] for node in range(node_count))


@pytest.fixture(scope="module")
def colouring():
    return aco.custom.problem(colour_cycle, (14, 3), 14, compiled=False, optimum=0)


def divide_by_costs(tau, gen):
    return (1 - gen.rho) * tau + gen.deposit(1 / gen.costs) + gen.deposit_on(None, 1 / gen.best)


@pytest.mark.parametrize("rule", [*aco.rules.RULES, "default", divide_by_costs])
def test_colony_converges_on_zero_cost_solution(colouring, rule):
    result = aco.solve(colouring, rule, ants=10, iterations=300, seed=0)
    assert result.cost == result.gap == 0
    assert result.history["mean"][0] > 3
    assert result.history["mean"][250:].max() < 0.6
    assert colouring.evaluate(result.pheromone.argmax(axis=1)) == 0


def test_gap_to_zero_optimum_is_the_difference(colouring):
    result = aco.solve(colouring, ants=1, iterations=1, q0=1, seed=0)
    assert result.gap == result.cost == 14


class Cooling(aco.rules.Rule):
    def __init__(self):
        self.temperatures = [1.0]

    def __call__(self, tau, gen):
        self.temperatures.append(self.temperatures[-1] / 2)
        return self.temperatures[-1] * tau + gen.deposit(1 / gen.costs)


def test_rule_state_does_not_reach_the_next_run(problem):
    rule = Cooling()
    options = {"alpha": lambda t: 1 + rule.temperatures[-1], "iterations": 3, "seed": 0}
    first, second = (aco.solve(problem, rule, **options) for _ in range(2))
    assert np.array_equal(first.pheromone, second.pheromone)
    assert second.history["alpha"].tolist() == [2, 1.5, 1.25]
    assert second.settings.rule.temperatures == [1, 0.5, 0.25, 0.125]
    assert rule.temperatures == [1]


@pytest.mark.parametrize("name", ["ants", "best", "settings", "alhpa"])
def test_assigning_other_colony_attribute_raises(problem, name):
    with pytest.raises(AttributeError, match=name):
        setattr(aco.Colony(problem), name, 1)
