"""Each rule against manually computed values."""

import numpy as np
import pytest

import aco
from aco import rules
from aco.core.generation import Generation
from aco.core.incumbent import Incumbent
from aco.core.problem import Problem, SolutionBatch, SolutionEstimate
from aco.core.settings import Settings
from tests.custom.test_custom_problem import make_assignment_problem


class FourEdges(Problem):
    """A route is one move, along the edge that its first node names."""

    name, node_count, shape = "four edges", 5, (4,)
    solution_estimate = SolutionEstimate(steps=3, cost=5.0)
    get_default_parameters = make_builder = decode_route = list_node_trails = None

    def get_pheromone_indices(self, nodes, offsets):
        return np.where(nodes < 4, nodes, -1).astype(np.int32)


def make_generation(iteration=1, stale=1, rho=0.5):
    """Ants on edges 0, 1, 0 and 2 cost 4, 2, 5 and inf. The best so far, edge 3, costs 1."""
    problem = FourEdges()
    nodes = np.array([0, 4, 1, 4, 0, 4, 2, 4], np.int32)
    solutions = SolutionBatch(problem, nodes, np.arange(0, 9, 2), np.array([4, 2, 5, np.inf]))
    settings = Settings(None, 4, 1, 0, rho=rho, explicit_names=frozenset(["q0"]))
    best_so_far = SolutionBatch.from_nodes(problem, np.array([3, 4], np.int32), 1.0)
    return Generation(
        iteration,
        settings,
        solutions,
        solutions.get_solution(1),
        best_so_far,
        3,
        11 / 3,
        stale,
        None,
        Incumbent(problem, iteration - stale, best_so_far),
    )


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (rules.AntSystem(), [0.2 + 1 / 4 + 1 / 5, 0.3 + 1 / 2, 0.05, 0.4]),
        (rules.AntSystem(q=100), [45.2, 50.3, 0.05, 0.4]),
        (rules.Elitist(), [0.65, 0.8, 0.05, 0.4 + 3]),
        (rules.Elitist(weight=8), [0.65, 0.8, 0.05, 0.4 + 8]),
        (rules.Rank(ranks=3), [0.2 + 1 / 4, 0.3 + 2 / 2, 0.05, 0.4 + 3]),
        (rules.Rank(), [0.2 + 4 / 4 + 3 / 5, 0.3 + 5 / 2, 0.05, 0.4 + 6]),
        (rules.MaxMin(), [0.2, 0.3 + 0.5 / 2, 0.05, 0.4]),
        (rules.MaxMin(floor=0.25, best_every=1), [0.25, 0.3, 0.25, 0.9]),
        (rules.MaxMin(restart=1), [1, 1, 1, 1]),
        (rules.MaxMin(0.1, all_ants=True), [0.2 + 0.5 / 4 + 0.5 / 5, 0.3 + 0.5 / 2, 0.1, 0.4]),
        (rules.ColonySystem(), [0.4, 0.6, 0.1, 0.5 * 0.8 + 0.5 / 1]),
    ],
    ids=repr,
)
def test_update_matches_manual_computation(rule, expected):
    tau = np.array([0.4, 0.6, 0.1, 0.8])
    assert rule(tau, make_generation()) == pytest.approx(expected)
    assert tau.tolist() == [0.4, 0.6, 0.1, 0.8]


def test_max_min_clips_to_tau_max():
    assert rules.MaxMin()(np.full(4, 9.0), make_generation()).tolist() == [1, 1, 1, 1]


def test_incomplete_solutions_deposit_nothing():
    assert make_generation().deposit(1).tolist() == [2, 1, 0, 0]


def test_deposit_requires_one_amount_per_ant():
    with pytest.raises(ValueError, match="each of 4 ants"):
        make_generation().deposit(np.ones(3))


def test_local_update_moves_used_edges_towards_tau0():
    corridor = aco.grid.problem(np.zeros((1, 3)), (0, 0), (0, 2), "classic")
    colony = aco.Colony(corridor, rules.ColonySystem(xi=0.5), rho=0, ants=2, tau0=1)
    colony.pheromone[:] = 5
    assert colony.step().pheromone[[0, 4, 1]].tolist() == [2, 2, 5]


@pytest.mark.parametrize(
    "make_rule",
    [
        lambda: rules.AntSystem(q=0),
        lambda: rules.Elitist(weight=-1),
        lambda: rules.Rank(ranks=1.5),
        lambda: rules.MaxMin(floor=2),
        lambda: rules.MaxMin(p_best=0),
        lambda: rules.ColonySystem(q0=float("nan")),
    ],
)
def test_rule_parameters_are_checked(make_rule):
    with pytest.raises(ValueError, match="must be"):
        make_rule()


@pytest.mark.parametrize(
    ("make_problem", "step_count"),
    [
        (lambda: aco.tsp.problem("random30", local_search=False), 30),
        (lambda: aco.tsp.problem("random30", local_search=False, closed=False), 29),
        (lambda: aco.grid.problem(np.zeros((1, 21)), (0, 0), (0, 20), "classroom"), 20),
        (make_assignment_problem, 8),
    ],
)
def test_p_best_sets_tau_min(make_problem, step_count):
    result = aco.solve(make_problem(), rules.MaxMin(p_best=0.05), rho=1, iterations=2, seed=0)
    root = 0.05 ** (1 / step_count)
    assert result.pheromone.min() == pytest.approx((1 - root) / ((step_count / 2 - 1) * root))


def test_p_best_with_floor_raises():
    with pytest.raises(ValueError, match="both set"):
        rules.MaxMin(floor=0.01, p_best=0.05)


def test_max_min_label_is_unchanged_without_p_best():
    label = "MaxMin(floor=0.01, best_every=3, restart=0, all_ants=False)"
    assert rules.format_rule(rules.MaxMin(floor=0.01)) == label
    assert "p_best=0.05" in rules.format_rule(rules.MaxMin(p_best=0.05))


def test_restart_best_deposits_and_times_restarts():
    problem = aco.tsp.problem("random30", local_search=False)
    rule = rules.MaxMin(floor=0.01, best_every=1, restart=8)
    result = aco.solve(problem, rule, rho=0.3, ants=5, iterations=150, seed=0, record=True)
    expected = np.ones(problem.shape)
    restart_best = None
    restart_count = stale = 0
    for generation in result.generations:
        stale += 1
        if not restart_best or generation.iteration_best < restart_best.costs[0] - 1e-9:
            restart_best, stale = generation.leader, 0
        deposit = generation.deposit_on(restart_best, 0.3 * generation.best / restart_best.costs[0])
        expected = (0.7 * expected + deposit).clip(0.01, 1)
        if stale == 8:
            expected, restart_best = np.ones(problem.shape), None
            restart_count += 1
        assert generation.pheromone == pytest.approx(expected)
    assert restart_count >= 3
