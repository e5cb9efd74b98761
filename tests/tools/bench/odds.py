"""Accuracy of War's odds on held-out games, for every rule set that shows odds."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

from peace_tui.engine import Rules
from peace_tui.engine.games.war_odds import WEIGHTS
from tests.support.odds import evaluate_odds
from tests.tools.bench.measure import report_metric

SEEDS = range(1, 20_001)


def run_benchmark():
    all_rules = [Rules(mode="war", down=down, short=short) for down, short in WEIGHTS]
    with ProcessPoolExecutor() as pool:
        evaluations = pool.map(partial(evaluate_odds, seeds=SEEDS), all_rules)
        for rules, (overall, after_ties) in zip(all_rules, evaluations, strict=True):
            print(f"  --down {rules.down} --short {rules.short}")
            detail = f"{overall.brier_ratio:.3f}; after tied tricks {after_ties.brier_ratio:.3f}"
            report_metric(
                "Brier score, over the share of cards'",
                overall.brier_ratio,
                maximum=0.9,
                detail=detail,
            )
            report_metric("Worst tenth, in points", overall.max_calibration_error, maximum=3)
            report_metric(
                "Worst tenth after tied tricks, in points",
                after_ties.max_calibration_error,
                maximum=3,
            )
