"""Train the `master` networks by self-play: `python -m tests.tools.fit_master FILE [ROUNDS]`.

Requires the `fast` extra, and takes about 15 minutes on one core. Another processor rounds
differently, and produces different weights of similar strength. `master` is released, so master.bin
must not change: new weights require a new dealer.

Each round plays a batch of Duels on ranks alone, against the networks themselves or a rule-based
opponent with a random style. Of the two million games, 45% are self-play, 25% are against players
like `steady`, 30% are against other styles, and none are against `sharp`.

The belief network is then trained on the opponent's actual hands, and
the value network by Q(lambda), whose target for each choice is the value of the best next choice.
"""

import sys
from collections import namedtuple
from functools import partial
from inspect import isfunction
from itertools import pairwise
from pathlib import Path

import numpy as np
from numba import njit
from numba.extending import register_jitable

from peace_tui.engine.dealers import master_inputs
from peace_tui.engine.dealers.master import (
    BELIEF_NETWORK_SHAPE,
    VALUE_NETWORK_SHAPE,
    WEIGHT_SCALE,
    compute_utility,
)
from peace_tui.engine.dealers.master_inputs import (
    BELIEF_INPUT_SIZE,
    BELIEF_OUTPUT_SIZE,
    ONE,
    STYLE_OFFSET,
    VALUE_INPUT_SIZE,
)
from peace_tui.engine.dealers.network import CARDS_PER_OUTPUT, RANK_COUNT, RankState
from peace_tui.engine.games.duel import HAND_SIZE

# These functions do not allocate, so Numba's reference counting can be disabled.
for function in filter(isfunction, [*vars(master_inputs).values(), compute_utility]):
    register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)

ROUND_COUNT = 4000
GAMES_PER_ROUND = 512
BATCH_SIZE = 2048
LEARNING_RATE = 0.015
WEIGHT_DECAY = 0.01
TRACE_DECAY = 0.5  # The lambda of Q(lambda).
ACE_RANK_INDEX = RANK_COUNT - 1

# One side's playing style. The belief network is trained to predict the first four fields.
STYLE_DTYPE = np.dtype(
    [
        ("uses_networks", "?"),  # If false, the fields below select the card.
        ("random_move_rate", "f8"),  # The probability of playing a random card.
        ("lead_quantile", "f8"),  # From 0 for the lowest card to 1 for the highest.
        ("min_war_rank", "i8"),  # The rank needed in hand to declare an avoidable war.
        ("noise_scale", "f8"),  # The scale of noise in the lead, or in the networks' ratings.
        ("should_tie", "?"),  # Whether to tie a trick instead of losing it.
        ("should_save_ace", "?"),
        ("max_rank_gap", "i8"),  # The largest rank gap with which to win outside a war.
    ]
)
# One game's state. `margin` is side 0's score margin. `limbo` and `deck` are card counts.
GAME_DTYPE = np.dtype(
    [
        ("decks", "i8", (2, 26)),
        ("hands", "i8", (2, HAND_SIZE)),
        ("hand_sizes", "i8", 2),
        ("plays", "i8", 52),
        *(
            (name, "i8")
            for name in ("play_count", "first_leader", "turn", "margin", "limbo", "deck", "down")
        ),
    ]
)
# One round's training data, with a row for each choice that the networks made.
TrainingData = namedtuple("TrainingData", "belief_inputs belief_labels value_inputs decisions")
DECISION_DTYPE = np.dtype(
    [
        ("game_index", "i8"),
        ("side", "i8"),
        ("margin", "f8"),
        ("best_value", "f8", 2),
        ("chosen_value", "f8", 2),
    ]
)


