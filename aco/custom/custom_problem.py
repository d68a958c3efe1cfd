"""User-defined problems: a function constructs one solution, and calls `ant.choose` to decide."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from aco.core.colony import Colony
from aco.core.generation import MIN_COST
from aco.core.problem import Problem, SolutionBatch, SolutionEstimate
from aco.core.transition import compute_log_eta, tabulate_probabilities
from aco.core.types import FloatArray, IntArray
from aco.core.validation import check_bool, check_float, check_int, check_pheromone
from aco.custom.construction import CustomSolutionBuilder
from aco.rules import MaxMin, Rule

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MAX_PHEROMONE_SIZE = 25_000_000


@dataclass(frozen=True, eq=False)
class CustomOptions:
    """The arguments of `CustomProblem`, which documents them."""

    function: Callable[..., float]
    shape: tuple[int, int]
    data: tuple[object, ...]
    eta: ArrayLike | None
    maximize: bool
    compiled: bool
    symmetric: bool
    improve: Callable[..., ArrayLike] | None
    draw: Callable[..., object] | None
    optimum: float | None
    name: str | None


class CustomProblem(Problem):
    """A problem defined by your own solution construction function.

    In `aco.solve`, the defaults are α = 1, β = 2, 25 ants and 500 iterations, under
    ``MaxMin(floor=0.001, best_every=10, restart=250)``. ρ is the rule's default, but at least 0.1.

    Parameters
    ----------
    function : callable
        ``function(ant, *data)`` constructs one solution and returns its cost: at least 0, or inf
        if it is infeasible. It makes every decision with ``ant.choose(row, allowed, eta=None)``,
        which returns a column where the mask `allowed` is True, with probability proportional to
        τ^α · η^β. The cost must depend only on those choices and on `data`.
    shape : (int, int)
        The pheromone table's shape: a row for each state and a column for each option, with up to
        25,000,000 entries.
    data : tuple, default ()
        Further arguments for `function`, `improve` and `draw`. Any other value is one argument.
    eta : array_like, optional
        The static heuristic η: non-negative, and broadcast to `shape`. The default is 1.
    maximize : bool, default False
        Whether a higher return value is better. An infeasible solution then returns -inf.
    compiled : bool, default True
        Whether to compile `function` and `improve` with numba. False runs them as plain Python,
        with any objects. A seed gives the same run in both modes.
    symmetric : bool, default False
        Whether τ[i, j] and τ[j, i] are one trail.
    improve : callable, optional
        Local search: ``improve(route, *data)`` returns the route that replaces an ant's own.
    draw : callable, optional
        ``draw(ax, route, *data)`` plots a solution, for `aco.plot.world` and the lab.
    optimum : float, optional
        The optimal cost, if it is known, for ``result.gap``.
    name : str, optional
        The name in tables and titles. The default is the function's name.

    Attributes
    ----------
    options : CustomOptions
        The arguments above, as attributes.

    Raises
    ------
    TypeError
        If a function's signature does not match `data`, or numba cannot compile it.
    ValueError
        If `shape`, `eta` or another option is invalid.

    Examples
    --------
    >>> def assign(ant, hours):
    ...     is_free = np.ones(len(hours), bool)
    ...     total = 0.0
    ...     for worker in range(len(hours)):
    ...         task = ant.choose(worker, is_free)
    ...         is_free[task] = False
    ...         total += hours[worker, task]
    ...     return total
    >>> problem = aco.custom.problem(assign, hours.shape, data=(hours,), eta=1 / hours)
    """

    rule = MaxMin(floor=0.001, best_every=10, restart=250)

    def __init__(
        self,
        function: Callable[..., float],
        shape: tuple[int, int],
        data: object = (),
        eta: ArrayLike | None = None,
        *,
        maximize: bool = False,
        compiled: bool = True,
        symmetric: bool = False,
        improve: Callable[..., ArrayLike] | None = None,
        draw: Callable[..., object] | None = None,
        optimum: float | None = None,
        name: str | None = None,
    ) -> None:
        data = data if isinstance(data, tuple) else (data,)
        _check_signature("function", function, ["ant"], data)
        if improve is not None:
            _check_signature("improve", improve, ["route"], data)
        if draw is not None:
            _check_signature("draw", draw, ["ax", "route"], data)
        if np.shape(shape) != (2,):
            raise ValueError(f"shape must be (rows, columns), not {shape!r}")
        rows, columns = (check_int("each entry of shape", size) for size in shape)
        self.node_count = check_int("shape[0] × shape[1]", rows * columns, 1, MAX_PHEROMONE_SIZE)
        self.options = CustomOptions(
            function=function,
            shape=(rows, columns),
            data=data,
            eta=eta,
            maximize=check_bool("maximize", maximize),
            compiled=check_bool("compiled", compiled),
            symmetric=check_bool("symmetric", symmetric),
            improve=improve,
            draw=draw,
            optimum=None if optimum is None else check_float("optimum", optimum),
            name=name,
        )
        self.shape = self.options.shape
        self.maximize = self.options.maximize
        self.name = name or getattr(function, "__name__", "custom")
        if symmetric and rows != columns:
            raise ValueError(f"symmetric=True needs a square shape, not {self.shape}")
        message = f"eta must contain numbers of at least 0, and broadcast to shape {self.shape}"
        self.log_eta = compute_log_eta(1 if eta is None else eta, self.shape, message)
        CustomSolutionBuilder(self)  # compiles now, so that no run's time includes compilation

    @property
    def optimum(self) -> float | None:
        """The optimal cost, if it was given."""
        return self.options.optimum

    @property
    def draw(self) -> Callable[[Axes, Sequence[int]], object] | None:
        """The `draw` option as ``draw(ax, route)``, or None."""
        draw = self.options.draw
        if draw is None:
            return None
        return lambda ax, route: draw(ax, np.array(route, int), *self.options.data)

    @cached_property
    def solution_estimate(self) -> SolutionEstimate:  # type: ignore[override]
        """The best solution of one mostly greedy iteration, like a nearest-neighbour tour."""
        sample = Colony(self, q0=0.9, seed=0).step().to_rule_view()
        return SolutionEstimate(
            steps=max(len(sample.route or sample.routes[0]), 1),
            cost=sample.best if 0 < sample.best < 1 / MIN_COST else 1.0,
        )

    def prepare_run(self, rule: object) -> CustomProblem:
        """Discard the cached `solution_estimate`, since the code or data may have been edited."""
        vars(self).pop("solution_estimate", None)
        return self

    def get_default_parameters(self, rule: Rule) -> dict[str, float]:
        """Return the default arguments of `solve` under `rule`."""
        return {"beta": 2, "rho": max(rule.default_rho, 0.1), "ants": 25, "iterations": 500}

    def make_builder(self, ant_count: int) -> CustomSolutionBuilder:
        """Return the solution builder for a new run, with the current code and variables."""
        return CustomSolutionBuilder(self)

    def get_pheromone_indices(self, nodes: IntArray, offsets: IntArray) -> IntArray:
        """Return `nodes`, since each node is the flat pheromone index of a choice."""
        return nodes

    def list_node_trails(self) -> tuple[IntArray, IntArray]:
        """Return the row and the flat index of every entry of the pheromone table."""
        indices = np.arange(self.node_count)
        return indices // self.shape[1], indices

    def get_components(self, solutions: SolutionBatch) -> IntArray:
        """Return each choice's flat index; if symmetric, the lower of its two."""
        if not self.options.symmetric:
            return solutions.nodes
        rows, columns = np.divmod(solutions.nodes, self.shape[1])
        return np.minimum(solutions.nodes, columns * self.shape[1] + rows)

    def count_steps(self, solution: SolutionBatch) -> int:
        """Return the number of choices in `solution`."""
        return len(solution.nodes)

    def decode_route(self, nodes: IntArray) -> list[int]:
        """Return the column of each choice."""
        return (nodes % self.shape[1]).tolist()

    def compute_deposit(self, solutions: SolutionBatch, amounts: FloatArray) -> FloatArray:
        """Return Δτ, which a symmetric problem mirrors in the diagonal."""
        deposit = super().compute_deposit(solutions, amounts)
        if self.options.symmetric:
            return deposit + deposit.T - np.diag(deposit.diagonal())
        return deposit

    def compute_edge_overlap(self, solutions: SolutionBatch, reference: SolutionBatch) -> float:
        """Return the fraction of the choices in `solutions` that `reference` contains too."""
        in_reference = np.zeros(self.shape, bool)
        in_reference.put(reference.nodes, True)
        if self.options.symmetric:
            in_reference = in_reference | in_reference.T
        return np.count_nonzero(in_reference.take(solutions.nodes)) / max(len(solutions.nodes), 1)

    def make_initial_pheromone(self, tau0: FloatArray | Callable[..., object]) -> FloatArray:
        """Return `tau0` as an array, which must be symmetric if the problem is."""
        tau = super().make_initial_pheromone(tau0)
        if self.options.symmetric and not np.array_equal(tau, tau.T, equal_nan=True):
            raise ValueError("tau0 must be a symmetric array, since the problem has symmetric=True")
        return tau

    def replace(self, **changes: Any) -> CustomProblem:
        """Return a copy of this problem with some arguments changed.

        Parameters
        ----------
        **changes
            Any arguments of `aco.custom.problem`. Changing `function`, `data` or `maximize`
            resets `optimum` to None, unless that is given too.

        Returns
        -------
        CustomProblem
            The new problem.

        Raises
        ------
        ValueError
            If `data` changes without `eta`, and the current `eta` is an array.
        """
        eta = self.options.eta
        if "data" in changes and "eta" not in changes and eta is not None and np.ndim(eta):
            raise ValueError(
                "replace(data=...) also needs eta=, since the current eta may derive from the old "
                "data. Pass the eta for the new data, or eta=None for no heuristic"
            )
        if changes.keys() & {"function", "data", "maximize"}:
            changes.setdefault("optimum", None)
        return CustomProblem(**vars(self.options) | changes)

    def evaluate(self, route: Sequence[int]) -> float:
        """Return the cost of a route, by calling the function with its choices fixed.

        Parameters
        ----------
        route : sequence of int
            The column of each choice.

        Returns
        -------
        float
            The cost; inf (-inf if `maximize`) if the function cannot construct this route.
        """
        return CustomSolutionBuilder(self).replay_route(route)

    def choices(
        self, tau: FloatArray, route: Sequence[int], step: int, alpha: float, beta: float
    ) -> pd.DataFrame:
        """Tabulate the transition probabilities at one choice of a route.

        Parameters
        ----------
        tau : ndarray
            The pheromone, such as ``result.pheromone``.
        route : sequence of int
            The column of each choice, such as ``result.route``.
        step : int
            The index of the choice, from 0.
        alpha, beta : float
            The exponents in a column's weight, τ^α · η^β.

        Returns
        -------
        DataFrame
            A row for each allowed column: row, column, tau, eta, weight and probability.

        Raises
        ------
        ValueError
            If `tau` or `step` is invalid, or the function cannot construct the route up to `step`.
        """
        step = check_int("step", step, 0, len(route) - 1)
        row, log_eta = CustomSolutionBuilder(self).inspect_choice(route, step)
        columns = np.flatnonzero(~np.isnan(log_eta))
        tau = check_pheromone("tau", tau, self.shape)[row, columns]
        moves = {"row": row, "column": columns}
        return tabulate_probabilities(moves, tau, log_eta[columns], alpha, beta)

    def __repr__(self) -> str:
        return f"<CustomProblem {self.name!r}: {self.shape[0]}×{self.shape[1]} trails>"


problem = CustomProblem


def _check_signature(
    name: str, function: Callable[..., object], leading_names: list[str], data: tuple[object, ...]
) -> None:
    """Raise TypeError unless `function` accepts `leading_names` followed by `data`."""
    try:
        inspect.signature(function).bind(*leading_names, *data)
    except TypeError as error:
        raise TypeError(
            f"{name} must be a function of ({', '.join(leading_names)}, *data), where data is a "
            f"tuple of {len(data)} items: {error}"
        ) from None
