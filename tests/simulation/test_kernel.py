"""Differential tests: the kernel and the engine must give identical results for every game."""

import random
from dataclasses import replace
from itertools import product
from math import sqrt

import pytest

from peace_tui.engine import Ace, Deal, Game, Mode, Pair, Pickup, Reason, Rules, Short, Ties
from peace_tui.engine.cards import PACK
from peace_tui.engine.games import get_features, war
from peace_tui.options import OPTIONS
from peace_tui.simulation import batch, kernel
from peace_tui.simulation.batch import SimulationConfig
from peace_tui.simulation.outcomes import GameOutcome
from peace_tui.simulation.runner import run_batches
from peace_tui.simulation.summary import DistributionStats, SimulationSummary

play_kernel_batch = kernel.load_batch_function(use_cache=True)


def assert_kernel_matches_engine(rules, seeds, *config_args):
    config = SimulationConfig(rules, seeds, *config_args, should_record_outcomes=True)
    actual = play_kernel_batch(config)
    expected = batch.play_batch(config)
    assert actual.rows == list(map(list, expected.rows)), config
    assert actual.summary == expected.summary, config
    return actual.summary


def assert_short_games_match(rules, seeds, limit, *config_args):
    """Compare up to `limit` short games, and return the number compared.

    The engine takes seconds on the longest games, so a separate test covers one of those.
    """
    config = SimulationConfig(rules, seeds, *config_args, should_record_outcomes=True)
    outcomes = map(GameOutcome._make, play_kernel_batch(config).rows)
    short_game_seeds = [
        seed for seed, outcome in zip(seeds, outcomes, strict=True) if outcome.trick_count < 3000
    ][:limit]
    for seed in short_game_seeds:
        assert_kernel_matches_engine(rules, range(seed, seed + 1), *config_args)
    return len(short_game_seeds)


def run_simulation(rules, game_count, job_count=1):
    summary = SimulationSummary()
    for batch_result in run_batches(
        SimulationConfig(rules, range(1, game_count + 1)), job_count=job_count, use_kernel=True
    ):
        summary.merge(batch_result.summary)
    return summary


def iter_rule_combinations(mode):
    """Yield every combination of `mode`'s enum rules, so new rules are covered automatically."""
    names = [name for name in get_features(mode).rule_names if OPTIONS[name].choices]
    for values in product(*(OPTIONS[name].choices for name in names)):
        rules = Rules(mode=mode, **dict(zip(names, values, strict=True)))
        yield pytest.param(rules, id=" ".join(values))


@pytest.mark.parametrize("base_rules", list(iter_rule_combinations(Mode.WAR)))
def test_kernel_matches_engine_for_all_war_rules(base_rules):
    for down, riffles in product(range(11), [None, 2]):
        rules = replace(base_rules, down=down, riffles=riffles)
        assert assert_short_games_match(rules, range(100 * down, 100 * down + 40), limit=2), rules


@pytest.mark.parametrize("pickup", Pickup)
def test_kernel_matches_engine_for_explicit_hands_of_any_size(pickup):
    rng = random.Random(1)
    compared_count = 0
    for down, short, ace, rank_count in product([0, 1, 3, 10], Short, Ace, [1, 2, 3, 5, 8, 13]):
        pack = sorted(PACK, reverse=True)[: 4 * rank_count]
        cards = tuple(rng.sample(pack, rng.randint(2, len(pack))))
        split_index = rng.randrange(1, len(cards))
        rules = Rules(mode="war", pickup=pickup, short=short, down=down, ace=ace)
        compared_count += assert_short_games_match(
            rules, range(2), 2, Pair(cards[:split_index], cards[split_index:])
        )
        half = len(cards) // 2
        assert_kernel_matches_engine(Rules(ace=ace), range(1), Pair(cards[:half], cards[-half:]))
    assert compared_count > 250


