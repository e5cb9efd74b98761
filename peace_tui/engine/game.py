"""A game in progress, which validates moves and emits events."""

from collections import deque
from collections.abc import Callable

from peace_tui.engine import dealers
from peace_tui.engine.cards import Card, format_cards, validate_card
from peace_tui.engine.deal import Deal
from peace_tui.engine.events import End, Event, Led, Reason, Trick, mask_cards
from peace_tui.engine.games import create_initial_position
from peace_tui.engine.rules import Level
from peace_tui.engine.sides import Pair, Side
from peace_tui.engine.validation import parse_enum, validate_type
from peace_tui.engine.views import View


class GameOverError(Exception):
    """Raised when a move, suggestion or resignation is requested after the game has ended."""


class Game:
    """Plays a `Deal` one move at a time, and emits an event to its subscribers for each move."""

    def __init__(self, deal: Deal) -> None:
        validate_type("deal", deal, Deal)
        self._deal = deal
        self._position = create_initial_position(deal.rules, deal.hands, deal.seed)
        self._last_trick: Trick | None = None
        self._plays: tuple[Card, ...] = ()
        self._end: End | None = None
        self._subscribers: dict[object, Callable[[Event], object]] = {}
        self._pending_deliveries: deque[tuple[object, Event]] = deque()
        """Each event not yet delivered, with the token of the subscriber that is to receive it."""
        self._is_dispatching = False

    @property
    def deal(self) -> Deal:
        return self._deal

    @property
    def tricks(self) -> int:
        """The number of completed tricks."""
        return self._position.tricks

    @property
    def score(self) -> Pair[int]:
        """The size of each side's win pile, or in War the size of each side's deck."""
        return self._position.score

    @property
    def decks(self) -> Pair[tuple[Card, ...]]:
        """A copy of each side's deck, top card first."""
        return Pair(*map(tuple, self._position.decks))

    @property
    def limbo(self) -> tuple[Card, ...]:
        """A copy of the cards in limbo: the player's in the order laid, then the dealer's."""
        return (*self._position.limbo_cards.player, *self._position.limbo_cards.dealer)

    @property
    def turn(self) -> Side | None:
        """The side that must choose a card. None in Peace and War, and after the game ends."""
        return None if self._end else self._position.turn

    @property
    def plays(self) -> tuple[Card, ...]:
        """The cards that both sides have chosen, in order."""
        return self._plays

    @property
    def end(self) -> End | None:
        """The result of the game, or None while the game is in progress."""
        return self._end

    def view(self, seat: Side | str | None) -> View:
        """Return the information available to `seat`. A `seat` of None is a spectator."""
        if seat is not None:
            seat = parse_enum("seat", seat, Side)
        position = self._position
        return View(
            seat=seat,
            rules=position.rules,
            total_card_count=sum(map(len, self._deal.hands)),
            score=position.score,
            decks=position.deck_sizes,
            hands=mask_cards(position.hands, seat),
            limbo=position.limbo,
            turn=self.turn,
            led=position.led,
            trick=self._last_trick.mask_for_seat(seat) if self._last_trick else None,
            plays=self._plays,
            odds=position.odds,
            end=self._end,
        )

    def subscribe(self, subscriber: Callable[[Event], object]) -> Callable[[], object]:
        """Call `subscriber` with each future event, ending with the `End`.

        A subscriber may make a move. That move's events are delivered after every subscriber has
        received the current event. Returns a function that unsubscribes `subscriber`.
        """
        if not callable(subscriber):
            raise ValueError(f"subscriber must be callable, not {subscriber!r}")
        token = object()
        self._subscribers[token] = subscriber
        return lambda: self._subscribers.pop(token, None)

    def move(self, card: Card | None = None) -> Led | Trick:
        """Make one move and return its event.

        In Duel, this plays `card` for the side whose turn it is. In Peace and War, `card` must be
        None, and both sides turn up their top cards.

        Raises ValueError if the move is illegal, and GameOverError if the game has ended.
        """
        self._raise_if_ended()
        position = self._position
        if position.turn:
            self._validate_card(position.turn, card)
        elif card is not None:
            raise ValueError(
                f"card must be None, not {card!r}: {position.rules.mode} has no choices"
            )
        event = position.play(card)
        self._end = position.end
        if card:
            self._plays += (card,)
        if isinstance(event, Trick):
            self._last_trick = event
        if self._subscribers:
            self._queue_event(event)
            if self._end:
                self._queue_event(self._end)
            self._dispatch_events()
        return event

    def suggest(self, level: Level | str | None = None) -> Card:
        """Return the card that `level` would play for the side whose turn it is.

        If `level` is None, the level in the deal's rules is used. Raises ValueError in a game
        without choices, and GameOverError if the game has ended.
        """
        self._raise_if_ended()
        if not self.turn:
            raise ValueError(f"cannot suggest a card: {self._deal.rules.mode} has no choices")
        if level is None:
            level = self._deal.rules.level
        level = parse_enum("level", level, Level)
        return dealers.choose_card(level, self.view(self.turn), self._deal.seed or 0)

    def play(self) -> Trick:
        """Complete one trick and return it. Raises GameOverError if the game has ended.

        In Duel, the `steady` level chooses for the player, and the deal's level for the dealer.
        If a subscriber answers the lead, this returns the last trick that the subscriber completed.
        """
        initial_trick = self._last_trick
        while True:
            event = self.move(self._choose_card())
            if isinstance(event, Trick):
                return event
            if self._last_trick and self._last_trick is not initial_trick:
                return self._last_trick

    def finish(self) -> End:
        """Make the moves that `play` would make until the game ends, and return the result."""
        while self._end is None:
            if self._subscribers or self._position.turn:
                self.move(self._choose_card())
            else:
                self._last_trick = self._position.play_to_end()
                self._end = self._position.end
        return self._end

    def resign(self, side: Side, reason: Reason = Reason.RESIGNED) -> End:
        """End the game as a loss for `side`. Raises GameOverError if it has already ended."""
        self._raise_if_ended()
        self._end = End(side.other, reason, self.tricks)
        self._queue_event(self._end)
        self._dispatch_events()
        return self._end

    def _choose_card(self) -> Card | None:
        """Return the card that `play` uses for the next move, or None if there is no choice."""
        turn = self._position.turn
        if not turn:
            return None
        return self.suggest(Level.STEADY if turn is Side.PLAYER else None)

    def _validate_card(self, side: Side, card: Card | None) -> None:
        validate_card("card", card)
        legal_cards = self._position.get_legal_cards()
        if card in legal_cards:
            return
        expected_text = f"expected one of {format_cards(legal_cards)}"
        if card in self._position.hands.of(side):
            raise ValueError(f"{card} is not a card that may be played now; {expected_text}")
        raise ValueError(f"{card} is not in the {side}'s hand; {expected_text}")

    def _raise_if_ended(self) -> None:
        if self._end:
            raise GameOverError(f"the game ended at trick {self.tricks}")

    def _queue_event(self, event: Event) -> None:
        for token in self._subscribers:
            self._pending_deliveries.append((token, event))

    def _dispatch_events(self) -> None:
        """Deliver the queued events in order, unless an outer call is already delivering them.

        If a subscriber raises, the remaining deliveries stay queued until the next move.
        """
        if self._is_dispatching:
            return
        self._is_dispatching = True
        try:
            while self._pending_deliveries:
                token, event = self._pending_deliveries.popleft()
                if token in self._subscribers:
                    self._subscribers[token](event)
        finally:
            self._is_dispatching = False
