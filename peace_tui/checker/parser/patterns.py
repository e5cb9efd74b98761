"""Compiles one line of a format into regexes, and matches lines of output against it."""

import re
from functools import cached_property

from peace_tui.errors import quote_truncated
from peace_tui.files import notation

MAX_PATTERN_LENGTH = 200
MAX_CARD_LIST_LENGTH = 104
"""Two decks."""
CARD_FIELDS = ("card1", "card2", "card", "winning-card", "losing-card")
CARD_LIST_FIELD = "cards"
NAME_FIELDS = ("side", "winner", "champion", "loser")
NUMBER_FIELDS = ("count1", "count2", "count", "wins1", "wins2", "wins", "limbo", "number")
MARKER_FIELDS = ("tie", "draw")
FIELD_PATTERN = re.compile(r"\{([^{}]*)\}")

_OPTIONAL_PREFIX = "? "
_GAP_PATTERN = re.compile(r"\{(?:\.\.\.|…)\}")
_TOKEN_PATTERN = re.compile(r"\{[^{}]*\}|[^\W\d_]+|[0-9]+|\S")
# An integer that is not the tail of "1,000". A hyphen is a minus sign, except as in "3-2".
_NUMBER_REGEX = (
    r"(?<![0-9])(?<![0-9][.,](?=[0-9]{3}))(?:(?<![\w)])(?<![0-9] )-)?[0-9]{1,9}(?![0-9])"
)
# The "three" of "three cards" and the "a" of "a card" are not ranks.
_RANK_REGEX = rf"{notation.RANK_ONLY_REGEX}(?! (?:cards?|face|more)\b)"
_CARD_SEPARATOR_REGEX = r"""[ ,;|'"\[\]()]{0,6}?"""

type PatternMatch = tuple[dict[str, str], str]
"""The text of each field, and the text of the line before and after the match."""


class Pattern:
    """One pattern of a format.

    The segments between `{...}` gaps are searched for one after another, and each field
    matches a bounded number of characters, so matching time is linear in the line's length.
    """

    def __init__(self, line: str, side_names: list[str]) -> None:
        self.is_optional = line.startswith(_OPTIONAL_PREFIX)
        self.text = line.removeprefix(_OPTIONAL_PREFIX)
        self.quoted_text = quote_truncated(self.text, MAX_PATTERN_LENGTH)
        field_names = FIELD_PATTERN.findall(_GAP_PATTERN.sub("", self.text))
        self.fields = [name.strip().lower() for name in field_names]
        self.has_card_list = CARD_LIST_FIELD in self.fields
        self.has_cards = self.has_card_list or any(name in CARD_FIELDS for name in self.fields)
        self._side_names = side_names
        tokens = _TOKEN_PATTERN.findall(FIELD_PATTERN.sub(" ", self.text))
        literals = {token.casefold() for token in tokens} - {"'"}
        self._literals = sorted(literals, key=len, reverse=True)

    def has_literals_in(self, casefolded_line: str) -> bool:
        """Return whether a line has all the pattern's literal words, which a match requires."""
        for literal in self._literals:  # noqa: SIM110 - `all` takes three times as long
            if literal not in casefolded_line:
                return False
        return True

    def match(self, line: str) -> PatternMatch | None:
        """Search `line`, which must have its whitespace collapsed."""
        # Cards with suits are tried first, so that a trick's number is not parsed as a rank.
        match = _search_segments(self._suited_segments, line)
        if match is None and self.has_cards:
            return _search_segments(self._unsuited_segments, line)
        return match

    @cached_property
    def _suited_segments(self) -> list[re.Pattern[str]]:
        return self._compile_segments(notation.SUITED_CARD_REGEX)

    @cached_property
    def _unsuited_segments(self) -> list[re.Pattern[str]]:
        return self._compile_segments(f"{notation.SUITED_CARD_REGEX}|{_RANK_REGEX}")

    def _compile_segments(self, card_regex: str) -> list[re.Pattern[str]]:
        segments = []
        for segment in _GAP_PATTERN.split(self.text):
            tokens = _TOKEN_PATTERN.finditer(segment)
            regexes = [self._build_token_regex(token, card_regex) for token in tokens]
            segments.append(re.compile(" ?".join(filter(None, regexes)), re.IGNORECASE))
        return segments

    def _build_token_regex(self, token: re.Match[str], card_regex: str) -> str:
        if token[0] == "'":
            return "'?"  # a curly apostrophe is lost from a file that is saved as Windows-1252
        if not FIELD_PATTERN.fullmatch(token[0]):
            return re.escape(token[0])
        field = token[0][1:-1].strip().lower()
        group_name = field.replace("-", "_")
        if field in CARD_FIELDS:
            return f"(?-i:an? |the )?(?P<{group_name}>{card_regex})"
        if field == CARD_LIST_FIELD:
            # The atomic group and possessive quantifier prevent backtracking.
            item_regex = f"(?>{_CARD_SEPARATOR_REGEX}(?:{card_regex}))"
            return f"{item_regex}{{2,{MAX_CARD_LIST_LENGTH}}}+{_CARD_SEPARATOR_REGEX}"
        if field in NUMBER_FIELDS:
            return f"(?P<{group_name}>{_NUMBER_REGEX})"
        if field in MARKER_FIELDS:
            return ""
        # A name is a whole word, unless the pattern joins it to one, as in `Player{side}`.
        previous_char = token.string[: token.start()][-1:]
        next_char = token.string[token.end() :][:1]
        word_start = "" if previous_char.isalnum() else r"(?<![^\W_])"
        word_end = "" if next_char.isalnum() else r"(?![^\W_])"
        return f"{word_start}(?P<{group_name}>{build_names_regex(self._side_names)}){word_end}"


def _search_segments(segments: list[re.Pattern[str]], line: str) -> PatternMatch | None:
    field_texts: dict[str, str] = {}
    prefix = None
    offset = 0
    for segment in segments:
        match = segment.search(line, offset)
        if not match:
            return None
        if prefix is None:
            prefix = line[: match.start()]
        field_texts |= match.groupdict()
        offset = match.end()
    # The last segment is empty if the pattern ends in a gap, which takes the rest of the line.
    suffix = line[offset:] if segments[-1].pattern else ""
    return field_texts, f"{prefix} {suffix}"


def build_names_regex(names: list[str]) -> str:
    """Return a regex that matches any of `names`, with or without its spaces."""
    alternatives = []
    for name in sorted(names, key=len, reverse=True):
        alternatives.append(" ?".join(map(re.escape, _TOKEN_PATTERN.findall(name))))
    return "|".join(alternatives)
