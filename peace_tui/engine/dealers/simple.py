"""The rule-based strategies. They are released, so their choices must not change."""

from itertools import chain

from peace_tui.engine.cards import ACE, Card
from peace_tui.engine.rng import SplitMix64
from peace_tui.engine.rules import Ace
from peace_tui.engine.sides import Side
from peace_tui.engine.views import View


def choose_easy_card(view: View, rng: SplitMix64) -> Card:
    """Return a uniformly random legal card."""
    cards = list(view.legal)
    rng.shuffle(cards)
    return cards[0]


def choose_steady_card(view: View, rng: SplitMix64) -> Card:
    """Lead the lowest card, or the highest in a war, and answer with the cheapest win.

    This is the baseline against which the other strategies are measured.
    """
    cards = view.legal
    if view.led is None:
        return cards[-1] if view.limbo else cards[0]
    winning_cards, tying_cards, losing_cards = _partition_answers(view)
    return _get_first_card(winning_cards, tying_cards, losing_cards)


def choose_bold_card(view: View, rng: SplitMix64) -> Card:
    """Lead the median card, or the highest in a war, and tie the led card whenever possible."""
    if view.led is None:
        return _choose_median_lead(view)
    winning_cards, tying_cards, losing_cards = _partition_answers(view)
    return _get_first_card(tying_cards, winning_cards, losing_cards)


def choose_wary_card(view: View, rng: SplitMix64) -> Card:
    """Keep an ace for a war, and avoid a war without one. If aces are low, use kings instead."""
    if view.led is None:
        return _choose_median_lead(view)
    winning_cards, tying_cards, losing_cards = _partition_answers(view)
    top_rank = ACE if view.rules.ace is Ace.HIGH else ACE - 1
    top_cards = [card for card in view.legal if card.rank == top_rank]
    if view.limbo and top_cards:
        return _get_first_card(winning_cards, tying_cards, losing_cards)
    if view.limbo:
        return _get_first_card(winning_cards, losing_cards, tying_cards)
    if tying_cards and any(top_card != tying_cards[0] for top_card in top_cards):
        return tying_cards[0]
    # Keep the only ace, unless the decks are empty: any later war would then be too small.
    if losing_cards and winning_cards == top_cards and len(top_cards) == 1 and any(view.decks):
        return losing_cards[0]
    return _get_first_card(winning_cards, losing_cards, tying_cards)


def _get_first_card(*candidate_lists: list[Card]) -> Card:
    """Return the first card of the first non-empty list in `candidate_lists`."""
    return next(chain(*candidate_lists))


def _choose_median_lead(view: View) -> Card:
    """Return the median card, or the highest card in a war."""
    cards = view.legal
    return cards[-1] if view.limbo else cards[(len(cards) - 1) // 2]


def _partition_answers(view: View) -> tuple[list[Card], list[Card], list[Card]]:
    """Return the legal cards that would win, tie and lose, each from lowest to highest."""
    assert view.seat
    cards_by_winner: dict[Side | None, list[Card]] = {view.seat: [], None: [], view.seat.other: []}
    for card in view.legal:
        cards_by_winner[view.winner_with(card)].append(card)
    return cards_by_winner[view.seat], cards_by_winner[None], cards_by_winner[view.seat.other]