def deal_games(rng, game_count):
    """Return random games and both sides' styles. The networks always play side 0.

    Most games are full deals under the default rules.
    """
    games, styles = np.zeros(game_count, GAME_DTYPE), np.zeros((game_count, 2), STYLE_DTYPE)

    def sample_with_default(default, probability, alternatives):
        """Return `default` with `probability`, otherwise a random alternative, for each game."""
        return np.where(
            rng.random(game_count) < probability, default, rng.choice(alternatives, game_count)
        )

    packs = rng.permuted(np.tile(np.arange(52) % RANK_COUNT, (game_count, 1)), axis=1)
    hand_sizes = sample_with_default(26, 0.92, range(1, 27))
    games["decks"] = packs.reshape(game_count, 2, 26)
    games["hand_sizes"] = np.minimum(hand_sizes, HAND_SIZE)[:, None]
    games["deck"] = hand_sizes - games["hand_sizes"][:, 0]
    hands = games["decks"][:, :, -HAND_SIZE:]
    games["hands"] = np.sort(
        np.where(np.arange(HAND_SIZE) < hand_sizes[:, None, None], hands, RANK_COUNT)
    )
    games["down"] = sample_with_default(3, 0.75, [0, 0, 1, 1, 2, *range(11)])
    games["first_leader"] = games["turn"] = rng.integers(2, size=game_count)
    styles["uses_networks"], styles["random_move_rate"], styles["noise_scale"] = True, 0.02, 0.02
    opponents = styles[:, 1]
    opponent_kinds = rng.random(game_count)
    # Most beginners play much like `steady`.
    is_network, is_beginner = opponent_kinds < 0.45, opponent_kinds > 0.75
    opponents["uses_networks"] = is_network
    opponents["random_move_rate"] = sample_with_default(0.01, 0.7, [0.05, 0.05, 0.1, 0.1, 0.25, 1])
    opponents["noise_scale"] = sample_with_default(0.02, 0.6, [0.1, 0.2, 0.3])
    is_varied = ~is_network & ~is_beginner
    opponents["lead_quantile"] = is_varied * rng.choice(
        [0, 0, 0.25, 0.25, 0.5, 0.5, 0.5, 0.75, 1], game_count
    )
    war_ranks = rng.choice([0, 0, 10, 11, ACE_RANK_INDEX, ACE_RANK_INDEX, RANK_COUNT], game_count)
    opponents["min_war_rank"] = np.where(is_beginner, RANK_COUNT, is_varied * war_ranks)
    opponents["should_tie"] = is_beginner | (rng.random(game_count) < 0.5)
    opponents["should_save_ace"] = is_varied & (rng.random(game_count) < 0.5)
    opponents["max_rank_gap"] = np.where(
        is_beginner, RANK_COUNT, sample_with_default(RANK_COUNT, 0.7, range(4, 9))
    )
    return games, styles


@njit(_nrt=False, forceinline=True)
def to_rank_state(game):
    side = game.turn
    hand, plays = game.hands[side, : game.hand_sizes[side]], game.plays[: game.play_count]
    margin = -game.margin if side else game.margin
    return RankState(
        hand, plays, side == game.first_leader, margin, game.limbo, game.deck, game.down
    )


@njit(_nrt=False)
def play_card(game, card_index):
    """Play the card at `card_index` for the side whose turn it is."""
    side = game.turn
    rank = game.plays[game.play_count] = game.hands[side, card_index]
    game.hand_sizes[side] -= 1
    for index in range(card_index, game.hand_sizes[side]):
        game.hands[side, index] = game.hands[side, index + 1]
    game.play_count += 1
    if game.play_count % 2:
        game.turn = 1 - side
        return
    led_rank = game.plays[game.play_count - 2]
    game.limbo += 2
    if rank == led_rank:
        laid_count = min(game.down, game.deck)
        game.limbo, game.deck = game.limbo + 2 * laid_count, game.deck - laid_count
    else:
        game.turn = side if rank > led_rank else 1 - side
        game.margin += -game.limbo if game.turn else game.limbo
        game.limbo = 0
    if game.deck:
        game.deck -= 1
        for side in range(2):
            hand = game.hands[side]
            drawn_rank = game.decks[side, game.deck]
            index = game.hand_sizes[side]
            while index and hand[index - 1] > drawn_rank:
                hand[index] = hand[index - 1]
                index -= 1
            hand[index] = drawn_rank
            game.hand_sizes[side] += 1


