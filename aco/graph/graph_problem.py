"""The shortest-path problem on a networkx graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from aco.core.colony import Colony
from aco.core.kernels.reductions import compute_edge_overlap
from aco.core.problem import Problem, SolutionBatch, SolutionEstimate
from aco.core.transition import tabulate_probabilities
from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_choice, check_pheromone
from aco.graph.attributes import compute_detours, read_edges, read_positions
from aco.graph.construction import GraphSolutionBuilder
from aco.graph.kernels.construction import Arcs
from aco.rules import AntSystem, MaxMin, Rule

if TYPE_CHECKING:
    import pandas as pd

PRESET_RULES = {"best": MaxMin(floor=0.01, best_every=10, restart=50), "simple": AntSystem()}
MAX_SPRING_LAYOUT_NODES = 1000  # its time is quadratic


class GraphProblem(Problem):
    """The search for a minimum-weight path between two nodes of a networkx graph.

    Each edge has one pheromone trail, which the two directions of an undirected edge share.
    ``aco.graph.problem`` is this class.

    Parameters
    ----------
    graph : networkx.Graph
        Directed or not, with any node labels. Of parallel edges the lightest is used, and
        self-loops are ignored. A node's position is its attribute `pos`, in 2-D or 3-D, or else
        `x` and `y`, which are degrees if ``graph.graph["crs"]`` is "epsg:4326", as in OSMnx.
    source, target : node
        The labels of the path's first and last node.
    weight : str or None, default "weight"
        The edge attribute to minimize, from 0 to 1e100. Every edge must have it, except that a
        missing "weight" is 1, as in networkx. With None, every edge counts 1.
    preset : {"best", "simple"}, default "best"
        The algorithm, and the defaults of `aco.solve`.

        - "best": an ant never revisits a node, and backtracks from a dead end. η is exp(−detour),
          or 1 without positions. The rule is ``MaxMin(floor=0.01, best_every=10, restart=50)``,
          with α = 1, β = 2.5, 60 ants and 500 iterations. ρ is the rule's default, or at least 0.2.
        - "simple" is S-ACO: η is 1, an ant avoids only the node that it has just left, and its
          loops are eliminated before it deposits. The rule is Ant System with τ0 = 1, α = 1,
          ρ = 0.1, 25 ants and 100 iterations.
    name : str, optional
        The name in tables and titles. The default is the graph's name, or else "graph".

    Attributes
    ----------
    labels : list
        The label of each node, in the graph's order.
    edges : ndarray of shape (edge_count, 2)
        The indices into `labels` of each edge, in the order of the pheromone array.

    Raises
    ------
    TypeError
        If `graph` is not a networkx graph.
    ValueError
        If `source` or `target` is not a node, no path joins them, an edge's weight is missing,
        negative or not finite, or the positions are invalid or incomplete.

    References
    ----------
    M. Dorigo and T. Stützle, Ant Colony Optimization, MIT Press, 2004.

    Examples
    --------
    >>> problem = aco.graph.problem(nx.les_miserables_graph(), "Napoleon", "Gavroche")
    """

    def __init__(
        self,
        graph: nx.Graph,
        source: Hashable,
        target: Hashable,
        weight: Hashable = "weight",
        *,
        preset: str = "best",
        name: str | None = None,
    ) -> None:
        if not isinstance(graph, nx.Graph):
            raise TypeError(f"graph must be a networkx graph, not a {type(graph).__name__}")
        self.preset = check_choice("preset", preset, PRESET_RULES)
        self.rule = PRESET_RULES[self.preset]
        self.name = str(name or graph.name or "graph")
        self.options = {"graph": graph, "source": source, "target": target, "weight": weight}
        self.labels = list(graph)
        self.node_count = len(graph)
        self.node_indices = {label: index for index, label in enumerate(graph)}
        endpoints = self.find_node(source, "source"), self.find_node(target, "target")
        self.edges, weights = read_edges(graph, self.node_indices, weight)
        if not nx.has_path(graph, source, target):
            raise ValueError(f"target {target!r} cannot be reached from source {source!r}")
        self.shape = weights.shape
        self.positions = read_positions(graph)
        self._build_arcs(weights, graph.is_directed(), *endpoints)

    def _build_arcs(self, weights: FloatArray, is_directed: bool, source: int, target: int) -> None:
        """Set `arcs`, and `_arc_keys`, which is tail · node_count + head for each arc."""
        both_ways = np.vstack([self.edges, self.edges[:, ::-1]]) @ [self.node_count, 1]
        self._arc_keys, first_indices = np.unique(
            both_ways[: len(weights)] if is_directed else both_ways, return_index=True
        )
        tails, heads = np.divmod(self._arc_keys, self.node_count)
        edge_indices = first_indices % max(len(weights), 1)
        is_simple = self.preset == "simple"
        log_eta = np.zeros(len(heads))
        if self.positions is not None and len(heads) and not is_simple:
            log_eta -= compute_detours(self.positions, tails, heads, weights[edge_indices], target)
        # An ant always backtracks from a leaf, so skipping leaves changes no path's probability,
        # and a hub's options are not examined again for each of its leaves.
        neighbour_counts = np.bincount(
            np.unique(both_ways) // self.node_count, minlength=self.node_count
        )
        initial_tabu = (neighbour_counts == 1) & (not is_simple)
        initial_tabu[target] = False
        self.arcs = Arcs(
            offsets=tails.searchsorted(np.arange(self.node_count + 1)),
            heads=heads.astype(np.int32),
            pheromone_indices=edge_indices.astype(np.int32),
            weights=weights[edge_indices],
            log_eta=log_eta,
            initial_tabu=initial_tabu,
            source=source,
            target=target,
            allows_loops=is_simple,
        )

    def find_node(self, label: Hashable, parameter_name: str = "node") -> int:
        """Return the index of the node `label`, or raise a ValueError about `parameter_name`."""
        if not isinstance(label, Hashable) or label not in self.node_indices:
            raise ValueError(
                f"{parameter_name} {label!r} is not in the graph, "
                f"whose first nodes are {self.labels[:3]}"
            )
        return self.node_indices[label]

    def replace(self, **changes: Any) -> GraphProblem:
        """Return a problem with some arguments changed. It reads the graph again.

        Parameters
        ----------
        **changes
            Any arguments of `aco.graph.problem`.

        Returns
        -------
        GraphProblem
            A new problem. This one is unchanged.
        """
        return GraphProblem(**self.options | {"preset": self.preset, "name": self.name} | changes)

    def evaluate(self, route: Iterable[Hashable]) -> float:
        """Return the cost of a route.

        Parameters
        ----------
        route : iterable of nodes
            The label of each node, from `source` to `target`.

        Returns
        -------
        float
            The sum of its weights; inf unless it leads from `source` to `target` along edges.
        """
        nodes = np.array([self.node_indices.get(label, -1) for label in route], np.int64)
        keys = nodes[:-1] * self.node_count + nodes[1:]
        has_endpoints = [*nodes[:1], *nodes[-1:]] == [self.arcs.source, self.arcs.target]
        if not has_endpoints or nodes.min() < 0:
            return np.inf
        indices = self._arc_keys.searchsorted(keys)
        if (indices == self._arc_keys.searchsorted(keys, "right")).any():
            return np.inf
        return float(np.append(0, self.arcs.weights[indices]).cumsum()[-1])  # in an ant's order

    @cached_property
    def optimum(self) -> float:
        """The optimal cost, by Dijkstra's algorithm."""
        from scipy.sparse import csgraph, csr_array  # slow to import

        arcs = self.arcs
        matrix = csr_array((arcs.weights, arcs.heads, arcs.offsets), (self.node_count,) * 2)
        return float(csgraph.dijkstra(matrix, indices=arcs.source)[arcs.target])

    @cached_property
    def layout(self) -> FloatArray:
        """The (x, y) of each node in plots: its position, or else a spring or circular layout."""
        if self.positions is not None:
            return self.positions[:, :2]
        graph = nx.empty_graph(self.node_count)
        if self.node_count > MAX_SPRING_LAYOUT_NODES:
            return np.array(list(nx.circular_layout(graph).values()))
        graph.add_edges_from(self.edges.tolist())
        return np.array(list(nx.spring_layout(graph, iterations=200, seed=0).values()))

    def choices(
        self,
        tau: FloatArray,
        node: Hashable,
        alpha: float,
        beta: float,
        visited: Iterable[Hashable] = (),
    ) -> pd.DataFrame:
        """Return the transition probabilities of an ant at `node`.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.
        node : node
            The label of the ant's node.
        alpha, beta : float
            The exponents of τ and η.
        visited : iterable of nodes, default ()
            The ant's earlier nodes, in order. In S-ACO only the last is tabu.

        Returns
        -------
        DataFrame
            A row for each feasible move: node, tau, eta, weight (τ^α · η^β) and probability.

        Raises
        ------
        ValueError
            If a node is not in the graph, or `tau` is not this problem's pheromone.
        """
        arcs = self.arcs
        index = self.find_node(node)
        moves = np.arange(arcs.offsets[index], arcs.offsets[index + 1])
        tabu = [self.find_node(label, "visited node") for label in visited]
        if arcs.allows_loops:
            tabu = tabu[-1:] if len(moves) > 1 else []
        moves = moves[~np.isin(arcs.heads[moves], tabu)]
        tau = check_pheromone("tau", tau, self.shape)[arcs.pheromone_indices[moves]]
        labels = {"node": self.decode_route(arcs.heads[moves])}
        return tabulate_probabilities(labels, tau, arcs.log_eta[moves], alpha, beta)

    # The interface to a colony

    @cached_property
    def solution_estimate(self) -> SolutionEstimate:  # type: ignore[override]
        """The best path of one iteration with uniform pheromone."""
        sample = Colony(self, "mmas", seed=0).step()
        cost = sample.best if 0 < sample.best < np.inf else 1.0
        return SolutionEstimate(steps=max(len(sample.route) - 1, 1), cost=cost)

    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve` under `rule`."""
        if self.preset == "best":
            return {"beta": 2.5, "rho": max(rule.default_rho, 0.2), "ants": 60, "iterations": 500}
        tau0 = {"tau0": 1} if isinstance(rule, AntSystem) else {}
        return {"rho": 0.1, "ants": 25, "iterations": 100, **tau0}

    def make_builder(self, ant_count: int) -> GraphSolutionBuilder:
        """Return the solution builder for a new run."""
        return GraphSolutionBuilder(self)

    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return the pheromone index of the move that leaves each entry of `nodes`, or -1."""
        steps = np.delete(np.arange(len(nodes)), offsets[1:] - 1)
        keys = nodes[steps].astype(np.int64) * self.node_count + nodes[steps + 1]
        indices = np.full_like(nodes, -1)
        indices[steps] = self.arcs.pheromone_indices[self._arc_keys.searchsorted(keys)]
        return indices

    def compute_edge_overlap(self, solutions: SolutionBatch, reference: SolutionBatch) -> float:
        """Return the fraction of the moves in `solutions` that `reference` contains too."""
        # The kernel closes `reference` into a cycle: a dummy node keeps that off a real edge.
        cycle = np.append(reference.nodes, np.int32(self.node_count))
        return compute_edge_overlap(solutions.nodes, solutions.offsets, cycle, self.node_count + 1)

    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return the tail and the pheromone index of every arc."""
        return self._arc_keys // self.node_count, self.arcs.pheromone_indices

    def decode_route(self, nodes: IntArray) -> list[Hashable]:
        """Convert node indices to labels."""
        return [self.labels[node] for node in nodes.tolist()]

    def __repr__(self) -> str:
        return f"<GraphProblem {self.name!r}: {self.node_count:,} nodes, {self.preset}>"


problem = GraphProblem
