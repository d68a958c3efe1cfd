import math
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from aco.course import agree, check, checks, expect
from aco.course.exercise_checks import ROUNDING_HINT

CHECKS = checks("00_start_here.ipynb") | checks("02_paths_on_a_grid.ipynb")


def test_check_returns_verdicts():
    @check
    def check_double(double):
        expect(double(np.array([1, 2])), [2, 4], "<Twice> each.")
        return "Well doubled."

    assert repr(check_double(lambda x: 2 * x)) == "✓ Right. Well doubled."
    assert check_double(lambda x: ...).status == check_double(...).status == "Your turn"
    assert "&lt;Twice&gt; each. Yours gives [1, 4]" in check_double(lambda x: x**2)._repr_html_()
    assert check_double(lambda x: 2).status == "Not yet"
    assert "`return`" in check_double(lambda x: None).message
    assert "ZeroDivisionError" in check_double(lambda x: 1 / 0).message


def test_agree_reports_first_failing_case():
    @check
    def check_total(total):
        agree(total, sum, lambda rng, size: (list(range(1, size + 1)),), "Add them up.")

    assert check_total(np.sum).status == "Right"
    assert check_total(max).message == "Add them up.\nmax([1, 2]) should give 3. Yours gives 2."
    assert "1.0002" in check_total(lambda numbers: sum(numbers) + 0.0002).message
    assert "([1]) fails with IndexError" in check_total(lambda numbers: numbers[1]).message
    assert "'1', which is not numeric" in check_total(lambda numbers: "1").message
    assert "function itself" in check_total(3).message


def test_agree_formats_dataframe_argument_on_one_line():
    def make_case(rng, size):
        return (pd.DataFrame({"cost": [3, 4]}),)

    with pytest.raises(AssertionError) as error:
        agree(len, lambda table: 7, make_case, "Sum it.")
    assert "len(DataFrame({'cost': [3, 4]})) should give 7." in str(error.value)


@pytest.mark.parametrize("decimals", [0, 1, 2, 3])
@pytest.mark.parametrize("scale", [1, 100])
def test_rounded_gap_gets_rounding_hint(scale, decimals):
    verdict = CHECKS["check_gap"](lambda cost, best: round(scale * (cost / best - 1), decimals))
    assert ROUNDING_HINT in verdict.message


def test_rounding_hint_is_given_only_for_rounding():
    with pytest.raises(AssertionError, match=ROUNDING_HINT):
        expect(0.47, 8 / 17, "Another hint.")
    assert ROUNDING_HINT not in CHECKS["check_by_hand"](0.5).message
    assert "Divide" in CHECKS["check_gap"](lambda cost, best: (cost - best) // best).message


@pytest.mark.parametrize("side", ["left", "right"])
def test_roulette_may_include_either_boundary(side):
    def spin(weights, u):
        return np.searchsorted(np.cumsum(weights), u * sum(weights), side)

    assert CHECKS["check_spin"](spin).status == "Right"


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        ("..F\n...", "put an N"),
        ("N..\n...", "put an F"),
        ("N|F\n...", "use only #"),
        ("N 0 1\n0 1 F", "use only #"),
        ("N#F\n.#.", "cannot be reached"),
    ],
)
def test_invalid_drawing_hint_suggests_no_option(drawing, expected):
    message = CHECKS["check_trap"](drawing).message
    assert expected in message
    assert "=" not in message


@pytest.mark.parametrize("get_level", [dict.__getitem__, lambda tau, step: tau.get(step, 0)])
def test_directed_edge_hint_names_edge_function(get_level):
    def update_best(tau, arrived, rho):
        tau = {key: (1 - rho) * level for key, level in tau.items()}
        lengths = [sum(map(math.dist, route, route[1:])) for route in arrived]
        for length, route in sorted(zip(lengths, arrived, strict=True))[:1]:
            for step in pairwise(route):
                tau[step] = get_level(tau, step) + 1 / length
        return tau

    assert "edge(a, b)" in CHECKS["check_update_best"](update_best).message
