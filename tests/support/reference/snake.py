"""The classic Snake player in plain Python, and a game validator. Neither uses the package."""

import random
from collections import deque
from itertools import pairwise

OFFSETS = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}


def compute_distance(first, second):
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def iter_neighbours(cell, shape):
    for move, (row_offset, column_offset) in OFFSETS.items():
        row = cell[0] + row_offset
        column = cell[1] + column_offset
        if 0 <= row < shape[0] and 0 <= column < shape[1]:
            yield move, (row, column)


def validate_game(game):
    """Replay a game, asserting that every move and food is legal. Return the final length."""
    rows, columns = game.shape
    assert all(0 <= row < rows and 0 <= column < columns for row, column in game.heads + game.foods)
    assert all(compute_distance(*pair) == 1 for pair in pairwise(game.heads))
    body = deque(game.heads[: game.start_length])
    foods = deque(game.foods)
    occupied = set(body)
    assert len(occupied) == game.start_length and foods[0] not in occupied
    for head in game.heads[game.start_length :]:
        eats = head == foods[0]
        assert head not in occupied or (game.follow_tail and head == body[0] and not eats)
        if not eats:
            occupied.remove(body.popleft())
        body.append(head)
        occupied.add(head)
        if eats:
            foods.popleft()
            assert not foods or foods[0] not in occupied
    assert len(foods) == (len(occupied) < rows * columns)
    return len(occupied)


def is_safe(start, body, shape):
    visited = {start, *body[1:]}
    stack = [start]
    while stack:
        cell = stack.pop()
        if cell == body[0]:
            return True
        for _, neighbour in iter_neighbours(cell, shape):
            if neighbour not in visited:
                visited.add(neighbour)
                stack.append(neighbour)
    return False


class ReferenceClassic:
    """A player for a game with `follow_tail=False`. `draw_uniform` returns numbers in [0, 1)."""

    def __init__(
        self, draw_uniform=random.random, alpha=1.5, beta=2, rho=0.3, ants=30, iterations=50
    ):
        self.draw_uniform = draw_uniform
        self.alpha = alpha
        self.beta = beta
        self.rho = rho
        self.ants = ants
        self.iterations = iterations
        self.tau = {}

    def construct_route(self, body, food, shape, eta):
        route = [body[-1]]
        visited = set(body)
        while route[-1] != food:
            options = [cell for _, cell in iter_neighbours(route[-1], shape) if cell not in visited]
            if not options:
                return None
            weights = [self.tau[cell] ** self.alpha * eta[cell] ** self.beta for cell in options]
            threshold = self.draw_uniform() * sum(weights)
            selected = 0
            while selected < len(options) - 1 and threshold >= weights[selected]:
                threshold -= weights[selected]
                selected += 1
            route.append(options[selected])
            visited.add(options[selected])
        return route

    def __call__(self, game):
        body = game.body
        food = game.food
        shape = game.shape
        cells = [(row, column) for row in range(shape[0]) for column in range(shape[1])]
        self.tau = self.tau or dict.fromkeys(cells, 1.0)
        eta = {
            cell: 2 / (compute_distance(cell, food) + 1)
            + 0.5 / (compute_distance(cell, body[0]) + 1)
            for cell in cells
        }
        rewards = dict.fromkeys(cells, 0.0)
        for _ in range(self.iterations):
            for _ in range(self.ants):
                if route := self.construct_route(body, food, shape, eta):
                    reward = 100 / len(route)
                    rewards[route[1]] += reward + 0.1
                    for cell in route:
                        self.tau[cell] += 0.1 * reward
            self.tau = {cell: max((1 - self.rho) * tau, 0.1) for cell, tau in self.tau.items()}
        legal = {move: cell for move, cell in iter_neighbours(body[-1], shape) if cell not in body}
        self.scores = {move: rewards[cell] + eta[cell] for move, cell in legal.items()}
        safe = [move for move, cell in legal.items() if is_safe(cell, body, shape)]
        return max(safe, key=self.scores.get) if safe else next(iter(legal), "left")
