import io

import numpy as np
import pandas as pd
import pytest

from aco import tsp
from aco.tsp.io.tsplib import TRIANGULAR_LAYOUTS

NAMES = ("Zürich", "São Paulo", "NA", "Halle, Saale")
XY = np.array([[47.37, 8.54], [-23.55, -46.63], [0, 1.5], [51.5, 11.97]])
PLANAR_FRAME = pd.DataFrame({"name": NAMES, "x": XY[:, 0], "y": XY[:, 1]})
GEOGRAPHIC_FRAME = PLANAR_FRAME.set_axis(["City", "Latitude (°)", "lng"], axis=1)
MATRIX = np.array([[0, 1, 2, 3], [1, 0, 4, 5.5], [2, 4, 0, 6], [3, 5.5, 6, 0]])
DISTANCE_FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)


def parse_cities(text, encoding="utf-8", **options):
    return tsp.from_bytes(text.encode(encoding), "cities.csv", **options)


def iter_exported_forms(frame, **export_options):
    yield frame
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        yield parse_cities(frame.to_csv(**export_options), encoding)
    yield parse_cities(frame.to_csv(sep=";", decimal=",", **export_options))
    yield parse_cities(frame.to_csv(sep="\t", **export_options))
    yield parse_cities(frame.to_csv(sep=" ", quoting=2, **export_options))
    yield parse_cities(
        "Trip of 2024,,\n\n" + frame.to_csv(**export_options).replace("\n", ",\r\n,,\r\n")
    )
    workbook = io.BytesIO()
    frame.to_excel(workbook, startrow=2, startcol=1, **export_options)
    yield tsp.from_bytes(workbook.getvalue(), "cities.xlsx")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    ("frame", "metric"),
    [
        (PLANAR_FRAME, "euclidean"),
        (PLANAR_FRAME[["y", "x", "name"]].assign(people=[5, 6, 7, 8]), "euclidean"),
        (GEOGRAPHIC_FRAME, "great_circle"),
        (GEOGRAPHIC_FRAME.iloc[:, ::-1], "great_circle"),
    ],
)
def test_coordinate_table_export_formats(frame, metric, index):
    for cities in map(tsp.load, iter_exported_forms(frame, index=index)):
        assert (cities.xy.tolist(), cities.names, cities.metric) == (XY.tolist(), NAMES, metric)


@pytest.mark.parametrize(
    "frame",
    [
        DISTANCE_FRAME,
        DISTANCE_FRAME.rename_axis("km"),
        DISTANCE_FRAME.iloc[:, ::-1],
        DISTANCE_FRAME.mask(np.eye(4, dtype=bool)),
        DISTANCE_FRAME.where(np.tri(4, dtype=bool)),
        DISTANCE_FRAME.mask(np.tri(4, dtype=bool)),
    ],
)
def test_distance_matrix_export_formats(frame):
    for cities in map(tsp.load, iter_exported_forms(frame)):
        assert (cities.distances.tolist(), cities.names) == (MATRIX.tolist(), NAMES)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
def test_tables_without_names(index, header):
    options = {"first_line": 2} if header and not index else {}
    text = pd.DataFrame(XY).to_csv(index=index, header=header)
    assert parse_cities(text, metric="euclidean", **options).xy.tolist() == XY.tolist()
    cities = parse_cities(pd.DataFrame(MATRIX).to_csv(index=index, header=header))
    assert cities.distances.tolist() == MATRIX.tolist()


@pytest.mark.parametrize("columns", [[0, 1], ["a", "b"]])
@pytest.mark.parametrize(("index", "names"), [([5, 9, 2, 7], None), (NAMES, NAMES)])
def test_index_column_is_not_a_coordinate(columns, index, names):
    frame = pd.DataFrame(XY, index, columns)
    for cities in (
        tsp.load(frame, metric="euclidean"),
        parse_cities(frame.to_csv(), metric="euclidean"),
    ):
        assert (cities.xy.tolist(), cities.names) == (XY.tolist(), names)


