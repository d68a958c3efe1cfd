"""Regression files. Each loads correctly, directly or with an option that its error suggests."""

import gzip
import io
import multiprocessing
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from aco import grid, tsp
from tests.support.suggestions import get_suggested_options

CASE_DIRECTORY = Path(__file__).parents[1] / "cases"
BOX = [[0, 0], [3, 0], [3, 4], [0, 4]]


def compute_optimal_length(cities):
    problem = tsp.problem(cities)
    return min(problem.evaluate([0, *rest]) for rest in permutations(range(1, len(cities))))


def parse_cities(text, **options):
    return tsp.from_bytes(text.encode(), "cities.txt", **options)


@pytest.mark.parametrize(
    ("name", "options", "tour_length", "first_label"),
    [
        ("first_name_two_words.txt", {}, 14, "Old Harbour"),
        ("first_row_integers.csv", {"first_line": 1}, 14, "0"),
        ("script.m", {}, 14, "0"),
        ("thousands.csv", {"decimal": ","}, 5770, "A"),
        ("spaces_decimal_commas.txt", {}, 14, "0"),
        ("hemispheres.csv", {}, 41377.3, "Paris"),
        ("degree_signs.csv", {}, 41377.3, "Paris"),
        ("gbk.csv", {}, 8430.66, "甲城"),
        ("misspelt_heading.csv", {}, 1153.1, "A"),
        ("triangle_of_zeros.csv", {}, 14, "A"),
        ("edge_list.csv", {"length": "km"}, 18, "A"),
        ("sum_row.csv", {"last_line": 4}, 10.557, "A"),
        ("count_line.txt", {}, 14, "0"),
        ("count_line_ids.txt", {}, 14, "0"),
        ("matrix_count_line.txt", {}, 14, "0"),
        ("matrix_size_line.txt", {}, 14, "0"),
        ("box.tsp.gz", {}, 14, "0"),
    ],
)
def test_city_regression_files(name, options, tour_length, first_label):
    path = CASE_DIRECTORY / "cities" / name
    if options:
        assert options in get_suggested_options(tsp.load, path)
    for cities in (tsp.load(path, **options), tsp.from_bytes(path.read_bytes(), name, **options)):
        assert (len(cities), cities.label(0)) == (3 if "sum" in name else 4, first_label)
        assert compute_optimal_length(cities) == pytest.approx(tour_length, rel=1e-4)
        assert cities.read_as and cities.read_as in repr(cities)


def test_first_row_with_missing_value_raises():
    with pytest.raises(ValueError, match="line 1"):
        tsp.load(CASE_DIRECTORY / "cities" / "first_row_gap.csv")


def test_names_come_from_most_distinct_text_column():
    names = tsp.load(CASE_DIRECTORY / "cities" / "country_first.csv").names
    assert names == ("York", "Bath", "Leeds", "Derby")


@pytest.mark.parametrize(
    ("name", "options", "shape", "wall_count"),
    [
        ("open_row.txt", {}, (5, 5), 12),
        ("orange_walls.png", {"wall": "orange"}, (5, 7), 3),
        ("room.pgm", {}, (4, 6), 10),
        ("room.pgm", {"unknown": "open"}, (4, 6), 4),
        ("ros_threshold.yaml", {}, (4, 6), 10),
        ("ros_threshold.yaml", {"unknown": "open"}, (4, 6), 4),
        ("ros_free_zero.yaml", {}, (4, 6), 10),
        ("ros_absolute_image.yaml", {}, (4, 6), 10),
        ("script.m", {}, (3, 5), 3),
        ("transposed.m", {}, (4, 3), 2),
        ("grid.mat", {}, (3, 3), 1),
        ("maze_open_edge.txt", {}, (5, 5), 17),
        ("maze_a_b.txt", {}, (5, 5), 18),
        ("maze_width_first.txt", {}, (3, 5), 4),
        ("maze_one_is_open.txt", {"wall": 0}, (3, 5), 4),
    ],
)
def test_map_regression_files(name, options, shape, wall_count):
    path = CASE_DIRECTORY / "maps" / name
    image = {"image": path.with_name("room.pgm").read_bytes()} if "ros" in name else {}
    uploaded = grid.from_bytes(path.read_bytes(), name, **options, **image)
    for world in (grid.load(path, **options), uploaded):
        assert (world.shape, world.walls.sum()) == (shape, wall_count)
        assert world.read_as and world.read_as in repr(world)


def test_a_and_b_mark_start_and_goal():
    world = grid.load(CASE_DIRECTORY / "maps" / "maze_a_b.txt")
    assert (world.start, world.goal) == ((1, 1), (3, 1))


