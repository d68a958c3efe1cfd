"""Paths on generated road-like graphs: quality beside α = 0, scale, and aco-routing."""

import random
import time
from importlib.util import find_spec
from itertools import product

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay, KDTree
from scipy.stats import sem

import aco
from benchmarks.common import make_parser, measure_peak_bytes, print_table


def make_roads(points, edges, factors=1.0):
    """A problem between opposite corners of the largest component. Weights are scaled lengths."""
    edges = np.array(edges)
    weights = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1) * factors
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*edges.T.tolist(), weights.tolist(), strict=True))
    graph = graph.subgraph(max(nx.connected_components(graph), key=len)).copy()
    nx.set_node_attributes(graph, dict(enumerate(points.tolist())), "pos")
    sums = points.sum(axis=1)
    return graph, min(graph, key=sums.__getitem__), max(graph, key=sums.__getitem__)


def generate_geometric(node_count, rng):
    """Random points, joined within the radius that gives a mean degree of 8."""
    points = rng.random((node_count, 2))
    return make_roads(points, sorted(KDTree(points).query_pairs((8 / np.pi / node_count) ** 0.5)))


def make_lattice(node_count, rng):
    """A jittered square lattice that lacks a fifth of its edges."""
    side = round(node_count**0.5)
    cells = np.argwhere(np.ones((side, side)))
    edges = np.array(sorted(KDTree(cells).query_pairs(1)))
    return cells + rng.uniform(-0.3, 0.3, cells.shape), edges[rng.random(len(edges)) > 0.2], cells


def generate_streets(node_count, rng):
    return make_roads(*make_lattice(node_count, rng)[:2])


def generate_arterials(node_count, rng):
    """Streets weighted by travel time. Every eighth row and column is twice as fast."""
    points, edges, cells = make_lattice(node_count, rng)
    is_fast = (cells[edges] % 8 == 4).all(axis=1).any(axis=1)
    return make_roads(points, edges, np.where(is_fast, 0.5, 1))


def generate_rural(node_count, rng):
    """The Gabriel graph of random points, with roads up to 30% longer than a straight line."""
    points = rng.random((node_count, 2))
    sides = Delaunay(points).simplices[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)
    edges = np.unique(np.sort(sides), axis=0)
    _, nearest = KDTree(points).query(points[edges].mean(axis=1))
    edges = edges[(edges == nearest[:, None]).any(axis=1)]
    return make_roads(points, edges, rng.uniform(1, 1.3, len(edges)))


GENERATORS = {
    "geometric": generate_geometric,
    "streets": generate_streets,
    "rural": generate_rural,
    "arterials": generate_arterials,
}
FIRST_SEED = 1000  # the defaults were tuned on the seeds 0 to 2, and never on "rural"
PEER_ANTS = 50
PEER_ITERATIONS = 10


def generate_problems(name, node_count, count):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        yield aco.graph.problem(*GENERATORS[name](node_count, np.random.default_rng(seed)))


def time_solve(problem, **settings):
    """Return a run's processor time and its result."""
    start_time = time.process_time()
    result = aco.solve(problem, seed=0, progress=False, **settings)
    return time.process_time() - start_time, result


def format_gaps(gaps):
    """The mean and its standard error, in per cent."""
    return f"{100 * np.mean(gaps):.2f} ± {100 * sem(gaps):.2f}"


def measure_quality(quick):
    rows = []
    for node_count, name in product([400] if quick else [400, 5000], GENERATORS):
        problems = list(generate_problems(name, node_count, 2 if quick else 8))
        runs = list(map(time_solve, problems))
        rows.append(
            {
                "graph": name,
                "nodes": node_count,
                "gap, %": format_gaps([result.gap for _, result in runs]),
                "with α = 0": format_gaps([time_solve(one, alpha=0)[1].gap for one in problems]),
                "CPU seconds": np.mean([seconds for seconds, _ in runs]),
            }
        )
    print_table("Gap to Dijkstra's algorithm at the defaults", rows)


def measure_scale(quick):
    arguments = generate_streets(2500 if quick else 50_000, np.random.default_rng(FIRST_SEED))
    start_time = time.process_time()
    problem = aco.graph.problem(*arguments)
    build_seconds = time.process_time() - start_time
    seconds, result = time_solve(problem)
    start_time = time.process_time()
    gap = result.gap
    row = {
        "nodes": problem.node_count,
        "Dijkstra, s": time.process_time() - start_time,
        "problem(), s": build_seconds,
        "solve(), s": seconds,
        "peak MB": measure_peak_bytes(lambda: time_solve(aco.graph.problem(*arguments))) / 1e6,
        "gap, %": 100 * gap,
        "with α = 0": 100 * time_solve(problem, alpha=0)[1].gap,
    }
    print_table("Streets at scale, in processor time. Memory excludes the networkx graph", [row])


def run_peer(problem):
    """Return aco-routing's processor time, and its gap: inf if its final ant finds no path."""
    from aco_routing import ACO

    graph = nx.DiGraph()
    directed_edges = problem.options["graph"].to_directed().edges(data="weight")
    graph.add_weighted_edges_from(directed_edges, "cost")
    random.seed(0)  # the peer draws from the global generator
    start_time = time.process_time()
    peer = ACO(graph, len(graph), PEER_ITERATIONS, ant_random_spawn=False)
    try:
        endpoints = problem.options["source"], problem.options["target"]
        _, cost = peer.find_shortest_path(*endpoints, PEER_ANTS)
    except Exception as error:  # it has no narrower type
        if "No path found" not in str(error):
            raise
        cost = np.inf
    return time.process_time() - start_time, cost / problem.optimum - 1


def compare_with_peer(quick):
    if not find_spec("aco_routing"):
        print("aco-routing is not installed, and is left out.")
        return
    rows = []
    ant_count = PEER_ANTS * PEER_ITERATIONS
    for problem in generate_problems("geometric", 400, 1 if quick else 5):
        peer_seconds, peer_gap = run_peer(problem)
        seconds, result = time_solve(problem, ants=PEER_ANTS, iterations=PEER_ITERATIONS)
        rows.append(
            {
                "ants a second": ant_count / seconds,
                "aco-routing's": ant_count / peer_seconds,
                "ratio": peer_seconds / seconds,
                "gap, %": 100 * result.gap,
                "with α = 0": 100 * time_solve(problem, alpha=0, routes=ant_count)[1].gap,
                "aco-routing's gap": 100 * peer_gap,
            }
        )
    print_table(f"{ant_count} ants each, on geometric graphs of 400 nodes", rows)


PARTS = {"quality": measure_quality, "scale": measure_scale, "peer": compare_with_peer}

if __name__ == "__main__":
    args = make_parser(__doc__, PARTS).parse_args()
    _ = aco.solve(aco.graph.problem(nx.path_graph(2), 0, 1), iterations=2).gap  # loads the kernels
    for part in args.only:
        PARTS[part](args.quick)