@njit
def choose_rule_based_card(state, style):
    """Return the index of the card that a rule-based player with `style` plays."""
    hand, last_index = state.hand, len(state.hand) - 1
    if len(state.plays) % 2 == 0:
        quantile = style.lead_quantile + style.noise_scale * np.random.normal()
        if state.limbo_count:
            return last_index
        return max(0, min(last_index, round(quantile * last_index)))
    led_rank = state.plays[-1]
    tying_index = np.searchsorted(hand, led_rank)
    winning_index = np.searchsorted(hand, led_rank + 1)
    can_tie, can_win = tying_index < winning_index, winning_index <= last_index
    if state.limbo_count:
        return winning_index if can_win else tying_index if can_tie else 0
    if can_tie and tying_index < last_index and hand[last_index] >= style.min_war_rank:
        return tying_index
    is_saving_ace = (
        style.should_save_ace
        and winning_index == last_index
        and hand[last_index] == ACE_RANK_INDEX
        and state.deck_size > 0
    )
    if can_win and not is_saving_ace and hand[winning_index] - led_rank <= style.max_rank_gap:
        return winning_index
    return tying_index if can_tie and style.should_tie else 0


@njit
def collect_belief_rows(games, styles, training_data, start):
    """Play the rule-based moves, then add a row for each unfinished game, from row `start`.

    Returns the index after the last row added.
    """
    row = start
    for game_index in range(len(games)):
        game = games[game_index]
        while game.hand_sizes[game.turn] and not styles[game_index, game.turn].uses_networks:
            state = to_rank_state(game)
            style = styles[game_index, game.turn]
            is_random_move = np.random.random() < style.random_move_rate
            play_card(
                game,
                np.random.randint(len(state.hand))
                if is_random_move
                else choose_rule_based_card(state, style),
            )
        if not game.hand_sizes[game.turn]:
            continue
        belief_inputs = training_data.belief_inputs[row]
        labels = training_data.belief_labels[row]
        decision = training_data.decisions[row]
        decision.game_index, decision.side, opponent = game_index, game.turn, 1 - game.turn
        belief_inputs[:] = 0
        master_inputs.fill_belief_inputs(to_rank_state(game), belief_inputs)
        hand = game.hands[opponent, : game.hand_sizes[opponent]]
        for rank in range(RANK_COUNT):
            higher_count = equal_count = 0
            for card in hand:
                higher_count += card > rank
                equal_count += card == rank
            labels[master_inputs.BEAT_PROBABILITY + rank] = ONE * (higher_count > 0)
            labels[master_inputs.TIE_PROBABILITY + rank] = ONE * (equal_count > 0)
            labels[master_inputs.HIGHER_FRACTION + rank] = ONE * higher_count / max(1, len(hand))
        for index in range(STYLE_OFFSET):
            labels[index] -= belief_inputs[index]
        style = styles[game_index, opponent]
        style_labels = (
            1.0 - style.uses_networks,
            style.random_move_rate,
            style.lead_quantile,
            style.min_war_rank / RANK_COUNT,
        )
        for index, style_label in enumerate(style_labels):
            labels[STYLE_OFFSET + index] = ONE * style_label
        row += 1
    return row


@njit
def collect_value_rows(games, decisions, belief_inputs, belief_outputs, value_inputs, candidates):
    """Add a row of value inputs for each playable rank, and return the number of rows.

    The same row of `candidates` receives the decision index, the card index and the margin.
    """
    row = 0
    for index in range(len(decisions)):
        decision = decisions[index]
        state = to_rank_state(games[decision.game_index])
        for card_index, rank in enumerate(state.hand):
            if card_index == 0 or rank != state.hand[card_index - 1]:
                value_inputs[row] = 0
                margin = master_inputs.fill_value_inputs(
                    state,
                    belief_inputs[index],
                    belief_outputs[index],
                    card_index,
                    value_inputs[row],
                )
                candidates[row, 0] = index
                candidates[row, 1] = card_index
                candidates[row, 2] = margin
                row += 1
    return row


