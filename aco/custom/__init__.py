"""User-defined problems: a function constructs a solution by calling `ant.choose`."""

from aco.custom.custom_problem import CustomProblem, problem

__all__ = ["CustomProblem", "problem"]
