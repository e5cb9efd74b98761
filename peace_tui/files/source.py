"""Reading of input files as numbered, normalized lines, and of lines from stdin."""

import re
import select
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import webencodings

from peace_tui.errors import InputError, make_io_error, quote_truncated

MAX_FILE_BYTES = 10 * 2**20
_INVISIBLE_CHARS = "\ufeff\u200b\u200e\u200f\u2060\ufe0e\ufe0f\x1a"
# U+FFFD results from decoding a Windows-1252 apostrophe or no-break space as UTF-8.
_NORMALIZATION_TABLE = str.maketrans("‘’ʼ´`“”：\ufffd", "'''''\"\": ", _INVISIBLE_CHARS)
# Terminal escape sequences, including forms in which ESC is spelled out, such as `^[`.
_ESCAPE_SEQUENCE_PATTERN = re.compile(
    r"(?:\x1b|←|\\033|\\x1b|\\u001b|\^\[)\[[0-9;:?]{0,80}[A-Za-z]"
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B"
)
_LINE_PATTERN = re.compile("^.*", re.MULTILINE)
_MAX_QUOTE_SEARCH_LENGTH = 10_000
_MAX_STDIN_LINE_BYTES = 4096


@dataclass(frozen=True)
class SourceFile:
    """The decoded text of an input file, with helpers for errors that cite its lines."""

    name: str
    raw_text: str
    """The original text, with newlines normalized and escape sequences removed."""
    is_truncated: bool = False
    """Whether the file exceeds `MAX_FILE_BYTES`."""

    @classmethod
    def read(cls, path: str) -> SourceFile:
        """Read a file, or standard input for `-`."""
        return cls.decode(_get_display_name(path), read_bytes(path, MAX_FILE_BYTES))

    @classmethod
    def decode(cls, name: str, data: bytes, *, allow_truncation: bool = False) -> SourceFile:
        """Decode `data` according to its byte-order mark, or else as UTF-8.

        Raises InputError if it is binary, empty, or too large without `allow_truncation`.
        """
        is_truncated = len(data) > MAX_FILE_BYTES
        if is_truncated and not allow_truncation:
            raise InputError("the file is over 10 MB, the limit for a game or transcript", name)
        text, _ = webencodings.decode(data[:MAX_FILE_BYTES], "utf-8")
        if "\0" in text:
            raise InputError("this is a binary file; save it as plain text", name)
        if "[" in text:
            text = _ESCAPE_SEQUENCE_PATTERN.sub("", text)
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        if is_truncated and text.rfind("\n") > 0:
            text = text.rpartition("\n")[0]  # a partial line might parse as a different card
        source = cls(name, text, is_truncated)
        if not source.normalized_text.strip():
            raise source.make_error("the file is empty")
        return source

    @cached_property
    def normalized_text(self) -> str:
        """The text with ASCII quotation marks and without invisible characters."""
        # `str.translate` takes seconds on a large file that is not all ASCII.
        text = self.raw_text
        for code_point in _NORMALIZATION_TABLE:
            char = chr(code_point)
            text = text.replace(char, char.translate(_NORMALIZATION_TABLE))
        return text

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the 1-based number and text of each non-blank line, with whitespace collapsed."""
        for line_number, line in enumerate(_LINE_PATTERN.finditer(self.normalized_text), 1):
            words = line[0].split()
            if words:
                yield line_number, " ".join(words)

    def get_line(self, line_number: int) -> str:
        """Return the original text of a line, stripped, without splitting the whole file."""
        match = re.match(rf"(?:.*\n){{{line_number - 1}}}+(.*)", self.raw_text)
        if not match:
            raise IndexError(f"{self.name} has no line {line_number}")
        return match[1].strip()

    def quote(self, line_number: int, part: str | None = None) -> str:
        """Quote the original text of a line, or of `part`, a substring of its normalized text."""
        raw_line = self.get_line(line_number)
        if part is None:
            return quote_truncated(raw_line)
        normalized_line, raw_offsets = _normalize_line(raw_line[:_MAX_QUOTE_SEARCH_LENGTH])
        if not part or part not in normalized_line:
            return quote_truncated(part)
        start = normalized_line.index(part)
        first_offset = raw_offsets[start]
        last_offset = raw_offsets[start + len(part) - 1]
        return quote_truncated(raw_line[first_offset : last_offset + 1])

    def make_error(self, message: str, line_number: int | None = None) -> InputError:
        return InputError(message, self.name, line_number)


def _normalize_line(raw_line: str) -> tuple[str, list[int]]:
    """Return `raw_line` normalized as by `iter_lines`, and each character's offset in it."""
    normalized_line = ""
    raw_offsets = []
    for raw_offset, raw_char in enumerate(raw_line):
        char = re.sub(r"\s", " ", raw_char.translate(_NORMALIZATION_TABLE))
        is_extra_space = char == " " and normalized_line.endswith(" ")
        if char and not is_extra_space:
            normalized_line += char
            raw_offsets.append(raw_offset)
    return normalized_line, raw_offsets


def _get_display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str, limit: int) -> bytes:
    """Read `path` (stdin for `-`) until end of file, or until more than `limit` bytes are read."""
    data = bytearray()
    is_stdin = path == "-"
    try:
        with open(0 if is_stdin else path, "rb", buffering=0, closefd=not is_stdin) as file:
            while len(data) <= limit:
                chunk = _read_blocking(file, 2**16)
                if not chunk:
                    break
                data += chunk
    except OSError as error:
        raise make_io_error(_get_display_name(path), error, "read") from None
    return bytes(data)


def read_stdin_line() -> str | None:
    """Return the next line of stdin, stripped, or None at end of input."""
    line = b""
    # `readline` cannot distinguish end of input from non-blocking input that has no data yet.
    while sys.stdin:
        byte = _read_blocking(sys.stdin.buffer, max_bytes=1)
        line += byte
        if byte in (b"", b"\n") or len(line) == _MAX_STDIN_LINE_BYTES:
            break
    if not line:
        return None
    return line.decode("utf-8-sig", "replace").strip()


def _read_blocking(file: IO[bytes], max_bytes: int) -> bytes:
    """Read up to `max_bytes`, waiting for data even if `file` was inherited as non-blocking."""
    while True:
        data = file.read(max_bytes)
        if data is not None:
            return data
        select.select([file], [], [])
