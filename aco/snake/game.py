"""The rules and state of a game of Snake, independent of any player."""

from bisect import bisect_right

import numpy as np

from aco.core.types import BoolArray
from aco.core.validation import check_bool, check_choice, check_int, resolve_seed
from aco.snake.board import MOVES, Cell
from aco.snake.search import Search
from aco.snake.streets import streets

MIN_SIDE = 4
MAX_SIDE = 64


class Game:
    """A board, a snake and its food, with every earlier position. Cells are (row, column).

    Parameters
    ----------
    size : int or (int, int), default 15
        The side of a square board, or (rows, columns); each from 4 to 64.
    seed : int, optional
        Determines where food appears. By default one is drawn; see ``game.seed``.
    start_length : int, default 3
        From 1 to cells − 2. The tail starts at the centre; the body runs right and bends at a wall.
    follow_tail : bool, default True
        Whether the head may move into the cell that the tail is leaving.
    patience : int, default 10
        The step limit: the game stalls after `patience` × cells moves without eating.

    Attributes
    ----------
    shape : (int, int)
        The numbers of rows and columns.
    cells : int
        The number of cells.
    status : {"playing", "won", "crashed", "stalled"}
        The state of the game.
    steps, length : int
        The number of moves played, and the snake's length.
    heads : list of (row, column)
        The initial body from tail to head, then the head after each move.
    foods : list of (row, column)
        Every food, in order of appearance.
    meals : list of int
        The step at which each food was eaten.
    searches : list of Search
        The colony runs, if the game was played with ``record=True``.
    ant_routes : int
        The number of foods for which a planner's ant found a cheaper route than ``Meal.reserve``.

    Raises
    ------
    ValueError
        If a parameter is out of range.
    """

    def __init__(
        self,
        size: int | tuple[int, int] = 15,
        *,
        seed: int | None = None,
        start_length: int = 3,
        follow_tail: bool = True,
        patience: int = 10,
    ) -> None:
        sides = np.array(size, object) if np.shape(size) == (2,) else (size, size)
        rows, columns = (check_int("size", side, MIN_SIDE, MAX_SIDE) for side in sides)
        self.shape = (rows, columns)
        self.cells = rows * columns
        self.seed = resolve_seed(seed)
        self.start_length = check_int("start_length", start_length, 1, self.cells - 2)
        self.follow_tail = check_bool("follow_tail", follow_tail)
        self.patience = check_int("patience", patience)

        self.status = "playing"
        self.steps = 0
        self.length = self.start_length
        self.heads: list[Cell] = []
        self.foods: list[Cell] = []
        self.meals: list[int] = []
        self.searches: list[Search] = []
        self.ant_routes = 0

        # The body is the last `length` heads, so a cell's last entry time determines its occupancy.
        self._entry_times = dict.fromkeys(np.ndindex(rows, columns), -self.cells)
        self._rng = np.random.default_rng(self.seed)
        graph = streets(rows, columns)
        cell = rows // 2 * columns + min(columns // 2, columns - 3)
        for _ in range(self.start_length):
            self._move_head(divmod(cell, columns))
            cell = int(graph.target[graph.comb[cell]])
        self._spawn_food()

    @property
    def head(self) -> Cell:
        """The head's cell."""
        return self.heads[-1]

    @property
    def tail(self) -> Cell:
        """The tail's cell."""
        return self.heads[-self.length]

    @property
    def body(self) -> list[Cell]:
        """The snake's cells from tail to head."""
        return self.heads[-self.length :]

    @property
    def food(self) -> Cell | None:
        """The food's cell, or None if the board is full."""
        return None if self.won else self.foods[-1]

    @property
    def score(self) -> int:
        """The number of foods eaten."""
        return len(self.meals)

    @property
    def won(self) -> bool:
        """Whether the snake fills the board."""
        return self.status == "won"

    @property
    def over(self) -> bool:
        """Whether the game has been won, has crashed or has stalled."""
        return self.status != "playing"

    @property
    def occupied(self) -> BoolArray:
        """An array with the board's shape, which is True in the snake's cells."""
        entry_times = np.fromiter(self._entry_times.values(), int, self.cells)
        return entry_times.reshape(self.shape) >= len(self.heads) - self.length

    def ahead(self, move: str, cell: Cell | None = None) -> Cell:
        """Return the adjacent cell in the direction of a move.

        Parameters
        ----------
        move : {"left", "right", "up", "down"}
            The direction.
        cell : (row, column), optional
            The cell to move from. The default is the head.

        Returns
        -------
        (row, column)
            The adjacent cell, which may be outside the board.

        Raises
        ------
        ValueError
            If `move` is not one of the four moves.
        """
        if not (isinstance(move, str) and move in MOVES):
            move = check_choice("move", move, MOVES)
        row, column = cell or self.heads[-1]
        row_offset, column_offset = MOVES[move]
        return row + row_offset, column + column_offset

    def is_free(self, cell: Cell) -> bool:
        """Return whether the head could enter a cell in the next move, if it were adjacent.

        Parameters
        ----------
        cell : (row, column)
            The cell to test.

        Returns
        -------
        bool
            False outside the board and in the body. The tail's cell is free if `follow_tail` is.
        """
        time = len(self.heads)
        return self._entry_times.get(cell, time) < time - self.length + self.follow_tail

    def legal_moves(self) -> list[str]:
        """Return the moves that do not crash.

        Returns
        -------
        list of str
            A subset of "left", "right", "up" and "down", in that order.
        """
        return [move for move in MOVES if self.is_free(self.ahead(move))]

    def step(self, move: str) -> None:
        """Play one move. A crash ends the game and leaves the snake where it was.

        Parameters
        ----------
        move : {"left", "right", "up", "down"}
            The direction in which the head moves.

        Raises
        ------
        ValueError
            If the game is over, or `move` is not one of the four moves.
        """
        if self.over:
            raise ValueError(f"the game is over: {self.status} after {self.steps} steps")
        cell = self.ahead(move)
        if not self.is_free(cell):
            self.status = "crashed"
            return
        self._move_head(cell)
        self.steps += 1
        if cell == self.foods[-1]:
            self.length += 1
            self.meals.append(self.steps)
            self._spawn_food()
        elif self.steps - (self.meals[-1] if self.meals else 0) >= self.patience * self.cells:
            self.status = "stalled"

    def position(self, step: int | None = None) -> tuple[list[Cell], Cell | None]:
        """Return the body and the food after a number of moves.

        Parameters
        ----------
        step : int, optional
            From 0 to `steps`. The default is the current position.

        Returns
        -------
        body : list of (row, column)
            The snake's cells from tail to head.
        food : (row, column) or None
            None if the board is full.

        Raises
        ------
        ValueError
            If `step` is out of range.
        """
        step = self.steps if step is None else check_int("step", step, 0, self.steps)
        score = bisect_right(self.meals, step)
        food = self.foods[score] if score < len(self.foods) else None
        return self.heads[step - score : step + self.start_length], food

    def search(self, step: int) -> Search | None:
        """Return the recorded colony run that determined a move.

        Parameters
        ----------
        step : int
            The number of moves played before that move.

        Returns
        -------
        Search or None
            None unless an ant player played the game with ``record=True``.
        """
        index = bisect_right(self.searches, step, key=lambda search: search.step)
        return self.searches[index - 1] if index else None

    def summary(self) -> dict[str, object]:
        """Return this game's outcomes for `aco.sweep`.

        Returns
        -------
        dict
            "score", "steps", "won" and "status". "maximize" lists those where higher is better.
        """
        return {
            "score": self.score,
            "steps": self.steps,
            "won": self.won,
            "status": self.status,
            "maximize": ["score", "won"],
        }

    def _move_head(self, cell: Cell) -> None:
        self._entry_times[cell] = len(self.heads)
        self.heads.append(cell)

    def _spawn_food(self) -> None:
        """Put food on a random empty cell, or end the game as won if there is none."""
        empty_cells = np.flatnonzero(~self.occupied)
        if len(empty_cells):  # exactly one draw for each food, so all players get the same draws
            cell = int(empty_cells[int(self._rng.random() * len(empty_cells))])
            self.foods.append(divmod(cell, self.shape[1]))
        else:
            self.status = "won"

    def __str__(self) -> str:
        board = np.where(self.occupied, "S", ".")
        board[self.head] = "H"
        if self.food:
            board[self.food] = "F"
        return "\n".join(" ".join(row) for row in board)

    def __repr__(self) -> str:
        size = "×".join(map(str, self.shape))
        progress = f"score {self.score} after {self.steps:,} steps"
        return f"<Game {size}: {self.status}, {progress}, seed {self.seed}>"