@njit
def play_network_moves(games, styles, decisions, chosen_inputs, value_inputs, candidates, outputs):
    """Play the best card, subject to exploration noise, and record its value and the best value."""
    row = 0
    for index in range(len(decisions)):
        decision = decisions[index]
        style = styles[decision.game_index, decision.side]
        best_row = 0
        chosen_row = 0
        max_utility = -1e9
        max_noisy_utility = -1e9
        # A huge noise scale makes the choice uniformly random.
        noise_scale = 1e3 if np.random.random() < style.random_move_rate else style.noise_scale
        while row < len(candidates) and candidates[row, 0] == index:
            outputs[row, 1] = outputs[row, 1] * CARDS_PER_OUTPUT + ONE * candidates[row, 2]
            utility = compute_utility(outputs[row, 0], outputs[row, 1]) / ONE
            if utility > max_utility:
                best_row, max_utility = row, utility
            # The negated log of an exponential sample is Gumbel noise.
            noisy_utility = utility - noise_scale * np.log(np.random.exponential())
            if noisy_utility > max_noisy_utility:
                chosen_row, max_noisy_utility = row, noisy_utility
            row += 1
        for values, value_row in (
            (decision.best_value, best_row),
            (decision.chosen_value, chosen_row),
        ):
            values[0] = 1 / (1 + np.exp(-outputs[value_row, 0] / ONE))
            values[1] = outputs[value_row, 1] / ONE
        decision.margin = candidates[chosen_row, 2]
        for column in range(VALUE_INPUT_SIZE):
            chosen_inputs[index, column] = value_inputs[chosen_row, column]
        play_card(games[decision.game_index], candidates[chosen_row, 1])


@njit
def compute_value_targets(games, decisions):
    """Return each decision's Q(lambda) targets, the game's points and the future margin."""
    returns, targets = np.empty((len(games), 2, 2)), np.empty((len(decisions), 2), np.float32)
    for game_index in range(len(games)):
        game = games[game_index]
        for side, margin in enumerate((game.margin, -game.margin)):
            returns[game_index, side, 0] = (np.sign(margin) + 1) / 2
            returns[game_index, side, 1] = margin
    for row in range(len(decisions) - 1, -1, -1):
        decision = decisions[row]
        next_return = returns[decision.game_index, decision.side]
        targets[row, 0] = next_return[0]
        targets[row, 1] = (next_return[1] - decision.margin) / CARDS_PER_OUTPUT
        for index in range(2):
            next_return[index] = decision.best_value[index] + TRACE_DECAY * (
                next_return[index] - decision.chosen_value[index]
            )
    return targets


@njit
def seed_numba_rng(seed):
    np.random.seed(seed)


class TrainableNetwork:
    """A ReLU network trained with Muon. It has no biases, so outputs share the inputs' scale."""

    def __init__(self, sizes, rng):
        self.layers = [
            rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in pairwise(sizes)
        ]
        self.layers[-1] *= 0.1
        self.momenta = [np.zeros_like(layer) for layer in self.layers]

    def compute_activations(self, rows):
        activations = [rows]
        for layer in self.layers[:-1]:
            activation = activations[-1] @ layer
            activations.append(np.maximum(activation, 0, out=activation))
        return [*activations, activations[-1] @ self.layers[-1]]

    def train_batch(self, rows, compute_errors, learning_rate):
        *activations, outputs = self.compute_activations(rows)
        errors = compute_errors(outputs)
        for depth in reversed(range(len(self.layers))):
            layer = self.layers[depth]
            momentum = self.momenta[depth]
            activation = activations[depth]
            gradient = activation.T @ errors
            if depth:
                errors = errors @ layer.T
                errors *= activation > 0
            # Nesterov momentum, with a coefficient of 0.9.
            momentum += 0.1 * (gradient - momentum)
            layer -= learning_rate * (
                orthogonalize_gradient(0.9 * momentum + 0.1 * gradient) + WEIGHT_DECAY * layer
            )


