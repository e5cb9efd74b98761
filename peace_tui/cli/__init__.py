"""The entry point of the `peace` command.

Each subcommand is a module with `add_options` and `run_command` functions, imported on demand.
The module's docstring is the description in its `--help`.
"""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import cast

from peace_tui.arguments import GAME_ALIASES, CommandParser
from peace_tui.cli import output
from peace_tui.errors import (
    CommandError,
    InputError,
    escape_control_chars,
    find_closest_match,
    quote_truncated,
)

COMMANDS = {
    "text": "play in text mode, for screen readers, pipes and programs",
    "replay": "replay a game file, transcript or saved game",
    "check": "grade the transcripts of Peace and War programs",
    "history": "list saved games",
    "export": "print a saved game as a game file",
    "simulate": "simulate many games and report statistics",
    "tournament": "rank Duel bots and dealers",
    "serve": "host the game as an SSH server",
}
DEFAULT_COMMAND = "full_screen"
"""The module that runs when no command is named."""
GAME_COMMANDS = (DEFAULT_COMMAND, "text")
"""The commands that accept a game alias, as in `peace war` and `peace text war`."""
LAZY_IMPORT_COMMANDS = (DEFAULT_COMMAND, "text", "replay", "history", "export")
"""The commands whose time is mostly start-up, so all imports are lazy, including libraries'."""
INTERRUPTED_EXIT_STATUS = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv[1:]`) and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
    output.configure_encoding()
    with output.handle_broken_pipes():
        try:
            return _run_and_flush(list(arguments))
        except InputError as error:
            print_diagnostic(str(error))
            return 2
        except (CommandError, OSError) as error:
            print_diagnostic(str(error))
            return 1
        except KeyboardInterrupt:
            output.discard_buffered_output(sys.stdout)
            return INTERRUPTED_EXIT_STATUS


def print_diagnostic(message: str) -> None:
    with suppress(OSError):  # a failure of stderr cannot be reported
        print(f"peace: {escape_control_chars(message)}", file=sys.stderr)


@contextmanager
def suspend_gc() -> Iterator[None]:
    """Disable the GC around imports, which allocate many objects but no garbage, then freeze."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_command(parser: CommandParser, name: str) -> Callable[[argparse.Namespace], int]:
    """Import command `name`, add its options to `parser`, and return its `run_command`."""
    with suspend_gc():
        module = import_module(f"{__name__}.{name}")
    parser.description = module.__doc__
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    module.add_options(parser)
    return cast(Callable[[argparse.Namespace], int], module.run_command)


def _run_and_flush(arguments: list[str]) -> int:
    """Run the command and flush stdout. A failed flush at exit would print a traceback."""
    try:
        return _run_command(arguments)
    except KeyboardInterrupt:
        output.discard_buffered_output(sys.stdout)
        raise
    finally:
        sys.stdout.flush()


def _run_command(arguments: list[str]) -> int:
    name = DEFAULT_COMMAND
    program_name = "peace"
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        program_name = f"peace {name}"
    elif arguments and not (arguments[0].startswith("-") or arguments[0].lower() in GAME_ALIASES):
        suggestion = _suggest_command(arguments[0])
        raise InputError(
            f"unknown command {quote_truncated(arguments[0])}; try 'peace {suggestion}'"
        )
    if name in LAZY_IMPORT_COMMANDS:
        sys.set_lazy_imports("all")
    parser = CommandParser(program_name)
    run_command = load_command(parser, name)
    if name in GAME_COMMANDS:
        arguments = parser.expand_game_alias(arguments)
    if name != "text":
        # Run to completion even after a broken pipe, so that the exit status reports any failure.
        return run_command(parser.parse_args(arguments))
    with output.exit_on_broken_pipe():
        return run_command(parser.parse_args(arguments))
    return 0  # stdout was closed


def _suggest_command(unknown_name: str) -> str:
    if "." in unknown_name or os.sep in unknown_name:
        return "--deal FILE"
    return find_closest_match(unknown_name, [*COMMANDS, *GAME_ALIASES], cutoff=0.5) or "--help"
