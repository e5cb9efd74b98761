"""The application as run for a visitor, with shared tables and the daily leaderboard."""

import time
from dataclasses import replace
from datetime import date
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from textual import events

from peace_tui.engine.daily import DailyDeal
from peace_tui.engine.games import POSITION_CLASSES
from peace_tui.lobby.client import LobbyClient
from peace_tui.lobby.protocol import JoinTable, Leaderboard, TableList
from peace_tui.play.controller import MAX_SHARED_SPEED, GameController, SharedStatus
from peace_tui.play.game_requests import GameRequest
from peace_tui.play.replay import Replay
from peace_tui.play.user_session import UserSession
from peace_tui.ui.app import PeaceApp
from peace_tui.ui.dialogs.games import MenuRow, format_row_details
from peace_tui.ui.dialogs.leaderboard import LeaderboardDialog, format_rank
from peace_tui.ui.dialogs.prompts import ConfirmDialog
from peace_tui.ui.dialogs.replay import ReplayDialog
from peace_tui.ui.dialogs.tables import TablesDialog
from peace_tui.ui.environment import Environment
from peace_tui.ui.game import multiplayer_text
from peace_tui.ui.widgets.footer import StyledText


class ServerMenuItem(Enum):
    TABLES = auto()
    LEADERBOARD = auto()


class HostedApp(PeaceApp):
    def __init__(self, session: UserSession, environment: Environment, lobby: LobbyClient) -> None:
        super().__init__(session, environment)
        session.write_queue.must_save_first_attempts = True
        self.lobby = lobby
        self._diff_tracker = LobbyDiffTracker(lobby)
        self._has_mounted = False

    def get_initial_controller(self) -> GameController:
        self.lobby.start(self.session, listener=self)
        return self.lobby.controller or self.session.controller

    def on_mount(self, event: events.Mount) -> None:
        """Add the lobby's startup notices. Textual then calls `PeaceApp.on_mount`."""
        lobby = self.lobby
        self._has_mounted = True
        rejoin_notice = self._diff_tracker.poll_diff().notice
        if rejoin_notice:
            self.startup_notices = [rejoin_notice]  # after other notices it would be truncated
        waiting_text = self._format_waiting_player()
        if waiting_text and not (lobby.waiting_player.is_opponent or lobby.controller):
            self.startup_notices.append(f"{waiting_text}. Press t to join.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("tables", "leaderboard") or super().check_action(action, parameters)

    async def fetch_daily_deal(self, day: date) -> DailyDeal:
        """Ask the lobby, which finds each deal once for all visitors."""
        return await self.lobby.fetch_daily_deal(day)

    def start_replay_worker(self, dialog: ReplayDialog) -> None:
        """Also request the leaderboard if `dialog` shows a first attempt, to display its rank."""
        super().start_replay_worker(dialog)
        day = _get_first_attempt_day(dialog.replay)
        if day:
            self.lobby.request_leaderboard(day)

    # LobbyListener

    def on_lobby_notice(self, notice: str) -> None:
        if self._has_mounted:
            self.show_notice(notice)
        else:
            self.startup_notices.append(notice)

    def on_table_list(self, table_list: TableList) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, TablesDialog):
                screen.show_tables(table_list)

    def on_leaderboard(self, leaderboard: Leaderboard) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, LeaderboardDialog):
                screen.show_leaderboard(leaderboard)
        dialog = self.replay_dialog
        rank_text = format_rank(leaderboard)
        if rank_text and dialog and _get_first_attempt_day(dialog.replay) == leaderboard.day:
            dialog.footnote = f"{rank_text} Press b for the board."

    def on_lobby_change(self) -> None:
        controller = self.lobby.controller or self.session.controller
        if controller is not self.controller:
            self.attach_controller(controller)
        diff = self._diff_tracker.poll_diff()
        if diff.is_confirmation_stale and isinstance(self.screen, ConfirmDialog):
            self.screen.action_close()
        dialog = self.replay_dialog
        if dialog and dialog.replay.is_shared_game:
            self._sync_replay_dialog(dialog)
        if diff.notice:
            self.show_notice(diff.notice)
        if diff.should_ring_bell:
            self.bell()
        self.refresh_alerts()

    def _sync_replay_dialog(self, dialog: ReplayDialog) -> None:
        """Close `dialog` if a rematch has started, or update it if the record has arrived."""
        dialog.has_opponent = self.controller.has_opponent
        replay = self.controller.get_replay()
        if dialog.replay.timeline.end and not replay.timeline.end:
            self.close_dialogs()
        elif replay.game and not dialog.replay.game:
            dialog.replay = replace(replay, timeline=dialog.replay.timeline)
            self.start_replay_worker(dialog)

    def _format_waiting_player(self) -> str:
        player = self.lobby.waiting_player
        if player.is_opponent:
            return f'{player.name} is at your table "{player.table_name}"'
        if player.name:
            return f'{player.name} is waiting at "{player.table_name}"'
        return ""

    def get_alerts(self) -> list[StyledText]:
        alerts = super().get_alerts()
        table_alert = self._format_table_alert()
        if table_alert:
            alerts.insert(1 if self.notice else 0, StyledText(table_alert, "gold"))
        return alerts

    def _format_table_alert(self) -> str:
        """Describe a shared table that is not on screen. Return "" if there is nothing to add."""
        controller = self.lobby.controller
        if self.lobby.waiting_player.is_opponent:
            return f"{self._format_waiting_player()}. Press t and enter to go there"
        if not controller or self.screen is self.game_screen:
            return ""
        view = controller.view
        table_state = multiplayer_text.format_table_state(
            view, controller.names, controller.shared_status, controller.run_mode
        )
        if not view.end:
            return f"{table_state} · table {controller.table_name}, trick {view.tricks:,}"
        if any(controller.shared_status.has_offered_rematch + controller.shared_status.has_left):
            return table_state
        return ""

    # User actions

    def switch_game(self, request: GameRequest) -> None:
        self.lobby.leave_table()
        self._diff_tracker.poll_diff()
        super().switch_game(request)

    def action_release_seat(self) -> None:
        self.lobby.leave_table(should_release_seat=True)
        self.on_lobby_change()

    def action_change_speed(self, step: int) -> None:
        status = self.controller.shared_status
        if not status or self.screen is not self.game_screen:
            super().action_change_speed(step)
        elif status.speed + step > MAX_SHARED_SPEED:
            self.show_notice("Autoplay goes no faster at a table.")
        elif status.speed + step < 0:
            self.show_notice("Autoplay goes no slower at a table.")
        else:
            self.controller.change_speed(step)

    def action_games(self, row_name: str = "daily") -> None:
        tables_row = MenuRow(
            "Play a friend",
            format_row_details(self._format_waiting_player() or "open a table, or join one"),
            "Share a table, for Duel, War or Peace.",
            ServerMenuItem.TABLES,
        )
        leaderboard_row = MenuRow(
            "Today's board",
            format_row_details("who did best"),
            "The first tries at today's deal, by the visitors to this server.",
            ServerMenuItem.LEADERBOARD,
        )
        dialog = self.create_games_dialog([tables_row, leaderboard_row], row_name)
        self.open_dialog(dialog, self._on_games_result)

    def _on_games_result(self, selection: GameRequest | ServerMenuItem) -> None:
        match selection:
            case ServerMenuItem.TABLES:
                self.action_tables()
            case ServerMenuItem.LEADERBOARD:
                self.action_leaderboard()
            case _:
                self.open_game(selection)

    def action_tables(self) -> None:
        lobby = self.lobby
        rules_by_mode = {mode: self.session.get_rules(mode) for mode in POSITION_CLASSES}
        dialog = TablesDialog(rules_by_mode, lobby.waiting_player.table_name)
        lobby.set_table_list_subscription(True)
        self.show_notice("")  # it may say "Press t", which the name field would consume

        def join_table(request: JoinTable) -> None:
            lobby.set_table_list_subscription(False)
            lobby.join_table(request)

        self.open_dialog(
            dialog, join_table, on_cancel=partial(lobby.set_table_list_subscription, False)
        )

    def action_leaderboard(self) -> None:
        game = self.get_visible_replay().game
        day = game.day if game and game.day else date.today()
        dialog = LeaderboardDialog(
            day, self.lobby.request_leaderboard, is_guest=not self.session.is_persistent
        )
        self.open_dialog(dialog)


