"""What the two ant players share: validated parameters, and the record of a search."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aco.core.result import IterationStats
from aco.core.types import FloatArray, IntArray
from aco.snake.board import Cell

if TYPE_CHECKING:
    import pandas as pd

MAX_ANTS = 10_000
MAX_ITERATIONS = 1_000
HISTORY_COLUMNS = IterationStats._fields[:6]
MAX_TRACED_ANTS = 16


class Tracks(NamedTuple):
    """The routes of up to `MAX_TRACED_ANTS` ants of one iteration, whether or not they arrived."""

    cells: IntArray  # flat indices, concatenated
    lengths: IntArray


class FirstMove(NamedTuple):
    """A move that the classic player's ants can begin with."""

    tau: float  # at the start of the search
    eta: float
    probability: float  # that the search's first ant takes it
    arrival_count: int  # ants that began with it and reached the food


class Candidate(NamedTuple):
    """A route that the planner considered."""

    step_count: int
    cost: float
    is_played: bool


class Trace(NamedTuple):
    """The details of a search that the lab shows."""

    first_tracks: Tracks
    last_tracks: Tracks
    first_moves: dict[str, FirstMove]  # the classic player's, by direction
    candidates: dict[str, Candidate | None]  # the planner's, by label; None if no ant arrived


@dataclass(frozen=True, eq=False)
class Search:
    """One colony run: before each move of the classic player, or for each food of the planner.

    Attributes
    ----------
    step : int
        The number of moves played before it.
    heat : ndarray
        The final pheromone on each cell, with the board's shape.
    rows : ndarray
        The values of `history`, with a row for each iteration.
    route : list of (row, column)
        The planner's route from the head to the food.
    scores : dict
        The classic player's score for each legal move.
    safe : tuple of str
        The classic player's legal moves after which the tail is reachable.
    trace : Trace or None
        Some of the ants' routes, and what decided the move. Only a lab's games have it.
    """

    step: int
    heat: np.ndarray  # float32, which halves the size of a recording
    rows: FloatArray
    route: list[Cell] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    safe: tuple[str, ...] = ()
    trace: Trace | None = None

    @property
    def shares(self) -> dict[str, float]:
        """Each legal move's score, as a fraction of the total."""
        return {move: score / sum(self.scores.values()) for move, score in self.scores.items()}

    def select_move(self) -> str:
        """Return the classic player's move.

        Returns
        -------
        str
            The safe move with the highest score, or else the first legal move, or else "left".
        """
        return max(self.safe, key=self.scores.__getitem__, default=next(iter(self.scores), "left"))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each iteration, with the first six columns of ``Result.history``."""
        import pandas as pd  # slow to import

        table = pd.DataFrame(self.rows, columns=HISTORY_COLUMNS)
        return table.astype({"iteration": int, "arrived": int})


@dataclass(eq=False)
class AntPlayer:
    """A player that runs a colony. After a call, `search` holds its latest run."""

    search: Search | None = field(default=None, init=False, repr=False)
    is_tracing: bool = field(default=False, init=False, repr=False)  # fills in `Search.trace`


@dataclass
class Validated[Number: (int, float)]:
    """A descriptor that validates every value assigned to a field, since kernels do not."""

    default: Number
    check: Callable[..., Number]  # check_int or check_float
    low: int = 0
    high: float = 1e9

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, player: AntPlayer | None, owner: type) -> Number:
        return self.default if player is None else vars(player)[self.name]

    def __set__(self, player: AntPlayer, value: Number) -> None:
        vars(player)[self.name] = self.check(self.name, value, self.low, self.high)
