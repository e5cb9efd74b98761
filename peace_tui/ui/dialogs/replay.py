"""The replay dialog, which also shows the game-over page that asks "Play again?".

The dialog has its own trick cursor, so it never changes the game in progress.
"""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from textual.binding import BindingType
from textual.reactive import var
from textual.widget import Widget
from textual.widgets import Button

from peace_tui.engine.dealers.advice import Mistake
from peace_tui.formatting import coaching
from peace_tui.formatting.phrases import format_end_reason
from peace_tui.play.game_requests import GameRequest, PuzzleRequest, RematchRequest
from peace_tui.play.replay import Replay
from peace_tui.play.scheduling import get_seconds_per_trick
from peace_tui.ui import keys
from peace_tui.ui.art.cards import format_card_label
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.dialogs.game_over_page import (
    REPLAY_BINDING,
    REVIEW_BINDING,
    GameOverPage,
    GameOverSummary,
)
from peace_tui.ui.keys import create_binding
from peace_tui.ui.widgets.controls import KeyButton
from peace_tui.ui.widgets.footer import StyledText, get_first_key
from peace_tui.ui.widgets.message_panel import MessagePanel
from peace_tui.ui.widgets.odds import format_percent
from peace_tui.ui.widgets.replay_widgets import GameChart, TrickCards
from peace_tui.ui.widgets.timer import OneShotTimer
from peace_tui.ui.widgets.trick_log import build_face_down_spans
from peace_tui.ui.widgets.view_model import GameViewModel

# The user may press Enter or a card's digit many more times before noticing the game is over.
# The game-over page ignores those keys until they pause for this long.
INPUT_DEBOUNCE_SECONDS = 1.0
# Digits typed within this interval form one trick number.
_DIGIT_TIMEOUT_SECONDS = 1.5
_CONFETTI_DURATION_SECONDS = 1.6

_STEP_BINDING = create_binding(
    "left", "step(-1)", "Step", "One trick back or forward", key_display="← →"
)
_KEY_TRICKS_BINDING = create_binding(
    "left_square_bracket", "go_to_key_trick(-1)", "Key moments", key_display="[ ]"
)
_TOGGLE_PLAYBACK_BINDING = create_binding(
    "space", "toggle_playback", "Run", "Run or pause the replay"
)
_RETRY_BINDING = create_binding(
    "p", "retry_from_trick", "Try again", "Try again from this trick, as practice"
)
_GO_TO_TRICK_BINDING = create_binding("0", "type_digit(0)", "Go to that trick", key_display="0-9")


