"""Snake: wins, steps and time for each player, and what pheromone adds."""

import secrets
import statistics
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import aco
from aco.snake import Game, play
from benchmarks.common import (
    format_mean,
    make_parser,
    measure_median_seconds,
    print_table,
    time_call,
)
from tests.support.reference.snake import ReferenceClassic, validate_game

LENGTH_ONE_OPTIONS = {"start_length": 1, "follow_tail": False}  # as in twanvl/snake's figures


def play_games(first_seed, count, size, **options):
    """Return validated games on consecutive seeds from `first_seed`, and their total seconds."""
    sizes = size if isinstance(size, list) else [size]
    seconds, games = time_call(
        lambda: [
            play(sizes[k % len(sizes)], seed=first_seed + k, progress=False, **options)
            for k in range(count)
        ]
    )
    for game in games:
        length = validate_game(game)
        assert length == game.length and game.won == (length == game.cells)
    return games, seconds


def benchmark_planner(board, count, size, **options):
    """Yield a row with pheromone and one without, on the same random seeds."""
    first_seed = secrets.randbits(30)
    for name, alpha in ((board, None), (f"{board}, α = 0", 0)):
        games, seconds = play_games(first_seed, count, size, alpha=alpha, **options)
        ant_route_fraction = sum(game.ant_routes for game in games) / sum(
            game.score for game in games
        )
        yield {
            "board": name,
            "won": f"{sum(game.won for game in games)} of {count}",
            "steps ± SE": format_mean([game.steps for game in games], 1),
            "most steps": max(game.steps for game in games),
            "ants beat the reserve": f"{ant_route_fraction:.1%}",
            "seconds a game": seconds / count,
        }


def benchmark_player(player, count, size):
    first_seed = secrets.randbits(30)
    for alpha in (None, 0) if player == "classic" else (None,):
        games, seconds = play_games(
            first_seed, count, size, player=player, alpha=alpha, follow_tail=False
        )
        yield {
            "player": player if alpha is None else f"{player}, α = 0",
            "board": f"{size}×{size}",
            "games": count,
            "score ± SE": format_mean([game.score for game in games], 1),
            "lowest score": min(game.score for game in games),
            "ms a move": 1000 * seconds / sum(game.steps for game in games),
        }


def make_variants(size):
    """Return the planner's parameters for each colony variant."""
    return {
        "q0 = 0.3": {"q0": 0.3},
        "xi = 0.02": {"xi": 0.02},
        "a schedule for β": {"beta": lambda iteration: 1 + iteration / 5},
        "an array for τ0": {"tau0": np.full((size, size, 2), [1.0, 0.5])},
    }


def compare_classic_implementations(position_count):
    """Time the reference and compiled classic players on positions throughout a 15×15 game."""
    seed = secrets.randbits(30)
    step_count = play(15, "classic", seed=seed, follow_tail=False, progress=False).steps
    stride = step_count // position_count + 1
    game = Game(15, seed=seed, follow_tail=False)
    compiled = aco.snake.Classic()
    reference = ReferenceClassic()
    reference_seconds = []
    compiled_seconds = []
    while not game.over:
        if game.steps and game.steps % stride == 0:
            reference.tau = {cell: float(tau) for cell, tau in np.ndenumerate(compiled.search.heat)}
            reference_seconds.append(time_call(lambda: reference(game))[0])
        compiled_seconds.append(time_call(lambda: game.step(compiled(game)))[0])
    reference_ms = 1000 * statistics.fmean(reference_seconds)
    compiled_ms = 1000 * statistics.fmean(compiled_seconds)
    return {
        "plain Python, ms a move": reference_ms,
        "compiled": compiled_ms,
        "ratio": reference_ms / compiled_ms,
    }


def benchmark_plots(size):
    game = play(size, record=True, progress=False)

    def save_position():
        ax = aco.plot.position(game, game.steps // 2, ax=Figure().subplots())
        ax.figure.savefig(Path(output_directory, "position.png"))

    with tempfile.TemporaryDirectory() as output_directory:
        gif_seconds = time_call(lambda: aco.plot.replay(game, Path(output_directory, "game.gif")))[
            0
        ]
        return {
            "board": f"{size}×{size}",
            "position, s": measure_median_seconds(save_position, 3),
            "GIF, s": gif_seconds,
        }


def main():
    quick = make_parser(__doc__).parse_args().quick

    def scale_count(count):
        return max(count // 20, 1) if quick else count

    for player in ("planner", "classic"):
        play(4, player, progress=False)  # compile
    small_sizes = [(rows, columns) for rows in range(4, 9) for columns in range(4, 9)]
    rows = [
        *benchmark_planner("4×4 to 8×8", scale_count(500), small_sizes),
        *benchmark_planner("15×15", scale_count(60), 15),
    ]
    print_table("The planner at default settings", rows)
    boards = [(10, 100), (16, 30), (30, 12)]
    if not quick:
        boards.append((48, 1))
    rows = [
        row
        for size, count in boards
        for row in benchmark_planner(
            f"{size}×{size}", scale_count(count), size, **LENGTH_ONE_OPTIONS
        )
    ]
    print_table("The planner from length 1, with follow_tail=False", rows)
    rows = [
        next(benchmark_planner(f"{size}×{size}, {name}", scale_count(count), size, **options))
        for size, count in ((10, 20), (30, 2))[: 1 if quick else 2]
        for name, options in make_variants(size).items()
    ]
    print_table("The planner with other colonies", rows)
    rows = [
        *benchmark_player("classic", scale_count(100), 8),
        *benchmark_player("classic", scale_count(10), 15),
        *benchmark_player("shortest", scale_count(20), 15),
        *benchmark_player("cycle", scale_count(20), 16),
    ]
    print_table("The other players, with follow_tail=False", rows)
    print_table(
        "The classic player on 15×15", [compare_classic_implementations(20 if quick else 60)]
    )
    print_table("Pictures", [benchmark_plots(size) for size in ([15] if quick else [15, 30])])


if __name__ == "__main__":
    main()
