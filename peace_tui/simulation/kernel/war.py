"""The kernel's port of the engine's War.

Both decks are in one byte array: the player's at index 0 and the dealer's at `DEALER_OFFSET`. The
sides turn up cards at the same rate, so one index, `top`, reads both. Won cards are appended at the
winner's bottom index. Cards in limbo stay just before `top` until they are won.

A uint64 holds eight cards, so one branchless step plays up to eight tricks. Bytes written past a
deck's bottom are never read as cards.

Almost all integers are unsigned (`u64`), which avoids Numba's negative-index check on each access.
"""

from numba import njit
from numpy import uint64 as u64

from peace_tui.engine import Short, Side
from peace_tui.engine.games.war import FIRST_CHECKPOINT_TRICK
from peace_tui.simulation.kernel.dealing import generate_uint64
from peace_tui.simulation.kernel.intrinsics import (
    EIGHT,
    HIGH_BITS,
    LOW_BITS,
    ONE,
    TWO,
    ZERO,
    Bytes,
    Word,
    copy_bytes,
    count_trailing_zeros,
    load_word,
)
from peace_tui.simulation.kernel.pots import (
    SHUFFLED,
    get_dealer_first_bits,
    get_order_masks,
    pick_up_pot,
    play_untied_tricks,
)
from peace_tui.simulation.outcomes import REASONS, WINNERS

WarResult = tuple[int, int, Word, int, Word, Word]
"""Winner index, reason index, trick count, war count, period, and the face-down shortfall."""

SHORT_RULES = tuple(Short)
SHORT_LAST_CARD = SHORT_RULES.index(Short.LAST_CARD)
SHORT_DRAW = SHORT_RULES.index(Short.DRAW)
PLAYER, DEALER, NO_WINNER = (WINNERS.index(side) for side in (Side.PLAYER, Side.DEALER, None))
MOST_CARDS, OUT_OF_CARDS, OUT_IN_WAR, LOOP, LIMIT = range(len(REASONS))

DEALER_OFFSET = u64(1024)
COMPACT_THRESHOLD = DEALER_OFFSET - u64(256)  # leaves space for the longest war plus a deck


@njit(inline="always")
def get_winner_index(player_count: Word, dealer_count: Word) -> int:
    """Return the index in `WINNERS` of the side with more cards."""
    if player_count == dealer_count:
        return NO_WINNER
    return PLAYER if player_count > dealer_count else DEALER


