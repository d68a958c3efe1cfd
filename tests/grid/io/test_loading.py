import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aco import grid
from tests.grid.test_generators import is_connected

WALLS = np.array([[0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]], bool)
FRAME = pd.DataFrame(WALLS.astype(int))
CSV = "0,1,0,0\n0,1,1,0\n0,0,0,1\n"
MOVING_AI = "type octile\nheight 3\nwidth 4\nmap\n.@..\n.TO.\nG..@\n"

MAP_TEXT_BY_LAYOUT = {
    "csv": CSV,
    "tsv": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", "   "),
    "semicolons": CSV.replace(",", ";"),
    "packed": CSV.replace(",", ""),
    "blank lines": "\n" + CSV.replace("\n", "\r\n\r\n"),
    "fenced": f"```csv\n{CSV}```\n",
    "old Mac": CSV.replace("\n", "\r"),
    "trailing separators": CSV.replace("\n", ",,\n") + ",,,,,\n",
    "quoted": re.sub(r"(\d)", r'"\1"', CSV),
    "floats": FRAME.astype(float).to_csv(index=False, header=False),
    "decimal commas": FRAME.astype(float).to_csv(sep=";", decimal=","),
    "savetxt": "# my map\n"
    + FRAME.astype(float).to_csv(sep=" ", float_format="%.18e", index=False, header=False),
    "booleans": FRAME.astype(bool).to_csv(),
    "title": "Floor 2\n" + CSV,
    "padded title": "Café,,,\n,,,\n" + CSV,
    "size line": "3 4\n" + CSV.replace(",", " "),
    "header": "a,b,c,d\n" + CSV,
    "pandas": FRAME.to_csv(),
    "pandas header": FRAME.to_csv(index=False),
    "pandas index": FRAME.to_csv(header=False),
    "pandas named index": FRAME.rename_axis("row").to_csv(),
    "pandas other index": FRAME.set_axis([7, 3, 9]).to_csv(),
    "pandas printed": FRAME.to_string(),
    "labelled": FRAME.set_axis(list("xyz")).set_axis(list("abcd"), axis=1).to_csv(),
    "matlab": "% my map\nG = [0 1 0 0; % top\n 0 1 ...\n 1 0\n 0,0,0,1];\nn = size(G, 1);\n",
    "matlab on one line": "G=[0 1 0 0;0 1 1 0;0 0 0 1]",
    "matlab rows with commas": CSV.replace("\n", ";\n"),
    "matlab rows": "0 1 0 0;\n0 1 1 0;\n0 0 0 1\n",
    "matlab output": "G =\n Columns 1 through 3\n 0 1 0\n 0 1 1\n 0 0 0\n Column 4\n 0\n 0\n 1\n",
    "python": str(WALLS.astype(int).tolist()),
    "numpy": repr(WALLS.astype(float)),
    "ascii": ".#..\n.##.\n...#",
    "ascii with a title": "My little maze\n\n    . # . .\n    . # # .\n    . . . #\n",
    "ascii with a size": "3 4\n.#..\n.##.\n...#",
    "ascii with X": ".X..\n.XX.\n...X",
    "moving ai": MOVING_AI,
    "moving ai shuffled": MOVING_AI.replace("height 3\nwidth 4", "WIDTH 4\n\nHeight 3"),
}


