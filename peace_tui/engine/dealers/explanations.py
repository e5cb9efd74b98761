"""Verifiable facts that support a recommended card. formatting/coaching.py renders them as text.

The solver or a network chooses the card. An explanation is true of that card and false of the
alternative, which is the card played, another card that it names, or else every other rank held.
"""

from enum import Enum, auto
from math import comb
from typing import NamedTuple

from peace_tui.engine.cards import Card
from peace_tui.engine.dealers.solver import find_best_card, get_solvable_endgame
from peace_tui.engine.events import CARDS_PER_TRICK, Trick
from peace_tui.engine.games import Position
from peace_tui.engine.sides import Pair
from peace_tui.engine.views import View, get_unseen_cards

PlayLine = tuple[Pair[Card], ...]
"""The remaining tricks, each with the advised side's card first."""


class ExplanationKind(Enum):
    """The fact that an `Explanation` states. formatting/coaching.py has the sentence for each."""

    NO_CHOICE = auto()
    # For a solved endgame.
    LINE = auto()
    BETTER_LINE = auto()
    # For a lead.
    GUARANTEED_WINNER = auto()
    UNBEATEN = auto()
    BEST_CHANCE = auto()
    # For an answer.
    CHEAPEST_WIN = auto()
    MISSED_WIN = auto()
    WINS_AND_KEEPS = auto()
    STRONG_WAR = auto()
    SECOND_CHANCE = auto()
    WEAK_WAR = auto()
    GIVES_UP_LEAD = auto()
    CANNOT_WIN = auto()
    LOSES_AND_KEEPS = auto()


class Explanation(NamedTuple):
    """A fact that supports playing `card`, with the values needed to state it."""

    kind: ExplanationKind
    card: Card
    """The recommended card."""
    other_card: Card | None = None
    """A second card in the same hand that the explanation refers to."""
    led: Card | None = None
    pot: int = CARDS_PER_TRICK
    """The number of cards contested in this trick, or in the war that `card` would start."""
    threat_count: int = 0
    """The number of unseen cards that beat `other_card`, or `card` if `other_card` is None."""
    lines: tuple[PlayLine, ...] = ()
    """Optimal play after `card`, followed by optimal play after the alternative, if any."""


def explain_card(view: View, card: Card, played_card: Card | None = None) -> Explanation | None:
    """Explain why `card` is best, or is better than `played_card` if that is given.

    Returns None if no simple fact supports `card`. Outside a solvable endgame, an answer must be
    the lowest card that wins, ties or loses the trick.
    """
    if view.legal[0].rank == view.legal[-1].rank:
        return Explanation(ExplanationKind.NO_CHOICE, card)
    endgame = get_solvable_endgame(view)
    if endgame and played_card:
        lines = _solve_line(endgame, card), _solve_line(endgame, played_card)
        return Explanation(ExplanationKind.BETTER_LINE, card, played_card, lines=lines)
    if endgame:
        return Explanation(ExplanationKind.LINE, card, lines=(_solve_line(endgame, card),))
    explainer = _HiddenHandExplainer(view, card)
    if view.led:
        return explainer.explain_answer(view.led, played_card)
    return explainer.explain_lead()


def _solve_line(endgame: Position, card: Card) -> PlayLine:
    """Return the remaining tricks if `card` is played and both sides then play optimally."""
    seat = endgame.turn
    assert seat
    position = endgame.copy()
    events = [position.play(card)]
    while position.turn:
        events.append(position.play(find_best_card(position)))
    return tuple(event.cards.order_from(seat) for event in events if isinstance(event, Trick))


