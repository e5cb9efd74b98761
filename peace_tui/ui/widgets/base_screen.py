"""The base class of all screens: size classes, the status line and enabled key bindings."""

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Size
from textual.layout import DockArrangeResult
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget

from peace_tui.play.user_session import Preferences
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets.canvas_widget import CanvasScreen, CanvasWidget
from peace_tui.ui.widgets.footer import StatusLine

MIN_WIDTH = 40
MIN_HEIGHT = 12
# The minimum size for each CSS class; the first that fits applies. Textual's breakpoints are
# unsuitable because they test one dimension at a time.
_MIN_SIZE_BY_CLASS = {
    "-extra-large": Size(156, 44),
    "-wide": Size(114, 34),
    "-standard": Size(78, 24),
    "-short": Size(78, 19),
    "-small": Size(MIN_WIDTH, 18),
    "-tiny": Size(MIN_WIDTH, MIN_HEIGHT),
    "-too-small": Size(0, 0),
}
# The ASCII fallbacks for arrows, such as "< >", would be mistaken for other keys.
_ASCII_ARROW_LABELS = {"← →": "left/right", "↑ ↓": "up/down"}


class BaseScreen[T](CanvasScreen[T | None], inherit_bindings=False):
    """A screen whose `render_options`, `preferences` and `first_frame_time` are set by the app."""

    MAIN_BINDINGS: ClassVar[tuple[Binding, ...]] = ()
    """The bindings that the help dialog lists, if they are enabled."""
    preferences: var[Preferences] = var(Preferences(), init=False)
    is_too_small = var(False, init=False)

    class Notice(Message):
        """Asks the app to show `text` in the status line for a few seconds."""

        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    def __init__(self) -> None:
        super().__init__(classes=f"{self.DEFAULT_CLASSES} {_get_size_class(self.app.size)}")
        self.status_line = StatusLine()
        self.set_reactive(BaseScreen.is_too_small, is_below_min_size(self.app.size))
        self.first_frame_time = inf
        self.input_time = 0.0
        self.is_input_unintended = False
        """Whether the current input must not play a card or answer a dialog."""

    def compose(self) -> ComposeResult:
        yield from self.compose_content()
        yield TooSmallOverlay()

    def compose_content(self) -> Iterable[Widget]:
        """Yield the screen's widgets. Subclasses override this instead of `compose`."""
        raise NotImplementedError

    def skip_animation(self) -> None:
        """Finish any animation that would delay a key. The app calls this before each key."""

    def record_input(self, timestamp: float, is_repeat: bool) -> None:
        """Mark input as unintended if it is an auto-repeat or predates the game's first frame."""
        game_screen = self.app.screen_stack[0]
        assert isinstance(game_screen, BaseScreen)
        self.input_time = timestamp
        self.is_input_unintended = is_repeat or timestamp < game_screen.first_frame_time

    def show_notice(self, text: str) -> None:
        self.app.post_message(self.Notice(text))

    def get_enabled_bindings(self, bindings: Iterable[Binding]) -> tuple[Binding, ...]:
        """Return the `bindings` whose actions are enabled, with ASCII key labels if required."""
        app = self.app
        is_ascii_only = self.render_options.is_ascii_only
        enabled_bindings = []
        for binding in bindings:
            action_name = binding.action.partition("(")[0]
            owner = app if action_name.startswith("app.") else self
            if not owner.check_action(action_name.removeprefix("app."), ()):
                continue
            if is_ascii_only and binding.key_display in _ASCII_ARROW_LABELS:
                binding = replace(binding, key_display=_ASCII_ARROW_LABELS[binding.key_display])
            enabled_bindings.append(binding)
        return tuple(enabled_bindings)

    def get_commands(self) -> dict[str, str]:
        """Return the enabled actions for the command palette, keyed by display name."""
        named_bindings = [
            binding for binding in self.BINDINGS if isinstance(binding, Binding) and binding.tooltip
        ]
        return {
            f"{binding.tooltip} ({binding.key_display})": binding.action
            for binding in self.get_enabled_bindings(named_bindings)
        }

    def arrange(self, size: Size, optimal: bool = False) -> DockArrangeResult:
        """Apply the size class first. During a resize, Textual uses both sizes in one layout."""
        width = min(size.width, self.app.size.width)
        height = min(size.height, self.app.size.height)
        size_class = _get_size_class(Size(width, height))
        if not self.has_class(size_class):
            self.update_classes({name: name == size_class for name in _MIN_SIZE_BY_CLASS})
        return super().arrange(size, optimal)

    def on_resize(self) -> None:
        self.is_too_small = is_below_min_size(self.app.size)
        self.status_line.update_height()


class TooSmallOverlay(CanvasWidget):
    """Covers the screen when the window is below the minimum size."""

    BACKGROUND = "panel"

    def paint(self, canvas: Canvas) -> None:
        y = (canvas.height - 1) // 2
        canvas.write_centered(y, f"Needs {MIN_WIDTH}x{MIN_HEIGHT}", "gold", bold=True)
        canvas.write_centered(y + 1, f"This is {canvas.width}x{canvas.height}", "faint")


def is_below_min_size(size: Size) -> bool:
    return size.width < MIN_WIDTH or size.height < MIN_HEIGHT


def _get_size_class(size: Size) -> str:
    for name, min_size in _MIN_SIZE_BY_CLASS.items():
        if size.width >= min_size.width and size.height >= min_size.height:
            return name
    return "-too-small"
