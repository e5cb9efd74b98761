"""Tournament standings. The sampling unit is a deal, because its games are correlated."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import permutations
from math import sqrt

from peace_tui.engine import Side
from peace_tui.simulation.summary import Z_95
from peace_tui.tournament.referee import GameResult

_POINTS_BY_OUTCOME = {"wins": 2, "ties": 1, "losses": 0}
_MAX_POINTS_PER_PAIRING = 2 * _POINTS_BY_OUTCOME["wins"]  # A pair plays each deal twice.


@dataclass
class ScoreAccumulator:
    """An entrant's share of the points per deal, stored as integer sums in constant memory."""

    max_points: int
    """The points available in one deal."""
    opponent_count: int
    deal_count: int = 0
    point_sum: int = 0
    squared_point_sum: int = 0

    def add(self, points: int) -> None:
        self.deal_count += 1
        self.point_sum += points
        self.squared_point_sum += points * points

    @property
    def mean(self) -> float:
        if not self.deal_count:
            return 0.0
        return self.point_sum / (self.max_points * self.deal_count)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Student's t interval over deals, widened to cover the Wilson score interval.

        The t interval alone has zero width if a few deals happen to score the same. The Wilson
        bound allows for extreme results that are absent from the sample by chance.
        """
        deal_count = self.deal_count
        if deal_count < 3:  # The approximation of `t_critical` needs three deals.
            return 0.0, 1.0
        scaled_variance = deal_count * self.squared_point_sum - self.point_sum**2
        variance = scaled_variance / (self.max_points * deal_count) ** 2
        # This empirical formula is never below Student's critical value, and is within 1% of it
        # for six or more deals.
        t_critical = Z_95 + 2.4 / (deal_count - 2.2)
        t_margin = t_critical * sqrt(variance / (deal_count - 1))
        # The Wilson interval's sample size is deal_count * opponent_count (one per pair of games).
        # pair_variance is scaled so that both intervals use the same standard error.
        wilson_weight = Z_95**2 / (deal_count * self.opponent_count + Z_95**2)
        pair_variance = variance * self.opponent_count

        def compute_margin(max_distance: float) -> float:
            # Adding extreme results until the mean moves by x gives the variance
            # v = (1 - x / max_distance) * (pair_variance + x * max_distance).
            # Solve x² = z² * v / sample size for x.
            if not max_distance:
                return 0.0
            half_linear_coefficient = (
                wilson_weight * (max_distance - pair_variance / max_distance) / 2
            )
            wilson_margin = half_linear_coefficient + sqrt(
                half_linear_coefficient * half_linear_coefficient + wilson_weight * pair_variance
            )
            return min(max_distance, max(t_margin, wilson_margin))

        return self.mean - compute_margin(self.mean), self.mean + compute_margin(1 - self.mean)


@dataclass
class EntrantResult:
    """An entrant's results, against all opponents or against one."""

    name: str
    scores: ScoreAccumulator
    outcome_counts: Counter[str] = field(default_factory=Counter)
    """Counts of "wins", "ties", "losses" and "forfeits". A forfeit is also a loss."""
    finished_count: int = 0
    """The number of games that neither side forfeited."""

    @property
    def has_only_forfeited_games(self) -> bool:
        """Whether the entrant has forfeits and no finished game, so its score is meaningless."""
        return self.outcome_counts["forfeits"] > 0 and not self.finished_count

    @property
    def game_count(self) -> int:
        return self.outcome_counts.total() - self.outcome_counts["forfeits"]

    def record_game(self, outcome: str, was_forfeited: bool) -> None:
        self.outcome_counts[outcome] += 1
        if not was_forfeited:
            self.finished_count += 1
        elif outcome == "losses":
            self.outcome_counts["forfeits"] += 1


class Standings:
    """The results of all entrants. A win is 2 points and a tie 1, so a pair's deal is worth 4."""

    def __init__(self, names: Iterable[str]) -> None:
        names = list(names)
        opponent_count = len(names) - 1
        max_points = _MAX_POINTS_PER_PAIRING * opponent_count
        self.deal_count = 0
        self._overall_results = {
            name: EntrantResult(name, ScoreAccumulator(max_points, opponent_count))
            for name in names
        }
        self.pair_results = {
            pair: EntrantResult(
                pair[0], ScoreAccumulator(_MAX_POINTS_PER_PAIRING, opponent_count=1)
            )
            for pair in permutations(names, 2)
        }
        # One entrant's points minus another's, offset so that equal scores give a share of 0.5.
        self._score_differences = {
            pair: ScoreAccumulator(2 * max_points, opponent_count) for pair in self.pair_results
        }

    def add_deal(self, results: Iterable[GameResult]) -> None:
        """Add the `results` of all games of one deal."""
        points = defaultdict[str, Counter[str]](Counter)
        for game_result in results:
            for side in Side:
                name, opponent = game_result.names.order_from(side)
                outcome = _get_outcome(game_result, side)
                points[name][opponent] += _POINTS_BY_OUTCOME[outcome]
                was_forfeited = game_result.forfeit is not None
                self._overall_results[name].record_game(outcome, was_forfeited)
                self.pair_results[name, opponent].record_game(outcome, was_forfeited)
        totals = {name: points_by_opponent.total() for name, points_by_opponent in points.items()}
        for name, result in self._overall_results.items():
            result.scores.add(totals[name])
        for (name, opponent), difference in self._score_differences.items():
            self.pair_results[name, opponent].scores.add(points[name][opponent])
            difference.add(difference.max_points // 2 + totals[name] - totals[opponent])
        self.deal_count += 1

    def get_ranking(self) -> list[EntrantResult]:
        """Return the overall results, best first. Ties keep the order of entry."""
        return sorted(self._overall_results.values(), key=lambda result: -result.scores.point_sum)

    def is_ahead(self, name: str, opponent: str) -> bool:
        """Return whether `name` leads `opponent` significantly, in a test paired by deal."""
        lower_bound, _ = self._score_differences[name, opponent].interval
        return lower_bound > 0.5


def _get_outcome(game_result: GameResult, side: Side) -> str:
    if game_result.winner is None:
        return "ties"
    return "wins" if game_result.winner is side else "losses"
