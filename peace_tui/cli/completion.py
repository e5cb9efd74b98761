"""A parser with every subcommand, used to generate shell completion and the man page."""

import argparse
from typing import Any

import shtab

from peace_tui.arguments import GAME_ALIASES, CommandParser
from peace_tui.cli import COMMANDS, DEFAULT_COMMAND, GAME_COMMANDS, load_command


def build_full_parser(include_game_aliases: bool = False) -> CommandParser:
    """Build a parser for all commands. This is slow, because it imports every command module."""
    parser = CommandParser("peace")
    load_command(parser, DEFAULT_COMMAND)
    subparsers = parser.add_subparsers(title="commands", prog="peace")
    for name in COMMANDS:
        subparser = subparsers.add_parser(name)
        load_command(subparser, name)
        if include_game_aliases and name in GAME_COMMANDS:
            subparser.add_argument("game", nargs="?", choices=list(GAME_ALIASES))
    if include_game_aliases:
        for alias, alias_arguments in GAME_ALIASES.items():
            subparser = subparsers.add_parser(alias)
            load_command(subparser, DEFAULT_COMMAND)
            subparser.description = f"the same as {' '.join(alias_arguments)}"
    return parser


def generate_completion_script(shell: str) -> str:
    """Return the completion script for `shell` ("bash" or "zsh")."""
    parser = build_full_parser(include_game_aliases=True)
    _enable_path_completion(parser)
    script = shtab.complete(parser, shell)
    # Unpatched, shtab's zsh script fails under `source` and completes only the first file argument.
    return script.replace("== eval ]]", "== (eval|file) ]]").replace('"(*):', '"*:')


def _enable_path_completion(parser: argparse.ArgumentParser) -> None:
    action: Any
    for action in parser._actions:  # noqa: SLF001 - argparse has no public way to list them
        if isinstance(action.choices, dict):
            for subparser in action.choices.values():
                _enable_path_completion(subparser)
        elif "FILE" in str(action.metavar):
            action.complete = shtab.FILE
        elif action.metavar == "DIRECTORY":
            action.complete = shtab.DIRECTORY
