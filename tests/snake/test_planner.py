"""The planner wins with routes from its ants, checked by an independent validator."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import aco
from aco.snake import Game, Meal, Planner, play
from aco.snake.streets import streets
from tests.support.reference.snake import OFFSETS, compute_distance, validate_game

SMALL_COLONY = {"ants": 6, "iterations": 1, "progress": False}


def play_until_score(size, score, **options):
    game = Game(size, seed=0, **options)
    player = Planner()
    while game.score < score:
        game.step(player(game))
    return game


def test_wins_1000_games_on_small_boards():
    rng = np.random.default_rng(0)
    for seed in range(1000):
        rows, columns = rng.integers(4, 8, 2)
        follow_tail = bool(rows * columns % 2 or seed % 2)
        length = rng.choice([1, 2, 3, rng.integers(4, rows * columns - 1)])
        game = play(
            (rows, columns), seed=seed, start_length=length, follow_tail=follow_tail, **SMALL_COLONY
        )
        assert game.won and validate_game(game) == rows * columns, game


@pytest.mark.parametrize("size", [15, (4, 64), (63, 4), (5, 33), (13, 10)])
def test_wins_with_default_parameters(size):
    game = play(size, seed=0, progress=False)
    assert game.won and validate_game(game) == game.cells


@pytest.mark.parametrize("size", [64, 63, (63, 64)])
def test_wins_on_largest_boards(size):
    game = play(size, seed=0, start_length=Game(size).cells - 40, **SMALL_COLONY)
    assert game.won and validate_game(game) == game.cells


@settings(max_examples=150)
@given(
    size=st.tuples(st.integers(4, 9), st.integers(4, 9)),
    seed=st.integers(0, 2**40),
    alpha=st.sampled_from([0, 1, 1000]),
    beta=st.sampled_from([0, 3, 1000]),
    rho=st.sampled_from([0, 0.3, 1]),
    ants=st.sampled_from([1, 10]),
    rule=st.sampled_from([*aco.rules.RULES, lambda tau, gen: 0 * tau]),
    q0=st.sampled_from([None, 1]),
    xi=st.sampled_from([None, 1]),
    slack=st.sampled_from([0, 8, 100]),
    foresight=st.sampled_from([0, 1, 20]),
)
def test_wins_with_any_colony_parameters(**options):
    game = play(iterations=2, progress=False, **options)
    assert game.won and validate_game(game) == game.cells


def test_odd_board_without_follow_tail_leaves_at_most_one_cell():
    games = [play((5, 7), seed=seed, follow_tail=False, **SMALL_COLONY) for seed in range(60)]
    assert {(game.status, validate_game(game)) for game in games} == {("won", 35), ("crashed", 34)}
    # No player can win if the last food but one has the corners' colour.
    assert all(sum(game.foods[-2]) % 2 for game in games if game.won)


def test_mean_steps_on_10x10():
    options = {"start_length": 1, "follow_tail": False, "progress": False}
    steps = [play(10, seed=seed, **options).steps for seed in range(40)]
    assert np.mean(steps) < 950 + 2 * np.std(steps) / 40**0.5


def test_pheromone_reduces_steps_on_large_board():
    def compute_mean_steps(alpha):
        return np.mean([play(30, seed=seed, alpha=alpha, progress=False).steps for seed in (0, 1)])

    assert compute_mean_steps(1) < 41_500 < compute_mean_steps(0)


def test_pheromone_reduces_route_cost_from_same_positions():
    game = Game(24, seed=0)
    player = Planner()
    cost_reductions = []
    while game.score < 200:
        if game.score > 100 and game.meals[-1] == game.steps:
            meal = Meal(game)
            costs = [aco.solve(meal, alpha=alpha, seed=0).cost for alpha in (0, 1)]
            cost_reductions.append(-np.diff(np.minimum(costs, meal.reserve.costs[0]))[0])
        game.step(player(game))
    assert np.mean(cost_reductions) > 3 * np.std(cost_reductions) / len(cost_reductions) ** 0.5


def test_ant_routes_counts_strict_improvements_on_fallback_route():
    game = Game(8, seed=0)
    player = Planner()
    outcomes = Counter()
    while game.length < game.cells - 1:
        reserve = Meal(game).reserve if game.steps in [0, *game.meals] else None
        game.step(player(game))
        if reserve:
            outcome = np.sign(player.search.history["best"].min() - reserve.costs[0])
            assert (player.search.route == reserve.routes[0]) == (outcome >= 0)
            outcomes[outcome] += 1
    assert game.ant_routes == outcomes[-1] > 10 and outcomes[0] > 10


@pytest.mark.parametrize("score", [0, 5, 30])
def test_route_cost_is_steps_plus_roughness(score):
    game = play_until_score((7, 9), score)
    meal = Meal(game, foresight=2.5)
    best = aco.solve(meal, seed=0).champion
    for solution in meal.reserve, best:
        route = solution.routes[0]
        length = game.length + 1
        wait = np.zeros(game.shape)
        wait[tuple(np.transpose((game.body + route[1:])[-length:]))] = np.arange(length) + 1
        wait = np.pad(wait, 1, constant_values=length)
        roughness = sum(abs(np.diff(wait, axis=axis)).sum() for axis in (0, 1)) / game.cells
        assert solution.costs[0] == pytest.approx(len(route) - 1 + 2.5 * roughness)


def test_routes_are_legal_and_match_pheromone_indices():
    game = play_until_score(9, 30, follow_tail=False)
    meal = Meal(game, foresight=0)
    solutions = aco.solve(meal, ants=700, iterations=1, seed=0, progress=False).last.walks
    for route, cost in zip(solutions.routes, solutions.costs, strict=True):
        assert cost == (len(route) - 1 if route[-1] == game.food else np.inf)
        assert all(compute_distance(*edge) == 1 for edge in pairwise(route))
        path = game.body + route[1:]
        assert all(cell not in path[max(k - game.length, 0) : k] for k, cell in enumerate(path))
    move_positions = np.flatnonzero(solutions.pheromone_indices >= 0)
    assert (
        meal.state.streets.target[solutions.pheromone_indices[move_positions]]
        == solutions.nodes[move_positions + 1]
    ).all()
    assert len(move_positions) == len(solutions.nodes) - 700


def compute_route_probabilities(game, max_steps, tau, alpha, beta, q0):
    """Return every route's probability, computed from the manual's rules and the path alone."""
    graph = streets(*game.shape)
    columns = game.shape[1]
    length = game.length
    probabilities = {}

    def get_move_number(source, target):
        move = 2 * (source[0] * columns + source[1])
        return move + (graph.target[move] != target[0] * columns + target[1])

    def get_earliest_eat_time(path):
        moves = [get_move_number(*edge) for edge in pairwise(path)]
        last_move = moves.pop()
        for time, move in reversed(list(enumerate(moves))):
            if graph.source_block[move] == graph.target_block[last_move]:
                is_same_junction = graph.junction[move // 2] == graph.junction[last_move // 2]
                return 0 if is_same_junction else time + length + 1
        return 0

    def enumerate_routes(path, earliest_eat_time, probability):
        time = len(path)
        pass_move = 2 * (path[-1][0] * columns + path[-1][1])
        weights = {}
        body = path[time - length + game.follow_tail :]
        free = set(np.ndindex(game.shape)) - set(body)
        for move in (pass_move, pass_move + 1) if path[-1] != game.food else ():
            cell = divmod(int(graph.target[move]), columns)
            next_eat_time = max(earliest_eat_time, get_earliest_eat_time([*path, cell]))
            spare_time = (
                length + max_steps - max(time + compute_distance(cell, game.food), next_eat_time)
            )
            if cell in free and spare_time > 0 and (cell != game.food or next_eat_time <= time):
                occupied_count = sum(
                    tuple(np.add(cell, step)) not in free for step in OFFSETS.values()
                )
                weights[cell, next_eat_time] = (
                    tau.flat[move] ** alpha * (spare_time * 2.0**occupied_count) ** beta
                )
        if not weights:
            probabilities[tuple(path[length - 1 :])] = probability
        for (cell, next_eat_time), weight in weights.items():
            is_greedy = (cell, next_eat_time) == max(weights, key=weights.get)
            move_probability = q0 * is_greedy + (1 - q0) * weight / sum(weights.values())
            enumerate_routes([*path, cell], next_eat_time, probability * move_probability)

    enumerate_routes(game.body, 0, 1.0)
    return probabilities


@pytest.mark.parametrize(
    ("score", "follow_tail", "alpha", "beta", "q0", "tau_scale"),
    [(4, True, 1, 2, 0, 1), (12, False, 2, 0.5, 0.4, 1), (20, True, 1, 1.5, 0, 1e-250)],
)
def test_route_frequencies_match_transition_rule(score, follow_tail, alpha, beta, q0, tau_scale):
    game = play_until_score(8, score, follow_tail=follow_tail)
    meal = Meal(game)
    tau = np.random.default_rng(0).uniform(0.2, 1, (8, 8, 2))
    probabilities = compute_route_probabilities(
        game, meal.solution_estimate.steps + meal.slack, tau, alpha, beta, q0
    )
    colony = aco.Colony(
        meal, alpha=alpha, beta=beta, q0=q0, tau0=tau_scale * tau, ants=20_000, seed=0
    )
    counts = Counter(map(tuple, colony.step().routes))
    assert counts.keys() <= probabilities.keys()
    table = np.array(
        [(counts[route], 20_000 * probability) for route, probability in probabilities.items()]
    )
    is_rare = table[:, 1] <= max(5, table[:, 1].min())
    assert (~is_rare).sum() > 10
    assert chisquare(*np.vstack([table[~is_rare], table[is_rare].sum(axis=0)]).T).pvalue > 0.001


def test_local_update_uses_each_moves_tau0():
    tau0 = np.random.default_rng(0).uniform(0.2, 1, (8, 8, 2))
    meal = Meal(play_until_score(8, 12))
    colony = aco.Colony(meal, lambda tau, gen: tau, xi=0.25, tau0=tau0, ants=5, seed=0)
    colony.pheromone = np.full(meal.shape, 3.0)
    move_counts = colony.step().deposit(1, dead=True)
    assert move_counts.any() and colony.pheromone == pytest.approx(
        tau0 + (3 - tau0) * 0.75**move_counts
    )


def test_planner_forwards_parameters_to_colony():
    tau0 = np.random.default_rng(0).uniform(0.2, 1, (6, 6, 2))
    actual = []

    def rule(tau, gen):
        actual.append((gen.settings.alpha, gen.settings.beta, gen.rho, gen.settings.q0))
        assert gen.settings.xi == 0.2 and (tau == tau0).all()
        return tau

    schedules = dict.fromkeys(["alpha", "beta", "rho", "q0"], lambda iteration: iteration / 10)
    assert play(6, seed=0, rule=rule, xi=0.2, tau0=tau0, iterations=2, **schedules).won
    assert actual == [(0.1,) * 4, (0.2,) * 4] * 33


@pytest.mark.parametrize("stale", [1, 4, 30])
def test_search_stops_after_stale_iterations(stale):
    for search in play(8, seed=0, stale=stale, record=True).searches:
        best = search.rows[:, 1]
        last_improvement = best.argmin() + 1 if np.isfinite(best[-1]) else 0
        assert len(best) == min(last_improvement + stale, Planner.iterations)


def test_recorded_routes_match_played_moves():
    game = play(8, seed=0, record=True)
    assert [search.step for search in game.searches] == [0, *game.meals[:-1]]
    assert [cell for search in game.searches for cell in search.route[1:]] == game.heads[3:]
    assert game.search(200).history["best"].is_monotonic_decreasing
    assert play(8, seed=0).heads == game.heads


def test_rejects_body_outside_street_graph():
    game = Game(8, seed=0)
    for move in ("up", "right"):
        game.step(move)
    with pytest.raises(ValueError, match="new game"):
        Planner()(game)


@pytest.mark.parametrize(
    ("name", "value"),
    [("ants", 10_001), ("iterations", 0), ("foresight", np.nan), ("slack", -1), ("stale", 1.5)],
)
def test_invalid_assignment_raises_and_keeps_value(name, value):
    planner = Planner()
    with pytest.raises(ValueError, match=f"^{name} must"):
        setattr(planner, name, value)
    assert getattr(planner, name) == getattr(Planner, name)
