"""A server's `tables.db`: shared tables, unacknowledged results and daily leaderboards."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from peace_tui.engine import Pair, Side
from peace_tui.engine.record import Record
from peace_tui.files.serialization import JsonCodec, register_field_names
from peace_tui.store.database import Database, DatabaseSpec, StoreError
from peace_tui.store.server_migrations import MIGRATIONS

TABLES_DATABASE = DatabaseSpec(
    display_name="the file for tables",
    application_id=0,  # SQLite's default, since the migrations set none
    migrations=MIGRATIONS,
    checkpoint_page_count=1024,
    busy_timeout_ms=1000,
)
GUEST_ID_PREFIX = "guest "
"""The prefix of a guest's user ID. Any other user ID is the name of an SSH key."""
LEADERBOARD_RETENTION_DAYS = 400
MAX_LEADERBOARD_ROWS = 5000


@dataclass(frozen=True)
class SavedSeat:
    """The stored state of one seat at a shared table."""

    name: str = "Friend"
    owner: str | None = None
    """The user ID of the seat's most recent occupant."""
    is_reserved: bool = False
    """Whether the seat stays reserved for `owner` during an absence."""
    wins: int = 0
    has_timed_out: bool = False
    """Whether the seat's clock has reached zero in this game."""
    has_taken_over: bool = False
    """Whether `owner` is continuing a game that a guest started."""


_EMPTY_SEATS = Pair(SavedSeat(), SavedSeat())


@dataclass(frozen=True, kw_only=True)
class SavedTable:
    """The stored state of a shared table."""

    name: str
    is_listed: bool
    game_id: str
    record: Record
    is_seed_chosen: bool = False
    is_dealt: bool = False
    """Whether both players have been present together. Until then, no hand is shown."""
    seats: Pair[SavedSeat] = _EMPTY_SEATS


@dataclass(frozen=True)
class SharedResult:
    """A finished shared game, to be recorded in the history of the player `owner`."""

    owner: str
    game_id: str
    record: Record
    seat: Side
    opponent: str
    is_practice: bool
    """Whether the game is excluded from the owner's totals."""

    @property
    def storage_key(self) -> str:
        return f"{self.game_id} {self.owner}"


class LeaderboardRow(NamedTuple):
    rank: int
    """Rows with equal margins have the same rank."""
    name: str
    margin: int
    is_yours: bool


register_field_names(
    SavedSeat, is_reserved="kept", has_timed_out="run_out", has_taken_over="taken_over"
)
register_field_names(
    SavedTable, is_listed="listed", game_id="game", is_seed_chosen="seed_chosen", is_dealt="dealt"
)
register_field_names(SharedResult, game_id="game", is_practice="practice")
_TABLE_CODEC: JsonCodec[SavedTable] = JsonCodec(SavedTable)
RESULT_CODEC: JsonCodec[SharedResult] = JsonCodec(SharedResult)


