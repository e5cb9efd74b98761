"""The lobby's end of one client's socket."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from peace_tui.engine import Side
from peace_tui.lobby.feed import EventFeed
from peace_tui.lobby.protocol import (
    COMMAND_CODEC,
    MAX_COMMAND_BYTES,
    REPLY_CODEC,
    CommandRejected,
    CommandRejectedError,
    LobbyCommand,
    LobbyReply,
    WaitingPlayer,
)
from peace_tui.store.server import GUEST_ID_PREFIX

# This interval limits a client's command rate, so that it cannot overload the front end. No human
# reaches the limit.
_COMMAND_INTERVAL_SECONDS = 0.004
_MAX_OUTBOX_TOPIC_COUNT = 100


@dataclass
class _FeedCursor:
    feed: EventFeed
    seat: Side | None
    offset: int | None = None
    """The number of events already sent, or None until a snapshot has been sent."""


class ClientConnection:
    """A client's outbox and socket I/O.

    The outbox holds only the newest reply per topic, so a slow reader builds up no backlog.
    """

    def __init__(self, name: str, user_id: str, command_prefix: str) -> None:
        """Create a connection. `command_prefix` is the SSH command that reaches this server."""
        self.name = name
        self.user_id = user_id
        self._command_prefix = command_prefix
        self.last_waiting_player = WaitingPlayer()
        self._outbox: dict[str, Callable[[], list[LobbyReply]]] = {}
        self._cursor: _FeedCursor | None = None
        self._previous_cursor: _FeedCursor | None = None
        """The previous game's cursor, while that game has unsent events."""
        self._flush_event = asyncio.Event()

    @property
    def is_guest(self) -> bool:
        return self.user_id.startswith(GUEST_ID_PREFIX)

    @property
    def is_subscribed(self) -> bool:
        return self._cursor is not None

    def queue_reply(self, topic: str, reply: LobbyReply) -> None:
        """Queue `reply` for the next flush, replacing any queued reply with the same `topic`."""
        if topic in self._outbox or len(self._outbox) < _MAX_OUTBOX_TOPIC_COUNT:
            self._outbox[topic] = lambda: [reply]

    def subscribe(self, feed: EventFeed, seat: Side | None) -> None:
        """Queue the unread part of `feed`, masked for `seat`, for the next flush."""
        cursor = self._cursor
        if not (cursor and cursor.feed is feed and cursor.seat is seat):
            if cursor and cursor.offset is not None and cursor.offset < cursor.feed.event_count:
                self._previous_cursor = cursor
            self._cursor = _FeedCursor(feed, seat)
        self._outbox["table"] = self._read_table_replies

    def unsubscribe(self) -> None:
        self._cursor = None
        self._previous_cursor = None
        self._outbox.pop("table", None)

    def flush(self) -> None:
        self._flush_event.set()

    def send_reply(self, topic: str, reply: LobbyReply) -> None:
        self.queue_reply(topic, reply)
        self.flush()

    def send_rejection(self, reason: object) -> None:
        self.send_reply("rejection", CommandRejected(str(reason)))

    def drain_outbox(self) -> bytes:
        """Empty the outbox and return its replies as encoded lines."""
        replies = []
        for make_replies in self._outbox.values():
            replies += make_replies()
        self._outbox.clear()
        return b"".join(map(REPLY_CODEC.encode_line, replies))

    async def serve(
        self, sock: socket.socket, on_command: Callable[[ClientConnection, LobbyCommand], object]
    ) -> None:
        """Pass each command to `on_command`, until `sock` closes or a line is too long."""
        reader, writer = await asyncio.open_connection(sock=sock, limit=MAX_COMMAND_BYTES)
        # A limit of 0 makes `drain` wait for an empty buffer, so new replies merge in the outbox.
        writer.transport.set_write_buffer_limits(0)
        write_task = asyncio.create_task(self._run_write_loop(writer))
        try:
            while True:
                line = await _read_line(reader)
                if not line:
                    return
                self._handle_line(line, on_command)
                await asyncio.sleep(_COMMAND_INTERVAL_SECONDS)
        finally:
            write_task.cancel()
            writer.transport.abort()

    def _read_table_replies(self) -> list[LobbyReply]:
        replies = []
        for cursor in (self._previous_cursor, self._cursor):
            if cursor:
                replies += self._advance_cursor(cursor)
        self._previous_cursor = None
        return replies

    def _advance_cursor(self, cursor: _FeedCursor) -> list[LobbyReply]:
        """Return the unread messages at `cursor`, followed by this client's TableStatus."""
        feed = cursor.feed
        seat = cursor.seat
        messages = feed.read_since(cursor.offset, seat)
        cursor.offset = feed.event_count
        saved_table = feed.saved_table
        has_seat_code = self.is_guest and seat and saved_table.seats.of(seat).is_reserved
        mode = saved_table.record.deal.rules.mode
        shared_status = replace(
            feed.status.shared_status,
            invitation_command=f"{self._command_prefix} {mode} --table {saved_table.name}",
            is_guest=self.is_guest,
            seat_code=self.user_id.removeprefix(GUEST_ID_PREFIX) if has_seat_code else "",
        )
        return [*messages, replace(feed.status, shared_status=shared_status)]

    def _handle_line(
        self, line: bytes, on_command: Callable[[ClientConnection, LobbyCommand], object]
    ) -> None:
        try:
            command = COMMAND_CODEC.decode(line)
        except ValueError as error:
            self.send_rejection(f"invalid command: {error}")
            return
        try:
            on_command(self, command)
        except CommandRejectedError as error:
            self.send_rejection(error)

    async def _run_write_loop(self, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while await self._flush_event.wait():
                self._flush_event.clear()
                writer.write(self.drain_outbox())
                await writer.drain()


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    """Return the next line, or empty bytes on EOF, a socket error or an overlong line."""
    try:
        return await reader.readline()
    except OSError, ValueError:  # readline raises ValueError for an overlong line
        return b""
