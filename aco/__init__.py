"""Ant colony optimization to explore, reproduce and teach.

Make a problem with `aco.grid.problem`, `aco.graph.problem`, `aco.tsp.problem` or
`aco.custom.problem`. Run a colony on it with `aco.solve`, or many with `aco.sweep`. `aco.plot`
draws the results, and `aco.labs` has the interactive versions.
"""

import lazy_loader

__version__ = "0.3.0"

# Names load on first use, since pandas and matplotlib are slow to import. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
