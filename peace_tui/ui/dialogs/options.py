"""The options dialog: the house rules and seed for a new deal, and appearance preferences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from textual import events
from textual.binding import BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget

from peace_tui.arguments import parse_share_command
from peace_tui.engine import Deal, Mode, Rules
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.errors import InputError
from peace_tui.options import (
    HOUSE_RULE_OPTIONS,
    LEVEL_OPTION,
    MODE_OPTION,
    SEED_OPTION,
    Option,
    make_rules,
)
from peace_tui.play.game_requests import GameRequest
from peace_tui.play.user_session import Preferences
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.environment import Environment
from peace_tui.ui.keys import BACK_BINDING, MOVE_CURSOR_BINDING, create_binding
from peace_tui.ui.widgets.canvas_widget import CanvasWidget
from peace_tui.ui.widgets.controls import PlainLabel, TextField

_SEED_HINT = "Type a number, or paste a game's share line."
_MAX_SELECTABLE_NUMBER = 20
_VALUE_COLUMN = 16
_VALUE_WIDTH = 16
_APPLY_BINDING = create_binding("enter", "apply", "Apply")
_CHANGE_BINDING = create_binding("left", "change_value(-1)", "Change", key_display="← →")


class OptionsResult(NamedTuple):
    preferences: Preferences
    request: GameRequest | None


class OptionSpec(NamedTuple):
    """The definition of one row of the dialog."""

    name: str
    """The name of a field of `Rules` or `Preferences`."""
    label: str
    values: Sequence[Any]
    format_value: Callable[[Any], str]
    format_hint: Callable[[Any], str]
    is_number: bool = False

    def get_adjacent_value(self, value: Any, step: int) -> Any:
        """Return the value `step` positions from `value`, wrapping around.

        Return the first value if `value` is not in `values`, which a share line can cause.
        """
        if value not in self.values:
            return self.values[0]
        return self.values[(self.values.index(value) + step) % len(self.values)]


def _create_rule_spec(option: Option) -> OptionSpec:
    values: list[Any] = list(
        option.choices or range(min(option.max_value, _MAX_SELECTABLE_NUMBER) + 1)
    )
    if getattr(Rules(), option.name) is None:
        values.insert(0, None)
    is_number = not option.choices
    return OptionSpec(
        option.name, option.label, values, _format_rule_value, option.describe_value, is_number
    )


def _format_rule_value(value: Any) -> str:
    if isinstance(value, Mode):
        return get_features(value).title
    return "off" if value is None else str(value)


def _create_toggle_spec(
    name: str, label: str, off_label: str, on_label: str, hint: str
) -> OptionSpec:
    labels = {False: off_label, True: on_label}
    return OptionSpec(name, label, list(labels), labels.__getitem__, lambda _: hint)


MODE_SPEC = _create_rule_spec(MODE_OPTION)
RULE_SPECS = [_create_rule_spec(option) for option in (LEVEL_OPTION, *HOUSE_RULE_OPTIONS)]
APPEARANCE_SPECS = [
    _create_toggle_spec(
        "light", "Theme", "dark", "light", "Light suits a bright room. It needs colours."
    ),
    _create_toggle_spec(
        "ascii_only", "Characters", "Unicode", "ASCII", "Try ASCII if the cards look broken."
    ),
    _create_toggle_spec(
        "animation", "Animation", "off", "on", "Cards turn and travel. No key waits for them."
    ),
    _create_toggle_spec(
        "four_colours", "Suit colours", "two", "four", "Four adds green clubs, blue diamonds."
    ),
]


class OptionRow(CanvasWidget, can_focus=True):
    """One option's label and value. The arrow keys change the focused row."""

    BACKGROUND = "panel"
    value: var[Any] = var(0, init=False)

    class Stepped(Message):
        def __init__(self, row: OptionRow, step: int) -> None:
            super().__init__()
            self.row = row
            self.step = step

    def __init__(self, spec: OptionSpec) -> None:
        super().__init__()
        self.spec = spec

    def watch_value(self) -> None:
        self.schedule_repaint()

    def watch_has_focus(self, has_focus: bool) -> None:
        self.schedule_repaint()

    def on_click(self, event: events.Click) -> None:
        if event.x >= _VALUE_COLUMN:
            self.post_message(self.Stepped(self, -1 if event.x <= _VALUE_COLUMN + 1 else 1))

    def paint(self, canvas: Canvas) -> None:
        value_text = self.spec.format_value(self.value)
        canvas.write(2, 0, self.spec.label, "text")
        if self.has_focus:
            canvas.write(
                _VALUE_COLUMN,
                0,
                f"◀ {value_text:{_VALUE_WIDTH}} ▶",
                "black",
                True,
                background="gold",
            )
        else:
            canvas.write(_VALUE_COLUMN + 2, 0, value_text, "player")


