"""The information available to one seat, and reconstruction of a position from it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from peace_tui.engine.cards import PACK, Card, validate_card
from peace_tui.engine.events import NO_CARDS, End, Event, Led, MaskedCards, Trick
from peace_tui.engine.games import (
    POSITION_CLASSES,
    GameFeatures,
    Position,
    create_initial_position,
    get_features,
)
from peace_tui.engine.rules import Rules
from peace_tui.engine.sides import Pair, Side, get_side_with_more


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """An immutable snapshot of the information available to one seat or to a spectator.

    A view has no reference to the deal, the seed or the game, so it cannot reveal hidden cards.
    """

    seat: Side | None
    """None for a spectator."""
    rules: Rules
    total_card_count: int
    """The number of cards dealt to both sides."""
    score: Pair[int]
    decks: Pair[int]
    """The size of each side's deck."""
    hands: Pair[MaskedCards] = NO_CARDS
    limbo: int = 0
    """The number of cards in limbo."""
    turn: Side | None = None
    """The side that must choose a card. None in a game without choices, and after the end."""
    led: Card | None = None
    """The card that was led and awaits an answer, or None."""
    trick: Trick | None = None
    """The last completed trick, or None before the first."""
    plays: tuple[Card, ...] = ()
    """The cards that both sides have chosen, in order, a led card included."""
    odds: Pair[float] | None = None
    end: End | None = None

    @property
    def features(self) -> GameFeatures:
        return get_features(self.rules.mode)

    @property
    def tricks(self) -> int:
        """The number of completed tricks."""
        return self.trick.number if self.trick else 0

    @property
    def hand(self) -> tuple[Card, ...]:
        """The seat's own cards, from lowest to highest. Empty for a spectator."""
        if not self.seat:
            return ()
        return tuple(filter(None, self.hands.of(self.seat)))

    @property
    def legal(self) -> tuple[Card, ...]:
        """The cards that the seat may play, from lowest to highest. Empty unless it is its turn."""
        if self.turn is not self.seat:
            return ()
        return POSITION_CLASSES[self.rules.mode].get_playable_cards(self.hand, self.led)

    @property
    def certain_winner(self) -> Side | None:
        """The side whose lead exceeds the number of cards still to be won, or None."""
        if not self.features.has_win_piles:
            return None
        remaining_card_count = (
            sum(self.decks) + len(self.hands.player + self.hands.dealer) + self.limbo
        )
        if self.led:
            remaining_card_count += 1
        margin = abs(self.score.player - self.score.dealer)
        return get_side_with_more(self.score) if margin > remaining_card_count else None

    def winner_with(self, answer: Card) -> Side | None:
        """Return the side that would win the trick if `answer` were played on the led card.

        Returns None if the trick would tie and start a war. Raises ValueError if `answer` is not a
        card, or if no led card awaits an answer.
        """
        validate_card("answer", answer)
        if not self.turn or not self.led:
            raise ValueError(f"cannot answer with {answer}: no led card awaits an answer")
        cards = Pair(answer, self.led).order_from(self.turn)
        return self.features.get_trick_winner(self.rules, cards)

    def with_event(self, event: Event) -> View:
        """Return the view after `event`, which must already be masked for this seat."""
        match event:
            case Trick():
                return self._with_trick(event)
            case Led():
                return self._with_lead(event)
            case End():
                return replace(self, turn=None, end=event)

    def _with_trick(self, trick: Trick) -> View:
        plays = self.plays
        if trick.leader:
            plays = plays[: 2 * self.tricks] + trick.cards.order_from(trick.leader)
        return replace(
            self,
            score=trick.score,
            decks=trick.decks,
            hands=trick.hands,
            limbo=trick.limbo,
            turn=trick.turn,
            led=None,
            trick=trick,
            plays=plays,
            odds=trick.odds,
        )

    def _with_lead(self, led: Led) -> View:
        hand = list(self.hands.of(led.side))
        # A masked hand contains None in place of the led card.
        hand.remove(led.card if led.card in hand else None)
        return replace(
            self,
            hands=self.hands.with_value(led.side, tuple(hand)),
            turn=led.side.other,
            led=led.card,
            plays=(*self.plays, led.card),
        )


def get_unseen_cards(view: View) -> list[Card]:
    """Return the cards that are neither played nor visible in a hand, from lowest to highest."""
    seen_cards = {*view.plays, *view.hands.player, *view.hands.dealer}
    return sorted((card for card in PACK if card not in seen_cards), key=view.rules.get_sort_key)


def build_position(view: View, guessed_cards: Sequence[Card] = ()) -> Position:
    """Return a position consistent with `view`, with `guessed_cards` as its hidden cards.

    The cards fill the hidden hands, then the player's deck and the dealer's (top card first), and
    then limbo. If there are too few, other unseen cards fill the remainder. Raises ValueError for a
    game without choices.
    """
    if not view.features.has_choices:
        raise ValueError(
            f"view must be of a game with choices, but {view.rules.mode} has no choices"
        )
    assigned_cards = {*guessed_cards, *view.plays, *view.hands.player, *view.hands.dealer}
    filler_cards = (card for card in PACK if card not in assigned_cards)
    hidden_cards = chain(guessed_cards, filler_cards)

    position = create_initial_position(view.rules, NO_CARDS)
    position.hands = Pair(
        view.rules.sort_cards(_fill_hand(view.hands.player, hidden_cards)),
        view.rules.sort_cards(_fill_hand(view.hands.dealer, hidden_cards)),
    )
    position.decks = Pair(
        deque(islice(hidden_cards, view.decks.player)),
        deque(islice(hidden_cards, view.decks.dealer)),
    )
    position.limbo_cards = _get_tied_cards(view)
    while position.limbo < view.limbo:
        shorter_pile = min(position.limbo_cards, key=len)
        shorter_pile.append(next(hidden_cards))
    position.score = view.score
    position.tricks = view.tricks
    position.turn = view.turn
    position.led = view.led
    position.odds = view.odds
    position.end = view.end
    return position


def _fill_hand(hand: MaskedCards, hidden_cards: Iterator[Card]) -> list[Card]:
    """Return `hand` with each masked card replaced by the next of `hidden_cards`."""
    return [card or next(hidden_cards) for card in hand]


def _get_tied_cards(view: View) -> Pair[list[Card]]:
    """Return the face-up cards in limbo, which are those of the latest run of tied tricks.

    The lead alternates after each tie, which identifies the side that played each card.
    """
    tied_cards: Pair[list[Card]] = Pair([], [])
    if not view.trick or not view.trick.leader:
        return tied_cards
    leader = view.trick.leader
    plays = view.plays[: 2 * view.tricks]
    while plays:
        cards = Pair(*plays[-2:]).order_from(leader)
        if view.features.get_trick_winner(view.rules, cards):
            break
        tied_cards.player.insert(0, cards.player)
        tied_cards.dealer.insert(0, cards.dealer)
        plays = plays[:-2]
        leader = leader.other
    return tied_cards
