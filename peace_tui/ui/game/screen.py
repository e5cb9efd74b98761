"""The game screen, which maps controller events to reactives and key presses to moves."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import inf
from typing import Any, ClassVar

from textual import events as textual_events
from textual.binding import BindingType
from textual.reactive import var
from textual.widget import Widget

from peace_tui.engine import Card, End, Trick, View
from peace_tui.engine.events import CARDS_PER_TRICK, Event
from peace_tui.play.controller import GameController, MoveRejectedError
from peace_tui.play.progress import PlayerStanding
from peace_tui.play.scheduling import RunMode, get_seconds_per_trick
from peace_tui.ui.art.cards import format_card_label
from peace_tui.ui.environment import Environment
from peace_tui.ui.game import bindings, multiplayer_text, status_text
from peace_tui.ui.widgets.animation import MIN_ANIMATION_INTERVAL_SECONDS, Keyframe, TrickAnimator
from peace_tui.ui.widgets.base_screen import BaseScreen
from peace_tui.ui.widgets.card_pane import CardPane
from peace_tui.ui.widgets.center_pane import CenterPane
from peace_tui.ui.widgets.duel_board import DuelBoard
from peace_tui.ui.widgets.footer import KeyBar, StyledText
from peace_tui.ui.widgets.header_bar import HeaderBar
from peace_tui.ui.widgets.message_panel import MessagePanel
from peace_tui.ui.widgets.score_bar import Score, ScoreBar
from peace_tui.ui.widgets.timer import OneShotTimer
from peace_tui.ui.widgets.trick_log import TrickLog
from peace_tui.ui.widgets.unseen_strip import UnseenStrip
from peace_tui.ui.widgets.view_model import GameViewModel
lazy from peace_tui.engine.dealers.advice import Hint, compute_hint

# How long the last cards stay visible before the dealer answers or leads.
DEALER_ANSWER_DELAY_SECONDS = 0.4
DEALER_LEAD_DELAY_SECONDS = 0.7


def create_required_reactive() -> var[Any]:
    """Create a reactive with no default. `GameScreen.on_game_reset` sets it before any read."""
    return var(None, init=False)


class Panel(Widget):
    """A container that peace.tcss lays out by its id."""

    BLANK = True  # fully covered by its children


class GameScreen(BaseScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [*bindings.BINDINGS]
    MAIN_BINDINGS = bindings.HELP_BINDINGS
    BLANK = True  # fully covered by its children

    view_model: var[GameViewModel] = create_required_reactive()
    view: var[View] = create_required_reactive()
    """The game state after all received events."""
    keyframe: var[Keyframe] = create_required_reactive()
    """The current animation frame."""
    trick: var[Trick | None] = var(None, init=False)
    """The last trick that the animation has revealed."""
    score: var[Score] = create_required_reactive()
    """The score after `trick`."""
    selected_card: var[Card | None] = var(None, init=False)
    """The card that `action_play` submits."""
    hint_card: var[Card | None] = var(None, init=False)

    def __init__(
        self,
        controller: GameController,
        standing: PlayerStanding,
        environment: Environment,
        request_confirmation: Callable[[str, Callable[[], object]], object],
        on_game_over: Callable[[], object],
    ) -> None:
        """Create the screen.

        `request_confirmation(question, on_confirm)` opens a confirmation dialog. `on_game_over`
        is called after the final trick has been displayed.
        """
        super().__init__()
        self.controller = controller
        self.standing = standing
        self._environment = environment
        self._request_confirmation = request_confirmation
        self._on_game_over = on_game_over
        self._trick_animator = TrickAnimator(
            controller.view, environment, OneShotTimer(self), self._show_keyframe
        )
        self._hint: Hint | None = None
        self._is_hint_pending = False
        self._is_game_over_pending = False
        self._header_bar = HeaderBar()
        self._placeholder_panel = MessagePanel(is_spaced=True)
        self._trick_log = TrickLog()
        self._key_bar = KeyBar()

    def compose_content(self) -> Iterable[Widget]:
        self.attach_controller(self.controller, self.standing)
        yield self._header_bar
        with Panel(id="body"):
            with Panel(id="game-area"):
                for pane in (CardPane(is_left=True), CenterPane(), CardPane(is_left=False)):
                    yield pane.data_bind(GameScreen.view_model, GameScreen.keyframe)
                yield DuelBoard().data_bind(
                    GameScreen.view_model,
                    GameScreen.keyframe,
                    GameScreen.selected_card,
                    GameScreen.hint_card,
                )
                yield self._placeholder_panel
            yield ScoreBar().data_bind(GameScreen.view_model, GameScreen.score)
            with Panel(id="history"):
                yield self._trick_log.data_bind(GameScreen.view_model, GameScreen.trick)
                yield UnseenStrip().data_bind(GameScreen.view)
        yield Panel(self.status_line, self._key_bar, id="footer")

    # Controller events

    def attach_controller(self, controller: GameController, standing: PlayerStanding) -> None:
        """Display `controller`'s game, and stop listening to the previous controller."""
        self._detach_controller()
        self.controller = controller
        self.standing = standing
        controller.listener = self
        self._trick_log.reset_scroll()
        self.on_game_reset()

    def show_standing(self, standing: PlayerStanding) -> None:
        self.standing = standing
        self._refresh_status()

    def _detach_controller(self) -> None:
        self.controller.listener = None
        if not self.controller.shared_status:
            self.controller.request_run_mode(None)
        self.controller.pause()

    def on_unmount(self) -> None:
        self._detach_controller()

    def on_game_reset(self) -> None:
        self.view = self.controller.view
        if self.view.features.has_choices:
            self.first_frame_time = inf
            self.refresh()  # guarantees a frame, even if no cell has changed
        self._is_hint_pending = False
        self._is_game_over_pending = self.view.end is not None
        self._reset_selection()
        self._refresh_status()
        self._trick_animator.show_final_frame(self.view)
        if self.controller.notice:
            self.show_notice(self.controller.notice)
        self._schedule_next_move()

    def on_events(self, events: Sequence[Event]) -> None:
        previous_view = self.view
        view = previous_view
        for event in events:
            view = view.with_event(event)
        self.view = view
        if events:
            self._is_game_over_pending = isinstance(events[-1], End)
            self._reset_selection()
            self._animate_trick(previous_view)
        self._refresh_status()
        if self._is_hint_pending and view.legal:
            self._is_hint_pending = False
            self.app.call_next(self.action_show_hint)
        self._schedule_next_move()

    def _animate_trick(self, previous_view: View) -> None:
        view = self.view
        new_trick_count = view.tricks - previous_view.tricks
        # After several tricks in one batch, animate only a war.
        should_animate = new_trick_count == 1 or (
            new_trick_count > 1 and view.limbo and not view.end
        )
        is_animated = self._environment.is_animation_enabled and self.preferences.animation
        if should_animate and is_animated and self.is_active:
            self._trick_animator.animate_trick(
                self.controller.timeline.get_view_after(view.tricks - 1), view
            )
        else:
            self._trick_animator.show_final_frame(view)

    def _show_keyframe(self, keyframe: Keyframe) -> None:
        self.keyframe = keyframe
        self.trick = keyframe.revealed_view.trick
        self.score = Score.from_view(keyframe.revealed_view)
        if self._is_game_over_pending and not self._trick_animator.is_animating:
            # Use the app's message queue, so that the dialog opens before the next key.
            self.app.call_next(self._show_pending_game_over)

    def _refresh_status(self) -> None:
        """Update everything except the cards: the header, status line, key bar and layout."""
        controller = self.controller
        view = self.view
        preferences = self.preferences
        self.view_model = GameViewModel(
            controller.timeline,
            controller.names,
            multiplayer_text.get_seat_badges(controller.shared_status),
        )
        self._header_bar.mode = view.rules.mode
        self._header_bar.goal = status_text.format_goal(controller)
        self._header_bar.details = status_text.format_details(controller, view, preferences.speed)
        self._trick_log.welcome_messages = status_text.format_welcome_messages(
            controller, view, self.standing, self._environment.is_hosted
        )
        if self._is_game_over_pending:  # the game-over dialog will show the result
            self.status_line.messages = ()
        else:
            messages = status_text.format_status(
                controller, view, self._hint, preferences.knows_duel
            )
            self.status_line.messages = tuple(messages)
            self._key_bar.key_bindings = self.get_enabled_bindings(
                bindings.get_footer_bindings(controller, view)
            )
        self._update_layout(status_text.format_placeholder_messages(controller, view))

    def _update_layout(self, placeholder: tuple[StyledText, ...]) -> None:
        self._placeholder_panel.messages = placeholder
        is_duel = self.view.features.has_choices and not placeholder
        layout_classes = {
            "-placeholder": bool(placeholder),
            "-panes": not (placeholder or is_duel),
            "-duel": is_duel,
            "-hidden-hands": is_duel and not self.view_model.has_open_hands,
        }
        self.update_classes(layout_classes)

    def watch_preferences(self) -> None:
        if self.is_mounted:
            self._refresh_status()
            self._schedule_next_move()

    def watch_is_too_small(self) -> None:
        if self.is_too_small:
            self.action_stop_autoplay()
            self.controller.pause()
        else:
            self._schedule_next_move()

    def _show_pending_game_over(self) -> None:
        if self._is_game_over_pending and self.is_active:
            self._is_game_over_pending = False
            self._trick_animator.show_final_frame(self.view)
            self._on_game_over()
            self._refresh_status()

    def _schedule_next_move(self) -> None:
        """Resume the controller, with a delay that keeps the last move visible."""
        view = self.view
        if not self.is_active or self.is_too_small:
            return
        if not view.features.has_choices:
            # At slow speeds, let a war's animation finish.
            is_at_war = view.limbo or (view.trick and view.trick.pot > CARDS_PER_TRICK)
            is_slow = get_seconds_per_trick(self.preferences.speed) > MIN_ANIMATION_INTERVAL_SECONDS
            if is_at_war and is_slow:
                self.controller.resume(self._trick_animator.remaining_seconds)
            else:
                self.controller.resume(0)
        elif view.led or not view.trick:
            self.controller.resume(DEALER_ANSWER_DELAY_SECONDS)
        else:
            self.controller.resume(
                self._trick_animator.remaining_seconds + DEALER_LEAD_DELAY_SECONDS
            )

    def skip_animation(self) -> None:
        self._show_pending_game_over()

    def on_screen_suspend(self) -> None:
        self._trick_animator.show_final_frame(self.view)
        self.controller.pause()

    def on_screen_resume(self, event: textual_events.ScreenResume) -> None:
        # Every widget is already styled, and restyling would slow startup.
        event.refresh_styles = False
        self.app.call_next(self._show_pending_game_over)
        self._schedule_next_move()

    # User actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bindings.is_action_enabled(action, self.controller, self.view)

    def action_play(self) -> None:
        if self.view.features.has_choices:
            self._play_card(self.selected_card)
        elif self.controller.run_mode in (RunMode.TO_WAR, RunMode.TO_END):
            self.action_stop_autoplay()
        else:
            self._submit_move(None)

    def action_play_card(self, index: int) -> None:
        if index < len(self.view.hand):
            self._play_card(self.view.hand[index])

    def on_click(self, event: textual_events.Click) -> None:
        if isinstance(event.widget, CardPane | CenterPane):
            self.app.simulate_key("space")

    def on_duel_board_card_selected(self, message: DuelBoard.CardSelected) -> None:
        self.action_play_card(message.index)

    def _play_card(self, card: Card | None) -> None:
        if self.is_input_unintended:
            return
        if not self.view.legal:
            self.controller.resume()  # skip the dealer's remaining delay
        elif card in self.view.legal:
            self._submit_move(card)
        elif card:
            self.show_notice(f"The rules do not let you play {format_card_label(card)} now.")

    def _submit_move(self, card: Card | None) -> None:
        self._trick_log.reset_scroll()
        with suppress(MoveRejectedError):
            self.controller.submit_move(self.view.tricks + 1, card)

    def action_select_card(self, step: int) -> None:
        legal_cards = self.view.legal
        if self.selected_card in legal_cards:
            self.selected_card = legal_cards[
                (legal_cards.index(self.selected_card) + step) % len(legal_cards)
            ]
        elif legal_cards:
            self.selected_card = legal_cards[0] if step > 0 else legal_cards[-1]

    def _reset_selection(self) -> None:
        """Clear the hint and select the first legal card.

        A puzzle gets no default selection, which could be mistaken for a hint.
        """
        legal_cards = self.view.legal
        is_puzzle_choice = self.controller.puzzle and len(legal_cards) > 1
        self.selected_card = legal_cards[0] if legal_cards and not is_puzzle_choice else None
        self._hint = None
        self.hint_card = None

    def action_show_hint(self) -> None:
        question = status_text.format_hint_confirmation(self.controller)
        if not self.view.legal:
            self._is_hint_pending = True  # shown after the dealer's move
            self.controller.resume()
        elif question:
            self._request_confirmation(question, self._show_hint)
        else:
            self._show_hint()

    def _show_hint(self) -> None:
        self.controller.record_hint()
        # A server rolls back a hint that it cannot save, and another process may end the game.
        if self.controller.is_hinted and self.view.legal:
            self._hint = compute_hint(self.view)
            self.selected_card = self._hint.card
            self.hint_card = self._hint.card
            self._refresh_status()

    def action_toggle_autoplay(self) -> None:
        self._request_run_mode(
            None if self.controller.run_mode is RunMode.AUTOPLAY else RunMode.AUTOPLAY
        )

    def action_play_to_war(self) -> None:
        self._request_run_mode(RunMode.TO_WAR)

    def action_finish(self) -> None:
        self._request_run_mode(RunMode.TO_END)

    def action_stop_autoplay(self) -> None:
        self.controller.request_run_mode(None)

    def _request_run_mode(self, mode: RunMode | None) -> None:
        self._trick_log.reset_scroll()
        self.controller.request_run_mode(mode)

    def action_resign(self) -> None:
        controller = self.controller
        if not controller.shared_status:
            self._request_confirmation(
                "Resign this Duel? It will count as a loss.", controller.resign
            )
        elif controller.has_opponent or multiplayer_text.is_in_progress(self.view):
            self._request_confirmation("Resign this game?", controller.resign)
        else:
            self._request_confirmation("Give up your seat here?", self._release_seat)

    def _release_seat(self) -> None:
        self.app.call_next(self.app.run_action, "release_seat")

    def action_claim_win(self) -> None:
        self.controller.claim_win()

    async def action_play_again(self) -> None:
        await self.app.run_action("play_again")

    async def action_same_deal(self) -> None:
        await self.app.run_action("same_deal")

    def action_scroll_log(self, trick_count: int) -> None:
        self._trick_log.scroll_tricks(trick_count)

    def action_page_log(self, page_count: int) -> None:
        self._trick_log.scroll_tricks(page_count * self._trick_log.page_height)
