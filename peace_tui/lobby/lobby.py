"""The registry of a server's shared tables and clients, and the routing of their commands."""

import asyncio
import socket
from contextlib import suppress

from peace_tui.engine import Mode, Rules
from peace_tui.engine.deal import MIN_SAFE_RIFFLES, is_well_shuffled
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.clock import TimingConfig
from peace_tui.lobby.daily import DailyDealFinder, DailyDealService
from peace_tui.lobby.names import make_player_name, normalize_table_name
from peace_tui.lobby.protocol import (
    CommandRejectedError,
    DailyCommand,
    JoinTable,
    LeaveTable,
    LobbyCommand,
    ResultAck,
    SubscribeToTableList,
    TableClosed,
    TableList,
    TableSummary,
    WaitingPlayer,
)
from peace_tui.lobby.publisher import TablePublisher
from peace_tui.lobby.seats import EMPTY_TABLE_TTL_SECONDS
from peace_tui.lobby.shared_table import SharedTable, create_record, generate_game_id
from peace_tui.store.server import SavedTable, TableStore

MAX_SEATS_PER_VISITOR = 3
# After this timeout, the visitor starts in a solo game and moves to the table once it is saved.
_INITIAL_SAVE_TIMEOUT_SECONDS = 0.5


class Lobby:
    """Opens and closes shared tables, and routes each client's commands."""

    def __init__(
        self,
        store: TableStore,
        max_tables: int,
        timing: TimingConfig,
        find_daily_deal: DailyDealFinder,
    ) -> None:
        self.tables: dict[str, SharedTable] = {}
        self.clients: dict[str, ClientConnection] = {}
        """Keyed by user ID."""
        self.publisher = TablePublisher(store, self.tables, self.clients, self._add_table)
        self.daily_service = DailyDealService(store, find_daily_deal)
        self._max_tables = max_tables
        self._timing = timing
        self._table_by_client: dict[ClientConnection, SharedTable] = {}
        self._table_lists_by_subscriber: dict[ClientConnection, TableList | None] = {}
        """Maps each subscriber to the last list that was queued for it."""
        self._is_stopped = False

    # Interface for the server

    async def start(self) -> None:
        self.publisher.start()
        await self.publisher.wait_until_idle()

    def add_client(self, name: str, user_id: str, command_prefix: str) -> ClientConnection:
        """Register a client. Any earlier client with this `user_id` must have been removed."""
        client = ClientConnection(name, user_id, command_prefix)
        self.clients[user_id] = client
        self.publisher.send_unacked_results(client)
        return client

    async def get_initial_messages(self, client: ClientConnection) -> bytes:
        """Return the encoded replies that the client needs before it draws its first frame."""
        if client in self._table_by_client:
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self.publisher.wait_until_idle(), _INITIAL_SAVE_TIMEOUT_SECONDS
                )
        self._update_waiting_players([client])
        return client.drain_outbox()

    async def serve_connection(self, client: ClientConnection, sock: socket.socket) -> None:
        await client.serve(sock, self._handle_command)

    def join_table(self, client: ClientConnection, command: JoinTable, is_listed: bool) -> None:
        """Add `client` to the named table, or raise CommandRejectedError.

        `command.rules`, `command.seed` and `is_listed` take effect only if the table is created.
        """
        record = None
        try:
            name = (
                normalize_table_name(command.table_name)
                if command.table_name
                else self._generate_table_name(client)
            )
            if command.rules:
                validate_fair_deal(command.rules, command.seed)
                record = create_record(command.rules, command.seed)
        except ValueError as error:
            raise CommandRejectedError(error) from None
        table = self.tables.get(name)
        if not table:
            self._check_seat_limit(client)
            table = self._open_table(
                name, record, is_listed, is_seed_chosen=command.seed is not None
            )
        elif not (table.seat_manager.is_full or table.get_side(client)):
            self._check_seat_limit(client)
        is_already_seated = self._table_by_client.get(client) is table and table.get_side(client)
        if not is_already_seated:
            self._leave_table(client, is_intentional=True)
        client.unsubscribe()
        self._table_by_client[client] = table
        table.add_client(client)

    def rejoin_table(self, client: ClientConnection, mode: Mode | None) -> bool:
        """Return `client` to its most recently left table of `mode` (None for any mode).

        Return False if no table qualifies under `SharedTable.should_rejoin`.
        """
        leave_times = {}
        for table in self.tables.values():
            side = table.get_side(client)
            if side and mode in (None, table.rules.mode) and table.should_rejoin(side):
                leave_times[table.name] = table.seats.of(side).last_change_time
        if not leave_times:
            return False
        latest_table_name = max(leave_times, key=lambda name: leave_times[name])
        self.join_table(client, JoinTable(latest_table_name), is_listed=False)
        return True

    def is_waiting(self, client: ClientConnection) -> bool:
        """Return whether `client` is at a table that does not need its input to continue."""
        table = self._table_by_client.get(client)
        return table is not None and not table.is_waiting_for(client)

    def is_waiting_for_move(self, client: ClientConnection) -> bool:
        """Return whether `client` is waiting, and has a seat in an unfinished game."""
        table = self._table_by_client.get(client)
        if not (table and table.get_side(client) and table.is_game_active):
            return False
        return self.is_waiting(client)

    def can_lose_on_time(self, user_id: str) -> bool:
        """Return whether the user is away from a game in which their clock can run."""
        for table in self.tables.values():
            is_away = any(seat.is_away and seat.owner == user_id for seat in table.seats)
            if is_away and table.can_clock_run:
                return True
        return False

    def remove_client(self, client: ClientConnection, is_intentional: bool) -> None:
        self._table_lists_by_subscriber.pop(client, None)
        if self.clients.get(client.user_id) is client:
            del self.clients[client.user_id]
        if not self._is_stopped:
            self._leave_table(client, is_intentional)
            for table in list(self.tables.values()):
                table.handle_disconnect(client)
                self._close_if_abandoned(table)

    def update_timers(self) -> None:
        """Update clocks, reservations and table lists. Call this about twice per second."""
        for table in list(self.tables.values()):
            table.update_timers(is_connected=lambda user_id: user_id in self.clients)
            self._close_if_abandoned(table)
        self._update_waiting_players(list(self.clients.values()))
        for client, previous_list in self._table_lists_by_subscriber.items():
            table_list = self._build_table_list(client)
            if table_list != previous_list:
                self._queue_table_list(client, table_list)
                self.publisher.schedule_flush(client)

    async def stop(self) -> None:
        """Stop all runs and save the tables for the next start. `daily_service` keeps running."""
        self._is_stopped = True
        for table in self.tables.values():
            table.runner.stop_run()
        await self.publisher.stop()

    # Commands from clients

    def _handle_command(self, client: ClientConnection, command: LobbyCommand) -> None:
        if isinstance(command, DailyCommand):
            self.daily_service.handle_command(client, command)
            return
        if self._is_stopped:
            raise CommandRejectedError("the server is stopping")
        match command:
            case JoinTable():
                self.join_table(client, command, is_listed=True)
            case LeaveTable(should_release_seat=should_release_seat):
                self._leave_table(
                    client, is_intentional=True, should_release_seat=should_release_seat
                )
            case SubscribeToTableList(is_enabled=True):
                self._queue_table_list(client, self._build_table_list(client))
                client.flush()
            case SubscribeToTableList():
                self._table_lists_by_subscriber.pop(client, None)
            case ResultAck(game_id=game_id):
                self.publisher.acknowledge_result(client, game_id)
            case _ if client not in self._table_by_client:
                raise CommandRejectedError("you are not at a table")
            case _:
                self._table_by_client[client].handle_command(client, command)

    def _leave_table(
        self, client: ClientConnection, is_intentional: bool, should_release_seat: bool = False
    ) -> None:
        table = self._table_by_client.pop(client, None)
        if not table:
            return
        client.unsubscribe()
        was_seated = table.get_side(client)
        table.remove_client(client, is_intentional, should_release_seat)
        if was_seated:
            self._close_if_abandoned(table)

    # Table lists and waiting players

    def _has_online_player(self, table: SharedTable) -> bool:
        """Return whether a seat's owner is connected to the server, at this table or not."""
        return any(seat.is_taken and seat.owner in self.clients for seat in table.seats)

    def _build_table_list(self, client: ClientConnection) -> TableList:
        """List the tables visible to `client`: its own, those with a free seat, then the rest."""
        summaries = []
        for table in self.tables.values():
            if self._is_visible_to(table, client):
                player_names = tuple(seat.name for seat in table.seats if seat.is_taken)
                spectator_count = len(table.spectators)
                has_own_seat = bool(table.get_side(client))
                summaries.append(
                    TableSummary(
                        table.name, table.rules.mode, player_names, spectator_count, has_own_seat
                    )
                )
        summaries.sort(key=lambda summary: (not summary.has_own_seat, len(summary.player_names)))
        return TableList(tuple(summaries))

    def _is_visible_to(self, table: SharedTable, client: ClientConnection) -> bool:
        is_seat_owner = client.user_id in (table.seats.player.owner, table.seats.dealer.owner)
        if is_seat_owner or table is self._table_by_client.get(client):
            return True
        return table.is_listed and self._has_online_player(table)

    def _queue_table_list(self, client: ClientConnection, table_list: TableList) -> None:
        self._table_lists_by_subscriber[client] = table_list
        client.queue_reply("table list", table_list)

    def _update_waiting_players(self, clients: list[ClientConnection]) -> None:
        """Queue a WaitingPlayer for each of `clients` whose value has changed.

        The client's own opponent takes priority over the first open invitation.
        """
        waiting_opponents: dict[str | None, WaitingPlayer] = {}
        invitations: dict[str | None, WaitingPlayer] = {}
        for table in self.tables.values():
            for seat, other_seat in (table.seats, reversed(table.seats)):
                if seat.client and other_seat.is_away and not table.is_over:
                    waiting_opponents.setdefault(
                        other_seat.owner, WaitingPlayer(seat.name, table.name, is_opponent=True)
                    )
                elif table.is_listed and not other_seat.is_taken and self._has_online_player(table):
                    invitations.setdefault(seat.owner, WaitingPlayer(seat.name, table.name))
        for client in clients:
            waiting_player = waiting_opponents.get(client.user_id)
            if not waiting_player:
                waiting_player = _find_invitation(invitations, excluded_owner=client.user_id)
            if waiting_player != client.last_waiting_player:
                client.last_waiting_player = waiting_player
                client.queue_reply("waiting player", waiting_player)
                self.publisher.schedule_flush(client)

    # Opening and closing tables

    def _generate_table_name(self, client: ClientConnection) -> str:
        suffix = 1
        while True:
            name = normalize_table_name(f"{make_player_name(client.name)}-{suffix}")
            if name not in self.tables:
                return name
            suffix += 1

    def _check_seat_limit(self, client: ClientConnection) -> None:
        table_names = [table.name for table in self.tables.values() if table.get_side(client)]
        if len(table_names) >= MAX_SEATS_PER_VISITOR:
            raise CommandRejectedError(
                f"you have seats at {len(table_names)} tables already ({', '.join(table_names)}); "
                "finish one of those games first, or give up its seat with x"
            )

    def _open_table(
        self, name: str, record: Record | None, is_listed: bool, is_seed_chosen: bool
    ) -> SharedTable:
        error_message = self.publisher.error_message
        if error_message:
            raise CommandRejectedError(
                f"no table can be opened while the server cannot save ({error_message})"
            )
        if not record:
            raise CommandRejectedError(f"the table {name} has gone")
        self._evict_table_if_full()
        saved_table = SavedTable(
            name=name,
            is_listed=is_listed,
            game_id=generate_game_id(),
            record=record,
            is_seed_chosen=is_seed_chosen,
        )
        return self._add_table(saved_table)

    def _evict_table_if_full(self) -> None:
        """Close one empty table if at the limit, so that empty tables cannot lock visitors out.

        Games in progress are evicted last. Ties go to the table that has been empty longest.
        """
        if len(self.tables) < self._max_tables:
            return
        eviction_priorities = {}  # The table with the highest priority is closed.
        for table in self.tables.values():
            empty_seconds = table.seat_manager.empty_seconds
            if empty_seconds is None:
                continue
            if empty_seconds > self._timing.away_seconds or not table.is_in_progress:
                eviction_priorities[table] = (not table.is_in_progress, empty_seconds)
        if not eviction_priorities:
            raise CommandRejectedError(
                "this server has no room for another table; please try again soon"
            )
        table = max(eviction_priorities, key=lambda table: eviction_priorities[table])
        self._close_table(
            table, f"The empty table {table.name} has closed, to make room for another."
        )

    def _add_table(self, saved_table: SavedTable) -> SharedTable:
        table = SharedTable(saved_table, self._timing, self.publisher.publish)
        self.tables[table.name] = table
        if self.publisher.error_message:
            table.set_can_save(False)
        return table

    def _close_if_abandoned(self, table: SharedTable) -> None:
        is_unoccupied = not any(seat.is_taken for seat in table.seats)
        empty_seconds = table.seat_manager.empty_seconds
        is_expired = empty_seconds is not None and empty_seconds > EMPTY_TABLE_TTL_SECONDS
        if is_unoccupied or is_expired:
            self._close_table(table, f"The players have left the table {table.name}.")

    def _close_table(self, table: SharedTable, reason: str) -> None:
        del self.tables[table.name]
        self.publisher.publish(table)
        recipients = list(table.spectators)
        for spectator in table.spectators:
            del self._table_by_client[spectator]
            spectator.unsubscribe()
        for seat in table.seats:
            if seat.is_taken and seat.owner in self.clients:
                recipients.append(self.clients[seat.owner])
        for client in recipients:
            client.send_reply(f"closed {table.name}", TableClosed(table.name, reason))


def _find_invitation(
    invitations: dict[str | None, WaitingPlayer], excluded_owner: str
) -> WaitingPlayer:
    for owner, invitation in invitations.items():
        if owner != excluded_owner:
            return invitation
    return WaitingPlayer()


def validate_fair_deal(rules: Rules, seed: int | None) -> None:
    """Raise ValueError if `rules` or `seed` would let a player work out hidden cards."""
    features = get_features(rules.mode)
    if features.has_choices and seed is not None:
        raise ValueError(
            f"a {features.title} table takes no seed (got {seed}), since it would reveal the cards"
        )
    if features.has_choices and not is_well_shuffled(rules):
        raise ValueError(
            f"a {features.title} table needs at least {MIN_SAFE_RIFFLES} riffles, "
            f"not {rules.riffles}"
        )
