"""`SimulationConfig`, and `play_batch`, which simulates games without the Numba kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from peace_tui.engine import Deal, Level, Pair, Rules
from peace_tui.engine.games import GameFeatures, get_features
from peace_tui.engine.games.position import Hands
from peace_tui.engine.rng import SplitMix64, create_rngs
from peace_tui.simulation import outcomes
from peace_tui.simulation.summary import SimulationSummary


@dataclass(frozen=True)
class SimulationConfig:
    """The games to simulate: one for each seed in `seeds`."""

    rules: Rules
    seeds: range
    hands: Hands | None = None
    """The hands for every game. If None, each seed determines its own deal."""
    should_shuffle_hands: bool = False
    """Whether to shuffle each of `hands` with the game's seed."""
    player_level: Level = Level.STEADY
    """The strategy for the player's seat, in a game with choices."""
    should_record_outcomes: bool = False

    @property
    def features(self) -> GameFeatures:
        return get_features(self.rules.mode)

    def create_deal(self, seed: int) -> Deal:
        if not self.hands:
            return Deal.shuffled(self.rules, seed)
        if not self.should_shuffle_hands:
            return Deal(self.rules, self.hands, seed)
        deal_rng, _ = create_rngs(seed)
        player_hand = list(self.hands.player)
        dealer_hand = list(self.hands.dealer)
        SplitMix64(deal_rng.next_uint64()).shuffle(player_hand)
        SplitMix64(deal_rng.next_uint64()).shuffle(dealer_hand)
        return Deal(self.rules, Pair(tuple(player_hand), tuple(dealer_hand)), seed)

    def split_batches(
        self, batch_size: int, shard_index: int = 0, shard_count: int = 1
    ) -> Iterator[SimulationConfig]:
        """Yield a config for every `shard_count`th batch, starting at batch `shard_index`."""
        for start in range(shard_index * batch_size, len(self.seeds), shard_count * batch_size):
            yield replace(self, seeds=self.seeds[start : start + batch_size])


class BatchResult(NamedTuple):
    seeds: range
    summary: SimulationSummary
    rows: Sequence[Sequence[int]]
    """One `GameOutcome` row per game if `should_record_outcomes` is set, otherwise empty."""


def play_batch(config: SimulationConfig) -> BatchResult:
    """Play every game in `config` with the engine."""
    summary = SimulationSummary()
    rows = []
    for seed in config.seeds:
        outcome = outcomes.play_game(config.create_deal(seed), config.player_level)
        summary.add(seed, outcome)
        if config.should_record_outcomes:
            rows.append(outcome)
    return BatchResult(config.seeds, summary, rows)
