"""The game mode and the house rules. docs/architecture.md lists the steps to add a rule."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from peace_tui.engine.cards import Card
from peace_tui.engine.validation import parse_enum, parse_int

MAX_DOWN = 10
MAX_RIFFLES = 1000


class Mode(StrEnum):
    """The game to play."""

    PEACE = "peace"
    WAR = "war"
    DUEL = "duel"


class Pickup(StrEnum):
    """The order in which a pot is added to the bottom of the winner's deck in War."""

    WINNER_FIRST = "winner-first"
    LOSER_FIRST = "loser-first"
    PLAYER_FIRST = "player-first"
    SHUFFLED = "shuffled"
    LAST_FIRST = "last-first"
    HIGHEST_FIRST = "highest-first"


class Short(StrEnum):
    """The outcome in War when a side has too few cards to complete a war."""

    LOSE = "lose"
    LAST_CARD = "last-card"
    DRAW = "draw"


class Ace(StrEnum):
    """Whether the ace beats the king or loses to the 2."""

    HIGH = "high"
    LOW = "low"


class Ties(StrEnum):
    """How Peace resolves a trick of equal ranks."""

    SUIT = "suit"
    VOID = "void"
    CARRY = "carry"


class Level(StrEnum):
    """The dealer's strategy in Duel."""

    EASY = "easy"
    STEADY = "steady"
    SHARP = "sharp"
    BOLD = "bold"
    WARY = "wary"
    MASTER = "master"


LADDER = (Level.EASY, Level.BOLD, Level.WARY, Level.SHARP, Level.MASTER)
"""The ladder's levels, weakest first. `steady` is the baseline and is not on the ladder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """The mode and the house rules. Each mode ignores the rules that do not apply to it.

    An enum field also accepts its string value, as in `Rules(mode="war")`. Raises ValueError if a
    value is invalid.
    """

    mode: Mode = Mode.PEACE
    riffles: int | None = None
    """The number of riffles before the deal, or None for a uniform shuffle."""
    down: int = 3
    """The number of cards that each side lays face down in a war."""
    pickup: Pickup = Pickup.WINNER_FIRST
    short: Short = Short.LOSE
    ace: Ace = Ace.HIGH
    level: Level = Level.STEADY
    ties: Ties = Ties.SUIT

    def __post_init__(self) -> None:
        # Convert strings to enum members. The dataclass is frozen, so plain assignment would raise.
        object.__setattr__(self, "mode", parse_enum("mode", self.mode, Mode))
        object.__setattr__(self, "pickup", parse_enum("pickup", self.pickup, Pickup))
        object.__setattr__(self, "short", parse_enum("short", self.short, Short))
        object.__setattr__(self, "ace", parse_enum("ace", self.ace, Ace))
        object.__setattr__(self, "level", parse_enum("level", self.level, Level))
        object.__setattr__(self, "ties", parse_enum("ties", self.ties, Ties))
        object.__setattr__(self, "down", parse_int("down", self.down, 0, MAX_DOWN))
        if self.riffles is not None:
            object.__setattr__(self, "riffles", parse_int("riffles", self.riffles, 0, MAX_RIFFLES))

    def get_rank(self, card: Card) -> int:
        """Return the rank by which `card` is compared. A low ace has rank 1."""
        return card.rank if self.ace is Ace.HIGH else card.value

    def get_sort_key(self, card: Card) -> tuple[int, int]:
        """Return a key that orders cards by `get_rank`, then by suit."""
        return self.get_rank(card), card.suit

    def sort_cards(self, cards: Iterable[Card]) -> tuple[Card, ...]:
        """Return `cards` sorted from lowest to highest."""
        return tuple(sorted(cards, key=self.get_sort_key))
