"""Tracks which cards each position in a War deck can hold, given the cards seen so far.

A deck is a queue of slots, and each slot lists the candidate sets from which its card may come.
Face-down cards are unknown, as is the order within a pot unless `--pickup` is assigned. A play
is allowed unless it is provably impossible.
"""

from collections import deque
from collections.abc import Iterator

from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import RoundValidation
from peace_tui.checker.validation.replay import TWO_DECK_HAND_SIZES
from peace_tui.engine import Card, Pair, Pickup, Side, Suit
from peace_tui.engine.cards import PACK
from peace_tui.engine.games.war import order_pot

type CandidateSet = list[int]
"""The numbers of cards that were last seen together. A card is removed when it is seen again."""
type Slot = tuple[CandidateSet, ...] | None
"""A position in a deck. None can hold any card."""
type LaidCard = Card | Slot
"""A card in limbo: the card if it is face up, otherwise the slot that it came from."""


class DeckTracker:
    """The possible contents of one side's deck, win pile and cards in limbo."""

    def __init__(self, side: Side, validation: RoundValidation, unseen: CandidateSet) -> None:
        self.side = side
        self.deck: deque[Slot] = deque()
        self.win_pile: list[LaidCard] = []
        self.laid_cards: list[LaidCard] = []
        if validation.known_deal:
            for card in validation.known_deal.hands.of(side):
                self.deck.append(([_get_card_number(card, validation)],))
        else:
            self.deck.extend([(unseen,)] * validation.hand_sizes.of(side))

    def lay_face_down(self) -> None:
        self.laid_cards.append(self._draw_slot())

    def play_card(self, card: Card) -> bool:
        """Draw the top slot, and return whether it can hold `card`."""
        slot = self._draw_slot()
        self.laid_cards.append(card)
        if slot is None:
            return True
        number = card.number
        matching_sets = [candidates for candidates in slot if number in candidates]
        # Without suits, several sets may contain the rank, and none is known to lose it.
        if len(matching_sets) == 1:
            matching_sets[0].remove(number)
        return bool(matching_sets)

    def add_in_any_order(self, cards: list[LaidCard]) -> None:
        self.deck.extend([_merge_into_slot(cards)] * len(cards))

    def _draw_slot(self) -> Slot:
        if not self.deck:
            self.add_in_any_order(self.win_pile)
            self.win_pile = []
        return self.deck.popleft()


def find_impossible_plays(
    validation: RoundValidation, has_win_piles: bool = False
) -> Iterator[tuple[int, Side]]:
    """Yield the trick index and side of each impossible play. The first may cause the rest.

    With `has_win_piles`, won cards are set aside until the deck is empty, and then shuffled.
    """
    unseen = [_get_card_number(card, validation) for card in PACK]
    if validation.hand_sizes == TWO_DECK_HAND_SIZES:
        unseen *= 2
    trackers = Pair(*(DeckTracker(side, validation, unseen) for side in Side))
    candidate = validation.candidate
    is_order_known = candidate.is_assigned("pickup") and candidate.rules.pickup != Pickup.SHUFFLED
    for index, (trick, state) in enumerate(zip(validation.tricks, validation.states, strict=False)):
        if not trick.cards or (state.is_uncertain and state.has_hidden_war):
            return
        for tracker, card, drawn_count in zip(
            trackers, trick.cards, state.drawn_counts, strict=True
        ):
            if not tracker.play_card(card):
                yield index, tracker.side
            for _ in range(drawn_count - 1):
                tracker.lay_face_down()
        if not state.winner:
            continue
        winner = trackers.of(state.winner)
        pot = trackers.player.laid_cards + trackers.dealer.laid_cards
        if has_win_piles:
            winner.win_pile += pot
        elif is_order_known and (ordered_pot := _order_laid_cards(trackers, winner, candidate)):
            winner.deck.extend(_merge_into_slot([card]) for card in ordered_pot)
        else:
            winner.add_in_any_order(pot)
        trackers.player.laid_cards.clear()
        trackers.dealer.laid_cards.clear()


def _get_card_number(card: Card, validation: RoundValidation) -> int:
    if validation.transcript.has_suits:
        return card.number
    return Card(card.rank, Suit.CLUBS).number


def _merge_into_slot(cards: list[LaidCard]) -> Slot:
    """Return a slot that can hold any one of `cards`."""
    seen_numbers = []
    sets_by_id = {}
    for card in cards:
        if isinstance(card, Card):
            seen_numbers.append(card.number)
        elif card is None:
            return None
        else:
            for candidates in filter(None, card):
                sets_by_id[id(candidates)] = candidates
    if len(sets_by_id) > len(PACK):
        return None
    return (seen_numbers, *sets_by_id.values())


def _order_laid_cards(
    trackers: Pair[DeckTracker], winner: DeckTracker, candidate: RuleCandidate
) -> list[LaidCard] | None:
    """Return the pot in pickup order, or None if that order depends on face-down cards."""
    pot = trackers.player.laid_cards + trackers.dealer.laid_cards
    if candidate.rules.pickup is Pickup.HIGHEST_FIRST:
        seen_cards = [card for card in pot if isinstance(card, Card)]
        if len(seen_cards) < len(pot):
            return None
        return list(order_pot(candidate.rules, Pair(seen_cards, []), winner.side))
    if len(pot) > len(PACK):
        return None
    # The engine orders cards, so the card numbered n stands in for the pot's nth element.
    player_count = len(trackers.player.laid_cards)
    placeholders = Pair(list(PACK[:player_count]), list(PACK[player_count : len(pot)]))
    return [pot[card.number - 1] for card in order_pot(candidate.rules, placeholders, winner.side)]
