"""Plays headless games in the fork server to import modules and fill caches.

A whole class connects at once, so otherwise every child process would do this work simultaneously.
"""

import asyncio
from contextlib import closing

from textual.pilot import Pilot

from peace_tui.engine import Deal, Mode, Rules
from peace_tui.engine.record import Record
from peace_tui.play.user_session import UserSession
from peace_tui.ui.app import PeaceApp
from peace_tui.ui.environment import ColorDepth, Environment

# Rendered cards are cached per RenderOptions, so use the most common visitor's environment.
_TYPICAL_ENVIRONMENT = Environment(
    ColorDepth.COLORS_256, is_remote=True, is_hosted=True, is_animation_enabled=False
)
# With this seed, enough tricks to show nearly every card and three wars.
_TRICK_COUNT = 25
_SEED = 7


def warm_up_caches() -> None:
    async def play_games(pilot: Pilot[object]) -> None:
        await pilot.pause()
        controller = app.game_screen.controller
        for trick_number in range(1, _TRICK_COUNT + 1):
            controller.submit_move(trick_number)
            await asyncio.sleep(0.001)
        # Opening the dialogs here would not speed them up, and would add 0.6 MB per visitor.
        await pilot.press("v", "m", "m", "space", "q")

    record = Record(Deal.shuffled(Rules(mode=Mode.WAR), _SEED))
    with closing(UserSession.start(None, record)) as session:
        app = PeaceApp(session, _TYPICAL_ENVIRONMENT)
        app.run(headless=True, size=(80, 24), auto_pilot=play_games)
