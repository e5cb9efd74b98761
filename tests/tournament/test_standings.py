"""Confidence intervals and significance tests of tournament standings."""

import random
from statistics import mean, stdev

import pytest

from peace_tui.engine import Pair, Side
from peace_tui.tournament.referee import GameResult
from peace_tui.tournament.standings import ScoreAccumulator, Standings


def accumulate_scores(points, opponent_count=1):
    accumulator = ScoreAccumulator(4 * opponent_count, opponent_count)
    for deal_points in points:
        accumulator.add(deal_points)
    return accumulator


def test_interval_with_many_opponents_equals_t_interval():
    points = [20, 24, 13, 30, 17, 22, 9, 28, 21, 16]
    # 2.262 is Student's critical value for nine degrees of freedom. A deal is worth 40 points.
    margin = 2.262 * stdev(points) / 40 / 10**0.5
    mean_share = mean(points) / 40
    assert accumulate_scores(points, 10).interval == pytest.approx(
        (mean_share - margin, mean_share + margin), abs=1e-3
    )


def test_interval_with_identical_scores_has_nonzero_width():
    # 0.1611 is the margin of the Wilson score interval.
    assert accumulate_scores([4] * 20).interval == pytest.approx((1 - 0.1611, 1), abs=1e-4)
    assert accumulate_scores([4] * 2).interval == (0, 1)


def test_interval_is_narrow_when_paired_games_cancel_out():
    low, high = accumulate_scores([2] * 100).interval
    assert low < 0.5 < high < low + 0.04
    low, high = accumulate_scores([0, 4] * 50).interval
    assert high - low > 0.19


@pytest.mark.parametrize("deal_count", [5, 40])
@pytest.mark.parametrize("opponent_count", [1, 6])
@pytest.mark.parametrize("true_share", [0.5, 0.9])
def test_interval_has_about_95_percent_coverage(deal_count, opponent_count, true_share):
    rng = random.Random(1)

    def sample_deal_points():
        """Return one deal's points. Half the results depend on a draw shared by all opponents."""
        deal_draws = [rng.random(), rng.random()] * opponent_count
        return sum(
            2 * (rng.choice([deal_draw, rng.random()]) < true_share) for deal_draw in deal_draws
        )

    intervals = []
    for _ in range(200):
        points = [sample_deal_points() for _ in range(deal_count)]
        intervals.append(accumulate_scores(points, opponent_count).interval)
    assert mean(low <= true_share <= high for low, high in intervals) > 0.92


def test_is_ahead_uses_paired_differences_per_deal():
    """The scores of a and b vary widely by deal, but a always wins one more game than b."""
    standings = Standings("abc")
    for deal_index in range(12):
        is_favorable_deal = deal_index % 2
        winners = {
            "ab": "a",
            "ba": None,
            **dict.fromkeys(["ac", "ca"], "a" if is_favorable_deal else "c"),
        }
        winners |= dict.fromkeys(["bc", "cb"], "b" if is_favorable_deal else "c")
        standings.add_deal(
            GameResult(Pair(*names), winner and list(Side)[names.index(winner)], None)
            for names, winner in winners.items()
        )
    a, c, b = standings.get_ranking()
    assert (a.name, c.name, b.name) == ("a", "c", "b")
    assert a.scores.interval[0] < b.scores.interval[1]
    assert standings.is_ahead("a", "b")
    assert not standings.is_ahead("a", "c")
