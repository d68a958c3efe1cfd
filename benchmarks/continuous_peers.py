"""MEALPY's and pygmo's continuous ant colonies, at their defaults. It needs only them and numpy.

`benchmarks.experiments` runs this in the peers' Python. It reads a JSON request from stdin, and
prints a JSON line for each run.
"""

import json
import sys
from contextlib import suppress

import pygmo
from mealpy import ACOR, FloatVar


class LimitReached(BaseException):
    pass


def run_mealpy(problem, evaluate, seed):
    bounds = FloatVar([problem.low] * problem.dimension, [problem.high] * problem.dimension)
    definition = {"bounds": bounds, "obj_func": evaluate, "minmax": "min", "log_to": None}
    ACOR.OriginalACOR().solve(definition, seed=seed)


def run_pygmo(problem, evaluate, seed, budget):
    class Definition:
        def fitness(self, x):
            return [evaluate(x)]

        def get_bounds(self):
            return [problem.low] * problem.dimension, [problem.high] * problem.dimension

    # The default kernel has 63 solutions. gaco anneals over `gen`, so that must match the budget.
    population = pygmo.population(Definition(), 63, seed=seed)
    pygmo.algorithm(pygmo.gaco(gen=budget // 63, seed=seed)).evolve(population)


def measure_run(method, problem, seed, budget, target):
    costs = []

    def evaluate(x):
        if len(costs) == budget or (costs and costs[-1] <= target):
            raise LimitReached
        costs.append(float(problem.evaluate(x)))
        return costs[-1]

    with suppress(LimitReached):
        if method == "MEALPY":
            run_mealpy(problem, evaluate, seed)
        else:
            run_pygmo(problem, evaluate, seed, budget)
    return {"cost": min(costs), "generations": len(costs)}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    exec(request["source"], model := {})
    for name, budget in request["budgets"].items():
        problem = model["Objective"](name, request["dimension"])
        for method in ("pygmo", "MEALPY"):
            for seed in request["seeds"]:
                outcomes = measure_run(method, problem, seed, budget, request["target"])
                print(json.dumps({"problem": name, "method": method} | outcomes), flush=True)
