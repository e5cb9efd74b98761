"""Collects a class's submitted files, and determines which student submitted each."""

from peace_tui.checker.submissions.archives import expand_archives
from peace_tui.checker.submissions.collection import collect_files, is_collection
from peace_tui.checker.submissions.roster import Roster, build_roster
from peace_tui.checker.submissions.submitted_file import (
    NoOutputError,
    SourceCodeError,
    SubmittedFile,
)

__all__ = [
    "NoOutputError",
    "Roster",
    "SourceCodeError",
    "SubmittedFile",
    "build_roster",
    "collect_files",
    "expand_archives",
    "is_collection",
]
