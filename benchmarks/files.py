"""Loading and saving maps and cities, compared with a baseline library read of the same file."""

import gzip
import secrets
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import loadmat, savemat

from aco import grid, tsp
from aco.grid.generators import WALL_GENERATORS
from benchmarks.common import make_parser, measure_median_seconds, measure_peak_bytes, print_table


def measure_operation(operation, size, function, baseline=None):
    seconds = measure_median_seconds(function, 3)
    peak = measure_peak_bytes(function)
    ratio = seconds / measure_median_seconds(baseline, 3) if baseline else "-"
    return {
        "operation": operation,
        "size": size,
        "ms": 1e3 * seconds,
        "peak MB": peak / 1e6,
        "× baseline": ratio,
    }


def benchmark_maps(directory, side, seed):
    world = grid.generate("caves", side, seed)
    size = f"{side}×{side}"
    for suffix in (".txt", ".map"):
        yield measure_operation(
            f"save {suffix}", size, partial(grid.save, world, directory / f"m{suffix}")
        )
    np.savetxt(directory / "m.csv", world.walls, "%d", ",")
    np.save(directory / "m.npy", world.walls)
    image = Image.fromarray(np.where(world.walls, 0, 254).astype(np.uint8))
    image.save(directory / "m.png")
    image.save(directory / "m.pgm")
    (directory / "m.yaml").write_text("image: m.pgm\nresolution: 0.05\n", "utf-8")
    baselines = {
        ".txt": None,
        ".map": None,
        ".csv": partial(pd.read_csv, header=None),
        ".npy": np.load,
        ".png": lambda path: np.asarray(Image.open(path)),
        ".yaml": None,
    }
    if side < 2000:
        rows = (directory / "m.csv").read_text("utf-8").replace("\n", ";\n")
        (directory / "m.m").write_text(f"G = [{rows}];\naxis([0 9 0 9])\n", "utf-8")
        savemat(directory / "m.mat", {"G": world.walls}, do_compression=True)
        baselines |= {".m": None, ".mat": loadmat}
    if side < 200:
        pd.DataFrame(world.walls.astype(int)).to_excel(directory / "m.xlsx")
        baselines[".xlsx"] = pd.read_excel
    for suffix, baseline in baselines.items():
        path = directory / f"m{suffix}"
        yield measure_operation(
            f"load {suffix}", size, partial(grid.load, path), baseline and partial(baseline, path)
        )
    load_downsampled = partial(grid.load, directory / "m.png", wall="black", cell=4)
    yield measure_operation("load .png by colour, 4 pixels a cell", size, load_downsampled)
    yaml_data = (directory / "m.yaml").read_bytes()
    image_data = (directory / "m.pgm").read_bytes()
    yield measure_operation(
        "upload .yaml", size, partial(grid.from_bytes, yaml_data, "m.yaml", image=image_data)
    )
    for kind in WALL_GENERATORS:
        yield measure_operation(f"generate {kind}", size, partial(grid.generate, kind, side, seed))


def benchmark_cities(directory, city_count, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((city_count, 2)).round(6) * 1000, columns=["x", "y"])
    header = f"DIMENSION: {city_count}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    (directory / "c.tsp").write_text(
        header + frame.to_csv(sep=" ", header=False), "utf-8", newline=""
    )
    frame["name"] = [f"city {number}" for number in range(city_count)]
    frame.to_csv(directory / "c.csv", index=False)
    side = round(3 * city_count**0.5)
    pd.DataFrame(rng.integers(1, 9999, (side, side)) * (1 - np.eye(side, dtype=int))).to_csv(
        directory / "d.csv"
    )
    (directory / "c.tsp.gz").write_bytes(gzip.compress((directory / "c.tsp").read_bytes(), 1))
    graph = nx.gnm_random_graph(side, city_count, seed)
    nx.set_edge_attributes(graph, {edge: rng.random() for edge in graph.edges}, "weight")
    nx.to_pandas_edgelist(graph).to_csv(directory / "e.csv", index=False)
    for operation, size, name, baseline in [
        ("load .tsp.gz", city_count, "c.tsp.gz", partial(np.loadtxt, skiprows=3)),
        ("load .csv edges", city_count, "e.csv", pd.read_csv),
        ("load .tsp", city_count, "c.tsp", partial(np.loadtxt, skiprows=3)),
        ("load .csv", city_count, "c.csv", pd.read_csv),
        ("load .csv matrix", side, "d.csv", pd.read_csv),
    ]:
        yield measure_operation(
            operation,
            size,
            partial(tsp.load, directory / name),
            partial(baseline, directory / name),
        )
    yield measure_operation("load DataFrame", city_count, partial(tsp.load, frame))
    yield measure_operation(
        "load graph", city_count, partial(tsp.load, graph), partial(nx.to_numpy_array, graph)
    )
    route = rng.permutation(city_count)
    loaded = tsp.load(frame)
    for name in ("t.tour", "t.csv"):
        yield measure_operation(
            f"save {name[1:]}", city_count, partial(tsp.save_tour, route, directory / name, loaded)
        )


def main():
    quick = make_parser(__doc__).parse_args().quick
    seed = secrets.randbits(31)
    sides = (64, 512) if quick else (64, 1280, 4000)
    city_counts = (100, 10_000) if quick else (100, 10_000, 100_000)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        print_table(
            f"Maps (seed {seed})",
            [row for n in sides for row in benchmark_maps(directory, n, seed)],
        )
        print_table(
            "Cities", [row for n in city_counts for row in benchmark_cities(directory, n, seed)]
        )


if __name__ == "__main__":
    main()
