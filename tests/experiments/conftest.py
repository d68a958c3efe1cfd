import pytest

import aco


@pytest.fixture(scope="module")
def problem():
    return aco.grid.problem(aco.grid.load("u_trap"), preset="classroom")
