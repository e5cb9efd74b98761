"""A driver that runs the app headlessly and reads its screen as text."""

import asyncio
import time
from contextlib import asynccontextmanager, closing

from textual import events
from textual.keys import key_to_character
from textual.strip import Strip

from peace_tui.engine import Deal
from peace_tui.engine.record import Record
from peace_tui.play.scheduling import RunMode
from peace_tui.play.user_session import UserSession
from peace_tui.ui.app import PeaceApp
from peace_tui.ui.environment import Environment
from tests.support.terminal import TIMEOUT_SECONDS

# A message can trigger a layout, then a repaint, then a callback that waited for the repaint.
_REQUIRED_IDLE_POLL_COUNT = 3
# Fast autoplay never empties the message queues, so the wait must be bounded.
_MAX_POLL_COUNT = 30


class AppDriver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self._key_time = time.monotonic()

    @property
    def view(self):
        return self.app.game_screen.view

    @property
    def game(self):
        """The full game state, including cards that are hidden from the screen."""
        return self.app.session.controller.game.record.replay()

    @property
    def screen_name(self):
        return type(self.app.screen).__name__

    @property
    def text(self):
        """The text of the top screen, excluding any dimmed screen behind it."""
        width, height = self.app.size
        rows = [Strip.blank(width)] * height
        screen = self.app.screen
        for widget in screen.query(
            "DialogFrame, CanvasWidget, Input, OptionList, DataTable, Static, Button"
        ):
            if not (widget.region and widget.visible):
                continue
            visible_region = screen.find_widget(widget).visible_region
            strips = (
                widget.render_lines(visible_region.translate(-widget.region.offset))
                if visible_region
                else []
            )
            for y, strip in enumerate(strips, visible_region.y):
                rows[y] = Strip.join(
                    [rows[y].crop(0, visible_region.x), strip, rows[y].crop(visible_region.right)]
                )
        return "\n".join(row.text.rstrip() for row in rows)

    @property
    def unwrapped_text(self):
        """`text` on one line, with vertical borders removed and whitespace collapsed."""
        return " ".join(self.text.replace("│", " ").split())

    async def press(self, keys, interval_seconds=10, start_time=None):
        """Send the space-separated `keys` without delay, and return the screen's text.

        The events' timestamps are `interval_seconds` apart, regardless of real time. They
        count from `start_time` if it is given.
        """
        await self.wait_for_messages()
        self._key_time = start_time or max(self._key_time, time.monotonic())
        for key in keys.split():
            # `Pilot.press` sleeps for at least 40 ms, and for two seconds during autoplay.
            event = events.Key(key, key_to_character(key))
            event.time = self._key_time = self._key_time + interval_seconds
            self.app.post_message(event)
            await self.wait_for_messages()
            if key == "w":
                await self._wait_for_war()
        return self.text

    async def hold_key(self, key, repeats=5):
        await self.press(key)
        return await self.press(f"{key} " * repeats, interval_seconds=0.03)

    async def _wait_for_war(self):
        """Wait for a run to the next war, which is time-sliced and may outlast its key event."""
        await self.wait_until(
            lambda: self.app.game_screen.controller.run_mode is not RunMode.TO_WAR
        )
        await self.wait_for_messages()

    async def wait_for_messages(self):
        """Wait until the message queues are empty.

        `Pilot` treats low CPU use as idle, which is unreliable on a loaded machine.
        """
        idle_poll_count = 0
        for _ in range(_MAX_POLL_COUNT):
            if idle_poll_count == _REQUIRED_IDLE_POLL_COUNT or self.app.return_code is not None:
                return
            await self.pilot.pause(0)
            nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
            is_busy = any(node.message_queue_size for node in nodes)
            idle_poll_count = 0 if is_busy else idle_poll_count + 1

    async def resize(self, *size):
        await self.pilot.resize_terminal(*size)
        # `Screen.size` changes immediately, but the layout is updated only after a timer.
        await self.wait_until(lambda: self.app.screen.outer_size == size)
        await self.wait_for_messages()

    async def finish_game(self):
        await self.press("f")
        await self.wait_until(lambda: "Play again?" in self.text)
        return await self.press("")

    async def wait_for_turn(self):
        await self.wait_until(lambda: self.view.legal or self.view.end)
        return await self.press("")

    async def play_duel_to_end(self, choose_card=lambda view: view.legal[0]):
        """Finish a Duel through the controller, because each key would wait for a frame."""
        while not (view := self.view).end:
            if view.legal:
                self.app.game_screen.controller.submit_move(view.tricks + 1, choose_card(view))
            await self.wait_until(lambda: self.view.legal or self.view.end, interval_seconds=0)
        await self.wait_until(lambda: self.screen_name == "ReplayDialog")
        return await self.wait_for_workers()

    async def wait_for_workers(self):
        """Wait for any hint, review or loading worker to finish, and return the screen's text."""
        await self.wait_for_messages()
        await self.wait_until(lambda: all(worker.is_finished for worker in self.app.workers))
        return await self.press("")

    async def run_command(self, name):
        """Run the command palette's first match for `name`, and return the screen's text."""
        await self.press("ctrl+p " + " ".join(name))
        command_list = self.app.screen.query_one("CommandList")
        await self.wait_until(
            lambda: command_list.option_count and name in command_list.options[0].hit.text.lower()
        )
        await self.wait_for_workers()
        await self.press("enter")
        await self.wait_until(
            lambda: self.screen_name != "GameCommandPalette" and self.text.strip()
        )
        return await self.press("")

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        return await self.press("")

    async def wait_until(self, condition, interval_seconds=0.005):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not condition():
                await asyncio.sleep(interval_seconds)


@asynccontextmanager
async def run_app(
    game_request=None, size=(80, 24), history_path=None, is_animation_enabled=False, **environment
):
    """Run the app and yield its `AppDriver`. `game_request` may also be a `Deal`."""
    if isinstance(game_request, Deal):
        game_request = Record(game_request)
    with closing(UserSession.start(history_path, game_request)) as session:
        app = PeaceApp(
            session, Environment(is_animation_enabled=is_animation_enabled, **environment)
        )
        async with app.run_test(size=size) as pilot:
            driver = AppDriver(app, pilot)
            await driver.wait_for_messages()
            yield driver
