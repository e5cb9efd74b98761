"""Limits on each visitor's use of bandwidth, CPU and disk."""

from collections.abc import Callable
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import NamedTuple

from peace_tui.server.settings import ServerLimits

# Animations stay enabled while the CPU backlog is at most this long.
_BUSY_THRESHOLD_SECONDS = 0.15
# The backlog is capped, so that animations resume this soon after any load ends.
_MAX_BACKLOG_SECONDS = 0.6
# The frames in one trick's animation over SSH.
_FRAMES_PER_ANIMATION = 7
# This limit lets two animations per CPU start together, as they do at a shared table.
_MAX_RESERVED_SECONDS = 0.35
_MIN_QUOTA_GROWTH_BYTES = 64 * 1024

TimeSource = Callable[[], float]
"""Returns seconds since an epoch that all processes share. Tests inject a fake one."""


class TokenBucket:
    """A rate limiter that gains `tokens_per_second`, up to `capacity`."""

    def __init__(self, tokens_per_second: float, capacity: float, clock: TimeSource) -> None:
        self._clock = clock
        self._tokens_per_second = tokens_per_second
        self._capacity = capacity
        self._token_count = capacity
        self._updated_at = self._clock()

    def consume_tokens(self, amount: int) -> bool:
        """Subtract `amount` tokens, even into debt, and return whether there were enough."""
        now = self._clock()
        refill_amount = (now - self._updated_at) * self._tokens_per_second
        self._token_count = min(self._capacity, self._token_count + refill_amount) - amount
        self._updated_at = now
        return self._token_count >= 0


class LoadMeter:
    """An estimate of CPU load, kept in shared memory so that every child process can read it.

    Each frame that any visitor draws adds `1 / frames_per_second` seconds to a backlog.
    """

    def __init__(self, frames_per_second: float, clock: TimeSource) -> None:
        self._seconds_per_frame = 1 / frames_per_second
        self._clock = clock
        self._busy_until = RawValue("d", 0)
        self._reserved_until = RawValue("d", 0)

    def record_frame(self) -> None:
        now = self._clock()
        busy_until = max(now, self._busy_until.value) + self._seconds_per_frame
        self._busy_until.value = min(busy_until, now + _MAX_BACKLOG_SECONDS)

    def is_busy(self) -> bool:
        return bool(self._busy_until.value - self._clock() > _BUSY_THRESHOLD_SECONDS)

    def reserve_animation(self) -> bool:
        """Reserve CPU time for one animation, and return whether it may start.

        `is_busy` reacts too late when many visitors press a key at once.
        """
        now = self._clock()
        start_time = max(now, self._reserved_until.value)
        if start_time - now > _MAX_RESERVED_SECONDS:
            return False
        self._reserved_until.value = start_time + _FRAMES_PER_ANIMATION * self._seconds_per_frame
        return True


class HistoryFile(NamedTuple):
    path: Path
    quota_bytes: int


class DiskQuotas:
    """Per-user quotas for the history files in `directory`.

    A file counts at its size, or at its quota while it is reserved. A quota adds an equal share of
    the free space, so the total limit holds even if every visitor is saving.
    """

    def __init__(self, directory: Path, limits: ServerLimits) -> None:
        self._directory = directory
        self._limits = limits
        self._bytes_by_path = {path: _get_database_size(path) for path in directory.glob("*.db")}
        self._total_bytes = sum(self._bytes_by_path.values())

    def reserve_file(self, user_id: str) -> HistoryFile | None:
        """Return the user's file and quota, or None if the file is new and the disk is full.

        Only one session at a time may reserve a file.
        """
        path = self._directory / f"{user_id}.db"
        used_bytes = self._bytes_by_path.get(path, 0)
        free_bytes = max(0, self._limits.max_disk_bytes - self._total_bytes)
        if not used_bytes and free_bytes < _MIN_QUOTA_GROWTH_BYTES:
            return None
        equal_share_bytes = free_bytes // self._limits.max_visitors
        growth_bytes = min(free_bytes, max(_MIN_QUOTA_GROWTH_BYTES, equal_share_bytes))
        quota_bytes = min(self._limits.max_disk_bytes_per_visitor, used_bytes + growth_bytes)
        self._set_usage(path, max(used_bytes, quota_bytes))
        return HistoryFile(path, quota_bytes)

    def release_file(self, history_file: HistoryFile) -> None:
        self._set_usage(history_file.path, _get_database_size(history_file.path))

    def _set_usage(self, path: Path, size_bytes: int) -> None:
        self._total_bytes += size_bytes - self._bytes_by_path.pop(path, 0)
        if size_bytes:
            self._bytes_by_path[path] = size_bytes


def _get_database_size(path: Path) -> int:
    """Return the size of `path` and its WAL files, which remain if a child process is killed."""
    size_bytes = 0
    for suffix in ("", "-wal", "-shm"):
        file_path = Path(f"{path}{suffix}")
        if file_path.exists():
            size_bytes += file_path.stat().st_size
    return size_bytes
