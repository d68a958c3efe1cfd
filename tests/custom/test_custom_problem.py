"""Custom problems: the transition rule, the compiled and Python modes, and invalid input."""

import itertools
import math
from collections import Counter

import cloudpickle
import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

import aco
from aco import rules
from aco.core.problem import SolutionBatch

RNG = np.random.default_rng(0)
TABLE = RNG.uniform(1, 9, (8, 8))
BOTH_MODES = pytest.mark.parametrize("compiled", [False, True])


def assign(ant, table):
    free = np.ones(len(table), bool)
    cost = 0.0
    for row in range(len(table)):
        column = ant.choose(row, free)
        free[column] = False
        cost += table[row, column]
    return cost


def make_assignment_problem(table=TABLE, **options):
    return aco.custom.problem(assign, table.shape, (table,), **options)


def compute_optimum(select_best):
    orders = np.array(list(itertools.permutations(range(8))))
    return select_best(TABLE[np.arange(8), orders].sum(axis=1))


def swap_first_two(route, table):
    if table[0, route[1]] + table[1, route[0]] < table[0, route[0]] + table[1, route[1]]:
        route[0], route[1] = route[1], route[0]
    return route


def choose_once(ant, row, allowed, eta):
    return 1.0 + ant.choose(row, allowed, eta)


def matches_distribution(counts_by_key, probabilities):
    total = sum(counts_by_key.values())
    assert set(counts_by_key) <= {key for key, probability in probabilities.items() if probability}
    keys = [key for key, probability in probabilities.items() if probability]
    counts = [counts_by_key[key] for key in keys]
    expected = [total * probabilities[key] for key in keys]
    return chisquare(counts, expected).pvalue > 1e-3


@pytest.mark.parametrize("eta_factors", [None, np.array([2, 1, 0.5, 3, 1.5])])
@pytest.mark.parametrize(
    ("alpha", "beta", "q0", "tau_scale"),
    [(1, 2, 0, 1), (2.5, 0.5, 0, 1), (0, 0, 0, 1), (1, 1, 0.4, 1), (1, 1, 0, 1e-250)],
)
def test_frequencies_and_choices_table_match_transition_rule(
    eta_factors, alpha, beta, q0, tau_scale
):
    (tau, eta) = RNG.uniform(0.5, 2, (2, 2, 5))
    allowed = np.array([1, 0, 1, 1, 1], bool)
    problem = aco.custom.problem(choose_once, (2, 5), (1, allowed, eta_factors), eta)
    weights = (
        tau[1] ** alpha * (eta[1] * (1 if eta_factors is None else eta_factors)) ** beta * allowed
    )
    table = problem.choices(tau_scale * tau, [0], 0, alpha, beta)
    assert (table.row.tolist(), table.column.tolist()) == ([1] * 4, [0, 2, 3, 4])
    assert table.probability.tolist() == pytest.approx(weights[allowed] / weights.sum())

    probabilities = (1 - q0) * weights / weights.sum() + q0 * (weights == weights.max())
    colony = aco.Colony(
        problem, alpha=alpha, beta=beta, q0=q0, tau0=tau_scale * tau, ants=9000, seed=0
    )
    assert matches_distribution(Counter(colony.step().costs - 1), dict(enumerate(probabilities)))


def have_same_distribution(first, second):
    keys = sorted(first.keys() | second.keys())
    table = np.array([[first[key], second[key]] for key in keys])
    common = table.sum(axis=1) >= 20
    table = np.vstack([table[common], table[~common].sum(axis=0) + 1])
    return chi2_contingency(table).pvalue > 1e-3


def sample_routes(problem, first_step=0, **settings):
    colony = aco.Colony(problem, alpha=1.5, beta=2, ants=8000, seed=0, **settings)
    return Counter(tuple(route[first_step:]) for route in colony.step().routes)


def construct_path(ant, adjacency, goal):
    source = 0
    free = np.ones(len(adjacency), np.bool_)
    while source != goal:
        free[source] = False
        if not (adjacency[source] & free).any():
            return np.inf
        source = ant.choose(source, adjacency[source] & free)
    return 1.0