class _HiddenHandExplainer:
    """Builds the explanation of one card when the opponent's hand is hidden."""

    def __init__(self, view: View, card: Card) -> None:
        self._view = view
        self._card = card
        self._get_rank = view.rules.get_rank
        self._unseen_cards = get_unseen_cards(view)

    def explain_lead(self) -> Explanation | None:
        """Explain a lead that cannot be beaten, or that is most likely to win the cards in limbo.

        Any other lead trades risk against cards kept, which no single fact decides.
        """
        threat_count = self._count_threats(self._card)
        if not threat_count:
            return self._explain_unbeatable_lead()
        has_fewest_threats = all(
            self._count_threats(hand_card) > threat_count
            for hand_card in self._view.hand
            if hand_card.rank != self._card.rank
        )
        if self._view.limbo and has_fewest_threats:
            return self._build_explanation(ExplanationKind.BEST_CHANCE)
        return None

    def _explain_unbeatable_lead(self) -> Explanation | None:
        """Explain a lead that no unseen card beats. Only the lowest such rank qualifies."""
        get_rank = self._get_rank
        top_unseen_rank = get_rank(self._unseen_cards[-1])
        guaranteed_ranks = [
            get_rank(hand_card)
            for hand_card in self._view.hand
            if get_rank(hand_card) > top_unseen_rank
        ]
        if guaranteed_ranks and get_rank(self._card) == guaranteed_ranks[0]:
            return self._build_explanation(ExplanationKind.GUARANTEED_WINNER)
        if get_rank(self._card) == top_unseen_rank and not guaranteed_ranks:
            return self._build_explanation(ExplanationKind.UNBEATEN)
        return None

    def explain_answer(self, led: Card, played_card: Card | None) -> Explanation | None:
        get_rank = self._get_rank
        winning_cards = [
            hand_card for hand_card in self._view.hand if get_rank(hand_card) > get_rank(led)
        ]
        if get_rank(self._card) == get_rank(led):
            return self._explain_war(winning_cards)
        if (
            played_card
            and get_rank(played_card) == get_rank(led)
            and not self._is_strong_war(played_card)
        ):
            return self._explain_weak_war(played_card)
        if get_rank(self._card) < get_rank(led):
            return self._explain_loss(led, winning_cards, played_card)
        if played_card in winning_cards:
            return self._build_explanation(ExplanationKind.WINS_AND_KEEPS, played_card)
        if played_card and get_rank(played_card) < get_rank(led):
            return self._build_explanation(ExplanationKind.MISSED_WIN, played_card)
        return self._build_explanation(ExplanationKind.CHEAPEST_WIN)

    def _explain_loss(
        self, led: Card, winning_cards: list[Card], played_card: Card | None
    ) -> Explanation:
        if played_card and self._get_rank(played_card) < self._get_rank(led):
            return self._build_explanation(ExplanationKind.LOSES_AND_KEEPS, played_card)
        if played_card:
            return self._build_explanation(ExplanationKind.GIVES_UP_LEAD, played_card)
        if winning_cards:
            return self._build_explanation(ExplanationKind.GIVES_UP_LEAD, winning_cards[0])
        highest_card = self._view.hand[-1]
        if highest_card.rank != led.rank:
            return self._build_explanation(ExplanationKind.CANNOT_WIN)
        if self._is_strong_war(highest_card):
            return self._build_explanation(ExplanationKind.GIVES_UP_LEAD, highest_card)
        return self._explain_weak_war(highest_card)

    def _explain_war(self, winning_cards: list[Card]) -> Explanation | None:
        if self._is_strong_war(self._card):
            highest_card = self._get_highest_other_card(self._card)
            return self._build_explanation(ExplanationKind.STRONG_WAR, highest_card)
        return None if winning_cards else self._build_explanation(ExplanationKind.SECOND_CHANCE)

    def _explain_weak_war(self, tying_card: Card) -> Explanation:
        highest_card = self._get_highest_other_card(tying_card)
        return self._build_explanation(ExplanationKind.WEAK_WAR, highest_card)

    def _is_strong_war(self, tying_card: Card) -> bool:
        """Return whether most possible opposing hands cannot beat the highest card kept."""
        unseen_count = len(self._unseen_cards)
        threat_count = self._count_threats(self._get_highest_other_card(tying_card))
        hand_size = len(self._view.hand)
        if self._view.decks.player <= self._view.rules.down:
            hand_size -= 1  # The war empties the deck, so the opponent draws no card.
        harmless_hand_count = comb(unseen_count - threat_count, hand_size)
        return 2 * harmless_hand_count > comb(unseen_count, hand_size)

    def _get_highest_other_card(self, card: Card) -> Card:
        return [hand_card for hand_card in self._view.hand if hand_card != card][-1]

    def _count_threats(self, card: Card) -> int:
        """Return the number of unseen cards that beat `card`."""
        return sum(self._get_rank(other) > self._get_rank(card) for other in self._unseen_cards)

    def _build_explanation(
        self, kind: ExplanationKind, other_card: Card | None = None
    ) -> Explanation:
        view = self._view
        pot = view.limbo + CARDS_PER_TRICK
        if view.led and view.winner_with(self._card) is None:
            # A war adds both sides' face-down cards, and the trick that decides it.
            face_down_count = 2 * min(view.rules.down, view.decks.player)
            pot += face_down_count + CARDS_PER_TRICK
        threat_count = self._count_threats(other_card or self._card)
        return Explanation(kind, self._card, other_card, view.led, pot, threat_count)
