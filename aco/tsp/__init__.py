"""Tours of cities: the travelling salesman problem."""

from aco.tsp.cities import Cities
from aco.tsp.exact_solver import exact
from aco.tsp.io.loading import from_bytes, load, load_tour, names, save_tour
from aco.tsp.tour_problem import TourProblem

problem = TourProblem

__all__ = [
    "Cities",
    "TourProblem",
    "exact",
    "from_bytes",
    "load",
    "load_tour",
    "names",
    "problem",
    "save_tour",
]
