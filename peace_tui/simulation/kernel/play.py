"""The kernel's entry point, and Peace. A differential test compares it with the engine."""

import numpy as np
from numba import njit
from numpy import uint64 as u64
from numpy.typing import NDArray

from peace_tui.engine import Ties
from peace_tui.simulation.kernel.dealing import (
    HALF_PACK_SIZE,
    PACK_SIZE,
    generate_uint64,
    shuffle_hand,
    shuffle_pack,
)
from peace_tui.simulation.kernel.intrinsics import ONE, TWO, ZERO, Bytes, Word, strip_refcount
from peace_tui.simulation.kernel.pots import SHUFFLED
from peace_tui.simulation.kernel.war import DEALER_OFFSET, MOST_CARDS, get_winner_index, play_war

SCRATCH_SHAPE = 3, 2 * int(DEALER_OFFSET)  # rows: `deck`, `buffer` and `decks` in `play_games`
TIE_RULES = tuple(Ties)
TIES_SUIT = TIE_RULES.index(Ties.SUIT)
TIES_CARRY = TIE_RULES.index(Ties.CARRY)


@njit(inline="always")
def play_peace(decks: Bytes, trick_count: Word, ties: int) -> tuple[Word, Word, int]:
    """Return the sizes of the player's and the dealer's win piles, and the tied trick count."""
    player_pile_size = dealer_pile_size = limbo_size = ZERO
    tie_count = 0
    if ties == TIES_SUIT:  # a separate loop, because one without limbo can be vectorized
        for trick_index in range(trick_count):
            player_pile_size += TWO * u64(
                decks[u64(trick_index)] > decks[DEALER_OFFSET + u64(trick_index)]
            )
        return player_pile_size, TWO * trick_count - player_pile_size, tie_count
    for trick_index in range(trick_count):
        player_card = decks[u64(trick_index)]
        dealer_card = decks[DEALER_OFFSET + u64(trick_index)]
        pot_size = limbo_size + TWO
        player_pile_size += pot_size * u64(player_card > dealer_card)
        dealer_pile_size += pot_size * u64(player_card < dealer_card)
        tie_count += player_card == dealer_card
        limbo_size = pot_size * u64((player_card == dealer_card) & (ties == TIES_CARRY))
    return player_pile_size, dealer_pile_size, tie_count


def play_games(
    columns: NDArray[np.int32],
    scratch: Bytes,
    first_seed: Word,
    initial_deck: Bytes,
    hand_sizes: tuple[Word, Word] | None,
    should_shuffle_hands: bool,
    riffle_count: int,
    has_wars: bool,
    ties: int,
    ace_rank: Word,
    face_down_count: Word,
    pickup: int,
    short: int,
    trick_limit: Word,
) -> None:
    """Write the `GameOutcome` of seed `first_seed + i` to `columns[:, i]`, for every i.

    If `hand_sizes` is not None, `initial_deck` holds the player's hand and then the dealer's. Numba
    compiles that case separately and on demand, so that a full pack's sizes remain constants.
    """
    player_count = HALF_PACK_SIZE
    card_count = PACK_SIZE
    if hand_sizes is not None:
        player_count = hand_sizes[0]
        card_count = hand_sizes[0] + hand_sizes[1]
    initial_deck = strip_refcount(initial_deck)
    scratch = strip_refcount(scratch)
    deck = scratch[0]
    buffer = scratch[1]
    decks = scratch[2]
    # Where equal ranks tie, the two suit bits of each card are shifted out.
    suit_shift = 2 if has_wars or ties != TIES_SUIT else 0
    for game_index in range(columns.shape[1]):
        deal_rng_state, pickup_rng_state = generate_uint64(first_seed + u64(game_index))
        if hand_sizes is None:
            shuffle_pack(deck, initial_deck, buffer, riffle_count, deal_rng_state)
            for index in range(HALF_PACK_SIZE):
                decks[u64(index)] = deck[TWO * u64(index)] >> suit_shift
                decks[DEALER_OFFSET + u64(index)] = deck[TWO * u64(index) + ONE] >> suit_shift
        else:
            for index in range(card_count):
                target_index = (
                    u64(index)
                    if u64(index) < player_count
                    else DEALER_OFFSET + u64(index) - player_count
                )
                decks[target_index] = initial_deck[u64(index)] >> suit_shift
            if should_shuffle_hands:
                deal_rng_state = shuffle_hand(decks, ZERO, player_count, deal_rng_state)
                shuffle_hand(decks, DEALER_OFFSET, card_count - player_count, deal_rng_state)
        ace_count = 0
        pile_size = ZERO
        for index in range(player_count):
            ace_count += u64(decks[u64(index)] >> (2 - suit_shift)) == ace_rank
        if not has_wars:
            pile_size, dealer_pile_size, tie_count = play_peace(decks, player_count, ties)
            winner_index = get_winner_index(pile_size, dealer_pile_size)
            result = winner_index, MOST_CARDS, player_count, tie_count, ZERO, ZERO
        elif pickup == SHUFFLED:  # inlined separately, so cycle detection is compiled out
            result = play_war(
                decks,
                buffer,
                player_count,
                card_count,
                SHUFFLED,
                face_down_count,
                short,
                trick_limit,
                pickup_rng_state,
            )
        else:
            result = play_war(
                decks,
                buffer,
                player_count,
                card_count,
                pickup,
                face_down_count,
                short,
                trick_limit,
                pickup_rng_state,
            )
        winner_index, reason_index, trick_count, war_count, period, face_down_shortfall = result
        columns[0, game_index] = winner_index
        columns[1, game_index] = reason_index
        columns[2, game_index] = trick_count
        columns[3, game_index] = war_count
        columns[4, game_index] = period
        columns[5, game_index] = ace_count
        columns[6, game_index] = pile_size
        columns[7, game_index] = (
            trick_count + u64(war_count) * face_down_count - face_down_shortfall
        )
