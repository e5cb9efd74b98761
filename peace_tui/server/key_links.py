"""Key links, which let one user log in with several SSH keys.

A user's ID is the ID of their first key. Each linked key has a file that contains that user ID.
"""

import asyncio
import os
import re
from pathlib import Path
from typing import NamedTuple

from peace_tui.lobby.names import generate_code
from peace_tui.lobby.protocol import CommandRejectedError
from peace_tui.server.resource_limits import TimeSource
from peace_tui.server.settings import ServerLimits

_KEY_ID_PATTERN = re.compile("[0-9a-f]{64}")  # a SHA-256 digest


class _PendingCode(NamedTuple):
    key_id: str
    created_at: float


class _FailedAttempt(NamedTuple):
    key_id: str
    address: str
    attempted_at: float


class KeyLinkStore:
    """The link files in `directory`, and the one-time codes that create them.

    Methods raise CommandRejectedError, with a message for the visitor, or OSError.
    """

    def __init__(self, directory: Path, limits: ServerLimits, clock: TimeSource) -> None:
        self._directory = directory
        self._limits = limits
        self._clock = clock
        self._pending_codes: dict[str, _PendingCode] = {}
        self._failed_attempts: list[_FailedAttempt] = []
        self._lock = asyncio.Lock()

    def resolve_user_id(self, key_id: str) -> str:
        """Return the ID of the user that `key_id` is linked to, or `key_id` if it is not linked."""
        try:
            user_id = _read_link(self._directory / key_id)
        except FileNotFoundError:
            return key_id
        if not _KEY_ID_PATTERN.fullmatch(user_id):
            raise CommandRejectedError("this key's link is damaged; run unlink, and link it again")
        return user_id

    def create_code(self, key_id: str) -> str:
        """Return a new link code for `key_id`, and invalidate its previous code."""
        self._remove_expired_entries()
        self._pending_codes = {
            code: pending_code
            for code, pending_code in self._pending_codes.items()
            if pending_code.key_id != key_id
        }
        if len(self._pending_codes) >= self._limits.max_link_codes:
            raise CommandRejectedError("too many link codes are waiting; please try again soon")
        code = generate_code()
        self._pending_codes[code] = _PendingCode(key_id, self._clock())
        return code

    async def link_key(self, key_id: str, code: str, address: str) -> None:
        """Link `key_id` to the user who created `code`. The code is consumed only on success."""
        async with self._lock:
            pending_code = self._validate_code(code, key_id, address)
            user_id = self.resolve_user_id(pending_code.key_id)
            if user_id == self.resolve_user_id(key_id):
                raise CommandRejectedError(
                    "this key is that person already; use the code with another key"
                )
            await asyncio.to_thread(self._check_key_is_standalone, key_id)
            await asyncio.to_thread(self._save_link, key_id, user_id)
            self._pending_codes.pop(code, None)

    async def unlink_key(self, key_id: str) -> None:
        async with self._lock:
            if not (self._directory / key_id).exists():
                raise CommandRejectedError(
                    "this key is not linked; run unlink with the key that was added"
                )
            await asyncio.to_thread(self._save_link, key_id, key_id)

    def _check_key_is_standalone(self, key_id: str) -> None:
        """Reject `key_id` if it shares its user with another key, which a new link would undo."""
        advice = "to add a key, run link here and use that code with the new key"
        if (self._directory / key_id).exists():
            raise CommandRejectedError(f"this key is linked already; {advice}, or else run unlink")
        for path in self._directory.glob("*"):
            if _read_link(path) == key_id:
                raise CommandRejectedError(
                    f"other keys are linked to this one, and would become another person; {advice}"
                )

    def _validate_code(self, code: str, key_id: str, address: str) -> _PendingCode:
        """Look up `code`, and rate-limit failed attempts.

        Keys are free to generate, so attempts are also limited per `address` and server-wide.
        """
        self._remove_expired_entries()
        limits = self._limits
        key_attempts = [attempt for attempt in self._failed_attempts if attempt.key_id == key_id]
        address_attempts = [
            attempt for attempt in self._failed_attempts if attempt.address == address
        ]
        if (
            len(key_attempts) >= limits.max_wrong_codes_per_key
            or len(address_attempts) >= limits.max_wrong_codes_per_address
            or len(self._failed_attempts) >= limits.max_wrong_codes
        ):
            raise CommandRejectedError(
                "too many wrong codes were tried; please try again in ten minutes"
            )
        if code not in self._pending_codes:
            self._failed_attempts.append(_FailedAttempt(key_id, address, self._clock()))
            raise CommandRejectedError("that code is wrong, used or expired; get another with link")
        return self._pending_codes[code]

    def _remove_expired_entries(self) -> None:
        cutoff = self._clock() - self._limits.link_code_ttl_seconds
        self._pending_codes = {
            code: pending_code
            for code, pending_code in self._pending_codes.items()
            if pending_code.created_at > cutoff
        }
        self._failed_attempts = [
            attempt for attempt in self._failed_attempts if attempt.attempted_at > cutoff
        ]

    def _save_link(self, key_id: str, user_id: str) -> None:
        """Write the link atomically and durably, or delete it if `user_id` equals `key_id`."""
        path = self._directory / key_id
        if user_id == key_id:
            path.unlink()
        else:
            self._directory.mkdir(mode=0o700, exist_ok=True)
            if len(list(self._directory.iterdir())) >= self._limits.max_key_links:
                raise CommandRejectedError("this server has no room for more linked keys")
            temp_path = self._directory.with_suffix(".new")
            temp_path.write_text(f"{user_id}\n", "ascii")
            _fsync_path(temp_path)
            temp_path.replace(path)
        _fsync_path(self._directory)


def _read_link(path: Path) -> str:
    return path.read_text("ascii", "replace").strip()


def _fsync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
