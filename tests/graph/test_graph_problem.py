"""Paths on a graph, against networkx and the exact distribution of an ant's paths."""

import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import aco
from benchmarks.common import measure_peak_bytes
from benchmarks.graph import generate_streets

GRAPH_TYPES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
LABELS = [0, "b", (1, 2), 2.5, frozenset({1}), "$x^$", -1, "<b>"]


def make_random_graph(graph_type, seed):
    """Mixed labels, with parallel edges, self-loops, zero weights and 3-D positions."""
    rng = np.random.default_rng(seed)
    graph = graph_type()
    graph.add_nodes_from((label, {"pos": rng.random(3)}) for label in LABELS)
    nx.add_path(graph, LABELS, weight=7)
    for tail, head in rng.integers(len(LABELS), size=(16, 2)):
        graph.add_edge(LABELS[tail], LABELS[head], weight=int(rng.integers(6)))
    return graph


@pytest.fixture(scope="module")
def streets():
    return aco.graph.problem(*generate_streets(400, np.random.default_rng(0)))


@pytest.mark.parametrize("preset", ["best", "simple"])
@pytest.mark.parametrize("graph_type", GRAPH_TYPES)
def test_paths_and_optimum_match_networkx(graph_type, preset):
    for seed in range(10):
        graph = make_random_graph(graph_type, seed)
        problem = aco.graph.problem(graph, LABELS[0], LABELS[-1], preset=preset)
        assert problem.optimum == nx.dijkstra_path_length(graph, LABELS[0], LABELS[-1])
        generation = aco.Colony(problem, seed=seed).step()
        assert generation.arrived
        for route, cost in zip(generation.routes, generation.costs, strict=True):
            assert nx.is_simple_path(graph, route)
            assert problem.evaluate(route) == cost
            if route[-1] == LABELS[-1]:
                assert cost == nx.path_weight(graph, route, "weight")


def compute_path_probabilities(problem, tau, alpha, beta):
    """Follow every walk with `choices`, merging walks that have the same path and history."""
    source, target = problem.options["source"], problem.options["target"]
    is_simple = problem.preset == "simple"
    probabilities = Counter()
    states = {((source,), ()): 1.0}
    tables = {}
    while sum(states.values()) > 1e-4:
        next_states = Counter()
        for (path, visited), probability in states.items():
            node = path[-1]
            if node == target:
                probabilities[path] += probability
                continue
            if (node, visited) not in tables:
                table = problem.choices(tau, node, alpha, beta, visited)
                tables[node, visited] = dict(zip(table["node"], table["probability"], strict=True))
            history = (node,) if is_simple else tuple(sorted({*visited, node}))
            if not tables[node, visited]:
                next_states[path[:-1], history] += probability
            for head, fraction in tables[node, visited].items():
                prefix = path[: path.index(head)] if head in path else path
                next_states[(*prefix, head), history] += probability * fraction
        states = next_states
    return probabilities


@pytest.mark.parametrize("preset", ["best", "simple"])
def test_path_frequencies_match_choices(preset):
    # Node 5 is a leaf, and the triangle 2, 6, 7 is a dead end.
    graph = nx.Graph(["01", "02", "12", "13", "23", "34", "14", "15", "26", "67", "72"])
    rng = np.random.default_rng(0)
    nx.set_node_attributes(graph, {node: rng.random(2) for node in graph}, "pos")
    problem = aco.graph.problem(graph, "0", "4", preset=preset)
    tau = rng.uniform(0.5, 1.5, problem.shape)
    expected = compute_path_probabilities(problem, tau, 2, 0.5)
    colony = aco.Colony(problem, alpha=2, beta=0.5, tau0=tau, ants=40_000, seed=0)
    actual = Counter(map(tuple, colony.step().routes))
    assert actual.keys() == expected.keys()
    assert {path: actual[path] / 40_000 for path in actual} == pytest.approx(expected, abs=0.008)