class TableStore:
    """The API of `tables.db`. Thread-safe. A failure raises StoreError and changes nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(TABLES_DATABASE, path)
        self._directory_fd: int | None = None
        """Locked with `flock`, so that a second server cannot use the directory."""
        self._lock = threading.Lock()

    def load_all(
        self, on_warning: Callable[[str], object]
    ) -> tuple[list[SavedTable], list[SharedResult]]:
        """Return all tables and results. Skip each invalid row and report it to `on_warning`."""

        def read_rows[T](
            db: sqlite3.Connection, sql_table: str, codec: JsonCodec[T]
        ) -> Iterator[T]:
            for name, text in db.execute(f"SELECT name, json FROM {sql_table} ORDER BY rowid"):
                try:
                    yield codec.decode(text)
                except ValueError as error:
                    on_warning(f"{self.path}: skipping invalid row {name!r}: {error}")

        with self._acquire_locks(), self._database.open_for_read() as db:
            tables = list(read_rows(db, "tables", _TABLE_CODEC))
            results = list(read_rows(db, "results", RESULT_CODEC))
        return tables, results

    def write_changes(
        self,
        tables: Mapping[str, SavedTable | None],
        results: Mapping[str, SharedResult | None],
        should_sync: bool = False,
    ) -> None:
        """Store each table and result under its key, or delete the key if its value is None.

        With `should_sync`, the changes survive a power failure.
        """
        with self._acquire_locks(), self._database.begin_transaction(should_sync) as db:
            _write_rows(db, "tables", _TABLE_CODEC, tables)
            _write_rows(db, "results", RESULT_CODEC, results)
            if not (tables or results):  # With no changes, test that the file is writable.
                db.execute(f"PRAGMA user_version = {TABLES_DATABASE.version}")

    def has_attempt(self, day: date, user_id: str) -> bool:
        with self._acquire_locks(), self._database.open_for_read() as db:
            query = "SELECT 1 FROM tries WHERE day = ? AND key = ?"
            return db.execute(query, (str(day), user_id)).fetchone() is not None

    def add_attempt(self, day: date, user_id: str, name: str, margin: int | None) -> None:
        """Record the user's attempt for `day`, unless one exists. `margin=None` means unranked."""
        with self._acquire_locks(), self._database.begin_transaction(should_sync=True) as db:
            query = "SELECT count(*) FROM tries WHERE day = ?"
            (attempt_count,) = db.execute(query, (str(day),)).fetchone()
            if attempt_count < MAX_LEADERBOARD_ROWS:
                row = str(day), user_id, attempt_count, name, margin
                db.execute("INSERT OR IGNORE INTO tries VALUES (?, ?, ?, ?, ?)", row)
            oldest_day = day - timedelta(days=LEADERBOARD_RETENTION_DAYS)
            db.execute("DELETE FROM tries WHERE day < ?", (str(oldest_day),))

    def get_leaderboard(self, day: date, user_id: str | None) -> list[LeaderboardRow]:
        """Return the ranked attempts for `day` by descending margin, then by arrival."""
        with self._acquire_locks(), self._database.open_for_read() as db:
            cursor = db.execute(
                "SELECT rank() OVER (ORDER BY margin DESC), name, margin, key IS ? FROM tries "
                "WHERE day = ? AND margin IS NOT NULL ORDER BY margin DESC, arrival",
                (user_id, str(day)),
            )
            return [
                LeaderboardRow(rank, name, margin, bool(is_yours))
                for rank, name, margin, is_yours in cursor
            ]

    def close(self) -> None:
        with self._lock:
            self._database.close()
            if self._directory_fd is not None:
                os.close(self._directory_fd)
                self._directory_fd = None

    @contextmanager
    def _acquire_locks(self) -> Iterator[None]:
        """Hold the thread lock. Until the file is open, also lock its directory and chmod it."""
        with self._lock:
            if not self._database.is_open:
                try:
                    self._lock_directory()
                    self._restrict_permissions()
                except OSError as error:
                    raise StoreError(error.strerror) from error
            yield

    def _lock_directory(self) -> None:
        if self._directory_fd is None:
            self._directory_fd = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(self._directory_fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError("another server has this data directory") from None

    def _restrict_permissions(self) -> None:
        """Make the files owner-only: they hold hidden cards, and a backup may have any mode."""
        if not self.path.exists():
            self.path.touch(mode=0o600)
        for suffix in ("", "-wal", "-shm"):
            file_path = Path(f"{self.path}{suffix}")
            if file_path.exists() and file_path.stat().st_mode & 0o077:
                file_path.chmod(0o600)


def _write_rows[T](
    db: sqlite3.Connection, sql_table: str, codec: JsonCodec[T], rows: Mapping[str, T | None]
) -> None:
    for name, row in rows.items():
        if row:
            db.execute(
                f"REPLACE INTO {sql_table} VALUES (?, ?)", (name, codec.encode_line(row).decode())
            )
        else:
            db.execute(f"DELETE FROM {sql_table} WHERE name = ?", (name,))
