"""Memory growth of one visitor over a long SSH session and during a burst of keys."""

import time
from contextlib import contextmanager

from tests.support.serving import ServerProcess, build_ssh_command, create_key_file
from tests.support.terminal import ESC
from tests.tools.bench.measure import Pty, read_memory_mb, report_metric, temporary_directory

# Each scenario is a repeat count and a list of (keys, expected text) steps.
CLOSE_DIALOG_STEP = (ESC, "Games")
SCENARIOS = {
    "300 games": (300, [("f", "again?"), ("y", "Games")]),
    "200 looks at the history": (200, [("h", "Result"), CLOSE_DIALOG_STEP]),
    "100 at the options, help and replay": (
        100,
        [
            ("o", "Seed"),
            CLOSE_DIALOG_STEP,
            ("?", "Scroll"),
            CLOSE_DIALOG_STEP,
            ("r", "Step"),
            CLOSE_DIALOG_STEP,
        ],
    ),
}


@contextmanager
def connect_visitor(server, key):
    existing_pids = server.game_pids
    with Pty(
        build_ssh_command(server.port, "war", key=key), server.home, TEXTUAL_ANIMATIONS=None
    ) as pty:
        pty.drain(0.5)
        (pid,) = server.game_pids - existing_pids
        yield pty, pid


def benchmark_memory_growth(server, key, name, repeat_count, steps):
    """Report total growth, and growth in the second half, when caches are already full."""
    with connect_visitor(server, key) as (pty, pid):
        memory_samples_mb = [read_memory_mb(pid)]
        for _ in range(repeat_count):
            for keys, expected_text in steps:
                pty.measure_response(keys.encode(), expected_text.encode())
            memory_samples_mb.append(read_memory_mb(pid))
    initial_mb = memory_samples_mb[0]
    peak_mb = max(memory_samples_mb)
    report_metric(
        f"MB more after {name}", peak_mb - initial_mb, maximum=5, detail=f"from {initial_mb:.1f} MB"
    )
    report_metric(
        "Of which in the second half", peak_mb - max(memory_samples_mb[: repeat_count // 2])
    )


def benchmark_key_burst(server, key, key_count):
    with connect_visitor(server, key) as (pty, pid):
        initial_mb = peak_mb = read_memory_mb(pid)
        pty.measure_response(b"h" * key_count)
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline:
            pty.read(0.02)
            peak_mb = max(peak_mb, read_memory_mb(pid))
        report_metric(
            f"MB more during a burst of {key_count:,} h", peak_mb - initial_mb, maximum=10
        )
        # \3 is ctrl+c, and the expected sequence leaves the alternate screen.
        report_metric(
            "Seconds for ctrl+c behind another",
            pty.measure_response(b"h" * 1000 + b"\3", b"\x1b[?1049l"),
            maximum=1,
        )


def run_benchmark():
    with temporary_directory() as directory, ServerProcess(directory / "server") as server:
        # The scenarios share one SSH key, so the history dialog lists the 300 games.
        key = create_key_file(directory / "key")
        for name, (repeat_count, steps) in SCENARIOS.items():
            benchmark_memory_growth(server, key, name, repeat_count, steps)
        for key_count in (2000, 15000):
            benchmark_key_burst(server, key, key_count)