def test_s_aco_excludes_only_the_previous_node():
    problem = aco.graph.problem(nx.lollipop_graph(3, 1), 0, 1, preset="simple")
    tau = np.ones(problem.shape)
    assert problem.choices(tau, 2, 1, 1, visited=[1, 0])["node"].tolist() == [1, 3]
    assert problem.choices(tau, 3, 1, 1, visited=[0, 2])["node"].tolist() == [2]


def test_s_aco_update_by_hand():
    graph = nx.Graph([("c", "b", {"weight": 3}), ("b", "a", {"weight": 1}), ("b", "leaf", {})])
    problem = aco.graph.problem(graph, "a", "c", preset="simple")
    result = aco.solve(problem, ants=10, rho=0.5, iterations=1, seed=0)
    assert result.pheromone.tolist() == [0.5 + 10 / 4, 0.5 + 10 / 4, 0.5]


def test_s_aco_ant_in_a_closed_cycle_stops():
    graph = nx.DiGraph(["st", "sa", "ab", "bc", "ca"])
    generation = aco.Colony(aco.graph.problem(graph, "s", "t", preset="simple"), seed=0).step()
    assert set(generation.costs) == {1, np.inf}


def test_only_undirected_edges_share_a_trail():
    graph = nx.path_graph(3)
    for variant, expected in (graph, [1, 2]), (graph.to_directed(), [1, 3]):
        problem = aco.graph.problem(variant, 0, 2)
        tau = np.arange(problem.shape[0]) + 1.0
        forward = [problem.choices(tau, node, 1, 1)["tau"].iloc[-1] for node in (0, 1)]
        backward = problem.choices(tau, 1, 1, 1)["tau"].iloc[0]
        assert forward == expected
        assert (backward == forward[0]) == (not variant.is_directed())


def test_eta_is_the_detour_heuristic_in_any_unit():
    graph = nx.grid_2d_graph(3, 3)
    nx.set_node_attributes(graph, {node: node for node in graph}, "pos")
    nx.set_edge_attributes(graph, 250, "seconds")
    for weight in "weight", "seconds":
        problem = aco.graph.problem(graph, (0, 0), (2, 1), weight)
        table = problem.choices(np.ones(problem.shape), (1, 1), 1, 1)
        assert table["node"].tolist() == [(0, 1), (1, 0), (1, 2), (2, 1)]
        assert table["eta"].tolist() == pytest.approx(np.exp([-2, -(2**0.5), -(2**0.5), 0]))


def test_osmnx_degrees_give_the_same_eta_as_metres(streets):
    graph = nx.MultiDiGraph(streets.options["graph"], crs="epsg:4326")
    for _, attributes in graph.nodes(data=True):
        east, north = attributes.pop("pos")
        attributes.update(x=10 + 2e-4 * east, y=60 + 1e-4 * north)  # cos 60° is 1/2
    actual = streets.replace(graph=graph).arcs.log_eta
    assert actual == pytest.approx(streets.arcs.log_eta, abs=1e-3)


@pytest.mark.parametrize("rule", aco.rules.RULES)
def test_every_rule_beats_alpha_zero(streets, rule):
    graph = streets.options["graph"].copy()
    for _, attributes in graph.nodes(data=True):
        attributes.clear()
    problem = streets.replace(graph=graph)
    costs = [
        aco.solve(problem, rule, alpha=alpha, q0=0, iterations=100, seed=0).cost for alpha in (1, 0)
    ]
    assert problem.optimum <= costs[0] < costs[1]


@pytest.mark.parametrize("rule", aco.rules.RULES)
@pytest.mark.parametrize("preset", ["best", "simple"])
def test_zero_cost_paths(rule, preset):
    weightless = nx.path_graph(3)
    nx.set_edge_attributes(weightless, 0, "weight")
    nx.set_node_attributes(weightless, (1, 1), "pos")
    for graph, target in (weightless, 2), (nx.path_graph(3), 0), (nx.empty_graph(1), 0):
        problem = aco.graph.problem(graph, 0, target, preset=preset)
        result = aco.solve(problem, rule, alpha=2, iterations=3, diagnostics=True, seed=0)
        assert (result.route, result.cost, result.gap) == (list(range(target + 1)), 0, 0)


