"""A tour's pheromone as a matrix."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from aco.core.result import Result
from aco.core.validation import check_choice
from aco.plot import theme
from aco.tsp import TourProblem

MAX_CITIES = 1000  # beyond this, an entry is smaller than a printed pixel


def pheromone_matrix(
    result: Result,
    iterations: Sequence[int] | None = None,
    *,
    order: str = "tour",
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Plot a tour's pheromone matrix at several iterations, side by side on one colour scale.

    Entries without pheromone of their own, such as the diagonal, are hatched.

    Parameters
    ----------
    result : Result
        The result of `aco.solve` on a tour of up to 1,000 cities. Any iteration but 0 and the last
        requires ``record=True``.
    iterations : sequence of int, optional
        1 to 20 iteration numbers, where 0 is the initial state, τ0. The default is 0, the last
        and, in a recorded run, those a tenth and a third of the way.
    order : {"tour", "index"}, default "tour"
        The order of the rows and columns: along the run's best tour, whose edges then lie beside
        the diagonal, or by city index.
    ax : sequence of matplotlib.axes.Axes, optional
        One Axes for each iteration. The default is a new pyplot figure.

    Returns
    -------
    list of matplotlib.axes.Axes
        The Axes drawn on, in the order of `iterations`.

    Raises
    ------
    TypeError
        If `result` is not the result of a tour problem.
    ValueError
        If there are too many cities, `order` is invalid or needs a tour that the run did not find,
        an iteration is out of range or was not recorded, or `ax` has a different length.
    """
    problem = result.problem if isinstance(result, Result) else None
    if not isinstance(problem, TourProblem):
        raise TypeError(f"result must be the Result of a tour problem, not {result!r:.80}")
    if problem.node_count > MAX_CITIES:
        raise ValueError(f"the tour has {problem.node_count:,} cities; the limit is {MAX_CITIES:,}")
    is_tour_order = check_choice("order", order, ("tour", "index")) == "tour"
    if is_tour_order and not result.route:
        raise ValueError("order='tour' needs a feasible tour, and this run has none: use 'index'")
    cities = result.route if is_tour_order else range(problem.node_count)
    if iterations is None:
        divisors = (10, 3, 1) if result.generations else (1,)
        iterations = sorted({0, *(len(result.rows) // divisor for divisor in divisors)})
    initial_tau = np.full(problem.shape, result.settings.tau0)
    taus = [result.generation(index).pheromone if index else initial_tau for index in iterations]
    panels = theme.prepare_panels(ax, len(taus))
    matrices = [problem.matrix(tau)[np.ix_(cities, cities)] for tau in taus]
    max_tau = float(np.nanmax(matrices, initial=0)) or 1.0
    colormap = theme.colormap().with_extremes(bad="none")
    axis_label = "position in the best tour" if is_tour_order else "city"
    for panel, iteration, matrix in zip(panels, iterations, matrices, strict=True):
        image = panel.imshow(matrix, colormap, vmin=0, vmax=max_tau)
        panel.patch.set(hatch="////", edgecolor="0.8")
        panel.spines[:].set_visible(True)
        for axis in panel.xaxis, panel.yaxis:
            theme.limit_ticks(axis, 4)
        title = f"Iteration {iteration}" if iteration else "Initial state"
        title = theme.append_algorithms(title, [result.algorithm], "\n")
        theme.set_labels(panel, axis_label, title=title)
    theme.set_labels(panels[0], y=axis_label)
    theme.add_pheromone_colorbar(image, panels)
    return panels
