"""The exact baseline: the integer programme of Dantzig, Fulkerson and Johnson, on scipy's milp."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aco.core.types import FloatArray
from aco.tsp.tour_problem import TourProblem

if TYPE_CHECKING:
    from scipy.optimize import LinearConstraint

MAX_EXACT_CITIES = 200
IN_PROCESS_TIMEOUT_SECONDS = 1.0  # Ctrl-C cannot interrupt milp in this process
MILP_OPTIMAL, MILP_TIMEOUT, MILP_INFEASIBLE = range(3)


class Optimum(NamedTuple):
    """An optimal route and its length; [] and inf if it is proved that no route exists."""

    route: list[int]
    cost: float


def exact(problem: TourProblem) -> Optimum:
    """Find an optimal route by integer programming.

    The formulation is that of Dantzig, Fulkerson and Johnson, with subtour elimination constraints
    added as they are violated. It can take minutes near its size limit; Ctrl-C stops it.

    Parameters
    ----------
    problem : TourProblem
        From `aco.tsp.problem`, with up to 200 cities and no `cost`.

    Returns
    -------
    route : list of int
        The city indices in order; empty if no route exists.
    cost : float
        Its length, optimal to within 1e-9 of the nearest-neighbour tour's; inf if there is none.

    Raises
    ------
    TypeError
        If `problem` is not a tour problem.
    ValueError
        If it has a `cost`, or more than 200 cities.
    RuntimeError
        If `scipy.optimize.milp` fails.

    Examples
    --------
    >>> route, cost = aco.tsp.exact(aco.tsp.problem("random30"))
    """
    if not isinstance(problem, TourProblem):
        raise TypeError(
            f"exact takes a problem, not a {type(problem).__name__}: "
            "make one with aco.tsp.problem(...)"
        )
    city_count = problem.node_count
    if problem.cost:
        raise ValueError("exact minimizes the length, so it does not support a problem with cost=")
    if city_count > MAX_EXACT_CITIES:
        raise ValueError(f"exact takes up to {MAX_EXACT_CITIES} cities, not {city_count:,}")
    upper_bound = problem.evaluate(problem.greedy_route)
    if city_count == 1 or upper_bound == 0:
        return Optimum(route=problem.greedy_route, cost=upper_bound)

    cities = np.arange(city_count)
    distances = problem.distance(cities[:, None], cities)
    distances[distances > upper_bound] = np.inf
    distances *= 1e6 / problem.solution_estimate.cost  # the solver's tolerances are absolute
    if problem.closed:
        route = _solve_dfj(distances, first_city=problem.start or 0)
    else:  # close the route through a dummy city, by edges of length 0
        start, end, _ = problem.endpoints
        distances = np.pad(distances, (0, 1))
        distances[-1, :-1] = np.where((start < 0) | (cities == start), 0, np.inf)
        distances[:-1, -1] = np.where((end < 0) | (cities == end), 0, np.inf)
        route = _solve_dfj(distances, first_city=city_count)[1:]
    return Optimum(route=route, cost=problem.evaluate(route) if route else math.inf)


def _solve_dfj(distances: FloatArray, first_city: int) -> list[int]:
    """Return the shortest closed tour, or []. Start from degree constraints, and cut subtours."""
    from scipy.optimize import LinearConstraint  # slow to import
    from scipy.sparse import csgraph, csr_array

    city_count = len(distances)
    is_directed = city_count == 2 or bool((distances != distances.T).any())
    is_edge = (distances < np.inf) & ~np.eye(city_count, dtype=bool)
    sources, targets = np.nonzero(is_edge if is_directed else np.triu(is_edge))
    if not len(sources):
        return []
    outgoing = csr_array(sources == np.arange(city_count)[:, None])
    incoming = csr_array(targets == np.arange(city_count)[:, None])
    if is_directed:
        constraints = [LinearConstraint(outgoing, 1, 1), LinearConstraint(incoming, 1, 1)]
    else:
        constraints = [LinearConstraint(outgoing + incoming, 2, 2)]

    is_integral = False  # the linear relaxation is fast to solve, and reveals most subtours
    while (x := _solve_milp(distances[sources, targets], constraints, is_integral)) is not None:
        for threshold in (0.99, 0.6, 0.4, 0.01):
            is_used = x > threshold
            graph = csr_array((x[is_used], (sources[is_used], targets[is_used])), distances.shape)
            _, labels = csgraph.connected_components(graph, directed=False)
            components = labels == np.unique(labels)[:, None]  # a row of city flags for each
            inner_edges = components[:, sources] & components[:, targets]
            sizes = components.sum(axis=1)
            is_subtour = (inner_edges @ x > sizes - 0.99) & (sizes < city_count)
            if is_subtour.any():
                coefficients = csr_array(inner_edges[is_subtour])
                constraints.append(LinearConstraint(coefficients, 0, sizes[is_subtour] - 1))
                break
        else:  # no constraint is violated
            if is_integral:
                return csgraph.depth_first_order(graph, first_city, is_directed)[0].tolist()
            is_integral = True
    return []


def _solve_milp(
    lengths: FloatArray, constraints: list[LinearConstraint], is_integral: bool
) -> FloatArray | None:
    """Return the optimal value in [0, 1] of each edge's variable, or None if infeasible."""
    from joblib.externals.loky import ProcessPoolExecutor
    from scipy.optimize import milp

    model = {"c": lengths, "integrality": is_integral, "bounds": (0, 1), "constraints": constraints}
    result = milp(**model, options={"mip_rel_gap": 0, "time_limit": IN_PROCESS_TIMEOUT_SECONDS})
    if result.status == MILP_TIMEOUT:  # start again in a subprocess, which Ctrl-C can stop
        executor = ProcessPoolExecutor(1)
        try:
            result = executor.submit(milp, **model, options={"mip_rel_gap": 0}).result()
        finally:
            executor.shutdown(kill_workers=True)
    if result.status not in (MILP_OPTIMAL, MILP_INFEASIBLE):
        raise RuntimeError(f"scipy.optimize.milp failed: {result.message}")
    return result.x
