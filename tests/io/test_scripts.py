"""Literal tables in Python and MATLAB scripts."""

import numpy as np
import pytest

from aco import grid, tsp
from tests.support.suggestions import get_suggested_options

WALLS = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
ROWS = "[[0, 1, 0],\n    [0, 0, 1],\n    [1, 0, 0]]"
XY = [[749, 168], [-243, 1.289], [245, 741]]


@pytest.mark.parametrize("filename", ["a.py", "a.txt"])
@pytest.mark.parametrize(
    "template",
    [
        "grid: list[list[int]] = ROWS",
        "class Maze:\n  def __init__(self):\n    self.cells = np.array(ROWS, int).astype(bool)",
        "solve(start, ROWS)",
        "maze = Maze(cells=ROWS, start=(0, 0))",
        "def solve(grid=ROWS): pass",
        "data = {'start': (0, 0), 'grid': ROWS}\ndata['goal'] = (2, 2)",
        "'''\nold = [[1, 1], [1, 0]]\n'''\nname: str = '#%['\nG = ROWS\nseen[G[0][0]] = 1",
        "  moves = [(0, 1), (-1, 0)]\n  G = ROWS",
    ],
)
def test_python_literal_is_read_in_any_position(template, filename):
    script = template.replace("ROWS", ROWS)
    assert grid.from_bytes(script.encode(), filename).walls.tolist() == WALLS


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("c = {'A': (749, 168), 'B': (-243, 1.289), 'C': [245, 741]}", ("A", "B", "C")),
        ("c = {1: (749, 168), 2: (-243, 1.289), 3: (245, 741)}", None),
        ("c = [('A', 749, 168), ('B', -243, 1.289), ('C', 245, 741)]", ("A", "B", "C")),
        ("c = [('A', (749, 168)), ('B', (-243, 1.289)), ('C', (245, 741))]", ("A", "B", "C")),
        ("c = [{'y': 168, 'x': 749}, {'x': -243, 'y': 1.289}, {'x': 245, 'y': 741}]", None),
        ("c = np.array([[749, -243, 245], [168, 1.289, 741]]).T", None),
        ("import math\ny = [168, 1.289, 741]\nx = [749, -243, 245]", None),
        ("x = [749 -243 245]; y = [168 1.289 741];", None),
        ("X = [749; -243; 245], Y = [168 1.289 741]';\nplot(X, Y)", None),
    ],
)
def test_city_literals(script, names):
    cities = tsp.from_bytes(script.encode(), "a.txt")
    assert (cities.xy.tolist(), cities.names) == (XY, names)


def test_dict_of_dicts_is_a_distance_matrix():
    script = b"d = {'A': {'B': 1, 'C': 2}, 'B': {'A': 1, 'C': 3}, 'C': {'B': 3, 'A': 2}}"
    cities = tsp.from_bytes(script, "a.py")
    assert cities.names == ("A", "B", "C")
    assert cities.distances.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("c = [(1, 2), (3, 5), (9, 4)]\nprint 'done'", "cannot be parsed.*line 2"),
        ("c = [(1, 2),\n(3, 5),\n(9, 4)", "cannot be parsed"),
        ("c = np.fliplr([(1, 2), (3, 5), (9, 4)])", "line 1 modifies c"),
        ("c = [(1, 2), (3, 5), (9, 4)] + more\nmoves = [(0, 1)]", "line 1 modifies c"),
        ("c = [(1, 2), (3, 5), (9, 4)]\nc += [(7, 7)]", "line 2 modifies c"),
        ("c = [(1, 2), (3, 5), (9, 4)]\nc[0], c[1] = c[1], c[0]", "line 2 modifies c"),
        ("c = {'A': (1, 2), 'B': (3, 5), 'C': (9, 4)}\nc['D'] = (7, 7)", "line 2 modifies c"),
        ("c = [(x0, y0), (1, 2), (3, 5), (9, 4)]", "line 1 has 'x0'"),
        ("x = [1 5 3 9];\nx = 2 * x;\ny = [2 7 4 1];", "line 2 modifies x, y"),
        ("x = [1 5 3 9];\ny = [2 7 4];", "no value"),
    ],
)
def test_script_is_never_read_in_part(script, message):
    with pytest.raises(ValueError, match=message):
        tsp.from_bytes(script.encode(), "a.txt")


@pytest.mark.parametrize(
    "template",
    [
        "if easy:\n    grid = FIRST\nelse:\n    grid = SECOND",
        "maps = {'easy': FIRST, 'hard': SECOND}",
        "maps = [FIRST, SECOND]",
        "compare(FIRST, SECOND)",
    ],
)
def test_each_suggested_variable_loads_its_literal(template):
    expected = [WALLS, np.transpose(WALLS).tolist()]
    data = template.replace("FIRST", str(expected[0])).replace("SECOND", str(expected[1])).encode()
    suggestions = get_suggested_options(grid.from_bytes, data, "a.py")
    actual = [grid.from_bytes(data, "a.py", **options).walls.tolist() for options in suggestions]
    assert actual == expected


def test_column_of_expressions_is_not_dropped_from_map():
    with pytest.raises(ValueError, match="line 1 has 'a' in cell 1"):
        grid.parse("G = [[a, 1, 0], [b, 0, 1]]")


@pytest.mark.parametrize("text", [str(np.array(WALLS)), "\n".join(map(str, WALLS))])
def test_printed_matrix_is_read_whole(text):
    assert grid.parse(text).walls.tolist() == WALLS


@pytest.mark.parametrize("label", ["G = [[0, 1], [1, 0]]", "import x; [1 2]", '{"a": <b>}'])
def test_saved_map_with_code_in_its_labels_is_not_a_script(label):
    world = grid.Map(WALLS, terrain=np.ones((3, 3)), name=label, lesson=label)
    copy = grid.parse(grid.to_text(world))
    assert (copy.walls.tolist(), copy.name, copy.lesson) == (WALLS, label, label)