class SeedField(TextField):
    def on_paste(self, event: events.Paste) -> None:
        """Leave any text other than digits to the dialog, which parses it as a share line."""
        if not event.text.isdecimal():
            event.prevent_default()


class OptionsDialog(Dialog[OptionsResult]):
    HEADING = "Options"
    BINDINGS: ClassVar[list[BindingType]] = [
        _APPLY_BINDING,
        BACK_BINDING,
        _CHANGE_BINDING,
        create_binding("right space", "change_value(1)"),
        create_binding("up shift+tab", "move_cursor(-1)"),
        create_binding("down tab", "move_cursor(1)"),
        *(create_binding(digit, f"type_digit('{digit}')") for digit in "0123456789"),
    ]
    MAIN_BINDINGS = (_APPLY_BINDING, _CHANGE_BINDING, MOVE_CURSOR_BINDING, BACK_BINDING)

    def __init__(
        self,
        rules_by_mode: dict[Mode, Rules],
        mode: Mode,
        seed: int | None,
        environment: Environment,
        focused_name: str,
    ) -> None:
        """`seed` is the current game's seed, or None if it is secret or unknown.

        `focused_name` is the name of the option that gets the initial focus.
        """
        super().__init__()
        self._initial_rules_by_mode = rules_by_mode
        self._initial_mode = mode
        self._focused_name = focused_name
        # If the focused option is a rule of other modes only, show the first of them.
        rule_modes = [
            name for name in rules_by_mode if focused_name in get_features(name).rule_names
        ]
        self._rules = rules_by_mode[
            rule_modes[0] if rule_modes and mode not in rule_modes else mode
        ]
        self._edited_rules_by_mode = dict(rules_by_mode)
        self._seed_hint = _SEED_HINT if seed is None else f"This game's is {seed}. {_SEED_HINT}"
        self._forced_values = _get_forced_values(environment)
        self._errors_by_seed_text: dict[str, str] = {}
        """The last parse error, keyed by its text so that editing the field clears it."""
        self._rows = {
            spec.name: OptionRow(spec) for spec in (MODE_SPEC, *RULE_SPECS, *APPEARANCE_SPECS)
        }
        self._seed_field = SeedField("any" if seed is None else str(seed))
        self._hint_label = PlainLabel(classes="-faint")

    def compose_body(self) -> Iterable[Widget]:
        self._refresh_values()
        self._rows[APPEARANCE_SPECS[0].name].add_class("-section-start")
        mode_row, *other_rows = self._rows.values()
        seed_row = HorizontalGroup(PlainLabel("Seed"), self._seed_field)
        yield VerticalScroll(mode_row, seed_row, *other_rows, can_focus=False)
        yield self._hint_label

    def on_mount(self) -> None:
        self.set_focus(self._rows.get(self._focused_name, self._seed_field))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Disable `change_value` in the seed field, where the arrow keys move the cursor."""
        return action != "change_value" or self.focused is not self._seed_field

    def action_move_cursor(self, step: int) -> None:
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_change_value(self, step: int) -> None:
        row = self.focused
        if isinstance(row, OptionRow):
            self._set_value(row.spec.name, row.spec.get_adjacent_value(row.value, step))

    def on_option_row_stepped(self, message: OptionRow.Stepped) -> None:
        self.set_focus(message.row)
        self.action_change_value(message.step)

    def action_type_digit(self, digit: str) -> None:
        row = self.focused
        if isinstance(row, OptionRow) and row.spec.is_number:
            self._set_value(row.spec.name, int(digit))
        else:
            self.set_focus(self._seed_field)
            self._seed_field.insert_text_at_cursor(digit)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._seed_field.set_text(event.text)
        self.set_focus(self._seed_field)
        self._parse_seed_field()

    def on_descendant_focus(self) -> None:
        self._refresh_hint()
        self.refresh_footer()

    def on_input_changed(self) -> None:
        self._refresh_hint()

    def action_apply(self) -> None:
        seed = self._parse_seed_field()
        if self._seed_field.value not in self._errors_by_seed_text:
            self.close_with_result(OptionsResult(self.preferences, self._build_request(seed)))

    def _build_request(self, seed: int | None) -> GameRequest | None:
        """Return the game to open, or None if the mode, rules and seed are unchanged."""
        rules = self._rules
        if seed is not None:
            return Record(Deal.shuffled(rules, seed))
        if rules != self._initial_rules_by_mode[rules.mode]:
            return rules
        return None if rules.mode is self._initial_mode else rules.mode

    def _set_value(self, name: str, value: Any) -> None:
        if name == "mode":
            self._edited_rules_by_mode[self._rules.mode] = self._rules
            self._rules = self._edited_rules_by_mode[value]
        elif hasattr(self._rules, name):
            self._rules = replace(self._rules, **{name: value})
        elif name not in self._forced_values:
            self.preferences = self.preferences._replace(**{name: value})
        self._refresh_values()

    def _parse_seed_field(self) -> int | None:
        """Return the field's seed, or None if the field is empty or invalid.

        A share line also sets the mode and rules, and is replaced in the field by its seed.
        """
        text = self._seed_field.value.strip()
        if not text:
            return None
        try:
            if text[0].isdecimal():
                return int(SEED_OPTION.parse(text))
            if "--challenge" in text:
                raise InputError("that is a challenge, so paste it into Games (esc, then g)")
            options = parse_share_command(text)
            self._rules = make_rules(options)
        except (InputError, ValueError) as error:
            self._errors_by_seed_text = {self._seed_field.value: f"Refused: {error}."}
            self.set_focus(self._seed_field)
            self._refresh_hint()
            return None
        self._seed_field.set_text(str(options["seed"]))
        self._refresh_values()
        return int(options["seed"])

    def _refresh_values(self) -> None:
        for name, row in self._rows.items():
            if name in self._forced_values:
                row.value = self._forced_values[name].value
            elif hasattr(self._rules, name):
                row.value = getattr(self._rules, name)
            else:
                row.value = getattr(self.preferences, name)
        for spec in RULE_SPECS:
            self._rows[spec.name].display = spec.name in get_features(self._rules.mode).rule_names
        self._refresh_hint()

    def _refresh_hint(self) -> None:
        row = self.focused
        error_message = ""
        if not isinstance(row, OptionRow):
            error_message = self._errors_by_seed_text.get(self._seed_field.value, "")
            hint = error_message or self._seed_hint
        elif row.spec.name in self._forced_values:
            hint = self._forced_values[row.spec.name].reason
        else:
            hint = row.spec.format_hint(row.value)
        self._hint_label.set_class(bool(error_message), "-error")
        self._hint_label.update(hint, layout=False)


class _ForcedValue(NamedTuple):
    value: bool
    reason: str


def _get_forced_values(environment: Environment) -> dict[str, _ForcedValue]:
    """Return the preferences that `environment` overrides, by field name."""
    forced_values = {}
    if environment.is_ascii_only:
        forced_values["ascii_only"] = _ForcedValue(
            True, "--ascii or your locale keeps them to ASCII."
        )
    if not environment.is_animation_enabled:
        forced_values["animation"] = _ForcedValue(
            False, "TEXTUAL_ANIMATIONS=none keeps animation off."
        )
    return forced_values
