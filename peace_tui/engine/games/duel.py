"""Duel: Peace's win piles and War's limbo, with each card chosen from a hand.

`Duel._start_war` applies the house rule `down`. dealers/solver.py has a separate implementation of
these rules for the endgame.
"""

from typing import ClassVar

from peace_tui.engine.cards import Card
from peace_tui.engine.events import CARDS_PER_TRICK, NO_CARDS, End, Led, Reason, Trick
from peace_tui.engine.games.position import (
    GameFeatures,
    Hands,
    Position,
    concatenate_hands,
    draw_cards,
    get_winner_by_rank,
)
from peace_tui.engine.rules import Rules
from peace_tui.engine.sides import Pair, Side, get_side_with_more

HAND_SIZE = 5


class Duel(Position):
    FEATURES: ClassVar[GameFeatures] = GameFeatures(
        title="Duel",
        summary="The higher rank wins the trick, and leads. Most cards wins.",
        explanation="Each side holds five cards. One leads and the other answers; the higher "
        "rank wins both and must lead next. An equal rank declares war: those cards and three "
        "more from each deck wait in limbo for the next trick's winner. When the hands are "
        "empty, the larger win pile wins.",
        rule_names=("riffles", "down", "ace", "level"),
        get_trick_winner=get_winner_by_rank,
        has_win_piles=True,
        has_wars=True,
        has_choices=True,
        has_kernel=False,
        has_coach=True,
    )

    def __init__(self, rules: Rules, hands: Hands, seed: int | None = None) -> None:
        super().__init__(rules, hands, seed)
        self.turn = Side.DEALER
        self._all_face_down = NO_CARDS
        self._refill_hands(HAND_SIZE)

    def play(self, card: Card | None = None) -> Led | Trick:
        side = self.turn
        assert side
        assert card
        hand = list(self.hands.of(side))
        hand.remove(card)
        self.hands = self.hands.with_value(side, tuple(hand))
        if self.led:
            cards = Pair(card, self.led).order_from(side)
            return self._resolve_trick(cards, answerer=side)
        self.led = card
        self.turn = side.other
        return Led(self.tricks + 1, side, card)

    def _resolve_trick(self, cards: Pair[Card], answerer: Side) -> Trick:
        self.tricks += 1
        self.led = None
        pot = self.limbo + CARDS_PER_TRICK
        winner = self.FEATURES.get_trick_winner(self.rules, cards)
        if winner:
            face_down = NO_CARDS
            self._add_to_win_pile(winner)
            self.turn = winner
        else:
            face_down = self._start_war(cards)
            self.turn = answerer
        self._refill_hands(1)
        if not self.hands.player:
            self.turn = None
            game_winner = get_side_with_more(self.score)
            self.end = End(
                game_winner, Reason.MOST_CARDS, self.tricks, face_down=self._all_face_down
            )
        return Trick(
            self.tricks,
            cards,
            winner,
            self.score,
            self.limbo,
            pot=pot,
            decks=self.deck_sizes,
            hands=self.hands,
            leader=answerer.other,
            turn=self.turn,
            face_down=face_down,
        )

    def _start_war(self, tied_cards: Pair[Card]) -> Hands:
        """Move `tied_cards` and `down` cards per deck to limbo, and return the face-down cards."""
        player_cards = draw_cards(self.rules.down, self.decks.player)
        dealer_cards = draw_cards(self.rules.down, self.decks.dealer)
        self.limbo_cards.player.extend([tied_cards.player, *player_cards])
        self.limbo_cards.dealer.extend([tied_cards.dealer, *dealer_cards])
        face_down = Pair(player_cards, dealer_cards)
        self._all_face_down = concatenate_hands(self._all_face_down, face_down)
        return face_down

    def _refill_hands(self, max_count: int) -> None:
        """Move up to `max_count` cards from each side's deck to its hand."""
        if not self.decks.player:
            return
        player_hand = self.hands.player + draw_cards(max_count, self.decks.player)
        dealer_hand = self.hands.dealer + draw_cards(max_count, self.decks.dealer)
        self.hands = Pair(self.rules.sort_cards(player_hand), self.rules.sort_cards(dealer_hand))
