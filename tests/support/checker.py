"""Helpers that run the checker on text. An `InputError` always propagates to the test."""

import re
from functools import cache

from peace_tui.checker.parser import load_format, parse_format, parse_transcript
from peace_tui.checker.validation import Assignment, validate_transcript
from peace_tui.files.source import SourceFile
from peace_tui.options import OPTIONS
from tests.support import games

PEACE_TRANSCRIPT = games.format_transcript(games.PEACE_7)
WAR_TRANSCRIPT = games.format_transcript(games.WAR_7)


def make_source(content):
    data = content.encode() if isinstance(content, str) else content
    return SourceFile.decode("out.txt", data, allow_truncation=True)


@cache
def get_format(format_text):
    """Return the format in `format_text`, or `homework` if it is None."""
    if format_text is None:
        return load_format("homework")
    return parse_format(make_source(format_text))


def run_checker(content, format_text=None, deal=None, full_deck=False, **rules):
    options = {}
    for name, value in rules.items():
        if value is not None:
            options[name] = OPTIONS[name].parse(str(value))
    transcript = parse_transcript(make_source(content), get_format(format_text))
    return validate_transcript(transcript, Assignment(options, deal, full_deck))


def get_faults(content, format_text=None, **assignment):
    return [fault for _, fault in run_checker(content, format_text, **assignment).faults]


def get_fault_kinds(content, format_text=None, **assignment):
    return [fault.kind for fault in get_faults(content, format_text, **assignment)]


def get_findings(content, format_text=None, **assignment):
    """Return every fault and inconclusive check. There are none if the verdict is `right`."""
    result = run_checker(content, format_text, **assignment)
    return [*result.faults, *result.inconclusive_checks]


def get_first_inconclusive(content, format_text=None, **assignment):
    """Assert that the verdict is `unread`, and return the first unchecked line and its subject."""
    result = run_checker(content, format_text, **assignment)
    assert result.verdict == "unread", result.faults
    check = result.inconclusive_checks[0]
    return make_source(content).get_line(check.line), check.subject


def remove_trick(transcript, trick_number):
    paragraphs = transcript.split("\n\n")
    return "\n\n".join(paragraphs[:trick_number] + paragraphs[trick_number + 1 :])


def truncate_before_trick(transcript, trick_number):
    return transcript.partition(f"Trick number: {trick_number}\n")[0]


def remove_lines(transcript, regex):
    """Remove each line that starts with a match of `regex`."""
    return re.sub(rf"^(?:{regex}).*\n", "", transcript, flags=re.MULTILINE)
