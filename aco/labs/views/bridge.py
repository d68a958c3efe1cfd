"""The double bridge lab: ants from both ends, and the traffic on each branch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import aco.bridge
from aco.bridge.simulation import MAX_ANTS, Crossings
from aco.labs.codegen import format_call
from aco.labs.messages import BridgeFrame, BridgeScene
from aco.labs.runner import Parameters, Run
from aco.labs.views.base import Scenario, View
from aco.labs.widgets.controls import EXPONENTS, SMALL_RATES, SliderSpec, make_menu, make_sliders

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RATIOS = [*(k / 10 for k in range(10, 21)), 2.25, 2.5, 2.75, 3, 3.5, 4]
COUNTS = [10, 20, 50, 100, 150, 200, 300, 400, 500, 600, 800, 1000, 1250, 1500, 2000, 2500, 3000]
SLIDERS = {
    "ratio": SliderSpec(
        label="length ratio",
        tooltip="The long branch's length over the short one's",
        stops=RATIOS,
        max_value=1000,
    ),
    "alpha": SliderSpec(
        label="α pheromone", tooltip="A branch weighs (20 + τ) to this power", stops=EXPONENTS
    ),
    "rho": SliderSpec(
        label="ρ evaporation",
        tooltip="The fraction of pheromone that evaporates in a second",
        stops=SMALL_RATES,
        max_value=1,
    ),
    "ants": SliderSpec(
        label="ants",
        tooltip="Ants that cross with both branches open",
        stops=[1, *COUNTS],
        max_value=MAX_ANTS,
    ),
    "late": SliderSpec(
        label="late by",
        tooltip="Ants that cross before the short branch opens",
        stops=[0, *COUNTS],
        max_value=MAX_ANTS,
    ),
}
DEFAULTS = {"ratio": 2, "alpha": 2, "rho": 0, "ants": 1000, "late": 0, "by_length": False}
SCENARIOS = {
    "Equal branches": Scenario(
        note="Neither is better, yet most colonies settle on one. Try new seeds: luck picks it.",
        values={"ratio": 1, "seed": 6},
    ),
    "No feedback": Scenario(
        note="α = 0: ants ignore the trail, and split evenly.",
        values={"alpha": 0, "seed": 0},
    ),
    "Late shortcut": Scenario(
        note="The long branch has a strong trail when the short one opens, and keeps the traffic.",
        values={"late": 1000, "seed": 7},
    ),
    "Forgetting": Scenario(
        note="With evaporation, and less pheromone for a longer way, ants take the late shortcut.",
        values={"late": 1000, "rho": 0.02, "by_length": True, "seed": 0},
    ),
}


class BridgeView(View[Crossings]):
    """A view whose playback position is the index of the ant that is leaving."""

    kind = "bridge"
    position_name = "ant"
    scenarios = SCENARIOS

    def __init__(self, options: Parameters) -> None:
        deposit = make_menu("ants deposit", {"alike on both": False, "less on the long": True})
        super().__init__({"by_length": deposit, **make_sliders(SLIDERS)}, options)
        aco.bridge.simulate(ants=1, **self.options)  # raises for an invalid option

    def get_defaults(self, values: Parameters) -> Parameters:
        """Return the parameters of the original experiment."""
        return DEFAULTS | {"seed": 1}

    def iter_run(self, parameters: Parameters) -> Iterator[tuple[int, Crossings]]:
        """Run the simulation, in one step."""
        crossings = aco.bridge.simulate(**parameters)
        yield len(crossings.branches) - 1, crossings

    def get_note(self, run: Run) -> str:
        """Explain the differential path length effect, where it applies."""
        if run.parameters["ratio"] == 1 or run.parameters["late"] or not run.parameters["alpha"]:
            return "The wider a branch's colour, the more pheromone it holds."
        return "Ants on the short branch get across sooner, so its trail gets a head start."

    def make_scene(self, record: Crossings) -> BridgeScene:
        """Return the traffic curves, and the branch that each ant took."""
        short_fraction = record.traffic()
        return BridgeScene(
            curves={"short": short_fraction, "long": 1 - short_fraction},
            branches=record.branches,
            durations=[2 * record.flux * seconds for seconds in record.durations],
            late=record.late,
        )

    def make_frame(self, record: Crossings | None, position: int) -> BridgeFrame:
        """Return the pheromone on each branch."""
        return {"branch_pheromone": record.pheromone[position].mean(axis=0)} if record else {}

    def plot(self, run: Run, position: int, axes: Sequence[Axes]) -> None:
        """Plot the bridge and the traffic."""
        aco.plot.bridge(run.result, run.result.times[position], ax=axes[0])
        aco.plot.traffic(run.result, ax=axes[1])

    def generate_code(self, parameters: Parameters) -> str:
        """Return a call of `aco.bridge.simulate`."""
        call = format_call("aco.bridge.simulate", **parameters)
        return f"result = {call}\naco.plot.traffic(result)"
