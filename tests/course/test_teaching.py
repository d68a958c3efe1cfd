"""The worked example of the lecture plan."""

import re

import aco
from tools.notebooks import ROOT


def test_lecture_cell_has_two_moves_that_differ_only_in_tau():
    text = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    match = re.search(r"iteration (\d+), and click cell \((\d+), (\d+)\)", text)
    iteration, row, column = map(int, match.groups())
    problem = aco.grid.problem(aco.grid.load("rooms"), preset="classroom")
    result = aco.solve(problem, iterations=iteration, seed=0)
    moves = problem.choices(result.pheromone, (row, column), alpha=1, beta=1)
    low, high = sorted(moves["tau"][moves["eta"] > 0.999 * moves["eta"].max()])
    assert high > 1.5 * low