@pytest.mark.parametrize("q0", [0, 0.5])
def test_tsp_construction_matches_custom_reference(q0):
    xy = np.random.default_rng(1).random((5, 2))
    tours = aco.tsp.problem(xy, local_search=False, start=0, closed=False)
    tau = np.random.default_rng(2).uniform(0.5, 2, tours.shape)
    eta = 1 / (np.linalg.norm(xy[:, None] - xy, axis=2) + np.eye(5))
    reference = aco.custom.problem(construct_path, (5, 5), (np.ones((5, 5), bool), -1), eta)
    expected = sample_routes(reference, tau0=np.nan_to_num(tours.matrix(tau)), q0=q0)
    assert have_same_distribution(expected, sample_routes(tours, 1, tau0=tau, q0=q0))


@pytest.mark.parametrize("q0", [0, 0.5])
def test_grid_construction_matches_custom_reference(q0):
    grid = aco.grid.problem(np.zeros((3, 4)), (0, 0), (2, 3), "classic", moves=4)
    cells = grid.cells.astype(int)
    adjacency = abs(cells[:, None] - cells).sum(axis=2) == 1
    eta = aco.grid.heuristics.inverse_distance(None, cells, cells[-1])

    def tau0(source, target, goal):
        return 1 + ((source + target) @ (7, 3)) % 11 / 4

    reference = aco.custom.problem(construct_path, (12, 12), (adjacency, 11), eta)
    expected = sample_routes(reference, tau0=tau0(cells[:, None], cells, None), q0=q0)
    actual = sample_routes(grid, 1, tau0=tau0, q0=q0)
    actual_by_number = Counter(
        {tuple(4 * r + c for r, c in route): n for route, n in actual.items()}
    )
    assert have_same_distribution(expected, actual_by_number)


@pytest.mark.parametrize("improve", [None, swap_first_two])
@pytest.mark.parametrize("rule", rules.RULES)
def test_python_and_compiled_runs_are_identical(rule, improve):
    python_result, compiled = (
        aco.solve(
            make_assignment_problem(compiled=is_compiled, improve=improve),
            rule,
            iterations=8,
            seed=1,
        )
        for is_compiled in (False, True)
    )
    assert python_result.last.routes == compiled.last.routes
    assert np.array_equal(python_result.pheromone, compiled.pheromone)
    for route, cost in zip(python_result.last.routes, python_result.last.costs, strict=True):
        assert cost == python_result.problem.evaluate(route) == compiled.problem.evaluate(route)
        assert not improve or swap_first_two(list(route), TABLE) == route


def update_best_half(tau, gen):
    return (1 - gen.rho) * tau + gen.deposit((gen.ranks < len(gen.costs) / 2) / gen.costs)


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("rule", [*rules.RULES, update_best_half])
def test_every_rule_improves_when_minimizing_and_maximizing(rule, maximize):
    problem = make_assignment_problem(
        maximize=maximize, optimum=compute_optimum(max if maximize else min)
    )
    result, without_pheromone = (
        aco.solve(problem, rule, alpha=a, iterations=100, seed=0) for a in (1, 0)
    )
    sign = -1 if maximize else 1
    history = result.history
    assert abs(result.last.mean - problem.optimum) < 0.7 * abs(
        without_pheromone.last.mean - problem.optimum
    )
    assert (
        result.gap == pytest.approx(sign * (result.cost / problem.optimum - 1)) and result.gap < 0.2
    )
    assert (sign * history.best).is_monotonic_decreasing
    assert (sign * history.iteration_best <= sign * history["mean"] + 1e-9).all()
    assert (
        result.cost == history.best.iloc[-1] == result.last.best == problem.evaluate(result.route)
    )


def test_target_is_reached_from_below_when_maximizing():
    history = aco.solve(make_assignment_problem(maximize=True), target=58, seed=0).history
    assert history.best.iloc[-1] >= 58 > history.best.iloc[:-1].max()


