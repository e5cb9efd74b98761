"""An SSH client with a new key and default settings, run in the benchmark's process."""

import asyncio
import random
import re
import time
from contextlib import suppress

from tests.support.client import connect_client, generate_key
from tests.support.games import LONG_WAR_DEAL
from tests.support.terminal import TIMEOUT_SECONDS
from tests.tools.bench.measure import FIRST_FRAME_MARKER, report_metric

GAME_COMMAND = f"war --pickup player-first --seed {LONG_WAR_DEAL.seed}"
# Only a new trick redraws row 1, so the previous trick's animation never matches this.
NEW_TRICK_PATTERN = re.compile(rb"\x1b\[1;\d+H")


class Visitor:
    @classmethod
    async def connect(cls, server, command=GAME_COMMAND, size=(80, 24)):
        visitor = cls()
        key = generate_key()
        start = time.perf_counter()
        visitor.connection = await connect_client(server, [key])
        visitor.process = await visitor.connection.create_process(
            command, term_type="xterm-256color", term_size=size, encoding=None
        )
        await visitor.process.stdout.readuntil(FIRST_FRAME_MARKER)
        visitor.connect_seconds = time.perf_counter() - start
        return visitor

    async def measure_key_latency(self, interval_seconds, pattern=NEW_TRICK_PATTERN, observer=None):
        """Press space, and return the seconds until `observer`'s output matches `pattern`.

        `observer` defaults to this visitor. The call returns after `interval_seconds`.
        """
        reader = observer or self
        start = time.perf_counter()
        output = b""
        self.process.stdin.write(b" ")
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not pattern.search(output):
                output += await reader.process.stdout.read(65536)
                assert not reader.process.stdout.at_eof()
        seconds = time.perf_counter() - start
        await asyncio.gather(
            *(visitor.discard_output(interval_seconds - seconds) for visitor in {self, reader})
        )
        return seconds

    async def measure_latencies(self, key_count, interval_seconds=1.0):
        await self.discard_output(random.uniform(0.3, 0.3 + interval_seconds))
        return [await self.measure_key_latency(interval_seconds) for _ in range(key_count)]

    async def discard_output(self, seconds):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while await self.process.stdout.read(65536):
                    pass

    async def disconnect(self):
        self.connection.close()
        await self.connection.wait_closed()


def report_time_ratio(name, measured_seconds, baseline_seconds, target):
    report_metric(
        name,
        measured_seconds / baseline_seconds,
        maximum=target,
        detail=f"{measured_seconds * 1000:.1f} ms over {baseline_seconds * 1000:.1f} ms",
    )
