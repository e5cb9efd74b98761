"""Peace: each card is played once, and the larger win pile wins.

`get_trick_winner` and `Peace.play_trick` apply the house rule `ties`.
"""

from collections import Counter
from itertools import chain
from typing import ClassVar

from peace_tui.engine.cards import Card
from peace_tui.engine.deck import is_uniform_deal
from peace_tui.engine.events import CARDS_PER_TRICK, End, Reason, Trick
from peace_tui.engine.games.peace_odds import compute_odds, compute_odds_without_ties
from peace_tui.engine.games.position import (
    GameFeatures,
    GameTally,
    Hands,
    Position,
    get_winner_by_rank,
)
from peace_tui.engine.rules import Rules, Ties
from peace_tui.engine.sides import Pair, Side, get_side_with_more


def get_trick_winner(rules: Rules, cards: Pair[Card]) -> Side | None:
    """Return the side that wins `cards`, or None if the ranks tie and suits do not break ties."""
    if rules.ties is not Ties.SUIT:
        return get_winner_by_rank(rules, cards)
    return (
        Side.PLAYER
        if rules.get_sort_key(cards.player) > rules.get_sort_key(cards.dealer)
        else Side.DEALER
    )


def simulate_game(rules: Rules, hands: Hands, seed: int | None) -> GameTally:
    """Play a game to its end without creating events."""
    position = Peace(rules, hands)
    tie_count = 0
    while not position.end:
        _, winner = position.play_trick()
        if not winner:
            tie_count += 1
    return GameTally(position.end, position.score, war_count=tie_count, face_down_count=0)


class Peace(Position):
    FEATURES: ClassVar[GameFeatures] = GameFeatures(
        title="Peace",
        summary="The higher card wins the trick. Most cards wins the game.",
        explanation="Each side turns up a card. The higher rank wins both; between equal ranks "
        "the suit decides: clubs, diamonds, hearts, spades, from low to high. When the hands are "
        "empty, the larger win pile wins.",
        rule_names=("riffles", "ace", "ties"),
        get_trick_winner=get_trick_winner,
        has_win_piles=True,
        has_wars=False,
        has_choices=False,
        has_kernel=True,
        simulate=simulate_game,
    )

    def __init__(self, rules: Rules, hands: Hands, seed: int | None = None) -> None:
        super().__init__(rules, hands, seed)
        # The probability of a tied trick depends on which cards were dealt, and on the shuffle.
        self._has_odds = rules.ties is Ties.SUIT or is_uniform_deal(hands, seed)
        self.odds = self._compute_odds()

    def play(self, card: Card | None = None) -> Trick:
        pot = self.limbo + CARDS_PER_TRICK
        cards, winner = self.play_trick()
        self.odds = self._compute_odds()
        return Trick(
            self.tricks,
            cards,
            winner,
            self.score,
            self.limbo,
            pot=pot,
            decks=self.deck_sizes,
            odds=self.odds,
        )

    def play_to_end(self) -> Trick:
        while len(self.decks.player) > 1:
            self.play_trick()
        return self.play()

    def play_trick(self) -> tuple[Pair[Card], Side | None]:
        """Play one trick without creating an event. Return its cards and its winner, if any."""
        self.tricks += 1
        cards = Pair(self.decks.player.popleft(), self.decks.dealer.popleft())
        winner = get_trick_winner(self.rules, cards)
        if winner:
            self._add_to_win_pile(winner)
        elif self.rules.ties is Ties.CARRY:
            self.limbo_cards.player.append(cards.player)
            self.limbo_cards.dealer.append(cards.dealer)
        if not self.decks.player:
            self.end = End(get_side_with_more(self.score), Reason.MOST_CARDS, self.tricks)
        return cards, winner

    def _compute_odds(self) -> Pair[float] | None:
        if not self._has_odds:
            return None
        margin = self.score.player - self.score.dealer
        if self.rules.ties is Ties.SUIT:
            return compute_odds_without_ties(margin, len(self.decks.player))
        # A full deck was dealt, so the cards in the two decks are exactly the unseen cards.
        unseen_rank_counts = Counter(card.rank for card in chain(*self.decks))
        return compute_odds(
            margin,
            self.limbo,
            unseen_rank_counts.values(),
            should_carry=self.rules.ties is Ties.CARRY,
        )
