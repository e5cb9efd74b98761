"""The application, which supplies each screen's data and handles the global actions.

Dialogs are imported lazily, because each would add several milliseconds to startup.
"""

import asyncio
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from textual import events

from peace_tui.engine import Mode
from peace_tui.engine.games import POSITION_CLASSES, get_features
from peace_tui.engine.timeline import Timeline
from peace_tui.play.controller import GameController
from peace_tui.play.game_requests import GameRequest, LadderRequest, PuzzleRequest, RematchRequest
from peace_tui.play.rating import load_rating
from peace_tui.play.replay import Replay
from peace_tui.play.scheduling import clamp_speed, format_speed
from peace_tui.play.user_session import Preferences, UserSession
from peace_tui.play.write_queue import RETRY_DELAY_SECONDS
from peace_tui.store.models import StoredGame
from peace_tui.ui.base_app import BaseApp
from peace_tui.ui.environment import Environment
from peace_tui.ui.game import exit_messages
from peace_tui.ui.game.screen import GameScreen
from peace_tui.ui.widgets.base_screen import BaseScreen
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.timer import OneShotTimer
lazy from peace_tui.engine.daily import DailyDeal, find_daily_deal
lazy from peace_tui.play.daily_result import format_daily_result
lazy from peace_tui.play.games_menu import GamesMenuData
lazy from peace_tui.play.sharing import build_share_text
lazy from peace_tui.play.skill_stats import backfill_skill_scores, get_skill_trend
lazy from peace_tui.ui.dialogs.games import GamesDialog, MenuRow
lazy from peace_tui.ui.dialogs.help import HelpDialog
lazy from peace_tui.ui.dialogs.history import HistoryDialog, HistorySelection, HistorySource
lazy from peace_tui.ui.dialogs.options import OptionsDialog, OptionsResult
lazy from peace_tui.ui.dialogs.prompts import ConfirmDialog, CopyDialog
lazy from peace_tui.ui.dialogs.replay import ReplayDialog
lazy from peace_tui.ui.dialogs.simulate import SimulateDialog
lazy from peace_tui.ui.game.game_over import build_game_over_summary, build_skill_report

_CONFETTI_FRAME_COUNT = 20
_REMOTE_CONFETTI_FRAME_COUNT = 9


