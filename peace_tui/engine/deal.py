"""The initial state of a game: rules, hands and seed."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import SystemRandom

from peace_tui.engine.cards import Card, collect_cards
from peace_tui.engine.deck import deal_hands
from peace_tui.engine.games import get_features
from peace_tui.engine.rng import MAX_SEED
from peace_tui.engine.rules import Rules
from peace_tui.engine.sides import Pair, Side
from peace_tui.engine.validation import parse_int, validate_type

# Exclusive bound on generated seeds for games without hidden hands, so they are easy to share.
_SHORT_SEED_LIMIT = 10**9
# Fewer riffles preserve runs of the fresh deck's order, from which a hand can be inferred.
MIN_SAFE_RIFFLES = 7


@dataclass(frozen=True, slots=True)
class Deal:
    """The rules, both hands (top card first) and the seed that together define a game.

    When `hands` are supplied directly, `seed` affects only `shuffled` pickups and the dealer's
    random choices, and None is treated as 0.

    Raises ValueError if an argument has the wrong type, a hand is empty, a card appears twice,
    `seed` is out of range, or the hands differ in size in a mode that requires equal hands.
    """

    rules: Rules
    hands: Pair[tuple[Card, ...]]
    seed: int | None = None

    def __post_init__(self) -> None:
        validate_type("rules", self.rules, Rules)
        # The dataclass is frozen, so plain assignment would raise.
        object.__setattr__(self, "hands", _collect_hands(self.hands))
        if self.seed is not None:
            object.__setattr__(self, "seed", parse_int("seed", self.seed, 0, MAX_SEED))
        player_hand, dealer_hand = self.hands
        features = get_features(self.rules.mode)
        if features.has_win_piles and len(player_hand) != len(dealer_hand):
            raise ValueError(
                f"{features.title} needs equal hands, but the player has {len(player_hand)} "
                f"and the dealer has {len(dealer_hand)}"
            )

    @classmethod
    def shuffled(cls, rules: Rules, seed: int | None = None) -> Deal:
        """Shuffle a fresh deck and deal it. If `seed` is None, a random seed is generated."""
        validate_type("rules", rules, Rules)
        if seed is None:
            seed = generate_seed(is_secret=get_features(rules.mode).has_choices)
        return cls(rules, deal_hands(seed, rules.riffles), seed)


def _collect_hands(hands: Pair[Iterable[Card]]) -> Pair[tuple[Card, ...]]:
    """Return `hands` as tuples. Raises ValueError unless they are two hands of distinct cards."""
    try:
        player_cards, dealer_cards = hands
    except TypeError, ValueError:
        raise ValueError(
            f"hands must be two hands, the player's and the dealer's, not {hands!r}"
        ) from None
    player_hand = collect_cards("hands.player", player_cards)
    dealer_hand = collect_cards("hands.dealer", dealer_cards)
    collected_hands = Pair(player_hand, dealer_hand)
    for side in Side:
        if not collected_hands.of(side):
            raise ValueError(f"the {side} has no cards; each hand needs at least one")
    seen_numbers = set()
    for card in player_hand + dealer_hand:
        number = card.number  # An integer is faster to hash than a `Card`.
        if number in seen_numbers:
            raise ValueError(f"{card} is dealt twice; each card may appear only once in hands")
        seen_numbers.add(number)
    return collected_hands


def generate_seed(is_secret: bool) -> int:
    """Return a random seed: 64 bits if `is_secret`, otherwise at most nine digits.

    All short seeds can be enumerated in minutes, so a few known cards would reveal a short seed.
    """
    return SystemRandom().randrange(MAX_SEED + 1 if is_secret else _SHORT_SEED_LIMIT)


def is_well_shuffled(rules: Rules) -> bool:
    """Return whether `rules` shuffle thoroughly enough to keep a hand unpredictable."""
    return rules.riffles is None or rules.riffles >= MIN_SAFE_RIFFLES


def is_dealt_from_seed(deal: Deal) -> bool:
    """Return whether `deal.hands` are the hands that `deal.seed` produces."""
    return deal.seed is not None and deal.hands == deal_hands(deal.seed, deal.rules.riffles)
