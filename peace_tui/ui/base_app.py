"""The game-independent base of the app: terminal setup, render options and key dispatch."""

import asyncio
import gc
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from rich.console import Console
from textual import constants, events
from textual.app import App
from textual.binding import BindingType
from textual.driver import Driver
from textual.filter import LineFilter
from textual.keys import key_to_character
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import AwaitMount

from peace_tui.play.user_session import Preferences
from peace_tui.ui.art.colors import RenderOptions
from peace_tui.ui.environment import ColorDepth, Environment
from peace_tui.ui.keys import (
    HELP_BINDING,
    PALETTE_BINDING,
    QUIT_BINDING,
    KeyRepeatDetector,
    map_to_us_layout,
)
from peace_tui.ui.theme import AsciiFilter, get_textual_theme
from peace_tui.ui.widgets.base_screen import BaseScreen, is_below_min_size
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.timer import OneShotTimer
lazy from peace_tui.terminal.driver import TerminalDriver
lazy from peace_tui.ui.dialogs.palette import GameCommandPalette

NOTICE_DURATION_SECONDS = 4
_READING_CHARS_PER_SECOND = 15
_ASCII_FILTERS = (AsciiFilter(),)
# Textual's names for the bound symbol keys that other keyboard layouts can map to.
_SYMBOL_KEY_NAMES = (
    "space question_mark plus minus equals_sign left_square_bracket right_square_bracket"
)
_KEY_NAMES_BY_SYMBOL = {key_to_character(name): name for name in _SYMBOL_KEY_NAMES.split()}


