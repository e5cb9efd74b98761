"""The seeded random number generator and shuffle, as specified in docs/reference.md.

Any change to the output changes the game that every seed produces.
"""

from math import perm

MAX_SEED = 2**64 - 1
# SplitMix64's published state increment and multipliers. It also defines `next_uint64`'s shifts.
GAMMA = 0x9E3779B97F4A7C15
MIX_MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
# A 58-bit fraction multiplied by a count of up to 52 cards still fits in a 64-bit register.
FRACTION_BITS = 58
FRACTION_MASK = (1 << FRACTION_BITS) - 1
SWAPS_PER_WORD = 9


class SplitMix64:
    """The SplitMix64 pseudorandom number generator, with single bits and shuffling."""

    def __init__(self, seed: int) -> None:
        self._state = seed
        self._bit_buffer = ""
        """A word in binary. Indexing a string is faster than shifting a 64-bit integer."""
        self._buffered_bit_count = 0

    def next_uint64(self) -> int:
        """Return the next 64-bit word."""
        self._state = (self._state + GAMMA) & MAX_SEED
        mixed = self._state
        mixed = ((mixed ^ (mixed >> 30)) * MIX_MULTIPLIERS[0]) & MAX_SEED
        mixed = ((mixed ^ (mixed >> 27)) * MIX_MULTIPLIERS[1]) & MAX_SEED
        return mixed ^ (mixed >> 31)

    def next_bit(self) -> bool:
        """Return the next bit. Each word supplies 64 bits, least significant first."""
        if not self._buffered_bit_count:
            self._bit_buffer = f"{self.next_uint64():064b}"
            self._buffered_bit_count = 64
        self._buffered_bit_count -= 1
        return self._bit_buffer[self._buffered_bit_count] == "1"

    def shuffle[T](self, items: list[T]) -> None:
        """Shuffle `items` uniformly in place by Fisher-Yates, with up to nine swaps per word."""
        if len(items) == 2:
            if self.next_bit():
                items.reverse()
            return
        unshuffled_count = len(items)
        while unshuffled_count > 1:
            # With more than 52 items, nine swaps could have more outcomes than a fraction encodes.
            swap_count = min(SWAPS_PER_WORD, unshuffled_count - 1) if unshuffled_count <= 52 else 1
            fraction = self._next_unbiased_fraction(perm(unshuffled_count, swap_count))
            for candidate_count in range(unshuffled_count, unshuffled_count - swap_count, -1):
                fraction *= candidate_count
                index = fraction >> FRACTION_BITS
                fraction &= FRACTION_MASK
                last_index = candidate_count - 1
                items[index], items[last_index] = items[last_index], items[index]
            unshuffled_count -= swap_count

    def _next_unbiased_fraction(self, outcome_count: int) -> int:
        """Return a fixed-point fraction that maps uniformly onto `outcome_count` outcomes.

        Lemire's rejection method discards the words that would bias the result.
        """
        while True:
            fraction = self.next_uint64() & FRACTION_MASK
            remainder = (fraction * outcome_count) & FRACTION_MASK
            if remainder >= 2**FRACTION_BITS % outcome_count:
                return fraction


def create_rngs(seed: int) -> tuple[SplitMix64, SplitMix64]:
    """Return the generator for dealing and the generator for War's shuffled pickups.

    They are separate so that a game plays identically whether its hands were dealt from `seed` or
    supplied by the caller.
    """
    deal_rng = SplitMix64(seed)
    return deal_rng, SplitMix64(deal_rng.next_uint64())
