"""Parses one line of output according to a format."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from peace_tui.checker.parser.output_format import OutputFormat
from peace_tui.checker.parser.patterns import (
    CARD_FIELDS,
    CARD_LIST_FIELD,
    MAX_CARD_LIST_LENGTH,
    Pattern,
    PatternMatch,
    build_names_regex,
)
from peace_tui.checker.transcript import Topic
from peace_tui.engine.cards import ACE, Card, Suit
from peace_tui.engine.sides import Side
from peace_tui.files import notation

MAX_LINE_LENGTH = 3000
"""Enough for both decks in words. A longer line is treated as unmatched."""
_MAX_CACHE_SIZE = 50_000

# Scan costs estimate parsing time deterministically. A file's maximum takes about two seconds.
MAX_SCAN_COST = 50_000_000
_COST_PER_LINE = 20
_COST_PER_VALUE = 15
_COST_PER_UNCACHED_LINE = 60
_COST_PER_PATTERN = 4
_COST_PER_CHAR = 2
_CARD_SEARCH_COST_PER_CHAR = 30
_SHORT_LINE_LENGTH = 120
_CARD_LIST_CHARS_PER_RESCAN = 6
"""A search for `{cards}` may rescan the run from each of its cards."""

_SIDES_BY_SUFFIX = {"1": Side.PLAYER, "2": Side.DEALER}
_TOPICS_BY_FIELD_STEM = {"count": Topic.COUNTS, "wins": Topic.WINS}
_FIELDS_WITHOUT_VALUES = {"side", CARD_LIST_FIELD}
_DIGIT_PATTERN = re.compile("[0-9]")
_LONG_NUMBER_PATTERN = re.compile("[0-9]{3,}")
_RANK_PATTERN = re.compile(notation.RANK_ONLY_REGEX, re.IGNORECASE)
_LIMIT_PATTERN = re.compile(
    r"\b(?:endless|infinite|loop|cycle|repeats|limit|max|maximum|forever|too (?:long|many)|cap"
    r"|stopping|stopped|time (?:is )?up|timeout|calling it|called off|first to|more cards wins)\b"
)
_QUIT_PATTERN = re.compile(r"\b(?:quit|gave up|gives up|surrender|forfeit|resign|exiting)")
_BUILTIN_LOOP_PATTERN = re.compile(r"An endless game: it repeats every ([0-9,]{0,8}[0-9]) trick")


class Play(NamedTuple):
    side: Side
    card: Card
    """A rank without a suit is stored as a club."""
    has_suit: bool
    is_ace_as_one: bool


type LineCount = tuple[Topic, Side | None, str, int]
"""The fields of a `Count`, except for its line number."""


class MatchedLine(NamedTuple):
    """The values in a line that matched a pattern with fields."""

    pattern_text: str
    leading_counts: list[LineCount]
    """The counts that precede the line's cards, and so describe the previous trick."""
    plays: list[Play]
    counts: list[LineCount]
    trick_number: int | None
    winner: Side | None
    champion: Side | None
    loser: Side | None
    is_tie: bool
    is_draw: bool
    has_number_outside_match: bool


class UnmatchedLine(NamedTuple):
    """The features of a line without field values. They can only prevent or excuse a verdict."""

    has_card: bool = False
    has_rank: bool = False
    has_name: bool = False
    has_name_and_number: bool = False
    has_number_outside_match: bool = False
    mentions_limit: bool = False
    mentions_quitting: bool = False
    mentions_shuffling: bool = False
    loop_period: int | None = None


type ParsedLine = MatchedLine | UnmatchedLine | None
_UNPARSABLE_LINE = UnmatchedLine(has_card=True)


