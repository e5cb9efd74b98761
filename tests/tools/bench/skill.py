"""Checks that `cards_lost` measures skill: every level plays the same deals against `sharp`."""

from bisect import bisect_right
from multiprocessing import Pool
from operator import gt
from statistics import mean, stdev

from peace_tui.engine import Deal, Game, Level, Rules, Side
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from tests.tools.bench.measure import report_metric

SEEDS = range(1, 1001)


def play_game(level, seed):
    """Return the `cards_lost` and the final margin of `level` in the player's seat."""
    game = Game(Deal.shuffled(Rules(mode="duel", level="sharp"), seed))
    while game.turn:
        game.move(game.suggest(level if game.turn is Side.PLAYER else None))
    skill_score = analyze_game(Record.from_game(game), Side.PLAYER).skill_score
    return skill_score.cards_lost, game.score.player - game.score.dealer


def compute_percent_greater(left_values, right_values):
    """Return the percentage of pairs from `left_values` x `right_values` with left > right."""
    left_values = sorted(left_values)
    greater_count = sum(
        len(left_values) - bisect_right(left_values, value) for value in right_values
    )
    return 100 * greater_count / (len(left_values) * len(right_values))


def report_discrimination(cards_lost, margins):
    steady_losses = cards_lost[Level.STEADY]
    sharp_losses = cards_lost[Level.SHARP]
    same_deal_percent = 100 * mean(map(gt, steady_losses, sharp_losses, strict=True))
    report_metric(
        "A game each tells steady from sharp: same deal, %", same_deal_percent, minimum=90
    )
    report_metric(
        "The same, on any two deals, %",
        compute_percent_greater(steady_losses, sharp_losses),
        minimum=90,
    )
    margin_percent = compute_percent_greater(margins[Level.SHARP], margins[Level.STEADY])
    report_metric("The same, by the margin, %", margin_percent)


def run_benchmark():
    cards_lost = {}
    margins = {}
    with Pool() as pool:
        for level in Level:
            results = pool.starmap(play_game, [(level, seed) for seed in SEEDS])
            cards_lost[level], margins[level] = zip(*results, strict=True)
    for level in Level:
        mean_cards_lost = mean(cards_lost[level])
        margin_deficit = mean(margins[Level.MASTER]) - mean(margins[level])
        deviation = stdev(cards_lost[level])
        detail = f"{mean_cards_lost:.2f} (deviation {deviation:.1f}) against {margin_deficit:.2f}"
        name = f"{level}: given away, against the margin lost"
        report_metric(name, abs(mean_cards_lost - margin_deficit), maximum=3, detail=detail)
    report_discrimination(cards_lost, margins)
