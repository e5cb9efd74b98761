"""The serializable form of a game."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat

from peace_tui.engine.cards import Card
from peace_tui.engine.deal import Deal
from peace_tui.engine.events import RESIGNATION_REASONS, End, Event
from peace_tui.engine.game import Game
from peace_tui.engine.games import get_features


@dataclass(frozen=True, slots=True)
class Record:
    """A deal and its moves, from which the game can be replayed. The field names are stored."""

    deal: Deal
    plays: tuple[Card, ...] = ()
    """The cards chosen by both sides, so that replay does not depend on the dealer's strategy."""
    tricks: int = 0
    """The number of completed tricks, which fully determines a game without choices."""
    given_up: End | None = None
    """The result if a side resigned or forfeited, otherwise None."""

    @classmethod
    def from_game(cls, game: Game) -> Record:
        resignation = None
        if game.end and game.end.reason in RESIGNATION_REASONS:
            resignation = game.end
        return cls(game.deal, game.plays, game.tricks, resignation)

    def replay(self, on_event: Callable[[Event], object] | None = None) -> Game:
        """Return a new game advanced to the recorded state.

        If `on_event` is given, it is called with each replayed event, and with no later event.
        """
        game = Game(self.deal)
        unsubscribe = game.subscribe(on_event) if on_event else None
        for card in self.iter_moves():
            game.move(card)
        self.apply_resignation(game)
        if unsubscribe:
            unsubscribe()
        return game

    def apply_resignation(self, game: Game) -> None:
        """End `game` by the recorded resignation or forfeit, if any. Call after the last move."""
        if self.given_up and self.given_up.winner and not game.end:
            game.resign(self.given_up.winner.other, self.given_up.reason)

    def iter_moves(self) -> Iterator[Card | None]:
        """Return an iterator over the arguments to pass to `Game.move`, in order."""
        if get_features(self.deal.rules.mode).has_choices:
            return iter(self.plays)
        return repeat(None, self.tricks)
