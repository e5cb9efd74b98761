"""Start-up time, CPU and bytes per trick, on a real pty at 80x24 in 256 colors.

`make bench ARGS=terminal AGAINST=REVISION` also compares with a git revision.
"""

import os
import sys
from pathlib import Path
from statistics import mean, median

from tests.support.games import LONG_WAR_DEAL, save_deal
from tests.support.terminal import PEACE_COMMAND
from tests.tools.bench.measure import (
    Pty,
    checkout_revision,
    read_cpu_seconds,
    report_metric,
    temporary_directory,
)

BASELINE_REVISION = os.environ.get("AGAINST")
EMPTY_APP_COMMAND = [sys.executable, Path(__file__).with_name("empty_app.py")]
STATIC_APP_COMMAND = [sys.executable, Path(__file__).with_name("static_app.py")]
WAR_COMMAND = [*PEACE_COMMAND, "--mode", "war", "--seed", "1"]
SSH_ENVIRONMENT = {"TEXTUAL_ANIMATIONS": None, "SSH_CONNECTION": "a link"}


def compare_timings(name, measure, measure_baseline, maximum, round_count):
    """Report the median ratio of two timers, alternating their order to cancel out load."""
    pairs = [
        (measure(), measure_baseline()) if index % 2 else (measure_baseline(), measure())[::-1]
        for index in range(round_count)
    ]
    measured, baseline = map(median, zip(*pairs, strict=True))
    detail = f"{measured * 1000:.1f} ms over {baseline * 1000:.1f} ms"
    report_metric(
        name,
        median(numerator / denominator for numerator, denominator in pairs),
        maximum,
        detail=detail,
    )


def measure_start_up(command, home, **env):
    with Pty(command, home, **env) as pty:
        return pty.start_seconds


def measure_tricks(ptys, trick_count):
    """Return each pty's CPU milliseconds and bytes per trick. Keys alternate between the ptys."""
    for pty in ptys:
        pty.drain(0.3)
    initial_cpu_seconds = [read_cpu_seconds(pty.pid) for pty in ptys]
    byte_counts = [
        [pty.count_response_bytes(b" ", idle_timeout_seconds=0.04) for pty in ptys]
        for _ in range(trick_count)
    ]
    cpu = [
        (read_cpu_seconds(pty.pid) - start)
        for pty, start in zip(ptys, initial_cpu_seconds, strict=True)
    ]
    return [1000 * seconds / trick_count for seconds in cpu], [
        *map(mean, zip(*byte_counts, strict=True))
    ]


def report_ratio(name, measured, baseline, maximum, unit):
    detail = f"{measured:,.1f} {unit} over {baseline:,.1f} {unit}"
    report_metric(name, measured / baseline, maximum, detail=detail)


def benchmark_start_up(directory):
    def measure_game():
        return measure_start_up(PEACE_COMMAND, directory / "new")

    def measure_empty_app():
        return measure_start_up(EMPTY_APP_COMMAND, directory)

    compare_timings(
        "Start to first frame, over an empty app",
        measure_game,
        measure_empty_app,
        1.15,
        round_count=12,
    )


def benchmark_tricks(directory):
    with (
        Pty(WAR_COMMAND, directory / "new") as game,
        Pty(STATIC_APP_COMMAND, directory) as static_app,
    ):
        cpu, byte_counts = measure_tricks([game, static_app], 100)
        report_ratio("CPU per trick, over Static panes and a RichLog", *cpu, 0.35, "ms")
        report_metric("Bytes per trick", byte_counts[0], maximum=850)
        report_metric("Bytes in 2 s of idling", game.drain(2), 0)


def benchmark_animated_tricks(directory):
    with Pty(WAR_COMMAND, directory, **SSH_ENVIRONMENT) as pty:
        pty.drain(0.3)
        mean_bytes = mean(
            pty.count_response_bytes(b" ", idle_timeout_seconds=0.55) for _ in range(20)
        )
    report_metric("Bytes per trick, animated as over SSH", mean_bytes)


def benchmark_against_revision(directory):
    with checkout_revision(BASELINE_REVISION) as baseline_env:

        def measure_current():
            return measure_start_up(PEACE_COMMAND, directory / "new")

        def measure_baseline():
            return measure_start_up(PEACE_COMMAND, directory / "old", **baseline_env)

        compare_timings(
            f"Start to first frame, over {BASELINE_REVISION}",
            measure_current,
            measure_baseline,
            1,
            round_count=20,
        )
        with (
            Pty(WAR_COMMAND, directory / "new") as current,
            Pty(WAR_COMMAND, directory / "old", **baseline_env) as baseline,
        ):
            cpu, byte_counts = measure_tricks([current, baseline], 100)
    report_ratio(f"CPU per trick, over {BASELINE_REVISION}", *cpu, 1, "ms")
    report_ratio(f"Bytes per trick, over {BASELINE_REVISION}", *byte_counts, 1, "B")


def benchmark_late_tricks(directory):
    save_deal(directory / "late", LONG_WAR_DEAL, 9990)
    save_deal(directory / "early", LONG_WAR_DEAL, 20)
    with (
        Pty(PEACE_COMMAND, directory / "late") as late,
        Pty(PEACE_COMMAND, directory / "early") as early,
    ):
        late.drain(1)  # The game is loaded after the first frame.
        measure_tricks([late, early], 10)
        cpu, _ = measure_tricks([late, early], 60)
    report_ratio("CPU per trick at 10,000, over at 30", *cpu, 1.1, "ms")


def run_benchmark():
    benchmarks = [
        benchmark_start_up,
        benchmark_tricks,
        benchmark_animated_tricks,
        benchmark_late_tricks,
    ]
    if BASELINE_REVISION:
        benchmarks.append(benchmark_against_revision)
    for benchmark in benchmarks:
        with temporary_directory() as directory:
            benchmark(directory)
