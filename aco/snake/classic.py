"""The classic ant player: a colony scores every move, and a flood fill excludes the unsafe ones."""

# ruff: noqa: RUF009 (Validated is a descriptor, not a default value)

from dataclasses import dataclass

import numpy as np

from aco.core.kernels.flood_fill import is_reachable
from aco.core.kernels.rng import create_rng_state
from aco.core.kernels.selection import MIN_WEIGHT
from aco.core.settings import MAX_EXPONENT
from aco.core.types import BoolArray, FloatArray, IntArray
from aco.core.validation import check_float, check_int
from aco.snake.board import MOVES, compute_distances, compute_neighbours, pad_board, to_padded_index
from aco.snake.game import Game
from aco.snake.kernels import classic as kernel
from aco.snake.search import (
    HISTORY_COLUMNS,
    MAX_ANTS,
    MAX_ITERATIONS,
    MAX_TRACED_ANTS,
    AntPlayer,
    FirstMove,
    Search,
    Trace,
    Tracks,
    Validated,
)

MAX_ANTS_PER_CALL = 10_000  # Ctrl-C takes effect only between kernel calls


@dataclass(eq=False)
class Classic(AntPlayer):
    """The classic player, which runs a colony from the head to the food before every move.

    Call it with a `Game` to get a move; `search` then holds that run. An ant moves to a free cell
    with weight τ^α · η^β. If it reaches the food, its reward is d = `reward` / cells on its route.
    The player takes the safe move with the highest score: η, plus the rewards and bonuses of the
    ants that began with that move. Every parameter can be assigned during a game.

    Parameters
    ----------
    alpha, beta : float, default 1.5 and 2
        The exponents in a cell's weight; from 0 to 1,000.
    rho : float, default 0.3
        The evaporation rate: after each iteration, τ ← max((1 − ρ)·τ, `floor`).
    ants : int, default 30
        The number of ants in each iteration, up to 10,000.
    iterations : int, default 50
        The number of iterations before each move, up to 1,000.
    tau0 : float, default 1
        Each cell's pheromone at the start of a game. Pheromone persists between moves.
    floor : float, default 0.1
        The lower pheromone limit, τ_min.
    food_weight, tail_weight : float, default 2 and 0.5
        η = food_weight / (distance to the food + 1) + tail_weight / (distance to the tail + 1),
        with Manhattan distances.
    reward : float, default 100
        The numerator of d.
    bonus : float, default 0.1
        An ant that reaches the food adds d + `bonus` to the score of its first move.
    deposit : float, default 0.1
        It also deposits `deposit` · d on each cell of its route, before the next ant starts.

    Raises
    ------
    ValueError
        If a parameter is out of range, whether passed or assigned.
    """

    alpha: Validated[float] = Validated(1.5, check_float, high=MAX_EXPONENT)
    beta: Validated[float] = Validated(2.0, check_float, high=MAX_EXPONENT)
    rho: Validated[float] = Validated(0.3, check_float, high=1)
    ants: Validated[int] = Validated(30, check_int, low=1, high=MAX_ANTS)
    iterations: Validated[int] = Validated(50, check_int, low=1, high=MAX_ITERATIONS)
    tau0: Validated[float] = Validated(1.0, check_float)
    floor: Validated[float] = Validated(0.1, check_float)
    food_weight: Validated[float] = Validated(2.0, check_float)
    tail_weight: Validated[float] = Validated(0.5, check_float)
    reward: Validated[float] = Validated(100.0, check_float)
    bonus: Validated[float] = Validated(0.1, check_float)
    deposit: Validated[float] = Validated(0.1, check_float)
    _game = None  # the game that the pheromone belongs to

    def __call__(self, game: Game) -> str:
        """Run the colony, and return the best safe move, or else the first legal move.

        Parameters
        ----------
        game : Game
            The game to move in. A different game resets the pheromone.

        Returns
        -------
        str
            "left", "right", "up" or "down".
        """
        shape = game.shape
        eta = self.food_weight / (compute_distances(shape, game.foods[-1]) + 1) + MIN_WEIGHT
        eta += self.tail_weight / (compute_distances(shape, game.tail) + 1)
        board = kernel.BoardState(
            head=to_padded_index(shape, game.head),
            food=to_padded_index(shape, game.foods[-1]),
            padded_width=shape[1] + 2,
            is_free=pad_board(1.0 - game.occupied, 0),
            eta=eta,
            scores=eta.copy(),
            arrivals=np.zeros(len(eta), np.int64),
        )
        if game is not self._game:
            self._game = game
            self._rng = create_rng_state(game.seed, stream=1)
            self._tau = np.full(len(eta), self.tau0)
        history, trace = self._run_colony(board, shape)

        scores = {
            move: float(board.scores[to_padded_index(shape, game.ahead(move))])
            for move in game.legal_moves()
        }
        safe = tuple(move for move in scores if _is_tail_reachable(game, move, board.is_free == 0))
        heat = self._tau.reshape(-1, board.padded_width)[1:-1, 1:-1].astype(np.float32)
        self.search = Search(
            step=game.steps, heat=heat, rows=history, scores=scores, safe=safe, trace=trace
        )
        return self.search.select_move()

    def _run_colony(
        self, board: kernel.BoardState, shape: tuple[int, int]
    ) -> tuple[FloatArray, Trace | None]:
        """Update the pheromone and `board.scores`. Return the history's rows, and any trace."""
        # If the food is unreachable, no ant would deposit, so only evaporation is needed.
        neighbours = compute_neighbours(shape)
        has_route = is_reachable(neighbours, board.head, board.food, board.is_free == 0)
        ant_count = self.ants if has_route else 0
        values = {name: getattr(self, name) for name in kernel.ClassicParameters._fields}
        parameters = kernel.ClassicParameters(**values)
        history = np.empty((self.iterations, len(HISTORY_COLUMNS)))
        initial_tau = self._tau.copy()
        tracks = np.zeros((2, MAX_TRACED_ANTS if self.is_tracing else 0, len(self._tau)), np.uint16)
        if self.is_tracing:  # run the first iteration on copies, so that tracing changes no result
            board_copy = board._replace(scores=board.scores.copy(), arrivals=board.arrivals.copy())
            kernel.run_iterations(
                board_copy,
                self._tau.copy(),
                self._rng.copy(),
                parameters,
                ant_count,
                history[:1],
                tracks[0],
            )
        batch_size = MAX_ANTS_PER_CALL // self.ants
        for start in range(0, len(history), batch_size):
            batch = history[start : start + batch_size]
            kernel.run_iterations(
                board, self._tau, self._rng, parameters, ant_count, batch, tracks[1]
            )
        history[:, kernel.ITERATION] = np.arange(len(history)) + 1
        history[:, kernel.BEST] = np.minimum.accumulate(history[:, kernel.ITERATION_BEST])
        return history, self._make_trace(board, initial_tau, tracks) if self.is_tracing else None

    def _make_trace(
        self, board: kernel.BoardState, initial_tau: FloatArray, tracks: IntArray
    ) -> Trace:
        """Return the `tracks` of the first and last iterations, and the moves from the head."""
        offsets = {move: row * board.padded_width + column for move, (row, column) in MOVES.items()}
        moves = [move for move in MOVES if board.is_free[board.head + offsets[move]]]
        nodes = np.array([board.head + offsets[move] for move in moves], int)
        tau = initial_tau[nodes]
        eta = board.eta[nodes]
        log_weights = self.alpha * np.log(tau.clip(MIN_WEIGHT)) + self.beta * np.log(eta)
        probabilities = np.exp(log_weights - np.logaddexp.reduce(log_weights))
        first_moves = map(FirstMove, tau, eta, probabilities, board.arrivals[nodes])
        return Trace(
            first_tracks=_decode_tracks(tracks[0], board.padded_width),
            last_tracks=_decode_tracks(tracks[1], board.padded_width),
            first_moves=dict(zip(moves, first_moves, strict=True)),
            candidates={},
        )


