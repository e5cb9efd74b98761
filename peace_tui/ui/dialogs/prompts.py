"""The confirmation and copy dialogs."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, create_binding
from peace_tui.ui.widgets.controls import PlainLabel

_YES_BINDING = create_binding("y", "confirm", "Yes")
_NO_BINDING = create_binding("n escape", "close", "No, play on")


class ConfirmDialog(Dialog[bool]):
    """Asks for confirmation before an irreversible action."""

    HEADING = "Confirm"
    BINDINGS: ClassVar[list[BindingType]] = [_YES_BINDING, _NO_BINDING]
    MAIN_BINDINGS = (_YES_BINDING, _NO_BINDING)

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose_body(self) -> Iterable[Widget]:
        yield PlainLabel(self._question)

    def action_confirm(self) -> None:
        if not self.is_input_unintended:
            self.close_with_result(True)


class CopyDialog(Dialog[None]):
    """Copies text, and also displays it because many terminals ignore the clipboard command.

    The frame has no side borders, which a multi-line mouse selection would include.
    """

    HEADING = " Share "  # Textual pads a title only next to a border corner
    BINDINGS: ClassVar[list[BindingType]] = [BACK_BINDING, create_binding("c enter space", "close")]

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def compose_body(self) -> Iterable[Widget]:
        yield PlainLabel("Copied, if your terminal allows it. If not, select it:", classes="-faint")
        yield PlainLabel(self._text, classes="-copied")

    def on_mount(self) -> None:
        self.app.copy_to_clipboard(self._text)
