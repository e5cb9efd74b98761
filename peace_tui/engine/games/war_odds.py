"""Estimated win probabilities for War, from a linear model of who holds the cards seen so far.

The order of the cards is never used. docs/simulating.md describes the method, and `make odds`
refits the weights.
"""

from collections.abc import Iterable, Sized
from copy import copy
from math import fsum
from operator import mul
from typing import Self

from peace_tui.engine.cards import ACE, PACK, Card, Suit
from peace_tui.engine.deck import is_uniform_deal
from peace_tui.engine.events import NO_CARDS, End
from peace_tui.engine.games.position import Hands
from peace_tui.engine.rules import Ace, Rules
from peace_tui.engine.sides import Pair, Side

Weights = tuple[float, ...]
"""The coefficient of each value from `CardTracker.compute_inputs`. The intercept is 0.5."""

# Keyed by (`down`, `short`). Add only rules under which the odds have been validated.
WEIGHTS = {
    (3, "lose"): (0.404, 0.11, 0.045, 0.021, -0.065),
    (3, "last-card"): (0.391, 0.105, 0.043, 0.018, -0.053),
    (2, "lose"): (0.406, 0.073, 0.029, 0.014, -0.017),
    (1, "lose"): (0.46, 0.046, 0.016, 0.007, -0.023),
}
# An unfinished game never has probability 0 or 1.
_MIN_PROBABILITY = 0.01
# Card holders are plain integers, because looking up a `Side` in every trick is too slow.
_PLAYER, _DEALER, _LIMBO = range(3)
_HOLDERS = {Side.PLAYER: _PLAYER, None: _LIMBO, Side.DEALER: _DEALER}
_FINAL_ODDS = {Side.PLAYER: Pair(1.0, 0.0), None: Pair(0.0, 0.0), Side.DEALER: Pair(0.0, 1.0)}
_ACES = tuple(Card(ACE, suit) for suit in Suit)


def get_weights(rules: Rules, hands: Hands, seed: int | None) -> Weights | None:
    """Return the fitted weights for this deal, or None if they are not validated for it.

    They require a uniform shuffle. A low ace only relabels the ranks, so it uses the same weights.
    """
    # Every rule not listed here, including any added later, must have its default value.
    supported_rules = Rules(
        mode=rules.mode,
        riffles=rules.riffles,
        down=rules.down,
        short=rules.short,
        ace=rules.ace,
        level=rules.level,
        ties=rules.ties,
    )
    if rules == supported_rules and is_uniform_deal(hands, seed):
        return WEIGHTS.get((rules.down, rules.short))
    return None


class CardTracker:
    """Tracks which side holds each card that has been seen, but not the order of the cards."""

    def __init__(self, rules: Rules, weights: Weights | None) -> None:
        self.aces = NO_CARDS
        self._weights = weights
        # The four highest ranks, in descending order. 13 is the king.
        self._top_ranks = (ACE, 13, 12, 11) if rules.ace is Ace.HIGH else (13, 12, 11, 10)
        # Indexed by rank and then suit, because hashing a `Card` would dominate the running time.
        self.holders: list[list[int | None]] = [[None] * len(Suit) for _ in range(ACE + 1)]
        self.unseen_counts = dict.fromkeys((_PLAYER, _DEALER), len(PACK) // 2)
        self._cached_odds: Pair[float] | None = None

    def copy(self) -> Self:
        clone = copy(self)
        clone.holders = [holders_by_suit.copy() for holders_by_suit in self.holders]
        clone.unseen_counts = self.unseen_counts.copy()
        return clone

    def record_cards(
        self, revealed_cards: tuple[Iterable[Card], Iterable[Card]], winner: Side | None
    ) -> None:
        """Record that each side's `revealed_cards` went to `winner`, or to limbo if it is None.

        `revealed_cards` has the player's cards first.
        """
        holder = _HOLDERS[winner]
        player_cards, dealer_cards = revealed_cards
        for owner, cards in ((_PLAYER, player_cards), (_DEALER, dealer_cards)):
            for card in cards:
                holders = self.holders[card.rank]
                previous_holder = holders[card.suit]
                if previous_holder == holder:
                    continue
                holders[card.suit] = holder
                if previous_holder is None:
                    self.unseen_counts[owner] -= 1
                # Most tricks move only low cards seen before, which keeps the cached odds valid.
                if (
                    previous_holder in (None, _LIMBO)
                    or holder == _LIMBO
                    or card.rank in self._top_ranks
                ):
                    self._cached_odds = None
                if card.rank == ACE:
                    self.aces = Pair(self._get_aces(_PLAYER), self._get_aces(_DEALER))

    def compute_inputs(self, deck_sizes: Pair[int], face_down_counts: Pair[int]) -> list[float]:
        """Return the model's inputs, given the sizes of the decks and of the face-down piles.

        They are the player's lead in each of the top four ranks, from -1 to 1, and then the first
        lead cubed. A card in limbo counts for neither side. Any of a side's cards may be face down,
        and an unseen card may belong to either side, so each card is weighted by its probability.
        """
        # The probability that a card held by each side is in its deck rather than face down.
        player_in_deck = deck_sizes.player / (deck_sizes.player + face_down_counts.player)
        dealer_in_deck = deck_sizes.dealer / (deck_sizes.dealer + face_down_counts.dealer)
        player_unseen_count = self.unseen_counts[_PLAYER]
        dealer_unseen_count = self.unseen_counts[_DEALER]
        total_unseen_count = max(1, player_unseen_count + dealer_unseen_count)
        lead_per_unseen_card = (
            player_in_deck * player_unseen_count - dealer_in_deck * dealer_unseen_count
        ) / total_unseen_count
        leads = []
        for rank in self._top_ranks:
            holders = self.holders[rank]
            player_count, dealer_count = holders.count(_PLAYER), holders.count(_DEALER)
            seen_lead = player_in_deck * player_count - dealer_in_deck * dealer_count
            unseen_lead = lead_per_unseen_card * holders.count(None)
            leads.append((seen_lead + unseen_lead) / 4)  # Each rank has four cards.
        # Multiply instead of using `**`, whose rounding depends on the platform's math library.
        return [*leads, leads[0] * leads[0] * leads[0]]

    def estimate_odds(
        self, deck_sizes: Pair[int], face_down: Pair[Sized], end: End | None = None
    ) -> Pair[float] | None:
        """Return each side's win probability, or None if there are no weights."""
        if not self._weights:
            return None
        if end:
            return _FINAL_ODDS[end.winner]
        if not self._cached_odds:
            face_down_counts = Pair(len(face_down.player), len(face_down.dealer))
            inputs = self.compute_inputs(deck_sizes, face_down_counts)
            probability = 0.5 + fsum(map(mul, self._weights, inputs, strict=True))
            probability = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
            self._cached_odds = Pair(probability, 1 - probability)
        return self._cached_odds

    def _get_aces(self, holder: int) -> tuple[Card, ...]:
        return tuple(ace for ace in _ACES if self.holders[ACE][ace.suit] == holder)
