"""Parsing of the card notations used in game files and transcripts."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from peace_tui.engine import Suit
from peace_tui.engine.cards import ACE, FACES

_RANK_NAMES = "two three four five six seven eight nine ten jack queen king ace"
_RANKS_BY_WORD = {name: rank for rank, name in enumerate(_RANK_NAMES.split(), 2)} | {"deuce": 2}
_RANKS_BY_NAME = (
    {face.lower(): rank for rank, face in enumerate(FACES, 2)} | {"t": 10} | _RANKS_BY_WORD
)
# A DOS console displays these control characters as suit symbols.
_PIPS_BY_SUIT = {
    Suit.CLUBS: "♣♧\x05",
    Suit.DIAMONDS: "♦♢\x04",
    Suit.HEARTS: "♥♡❤\x03",
    Suit.SPADES: "♠♤\x06",
}


def _build_suits_by_symbol() -> dict[str, Suit]:
    suits = {}
    for suit, pips in _PIPS_BY_SUIT.items():
        letter = suit.name[0].lower()
        for symbol in pips + letter:
            suits[symbol] = suit
    return suits


def _build_cards_by_glyph() -> dict[str, tuple[int, Suit]]:
    """Map Unicode's card glyphs, which have 16 code points per suit and a knight after the jack."""
    first_code_point = 0x1F0A1  # the ace of spades
    ranks = [ACE, *range(2, 12), None, 12, 13]
    cards = {}
    for row, suit in enumerate(reversed(Suit)):
        for column, rank in enumerate(ranks):
            if rank:
                cards[chr(first_code_point + 16 * row + column)] = (rank, suit)
    return cards


_SUITS_BY_SYMBOL = _build_suits_by_symbol()
_CARDS_BY_GLYPH = _build_cards_by_glyph()

# Regex fragments, from which `_NOTATION_REGEXES` is built.
_NUMBER = "1[0-4]|0?[1-9]"
_FACE = f"(?:{_NUMBER}|[tjqka])"
_RANK = f"(?:{'|'.join(_RANKS_BY_WORD)}|{_FACE})"
_PIP = f"[{''.join(_PIPS_BY_SUIT.values())}]"
_SUIT_SYMBOL = f"(?:[cdhs]|{_PIP})"
_SUIT_WORD = "(?:club|diamond|heart|spade)s?"
_SUIT = f"(?:{_SUIT_WORD}|{_SUIT_SYMBOL})"
_CAPITAL_FACE = "(?-i:10|[2-9TJQKA])"
_CAPITAL_SUIT = "(?-i:[CDHS])"
_CAMEL_CASE_BOUNDARY = "(?-i:(?<=[a-z])(?=[A-Z]))"
_WORD_START = r"(?<![^\W_])"
_WORD_END = r"(?![^\W_])"
_FIELD_LABEL = r"""(?:["']?[a-z_]{1,12}["']? ?[:=] ?)?"""
# A printed card object may have one extra field, such as `score: 12`.
_EXTRA_FIELD = r"""["']?[a-z_]{1,12}["']? ?[:=] ?[0-9]{1,2}"""
_OPENING_BRACKET = rf"""[(\[{{<] ?(?:{_EXTRA_FIELD}, ?)??{_FIELD_LABEL}["']?"""
_CLOSING_BRACKET = rf"""["']?(?:, ?{_EXTRA_FIELD})? ?[)\]}}>]"""
_SEPARATOR = rf"""["']? ?[, ] ?{_FIELD_LABEL}["']?"""


class CardNotation(Enum):
    """A way of writing a card. A file rarely uses more than one."""

    PAIR = auto()
    RANK_FIRST = auto()
    SUIT_FIRST = auto()
    PICTURE = auto()
    RANK_ONLY = auto()


