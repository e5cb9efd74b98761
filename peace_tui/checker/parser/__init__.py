"""Parses a program's output into a `Transcript`, according to an `OutputFormat`."""

import re

from peace_tui.checker.parser import header
from peace_tui.checker.parser.builder import TranscriptBuilder
from peace_tui.checker.parser.format_draft import draft_format
from peace_tui.checker.parser.lines import LineParser, MatchedLine, find_card_tokens
from peace_tui.checker.parser.output_format import (
    DEFAULT_FORMAT_NAME,
    OutputFormat,
    load_format,
    parse_format,
)
from peace_tui.checker.parser.stack_trace import strip_stack_trace
from peace_tui.checker.transcript import Topic, Transcript
from peace_tui.errors import InputError
from peace_tui.files.source import SourceFile

__all__ = [
    "DEFAULT_FORMAT_NAME",
    "OutputFormat",
    "draft_format",
    "has_many_cards",
    "load_format",
    "parse_format",
    "parse_transcript",
]

MAX_TRICK_COUNT = 140_000
"""Bounds memory and validation time. 10 MB of `peace text` has up to 130,000 tricks."""
_MIN_GAME_CARD_COUNT = 10
_LINE_PATTERN = re.compile("^.*", re.MULTILINE)


def parse_transcript(source: SourceFile, output_format: OutputFormat) -> Transcript:
    """Parse `source` up to its first stack trace, or as far as the resource limits allow.

    Raises InputError if it has neither a trick in `output_format` nor a stack trace.
    """
    if header.is_duel(source.normalized_text):
        raise source.make_error("this is a transcript of Duel; only Peace and War can be checked")
    text, crash = strip_stack_trace(source.normalized_text)
    line_parser = LineParser(output_format)
    builder = TranscriptBuilder(output_format)
    truncation_reason = "the file is over 10 MB" if source.is_truncated else None
    for line_number, line in enumerate(_LINE_PATTERN.finditer(text), 1):
        parsed_line = line_parser.parse_line(line[0])
        if isinstance(parsed_line, MatchedLine):
            builder.add_matched_line(parsed_line, line_number)
        elif parsed_line:
            builder.add_unmatched_line(parsed_line, line_number)
        if not builder.has_trick and line.end() > header.HEADER_SCAN_CHARS:
            break
        if line_parser.is_over_budget or builder.trick_count > MAX_TRICK_COUNT:
            truncation_reason = f"the file is too long to parse beyond line {line_number:,}"
            break
    if not builder.has_trick:
        if crash:
            return Transcript(builder.coverage, crash=crash)
        raise _make_no_trick_error(source, output_format)

    transcript = builder.build()
    transcript.crash = crash
    transcript.truncation_reason = truncation_reason
    transcript.rounds[-1].is_truncated = bool(crash or truncation_reason)
    header.add_header(transcript, text, line_parser)
    return transcript


def _make_no_trick_error(source: SourceFile, output_format: OutputFormat) -> InputError:
    patterns = output_format.first_pattern_by_topic
    pattern = patterns.get(Topic.CARDS) or patterns[Topic.COUNTS]
    return source.make_error(
        f"no trick matches the format's pattern {pattern.quoted_text}"
        "; for other wording, draft a format with 'peace check --shapes FILE' and give --format"
    )


def has_many_cards(source: SourceFile) -> bool:
    """Return whether `source` starts with enough distinct cards to be a game, in any wording."""
    tokens = find_card_tokens(source.normalized_text[: header.HEADER_SCAN_CHARS])
    return len({(token.rank, token.suit) for token in tokens}) >= _MIN_GAME_CARD_COUNT
