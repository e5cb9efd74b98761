"""Aggregate statistics of simulated games.

A summary holds only integer counts, so merging gives the same result for any split into batches.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil, sqrt
from typing import NamedTuple

from peace_tui.engine import Reason, Side
from peace_tui.engine.events import NON_TERMINATION_REASONS
from peace_tui.simulation.outcomes import REASONS, WINNERS, GameOutcome

Z_95 = 1.959964  # the z-score of a two-sided 95% confidence interval


class ExtremeGame(NamedTuple):
    """The shortest or the longest game of a simulation."""

    seed: int
    tricks: int


class LoopingGame(NamedTuple):
    """A game that repeats every `period` tricks."""

    seed: int
    period: int


class DistributionStats(NamedTuple):
    """Statistics of game lengths. Percentiles use the nearest-rank method."""

    mean: float
    sd: float
    """The sample standard deviation."""
    median: int
    p99: int

    @classmethod
    def from_counts(cls, games_by_length: Counter[int]) -> DistributionStats:
        """Compute the statistics of `games_by_length`, which must not be empty."""
        game_count = games_by_length.total()
        length_sum = sum(length * count for length, count in games_by_length.items())
        squared_length_sum = sum(
            length * length * count for length, count in games_by_length.items()
        )
        variance = 0.0
        if game_count > 1:
            variance = (game_count * squared_length_sum - length_sum**2) / (
                game_count * (game_count - 1)
            )
        return cls(
            length_sum / game_count,
            sqrt(variance),
            _compute_percentile(games_by_length, 50),
            _compute_percentile(games_by_length, 99),
        )


def _compute_percentile(games_by_length: Counter[int], percent: int) -> int:
    game_count = games_by_length.total()
    cumulative_count = 0
    for length in sorted(games_by_length):
        cumulative_count += games_by_length[length]
        if 100 * cumulative_count >= percent * game_count:
            break
    return length


class Proportion(NamedTuple):
    """A binomial proportion."""

    successes: int
    total: int

    @property
    def fraction(self) -> float:
        return self.successes / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson score interval, which remains valid at proportions of 0 and 1."""
        if not self.total:
            return 0.0, 1.0
        center = self.successes + Z_95**2 / 2
        half_width = Z_95 * sqrt(self.successes * (1 - self.fraction) + Z_95**2 / 4)
        denominator = self.total + Z_95**2
        return max(0.0, (center - half_width) / denominator), min(
            1.0, (center + half_width) / denominator
        )


class HistogramBin(NamedTuple):
    values: range
    game_count: int


