"""Sliders, menus and buttons. frontend/src/lab.css lays them out."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import ipywidgets
import traitlets

from aco.core.settings import MAX_ANTS, MAX_EXPONENT
from aco.core.types import Schedule
from aco.core.validation import check_bool, check_float, check_int

# Slider stops, which are densest where the parameter has most effect.
EXPONENTS = [*(k / 10 for k in range(21)), 2.25, 2.5, 2.75, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10, 15, 20]
SMALL_RATES = [0, 0.002, 0.003, 0.005, 0.007, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1]
RATES = [*SMALL_RATES, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
COUNTS = [1, 2, 3, 4, 5, 7, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 100, 125, 150, 200]
LARGE_COUNTS = [*COUNTS, 250, 300, 400, 500, 700, 1000, 1500, 2000]


class SliderSpec(NamedTuple):
    """A slider's text and range. Values up to `max_value` can be typed in."""

    label: str
    tooltip: str
    stops: Sequence[float]
    max_value: float = MAX_EXPONENT


COLONY_SLIDERS = {
    "alpha": SliderSpec(
        label="α pheromone", tooltip="The weight of pheromone τ in an ant's choice", stops=EXPONENTS
    ),
    "beta": SliderSpec(
        label="β heuristic", tooltip="The weight of the heuristic information η", stops=EXPONENTS
    ),
    "rho": SliderSpec(
        label="ρ evaporation",
        tooltip="The evaporation rate: the fraction of pheromone lost in an iteration",
        stops=RATES,
        max_value=1,
    ),
    "ants": SliderSpec(
        label="ants in colony",
        tooltip="Colony size: the number of ants in each iteration",
        stops=COUNTS,
        max_value=MAX_ANTS,
    ),
    "iterations": SliderSpec(
        label="iterations",
        tooltip="How many times the ants construct solutions and update the pheromone",
        stops=LARGE_COUNTS,
        max_value=math.inf,
    ),
}


def _find_nearest_stop(value: Schedule, slider: Slider) -> int:
    number = value(1) if callable(value) else value
    return min(range(len(slider.stops)), key=lambda index: abs(slider.stops[index] - number))


def _get_stop_value(index: int, slider: Slider) -> Schedule:
    is_unmoved = index == _find_nearest_stop(slider.value, slider)
    return slider.value if is_unmoved else slider.stops[index]


class Slider(ipywidgets.IntSlider):
    """A slider with uneven stops, and a text box. `value` may be any number, or a schedule.

    The browser receives only the index of the nearest stop, so it has no value to round or clip.
    """

    value = traitlets.Any(0).tag(sync=True, to_json=_find_nearest_stop, from_json=_get_stop_value)
    min = traitlets.Any(0).tag(sync=True, to_json=lambda *_: 0)
    max = traitlets.Any(math.inf).tag(sync=True, to_json=lambda _, slider: len(slider.stops) - 1)

    def __init__(self, name: str, spec: SliderSpec) -> None:
        self.name = name
        self.stops = stops = spec.stops
        self.max_value = spec.max_value
        self.box = ipywidgets.Text(continuous_update=False)
        super().__init__(stops[0], stops[0], stops[-1], description=spec.label, readout=False)
        # In ipywidgets 7, the trait is description_tooltip.
        tooltip_trait = "tooltip" if self.has_trait("tooltip") else "description_tooltip"
        self.set_trait(tooltip_trait, spec.tooltip)
        ipywidgets.dlink((self, "value"), (self.box, "value"), format_number)
        ipywidgets.dlink((self, "disabled"), (self.box, "disabled"))

    def check_value(self, value: object) -> Schedule:
        """Return `value` as the slider stores it, or raise ValueError."""
        if all(isinstance(stop, int) for stop in self.stops):
            return check_int(self.name, value, int(self.stops[0]), self.max_value)
        if callable(value):
            check_float(f"{self.name}(1)", value(1), self.stops[0], self.max_value)
            return value
        return check_float(self.name, value, self.stops[0], self.max_value)

    @traitlets.validate("value")
    def _validate_value(self, proposal: traitlets.Bunch) -> Schedule:
        return self.check_value(proposal.value)


def format_number(value: Schedule) -> str:
    """Return a slider's value as its text box shows it."""
    return "schedule" if callable(value) else f"{value:.12g}"


def parse_number(text: str) -> float:
    """Parse a number or a percentage. "0,5" has a decimal comma, but "1,000" is ambiguous."""
    integer_part, _, digits = text.strip().partition(",")
    if len(digits) == 3 and integer_part not in ("", "0"):
        raise ValueError(f"write {text} as {integer_part}{digits} or as {integer_part}.{digits}")
    try:
        return float(re.sub(r"\s*%\s*$", "e-2", text.replace(",", ".")))
    except ValueError:
        raise ValueError(f"expected a number, such as 2, 0.2 or 20%, not {text!r}") from None


def format_control(control: ipywidgets.Widget) -> str:
    """Return the name and value of a control, for a caption."""
    if isinstance(control, Slider):
        return f"{control.description.split()[0]} {format_number(control.value)}"
    if isinstance(control, ipywidgets.ToggleButton):
        return f"{control.description.lower()} {'on' if control.value else 'off'}"
    return f"{control.description} {control.label}"


def check_value(name: str, control: ipywidgets.Widget, value: object) -> object:
    """Return a value that `control` accepts unchanged, or raise ValueError."""
    if isinstance(control, ipywidgets.Dropdown) and value not in control._options_values:
        raise ValueError(f"{name} must be one of {control._options_values}, not {value!r}")
    if isinstance(control, Slider):
        return control.check_value(value)
    if isinstance(control, ipywidgets.ToggleButton):
        return check_bool(name, value)
    return check_int(name, value, 0) if name == "seed" else value


def make_sliders(specs: Mapping[str, SliderSpec]) -> dict[str, Slider]:
    """Return a slider for each name."""
    return {name: Slider(name, spec) for name, spec in specs.items()}


def make_menu(label: str, options: Mapping[str, object]) -> ipywidgets.Dropdown:
    """Return a menu that shows the keys of `options`."""
    return ipywidgets.Dropdown(description=label, options=list(options.items()))


def make_button(
    label: str, tooltip: str, on_click: Callable[[], object], icon: str = ""
) -> ipywidgets.Button:
    """Return a button."""
    button = ipywidgets.Button(description=label, tooltip=tooltip, icon=icon)
    button.on_click(lambda _: on_click())
    return button


def make_toggle(
    label: str, tooltip: str, on_change: Callable[[traitlets.Bunch], object], icon: str = ""
) -> ipywidgets.ToggleButton:
    """Return a toggle button."""
    toggle = ipywidgets.ToggleButton(description=label, tooltip=tooltip, icon=icon)
    toggle.observe(on_change, "value")
    return toggle


def make_row(name: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    """Return a row with the CSS class ``aco-{name}``."""
    return ipywidgets.Box(children).add_class("aco-row").add_class(f"aco-{name}")
