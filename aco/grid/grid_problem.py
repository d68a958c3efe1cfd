"""The shortest-path problem on a grid."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from aco.core.kernels.flood_fill import is_reachable
from aco.core.problem import Problem, SolutionBatch, SolutionEstimate
from aco.core.transition import tabulate_probabilities
from aco.core.types import BoolArray, FloatArray, IntArray
from aco.core.validation import check_bool, check_choice, check_cost, check_float, check_pheromone
from aco.grid.connectivity import build_graph, find_blocked_cells, get_feasible_moves
from aco.grid.construction import GridSolutionBuilder
from aco.grid.exact_solver import find_shortest_route
from aco.grid.heuristic_table import build_heuristic_table
from aco.grid.heuristics import Heuristic, compute_octile_distance
from aco.grid.io.loading import convert_to_map
from aco.grid.kernels.construction import get_heuristic_state
from aco.grid.kernels.graph import compute_route_cost, fill_pheromone_indices
from aco.grid.local_search import CustomCostLnsBuilder, LnsBuilder
from aco.grid.map import Cell, Map
from aco.grid.options import LNS_SWITCHES, PRESETS, CostFunction, GridOptions
from aco.rules import AntSystem, MaxMin, Rule

if TYPE_CHECKING:
    import pandas as pd

LARGE_NODE_COUNT = 100_000
LNS_FLOOR = 0.004  # τ_min / τ_max
# τ0 = τ_min and every ant deposits, so pheromone marks all good segments and not only one route.
LNS_RULE = MaxMin(floor=LNS_FLOOR, all_ants=True)


class GridProblem(Problem):
    """The search for a minimum-cost route between two cells of a map.

    Pheromone lies on the undirected edges between open cells. ``aco.grid.problem`` is this class.

    Parameters
    ----------
    world : Map, array_like, str or path
        A map, a 2-D array that is true at walls, or a name or path for `aco.grid.load`.
    start, goal : (int, int), optional
        The (row, column) of the nest and of the food. The default is the map's.
    preset : {"best", "classroom", "classic"}, default "best"
        The algorithm. It sets the defaults of `heuristic`, of the switches from `step_back` to
        `scouts`, and of `aco.solve`. All three use α = 1 and 50 ants.

        - "classic" is Ant System with τ0 = 1, the "inverse_distance" heuristic and no switch
          enabled: β = 8, ρ = 0.3, 60 iterations.
        - "classroom" is MAX–MIN Ant System with the "detour" heuristic, `step_back`, `cut_loops`
          and `bounded`: β = 1, ρ = 0.2, 150 iterations.
        - "best" is a large-neighbourhood search (LNS) with ants as its repair operator, the
          "detour" heuristic and every switch enabled: β = 2.5, ρ = 0.2, 50 iterations (60 from
          100,000 open cells, 150 with `cost`). Its rule, ``MaxMin(floor=0.004, all_ants=True)``,
          is not standard MAX–MIN. The LNS does most of the work: α = 0 is usually as good.
    terrain : array_like, optional
        The cost of each cell, from 1e-9 to 1e9. A move costs its length times the mean of its two
        cells. The default is the map's, or else 1.
    moves : {8, 4}, default 8
        The number of neighbours of a cell.
    diagonal : float, default √2
        The length of a diagonal move, from 1 to 2.
    cut_corners : bool, default False
        Whether a diagonal move may pass the corner of a wall.
    radius : float, default 0
        The robot's radius. No cell of a route has its centre within this distance of a wall's.
    heuristic : {"detour", "inverse_distance"} or callable, optional
        η, by name or as a function ``(here, there, goal)`` like those in `aco.grid.heuristics`.
        Any but "detour" disables `excursions` and `scouts`.
    cost : callable, optional
        A custom cost, from 0 to inf, of a route given as an array of (row, column) rows.
    trace : bool, default False
        Whether to record each ant's moves, backtracking included, in ``generation.walks.tracks``.
    step_back : bool, optional
        Backtracking: an ant retreats from a dead end, which stays on its tabu list.
    cut_loops : bool, optional
        Loop elimination: where a route is adjacent to itself, the part in between is removed.
    bounded : bool, optional
        Whether the default rule is MAX–MIN, with bounds τ_min and τ_max, or Ant System.
    pull_taut : bool, optional
        Path smoothing: segments are replaced by paths with no detour, where those are feasible.
    splice : bool, optional
        Between cells that a route shares with the best-so-far, the cheaper segment is kept.
    excursions : bool, optional
        Destroy and repair: an ant rebuilds one segment of the best-so-far route.
    scouts : bool, optional
        Refinement: shorter repairs improve a new segment before it is evaluated.

    Attributes
    ----------
    world : Map
        The map, with `start`, `goal` and `terrain` applied.
    blocked : ndarray of bool
        The cells that no route can use, with the map's shape.
    cells : ndarray of shape (node_count, 2)
        The (row, column) of each node.

    Raises
    ------
    ValueError
        If an argument is invalid, or `goal` cannot be reached from `start`.

    References
    ----------
    M. Dorigo, V. Maniezzo and A. Colorni, "Ant System: optimization by a colony of cooperating
    agents", 1996.

    T. Stützle and H. H. Hoos, "MAX–MIN Ant System", 2000.
    """

    def __init__(
        self,
        world: Map | BoolArray | IntArray | FloatArray | str | PathLike[str],
        start: Cell | None = None,
        goal: Cell | None = None,
        preset: str = "best",
        *,
        terrain: ArrayLike | None = None,
        moves: int = 8,
        diagonal: float = 2**0.5,
        cut_corners: bool = False,
        radius: float = 0.0,
        heuristic: str | Heuristic | None = None,
        cost: CostFunction | None = None,
        trace: bool = False,
        step_back: bool | None = None,
        cut_loops: bool | None = None,
        bounded: bool | None = None,
        pull_taut: bool | None = None,
        splice: bool | None = None,
        excursions: bool | None = None,
        scouts: bool | None = None,
    ) -> None:
        self.preset = check_choice("preset", preset, PRESETS)
        self._options = GridOptions(
            preset=self.preset,
            moves=moves,
            diagonal=diagonal,
            cut_corners=cut_corners,
            radius=radius,
            heuristic=heuristic,
            cost=cost,
            trace=trace,
            step_back=step_back,
            cut_loops=cut_loops,
            bounded=bounded,
            pull_taut=pull_taut,
            splice=splice,
            excursions=excursions,
            scouts=scouts,
        )
        self.cost = cost
        self.trace = check_bool("trace", trace)
        self.radius = check_float("radius", radius)
        self.cut_corners = check_bool("cut_corners", cut_corners)
        diagonal = check_float("diagonal", diagonal, 1, 2)
        self.heuristic = self._options.resolve_heuristic()
        self.switches = self._options.resolve_switches()
        max_min_rule = LNS_RULE if self.switches["excursions"] else MaxMin()
        self.rule = max_min_rule if self.switches["bounded"] else AntSystem()

        self.world = convert_to_map(world, start=start, goal=goal, terrain=terrain)
        if self.world.start is None or self.world.goal is None:
            missing = "start" if self.world.start is None else "goal"
            raise ValueError(f"this map marks no {missing}: pass {missing}=(row, column)")
        self.name = self.world.name
        self.start = self.world.start
        self.goal = self.world.goal

        self.blocked = find_blocked_cells(self.world, self.start, self.goal, self.radius)
        self.graph = build_graph(self.world, ~self.blocked, int(moves), diagonal, self.cut_corners)
        self.cells = self.graph.cells
        self.node_count = len(self.cells)
        self.shape = (4 * self.node_count,)
        self.endpoints = tuple(self.find_nodes([self.start, self.goal]).tolist())
        self._check_reachable()

        has_terrain = self.world.terrain is not None
        self.heuristic_table = build_heuristic_table(
            self.graph, self.heuristic, self.goal, has_terrain
        )
        distance = float(compute_octile_distance(np.subtract(self.goal, self.start), 2**0.5))
        length = max(distance, 1)
        self.solution_estimate = SolutionEstimate(
            steps=round(length), cost=length * float(self.graph.terrain.mean())
        )

    def _check_reachable(self) -> None:
        source, target = self.endpoints
        if not is_reachable(self.graph.neighbours, source, target, np.zeros(self.node_count, bool)):
            condition = f" at radius={self.radius:g}" if self.radius else ""
            raise ValueError(
                f"goal {self.goal} cannot be reached from start {self.start}: "
                f"walls block every route{condition}"
            )

    @property
    def algorithm(self) -> str:
        """The method that does the optimizing: "ACO" or "large-neighbourhood search"."""
        return "large-neighbourhood search" if self.switches["excursions"] else super().algorithm

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that are not part of the map, by name. None is the preset's default."""
        return dict(vars(self._options))

    def replace(self, **changes: Any) -> GridProblem:
        """Return a copy of this problem with some arguments changed.

        Parameters
        ----------
        **changes
            `walls`, or any argument of `aco.grid.problem` except `world`.

        Returns
        -------
        GridProblem
            A new problem. This one is unchanged.
        """
        map_fields = changes.keys() & {"walls", "terrain", "start", "goal"}
        world = self.world.replace(**{name: changes.pop(name) for name in map_fields})
        return GridProblem(world, **self.options | changes)

    # Routes

    def find_nodes(self, cells: ArrayLike) -> IntArray:
        """Return the node at each (row, column), or -1 where there is none."""
        # Nodes are in row-major order, so a binary search needs no table the size of the map.
        cell_dtype = np.dtype([("row", np.int32), ("column", np.int32)])
        queries = np.ascontiguousarray(cells, np.int32).reshape(-1, 2)
        indices = self.cells.view(cell_dtype).ravel().searchsorted(queries.view(cell_dtype).ravel())
        nodes = indices.clip(max=self.node_count - 1).astype(np.int32)
        return np.where((self.cells[nodes] == queries).all(axis=1), nodes, np.int32(-1))

    def is_feasible_path(self, nodes: IntArray) -> bool:
        """Return whether every node exists and is one feasible move from the previous node."""
        sources = nodes[:-1]
        targets = nodes[1:]
        is_adjacent = (self.graph.neighbours[sources] == targets[:, None]).any(axis=1)
        return bool((nodes >= 0).all() and is_adjacent.all() and (sources != targets).all())

    def decode_route(self, nodes: IntArray) -> list[Cell]:
        """Convert nodes to (row, column) cells."""
        return list(zip(*self.cells[nodes].T.tolist(), strict=True))

    def compute_cost(self, nodes: IntArray) -> float:
        """Return the cost of a feasible path, under the custom cost if there is one."""
        if self.cost is None:
            return compute_route_cost(self.graph, nodes)
        return check_cost(self.cost(self.cells[nodes].astype(int)))

    def evaluate(self, route: Iterable[Cell]) -> float:
        """Return the cost of a route.

        Parameters
        ----------
        route : iterable of (int, int)
            The (row, column) of each cell, from `start` to `goal`.

        Returns
        -------
        float
            The cost; inf unless the route leads from `start` to `goal` by feasible moves.

        Raises
        ------
        ValueError
            If the entries of `route` are not pairs.
        """
        cells = np.array(list(route))
        if cells.size and cells.shape[1:] != (2,):
            raise ValueError(f"route must be (row, column) pairs, not of shape {cells.shape}")
        if not cells.size or (cells != cells.astype(np.int32)).any():
            return np.inf
        nodes = self.find_nodes(cells)
        is_feasible = (nodes[0], nodes[-1]) == self.endpoints and self.is_feasible_path(nodes)
        return self.compute_cost(nodes) if is_feasible else np.inf

    @cached_property
    def _shortest_route(self) -> IntArray:
        return find_shortest_route(self.graph, *self.endpoints)

    @property
    def optimal_route(self) -> list[Cell]:
        """An optimal route, by Dijkstra's algorithm. With a custom `cost`, it raises ValueError."""
        if self.cost:
            raise ValueError(
                "optimal_route is unknown under a custom cost; for the shortest route, use "
                "problem.replace(cost=None).optimal_route"
            )
        return self.decode_route(self._shortest_route)

    @property
    def optimum(self) -> float | None:
        """The optimal cost, by Dijkstra's algorithm; None with a custom `cost`."""
        return None if self.cost else compute_route_cost(self.graph, self._shortest_route)

    # Inspection

    def choices(
        self, tau: FloatArray, cell: Cell, alpha: float, beta: float, visited: Iterable[Cell] = ()
    ) -> pd.DataFrame:
        """Return the transition probabilities of an ant at `cell` that is heading for the goal.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.
        cell : (int, int)
            The ant's (row, column).
        alpha, beta : float
            The exponents of τ and η.
        visited : iterable of (int, int), default ()
            The tabu list. Its last cell, if adjacent to `cell`, is the heuristic's `before`.

        Returns
        -------
        DataFrame
            A row for each feasible move, with columns row, column, tau, eta, weight (τ^α · η^β)
            and probability.

        Raises
        ------
        ValueError
            If `cell` is outside the map or blocked, or `tau` is not this problem's pheromone.
        """
        cell = self.world.check_open_cell("cell", cell)
        path = self.find_nodes([*visited, cell])
        node = path[-1]
        if node < 0:
            raise ValueError(f"cell {cell} is blocked in this problem, so it has no pheromone")
        previous_node = path[-2] if len(path) > 1 and self.is_feasible_path(path[-2:]) else node
        moves = np.flatnonzero(~np.isin(self.graph.neighbours[node], path))
        next_nodes = self.graph.neighbours[node, moves]

        table = self.heuristic_table
        state = get_heuristic_state(self.graph, table.indexing, previous_node, node, self.goal)
        log_eta = table.log_eta[state, moves]
        if len(table.terrain):
            log_eta -= np.log(table.terrain[next_nodes])
        pheromone_indices = self._get_move_indices(node, moves)
        tau = check_pheromone("tau", tau, self.shape)[pheromone_indices]
        rows, columns = self.cells[next_nodes].T
        return tabulate_probabilities({"row": rows, "column": columns}, tau, log_eta, alpha, beta)

    def heat(self, tau: FloatArray) -> FloatArray:
        """Return a pheromone heat map: the maximum τ over the edges of each cell.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.

        Returns
        -------
        ndarray
            An array with the map's shape; NaN at blocked cells.
        """
        forward_tau = np.where(get_feasible_moves(self.graph)[:, :4], tau.reshape(-1, 4), 0)
        reverse_tau = forward_tau[self.graph.neighbours[:, 4:], np.arange(4)]
        heat_map = np.full(self.world.shape, np.nan)
        heat_map[~self.blocked] = np.maximum(forward_tau, reverse_tau).max(axis=1)
        return heat_map

    # The interface to a colony

    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve`, which depend on the switches."""
        defaults: dict[str, float] = {"ants": 50, "rho": 0.2, "iterations": 150}
        if isinstance(rule, AntSystem):
            defaults["tau0"] = 1
        if not self.switches["excursions"]:
            defaults["beta"] = 8 if self.heuristic == "inverse_distance" else 1
            if not self.switches["bounded"]:
                defaults.update(iterations=60, rho=0.3)
            return defaults
        defaults["beta"] = 2.5
        if isinstance(rule, MaxMin) and rule.all_ants:
            defaults["tau0"] = rule.floor or LNS_FLOOR
        if not self.cost:
            iterations_with_scouts = 50 if self.node_count < LARGE_NODE_COUNT else 60
            defaults["iterations"] = iterations_with_scouts if self.switches["scouts"] else 100
        return defaults

    def make_builder(self, ant_count: int) -> GridSolutionBuilder:
        """Return the solution builder for a new run."""
        if not any(self.switches[name] for name in LNS_SWITCHES):
            return GridSolutionBuilder(self, ant_count)
        return CustomCostLnsBuilder(self) if self.cost else LnsBuilder(self, ant_count)

    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return the pheromone index of the move that leaves each entry of `nodes`, or -1."""
        pheromone_indices = np.empty_like(nodes)
        fill_pheromone_indices(self.cells, nodes, offsets, pheromone_indices)
        return pheromone_indices

    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return the node and the pheromone index of every feasible move."""
        nodes, moves = np.nonzero(get_feasible_moves(self.graph))
        return nodes, self._get_move_indices(nodes, moves)

    def _get_move_indices(self, nodes: IntArray, moves: IntArray) -> IntArray:
        """Return each move's pheromone index. A node owns the edges of its first four moves."""
        return 4 * np.where(moves < 4, nodes, self.graph.neighbours[nodes, moves]) + moves % 4

    def make_initial_pheromone(self, tau0: FloatArray | Callable[..., object]) -> FloatArray:
        """Return τ0. A function of (here, there, goal) is averaged over an edge's directions."""
        if not callable(tau0):
            return super().make_initial_pheromone(tau0)
        nodes, moves = np.nonzero(get_feasible_moves(self.graph)[:, :4])
        endpoints = self.cells[[nodes, self.graph.neighbours[nodes, moves]]].astype(int)
        sources = endpoints.reshape(-1, 2)
        targets = endpoints[::-1].reshape(-1, 2)
        move_tau = np.asarray(tau0(sources, targets, np.array(self.goal)), float)
        if move_tau.shape not in ((), (len(sources),)) or not (move_tau >= 0).all():
            raise ValueError(
                f"tau0 must return one number, at least 0, for each of {len(sources)} moves"
            )
        edge_tau = np.broadcast_to(move_tau, len(sources)).reshape(2, -1).mean(axis=0)
        tau = np.full((self.node_count, 4), edge_tau.min() if len(edge_tau) else 1.0)
        tau[nodes, moves] = edge_tau
        return tau.ravel()

    def transfer_pheromone(
        self, previous: Problem, tau: FloatArray, best_so_far: SolutionBatch | None
    ) -> tuple[FloatArray, SolutionBatch | None]:
        """Map `tau`, and `best_so_far` if it is still feasible, from `previous` to this problem."""
        if not isinstance(previous, GridProblem) or previous.world.shape != self.world.shape:
            raise ValueError(
                "a running colony can only move to a map of the same shape; "
                f"the new map has shape {self.world.shape}"
            )
        previous_nodes = previous.find_nodes(self.cells)
        is_known = previous_nodes[:, None] >= 0
        # No ant has visited a newly opened cell, so its edges get the minimum τ.
        new_tau = np.where(is_known, tau.reshape(-1, 4)[previous_nodes], tau.min()).ravel()
        route = best_so_far.routes[0] if best_so_far else []
        cost = self.evaluate(route)
        if cost == np.inf:
            return new_tau, None
        return new_tau, SolutionBatch.from_nodes(self, self.find_nodes(route), cost)

    def __repr__(self) -> str:
        return f"<GridProblem {self.name!r}: {self.start} to {self.goal}, {self.preset}>"