class LineParser:
    """Parses the lines of one file, caching results because programs repeat their lines."""

    def __init__(self, output_format: OutputFormat) -> None:
        self._scan_cost = 0
        self._format = output_format
        self._line_cache: dict[str, ParsedLine] = {}
        self._features_cache: dict[tuple[str, bool], UnmatchedLine] = {}
        names = output_format.names.player + output_format.names.dealer
        names_regex = build_names_regex(names) if names else "(?!)"
        self._name_pattern = re.compile(rf"\b(?:{names_regex})\b", re.IGNORECASE)

    @property
    def is_over_budget(self) -> bool:
        """Whether the lines so far have cost so much that parsing must stop."""
        return self._scan_cost > MAX_SCAN_COST

    def parse_line(self, line: str) -> ParsedLine:
        """Return the line's values or features, or None if it has neither."""
        self._scan_cost += _COST_PER_LINE
        if line in self._line_cache:
            parsed_line = self._line_cache[line]
        else:
            parsed_line = self._parse_uncached(line)
            if len(self._line_cache) < _MAX_CACHE_SIZE:
                self._line_cache[line] = parsed_line
        if isinstance(parsed_line, MatchedLine):
            count_total = len(parsed_line.leading_counts) + len(parsed_line.counts)
            self._scan_cost += _COST_PER_VALUE * (1 + 2 * count_total)
        elif parsed_line:
            self._scan_cost += _COST_PER_VALUE
        return parsed_line

    def _parse_uncached(self, raw_line: str) -> ParsedLine:
        words = raw_line.split(maxsplit=MAX_LINE_LENGTH)
        line = " ".join(words)
        self._scan_cost += _COST_PER_UNCACHED_LINE + _COST_PER_CHAR * len(words)
        if len(line) > MAX_LINE_LENGTH:
            return _UNPARSABLE_LINE
        casefolded_line = line.casefold()
        for pattern in self._format.patterns:
            self._scan_cost += _COST_PER_PATTERN
            if not pattern.has_literals_in(casefolded_line):
                continue
            match = pattern.match(line)
            self._scan_cost += _estimate_search_cost(pattern, len(line), match is not None)
            if match:
                return self._parse_match(pattern, match, line)
            if self.is_over_budget:
                return _UNPARSABLE_LINE
        return self._get_features(line, is_harmless=False)

    def _parse_match(self, pattern: Pattern, match: PatternMatch, line: str) -> ParsedLine:
        field_texts, outside_text = match
        has_number = self._has_number(outside_text)
        if _FIELDS_WITHOUT_VALUES.issuperset(pattern.fields):
            features = self._get_features(line, is_harmless=True)
            if has_number:
                return (features or UnmatchedLine())._replace(has_number_outside_match=True)
            return features
        try:
            return self._convert_fields(pattern, field_texts, has_number)
        except KeyError, ValueError:  # case-insensitive matching accepts a few letters such as "ı"
            return _UNPARSABLE_LINE

    def _has_number(self, text: str) -> bool:
        """Return whether `text` has a digit, other than that of a name such as "Player 1"."""
        if not _DIGIT_PATTERN.search(text):
            return False
        return bool(_DIGIT_PATTERN.search(self._name_pattern.sub("", text)))

    def _convert_fields(
        self, pattern: Pattern, field_texts: dict[str, str], has_number_outside_match: bool
    ) -> MatchedLine:
        get_side = self._format.get_side
        winner = get_side(field_texts.get("winner"))
        named_side = get_side(field_texts.get("side"))
        plays: list[Play] = []
        leading_counts: list[LineCount] = []
        counts: list[LineCount] = []
        for field in pattern.fields:
            owner = _SIDES_BY_SUFFIX.get(field[-1], named_side)
            if field in CARD_FIELDS:
                if winner and field in ("winning-card", "losing-card"):
                    owner = winner if field == "winning-card" else winner.other
                if not plays:
                    leading_counts = counts
                    counts = []
                plays.append(_parse_play(owner, field_texts[field.replace("-", "_")]))
            elif field == "limbo":
                counts.append((Topic.LIMBO, None, pattern.text, int(field_texts[field])))
            elif topic := _TOPICS_BY_FIELD_STEM.get(field.rstrip("12")):
                counts.append((topic, owner, pattern.text, int(field_texts[field])))
        return MatchedLine(
            pattern.text,
            leading_counts,
            plays,
            counts,
            trick_number=int(field_texts["number"]) if "number" in field_texts else None,
            winner=winner,
            champion=get_side(field_texts.get("champion")),
            loser=get_side(field_texts.get("loser")),
            is_tie="tie" in pattern.fields,
            is_draw="draw" in pattern.fields,
            has_number_outside_match=has_number_outside_match,
        )

    def _get_features(self, line: str, is_harmless: bool) -> UnmatchedLine | None:
        """Return the features of `line`. A harmless line's cards and names are ignored."""
        loop_match = _BUILTIN_LOOP_PATTERN.match(line)
        if loop_match:
            period = int(loop_match[1].replace(",", ""))
            return UnmatchedLine(mentions_limit=True, loop_period=period)
        # Lines that differ only in a long number, such as a trick's, share a cache entry.
        key = (_LONG_NUMBER_PATTERN.sub("999", line), is_harmless)
        features = self._features_cache.get(key) or self._compute_features(*key)
        if len(self._features_cache) < _MAX_CACHE_SIZE:
            self._features_cache[key] = features
        return features if any(features) else None

    def _compute_features(self, line: str, is_harmless: bool) -> UnmatchedLine:
        self._scan_cost += _COST_PER_UNCACHED_LINE + _COST_PER_CHAR * len(line)
        lowercase_line = line.lower()
        features = UnmatchedLine(
            mentions_limit=bool(_LIMIT_PATTERN.search(lowercase_line)),
            mentions_quitting=bool(_QUIT_PATTERN.search(lowercase_line)),
            mentions_shuffling="shuffl" in lowercase_line,
        )
        if is_harmless:
            return features
        self._scan_cost += _CARD_SEARCH_COST_PER_CHAR * len(line)
        has_card = any(find_card_tokens(line))
        has_name = bool(self._name_pattern.search(line))
        return features._replace(
            has_card=has_card,
            has_rank=has_card or _has_rank(line),
            has_name=has_name,
            has_name_and_number=has_name and self._has_number(line),
        )


