"""The top row of the game screen: mode tabs, the goal and details of the current game."""

from rich.cells import cell_len
from textual import events

from peace_tui.engine import Mode
from peace_tui.engine.games import POSITION_CLASSES, get_features
from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive


class HeaderBar(CanvasWidget):
    BACKGROUND = "panel"
    mode: RepaintReactive[Mode] = RepaintReactive(Mode.PEACE)
    goal: RepaintReactive[str] = RepaintReactive("")
    details: RepaintReactive[str] = RepaintReactive("")
    """The trick number followed by other details, separated by " · "."""

    def __init__(self) -> None:
        super().__init__()
        self._tab_columns: dict[Mode, range] = {}

    def paint(self, canvas: Canvas) -> None:
        x = 1
        for mode in POSITION_CLASSES:
            start_x = x
            title = get_features(mode).title
            if mode is self.mode:
                x = canvas.write(x, 0, f"[{title}]", "gold", bold=True)
            else:
                x = canvas.write(x, 0, f" {title} ", "faint")
            self._tab_columns[mode] = range(start_x, x)
        if self.goal:
            x = canvas.write(x + 1, 0, f" {self.goal} ", "black", bold=True, background="player")
        details = shorten_text(self.details, canvas.width - x - 2)
        if details.endswith("…"):  # a truncated number would be misleading
            return
        trick_text, separator, other_details = details.partition(" · ")
        x = canvas.width - 1 - cell_len(details)
        canvas.write_spans(x, 0, [(trick_text, "text", True), (separator + other_details, "faint")])

    def on_click(self, event: events.Click) -> None:
        for mode, columns in self._tab_columns.items():
            if event.x in columns:
                self.app.call_later(self.app.run_action, f"open_mode('{mode}')")
