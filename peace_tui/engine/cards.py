"""The 52 playing cards, with parsing and formatting."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from peace_tui.engine.validation import parse_int

FACES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
ACE = 14  # the ace's `Card.rank`
SUIT_SYMBOLS = "♣♦♥♠"


class Suit(IntEnum):
    """A card's suit, ordered from lowest to highest."""

    CLUBS = 0
    DIAMONDS = 1
    HEARTS = 2
    SPADES = 3


@dataclass(frozen=True, order=True, slots=True)
class Card:
    """An immutable card with a `rank` from 2 to 14 (the ace). Ordered by rank, then suit."""

    rank: int
    suit: Suit

    def __post_init__(self) -> None:
        rank = parse_int("rank", self.rank, 2, ACE)
        suit_index = parse_int("suit", self.suit, 0, len(Suit) - 1)
        # The dataclass is frozen, so plain assignment would raise.
        object.__setattr__(self, "rank", rank)
        object.__setattr__(self, "suit", Suit(suit_index))

    @staticmethod
    def parse(text: str) -> Card:
        """Return the card that `text` names, such as `QC`, `qc`, `Q♣`, `10H` or `Th`.

        Raises ValueError if `text` is not a face followed by a suit.
        """
        # Phone keyboards append a Unicode variation selector to a suit symbol.
        name = str(text).strip().removesuffix("\ufe0f").lower()
        if name not in _CARDS_BY_NAME:
            raise ValueError(f"{text!r} is not a card; expected a face and a suit, as in QC or 10H")
        return _CARDS_BY_NAME[name]

    @staticmethod
    def from_number(number: int) -> Card:
        """Return the card with this `number`. Raises ValueError unless it is from 1 to 52."""
        number = parse_int("number", number, 1, len(PACK))
        return PACK[number - 1]

    @property
    def number(self) -> int:
        """The card's 1-based position in a fresh deck: 1 is `2C` and 52 is `AS`."""
        return self.suit * len(FACES) + self.rank - 1

    @property
    def value(self) -> int:
        """The rank, except that an ace is 1. Comparison operators do not use it."""
        return 1 if self.rank == ACE else self.rank

    @property
    def face(self) -> str:
        """The rank as text: `2` to `10`, `J`, `Q`, `K` or `A`."""
        return FACES[self.rank - 2]

    def __str__(self) -> str:
        return self.face + "CDHS"[self.suit]

    def __repr__(self) -> str:
        return f"Card.parse('{self}')"


PACK = tuple(Card(rank, suit) for suit, rank in product(Suit, range(2, ACE + 1)))
"""All 52 cards, ordered by `Card.number`."""


def _index_cards_by_name() -> dict[str, Card]:
    cards_by_name = {}
    for card in PACK:
        faces = (card.face, card.face.replace("10", "T"))
        suits = (card.suit.name[0], SUIT_SYMBOLS[card.suit])
        for face, suit in product(faces, suits):
            cards_by_name[(face + suit).lower()] = card
    return cards_by_name


_CARDS_BY_NAME = _index_cards_by_name()


def validate_card(name: str, value: object) -> None:
    """Raise a ValueError that names `name`, unless `value` is a `Card`."""
    if not isinstance(value, Card):
        hint = "; convert text with Card.parse" if isinstance(value, str) else ""
        raise ValueError(f"{name} must be a Card, not {value!r}{hint}")


def collect_cards(name: str, cards: Iterable[Card]) -> tuple[Card, ...]:
    """Return `cards` as a tuple. Raises a ValueError that names `name` if one is not a card."""
    if isinstance(cards, str):
        raise ValueError(
            f"{name} must be an iterable of cards, not {cards!r}; convert text with Deck.parse"
        )
    try:
        iterator = iter(cards)
    except TypeError:
        raise ValueError(f"{name} must be an iterable of cards, not {cards!r}") from None
    card_tuple = tuple(iterator)
    item_name = f"each item of {name}"
    for card in card_tuple:
        validate_card(item_name, card)
    return card_tuple


def format_cards(cards: Iterable[Card]) -> str:
    """Return the names of `cards` separated by spaces, such as `QC 10H AS`."""
    return " ".join(map(str, cards))