# Each regex has two groups: the rank and the suit, in either order.
_NOTATION_REGEXES = [
    (CardNotation.PAIR, f"{_OPENING_BRACKET}({_RANK}){_SEPARATOR}({_SUIT}){_CLOSING_BRACKET}"),
    (CardNotation.PAIR, f"{_OPENING_BRACKET}({_SUIT}){_SEPARATOR}({_RANK}){_CLOSING_BRACKET}"),
    (
        CardNotation.PAIR,
        f"{_WORD_START}(?:rank|face|value) ?[:=] ?({_RANK}),? suit ?[:=] ?({_SUIT}){_WORD_END}",
    ),
    (
        CardNotation.PAIR,
        f"{_WORD_START}suit ?[:=] ?({_SUIT}),? (?:rank|face|value) ?[:=] ?({_RANK}){_WORD_END}",
    ),
    (CardNotation.RANK_FIRST, rf"{_WORD_START}({_RANK}) ?[(\[]({_SUIT})[)\]]"),
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_RANK})[ _-]?of[ _-]?({_SUIT}){_WORD_END}"),
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_RANK})(?: - |[-_:/ ])?({_SUIT_WORD}){_WORD_END}"),
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_RANK})[-_:/]?({_PIP})"),
    # A suit letter needs a one-symbol rank or a separator, or "aces" and "height" would match.
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_FACE})([cdhs]){_WORD_END}"),
    (
        CardNotation.RANK_FIRST,
        f"{_WORD_START}({_RANK})(?:[-_:/]|{_CAMEL_CASE_BOUNDARY})([cdhs]){_WORD_END}",
    ),
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_RANK}) ({_PIP})(?!{_RANK}{_WORD_END})"),
    (CardNotation.SUIT_FIRST, f"({_PIP})[-_:/ ]?({_RANK})(?![^\\W_]|{_PIP} )"),
    (
        CardNotation.SUIT_FIRST,
        f"{_WORD_START}({_SUIT_WORD})(?: - | of |[-_:/ ])?({_RANK}){_WORD_END}",
    ),
    (
        CardNotation.SUIT_FIRST,
        f"{_WORD_START}([cdhs])(?:[-_:/]|(?={_FACE}{_WORD_END}))({_RANK}){_WORD_END}",
    ),
    (CardNotation.RANK_FIRST, f"{_WORD_START}({_CAPITAL_FACE}) ({_CAPITAL_SUIT})(?![\\w':-])"),
    (CardNotation.SUIT_FIRST, f"{_WORD_START}({_CAPITAL_SUIT}) ({_CAPITAL_FACE}){_WORD_END}"),
    (CardNotation.PICTURE, f"([{''.join(_CARDS_BY_GLYPH)}])()"),
    (CardNotation.RANK_ONLY, f"{_WORD_START}({_RANK})(){_WORD_END}"),
]
_REGEX_FLAGS = re.IGNORECASE
_CARD_PATTERN = re.compile("|".join(pattern for _, pattern in _NOTATION_REGEXES), _REGEX_FLAGS)
_CARD_START_LOOKAHEAD = rf"(?={_WORD_START}\w|[(\[{{<{''.join(_CARDS_BY_GLYPH)}]|{_PIP})"
"""An optimization that skips offsets at which no card can start."""
SUITED_CARD_REGEX = (
    f"{_CARD_START_LOOKAHEAD}(?:{'|'.join(pattern for _, pattern in _NOTATION_REGEXES[:-1])})"
)
"""For embedding in case-insensitive patterns. Pass the matched text to `parse_card`."""
RANK_ONLY_REGEX = _NOTATION_REGEXES[-1][1]
_SUITED_CARD_PATTERN = re.compile(SUITED_CARD_REGEX, _REGEX_FLAGS)
_WORD_PATTERN = re.compile(r"""[^\s,;|\[\](){}'"]+""")
_MAX_PACKED_CARD_COUNT = 1000
_PACKED_CARD_PATTERNS = {
    CardNotation.RANK_FIRST: re.compile(f"({_FACE})({_SUIT_SYMBOL})", _REGEX_FLAGS),
    CardNotation.SUIT_FIRST: re.compile(f"({_SUIT_SYMBOL})({_FACE})", _REGEX_FLAGS),
}


