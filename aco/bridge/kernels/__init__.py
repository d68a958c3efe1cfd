"""Compiled code for the double bridge."""
