"""The events that a game emits. They include hidden cards until `mask_event` removes them."""

from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum

from peace_tui.engine.cards import Card
from peace_tui.engine.sides import Pair, Side

MaskedCards = tuple[Card | None, ...]
"""A sequence of cards in which each hidden card is None."""

NO_CARDS: Pair[tuple[Card, ...]] = Pair((), ())
CARDS_PER_TRICK = 2
"""One card from each side. A larger pot includes cards from earlier ties."""
_EMPTY_DECKS = Pair(0, 0)


@dataclass(frozen=True, slots=True)
class Led:
    """Event for the first card of trick `number`, in a game where the sides take turns."""

    number: int
    side: Side
    card: Card


@dataclass(frozen=True, slots=True)
class Trick:
    """Event for a completed trick, with the state of the game after it."""

    number: int
    cards: Pair[Card]
    winner: Side | None
    """None if the trick tied."""
    score: Pair[int]
    limbo: int
    """The number of cards in limbo."""
    _: KW_ONLY
    pot: int = CARDS_PER_TRICK
    """The number of cards that the trick was played for, including those in limbo."""
    decks: Pair[int] = _EMPTY_DECKS
    """The size of each side's deck."""
    hands: Pair[MaskedCards] = NO_CARDS
    """The cards that each side can choose from next."""
    leader: Side | None = None
    """The side that led this trick. None in a game without choices."""
    turn: Side | None = None
    """The side that leads the next trick."""
    face_down: Pair[MaskedCards] = NO_CARDS
    """The cards that each side laid face down because this trick tied."""
    turned_up: Pair[tuple[Card, ...]] = NO_CARDS
    """The face-down cards revealed because this trick decided a war, by the side that laid them."""
    aces: Pair[tuple[Card, ...]] = NO_CARDS
    """The aces seen so far, by the side that holds them."""
    odds: Pair[float] | None = None
    """Each side's probability of winning the game given the cards seen, or None if unavailable."""

    def mask_for_seat(self, seat: Side | None) -> Trick:
        """Return the trick with the cards hidden from `seat` masked. None is a spectator."""
        if self.hands == self.face_down == NO_CARDS:
            return self
        return replace(
            self, hands=mask_cards(self.hands, seat), face_down=mask_cards(self.face_down, None)
        )


class Reason(StrEnum):
    """The reason why a game ended. docs/rules.md defines each value."""

    MOST_CARDS = "most-cards"
    OUT_OF_CARDS = "out-of-cards"
    OUT_IN_WAR = "out-in-war"
    LOOP = "loop"
    LIMIT = "limit"
    RESIGNED = "resigned"
    FORFEIT = "forfeit"


NON_TERMINATION_REASONS = frozenset({Reason.LOOP, Reason.LIMIT})
"""The reasons for which a game is stopped because it does not terminate."""
RESIGNATION_REASONS = frozenset({Reason.RESIGNED, Reason.FORFEIT})
"""The reasons for which a participant, rather than the cards, ends a game."""


@dataclass(frozen=True, slots=True)
class End:
    """Event for the end of a game."""

    winner: Side | None
    """None if the game tied."""
    reason: Reason
    tricks: int
    """The number of completed tricks."""
    period: int | None = None
    """The cycle's length in tricks if `reason` is `LOOP`, otherwise None."""
    _: KW_ONLY
    face_down: Pair[tuple[Card, ...]] = NO_CARDS
    """The face-down cards that no trick revealed."""


Event = Led | Trick | End


def mask_event(seat: Side | None, event: Event) -> Event:
    """Return `event` with the cards hidden from `seat` masked. A `seat` of None is a spectator."""
    return event.mask_for_seat(seat) if isinstance(event, Trick) else event


def mask_cards(cards: Pair[MaskedCards], visible_side: Side | None) -> Pair[MaskedCards]:
    """Replace each card with None, except those of `visible_side`. None masks both sides."""
    player_cards, dealer_cards = cards
    if visible_side is not Side.PLAYER:
        player_cards = (None,) * len(player_cards)
    if visible_side is not Side.DEALER:
        dealer_cards = (None,) * len(dealer_cards)
    return Pair(player_cards, dealer_cards)
