"""The base class of all dialogs: a titled frame over the dimmed game screen."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.reactive import var
from textual.screen import ModalScreen
from textual.style import Style
from textual.widget import Widget

from peace_tui.ui.environment import ColorDepth
from peace_tui.ui.keys import BACK_BINDING
from peace_tui.ui.private_apis import clear_styles_cache
from peace_tui.ui.widgets.base_screen import BaseScreen
from peace_tui.ui.widgets.footer import fit_bindings, get_first_key, measure_bindings

# A corner, a dash and a space on each side, minus the gap after the last binding.
_FOOTER_BORDER_WIDTH = 4


class DialogFrame(Widget):
    footer_bindings: var[tuple[Binding, ...]] = var((), init=False)
    """Shown in the bottom border: as many as fit, always including the last."""

    def watch_footer_bindings(self) -> None:
        self._update_border_subtitle()

    def on_resize(self) -> None:
        self._update_border_subtitle()

    def _update_border_subtitle(self) -> None:
        last_binding = self.footer_bindings[-1:]
        available_width = (
            self.outer_size.width - _FOOTER_BORDER_WIDTH - measure_bindings(last_binding)
        )
        labels = []
        for binding in [*fit_bindings(self.footer_bindings[:-1], available_width), *last_binding]:
            key = binding.key_display or ""
            label = Content.assemble((key, "bold $accent"), f" {binding.description}")
            click_style = Style.from_meta(
                {"@click": f"app.simulate_key({get_first_key(binding)!r})"}
            )
            labels.append(label.stylize(click_style))
        self.border_subtitle = Content("  ").join(labels)


class Dialog[T](BaseScreen[T], ModalScreen[T | None], inherit_bindings=False):
    """A modal screen with a result of type `T`, or None if it is canceled."""

    CSS_PATH = "dialogs.tcss"
    DEFAULT_CLASSES = "-dialog"
    HEADING: ClassVar[str]
    MAIN_BINDINGS: ClassVar[tuple[Binding, ...]] = (BACK_BINDING,)

    def __init__(self) -> None:
        super().__init__()
        self.frame = DialogFrame()
        self.frame.border_title = self.HEADING
        self._last_focused_widget: Widget | None = None

    def compose_content(self) -> Iterable[Widget]:
        self.set_class(self.render_options.color_depth >= ColorDepth.COLORS_16, "-low-color")
        with self.frame:
            yield from self.compose_body()
        yield self.status_line
        self.refresh_footer()

    def compose_body(self) -> Iterable[Widget]:
        """Yield the widgets inside the frame."""
        raise NotImplementedError

    def refresh_footer(self) -> None:
        self.frame.footer_bindings = self.get_enabled_bindings(self.MAIN_BINDINGS)

    def on_screen_suspend(self) -> None:
        """Hide this dialog while another is open above it."""
        self._last_focused_widget = self.focused
        self.add_class("-covered")

    def on_screen_resume(self) -> None:
        self.remove_class("-covered")
        if self._last_focused_widget:
            self._last_focused_widget.focus()

    def on_unmount(self) -> None:
        clear_styles_cache()

    def close_with_result(self, result: T | None) -> None:
        """Dismiss with `result`. Do nothing if already closed, as after a double click."""
        if self is self.app.screen:
            self.dismiss(result)

    def action_close(self) -> None:
        self.close_with_result(None)
