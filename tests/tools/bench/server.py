"""`peace serve` on loopback: 100 visitors with default settings each press a key a second."""

import asyncio
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from tests.support.serving import ServerProcess
from tests.support.terminal import PEACE_COMMAND
from tests.tools.bench.measure import (
    Pty,
    get_percentile,
    read_memory_mb,
    report_metric,
    temporary_directory,
)
from tests.tools.bench.visitor import GAME_COMMAND, Visitor, report_time_ratio

VISITOR_COUNT = 100
DURATION_SECONDS = 20
# A thousand key presses are enough to detect one visitor delaying the others.
DISTURBED_SECONDS = 10


async def measure_p99_latency(visitors, seconds):
    latency_lists = await asyncio.gather(
        *(visitor.measure_latencies(seconds) for visitor in visitors)
    )
    return get_percentile([latency for latencies in latency_lists for latency in latencies], 99)


async def flood_input(server):
    """Send keys just under the input rate limit, which keeps one process busy."""
    visitor = await Visitor.connect(server)
    for _ in range(10 * DISTURBED_SECONDS):
        visitor.process.stdin.write(b" " * 100)
        await visitor.discard_output(0.1)
    await visitor.disconnect()


async def send_input_bursts(server):
    """Exceed the input rate limit, and reconnect after each disconnect."""
    deadline = time.monotonic() + DISTURBED_SECONDS
    while time.monotonic() < deadline:
        visitor = await Visitor.connect(server)
        visitor.process.stdin.write(b" " * 2**20)
        await visitor.discard_output(5)
        await visitor.disconnect()


async def stall_output(server):
    """Run autoplay at full speed in a large window, without reading the output."""
    visitor = await Visitor.connect(server, size=(200, 60))
    visitor.process.channel.pause_reading()
    visitor.process.stdin.write(b"++++++a")
    await asyncio.sleep(DISTURBED_SECONDS)
    await visitor.disconnect()


def measure_standalone_process():
    """Return the start-up seconds and private memory of a standalone `peace` process."""
    with temporary_directory() as home, ExitStack() as stack:
        command = [*PEACE_COMMAND, "--mode", *GAME_COMMAND.split()]
        ptys = [stack.enter_context(Pty(command, home / str(index))) for index in range(5)]
        for _ in range(DURATION_SECONDS):
            for pty in ptys:
                pty.measure_response(b" ")
        memory_mb = mean(read_memory_mb(pty.pid, "Private_Dirty") for pty in ptys)
        return median(pty.start_seconds for pty in ptys), memory_mb


async def benchmark_concurrent_visitors(server, standalone_start_seconds, standalone_mb):
    single_visitor = await Visitor.connect(server)
    single_p99 = get_percentile(
        await single_visitor.measure_latencies(120, interval_seconds=0.4), 99
    )
    await single_visitor.disconnect()
    visitors = [await Visitor.connect(server) for _ in range(VISITOR_COUNT)]
    connect_seconds = median(visitor.connect_seconds for visitor in visitors)
    concurrent_p99 = await measure_p99_latency(visitors, DURATION_SECONDS)
    visitor_mb = mean(map(read_memory_mb, server.game_pids))
    shared_mb = sum(map(read_memory_mb, {server.pid, *server.helper_pids}))
    report_metric("MB for the front end and the warm parent (PSS)", shared_mb)
    report_metric("MB per visitor (PSS)", visitor_mb, maximum=17)
    report_metric(
        "The same, over a fresh process",
        visitor_mb / standalone_mb,
        detail=f"{standalone_mb:.1f} MB",
    )
    report_time_ratio(
        "Connect to first frame, over a fresh process",
        connect_seconds,
        standalone_start_seconds,
        0.35,
    )
    report_time_ratio("Key to frame, p99, over one visitor", concurrent_p99, single_p99, 2.5)
    await visitors.pop().disconnect()
    await asyncio.sleep(1)
    for disturb in (flood_input, send_input_bursts, stall_output):
        disturbed_p99, _ = await asyncio.gather(
            measure_p99_latency(visitors, DISTURBED_SECONDS), disturb(server)
        )
        name = f"Others' p99 during {disturb.__name__}, over undisturbed"
        report_metric(
            name, disturbed_p99 / concurrent_p99, maximum=3, detail=f"{disturbed_p99 * 1000:.1f} ms"
        )
        await asyncio.sleep(2.5)
    for visitor in visitors:
        await visitor.disconnect()


async def benchmark_dialog_memory(server):
    """Report a visitor's private memory after opening dialogs."""
    visitor = await Visitor.connect(server)
    stages = {"a game's ending and replay": "m fr\x1b", "every dialog": "g\x1b?\x1bh\x1bo\x1b"}
    for name, keys in stages.items():
        for key in keys:
            visitor.process.stdin.write(key.encode())
            await visitor.discard_output(1)
        (pid,) = server.game_pids
        report_metric(
            f"MB for a visitor after {name} (private)", read_memory_mb(pid, "Private_Dirty")
        )
    await visitor.disconnect()


async def benchmark_connection_churn(server):
    async def measure_after_visits(visit_count):
        for _ in range(visit_count):
            visitor = await Visitor.connect(server)
            visitor.process.stdin.write(b" ")
            await visitor.disconnect()
        await asyncio.sleep(3)
        pids = {server.pid, *server.helper_pids}
        descriptor_count = sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids)
        return descriptor_count, sum(read_memory_mb(pid, "Rss") for pid in pids)

    descriptor_count, memory_mb = await measure_after_visits(1)
    later_descriptor_count, later_memory_mb = await measure_after_visits(100)
    report_metric("Processes left after 100 visits", len(server.game_pids), maximum=0)
    report_metric("Descriptors left", later_descriptor_count - descriptor_count, maximum=0)
    report_metric("MB of growth", later_memory_mb - memory_mb, maximum=5)


def run_benchmark():
    standalone = measure_standalone_process()
    with temporary_directory() as directory:
        with ServerProcess(directory / "crowd") as server:
            asyncio.run(benchmark_concurrent_visitors(server, *standalone))
        with ServerProcess(directory / "dialogs") as server:
            asyncio.run(benchmark_dialog_memory(server))
        with ServerProcess(directory / "turnover") as server:
            asyncio.run(benchmark_connection_churn(server))
