"""Saved work, Undo and Redo, exports and Colab's polling, without a browser."""

import io
import json
import sys
import threading
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import aco
from tests.labs.test_labs import (
    XY,
    ant_system_rule,
    assert_results_equal,
    find_sliders,
    get_saved_work,
    restore_lab,
    send_stroke,
    upload_files,
)
from tests.support.jupyter import wait_until


def test_work_holds_every_drawing_upload_setting_and_the_pin():
    lab = aco.labs.grid("open_field", iterations=12)
    assert not lab.canvas.saved_settings["summary"]
    send_stroke(lab, (8, 3), (8, 12))
    lab.pin.value = True
    send_stroke(lab, (12, 3), (12, 12))
    upload_files(lab, {"mine.csv": b"0,0,0\n1,1,0\n0,0,0\n"})
    lab.set(world="maze", alpha=2, rule="as")
    restored = restore_lab(lab, aco.labs.grid("open_field", iterations=12))
    assert get_saved_work(restored) == get_saved_work(lab)
    assert_results_equal(restored.result, lab.result)
    assert_results_equal(restored.pinned.result, lab.pinned.result)
    assert restored.pinned.caption == lab.pinned.caption
    assert restored.editor.timelines["open_field ✎"][0].walls.sum() == 20
    summary = restored.canvas.saved_settings["summary"]
    assert summary.startswith("open_field ✎, mine, map maze, rule Ant System, α 2")


def test_restoring_keeps_drawings_made_since():
    earlier, lab = aco.labs.grid("open_field"), aco.labs.grid("open_field")
    send_stroke(earlier, (8, 3), (8, 12))
    send_stroke(lab, (3, 3), (3, 4))
    restore_lab(earlier, lab)
    assert (lab.values["world"], lab.world.walls.sum()) == ("open_field ✎ 2", 10)
    assert lab.editor.timelines["open_field ✎"][0].walls.sum() == 2


def test_setting_that_code_no_longer_allows_is_reported():
    earlier, lab = aco.labs.tsp(XY, rule=ant_system_rule, beta=5), aco.labs.tsp(XY)
    send_stroke(earlier, (0.5, 0.5, None))
    with pytest.raises(ValueError, match="all but rule ant_system_rule"):
        restore_lab(earlier, lab)
    assert (lab.values["beta"], len(lab.result.route)) == (5, 13)


@pytest.mark.parametrize("name", ["grid", "tsp"])
def test_work_in_format_1_is_restored(name):
    saved = json.loads(Path(__file__).with_name("work_format_1.json").read_text("utf-8"))[name]
    lab = getattr(aco.labs, name)()
    lab.work.restore(**saved["work"])
    assert lab.result.cost == pytest.approx(saved["cost"])
    assert (lab.values["alpha"], lab.pinned.parameters["alpha"]) == (2, 1)


def test_undo_and_redo_apply_only_to_selected_world():
    lab = aco.labs.grid("open_field")
    send_stroke(lab, (8, 3), (8, 12))
    lab.set(world="rooms", iterations=20)
    lab.editor.undo()
    assert lab.values["world"] == "rooms"
    send_stroke(lab, (3, 2), (3, 5))
    lab.set(world="open_field ✎", iterations=30)
    drawn = lab.world
    lab.editor.undo()
    assert (lab.values["world"], lab.values["iterations"]) == ("open_field", 30)
    assert "rooms ✎" in lab.controls["world"].options
    lab.editor.redo()
    assert lab.result.problem.world is drawn


def test_earlier_edit_keeps_later_wall():
    lab = aco.labs.grid("open_field")
    for position, row in (30, 8), (10, 12):
        assert lab.result
        lab.scrubber.value = position
        for end in (5, 12):  # a drag sends all its points so far, at each move
            lab.editor.handle_pointer([[row, 3], [row, end]], -position)
    wall_counts = {k: world.walls.sum() for k, world in lab.editor.timeline.items()}
    assert wall_counts == {0: 0, 10: 10, 30: 20}


@pytest.mark.parametrize(
    ("position", "playing", "row_count", "wall_count"),
    [(0, False, 1, 0), (10, False, 10, 0), (30, False, 30, 10), (3, True, 70, 10)],
)
def test_exports_describe_one_position(position, playing, row_count, wall_count):
    lab = aco.labs.grid("open_field")
    assert lab.result
    lab.scrubber.value = 30
    send_stroke(lab, (8, 3), (8, 12))
    assert lab.result
    lab.scrubber.value, lab.play.value = position, playing
    assert len(pd.read_csv(io.BytesIO(lab.export("history.csv")))) == row_count
    assert aco.grid.parse(lab.export("map.txt").decode()).walls.sum() == wall_count
    if not playing:  # the pheromone image is masked on walls
        assert lab.figure().axes[0].images[-1].get_array().mask.sum() == wall_count


@pytest.mark.parametrize("playing", [False, True])
def test_exported_order_agrees_with_history(playing):
    lab = aco.labs.tsp("random30", iterations=20)
    assert lab.result
    lab.scrubber.value, lab.play.value = 0, playing
    order, history = (pd.read_csv(io.BytesIO(lab.export(f"{k}.csv"))) for k in ("order", "history"))
    assert order.iloc[-1, -1] == pytest.approx(history["best"].iloc[-1])
    assert np.isclose(order.iloc[-1, -1], lab.result.cost) == playing


def test_unsolvable_map_can_be_exported():
    lab = aco.labs.grid("open_field")
    send_stroke(lab, (8, 0), (8, 19))
    assert aco.grid.parse(lab.export("map.txt").decode()).walls[8].all()
    with pytest.raises(ValueError, match="cannot be reached"):
        lab.export("history.csv")


def test_upload_prompt_closes_with_next_run():
    lab = aco.labs.grid(iterations=1)
    upload_files(lab, {"ragged.csv": b"0,0,0\n1,1\n0,0,0\n"})
    assert lab.editor.upload.prompt.children
    lab.set(alpha=2)
    assert not lab.editor.upload.prompt.children


def test_colab_lab_completes_without_updates_from_threads(monkeypatch):
    received = {}

    def send_from_main_thread(widget, message, buffers=None):
        if threading.current_thread() is threading.main_thread():
            received.setdefault(widget, {}).update(message.get("state", {}))

    def poll():
        lab.handle_message({"kind": "ping", "time": 0})
        return not received[lab.canvas]["needs_polling"]

    monkeypatch.setattr(ipywidgets.Widget, "_send", send_from_main_thread)
    lab = aco.labs.grid("open_field", iterations=2)
    # ipywidgets 7 sends no change unless its comm has a kernel.
    monkeypatch.setattr(type(lab.comm), "kernel", True, raising=False)
    monkeypatch.setitem(sys.modules, "google.colab", None)
    lab.set(iterations=9)
    assert lab.result and received[lab.canvas]["needs_polling"]
    assert received[lab.canvas].get("scene", {}).get("run", {}).get("length") != 9
    wait_until(poll)
    assert received[lab.canvas]["scene"]["run"]["length"] == 9
    assert received[lab.scrubber] == {"max": 9, "value": 9}
    assert received[lab.status]["value"] == lab.status.value


def test_widget_states_suit_colab_manager():
    failed = aco.labs.grid(rule=lambda tau, gen: 1 / 0)
    assert failed.result is None
    for lab in failed, aco.labs.bridge(ants=1):
        lab.worker.wait()
        states = [slider.get_state() for slider in find_sliders(lab)]
        assert all(state["min"] < state["max"] for state in states)
    assert list(aco.labs.app().get_state()["titles"]) == ["Grid", "Double bridge", "Tours", "Snake"]
