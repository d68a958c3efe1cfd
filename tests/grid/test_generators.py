import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from aco import grid
from aco.grid.generators import WALL_GENERATORS, find_connected_component


def is_connected(world):
    regions, _ = ndimage.label(~world.walls)
    return world.start != world.goal and regions[world.start] == regions[world.goal]


@given(
    st.sampled_from(list(WALL_GENERATORS)),
    st.tuples(st.integers(5, 40), st.integers(5, 40)),
    st.integers(0, 999),
)
def test_generated_map_is_connected_and_reproducible(kind, size, seed):
    world = grid.generate(kind, size, seed)
    assert world.shape == size and is_connected(world)
    assert np.array_equal(world.walls, grid.generate(kind, size, seed).walls)
    if kind in ("maze", "rooms"):
        assert ndimage.label(~world.walls)[1] == 1


def test_component_is_largest_or_contains_cell():
    walls = np.array([[0, 1, 0], [1, 0, 0]], bool)
    assert np.argwhere(find_connected_component(walls)).tolist() == [[0, 2], [1, 1], [1, 2]]
    assert np.argwhere(find_connected_component(walls, (0, 0))).tolist() == [[0, 0]]
    with pytest.raises(ValueError, match="all wall"):
        find_connected_component(walls | True)
