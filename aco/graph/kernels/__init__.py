"""Compiled code for paths on a graph."""
