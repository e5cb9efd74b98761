"""Validates the coach against brute force and rollouts, and each puzzle against its definition."""

import time
from collections import Counter
from itertools import chain, cycle
from math import sqrt
from multiprocessing import Pool
from random import Random
from statistics import mean, stdev

import numpy as np

from peace_tui.engine import Deal, Game, Rules, Side
from peace_tui.engine.dealers.advice import MIN_SIGNIFICANT_LOSS, compute_hint, find_mistake
from peace_tui.engine.dealers.master import WEIGHT_SCALE, rate_cards
from peace_tui.engine.dealers.network import load_weights
from peace_tui.engine.puzzles import MAX_PUZZLE_NUMBER, generate_puzzle
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from peace_tui.engine.views import get_unseen_cards
from peace_tui.simulation.summary import Z_95
from tests.support.endgames import (
    assert_puzzle_explanations,
    clear_solver_cache,
    solve_reference_margins,
    verify_puzzle,
)
from tests.tools import fit_master
from tests.tools.bench.measure import report_metric

GAME_COUNT = 1000
NOISE_GAME_COUNT = 100


def play_casual_game(seed):
    """Return the record of a game in which the player is `steady`, with 25% random moves."""
    game = Game(Deal.shuffled(Rules(mode="duel", level="sharp"), seed))
    rng = Random(seed)
    while game.turn:
        level = "easy" if rng.random() < 0.25 else "steady"
        game.move(game.suggest(level if game.turn is Side.PLAYER else None))
    return Record.from_game(game)


def iter_player_moves(record):
    """Yield the game before each of the player's moves, and the card played."""
    game = Game(record.deal)
    for card in record.plays:
        if game.turn is Side.PLAYER:
            yield game, card
        game.move(card)


def get_sign(margin):
    return (margin > 0) - (margin < 0)


def count_endgame_errors(seed):
    """Compare one game's review and hints with brute force, and return the error counts."""
    record = play_casual_game(seed)
    counts = Counter()
    start = time.process_time()
    flagged_tricks = {
        mistake.trick_number for mistake in analyze_game(record, Side.PLAYER).notable_mistakes
    }
    counts["seconds"] = time.process_time() - start
    for game, played_card in iter_player_moves(record):
        view = game.view(Side.PLAYER)
        if any(view.decks) or len(get_unseen_cards(view)) != len(view.hands.dealer):
            continue
        margins = solve_reference_margins(game)
        is_flagged = game.tricks + 1 in flagged_tricks
        best_margin = max(margins.values())
        has_changed_result = get_sign(margins[played_card]) != get_sign(best_margin)
        counts["flagged"] += is_flagged
        counts["false_positives"] += is_flagged and margins[played_card] == best_margin
        counts["result_changes"] += has_changed_result
        counts["false_negatives"] += has_changed_result and not is_flagged
        counts["decisive_positions"] += get_sign(min(margins.values())) != get_sign(best_margin)
        hint_margin = margins[compute_hint(view).card]
        counts["losing_hints"] += get_sign(hint_margin) != get_sign(best_margin)
    clear_solver_cache()
    return counts


def compute_rollout_margin(deal, plays):
    """Return the player's final margin if `master` plays both sides after `plays`."""
    game = Record(deal, plays).replay()
    while game.turn:
        game.move(game.suggest("master"))
    return game.score.player - game.score.dealer


def compute_rollout_loss(deal, plays, better_card, played_card):
    better_margin = compute_rollout_margin(deal, (*plays, better_card))
    return better_margin - compute_rollout_margin(deal, (*plays, played_card))


def compare_estimated_losses(seed):
    """Return the estimated loss and the rollout loss of each significant, inexact mistake."""
    losses = []
    for game, played_card in iter_player_moves(play_casual_game(seed)):
        mistake = find_mistake(game.view(Side.PLAYER), played_card)
        if mistake and mistake.is_significant and not mistake.is_exact:
            rollout_loss = compute_rollout_loss(
                game.deal, game.plays, mistake.better_card, played_card
            )
            losses.append((mistake.rounded_loss, rollout_loss))
    return losses


