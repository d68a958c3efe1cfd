"""Random numbers for kernels, from SplitMix64 (Steele, Lea and Flood, 2014)."""

import numpy as np

from aco.core.kernels.jit import jit_inline
from aco.core.types import RngState


def create_rng_state(seed: int, stream: int = 0) -> RngState:
    """Return a generator's state. Different streams of one seed are independent."""
    sequence = np.random.SeedSequence(seed, spawn_key=(stream,))
    return sequence.generate_state(1, np.uint64).view(np.uint64)


@jit_inline
def draw_bits(rng: RngState) -> np.uint64:
    """Return 64 random bits."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit_inline
def draw_uniform(rng: RngState) -> float:
    """Return a random float in [0, 1)."""
    return float(np.int64(draw_bits(rng) >> np.uint64(11))) * 2.0**-53


@jit_inline
def draw_integer(rng: RngState, stop: int) -> int:
    """Return a random integer in [0, stop)."""
    return int(draw_uniform(rng) * stop)