class ReplayDialog(Dialog[GameRequest | RematchRequest]):
    HEADING = "Replay"
    BINDINGS: ClassVar[list[BindingType]] = [
        _STEP_BINDING,
        create_binding("right", "step(1)"),
        create_binding("pageup", "step(-10)"),
        create_binding("pagedown", "step(10)"),
        create_binding("home", "seek(0)", tooltip="Go to the deal"),
        create_binding("end", "go_to_end", tooltip="Go to the end"),
        _KEY_TRICKS_BINDING,
        create_binding("right_square_bracket", "go_to_key_trick(1)"),
        _GO_TO_TRICK_BINDING,
        *(create_binding(str(digit), f"type_digit({digit})") for digit in range(1, 10)),
        _TOGGLE_PLAYBACK_BINDING,
        create_binding("enter", "activate"),
        create_binding("tab", "app.focus_next"),
        create_binding("shift+tab", "app.focus_previous"),
        REPLAY_BINDING,
        REVIEW_BINDING,
        create_binding("i", "explain_empty_review"),  # runs if REVIEW_BINDING is disabled
        _RETRY_BINDING,
        keys.BACK_BINDING,
        keys.PLAY_AGAIN_BINDING,
        keys.SAME_DEAL_BINDING,
        *keys.SPEED_BINDINGS,
        *keys.APP_BINDINGS,
    ]
    MAIN_BINDINGS = (
        _STEP_BINDING,
        _KEY_TRICKS_BINDING,
        _GO_TO_TRICK_BINDING,
        _TOGGLE_PLAYBACK_BINDING,
        REVIEW_BINDING,
        _RETRY_BINDING,
        keys.COPY_BINDING,
        keys.PLAY_AGAIN_BINDING,
        keys.BACK_BINDING,
    )
    summary: var[GameOverSummary | None] = var(None, init=False, always_update=True)
    """Set or replaced once a long game has loaded or a Duel has been reviewed."""
    has_opponent = var(True, init=False)
    """Becomes False if the opponent leaves a shared table while the dialog is open."""
    footnote = var("", init=False)
    """An extra line on the game-over page, such as the player's rank on the leaderboard."""

    def __init__(
        self, replay: Replay, summary: GameOverSummary | None, trick_number: int | None
    ) -> None:
        """Open at `trick_number`, or at the game-over page if it is None."""
        super().__init__()
        self.replay = replay
        self.set_reactive(ReplayDialog.summary, summary)
        self._view_model = GameViewModel(replay.timeline, replay.names)
        self._trick_number = trick_number
        self._is_opened_on_game_over = trick_number is None
        self._debounced_key_time = 0.0
        self._is_running = False
        self._typed_number = 0
        self._last_digit_time = 0.0
        self._playback_timer = OneShotTimer(self)
        self._confetti_timer = OneShotTimer(self)
        self._game_over_page = GameOverPage(self._view_model)
        self._cards = TrickCards()
        self._chart = GameChart()
        self._cards.view_model = self._chart.view_model = self._view_model
        self._message_panel = MessagePanel()

    def compose_body(self) -> Iterable[Widget]:
        self._refresh_page()
        yield from (self._game_over_page, self._cards, self._chart, self._message_panel)

    def watch_summary(self) -> None:
        self._refresh_page()

    def watch_footnote(self) -> None:
        self._refresh_page()

    def watch_has_opponent(self) -> None:
        if self.is_mounted:
            self._refresh_page()
            self._update_focus()

    def on_mount(self) -> None:
        self._update_focus()

    def on_resize(self) -> None:
        self._refresh_page()

    def on_screen_resume(self) -> None:
        self._set_running(self._is_running)

    def watch_is_too_small(self) -> None:
        self._set_running(False)

    # Display

    @property
    def _mistakes_by_trick(self) -> dict[int, Mistake]:
        mistakes = self.summary.mistakes if self.summary else None
        return {mistake.trick_number: mistake for mistake in mistakes or ()}

    def _refresh_page(self) -> None:
        trick_number = self._trick_number
        self.set_class(trick_number is None, "-game-over")
        self._chart.annotated_tricks = tuple(sorted({*self._mistakes_by_trick, *self.replay.notes}))
        if trick_number is not None:
            self._show_trick(trick_number)
        elif self.summary:
            self._show_game_over(self.summary)
        self.refresh_footer()

    def _show_game_over(self, summary: GameOverSummary) -> None:
        if self.footnote:
            summary = replace(summary, messages=(*summary.messages, StyledText(self.footnote)))
        self.frame.border_title = "Play again?" if self.has_opponent else "Game over"
        height = self._game_over_page.show_summary(summary, self.has_opponent, self.app.size)
        self.frame.styles.height = height

    def _show_trick(self, trick_number: int) -> None:
        mistake = self._mistakes_by_trick.get(trick_number)
        trick_count = self.replay.timeline.last_trick_number
        self.frame.border_title = f"Replay · Trick {trick_number:,} of {trick_count:,}"
        self.frame.styles.height = None
        self.set_class(trick_number in self._chart.annotated_tricks, "-at-note")
        self._chart.cursor = trick_number
        self._cards.trick_number = trick_number
        self._cards.hint_card = mistake.better_card if mistake else None
        if mistake:
            explanation = coaching.format_explanation(mistake.explanation, self.replay.names)
            mistake_text = coaching.format_mistake(mistake, format_card_label)
            self._message_panel.messages = StyledText(mistake_text, "gold"), StyledText(explanation)
        else:
            self._message_panel.messages = tuple(self._build_trick_messages(trick_number))

    def _build_trick_messages(self, trick_number: int) -> Iterable[StyledText]:
        view_model = self._view_model
        view = view_model.timeline.get_view_after(trick_number)
        if view.trick:
            color = view_model.get_color(view.trick.winner) if view.trick.winner else "gold"
            yield StyledText(view_model.format_outcome(view.trick), color)
        else:
            yield StyledText("The cards are dealt.")
        end = view_model.timeline.end
        if trick_number in self.replay.notes:
            yield StyledText(self.replay.notes[trick_number], "gold")
        elif end and not self.summary and view_model.is_final_trick(trick_number):
            end_reason = self.replay.end_reason_text or format_end_reason(
                end, view.score, view_model.names
            )
            yield StyledText(f"{view_model.names.format_result(end.winner)} {end_reason}", "gold")
        elif self._chart.is_showing_odds and view.odds:
            side = view_model.left_side
            percent = format_percent(view.odds.of(side), decimals=0)
            yield StyledText(f"Chance to win: {view_model.get_name(side)} {percent}", "faint")
        elif view.trick:
            spans = build_face_down_spans(view_model, view.trick, self.render_options)
            yield StyledText(" ".join(span[0] for span in spans), "faint")

    def refresh_footer(self) -> None:
        bindings = [_STEP_BINDING, _TOGGLE_PLAYBACK_BINDING, _KEY_TRICKS_BINDING, REVIEW_BINDING]
        if self._trick_number in self._mistakes_by_trick:
            bindings = [_STEP_BINDING, REVIEW_BINDING, _RETRY_BINDING]
        bindings = [] if self._trick_number is None else [*bindings, keys.BACK_BINDING]
        self.frame.footer_bindings = self.get_enabled_bindings(bindings)

    def _update_focus(self) -> None:
        is_game_over_page = self._trick_number is None
        self.set_focus(self._game_over_page.visible_buttons[0] if is_game_over_page else None)

    def animate_confetti(self, frame_count: int, frame_number: int = 1) -> None:
        self._game_over_page.headline.confetti_progress = 0
        if frame_number < frame_count:
            self._game_over_page.headline.confetti_progress = frame_number / frame_count
            interval_seconds = _CONFETTI_DURATION_SECONDS / frame_count
            self._confetti_timer.start(
                interval_seconds, lambda: self.animate_confetti(frame_count, frame_number + 1)
            )

    def skip_animation(self) -> None:
        self._confetti_timer.cancel()
        self._game_over_page.headline.confetti_progress = 0

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "play_again":
                return self.summary is not None and self.has_opponent
            case "same_deal":
                return bool(self.summary and self.summary.same_deal_request)
            case "review":
                return bool(self._mistakes_by_trick)
            case "toggle_playback":
                return self._trick_number is not None
            case "retry_from_trick":
                return self.replay.puzzle is not None or self.replay.branch_at_trick(0) is not None
        return True

    def get_commands(self) -> dict[str, str]:
        commands = super().get_commands()
        if self.replay.timeline.initial_view.odds:
            commands["Chart the odds, or the lead again"] = "toggle_chart"
        return commands

    # Cursor movement. The game-over page is one position past the last trick.

    @property
    def _cursor_position(self) -> int:
        if self._trick_number is None:
            return self.replay.timeline.last_trick_number + 1
        return self._trick_number

    def _debounce_key(self) -> bool:
        """Return whether the current key is one of a series that began in the finished game."""
        pause_seconds = self.input_time - max(self.first_frame_time, self._debounced_key_time)
        is_in_series = self._is_opened_on_game_over and pause_seconds < INPUT_DEBOUNCE_SECONDS
        if is_in_series:
            self._debounced_key_time = self.input_time
        return self._trick_number is None and (is_in_series or self.is_input_unintended)

    def _move_cursor(self, position: int, is_running: bool = False) -> None:
        timeline = self.replay.timeline
        if position > timeline.last_trick_number and self.summary:
            self._trick_number = None
        else:
            self._trick_number = max(
                timeline.first_trick_number, min(position, timeline.last_trick_number)
            )
        self._set_running(is_running)
        self._refresh_page()
        self._update_focus()

    def action_seek(self, trick_number: int) -> None:
        self._move_cursor(min(trick_number, self.replay.timeline.last_trick_number))

    def action_step(self, trick_count: int) -> None:
        self._move_cursor(self._cursor_position + trick_count)

    def action_go_to_end(self) -> None:
        self._move_cursor(self.replay.timeline.last_trick_number + 1)

    def action_type_digit(self, digit: int) -> None:
        if self._debounce_key():
            return
        now = time.monotonic()
        extended_number = 10 * self._typed_number + digit
        is_same_number = (
            now - self._last_digit_time < _DIGIT_TIMEOUT_SECONDS
            and self._trick_number == self._typed_number
        )
        self._typed_number = digit
        if is_same_number and extended_number <= self.replay.timeline.last_trick_number:
            self._typed_number = extended_number
        self._last_digit_time = now
        self.action_seek(self._typed_number)

    def action_go_to_key_trick(self, direction: int) -> None:
        timeline = self.replay.timeline
        position = self._cursor_position
        annotated_tricks = self._chart.annotated_tricks
        if direction < 0:
            self._move_cursor(timeline.find_previous_key_trick(position, annotated_tricks))
        else:
            next_key_trick = timeline.find_next_key_trick(position, annotated_tricks)
            self._move_cursor(max(next_key_trick, position + 1))

    def action_review(self) -> None:
        """Go to the next mistake. The game-over page follows the last and precedes the first."""
        current_number = self._trick_number or 0
        later_numbers = [number for number in self._mistakes_by_trick if number > current_number]
        self._move_cursor(min(later_numbers, default=self.replay.timeline.last_trick_number + 1))

    def action_explain_empty_review(self) -> None:
        if not (self.summary and self.replay.is_reviewable):
            self.show_notice("Nothing to review: the coach reviews your finished Duels.")
        elif self.summary.mistakes is not None:
            self.show_notice("Nothing to review: no choice was clearly a mistake.")

    def on_game_chart_trick_selected(self, message: GameChart.TrickSelected) -> None:
        self.action_seek(message.trick_number)

    def action_toggle_chart(self) -> None:
        self._chart.is_showing_odds = not self._chart.is_showing_odds
        self._refresh_page()

    def action_toggle_playback(self) -> None:
        if self._is_running:
            self._set_running(False)
        elif self._cursor_position < self.replay.timeline.last_trick_number:
            self._advance_playback()
        else:
            self._move_cursor(0, is_running=True)

    def _advance_playback(self) -> None:
        if self.is_active:
            self._move_cursor(self._cursor_position + 1, is_running=True)

    def _set_running(self, is_running: bool) -> None:
        has_next_trick = self._cursor_position < self.replay.timeline.last_trick_number
        self._is_running = is_running and has_next_trick
        self._playback_timer.cancel()
        if self._is_running:
            delay_seconds = get_seconds_per_trick(self.preferences.speed)
            self._playback_timer.start(delay_seconds, self._advance_playback)

    # Closing and results

    def action_toggle_replay(self) -> None:
        if self._trick_number is None:
            self.action_step(-1)
        else:
            self.action_close()

    def action_close(self) -> None:
        if self._is_opened_on_game_over and self._trick_number is not None:
            self.action_go_to_end()
        else:
            self.close_with_result(None)

    def action_activate(self) -> None:
        is_typing_number = time.monotonic() - self._last_digit_time < _DIGIT_TIMEOUT_SECONDS
        if self._debounce_key():
            return
        if isinstance(self.focused, KeyButton):
            self.focused.press()
        elif self._trick_number is not None and not is_typing_number:
            self.action_toggle_playback()

    def on_button_pressed(self, message: Button.Pressed) -> None:
        assert isinstance(message.button, KeyButton)
        self.app.simulate_key(get_first_key(message.button.binding))

    def action_play_again(self) -> None:
        if self.summary and not self.is_input_unintended:
            self.close_with_result(self.summary.next_request)

    def action_same_deal(self) -> None:
        if self.summary:
            self.close_with_result(self.summary.same_deal_request)

    def action_retry_from_trick(self) -> None:
        replay = self.replay
        if replay.puzzle:
            self.close_with_result(PuzzleRequest(replay.puzzle.number))
        else:
            self.close_with_result(replay.branch_at_trick(self._cursor_position))
