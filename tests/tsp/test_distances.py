import math

import pytest

from aco import tsp


@pytest.mark.parametrize(
    ("metric", "xy", "expected"),
    [
        ("euc_2d", [[0, 0], [1.5, 2]], 3),
        ("ceil_2d", [[0, 0], [1, 1]], 2),
        ("man_2d", [[0, 0], [1.2, -2.4]], 4),
        ("max_2d", [[0, 0], [1.2, -2.6]], 3),
        ("att", [[0, 0], [30, 10]], 10),
        ("att", [[0, 0], [30, 11]], 11),
        ("euc_3d", [[0, 0, 0], [2, 3, 6]], 7),
        ("man_3d", [[0, 0, 0], [2, 3, 6]], 11),
        ("max_3d", [[0, 0, 0], [2, 3, 6]], 6),
        ("xray1", [[1, 0, 0], [355, 3, 2]], 600),
        ("xray2", [[1, 0, 0], [355, 3, 2]], 480),
        ("geo", [[0, 0], [0.30, 0]], 56),  # 30 minutes of arc
        ("great_circle", [[0, 179], [0, -179]], 2 * math.pi * 6371.0088 / 180),
        ("great_circle", [[90, 0], [-90, 50]], math.pi * 6371.0088),
    ],
)
def test_distance_matches_metric_definition(metric, xy, expected):
    assert tsp.problem(tsp.Cities(xy, metric=metric)).distance(0, 1) == pytest.approx(expected)
