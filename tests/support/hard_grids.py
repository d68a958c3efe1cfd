"""Random grid problems whose optimal routes lie far from the straight line, with their optima."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

import aco
from aco.grid.connectivity import get_feasible_moves
from aco.grid.generators import generate_room_grid
from aco.grid.kernels.graph import MOVES

TERRAIN_KINDS = ["ring", "road", "broken road", "rough road", "wave", "network", "hills"]
FORBIDDEN_REGION_KINDS = ["block", "discs", "cup", "door", "slant", "slalom", "three fences", "bay"]


def rasterize_polyline(size, vertices, width):
    """The mask of cells within `width` of a polyline, whose vertices are fractions of `size`."""
    vertices = np.array(vertices)
    points = np.linspace(vertices[:-1], vertices[1:], 3 * size).reshape(-1, 2)
    is_background = np.ones((size, size), bool)
    is_background[tuple((size * points).astype(int).clip(0, size - 1).T)] = False
    return ndimage.distance_transform_edt(is_background) <= width


def make_empty_map(size, rng):
    """A map with no walls, its start on the left and its goal on the right."""
    rows = rng.integers(size * 0.5, size * 0.7, 2)
    return aco.grid.Map(np.zeros((size, size)), (rows[0], size // 20), (rows[1], size * 19 // 20))


def make_terrain_problem(kind, size, rng):
    """A problem whose low-cost terrain has one of the shapes in TERRAIN_KINDS."""
    world = make_empty_map(size, rng)
    terrain = np.full((size, size), rng.uniform(4, 9))
    rows, columns = np.indices(world.shape) / size
    width = rng.integers(3)
    bends = rng.uniform([(0, 0), (0, 0.4), (0, 0.7)], [(0.15, 0.3), (0.3, 0.6), (0.15, 1)])
    road = rasterize_polyline(size, [(0.45, 0.1), *bends, (0.45, 0.9)], width)
    if kind == "ring":
        terrain[abs(np.hypot(rows - 0.5, columns - 0.5) - 0.46) * size < 0.7 + width] = 1
    elif kind == "wave":
        x = np.linspace(0, 1, 50)
        y = 0.6 - 0.5 * np.sin(np.pi * x) + 0.08 * np.sin(rng.uniform(10, 25) * x)
        terrain[rasterize_polyline(size, np.column_stack([y, x]), width)] = 1
    elif kind == "network":
        for vertices in rng.random((5, 3, 2)):
            terrain[rasterize_polyline(size, vertices, width)] = rng.uniform(1, 2)
    elif kind == "hills":
        height = ndimage.gaussian_filter(rng.normal(size=world.shape), size / 20)
        terrain = np.exp(1.2 * height / height.std())
    elif kind == "broken road":
        terrain[road & (abs(columns - 0.5) * size > 2) & (abs(rows - 0.35) * size > 1.5)] = 1
    else:
        terrain[road] = 1
        if kind == "rough road":
            terrain *= rng.uniform(0.7, 1.4, world.shape)
    return aco.grid.problem(world, terrain=terrain)


def make_maze_problem(width, loop_fraction, size, rng):
    """A maze with `loop_fraction` of its walls removed, and distant endpoints."""
    walls = generate_room_grid((size, size), rng, width, width, loop_fraction)
    pairs = rng.choice(np.argwhere(~walls), (6, 2))
    distances = np.hypot(*(pairs[:, 0] - pairs[:, 1]).T)
    return aco.grid.problem(walls, *pairs[distances.argmax()])


def make_custom_cost_problem(world, turn_penalty=0, cell_penalties=None):
    """A problem whose cost is length plus penalties for turns and cells, and its optimum.

    The optimum is from Dijkstra's algorithm on states of (node, previous move).
    """
    if cell_penalties is None:
        cell_penalties = np.zeros(world.shape)

    def compute_cost(route):
        steps = np.diff(route, axis=0)
        turn_count = np.diff(steps, axis=0).any(axis=1).sum() if turn_penalty else 0
        length = np.hypot(*steps.T).sum()
        return length + turn_penalty * turn_count + cell_penalties[tuple(route.T)].sum()

    problem = aco.grid.problem(world, cost=compute_cost)
    sources, moves = np.nonzero(get_feasible_moves(problem.graph))
    targets = problem.graph.neighbours[sources, moves]
    previous_moves = np.arange(8)[:, None]
    move_costs = np.hypot(*MOVES[moves].T) + cell_penalties[tuple(problem.cells[targets].T)]
    costs = move_costs + turn_penalty * (previous_moves != moves)
    source_states = (8 * sources + previous_moves).ravel()
    target_states = np.tile(8 * targets + moves, 8)
    state_count = 8 * problem.node_count
    graph = coo_array((costs.ravel(), (source_states, target_states)), (state_count, state_count))
    start, goal = problem.endpoints
    distances = dijkstra(graph, indices=8 * start + np.arange(8), min_only=True)
    return problem, distances.reshape(-1, 8)[goal].min() + cell_penalties[world.start]


def make_clearance_problem(world):
    """A problem that penalizes cells near walls, and its optimum."""
    clearance = ndimage.distance_transform_edt(~world.walls).clip(1)
    return make_custom_cost_problem(world, cell_penalties=3 / clearance**2)


def make_forbidden_region_problem(kind, size, rng):
    """A problem whose cost is inf in a region between the start and the goal, and its optimum."""
    world = make_empty_map(size, rng)
    rows, columns = np.indices(world.shape) / size
    first, second = rng.uniform(0.15, 0.35, 2)  # the shape's two random dimensions
    if kind == "block":
        mask = (rows > first) & (rows < 0.9) & (abs(columns - 0.5) < second / 2)
    elif kind == "discs":
        discs = rng.uniform((0, 0.22, 0.05), (1, 0.78, 0.14), (9, 3))
        mask = np.any([np.hypot(rows - y, columns - x) < radius for y, x, radius in discs], axis=0)
    elif kind == "cup":
        mask = rasterize_polyline(size, [(first, 0.1), (first, 0.5), (0.85, 0.5), (0.85, 0.1)], 1)
    elif kind == "door":
        mask = (abs(columns - 0.5) < 0.03) & (abs(rows - rng.random()) > 0.03)
    elif kind == "slant":
        mask = rasterize_polyline(size, [(first, second), (1, 0.8)], 2)
    elif kind == "three fences":
        mask = rasterize_polyline(size, [(0, 0.25), (1 - first, 0.25)], 0)
        mask |= rasterize_polyline(size, [(second, 0.5), (1, 0.5)], 0)
        mask |= rasterize_polyline(size, [(0, 0.75), (0.7, 0.75)], 0)
    elif kind == "bay":  # its exit faces away from the goal
        world = world.replace(start=(size // 2, size * 2 // 5))
        mask = rasterize_polyline(size, [(0.3, first), (0.3, 0.55), (0.7, 0.55), (0.7, second)], 1)
    else:
        mask = rasterize_polyline(size, [(0, 0.3), (1 - first, 0.3)], 1)
        mask |= rasterize_polyline(size, [(second, 0.7), (1, 0.7)], 1)
    problem, optimum = make_custom_cost_problem(world, cell_penalties=np.where(mask, np.inf, 0))
    if optimum == np.inf:
        return make_forbidden_region_problem(kind, size, rng)
    return problem, optimum
