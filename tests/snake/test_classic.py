"""The classic player, against a Python reference and the corrected Java program's scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aco.core.kernels.rng import create_rng_state, draw_uniform
from aco.snake import Classic, Game, is_safe, play
from tests.support.reference import snake as reference
from tests.support.reference.snake import compute_distance


def play_scores(game_count, **options):
    options |= {"player": "classic", "follow_tail": False, "progress": False}
    return np.array([play(8, seed=seed, **options).score for seed in range(game_count)])


@pytest.mark.parametrize("options", [{}, {"alpha": 0.7, "beta": 3, "rho": 0.1}])
@pytest.mark.filterwarnings("ignore:overflow")  # SplitMix64 overflows by design
def test_moves_match_reference_with_same_random_numbers(options):
    game = Game((6, 7), seed=3, follow_tail=False)
    rng = create_rng_state(3, stream=1)
    compiled_player = Classic(ants=6, iterations=5, **options)
    reference_player = reference.ReferenceClassic(
        lambda: draw_uniform(rng), ants=6, iterations=5, **options
    )
    while not game.over:
        move = compiled_player(game)
        assert reference_player(game) == move
        assert compiled_player.search.scores == pytest.approx(reference_player.scores)
        assert compiled_player.search.heat.ravel() == pytest.approx(
            list(reference_player.tau.values()), rel=1e-6
        )
        rng[:] = compiled_player._rng  # it skips the ants if the food is unreachable
        game.step(move)
    assert game.score > 10


def test_mean_score_matches_java_program_and_drops_without_pheromone():
    default_scores = play_scores(200)
    scores_without_pheromone = play_scores(40, alpha=0)
    assert abs(default_scores.mean() - 36.8) < 3 * default_scores.std() / 200**0.5
    assert (
        scores_without_pheromone.mean()
        < default_scores.mean() - 3 * scores_without_pheromone.std() / 40**0.5
    )


def test_is_safe_matches_reference():
    results = []

    def compare_and_move(game):
        for move in game.legal_moves():
            results.append(is_safe(game, move))
            assert results[-1] == reference.is_safe(game.ahead(move), game.body, game.shape)
        return player(game)

    player = Classic(ants=3, iterations=3)
    for seed in range(6):
        play(6, compare_and_move, seed=seed, start_length=1, follow_tail=seed % 2)
    assert len(set(results)) == 2 and not is_safe(Game(), "left")


def test_assigned_parameter_is_validated_and_applied():
    game = Game(6, seed=0)
    player = Classic()
    game.step(player(game))
    player.rho = 1
    player.floor = 0.25
    player(game)
    assert (player.search.heat == 0.25).all()
    with pytest.raises(ValueError, match="alpha"):
        player.alpha = np.nan


@pytest.mark.parametrize("tau0", [1, 1e-250])  # the second makes every weight underflow
def test_first_move_frequencies_match_transition_rule(tau0):
    game = Game(4, seed=0, start_length=1)
    player = Classic(ants=10_000, iterations=2, deposit=0, reward=0, bonus=1, tau0=tau0, floor=tau0)
    player(game)
    # The probability of reaching the food, by first move, summed over all routes.
    expected = dict.fromkeys(player.search.scores, 0.0)

    def enumerate_routes(route, probability, first_move):
        if route[-1] == game.food:
            expected[first_move] += probability
            return
        moves = {
            move: cell
            for move, cell in reference.iter_neighbours(route[-1], (4, 4))
            if cell not in route
        }
        weights = {
            move: (
                2 / (compute_distance(cell, game.food) + 1)
                + 0.5 / (compute_distance(cell, game.tail) + 1)
            )
            ** 2
            for move, cell in moves.items()
        }
        for move, cell in moves.items():
            enumerate_routes(
                [*route, cell],
                probability * weights[move] / sum(weights.values()),
                first_move or move,
            )

    enumerate_routes([game.head], 1, None)
    actual = {move: score / 20_000 for move, score in player.search.scores.items()}
    assert actual == pytest.approx(expected, abs=0.012)


@given(
    alpha=st.sampled_from([0, 1.5, 50, 1000]),
    beta=st.sampled_from([0, 2, 1000]),
    rho=st.sampled_from([0, 0.3, 1]),
    floor=st.sampled_from([0, 0.1]),
    food_weight=st.sampled_from([0, 2]),
    tail_weight=st.sampled_from([0, 0.5]),
)
def test_extreme_parameters_give_legal_games_and_finite_pheromone(**options):
    game = play(5, "classic", seed=1, ants=4, iterations=3, patience=1, record=True, **options)
    assert reference.validate_game(game) == game.length
    assert all(np.isfinite(search.heat).all() for search in game.searches)
    assert any(search.rows[:, -1].any() for search in game.searches)


def test_search_history_columns():
    history = play(8, "classic", seed=0, record=True).search(0).history
    assert history["iteration"].tolist() == list(range(1, 51))
    assert history["best"].tolist() == history["iteration_best"].cummin().tolist()
    assert (history["iteration_best"] <= history["mean"]).all()
    assert history["arrived"].between(1, 30).all()