@pytest.mark.parametrize("layout", MAP_TEXT_BY_LAYOUT)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_layouts_and_encodings(layout, encoding):
    world = grid.from_bytes(MAP_TEXT_BY_LAYOUT[layout].encode(encoding), "map.txt")
    assert world.walls.tolist() == WALLS.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,0\n0,1\n0,0,0\n", "line 2 has no value in cell 3"),
        ("0,1,0\n\n0,1,0,1\n0,0,0\n", "line 3 has '1' in cell 4"),
        ("0,1\n0,1,0\n0,0,0\n", "line 1 has no value in cell 3"),
        ("x,1,0\n0,1,0\n0,0,0\n", "line 1 has 'x'"),
        (",1,0\n0,1,0\n0,0,0\n", "line 1 has no value in cell 1"),
        ("0,1,0\n0,0,0\n0,7,0\n", "line 3 has '7'"),
        ("0,1,0\n0,nan,0\n", "line 2 has 'nan'"),
        ("0,1,2,3\n0,1,0\n1,0,0\n", "line 2 has no value in cell 4"),
        ("..#\n..\n...", "line 2 has 2 cells"),
        ("..#\n.?.\n...", r"line 2 has the unknown character '\?'"),
        (".Z#\n...\n...", "line 1 has the unknown character 'Z'"),
        ("N.#\n.X.", "unknown character 'X'"),
        ("N.#\n.NF", "line 2 marks a second start"),
        (MOVING_AI.replace("height 3", "height 4"), "declared height is 4, .* have height 3"),
        (MOVING_AI.replace("width 4", "width 5"), "declared width is 5, .* have width 4"),
        (MOVING_AI.replace(".TO.", ".TO"), "line 6 has 3 cells"),
        (MOVING_AI.replace("O", "Q"), "line 6 has the unknown character 'Q'"),
        (MOVING_AI.replace("height 3", "height 9000000"), "declared height is 9000000"),
        ("A = [0 1; 1 0];\nB = [1 1; 0 0];", "variable='A'"),
        ("G = [0 1; 1 0", "closing"),
        ("start: here\n...", "line 1"),
        (" \n", "empty"),
    ],
)
def test_invalid_text_error_names_cause(text, message):
    with pytest.raises(ValueError, match=message):
        grid.parse(text)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 2**32), st.sampled_from(",; \t"))
def test_small_matrix_is_not_read_as_labels(row_count, column_count, seed, separator):
    walls = np.random.default_rng(seed).integers(2, size=(row_count, column_count))
    text = "\n".join(separator.join(map(str, row)) for row in walls)
    assert np.array_equal(grid.parse(text).walls, walls)
    if column_count > 1:
        assert np.array_equal(grid.parse(pd.DataFrame(walls).to_csv()).walls, walls)


@pytest.mark.parametrize(
    "options", [{}, {"index": False, "header": False, "startrow": 2, "startcol": 1}]
)
def test_loads_workbook(tmp_path, options):
    FRAME.to_excel(tmp_path / "m.xlsx", **options)
    assert np.array_equal(grid.load(tmp_path / "m.xlsx").walls, WALLS)


def test_spaces_are_open_cells_after_dedent():
    world = grid.parse("  #####\n  #S #G\n  #   #\n")
    assert (world.start, world.goal, world.walls.sum()) == ((1, 1), (1, 4), 9)


def test_npy_loads_numbers_and_rejects_objects(tmp_path):
    np.save(tmp_path / "m.npy", np.asfortranarray(WALLS))
    assert np.array_equal(grid.load(tmp_path / "m.npy").walls, WALLS)
    np.save(tmp_path / "m.npy", WALLS.astype(object))
    with pytest.raises(ValueError, match="array of numbers"):
        grid.load(tmp_path / "m.npy")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "16 bits", "transparent"])
def test_dark_pixels_are_walls(tmp_path, mode):
    image = Image.fromarray(np.where(WALLS, 0, 255).astype(np.uint8))
    if mode == "16 bits":
        image = Image.fromarray(np.where(WALLS, 9000, 60000).astype(np.uint16))
    elif mode == "transparent":
        image = Image.fromarray(np.dstack([0 * WALLS] * 3 + [255 * WALLS]).astype(np.uint8))
    else:
        image = image.convert(mode)
    image.save(tmp_path / "m.PNG")
    assert np.array_equal(grid.load(tmp_path / "m.PNG").walls, WALLS)


def test_oversized_binary_map_raises():
    np.save(header := io.BytesIO(), np.zeros((5001, 5000), bool))
    for data, name in [
        (header.getvalue(), "m.npy"),
        (b"P5 6000 6000 255 ", "m.pgm"),
        (b"P5 90000 90000 255 ", "m.pgm"),
    ]:
        with pytest.raises(ValueError, match="25,000,000"):
            grid.from_bytes(data, name)


def test_cell_limit_is_checked_before_parsing(monkeypatch):
    monkeypatch.delattr("aco.io.table_readers.parse_table")
    with pytest.raises(ValueError, match="25,000,000"):
        grid.parse(("0,1," * 2500 + "\n") * 5010)