@dataclass
class SimulationSummary:
    """Counts over a set of games.

    The fields from `games_by_trick_count` on cover only finished games: those that did not end in
    a loop or at the trick limit.
    """

    outcome_counts: Counter[tuple[Side | None, Reason, int]] = field(default_factory=Counter)
    """Game counts by winner, end reason and the player's ace count."""
    first_loop: LoopingGame | None = None
    games_by_trick_count: Counter[int] = field(default_factory=Counter)
    games_by_turn_count: Counter[int] = field(default_factory=Counter)
    """Game counts by length in turns, where a whole war is one turn."""
    games_by_laid_count: Counter[int] = field(default_factory=Counter)
    games_by_pile_size: Counter[int] = field(default_factory=Counter)
    war_count: int = 0
    shortest: ExtremeGame | None = None
    longest: ExtremeGame | None = None

    def add(self, seed: int, outcome: GameOutcome) -> None:
        reason = REASONS[outcome.reason_index]
        self.outcome_counts[WINNERS[outcome.winner_index], reason, outcome.ace_count] += 1
        if outcome.period and not self.first_loop:
            self.first_loop = LoopingGame(seed, outcome.period)
        if reason not in NON_TERMINATION_REASONS:
            self.games_by_trick_count[outcome.trick_count] += 1
            turn_count = outcome.trick_count - outcome.war_count
            if reason is Reason.OUT_IN_WAR:
                turn_count += 1  # the last war has no deciding trick
            self.games_by_turn_count[turn_count] += 1
            self.games_by_laid_count[outcome.laid_count] += 1
            self.games_by_pile_size[outcome.pile_size] += 1
            self.war_count += outcome.war_count
            self.update_extremes(ExtremeGame(seed, outcome.trick_count))

    def merge(self, other: SimulationSummary) -> None:
        """Add the counts of `other`, whose seeds must follow those of this summary."""
        self.outcome_counts.update(other.outcome_counts)
        self.first_loop = self.first_loop or other.first_loop
        self.games_by_trick_count.update(other.games_by_trick_count)
        self.games_by_turn_count.update(other.games_by_turn_count)
        self.games_by_laid_count.update(other.games_by_laid_count)
        self.games_by_pile_size.update(other.games_by_pile_size)
        self.war_count += other.war_count
        for game in (other.shortest, other.longest):
            if game:
                self.update_extremes(game)

    def update_extremes(self, game: ExtremeGame) -> None:
        """Update `shortest` and `longest`. Calls are in seed order; the lowest seed wins ties."""
        if not self.shortest or game.tricks < self.shortest.tricks:
            self.shortest = game
        if not self.longest or game.tricks > self.longest.tricks:
            self.longest = game

    @property
    def game_count(self) -> int:
        return self.outcome_counts.total()

    @property
    def finished_count(self) -> int:
        return self.games_by_trick_count.total()

    @property
    def endless_rate(self) -> Proportion:
        return Proportion(self.game_count - self.finished_count, self.game_count)

    def get_win_rate(self, winner: Side | None) -> Proportion:
        """Return the proportion of all games won by `winner`, or tied if `winner` is None."""
        win_count = 0
        for (side, reason, _), game_count in self.outcome_counts.items():
            if side is winner and reason not in NON_TERMINATION_REASONS:
                win_count += game_count
        return Proportion(win_count, self.game_count)

    def count_games_ended_by(self, reason: Reason) -> int:
        return sum(
            game_count
            for (_, end_reason, _), game_count in self.outcome_counts.items()
            if end_reason is reason
        )

    def get_win_rate_with_aces(self, ace_count: int) -> Proportion:
        """Return the player's win rate in finished games with `ace_count` aces dealt to them."""
        games_by_winner = Counter[Side | None]()
        for (winner, reason, dealt_ace_count), game_count in self.outcome_counts.items():
            if dealt_ace_count == ace_count and reason not in NON_TERMINATION_REASONS:
                games_by_winner[winner] += game_count
        return Proportion(games_by_winner[Side.PLAYER], games_by_winner.total())

    def build_pile_histogram(self) -> list[HistogramBin]:
        # A trick has two cards, so every pile size is even.
        pile_sizes = range(min(self.games_by_pile_size), max(self.games_by_pile_size) + 1, 2)
        return [
            HistogramBin(range(size, size + 1), self.games_by_pile_size[size])
            for size in pile_sizes
        ]

    def build_length_histogram(self, max_bin_count: int) -> list[HistogramBin]:
        """Return at most `max_bin_count` bins of game length. The last one holds the long tail."""
        span = DistributionStats.from_counts(self.games_by_trick_count).p99 + 1
        bin_width = _round_up_bin_width(span / (max_bin_count - 1))
        tail_index = ceil(span / bin_width)
        games_by_bin = Counter[int]()
        for length, game_count in self.games_by_trick_count.items():
            games_by_bin[min(length // bin_width, tail_index)] += game_count
        bins = [
            HistogramBin(range(index * bin_width, (index + 1) * bin_width), games_by_bin[index])
            for index in range(tail_index)
        ]
        if games_by_bin[tail_index]:
            tail_lengths = range(tail_index * bin_width, max(self.games_by_trick_count) + 1)
            bins.append(HistogramBin(tail_lengths, games_by_bin[tail_index]))
        return bins


def _round_up_bin_width(width: float) -> int:
    """Return the smallest of 1, 2, 3, 4, 5, 6 or 8 times a power of ten that is >= `width`."""
    scale = 1
    while True:
        for step in (1, 2, 3, 4, 5, 6, 8):
            if step * scale >= width:
                return step * scale
        scale *= 10
