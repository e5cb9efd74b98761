"""The life cycle of one visitor's child process, from joining a table to the exit status."""

import asyncio
import socket
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from peace_tui.engine import Mode
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.daily import load_latest_attempts
from peace_tui.lobby.protocol import CommandRejectedError, SubmitFirstAttempt
from peace_tui.server.channel import ClientChannel, OutputRelay
from peace_tui.server.child import EXIT_INTERRUPTED, TextJob, TuiJob
from peace_tui.server.process import GameProcess
from peace_tui.server.resource_limits import HistoryFile
from peace_tui.server.ssh_command import TextCommand, TuiCommand
from peace_tui.server.state import Login, ServerState, logger
from peace_tui.server.streams import ChildStreams, PipeStreams, PtyStreams
from peace_tui.store.history import HistoryStore

INPUT_GRACE_SECONDS = 0.5
"""The time allowed for input that is still in transit when a session ends."""
# The text game exits with 1 for a CommandError, and with 2 for an InputError.
_EXPECTED_TEXT_STATUSES = (0, 1, 2, EXIT_INTERRUPTED)


class ExitResult(NamedTuple):
    status: int
    error_message: str | None = None


_CRASH_RESULT = ExitResult(status=1, error_message="an unexpected error ended the game")


class ChildSupervisor:
    """Starts one visitor's child process, and relays its input and output until it exits.

    `write_input`, `close_input` and `stop` may be called before the process has started.
    """

    def __init__(
        self,
        state: ServerState,
        channel: ClientChannel,
        login: Login,
        user_id: str,
        command: TuiCommand | TextCommand,
    ) -> None:
        self.user_id = user_id
        self.is_text_mode = isinstance(command, TextCommand)
        self._state = state
        self._channel = channel
        self._login = login
        self._command = command
        self._process: GameProcess | None = None
        self._lobby_client: ClientConnection | None = None
        self._pending_input = b""
        self._is_input_closed = False
        self._is_stopped = False

    @property
    def is_waiting(self) -> bool:
        """Whether the visitor is a spectator, or is waiting at a table for another player."""
        return self._lobby_client is not None and self._state.lobby.is_waiting(self._lobby_client)

    @property
    def is_waiting_for_move(self) -> bool:
        """Whether the visitor plays in an unfinished shared game that does not need their input."""
        client = self._lobby_client
        return client is not None and self._state.lobby.is_waiting_for_move(client)

    def write_input(self, data: bytes) -> None:
        if self._process:
            self._process.streams.write_input(data)
        else:
            self._pending_input += data

    def close_input(self) -> None:
        self._is_input_closed = True
        if self._process:
            self._process.streams.close_input()

    def resize_terminal(self) -> None:
        if self._process and isinstance(self._process.streams, PtyStreams):
            self._process.streams.set_window_size(*self._channel.window_size)

    def stop(self) -> None:
        self._is_stopped = True
        if self._process:
            self._process.stop()

    async def run(self) -> ExitResult:
        """Run the child to its exit. A failure to start it is returned, not raised."""
        if self._is_stopped:
            return ExitResult(status=0)
        disk_quotas = self._state.disk_quotas
        history_file = disk_quotas.reserve_file(self.user_id) if self._login.key_id else None
        try:
            if isinstance(self._command, TextCommand):
                return await self._run_text_game(self._command, history_file)
            return await self._run_tui_game(self._command, history_file)
        except CommandRejectedError as error:
            return ExitResult(status=1, error_message=str(error))
        except (OSError, EOFError) as error:
            logger.error("cannot start a game: %s", error)
            return ExitResult(
                status=1, error_message="the server is too busy; please try again soon"
            )
        finally:
            if history_file:
                disk_quotas.release_file(history_file)

    async def _run_text_game(
        self, command: TextCommand, history_file: HistoryFile | None
    ) -> ExitResult:
        """Run the text game without joining the lobby, since it cannot show shared tables."""
        state = self._state
        history_path, quota_bytes = history_file or (None, state.limits.max_disk_bytes_per_visitor)
        job = TextJob(command, history_path, quota_bytes, self._get_notices(history_file))
        process = GameProcess(job, self._create_text_streams())
        status = await self._relay_until_exit(process)
        if history_path:
            await self._submit_daily_attempts(history_path, command.command_prefix)
        return ExitResult(status) if status in _EXPECTED_TEXT_STATUSES else _CRASH_RESULT

    async def _submit_daily_attempts(self, history_path: Path, command_prefix: str) -> None:
        """Submit the text game's attempts, since it has no lobby socket. Duplicates are ignored."""
        client = ClientConnection(self._login.user_name, self.user_id, command_prefix)
        for attempt in await asyncio.to_thread(_read_daily_attempts, history_path):
            self._state.lobby.daily_service.handle_command(client, attempt)

    def _create_text_streams(self) -> ChildStreams:
        if self._channel.has_terminal:
            return PtyStreams.open_canonical(self._channel.ssh_channel)
        return PipeStreams(self._channel.write_stderr)

    async def _run_tui_game(
        self, command: TuiCommand, history_file: HistoryFile | None
    ) -> ExitResult:
        lobby = self._state.lobby
        parent_socket, child_socket = socket.socketpair()
        client = lobby.add_client(
            self._login.user_name, self.user_id, command.environment.command_prefix
        )
        self._lobby_client = client
        status = None
        try:
            with child_socket:
                self._join_table(client, command)
                initial_messages = await lobby.get_initial_messages(client)
                job = self._build_tui_job(command, history_file, child_socket, initial_messages)
                process = GameProcess(job, PtyStreams.open_raw(self._channel.window_size))
            lobby_task = asyncio.create_task(lobby.serve_connection(client, parent_socket))
            status = await self._relay_until_exit(process)
            # The child's last lobby commands may still be unread.
            await asyncio.wait([lobby_task], timeout=INPUT_GRACE_SECONDS)
            lobby_task.cancel()
            await asyncio.wait([lobby_task])
        finally:
            parent_socket.close()
            lobby.remove_client(client, is_intentional=status == 0 and not self._is_stopped)
        return _CRASH_RESULT if status else ExitResult(status=0)

    def _join_table(self, client: ClientConnection, command: TuiCommand) -> None:
        """Seat `client` at the table that `command` names, or at one where it already has a seat.

        Raises CommandRejectedError if the table or seat that `command` names is unavailable.
        """
        lobby = self._state.lobby
        if (command.join_table or command.seat_code) and not lobby.publisher.is_loaded:
            raise CommandRejectedError(
                f"the tables cannot be read just now ({lobby.publisher.error_message})"
            )
        if command.seat_code:
            if not lobby.rejoin_table(client, None):
                raise CommandRejectedError(
                    "no seat is kept for that code; check it, or the game has ended"
                )
        elif command.join_table:
            lobby.join_table(client, command.join_table, is_listed=False)
        elif command.request is None or isinstance(command.request, Mode):
            lobby.rejoin_table(client, command.request)

    def _build_tui_job(
        self,
        command: TuiCommand,
        history_file: HistoryFile | None,
        lobby_socket: socket.socket,
        initial_messages: bytes,
    ) -> TuiJob:
        state = self._state
        limits = state.limits
        notices = self._get_notices(history_file)
        if self._channel.is_window_clamped:
            notices.append(f"This server draws at most {limits.max_columns}x{limits.max_lines}.")
        environment = replace(
            command.environment,
            startup_notices=tuple(notices),
            is_busy=state.load_meter.is_busy,
            reserve_animation=state.load_meter.reserve_animation,
        )
        history_path, quota_bytes = history_file or (None, limits.max_disk_bytes_per_visitor)
        command = command._replace(environment=environment)
        return TuiJob(
            command, history_path, quota_bytes, state.error_log_path, lobby_socket, initial_messages
        )

    def _get_notices(self, history_file: HistoryFile | None) -> list[str]:
        if not self._login.key_id:
            return ["Nothing is kept for guests. To keep games, run ssh-keygen and come back."]
        if not history_file:
            return ["Not saving: this server has no room for more players' games."]
        return []

    async def _relay_until_exit(self, process: GameProcess) -> int:
        """Relay input and output until `process` exits, and return its exit status."""
        self._process = process
        process.streams.write_input(self._pending_input)
        if self._is_input_closed:
            process.streams.close_input()
        if self._is_stopped:  # `stop` was called while the visitor was joining a table.
            process.stop()
        relay = OutputRelay(process.streams, self._channel, self._state.load_meter)
        await process.wait_for_exit()
        self._process = None
        relay.drain_output()
        if not self.is_text_mode:
            relay.restore_terminal()
        return process.reap()


def _read_daily_attempts(history_path: Path) -> list[SubmitFirstAttempt]:
    if not history_path.exists():
        return []
    with closing(HistoryStore(history_path, should_suppress_read_errors=True)) as history:
        return load_latest_attempts(history)