def test_diagnostics_and_stagnation_on_a_triangle():
    problem = aco.graph.problem(nx.cycle_graph(3), 0, 2)
    tau0 = [2, 1, 2]  # the edges 01, 02 and 12
    colony = aco.Colony(problem, lambda tau, gen: tau, tau0=tau0, q0=1, diagnostics=True, seed=0)
    assert colony.step().route == [0, 1, 2]
    colony.pheromone = [1, 2, 1]
    colony.step()
    history = colony.result().history
    assert history["stagnation"].tolist() == [0, 0]
    assert history["branching_factor"].tolist() == pytest.approx([4 / 3, 4 / 3])
    assert history["solution_distance"].tolist() == [0, 0]


@pytest.mark.parametrize(
    "route", [[], [0], [0, 2], [1, 2], [0, "x", 2], [0, 0, 1, 2], [0, 1, 2, 2]]
)
def test_infeasible_route_costs_inf(route):
    assert aco.graph.problem(nx.path_graph(3), 0, 2).evaluate(route) == np.inf


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": "0"}, "source '0' is not in the graph"),
        ({"target": [1]}, r"target \[1\] is not in the graph"),
        ({"source": 1, "target": 0}, "target 0 cannot be reached from source 1"),
        ({"weight": "lenght"}, r"weight='lenght' is not an attribute of edge \(0, 1\).*'length'"),
        ({"weight": "negative"}, r"'negative' of edge \(0, 1\) must be .* not -1"),
        ({"weight": "unknown"}, r"'unknown' of edge \(0, 1\) must be .* not nan"),
        ({"preset": "classic"}, "preset must be one of"),
    ],
)
def test_invalid_arguments(changes, message):
    graph = nx.DiGraph([(0, 1, {"length": 1, "negative": -1, "unknown": np.nan})])
    with pytest.raises(ValueError, match=message):
        aco.graph.problem(graph, 0, 1).replace(**changes)


@pytest.mark.parametrize(
    "positions",
    [{0: (0, 0)}, {0: (0, 0), 1: (1, 1, 1)}, {0: (0, 0), 1: (1, np.nan)}, {0: "a", 1: "b"}],
)
def test_invalid_positions(positions):
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, positions, "pos")
    with pytest.raises(ValueError, match="pos"):
        aco.graph.problem(graph, 0, 1)


def test_hub_needs_linear_memory():
    star = nx.star_graph(10_000)

    def solve_star():
        assert aco.solve(aco.graph.problem(star, 1, 2), iterations=3).route == [1, 0, 2]

    solve_star()
    assert measure_peak_bytes(solve_star) < 1000 * len(star)


def test_beta_can_change_in_a_pickled_colony(streets):
    colony = aco.Colony(streets, alpha=0, beta=0, seed=0)
    uninformed_mean = colony.step().mean
    colony = pickle.loads(pickle.dumps(colony))
    colony.beta = 1000
    assert colony.step().mean < uninformed_mean / 1.5


def test_sweep_with_workers_and_checkpoint(streets, tmp_path):
    options = {"methods": {"MMAS": {}, "S-ACO": {"preset": "simple"}}, "iterations": 3}
    expected = aco.sweep(streets, 2, n_jobs=1, **options)
    copy = pickle.loads(pickle.dumps(streets))
    for problem in streets, copy:
        actual = aco.sweep(problem, 2, n_jobs=2, checkpoint=tmp_path / "runs.jsonl", **options)
        assert actual["cost"].tolist() == expected["cost"].tolist()
    assert expected["rule"].tolist() == ["default", "default", "as", "as"]