def orthogonalize_gradient(gradient):
    """Return `gradient` with every singular value moved near 1 by Newton-Schulz iteration."""
    if gradient.shape[0] > gradient.shape[1]:
        return orthogonalize_gradient(gradient.T).T
    gradient = gradient / (np.linalg.norm(gradient) + 1e-12)
    # The iteration count and the coefficients are those published for Muon.
    for _ in range(5):
        gram = gradient @ gradient.T
        gradient = 3.4445 * gradient + (2.0315 * gram @ gram - 4.775 * gram) @ gradient
    return gradient


class Trainer:
    """The training loop."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.belief_network = TrainableNetwork(BELIEF_NETWORK_SHAPE, rng)
        self.value_network = TrainableNetwork(VALUE_NETWORK_SHAPE, rng)
        rows = (
            np.empty((52 * GAMES_PER_ROUND, size), np.float32)
            for size in (BELIEF_INPUT_SIZE, BELIEF_OUTPUT_SIZE, VALUE_INPUT_SIZE)
        )
        self.training_data = TrainingData(*rows, np.zeros(52 * GAMES_PER_ROUND, DECISION_DTYPE))
        self.value_inputs = np.empty((HAND_SIZE * GAMES_PER_ROUND, VALUE_INPUT_SIZE), np.float32)
        self.candidates = np.empty((HAND_SIZE * GAMES_PER_ROUND, 3), np.int64)

    def play_turn(self, games, styles, start):
        """Make one network move in each unfinished game, and return the total number of rows."""
        end = collect_belief_rows(games, styles, self.training_data, start)
        belief_inputs, _, chosen_inputs, decisions = (
            rows[start:end] for rows in self.training_data
        )
        belief_outputs = self.belief_network.compute_activations(belief_inputs)[-1]
        candidate_count = collect_value_rows(
            games, decisions, belief_inputs, belief_outputs, self.value_inputs, self.candidates
        )
        value_inputs = self.value_inputs[:candidate_count]
        candidates = self.candidates[:candidate_count]
        play_network_moves(
            games,
            styles,
            decisions,
            chosen_inputs,
            value_inputs,
            candidates,
            self.value_network.compute_activations(value_inputs)[-1],
        )
        return end

    def train_round(self, round_index, learning_rate):
        rng = np.random.default_rng(round_index)
        seed_numba_rng(round_index)
        games, styles = deal_games(rng, GAMES_PER_ROUND)
        row_count = 0
        # A turn adds no rows once every game has ended.
        while row_count < (row_count := self.play_turn(games, styles, row_count)):
            pass
        belief_inputs, belief_labels, value_inputs, decisions = self.training_data
        targets = compute_value_targets(games, decisions[:row_count])
        batches = np.array_split(rng.permutation(row_count), row_count // BATCH_SIZE)
        for rows in batches:
            self.value_network.train_batch(
                value_inputs[rows], partial(compute_value_errors, targets[rows]), learning_rate
            )
        # The belief network's labels are far less noisy, so two batches suffice.
        for rows in batches[:2]:
            self.belief_network.train_batch(
                belief_inputs[rows],
                partial(compute_belief_errors, belief_labels[rows]),
                learning_rate,
            )

    def write_weights(self, path):
        float_weights = np.concatenate(
            [layer.ravel() for layer in self.belief_network.layers + self.value_network.layers]
        )
        weights = np.rint(float_weights * WEIGHT_SCALE)
        assert abs(weights).max() < 2**15
        Path(path).write_bytes(weights.astype("<i2").tobytes())


def compute_belief_errors(belief_labels, outputs):
    return outputs - belief_labels


def compute_value_errors(targets, outputs):
    """Return the gradients of the log loss on points and of the squared error on future margin."""
    predictions = outputs / ONE
    predictions[:, 0] = (1 + np.tanh(predictions[:, 0] / 2)) / 2
    # The margin's error has 0.3 times the weight of the points' error.
    return (predictions - targets) * np.float32([1, 0.3])


def main(path, round_count=ROUND_COUNT):
    trainer = Trainer()
    round_count = int(round_count)
    for round_index in range(round_count):
        trainer.train_round(round_index, LEARNING_RATE * (1 - round_index / round_count))
    trainer.write_weights(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
