"""Compiled code for user-defined problems."""
