"""The lobby's client, which runs in a visitor's process and receives only its own seat's data."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from typing import Protocol

from peace_tui.engine import Card, End, Led, Trick
from peace_tui.engine.daily import DailyDeal
from peace_tui.engine.events import Event
from peace_tui.engine.timeline import Timeline
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.lobby.daily import load_latest_attempts
from peace_tui.lobby.protocol import (
    COMMAND_CODEC,
    REPLY_CODEC,
    CommandRejected,
    DailyDealReply,
    GameSnapshot,
    GetDailyDeal,
    GetLeaderboard,
    JoinTable,
    Leaderboard,
    LeaveTable,
    LobbyCommand,
    LobbyReply,
    PerformAction,
    PlayMove,
    RequestRunMode,
    ResultAck,
    SubmitFirstAttempt,
    SubscribeToTableList,
    TableAction,
    TableClosed,
    TableList,
    TableStatus,
    WaitingPlayer,
)
from peace_tui.play.controller import GameController, MoveRejectedError, SharedStatus
from peace_tui.play.replay import RecordLoader, Replay
from peace_tui.play.scheduling import RunMode
from peace_tui.play.tasks import spawn_task
from peace_tui.play.user_session import UserSession
from peace_tui.play.write_queue import SaveHandle
from peace_tui.store.models import StoredGame
from peace_tui.store.server import SharedResult

_MAX_WRITE_BUFFER_BYTES = 16 * 1024
_READ_CHUNK_BYTES = 2**20
# Key presses can produce these commands faster than the lobby reads them. Dropping one is safe,
# because the client does not wait for its reply.
_DROPPABLE_COMMANDS = (PerformAction, RequestRunMode, GetLeaderboard)


class RemoteGameController(GameController):
    """Controller for a game at a shared table.

    Messages are applied on arrival, but the listener is not notified until `flush_notifications`,
    so a backlog causes one redraw.
    """

    shared_status: SharedStatus
    _run_mode: RunMode | None

    def __init__(
        self,
        table_name: str,
        snapshot: GameSnapshot,
        send_command: Callable[[LobbyCommand], object],
    ) -> None:
        """Create the controller. Call `apply_batch` before use, to set `shared_status`."""
        self.table_name = table_name
        self.game_id = snapshot.game_id
        self.timeline = Timeline(snapshot.view)
        self.has_pending_move = False
        self._send_command = send_command
        self._finished_game: StoredGame | None = None
        self._has_pending_reset = False
        self._pending_events: list[Event] | None = None
        """None if the listener is up to date; an empty list if only the status has changed."""

    @property
    def run_mode(self) -> RunMode | None:
        return self._run_mode

    # Messages from the lobby

    def apply_batch(self, batch: list[GameSnapshot | Event], status: TableStatus) -> None:
        """Apply `batch` (an optional snapshot, then events) and the `status` that ended it."""
        if batch and isinstance(batch[0], GameSnapshot):
            self._apply_snapshot(batch[0])
        self._apply_status(status)
        for event in batch:
            if not isinstance(event, GameSnapshot):
                self._apply_event(event)

    def set_finished_game(self, game: StoredGame) -> None:
        self._finished_game = game
        self.flush_notifications()
        self.notify_events()

    def flush_notifications(self) -> None:
        """Notify the listener of all changes since the last flush."""
        events = self._pending_events
        self._pending_events = None
        if self._has_pending_reset:
            self._has_pending_reset = False
            self.notify_game_reset()
        elif events is not None:
            self.notify_events(events)

    def _apply_snapshot(self, snapshot: GameSnapshot) -> None:
        if self.timeline.end:
            self.flush_notifications()
        if snapshot.game_id != self.game_id:
            self._finished_game = None
        self.game_id = snapshot.game_id
        self.timeline = Timeline(snapshot.view)
        self._has_pending_reset = True

    def _apply_status(self, status: TableStatus) -> None:
        seat = self.timeline.initial_view.seat
        if seat:
            self.names = PlayerNames.from_seat(seat, status.names.of(seat.other))
        else:
            self.names = PlayerNames(None, status.names)
        self._run_mode = status.run_mode
        self.shared_status = status.shared_status
        self.has_pending_move = False
        if self._pending_events is None:
            self._pending_events = []

    def _apply_event(self, event: Event) -> None:
        # Flush the reset first, so that the listener always receives End as an event.
        if isinstance(event, End) and self._has_pending_reset:
            self.flush_notifications()
        self.timeline.add_event(event)
        if self._pending_events is None:
            self._pending_events = []
        self._pending_events.append(event)

    # Commands to the lobby

    def submit_move(self, trick_number: int, card: Card | None = None) -> None:
        view = self.view
        status = self.shared_status
        if not view.seat or view.end or self.run_mode or not self.has_opponent:
            raise MoveRejectedError("no trick is waiting for this seat")
        if self.has_pending_move or status.is_ready.of(view.seat) or view.turn is view.seat.other:
            raise MoveRejectedError("it is the other seat's turn")
        self.has_pending_move = True
        self._send_command(PlayMove(self.game_id, trick_number, card))

    def request_run_mode(self, mode: RunMode | None) -> None:
        """Request `mode`. None, or a repeated autoplay request, withdraws this seat's offers."""
        view = self.view
        status = self.shared_status
        if not view.seat:
            return
        is_repeated = status.requested_run_modes.of(view.seat) is mode
        if mode is None or (mode is RunMode.AUTOPLAY and is_repeated):
            self._send_action(TableAction.WITHDRAW)
        elif self.has_opponent and not view.end:
            self._send_command(RequestRunMode(self.game_id, mode))

    def resign(self) -> None:
        self._send_action(TableAction.RESIGN)

    def claim_win(self) -> None:
        self._send_action(TableAction.CLAIM)

    def offer_rematch(self) -> None:
        self._send_action(TableAction.REMATCH)

    def change_speed(self, step: int) -> None:
        self._send_action(TableAction.FASTER if step > 0 else TableAction.SLOWER)

    def get_replay(self) -> Replay:
        if self._finished_game:
            return replace(Replay.from_stored_game(self._finished_game), is_shared_game=True)
        return Replay(self.timeline, self.names, is_shared_game=True)

    def _send_action(self, action: TableAction) -> None:
        self._send_command(PerformAction(self.game_id, action))


