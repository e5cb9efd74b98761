"""Input encoding for the two networks of the `master` strategy.

Values are fixed-point integers in which `ONE` represents 1.0. The belief network maps the belief
inputs to estimates about the opponent's hand. The value network rates the state after each card.

tests/tools/fit_master.py compiles these functions with Numba, so they use only plain numbers and
write into zero-filled rows supplied by the caller. `master` is released: no result may change.
"""

from peace_tui.engine.dealers.network import RANK_COUNT, RankState, preview_play
from peace_tui.engine.games.duel import HAND_SIZE

ONE = 1024

# The belief inputs are blocks of one value per rank, and these constants are the blocks' offsets.
# The first five come from card counting alone: the probability that the opponent can beat the rank,
# the probability that the opponent can tie it, the fraction of unseen cards that are higher, and
# the numbers of unseen cards that are higher and equal.
BEAT_PROBABILITY, TIE_PROBABILITY, HIGHER_FRACTION, HIGHER_COUNT, EQUAL_COUNT = range(
    0, 5 * RANK_COUNT, RANK_COUNT
)
# The next eight record the opponent's plays with each rank, or in answer to it.
LED, LED_IN_WAR, LOST_TO, LOST_TO_IN_WAR, DISCARDED, WON_WITH, SKIPPED, TIED_WITH = range(
    5 * RANK_COUNT, 13 * RANK_COUNT, RANK_COUNT
)
# A play is weaker evidence with each card drawn since, so those eight blocks appear twice: once
# with fast decay and once with slow decay.
PLAY_HISTORY_SIZE = 8 * RANK_COUNT
DECAY_FACTORS = (600, 940)
# The last seven inputs describe the progress of the game.
PROGRESS_OFFSET = LED + len(DECAY_FACTORS) * PLAY_HISTORY_SIZE
HELD_FRACTION_INDEX = PROGRESS_OFFSET + 3  # The fraction of unseen cards in the opponent's hand.
BELIEF_INPUT_SIZE = PROGRESS_OFFSET + 7

# The belief outputs are corrections to the first three blocks, followed by four estimates of the
# opponent's playing style.
STYLE_OFFSET = 3 * RANK_COUNT
BELIEF_OUTPUT_SIZE = STYLE_OFFSET + 4

# The value inputs are one block for the whole game, followed by one block for each card in hand.
GAME_INPUT_SIZE = 36
CARD_INPUT_SIZE = 12
VALUE_INPUT_SIZE = GAME_INPUT_SIZE + HAND_SIZE * CARD_INPUT_SIZE


def fill_belief_inputs(state: RankState, belief_inputs: list[int]) -> None:
    """Write the belief network's inputs for `state` into the zero-filled `belief_inputs`."""
    for rank in state.hand:
        belief_inputs[EQUAL_COUNT + rank] += 1
    for rank in state.plays:
        belief_inputs[EQUAL_COUNT + rank] += 1
    answer_flag = len(state.plays) % 2
    # Each rank has 4 cards. Until the loop below, the EQUAL_COUNT block counts the cards seen.
    unseen_count = max(1, 4 * RANK_COUNT - len(state.hand) - len(state.plays))
    opponent_hand_size = len(state.hand) - answer_flag
    higher_count = 0
    for rank in range(RANK_COUNT - 1, -1, -1):
        equal_count = 4 - int(belief_inputs[EQUAL_COUNT + rank])
        belief_inputs[BEAT_PROBABILITY + rank] = compute_hit_probability(
            higher_count, unseen_count, opponent_hand_size
        )
        belief_inputs[TIE_PROBABILITY + rank] = compute_hit_probability(
            equal_count, unseen_count, opponent_hand_size
        )
        belief_inputs[HIGHER_FRACTION + rank] = ONE * higher_count // unseen_count
        belief_inputs[HIGHER_COUNT + rank] = ONE * min(higher_count, 8) // 8
        belief_inputs[EQUAL_COUNT + rank] = ONE * equal_count // 4
        higher_count += equal_count
    encode_opponent_plays(state, belief_inputs)
    progress_inputs = (
        ONE,
        ONE * answer_flag,
        ONE * opponent_hand_size // HAND_SIZE,
        ONE * opponent_hand_size // unseen_count,
        ONE * len(state.plays) // 52,
        ONE * min(state.deck_size, 3) // 3,
        ONE * min(state.limbo_count, 8) // 8,
    )
    for index, value in enumerate(progress_inputs):
        belief_inputs[PROGRESS_OFFSET + index] = value


