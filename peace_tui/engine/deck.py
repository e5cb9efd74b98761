"""A deck of cards, with shuffling, cutting and dealing."""

from collections import deque
from collections.abc import Iterable, Iterator
from random import SystemRandom

from peace_tui.engine.cards import PACK, Card, collect_cards, format_cards
from peace_tui.engine.rng import MAX_SEED, SplitMix64, create_rngs
from peace_tui.engine.rules import MAX_RIFFLES
from peace_tui.engine.sides import Pair
from peace_tui.engine.validation import parse_int, validate_type


class Deck:
    """A mutable sequence of any number of cards, top card first.

    An invalid argument raises ValueError and leaves the deck unchanged.
    """

    __slots__ = ("_cards",)

    def __init__(self, cards: Iterable[Card] = ()) -> None:
        self._cards = deque(collect_cards("cards", cards))

    @classmethod
    def fresh(cls) -> Deck:
        """Return a deck of all 52 cards, ordered by `Card.number`."""
        return cls(PACK)

    @classmethod
    def parse(cls, text: str) -> Deck:
        """Return a deck of the whitespace-separated cards in `text`, such as `QC 10H AS`."""
        validate_type("text", text, str)
        return cls(map(Card.parse, text.split()))

    def __len__(self) -> int:
        return len(self._cards)

    def __iter__(self) -> Iterator[Card]:
        return iter(self._cards)

    def __str__(self) -> str:
        return format_cards(self)

    def __repr__(self) -> str:
        return f"Deck.parse('{self}')"

    def draw(self) -> Card:
        """Remove and return the top card. Raises IndexError if the deck is empty."""
        if not self._cards:
            raise IndexError("the deck is empty")
        return self._cards.popleft()

    def add(self, *cards: Card) -> None:
        """Append `cards` to the bottom of the deck, in order."""
        self._cards.extend(collect_cards("cards", cards))

    def deal_to(self, other: Deck) -> None:
        """Move the top card to the bottom of `other`."""
        validate_type("other", other, Deck)
        other.add(self.draw())

    def cut(self, at: int | None = None) -> tuple[Deck, Deck]:
        """Split the deck into two new decks, top part first, and leave this deck empty.

        `at` is the size of the top part. If it is None, the size is half, rounded down.
        """
        if at is None:
            at = len(self) // 2
        at = parse_int("at", at, 0, len(self))
        cards = self._remove_all_cards()
        return Deck(cards[:at]), Deck(cards[at:])

    def deal(self) -> Pair[tuple[Card, ...]]:
        """Deal all cards alternately into two hands, player first, and leave the deck empty."""
        cards = self._remove_all_cards()
        return Pair(cards[0::2], cards[1::2])

    def shuffle(self, *, seed: int | None = None) -> None:
        """Shuffle the deck uniformly. A `seed` makes the order reproducible."""
        cards = list(self)
        _create_deal_rng(seed).shuffle(cards)
        self._cards = deque(cards)

    def riffle(self, times: int = 1, *, seed: int | None = None) -> None:
        """Riffle the deck `times` times. A `seed` makes the order reproducible.

        Each riffle cuts the deck in half, and a random bit selects the half that supplies each
        next card.
        """
        times = parse_int("times", times, 0, MAX_RIFFLES)
        rng = _create_deal_rng(seed)
        for _ in range(times):
            halves = [deque(half) for half in self.cut()]
            while all(halves):
                card = halves[rng.next_bit()].popleft()
                self._cards.append(card)
            self._cards.extend(halves[0] + halves[1])

    def _remove_all_cards(self) -> tuple[Card, ...]:
        cards = tuple(self)
        self._cards.clear()
        return cards


def deal_hands(seed: int, riffle_count: int | None) -> Pair[tuple[Card, ...]]:
    """Return the hands that `seed` deals from a fresh deck.

    `riffle_count` is the number of riffles, or None for a uniform shuffle.
    """
    deck = Deck.fresh()
    if riffle_count is None:
        deck.shuffle(seed=seed)
    else:
        deck.riffle(riffle_count, seed=seed)
    return deck.deal()


def is_uniform_deal(hands: Pair[tuple[Card, ...]], seed: int | None) -> bool:
    """Return whether `hands` are those that `seed` deals from a uniformly shuffled full deck."""
    return seed is not None and hands == deal_hands(seed, None)


def _create_deal_rng(seed: int | None) -> SplitMix64:
    """Return the dealing generator for `seed`, or for a random seed if `seed` is None."""
    if seed is None:
        seed = SystemRandom().randrange(MAX_SEED + 1)
    seed = parse_int("seed", seed, 0, MAX_SEED)
    deal_rng, _ = create_rngs(seed)
    return deal_rng