class LobbyListener(Protocol):
    """Receives the lobby's updates, other than game events."""

    def on_lobby_change(self) -> None:
        """Handle a possible change of the client's `controller` or `waiting_player`."""

    def on_lobby_notice(self, notice: str) -> None: ...

    def on_table_list(self, table_list: TableList) -> None: ...

    def on_leaderboard(self, leaderboard: Leaderboard) -> None: ...


class LobbyClient:
    """Sends commands to the lobby and dispatches its replies."""

    _session: UserSession
    _listener: LobbyListener

    def __init__(self, sock: socket.socket, initial_messages: bytes) -> None:
        """Create a client on `sock`. `start` applies `initial_messages` without waiting for I/O."""
        self.controller: RemoteGameController | None = None
        self.waiting_player = WaitingPlayer()
        self._sock = sock
        self._initial_messages = initial_messages
        self._should_accept_table = True
        self._writer: asyncio.StreamWriter | None = None
        self._pending_commands = b""
        self._daily_deals: dict[date, asyncio.Future[DailyDeal]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._read_buffer = b""
        self._batch: list[GameSnapshot | Event] = []

    def start(self, session: UserSession, listener: LobbyListener) -> None:
        """Apply the initial messages and start reading the socket. Requires an event loop.

        Finished shared games are saved to the history of `session`.
        """
        self._session = session
        self._listener = listener
        self._handle_data(self._initial_messages)
        for attempt in load_latest_attempts(session.history):
            self._send_command(attempt)
        spawn_task(self._run_read_loop(), self._tasks)

    def join_table(self, command: JoinTable) -> None:
        self._should_accept_table = True
        self._send_command(command)

    def leave_table(self, should_release_seat: bool = False) -> None:
        if self.controller:
            self.controller = None
            self._should_accept_table = False
            self._send_command(LeaveTable(should_release_seat))

    def set_table_list_subscription(self, is_enabled: bool) -> None:
        """While enabled, the listener receives the table list, at once and on each change."""
        self._send_command(SubscribeToTableList(is_enabled))

    def request_leaderboard(self, day: date) -> None:
        self._send_command(GetLeaderboard(day))

    async def fetch_daily_deal(self, day: date) -> DailyDeal:
        if day not in self._daily_deals:
            self._daily_deals[day] = asyncio.get_running_loop().create_future()
        if not self._daily_deals[day].done():  # the lobby may have rejected an earlier request
            self._send_command(GetDailyDeal(day))
        return await asyncio.shield(self._daily_deals[day])

    def submit_daily_attempt(self, game: StoredGame) -> None:
        """Submit the finished `game` to the leaderboard, if it is a ranked daily attempt.

        Without a history file, every visit would get a first attempt, so none is submitted.
        """
        if game.day and not game.is_practice and self._session.is_persistent:
            self._send_command(SubmitFirstAttempt(game.day, game.record.plays, game.is_hinted))

    def _send_command(self, command: LobbyCommand) -> None:
        """Write `command`, unless it is droppable and the write buffer is full."""
        writer = self._writer
        if not writer:
            self._pending_commands += COMMAND_CODEC.encode_line(command)
            return
        if writer.is_closing():
            return
        is_buffer_full = writer.transport.get_write_buffer_size() >= _MAX_WRITE_BUFFER_BYTES
        if is_buffer_full and isinstance(command, _DROPPABLE_COMMANDS):
            self._listener.on_lobby_notice("Too many keys at once: some were ignored.")
        else:
            writer.write(COMMAND_CODEC.encode_line(command))

    async def _run_read_loop(self) -> None:
        reader, self._writer = await asyncio.open_connection(sock=self._sock)
        with closing(self._writer), suppress(ConnectionError):
            self._writer.write(self._pending_commands)
            while not reader.at_eof():
                self._handle_data(await reader.read(_READ_CHUNK_BYTES))
                self._listener.on_lobby_change()

    def _handle_data(self, data: bytes) -> None:
        """Apply every complete line before notifying, so that a backlog is drawn once."""
        *lines, self._read_buffer = (self._read_buffer + data).split(b"\n")
        for line in lines:
            self._handle_reply(REPLY_CODEC.decode(line))
        if self.controller:
            self.controller.flush_notifications()

    def _handle_reply(self, reply: LobbyReply) -> None:
        match reply:
            case GameSnapshot() | Led() | Trick() | End():
                self._batch.append(reply)
            case TableStatus():
                self._handle_status(reply)
            case TableClosed(table_name=table_name, reason=reason):
                if self.controller and self.controller.table_name == table_name:
                    self.controller = None
                self._listener.on_lobby_notice(reason)
            case CommandRejected(reason=reason):
                if self.controller:
                    self.controller.has_pending_move = False
                self._listener.on_lobby_notice(f"Sorry, {reason}.")
            case SharedResult():
                self._handle_result(reply)
            case TableList():
                self._listener.on_table_list(reply)
            case WaitingPlayer():
                self.waiting_player = reply
            case DailyDealReply(day=day, seed=seed, par=par):
                if not self._daily_deals[day].done():
                    self._daily_deals[day].set_result(DailyDeal(seed, par))
            case Leaderboard():
                self._listener.on_leaderboard(reply)

    def _handle_status(self, status: TableStatus) -> None:
        """Apply the batch that `status` ends, creating the controller if the table is new."""
        batch = self._batch
        self._batch = []
        table_name = status.shared_status.table_name
        if not (self.controller and self.controller.table_name == table_name):
            if not (self._should_accept_table and batch and isinstance(batch[0], GameSnapshot)):
                return  # the batch was in flight when the visitor left that table
            self.controller = RemoteGameController(table_name, batch[0], self._send_command)
        self.controller.apply_batch(batch, status)

    def _handle_result(self, result: SharedResult) -> None:
        game = StoredGame(
            result.record,
            is_practice=result.is_practice,
            seat=result.seat,
            opponent=result.opponent,
            shared_id=result.game_id,
            is_finished=True,
        )
        if self.controller and self.controller.game_id == result.game_id:
            self.controller.set_finished_game(game)
        else:
            resignation = result.record.given_up
            names = PlayerNames.from_seat(result.seat, result.opponent)
            result_text = f" {names.format_result(resignation.winner)}" if resignation else ""
            self._listener.on_lobby_notice(
                f"Your game with {result.opponent} has ended.{result_text} Press h to see it."
            )
        spawn_task(self._record_result(game, result.game_id), self._tasks)

    async def _record_result(self, game: StoredGame, game_id: str) -> None:
        """Save `game` to the history, and acknowledge it if it was stored persistently.

        The lobby resends a result until it is acknowledged, and the store ignores duplicates.
        """
        loader = RecordLoader(game.record, game.seat)
        save_handle = SaveHandle()
        write_queue = self._session.write_queue
        await loader.load_remaining()
        write_queue.save_game(save_handle, game, loader.summary)
        if write_queue.is_saved(save_handle) and self._session.is_persistent:
            self._send_command(ResultAck(game_id))
