"""Compilation of a user's functions: helpers, edited code, dtypes and error messages."""

import importlib
import itertools
import sys
from unittest.mock import Mock

import numba
import numpy as np
import pytest

import aco
from aco.custom.kernels import compilation
from tests.custom.test_custom_problem import BOTH_MODES, TABLE, assign, make_assignment_problem


def test_compile_error_names_line_and_workaround():
    def use_itertools(ant):
        names = itertools.cycle("ab")
        return len(next(names))

    def return_nothing(ant):
        ant.choose(0, np.ones(1, np.bool_))

    with pytest.raises(TypeError, match=r"must return a number.*returns none"):
        aco.custom.problem(return_nothing, (1, 1))
    for function, data, cause in [
        (use_itertools, (), r"Line \d+: names = itertools.cycle"),
        (assign, ({1: {2}},), "dict"),
    ]:
        with pytest.raises(TypeError, match=f"(?s){cause}.*compiled=False") as error_info:
            aco.custom.problem(function, (1, 1), data)
        assert len(str(error_info.value)) < 600


def test_changed_closure_variable_triggers_recompilation():
    def return_cost(ant):
        return cost

    cost = 1.0
    problem = aco.custom.problem(return_cost, (1, 1))
    cost = 2.0
    assert aco.solve(problem, iterations=1).cost == 2


def test_dependencies_are_checked_once_for_each_run(monkeypatch):
    problem = make_assignment_problem()
    collect_dependencies = Mock(wraps=compilation.collect_dependencies)
    monkeypatch.setattr(compilation, "collect_dependencies", collect_dependencies)
    aco.solve(problem, iterations=5)
    assert collect_dependencies.call_count == 1


def get_cost(table, row, column):
    return table[row, column]


def test_lists_helpers_and_default_arguments_compile():
    def double_value(value):
        return 2 * value

    def construct_with_lists(ant, table, extra=1.0):
        free = [True] * 8
        total = extra
        for row in range(8):
            column = ant.choose(row, free, [1 / get_cost(table, row, c) for c in range(8)])
            free[column] = False
            total += double_value(get_cost(table, row, column))
        return total

    problems = [
        aco.custom.problem(construct_with_lists, (8, 8), TABLE, compiled=is_compiled)
        for is_compiled in (False, True)
    ]
    python_result, compiled = (aco.solve(problem, iterations=3, seed=0) for problem in problems)
    assert python_result.last.routes == compiled.last.routes
    assert compiled.cost == pytest.approx(1 + 2 * TABLE[range(8), compiled.route].sum())


def test_jitted_helper_is_bounds_checked():
    helper = numba.njit(get_cost)
    with pytest.raises(IndexError):
        aco.solve(aco.custom.problem(lambda ant, table: helper(table, 0, 8), (1, 1), TABLE))


MODULE_SOURCES = {
    "user_config": "import numpy as np\nPENALTY = 0.0\nOFFSETS = np.zeros(200_000)\n",
    "user_helpers": """
import numba
import user_config
JITTED = UNCHECKED = 0.0
def get_plain(default=0.0):
    return default + user_config.OFFSETS[0]
@numba.njit
def get_jitted():
    return JITTED
@numba.njit(boundscheck=False)
def get_unchecked():
    return UNCHECKED + get_jitted()
""",
    "user_ants": """
import user_helpers as helpers
def construct(ant):
    jitted = helpers.get_jitted() + helpers.get_unchecked()
    return 1.0 + jitted + helpers.get_plain() + helpers.user_config.PENALTY
""",
}


@pytest.fixture
def user_modules(tmp_path, monkeypatch):
    for name, source in MODULE_SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield [importlib.import_module(name) for name in MODULE_SOURCES]
    for name in MODULE_SOURCES:
        del sys.modules[name]


@BOTH_MODES
def test_every_edit_takes_effect(compiled, user_modules, tmp_path):
    config, helpers, ants = user_modules
    problem = aco.custom.problem(ants.construct, (1, 1), compiled=compiled)
    colony = aco.Colony(problem)
    assert colony.step().mean == aco.Colony(problem, "acs").settings.tau0 == 1
    config.PENALTY = 2.0
    assert colony.step().mean == (1 if compiled else 3)  # a compiled run keeps its initial values
    assert aco.Colony(problem).step().mean == 3
    assert aco.Colony(problem, "acs").settings.tau0 == pytest.approx(1 / 3)
    config.OFFSETS[0] = 4
    assert problem.evaluate([]) == 7
    helpers.get_plain.__defaults__ = (8.0,)
    assert problem.evaluate([]) == 15
    helpers.JITTED = 8.0
    assert problem.evaluate([]) == 31
    helpers.UNCHECKED = 32.0
    assert problem.evaluate([]) == 63

    (tmp_path / "user_ants.py").write_text(MODULE_SOURCES["user_ants"].replace("1.0", "101.0"))
    importlib.reload(ants)
    assert aco.custom.problem(ants.construct, (1, 1), compiled=compiled).evaluate([]) == 163
    problem.options.function.__code__ = ants.construct.__code__  # as %autoreload does
    assert problem.evaluate([]) == 163


def test_lazy_import_compiles():
    keyword = "lazy " if sys.version_info >= (3, 15) else ""
    namespace = {"__name__": "lazy_ant"}
    imports = f"{keyword}import math\n{keyword}from math import sqrt\n"
    exec(imports + "def construct(ant): return math.floor(2.5) + sqrt(9)", namespace)
    assert aco.custom.problem(namespace["construct"], (1, 1)).evaluate([]) == 5


def sum_values(ant, values, nested):
    return values[0] + values[1] + values[2] + nested[0] * nested[0]


@BOTH_MODES
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32, np.float16, np.float32])
def test_narrow_data_are_widened(compiled, dtype):
    values = np.array([127, 126, 125], dtype)
    problem = aco.custom.problem(sum_values, (1, 1), (values, (dtype(101),)), compiled=compiled)
    assert aco.solve(problem, iterations=1).cost == 378 + 101**2
    values[0] = 27
    assert problem.evaluate([]) == 278 + 101**2


def test_overflow_outside_data_raises():
    values = np.array([200, 217], np.uint8)
    problem = aco.custom.problem(lambda ant: values[0] + values[1], (1, 1), compiled=False)
    with pytest.raises(OverflowError, match="astype"):
        aco.solve(problem)


@BOTH_MODES
@pytest.mark.parametrize("function", [lambda ant, x: (x, 1), lambda ant, x: (x, 1) if x else 1.0])
def test_tuple_return_value_raises(compiled, function):
    with pytest.raises(TypeError, match=r"must return a number.*[tT]uple.*result\.route"):
        aco.solve(aco.custom.problem(function, (1, 1), 2.0, compiled=compiled))
