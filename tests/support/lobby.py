"""An in-process lobby, and fake clients that connect to it over real socket pairs."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing, suppress
from unittest.mock import patch

from peace_tui.engine import Rules
from peace_tui.engine.daily import find_daily_deal
from peace_tui.engine.events import Event
from peace_tui.lobby.client import LobbyClient, RemoteGameController
from peace_tui.lobby.clock import TimingConfig
from peace_tui.lobby.lobby import Lobby
from peace_tui.lobby.names import make_guest_user_id
from peace_tui.lobby.protocol import (
    COMMAND_CODEC,
    REPLY_CODEC,
    CommandRejected,
    GameSnapshot,
    JoinTable,
    PerformAction,
    PlayMove,
    RequestRunMode,
    SubscribeToTableList,
    TableList,
    TableStatus,
)
from peace_tui.play.user_session import UserSession
from peace_tui.store.database import StoreError
from peace_tui.store.server import TableStore
from tests.support.waiting import wait_until_async

# Most lobby tests do not need Textual.
lazy from peace_tui.ui.environment import Environment
lazy from peace_tui.ui.hosted_app import HostedApp
lazy from tests.support.pilot import AppDriver


async def wait_for_text(driver, *fragments):
    try:
        await driver.wait_until(lambda: all(fragment in driver.text for fragment in fragments))
    except TimeoutError:
        raise AssertionError(f"expected {fragments} in:\n{driver.text}") from None


class LobbyHarness:
    """Runs a lobby as the server does, with a clock that only the test advances."""

    def __init__(self, path, max_tables=100):
        self.now = 0
        self.searched_days = []
        self.store = TableStore(path)
        self.lobby = Lobby(
            self.store, max_tables, TimingConfig(lambda: self.now, 600), self._find_daily_deal
        )
        self._socket_tasks = []

    async def _find_daily_deal(self, day):
        self.searched_days.append(day)
        return find_daily_deal(day)

    def add_client(self, name, is_guest=False, user_id=None):
        user_id = user_id or (make_guest_user_id() if is_guest else f"key of {name}")
        return self.lobby.add_client(name, user_id, "ssh -t cards.example.org")

    def _open_socket(self, connection):
        """Serve `connection` on a new socket pair. Return the client's socket and the task."""
        lobby_socket, client_socket = socket.socketpair()
        # The client named "slow" gets the smallest send buffer, so that writes to it block.
        buffer_bytes = 1 if connection.name == "slow" else 2**20
        lobby_socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, buffer_bytes)
        serve_task = asyncio.create_task(self.lobby.serve_connection(connection, lobby_socket))
        self._socket_tasks.append((serve_task, lobby_socket, client_socket))
        return client_socket, serve_task

    def connect_client(self, name, **client_options):
        connection = self.add_client(name, **client_options)
        return FakeClient(self, connection, *self._open_socket(connection))

    async def reconnect_client(self, name, mode=None, **client_options):
        client = self.connect_client(name, **client_options)
        self.lobby.rejoin_table(client.connection, mode)
        await self.wait_until_idle()
        return client

    @asynccontextmanager
    async def open_session(
        self, name, join_command=None, game_request=None, history_path=None, **client_options
    ):
        """Yield the UserSession and LobbyClient that a visitor's process would have."""
        connection = self.add_client(name, **client_options)
        if join_command:
            self.lobby.join_table(connection, join_command, is_listed=False)
        initial_messages = await self.lobby.get_initial_messages(connection)
        client_socket, serve_task = self._open_socket(connection)
        client = LobbyClient(client_socket, initial_messages)
        session = UserSession.start(
            history_path, game_request, on_game_end=client.submit_daily_attempt
        )
        with closing(session):
            yield session, client
            client_socket.shutdown(socket.SHUT_RDWR)
            await serve_task
        self.lobby.remove_client(connection, is_intentional=False)

    @asynccontextmanager
    async def run_app(
        self,
        name,
        join_command=None,
        game_request=None,
        history_path=None,
        size=(80, 24),
        **client_options,
    ):
        """Run the hosted app as a visitor's process does, and yield its AppDriver."""
        async with self.open_session(
            name, join_command, game_request, history_path, **client_options
        ) as (
            session,
            client,
        ):
            app = HostedApp(
                session, Environment(is_animation_enabled=False, is_hosted=True), client
            )
            async with app.run_test(size=size) as pilot:
                driver = AppDriver(app, pilot)
                await driver.wait_for_messages()
                yield driver

    async def seat_two_players(self, mode="duel", seed=None, table_name="kitchen", **rules):
        """Return the clients "ana", in the player's seat, and "ben", in the dealer's."""
        ana, ben = self.connect_client("ana"), self.connect_client("ben")
        await ana.join_table(table_name, mode, seed, **rules)
        await ben.join_table(table_name)
        return ana, ben

    async def wait_until_idle(self):
        """Wait until all changes are saved and written to the players' sockets."""
        await self.lobby.publisher.wait_until_idle()
        for _ in range(4):  # a new connection needs a few event loop iterations to open
            await asyncio.sleep(0)

    async def advance_time(self, minutes):
        self.now += 60 * minutes
        self.lobby.update_timers()
        await self.wait_until_idle()

    @asynccontextmanager
    async def simulate_full_disk(self):
        with patch.object(self.store, "write_changes", side_effect=StoreError("the disk is full")):
            yield
        self.lobby.publisher.start()  # in place of the retry timer
        await self.wait_until_idle()

    async def stop(self):
        await self.lobby.stop()
        await self.lobby.daily_service.stop()
        for serve_task, *_ in self._socket_tasks:
            serve_task.cancel()
        await asyncio.gather(
            *(serve_task for serve_task, *_ in self._socket_tasks), return_exceptions=True
        )
        for _, *sockets in self._socket_tasks:
            for sock in sockets:
                sock.close()
        self.store.close()