def test_row_of_spaces_is_open_and_empty_line_raises():
    assert grid.parse("\n     \n  # #\n     \n  ").shape == (3, 3)
    with pytest.raises(ValueError, match="line 2 has 0 cells"):
        grid.parse("S #\n\n# G")


def test_wall_option_sets_wall_character():
    assert grid.parse("*.*\n..*", wall="*").walls.sum() == 3
    assert grid.parse("110\n111", wall=0).walls.sum() == 1


def test_image_without_dark_colour_requires_wall():
    path = CASE_DIRECTORY / "maps" / "orange_walls.png"
    assert [
        grid.load(path, **options).walls.sum() for options in get_suggested_options(grid.load, path)
    ] == [3, 32]


def test_ros_from_bytes_requires_image_and_ignores_disk(monkeypatch):
    monkeypatch.chdir(CASE_DIRECTORY / "maps")
    with pytest.raises(ValueError, match=r"room\.pgm.*image="):
        grid.from_bytes(Path("ros_threshold.yaml").read_bytes(), "ros_threshold.yaml")


def test_cell_option_downsamples_image(tmp_path):
    walls = np.array([[0, 1, 0], [1, 0, 0]], bool)
    pixels = np.kron(np.where(walls, 0, 255), np.ones((8, 8))).astype(np.uint8)
    pixels[::8] = pixels[:, ::8] = 0  # grid lines
    Image.fromarray(pixels).save(tmp_path / "m.png")
    assert np.array_equal(grid.load(tmp_path / "m.png", cell=8).walls, walls)


def test_downsampled_ros_map_preserves_walls_and_origin():
    fine, coarse = (
        grid.load(CASE_DIRECTORY / "maps" / "ros_threshold.yaml", cell=size) for size in (1, 3)
    )
    assert coarse.walls.tolist() == [[False, False], [True, True]]
    for point in grid.to_metres(fine, np.argwhere(fine.walls)):
        assert coarse.walls[grid.to_cell(coarse, point)]


def test_script_selects_only_candidate_matrix():
    script = "moves = [-1 0; 1 0; 0 1; 0 -1];\n%{\nG = [1 1; 1 1]\n%}\nG = [0 1; 0 0]; H = G;\n"
    assert grid.parse(script).walls.tolist() == [[False, True], [False, False]]
    script += "easy = [0 0 0; 0 0 0];\n"
    assert get_suggested_options(grid.parse, script) == [{"variable": "G"}, {"variable": "easy"}]
    assert grid.parse(script, variable="easy").shape == (2, 3)
    assert (
        parse_cities(
            "import numpy\nxy = numpy.array([(0, 0), (3, 0),\n (3, 4), (0, 4)])"
        ).xy.tolist()
        == BOX
    )


@pytest.mark.parametrize(
    "mutation", ["; G(2, 1) = 1;", ";\nG = 1 - G;", "\nG[0][0] = 1", " * 0;", ";G=[1 1; G]"]
)
def test_mutated_script_matrix_raises(mutation):
    with pytest.raises(ValueError, match=r"modifies G|no matrix"):
        grid.parse("G = [0 1; 0 0]" + mutation)


def test_mat_file_variable_selection(tmp_path):
    variables = {"C": BOX, "G": np.eye(2), "n": 4, "title": "box", "none": []}
    savemat(tmp_path / "a.mat", variables)
    assert tsp.load(tmp_path / "a.mat").xy.tolist() == BOX
    assert grid.load(tmp_path / "a.mat").shape == (2, 2)
    savemat(tmp_path / "a.mat", {**variables, "D": 1 - np.eye(4)})
    assert get_suggested_options(tsp.load, tmp_path / "a.mat") == [
        {"variable": "C"},
        {"variable": "D"},
    ]


def test_unknown_headings_in_degree_range_require_metric():
    text = "Stadt,Nord,Ost\nA,52.2,21.0\nB,50.1,19.9\nC,54.4,18.6\nD,51.1,17.0\n"
    tour_lengths = [
        compute_optimal_length(parse_cities(text, **options))
        for options in get_suggested_options(parse_cities, text)
    ]
    assert tour_lengths == pytest.approx([12.36, 1153.1], rel=1e-3)
    assert parse_cities(text, columns=("Ost", "Nord"), metric="great_circle").xy[0].tolist() == [
        21,
        52.2,
    ]
    assert parse_cities(text.replace("52.2", "520")).metric == "euclidean"


