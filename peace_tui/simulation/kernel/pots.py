"""Pickup: moving the cards of decided tricks under a deck. war.py describes the deck layout."""

import numpy as np
from numba import njit
from numpy import uint64 as u64
from numpy.typing import NDArray

from peace_tui.engine import Pickup
from peace_tui.simulation.kernel.dealing import shuffle_cards
from peace_tui.simulation.kernel.intrinsics import (
    HIGH_BITS,
    LOW_BITS,
    ONE,
    ZERO,
    Bytes,
    Word,
    copy_bytes,
    count_set_bits,
    shuffle_bytes,
)

Span = tuple[Word, Word]
"""The start index and the length of one side's cards."""

PICKUP_RULES = tuple(Pickup)
PLAYER_FIRST = PICKUP_RULES.index(Pickup.PLAYER_FIRST)
LOSER_FIRST = PICKUP_RULES.index(Pickup.LOSER_FIRST)
SHUFFLED = PICKUP_RULES.index(Pickup.SHUFFLED)
LAST_FIRST = PICKUP_RULES.index(Pickup.LAST_FIRST)
HIGHEST_FIRST = PICKUP_RULES.index(Pickup.HIGHEST_FIRST)

GATHER_MULTIPLIER = u64(0x0102040810204080)  # packs each byte's low bit into the top byte


def _build_lookup_tables() -> tuple[NDArray[np.uint64], Bytes]:
    """Return two tables, indexed by a bitmask that selects among eight tricks.

    The first has 0xFF in the byte of each selected trick. The second has `shuffle_bytes` masks that
    take the selected tricks' cards from a word of first cards and a word of second cards.
    """
    byte_masks = np.zeros(256, np.uint64)
    shuffle_masks = np.zeros((256, 8, 2), np.uint8)
    for trick_bits in range(256):
        tricks = [trick for trick in range(8) if (trick_bits >> trick) & 1]
        byte_masks[trick_bits] = sum(255 << (8 * trick) for trick in tricks)
        for index, trick in enumerate(tricks):
            shuffle_masks[trick_bits, index] = (trick, trick + 8)
    return byte_masks, shuffle_masks.ravel()


BYTE_MASKS, SHUFFLE_MASKS = _build_lookup_tables()


@njit(inline="always")
def play_untied_tricks(
    decks: Bytes,
    player_bottom: Word,
    dealer_bottom: Word,
    player_cards: Word,
    dealer_cards: Word,
    run_length: Word,
    order_masks: tuple[Word, Word],
) -> Word:
    """Play `run_length` tricks, none of them tied, and return how many the player won.

    `player_cards` and `dealer_cards` each hold the top eight cards of a deck, one per byte.
    """
    # A byte's high bit (bit 7) survives the subtraction only if the player's card is not lower.
    win_bytes = ((player_cards | HIGH_BITS) - dealer_cards) >> u64(7) & LOW_BITS
    win_bits = win_bytes * GATHER_MULTIPLIER >> u64(56)
    swap_bits = get_dealer_first_bits(order_masks, win_bits)
    swap_delta = (player_cards ^ dealer_cards) & BYTE_MASKS[swap_bits & u64(255)]
    first_cards = player_cards ^ swap_delta
    second_cards = dealer_cards ^ swap_delta
    loss_bits = win_bits ^ u64(255)
    # Each entry of SHUFFLE_MASKS has 16 bytes.
    shuffle_bytes(
        decks, player_bottom, first_cards, second_cards, SHUFFLE_MASKS, win_bits * u64(16)
    )
    shuffle_bytes(
        decks, dealer_bottom, first_cards, second_cards, SHUFFLE_MASKS, loss_bits * u64(16)
    )
    run_mask = (ONE << run_length) - ONE
    return count_set_bits(win_bits & run_mask)


@njit(inline="always")
def get_order_masks(pickup: int) -> tuple[Word, Word]:
    """Return masks for a player win and for a loss: all ones if the dealer's cards go first."""
    if pickup in (PLAYER_FIRST, SHUFFLED):
        return ZERO, ZERO
    if pickup == LOSER_FIRST:
        return ~ZERO, ZERO
    # For two cards, highest-first equals winner-first, provided the higher card always wins.
    return ZERO, ~ZERO


@njit(inline="always")
def get_dealer_first_bits(order_masks: tuple[Word, Word], win_bits: Word) -> Word:
    """Return a bit for each trick, set if its pot starts with the dealer's cards.

    `win_bits` has a bit set for each trick that the player won.
    """
    return order_masks[1] ^ win_bits & (order_masks[0] ^ order_masks[1])


@njit(inline="always")
def pick_up_pot(
    decks: Bytes,
    first_span: Span,
    second_span: Span,
    target_index: Word,
    pickup: int,
    rng_state: Word,
) -> Word:
    """Move a war's cards to `target_index` in `pickup` order, and return the new RNG state."""
    if pickup == LAST_FIRST:
        copy_pairs_reversed(decks, first_span, second_span, target_index)
    else:
        copy_bytes(decks, first_span[0], decks, target_index, first_span[1])
        copy_bytes(decks, second_span[0], decks, target_index + first_span[1], second_span[1])
    if pickup == SHUFFLED:
        rng_state = shuffle_cards(decks, target_index, first_span[1] + second_span[1], rng_state)
    elif pickup == HIGHEST_FIRST:
        sort_descending(decks, target_index, first_span[1] + second_span[1])
    return rng_state


@njit(inline="always")
def copy_pairs_reversed(
    decks: Bytes, first_span: Span, second_span: Span, target_index: Word
) -> None:
    for offset in range(max(first_span[1], second_span[1])):
        for start, count in (first_span, second_span):
            if u64(offset) < count:
                decks[target_index] = decks[start + count - ONE - u64(offset)]
                target_index += ONE


@njit(inline="always")
def sort_descending(decks: Bytes, start: Word, count: Word) -> None:
    """Sort `count` cards from `start` in place, by insertion sort."""
    for offset in range(count):
        index = start + u64(offset)
        card = decks[index]
        while index > start and decks[index - ONE] < card:
            decks[index] = decks[index - ONE]
            index -= ONE
        decks[index] = card