def _decode_tracks(tracks: IntArray, padded_width: int) -> Tracks:
    """Convert rows of padded indices, each terminated by a 0, to flat cell indices."""
    is_used = np.logical_and.accumulate(tracks > 0, axis=1)
    rows, columns = np.divmod(tracks[is_used], padded_width)
    cells = (rows - 1) * (padded_width - 2) + columns - 1
    return Tracks(cells=cells, lengths=is_used[is_used[:, 0]].sum(axis=1))


def is_safe(game: Game, move: str) -> bool:
    """Return whether a move is legal, and the tail is reachable after it.

    Parameters
    ----------
    game : Game
        The current position.
    move : {"left", "right", "up", "down"}
        The move to test.

    Returns
    -------
    bool
        True if a flood fill from the move's cell reaches the cell where the tail is now.

    Raises
    ------
    ValueError
        If `move` is not one of the four moves.
    """
    is_blocked = pad_board(game.occupied, True)
    return game.is_free(game.ahead(move)) and _is_tail_reachable(game, move, is_blocked)


def _is_tail_reachable(game: Game, move: str, is_blocked: BoolArray) -> bool:
    """Flood fill from the move's cell. This overwrites `is_blocked`."""
    head = to_padded_index(game.shape, game.ahead(move))
    tail = to_padded_index(game.shape, game.tail)
    return is_reachable(compute_neighbours(game.shape), head, tail, is_blocked)
