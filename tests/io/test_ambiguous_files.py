"""Files that invite a wrong guess. Each loads correctly, or its error names the cause."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from aco import grid, tsp
from tests.io.test_file_layouts import capture_bytes
from tests.support.suggestions import get_suggested_options

DIRECTORY = Path(__file__).parents[1] / "cases" / "misread"
CASES = {case["file"]: case for case in json.loads((DIRECTORY / "expected.json").read_bytes())}
WALLS = CASES["returned_map.py"]["expected"]["walls"]
XY = CASES["dictionary.py"]["expected"]["xy"]
DEGREES = CASES["waypoints.gpx"]["expected"]["degrees"]
DISTANCES = CASES["lower_triangle.txt"]["expected"]["distances"]


def load_case(name, **options):
    module = {"grid": grid, "tsp": tsp}[CASES[name]["module"]]
    return module.load(DIRECTORY / name, **CASES[name]["options"] | options)


def load_suggestions(load, *args):
    return [load(*args, **options) for options in get_suggested_options(load, *args)]


def parse_cities(text, **options):
    return tsp.from_bytes(text.encode(), "cities.txt", **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("returned_map.py", {}),
        ("annotated_script.py", {}),
        ("keyed_cities.py", {}),
        ("dictionary.py", {}),
        ("xy_vectors.m", {}),
        ("lower_triangle.txt", {}),
        ("multiword_header.txt", {"columns": (1, 2)}),
        ("lettered_matrix.csv", {"metric": "matrix"}),
        ("screenshot_markers.png", {"wall": "#000000"}),
        ("screenshot_light_walls.png", {"wall": "#aaaaaa"}),
    ],
)
def test_case_loads_expected_values(name, options):
    [(field, expected)] = CASES[name]["expected"].items()
    assert np.array_equal(getattr(load_case(name, **options), field), expected)


@pytest.mark.parametrize(
    "name",
    [name for name, case in CASES.items() if case["accepted_error"] and "triangle" not in name],
)
def test_case_error_names_cause(name):
    with pytest.raises(ValueError, match=CASES[name]["accepted_error"]):
        load_case(name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("two_maps.py", [{"variable": "make_easy"}, {"variable": "make_hard"}]),
        ("bare_degrees.txt", [{"metric": "euclidean"}, {"metric": "great_circle"}]),
        ("lettered_matrix.csv", [{"metric": "matrix"}, {"columns": ("X", "Y", "Z")}]),
        ("screenshot_light_walls.png", [{"wall": "#aaaaaa"}, {"wall": "#ffffff"}]),
        (
            "screenshot_markers.png",
            [{"wall": f"#{rgb}"} for rgb in ("000000", "008000", "ff0000", "ffffff")],
        ),
        ("multiword_header.txt", []),
        ("one_cell_coordinates.csv", []),
    ],
)
def test_case_suggestions_all_load(name, expected):
    assert get_suggested_options(load_case, name) == expected
    for options in expected:
        assert load_case(name, **options).read_as


def test_suggestions_give_expected_values():
    easy, hard = load_suggestions(load_case, "two_maps.py")
    assert (easy.walls.tolist(), hard.walls.tolist()) == (WALLS, WALLS[::-1])
    for cities in load_suggestions(load_case, "bare_degrees.txt"):
        assert cities.xy.tolist() == DEGREES
    metres, seconds = load_suggestions(load_case, "road_pairs.txt")
    assert (metres.distances.tolist(), seconds.distances[0, 1]) == (DISTANCES, 373)
    [triangle] = load_suggestions(tsp.load, DIRECTORY / "lower_triangle.txt")
    assert triangle.distances.tolist() == DISTANCES


@pytest.mark.parametrize(
    "text",
    [
        "520,763,400\n,452,617\n,,577\n",
        "B,520\nC,763,452\nD,400,617,577\n",
        "0\n520 0\n763 452 0\n400 617 577 0\n",
        "9999\n520 9999\n763 452 9999\n400 617 577 9999\n",
    ],
)
def test_triangle_with_or_without_diagonal(text):
    assert np.array_equal(
        parse_cities(text, metric="matrix").distances, np.array(DISTANCES)[:4, :4]
    )


def test_longitude_beyond_90_degrees_is_read_first():
    text = "139.69 35.68\n135.52 34.69\n141.35 43.06\n"
    planar, geographic = load_suggestions(parse_cities, text)
    assert (planar.xy[0].tolist(), geographic.xy[0].tolist()) == ([139.69, 35.68], [35.68, 139.69])


def test_third_column_gets_no_guessed_suggestion():
    assert (
        get_suggested_options(parse_cities, "749 168 26\n243 289 21\n245 741 14\n795 565 10") == []
    )


@pytest.mark.parametrize("separator", ",;\t")
def test_header_must_line_up_with_cells(separator):
    text = "id,x,y,notes\n7,749,168,\n3,243,289,\n".replace(",", separator)
    assert parse_cities(text).xy.tolist() == XY[:2]
    with pytest.raises(ValueError, match="does not line up"):
        parse_cities("id,x,y,load\n749,168,5\n243,289,6\n".replace(",", separator))


def test_wide_title_is_not_a_header():
    assert parse_cities("Towns of my region\n749 168\n243 289\n").xy.tolist() == XY[:2]


def test_errors_name_options_that_select_other_data():
    text = "x,y\n749,168\n243,289\nSource: survey\n"
    with pytest.raises(ValueError, match=r"line 4.*last_line="):
        parse_cities(text)
    assert parse_cities(text, last_line=3).xy.tolist() == XY[:2]
    with pd.ExcelWriter(file := io.BytesIO()) as workbook:
        pd.DataFrame({"year": [2024]}).to_excel(workbook, sheet_name="about", index=False)
        frame = pd.DataFrame(XY, columns=["x", "y"]).assign(notes=None)
        frame.to_excel(workbook, sheet_name="towns", index=False)
    with pytest.raises(ValueError, match=r"sheet=.*'towns'"):
        tsp.from_bytes(file.getvalue(), "a.xlsx")
    assert tsp.from_bytes(file.getvalue(), "a.xlsx", sheet="towns").xy.tolist() == XY


@pytest.mark.parametrize("module", [grid, tsp])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        ('\n[\n {"x": 1, "y": 2}]', "JSON"),
        ('<?xml version="1.0"?>\n<kml><Point/></kml>', "KML"),
        ("<cities>\n<city x='1' y='2'/>\n</cities>", "XML"),
    ],
)
def test_unsupported_format_is_named_by_content(module, encoding, text, format_name):
    with pytest.raises(ValueError, match=f"it is {format_name}"):
        module.from_bytes(text.encode(encoding), "a.txt")


@pytest.mark.parametrize(("name", "expected"), [("records.json", XY), ("waypoints.gpx", DEGREES)])
def test_suggested_conversion_gives_expected_cities(name, expected):
    with pytest.raises(ValueError) as error:
        load_case(name)
    call = re.search(r"pandas\.\w+\(.*?\)", str(error.value))[0]
    frame = eval(call, {"pandas": pd, "path": DIRECTORY / name})
    assert tsp.load(frame).xy.tolist() == expected


def test_cropped_screenshot_loads():
    image = Image.open(DIRECTORY / "screenshot_margin.png").crop((0, 0, 120, 100))
    data = capture_bytes(lambda file: image.save(file, "PNG"))
    assert grid.from_bytes(data, "a.png", cell=20).walls.tolist() == WALLS


def test_blurred_image_suggests_dark_first():
    pixels = np.where(WALLS, 0, 255).astype(np.uint8)
    pixels[0, 0] = 180
    data = capture_bytes(lambda file: Image.fromarray(pixels).save(file, "PNG"))
    assert load_suggestions(grid.from_bytes, data, "a.png")[0].walls.tolist() == WALLS


def test_walls_thinner_than_a_cell_are_not_lost():
    pixels = np.full((20, 30), 255, np.uint8)
    pixels[:, 10:13] = 0
    data = capture_bytes(lambda file: Image.fromarray(pixels).save(file, "PNG"))
    with pytest.raises(ValueError, match="smaller cell="):
        grid.from_bytes(data, "a.png", cell=10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Köln", "Café", "Łódź", "東京", "İzmir", "Århus"])
def test_short_unicode_file_is_decoded(name, encoding):
    assert tsp.from_bytes(f"name,x,y\n{name},1,2\n".encode(encoding), "a.csv").names == (name,)


@pytest.mark.parametrize("encoding", ["ascii", "no such codec", 5])
def test_wrong_encoding_is_not_ignored(encoding):
    with pytest.raises(ValueError, match="cannot be decoded"):
        parse_cities("name,x,y\nKöln,1,2\n", encoding=encoding)
