"""Hypothesis strategies and benchmark scenarios that the grid tests share."""

import numpy as np
from hypothesis import strategies as st

import aco

PRESETS = ["classic", "classroom", "best"]
SWITCHES = ["step_back", "cut_loops", "bounded", "pull_taut", "splice", "excursions", "scouts"]
GEOMETRIES = st.fixed_dictionaries(
    {
        "moves": st.sampled_from([4, 8]),
        "cut_corners": st.booleans(),
        "diagonal": st.sampled_from([1, 1.4, 2**0.5, 2]),
    }
)
PARAMETERS = st.fixed_dictionaries(
    {
        "rule": st.sampled_from(list(aco.rules.RULES)),
        "alpha": st.sampled_from([0, 0.5, 1, 20, 1000]),
        "beta": st.sampled_from([0, 2, 20, 1000]),
        "rho": st.sampled_from([0, 0.3, 1]),
        "ants": st.sampled_from([1, 7]),
        "seed": st.integers(0, 2**64),
    }
)
SWITCH_OVERRIDES = st.dictionaries(st.sampled_from(SWITCHES), st.booleans())


@st.composite
def maps(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    walls = rng.random(rng.integers(1, 24, 2)) < draw(st.sampled_from([0, 0.15, 0.3]))
    start, goal = (tuple(rng.integers(walls.shape).tolist()) for _ in range(2))
    walls[start] = walls[goal] = False
    terrain = rng.uniform(0.1, 9, walls.shape) if draw(st.booleans()) else None
    return walls, start, goal, terrain


def load_longest_scenarios(public, name, count):
    world = aco.grid.load(public / "movingai" / f"{name}.map")
    pairs = aco.grid.scenario(public / "movingai" / f"{name}.map.scen").nlargest(count, "optimum")
    return [(world, pair.start, pair.goal, pair.optimum) for pair in pairs.itertuples()]
