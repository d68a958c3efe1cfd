"""The student who submitted each file, from the paths that course systems and browsers produce."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import PurePosixPath

# The suffix of a duplicate file name, in Canvas, a browser or Drive, JupyterLab and Windows.
COPY_SUFFIX = r"(?:-\d| ?\(\d\d?\)|-Copy\d+| - Copy\b)"
# name_participantID_assignsubmission_file, as a directory or as a prefix of the file name.
MOODLE_PATTERN = re.compile(r"(.+?)_assignsubmission_file")
# name_[LATE_]userID_fileID_original, or [LATE_]anon_anonymousID_fileID_original.
CANVAS_PATTERN = re.compile(
    r"(?:LATE_)?(?P<name>anon(?=_)|\w+?)(?:_LATE)?_(?P<user_id>(?<=anon_)[^\W_]{5}|\d+)"
    r"_[1-9]\d{2,}_(?P<original>.+)"
)
SEPARATORS = "/_- "

type LessonsByPath = Mapping[PurePosixPath, set[str]]


def identify_students(
    lessons_by_path: LessonsByPath, notebook_stems: Iterable[str]
) -> dict[PurePosixPath, str]:
    """Return the student of each relative path. An ambiguous path gets a name of its own.

    `lessons_by_path` holds the lessons whose exercises each file answers. The name is empty if
    the paths name no student at all, as when one student's own directory is marked.
    """
    stems = "|".join(map(re.escape, notebook_stems))
    pattern = re.compile(rf"(.*?)(?:Copy of )*(?:{stems}){COPY_SUFFIX}*(?!\d)(.*)")
    students = {path: _remove_lesson_name(path, pattern) for path in lessons_by_path}
    names = set(students.values())
    for path, student in students.items():
        # In "lesson - name-1", the suffix may belong to the name, as in "team-1" and "team-2".
        base_name = re.sub(rf"{COPY_SUFFIX}$", "", student)
        if base_name in names and re.search(rf"(?:{stems}){COPY_SUFFIX}* - ", path.stem):
            students[path] = base_name
    # Anonymous duplicates are what a browser makes of different students' attachments.
    anonymous_paths = [path for path, student in students.items() if not student]
    if not all(re.fullmatch(stems, path.stem) for path in anonymous_paths):
        students |= {path: path.name for path in anonymous_paths}
    students |= _identify_canvas_students(lessons_by_path)
    for path in students:
        if match := MOODLE_PATTERN.match(str(path)):
            students[path] = match[1]
    return students


def _remove_lesson_name(path: PurePosixPath, pattern: re.Pattern[str]) -> str:
    """Return `path` without its extension, and without the lesson name that `pattern` matches."""
    match = pattern.fullmatch(path.stem)
    if not match:
        return str(path.with_suffix(""))
    parts = [part.strip(SEPARATORS) for part in match.groups()]
    return "/".join([*path.parent.parts, " ".join(filter(None, parts))]).rstrip("/")


def _identify_canvas_students(lessons_by_path: LessonsByPath) -> dict[PurePosixPath, str]:
    """Return "name_userID" for each path that is named as in a Canvas download.

    A class that names its files course_year_studentID_… matches the same pattern. It is detected
    by two files that answer the same lesson, and are not an original and its numbered copy.
    """
    originals: defaultdict[str, dict[PurePosixPath, str]] = defaultdict(dict)
    for path in lessons_by_path:
        if match := CANVAS_PATTERN.fullmatch(path.stem):
            student = str(path.with_name(f"{match['name']}_{match['user_id']}"))
            originals[student][path] = match["original"]
    students: dict[PurePosixPath, str] = {}
    for student, names in originals.items():
        if all(
            _is_copy(names[first], names[second])
            for first, second in combinations(names, 2)
            if lessons_by_path[first] & lessons_by_path[second]
        ):
            students |= dict.fromkeys(names, student)
    return students


def _is_copy(first_name: str, second_name: str) -> bool:
    """Return whether two file names differ, and only in their copy suffixes."""
    pattern = rf"(?:{COPY_SUFFIX}|-\d\d)+$"
    base_names = {re.sub(pattern, "", name) for name in (first_name, second_name)}
    return first_name != second_name and len(base_names) == 1
