"""Type aliases. The shape of an array is documented where the array is declared."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating]
type IntArray = NDArray[np.integer]
type BoolArray = NDArray[np.bool_]
type RngState = NDArray[np.uint64]  # shape (1,); see aco.core.kernels.rng

# A constant, or a function of the iteration number.
type Schedule = float | Callable[[int], float]
# A constant, an array with the pheromone's shape, or a function of a grid's edges.
type InitialPheromone = float | FloatArray | Callable[..., FloatArray | float]

Array = np.ndarray