@pytest.mark.parametrize(
    "latitude", ["-33.5", "33.5 S", "S 33.5", "33°30'S", "33° 29′ 60″ s", "−33.5°"]
)
def test_parses_degree_notations(latitude):
    assert parse_cities(f"lat;lon\n{latitude};7°W\n").xy.tolist() == [[pytest.approx(-33.5), -7]]


@pytest.mark.parametrize("row", ["-33.5 S;7", "33 E;7", "33 NS;7"])
def test_contradictory_hemisphere_raises(row):
    with pytest.raises(ValueError, match="line 2"):
        parse_cities(f"lat;lon\n{row}\n")


def test_columns_by_index_or_heading():
    frame = pd.DataFrame({"id": [7, 3, 9, 5], "a": [0, 3, 3, 0], "b": [0, 0, 4, 4], "c": 2})
    text = frame.to_csv(index=False)
    assert {"metric": "matrix"} in get_suggested_options(parse_cities, text)
    for columns in [(1, 2), ("a", "b")]:
        assert parse_cities(text, columns=columns, metric="euclidean").xy.tolist() == BOX
        assert tsp.load(frame, columns=columns, metric="euclidean").xy.tolist() == BOX
    assert tsp.load(frame.to_numpy(), columns=(1, 2)).xy.tolist() == BOX


@pytest.mark.parametrize(
    "load",
    [
        lambda: tsp.load(CASE_DIRECTORY / "cities" / "box.tsp.gz", metric="great_circle"),
        lambda: tsp.load(CASE_DIRECTORY / "cities" / "count_line.txt", colums=(0, 1)),
        lambda: tsp.load(BOX, zeros="real"),
        lambda: tsp.load(tsp.Cities(BOX), metric="great_circle"),
        lambda: grid.load("u_trap", cell=2),
        lambda: grid.load(
            CASE_DIRECTORY / "maps" / "orange_walls.png", wall="orange", unknown="open"
        ),
    ],
)
def test_unused_option_raises(load):
    with pytest.raises(ValueError, match="does not apply"):
        load()


def make_cycle_graph(graph_type=nx.Graph):
    return graph_type(
        [
            ("a", "b", {"weight": 5}),
            ("b", "c", {"weight": 4}),
            ("c", "d", {"weight": 7}),
            ("d", "a", {"weight": 2}),
        ]
    )


