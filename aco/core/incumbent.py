"""The best solution of a run, or of its part since a restart."""

from aco.core.problem import Problem, SolutionBatch

COST_RTOL = 1e-12  # equal lengths can differ by rounding error, which is not an improvement


def is_better(cost: float, other_cost: float, maximize: bool) -> bool:
    """Return whether `cost` improves on `other_cost` by more than rounding error."""
    if maximize:
        return other_cost < cost * (1 - COST_RTOL)
    return cost < other_cost * (1 - COST_RTOL)


class Incumbent:
    """The best solution offered since the last reset, and the iteration that found it."""

    def __init__(self, problem: Problem, iteration: int, solution: SolutionBatch | None) -> None:
        self._problem = problem
        self.reset(iteration, solution)

    def reset(self, iteration: int, solution: SolutionBatch | None = None) -> None:
        """Replace the incumbent unconditionally."""
        self.solution = solution
        self.cost = solution.costs.item(0) if solution else self._problem.worst_cost
        self.iteration = iteration

    def update(self, iteration: int, solution: SolutionBatch) -> None:
        """Replace the incumbent if `solution` is better."""
        if is_better(solution.costs.item(0), self.cost, self._problem.maximize):
            self.reset(iteration, solution)
