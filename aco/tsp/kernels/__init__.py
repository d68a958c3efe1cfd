"""Compiled kernels for the travelling salesman problem."""
