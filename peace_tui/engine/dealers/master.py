"""The `master` strategy, which uses two neural networks and the endgame solver.

The belief network estimates the opponent's hand, and the value network rates each legal card. Both
use fixed-point integer arithmetic, so every platform and Python version plays the same card.
"""

import struct
from functools import cache
from itertools import pairwise
from operator import mul

from peace_tui.engine.cards import Card
from peace_tui.engine.dealers.master_inputs import (
    BELIEF_INPUT_SIZE,
    BELIEF_OUTPUT_SIZE,
    ONE,
    VALUE_INPUT_SIZE,
    clamp,
    fill_belief_inputs,
    fill_value_inputs,
)
from peace_tui.engine.dealers.network import (
    CARDS_PER_OUTPUT,
    CardRating,
    get_best_rated_card,
    load_weights,
    to_rank_state,
)
from peace_tui.engine.dealers.solver import get_solvable_endgame, solve_margins
from peace_tui.engine.rng import SplitMix64
from peace_tui.engine.views import View

# Layer sizes. master.bin holds the weights, in the format written by tests/tools/fit_master.py.
BELIEF_NETWORK_SHAPE = (BELIEF_INPUT_SIZE, 64, 64, BELIEF_OUTPUT_SIZE)
VALUE_NETWORK_SHAPE = (VALUE_INPUT_SIZE, 160, 64, 32, 2)
WEIGHT_SCALE = 4096  # The stored weight that represents 1.0.


def choose_master_card(view: View, rng: SplitMix64) -> Card:
    ratings = rate_cards(view)
    endgame = get_solvable_endgame(view)
    if endgame:
        # The networks only break ties between cards that are optimal according to the solver.
        exact_margins = solve_margins(endgame)
        max_margin = max(exact_margins.values())
        ratings = {card: ratings[card] for card in ratings if exact_margins[card] == max_margin}
    return get_best_rated_card(ratings)


def rate_cards(view: View) -> dict[Card, CardRating]:
    """Rate each legal card with the networks alone. They ignore a face-up opposing hand."""
    belief_network, value_network = _load_networks()
    state = to_rank_state(view)
    belief_inputs = [0] * BELIEF_INPUT_SIZE
    fill_belief_inputs(state, belief_inputs)
    belief_outputs = _evaluate_network(belief_network, belief_inputs)
    ratings = {}
    for card_index, card in enumerate(view.legal):
        value_inputs = [0] * VALUE_INPUT_SIZE
        current_margin = fill_value_inputs(
            state, belief_inputs, belief_outputs, card_index, value_inputs
        )
        log_odds, future_margin = _evaluate_network(value_network, value_inputs)
        margin = ONE * current_margin + CARDS_PER_OUTPUT * future_margin
        ratings[card] = CardRating(compute_utility(log_odds, margin) / ONE, margin / ONE)
    return ratings


def compute_utility(log_odds: int, margin: int) -> int:
    """Return the fixed-point score by which cards are ranked.

    `log_odds` of winning dominates. `margin` keeps the play sensible once the result is decided.
    """
    # The log odds are limited to ±5, and 12 cards of margin count as one unit of log odds.
    return clamp(log_odds, 5) + margin // 12


class PackedLayer:
    """A dense layer without bias.

    Each input's weights are packed into the 64-bit lanes of one big integer, so a single
    multiplication applies that input to every output.
    """

    def __init__(self, weights: bytes, output_size: int) -> None:
        self._lane_struct = struct.Struct(f"<{output_size}q")
        # Flipping the sign bit makes a lane non-negative, so it cannot borrow from the next lane.
        sign_bits = self._lane_struct.pack(*[-(2**63)] * output_size)
        self._sign_mask = int.from_bytes(sign_bits, "little")
        self._packed_rows = []
        for row in struct.iter_unpack(f"<{output_size}h", weights):
            packed = int.from_bytes(self._lane_struct.pack(*row), "little")
            self._packed_rows.append((packed ^ self._sign_mask) - self._sign_mask)

    def apply(self, inputs: list[int]) -> list[int]:
        biased_totals = sum(map(mul, inputs, self._packed_rows, strict=True), self._sign_mask)
        packed = biased_totals ^ self._sign_mask
        totals = self._lane_struct.unpack(packed.to_bytes(self._lane_struct.size, "little"))
        return [total // WEIGHT_SCALE for total in totals]


def _evaluate_network(layers: list[PackedLayer], activations: list[int]) -> list[int]:
    """Run a forward pass, with a ReLU after every layer except the last."""
    for layer in layers[:-1]:
        activations = [
            activation if activation > 0 else 0 for activation in layer.apply(activations)
        ]
    return layers[-1].apply(activations)


@cache
def _load_networks() -> tuple[list[PackedLayer], list[PackedLayer]]:
    """Return the layers of the belief network and of the value network."""
    weights = load_weights("master.bin")
    layers = []
    start = 0
    for input_size, output_size in (
        *pairwise(BELIEF_NETWORK_SHAPE),
        *pairwise(VALUE_NETWORK_SHAPE),
    ):
        end = start + 2 * input_size * output_size  # A weight has two bytes.
        layers.append(PackedLayer(weights[start:end], output_size))
        start = end
    belief_layer_count = len(BELIEF_NETWORK_SHAPE) - 1
    return layers[:belief_layer_count], layers[belief_layer_count:]
