"""Quoting and splitting of command lines for the local platform's shell (not for SSH commands)."""

import glob
import re
import shlex
import sys
from collections.abc import Iterable

_WINDOWS_SAFE_ARGUMENT_PATTERN = re.compile(r"[\w./\\:=+-]+")
# The C runtime's rules: backslashes are escapes only before a quote, where each pair is one.
_WINDOWS_ARGUMENT_PATTERN = re.compile(r'(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*+"|[^ \t"])++|(")')
_WINDOWS_QUOTE_PATTERN = re.compile(r'(\\*)\1(?:\\(")|")')


def quote_argument(argument: str) -> str:
    """Quote `argument` for a command line that the user will copy into a shell."""
    if sys.platform != "win32":
        return shlex.quote(argument)
    if _WINDOWS_SAFE_ARGUMENT_PATTERN.fullmatch(argument):
        return argument
    # subprocess.list2cmdline would leave & and ; unquoted, which cmd and PowerShell interpret.
    escaped_argument = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', r"\"")
    return f'"{escaped_argument}"'


def join_arguments(arguments: Iterable[str]) -> str:
    return " ".join(map(quote_argument, arguments))


def split_command(command: str) -> list[str]:
    """Split `command` into arguments without expansion. Raise ValueError on an unclosed quote."""
    if sys.platform != "win32":
        return shlex.split(command)
    matches = list(_WINDOWS_ARGUMENT_PATTERN.finditer(command))
    # Group 1 matches only a quote that is never closed.
    if any(match[1] for match in matches):
        raise ValueError("No closing quotation")
    return [_WINDOWS_QUOTE_PATTERN.sub(r"\1\2", match[0]) for match in matches]


def expand_wildcards(paths: Iterable[str]) -> list[str]:
    """Expand * and ? on Windows, where the shell does not. Keep a path that matches nothing."""
    if sys.platform != "win32":
        return list(paths)
    expanded_paths = []
    for path in paths:
        # Brackets are not wildcards on Windows, and are common in the names of downloaded files.
        pattern = path.replace("[", "[[]")
        matches = sorted(glob.glob(pattern))  # noqa: PTH207
        expanded_paths += matches or [path]
    return expanded_paths
