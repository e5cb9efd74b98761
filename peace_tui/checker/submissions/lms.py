"""Parsers for the names that each learning management system (LMS) gives to exported files."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from itertools import product, takewhile
from typing import NamedTuple


class Lms(StrEnum):
    MOODLE = "Moodle"
    BRIGHTSPACE = "Brightspace"
    BLACKBOARD = "Blackboard"
    GRADESCOPE = "Gradescope"
    CANVAS = "Canvas"


class StudentId(NamedTuple):
    name: str
    lms_id: str = ""
    """Distinguishes students who have the same name."""


class ParsedName(NamedTuple):
    student: StudentId
    attempt_time: datetime | None = None
    is_lms_metadata: bool = False


# The top-level file in an export that describes the whole class, and belongs to no student.
INDEX_FILE_NAMES = {Lms.GRADESCOPE: "submission_metadata.yml", Lms.BRIGHTSPACE: "index.html"}

# Bounds the patterns' backtracking, since a name in an archive can have 65,535 characters.
_MAX_NAME_LENGTH = 255
# Ana Lee_77_assignsubmission_file. The default group has no id.
_MOODLE_PATTERN = re.compile(r"(?P<name>.+?)(?:_(?P<id>[0-9]+))?_assignsubmission_.*")
# 397063-2557369 - Ana Lee - Sep 24, 2024 926 PM, and then " - out.txt" if it is not a directory.
_BRIGHTSPACE_PATTERN = re.compile(r"(?P<id>[0-9]+)-[0-9]+ - (?P<name>.+?) - (?P<time>.+?)( - .+)?")
_BRIGHTSPACE_DATE_FORMATS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")
_BRIGHTSPACE_TIME_FORMATS = ("%I:%M %p", "%H:%M")
# Lab 4_ana_attempt_2026-10-05-14-02-11_out.txt. The word "attempt" is localized.
_BLACKBOARD_PATTERN = re.compile(
    r"(?P<prefix>.+?_.+?_[^_]+)_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?P<file_name>\.txt|_.+)"
)
_GRADESCOPE_PATTERN = re.compile("(?P<name>submission_(?P<id>[0-9]+))")
# leeana_LATE_101_9001_out.txt, or anon_x7Kq2_9001_out.txt. The name and LATE are optional.
_CANVAS_PATTERN = re.compile(
    r"""(?:(?:LATE_)?(?P<anonymous_name>anon_[A-Za-z0-9]+)
    | (?:(?P<name>(?:(?!_[0-9]).)+?)_)??(?:(?i:late)_)?(?P<id>[0-9]+))
    _(?:[0-9]{3,}_.+|text\.html|link\.html)""",
    re.VERBOSE,
)
_NAME_PATTERNS = {
    Lms.MOODLE: _MOODLE_PATTERN,
    Lms.BRIGHTSPACE: _BRIGHTSPACE_PATTERN,
    Lms.BLACKBOARD: _BLACKBOARD_PATTERN,
    Lms.GRADESCOPE: _GRADESCOPE_PATTERN,
    Lms.CANVAS: _CANVAS_PATTERN,
}
_TIMESTAMP_PATTERN = re.compile(r"20[0-9]{2}[01][0-9][0-3][0-9]_[0-2][0-9]{3}(?:[0-9]{2})?_")


def detect_lms(file_names: Collection[str]) -> Lms | None:
    """Return the LMS whose naming matches at least half of the top-level `file_names`, if any."""
    # An export of PDFs has names such as 111.pdf, so only its index file identifies it.
    if INDEX_FILE_NAMES[Lms.GRADESCOPE] in file_names:
        return Lms.GRADESCOPE
    for lms in Lms:
        match_count = sum(parse_name(lms, name) is not None for name in file_names)
        if match_count and 2 * match_count >= len(file_names):
            return lms
    return None


def parse_name(lms: Lms, file_name: str) -> ParsedName | None:
    """Return what `file_name` encodes, or None if `lms` does not name files that way."""
    match = _NAME_PATTERNS[lms].fullmatch(file_name[:_MAX_NAME_LENGTH])
    if not match:
        return None
    if lms is Lms.BLACKBOARD:
        return _parse_blackboard_name(match)
    if lms is Lms.CANVAS:
        return _parse_canvas_name(match)
    attempt_time = _parse_brightspace_time(match["time"]) if lms is Lms.BRIGHTSPACE else None
    return ParsedName(StudentId(match["name"], match["id"] or ""), attempt_time)


def _parse_brightspace_time(text: str) -> datetime | None:
    """Parse a time such as "Sep 24, 2024 926 PM". Return None if it is in another locale."""
    # Restore the colon, without which strptime would read 126 as 12:06.
    text = re.sub(r":?([0-9]{2}(\s[AP]M)?)$", r":\1", text.replace(",", ""))
    for date_format, time_format in product(_BRIGHTSPACE_DATE_FORMATS, _BRIGHTSPACE_TIME_FORMATS):
        with suppress(ValueError):
            return datetime.strptime(text, f"{date_format} {time_format}")
    return None


def _parse_blackboard_name(match: re.Match[str]) -> ParsedName | None:
    """The student's name is the whole prefix, which `extract_blackboard_usernames` shortens."""
    try:
        attempt_time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    is_receipt = match["file_name"] == ".txt"
    return ParsedName(StudentId(match["prefix"]), attempt_time, is_lms_metadata=is_receipt)


def _parse_canvas_name(match: re.Match[str]) -> ParsedName | None:
    if match["anonymous_name"]:
        return ParsedName(StudentId(match["anonymous_name"]))
    # In out_20261005_140211_ben.txt, the numbers are a timestamp rather than ids.
    if _TIMESTAMP_PATTERN.match(match.string, match.start("id")):
        return None
    if match["name"] in (None, "LATE"):
        return ParsedName(StudentId(match["id"]))
    return ParsedName(StudentId(match["name"], match["id"]))


def extract_blackboard_usernames(prefixes: Collection[str]) -> dict[str, str]:
    """Map each ASSIGNMENT_USERNAME_attempt in `prefixes` to its username.

    Both names can contain underscores, so this removes the fields that all `prefixes` share.
    """
    split_prefixes = [prefix.split("_") for prefix in prefixes]
    last_fields = {fields[-1] for fields in split_prefixes}
    if len(last_fields) == 1:
        split_prefixes = [fields[:-1] for fields in split_prefixes]
    columns = zip(*(fields[:-1] for fields in split_prefixes), strict=False)
    shared_columns = list(takewhile(lambda column: len(set(column)) == 1, columns))
    usernames = ["_".join(fields[len(shared_columns) :]) for fields in split_prefixes]
    return dict(zip(prefixes, usernames, strict=True))
