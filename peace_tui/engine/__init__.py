"""The rules of Peace, War and Duel.

The package uses only the standard library, and its only I/O is reading the dealers' weights. The
names in `__all__` are the project's entire public Python API: see docs/library.md.

A `Deal` (deal.py) initializes a `Game` (game.py), which applies moves to a position (games/) and
emits an event (events.py) for each one. Players and the computer strategies (dealers/) receive only
a `View` (views.py), which omits hidden cards. rules.py defines the house rules.
"""

from peace_tui.engine.cards import Card, Suit
from peace_tui.engine.deal import Deal
from peace_tui.engine.deck import Deck
from peace_tui.engine.events import End, Led, Reason, Trick
from peace_tui.engine.game import Game, GameOverError
from peace_tui.engine.rules import Ace, Level, Mode, Pickup, Rules, Short, Ties
from peace_tui.engine.sides import Pair, Side
from peace_tui.engine.views import View

__all__ = [
    "Ace",
    "Card",
    "Deal",
    "Deck",
    "End",
    "Game",
    "GameOverError",
    "Led",
    "Level",
    "Mode",
    "Pair",
    "Pickup",
    "Reason",
    "Rules",
    "Short",
    "Side",
    "Suit",
    "Ties",
    "Trick",
    "View",
]
