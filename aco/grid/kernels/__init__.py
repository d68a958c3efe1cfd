"""Compiled code for grid problems."""
