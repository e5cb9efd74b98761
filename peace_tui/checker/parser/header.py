"""Parses the lines above the first trick, for which a format has no fields."""

import re

from peace_tui.checker.parser.lines import LineParser, MatchedLine
from peace_tui.checker.transcript import FIRST_TRICK_NUMBERS, Header, Transcript

HEADER_SCAN_CHARS = 60_000
"""The first trick must be within this many characters, so that other files are rejected quickly."""

_GAME_NAME_PATTERN = re.compile(r"\b(?:peace|war)\b", re.IGNORECASE)
_ACE_LOW_PATTERN = re.compile(r"\baces? (?:\w+ ){0,2}(?:low|lowest)\b|\blow aces?\b", re.IGNORECASE)
_BUILTIN_GREETING_PATTERN = re.compile(r"Let.s play some (?:Peace|War)!")
_BUILTIN_HAND_SIZE_PATTERN = re.compile(r"Each hand has (1[0-9]|2[0-6]|[1-9]) cards")
_BUILTIN_TIE_RULE_PATTERN = re.compile(r"Ties (?:are )?(void|carry): both cards")
_BUILTIN_DUEL_PATTERN = re.compile(
    r"""play\ some\ Duel | ^(?:Player|Dealer)\ (?:led|answered): | ^What\ do\ you\ (?:lead|answer)
    | "event":\ ?"turn" | "mode":\ ?"duel" """,
    re.MULTILINE | re.VERBOSE,
)
_TRICK_NUMBER_PATTERN = re.compile(
    r"\b(?:trick|round|turn|hand|battle)(?:\s+number|\s+no)?[\s#:.]{0,20}([0-9]{1,9})",
    re.IGNORECASE,
)
_DIGITS_PATTERN = re.compile("[0-9]+")


def is_duel(text: str) -> bool:
    return bool(_BUILTIN_DUEL_PATTERN.search(text, 0, HEADER_SCAN_CHARS))


def add_header(transcript: Transcript, text: str, line_parser: LineParser) -> None:
    """Set `transcript.header` and the first round's `has_start` from the start of `text`."""
    first_round = transcript.rounds[0]
    lines = text[: 2 * HEADER_SCAN_CHARS].split("\n")
    header_line_count = first_round.tricks[0].line - 1
    transcript.header = _parse_header("\n".join(lines[:header_line_count]))
    if first_round.first_trick_number is None:
        first_round.has_start = _has_start(lines, header_line_count, line_parser)
    else:
        is_first_trick = first_round.first_trick_number <= max(FIRST_TRICK_NUMBERS)
        first_round.has_start = is_first_trick or transcript.header.is_builtin


def _parse_header(text: str) -> Header:
    game_name = _GAME_NAME_PATTERN.search(text)
    hand_size = _BUILTIN_HAND_SIZE_PATTERN.search(text)
    tie_rule = _BUILTIN_TIE_RULE_PATTERN.search(text)
    return Header(
        game_name=game_name[0].lower() if game_name else None,
        is_builtin=bool(_BUILTIN_GREETING_PATTERN.search(text)),
        is_ace_low=bool(_ACE_LOW_PATTERN.search(text)),
        hand_size=int(hand_size[1]) if hand_size else None,
        tie_rule=tie_rule[1] if tie_rule else None,
    )


def _has_start(lines: list[str], header_line_count: int, line_parser: LineParser) -> bool:
    """Return whether the output starts at trick 1, or with a line that no later trick has."""
    numbers = _TRICK_NUMBER_PATTERN.findall("\n".join(lines[: header_line_count + 1]))
    if numbers:
        return int(numbers[-1]) in FIRST_TRICK_NUMBERS
    recurring_templates = {_remove_digits(line) for line in lines[header_line_count:]}
    for line in lines[:header_line_count]:
        if not line.strip() or _remove_digits(line) in recurring_templates:
            continue
        parsed_line = line_parser.parse_line(line)
        if not parsed_line or not (isinstance(parsed_line, MatchedLine) or parsed_line.has_card):
            return True
    return False


def _remove_digits(line: str) -> str:
    return _DIGITS_PATTERN.sub("", line).strip()
