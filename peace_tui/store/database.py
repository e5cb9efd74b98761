"""Opens, migrates and writes an SQLite file, and translates failures into StoreError."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

MIN_SQLITE_VERSION = (3, 25)
"""The first version that supports RENAME COLUMN."""
PAGE_BYTES = 4096
_OPEN_TIMEOUT_SECONDS = 1
_OPEN_RETRY_DELAY_SECONDS = 0.02
# `quick_check` reads every page, so corruption in a larger file is detected only on access.
_MAX_CHECKED_PAGE_COUNT = 2**20 // PAGE_BYTES  # 1 MB

_PRIMARY_RESULT_CODE_MASK = 0xFF
_CORRUPT_MESSAGE = "{file} is damaged"
_READ_ONLY_MESSAGE = "the data directory or {file} is read-only"
_DISK_FULL_MESSAGE = "the disk, or your share of it, is full"
_MESSAGES_BY_SQLITE_CODE = {
    sqlite3.SQLITE_READONLY: _READ_ONLY_MESSAGE,
    sqlite3.SQLITE_FULL: _DISK_FULL_MESSAGE,
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_CANTOPEN: "{file} cannot be opened",
    sqlite3.SQLITE_PERM: "{file} cannot be opened",
    sqlite3.SQLITE_PROTOCOL: "the disk cannot lock {file}",
}
_MESSAGES_BY_ERRNO = {
    errno.EACCES: _READ_ONLY_MESSAGE,
    errno.EROFS: _READ_ONLY_MESSAGE,
    errno.ENOSPC: _DISK_FULL_MESSAGE,
}

MigrationStep = str | Callable[[sqlite3.Connection], None]
"""An SQL statement, or a function for a change that SQL cannot express."""


class StoreError(Exception):
    """The store is unusable. The message contains no path, because visitors see it."""


class StoreBusyError(StoreError):
    """Another process holds the database lock. A retry may succeed."""


class DatabaseSpec(NamedTuple):
    """The configuration of one type of database file."""

    display_name: str
    """The name of the file in error messages."""
    application_id: int
    migrations: Sequence[Sequence[MigrationStep]]
    """A file's schema version is the number of migrations applied to it."""
    checkpoint_page_count: int
    """The size of the write-ahead log at which SQLite copies it into the database."""
    busy_timeout_ms: int

    @property
    def version(self) -> int:
        return len(self.migrations)


