"""A graph's plots and its lab."""

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import aco
from tests.graph.test_graph_problem import LABELS, make_random_graph

GRAPHS = {
    "mixed labels": (make_random_graph(nx.MultiDiGraph, 0), LABELS[0], LABELS[-1]),
    "no positions": (nx.grid_2d_graph(3, 3), (0, 0), (2, 2)),
    "one node": (nx.empty_graph(1), 0, 0),
}


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("plot_name", ["world", "pheromone", "routes"])
def test_plots_draw_the_path_and_literal_labels(name, plot_name):
    problem = aco.graph.problem(*GRAPHS[name], name="$a^$")
    result = aco.solve(problem, iterations=1, seed=0)
    ax = getattr(aco.plot, plot_name)(result, ax=Figure().subplots())
    ax.figure.draw_without_rendering()  # raises if a label is parsed as mathtext
    expected = problem.layout[result.champion.nodes]
    assert np.array_equal(ax.lines[-1].get_xydata(), expected)
    assert len(ax.texts) == problem.node_count


@pytest.mark.parametrize("name", GRAPHS)
def test_lab_repeats_solve_and_inspects_by_label(name):
    graph, source, target = GRAPHS[name]
    problem = aco.graph.problem(graph, source, target)
    lab = aco.labs.explore(problem, iterations=5)
    expected = aco.solve(problem, iterations=5, seed=0)
    assert np.array_equal(lab.result.pheromone, expected.pheromone)
    assert set(lab.inspect(source)["node"]) == set(graph[source]) - {source}
    lab.handle_message({"kind": "pointer", "points": [[0.5, 0.5, None]], "stroke_id": 1})
    assert "aco-error" not in lab.status.value
    with pytest.raises(ValueError, match="'missing' is not in the graph"):
        lab.inspect("missing")
    lab.close()
