"""The planner: a colony chooses the route to each food from those that keep the game winnable."""

# ruff: noqa: RUF009 (Validated is a descriptor, not a default value)

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from aco.core.colony import Colony
from aco.core.generation import Generation
from aco.core.kernels.selection import TransitionParameters
from aco.core.problem import Problem, SolutionBatch, SolutionBuilder, SolutionEstimate
from aco.core.types import FloatArray, IntArray, Schedule
from aco.core.validation import check_float, check_int
from aco.rules import MaxMin, Rule, UpdateFunction
from aco.snake.board import MOVES, Cell, compute_distances, get_move, pad_board, to_padded_index
from aco.snake.game import Game
from aco.snake.kernels import planner as kernel
from aco.snake.kernels.streets import CROSS
from aco.snake.search import (
    HISTORY_COLUMNS,
    MAX_ANTS,
    MAX_ITERATIONS,
    MAX_TRACED_ANTS,
    AntPlayer,
    Candidate,
    Search,
    Trace,
    Tracks,
    Validated,
)
from aco.snake.streets import streets

DEFAULTS = {"alpha": 1.0, "beta": 2.0, "rho": 0.3, "ants": 32, "iterations": 30}
COLONY_PARAMETERS = ("rule", "alpha", "beta", "rho", "q0", "xi", "tau0", "ants", "iterations")
MAX_FORESIGHT = 1000
MAX_SLACK = 1000
RESERVE_LABEL = "reserve, no ant"  # in `Trace.candidates`
MAX_ANTS_PER_CALL = 500  # Ctrl-C takes effect only between kernel calls


