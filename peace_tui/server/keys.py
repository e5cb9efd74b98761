"""The server's host key, and the authorized keys of its visitors."""

import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import asyncssh

from peace_tui.errors import InputError, WarningCallback, quote_truncated
from peace_tui.files.source import MAX_FILE_BYTES, SourceFile, read_bytes

_QUOTED_VALUE_PATTERN = re.compile(r'"(?:\\"|[^"])*"')
_ENFORCED_OPTIONS = {"expiry-time", "from", "no-touch-required", "touch-required"}
# These options govern shells, commands and forwarding, none of which this server offers.
_IGNORED_OPTIONS = {
    "agent-forwarding",
    "command",
    "environment",
    "permitlisten",
    "permitopen",
    "port-forwarding",
    "pty",
    "restrict",
    "tunnel",
    "user-rc",
    "x11-forwarding",
}


class ObservedAuthorizedKeys(asyncssh.SSHAuthorizedKeys):
    """A proxy for `keys` that calls `on_offer` with each key that a client offers.

    asyncssh enforces a key's options only if it finds the key in its own list, and in that case it
    does not report which key was used.
    """

    def __init__(
        self, keys: asyncssh.SSHAuthorizedKeys, on_offer: Callable[[asyncssh.SSHKey], object]
    ) -> None:
        super().__init__()
        self._keys = keys
        self._on_offer = on_offer

    def validate(self, key: asyncssh.SSHKey, *args: Any, **kwargs: Any) -> Any:
        """Return the enforced options of `key`, or None if `key` is not authorized.

        asyncssh applies every option that is returned, such as `no-pty` and `command`.
        """
        self._on_offer(key)
        options = self._keys.validate(key, *args, **kwargs)
        if options is None:
            return None
        return {name: value for name, value in options.items() if name in _ENFORCED_OPTIONS}


def read_authorized_keys(path: Path, on_warning: WarningCallback) -> asyncssh.SSHAuthorizedKeys:
    """Read `path` at startup. Raises InputError if it contains no valid key."""
    source = SourceFile.read(str(path))
    lines = _select_valid_lines(source, on_warning)
    if not lines:
        raise source.make_error("no public key found; expected one key per line")
    return asyncssh.SSHAuthorizedKeys("\n".join(lines))


def reload_authorized_keys(path: Path, on_warning: WarningCallback) -> asyncssh.SSHAuthorizedKeys:
    """Read `path` again. It may be empty, since the last key can be revoked too.

    Raises InputError if `path` is unreadable, or has entries but no valid key.
    """
    # Reading a pipe would block the server, or return no data.
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file can raise
        raise InputError("the file is missing, or is not a regular file", str(path))
    data = read_bytes(str(path), MAX_FILE_BYTES)
    lines = []
    if data.strip():
        lines = _select_valid_lines(SourceFile.decode(str(path), data), on_warning)
    return asyncssh.SSHAuthorizedKeys("\n".join(lines))


def _select_valid_lines(source: SourceFile, on_warning: WarningCallback) -> list[str]:
    """Return the valid lines of `source`. Like sshd, skip each invalid line with a warning.

    asyncssh alone would skip such a line silently.
    """
    valid_lines = []
    warnings = []
    for line_number, raw_line in source.iter_lines():
        line = raw_line.encode("ascii", "replace").decode()  # asyncssh rejects non-ASCII comments.
        if line.startswith("#"):
            continue
        option_names = _parse_option_names(line)
        if "cert-authority" in option_names:
            raise source.make_error(
                "cert-authority is not supported; list each visitor's key", line_number
            )
        error_message = _find_line_error(line, option_names)
        if error_message:
            error = source.make_error(f"{error_message}, so this line is ignored", line_number)
            warnings.append(str(error))
        else:
            valid_lines.append(line)
    if warnings and not valid_lines:
        raise source.make_error(f"no public key in the file is valid ({warnings[0]})")
    for warning in warnings:
        on_warning(warning)
    return valid_lines


def _parse_option_names(line: str) -> list[str]:
    if _is_public_key(line):
        return []
    options = _QUOTED_VALUE_PATTERN.sub("", line).split(" ")[0]
    return [option.partition("=")[0].lower() for option in options.split(",")]


def _find_line_error(line: str, option_names: list[str]) -> str | None:
    """Return why `line` is invalid, or None if it is valid."""
    _, _, key_text = _QUOTED_VALUE_PATTERN.sub("", line).partition(" ")
    if option_names and not _is_public_key(key_text):
        return "the public key is missing or incomplete"
    for name in option_names:
        if name not in _ENFORCED_OPTIONS and name.removeprefix("no-") not in _IGNORED_OPTIONS:
            return f"the option {quote_truncated(name)} is not supported"
    try:
        asyncssh.import_authorized_keys(line)
    except ValueError as error:
        return f"the key's options are invalid ({error})"
    return None


def _is_public_key(text: str) -> bool:
    try:
        asyncssh.import_public_key(text)
    except asyncssh.KeyImportError:
        return False
    return True


def load_host_key(path: Path) -> asyncssh.SSHKey:
    """Read the host key from `path`, generating it first if the file does not exist."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A hard link is atomic, and never overwrites a key that another server has just created.
        with tempfile.NamedTemporaryFile(dir=path.parent) as temp_file, suppress(FileExistsError):
            temp_file.write(asyncssh.generate_private_key("ssh-ed25519").export_private_key())
            temp_file.flush()
            os.fsync(temp_file.fileno())
            os.link(temp_file.name, path)
    if path.stat().st_mode & 0o077:
        path.chmod(0o600)
    return asyncssh.read_private_key(path)


def compute_key_id(public_key: bytes) -> str:
    """Return the key's ID. It is a hash, so no visitor-controlled text reaches a file path."""
    return sha256(public_key).hexdigest()