@pytest.mark.parametrize("graph_type", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_absent_edges_have_infinite_distance(graph_type):
    graph = make_cycle_graph(graph_type)
    expected = nx.to_numpy_array(graph, nonedge=np.inf)
    np.fill_diagonal(expected, 0)
    for cities in (
        tsp.load(graph),
        tsp.load(nx.to_pandas_edgelist(graph), directed=graph.is_directed()),
        tsp.Cities(distances=nx.to_numpy_array(graph), zeros="missing"),
        tsp.load(nx.to_pandas_adjacency(graph), zeros="missing"),
    ):
        order = np.argsort(cities.names or range(4))
        assert np.array_equal(cities.distances[np.ix_(order, order)], expected)


def test_multigraph_keeps_all_nodes_and_shortest_edges():
    graph = nx.MultiGraph([((0, 1), 7, {"km": 3}), (7, (0, 1), {"km": 2})])
    graph.add_node("alone")
    with pytest.raises(ValueError, match=r"no 'weight'.*length="):
        tsp.load(graph)
    cities = tsp.load(graph, length="km")
    assert cities.names == ("(0, 1)", "7", "alone")
    assert cities.distances[1].tolist() == [2, 0, np.inf]


def test_partly_bidirectional_edges_require_directed():
    text = "from to km\nA B 5\nB A 6\nB C 4\nC A 3\n"
    undirected, directed = (
        parse_cities(text, **options).distances
        for options in get_suggested_options(parse_cities, text)
    )
    assert (directed[1, 0], directed[2, 1], undirected[1, 0], undirected[2, 1]) == (6, np.inf, 5, 4)


@pytest.mark.parametrize(
    "graph", [make_cycle_graph(), nx.cycle_graph(4), nx.star_graph(4), make_cycle_graph(nx.DiGraph)]
)
def test_ambiguous_zero_distances_require_zeros(graph):
    suggestions = get_suggested_options(tsp.Cities, distances=nx.to_numpy_array(graph))
    assert suggestions == [{"zeros": "missing"}, {"zeros": "real"}]


def test_coincident_cities_load_without_zeros(public):
    matrix = tsp.load("br17").distances
    assert np.array_equal(tsp.Cities(distances=matrix).distances, matrix)
    assert np.array_equal(parse_cities(pd.DataFrame(matrix).to_csv()).distances, matrix)


def test_published_optimum_is_matched_by_fingerprint(public):
    data = (public / "tsplib" / "berlin52.tsp").read_bytes()
    reformatted = data.replace(b"\n", b"\r\n").replace(b".0", b"").replace(b"berlin52", b"mine")
    assert tsp.from_bytes(reformatted, "copy.txt").optimum == 7542
    assert tsp.from_bytes(gzip.compress(data), "copy.tsp.gz").optimum == 7542
    for old, new in [(b"565.0", b"1.0"), (b"EUC_2D", b"CEIL_2D")]:
        assert tsp.from_bytes(data.replace(old, new), "berlin52.tsp").optimum is None


def test_size_limits_apply_after_decompression(monkeypatch):
    monkeypatch.setattr("aco.io.source.MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="over the limit"):
        tsp.from_bytes(gzip.compress(b"1 2\n" * 1000), "c.txt.gz")
    monkeypatch.undo()
    monkeypatch.setattr("aco.io.table_readers.MAX_CELLS", 50)
    savemat(file := io.BytesIO(), {"G": np.eye(9)}, do_compression=True)
    with pytest.raises(ValueError, match="over the limit"):
        grid.from_bytes(file.getvalue(), "m.mat")


def test_detects_encoding_from_late_non_ascii_text():
    text = "name,x,y\n" + f"{'a' * 99},1,2\n" * 3000 + "Zürich und Köln,3,4\n"
    for encoding in ("utf-8", "cp1252"):
        assert tsp.from_bytes(text.encode(encoding), "c.csv").names[-1] == "Zürich und Köln"


def test_city_limit_is_checked_before_parsing(monkeypatch):
    monkeypatch.setattr("aco.tsp.cities.MAX_CITIES", 10)
    assert len(parse_cities("from,to,km\n" + "a,b,1\n" * 99)) == 2
    monkeypatch.delattr("aco.io.table_readers.parse_table")
    with pytest.raises(ValueError, match="over the limit"):
        parse_cities("x,y\n" + "1,2\n" * 99)


def test_short_first_row_raises():
    with pytest.raises(ValueError, match="line 1"):
        parse_cities("Depot,5,5\n1,A,3,0\n2,B,3,4\n3,C,0,4\n")


def test_corrupt_mat_file_raises_without_crashing():
    data = bytearray((CASE_DIRECTORY / "maps" / "grid.mat").read_bytes())
    data[176] = 0  # the matrix's data type
    with pytest.raises(ValueError, match="cannot be read"):
        grid.from_bytes(bytes(data), "grid.mat")


@pytest.mark.parametrize("row", ["Depot,,", "Depot,n/a,n/a", "Depot,l200,4OO"])
def test_non_numeric_first_row_requires_first_line(row):
    text = f"{row}\nB,300,400\nC,500,600\nD,900,190\n"
    assert get_suggested_options(parse_cities, text) == [{"first_line": 1}, {"first_line": 2}]
    assert parse_cities(text, first_line=2).names == ("B", "C", "D")


def test_numbered_edges_are_not_read_as_city_ids():
    text = "1 2 5\n2 3 4\n3 4 7\n4 1 2\n"
    assert {"columns": (0, 1), "length": 2} in get_suggested_options(parse_cities, text)
    assert compute_optimal_length(parse_cities(text, length=2)) == 18


@pytest.mark.parametrize("columns", [5, "x", ("x", "x"), ("x", "w"), (0, 9)])
def test_invalid_columns_raise(columns):
    with pytest.raises(ValueError, match="column"):
        parse_cities("x,y\n1,2\n3,4\n", columns=columns)


@pytest.mark.parametrize(
    "script",
    [
        "C = rand(9, 2);\nxlim([0 5]);\nylim([0 6]);\ncaxis([1 2]);",
        "C = fliplr([0 0; 3 0; 3 4]);",
        "C = np.array([[0, 0], [3, 0], [3, 4]]) * 10",
    ],
)
def test_computed_matrix_raises(script):
    with pytest.raises(ValueError, match=r"cities\.txt"):
        parse_cities(script)


def test_triangular_matrix_with_missing_edges_requires_mirror():
    matrix = np.triu(nx.to_numpy_array(make_cycle_graph()))
    assert {"zeros": "missing"} in get_suggested_options(tsp.load, matrix)
    assert get_suggested_options(tsp.load, matrix, zeros="missing") == [
        {"mirror": True},
        {"mirror": False},
    ]
    assert compute_optimal_length(tsp.load(matrix, zeros="missing", mirror=True)) == 18
    assert tsp.load(matrix, zeros="missing", mirror=False).distances[1, 0] == np.inf


@pytest.mark.parametrize(
    "script",
    [
        str(np.arange(4000).reshape(2000, 2)),
        "C = [(1, 2), (3, 5), depot, (9, 4)]",
        "C = [(1, 2), (3, 5), (9, 4)]\nC.append((7, 7))",
        "C = [(1, 2), (3, 5), (9, 4)]\nif far: C[0] = (7, 7)",
        "C = [1 2; 3 5; 9 4];\nfor i = 1:2 C(i, min(1, 2)) = 0; end",
    ],
    ids=range(5),
)
def test_incomplete_matrix_literal_raises(script):
    with pytest.raises(ValueError, match=r"line \d"):
        tsp.from_bytes(script.encode(), "a.txt")


def test_script_may_index_its_matrix():
    script = b"C = 0; C = [1 2; 3 5; 9 4];\nif C(1, 1) == 1, D(C(1)) = C(2); E(2) = C(3) <= 1; end"
    assert len(tsp.from_bytes(script, "a.m")) == 3


@pytest.mark.parametrize(
    "text",
    ["3\n1 7 2\n2 3 5\n3 9 4\nEOF\n", "| x | y |\n|---|--:|\n| 7 | 2 |\n| 3 | 5 |\n| 9 | 4 |"],
)
def test_skips_size_rule_and_eof_lines(text):
    assert tsp.from_bytes(text.encode(), "a.txt").xy.tolist() == [[7, 2], [3, 5], [9, 4]]


def test_place_names_without_header_require_metric(tmp_path):
    (path := tmp_path / "a.csv").write_text("Oslo,59.91,10.75\nRome,41.9,12.5\nBern,46.95,7.45")
    assert get_suggested_options(tsp.load, path) == [
        {"metric": "euclidean"},
        {"metric": "great_circle"},
    ]


@pytest.mark.parametrize("colours", [[0, 1], [(255, 0, 0), (0, 0, 255)]])
def test_distinguishes_two_dark_colours(tmp_path, colours):
    Image.fromarray(np.uint8(colours)[np.eye(3, dtype=int)]).save(path := tmp_path / "a.png")
    counts = {
        grid.load(path, **options).walls.sum() for options in get_suggested_options(grid.load, path)
    }
    assert counts == {3, 6}


def test_mat_file_loads_in_daemon_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(grid.load, [CASE_DIRECTORY / "maps" / "grid.mat"]).shape == (3, 3)


def test_gzipped_ros_map_finds_image(tmp_path):
    (tmp_path / "room.pgm").write_bytes((CASE_DIRECTORY / "maps" / "room.pgm").read_bytes())
    compressed = gzip.compress((CASE_DIRECTORY / "maps" / "ros_threshold.yaml").read_bytes())
    (tmp_path / "room.yaml.gz").write_bytes(compressed)
    assert grid.load(tmp_path / "room.yaml.gz").walls.sum() == 10


MATLAB_BLOCKS = (
    "D =\n\n{}  Columns 1 through 2\n\n 0 3\n 3 0\n 5 4\n\n  Column 3\n\n 5\n 4\n{}\n\n>> "
)


def test_matlab_blocks_reject_scale_factor_and_missing_row():
    assert parse_cities(MATLAB_BLOCKS.format("", " 0")).distances.tolist() == [
        [0, 3, 5],
        [3, 0, 4],
        [5, 4, 0],
    ]
    with pytest.raises(ValueError, match=r"line 3 \(1\.0e\+03"):
        parse_cities(MATLAB_BLOCKS.format(" 1.0e+03 *\n\n", " 0"))
    with pytest.raises(ValueError, match="number of rows"):
        parse_cities(MATLAB_BLOCKS.format("", ""))


def test_indexed_coordinates_are_not_read_as_distances():
    xy = [[5, 1], [0, 4], [7, 0]]
    assert parse_cities(pd.DataFrame(xy).to_csv()).xy.tolist() == xy


def test_matlab_variable_line_is_not_a_header():
    assert grid.parse("G =\n\n 0 1 0\n 1 0 0\n").shape == (2, 3)


@pytest.mark.parametrize(
    "text",
    [
        "C = [1 5 3 9 4; 2 7 4 1 8];",
        "(1, 2)\n(5, 7)\n(3, 4)",
    ],
)
def test_unsupported_layout_suggests_no_options(text):
    with pytest.raises(ValueError, match="one row per city"):
        parse_cities(text)
    assert get_suggested_options(parse_cities, text) == []


def test_duplicate_labels_in_reordered_matrix_raise():
    with pytest.raises(ValueError, match="must name the same cities"):
        parse_cities(",A,B,A\nA,0,1,2\nA,1,0,3\nB,2,3,0")
