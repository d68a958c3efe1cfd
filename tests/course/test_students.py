"""The student of each submitted file."""

import re
from pathlib import PurePosixPath

import pytest

from aco.course.students import identify_students

STEMS = ["00_start_here", "01_double_bridge", "01b_ants_on_a_graph", "11_a_fair_race", "contents"]


def identify(*templates):
    """Return the students of paths in which {0}, {1}, … stand for `STEMS`."""
    lessons_by_path = {
        PurePosixPath(template.format(*STEMS) + ".ipynb"): set(
            re.findall(r"{(\d)}", template) or ["0"]
        )
        for template in templates
    }
    return list(identify_students(lessons_by_path, STEMS).values())


@pytest.mark.parametrize(
    ("expected", "templates"),
    [
        ("ana", ["ana/{0}", "ana/{1}-1", "ana/{2} (1)", "ana/{2}(2)", "ana/{3}-Copy1"]),
        ("ana", ["ana/{0}", "ana/Copy of {1}", "ana/{2} - Copy", "ana/{2} - Copy (2)"]),
        ("ana", ["ana_{0}", "ana_{1}-1", "ana - {2} (1)", "{3}_ana"]),
        ("week 1/ana", ["week 1/ana/{0}", "week 1/ana/{1} (1)"]),
        ("", ["{0}", "{1}", "{2}"]),
        # Canvas
        ("leeana_10421", ["leeana_10421_5590001_{0}", "leeana_10421_5590002_{3}-1"]),
        ("leeana_10421", ["leeana_10421_5590001_{1}", "leeana_LATE_10421_5590007_{2} (1)"]),
        ("leeana_10421", ["leeana_10421_5590001_{0}", "leeana_10421_5590009_{0}-12"]),
        ("leeana_10421", ["leeana_10421_5590001_{1}", "leeana_10421_5590002_my work"]),
        ("núñezana_7", ["núñezana_7_101_{0}", "núñezana_7_102_{1}", "núñezana_7_103_{4}"]),
        ("anon_aB3x9", ["anon_aB3x9_5590001_{0}", "LATE_anon_aB3x9_5590002_{1}"]),
        # Classroom
        (
            "Ana Lee",
            ["{0} - Ana Lee", "{1} (1) - Ana Lee", "Ana Lee - {2}", "Copy of {3} - Ana Lee"],
        ),
        ("Ana Lee", ["{0} - Ana Lee", "{0} - Ana Lee(1)", "{1} - Ana Lee-1"]),
        # Moodle
        (
            "Ana Lee_71",
            ["Ana Lee_71_assignsubmission_file/{0}", "Ana Lee_71_assignsubmission_file/a"],
        ),
        ("Ana Lee_71", ["Ana Lee_71_assignsubmission_file_/zip/{0} (1)"]),
        (
            "Ana Lee_71",
            ["Ana Lee_71_assignsubmission_file_{0}", "Ana Lee_71_assignsubmission_file_a"],
        ),
    ],
)
def test_files_of_one_student_share_a_name(expected, templates):
    assert identify(*templates) == [expected] * len(templates)


@pytest.mark.parametrize(
    "templates",
    [
        ["leeana_10421_5590001_{0}", "leeana_10422_5590002_{1}"],
        ["Ana Lee_71_assignsubmission_file/{0}", "Ana Lee_72_assignsubmission_file/{1}"],
        ["{0}", "{0} (1)", "{0} (2)", "{1}", "{1} (1)", "{2}-1", "Copy of {3}"],
        ["student", "student-1", "student-2", "student (1)"],
        ["{0} - team-1", "{1} - team-2", "{0} - team (3)"],
        ["team-1_{0}", "team-2_{1}", "team_{2}", "team-3/{0}"],
        ["{0}_answers", "{0}_answers (1)"],
        ["week 1/{0}-10421", "week 1/{0}-10422", "week 1/{0}-11", "week 1/{0}-12"],
        ["cs101_2026_5590001_{0}", "cs101_2026_5590002_{0}"],
        ["cs101_2026_5590001_{0}", "cs101_2026_5590002_{0}-1", "cs101_2026_5590003_{0}"],
        ["lab_1_2026_ana", "lab_1_2026_bo"],
        ["section 1/ana/{0}", "section 2/ana/{1}"],
    ],
)
def test_different_students_are_never_merged(templates):
    assert len(set(identify(*templates))) == len(templates)


def test_student_id_in_position_of_canvas_file_id_is_kept():
    templates = [f"cs101_2026_{number}_{{{index}}}" for number in (501, 502) for index in (0, 1)]
    assert identify(*templates) == ["cs101_2026_501"] * 2 + ["cs101_2026_502"] * 2