class Database:
    """An SQLite file that is opened on first use. If opening fails, each write retries it.

    Any failure raises StoreError and changes nothing. Only one thread may use it at a time.
    """

    def __init__(
        self, spec: DatabaseSpec, path: Path | None, quota_bytes: int | None = None
    ) -> None:
        """If `path` is None, the database is in memory. `quota_bytes` caps the file's size."""
        self._spec = spec
        self._path = path
        self._quota_bytes = quota_bytes
        self._connection: sqlite3.Connection | None = None
        self._memory_copy: sqlite3.Connection | None = None
        """Serves reads while the file cannot be opened for writing."""
        self._is_sync_enabled = False
        self._should_skip_lock_wait = False

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        if self._memory_copy:
            self._memory_copy.close()

    @contextmanager
    def open_for_read(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection, to an in-memory copy if the file cannot be opened for writing."""
        try:
            db = self._connection or self._memory_copy or self._open_with_retry()
        except StoreError:
            if not (self._path and self._path.is_file()):
                raise
            db = self._memory_copy = self._copy_to_memory(self._path)
        with self._translate_errors():
            yield db

    @contextmanager
    def begin_transaction(self, should_sync: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection inside a write transaction, which commits on exit.

        A commit survives a process crash. With `should_sync`, it also survives a power failure.
        """
        db = self._connection or self._open_with_retry()
        try:
            with self._translate_errors(), db:
                if should_sync != self._is_sync_enabled:
                    self._set_sync(db, should_sync)
                db.execute("BEGIN IMMEDIATE")
                yield db
        except StoreBusyError:
            # Stop waiting for the lock, or every trick would be delayed until it is released.
            self._should_skip_lock_wait = True
            db.execute("PRAGMA busy_timeout = 0")
            raise
        if self._should_skip_lock_wait:
            self._should_skip_lock_wait = False
            db.execute(f"PRAGMA busy_timeout = {self._spec.busy_timeout_ms}")

    def _set_sync(self, db: sqlite3.Connection, is_enabled: bool) -> None:
        """Set whether commits wait for the disk. SQLite allows this only between transactions."""
        db.execute(f"PRAGMA synchronous = {'FULL' if is_enabled else 'NORMAL'}")
        db.execute(f"PRAGMA fullfsync = {is_enabled}")  # Flushes the drive's cache on macOS.
        self._is_sync_enabled = is_enabled

    def _open_with_retry(self) -> sqlite3.Connection:
        # Retry, because switching a new file to WAL ignores the busy timeout.
        timeout_seconds = 0 if self._should_skip_lock_wait else _OPEN_TIMEOUT_SECONDS
        deadline = time.monotonic() + timeout_seconds
        self._should_skip_lock_wait = True
        while not self._connection:
            try:
                self._connection = self._open_for_writing()
            except StoreBusyError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_OPEN_RETRY_DELAY_SECONDS)
        self._should_skip_lock_wait = False
        if self._memory_copy:
            self._memory_copy.close()
            self._memory_copy = None
        return self._connection

    def _open_for_writing(self) -> sqlite3.Connection:
        path = self._path
        with self._translate_errors(), ExitStack() as cleanup_stack:
            if path:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not _is_writable(path):
                    raise self._create_error(_READ_ONLY_MESSAGE)
            # Open read-write from the start, so that SQLite can roll back an interrupted write.
            db = cleanup_stack.enter_context(closing(self._connect(path, "mode=rwc")))
            version = self._validate_file(db)
            if path:
                db.execute(f"PRAGMA journal_mode = {get_journal_mode(path.resolve())}")
            db.execute(f"PRAGMA wal_autocheckpoint = {self._spec.checkpoint_page_count}")
            # On macOS, a checkpoint otherwise leaves its pages in the drive's cache.
            db.execute("PRAGMA checkpoint_fullfsync = ON")
            self._set_sync(db, False)
            if version < self._spec.version:
                apply_migrations(db, self._spec)
            if self._quota_bytes is not None:
                max_page_count = max(1, self._quota_bytes // PAGE_BYTES)  # SQLite ignores 0.
                db.execute(f"PRAGMA max_page_count = {max_page_count}")
            cleanup_stack.pop_all()
            return db

    def _copy_to_memory(self, path: Path) -> sqlite3.Connection:
        """Return a migrated in-memory copy of a readable but unwritable file (e.g. disk full)."""
        # Reading in WAL mode creates a 32 KB -shm file, unless the database is immutable or
        # exclusively locked.
        has_journal = Path(f"{path}-wal").exists() or Path(f"{path}-journal").exists()
        if not has_journal:
            uri_query = "mode=ro&immutable=1"
        elif _is_writable(path):
            uri_query = "mode=rw"
        else:
            uri_query = "mode=ro"
        with self._translate_errors(), closing(self._connect(path, uri_query)) as file_db:
            if uri_query == "mode=rw":
                file_db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._validate_file(file_db)
            memory_db = self._connect(None)
            file_db.backup(memory_db)
            apply_migrations(memory_db, self._spec)
            return memory_db

    def _connect(self, path: Path | None, uri_query: str = "") -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < MIN_SQLITE_VERSION:
            actual_version = sqlite3.sqlite_version
            required_version = "{}.{}".format(*MIN_SQLITE_VERSION)
            raise StoreError(
                f"Python's SQLite is {actual_version}, and saving needs {required_version} or later"
            )
        database_uri = ":memory:"
        if path:
            database_uri = f"{format_file_uri(path.absolute())}?{uri_query}"
        db = sqlite3.connect(
            database_uri,
            timeout=self._spec.busy_timeout_ms / 1000,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        db.row_factory = sqlite3.Row
        # By default, invalid UTF-8 in one row would fail the whole query.
        db.text_factory = partial(str, encoding="utf-8", errors="replace")
        return db

    def _validate_file(self, db: sqlite3.Connection) -> int:
        """Return the schema version. Raise StoreError if the file is newer, foreign or corrupt."""
        version, application_id, page_count, schema_object_count = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_user_version, pragma_application_id, pragma_page_count"
        ).fetchone()
        if version > self._spec.version:
            raise self._create_error("{file} is from a newer release of Peace")
        if schema_object_count and application_id != self._spec.application_id:
            raise self._create_error("{file} belongs to another program")
        if page_count <= _MAX_CHECKED_PAGE_COUNT:
            (check_result,) = db.execute("PRAGMA quick_check(1)").fetchone()
            if check_result != "ok":
                raise self._create_error(_CORRUPT_MESSAGE)
        return int(version)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Convert SQLite, file system and row decoding errors into StoreError."""
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_RESULT_CODE_MASK
            if code == sqlite3.SQLITE_BUSY:
                raise StoreBusyError(
                    f"another program has locked {self._spec.display_name}"
                ) from error
            raise self._create_error(
                _MESSAGES_BY_SQLITE_CODE.get(code, _CORRUPT_MESSAGE)
            ) from error
        except OSError as error:
            if error.errno in _MESSAGES_BY_ERRNO:
                raise self._create_error(_MESSAGES_BY_ERRNO[error.errno]) from error
            raise StoreError(f"the data directory cannot be used ({error.strerror})") from error
        except (ValueError, TypeError) as error:  # A row contains an invalid value.
            raise self._create_error(_CORRUPT_MESSAGE) from error

    def _create_error(self, message_template: str) -> StoreError:
        return StoreError(message_template.format(file=self._spec.display_name))


def apply_migrations(db: sqlite3.Connection, spec: DatabaseSpec) -> None:
    """Apply the migrations of `spec` that `db` lacks, in one transaction."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Read the version under the lock, because another process may have just migrated.
        (version,) = db.execute("PRAGMA user_version").fetchone()
        for migration in spec.migrations[version:]:
            for step in migration:
                if isinstance(step, str):
                    db.execute(step)
                else:
                    step(db)
            version += 1
            db.execute(f"PRAGMA user_version = {version}")


def get_journal_mode(path: PurePath) -> str:
    """Return the journal mode for `path`. WAL needs shared memory, so a network path avoids it."""
    return "DELETE" if path.drive.startswith("\\\\") else "WAL"


def format_file_uri(path: PurePath) -> str:
    """Return the SQLite URI of `path`.

    `Path.as_uri` would make a network path's server the URI's host, which SQLite rejects.
    """
    prefix = "file:///" if len(path.drive) == len("C:") else "file://"
    return prefix + quote(os.fsencode(path.as_posix()), safe="/:")


def _is_writable(path: Path) -> bool:
    if path.exists() and not os.access(path, os.W_OK):
        return False
    return os.access(path.parent, os.W_OK)