def _estimate_search_cost(pattern: Pattern, line_length: int, is_match: bool) -> int:
    cost = _COST_PER_UNCACHED_LINE + _COST_PER_CHAR * line_length
    # A successful search usually tries the card regex at few offsets, unless the line is long.
    if is_match and line_length < _SHORT_LINE_LENGTH:
        return cost
    if pattern.has_cards:
        cost += _CARD_SEARCH_COST_PER_CHAR * line_length * len(pattern.fields)
    if pattern.has_card_list and not is_match:
        cost *= 1 + min(MAX_CARD_LIST_LENGTH, line_length // _CARD_LIST_CHARS_PER_RESCAN)
    return cost


def find_card_tokens(text: str) -> Iterator[notation.CardToken]:
    """Yield the cards with a suit in `text`, except for the English word "as"."""
    for token in notation.find_cards(text):
        if token.text != "as":
            yield token


@lru_cache(_MAX_CACHE_SIZE)
def _parse_play(side: Side, text: str) -> Play:
    token = notation.parse_card(text)
    if token is None:
        raise ValueError(f"{text!r} is not a card")
    is_ace_as_one = token.rank == 1
    rank = ACE if is_ace_as_one else token.rank
    suit = Suit.CLUBS if token.suit is None else token.suit
    return Play(side, Card(rank, suit), token.suit is not None, is_ace_as_one)


def _has_rank(line: str) -> bool:
    """Return whether `line` has a rank. A single number is more likely a trick's number."""
    ranks = [match[0] for match in _RANK_PATTERN.finditer(line) if match[0] != "a"]
    return len(ranks) > 1 or any(rank.isalpha() for rank in ranks)
