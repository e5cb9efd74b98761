"""The base class of every game's rules. docs/architecture.md lists the steps to add a game."""

from collections import deque
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from peace_tui.engine.cards import Card
from peace_tui.engine.events import CARDS_PER_TRICK, NO_CARDS, End, Led, Trick
from peace_tui.engine.rules import Rules
from peace_tui.engine.sides import Pair, Side

Hands = Pair[tuple[Card, ...]]


class GameTally(NamedTuple):
    """The result and counts that the simulator records for one game."""

    end: End
    score: Pair[int]
    war_count: int
    """The number of tied tricks."""
    face_down_count: int
    """The number of cards that the player laid face down."""


@dataclass(frozen=True, kw_only=True)
class GameFeatures:
    """Static properties of a game mode, available without a position or a view."""

    title: str
    summary: str
    """A one-line description of the rules."""
    explanation: str
    """A one-paragraph description of the rules."""
    rule_names: tuple[str, ...]
    """The fields of `Rules` that affect this game."""
    get_trick_winner: Callable[[Rules, Pair[Card]], Side | None]
    has_win_piles: bool
    """Whether won cards leave play, which requires equal hands, instead of rejoining a deck."""
    has_wars: bool
    """Whether a tied trick starts a war, in which cards are laid face down."""
    has_choices: bool
    """Whether the sides take turns choosing a card from a hidden hand."""
    has_kernel: bool
    """Whether the compiled simulator implements this game."""
    has_coach: bool = False
    """Whether hints and post-game analysis support this game."""
    simulate: Callable[[Rules, Hands, int | None], GameTally] | None = None
    """Plays a game to its end without events, which take longer to create than tricks to play."""


class Position:
    """The full, mutable state of a game, including hidden cards. Subclasses implement `play`."""

    FEATURES: ClassVar[GameFeatures]

    def __init__(self, rules: Rules, hands: Hands, seed: int | None = None) -> None:
        """Create the position before the first trick, with `hands` as the two decks."""
        self.rules = rules
        self.decks = Pair(deque(hands.player), deque(hands.dealer))
        """Each side's deck, top card first."""
        self.hands: Hands = NO_CARDS
        """The cards that each side chooses from, from lowest to highest."""
        self.limbo_cards: Pair[list[Card]] = Pair([], [])
        """The cards in limbo, by the side that laid them."""
        self.score = Pair(0, 0)
        self.tricks = 0
        self.turn: Side | None = None
        """The side that must choose a card. None in a game without choices, and after the end."""
        self.led: Card | None = None
        self.odds: Pair[float] | None = None
        self.end: End | None = None

    @staticmethod
    def get_playable_cards(hand: tuple[Card, ...], led: Card | None) -> tuple[Card, ...]:
        """Return the cards of `hand` that may be played on `led`, which is None when leading.

        This is the only definition of legality. It takes no hidden state, so `View` also uses it.
        """
        return hand

    @property
    def limbo(self) -> int:
        """The number of cards in limbo."""
        return len(self.limbo_cards.player) + len(self.limbo_cards.dealer)

    @property
    def deck_sizes(self) -> Pair[int]:
        return Pair(len(self.decks.player), len(self.decks.dealer))

    def get_legal_cards(self) -> tuple[Card, ...]:
        """Return the cards that the side whose turn it is may play, if there is such a side."""
        if not self.turn:
            return ()
        return self.get_playable_cards(self.hands.of(self.turn), self.led)

    def play(self, card: Card | None = None) -> Led | Trick:
        """Apply a legal move and return its event. `card` is None if `turn` is None."""
        raise NotImplementedError

    def play_to_end(self) -> Trick:
        """Play an unfinished game without choices to its end, and return the last trick's event.

        A subclass may override this to skip creating the other events.
        """
        while True:
            event = self.play()
            if self.end and isinstance(event, Trick):
                return event

    def copy(self) -> Self:
        """Return an independent copy, which can be played without changing this position."""
        clone = copy(self)
        clone.decks = Pair(self.decks.player.copy(), self.decks.dealer.copy())
        clone.limbo_cards = Pair(self.limbo_cards.player.copy(), self.limbo_cards.dealer.copy())
        return clone

    def _add_to_win_pile(self, winner: Side) -> None:
        """Add the trick's two cards and all cards in limbo to the score of `winner`."""
        pot = self.limbo + CARDS_PER_TRICK
        if winner is Side.PLAYER:
            self.score = Pair(self.score.player + pot, self.score.dealer)
        else:
            self.score = Pair(self.score.player, self.score.dealer + pot)
        self.limbo_cards = Pair([], [])


def get_winner_by_rank(rules: Rules, cards: tuple[Card, Card]) -> Side | None:
    """Return the side whose card has the higher rank, or None if the ranks are equal.

    `cards` has the player's card first.
    """
    player_card, dealer_card = cards
    player_rank = rules.get_rank(player_card)
    dealer_rank = rules.get_rank(dealer_card)
    if player_rank == dealer_rank:
        return None
    return Side.PLAYER if player_rank > dealer_rank else Side.DEALER


def draw_cards(max_count: int, deck: deque[Card]) -> tuple[Card, ...]:
    """Draw `max_count` cards from `deck`, or all of its cards if it has fewer."""
    count = min(max_count, len(deck))
    return tuple([deck.popleft() for _ in range(count)])


def concatenate_hands(first: Hands, second: Hands) -> Hands:
    return Pair(first.player + second.player, first.dealer + second.dealer)