@pytest.mark.parametrize("rule", rules.RULES)
@pytest.mark.parametrize(
    ("value", "maximize"), [(math.inf, False), (-math.inf, True), (0.0, False), (0.0, True)]
)
def test_infeasible_and_zero_costs(rule, value, maximize):
    problem = aco.custom.problem(lambda ant: value, (1, 1), maximize=maximize, compiled=False)
    result = aco.solve(problem, rule, iterations=4)
    assert (result.cost, result.route, result.last.mean) == (value, [], value)
    assert np.isfinite(result.pheromone).all() and not result.history.isna().any(axis=None)


def test_colony_system_is_greedy_and_updates_locally():
    all_allowed = np.ones(3, bool)
    problem = aco.custom.problem(choose_once, (3, 3), (0, all_allowed, None), symmetric=True)
    colony = aco.Colony(problem, rules.ColonySystem(q0=1, xi=0.5), rho=0, ants=3, tau0=1)
    colony.pheromone = [[1, 9, 4], [9, 1, 1], [4, 1, 1]]
    assert colony.step().routes == [[1], [1], [2]]
    assert colony.pheromone.tolist() == [[1, 3, 2.5], [3, 1, 1], [2.5, 1, 1]]


def test_colony_system_updates_a_repeated_move_once():
    def choose_three_times(ant):
        return 2 + sum(ant.choose(0, [True]) for _ in range(3))

    problem = aco.custom.problem(choose_three_times, (1, 1), compiled=False)
    result = aco.solve(problem, "acs", rho=0.9, xi=0, tau0=10, iterations=1)
    assert result.pheromone.item() == pytest.approx(0.1 * 10 + 0.9 / 2)


def test_symmetric_deposit_is_mirrored():
    generation = aco.Colony(make_assignment_problem(symmetric=True), ants=1, seed=0).step()
    expected = np.eye(8)[generation.route]
    assert np.array_equal(
        generation.deposit(1), expected + expected.T - np.diag(expected.diagonal())
    )
    with pytest.raises(ValueError, match="symmetric"):
        aco.solve(generation.walks.problem, tau0=TABLE)


def test_stagnation_counts_repeated_choices():
    result = aco.solve(make_assignment_problem(), iterations=30, seed=0, record=True)
    reference = result.generations[-2].leader.routes[0]
    assert result.rows[-1].stagnation == pytest.approx(
        np.equal(result.last.routes, reference).mean()
    )


@BOTH_MODES
def test_evaluate_returns_inf_for_invalid_routes(compiled):
    problem = make_assignment_problem(compiled=compiled)
    legal = list(range(8))
    assert problem.evaluate(legal) == pytest.approx(TABLE.trace())
    invalid_routes = [
        [],
        legal[:7],
        [*legal, 0],
        [0] * 8,
        *([*legal[:7], x] for x in (8, -1, 7.5, 2**32 + 7)),
    ]
    assert {problem.evaluate(route) for route in [*invalid_routes, [*legal[:7], math.nan]]} == {
        math.inf
    }


@BOTH_MODES
@pytest.mark.parametrize(
    ("row", "allowed", "eta", "message"),
    [
        (2, [1, 1, 1], [1, 1, 1], "row"),
        (-1, [1, 1, 1], [1, 1, 1], "row"),
        (2**40, [1, 1, 1], [1, 1, 1], "row"),
        (0, [1, 1], [1, 1, 1], "each column"),
        (0, [1, 1, 1, 1], [1, 1, 1], "each column"),
        (0, [1, 1, 1], [1, 1], "each column"),
        (0, [1, 1, 1], [1, math.nan, 1], "NaN"),
        (0, [1, 1, 1], [1, -1, 1], "negative"),
        (0, [0, 0, 0], [1, 1, 1], "all False"),
    ],
)
def test_invalid_choose_arguments_raise(compiled, row, allowed, eta, message):
    data = row, np.array(allowed, bool), np.array(eta, float)
    with pytest.raises((ValueError, IndexError), match=message):
        aco.solve(aco.custom.problem(choose_once, (2, 3), data, compiled=compiled))


@BOTH_MODES
@pytest.mark.parametrize("allowed", [np.arange(3), np.ones((1, 3), bool)])
def test_mask_must_be_1d_boolean(compiled, allowed):
    with pytest.raises(TypeError, match="True or False for each column"):
        aco.solve(aco.custom.problem(choose_once, (2, 3), (0, allowed, None), compiled=compiled))