def compute_hit_probability(target_count: int, unseen_count: int, opponent_hand_size: int) -> int:
    """Return the probability that a hand of unseen cards has any of `target_count` given cards."""
    miss_count = outcome_count = 1
    for drawn_count in range(opponent_hand_size):
        miss_count *= max(0, unseen_count - target_count - drawn_count)
        outcome_count *= unseen_count - drawn_count
    return ONE - ONE * miss_count // outcome_count


def encode_opponent_plays(state: RankState, belief_inputs: list[int]) -> None:
    """Add each of the opponent's plays to `belief_inputs`, decayed once per card drawn since."""
    plays = state.plays
    trick_count = len(plays) // 2
    draw_count = trick_count - (HAND_SIZE - len(state.hand))
    is_leader = state.is_first_leader
    is_war = False
    for trick_index in range((len(plays) + 1) // 2):
        led_rank = plays[2 * trick_index]
        answer_rank = plays[2 * trick_index + 1] if trick_index < trick_count else led_rank
        for decay_index, decay_factor in enumerate(DECAY_FACTORS):
            offset = decay_index * PLAY_HISTORY_SIZE
            weight = ONE
            for _ in range(draw_count - trick_index):
                weight = weight * decay_factor // ONE
            if not is_leader:
                belief_inputs[offset + (LED_IN_WAR if is_war else LED) + led_rank] += weight
            elif answer_rank < led_rank:
                belief_inputs[offset + (LOST_TO_IN_WAR if is_war else LOST_TO) + led_rank] += weight
                belief_inputs[offset + DISCARDED + answer_rank] += weight
            else:
                block = WON_WITH if answer_rank > led_rank else TIED_WITH
                belief_inputs[offset + block + answer_rank] += weight
                for rank in range(led_rank + 1, answer_rank):
                    belief_inputs[offset + SKIPPED + rank] += weight
        if answer_rank >= led_rank:
            is_leader = not is_leader
        is_war = led_rank == answer_rank


def get_belief(belief_inputs: list[int], belief_outputs: list[int], index: int) -> int:
    """Return the probability at `index`, with the belief network's correction unless 0 or 1."""
    prior = int(belief_inputs[index])
    if 0 < prior < ONE:
        return max(0, min(ONE, prior + int(belief_outputs[index])))
    return prior


def fill_value_inputs(
    state: RankState,
    belief_inputs: list[int],
    belief_outputs: list[int],
    card_index: int,
    value_inputs: list[int],
) -> int:
    """Write the value network's inputs for the state after playing `state.hand[card_index]`.

    Returns the side's score margin in that state, in cards.
    """
    hand = state.hand
    is_leading = len(state.plays) % 2 == 0
    margin, limbo_count, deck_size, will_lead_next = preview_play(state, hand[card_index])
    kept_count = len(hand) - 1
    tricks_left = deck_size + (len(hand) if is_leading else kept_count)
    # The rank that would contest limbo: the card led, or else the highest card kept.
    if is_leading or not kept_count:
        contesting_rank = hand[card_index]
    elif card_index == kept_count:
        contesting_rank = hand[kept_count - 1]
    else:
        contesting_rank = hand[kept_count]
    beat_probability = get_belief(belief_inputs, belief_outputs, BEAT_PROBABILITY + contesting_rank)
    tie_probability = get_belief(belief_inputs, belief_outputs, TIE_PROBABILITY + contesting_rank)
    is_decided = 2 * tricks_left + limbo_count < abs(margin)
    capped_limbo_count = min(limbo_count, 24)
    # The limits and divisors scale each input to about ±ONE. The weights were trained with them.
    game_inputs = (
        ONE,
        encode_flag(is_leading),
        encode_flag(will_lead_next),
        clamp(2 * ONE * margin // (tricks_left + 16), 3),
        clamp(2 * ONE * (margin + limbo_count) // (tricks_left + 16), 3),
        clamp(2 * ONE * (margin - limbo_count) // (tricks_left + 16), 3),
        clamp(ONE * margin // (2 * tricks_left + limbo_count + 1), 2),
        clamp(ONE * margin // 2, 1),
        clamp(ONE * margin // 6, 1),
        ONE * (((margin + limbo_count) // 2 + tricks_left) % 2),
        ONE * tricks_left // 13,
        encode_flag(tricks_left % 2 == 1 and tricks_left < 10),
        ONE * min(deck_size, 8) // 8,
        ONE * min(deck_size, 4) // 4,
        ONE * min(deck_size, 2) // 2,
        encode_flag(deck_size > 0),
        ONE * min(deck_size, state.face_down_count) // 4,
        ONE * state.face_down_count // 5,
        encode_flag(limbo_count > 0),
        ONE * capped_limbo_count // 8,
        encode_flag(is_leading) * capped_limbo_count // 8,
        capped_limbo_count * (ONE - beat_probability) // 8,
        capped_limbo_count * tie_probability // 8,
        encode_flag(is_decided) * (1 if margin > 0 else -1),
    )
    # The highest rank that is still unseen.
    top_rank = RANK_COUNT - 1
    while top_rank and not belief_inputs[EQUAL_COUNT + top_rank]:
        top_rank -= 1
    opponent_inputs = (
        # The divisor is the number of unseen cards, plus 1 so that it is never zero.
        ONE * (deck_size + len(hand)) // (53 - len(state.plays) - len(hand)),
        int(belief_inputs[HELD_FRACTION_INDEX]),
        int(belief_inputs[EQUAL_COUNT + top_rank]),
        get_belief(belief_inputs, belief_outputs, TIE_PROBABILITY + top_rank),
        get_belief(belief_inputs, belief_outputs, TIE_PROBABILITY + max(0, top_rank - 1)),
        # The belief network's corrections at a low, a middle and a high rank.
        4 * int(belief_outputs[HIGHER_FRACTION + 2]),
        4 * int(belief_outputs[HIGHER_FRACTION + 5]),
        4 * int(belief_outputs[HIGHER_FRACTION + 8]),
        int(belief_outputs[STYLE_OFFSET]),
        int(belief_outputs[STYLE_OFFSET + 1]),
        int(belief_outputs[STYLE_OFFSET + 2]),
        int(belief_outputs[STYLE_OFFSET + 3]),
    )
    for index, value in enumerate(game_inputs + opponent_inputs):
        value_inputs[index] = value
    encode_cards(state, belief_inputs, belief_outputs, card_index, value_inputs)
    return margin


def encode_cards(
    state: RankState,
    belief_inputs: list[int],
    belief_outputs: list[int],
    card_index: int,
    value_inputs: list[int],
) -> None:
    """Write each card's inputs. Slot 0 is the led card, then the kept cards, highest first."""
    hand = state.hand
    slot = 1
    for index in range(len(hand) - 1, -1, -1):
        if index == card_index and len(state.plays) % 2:
            continue
        rank = hand[index]
        has_duplicate_rank = False
        for other_index in range(len(hand)):
            if hand[other_index] == rank and other_index != index and other_index != card_index:
                has_duplicate_rank = True
        beat_probability = get_belief(belief_inputs, belief_outputs, BEAT_PROBABILITY + rank)
        tie_probability = get_belief(belief_inputs, belief_outputs, TIE_PROBABILITY + rank)
        higher_fraction = get_belief(belief_inputs, belief_outputs, HIGHER_FRACTION + rank)
        card_inputs = (
            ONE // 2,
            ONE - 2 * int(belief_inputs[HIGHER_FRACTION + rank]),
            ONE - 2 * higher_fraction,
            ONE - int(belief_inputs[BEAT_PROBABILITY + rank]),
            ONE - beat_probability,
            ONE - int(belief_inputs[HIGHER_COUNT + rank]),
            encode_flag(belief_inputs[HIGHER_COUNT + rank] == 0),
            int(belief_inputs[EQUAL_COUNT + rank]),
            tie_probability,
            (ONE - beat_probability) * (ONE - tie_probability) // ONE,
            # Rises from 0 to ONE as `higher_fraction` goes from 80% to 100%.
            max(0, 5 * higher_fraction - 4 * ONE),
            encode_flag(has_duplicate_rank),
        )
        offset = GAME_INPUT_SIZE
        if index != card_index:
            offset += CARD_INPUT_SIZE * slot
            slot += 1
        for input_index, value in enumerate(card_inputs):
            value_inputs[offset + input_index] = value


def encode_flag(condition: bool) -> int:
    """Return `condition` as a fixed-point 0 or 1."""
    return ONE if condition else 0


def clamp(value: int, limit: int) -> int:
    """Clamp the fixed-point `value` to the range from `-limit` to `limit` whole units."""
    return max(-limit * ONE, min(limit * ONE, value))
