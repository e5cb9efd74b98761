"""The kernel's port of engine/rng.py. Functions take the RNG state and return the new state."""

from collections.abc import Sequence
from math import perm

import numpy as np
from numba import njit
from numpy import uint64 as u64

from peace_tui.engine import Card, Rules
from peace_tui.engine.cards import PACK
from peace_tui.engine.rng import (
    FRACTION_BITS,
    FRACTION_MASK,
    GAMMA,
    MIX_MULTIPLIERS,
    SWAPS_PER_WORD,
)
from peace_tui.simulation.kernel.intrinsics import ONE, TWO, ZERO, Bytes, Word, copy_bytes

PACK_SIZE = u64(len(PACK))
HALF_PACK_SIZE = u64(len(PACK) // 2)
UNIFORM_SHUFFLE = -1  # the `riffle_count` that selects a uniform shuffle
# Indexed by the number of cards left to shuffle: how many permutations one random word selects
# from, and the remainder below which that word is rejected to avoid bias (Lemire's method).
PERMUTATION_COUNTS = np.array(
    [perm(size, min(SWAPS_PER_WORD, max(size - 1, 0))) for size in range(len(PACK) + 1)], np.uint64
)
REJECTION_THRESHOLDS = np.array(
    [2**FRACTION_BITS % int(count) for count in PERMUTATION_COUNTS], np.uint64
)


def encode_cards(rules: Rules, cards: Sequence[Card]) -> Bytes:
    """Encode each card as `rank << 2 | suit`, which sorts in Peace's order.

    Under rules where equal ranks tie, `play_games` shifts the suit bits out.
    """
    deck = np.zeros(len(PACK) + 8, np.uint8)  # `copy_bytes` reads whole words
    deck[: len(cards)] = [rules.get_rank(card) << 2 | card.suit for card in cards]
    return deck


@njit(inline="always")
def generate_uint64(rng_state: Word) -> tuple[Word, Word]:
    """Advance SplitMix64, and return the new state and its output."""
    rng_state += u64(GAMMA)
    mixed = (rng_state ^ rng_state >> u64(30)) * u64(MIX_MULTIPLIERS[0])
    mixed = (mixed ^ mixed >> u64(27)) * u64(MIX_MULTIPLIERS[1])
    return rng_state, mixed ^ mixed >> u64(31)


@njit(inline="always")
def shuffle_cards(cards: Bytes, start: Word, remaining_count: Word, rng_state: Word) -> Word:
    """Shuffle `remaining_count` cards from `start`, and return the new RNG state."""
    while remaining_count > ONE:
        rng_state, fraction = generate_uint64(rng_state)
        fraction &= u64(FRACTION_MASK)
        remainder = fraction * PERMUTATION_COUNTS[remaining_count] & u64(FRACTION_MASK)
        if remainder < REJECTION_THRESHOLDS[remaining_count]:
            continue
        for _ in range(min(SWAPS_PER_WORD, int(np.int64(remaining_count)) - 1)):
            fraction *= remaining_count
            remaining_count -= ONE
            swap_index = start + (fraction >> u64(FRACTION_BITS))
            last_index = start + remaining_count
            fraction &= u64(FRACTION_MASK)
            cards[swap_index], cards[last_index] = cards[last_index], cards[swap_index]
    return rng_state


@njit(inline="always")
def shuffle_hand(cards: Bytes, start: Word, size: Word, deal_rng_state: Word) -> Word:
    """Shuffle one hand with an RNG seeded from `deal_rng_state`, and return the new state."""
    deal_rng_state, rng_state = generate_uint64(deal_rng_state)
    if size != TWO:
        shuffle_cards(cards, start, size, rng_state)
    elif generate_uint64(rng_state)[1] & ONE:
        cards[start], cards[start + ONE] = cards[start + ONE], cards[start]
    return deal_rng_state


@njit(inline="always")
def riffle_deck(deck: Bytes, halves: Bytes, riffle_count: int, rng_state: Word) -> None:
    random_bits = random_bit_count = ZERO
    for _ in range(riffle_count):
        copy_bytes(deck, ZERO, halves, ZERO, PACK_SIZE)
        upper_index = ZERO
        lower_index = HALF_PACK_SIZE
        for index in range(PACK_SIZE):
            from_lower = u64(upper_index == HALF_PACK_SIZE)
            if upper_index < HALF_PACK_SIZE and lower_index < PACK_SIZE:
                if not random_bit_count:
                    rng_state, random_bits = generate_uint64(rng_state)
                    random_bit_count = u64(64)
                from_lower = random_bits & ONE
                random_bits >>= ONE
                random_bit_count -= ONE
            deck[index] = halves[lower_index if from_lower else upper_index]
            upper_index = upper_index + ONE - from_lower
            lower_index += from_lower


@njit(inline="always")
def shuffle_pack(
    deck: Bytes, initial_deck: Bytes, buffer: Bytes, riffle_count: int, rng_state: Word
) -> None:
    """Fill `deck` with a shuffled copy of `initial_deck`. `buffer` is scratch space."""
    copy_bytes(initial_deck, ZERO, deck, ZERO, PACK_SIZE)
    if riffle_count == UNIFORM_SHUFFLE:
        shuffle_cards(deck, ZERO, PACK_SIZE, rng_state)
    else:
        riffle_deck(deck, buffer, riffle_count, rng_state)
