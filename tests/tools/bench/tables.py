"""Latency and memory of shared War tables on loopback, with default settings.

A move is timed from one player's key press until it appears on the other player's screen.
"""

import asyncio
import random
import re
from statistics import mean, median

from tests.support.serving import ServerProcess
from tests.tools.bench.measure import (
    get_percentile,
    read_memory_mb,
    report_metric,
    temporary_directory,
)
from tests.tools.bench.visitor import GAME_COMMAND, NEW_TRICK_PATTERN, Visitor, report_time_ratio

TABLE_COUNT = 50
SPECTATOR_COUNT = 98
DURATION_SECONDS = 20
READY_PATTERN = re.compile(rb"ready")


async def connect_two_players(server, name):
    return [await Visitor.connect(server, f"{GAME_COMMAND} --table {name}") for _ in range(2)]


async def measure_move_latencies(players, move_count, interval_seconds=1.0):
    first_player, second_player = players
    delay_seconds = random.uniform(0.3, 0.3 + 2 * interval_seconds)
    await asyncio.gather(
        first_player.discard_output(delay_seconds), second_player.discard_output(delay_seconds)
    )
    latencies = []
    for _ in range(move_count // 2):
        latencies.append(
            await first_player.measure_key_latency(
                interval_seconds, READY_PATTERN, observer=second_player
            )
        )
        latencies.append(
            await second_player.measure_key_latency(
                interval_seconds, NEW_TRICK_PATTERN, observer=first_player
            )
        )
    return latencies


async def disconnect_all(server, visitors):
    for visitor in visitors:
        await visitor.disconnect()
    while server.game_pids:
        await asyncio.sleep(0.2)


async def benchmark_single_table(server):
    """Report a table's latency against solo play, and return its 99th percentile."""
    solo, players = await Visitor.connect(server), await connect_two_players(server, "lone")
    solo_latencies, table_latencies = [], []
    for _ in range(5):  # Alternate, so that both run under the same load.
        solo_latencies += await solo.measure_latencies(6, interval_seconds=0.5)
        table_latencies += await measure_move_latencies(players, 24, interval_seconds=0.25)
    # Skip the presses that only mark a player ready: they draw less, and would lower the median.
    report_time_ratio(
        "A trick on the opponent's screen, over a solo key",
        median(table_latencies[1::2]),
        median(solo_latencies),
        1.5,
    )
    await disconnect_all(server, [solo, *players])
    return get_percentile(table_latencies, 99)


async def benchmark_many_tables(server, single_p99):
    tables = [await connect_two_players(server, f"t{number}") for number in range(TABLE_COUNT)]
    latencies = await asyncio.gather(
        *(measure_move_latencies(players, DURATION_SECONDS) for players in tables)
    )
    concurrent_p99 = get_percentile(
        [latency for table_latencies in latencies for latency in table_latencies], 99
    )
    report_time_ratio(
        f"p99 with {TABLE_COUNT} tables, over a lone table's", concurrent_p99, single_p99, 4
    )
    await disconnect_all(server, [player for players in tables for player in players])


async def benchmark_spectators(server, single_p99):
    players = await connect_two_players(server, "watched")
    spectators = [
        await Visitor.connect(server, "war --table watched") for _ in range(SPECTATOR_COUNT)
    ]
    read_tasks = [asyncio.create_task(spectator.discard_output(None)) for spectator in spectators]
    spectated_p99 = get_percentile(
        await measure_move_latencies(players, 120, interval_seconds=0.25), 99
    )
    report_time_ratio(
        f"p99 with {SPECTATOR_COUNT} watchers, over a lone table's", spectated_p99, single_p99, 4
    )
    await disconnect_all(server, players + spectators)
    await asyncio.gather(*read_tasks, return_exceptions=True)


async def benchmark_memory(server):
    """Compare ten seated visitors with ten solo visitors, after the same ten tricks."""
    solos = [await Visitor.connect(server) for _ in range(10)]
    solo_pids = server.game_pids
    initial_mb = read_memory_mb(server.pid, "Rss")
    tables = [await connect_two_players(server, f"m{number}") for number in range(5)]
    await asyncio.gather(
        *(solo.measure_latencies(10, interval_seconds=0.6) for solo in solos),
        *(measure_move_latencies(players, 20, 0.3) for players in tables),
    )
    solo_mb = mean(map(read_memory_mb, solo_pids))
    seated_mb = mean(map(read_memory_mb, server.game_pids - solo_pids))
    front_end_mb = (read_memory_mb(server.pid, "Rss") - initial_mb) / 10
    detail = f"{solo_mb:.1f} MB solo"
    report_metric(
        "MB more for a seated visitor (PSS)",
        seated_mb + front_end_mb - solo_mb,
        maximum=1,
        detail=detail,
    )
    await disconnect_all(server, solos + [player for players in tables for player in players])


async def run_scenarios(server):
    await benchmark_memory(server)
    single_p99 = await benchmark_single_table(server)
    await benchmark_many_tables(server, single_p99)
    await benchmark_spectators(server, single_p99)


def run_benchmark():
    with temporary_directory() as directory, ServerProcess(directory / "server") as server:
        asyncio.run(run_scenarios(server))
