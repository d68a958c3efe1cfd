"""A user's work in a lab, as JSON: settings, drawings, uploads and the pinned run.

frontend/src/work.js stores it in the metadata of the lab's cell, which running the cell does not
clear. Users' notebooks hold this format, so every later release must read it.
"""

from __future__ import annotations

import base64
import dataclasses
import gzip
import io
from functools import lru_cache
from typing import TYPE_CHECKING, TypedDict

import ipywidgets
import numpy as np

from aco.grid import Map
from aco.labs.runner import Parameters, Run
from aco.labs.widgets.controls import format_control
from aco.tsp import Cities

if TYPE_CHECKING:
    from aco.labs.lab import Lab
    from aco.labs.views.editor import Timeline

FORMAT_VERSION = 1

type SavedTimeline = dict[str, Parameters]  # a world's fields, by iteration


class SavedSettings(TypedDict):
    """The part of the work that changes with every control. A menu's value is its label."""

    version: int
    summary: str  # what differs from the lab as it opened; empty if nothing does
    controls: Parameters
    pinned_controls: Parameters  # empty if no run is pinned
    band: bool


class SavedWorlds(TypedDict, total=False):
    """The maps or cities that the lab's code does not create. Large, and sent only on a change."""

    menu: list[tuple[str, SavedTimeline]]  # a list, since saving a notebook sorts a dict's keys
    pinned: SavedTimeline


class WorkStore:
    """Publishes a lab's work through its canvas, and restores work that the browser sends back."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._initial_controls = self._encode_controls()
        self._pinned_run: Run | None = None
        self._pinned_controls: Parameters = {}
        self._encode_world = lru_cache(64)(_encode_world)

    def publish(self) -> None:
        """Send the current work to the browser."""
        lab = self._lab
        controls = self._encode_controls()
        worlds = self._encode_worlds()
        if lab.pinned is not self._pinned_run:  # just pinned, so the controls are that run's
            self._pinned_run = lab.pinned
            self._pinned_controls = controls.copy() if lab.pinned else {}
            if "pinned" in worlds:
                del self._pinned_controls["world"]  # later edits may change what it labels
        settings = SavedSettings(
            version=FORMAT_VERSION,
            summary=self._format_summary(controls, [label for label, _ in worlds.get("menu", [])]),
            controls=controls,
            pinned_controls=self._pinned_controls,
            band=lab.band.value,
        )
        with lab.canvas.lock, lab.canvas.hold_sync():
            lab.canvas.saved_worlds = dict(worlds)
            lab.canvas.saved_settings = dict(settings)

    def restore(self, settings: SavedSettings, worlds: SavedWorlds) -> None:
        """Add the saved worlds to the menu, and set the controls and the pin.

        If the lab's code no longer allows a setting, this restores the rest and raises ValueError.
        """
        if settings["version"] > FORMAT_VERSION:
            raise ValueError("a later release of aco-lab saved this work: upgrade to restore it")
        lab = self._lab
        labels = {
            label: lab.editor.import_timeline(label, self._decode_timeline(timeline))
            for label, timeline in worlds.get("menu", [])
        }
        rejected: list[str] = []
        if saved := settings["pinned_controls"]:
            overrides = {}
            if "pinned" in worlds:
                overrides["world"] = self._decode_timeline(worlds["pinned"])
            rejected += self._assign_controls(saved)
            run = Run(lab.view, lab.view.get_run_parameters(lab.values) | overrides)
            lab.pin.value = True
            lab.pinned = run
            self.publish()
        saved = settings["controls"]
        if saved.get("world") in labels:
            saved = saved | {"world": labels[saved["world"]]}
        rejected += self._assign_controls(saved)
        lab.band.value = settings["band"]
        lab.set()
        if rejected:
            names = ", ".join(dict.fromkeys(rejected))
            raise ValueError(f"Restored all but {names}, which this lab's code no longer allows.")

    def _encode_controls(self) -> Parameters:
        """Return each control's value or label. A schedule is None."""
        values = {
            name: control.label if isinstance(control, ipywidgets.Dropdown) else control.value
            for name, control in self._lab.controls.items()
        }
        return {name: None if callable(value) else value for name, value in values.items()}

    def _assign_controls(self, saved: Parameters) -> list[str]:
        """Set the controls without a run, and return the settings that were rejected."""
        lab = self._lab
        rejected = []
        for name in sorted(saved.keys() & lab.controls, key=list(lab.controls).index):
            control = lab.controls[name]  # menus come first, since they change sliders' defaults
            value = lab.initial_values[name] if saved[name] is None else saved[name]
            try:
                if isinstance(control, ipywidgets.Dropdown):
                    value = control._options_values[control._options_labels.index(value)]
                lab.assign_controls({name: value})
            except ValueError:
                rejected.append(f"{control.description} {saved[name]}")
        return rejected

    def _encode_worlds(self) -> SavedWorlds:
        lab = self._lab
        if not (editor := lab.view.editor):
            return {}
        labels = [label for label in editor.timelines if label not in editor.initial_timelines]
        worlds = SavedWorlds(menu=[(k, self._encode_timeline(editor.timelines[k])) for k in labels])
        if lab.pinned and lab.pinned.parameters["world"] not in editor.initial_timelines.values():
            worlds["pinned"] = self._encode_timeline(lab.pinned.parameters["world"])
        return worlds

    def _encode_timeline(self, timeline: Timeline[Map | Cities]) -> SavedTimeline:
        return {str(iteration): self._encode_world(world) for iteration, world in timeline.items()}

    def _decode_timeline(self, saved: SavedTimeline) -> Timeline[Map | Cities]:
        world_type = type(self._lab.world)
        return {int(k): _decode_world(world_type, saved[k]) for k in sorted(saved, key=int)}

    def _format_summary(self, controls: Parameters, world_labels: list[str]) -> str:
        lab = self._lab
        changed = [name for name in controls if controls[name] != self._initial_controls[name]]
        parts = world_labels + [
            f"seed {controls[name]}" if name == "seed" else format_control(lab.controls[name])
            for name in changed
            if controls[name] not in world_labels
        ]
        toggles = {"a pinned run": lab.pinned, lab.band.description: lab.band.value}
        return ", ".join(parts + [text for text, is_on in toggles.items() if is_on])


def _encode_world(world: Map | Cities) -> Parameters:
    """Return the fields of `world`. An array is ``{"npy.gz": its file in Base64}``."""
    fields = {field.name: getattr(world, field.name) for field in dataclasses.fields(world)}
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            stream = io.BytesIO()
            np.save(stream, value)
            compressed = gzip.compress(stream.getvalue(), compresslevel=3, mtime=0)
            fields[name] = {"npy.gz": base64.b64encode(compressed).decode()}
    return fields


def _decode_world(world_type: type[Map | Cities], fields: Parameters) -> Map | Cities:
    arrays = {
        name: np.load(io.BytesIO(gzip.decompress(base64.b64decode(value["npy.gz"]))))
        for name, value in fields.items()
        if isinstance(value, dict)
    }
    return world_type(**fields | arrays)
