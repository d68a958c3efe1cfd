"""Corrupt files load or raise ValueError, in bounded memory. ACO_FUZZ sets the round count."""

import gzip
import io
import os
import random
import re
import tracemalloc
import zipfile

import numpy as np
import pytest
from PIL import Image

from aco import grid, tsp
from tests.grid.io.test_loading import FRAME, MAP_TEXT_BY_LAYOUT, WALLS
from tests.io.test_file_layouts import capture_bytes
from tests.tsp.io.test_loading import (
    DISTANCE_FRAME,
    GEOGRAPHIC_FRAME,
    MATRIX,
    PLANAR_FRAME,
    TSPLIB_HEADER,
)

ROUND_COUNT = int(os.environ.get("ACO_FUZZ", 100))
FUZZ_TOKENS = [
    *(bytes([byte]) for byte in b"\n\r\t ,;|[]\"'#%.:-019NF\0\xff"),
    *b"nan inf -1 1e999 99999999999999999999 4999 ... EOF x y lat \xc2\xb2 *a &a {} !!".split(),
    b"\n0,1,2\n",
    b"[" * 2000,
]


def encode_image(image_format):
    return capture_bytes(
        lambda file: Image.fromarray(WALLS.astype(np.uint8) * 255).save(file, image_format)
    )


EXPLICIT_HEADER = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
MAP_WITH_METADATA = (
    "start: [0, 0]\nresolution: 0.5\norigin: [1, 2, 0]\nterrain: [[1, 2], [3, 4]]\n.F\n~#\n"
)
TABLES = [
    PLANAR_FRAME.to_csv(),
    GEOGRAPHIC_FRAME.to_csv(sep=";", decimal=","),
    DISTANCE_FRAME.to_csv(),
    "1 2\n3 4\n5 6\n",
]
TABLES += [str(MATRIX), "0,1,2\n1,0,3\n2,3,0\n", "a,1,2\nb,3,4\n"]
TABLES += [
    "from,to,km\na,b,1\nb,c,2\n",
    "lat,NS,lon\n1.5,S,2°3'W\n3,N,4\n",
    "2\nLe Mans 1 2\nb 3 4",
]
TABLES += ["C = [0 3 3; 0 0 4]';\nxlim([0 5])", "x = np.array([(1, 2), (3, 5)])"]
LOADERS = {
    "map.txt": (grid.load, [*MAP_TEXT_BY_LAYOUT.values(), MAP_WITH_METADATA]),
    "map.xlsx": (grid.load, [capture_bytes(FRAME.to_excel)]),
    "map.npy": (grid.load, [capture_bytes(lambda file: np.save(file, WALLS))]),
    "map.txt.gz": (grid.load, [gzip.compress(MAP_WITH_METADATA.encode(), mtime=0)]),
    "map.png": (
        grid.load,
        [encode_image(image_format) for image_format in ("PNG", "PPM", "BMP", "GIF", "JPEG")],
    ),
    "map.yaml": (grid.load, ["image: m.pgm\nresolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\n"]),
    "map.scen": (grid.scenario, ["version 1\n0 m.map 4 3 0 2 3 1 3.41\n1 m.map 4 3 0 0 1 1 2\n"]),
    "cities.csv": (tsp.load, TABLES),
    "cities.xlsx": (
        tsp.load,
        [capture_bytes(PLANAR_FRAME.to_excel), capture_bytes(DISTANCE_FRAME.to_excel)],
    ),
    "cities.npy": (tsp.load, [capture_bytes(lambda file: np.save(file, MATRIX))]),
    "cities.tsp": (
        tsp.load,
        [TSPLIB_HEADER + "1 0 0\n2 3 4\n", EXPLICIT_HEADER + "EDGE_WEIGHT_SECTION\n1 2\n3"],
    ),
    "cities.tour": (tsp.load_tour, ["DIMENSION: 3\nTOUR_SECTION\n1\n3\n2\n-1\nEOF\n"]),
}


def corrupt_bytes(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.8:  # a valid archive with a corrupt sheet
        source = zipfile.ZipFile(io.BytesIO(data))
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as target:
            for name in source.namelist():
                content = source.read(name)
                target.writestr(name, corrupt_bytes(content, rng) if "sheet1" in name else content)
        return buffer.getvalue()
    tokens = re.findall(rb"\d+|[a-zA-Z_]+|.", data, re.S)
    for _ in range(rng.choice([1, 1, 2, 5])):
        index = rng.randrange(len(tokens) + 1)
        replacement = rng.choice(
            [[], [rng.choice(FUZZ_TOKENS)], tokens[rng.randrange(index + 1) : index][:20]]
        )
        tokens[index : index + rng.choice([0, 1, 1, 3, 99])] = replacement
    return b"".join(tokens)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", LOADERS)
def test_corrupt_file_loads_or_raises(tmp_path, name):
    load, samples = LOADERS[name]
    samples = [sample.encode() if isinstance(sample, str) else sample for sample in samples]
    path = tmp_path / name
    rng = random.Random(ROUND_COUNT)
    error_count = 0
    (tmp_path / "m.pgm").write_bytes(encode_image("PPM"))
    for sample in samples:
        path.write_bytes(sample)
        load(path)
    tracemalloc.start()
    try:
        for _ in range(ROUND_COUNT // (8 if "xlsx" in name else 1)):
            path.write_bytes(corrupt_bytes(rng.choice(samples), rng))
            try:
                load(path)
            except (ValueError, FileNotFoundError) as error:
                assert name in str(error) or "image" in str(error)
                error_count += 1
        assert error_count and tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
