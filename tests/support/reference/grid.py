"""Slow, obvious versions of the grid colony and its geometry. They share no code with `aco`."""

import heapq
import math
import random
from itertools import pairwise

OFFSETS = [(dr, dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1) if dr or dc]


def get_neighbours(walls, cell, moves=8, cut_corners=False):
    row, column = cell
    neighbours = []
    for dr, dc in OFFSETS:
        r = row + dr
        c = column + dc
        if not (0 <= r < len(walls) and 0 <= c < len(walls[0])) or walls[r][c]:
            continue
        is_diagonal = dr and dc
        passes_corner = walls[row][c] or walls[r][column]
        if is_diagonal and (moves == 4 or (passes_corner and not cut_corners)):
            continue
        neighbours.append((r, c))
    return neighbours


def compute_move_cost(a, b, diagonal=2**0.5, terrain=None):
    length = diagonal if a[0] != b[0] and a[1] != b[1] else 1
    return length if terrain is None else length * (terrain[a] + terrain[b]) / 2


def compute_route_cost(route, diagonal=2**0.5, terrain=None):
    return sum(compute_move_cost(a, b, diagonal, terrain) for a, b in pairwise(route))


def is_feasible_route(walls, route, moves=8, cut_corners=False):
    """Whether the route makes only feasible moves, and visits no cell twice."""
    has_feasible_moves = all(
        b in get_neighbours(walls, a, moves, cut_corners) for a, b in pairwise(route)
    )
    return has_feasible_moves and len(set(route)) == len(route)


def compute_optimum(walls, start, goal, moves=8, cut_corners=False, diagonal=2**0.5, terrain=None):
    """Dijkstra's algorithm."""
    queue = [(0, start)]
    settled = set()
    while queue:
        cost, cell = heapq.heappop(queue)
        if cell == goal:
            return cost
        if cell not in settled:
            settled.add(cell)
            for next_cell in get_neighbours(walls, cell, moves, cut_corners):
                heapq.heappush(
                    queue, (cost + compute_move_cost(cell, next_cell, diagonal, terrain), next_cell)
                )
    return math.inf


def run_ant_system(
    walls, start, goal, seed, diagonal=2**0.5, cut_corners=False,
    alpha=1, beta=8, rho=0.3, ants=50, iterations=60,
):  # fmt: skip
    """Return the best cost, and the number of complete routes in each iteration."""
    rng = random.Random(seed)
    cells = [(r, c) for r, row in enumerate(walls) for c, wall in enumerate(row) if not wall]
    tau = {get_edge_key(a, b): 1.0 for a in cells for b in get_neighbours(walls, a, 8, cut_corners)}

    def compute_eta(cell):
        return 999 if cell == goal else 1 / math.dist(cell, goal)

    def construct_route():
        route = [start]
        visited = {start}
        while (current_cell := route[-1]) != goal:
            options = [
                c for c in get_neighbours(walls, current_cell, 8, cut_corners) if c not in visited
            ]
            if not options:
                return None
            weights = [
                tau[get_edge_key(current_cell, cell)] ** alpha * compute_eta(cell) ** beta
                for cell in options
            ]
            route += rng.choices(options, weights)
            visited.add(route[-1])
        return route

    best_cost = math.inf
    arrival_counts = []
    for _ in range(iterations):
        routes = [route for route in (construct_route() for _ in range(ants)) if route]
        for key in tau:
            tau[key] *= 1 - rho
        for route in routes:
            cost = compute_route_cost(route, diagonal)
            best_cost = min(best_cost, cost)
            for a, b in pairwise(route):
                tau[get_edge_key(a, b)] += 1 / cost
        arrival_counts.append(len(routes))
    return best_cost, arrival_counts


def get_edge_key(a, b):
    return (a, b) if a < b else (b, a)
