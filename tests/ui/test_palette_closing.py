"""Tests for closing the command palette while it is searching."""

import asyncio

import pytest
from textual.command import Hit

from peace_tui.ui.dialogs.palette import _ScreenCommandProvider
from tests.support.games import PEACE_7
from tests.support.pilot import run_app

# Longer than the 0.1 seconds for which Textual waits for a further hit.
SHUTDOWN_SECONDS = 0.3


@pytest.mark.parametrize("has_queued_input", [False, True])
async def test_search_that_outlives_palette_raises_no_exception(monkeypatch, has_queued_input):
    is_shutting_down = asyncio.Event()
    is_shut_down = asyncio.Event()

    async def search(provider, query):
        await is_shutting_down.wait()
        yield Hit(1, "Replay", lambda: None)

    async def shutdown(provider):
        is_shutting_down.set()  # The palette's widgets have been removed by now.
        await asyncio.sleep(SHUTDOWN_SECONDS)
        is_shut_down.set()

    monkeypatch.setattr(_ScreenCommandProvider, "search", search)
    monkeypatch.setattr(_ScreenCommandProvider, "shutdown", shutdown)
    async with run_app(PEACE_7) as driver:
        await driver.press("ctrl+p")
        palette = driver.app.screen
        search_field = palette.query_one("CommandInput")
        driver.app.close_dialogs()
        if has_queued_input:
            palette.post_message(search_field.Changed(search_field, "r"))
        await driver.wait_until(is_shut_down.is_set)
        assert driver.screen_name == "GameScreen"
    assert not driver.app.return_code
