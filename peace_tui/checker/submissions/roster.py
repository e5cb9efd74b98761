"""Assigns each file to a student. One naming layout is detected for the whole class."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from peace_tui.checker.submissions import gradescope
from peace_tui.checker.submissions.archives import MAX_UNCOMPRESSED_BYTES
from peace_tui.checker.submissions.file_types import is_project_file
from peace_tui.checker.submissions.lms import (
    INDEX_FILE_NAMES,
    Lms,
    ParsedName,
    StudentId,
    detect_lms,
    extract_blackboard_usernames,
    parse_name,
)
from peace_tui.checker.submissions.submitted_file import SubmittedFile
from peace_tui.errors import InputError


class Roster(NamedTuple):
    layout_description: str
    """Tells the user how files were assigned to students."""
    student_files: list[tuple[str, SubmittedFile]]
    """Each file with its student's unique display name, in the original order."""


class _Entry(NamedTuple):
    student: StudentId
    file: SubmittedFile
    attempt_time: datetime | None


def build_roster(files: list[SubmittedFile]) -> Roster:
    """Assign `files` to students, omitting an LMS's index file and superseded attempts."""
    while _has_wrapper_directory(files):
        files = _strip_top_directories(files)
    lms = detect_lms(_get_top_names(files))
    if not lms:
        lms = _detect_lms_in_sections(files)
        if lms:
            files = _strip_top_directories(files)
    if not lms:
        entries = [_make_entry(file, None) for file in files]
        return Roster("each directory or file is one student's", _assign_display_names(entries))

    index_name = INDEX_FILE_NAMES.get(lms)
    entries = [_make_entry(file, lms) for file in files if file.path_parts[0] != index_name]
    description = f"the files are named as {lms} names them"
    if lms in (Lms.BLACKBOARD, Lms.BRIGHTSPACE):
        parsed_names = filter(None, (parse_name(lms, name) for name in _get_top_names(files)))
        if all(parsed_name.attempt_time for parsed_name in parsed_names):
            entries = _select_last_attempts(entries)
            description += ", and each student's last attempt counts"
        else:
            description += ", and every attempt counts, because the date format is not recognized"
    if lms is Lms.BLACKBOARD:
        prefixes = {entry.student.name for entry in entries if entry.attempt_time}
        entries = _rename_students(entries, extract_blackboard_usernames(prefixes))
    elif lms is Lms.GRADESCOPE:
        entries = _rename_students(entries, _read_gradescope_submitters(files))
    return Roster(description, _assign_display_names(entries))


def _get_top_names(files: list[SubmittedFile]) -> set[str]:
    return {file.path_parts[0] for file in files}


def _has_top_level_file(files: list[SubmittedFile]) -> bool:
    return any(len(file.path_parts) == 1 for file in files)


def _strip_top_directories(files: list[SubmittedFile]) -> list[SubmittedFile]:
    """Return the contents of the top-level directories, with paths relative to them."""
    contents = [file for file in files if file.path_parts[1:] != ("",)]
    return [file._replace(path_parts=file.path_parts[1:]) for file in contents]


def _has_wrapper_directory(files: list[SubmittedFile]) -> bool:
    """Return whether all `files` are in one top-level directory that is not a single student's."""
    top_names = _get_top_names(files)
    if len(top_names) != 1 or _has_top_level_file(files) or detect_lms(top_names):
        return False
    contents = _strip_top_directories(files)
    students = set()
    for file in contents:
        if len(file.path_parts) > 1 and not file.is_directory:
            return True
        if not is_project_file(file.path_parts[-1]):
            students.add(_get_default_student(file))
    return len(students) > 1 or detect_lms(_get_top_names(contents)) is not None


def _detect_lms_in_sections(files: list[SubmittedFile]) -> Lms | None:
    """Return the LMS if each top-level directory is its export for a separate class section."""
    if _has_top_level_file(files):
        return None
    lms = detect_lms(_get_top_names(_strip_top_directories(files)))
    if not lms:
        return None
    section_by_student: dict[StudentId, str] = {}
    for file in files:
        section, file_name = file.path_parts[:2]
        if file_name in ("", INDEX_FILE_NAMES.get(lms)):
            continue
        parsed_name = parse_name(lms, file_name)
        if not parsed_name:
            return None
        first_section = section_by_student.setdefault(parsed_name.student, section)
        if first_section != section:
            return None
    # If each directory has only one student, the directories are students rather than sections.
    section_count = len(set(section_by_student.values()))
    return lms if len(section_by_student) > section_count else None


def _get_default_student(file: SubmittedFile) -> StudentId:
    """Return the student named by the top-level directory, or by a top-level file's stem."""
    top_name = file.path_parts[0]
    if len(file.path_parts) > 1 and not top_name.lower().endswith(".zip"):
        return StudentId(top_name)
    return StudentId(PurePosixPath(top_name).stem)


def _make_entry(file: SubmittedFile, lms: Lms | None) -> _Entry:
    parsed_name = parse_name(lms, file.path_parts[0]) if lms else None
    if not parsed_name:
        parsed_name = ParsedName(_get_default_student(file))
    file = file._replace(is_lms_metadata=parsed_name.is_lms_metadata)
    return _Entry(parsed_name.student, file, parsed_name.attempt_time)


def _select_last_attempts(entries: list[_Entry]) -> list[_Entry]:
    """Return the entries of each student's last attempt, and those that have no attempt time."""
    last_times: dict[StudentId, datetime] = {}
    for student, _, attempt_time in entries:
        if attempt_time:
            last_times[student] = max(attempt_time, last_times.get(student, attempt_time))
    return [
        entry for entry in entries if entry.attempt_time in (None, last_times.get(entry.student))
    ]


def _read_gradescope_submitters(files: list[SubmittedFile]) -> dict[str, str]:
    """Merge the submitters' names from each section's index file, skipping an unreadable one."""
    names_by_stem: dict[str, str] = {}
    for file in files:
        if file.path_parts == (INDEX_FILE_NAMES[Lms.GRADESCOPE],):
            with suppress(InputError):
                metadata = file.read_bytes(MAX_UNCOMPRESSED_BYTES)
                names_by_stem |= gradescope.parse_submitters(metadata)
    return names_by_stem


def _rename_students(entries: list[_Entry], new_names: dict[str, str]) -> list[_Entry]:
    """Rename the students in `new_names`. The old name becomes the id of one who has none."""
    renamed_entries = []
    for entry in entries:
        student = entry.student
        if student.name in new_names:
            student = StudentId(new_names[student.name], student.lms_id or student.name)
        renamed_entries.append(entry._replace(student=student))
    return renamed_entries


def _assign_display_names(entries: list[_Entry]) -> list[tuple[str, SubmittedFile]]:
    """Pair each file with its student's name, followed by the LMS id if the name is not unique."""
    students = {entry.student for entry in entries}
    name_counts = Counter(student.name for student in students)
    student_files = []
    for student, file, _ in entries:
        display_name = student.name
        if student.lms_id and name_counts[student.name] > 1:
            display_name = f"{student.name} ({student.lms_id})"
        student_files.append((display_name, file))
    return student_files
