"""The installed notebooks, and the checks for their exercises."""

from aco.course.exercise_checks import agree, check, checks, expect, notebooks

__all__ = ["agree", "check", "checks", "expect", "notebooks"]