class FakeClient:
    """A protocol-level client, which reads its socket only when `get_messages` is called."""

    def __init__(self, harness, connection, sock, serve_task):
        self.harness = harness
        self.connection = connection
        self.sock = sock
        self.serve_task = serve_task
        self.received_bytes = b""
        self.view_history = []
        """The (game ID, view) after each batch."""
        self._replies = []
        self._batch = []
        self._controller = None
        sock.setblocking(False)

    def get_messages(self, message_type):
        with suppress(OSError):  # no data available, or the socket is closed
            while data := self.sock.recv(2**20):
                self.received_bytes += data
        lines = self.received_bytes.split(b"\n")[len(self._replies) : -1]
        for line in lines:
            self._handle_reply(REPLY_CODEC.decode(line))
        return [reply for reply in self._replies if isinstance(reply, message_type)]

    def _handle_reply(self, reply):
        self._replies.append(reply)
        if isinstance(reply, GameSnapshot):
            self._controller = RemoteGameController("", reply, send_command=None)
        elif isinstance(reply, Event):
            self._batch.append(reply)
        elif isinstance(reply, TableStatus):
            self._controller.apply_batch(self._batch, reply)
            self._batch = []
            self.view_history.append((self._controller.game_id, self._controller.view))

    @property
    def status(self):
        return self.get_messages(TableStatus)[-1]

    @property
    def game_id(self):
        self.get_messages(TableStatus)
        return self.view_history[-1][0]

    @property
    def view(self):
        self.get_messages(TableStatus)
        return self.view_history[-1][1]

    @property
    def shared_status(self):
        return self.status.shared_status

    async def send_command(self, command):
        """Send `command` and wait for its broadcast. Return the rejection reason, or ""."""
        rejection_count = len(self.get_messages(CommandRejected))
        await self._send_and_wait(
            command if isinstance(command, bytes) else COMMAND_CODEC.encode_line(command)
        )
        await self.harness.wait_until_idle()
        new_rejections = self.get_messages(CommandRejected)[rejection_count:]
        return "".join(rejection.reason for rejection in new_rejections)

    async def get_table_list(self):
        await self._send_and_wait(b"")
        return self.get_messages(TableList)[-1].tables

    async def _send_and_wait(self, line):
        """Send `line`, then request a table list, whose arrival shows that `line` was handled."""
        table_list_count = len(self.get_messages(TableList))
        self.sock.sendall(
            line
            + COMMAND_CODEC.encode_line(SubscribeToTableList(True))
            + COMMAND_CODEC.encode_line(SubscribeToTableList(False))
        )
        await wait_until_async(lambda: len(self.get_messages(TableList)) > table_list_count)

    async def join_table(self, table_name, mode=None, seed=None, **rules):
        return await self.send_command(
            JoinTable(table_name, mode and Rules(mode=mode, **rules), seed)
        )

    async def play_move(self):
        """Play the next trick, with the lowest card if there is a choice."""
        view = self.view
        return await self.send_command(PlayMove(self.game_id, view.tricks + 1, *view.legal[:1]))

    async def request_run_mode(self, mode):
        return await self.send_command(RequestRunMode(self.game_id, mode))

    async def perform_action(self, action):
        return await self.send_command(PerformAction(self.game_id, action))

    async def disconnect(self, is_intentional=False):
        self.harness.lobby.remove_client(self.connection, is_intentional)
        await self.harness.wait_until_idle()


async def play_trick(*players):
    """Make one move for each of `players`, starting with the one who has the turn."""
    for player in sorted(players, key=lambda client: not client.view.legal):
        assert not await player.play_move()