class Meal(Problem):
    """The problem of routing the snake to its current food so that the game stays winnable.

    Pass it to `aco.solve`. The defaults are α = 1, β = 2, ρ = 0.3, 32 ants and 30 iterations,
    under ``MaxMin(floor=0.1, best_every=1)``. The pheromone has the shape (rows, columns, 2): a
    cell's passing move, then its crossing move; see `aco.snake.streets`.

    Parameters
    ----------
    game : Game
        A new game, or one that a `Planner` has played, immediately after it ate.
    foresight : float, default 1
        A route's cost is its steps plus `foresight` × the roughness of the board after it, which
        measures how fragmented the free cells are. From 0 to 1,000.
    slack : int, default 8
        An ant stops if it cannot eat within this many steps more than the best known route.
        From 0 to 1,000.

    Attributes
    ----------
    reserve : SolutionBatch
        The fallback route: a greedy, always feasible solution that no ant constructs.

    Raises
    ------
    ValueError
        If a parameter is out of range, the game is over, or the planner cannot continue its body.
    """

    name = "meal"
    rule = MaxMin(floor=0.1, best_every=1)

    def __init__(self, game: Game, foresight: float = 1.0, slack: int = 8) -> None:
        self.node_count = game.cells
        self.shape = (*game.shape, 2)
        self.slack = check_int("slack", slack, 0, MAX_SLACK)
        column_count = game.shape[1]
        body = np.array([row * column_count + column for row, column in game.body])
        food = game.foods[-1]
        self.state = kernel.MealState(
            streets=streets(*game.shape),
            food_distances=compute_distances(game.shape, food),
            padded_width=column_count + 2,
            head=int(body[-1]),
            food=food[0] * column_count + food[1],
            length=game.length,
            follow_tail=game.follow_tail,
            foresight=check_float("foresight", foresight, 0, MAX_FORESIGHT),
        )
        unvisited = np.full(game.shape, kernel.UNVISITED, np.int16)
        entry_times = pad_board(unvisited, kernel.PADDING_TIME)
        entry_times[to_padded_index(game.shape, game.tail)] = 0
        self.visits = np.full((3, len(entry_times)), kernel.UNVISITED, np.int16)
        self.visits[kernel.ENTRY_TIME] = entry_times
        if game.over or not kernel.record_body(self.state, self.visits, body):
            raise ValueError(
                "game must be a new game, or one that the planner has played up to a food, "
                f"not {game!r}"
            )
        route = np.empty(game.cells + 1, np.int32)
        step_count, cost = kernel.construct_fallback_route(self.state, self.visits.copy(), route)
        self.solution_estimate = SolutionEstimate(steps=step_count, cost=cost)
        self.reserve = SolutionBatch.from_nodes(self, route[: step_count + 1], cost)

    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve`, which are the same under every rule."""
        return DEFAULTS

    def make_builder(self, ant_count: int) -> SolutionBuilder:
        """Return the solution builder for a new run."""
        return MealSolutionBuilder(self)

    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return the number of the move that leaves each entry of `nodes`, or -1."""
        moves = 2 * nodes
        is_crossing = self.state.streets.target[moves[:-1] + CROSS] == nodes[1:]
        moves[:-1] += is_crossing
        moves[offsets[1:] - 1] = -1
        return moves

    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return the cell and the number of every move that exists."""
        moves = np.flatnonzero(self.state.streets.target >= 0)
        return moves // 2, moves

    def decode_route(self, nodes: IntArray) -> list[Cell]:
        """Convert cell numbers to (row, column) cells."""
        return [divmod(cell, self.shape[1]) for cell in nodes.tolist()]

    def select_solution(self, solution: SolutionBatch | None) -> SolutionBatch:
        """Return `solution` if it costs strictly less than `reserve`, and otherwise `reserve`."""
        return solution if solution and solution.costs[0] < self.reserve.costs[0] else self.reserve


class MealSolutionBuilder(SolutionBuilder):
    """Solution construction for a `Meal`."""

    def __init__(self, meal: Meal) -> None:
        self._meal = meal

    def begin_iteration(
        self, transition: TransitionParameters, best_so_far: SolutionBatch | None
    ) -> None:
        """Limit routes to `slack` steps more than the best known route."""
        best_step_count = len(self._meal.select_solution(best_so_far).nodes) - 1
        self._max_steps = min(best_step_count + self._meal.slack, self._meal.node_count)
        self._transition = transition

    def construct_solutions(self, max_count: int) -> SolutionBatch:
        """Construct up to `max_count` routes to the food."""
        meal = self._meal
        count = min(max_count, MAX_ANTS_PER_CALL)
        nodes = np.empty(count * (self._max_steps + 1), np.int32)
        offsets = np.zeros(count + 1, np.int64)
        costs = np.empty(count)
        kernel.construct_routes(
            meal.state, meal.visits, self._transition, self._max_steps, nodes, offsets, costs
        )
        return SolutionBatch(problem=meal, nodes=nodes[: offsets[-1]], offsets=offsets, costs=costs)


@dataclass(eq=False)
class Planner(AntPlayer):
    """The planner, which runs a colony on a `Meal` for each food and plays the best route.

    Call it with a `Game` to get a move; `search` then holds its latest run. The parameters change
    how many steps it needs to win, and never whether it wins.

    Parameters
    ----------
    alpha, beta : float or callable, default 1 and 2
        The exponents in a move's weight, τ^α · η^β. Like `rho` and `q0`, each can be a function of
        the iteration number, which restarts from 1 at each food.
    rho : float or callable, default 0.3
        The evaporation rate ρ.
    ants : int, default 32
        The number of ants in each iteration, up to 10,000.
    iterations : int, default 30
        The maximum number of iterations for each food, up to 1,000.
    rule : str, Rule or callable, default MaxMin(floor=0.1, best_every=1)
        The pheromone update, as in `aco.solve`.
    foresight : float, default 1
        The weight of the board's roughness in a route's cost; see `Meal`.
    slack : int, default 8
        The number of steps by which an ant's route may exceed the best known route.
    stale : int, default 4
        A run stops after this many consecutive iterations without improvement, up to 1,000.
    q0 : float or callable, optional
        The probability of the greedy move. The default is 0.9 under "acs", and otherwise 0.
    xi : float, optional
        The rate ξ of the local update. The default is 0.1 under "acs", and otherwise 0.
    tau0 : float or ndarray, optional
        The initial pheromone: a number, or an array of shape (rows, columns, 2). By default the
        rule computes it.

    Raises
    ------
    ValueError
        If a parameter is out of range. Those of `aco.solve` are validated at the first move.

    References
    ----------
    The "cell tree" idea of Twan van Laarhoven's twanvl/snake keeps the game winnable.
    """

    alpha: Schedule = DEFAULTS["alpha"]
    beta: Schedule = DEFAULTS["beta"]
    rho: Schedule = DEFAULTS["rho"]
    ants: Validated[int] = Validated(int(DEFAULTS["ants"]), check_int, low=1, high=MAX_ANTS)
    iterations: Validated[int] = Validated(
        int(DEFAULTS["iterations"]), check_int, low=1, high=MAX_ITERATIONS
    )
    rule: str | UpdateFunction = Meal.rule
    foresight: Validated[float] = Validated(1.0, check_float, high=MAX_FORESIGHT)
    slack: Validated[int] = Validated(8, check_int, high=MAX_SLACK)
    stale: Validated[int] = Validated(4, check_int, low=1, high=MAX_ITERATIONS)
    q0: Schedule | None = None
    xi: float | None = None
    tau0: float | FloatArray | None = None
    # The planned moves, by (game, step, head).
    _plan: dict[tuple[Game, int, Cell], str] = field(default_factory=dict, init=False, repr=False)

    def __call__(self, game: Game) -> str:
        """Return the next planned move, after running the colony if there is none.

        Parameters
        ----------
        game : Game
            A new game, or one that a planner has played so far.

        Returns
        -------
        str
            "left", "right", "up" or "down".

        Raises
        ------
        ValueError
            If the game is over, or the planner cannot continue its body.
        """
        if (game, game.steps, game.head) not in self._plan:
            self.search = self._run_colony(game)
            self._plan = {
                (game, step, source): get_move(source, target)
                for step, (source, target) in enumerate(pairwise(self.search.route), game.steps)
            }
        return self._plan[game, game.steps, game.head]

    def _run_colony(self, game: Game) -> Search:
        meal = Meal(game, self.foresight, self.slack)
        parameters = {name: getattr(self, name) for name in COLONY_PARAMETERS}
        colony = Colony(meal, seed=game.seed * game.cells + game.score, **parameters)
        first_generation = generation = colony.step()
        while generation.stale < self.stale and not colony.finished:
            generation = colony.step()
        solution = meal.select_solution(colony.champion)
        route = meal.decode_route(solution.nodes)
        if game.length == game.cells - 1 and game.foods[-1] in map(game.ahead, MOVES):
            route = [game.head, game.foods[-1]]  # the winning move need not follow the streets
        elif solution is not meal.reserve:
            game.ant_routes += 1
        history = np.array([row[: len(HISTORY_COLUMNS)] for row in colony.result().rows])
        heat = np.maximum(*colony.pheromone.T, dtype=np.float32).T  # over a cell's two moves
        trace = _make_trace(meal, first_generation, generation, route) if self.is_tracing else None
        return Search(step=game.steps, heat=heat, rows=history, route=route, trace=trace)


def _make_trace(meal: Meal, first: Generation, last: Generation, route: list[Cell]) -> Trace:
    """Return the tracks of a run's `first` and `last` iterations, and the candidate routes."""
    selected = meal.select_solution(last.champion)
    is_selected_played = meal.decode_route(selected.nodes) == route

    def make_candidate(solution: SolutionBatch | None, is_eligible: bool) -> Candidate | None:
        if solution is None:
            return None
        is_played = is_eligible and is_selected_played and solution is selected
        return Candidate(len(solution.nodes) - 1, float(solution.costs[0]), is_played)

    return Trace(
        first_tracks=_sample_tracks(first.walks),
        last_tracks=_sample_tracks(last.walks),
        first_moves={},
        candidates={
            RESERVE_LABEL: make_candidate(meal.reserve, True),
            "best of iteration 1": make_candidate(first.champion, False),
            "best of all ants": make_candidate(last.champion, True),
        },
    )


def _sample_tracks(solutions: SolutionBatch) -> Tracks:
    offsets = solutions.offsets[: MAX_TRACED_ANTS + 1]
    return Tracks(cells=solutions.nodes[: offsets[-1]].astype(np.uint16), lengths=np.diff(offsets))
