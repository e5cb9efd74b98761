"""Parses and validates a format file: the sides' names, and a list of patterns."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

from peace_tui.checker.parser.patterns import (
    CARD_FIELDS,
    CARD_LIST_FIELD,
    FIELD_PATTERN,
    MARKER_FIELDS,
    MAX_PATTERN_LENGTH,
    NAME_FIELDS,
    NUMBER_FIELDS,
    Pattern,
)
from peace_tui.checker.transcript import Topic
from peace_tui.engine.sides import Pair, Side
from peace_tui.errors import find_closest_match, quote_truncated
from peace_tui.files.source import SourceFile

DEFAULT_FORMAT_NAME = "homework"
MAX_PATTERN_COUNT = 40
PLACEHOLDER_NAMES = Pair("<player's name>", "<dealer's name>")
"""A draft has these, and is rejected until they are replaced."""

_ALL_FIELDS = (*CARD_FIELDS, CARD_LIST_FIELD, *NAME_FIELDS, *NUMBER_FIELDS, *MARKER_FIELDS)
_OWNER_FIELDS = {
    "card": "side",
    "count": "side",
    "wins": "side",
    "winning-card": "winner",
    "losing-card": "winner",
}
_CONTRADICTORY_FIELDS = (("tie", "winner"), ("draw", "champion"))
_FIELDS_BY_TOPIC = {
    Topic.CARDS: CARD_FIELDS,
    Topic.WINNERS: ("winner",),
    Topic.COUNTS: ("count1", "count2", "count"),
    Topic.WINS: ("wins1", "wins2", "wins"),
    Topic.LIMBO: ("limbo",),
    Topic.NUMBERS: ("number",),
    Topic.CHAMPION: ("champion", "loser"),
    Topic.DRAW: ("draw",),
}
_SIDES_LINE_PATTERN = re.compile(r"sides ?:(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class OutputFormat:
    names: Pair[list[str]]
    """Each side's spellings. Both lists are empty if the format has no `sides:` line."""
    patterns: list[Pattern]

    def get_side(self, name: str | None) -> Side | None:
        """Return the side called `name`, if one is given. Raises KeyError for an unknown name."""
        return self._sides_by_name[_normalize_name(name)] if name else None

    @cached_property
    def _sides_by_name(self) -> dict[str, Side]:
        return {_normalize_name(name): side for side in Side for name in self.names.of(side)}

    @cached_property
    def first_pattern_by_topic(self) -> dict[Topic, Pattern]:
        """The first pattern for each covered topic. It is optional only if all of them are."""
        patterns: dict[Topic, Pattern] = {}
        for pattern in sorted(self.patterns, key=lambda pattern: pattern.is_optional):
            for topic, fields in _FIELDS_BY_TOPIC.items():
                if any(field in fields for field in pattern.fields):
                    patterns.setdefault(topic, pattern)
        return patterns


def _normalize_name(name: str) -> str:
    return name.replace(" ", "").casefold()


def load_format(name: str) -> OutputFormat:
    """Return the built-in format if `name` is `homework`, otherwise the format at that path."""
    if name != DEFAULT_FORMAT_NAME:
        return parse_format(SourceFile.read(name))
    text = files(__package__).joinpath(f"{name}.format").read_text("utf-8")
    return parse_format(SourceFile(name, text))


def parse_format(source: SourceFile) -> OutputFormat:
    """Parse a format file. Raises InputError, with the line number, if it is invalid."""
    names = Pair[list[str]]([], [])
    pattern_lines: dict[int, str] = {}
    for line_number, line in source.iter_lines():
        if line.startswith("#"):
            continue
        if len(line) > MAX_PATTERN_LENGTH:
            message = f"a line may have {MAX_PATTERN_LENGTH} characters at most, got {len(line)}"
            raise source.make_error(message, line_number)
        sides_match = _SIDES_LINE_PATTERN.fullmatch(line)
        if sides_match and names.player:
            raise source.make_error("the sides are named twice", line_number)
        if sides_match:
            names = _parse_side_names(sides_match[1], source, line_number)
        elif len(pattern_lines) == MAX_PATTERN_COUNT:
            message = f"a format may have {MAX_PATTERN_COUNT} patterns at most"
            raise source.make_error(message, line_number)
        else:
            pattern_lines[line_number] = line
    patterns = []
    for line_number, line in pattern_lines.items():
        pattern = Pattern(line, names.player + names.dealer)
        error_message = _find_pattern_error(pattern, has_names=bool(names.player))
        if error_message:
            raise source.make_error(error_message, line_number)
        patterns.append(pattern)
    _require_both_sides(patterns, source)
    return OutputFormat(names, patterns)


def _parse_side_names(text: str, source: SourceFile, line_number: int) -> Pair[list[str]]:
    if any(placeholder in text for placeholder in PLACEHOLDER_NAMES):
        message = "this format is an unedited draft; name its sides, as in 'sides: Ana / Ben'"
        raise source.make_error(f"{message}, and add its fields", line_number)
    name_lists = []
    for spellings in text.split("/"):
        name_lists.append([name.strip() for name in spellings.split("|")])
    if len(name_lists) != len(Side) or not all(name_lists[0] + name_lists[1]):
        message = "name the player and then the dealer, as in 'sides: Ana / Ben'"
        raise source.make_error(message, line_number)
    names = Pair(*name_lists)
    dealer_names = set(map(_normalize_name, names.dealer))
    for name in names.player:
        if _normalize_name(name) in dealer_names:
            raise source.make_error(f"{quote_truncated(name)} names both sides", line_number)
    return names


def _find_pattern_error(pattern: Pattern, has_names: bool) -> str | None:
    fields = pattern.fields
    literal_text = FIELD_PATTERN.sub("", pattern.text)
    if "{" in literal_text or "}" in literal_text:
        return "a brace is unmatched; write {...} for any text, including braces"
    for field in fields:
        if field not in _ALL_FIELDS:
            closest_field = find_closest_match(field, _ALL_FIELDS)
            quoted_field = quote_truncated(f"{{{field}}}")
            return f"there is no field {quoted_field}; the nearest is {{{closest_field}}}"
        if fields.count(field) > 1 and field != CARD_LIST_FIELD:
            return f"{{{field}}} appears twice; a pattern may have each field once"
        if field in _OWNER_FIELDS and _OWNER_FIELDS[field] not in fields:
            return f"{{{field}}} needs {{{_OWNER_FIELDS[field]}}} in its pattern, as its owner"
        if field in NAME_FIELDS and not has_names:
            return f"{{{field}}} needs the sides' names, in a line such as 'sides: Ana / Ben'"
    for first_field, second_field in _CONTRADICTORY_FIELDS:
        if first_field in fields and second_field in fields:
            return f"{{{first_field}}} and {{{second_field}}} cannot both be true of a line"
    if not literal_text.strip() and set(fields) <= set(MARKER_FIELDS):
        return "this pattern would match every line; add some words to it"
    return None


def _require_both_sides(patterns: list[Pattern], source: SourceFile) -> None:
    fields = {field for pattern in patterns for field in pattern.fields}
    if fields.isdisjoint(CARD_FIELDS):
        sufficient_sets = [{"count"}, {"count1", "count2"}]
    else:
        sufficient_sets = [{"card"}, {"card1", "card2"}, {"winning-card", "losing-card"}]
    if not any(field_set <= fields for field_set in sufficient_sets):
        raise source.make_error(
            "its patterns must give both sides' cards, as '{side} plays {card}' does, "
            "or else both counts"
        )
