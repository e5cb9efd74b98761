"""SSH sessions, one per channel, and the admission control that limits concurrent games."""

import asyncio
from collections.abc import Callable

import asyncssh

from peace_tui.errors import InputError
from peace_tui.lobby.names import make_guest_user_id
from peace_tui.lobby.protocol import CommandRejectedError
from peace_tui.server.channel import ClientChannel
from peace_tui.server.child_supervisor import INPUT_GRACE_SECONDS, ChildSupervisor, ExitResult
from peace_tui.server.resource_limits import TokenBucket
from peace_tui.server.settings import PublicAddress
from peace_tui.server.ssh_command import (
    LinkCommand,
    TextCommand,
    TuiCommand,
    UnlinkCommand,
    format_usage,
    parse_ssh_command,
)
from peace_tui.server.state import Login, ServerState, logger

# A window resize is charged to the input rate limit as this much input.
_RESIZE_COST_BYTES = 16


class SessionRegistry:
    """The sessions that run a game: one per user, and no new user beyond `max_visitors`."""

    def __init__(self, state: ServerState) -> None:
        self.sessions: set[SshSession] = set()
        self._state = state
        self._latest_session_by_user: dict[str, SshSession] = {}
        """The newest session of each user ID. That user's older sessions are already closing."""

    def acquire_slot(self, session: SshSession, user_id: str) -> list[SshSession]:
        """Register `session`, and return the sessions that must finish before it starts.

        Raises CommandRejectedError if the server is full. A user who would otherwise lose a shared
        game on time is admitted even then.
        """
        closing_sessions = []
        previous_session = self._latest_session_by_user.get(user_id)
        is_takeover = previous_session is not None and not previous_session.close_reason
        if previous_session:
            key_id = session.login.key_id
            is_same_key = key_id and key_id == previous_session.login.key_id
            subject = "your key has" if is_same_key else "you have"
            previous_session.request_close(f"{subject} connected again, and can play on there")
            closing_sessions = [previous_session]
        is_full = len(self.sessions) >= self._state.limits.max_visitors
        if is_full and not (is_takeover or self._state.lobby.can_lose_on_time(user_id)):
            self._evict_idle_session()
            closing_sessions = [other for other in self.sessions if other.close_reason]
        self.sessions.add(session)
        self._latest_session_by_user[user_id] = session
        return closing_sessions

    def release_slot(self, session: SshSession, user_id: str) -> None:
        self.sessions.discard(session)
        if self._latest_session_by_user[user_id] is session:
            del self._latest_session_by_user[user_id]

    def _evict_idle_session(self) -> None:
        """Close the longest-idle session, unless a slot is already being released.

        Raises CommandRejectedError if no session has exceeded the idle timeout.
        """
        limits = self._state.limits
        active_sessions = [session for session in self.sessions if not session.close_reason]
        if len(active_sessions) < limits.max_visitors:
            return
        longest_idle_session = max(active_sessions, key=lambda session: session.idle_seconds)
        if longest_idle_session.idle_seconds <= limits.idle_timeout_seconds:
            raise CommandRejectedError("the server is full; please try again soon")
        longest_idle_session.request_close(
            "the server is full, and no key was pressed here for a long time"
        )