class PeaceApp(BaseApp):
    def __init__(
        self, session: UserSession, environment: Environment, replay: Replay | None = None
    ) -> None:
        """If `replay` is given, open it in the replay dialog at startup."""
        super().__init__(environment, session.preferences)
        self.session = session
        self._startup_replay = replay
        self.startup_notices = list(environment.startup_notices)
        self._save_retry_timer = OneShotTimer(self)
        self._last_replay_dialog: ReplayDialog | None = None
        self._finished_daily_game: StoredGame | None = None
        """The daily deal whose result is printed on exit."""

    @property
    def controller(self) -> GameController:
        return self.game_screen.controller

    @property
    def exit_message(self) -> str:
        """The text to print on exit: the game's status and any daily result.

        Empty if the app was started only to view a replay.
        """
        if self._startup_replay and not self.controller.view.tricks:
            return ""
        message = exit_messages.format_exit_message(self.controller, self.session)
        if not self._finished_daily_game:
            return message
        daily_result = format_daily_result(
            self._finished_daily_game,
            self.environment.command_prefix,
            self.render_options.is_ascii_only,
        )
        return f"{message}\n\n{daily_result}"

    def get_initial_controller(self) -> GameController:
        return self.session.controller

    def get_default_screen(self) -> GameScreen:
        controller = self.get_initial_controller()
        self.game_screen = GameScreen(
            controller,
            self.session.progress.get_standing(),
            self.environment,
            request_confirmation=self.request_confirmation,
            on_game_over=self._show_game_over,
        )
        self.apply_render_options(self.game_screen, self.render_options)
        return self.game_screen

    def on_mount(self, event: events.Mount) -> None:
        self.show_notice(" ".join(filter(None, self.startup_notices)))
        self.session.write_queue.on_error_change = self._on_save_error_change
        self._on_save_error_change()
        self._start_rating_worker()
        if self._startup_replay:
            self._open_replay(self._startup_replay, trick_number=0)
        elif self.session.pending_request:
            self.open_game(self.session.pending_request)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "tables" | "leaderboard":
                return False  # these need a server: see HostedApp
            case "new_deal":
                return self.controller.shared_status is None
            case "quit_after_game":
                return self._get_visible_timeline().end is not None
            case "change_speed":
                view = self.game_screen.view
                can_autoplay = view.seat is not None and not view.features.has_choices
                return can_autoplay or self.replay_dialog is not None
        return True

    # Opening a game

    def open_game(self, request: GameRequest | RematchRequest) -> None:
        """Open the requested game, after confirmation if that resigns or abandons another.

        Every user action that changes the game must call this method.
        """
        if isinstance(request, RematchRequest):
            self.controller.offer_rematch()
            return
        question = exit_messages.format_confirmation(self.controller, self.session, request)
        if question:
            self.request_confirmation(question, partial(self.switch_game, request))
        else:
            self.switch_game(request)

    def request_confirmation(self, question: str, on_confirm: Callable[[], object]) -> None:
        self.open_dialog(ConfirmDialog(question), lambda _: on_confirm())

    def switch_game(self, request: GameRequest) -> None:
        """Open the requested game without confirmation."""
        previous_controller = self.controller
        self.attach_controller(self.session.open_game(request))
        self.show_notice(
            exit_messages.format_reminder(previous_controller, self.controller, self.session)
        )

    def attach_controller(self, controller: GameController) -> None:
        self.close_dialogs()
        self.game_screen.attach_controller(controller, self.session.progress.get_standing())
        self._start_rating_worker()

    def _start_rating_worker(self) -> None:
        self.run_worker(self._show_welcome_rating(), group="rating", exclusive=True)

    async def _show_welcome_rating(self) -> None:
        standing = self.game_screen.standing
        if standing.played_modes and not self.controller.view.tricks:
            rating = await load_rating(self.session.history)
            self.game_screen.show_standing(standing._replace(rating=rating))

    def action_toggle_mode(self) -> None:
        self.open_game(self.session.toggle_target_mode)

    def action_open_mode(self, mode: str) -> None:
        self.open_game(Mode(mode))

    def action_new_deal(self) -> None:
        """Deal a new game. A puzzle's, daily deal's or challenge's preset rules are not reused."""
        controller = self.controller
        if controller.puzzle:
            self.open_game(
                PuzzleRequest(
                    self.session.progress.get_next_puzzle_number(controller.puzzle.number)
                )
            )
        elif controller.target:
            self.open_game(LadderRequest())
        else:
            self.open_game(controller.view.rules)

    def action_play_again(self) -> None:
        summary = build_game_over_summary(self.controller.get_replay(), self.session)
        if summary:
            self.open_game(summary.next_request)

    def action_same_deal(self) -> None:
        summary = build_game_over_summary(self.controller.get_replay(), self.session)
        if self.controller.puzzle:
            self.open_game(PuzzleRequest(self.controller.puzzle.number))
        elif summary and summary.same_deal_request:
            self.open_game(summary.same_deal_request)

    def action_quit_after_game(self) -> None:
        self.exit()

    # Replay dialog

    def action_replay(self) -> None:
        self._open_replay(self.controller.get_replay(), trick_number=self.game_screen.view.tricks)

    def _show_game_over(self) -> None:
        controller = self.controller
        if not controller.view.seat:
            return  # spectators get no game-over dialog
        replay = controller.get_replay()
        if replay.is_reviewable and not controller.puzzle:
            self._set_preferences(self.preferences._replace(knows_duel=True))
        self._record_daily_game(replay.game)
        dialog = self._open_replay(replay, trick_number=None)
        is_win = dialog.summary and dialog.summary.result.is_success
        is_animated = self.environment.is_animation_enabled and self.preferences.animation
        if is_win and is_animated and self.environment.reserve_animation():
            is_remote = self.environment.is_remote
            dialog.animate_confetti(
                _REMOTE_CONFETTI_FRAME_COUNT if is_remote else _CONFETTI_FRAME_COUNT
            )

    def _record_daily_game(self, game: StoredGame | None) -> None:
        """Keep `game` for `exit_message` if it is a finished daily deal.

        A practice game never replaces a first attempt.
        """
        if not (game and game.day and game.is_finished):
            return
        if (
            not game.is_practice
            or not self._finished_daily_game
            or self._finished_daily_game.is_practice
        ):
            self._finished_daily_game = game

    def _open_replay(
        self,
        replay: Replay,
        trick_number: int | None,
        on_cancel: Callable[[], object] | None = None,
    ) -> ReplayDialog:
        """Open the replay dialog at `trick_number`, or at the game-over page if it is None."""
        dialog = ReplayDialog(replay, build_game_over_summary(replay, self.session), trick_number)
        self._last_replay_dialog = dialog
        if replay.is_shared_game:
            dialog.has_opponent = self.controller.has_opponent
        self.open_dialog(dialog, self.open_game, on_cancel)
        self.start_replay_worker(dialog)
        return dialog

    def start_replay_worker(self, dialog: ReplayDialog) -> None:
        self.run_worker(self._load_and_review_replay(dialog), group="replay", exclusive=True)

    async def _load_and_review_replay(self, dialog: ReplayDialog) -> None:
        """Load a long game and review a Duel in the background, updating `dialog.summary`."""
        replay = dialog.replay
        if replay.loader:
            async for _ in replay.loader.load_batches():
                if dialog not in self.screen_stack:
                    return
                dialog.summary = build_game_over_summary(replay, self.session)
        if replay.is_reviewable and replay.timeline.end:
            report = await build_skill_report(replay, self.session)
            dialog.summary = build_game_over_summary(replay, self.session, report)

    @property
    def replay_dialog(self) -> ReplayDialog | None:
        """The open replay dialog, or None."""
        return self._last_replay_dialog if self._last_replay_dialog in self.screen_stack else None

    def get_visible_replay(self) -> Replay:
        """Return the replay dialog's game if the dialog is open, or else the current game."""
        dialog = self.replay_dialog
        return dialog.replay if dialog else self.controller.get_replay()

    def _get_visible_timeline(self) -> Timeline:
        dialog = self.replay_dialog
        return dialog.replay.timeline if dialog else self.controller.timeline

    def action_copy(self) -> None:
        replay = self.get_visible_replay()
        text = build_share_text(
            replay, self.environment.command_prefix, self.render_options.is_ascii_only
        )
        if self.controller.shared_status and self.screen is self.game_screen:
            text = self.controller.shared_status.invitation_command
        if text:
            self._record_daily_game(replay.game)
            self.open_dialog(CopyDialog(text))
        elif replay.file_name:
            self.show_notice("This file does not give the whole deal.")
        else:
            self.show_notice("The deal is a secret until the game is over.")

    # Other dialogs

    def action_help(self) -> None:
        screen = self.screen
        if isinstance(screen, HelpDialog):
            screen.action_close()
        elif isinstance(screen, BaseScreen):
            rules = self._get_visible_timeline().initial_view.rules
            self.open_dialog(HelpDialog(rules, screen.get_enabled_bindings(screen.MAIN_BINDINGS)))

    def action_games(self, row_name: str = "daily") -> None:
        self.open_dialog(self.create_games_dialog((), row_name), self.open_game)

    def create_games_dialog[T](
        self, extra_rows: Sequence[MenuRow[T]], row_name: str
    ) -> GamesDialog[T]:
        progress = self.session.progress
        menu_data = GamesMenuData.from_session(self.session)
        day = menu_data.day

        async def find_par() -> int:
            if day not in progress.daily_deals:
                progress.daily_deals[day] = await self.fetch_daily_deal(day)
            return progress.daily_deals[day].par

        return GamesDialog(
            menu_data, find_par, partial(load_rating, self.session.history), extra_rows, row_name
        )

    async def fetch_daily_deal(self, day: date) -> DailyDeal:
        """Find the daily deal for `day` without blocking input."""
        return await asyncio.to_thread(find_daily_deal, day)

    def action_options(self, option_name: str = "mode") -> None:
        rules_by_mode = {mode: self.session.get_rules(mode) for mode in POSITION_CLASSES}
        current_rules = self.controller.view.rules
        rules_by_mode[current_rules.mode] = current_rules
        game = self.controller.get_replay().game
        seed = game.record.deal.seed if game and not game.target else None
        self.open_dialog(
            OptionsDialog(rules_by_mode, current_rules.mode, seed, self.environment, option_name),
            self._on_options_result,
        )

    def _on_options_result(self, result: OptionsResult) -> None:
        self._set_preferences(result.preferences)
        if result.request:
            self.open_game(result.request)

    def _set_preferences(self, preferences: Preferences) -> None:
        self.session.set_preferences(preferences)
        self.apply_preferences(preferences)

    def action_change_speed(self, step: int) -> None:
        speed = clamp_speed(self.preferences.speed + step)
        self._set_preferences(self.preferences._replace(speed=speed))
        if not self.controller.run_mode or self.screen is not self.game_screen:
            self.show_notice(f"Speed {format_speed(speed)}")

    def action_history(self, row_index: int = 0) -> None:
        history = self.session.history
        totals = history.get_totals()
        game_count = history.count_entries()
        source = HistorySource(
            game_count=game_count,
            read_entries=history.list_entries,
            totals=totals,
            load_rating=partial(load_rating, history),
            error_message=history.read_error,
        )
        dialog = HistoryDialog(source, get_skill_trend(self.session), row_index)

        def refresh_skill_trend() -> None:
            dialog.show_skill_trend(get_skill_trend(self.session))

        self.open_dialog(dialog, self._open_history_selection)
        dialog.call_later(
            dialog.run_worker,
            partial(backfill_skill_scores, self.session, refresh_skill_trend),
        )

    def _open_history_selection(self, selection: HistorySelection) -> None:
        history = self.session.history
        game = history.load_game(selection.game_id)
        if game is None:
            self.show_notice(f"Cannot open that game: {history.read_error or 'it is gone'}.")
        elif game.is_finished:
            self.close_dialogs()
            reopen_history = partial(self.action_history, selection.row_index)
            self._open_replay(
                Replay.from_stored_game(game), trick_number=0, on_cancel=reopen_history
            )
        else:
            self.open_game(game)

    def action_simulate(self) -> None:
        rules = self._get_visible_timeline().initial_view.rules
        last_entry = self.session.history.get_last_finished_entry(rules.mode)
        last_game_value = None
        if last_entry:
            last_game_value = (
                last_entry.score.player
                if get_features(rules.mode).has_win_piles
                else last_entry.trick_count
            )
        self.open_dialog(
            SimulateDialog(rules, last_game_value, self.environment.is_hosted), self.open_game
        )

    # Status line

    def get_alerts(self) -> list[StyledText]:
        alerts = super().get_alerts()
        if self.session.write_queue.error_message:
            alerts.append(
                StyledText(f"Not saving: {self.session.write_queue.error_message}.", "black", "war")
            )
        return alerts

    def _on_save_error_change(self) -> None:
        self.refresh_alerts()
        if self.session.write_queue.error_message:
            self._save_retry_timer.start(RETRY_DELAY_SECONDS, self._retry_save)

    def _retry_save(self) -> None:
        self.session.write_queue.flush()
        self._on_save_error_change()
