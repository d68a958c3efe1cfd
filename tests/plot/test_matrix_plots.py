import numpy as np
import pytest
from matplotlib.figure import Figure

import aco
from aco import plot


def solve_tour(**options):
    problem = aco.tsp.problem("random30", local_search=False, candidates=8)
    return aco.solve(problem, "as", iterations=30, seed=0, **options)


def get_matrix(ax):
    return ax.images[0].get_array().filled(np.nan)


def test_panels_show_initial_and_recorded_pheromone_on_one_scale():
    result = solve_tour(record=True)
    panels = plot.pheromone_matrix(result, [0, 5], order="index", ax=Figure().subplots(1, 2))
    initial, recorded = map(get_matrix, panels)
    assert set(initial[np.isfinite(initial)]) == {result.settings.tau0}
    np.testing.assert_array_equal(recorded, result.problem.matrix(result.generation(5).pheromone))
    assert {ax.images[0].get_clim() for ax in panels} == {(0, np.nanmax([initial, recorded]))}


def test_default_iterations_and_tour_order():
    result = solve_tour(record=True)
    panels = plot.pheromone_matrix(result, ax=Figure().subplots(2, 2))
    titles = [ax.get_title() for ax in panels]
    assert titles == ["Initial state", "Iteration 3", "Iteration 10", "Iteration 30"]
    expected = result.problem.matrix(result.pheromone)[result.route[:-1], result.route[1:]]
    np.testing.assert_array_equal(np.diagonal(get_matrix(panels[-1]), 1), expected)
    assert len(plot.pheromone_matrix(solve_tour(), ax=Figure().subplots(1, 2))) == 2


def test_invalid_arguments_are_rejected():
    result = solve_tour()
    with pytest.raises(ValueError, match="record=True"):
        plot.pheromone_matrix(result, [0, 5])
    with pytest.raises(ValueError, match="order"):
        plot.pheromone_matrix(result, order="name")
    with pytest.raises(TypeError, match="tour problem"):
        plot.pheromone_matrix(result.problem)
    large = aco.tsp.problem(np.random.default_rng(0).random((1001, 2)), local_search=False)
    with pytest.raises(ValueError, match="limit is 1,000"):
        plot.pheromone_matrix(aco.solve(large, ants=1, iterations=1))
