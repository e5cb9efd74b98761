"""Textual's command palette, without its own commands, which can write files on the host."""

from functools import partial

from textual import events
from textual.await_complete import AwaitComplete
from textual.command import CommandList, CommandPalette, Hit, Hits, Provider
from textual.widgets import Input

from peace_tui.formatting.commands import search_commands
from peace_tui.ui.widgets.base_screen import BaseScreen, is_below_min_size


class _ScreenCommandProvider(Provider):
    def discover(self) -> Hits:
        return self.search("")

    async def search(self, query: str) -> Hits:
        screen = self.screen
        assert isinstance(screen, BaseScreen)
        for score, name, action in search_commands(query, screen.get_commands()):
            yield Hit(score, name, partial(self.app.run_action, action, screen))


class GameCommandPalette(CommandPalette):
    CSS_PATH = "palette.tcss"

    def __init__(self) -> None:
        super().__init__([_ScreenCommandProvider], placeholder="Type an action's name")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Textual raises KeyError on paging through a list that has not been laid out.
        if parameters in (("page_up",), ("page_down",)):
            return bool(self.query_one(CommandList).scrollable_content_region)
        return True

    def dismiss(self, result: None = None) -> AwaitComplete:
        """Do nothing if already closed, since Textual would pop the screen below."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def on_screen_suspend(self) -> None:
        """Cancel the search, which would fail if it ended after the widgets were removed."""
        self.workers.cancel_node(self)

    def on_input_changed(self, event: Input.Changed) -> None:
        if not self.is_active:
            event.prevent_default()  # A key queued before closing must not start a search.

    async def on_resize(self, event: events.Resize) -> None:
        if is_below_min_size(event.size):
            await self.run_action("escape")  # The palette would cover `TooSmallOverlay`.
