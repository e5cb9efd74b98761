"""Saves changes to shared tables, and broadcasts each change only after it is saved."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.shared_table import SharedTable
from peace_tui.lobby.snapshot import TableSnapshot, take_snapshot
from peace_tui.play.scheduling import CallbackTimer
from peace_tui.play.write_queue import RETRY_DELAY_SECONDS
from peace_tui.store.database import StoreError
from peace_tui.store.server import GUEST_ID_PREFIX, SavedTable, SharedResult, TableStore

MAX_UNACKED_RESULTS = 5000
# Spectators are flushed one at a time, so that many of them never delay the players' screens.
_DEFERRED_FLUSH_INTERVAL_SECONDS = 0.012
_FIRST_DEFERRED_FLUSH_DELAY_SECONDS = 2 * _DEFERRED_FLUSH_INTERVAL_SECONDS

type _TableRows = dict[str, SavedTable | None]
"""Tables to write, keyed by name. A value of None deletes the row."""

logger = logging.getLogger("peace")


class TablePublisher:
    """Writes tables in a worker thread. Changes made during a write are batched into the next.

    While writes fail, tables reject moves, but joins and leaves are still broadcast.
    """

    def __init__(
        self,
        store: TableStore,
        tables: Mapping[str, SharedTable],
        clients: Mapping[str, ClientConnection],
        on_table_loaded: Callable[[SavedTable], object],
    ) -> None:
        """Create a publisher. `tables` and `clients` are live mappings that the lobby maintains."""
        self.error_message: str | None = None
        """The reason that saving is failing, or None while it works."""
        self.is_loaded = False
        self._store = store
        self._tables = tables
        self._clients = clients
        self._on_table_loaded = on_table_loaded
        self._unacked_results: dict[str, SharedResult] = {}
        self._saved_tables: dict[str, SavedTable] = {}
        self._dirty_table_names: set[str] = set()
        self._failed_table_names: set[str] = set()
        self._result_keys_to_delete: set[str] = set()
        self._should_probe_disk = True
        """Forces a write at startup and after a failure, to test whether the disk is writable."""
        self._task: asyncio.Task[None] | None = None
        self._retry_timer = CallbackTimer()
        self._flush_timer = CallbackTimer()
        self._deferred_flushes: dict[ClientConnection, None] = {}
        """The clients that await a flush. The dict serves as an ordered set."""

    def start(self) -> None:
        """Start the worker task, unless it is running, to load the tables and save any changes."""
        if not self._task:
            self._task = asyncio.create_task(self._run_worker())

    def publish(self, table: SharedTable) -> None:
        """Schedule a save and broadcast of `table`, which has changed or closed."""
        self._dirty_table_names.add(table.name)
        self.start()

    def send_unacked_results(self, client: ClientConnection) -> None:
        for result in self._unacked_results.values():
            if result.owner == client.user_id:
                client.send_reply(result.storage_key, result)

    def acknowledge_result(self, client: ClientConnection, game_id: str) -> None:
        result_key = f"{game_id} {client.user_id}"  # as in `SharedResult.storage_key`
        if self._unacked_results.pop(result_key, None):
            self._result_keys_to_delete.add(result_key)
            self.start()

    def schedule_flush(self, client: ClientConnection) -> None:
        """Add `client` to the rate-limited queue of low-priority flushes."""
        self._deferred_flushes[client] = None
        if not self._flush_timer.is_scheduled:
            self._flush_timer.schedule(_FIRST_DEFERRED_FLUSH_DELAY_SECONDS, self._flush_next_client)

    async def wait_until_idle(self) -> None:
        """Wait until the worker task has no write or broadcast left to attempt."""
        while self._task:
            await asyncio.wait([self._task])

    async def stop(self) -> None:
        await self.wait_until_idle()
        self._retry_timer.cancel()

    async def _run_worker(self) -> None:
        try:
            if not self.is_loaded:
                await self._load_tables()
            while self.is_loaded:
                await self._save_and_broadcast()
                can_delete_results = self._result_keys_to_delete and not self.error_message
                if not (self._dirty_table_names or can_delete_results):
                    break
        finally:
            self._task = None
        if self.error_message:
            self._retry_timer.schedule(RETRY_DELAY_SECONDS, self.start)

    async def _load_tables(self) -> None:
        try:
            tables, results = await asyncio.to_thread(self._store.load_all, logger.warning)
        except StoreError as error:
            self._set_error_message(str(error))
            return
        self.is_loaded = True
        self._saved_tables = {table.name: table for table in tables}
        self._unacked_results = {result.storage_key: result for result in results}
        for table in tables:
            self._on_table_loaded(table)
        for client in self._clients.values():
            self.send_unacked_results(client)

    async def _save_and_broadcast(self) -> None:
        snapshots, rows = self._take_snapshots()
        new_results: list[SharedResult] = []
        for snapshot in snapshots.values():
            new_results += snapshot.results
        results_to_store = {
            result.storage_key: result
            for result in new_results
            if not result.owner.startswith(GUEST_ID_PREFIX)
        }
        deleted_result_keys = set(self._result_keys_to_delete)
        try:
            if rows or deleted_result_keys or self._should_probe_disk:
                await asyncio.to_thread(
                    self._store.write_changes,
                    rows,
                    dict.fromkeys(deleted_result_keys) | results_to_store,
                    should_sync=bool(new_results),
                )
        except StoreError as error:
            self._failed_table_names = set(rows)
            self._should_probe_disk = True
            was_saving = not self.error_message
            self._set_error_message(str(error))
            # The first failure rolls moves back, so these snapshots are stale.
            # The worker's next iteration broadcasts the rolled-back state.
            if not was_saving:
                self._broadcast_snapshots(snapshots)
            return
        self._mark_written(rows, deleted_result_keys)
        for table, snapshot in snapshots.items():
            table.mark_saved(snapshot.saved_table, has_ended=bool(snapshot.results))
        self._set_error_message(None)
        self._broadcast_snapshots(snapshots)
        self._deliver_results(new_results, results_to_store)

    def _take_snapshots(self) -> tuple[dict[SharedTable, TableSnapshot], _TableRows]:
        """Return a snapshot of each dirty table, and the rows to write before broadcasting."""
        names = self._dirty_table_names | self._failed_table_names
        self._dirty_table_names = set()
        snapshots = {}
        rows: _TableRows = {}
        for name in names:
            table = self._tables.get(name)
            if not table:
                rows[name] = None
                continue
            snapshot = take_snapshot(table)
            snapshots[table] = snapshot
            # A clock may run only while writes succeed, so a countdown forces a write.
            should_force_write = table.is_counting_down or name in self._failed_table_names
            if should_force_write or snapshot.saved_table != self._saved_tables.get(name):
                rows[name] = snapshot.saved_table
        return snapshots, rows

    def _mark_written(self, rows: _TableRows, deleted_result_keys: set[str]) -> None:
        self._failed_table_names = set()
        self._result_keys_to_delete -= deleted_result_keys
        self._should_probe_disk = False
        for name, saved_table in rows.items():
            if saved_table:
                self._saved_tables[name] = saved_table
            else:
                self._saved_tables.pop(name, None)

    def _set_error_message(self, error_message: str | None) -> None:
        has_changed = bool(error_message) != bool(self.error_message)
        self.error_message = error_message
        if not has_changed:
            return
        if error_message:
            logger.warning(
                "saving has stopped: %s: %s; shared tables wait", self._store.path, error_message
            )
        else:
            logger.warning("saving has resumed, and shared tables go on")
        for table in self._tables.values():
            table.set_can_save(not error_message)

    def _broadcast_snapshots(self, snapshots: dict[SharedTable, TableSnapshot]) -> None:
        for table, snapshot in snapshots.items():
            # If the table redealt during the write, the next iteration broadcasts it.
            if (
                self._tables.get(table.name) is table
                and snapshot.saved_table.game_id == table.game_id
            ):
                self._broadcast_snapshot(table, snapshot)

    def _broadcast_snapshot(self, table: SharedTable, snapshot: TableSnapshot) -> None:
        table.feed.publish(snapshot.saved_table, snapshot.events, snapshot.status)
        current_recipients = table.recipients
        for client, seat in snapshot.recipients.items():
            if client not in current_recipients:
                continue
            if seat or not client.is_subscribed:
                client.flush()
            else:
                self.schedule_flush(client)
            client.subscribe(table.feed, seat)

    def _deliver_results(
        self, new_results: list[SharedResult], results_to_store: dict[str, SharedResult]
    ) -> None:
        for result in new_results:
            if result.owner in self._clients:
                self._clients[result.owner].send_reply(result.storage_key, result)
        self._unacked_results |= results_to_store
        while len(self._unacked_results) > MAX_UNACKED_RESULTS:
            oldest_key = next(iter(self._unacked_results))
            del self._unacked_results[oldest_key]
            self._result_keys_to_delete.add(oldest_key)

    def _flush_next_client(self) -> None:
        client = next(iter(self._deferred_flushes))
        del self._deferred_flushes[client]
        client.flush()
        if self._deferred_flushes:
            self._flush_timer.schedule(_DEFERRED_FLUSH_INTERVAL_SECONDS, self._flush_next_client)