class CardToken(NamedTuple):
    """A span of text that names a card, or only a rank if `suit` is None.

    Ranks 11 to 14 are jack to ace. `1` keeps rank 1, since only the caller knows whether that
    ace is high or low.
    """

    start: int
    text: str
    rank: int
    suit: Suit | None
    notation: CardNotation

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_cards(text: str) -> Iterator[CardToken]:
    """Yield the cards with a suit in free text. Words such as "as" also match."""
    for match in _SUITED_CARD_PATTERN.finditer(text):
        card = _convert_match_to_token(match)
        if card:
            yield card


def parse_card(text: str) -> CardToken | None:
    """Return the card or rank that all of `text` names, or None."""
    match = _CARD_PATTERN.fullmatch(text)
    return _convert_match_to_token(match) if match else None


def tokenize_card_list(text: str) -> Iterator[CardToken | str]:
    """Yield a token for each card in `text`, and a plain string for each other word."""
    offset = 0
    while True:
        word_match = _WORD_PATTERN.search(text, offset)
        if not word_match:
            return
        card = _match_card_at_word(word_match, min_offset=offset)
        if card and (card.end >= word_match.end() or card.notation is CardNotation.PICTURE):
            yield card
            offset = card.end
            continue
        packed_cards = _parse_packed_cards(word_match)
        if packed_cards:
            yield from packed_cards
        else:
            yield word_match[0]
        offset = word_match.end()


def _match_card_at_word(word_match: re.Match[str], min_offset: int) -> CardToken | None:
    # A PAIR begins at its opening bracket, up to three characters before its first word.
    first_offset = max(min_offset, word_match.start() - 3)
    for start in range(first_offset, word_match.start() + 1):
        match = _CARD_PATTERN.match(word_match.string, start)
        if match:
            return _convert_match_to_token(match)
    return None


def _convert_match_to_token(match: re.Match[str]) -> CardToken | None:
    # Each regex has two groups, so the last matched group identifies the regex.
    last_group = match.lastindex or 0
    notation, _ = _NOTATION_REGEXES[last_group // 2 - 1]
    return _make_token(match.start(), match[0], match[last_group - 1], match[last_group], notation)


def _make_token(
    start: int, text: str, first_group: str, second_group: str, notation: CardNotation
) -> CardToken | None:
    if notation is CardNotation.PICTURE:
        return CardToken(start, text, *_CARDS_BY_GLYPH[first_group], notation)
    # Case-insensitive matching also accepts a few non-ASCII letters, such as "ſ".
    if any(char.isalpha() and not char.isascii() for char in first_group + second_group):
        return None
    rank_text = first_group.lower()
    suit_text = second_group.lower()
    if rank_text not in _RANKS_BY_NAME and not rank_text.isdigit():
        rank_text, suit_text = suit_text, rank_text
    rank = int(rank_text) if rank_text.isdigit() else _RANKS_BY_NAME[rank_text]
    return CardToken(start, text, rank, _SUITS_BY_SYMBOL.get(suit_text[:1]), notation)


def _parse_packed_cards(word_match: re.Match[str]) -> list[CardToken]:
    """Split a word such as `AsKd` into cards. Return an empty list unless all of it is cards."""
    for notation, pattern in _PACKED_CARD_PATTERNS.items():
        cards: list[CardToken] = []
        offset = word_match.start()
        while len(cards) < _MAX_PACKED_CARD_COUNT:
            match = pattern.match(word_match.string, offset, word_match.end())
            if not match:
                break
            card = _make_token(offset, match[0], match[1], match[2], notation)
            if not card:
                break
            cards.append(card)
            offset = card.end
        if offset == word_match.end():
            return cards
    return []
