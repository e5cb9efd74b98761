"""The status line and key bar at the bottom of a screen."""

from collections.abc import Sequence
from textwrap import wrap
from typing import NamedTuple

from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.reactive import var

from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.keys import HELP_BINDING, QUIT_BINDING
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive

_MAX_STATUS_HEIGHT = 4
_MIN_CONTENT_HEIGHT = 9


class StyledText(NamedTuple):
    text: str
    color: ColorName = "text"
    background: ColorName = "panel"


class StatusLine(CanvasWidget):
    """Shows alerts and messages, and grows in height to fit them."""

    BACKGROUND = "panel"
    alerts: var[tuple[StyledText, ...]] = var((), init=False)
    """App-wide messages, shown on every screen."""
    messages: var[tuple[StyledText, ...]] = var((), init=False)
    """Messages specific to this screen."""

    def on_mount(self) -> None:
        self.update_height()

    def watch_alerts(self) -> None:
        self.update_height()

    def watch_messages(self) -> None:
        self.update_height()

    def update_height(self) -> None:
        if self.is_attached:
            self.styles.height = len(self._get_lines())
        self.schedule_repaint()

    def paint(self, canvas: Canvas) -> None:
        if canvas.render_options.is_dimmed:
            return
        for y, line in enumerate(self._get_lines()):
            canvas.write(0, y, " " * canvas.width, line.color, background=line.background)
            canvas.write_centered(y, line.text, line.color, bold=True, background=line.background)

    def _get_lines(self) -> list[StyledText]:
        width, height = self.app.size
        max_line_count = max(1, min(_MAX_STATUS_HEIGHT, height - _MIN_CONTENT_HEIGHT))
        return wrap_messages(self.alerts + self.messages, width - 2, max_line_count)


def wrap_messages(
    messages: Sequence[StyledText], width: int, max_line_count: int
) -> list[StyledText]:
    """Wrap `messages` to `width`, and return one item per line.

    If they exceed `max_line_count`, later messages are shortened first.
    """
    lines: list[StyledText] = []
    for position, message in enumerate(messages, 1):
        available_line_count = max(1, max_line_count - len(lines) - (len(messages) - position))
        for text in _wrap_text(message.text, width, available_line_count):
            lines.append(message._replace(text=text))
    return lines[:max_line_count]


def _wrap_text(text: str, width: int, max_line_count: int) -> list[str]:
    while True:
        # `wrap` counts characters, but a double-width character takes two cells.
        character_limit = max(1, width - (cell_len(text) - len(text)))
        lines = wrap(text, character_limit, break_on_hyphens=False)
        if len(lines) <= max_line_count:
            return lines
        text = shorten_text(text, min(cell_len(text) - 1, width * max_line_count))


class KeyBar(CanvasWidget):
    """Shows as many of `key_bindings` as fit, always followed by Help and Quit."""

    BACKGROUND = "panel"
    key_bindings: RepaintReactive[tuple[Binding, ...]] = RepaintReactive(())

    def __init__(self) -> None:
        super().__init__()
        self._columns_by_key: dict[str, range] = {}

    def paint(self, canvas: Canvas) -> None:
        self._columns_by_key = {}
        if canvas.render_options.is_dimmed:
            return
        fixed_bindings = [HELP_BINDING, QUIT_BINDING]
        available_width = canvas.width + 1 - measure_bindings(fixed_bindings)
        x = 1
        for binding in fit_bindings(self.key_bindings, available_width) + fixed_bindings:
            start_x = x
            x = canvas.write(x, 0, binding.key_display or "", "gold", bold=True)
            x = canvas.write(x, 0, f" {binding.description}  ", "faint")
            self._columns_by_key[get_first_key(binding)] = range(start_x, x)

    def on_click(self, event: events.Click) -> None:
        for key, columns in self._columns_by_key.items():
            if event.x in columns:
                self.app.simulate_key(key)


def get_first_key(binding: Binding) -> str:
    return binding.key.partition(",")[0]


def measure_bindings(bindings: Sequence[Binding]) -> int:
    """Return the width in cells that `bindings` take in the key bar."""
    return sum(len(f"{binding.key_display} {binding.description}  ") for binding in bindings)


def fit_bindings(bindings: Sequence[Binding], width: int) -> list[Binding]:
    """Return the longest prefix of `bindings` that fits in `width` cells."""
    visible_bindings = list(bindings)
    while visible_bindings and measure_bindings(visible_bindings) > width:
        visible_bindings.pop()
    return visible_bindings
