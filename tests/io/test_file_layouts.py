"""Random data in every accepted layout loads unchanged, directly or with a suggested option."""

import csv
import gzip
import io
import os
import random

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy.io import savemat

from aco import grid, tsp
from tests.support.suggestions import parse_suggestions

ROUND_COUNT = int(os.environ.get("ACO_FUZZ", 400))
NAMES = ["Old Harbour", "Mill", "Köln", "São Paulo", "NA", "X", "Y", "St. Ives", "Le Mans Sud"]


def load_all_interpretations(load, data, name, **options):
    """Return the loaded result or, for an ambiguous file, the result of each suggested option."""
    try:
        return [load(data, name, **options)]
    except ValueError as error:
        suggestions = parse_suggestions(error)
    extra_options = [extra for extra in suggestions if not extra.keys() & options.keys()]
    return [
        world
        for extra in extra_options
        for world in load_all_interpretations(load, data, name, **options, **extra)
    ]


def capture_bytes(write):
    write(file := io.BytesIO())
    return file.getvalue()


def serialize_as_table(rng, rows, header, names):
    """Serialize rows as a table, with a random title, size line, header, index and names."""
    rows = [list(row) for row in rows]
    corner = []
    size = rng.choice([[len(rows)], [len(rows), len(rows[0])]])
    if names:
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
        corner = ["name"]
    elif rng.random() < 0.4:
        rows = [[number, *row] for number, row in enumerate(rows, rng.randint(0, 1))]
        corner = [rng.choice(["", "id"]) if header and header[0] else ""]
    if header:
        rows.insert(0, corner + header)
    elif not corner and rng.random() < 0.4:
        rows.insert(0, size)
    rows[:0] = rng.choice([[], [], [["Survey"]], [["Survey"], []]])
    if rng.random() < 0.05:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        return capture_bytes(workbook.save), "t.xlsx"
    separator = rng.choice(",;\t| ")
    float_format = rng.choice(["", ".3f", ".6e"])
    decimal_mark = rng.choice(".,") if separator != "," else "."
    rows = [
        [
            format(cell, float_format).replace(".", decimal_mark)
            if isinstance(cell, float)
            else cell
            for cell in row
        ]
        for row in rows
    ]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"])).writerows(
        rows
    )
    text = buffer.getvalue()
    for name in names if names and header != names and rng.random() < 0.5 else ():
        text = text.replace(f'"{name}"', name)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), "t.txt"


def serialize_as_matrix(rng, rows):
    """Serialize rows as a script, a .mat or a .npy file."""
    if rng.random() < 0.02:  # rare, since each load starts a subprocess
        return capture_bytes(lambda file: savemat(file, {"M": rows, "n": 3})), "s.mat"
    is_transposed = rng.random() < 0.5
    body = rng.choice([";", "\n", "; % row\n"]).join(
        rng.choice([" ", ", "]).join(map(str, row))
        for row in (zip(*rows, strict=True) if is_transposed else rows)
    )
    operator = "'" if is_transposed else ""
    return rng.choice(
        [
            (f"clear\nM = [{body}]{operator};\nxlim([0 9]); at = [1 1];".encode(), "s.m"),
            (f"m = np.array({rows})\n".encode(), "s.py"),
            (capture_bytes(lambda file: np.save(file, rows)), "s.npy"),
        ]
    )


def draw_numbers(rng, *shape, low=0):
    high = rng.choice([3, 9, 80, 2000])
    digits = rng.choice([0, 0, 1, 3])
    values = np.random.default_rng(rng.getrandbits(32)).uniform(low, high, shape).round(digits)
    return values if digits else values.astype(int)


def make_coordinates_case(rng):
    xy = draw_numbers(rng, rng.randint(3, 8), 2, low=rng.choice([0, -3])).tolist()
    headers = [None, ["x", "y"], ["X (km)", "Y (km)"], ["a", "b"], [0, 1]]
    names = rng.choice([None, rng.sample(NAMES, len(xy))])
    header = rng.choice(headers[:-1] if names else headers)
    file = (
        serialize_as_matrix(rng, xy)
        if rng.random() < 0.15
        else serialize_as_table(rng, xy, header, names)
    )
    names = tuple(names) if names and file[1][0] == "t" else None
    return (
        tsp.from_bytes,
        file,
        lambda cities: np.array_equal(cities.xy, xy) and cities.names == names,
    )