def test_sequential_numbers_are_not_read_as_labels():
    assert parse_cities("0,2\n1,5\n2,3\n3,3\n").xy.tolist() == [[0, 2], [1, 5], [2, 3], [3, 3]]
    assert parse_cities("1 2 3\n2 0 0\n3 4 4\n").xy.tolist() == [[2, 3], [0, 0], [4, 4]]
    assert parse_cities("0,1,2\n1,0,1\n2,1,0\n").distances.shape == (3, 3)
    assert parse_cities(",5,7\n5,,3\n7,3,\n").distances.tolist() == [
        [0, 5, 7],
        [5, 0, 3],
        [7, 3, 0],
    ]
    assert parse_cities(",1,2\n1,,3\n2,3,\n", first_line=1).distances.shape == (3, 3)
    assert parse_cities("n/a,1.5,2\n1.5,0,3\n2,3,0\n").distances.shape == (3, 3)
    assert parse_cities(",70,12\n70,0,3\n12,3,0\n", first_line=2).names == ("70", "12")
    assert parse_cities(",X,Y\nX,0,2\nY,3,0\n").distances.tolist() == [[0, 2], [3, 0]]


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("1.234,5;0,5", 1234.5),
        ("1.234;0,5", 1234),
        ("1,234;0,5", 1.234),
        ("1,234;0.5", 1234),
        ("1.234;0.5", 1.234),
        ("1 234 567;1", 1234567),
        ("−3;5", -3),
        ("48,857;2,352", 48.857),
        ("1\xa0200,5;1", 1200.5),
    ],
)
def test_decimal_marks(text, x):
    assert parse_cities(f"x;y\n{text}\n").xy[0, 0] == x


def test_non_latin_names(tmp_path):
    text = "name,x,y\n東京,1,2\nМосква,3,4\n007,5,6\n"
    assert parse_cities(text).names == ("東京", "Москва", "007")
    (tmp_path / "c.csv").write_bytes(text.encode("shift_jis"))
    assert tsp.load(tmp_path / "c.csv", encoding="shift_jis").names == parse_cities(text).names


def test_skips_sheet_without_numbers(tmp_path):
    with pd.ExcelWriter(tmp_path / "c.xlsx") as workbook:
        pd.DataFrame({"Notes": ["Measured in 2024"]}).to_excel(
            workbook, sheet_name="a", index=False
        )
        PLANAR_FRAME.to_excel(workbook, sheet_name="b")
    assert tsp.load(tmp_path / "c.xlsx").names == NAMES


def test_loads_arrays():
    assert tsp.load(XY).xy.tolist() == tsp.load(XY.tolist()).xy.tolist() == XY.tolist()
    assert tsp.load(MATRIX[:3, :3]).distances.shape == (3, 3)
    assert tsp.load(pd.DataFrame(MATRIX)).distances.shape == (4, 4)
    with pytest.raises(ValueError, match="coordinates, distances"):
        tsp.load([[0, 5], [5, 0]])


