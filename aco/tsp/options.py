"""The options of a tour problem, and the defaults that depend on other options."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from aco.core.types import IntArray
from aco.core.validation import check_bool, check_choice
from aco.tsp.candidates import Heuristic
from aco.tsp.cities import Cities
from aco.tsp.kernels.local_search import OR_OPT, THREE_OPT, TWO_OPT

type City = int | str  # an index or a name

NEIGHBOURHOODS = {"2-opt": TWO_OPT, "or-opt": OR_OPT, "3-opt": THREE_OPT}
ILS_CITY_THRESHOLD = 100  # for more cities, the default is iterated local search


@dataclass(frozen=True, kw_only=True)
class TourOptions:
    """The arguments of `TourProblem`, which documents them, as the caller gave them."""

    local_search: bool | str | None
    candidates: int | None
    rounded: bool | None
    focused: bool | None
    start: City | None
    end: City | None
    closed: bool | None
    heuristic: Heuristic | None
    cost: Callable[[IntArray], float] | None

    def __post_init__(self) -> None:
        if not (self.cost is None or callable(self.cost)):
            raise ValueError(
                f"cost must be a function of a route, not of type {type(self.cost).__name__}; "
                "for edge lengths, use Cities(distances=...)"
            )
        if not (self.heuristic is None or callable(self.heuristic)):
            raise ValueError(
                "heuristic must be a function (here, there, distance) -> eta, "
                f"not of type {type(self.heuristic).__name__}"
            )

    def resolve_local_search(self) -> str | Literal[False]:
        """Return the name of the neighbourhood, or False for no local search."""
        if isinstance(self.local_search, str):
            return check_choice("local_search", self.local_search, NEIGHBOURHOODS)
        is_enabled = self.cost is None if self.local_search is None else self.local_search
        return "3-opt" if check_bool("local_search", is_enabled) else False

    def resolve_focused(self, city_count: int) -> bool:
        """Return whether to use iterated local search."""
        is_applicable = bool(self.resolve_local_search()) and not self.cost
        if self.focused is None:
            return is_applicable and self.local_search is None and city_count > ILS_CITY_THRESHOLD
        if check_bool("focused", self.focused) and not is_applicable:
            raise ValueError(
                "focused=True needs local search and compares tours by length alone, "
                "so it cannot be combined with local_search=False or cost="
            )
        return bool(self.focused)

    def resolve_endpoints(self, cities: Cities) -> tuple[int | None, int | None, bool]:
        """Return (start, end, closed), with None for an end that is not fixed."""
        start = None if self.start is None else cities.index(self.start, "start")
        end = None if self.end is None else cities.index(self.end, "end")
        has_distinct_end = end not in (None, start)
        closed = not has_distinct_end if self.closed is None else check_bool("closed", self.closed)
        if closed and has_distinct_end:
            raise ValueError(
                f"a closed tour ends at its start: omit end={self.end!r} or closed=True"
            )
        if not closed and end is not None and end == start and len(cities) > 1:
            raise ValueError(
                f"an open route cannot end at its start: omit end={self.end!r} or closed=False"
            )
        return start, end if has_distinct_end else None, closed
