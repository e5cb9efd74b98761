"""Polling for tests that run in an event loop."""

import asyncio

from tests.support.terminal import TIMEOUT_SECONDS


async def wait_until_async(condition):
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not condition():
            await asyncio.sleep(0.001)
