"""Compiled code that all problems share. Kernels do not validate their arguments."""
