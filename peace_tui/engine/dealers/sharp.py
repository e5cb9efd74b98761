"""The `sharp` strategy, in which a small neural network rates each card.

The weights were trained by Q(lambda) learning on 700,000 games, three quarters of them against
`steady`. The strategy is released, so its choices must not change. Do not reorder any
floating-point operation: the order determines the rounding, and therefore the card chosen.
"""

import struct
from collections.abc import Iterable
from functools import cache
from math import fsum, sqrt
from operator import mul
from typing import NamedTuple

from peace_tui.engine.cards import Card
from peace_tui.engine.dealers.network import (
    CARDS_PER_OUTPUT,
    RANK_COUNT,
    CardRating,
    RankState,
    get_best_rated_card,
    load_weights,
    preview_play,
    to_rank_state,
)
from peace_tui.engine.games.duel import HAND_SIZE
from peace_tui.engine.rng import SplitMix64
from peace_tui.engine.views import View

# sharp.bin has a row for each hidden unit: its two output weights, then its input weights.
HIDDEN_UNIT_STRUCT = struct.Struct("<40h")
WEIGHT_SCALE = 1000  # The stored weight that represents 1.0.
NO_CARD = -1
# Multiplies a rank's likelihood after a play that suggests the opponent does not hold it.
SKIPPED_RANK_FACTOR = 0.2
_EMPTY_SLOT = [0.0] * 5  # The five inputs of a card slot that holds no card.


class RankBelief(NamedTuple):
    """Estimates of the opposition to a card of one rank."""

    higher_fraction: float
    """The fraction of the unseen cards that beat the rank."""
    equal_fraction: float
    no_higher_probability: float
    """The probability that the opponent holds no card that beats the rank."""
    no_equal_probability: float


def choose_sharp_card(view: View, rng: SplitMix64) -> Card:
    return get_best_rated_card(rate_cards(view))


def rate_cards(view: View) -> dict[Card, CardRating]:
    """Return the network's rating of each legal card."""
    state = to_rank_state(view)
    rank_beliefs = compute_beliefs(state)
    ratings_by_rank = {}
    for rank in set(state.hand):
        margin, inputs = encode_inputs(state, rank_beliefs, state.hand.index(rank))
        log_odds, future_margin = _evaluate_network(inputs)
        final_margin = margin + future_margin
        ratings_by_rank[rank] = CardRating(compute_utility(log_odds, final_margin), final_margin)
    return {card: ratings_by_rank[rank] for card, rank in zip(view.legal, state.hand, strict=True)}


def compute_utility(log_odds: float, margin: float) -> float:
    """Return the score by which cards are ranked.

    `log_odds` of winning dominates. `margin` keeps the play sensible once the result is decided.
    """
    return log_odds + margin / 5  # Five cards of margin count as one unit of log odds.


def estimate_rank_weights(state: RankState) -> list[float]:
    """Return the relative likelihood that the opponent holds each rank, given past plays.

    The model assumes that people lead their lowest card, or their highest in a war, and win with
    the lowest card that suffices.
    """
    plays = state.plays
    weights = [1.0] * RANK_COUNT
    is_leader = state.is_first_leader
    is_war = False
    for play_index in range(0, len(plays), 2):
        led_rank = plays[play_index]
        answer_rank = plays[play_index + 1] if play_index + 1 < len(plays) else NO_CARD
        for rank in _get_skipped_ranks(led_rank, answer_rank, is_leader, is_war):
            weights[rank] *= SKIPPED_RANK_FACTOR
        total_weight = 0.0
        for weight in weights:  # Not `sum`, whose compensated summation rounds differently.
            total_weight += weight
        # The card drawn after the trick could be of any rank.
        drawn_fraction = 0.0 if answer_rank == NO_CARD else 1 / HAND_SIZE
        weights = [
            (1 - drawn_fraction) * weight * RANK_COUNT / total_weight + drawn_fraction
            for weight in weights
        ]
        if answer_rank >= led_rank:
            is_leader = not is_leader
        is_war = led_rank == answer_rank
    return weights


def _get_skipped_ranks(
    led_rank: int, answer_rank: int, is_leader: bool, is_war: bool
) -> Iterable[int]:
    """Return the ranks that the opponent would have preferred in this trick, if it held them."""
    higher_ranks = range(led_rank + 1, RANK_COUNT)
    if not is_leader:
        return higher_ranks if is_war else range(led_rank)
    if answer_rank > led_rank:
        return range(led_rank + 1, answer_rank)
    if answer_rank < led_rank:
        return [*range(answer_rank), *higher_ranks]
    return higher_ranks