@njit(inline="always")
def play_war(
    decks: Bytes,
    checkpoint: Bytes,
    player_count: Word,
    card_count: Word,
    pickup: int,
    face_down_count: Word,
    short: int,
    trick_limit: Word,
    rng_state: Word,
) -> WarResult:
    """Play one game. Between wars, the player holds `player_count` of the `card_count` cards.

    `checkpoint` is scratch space for the position that cycle detection compares against.
    `shortfall` counts the face-down cards that the player was due to lay but did not have.
    """
    top = trick_count = shortfall = random_bits = random_bit_count = ZERO
    checkpoint_trick = checkpoint_player_count = next_checkpoint_trick = ZERO
    war_count = 0
    reserved_count = u64(short == SHORT_LAST_CARD)
    order_masks = get_order_masks(pickup)
    while ZERO < player_count < card_count:
        if top >= COMPACT_THRESHOLD:
            copy_bytes(decks, top, decks, ZERO, card_count)
            copy_bytes(decks, DEALER_OFFSET + top, decks, DEALER_OFFSET, card_count)
            top = ZERO
        player_cards = load_word(decks, top)
        dealer_cards = load_word(decks, DEALER_OFFSET + top)
        max_run_length = min(
            player_count, card_count - player_count, trick_limit - trick_count, EIGHT
        )

        if pickup != SHUFFLED:
            # Brent's algorithm, as in the engine's CycleDetector. The checkpoint can recur only
            # where both its top cards do, so a step stops there for a full comparison.
            # `match_bits` has a byte per trick: 255 masks the next trick, and >> 3 counts bytes.
            match_bits = find_checkpoint_matches(
                player_cards, dealer_cards, checkpoint, checkpoint_player_count
            )
            if (
                match_bits & u64(255)
                and player_count == checkpoint_player_count
                and equals_checkpoint(decks, top, player_count, card_count, checkpoint)
            ):
                period = trick_count - checkpoint_trick
                return NO_WINNER, LOOP, trick_count, war_count, period, shortfall
            if trick_count >= next_checkpoint_trick:
                copy_bytes(decks, top, checkpoint, ZERO, player_count)
                copy_bytes(
                    decks, DEALER_OFFSET + top, checkpoint, player_count, card_count - player_count
                )
                checkpoint_trick = trick_count
                checkpoint_player_count = player_count
                next_checkpoint_trick = max(
                    TWO * next_checkpoint_trick, u64(FIRST_CHECKPOINT_TRICK)
                )
                match_bits = find_checkpoint_matches(
                    player_cards, dealer_cards, checkpoint, checkpoint_player_count
                )
            tricks_to_checkpoint = max(next_checkpoint_trick, trick_count + ONE) - trick_count
            max_run_length = min(
                max_run_length,
                tricks_to_checkpoint,
                count_trailing_zeros(match_bits & ~u64(255)) >> u64(3),
            )
        if trick_count >= trick_limit:
            return NO_WINNER, LIMIT, trick_count, war_count, ZERO, shortfall

        # Play the tricks up to the next tie in one step.
        tricks_to_tie = count_trailing_zeros(find_zero_bytes(player_cards ^ dealer_cards)) >> u64(3)
        if pickup == SHUFFLED:
            if not random_bit_count and tricks_to_tie:
                rng_state, random_bits = generate_uint64(rng_state)
                random_bit_count = u64(64)
            max_run_length = min(max_run_length, max(random_bit_count, ONE))
        run_length = min(max_run_length, tricks_to_tie)
        run_order_masks = (random_bits, random_bits) if pickup == SHUFFLED else order_masks
        win_count = play_untied_tricks(
            decks,
            top + player_count,
            DEALER_OFFSET + top + card_count - player_count,
            player_cards,
            dealer_cards,
            run_length,
            run_order_masks,
        )
        top += run_length
        trick_count += run_length
        player_count = player_count + TWO * win_count - run_length
        random_bits >>= run_length
        random_bit_count -= run_length
        if run_length == max_run_length:
            continue

        # The run stopped at a tie, so resolve the war.
        player_pot_start = dealer_pot_start = top
        player_bottom = top + player_count
        dealer_bottom = top + card_count - player_count
        while decks[top] == decks[DEALER_OFFSET + top]:
            top += ONE
            trick_count += ONE
            war_count += 1
            min_deck_size = min(player_bottom, dealer_bottom) - top
            if min_deck_size <= face_down_count:
                shortfall += face_down_count - min(
                    face_down_count, max(player_bottom - top, reserved_count) - reserved_count
                )
            if min_deck_size <= (ZERO if short == SHORT_LAST_CARD else face_down_count):
                winner_index = (
                    NO_WINNER
                    if short == SHORT_DRAW
                    else get_winner_index(player_bottom, dealer_bottom)
                )
                return winner_index, OUT_IN_WAR, trick_count, war_count, ZERO, shortfall
            if trick_count >= trick_limit:
                return NO_WINNER, LIMIT, trick_count, war_count, ZERO, shortfall
            top += face_down_count
            if min_deck_size <= face_down_count:
                player_pot_start, player_bottom = reserve_last_card(
                    decks, ZERO, player_pot_start, player_bottom, top
                )
                dealer_pot_start, dealer_bottom = reserve_last_card(
                    decks, DEALER_OFFSET, dealer_pot_start, dealer_bottom, top
                )
        # 1 if the player wins the deciding trick, otherwise 0.
        win_count = u64(decks[top] > decks[DEALER_OFFSET + top])
        top += ONE
        trick_count += ONE
        first_span = (player_pot_start, top - player_pot_start)
        second_span = (DEALER_OFFSET + dealer_pot_start, top - dealer_pot_start)
        if get_dealer_first_bits(order_masks, win_count) & ONE:
            first_span, second_span = second_span, first_span
        target_index = player_bottom if win_count else DEALER_OFFSET + dealer_bottom
        pot_size = first_span[1] + second_span[1]
        rng_state = pick_up_pot(decks, first_span, second_span, target_index, pickup, rng_state)
        player_count = player_bottom + win_count * pot_size - top
    return PLAYER if player_count else DEALER, OUT_OF_CARDS, trick_count, war_count, ZERO, shortfall


@njit(inline="always")
def find_zero_bytes(cards: Word) -> Word:
    """Return a mask with the high bit set in each byte of `cards` that is zero."""
    return ~((cards | HIGH_BITS) - LOW_BITS) & HIGH_BITS


@njit(inline="always")
def find_checkpoint_matches(
    player_cards: Word, dealer_cards: Word, checkpoint: Bytes, checkpoint_player_count: Word
) -> Word:
    """Return a mask with the high bit set for each trick that shows the checkpoint's top cards."""
    return find_zero_bytes(
        player_cards ^ LOW_BITS * checkpoint[ZERO]
        | dealer_cards ^ LOW_BITS * checkpoint[checkpoint_player_count]
    )


@njit(inline="always")
def equals_checkpoint(
    decks: Bytes, top: Word, player_count: Word, card_count: Word, checkpoint: Bytes
) -> bool:
    index = ZERO
    while index < card_count:
        offset = index if index < player_count else DEALER_OFFSET + index - player_count
        if checkpoint[index] != decks[top + offset]:
            return False
        index += ONE
    return True


@njit(inline="always")
def reserve_last_card(
    decks: Bytes, deck_offset: Word, pot_start: Word, bottom: Word, top: Word
) -> tuple[Word, Word]:
    """If a side has run out, shift its cards so that the last is at `top`.

    Return the side's new `pot_start` and `bottom`.
    """
    if bottom > top:
        return pot_start, bottom
    shift = top + ONE - bottom
    for offset in range(bottom - pot_start):
        index = deck_offset + bottom - ONE - u64(offset)
        decks[index + shift] = decks[index]
    return pot_start + shift, top + ONE
