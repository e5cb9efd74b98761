"""Accuracy metrics for War's odds, measured against actual results."""

from collections import Counter
from dataclasses import dataclass, field

from peace_tui.engine import Deal, Side
from peace_tui.engine.games import create_initial_position


@dataclass
class OddsMetrics:
    """Prediction errors, summed over tricks."""

    odds_squared_error: float = 0
    card_share_squared_error: float = 0
    trick_counts: Counter = field(default_factory=Counter)
    """Keyed by bucket, which is the player's win probability in tenths, rounded down."""
    residual_sums: Counter = field(default_factory=Counter)
    """Predicted wins minus actual wins, keyed by bucket."""

    def add_trick(self, trick, is_win):
        probability = trick.odds.player
        self.odds_squared_error += (probability - is_win) ** 2
        self.card_share_squared_error += (trick.score.player / sum(trick.score) - is_win) ** 2
        self.trick_counts[int(10 * probability)] += 1
        self.residual_sums[int(10 * probability)] += probability - is_win

    @property
    def brier_ratio(self):
        """The Brier score of the odds, divided by that of predicting from the share of cards."""
        return self.odds_squared_error / self.card_share_squared_error

    @property
    def max_calibration_error(self):
        """The largest calibration error of any bucket, in percentage points."""
        return max(
            100 * abs(self.residual_sums[bucket]) / self.trick_counts[bucket]
            for bucket in self.trick_counts
        )


def evaluate_odds(rules, seeds):
    """Return metrics for all tricks and for tied tricks only.

    A game's last trick is excluded, because its result is already known.
    """
    all_metrics, tied_metrics = OddsMetrics(), OddsMetrics()
    for seed in seeds:
        position = create_initial_position(rules, Deal.shuffled(rules, seed).hands, seed)
        tricks = []
        while not position.end:
            tricks.append(position.play())
        is_win = position.end.winner is Side.PLAYER
        for trick in tricks[:-1]:
            all_metrics.add_trick(trick, is_win)
            if trick.winner is None:
                tied_metrics.add_trick(trick, is_win)
    return all_metrics, tied_metrics