def make_matrix_case(rng):
    city_count = rng.randint(4, 8)
    matrix = draw_numbers(rng, city_count, city_count, low=1) * (1 - np.eye(city_count, dtype=int))
    names = rng.choice([None, rng.sample(NAMES, city_count)])
    header = rng.choice([None, names or list(range(city_count))])
    rows = matrix.tolist()
    if rng.random() < 0.3:
        matrix = np.minimum(matrix, matrix.T)
        rows = rng.choice([matrix, np.triu(matrix), np.tril(matrix)]).tolist()
    file = (
        serialize_as_matrix(rng, rows)
        if rng.random() < 0.15
        else serialize_as_table(rng, rows, header, names)
    )
    return tsp.from_bytes, file, lambda cities: np.array_equal(cities.distances, matrix)


def make_edge_list_case(rng):
    names = rng.sample(NAMES, 5)
    matrix = draw_numbers(rng, 5, 5, low=1)
    pairs = [(a, b) for a in range(5) for b in range(a) if a == b + 1 or rng.random() < 0.5]
    edge_lengths = {(names[a], names[b]): matrix[a, b].item() for a, b in pairs}
    text = "".join(f"{a};{b};{length}\n" for (a, b), length in edge_lengths.items())

    def is_expected(cities):
        actual = [cities.distances[cities.index(b), cities.index(a)] for a, b in edge_lengths]
        finite_count = np.isfinite(cities.distances).sum()
        return actual == list(edge_lengths.values()) and finite_count == 5 + 2 * len(edge_lengths)

    header = rng.choice(["from;to;km\n", "Roads\nSource;Target;Weight\n"])
    return tsp.from_bytes, (gzip.compress((header + text).encode()), "e.csv.gz"), is_expected


def make_map_case(rng):
    walls = np.random.default_rng(rng.getrandbits(32)).integers(
        2, size=(rng.randint(3, 6), rng.randint(3, 6))
    )
    walls[0, 0] = walls[-1, -1] = 1
    walls[1, 1] = 0
    height, width = walls.shape
    characters = rng.choice([".#", " #", "01", "·█", ".X"])
    ascii_map = "\n".join("".join(characters[cell] for cell in row) for row in walls)
    moving_ai = "\n".join("".join(".@"[cell] for cell in row) for row in walls)
    colours = np.array(
        [(255, 255, 255), rng.choice([(0, 0, 0), (255, 165, 0), (0, 0, 255)])], np.uint8
    )
    header = rng.choice([None, list(range(width)), list("abcdef"[:width])])
    file = rng.choice(
        [
            serialize_as_table(rng, walls.tolist(), header, None),
            serialize_as_table(rng, walls.astype(float).tolist(), header, None),
            serialize_as_matrix(rng, walls.tolist()),
            ((rng.choice(["", "My maze\n\n"]) + ascii_map).encode(), "d.txt"),
            (f"type octile\nheight {height}\nwidth {width}\nmap\n{moving_ai}".encode(), "d.map"),
            (
                capture_bytes(lambda file: Image.fromarray(colours[walls]).save(file, "PNG")),
                "p.png",
            ),
        ]
    )
    return grid.from_bytes, file, lambda world: np.array_equal(world.walls, walls)


@pytest.mark.parametrize(
    "make_case", [make_coordinates_case, make_matrix_case, make_edge_list_case, make_map_case]
)
def test_random_layout_round_trip(make_case):
    ambiguous_count = 0
    for seed in range(ROUND_COUNT):
        load, file, is_expected = make_case(random.Random(seed))
        worlds = load_all_interpretations(load, *file)
        assert any(map(is_expected, worlds)), (seed, file, worlds)
        ambiguous_count += len(worlds) > 1
    assert ambiguous_count < ROUND_COUNT / 2
