"""User-facing exceptions, and helpers that escape untrusted text for output."""

import os
from collections.abc import Callable, Iterable
from difflib import get_close_matches

_MAX_QUOTED_LENGTH = 40
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")

WarningCallback = Callable[[str], object]
"""Receives the message of a non-fatal warning."""


class InputError(Exception):
    """Invalid usage or input. Control characters in the message are escaped."""

    def __init__(
        self, message: str, file_name: str | None = None, line_number: int | None = None
    ) -> None:
        if file_name is not None:
            location = file_name if line_number is None else f"{file_name}, line {line_number}"
            message = f"{location}: {message}"
        super().__init__(escape_control_chars(message))


class CommandError(Exception):
    """A runtime failure that was not caused by the user's input."""


def make_io_error(path: str, error: OSError, action: str) -> InputError:
    """Return an InputError for a failed `action` ("read" or "write") on `path`.

    A directory is detected explicitly, because Windows reports one as "Permission denied".
    """
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise
        return InputError("expected a file, got a directory", path)
    return InputError(f"cannot {action} file: {error.strerror}", path)


def escape_control_chars(text: str) -> str:
    """Backslash-escape unprintable characters, so that `text` is safe for a terminal or a log."""
    # The slice removes the quotes that `ascii` adds.
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def escape_csv_formula(text: str) -> str:
    """Escape a CSV cell so that a spreadsheet cannot evaluate it as a formula."""
    text = escape_control_chars(text)
    if text.lstrip().startswith(_FORMULA_PREFIXES):
        return f"'{text}"
    return text


def quote_truncated(text: str, max_length: int = _MAX_QUOTED_LENGTH) -> str:
    """Return `text` truncated to `max_length`, escaped and enclosed in single quotes."""
    if len(text) > max_length:
        text = text[:max_length] + "..."
    return f"'{escape_control_chars(text)}'"


def find_closest_match(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    """Return the choice most similar to `word`, or None if no similarity reaches `cutoff`."""
    matches = get_close_matches(word[:_MAX_QUOTED_LENGTH], list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None