def construct_with_fault(ant, cost, index, is_infinite):
    allowed = np.ones(2, np.bool_)
    while is_infinite:
        ant.choose(0, allowed)
    allowed[index] = False
    return cost


@BOTH_MODES
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((1.0, 0, True), "infinite loop"),
        ((1.0, 10**9, False), "out of bounds"),
        ((math.nan, 0, False), "returned nan"),
        ((-3.0, 0, False), "maximize=True"),
        ((-math.inf, 0, False), "maximize=True"),
    ],
)
def test_faulty_function_raises(compiled, data, message):
    with pytest.raises((ValueError, IndexError, RuntimeError), match=message):
        aco.solve(aco.custom.problem(construct_with_fault, (1, 2), data, compiled=compiled))


@pytest.mark.parametrize("value", [-1.0, math.inf])
def test_maximized_values_must_be_finite_and_non_negative(value):
    with pytest.raises(ValueError, match="-inf if infeasible"):
        aco.solve(
            aco.custom.problem(construct_with_fault, (1, 2), (value, 0, False), maximize=True)
        )


@pytest.mark.parametrize(
    "route", [[0] * 8, range(7), [*range(8), 0], range(1, 9), [0] * 200_000, None], ids=type
)
def test_improve_must_return_valid_route(route):
    with pytest.raises(ValueError, match="route"):
        aco.solve(make_assignment_problem(improve=lambda *_: route, compiled=False))


def test_problem_can_be_pickled():
    unpickled = cloudpickle.loads(cloudpickle.dumps(make_assignment_problem()))
    assert (
        aco.solve(unpickled, seed=0).rows[-1].mean
        == aco.solve(make_assignment_problem(), seed=0).rows[-1].mean
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": 8}, "rows, columns"),
        ({"shape": (0, 8)}, "shape"),
        ({"shape": (10**6, 10**6)}, "25,000,000"),
        ({"shape": (7, 8), "symmetric": True}, "square"),
        ({"eta": np.ones(7)}, "broadcast"),
        ({"eta": -TABLE}, "at least 0"),
        ({"eta": math.nan}, "at least 0"),
        ({"improve": True}, "must be a function"),
        ({"improve": lambda route: route}, r"\(route, \*data\)"),
        ({"draw": lambda route, table: None}, r"\(ax, route, \*data\)"),
        ({"data": (TABLE, TABLE)}, "2 items"),
        ({"improve": lambda route, table: None}, "must return the route"),
        ({"maximize": "no"}, "True or False"),
    ],
)
def test_invalid_option_raises(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make_assignment_problem().replace(**options)


def test_out_of_range_pheromone_index_raises():
    solutions = SolutionBatch.from_nodes(make_assignment_problem(), np.array([64], np.int32), 1.0)
    with pytest.raises(IndexError, match="out of range"):
        solutions.problem.compute_deposit(solutions, np.ones(1))


def modify_data(ant, stock):
    stock[ant.choose(0, stock > 0)] -= 1
    return stock.sum()


def add_random_cost(ant, stock):
    return ant.choose(0, stock > 0) + RNG.random()


@pytest.mark.parametrize(
    ("function", "compiled"), [(modify_data, False), (modify_data, True), (add_random_cost, False)]
)
def test_non_deterministic_cost_raises(function, compiled):
    problem = aco.custom.problem(function, (1, 3), np.full(3, 1e6), compiled=compiled)
    with pytest.raises(ValueError, match="same choices"):
        aco.solve(problem, iterations=2)


def test_replacing_data_resets_optimum():
    problem = make_assignment_problem(optimum=20, compiled=False)
    assert (problem.replace(eta=2).optimum, problem.replace(data=2 * TABLE).optimum) == (20, None)


def test_replacing_data_requires_eta():
    problem = make_assignment_problem(eta=1 / TABLE, compiled=False)
    with pytest.raises(ValueError, match="also needs eta="):
        problem.replace(data=TABLE.T)
    assert not problem.replace(data=TABLE.T, eta=None).log_eta.any()
    assert problem.replace(data=TABLE.T, eta=1 / TABLE.T).log_eta == pytest.approx(-np.log(TABLE.T))
