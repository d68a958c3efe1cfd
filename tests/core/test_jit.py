"""The compilation helpers give the same results as plain numba."""

import copy
from typing import NamedTuple

import numba
import numpy as np

import aco
from aco.core.kernels.jit import PinnedKernel, jit_helper, jit_inline


class Pair(NamedTuple):
    values: np.ndarray
    scale: float


@jit_inline
def get_scaled(pair, index):
    return pair.values[index] * pair.scale


@jit_helper
def add_ends(pair):
    return get_scaled(pair, 0) + get_scaled(pair, -1)


def test_pinned_kernel_selects_overload_for_its_first_arguments():
    kernel = numba.njit(lambda pair: add_ends(pair))
    for dtype in (np.int32, np.float64, np.int32):
        pinned = PinnedKernel(kernel)
        for scale in (2.0, 0.5):
            assert pinned(Pair(np.array([3, 9, 4], dtype), scale)) == 7 * scale
    assert len(kernel.signatures) == 2


def test_copied_colony_continues_identically():
    colony = aco.Colony(aco.grid.problem("rooms", preset="classroom"), seed=0)
    colony.step()
    duplicate = copy.deepcopy(colony)
    assert duplicate.step().routes == colony.step().routes
