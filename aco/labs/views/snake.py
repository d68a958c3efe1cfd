"""The Snake lab: a game that plays while it is computed, drawn over the ants' pheromone."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import ipywidgets
import numpy as np

import aco
from aco.core.copying import copy_with_closure
from aco.core.types import IntArray
from aco.core.validation import check_choice
from aco.io import serialize_table
from aco.labs.codegen import format_call
from aco.labs.messages import SnakeFrame, SnakeScene
from aco.labs.runner import Parameters, Run
from aco.labs.views.base import Export, Scenario, View
from aco.labs.views.snake_decision import describe_decision
from aco.labs.widgets.canvas import quantize_pheromone
from aco.labs.widgets.controls import COLONY_SLIDERS, make_button, make_menu, make_sliders
from aco.snake import Game
from aco.snake.game import MAX_SIDE, MIN_SIDE
from aco.snake.planner import RESERVE_LABEL
from aco.snake.players import PLAYERS, iter_moves, make_player
from aco.snake.search import MAX_ANTS, MAX_ITERATIONS, AntPlayer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Player = str | Callable[[Game], str]

PLAYER_NOTES = {
    "planner": "For each food, ants choose their steps by τᵅ·ηᵝ among those that keep the game "
    "winnable. The cheapest route (orange) is played. Press Next food to watch them.",
    "classic": "Before each move, ants choose their steps by τᵅ·ηᵝ. One that arrives votes for its "
    "first step, more for a shorter route. The best safe move is played. Press Step.",
    "shortest": "No ants: the shortest way to the food, whatever comes after.",
    "cycle": "No ants: one fixed cycle, wherever the food is.",
}
STALLED_NOTE = " It stalled: the snake went {:,} moves without a meal, and the game was stopped."
ODD_BOARD_NOTE = (
    " It filled all but one cell. With two odd sides, and the tail's cell barred, the last food "
    "can fall where no player could reach it."
)
NO_ARRIVAL_HINT = "No ant reached the food."
TRACKS_HINT = "{} ants of iteration {} (× died)"
# With follow_tail=True, the classic player follows its tail most of the time, and no ant arrives.
GAME_DEFAULTS_BY_PLAYER = {"classic": {"size": 8, "follow_tail": False}}
SCENARIOS = {
    "No pheromone": Scenario(
        note="α = 0: the classic player's vote is noisy, and over ten seeds it scores less.",
        values={"player": "classic", "alpha": 0, "seed": 0},
    ),
    "One ant": Scenario(
        note="The planner still fills the board, only later: the rules keep it safe, not the ants.",
        values={"player": "planner", "size": 10, "ants": 1, "iterations": 1, "seed": 7},
    ),
}
GAME_PARAMETERS = ("size", "seed", "start_length", "follow_tail", "patience")  # not the player's


class SnakeView(View[Game]):
    """A view whose playback position is the number of moves played."""

    kind = "snake"
    position_name = "move"
    scenarios = SCENARIOS
    first_draw_delay = 0.01

    def __init__(
        self, size: int | tuple[int, int] | None, player: Player, options: Parameters
    ) -> None:
        sizes: Parameters = {f"{side}×{side}": side for side in range(MIN_SIDE, MAX_SIDE + 1)}
        if size is not None:
            size = sizes.setdefault(_format_size(size), Game(size).shape)
        players: dict[str, Player] = {name: name for name in PLAYERS}
        if callable(player):
            players["yours"] = player
        else:
            player = check_choice("player", player, PLAYERS)
        menus = {
            "player": make_menu("player", players),
            "size": make_menu("board", sizes),
            "follow_tail": make_menu("tail's cell", {"may enter": True, "may not": False}),
        }
        sliders = make_sliders(COLONY_SLIDERS)
        sliders["ants"].max_value = MAX_ANTS
        sliders["iterations"].max_value = MAX_ITERATIONS
        super().__init__(menus | sliders, {"seed": 1, "size": size, "player": player} | options)
        for name in ("player", "size"):
            menus[name].observe(lambda _: self._rewind(), "value")
        self.iteration_shown = ipywidgets.ToggleButtons(
            options=[("First ants", "first"), ("Last ants", "last")],
            tooltips=[
                f"Draw the ants of a search's {name} iteration" for name in ("first", "last")
            ],
        )
        self.iteration_shown.observe(lambda _: self.lab.draw_frames(), "value")
        tooltip = "Pause at the first search for the next food"
        next_food = make_button("Next food", tooltip, self.seek_to_next_food, "fast-forward")
        self.tools = [next_food, self.iteration_shown]
        # Raise for an unknown option now, and not in the first run.
        make_player(
            player, **{k: value for k, value in options.items() if k not in GAME_PARAMETERS}
        )
        self.exports = {"history.csv": Export("a row for each meal", _export_meals)}

    def _rewind(self) -> None:
        """Go to position 0: another player's or board's game may have ended by this position."""
        self.lab.scrubber.value = 0
        self.lab.playback.follows_end = False

    def seek_to_next_food(self) -> None:
        """Pause where the next food appears; after the last one, at the start."""
        self.lab.play.value = False
        meals = self.lab.run.record.meals if self.lab.run.record else []
        index = bisect_right(meals, self.lab.scrubber.value)
        self.lab.scrubber.value = meals[index] if index < len(meals) else 0

    def get_defaults(self, values: Parameters) -> Parameters:
        """Return the selected player's board and colony parameters."""
        defaults = {"size": 15, "follow_tail": True}
        defaults |= GAME_DEFAULTS_BY_PLAYER.get(values["player"], {})
        if isinstance(player := make_player(values["player"]), AntPlayer):
            defaults |= {name: getattr(player, name) for name in COLONY_SLIDERS}
        return defaults

    def get_run_parameters(self, values: Parameters) -> Parameters:
        """Leave out what the selected player does not take, and disable those sliders."""
        has_ants = isinstance(make_player(values["player"]), AntPlayer)
        for name in COLONY_SLIDERS:
            self.controls[name].disabled = not has_ants
        values = {k: value for k, value in values.items() if has_ants or k not in COLONY_SLIDERS}
        if values["player"] == self.initial_values["player"]:  # the options are this player's
            return values | self.options
        return values | {k: value for k, value in self.options.items() if k in GAME_PARAMETERS}

    def iter_run(self, parameters: Parameters) -> Iterator[tuple[int, Game]]:
        """Play a game with a copy of the player, so that no state passes between runs."""
        game = Game(**{k: value for k, value in parameters.items() if k in GAME_PARAMETERS})
        arguments = {
            name: copy_with_closure(value) if callable(value) else value
            for name, value in parameters.items()
            if name not in GAME_PARAMETERS
        }
        player = make_player(**arguments)
        if isinstance(player, AntPlayer):
            player.is_tracing = True
        for _ in iter_moves(game, player, record=True):
            # The latest position of an unfinished game has no search yet.
            yield game.steps if game.over else max(game.steps - 1, 0), game

    def get_name(self, parameters: Parameters) -> str:
        """Return a name with the board's size."""
        return f"Snake {_format_size(parameters['size'])}"

    def get_note(self, run: Run) -> str:
        """Describe the player, and explain a stall or a last cell that was unreachable."""
        note = PLAYER_NOTES.get(run.parameters["player"], "")
        game = run.result
        if game and game.status == "stalled":
            return note + STALLED_NOTE.format(game.patience * game.cells)
        is_odd_crash = game and game.status == "crashed" and game.cells % 2 and not game.follow_tail
        return note + ODD_BOARD_NOTE if is_odd_crash and game.length == game.cells - 1 else note

    def make_scene(self, record: Game) -> SnakeScene:
        """Return the whole game so far."""
        stride = record.cells // 10
        steps = range(0, record.steps + stride, stride)
        return SnakeScene(
            curves={"score": np.searchsorted(record.meals, steps, "right")},
            shape=record.shape,
            start_length=record.start_length,
            status=record.status,
            stride=stride,
            heads=_to_flat_indices(record, record.heads),
            meals=np.array(record.meals, int),
            foods=_to_flat_indices(record, record.foods),
        )

    def make_frame(self, record: Game | None, position: int) -> SnakeFrame:
        """Return the search behind the move at `position`, if there is one."""
        if not record or not (search := record.search(position)):
            return {}
        votes = search.shares if search.step == position else {}
        head = record.heads[position + record.start_length - 1]
        cells = _to_flat_indices(record, [record.ahead(move, head) for move in votes])
        frame = SnakeFrame(
            levels=quantize_pheromone(search.heat),
            tau_range=[search.heat.min(), search.heat.max()],
            votes=[(cells[k], votes[move], move in search.safe) for k, move in enumerate(votes)],
        )
        is_over = position == record.steps and record.status in ("won", "stalled")
        if is_over or not (trace := search.trace):
            return frame
        is_first = self.iteration_shown.value == "first"
        tracks = trace.first_tracks if is_first else trace.last_tracks
        frame |= SnakeFrame(
            track_nodes=tracks.cells,
            track_lengths=tracks.lengths,
            hint=TRACKS_HINT.format(len(tracks.lengths), 1 if is_first else len(search.rows)),
            decision=describe_decision(position, search, trace),
        )
        if reserve := trace.candidates.get(RESERVE_LABEL):
            frame |= SnakeFrame(
                best=search.rows[:, 1], mean=search.rows[:, 3], reserve_cost=reserve.cost
            )
        elif np.isinf(search.rows[-1, 1]):
            frame["hint"] = NO_ARRIVAL_HINT
        return frame

    def plot(self, run: Run, position: int, axes: Sequence[Axes]) -> None:
        """Plot the board and the score. Position 0 shows little, so a later one replaces it."""
        aco.plot.position(run.result, position or run.length // 3, ax=axes[0])
        aco.plot.scores(run.result, ax=axes[1])

    def generate_code(self, parameters: Parameters) -> str:
        """Return a call of `aco.snake.play`."""
        call = format_call("aco.snake.play", **parameters, record=True)
        return f"result = {call}\naco.plot.position(result, result.steps // 2)"


def _format_size(size: int | tuple[int, int]) -> str:
    return "{}×{}".format(*Game(size).shape if np.ndim(size) else (size, size))


def _to_flat_indices(game: Game, cells: Iterable[tuple[int, int]]) -> IntArray:
    return np.fromiter(chain.from_iterable(cells), int).reshape(-1, 2) @ (game.shape[1], 1)


def _export_meals(run: Run, position: int) -> bytes:
    import pandas as pd  # slow to import

    meals = [step for step in run.result.meals if step <= position]
    table = pd.DataFrame({"score": range(1, len(meals) + 1), "step": meals})
    return serialize_table(table, ".csv")
