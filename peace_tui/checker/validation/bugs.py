"""Identifies a simple bug that explains all of a file's faults."""

from collections.abc import Callable
from itertools import permutations
from typing import Any

from peace_tui.checker.transcript import Transcript
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import Fault
from peace_tui.engine import Card, Pair, Rules, Side, Suit
from peace_tui.engine.games import get_features
from peace_tui.engine.sides import get_side_with_more

STUCK_LOOP_BUG = "a loop plays the same cards again and again"
_REVERSED_COMPARISON_BUG = "the lower card wins"
_STUCK_TRICK_COUNT = 20
"""A file is stuck if this many final tricks have only one or two distinct pairs of cards."""

type _Outcomes = set[tuple[Pair[Card], Side | None]]
"""The cards of each trick, with its reported winner."""
type _SortKey = Callable[[Card], Any]
_RANK_KEYS_BY_BUG: dict[str, _SortKey] = {
    "the ace counts as low": lambda card: card.value,
    "the ace counts as high": lambda card: card.rank,
    _REVERSED_COMPARISON_BUG: lambda card: -card.rank,
    "picture cards count as 10": lambda card: 10 if card.face in "JQK" else card.rank,
    "ranks are compared as text, so that 10 loses to 2": lambda card: card.face,
}


def find_stuck_loop(transcript: Transcript) -> Fault | None:
    """Return a fault if the same two cards meet in every final trick, which no rules allow."""
    # The very last trick is excluded, since it may be incomplete.
    tricks = transcript.rounds[-1].tricks[-_STUCK_TRICK_COUNT - 1 : -1]
    cards = tricks[0].cards if len(tricks) == _STUCK_TRICK_COUNT else None
    if not cards:
        return None
    if not all(trick.cards == cards and (trick.winner or trick.tie_line) for trick in tricks):
        return None
    file_says = f"{' and '.join(map(transcript.format_card, cards))} meet in trick after trick"
    return Fault("card-twice", tricks[0].line, None, file_says, "each trick has new cards")


def find_likely_bug(
    transcript: Transcript, faults: list[tuple[int, Fault]], candidate: RuleCandidate
) -> str | None:
    """Describe the bug that explains `faults`, which are paired with their round numbers."""
    if not faults:
        return None
    final_tricks = transcript.rounds[-1].tricks[-_STUCK_TRICK_COUNT:]
    card_pairs = {trick.cards for trick in final_tricks if trick.cards}
    if len(final_tricks) == _STUCK_TRICK_COUNT and len(card_pairs) in (1, 2):
        return STUCK_LOOP_BUG
    kinds = {fault.kind for _, fault in faults}
    if "wrong-winner" in kinds and "card-twice" not in kinds:
        return _find_comparison_bug(transcript, candidate)
    round_number, first_fault = faults[0]
    if kinds == {"wrong-count"} and candidate.has_wars and first_fault.trick:
        tricks = transcript.rounds[round_number - 1].tricks[: first_fault.trick]
        is_war_decided = tricks[-1].winner or not tricks[-1].has_equal_ranks
        if is_war_decided and any(trick.has_equal_ranks for trick in tricks[-2:]):
            return "the cards of a war do not all reach its winner"
    return None


def _find_comparison_bug(transcript: Transcript, candidate: RuleCandidate) -> str | None:
    unequal_outcomes, equal_outcomes = _collect_outcomes(transcript, candidate.has_wars)
    rank_bug = None
    if not _is_explained_by(candidate.rules.get_rank, unequal_outcomes):
        rank_bug = _find_rank_bug(unequal_outcomes)
        if not rank_bug:
            return _find_ignored_rank_bug(transcript, unequal_outcomes, equal_outcomes)
    suit_bug = None
    is_reversed = rank_bug == _REVERSED_COMPARISON_BUG
    if not is_reversed and not _has_correct_winners(candidate.rules, equal_outcomes):
        suit_bug = "equal ranks do not start a war"
        if not candidate.has_wars:
            suit_bug = _find_suit_bug(transcript, equal_outcomes)
    return ", and ".join(filter(None, [rank_bug, suit_bug])) or None


def _collect_outcomes(transcript: Transcript, has_wars: bool) -> tuple[_Outcomes, _Outcomes]:
    """Return the outcomes of tricks with unequal ranks, and of those with equal ranks."""
    unequal_outcomes: _Outcomes = set()
    equal_outcomes: _Outcomes = set()
    for trick in transcript.iter_tricks():
        if not trick.cards:
            continue
        outcome = (trick.cards, trick.winner.side if trick.winner else None)
        if not trick.has_equal_ranks:
            if trick.winner or trick.tie_line:
                unequal_outcomes.add(outcome)
        elif not (has_wars and trick.tie_line):
            equal_outcomes.add(outcome)
    return unequal_outcomes, equal_outcomes


def _find_rank_bug(unequal_outcomes: _Outcomes) -> str | None:
    for bug, sort_key in _RANK_KEYS_BY_BUG.items():
        if _is_explained_by(sort_key, unequal_outcomes):
            return bug
    return None


def _find_ignored_rank_bug(
    transcript: Transcript, unequal_outcomes: _Outcomes, equal_outcomes: _Outcomes
) -> str | None:
    winner, *other_winners = {side for _, side in unequal_outcomes}
    if winner and not other_winners:
        return f"{transcript.format_side(winner)} always wins"
    if _is_explained_by(lambda card: card.number, unequal_outcomes | equal_outcomes):
        return "the suit counts before the rank"
    return None


def _find_suit_bug(transcript: Transcript, equal_outcomes: _Outcomes) -> str | None:
    if _is_explained_by(lambda card: card.suit, equal_outcomes):
        return "suits decide between equal ranks"
    suit_keys = map(_make_suit_key, permutations(Suit))
    has_other_order = any(_is_explained_by(sort_key, equal_outcomes) for sort_key in suit_keys)
    winner, *other_winners = {side for _, side in equal_outcomes}
    if other_winners:
        return "the suits are in the wrong order" if has_other_order else None
    if not winner:
        return "suits are ignored, so that equal ranks tie"
    bug = f"suits are ignored, so that equal ranks go to {transcript.format_side(winner)}"
    if has_other_order:
        bug += ", or they are in the wrong order"
    return bug


def _make_suit_key(suit_order: tuple[Suit, ...]) -> _SortKey:
    return lambda card: suit_order.index(card.suit)


def _has_correct_winners(rules: Rules, outcomes: _Outcomes) -> bool:
    get_winner = get_features(rules.mode).get_trick_winner
    return all(get_winner(rules, cards) is winner for cards, winner in outcomes)


def _is_explained_by(sort_key: _SortKey, outcomes: _Outcomes) -> bool:
    """Return whether the card with the higher `sort_key` wins in all `outcomes`."""
    return all(get_side_with_more(Pair(*map(sort_key, cards))) is side for cards, side in outcomes)