TSPLIB_HEADER = "NAME: t\nTYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,\n", "line 3 has no value in cell 2"),
        ("x,y\n1,2\n\nfive,6\n", "line 4 has 'five'"),
        ("x,y\nfive,six\n1,2\n3,4\n", "line 2 has 'five'"),
        ("x,y\n1,2\n3,5,4\n5,6\n", "line 3 has '4' in cell 3"),
        ("x\ty\n1,234\t2\n", "line 2 has 1,234: is that thousands"),
        ("x;y\n1.234;2\n", "line 2 has 1.234: is that thousands"),
        ("x,y\n1.500,980\n", "is that thousands"),
        (",1,2\n1,,3\n2,3,\n", "line 1 .* data, or a header"),
        ("x,y,lat,lon\n1,2,3,4\n", "more than one set"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4 .* data, or a total"),
        ("c,b,a,\n2,1,0,a\n3,0,1,b\n0,3,2,c\n", "coordinates, distances"),
        (",d,c,b,Aa\na,1,1,1,0\nb,1,1,0,1\nc,1,0,1,1\nd,0,1,1,1\n", "same cities"),
        (",70,12\n70,0,3\n12,3,0\n", "line 1 .* data, or a header"),
        ("from,to,km\nAyr,Bath,1\nbath,Cork,2\n", "spell each city consistently"),
        ("0;5 0;5\n3;5 0;5\n3;5 4;5\n", "coordinates, distances"),
        ("lat,lon\n120,30\n", "latitude"),
        ("from,to,km\nA,B,\nB,C,\nC,D,\nD,A,\n", "numeric length="),
        (",a,b\na,0,-1\nb,1,0\n", r"a to b"),
        ("0,1,2,3\n1,0,nan,1\n2,1,0,1\n3,1,1,0", r"line 2 has 'nan' in cell 3"),
        ("0,1,2,3\n5,0,1,1\n2,1,0,1\n", "square"),
        (TSPLIB_HEADER + "1 0 0\n", "DIMENSION is 2"),
        (TSPLIB_HEADER + "1 0 0\n1 3 4\n", "2 is missing"),
        (TSPLIB_HEADER + "1 0 0\n2 3 x\n", "line 7"),
        (TSPLIB_HEADER + "1 0 0\n2 3 4\nFIXED_EDGES_SECTION\n1 2\n-1\n", "not supported"),
        (TSPLIB_HEADER.replace("EUC_2D", "SPECIAL"), "EDGE_WEIGHT_TYPE"),
        (TSPLIB_HEADER.replace("TSP", "CVRP"), "TYPE"),
        (TSPLIB_HEADER.replace(": 2", ": 999999999"), "over the limit"),
    ],
)
def test_invalid_text_error_names_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_cities(text)


def test_tsplib_cities_are_sorted_by_id():
    assert parse_cities(TSPLIB_HEADER.lower() + "02 3 4e0\n01 0 0\n").xy.tolist() == [
        [0, 0],
        [3, 4],
    ]


@pytest.mark.parametrize("layout", ["full_matrix", *TRIANGULAR_LAYOUTS])
def test_tsplib_layouts(layout):
    pairs = [(j, i) if "col" in layout else (i, j) for i in range(4) for j in range(4)]
    weights = [
        MATRIX[i, j]
        for i, j in pairs
        if "full" in layout or ("diag" in layout if i == j else (i < j) == ("upper" in layout))
    ]
    header = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout.upper()}\n"
    cities = parse_cities(header + "EDGE_WEIGHT_SECTION\n" + " ".join(map(str, weights)))
    assert cities.distances.tolist() == MATRIX.tolist()


@pytest.mark.parametrize("suffix", [".tour", ".csv", ".tsv", ".xlsx"])
def test_save_tour_round_trip(tmp_path, suffix):
    cities = tsp.load(GEOGRAPHIC_FRAME)
    path = tmp_path / f"best{suffix}"
    tsp.save_tour([2, 0, 3, 1], path, cities)
    with pytest.raises(ValueError, match="exactly once"):
        tsp.save_tour([2, 0, 3, 3], path, cities)
    if suffix == ".tour":
        assert tsp.load_tour(path) == [2, 0, 3, 1]
    else:
        assert tsp.load(path).xy.tolist() == XY[[2, 0, 3, 1]].tolist()
        assert tsp.load(path).names[0] == NAMES[2]


def test_optimal_tours_match_published_lengths(public):
    for path in public.glob("tsplib/*tsp"):
        assert tsp.load(path).optimum and path.stem in tsp.names(public=True)
    tours = {path.name.split(".")[0]: path for path in public.glob("tsplib/*.opt.tour")}
    for name, path in tours.items():
        cities = tsp.load(name)
        assert tsp.problem(cities).evaluate(tsp.load_tour(path)) == cities.optimum
    assert len(tours) >= 13


@pytest.mark.parametrize("data", [{"A": (0, 0), "B": (1, 2)}, pd.Series([1, 2, 3]), np.ones(3)])
def test_non_tabular_input_raises(data):
    with pytest.raises(ValueError, match="a row for each"):
        tsp.load(data)
