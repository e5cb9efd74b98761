"""Thin subclasses of Textual's widgets for dialogs. Their colors are set in dialogs.tcss."""

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Button, DataTable, Input, OptionList, Static

_MAX_TEXT_FIELD_LENGTH = 300


class PlainLabel(Static):
    """A label whose text is never parsed as markup."""

    def __init__(self, text: str | Content = "", classes: str | None = None) -> None:
        super().__init__(text, markup=False, classes=classes)


class TextField(Input):
    def __init__(self, placeholder: str = "", allowed_pattern: str | None = None) -> None:
        super().__init__(
            placeholder=placeholder,
            restrict=allowed_pattern,
            max_length=_MAX_TEXT_FIELD_LENGTH,
            select_on_focus=False,
            compact=True,
        )
        self.cursor_blink = False  # so that an idle session writes no output

    def set_text(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    def on_show(self) -> None:
        """Restore the focus, which is lost while the window is below the minimum size."""
        if self.screen.focused is None:
            self.focus()


class KeyButton(Button):
    """A button labeled with a binding's key. Pressing the button simulates that key."""

    def __init__(self, binding: Binding, description: str = "") -> None:
        super().__init__(compact=True)
        self.binding = binding
        self.set_description(description or binding.description)

    def set_description(self, description: str) -> None:
        key = self.binding.key_display or ""
        self.label = Content.assemble((key, "bold $accent"), f" {description}")


class PassiveOptionList(OptionList, can_focus=False):
    """An option list driven by its dialog's bindings, so that a text field can keep the focus."""


class PassiveDataTable(DataTable[object], can_focus=False):
    """A table driven by its dialog's bindings. Cells are Rich `Text`, never parsed as markup."""
