"""Command output: tables, CSV, and handling of broken pipes (as in `peace ... | head`)."""

import errno
import io
import locale
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    contextmanager,
    nullcontext,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from functools import partial
from pathlib import Path
from typing import Any, TextIO, cast

lazy from rich.cells import cell_len

from peace_tui.errors import InputError, escape_control_chars
from peace_tui.files import atomic_write
lazy from peace_tui import cli


def format_table(rows: Sequence[Sequence[object]], align: str) -> list[str]:
    """Return unstyled, unwrapped lines. `align` has a `<` (left) or `>` (right) per column."""
    # Rich's Table takes five times as long as the rest of `peace history`.
    padded_columns = []
    for alignment, column in zip(align, zip(*rows, strict=True), strict=True):
        cells = [escape_control_chars(str(cell)) for cell in column]
        width = max(map(cell_len, cells))
        padded_columns.append([_pad_cell(cell, width, alignment) for cell in cells])
    return ["  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True)]


def _pad_cell(text: str, width: int, alignment: str) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if alignment == "<" else padding + text


def join_paragraphs(sections: list[list[str]]) -> str:
    """Join the lines of each non-empty section, with a blank line between sections."""
    paragraphs = ["\n".join(lines) for lines in sections if lines]
    return "\n\n".join(paragraphs)


def validate_output_options(options: Namespace) -> None:
    """Raise InputError if `--json` and `--csv` would both write to stdout."""
    if options.json and options.csv == "-":
        raise InputError("--json and '--csv -' both write to stdout; give --csv a file")


def open_csv(path: str, encoding: str = "utf-8-sig") -> AbstractContextManager[TextIO]:
    """Open `path` (stdout for `-`) with the same encoding and newlines on every platform.

    The default `encoding` writes a byte-order mark, without which Excel garbles names.
    """
    if path != "-":
        return atomic_write.open_atomic(path, encoding, partial(print_backup_notice, path))
    stdout = cast(io.TextIOWrapper, sys.stdout)
    stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    return nullcontext(sys.stdout)


def print_backup_notice(path: str, backup_path: Path) -> None:
    cli.print_diagnostic(f"{path}: previous contents moved to {backup_path}")


class _BrokenPipeExit(BaseException):
    """Exits an `exit_on_broken_pipe` block. Not an Exception, so error handlers do not catch it."""


class _PipeSafeStream:
    """A stream wrapper that discards output after a broken pipe, so the command can finish."""

    def __init__(self, stream: TextIO, has_reader: bool) -> None:
        self._stream = stream
        self._has_reader = has_reader
        self.should_exit_on_broken_pipe = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._call_stream(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._call_stream(self._stream.flush)

    def _call_stream(self, method: Callable[..., object], *arguments: str) -> None:
        try:
            method(*arguments)
        except OSError as error:
            _redirect_to_devnull(self._stream)
            self._has_reader = False
            if not is_broken_pipe(error):
                raise
        if self.should_exit_on_broken_pipe and not self._has_reader:
            raise _BrokenPipeExit


def is_broken_pipe(error: OSError) -> bool:
    """Return whether `error` is a broken pipe. On Windows that is EINVAL, as in `subprocess`."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return True
    return isinstance(error, BrokenPipeError)


def configure_encoding() -> None:
    """Encode stdout and stderr for the locale, and backslash-escape unencodable characters.

    Python's UTF-8 mode ignores the locale. PYTHONIOENCODING takes precedence, except on Windows,
    which always gets UTF-8 because its code pages lack the suit symbols.
    """
    encoding: str | None = "utf-8"
    if sys.platform != "win32":
        encoding = None if os.environ.get("PYTHONIOENCODING") else locale.getencoding()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def handle_broken_pipes() -> Iterator[None]:
    """Suppress errors from a broken or closed stdout or stderr, but not from a full disk."""
    # Fill any closed standard descriptor, or the next file opened would be assigned to it.
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= 2:  # stdin, stdout or stderr
        os.set_inheritable(descriptor, True)
        descriptor = os.open(os.devnull, os.O_RDWR)
    with (
        _force_blocking_mode(descriptor=1),
        _force_blocking_mode(descriptor=2),
        os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as devnull,
        redirect_stdout(_wrap_stream(sys.stdout, devnull)),
        redirect_stderr(_wrap_stream(sys.stderr, devnull)),
    ):
        yield


def _wrap_stream(stream: TextIO | None, devnull: TextIO) -> TextIO:
    if stream is None:
        return cast(TextIO, _PipeSafeStream(devnull, has_reader=False))
    return cast(TextIO, _PipeSafeStream(stream, has_reader=True))


@contextmanager
def _force_blocking_mode(descriptor: int) -> Iterator[None]:
    """Make `descriptor` blocking, since text streams lose data when a non-blocking one is full."""
    if sys.platform == "win32" or os.get_blocking(descriptor):
        yield
        return
    # The mode is shared with other processes, so it must be restored. Use a duplicate, because
    # `_redirect_to_devnull` may replace `descriptor`.
    duplicate_descriptor = os.dup(descriptor)
    os.set_blocking(duplicate_descriptor, True)
    try:
        yield
    finally:
        os.set_blocking(duplicate_descriptor, False)
        os.close(duplicate_descriptor)


@contextmanager
def exit_on_broken_pipe() -> Iterator[None]:
    """Exit the block silently when stdout has no reader, for output that could run for hours."""
    stdout = cast(_PipeSafeStream, sys.stdout)
    stdout.should_exit_on_broken_pipe = True
    try:
        with suppress(_BrokenPipeExit):
            yield
    finally:
        stdout.should_exit_on_broken_pipe = False


def discard_buffered_output(stream: TextIO) -> None:
    """Discard output buffered for a pipe, so that ctrl+c does not block on a stalled reader."""
    if not stream.seekable():
        _redirect_to_devnull(stream)


def _redirect_to_devnull(stream: TextIO) -> None:
    """Point `stream` at the null device, or its final flush would fail or block again."""
    devnull = os.open(os.devnull, os.O_WRONLY)
    os.dup2(devnull, stream.fileno())
    os.close(devnull)
