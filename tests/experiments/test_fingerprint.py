import numpy as np
import pytest
from matplotlib.figure import Figure

import aco
from aco.experiments.fingerprint import compute_fingerprint
from tests.experiments.helpers import SMALL_RUN, define_in_notebook


@pytest.mark.parametrize(
    "source",
    [
        "custom = (lambda q: lambda: q)(%d)",
        "def custom(q=%d): return custom(q)",
        "import functools; custom = functools.partial(pow, %d)",
        "import functools; custom = functools.cache(lambda: %d)",
        "import numpy; W = numpy.full(3, %d); custom = lambda: W",
        "import aco; custom = aco.rules.Rank(%d)",
        "class Custom: __slots__ = ('q',)\ncustom = Custom()\ncustom.q = %d",
        "class Custom: __slots__ = ('q', '__dict__')\ncustom = Custom()\ncustom.q = %d",
        "class Custom:\n __slots__ = ()\n def run(self): return %d\ncustom = Custom()",
        "import dataclasses\ncustom = dataclasses.make_dataclass('C', ['q'], slots=True)(%d)",
        "import dataclasses\n@dataclasses.dataclass\nclass Data:\n q: int = %d\ncustom = Data()",
    ],
)
def test_fingerprint_depends_on_code_and_data(source):
    first, repeated, other = (
        compute_fingerprint(define_in_notebook(source % number)) for number in (1, 1, 2)
    )
    assert first == repeated != other


def test_fingerprint_visits_each_linked_object_once():
    source = """
class Node: pass
nodes = [Node() for _ in range(60)]
for node in nodes: node.links, node.x = list(nodes), %d
custom = lambda: nodes
"""
    assert (
        compute_fingerprint(define_in_notebook(source % 1))
        == compute_fingerprint(define_in_notebook(source % 1))
        != compute_fingerprint(define_in_notebook(source % 2))
    )


def test_using_problem_keeps_its_fingerprint():
    for problem in (
        aco.grid.problem(aco.grid.load("maze"), preset="classroom"),
        aco.tsp.problem(aco.tsp.Cities(np.eye(3)), local_search=False),
    ):
        before = compute_fingerprint(problem)
        aco.plot.world(aco.solve(problem, **SMALL_RUN), ax=Figure().add_subplot())
        assert problem.optimum != 0 and compute_fingerprint(problem) == before


@pytest.mark.parametrize(
    "source",
    [
        "def custom(x):\n {}\n return None if x else 1",
        "def custom():\n def inner(x):\n  {}\n  return x + 1.5\n return inner",
        "class Custom:\n {}\n def run(self):\n  {}\n  return 'text'\ncustom = Custom()",
        "def custom():\n class Inner:\n  {}\n  q = 1.5\n return Inner",
    ],
)
def test_fingerprint_ignores_docstrings_and_line_numbers(source):
    sources = [source.replace("{}", docstring) for docstring in ("", "'One.'", "'Two.'")]
    sources.append("\n\n" + sources[0])
    assert len({compute_fingerprint(define_in_notebook(text)) for text in sources}) == 1


def test_fingerprint_depends_on_string_that_is_also_the_docstring():
    source = "def custom():\n '{0}'\n return '{0}'"
    first, second = (define_in_notebook(source.format(text)) for text in "ab")
    assert compute_fingerprint(first) != compute_fingerprint(second)
