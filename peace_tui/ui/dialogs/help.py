"""The help dialog: a summary of the rules and the main key bindings."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Markdown

from peace_tui.engine import Rules
from peace_tui.engine.games import get_features
from peace_tui.options import describe_changed_rules
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, PALETTE_BINDING, create_binding

_SCROLL_BINDING = create_binding("up", "scroll(-1)", "Scroll", key_display="↑ ↓")
_DUEL_TIPS = (
    "When you answer, each card says whether it would win, lose or declare war. "
    "Unseen counts the cards of each rank that you have not seen yet. "
    "A hint voids a win, but never a loss."
)
_ASCII_TIP = "If the cards look broken, choose ASCII in the options."


class HelpDialog(Dialog[None]):
    HEADING = "Help"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK_BINDING,
        _SCROLL_BINDING,
        create_binding("down", "scroll(1)"),
        create_binding("pagedown space", "scroll(8)"),
        create_binding("pageup", "scroll(-8)"),
    ]
    MAIN_BINDINGS = (_SCROLL_BINDING, BACK_BINDING)

    def __init__(self, rules: Rules, bindings: Sequence[Binding]) -> None:
        super().__init__()
        markdown = Markdown(_format_help(rules, bindings), open_links=False)
        self._scroll_view = VerticalScroll(markdown, can_focus=False)

    def compose_body(self) -> Iterable[Widget]:
        yield self._scroll_view

    def action_scroll(self, line_count: int) -> None:
        # Wait for a refresh, because a typed-ahead key may arrive before the text is laid out.
        self.call_after_refresh(
            self._scroll_view.scroll_relative, y=line_count, animate=False, immediate=True
        )


def _format_help(rules: Rules, bindings: Sequence[Binding]) -> str:
    features = get_features(rules.mode)
    paragraphs = [f"**{features.title}.** {features.explanation}"]
    changed_rules = describe_changed_rules(rules)
    if changed_rules:
        paragraphs.append(" ".join(["**But in this game:**", *changed_rules]))
    paragraphs.append(_format_bindings([*bindings, PALETTE_BINDING]))
    paragraphs.append(_DUEL_TIPS if features.has_choices else _ASCII_TIP)
    return "\n\n".join(paragraphs)


def _format_bindings(bindings: Sequence[Binding]) -> str:
    width = 2 + max(len(binding.key_display or "") for binding in bindings)
    lines = []
    for binding in bindings:
        key_label = (binding.key_display or "").ljust(width)
        lines.append(f"`{key_label}`{binding.tooltip or binding.description}")
    return "\\\n".join(lines)
