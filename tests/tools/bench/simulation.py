"""Library and simulator throughput, against a pure-Python baseline that plays War on two deques."""

import os
import random
import subprocess
import time
from collections import deque
from statistics import median

from peace_tui.engine import Deal, Game, Rules
from peace_tui.simulation.batch import SimulationConfig
from peace_tui.simulation.runner import run_batches
from peace_tui.simulation.summary import SimulationSummary
from tests.support.terminal import PEACE_COMMAND
from tests.tools.bench.measure import report_metric

SHUFFLED_RULES = Rules(mode="war", pickup="shuffled")
DEFAULT_RULES = Rules(mode="war")
SAMPLE_COUNT = 9
PYTHON_GAME_COUNT = 2000
"""The number of games in one sample of an implementation that is not compiled."""


def play_baseline_game():
    """Play War with three face-down cards and shuffled pickup. A side that runs short loses."""
    ranks = [rank for rank in range(13) for _ in range(4)]
    random.shuffle(ranks)
    left_deck, right_deck = deque(ranks[:26]), deque(ranks[26:])
    pot = []
    while left_deck and right_deck:
        left_card = left_deck.popleft()
        right_card = right_deck.popleft()
        pot += (left_card, right_card)
        if left_card != right_card:
            random.shuffle(pot)
            (left_deck if left_card > right_card else right_deck).extend(pot)
            pot.clear()
            continue
        for deck in (left_deck, right_deck):
            pot += [deck.popleft() for _ in range(min(len(deck), 3))]


def measure_baseline_rate():
    start = time.process_time()
    for _ in range(PYTHON_GAME_COUNT):
        play_baseline_game()
    return PYTHON_GAME_COUNT / (time.process_time() - start)


def measure_library_rate():
    start = time.process_time()
    for seed in range(PYTHON_GAME_COUNT):
        Game(Deal.shuffled(SHUFFLED_RULES, seed)).finish()
    return PYTHON_GAME_COUNT / (time.process_time() - start)


def measure_simulator_rate(
    rules, game_count=600_000, job_count=1, clock=time.process_time, use_kernel=True
):
    """Return games per second, including the aggregation that `peace simulate` performs."""
    start = clock()
    summary = SimulationSummary()
    for batch in run_batches(
        SimulationConfig(rules, range(game_count)), job_count=job_count, use_kernel=use_kernel
    ):
        summary.merge(batch.summary)
    return summary.game_count / (clock() - start)


def measure_peak_kilobytes(game_count):
    process = subprocess.Popen(
        [*PEACE_COMMAND, "simulate", "-n", game_count], stdout=subprocess.DEVNULL
    )
    _, _, usage = os.wait4(process.pid, 0)
    return usage.ru_maxrss


def report_engine_rates():
    """Report the engine's games per CPU second, in the library and in the uncompiled simulator."""
    library_ratios = []
    simulator_ratios = []
    for _ in range(SAMPLE_COUNT):
        library_rate = measure_library_rate()
        baseline_rate = measure_baseline_rate()
        simulator_rate = measure_simulator_rate(SHUFFLED_RULES, PYTHON_GAME_COUNT, use_kernel=False)
        library_ratios.append(library_rate / baseline_rate)
        simulator_ratios.append(simulator_rate / baseline_rate)
    report_metric("Game.finish(), shuffled, over plain", median(library_ratios), minimum=0.33)
    report_metric("Without [fast], shuffled, over plain", median(simulator_ratios), minimum=0.4)


def run_benchmark():
    # Measure memory first, because a child's peak RSS starts at this process's size.
    subprocess.run([*PEACE_COMMAND, "simulate", "-n", "1e4"], stdout=subprocess.DEVNULL, check=True)
    small_peak, large_peak = measure_peak_kilobytes("1e6"), measure_peak_kilobytes("1e7")
    report_metric(
        "Peak memory, 10 million over 1 million",
        large_peak / small_peak,
        maximum=1.1,
        detail=f"{large_peak // 1024} MB",
    )
    report_engine_rates()
    measure_simulator_rate(SHUFFLED_RULES, 1)
    samples = [
        (
            measure_baseline_rate(),
            measure_simulator_rate(SHUFFLED_RULES),
            measure_simulator_rate(DEFAULT_RULES),
        )
        for _ in range(SAMPLE_COUNT)
    ]
    baseline_rate, shuffled_rate, default_rate = map(median, zip(*samples, strict=True))
    report_metric(
        "Games per CPU second, shuffled, over plain",
        median(measured / baseline for baseline, measured, _ in samples),
        minimum=250,
        detail=f"{shuffled_rate:,.0f} over {baseline_rate:,.0f}",
    )
    report_metric(
        "Default rules, over shuffled",
        default_rate / shuffled_rate,
        minimum=1,
        detail=f"{default_rate:,.0f}",
    )
    speedups = [
        measure_simulator_rate(SHUFFLED_RULES, 3_000_000, 2, time.perf_counter)
        / measure_simulator_rate(SHUFFLED_RULES, 3_000_000, 1, time.perf_counter)
        for _ in range(5)
    ]
    report_metric("Two cores over one", median(speedups), minimum=1.8)
