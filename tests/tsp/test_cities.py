import numpy as np
import pytest

from aco import tsp


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"distances": [[0, np.nan], [1, 0]]}, r"\[0, 1\] is NaN"),
        ({"distances": [[0, 1], [-1, 0]], "names": "ab"}, r"\[1, 0\] \(b to a\) is -1"),
        ({"distances": [[0, 1, 2], [1, 0, 2]]}, r"square, not 2×3"),
        ({"xy": [[0, 0], [np.inf, 1]]}, r"xy\[1, 0\] is inf"),
        ({"xy": [[95, 0]], "metric": "great_circle"}, "latitude"),
        ({"xy": [[0, 0], [1]]}, "equal length"),
        ({"xy": np.zeros((5, 5))}, "distances="),
        ({"xy": []}, "a row for each city"),
        ({"xy": np.zeros((200_001, 2))}, "limit of 200,000"),
        ({"xy": [[0, 0]], "names": "ab"}, "2 rows for 1"),
        ({}, "either"),
    ],
)
def test_invalid_cities_raise(arguments, message):
    with pytest.raises(ValueError, match=message):
        tsp.Cities(**arguments)