def compute_beliefs(state: RankState) -> list[RankBelief]:
    """Return a `RankBelief` for each rank, from the cards seen and the opponent's plays."""
    weights = estimate_rank_weights(state)
    unseen_counts = [4] * RANK_COUNT  # One card of each suit.
    for rank in (*state.hand, *state.plays):
        unseen_counts[rank] -= 1
    unseen_total = max(1, sum(unseen_counts))
    opponent_hand_size = len(state.hand) - len(state.plays) % 2  # One fewer after leading.
    mean_weight = 0.0
    for rank in range(RANK_COUNT):
        mean_weight += weights[rank] * unseen_counts[rank] / unseen_total
    weight_outside_hand = mean_weight * (unseen_total - opponent_hand_size)
    rank_beliefs = []
    higher_count = 0
    no_higher_probability = 1.0
    for rank in reversed(range(RANK_COUNT)):
        no_equal_probability = 1.0
        for _ in range(unseen_counts[rank]):
            no_equal_probability *= weight_outside_hand / (
                weight_outside_hand + weights[rank] * opponent_hand_size
            )
        rank_beliefs.append(
            RankBelief(
                higher_count / unseen_total,
                unseen_counts[rank] / unseen_total,
                no_higher_probability,
                no_equal_probability,
            )
        )
        higher_count += unseen_counts[rank]
        no_higher_probability *= no_equal_probability
    return rank_beliefs[::-1]


def encode_inputs(
    state: RankState, rank_beliefs: list[RankBelief], card_index: int
) -> tuple[int, list[float]]:
    """Return the score margin and the network's inputs after playing `state.hand[card_index]`."""
    kept_ranks = list(state.hand)
    played_rank = kept_ranks.pop(card_index)
    kept_ranks.reverse()
    is_leading = len(state.plays) % 2 == 0
    margin, limbo_count, deck_size, will_lead_next = preview_play(state, played_rank)
    unresolved_ranks = [played_rank, *kept_ranks] if is_leading else kept_ranks
    # The belief for the rank that would contest limbo.
    contesting_belief = rank_beliefs[unresolved_ranks[0] if unresolved_ranks else played_rank]
    remaining_card_count = limbo_count + 2 * (deck_size + len(unresolved_ranks))
    # The limits and divisors scale each input to about ±1. The weights were trained with them.
    inputs = [
        1.0,
        float(is_leading),
        float(will_lead_next),
        max(-3.0, min(3.0, margin / sqrt(4 * remaining_card_count + 1))),
        max(-1.5, min(1.5, margin / (remaining_card_count + 1))),
        remaining_card_count / 26,
        min(deck_size, HAND_SIZE) / HAND_SIZE,
        min(deck_size, state.face_down_count) / 5,
        float(limbo_count > 0),
        limbo_count / 10,
        limbo_count / 10 if is_leading else 0.0,
        limbo_count / 10 * contesting_belief.no_higher_probability,
        limbo_count
        / 10
        * contesting_belief.no_higher_probability
        * contesting_belief.no_equal_probability,
    ]
    # One slot for the led card, then one for each kept card, highest first.
    if not is_leading:
        inputs += _EMPTY_SLOT
    for rank in unresolved_ranks:
        belief = rank_beliefs[rank]
        inputs += [
            1 - 2 * belief.higher_fraction,
            min(1.0, 5 * belief.equal_fraction),
            belief.no_higher_probability,
            belief.no_equal_probability,
            0.5,
        ]
    inputs += _EMPTY_SLOT * (HAND_SIZE - len(state.hand))
    return margin, inputs


def _evaluate_network(inputs: list[float]) -> tuple[float, float]:
    """Return the log odds of winning, and the expected margin among the remaining cards."""
    log_odds = future_margin = 0.0
    for log_odds_weight, margin_weight, weights in _load_hidden_units():
        # Unlike `sum`, `fsum` rounds identically in every Python version.
        activation = fsum(map(mul, weights, inputs, strict=True))
        if activation > 0:
            log_odds += activation * log_odds_weight
            future_margin += activation * margin_weight
    return log_odds, future_margin * CARDS_PER_OUTPUT


@cache
def _load_hidden_units() -> list[tuple[float, float, list[float]]]:
    units = []
    for row in HIDDEN_UNIT_STRUCT.iter_unpack(load_weights("sharp.bin")):
        log_odds_weight, margin_weight, *weights = [weight / WEIGHT_SCALE for weight in row]
        units.append((log_odds_weight, margin_weight, weights))
    return units
