"""Parsing of a game file's `key: value` lines, and heuristics that distinguish them from titles."""

import re
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from peace_tui.engine import Side
from peace_tui.errors import find_closest_match
from peace_tui.files.hands import tokenize_hand
from peace_tui.files.notation import CardToken
from peace_tui.options import OPTIONS

HAND_KEYS = [side.value for side in Side]
CARD_KEYS = [*HAND_KEYS, "plays"]
KEYS = [*OPTIONS, *CARD_KEYS]
# These are keys only with a valid value: "Level 3" and "Ace up the sleeve" are titles.
_AMBIGUOUS_KEYS = ("ace", "level", "plays", "ties")
_UNAMBIGUOUS_KEYS = [key for key in KEYS if key not in _AMBIGUOUS_KEYS]
# This many leading cards are enough to identify a value as a hand.
_LEADING_CARD_COUNT = 3
_SIMILARITY_CUTOFF = 0.7

_KEY_LINE_PATTERN = re.compile(
    r"""[-"' ]{0,3}(?P<key>[^\W\d][\w' -]{0,40})"? ?[:=] ?(?P<value>.*)"""
)
_PILE_REGEX = "(?:hand|deck|pile|card)s?"
_HEADING_PATTERN = re.compile(
    rf"""[-"' ]{{0,3}}(?:[a-z]{{1,12}}_)?
    (?: (?:player|joueur|p|{_PILE_REGEX})[ _-]?(?:(?P<first_player>1|one|a)|2|two|b)
        (?:'?s?[ _-]?{_PILE_REGEX})?
      | (?:(?P<player_word>player)|dealer)'?s?[ _-]?{_PILE_REGEX}
    )\b["']?(?:\ ?\([0-9]{{1,2}}\ cards\))?[-–>:=\ ]*(?P<value>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_SHORT_CARD_PATTERN = re.compile(r"[(\['\" ]*(10|[2-9tjqka])[cdhs]?\W*", re.IGNORECASE)
_RULE_SYNONYMS = {"burn": "down", "card": "down", "riffle": "riffles", "game": "mode"}
_FILLER_WORD_PATTERN = re.compile(
    r"\b(cards?|each|per|player|side|face|down|times|counts?|as|is|are|always)\b"
)
_NUMBER_WORD_PATTERN = re.compile(r"\b(no|none|zero|one|two|three|four|five|once|twice)\b")


class KeyLine(NamedTuple):
    key: str
    """The key as written in the file."""
    value: str

    @property
    def normalized_key(self) -> str:
        return _normalize_key(self.key)


def parse_key_line(line: str) -> KeyLine | None:
    """Return the key and value of `line`, or None if it has no key.

    The colon is optional after a known or slightly misspelled key.
    """
    match = _KEY_LINE_PATTERN.fullmatch(line)
    if match:
        return KeyLine(match["key"].strip(), match["value"])
    first_word, _, remainder = line.partition(" ")
    key_line = KeyLine(first_word, remainder.lstrip("-–> "))
    return key_line if _is_key_without_colon(key_line) else None


def _is_key_without_colon(key_line: KeyLine) -> bool:
    if key_line.normalized_key in _AMBIGUOUS_KEYS:
        return _is_valid_value(key_line.normalized_key, key_line.value)
    if key_line.normalized_key in OPTIONS and key_line.value and " " not in key_line.value:
        return True
    key = _find_similar_key(key_line.key[:40])  # The slice bounds the time and the cache's size.
    return key is not None and _is_valid_value(key, key_line.value)


def suggest_key(key_line: KeyLine) -> str | None:
    """Return the valid key that is most likely intended by the unknown key of `key_line`."""
    if _is_unambiguous_card_list(key_line.value):
        similar_key = find_closest_match(key_line.normalized_key, CARD_KEYS, _SIMILARITY_CUTOFF)
        return similar_key or find_closest_match(key_line.normalized_key, HAND_KEYS)
    if _is_valid_value("pickup", key_line.value):
        return "pickup"
    rule_names = _find_rule_names(key_line.key)
    if rule_names:
        return rule_names[0]
    return find_closest_match(key_line.normalized_key, KEYS)


def parse_heading(line: str) -> KeyLine | None:
    """Convert a heading such as `Player 2:` or `dealer_deck =` to a hand's key line, or None."""
    match = _HEADING_PATTERN.fullmatch(line)
    if not match:
        return None
    if match["first_player"] or match["player_word"]:
        return KeyLine(Side.PLAYER, match["value"])
    return KeyLine(Side.DEALER, match["value"])


def has_headings(lines: list[str]) -> bool:
    """Return whether headings introduce the hands. If not, "Player 1: Ana Lee" is a title."""
    heading_keys = set()
    has_cards = False
    for line, next_line in pairwise([*lines, ""]):
        key_line = parse_heading(line)
        if not key_line:
            continue
        heading_keys.add(key_line.normalized_key)
        if not has_cards and _parse_leading_cards(key_line.value or next_line):
            has_cards = True
    if not has_cards:
        return False
    missing_keys = set(HAND_KEYS)
    for line in lines:
        key_line = parse_key_line(line)
        if key_line:
            missing_keys.discard(key_line.normalized_key)
    return bool(missing_keys) and missing_keys <= heading_keys


def is_title(line: str, next_line: str) -> bool:
    """Return whether `line`, above the first key, is a title to skip and not a mistyped key."""
    key_line = parse_key_line(line)
    if not key_line:
        return not _is_unambiguous_card_list(line)
    key, value = key_line
    if key_line.normalized_key in _AMBIGUOUS_KEYS:
        if _is_valid_value(key_line.normalized_key, value or next_line):
            return False
    elif key_line.normalized_key in KEYS:
        return False
    if _is_unambiguous_card_list(value) or _is_rule_statement(key, value):
        return False
    return not _is_mistyped_key(key, value)


def _is_mistyped_key(key: str, value: str) -> bool:
    """Return True for `pikcup: shuffled` or `color: red`, and False for `Name: Ana Lee`."""
    if " " not in key:
        is_one_word = bool(value) and " " not in value
        return is_one_word or _find_similar_key(key) is not None
    if " " in value:
        return False
    return any(_find_similar_key(word) for word in [key, *key.split()])


def _is_rule_statement(key: str, value: str) -> bool:
    """Return whether `key` names a rule and `value` is a setting of it, as in `burn: 1 card`."""
    if "facedown" in _normalize_key(key) or _is_valid_value("pickup", value):
        return True
    if re.search("[0-9]", key):
        return False
    # A setting is short, so 200 characters are enough and bound the time.
    setting = _FILLER_WORD_PATTERN.sub("", value[:200].casefold())
    # Only the presence of a number matters, not its value.
    setting = _NUMBER_WORD_PATTERN.sub("1", setting).strip(" .,")
    for rule_name in _find_rule_names(key):
        if rule_name == "ace" and setting == "1":
            return True
        if _is_valid_value(rule_name, setting) or _is_valid_value(rule_name, value.rstrip(".")):
            return True
    return False


def _find_rule_names(key: str) -> list[str]:
    names = []
    for word in re.findall(r"[^\W_]+", key.casefold().replace("pick up", "pickup")):
        singular = word.removesuffix("s")
        normalized_key = _RULE_SYNONYMS.get(singular, singular)
        if normalized_key in OPTIONS:
            names.append(normalized_key)
    return names


def _normalize_key(key: str) -> str:
    return re.sub("[ _'-]", "", key.casefold())


def _is_valid_value(key: str, value: str) -> bool:
    if key in CARD_KEYS:
        return (
            _is_unambiguous_card_list(value)
            or len(_parse_leading_cards(value)) == _LEADING_CARD_COUNT
        )
    try:
        OPTIONS[key].parse(value)
    except ValueError:
        return False
    return True


def _parse_leading_cards(text: str) -> list[CardToken]:
    """Return the first `_LEADING_CARD_COUNT` tokens at most, or [] if any is not a card."""
    cards = []
    for token in islice(tokenize_hand(text), _LEADING_CARD_COUNT):
        if isinstance(token, str):
            return []
        cards.append(token)
    return cards


def _is_unambiguous_card_list(text: str) -> bool:
    """Return whether `text` starts with short-form cards. "Ace of Spades" may be a title."""
    cards = _parse_leading_cards(text)
    has_enough_cards = len(cards) > 1 or any(card.suit is not None for card in cards)
    return has_enough_cards and all(_SHORT_CARD_PATTERN.fullmatch(card.text) for card in cards)


@lru_cache(1024)
def _find_similar_key(word: str) -> str | None:
    # "Deal 3: aces" is a title, despite its similarity to "dealer".
    if re.fullmatch("deal[0-9]*", _normalize_key(word)):
        return None
    return find_closest_match(_normalize_key(word), _UNAMBIGUOUS_KEYS, _SIMILARITY_CUTOFF)
