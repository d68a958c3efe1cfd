"""Algorithm variants on every kind of problem: schedules, q0, ξ, τ0 and custom rules."""

from dataclasses import replace

import numpy as np
import pytest

import aco
from aco import rules
from tests.custom.test_custom_problem import make_assignment_problem

PROBLEM_FACTORIES = {
    "classic": lambda: aco.grid.problem("scatter", preset="classic", step_back=True),
    "terrain": lambda: aco.grid.problem(
        np.zeros((9, 9)), (0, 0), (8, 7), "classroom", terrain=1 + np.arange(81).reshape(9, 9) % 5
    ),
    "best": lambda: aco.grid.problem("scatter"),
    "tours": lambda: aco.tsp.problem("random30", local_search=False),
    "custom": lambda: make_assignment_problem(eta=np.arange(1, 9)),
}
NEW_VALUES = {"alpha": 3, "beta": 0.5, "rho": 0.9, "q0": 0.8}


@pytest.fixture(scope="module", params=PROBLEM_FACTORIES)
def problem(request):
    return PROBLEM_FACTORIES[request.param]()


def solve_briefly(problem, rule="as", **settings):
    return aco.solve(problem, rule, **{"iterations": 6, "ants": 8, "seed": 0} | settings)


@pytest.mark.parametrize("name", NEW_VALUES)
def test_schedule_equals_assignment_before_each_step(problem, name):
    initial_value = getattr(solve_briefly(problem).settings, name)
    scheduled = solve_briefly(
        problem, **{name: lambda t: NEW_VALUES[name] if t > 3 else initial_value}
    )
    colony = aco.Colony(problem, "as", iterations=6, ants=8, seed=0)
    for generation in colony:
        if generation.iteration == 3:
            setattr(colony, name, NEW_VALUES[name])
    assert getattr(colony, name) == getattr(colony.result().settings, name) == NEW_VALUES[name]
    assert np.array_equal(colony.pheromone, scheduled.pheromone)
    assert not np.array_equal(colony.pheromone, solve_briefly(problem).pheromone)
    for history in (scheduled.history, colony.result().history):
        assert history[name].tolist() == [initial_value] * 3 + [NEW_VALUES[name]] * 3
        assert set(history) & set(NEW_VALUES) == {name}


@pytest.mark.parametrize("name", NEW_VALUES)
def test_assigned_parameter_equals_constructor_argument(problem, name):
    colony = aco.Colony(problem, "as", ants=8, seed=0)
    colony.step()
    setattr(colony, name, NEW_VALUES[name])
    expected_colony = aco.Colony(problem, "as", ants=8, seed=0, **{name: NEW_VALUES[name]})
    expected_colony.pheromone = colony.pheromone
    expected_colony._rng[:] = colony._rng
    if problem.rule.name != "mmas" or not problem.rule.all_ants:  # LNS keeps an incumbent
        assert colony.step().routes == expected_colony.step().routes
    assert getattr(colony.step().settings, name) == NEW_VALUES[name]


def test_invalid_or_unknown_parameter_raises():
    colony = aco.Colony(make_assignment_problem())
    for name, value in {"settings": replace(colony.settings), "ants": 3, "alfa": 2}.items():
        with pytest.raises(AttributeError, match=name):
            setattr(colony, name, value)
    with pytest.raises(ValueError, match="rho must be"):
        colony.rho = 2
    with pytest.raises(ValueError, match=r"rho\(3\) must be"):
        solve_briefly(make_assignment_problem(), rho=lambda t: t / 2)
    with pytest.raises(TypeError, match="alfa"):
        aco.Colony(make_assignment_problem(), alfa=None)


@pytest.mark.parametrize("rule", rules.RULES)
@pytest.mark.parametrize("change", [{"q0": 0.5}, {"xi": 0.5}])
def test_q0_and_xi_affect_every_rule(problem, rule, change):
    baseline = solve_briefly(problem, rule)
    changed = solve_briefly(problem, rule, **change)
    assert not baseline.history["mean"].equals(changed.history["mean"])


def test_wrapped_colony_system_requires_q0_and_xi(problem):
    def wrapped_rule(tau, gen):
        return rules.ColonySystem()(tau, gen)

    with pytest.raises(ValueError, match=r"q0=0\.9, xi=0\.1"):
        solve_briefly(problem, wrapped_rule)
    expected = solve_briefly(problem, "acs", rho=0.1, tau0=1e-4)
    actual = solve_briefly(problem, wrapped_rule, rho=0.1, tau0=1e-4, q0=0.9, xi=0.1)
    assert np.array_equal(expected.pheromone, actual.pheromone)


def test_rule_subclass_requires_only_call(problem):
    class CustomRule(rules.Rule):
        name = "custom"

        def __call__(self, tau, gen):
            return rules.AntSystem()(tau, gen)

    assert np.array_equal(
        solve_briefly(problem, CustomRule(), tau0=1).pheromone,
        solve_briefly(problem, tau0=1).pheromone,
    )
    assert rules.format_rule(solve_briefly(problem, CustomRule()).settings.rule) == "custom"


def test_mmas_deposits_one_solution_on_every_problem(problem):
    result = solve_briefly(problem, "mmas", iterations=1, rho=0.5)
    is_reinforced = result.last.deposit_on(result.last.leader, 1) > 0
    assert result.pheromone == pytest.approx(np.where(is_reinforced, 1, 0.5))


def test_local_update_moves_towards_each_entry_of_tau0(problem):
    tau0 = np.random.default_rng(0).uniform(1, 2, problem.shape)
    colony = aco.Colony(problem, lambda tau, gen: tau, tau0=tau0, xi=1, seed=0)
    assert np.array_equal(colony.pheromone, tau0)
    colony.pheromone = np.full(problem.shape, 5.0)
    tau = colony.step().pheromone
    assert (tau != 5).any() and tau[tau != 5] == pytest.approx(tau0[tau != 5])
    for invalid_tau0 in (tau0[:3], -tau0, lambda *_: -1):
        with pytest.raises(ValueError, match="tau0"):
            aco.Colony(problem, tau0=invalid_tau0)


def test_routes_is_an_exact_evaluation_budget(problem):
    assert aco.solve(problem, ants=7, routes=2000).history.routes.iloc[-2:].tolist() == [1995, 2000]
