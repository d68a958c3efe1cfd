"""The double bridge experiment."""

from aco.bridge.kernels.crossing import LONG, SHORT
from aco.bridge.simulation import FOOD, NEST, Crossings, simulate

__all__ = ["FOOD", "LONG", "NEST", "SHORT", "Crossings", "simulate"]
