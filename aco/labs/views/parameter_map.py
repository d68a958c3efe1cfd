"""The parameter map: the mean best cost over two parameters, computed from coarse to fine."""

from collections.abc import Callable, Iterator
from itertools import combinations, product

import numpy as np

import aco
from aco.labs.messages import ParameterMapScene
from aco.labs.runner import Parameters

LEVELS: dict[str, list[float]] = {
    "alpha": [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5],
    "beta": [0, 0.5, 1, 1.5, 2, 3, 5, 8, 15],
    "rho": [0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.9],
    "ants": [1, 2, 3, 5, 10, 20, 30, 50, 100],
}
SYMBOLS = {"alpha": "α", "beta": "β", "rho": "ρ", "ants": "ants"}
AXIS_CHOICES = {  # (y, x), so that α × β has the axes of `aco.plot.heatmap`
    "off": (),
    **{f"{SYMBOLS[y]} × {SYMBOLS[x]}": (y, x) for y, x in combinations(LEVELS, 2)},
}
# Each pass's level indices and seed count. The first samples the centre of each 3 × 3 block.
PASSES = [(range(1, 9, 3), 2), (range(0, 9, 2), 2), (range(9), 2), (range(9), 5)]


class ParameterMap:
    """`costs` holds each cell's cost for each seed so far, until another parameter changes."""

    def __init__(self) -> None:
        self.costs: dict[tuple[int, ...], list[float]] = {}
        self._cache_key: object = None

    def iter_scenes(
        self,
        axes: tuple[str, ...],
        parameters: Parameters,
        compute_cost: Callable[[Parameters], float | None],
    ) -> Iterator[ParameterMapScene]:
        """Yield the map after each cell. `compute_cost` returns None for a cancelled run."""
        excluded_names = (*axes, "seed", "diagnostics")
        fixed = {name: value for name, value in parameters.items() if name not in excluded_names}
        if (axes, fixed) != self._cache_key:
            self._cache_key = axes, fixed
            self.costs = {}

        def run_trial(seed: int, **point: float) -> dict[str, float | None]:
            return {"outcome": compute_cost(fixed | point | {"seed": seed})}

        yield self._make_scene(axes, parameters)
        for indices, seed_count in PASSES:
            for cell in product(indices, repeat=2):
                costs = self.costs.get(cell, [])
                if seeds := range(len(costs), seed_count):
                    point: Parameters = {k: LEVELS[k][i] for k, i in zip(axes, cell, strict=True)}
                    table = aco.sweep(run_trial, seeds=seeds, n_jobs=1, progress=False, **point)
                    self.costs[cell] = [*costs, *table["outcome"].dropna()]
                    yield self._make_scene(axes, parameters)

    def _make_scene(self, axes: tuple[str, ...], parameters: Parameters) -> ParameterMapScene:
        cells = [(*cell, np.mean(costs), len(costs)) for cell, costs in self.costs.items() if costs]
        values = {name: parameters[name] for name in axes}
        return ParameterMapScene(
            axes=[{"name": name, "symbol": SYMBOLS[name], "levels": LEVELS[name]} for name in axes],
            marker=[
                None if callable(value) else float(np.interp(value, LEVELS[name], range(9)))
                for name, value in values.items()
            ],
            cells=np.array(cells, float),
        )