class SshSession(asyncssh.SSHServerSession[bytes]):
    """One SSH channel, which runs a game, or the `link` or `unlink` command for SSH keys.

    `on_rejection` is called with the reason whenever a request is rejected.
    """

    def __init__(
        self,
        state: ServerState,
        registry: SessionRegistry,
        login: Login,
        channel: ClientChannel,
        on_rejection: Callable[[str], object],
    ) -> None:
        limits = state.limits
        self.login = login
        self.channel = channel
        self.close_reason: str | None = None
        """None until `request_close` is called."""
        self.is_open = True
        self.finished_event = asyncio.Event()
        """Set once the game has exited and its slot is released."""
        self._state = state
        self._registry = registry
        self._on_rejection = on_rejection
        self._input_bucket = TokenBucket(
            limits.input_bytes_per_second, limits.input_burst_bytes, state.clock
        )
        self._supervisor: ChildSupervisor | None = None
        self._idle_since = state.clock()
        self._last_waited_at_table_at = state.clock()
        self._finished_at = 0.0

    @property
    def is_playing(self) -> bool:
        return self in self._registry.sessions

    @property
    def last_active_at(self) -> float:
        """The last time at which this session had a game open, or 0 if it never had one."""
        now = self._state.clock()
        if self.is_playing:
            return now
        if self._is_text_mode and self.is_open and self.finished_event.is_set():
            # The client may still be reading the output, for example into a pager.
            return min(now, self._finished_at + self._state.limits.idle_timeout_seconds)
        return self._finished_at

    @property
    def idle_seconds(self) -> float:
        """The time since the visitor last sent input or waited for an opponent's move."""
        if self._is_waiting_for_move:
            return 0
        return self._state.clock() - self._idle_since

    @property
    def _is_waiting_for_move(self) -> bool:
        return self._supervisor is not None and self._supervisor.is_waiting_for_move

    @property
    def _is_text_mode(self) -> bool:
        return self._supervisor is not None and self._supervisor.is_text_mode

    # asyncssh callbacks

    def shell_requested(self) -> bool:
        return True

    def exec_requested(self, command: str) -> bool:
        return True

    def subsystem_requested(self, subsystem: str) -> bool:
        self._on_rejection("there is only the game here, and no file transfer")
        return False

    def session_started(self) -> None:
        ssh_channel = self.channel.ssh_channel
        host, port = ssh_channel.get_extra_info("sockname")[:2]
        public_address = self._state.public_address or PublicAddress(host)
        ssh_arguments = public_address.format_ssh_arguments(port)
        command_line = ssh_channel.get_command() or ""
        terminal_type = ssh_channel.get_terminal_type()
        try:
            command = parse_ssh_command(
                command_line, terminal_type, self.channel.environment, ssh_arguments
            )
        except InputError as error:
            self._reject_command(str(error), exit_status=2, usage=format_usage(ssh_arguments))
            return
        if self._state.is_closing:
            self._reject_command("the server is stopping")
        elif self.close_reason:
            self._reject_command(self.close_reason)
        elif isinstance(command, LinkCommand | UnlinkCommand):
            self._task = asyncio.create_task(self._handle_link_command(command, ssh_arguments))
        else:
            self._start_game(command)

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        self._idle_since = self._state.clock()
        if self._accept_input(len(data)) and self._supervisor and self.is_playing:
            self._supervisor.write_input(data)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        if self._accept_input(_RESIZE_COST_BYTES) and self._supervisor:
            self._supervisor.resize_terminal()

    def eof_received(self) -> bool:
        if self._supervisor and self._supervisor.is_text_mode:
            self._supervisor.close_input()
        else:
            loop = asyncio.get_running_loop()
            loop.call_later(INPUT_GRACE_SECONDS, self.request_close, "your input has ended")
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        self.request_close("the connection closed")

    # Limits

    def _accept_input(self, size_bytes: int) -> bool:
        """Charge `size_bytes` to the rate limit, and return whether to process the input."""
        if self.close_reason is None and not self._input_bucket.consume_tokens(size_bytes):
            self.request_close("input came faster than anyone types")
            if self.is_playing:
                self.channel.ssh_channel.pause_reading()
        return self.close_reason is None

    def check_idle_timeout(self) -> None:
        """Close the session if it is idle, unless its visitor is waiting at a table.

        A spectator, or a player without an opponent, can still be evicted from a full server.
        """
        now = self._state.clock()
        if self._is_waiting_for_move:
            self._idle_since = now
        if self._supervisor and self._supervisor.is_waiting:
            self._last_waited_at_table_at = now
        timeout_started_at = max(self._idle_since, self._last_waited_at_table_at)
        if now - timeout_started_at > self._state.limits.idle_timeout_seconds:
            self.request_close("no key was pressed for a long time")

    def request_close(self, reason: str) -> None:
        """Stop the game. `reason` is printed after the game has restored the terminal."""
        if self.close_reason is None:
            self.close_reason = reason
            if self._supervisor:
                self._supervisor.stop()

    # Games

    def _start_game(self, command: TuiCommand | TextCommand) -> None:
        state = self._state
        seat_code = command.seat_code if isinstance(command, TuiCommand) else None
        if seat_code:
            # A seat code identifies a guest, so the SSH key is ignored.
            self.login = self.login._replace(key_id=None)
        key_id = self.login.key_id
        try:
            user_id = (
                state.key_links.resolve_user_id(key_id) if key_id else make_guest_user_id(seat_code)
            )
            closing_sessions = self._registry.acquire_slot(self, user_id)
        except CommandRejectedError as error:
            self._reject_command(str(error))
        except OSError as error:
            self._reject_command(f"the server cannot read its links just now ({error.strerror})")
        else:
            self._idle_since = state.clock()
            self._supervisor = ChildSupervisor(state, self.channel, self.login, user_id, command)
            self._task = asyncio.create_task(self._run_game(self._supervisor, closing_sessions))

    async def _run_game(
        self, supervisor: ChildSupervisor, closing_sessions: list[SshSession]
    ) -> None:
        # Wait until `closing_sessions` have released their slots and saved their games.
        for session in closing_sessions:
            await session.finished_event.wait()
        started_at = self._state.clock()
        logger.info("arrived %s (%d here)", self.login.log_label, len(self._registry.sessions))
        try:
            result = await supervisor.run()
        finally:
            self._registry.release_slot(self, supervisor.user_id)
            self._finished_at = self._state.clock()
            self.finished_event.set()
        self._close_session(result, duration_seconds=self._finished_at - started_at)

    def _close_session(self, result: ExitResult, duration_seconds: float) -> None:
        reason = self.close_reason or result.error_message
        logger.info(
            "left %s after %d s: %s", self.login.log_label, duration_seconds, reason or "quit"
        )
        if reason and self.channel.has_terminal:
            self.channel.print_message(f"Goodbye: {reason}.")
        elif reason:
            self.channel.print_error(f"Goodbye: {reason}.")
        if self.close_reason:
            # A program that parses the text output must not mistake a truncated game for a
            # complete one.
            self._send_exit_status(1 if self._is_text_mode else 0)
        else:
            self._send_exit_status(result.status)

    # The `link` and `unlink` commands, which do not count toward `max_visitors`

    async def _handle_link_command(
        self, command: LinkCommand | UnlinkCommand, ssh_arguments: str
    ) -> None:
        try:
            reply = await self._apply_link_command(command, ssh_arguments)
        except CommandRejectedError as error:
            self._reject_command(str(error))
        except OSError as error:
            self._reject_command(f"the server cannot keep links just now ({error.strerror})")
        else:
            self.channel.print_message(reply)
            self._send_exit_status(0)

    async def _apply_link_command(
        self, command: LinkCommand | UnlinkCommand, ssh_arguments: str
    ) -> str:
        """Execute `command`, and return the reply. Raises CommandRejectedError or OSError."""
        key_links = self._state.key_links
        key_id = self.login.key_id
        if not key_id:
            raise CommandRejectedError("a guest has no key to link; run ssh-keygen and come back")
        if isinstance(command, UnlinkCommand):
            await key_links.unlink_key(key_id)
            self._close_sessions_for_key("unlinked")
            return "Unlinked. This key plays its own games again, and nothing was deleted."
        if command.code:
            await key_links.link_key(key_id, command.code, self.login.address)
            self._close_sessions_for_key("linked")
            return (
                "Linked. Both keys are now one person, for games, seats and boards.\n"
                f"This key's own games come back with: ssh {ssh_arguments} unlink"
            )
        return (
            "On your other machine, run this within ten minutes. It works once.\n"
            f"ssh {ssh_arguments} link {key_links.create_code(key_id)}\n"
            "Whoever runs it can play as you, so show it to nobody else."
        )

    def _close_sessions_for_key(self, link_status: str) -> None:
        """Log the key's new `link_status`, and close its games, which have the old user ID."""
        logger.info("%s %s", link_status, self.login.log_label)
        for session in self._registry.sessions:
            if session.login.key_id == self.login.key_id:
                session.request_close(f"your key has been {link_status}; please connect again")

    # Exit

    def _reject_command(self, reason: str, exit_status: int = 1, usage: str = "") -> None:
        self.channel.print_error(f"Sorry, {reason}.\n{usage}")
        self._send_exit_status(exit_status)
        self._on_rejection(reason)

    def _send_exit_status(self, exit_status: int) -> None:
        if self.is_open:
            self.channel.ssh_channel.exit(exit_status)