class BaseApp(App[None], inherit_bindings=False):
    TITLE = "Peace"
    CSS_PATH = "peace.tcss"
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [HELP_BINDING, QUIT_BINDING, PALETTE_BINDING]

    def __init__(self, environment: Environment, preferences: Preferences) -> None:
        self.environment = environment
        self.preferences = preferences
        self._pending_mount: AwaitMount | None = None
        # Colors are already quantized for the terminal, so Textual must not convert them.
        super().__init__(ansi_color=True)
        # Textual's smooth scrolling would retransmit a dialog on every animation frame.
        self.animation_level = "none"
        self.notice = ""
        self._notice_timer = OneShotTimer(self)
        self._key_repeat_detector = KeyRepeatDetector()
        self.console = Console(
            file=self.console.file,
            color_system="256" if environment.color_depth is ColorDepth.COLORS_256 else "truecolor",
            force_terminal=True,
            legacy_windows=False,
            no_color=False,
        )

    # Terminal

    @property
    def render_options(self) -> RenderOptions:
        preferences = self.preferences
        is_ascii_only = self.environment.is_ascii_only or preferences.ascii_only
        return RenderOptions(
            self.environment.color_depth, is_ascii_only, preferences.four_colours, preferences.light
        )

    @property
    def current_theme(self) -> Theme:
        """The theme for the preferences. Replacing the default later would apply styles twice."""
        return get_textual_theme(self.environment.color_depth, self.preferences.light)

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32" or constants.DRIVER:  # `textual serve` sets DRIVER
            return super().get_driver_class()
        return TerminalDriver

    def get_line_filters(self) -> Sequence[LineFilter]:
        return _ASCII_FILTERS if self.render_options.is_ascii_only else ()

    def on_mount(self, event: events.Mount) -> None:
        # The Enter key that launched the program may still be held down.
        self._key_repeat_detector.record_press("enter", event.time)
        asyncio.get_running_loop().set_exception_handler(self._on_loop_error)
        self.screen_change_signal.subscribe(self, self._on_screen_change, immediate=True)
        self._on_screen_change(self.screen)  # a dialog may already be open at startup

    def post_display_hook(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, BaseScreen):
                screen.first_frame_time = min(screen.first_frame_time, time.monotonic())

    def on_ready(self) -> None:
        """Enable the GC if it was suspended for start-up, where it takes a tenth of the time."""
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Re-raise an error from a loop callback, such as a game timer, where Textual sees it."""

        def raise_exception() -> None:
            raise context["exception"]

        if "handle" in context and "exception" in context:
            self.call_later(raise_exception)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        # Unhandled input bubbles back here with is_forwarded set; do not process it twice.
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        # Delay typed-ahead input until its target dialog is mounted.
        if self._pending_mount:
            pending_mount = self._pending_mount
            self._pending_mount = None
            await pending_mount
        is_repeat = False
        if isinstance(event, events.Key):
            self._normalize_key_layout(event)
            is_repeat = not self._key_repeat_detector.record_press(event.key, event.time)
        if is_below_min_size(self.size):
            if isinstance(event, events.Key) and event.key in QUIT_BINDING.key.split(","):
                await self.action_quit()
            return
        screen = self.screen
        if isinstance(event, events.Key) and isinstance(screen, BaseScreen):
            screen.skip_animation()
            if event.key == "escape" and screen is not self.screen:
                return  # it would close the game-over dialog before it is displayed
        if isinstance(self.screen, BaseScreen):
            self.screen.record_input(event.time, is_repeat)
        await super().on_event(event)

    def _normalize_key_layout(self, event: events.Key) -> None:
        """Rewrite `event` as the same key on a US layout, unless a text field consumes it."""
        character = event.character
        if not character or character.isascii():
            return
        if self.focused and self.focused.check_consume_key(event.key, character):
            return
        us_character = map_to_us_layout(character)
        event.key = _KEY_NAMES_BY_SYMBOL.get(us_character, us_character)
        event.character = us_character

    def action_command_palette(self) -> None:
        if isinstance(self.screen, BaseScreen) and self.screen.get_commands():
            self.open_dialog(GameCommandPalette())

    # Screens

    def open_dialog[T](
        self,
        dialog: Screen[T | None],
        on_result: Callable[[T], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        """Push `dialog`, then call `on_result` with its result, or `on_cancel` if that is None.

        If a key closes the dialog, the callback runs before the next key is read.
        """

        def handle_result(result: T | None) -> None:
            if on_result and result is not None:
                on_result(result)
            elif on_cancel and result is None:
                on_cancel()

        self.apply_render_options(dialog, self.render_options)
        self._pending_mount = self.push_screen(dialog, handle_result)

    def close_dialogs(self) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()

    def apply_render_options(self, screen: Screen[Any], render_options: RenderOptions) -> None:
        if isinstance(screen, BaseScreen):
            screen.render_options = render_options
            screen.preferences = self.preferences

    def apply_preferences(self, preferences: Preferences) -> None:
        old_preferences = self.preferences
        self.preferences = preferences
        self._on_screen_change(self.screen)
        if preferences.light != old_preferences.light:
            self.refresh_css(animate=False)

    def _on_screen_change(self, top_screen: Screen[Any]) -> None:
        for screen in self.screen_stack:
            self.apply_render_options(
                screen, self.render_options._replace(is_dimmed=screen is not top_screen)
            )
        self.refresh_alerts()

    # Status line

    def show_notice(self, notice: str) -> None:
        """Show `notice` in the status line for a few seconds. An empty string clears it."""
        self.notice = notice
        self.refresh_alerts()
        if notice:
            duration_seconds = NOTICE_DURATION_SECONDS + len(notice) / _READING_CHARS_PER_SECOND
            self._notice_timer.start(duration_seconds, lambda: self.show_notice(""))

    def on_base_screen_notice(self, message: BaseScreen.Notice) -> None:
        self.show_notice(message.text)

    def get_alerts(self) -> list[StyledText]:
        """Return the status-line messages that apply to every screen."""
        return [StyledText(self.notice, "black", "gold")] if self.notice else []

    def refresh_alerts(self) -> None:
        if self.screen_stack and isinstance(self.screen, BaseScreen):
            self.screen.status_line.alerts = tuple(self.get_alerts())