def load_ros_map(directory, lines):
    Image.fromarray(np.array([[0, 205, 254], [254, 230, 10]], np.uint8)).save(directory / "m.pgm")
    (directory / "m.yaml").write_text(f"image: m.pgm\nresolution: 5e-2\n{lines}", "utf-8")
    return grid.load(directory / "m.yaml")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("negate: 0", [[1, 1, 0], [0, 0, 1]]),
        ("negate: true", [[0, 1, 1], [1, 1, 0]]),
        ("free_thresh: 0.05", [[1, 1, 0], [0, 1, 1]]),
        ("mode: raw", [[0, 1, 1], [1, 1, 0]]),
    ],
)
def test_ros_thresholds(tmp_path, lines, expected):
    assert np.array_equal(load_ros_map(tmp_path, lines).walls, expected)


def test_cell_and_metre_conversion(tmp_path):
    world = load_ros_map(tmp_path, "origin: [-1, 2, 0]")
    assert grid.to_metres(world, (1, 0)) == pytest.approx([-0.975, 2.025])
    assert grid.to_cell(world, (-0.9, 2.05)) == (0, 2)
    assert grid.to_metres(world, []).shape == (0, 2)
    with pytest.raises(ValueError, match="off the map"):
        grid.to_cell(world, (-1.01, 2))
    rotated = world.replace(origin=(0, 0, np.pi / 2))
    assert grid.to_metres(rotated, (1, 2)) == pytest.approx([-0.025, 0.125])
    cells = list(np.ndindex(2, 3))
    assert [grid.to_cell(rotated, point) for point in grid.to_metres(rotated, cells)] == cells


@given(st.integers(0, 2**32), st.sampled_from([".txt", ".map"]))
def test_save_and_load_round_trip(tmp_path, seed, suffix):
    rng = np.random.default_rng(seed)
    walls = rng.random(rng.integers(1, 6, 2)) < 0.3
    walls[0, 0] = False
    water = (rng.random(walls.shape) < 0.5) & ~walls
    optional_fields = {
        "start": rng.choice(np.argwhere(~walls)),
        "goal": rng.choice(np.argwhere(~walls)),
        "terrain": np.where(walls, np.inf, 0.1 + rng.random(walls.shape)),
        "water": water if water.any() else None,
        "resolution": rng.random(),
        "origin": tuple(rng.normal(size=3)),
    }
    world = grid.Map(
        walls, **{key: value for key, value in optional_fields.items() if rng.random() < 0.5}
    )
    grid.save(world, tmp_path / f"m{suffix}")
    loaded = grid.load(tmp_path / f"m{suffix}")
    for key in ["walls", *optional_fields]:
        assert np.array_equal(getattr(loaded, key), getattr(world, key)), key


@pytest.mark.parametrize("name", grid.names())
def test_bundled_map_is_connected_and_round_trips(name):
    world = grid.load(name.upper())
    assert is_connected(world) and world.lesson and world.name == name
    copy = grid.parse(grid.to_text(world))
    assert (copy.name, copy.lesson, copy.goal) == (name, world.lesson, world.goal)


def test_scenario_parses_and_validates_rows(tmp_path):
    path = tmp_path / "m.scen"
    path.write_text("version 1.0\n\n3 maps/my map.map 4 3 0 2 3 1 3.41\n", "utf-8")
    row = grid.scenario(path).iloc[0]
    assert (row["map"], row.start, row.goal, row.optimum) == ("my map.map", (2, 0), (1, 3), 3.41)
    path.write_text("version 1\n3 m.map 4 3 0 3 3 1 3.41\n", "utf-8")
    with pytest.raises(ValueError, match=r"line 2.*off a map"):
        grid.scenario(path)


def test_public_maps_match_their_scenarios(public):
    for name in set(grid.names(public=True)) - {"classic20"}:
        world = grid.load(name)
        pairs = grid.scenario(name)
        assert world.shape == (pairs.height[0], pairs.width[0])
        assert sum(world.walls[cell] for cell in pairs.start) == (8 if name == "moonglade" else 0)
    assert grid.load("classic20").shape == (20, 20)
    for path in public.glob("ros/*/*.yaml"):
        assert 0 < (~grid.load(path).walls).mean() < 0.5


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(6, 6), nx.grid_2d_graph(6, 6).nodes])
def test_graph_is_rejected_as_map(graph):
    problem = grid.problem(np.zeros((36, 2)), (0, 0), (5, 0))
    for call in (
        lambda: grid.problem(graph, (0, 0), (5, 0)),
        lambda: grid.Map(graph),
        lambda: problem.replace(walls=graph),
        lambda: problem.replace(terrain=graph),
    ):
        with pytest.raises(ValueError, match="not a graph"):
            call()
