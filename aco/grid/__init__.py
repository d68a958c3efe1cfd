"""Paths on a grid with walls."""

from aco.grid import heuristics
from aco.grid.generators import generate
from aco.grid.grid_problem import GridProblem
from aco.grid.io.ascii_map import to_text
from aco.grid.io.loading import from_bytes, load, names, parse, save, scenario
from aco.grid.map import Map, to_cell, to_metres
from aco.grid.waypoints import smooth, turns

problem = GridProblem

__all__ = [
    "GridProblem",
    "Map",
    "from_bytes",
    "generate",
    "heuristics",
    "load",
    "names",
    "parse",
    "problem",
    "save",
    "scenario",
    "smooth",
    "to_cell",
    "to_metres",
    "to_text",
    "turns",
]
