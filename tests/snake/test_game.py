"""The game's rules, and the players without ants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import aco
from aco.snake import MOVES, Game, play
from tests.support.reference.snake import validate_game

SIDES = st.integers(4, 9)


def test_initial_position_and_str():
    game = Game(seed=0)
    assert game.heads == [(7, 7), (7, 8), (7, 9)]
    rows = [line.split() for line in str(game).splitlines()]
    assert rows[7][7:10] == ["S", "S", "H"] and rows[game.food[0]][game.food[1]] == "F"
    assert str(game).count(".") == 225 - 4


@pytest.mark.parametrize("follow_tail", [True, False])
def test_follow_tail_controls_entry_to_tail_cell(follow_tail):
    game = Game(8, seed=0, start_length=4, follow_tail=follow_tail)
    for move in ("up", "left", "down"):
        game.step(move)
    assert game.score == 0
    assert (game.status, game.steps) == (("playing", 3) if follow_tail else ("crashed", 2))


@pytest.mark.parametrize(("move", "steps"), [("left", 0), ("right", 5), ("UP", 7)])
def test_crash_ends_game_without_moving(move, steps):
    game = play(15, lambda _: move, seed=0)
    assert (game.status, game.steps, len(game.heads)) == ("crashed", steps, steps + 3)
    with pytest.raises(ValueError, match="over"):
        game.step("down")


def test_game_stalls_at_step_limit():
    game = play(6, lambda game: ["up", "left", "down", "right"][game.steps % 4], seed=0)
    assert (game.status, game.steps - max(game.meals, default=0)) == ("stalled", 360)


@given(SIDES, SIDES, st.integers(0, 999), st.integers(1, 14), st.booleans())
def test_random_play_is_valid(rows, columns, seed, start_length, follow_tail):
    rng = np.random.default_rng(seed)
    positions = []

    def choose_random_move(game):
        positions.append((game.body, game.food))
        assert set(game.body) == set(map(tuple, np.argwhere(game.occupied).tolist()))
        return str(rng.choice(game.legal_moves() or list(MOVES)))

    options = {"start_length": start_length, "follow_tail": follow_tail, "patience": 2}
    game = play((rows, columns), choose_random_move, seed=seed, **options)
    assert validate_game(game) == game.length == start_length + game.score
    assert [game.position(step) for step in range(len(positions))] == positions


def test_food_is_uniform_over_empty_cells():
    counts = np.zeros((4, 4))
    for seed in range(1300):
        game = Game(4, seed=seed)
        counts[game.food] += 1
    assert not counts[game.occupied].any()
    assert chisquare(counts[~game.occupied]).pvalue > 0.001


@pytest.mark.parametrize("player", ["planner", "classic", "shortest", "cycle"])
def test_food_draws_are_independent_of_player(player):
    game = play(6, player, seed=5)
    draws = np.random.default_rng(5).random(len(game.foods))
    for step, food, draw in zip([0, *game.meals], game.foods, draws, strict=False):
        empty = [cell for cell in np.ndindex(6, 6) if cell not in game.position(step)[0]]
        assert food == empty[int(draw * len(empty))]


def test_drawn_seed_reproduces_game():
    game = play(6)
    assert play(6, seed=game.seed).heads == game.heads


@given(SIDES, SIDES, st.integers(0, 999), st.integers(1, 14))
def test_cycle_player_wins_on_any_board(rows, columns, seed, start_length):
    game = play((rows, columns), "cycle", seed=seed, start_length=start_length)
    assert game.won and game.food is None and validate_game(game) == rows * columns


def test_shortest_player_takes_shortest_path_and_crashes():
    game = play(10, "shortest", seed=2, start_length=1)
    assert game.meals[0] == np.abs(np.subtract(game.heads[0], game.foods[0])).sum()
    assert game.status == "crashed" and not game.legal_moves() and validate_game(game) > 10


def test_sweep_covers_all_players():
    methods = {name: {"player": name, "alpha": 1} for name in ("planner", "classic")}
    methods |= {name: {"player": name} for name in ("shortest", "cycle")}
    table = aco.sweep(play, seeds=[0], size=4, methods=methods, n_jobs=1)
    expected = [play(4, seed=0, **parameters).score for parameters in methods.values()]
    assert table["score"].tolist() == expected


@pytest.mark.parametrize("player", ["shortest", "cycle"])
@pytest.mark.parametrize("parameter", ["alpha", "beta", "rho", "ants", "iterations"])
def test_players_without_ants_reject_colony_parameters(player, parameter):
    for start_game in (play, aco.labs.snake):
        with pytest.raises(TypeError, match=f"no parameter {parameter}"):
            start_game(4, player, **{parameter: 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 3}, "size"),
        ({"size": (8, 65)}, "size"),
        ({"size": (8, 8, 8)}, "size"),
        ({"size": 4, "start_length": 16}, "start_length"),
        ({"follow_tail": "no"}, "follow_tail"),
        ({"player": "unknown"}, "planner"),
        ({"player": lambda game: None}, "left"),
        ({"alpha": -1}, "alpha"),
        ({"player": "classic", "rho": 2}, "rho"),
        ({"player": "classic", "floor": float("nan")}, "floor"),
        ({"ants": 0}, "ants"),
        ({"tail_weight": 1}, "tail_weight"),
        ({"player": "classic", "q0": 0.5}, "q0"),
        ({"player": "classic", "alpha": lambda iteration: 1}, "alpha"),
        ({"player": lambda game: "up", "alpha": 0}, "alpha"),
        ({"tau0": np.ones(7)}, r"tau0 .* shape \(15, 15, 2\)"),
        ({"stale": 0}, "stale"),
        ({"slack": -1}, "slack"),
        ({"foresight": -1}, "foresight"),
    ],
)
def test_invalid_argument_raises(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        play(**options)
