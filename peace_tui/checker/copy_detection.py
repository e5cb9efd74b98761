"""Detects correct games that were copied instead of played by the student's program."""

import re
from functools import cache

from peace_tui.checker.transcript import Transcript
from peace_tui.engine import Card, Mode, Pair
from peace_tui.engine.deck import deal_hands
from peace_tui.engine.games.position import Hands
from peace_tui.formatting.narration import FULL_HAND_SIZE

SAMPLE_RUN_FINGERPRINT = "2d27e04c61d4611f284519badf3ebb22d8e2c9da27a2dd58632ac65cf6686745"
"""Identifies the sample run of the original exercise, whose text this project cannot include."""
KNOWN_SEED_COUNT = 10_000
"""Covers the seeds that people type. Dealing every seed of `peace text` would take minutes."""

_MIN_MATCHING_TRICKS = 3
"""A random deal matches a known seed in this many tricks with a probability of about 1e-6."""
_SIDE_REGEX = "(?:Player|Dealer)"
_BUILTIN_LINE_PATTERN = re.compile(
    rf"""Let's\ play\ some\ (?:Peace|War)! | Aces\ are\ low\. | Ties\ (?:are\ void|carry):\ .*
    | Each\ hand\ has\ \d+\ cards\. | Trick\ number:\ \d+ | {_SIDE_REGEX}\ played:\ \w+
    | {_SIDE_REGEX}'s\ card\ wins\. | (?:War!|Tie\.)\ There\ are\ \d+\ cards\ in\ limbo\.
    | Tie\.\ Both\ cards\ leave\ the\ game\. | Player\ has\ \d+\ cards?,\ dealer\ has\ \d+\.
    | Game\ is\ over,\ let's\ tally\ who\ won\.
    | (?:{_SIDE_REGEX}'s\ (?:win\ pile|deck)|Limbo)\ has\ \d+\ cards?\.
    | The\ \d+\ cards\ left\ in\ limbo\ count\ for\ nobody\.
    | (?:You|The\ dealer|Both\ sides|Both)\ ran\ out\ of\ cards.* | An\ endless\ game:\ .*
    | Stopped\ at\ the\ limit\ .* | You\ win! | Dealer\ wins! | It's\ a\ tie!
    | Play\ another\ round\?\ \(y/n\)(?:\ [yn])? | [yn]?""",
    re.VERBOSE,
)


def is_builtin_output(text: str, transcript: Transcript) -> bool:
    """Return whether `text` has only the lines of `peace text`, and the deal of a known seed."""
    if not transcript.header.is_builtin or not _has_known_deal(transcript):
        return False
    return all(_BUILTIN_LINE_PATTERN.fullmatch(line.strip()) for line in set(text.split("\n")))


def _has_known_deal(transcript: Transcript) -> bool:
    shown_cards = []
    for trick in transcript.rounds[0].tricks[:FULL_HAND_SIZE]:
        if not trick.cards:
            return False
        shown_cards.append(trick.cards)
        if trick.tie_line and transcript.header.game_name == Mode.WAR:
            break  # face-down cards are not shown
    if len(shown_cards) < _MIN_MATCHING_TRICKS:
        return False
    for hands in _index_known_deals_by_first_trick().get(shown_cards[0], []):
        dealt_cards = list(zip(hands.player, hands.dealer, strict=True))
        if dealt_cards[: len(shown_cards)] == shown_cards:
            return True
    return False


@cache
def _index_known_deals_by_first_trick() -> dict[Pair[Card], list[Hands]]:
    deals: dict[Pair[Card], list[Hands]] = {}
    for seed in range(KNOWN_SEED_COUNT):
        hands = deal_hands(seed, None)
        deals.setdefault(Pair(hands.player[0], hands.dealer[0]), []).append(hands)
    return deals
