"""Snake's plots, its GIF and its lab."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageColor

import aco
from aco.plot import theme
from aco.snake import MOVES, play


def get_cells(line):
    return [(row, column) for column, row in line.get_xydata().tolist()]


def test_position_plots_route_body_and_food():
    game = play((6, 9), seed=0, record=True)
    step = game.meals[10]
    ax = aco.plot.position(game, step, ax=Figure().subplots())
    body, food = game.position(step)
    assert list(map(get_cells, ax.lines)) == [game.search(step).route, body, body[-1:], [food]]
    assert ax.images[0].get_array().argmax() == game.search(step).heat.argmax()
    assert aco.plot.position(game, ax=Figure().subplots()).get_title().endswith("score 51: won")
    with pytest.raises(ValueError, match="step"):
        aco.plot.position(game, game.steps + 1)


def test_unsafe_moves_are_marked():
    game = play(6, "classic", seed=0, record=True)
    search = next(search for search in game.searches if len(search.safe) < len(search.scores))
    texts = aco.plot.position(game, search.step, ax=Figure().subplots()).texts
    assert ["×" not in text.get_text() for text in texts] == [
        m in search.safe for m in search.scores
    ]


def test_score_curves_end_at_final_step():
    games = {name: play(6, name, seed=0) for name in ("cycle", "shortest")}
    lines = aco.plot.scores(games, ax=Figure().subplots()).lines
    assert [get_cells(line)[-1] for line in lines] == [(g.score, g.steps) for g in games.values()]


@pytest.mark.parametrize("record", [True, False])
def test_gif_head_matches_game(tmp_path, record):
    game = play((4, 6), seed=0, start_length=1, record=record)
    with Image.open(aco.plot.replay(game, tmp_path / "game.gif", width=240)) as gif:
        assert gif.n_frames == game.steps + 1
        for step in (0, 20, game.steps):
            gif.seek(step)
            row, column = game.heads[step]
            pixel = gif.convert("RGB").getpixel((40 * column + 20, gif.height - 140 + 40 * row))
            assert pixel == ImageColor.getrgb(theme.NEST)


def test_oversized_gif_raises(tmp_path):
    with pytest.raises(ValueError, match="every"):
        aco.plot.replay(play(8, seed=0), tmp_path / "game.gif", every=1, width=4000)
    assert not list(tmp_path.iterdir())


def move_right(game):
    return "right"


@pytest.mark.parametrize(
    "options",
    [
        {"size": (5, 8), "start_length": 1, "rule": "as", "beta": 1},
        {"size": 6, "player": "classic", "tail_weight": 2, "follow_tail": False},
        {"size": 6, "player": "cycle"},
        {"size": 6, "player": move_right},
    ],
)
def test_lab_game_matches_copied_code(options):
    lab = aco.labs.snake(**options)
    names = {"move_right": move_right}
    exec(lab.code.split("aco.plot")[0], names)
    assert lab.result.heads == names["result"].heads == play(seed=1, **options).heads
    assert len(lab.run.make_scene(False)["heads"]) == len(lab.result.heads)
    assert lab.export("figure.png")[1:4] == b"PNG"
    assert lab.export("history.csv").count(b"\n") == lab.result.score + 1
    lab.set(player="shortest")
    assert lab.result.over and lab.controls["alpha"].disabled


def test_sliders_follow_player_defaults():
    lab = aco.labs.snake(5)
    lab.set(player="cycle")
    lab.set(player="classic")
    assert [lab.controls[name].value for name in ("alpha", "beta", "ants")] == [1.5, 2, 30]


def test_unfinished_game_has_frames():
    lab = aco.labs.snake(4)
    record = next(record for length, record in lab.view.iter_run(lab.values) if length == 5)
    assert not record.over and lab.view.make_frame(record, 5)["levels"].shape == (4, 4)


def test_lab_explains_no_arrivals_and_odd_board_endings():
    lab = aco.labs.snake(6, "classic", follow_tail=True, seed=0)
    lab.scrubber.value = next(s.step for s in lab.result.searches if not s.history["arrived"].any())
    assert "No ant reached the food" in lab.canvas.frames["run"][0]["hint"]
    assert "360 moves without a meal" in lab.status.value
    lab = aco.labs.snake(5, follow_tail=False)
    for seed in range(8):
        lab.set(seed=seed)
        assert lab.result.won != ("all but one cell" in lab.status.value)


def test_classic_default_game_has_arrivals():
    lab = aco.labs.snake(None, "classic")
    arrived = [search.history["arrived"].any() for search in lab.result.searches]
    assert sum(arrived) > 2 / 3 * len(arrived)


@pytest.mark.parametrize("player", ["planner", "classic", "shortest", "cycle"])
def test_replay_supports_every_player(player, tmp_path):
    game = play(4, player, seed=1, record=True)
    with Image.open(aco.plot.replay(game, tmp_path / "game.gif")) as gif:
        assert gif.n_frames == game.steps + 1


def split_tracks(tracks):
    return np.split(tracks.cells, np.cumsum(tracks.lengths))[:-1]


@pytest.mark.parametrize("player", ["planner", "classic"])
def test_table_explains_every_move(player):
    lab = aco.labs.snake((5, 6), player, follow_tail=False, seed=2)
    game = lab.result
    assert game.heads == play((5, 6), player, follow_tail=False, seed=2).heads
    for step in range(game.steps):
        decision = lab.view.make_frame(game, step)["decision"]
        search = game.search(step)
        if player == "classic":
            head, next_head = game.heads[step + 2 : step + 4]
            assert game.ahead(list(MOVES)[decision["chosen"]], head) == next_head
        elif decision["chosen"] is None:
            assert step == game.steps - 1
        else:
            played = decision["rows"][decision["chosen"]]
            assert played[1] == str(len(search.route) - 1)
            assert float(played[3]) == min(float(r[3]) for r in decision["rows"] if r[3] != "–")


@pytest.mark.parametrize("player", ["planner", "classic"])
def test_tracks_are_routes_of_search(player):
    game = aco.labs.snake((5, 6), player, ants=8, iterations=6).result
    for search in game.searches:
        body, food = game.position(search.step)
        for tracks, row in (search.trace.first_tracks, 0), (search.trace.last_tracks, -1):
            routes = [np.column_stack(np.divmod(t.astype(int), 6)) for t in split_tracks(tracks)]
            assert all(tuple(route[0]) == body[-1] for route in routes)
            assert all((abs(np.diff(route, axis=0)).sum(axis=1) == 1).all() for route in routes)
            step_counts = [len(route) - 1 for route in routes if tuple(route[-1]) == food]
            assert len(step_counts) == search.rows[row, 5]
            if player == "classic" and step_counts:
                assert np.mean(step_counts) == pytest.approx(search.rows[row, 3])


def test_classic_first_moves_follow_transition_rule():
    for search in aco.labs.snake(5, "classic").result.searches[:-1]:
        tau, eta, probability, arrival_counts = np.transpose([*search.trace.first_moves.values()])
        weights = tau**1.5 * eta**2
        assert np.allclose(probability, weights / weights.sum())
        assert arrival_counts.sum() == search.history["arrived"].sum()


def test_changing_player_rewinds_and_next_food_seeks():
    lab = aco.labs.snake(6)
    assert lab.result.won
    lab.playback.seek_to_end()
    lab.set(player="classic")
    meals = lab.result.meals
    assert lab.scrubber.value == 0
    for expected in meals[:2]:
        lab.view.seek_to_next_food()
        assert lab.scrubber.value == expected