@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (2, 3), (4, 48), (11, 10), (51, 1), (26, 26)])
def test_kernel_matches_engine_for_shuffled_hands(sizes):
    cards = tuple(random.Random(1).sample(PACK, sum(sizes)))
    hands = Pair(cards[: sizes[0]], cards[sizes[0] :])
    for pickup in ("winner-first", "shuffled"):
        assert assert_short_games_match(
            Rules(mode="war", pickup=pickup), range(20), 12, hands, True
        )
    for ties in Ties if sizes[0] == sizes[1] else ():
        assert_kernel_matches_engine(Rules(ties=ties), range(20), hands, True)


@pytest.mark.parametrize("rules", list(iter_rule_combinations(Mode.PEACE)))
def test_kernel_matches_engine_for_all_peace_rules(rules):
    for riffles in (None, 1):
        assert_kernel_matches_engine(replace(rules, riffles=riffles), range(60))
    only_kings_and_aces = sorted(PACK)[-8:]
    hands = Pair(tuple(only_kings_and_aces[::2]), tuple(only_kings_and_aces[1::2]))
    summary = assert_kernel_matches_engine(rules, range(60), hands, True)
    assert (summary.war_count > 0) == (rules.ties != "suit")


@pytest.mark.parametrize("ace", Ace)
@pytest.mark.parametrize("riffles", [None, 0, 1, 7])
@pytest.mark.parametrize("mode", ["peace", "war"])
def test_kernel_matches_engine_for_each_shuffle_up_to_max_seed(mode, riffles, ace):
    assert_kernel_matches_engine(
        Rules(mode=mode, riffles=riffles, ace=ace), range(2**64 - 50, 2**64)
    )


def test_kernel_matches_engine_for_loop_of_183960_tricks():
    summary = assert_kernel_matches_engine(
        Rules(mode="war", pickup="player-first"), range(2390, 2391)
    )
    assert summary.first_loop.period == 183_960


@pytest.mark.parametrize("pickup", Pickup)
def test_kernel_matches_engine_at_trick_limit(pickup, monkeypatch):
    monkeypatch.setattr(war, "TRICK_LIMIT", 70)
    summary = assert_kernel_matches_engine(Rules(mode="war", pickup=pickup), range(300))
    assert summary.count_games_ended_by(Reason.LIMIT) > 0


@pytest.mark.parametrize(
    ("pickup", "mean_tricks", "mean_error", "mean_wars", "in_war_rate", "endless_rate"),
    [
        ("winner-first", 190.2, 0.3, 13.3, 0.45, 0),
        ("shuffled", 250.1, 0.2, 14.8, 0.53, 0),
        ("player-first", 878, 4, 11.8, 0.65, 0.365),
    ],
)
def test_war_statistics_match_known_values(
    pickup, mean_tricks, mean_error, mean_wars, in_war_rate, endless_rate
):
    summary = run_simulation(Rules(mode="war", pickup=pickup), 200_000)
    trick_stats = DistributionStats.from_counts(summary.games_by_trick_count)
    combined_error = sqrt(mean_error**2 + trick_stats.sd**2 / summary.finished_count)
    assert trick_stats.mean == pytest.approx(mean_tricks, abs=3 * combined_error)
    assert summary.war_count / summary.finished_count == pytest.approx(mean_wars, abs=0.13)
    in_war_count = summary.count_games_ended_by(Reason.OUT_IN_WAR)
    assert in_war_count / summary.finished_count == pytest.approx(in_war_rate, abs=0.01)
    assert summary.endless_rate.fraction == pytest.approx(
        endless_rate, abs=0.007 if endless_rate else 0
    )


@pytest.mark.parametrize("ties", Ties)
def test_peace_tie_rate_matches_computed_odds(ties):
    odds = Game(Deal.shuffled(Rules(ties=ties), 1)).view(None).odds
    tie_rate = run_simulation(Rules(ties=ties), 1_000_000).get_win_rate(None).fraction
    assert tie_rate == pytest.approx(1 - sum(odds), abs=0.001)


def test_summary_is_independent_of_job_count():
    rules = Rules(mode="war", pickup="shuffled")
    assert run_simulation(rules, 310_000, job_count=3) == run_simulation(rules, 310_000)