class RolloutSimulator:
    """Plays `master`'s networks in both seats, with the compiled training simulator."""

    def __init__(self):
        self._trainer = fit_master.Trainer()
        self._rng = np.random.default_rng(0)
        weights = np.frombuffer(load_weights("master.bin"), "<i2")
        for layer in self._trainer.belief_network.layers + self._trainer.value_network.layers:
            layer.flat, weights = weights[: layer.size] / WEIGHT_SCALE, weights[layer.size :]

    def sample_losses(self, view, better_card, played_card):
        """Return the margin lost by `played_card`, for many shuffles of the unseen cards."""
        states = np.zeros(fit_master.GAMES_PER_ROUND, fit_master.GAME_DTYPE)
        styles = np.zeros((len(states), 2), fit_master.STYLE_DTYPE)
        styles["uses_networks"] = True
        # The simulator numbers ranks from 0, hence `rank - 2`. Each shuffle is used for two games.
        unseen_ranks = np.tile(
            [card.rank - 2 for card in get_unseen_cards(view)], (len(states) // 2, 1)
        )
        unseen_ranks = np.repeat(self._rng.permuted(unseen_ranks, axis=1), 2, axis=0)
        dealer_hand_size = len(view.hands.dealer)
        deck_size = view.decks.player
        states["hands"][:, 0, : len(view.hand)] = [card.rank - 2 for card in view.hand]
        states["hands"][:, 1, :dealer_hand_size] = np.sort(unseen_ranks[:, :dealer_hand_size])
        deck_ranks = unseen_ranks[:, dealer_hand_size : dealer_hand_size + 2 * deck_size]
        states["decks"][:, :, :deck_size] = deck_ranks.reshape(len(states), 2, deck_size)
        states["plays"][:, : len(view.plays)] = [card.rank - 2 for card in view.plays]
        states["hand_sizes"] = (len(view.hand), dealer_hand_size)
        states["play_count"] = len(view.plays)
        states["first_leader"], states["margin"] = 1, view.score.player - view.score.dealer
        states["limbo"], states["deck"], states["down"] = view.limbo, deck_size, view.rules.down
        for state, card in zip(states, cycle((better_card, played_card))):
            fit_master.play_card(state, view.hand.index(card))
        row_count = 0
        # A turn adds no rows once every game has ended.
        while row_count < (row_count := self._trainer.play_turn(states, styles, row_count)):
            pass
        return states["margin"][::2] - states["margin"][1::2]


def iter_rating_gaps(seed, rollouts):
    """Yield (rating gap, rollout losses, is_flagged) for each move that ignored an inexact hint."""
    for game, played_card in iter_player_moves(play_casual_game(seed)):
        view = game.view(Side.PLAYER)
        hint = compute_hint(view)
        if not hint.is_exact and hint.card.rank != played_card.rank:
            ratings = rate_cards(view)
            losses = rollouts.sample_losses(view, hint.card, played_card)
            mistake = find_mistake(view, played_card)
            is_flagged = bool(mistake and mistake.is_significant)
            yield ratings[hint.card].margin - ratings[played_card].margin, losses, is_flagged


def measure_puzzle(puzzle_number):
    """Verify one puzzle. Return its endgame and the CPU seconds needed to generate it."""
    start = time.process_time()
    puzzle = generate_puzzle(puzzle_number)
    seconds = time.process_time() - start
    clear_solver_cache()
    assert_puzzle_explanations(puzzle)
    return verify_puzzle(puzzle), seconds


def report_endgame_errors(counts_by_game):
    total = sum(counts_by_game, Counter())
    for name, error_key, total_key in (
        ("Marks on a best card", "false_positives", "flagged"),
        ("Plays that changed the result, not marked", "false_negatives", "result_changes"),
        ("Hints that throw the result away", "losing_hints", "decisive_positions"),
    ):
        report_metric(name, total[error_key], maximum=0, detail=f"of {total[total_key]:,}")
    max_seconds = max(counts["seconds"] for counts in counts_by_game)
    detail = f"{total['seconds'] / len(counts_by_game) * 1e3:.0f} on average"
    report_metric("CPU of the slowest review, ms", max_seconds * 1e3, maximum=250, detail=detail)


def report_estimates(losses):
    estimated_losses, rollout_losses = zip(*losses, strict=True)
    margin_of_error = Z_95 * stdev(rollout_losses) / sqrt(len(rollout_losses))
    estimated_mean, rollout_mean = mean(estimated_losses), mean(rollout_losses)
    detail = (
        f"{estimated_mean:.2f} over {rollout_mean:.2f} ± {margin_of_error:.2f}, "
        f"in {len(rollout_losses):,} marks"
    )
    report_metric(
        "Estimated cost of a mark, over played out", estimated_mean / rollout_mean, detail=detail
    )


def compute_noise(samples):
    """Return the RMS error of the rating gaps, excluding the rollouts' sampling variance."""
    return sqrt(
        mean((losses.mean() - gap) ** 2 - losses.var() / len(losses) for gap, losses, _ in samples)
    )


def report_noise(samples):
    # A large gap is flagged regardless of its error, so small gaps determine the threshold.
    small_gap_samples = [sample for sample in samples if sample[0] < 2 * MIN_SIGNIFICANT_LOSS]
    name, max_noise = (
        f"Noise of a gap under {2 * MIN_SIGNIFICANT_LOSS} cards",
        MIN_SIGNIFICANT_LOSS / 2,
    )
    report_metric(
        name,
        compute_noise(small_gap_samples),
        maximum=max_noise,
        detail=f"in {len(small_gap_samples):,} choices",
    )
    report_metric("Noise of any gap", compute_noise(samples), detail=f"in {len(samples):,} choices")
    flagged_losses = [losses.mean() for _, losses, is_flagged in samples if is_flagged]
    false_positive_count = sum(loss <= 0 for loss in flagged_losses)
    report_metric(
        "Estimated marks that cost nothing on average",
        false_positive_count,
        detail=f"of {len(flagged_losses):,}",
    )


def run_benchmark():
    with Pool() as pool:
        report_endgame_errors(pool.map(count_endgame_errors, range(GAME_COUNT)))
        report_estimates(chain.from_iterable(pool.map(compare_estimated_losses, range(GAME_COUNT))))
        endgames, seconds = zip(
            *pool.map(measure_puzzle, range(1, MAX_PUZZLE_NUMBER + 1)), strict=True
        )
    report_metric(
        "Sound puzzles with different endings", len(set(endgames)), minimum=MAX_PUZZLE_NUMBER
    )
    detail = f"{mean(seconds) * 1e3:.0f} on average"
    report_metric("CPU of opening the slowest puzzle, ms", max(seconds) * 1e3, detail=detail)
    rollouts = RolloutSimulator()
    report_noise(
        [gap for seed in range(NOISE_GAME_COUNT) for gap in iter_rating_gaps(seed, rollouts)]
    )
