"""A panel of horizontally centered messages."""

from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive
from peace_tui.ui.widgets.footer import StyledText, wrap_messages


class MessagePanel(CanvasWidget):
    messages: RepaintReactive[tuple[StyledText, ...]] = RepaintReactive(())

    def __init__(self, is_spaced: bool = False) -> None:
        """Align messages to the top, or if `is_spaced`, center them vertically.

        Spaced messages are separated by blank lines if those fit.
        """
        super().__init__()
        self._is_spaced = is_spaced

    def paint(self, canvas: Canvas) -> None:
        if self._is_spaced:
            paint_spaced_messages(canvas, self.messages, top=0)
            return
        for y, line in enumerate(wrap_messages(self.messages, canvas.width - 2, canvas.height)):
            canvas.write_centered(y, line.text, line.color)


def paint_spaced_messages(canvas: Canvas, messages: tuple[StyledText, ...], top: int) -> None:
    """Center `messages` from row `top` down, separated by blank lines if those fit."""
    width = canvas.width - 2
    height = canvas.height - top
    lines = wrap_messages(messages, width, height)
    if len(lines) + len(messages) <= height:
        lines = []
        for message in messages:
            lines += [*wrap_messages([message], width, height), StyledText("")]
    for y, line in enumerate(lines, top + (height - len(lines) + 1) // 2):
        canvas.write_centered(y, line.text, line.color)
