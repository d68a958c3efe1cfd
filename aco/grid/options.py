"""The options of a grid problem, and the defaults that each preset gives them."""

from collections.abc import Callable
from dataclasses import dataclass

from aco.core.types import IntArray
from aco.core.validation import check_bool, check_choice
from aco.grid.heuristics import Heuristic

type CostFunction = Callable[[IntArray], float]

CLASSROOM_SWITCHES = ("step_back", "cut_loops", "bounded")
LNS_SWITCHES = ("pull_taut", "splice", "excursions", "scouts")
SWITCHES = CLASSROOM_SWITCHES + LNS_SWITCHES
PRESETS = {"classic": (), "classroom": CLASSROOM_SWITCHES, "best": SWITCHES}  # what each enables


@dataclass(frozen=True)
class GridOptions:
    """The arguments of `GridProblem` that are not part of the map. None is the preset's default."""

    preset: str
    moves: int
    diagonal: float
    cut_corners: bool
    radius: float
    heuristic: str | Heuristic | None
    cost: CostFunction | None
    trace: bool
    step_back: bool | None
    cut_loops: bool | None
    bounded: bool | None
    pull_taut: bool | None
    splice: bool | None
    excursions: bool | None
    scouts: bool | None

    def __post_init__(self) -> None:
        if self.moves not in (4, 8):
            raise ValueError(f"moves must be 4 or 8, not {self.moves!r}")
        if not (self.cost is None or callable(self.cost)):
            raise ValueError(
                f"cost must be a function of a route, not a {type(self.cost).__name__}; "
                "costs per cell go in terrain="
            )

    def resolve_heuristic(self) -> str | Heuristic:
        """Return a custom heuristic, or the name of a built-in one."""
        if self.heuristic is None:
            return "inverse_distance" if self.preset == "classic" else "detour"
        if callable(self.heuristic):
            return self.heuristic
        return check_choice("heuristic", self.heuristic, ("detour", "inverse_distance"))

    def resolve_switches(self) -> dict[str, bool]:
        """Return whether each switch is enabled."""
        switches = {}
        for name in SWITCHES:
            override = getattr(self, name)
            is_default = name in PRESETS[self.preset]
            switches[name] = is_default if override is None else check_bool(name, override)
        if self.resolve_heuristic() != "detour":  # the only one that accepts any cell as the target
            if self.excursions or self.scouts:
                raise ValueError('excursions=True or scouts=True needs heuristic="detour"')
            switches.update(excursions=False, scouts=False)
        return switches
