"""The graph lab: pheromone on the edges, and the ant's view at any node."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from aco.core.result import Result
from aco.graph import GraphProblem
from aco.labs.messages import GraphFrame, Inspector
from aco.labs.runner import Parameters, Run
from aco.labs.views.table import TableView
from aco.labs.widgets.canvas import quantize_pheromone

if TYPE_CHECKING:
    import pandas as pd


class GraphView(TableView):
    """A colony on a graph. The browser's locations are node indices."""

    kind = "graph"
    problem: GraphProblem

    def __init__(self, problem: GraphProblem, options: Parameters) -> None:
        super().__init__(problem, options)
        self.tools = ()  # a click opens the ant's view, so it needs no button

    def get_note(self, run: Run) -> str:
        """Return the key to the board."""
        return "The wider an edge, the more pheromone it holds. The best-so-far path is orange."

    def make_board(self, snapshot: Result | None, previous: Result | None) -> GraphFrame:  # type: ignore[override]
        """Return the graph, and the pheromone on each edge."""
        problem = self.problem
        extent = np.ptp(problem.layout, axis=0)
        size = 1.14 * np.maximum(extent, 0.7 * extent.max() or 1)
        board = GraphFrame(
            xy=(problem.layout - problem.layout.min(axis=0) - extent / 2) / size + 0.5,
            aspect=size[0] / size[1],
            names=list(map(str, problem.labels)),
            edges=problem.edges,
            nest=problem.arcs.source,
            food=problem.arcs.target,
            cost_label="cost",
        )
        if snapshot and previous:
            board["levels"] = quantize_pheromone(snapshot.pheromone)
            board["previous_levels"] = quantize_pheromone(previous.pheromone)
        return board

    def tabulate_moves(
        self, snapshot: Result, location: int, alpha: float, beta: float
    ) -> tuple[pd.DataFrame, Inspector]:
        """Return the moves from a node. On the best-so-far path, the ant has come along it."""
        problem = self.problem
        node = problem.labels[location]
        route = snapshot.route if node in snapshot.route else []
        visited = takewhile(lambda label: label != node, route)
        table = problem.choices(snapshot.pheromone, node, alpha, beta, visited)
        return table, Inspector(
            title=f"An ant at node {node}" + (", on the best-so-far path" if route else ""),
            moves=list(map(str, table["node"])),
            location=location,
            targets=np.array(list(map(problem.find_node, table["node"])), int),
        )

    def inspect(self, location: Hashable) -> pd.DataFrame | None:
        """Open the ant's view at the node with the label `location`. None closes it."""
        return super().inspect(None if location is None else self.problem.find_node(location))
