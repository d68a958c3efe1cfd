"""The shortest-path problem on any networkx graph."""

from aco.graph.graph_problem import GraphProblem, problem

__all__ = ["GraphProblem", "problem"]