def _get_first_attempt_day(replay: Replay) -> date | None:
    """Return the day of the daily deal, or None unless `replay` is a finished first attempt."""
    game = replay.game
    if game and game.is_finished and not game.is_practice:
        return game.day
    return None


class LobbyDiff(NamedTuple):
    notice: str
    should_ring_bell: bool
    is_confirmation_stale: bool
    """Whether the game or its players changed, which invalidates an open "Resign?" prompt."""


class LobbyDiffTracker:
    """Detects changes in the lobby's state, other than game events."""

    def __init__(self, lobby: LobbyClient) -> None:
        self._lobby = lobby
        self._bell_trigger = multiplayer_text.BellTrigger()
        self._previous_status: SharedStatus | None = None
        self._confirmation_context: object = None
        self._was_opponent_waiting = False

    def poll_diff(self) -> LobbyDiff:
        """Return the changes since the previous call."""
        controller = self._lobby.controller
        is_opponent_waiting = self._lobby.waiting_player.is_opponent
        should_ring_bell = is_opponent_waiting and not self._was_opponent_waiting
        self._was_opponent_waiting = is_opponent_waiting
        notice = ""
        confirmation_context = None
        if controller:
            view = controller.view
            notice = multiplayer_text.format_change_notice(
                self._previous_status, controller.shared_status
            )
            should_ring_bell |= self._bell_trigger.update(
                view, controller.shared_status, time.monotonic()
            )
            confirmation_context = (
                controller.game_id,
                view.end,
                controller.shared_status.is_seated,
                controller.shared_status.is_away,
            )
            self._previous_status = controller.shared_status
        else:
            self._bell_trigger = multiplayer_text.BellTrigger()
            self._previous_status = None
        is_confirmation_stale = confirmation_context != self._confirmation_context
        self._confirmation_context = confirmation_context
        return LobbyDiff(notice, should_ring_bell, is_confirmation_stale)
