"""Iterated local search runs only by default or on request, and is always named."""

import pytest

import aco

ILS = "iterated local search"


@pytest.mark.parametrize(
    ("options", "rule", "expected"),
    [
        ({}, None, ILS),
        ({}, "default", ILS),
        ({}, "mmas", "ACO"),
        ({}, aco.rules.Rank(), "ACO"),
        ({"local_search": "2-opt"}, None, "ACO"),
        ({"local_search": True}, None, "ACO"),
        ({"focused": False}, None, "ACO"),
        ({"focused": True, "local_search": "2-opt"}, "as", ILS),
    ],
)
def test_algorithm_above_100_cities(options, rule, expected):
    result = aco.solve(aco.tsp.problem("random200", **options), rule, iterations=2, seed=0)
    assert result.algorithm == expected
    assert (ILS in repr(result)) == (expected == ILS)
    explicit = aco.tsp.problem("random200", **options | {"focused": expected == ILS})
    assert result.route == aco.solve(explicit, rule, iterations=2, seed=0).route


@pytest.mark.parametrize("parameters", [{}, {"rule": ["default", "mmas"]}])
def test_sweep_names_the_algorithm_and_its_rows_repeat(parameters):
    problem = aco.tsp.problem("random200")
    table = aco.sweep(problem, 1, iterations=2, **parameters)
    assert table["algorithm"].tolist() == [ILS, "ACO"][: len(table)]
    for _, row in table.iterrows():
        assert aco.solve(problem, **row["rule":"seed"]).cost == row["cost"]
