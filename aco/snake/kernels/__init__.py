"""Compiled code for the Snake players."""
