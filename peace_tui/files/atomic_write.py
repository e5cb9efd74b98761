"""Atomic file writes that keep the previous contents as a numbered backup."""

import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

from peace_tui.errors import InputError, make_io_error

_CSV_BACKUP_NAME_PATTERN = re.compile(r".+\.backup-[0-9]+\.csv", re.IGNORECASE)


def find_backup_path(path: Path) -> Path:
    """Return the first unused backup path for `path`, such as `marks.backup-1.csv`."""
    for number in itertools.count(1):
        backup_path = path.with_name(f"{path.stem}.backup-{number}{path.suffix}")
        if not os.path.lexists(backup_path):
            break
    return backup_path


def is_csv_backup_name(file_name: str) -> bool:
    return bool(_CSV_BACKUP_NAME_PATTERN.fullmatch(file_name))


def is_same_file(path: str, other_path: str) -> bool:
    try:
        return Path(path).samefile(other_path)
    except OSError, ValueError:
        return False


def validate_output_path(path: str, input_paths: Iterable[str] = ()) -> None:
    """Raise InputError unless `path` may be written. Call this before any long-running work."""
    if path == "-" or _is_stream(path):
        return
    if any(is_same_file(path, input_path) for input_path in input_paths):
        raise InputError("the output path is one of the command's inputs; choose another", path)
    _validate_overwrite(path)
    probe_path = _make_temporary_path(Path(os.path.realpath(path)))
    try:
        probe_path.touch(exist_ok=False)
        probe_path.unlink()
    except OSError as error:
        raise make_io_error(path, error, "write") from None


@contextmanager
def open_atomic(path: str, encoding: str, on_backup: Callable[[Path], None]) -> Iterator[TextIO]:
    """Yield a temporary file that replaces `path` only if the block exits without an exception.

    If `path` had other contents, they are moved to a backup, whose path is passed to `on_backup`.
    """
    if _is_stream(path):
        with _open_text_file(Path(path), "a", encoding) as stream:
            yield stream
        return
    _validate_overwrite(path)
    target_path = Path(os.path.realpath(path))
    temporary_path = _make_temporary_path(target_path)
    try:
        with _open_text_file(temporary_path, "x", encoding) as file:
            is_replacing = target_path.exists()
            if is_replacing:
                shutil.copymode(target_path, temporary_path)
            yield file
            if is_replacing:
                file.flush()
                os.fsync(file.fileno())
        if is_replacing and _would_lose_contents(target_path, temporary_path):
            original_path = target_path if Path(path).is_symlink() else Path(path)
            backup_path = find_backup_path(original_path)
            target_path.rename(backup_path)
            on_backup(backup_path)
        temporary_path.replace(target_path)
    except OSError as error:
        if error.errno is None:  # raised by the caller's block, and unrelated to the file
            raise
        raise OSError(f"{path}: cannot write file: {error.strerror}") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _would_lose_contents(old_path: Path, new_path: Path) -> bool:
    return old_path.stat().st_size > 0 and not filecmp.cmp(old_path, new_path, shallow=False)


def _validate_overwrite(path: str) -> None:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists can raise
        return
    if Path(path).is_dir():
        raise InputError("expected a file, got a directory", path)
    if not os.access(path, os.W_OK):
        raise InputError("cannot write file: the file is read-only", path)


def _is_stream(path: str) -> bool:
    """Return whether `path` is a pipe, device or descriptor, which can only be appended to."""
    if path.startswith(("/dev/fd/", "/dev/std")):
        return True
    try:
        return Path(path).is_fifo() or Path(path).is_char_device()
    except OSError:
        return False


def _make_temporary_path(target_path: Path) -> Path:
    return target_path.parent / f".peace-{os.urandom(6).hex()}.tmp"


def _open_text_file(path: Path, mode: str, encoding: str) -> TextIO:
    file = path.open(mode, encoding=encoding, errors="backslashreplace", newline="")
    return cast(TextIO, file)
