"""The two players without ants, the registry of players, and the game loop."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from aco.core.progress import make_progress_bar
from aco.core.result import MAX_RECORD_BYTES
from aco.core.types import Schedule
from aco.core.validation import check_bool, check_choice
from aco.snake.board import MOVES, get_move
from aco.snake.classic import Classic
from aco.snake.game import Game
from aco.snake.kernels.streets import CROSS
from aco.snake.planner import Planner
from aco.snake.streets import streets

type Player = Callable[[Game], str]


def shortest(game: Game) -> str:
    """Play by breadth-first search: follow a shortest path around the current body to the food.

    Parameters
    ----------
    game : Game
        The game to move in.

    Returns
    -------
    str
        The path's first move or, if there is no path, the first legal move.
    """
    legal_moves = game.legal_moves()
    first_moves = {game.ahead(move): move for move in legal_moves}
    queue = deque(first_moves)
    while queue:
        cell = queue.popleft()
        if cell == game.food:
            return first_moves[cell]
        for move in MOVES:
            neighbour = game.ahead(move, cell)
            if neighbour not in first_moves and game.is_free(neighbour):
                first_moves[neighbour] = first_moves[cell]
                queue.append(neighbour)
    return legal_moves[0] if legal_moves else "left"


def cycle(game: Game) -> str:
    """Play by following one fixed Hamiltonian cycle, wherever the food is.

    Parameters
    ----------
    game : Game
        The game to move in.

    Returns
    -------
    str
        The next move on the cycle.
    """
    graph = streets(*game.shape)
    column_count = game.shape[1]
    cell = game.head[0] * column_count + game.head[1]
    # The only crossing move without a junction enters the corner that an odd board's cycle omits.
    corner = divmod(int(graph.target[2 * cell + CROSS]), column_count)
    if graph.junction[cell] < 0 and corner == game.food:
        return get_move(game.head, corner)
    return get_move(game.head, divmod(int(graph.target[graph.comb[cell]]), column_count))


PLAYERS: dict[str, Player] = {
    "planner": Planner(),
    "classic": Classic(),
    "shortest": shortest,
    "cycle": cycle,
}


def make_player(player: str | Player, **parameters: Any) -> Player:
    """Return `player`, or a copy of an ant player with the `parameters` that are not None."""
    if not callable(player):
        player = PLAYERS[check_choice("player", player, PLAYERS)]
    overrides = {name: value for name, value in parameters.items() if value is not None}
    if isinstance(player, Planner | Classic):
        return replace(player, **overrides)
    if overrides:
        raise TypeError(
            f"this player has no parameter {', '.join(sorted(overrides))}: to sweep players with "
            "different parameters, use methods="
        )
    return player


def play(
    size: int | tuple[int, int] = 15,
    player: str | Player = "planner",
    *,
    seed: int | None = None,
    start_length: int = 3,
    follow_tail: bool = True,
    patience: int = 10,
    alpha: Schedule | None = None,
    beta: Schedule | None = None,
    rho: Schedule | None = None,
    ants: int | None = None,
    iterations: int | None = None,
    record: bool = False,
    progress: bool = True,
    **parameters: object,
) -> Game:
    """Play one game of Snake to its end.

    Parameters
    ----------
    size : int or (int, int), default 15
        The side of a square board, or (rows, columns); each from 4 to 64.
    player : str or callable, default "planner"
        "planner" or "classic", which use ants; "shortest" or "cycle", which do not; or a function
        from the `Game` to "left", "right", "up" or "down".
    seed : int, optional
        The same seed gives the same game. By default one is drawn; see ``game.seed``.
    start_length : int, default 3
        The snake's initial length, from 1 to cells − 2.
    follow_tail : bool, default True
        Whether the head may move into the cell that the tail is leaving.
    patience : int, default 10
        The step limit: the game stalls after `patience` × cells moves without eating.
    alpha, beta : float or callable, optional
        The exponents in a move's weight, τ^α · η^β. The planner's defaults are 1 and 2, and the
        classic player's 1.5 and 2. Only the planner accepts schedules.
    rho : float or callable, optional
        The evaporation rate ρ. The default is 0.3.
    ants, iterations : int, optional
        The size of each colony run, up to 10,000 ants and 1,000 iterations. The planner's defaults
        are 32 and at most 30, and the classic player's 30 and 50.
    record : bool, default False
        Keep each colony run's pheromone and costs in ``game.searches``, up to 2 GiB.
    progress : bool, default True
        Show a progress bar once the game has taken two seconds.
    **parameters
        Any other parameter of `Planner` (such as rule, q0, xi and tau0) or of `Classic`.

    Returns
    -------
    Game
        The finished game, with its `status`, `score` and `steps`.

    Raises
    ------
    TypeError
        If the player has no such parameter.
    ValueError
        If a parameter is out of range, or the player returns an invalid move.

    Examples
    --------
    >>> game = aco.snake.play(size=10, player="planner", seed=0)
    """
    game = Game(
        size, seed=seed, start_length=start_length, follow_tail=follow_tail, patience=patience
    )
    player = make_player(
        player, alpha=alpha, beta=beta, rho=rho, ants=ants, iterations=iterations, **parameters
    )
    with make_progress_bar(game.cells - game.length, "food", progress) as bar:
        for has_eaten in iter_moves(game, player, check_bool("record", record)):
            if has_eaten:
                bar.update()
    return game


def iter_moves(game: Game, player: Player, record: bool) -> Iterator[bool]:
    """Play until the game is over, and after each move yield whether the snake ate."""
    while not game.over:
        previous_step = game.steps
        previous_length = game.length
        game.step(player(game))
        if record and (search := getattr(player, "search", None)) and search.step == previous_step:
            game.searches.append(search)
            if len(game.searches) * (search.heat.nbytes + search.rows.nbytes) > MAX_RECORD_BYTES:
                raise ValueError(
                    f"record=True would exceed the limit of {MAX_RECORD_BYTES:,} bytes: "
                    "use a smaller size"
                )
        yield game.length > previous_length
