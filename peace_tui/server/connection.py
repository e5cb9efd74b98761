"""One SSH connection: its authentication and its limits."""

from collections import Counter

import asyncssh

from peace_tui.errors import quote_truncated
from peace_tui.server.channel import ClientChannel
from peace_tui.server.keys import ObservedAuthorizedKeys, compute_key_id
from peace_tui.server.private_apis import count_unsent_bytes, install_input_filter
from peace_tui.server.resource_limits import TokenBucket
from peace_tui.server.ssh_session import SessionRegistry, SshSession
from peace_tui.server.state import Login, ServerState, logger

# Up to this many connections over an address's limit get an error message, which costs a key
# exchange. Further connections are aborted.
_MAX_EXCESS_CONNECTIONS = 20
_NO_FORWARDING_REASON = "there is only the game here, and no forwarding"
_KEY_REVOKED_REASON = "your key is no longer admitted here"


class SshConnection(asyncssh.SSHServer):
    """asyncssh's callbacks for one client connection."""

    def __init__(self, state: ServerState, registry: SessionRegistry) -> None:
        self._state = state
        self._registry = registry
        self._sessions: list[SshSession] = []
        self._offered_key: asyncssh.SSHKey | None = None
        self._login: Login | None = None
        self._authorized_keys = state.authorized_keys
        self._is_key_revoked = False
        self._is_disconnected = False
        self._rejection_count = 0
        self._traffic_bucket = TokenBucket(
            state.limits.traffic_bytes_per_second, state.limits.traffic_burst_bytes, state.clock
        )
        self._last_active_at = self._state.clock()
        """The latest of the times of connecting, of logging in, and of having a game open."""

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        state = self._state
        self._connection = conn
        peer_name = conn.get_extra_info("peername")
        self._address = str(peer_name[0]) if peer_name else "unknown"
        self._log_label = self._address
        install_input_filter(conn, self._accept_traffic)
        state.connections[conn] = self._check_limits
        state.connection_counts[self._address] += 1
        excess_count = (
            state.connection_counts[self._address] - state.limits.max_connections_per_address
        )
        self._is_over_address_limit = excess_count > 0
        if (
            excess_count > _MAX_EXCESS_CONNECTIONS
            or len(state.connections) > state.limits.max_connections
        ):
            self._log_rejection("too many connections")
            self._is_disconnected = True
            conn.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        state = self._state
        state.connections.pop(self._connection, None)
        state.connection_counts -= Counter([self._address])
        if not self._login and not self._is_disconnected:
            self._log_rejection("no authorized key" if state.authorized_keys else "did not log in")

    # Authentication

    def begin_auth(self, username: str) -> bool:
        self._log_label = f"{self._address} {quote_truncated(username)}"
        self._install_authorized_keys()
        return True

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        """Accept any `key` unless there is an authorized list. No signature is verified yet."""
        self._record_offered_key(key)
        return self._state.authorized_keys is None

    def _install_authorized_keys(self) -> None:
        if self._authorized_keys:
            self._connection.set_authorized_keys(
                ObservedAuthorizedKeys(self._authorized_keys, self._record_offered_key)
            )

    def _record_offered_key(self, key: asyncssh.SSHKey) -> None:
        self._offered_key = key

    def kbdint_auth_supported(self) -> bool:
        return self._state.authorized_keys is None

    def get_kbdint_challenge(self, username: str, lang: str, submethods: str) -> bool:
        """Admit a guest without a prompt, and discard any unverified key offered earlier."""
        self._offered_key = None
        return True

    def auth_completed(self) -> None:
        # asyncssh does not yield between verifying a method and this call, so `_offered_key`,
        # if set, is the key whose signature was just verified.
        key = self._offered_key
        user_name = self._connection.get_extra_info("username") or ""
        fingerprint = key.get_fingerprint() if key else "guest"
        self._log_label = f"{self._address} {quote_truncated(user_name)} {fingerprint}"
        key_id = compute_key_id(key.public_data) if key else None
        self._login = Login(key_id, user_name, self._address, self._log_label)
        self._last_active_at = self._state.clock()
        if self._is_over_address_limit:
            self._disconnect("too many connections from your address; please try again soon")

    # Channel requests

    def session_requested(self) -> tuple[asyncssh.SSHServerChannel[bytes], SshSession] | bool:
        if self._is_disconnected or self._is_key_revoked or not self._login:
            return False
        limits = self._state.limits
        self._prune_closed_sessions()
        session_count = len(self._sessions)
        # A channel close that arrives with this request is reported after it, so one finished
        # session is not counted.
        if any(session.finished_event.is_set() for session in self._sessions):
            session_count -= 1
        if session_count >= limits.max_channels_per_connection:
            reason = "too many games on one connection; please close one"
            self._record_rejection(reason)
            raise asyncssh.ChannelOpenError(asyncssh.OPEN_RESOURCE_SHORTAGE, f"Sorry, {reason}.")
        # Create the channel here, so that the session has one even if the connection drops first.
        # The window exceeds the burst limit, so that an input flood is detected, not stalled.
        ssh_channel = self._connection.create_server_channel(
            encoding=None, window=2 * limits.input_burst_bytes
        )
        channel = ClientChannel(ssh_channel, limits)
        session = SshSession(
            self._state, self._registry, self._login, channel, self._record_rejection
        )
        self._sessions.append(session)
        return ssh_channel, session

    def _reject_forwarding(self, *_: object) -> bool:
        self._record_rejection(_NO_FORWARDING_REASON)
        return False

    connection_requested = server_requested = _reject_forwarding  # type: ignore[assignment]
    unix_connection_requested = unix_server_requested = _reject_forwarding  # type: ignore[assignment]

    # Limits

    def _accept_traffic(self, size_bytes: int) -> bool:
        """Charge `size_bytes` to the rate limit, and return whether to process the data."""
        if not self._traffic_bucket.consume_tokens(size_bytes):
            self._disconnect("your client sent too much, too fast")
        return not self._is_disconnected

    def _check_limits(self) -> None:
        limits = self._state.limits
        now = self._state.clock()
        self._prune_closed_sessions()
        if self._authorized_keys is not self._state.authorized_keys:
            self._apply_reloaded_keys()
        backlog_bytes = count_unsent_bytes(self._connection)
        environment_bytes = 0
        for session in self._sessions:
            session.check_idle_timeout()
            backlog_bytes += session.channel.ssh_channel.get_write_buffer_size()
            environment_bytes += session.channel.environment_size_bytes
        if backlog_bytes > limits.max_output_backlog_bytes:
            self._disconnect("your terminal has stopped reading")
        elif environment_bytes > limits.max_environment_bytes:
            self._disconnect("your client sent too large an environment")
        elif self._is_key_revoked and not self._sessions:
            self._disconnect(_KEY_REVOKED_REASON)
        elif now - self._last_active_at > limits.login_timeout_seconds:
            self._disconnect("no game was opened in time" if self._login else "login took too long")

    def _apply_reloaded_keys(self) -> None:
        """Adopt the server's current authorized keys.

        A revoked key's sessions are closed before its connection, so they can restore the terminal.
        """
        authorized_keys = self._state.authorized_keys
        self._authorized_keys = authorized_keys
        key = self._offered_key
        if not self._login:
            self._install_authorized_keys()
        elif key and authorized_keys and authorized_keys.validate(key, "", self._address) is None:
            self._is_key_revoked = True
            for session in self._sessions:
                session.request_close(_KEY_REVOKED_REASON)

    def _prune_closed_sessions(self) -> None:
        for session in self._sessions:
            self._last_active_at = max(self._last_active_at, session.last_active_at)
        self._sessions = [
            session for session in self._sessions if session.is_open or session.is_playing
        ]

    def _record_rejection(self, reason: str) -> None:
        """Log a rejected request, or disconnect if there have been too many."""
        self._rejection_count += 1
        if self._rejection_count > self._state.limits.max_rejections_per_connection:
            self._disconnect("too many refused requests")
        else:
            self._log_rejection(reason)

    def _disconnect(self, reason: str) -> None:
        if not self._is_disconnected:
            self._is_disconnected = True
            self._log_rejection(reason)
            self._connection.disconnect(asyncssh.DISC_BY_APPLICATION, f"Sorry, {reason}.")

    def _log_rejection(self, reason: str) -> None:
        logger.info("refused %s: %s", self._log_label, reason)
