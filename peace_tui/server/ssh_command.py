"""The parser of a visitor's ssh command, `TERM` and environment, all of which are untrusted."""

import re
from argparse import ArgumentError, Namespace
from collections.abc import Mapping
from functools import cache
from itertools import batched
from typing import NamedTuple

from peace_tui.arguments import (
    GAME_ALIASES,
    CommandParser,
    get_explicit_options,
    make_argument_type,
)
from peace_tui.errors import InputError, quote_truncated
from peace_tui.lobby.lobby import validate_fair_deal
from peace_tui.lobby.names import CODE_ALPHABET, CODE_LENGTH, normalize_table_name
from peace_tui.lobby.protocol import JoinTable
from peace_tui.options import GameOptions, make_rules
from peace_tui.play.game_requests import GameRequest, add_preset_game_options, parse_game_request
from peace_tui.text.text_game import add_text_options
from peace_tui.ui.environment import (
    Environment,
    detect_color_depth,
    has_non_utf8_locale,
    is_animation_allowed,
    is_dumb_terminal,
)

_MAX_COMMAND_LENGTH = 300


class TuiCommand(NamedTuple):
    """A command that opens the full-screen game."""

    request: GameRequest | None
    environment: Environment
    join_table: JoinTable | None = None
    seat_code: str | None = None


class TextCommand(NamedTuple):
    """`text`: a command that runs the text game."""

    request: GameRequest | None
    options: Namespace
    command_prefix: str
    """The prefix of printed commands that start another text game on this server."""


class LinkCommand(NamedTuple):
    """`link [CODE]`: a command that creates or redeems a key-link code."""

    code: str | None
    """None requests a new code."""


class UnlinkCommand:
    """`unlink`: a command that removes the link of the visitor's key."""


SshCommand = TuiCommand | TextCommand | LinkCommand | UnlinkCommand


def format_usage(ssh_arguments: str) -> str:
    """Return the usage text. `ssh_arguments` locates the server, such as `-p 2222 example.org`."""
    argparse_usage = _get_tui_parser().format_usage()
    options = re.findall(r"--[a-z]+(?: \[[A-Z]+\]| [^-\s\]][^\s\]]*)?", argparse_usage)
    games = f"[{'|'.join(GAME_ALIASES)}]"
    # `games` replaces the first option, --mode.
    usage_items = [games, *(f"[{option}]" for option in options[1:])]
    lines = [f"Usage: ssh -t {ssh_arguments}"]
    lines += ["    " + " ".join(row) for row in batched(usage_items, 3, strict=False)]
    lines.append(f"In text mode: ssh {ssh_arguments} text")
    lines.append(f"    {games} [the game's options] [--json] [--review]")
    lines.append(f"For a second key: ssh {ssh_arguments} link [CODE], or unlink")
    return "\n".join(lines)


def parse_ssh_command(
    command_line: str, terminal_type: str | None, environ: Mapping[str, str], ssh_arguments: str
) -> SshCommand:
    """Parse `command_line`. `terminal_type` is None if the client requested no terminal.

    Raises InputError for anything that the usage text does not list.
    """
    if len(command_line) > _MAX_COMMAND_LENGTH:
        raise InputError(
            f"the command has {len(command_line)} characters; "
            f"expected at most {_MAX_COMMAND_LENGTH}"
        )
    match command_line.split():
        case ["text", *arguments]:
            options = _parse_options(_get_text_parser(), arguments)
            return TextCommand(parse_game_request(options), options, f"ssh {ssh_arguments} text")
        case ["link"]:
            return LinkCommand(None)
        case ["link", code]:
            return LinkCommand(code.lower())
        case ["unlink"]:
            return UnlinkCommand()
        case ["link", *arguments]:
            raise InputError(f"link takes at most one code, but got {len(arguments)} arguments")
        case ["unlink", *arguments]:
            raise InputError(f"unlink takes no arguments, but got {len(arguments)}")
        case arguments:
            options = _parse_options(_get_tui_parser(), arguments)
            return _build_tui_command(options, terminal_type, environ, ssh_arguments)


def _parse_options(parser: CommandParser, arguments: list[str]) -> Namespace:
    arguments = parser.expand_game_alias(arguments)
    try:
        options, unknown_arguments = parser.parse_known_args(arguments)
    except ArgumentError as error:
        raise InputError(str(error)) from None
    if unknown_arguments:
        raise InputError(
            f"unrecognized argument {quote_truncated(unknown_arguments[0])}; "
            "expected only a game and its options"
        )
    return options


def _build_tui_command(
    options: Namespace, terminal_type: str | None, environ: Mapping[str, str], ssh_arguments: str
) -> TuiCommand:
    text_mode_hint = f"for text mode, run 'ssh {ssh_arguments} text'"
    if terminal_type is None:
        raise InputError(f"the game needs a terminal: use ssh -t, or {text_mode_hint}")
    if is_dumb_terminal(terminal_type):
        raise InputError(
            f"TERM={quote_truncated(terminal_type)} cannot draw a screen; {text_mode_hint}"
        )
    environment = Environment(
        detect_color_depth({**environ, "TERM": terminal_type}),
        is_ascii_only=options.ascii or has_non_utf8_locale(environ),
        is_mouse_enabled=options.mouse,
        is_remote=True,
        is_animation_enabled=is_animation_allowed(environ),
        is_hosted=True,
        command_prefix=f"ssh -t {ssh_arguments}",
    )
    request = parse_game_request(options)
    if options.table is None:
        return TuiCommand(request, environment, seat_code=options.seat)
    join_table = _build_join_table(options.table, get_explicit_options(options))
    return TuiCommand(None, environment, join_table, options.seat)


def _parse_seat_code(text: str) -> str:
    if not re.fullmatch(f"[{CODE_ALPHABET}]{{{CODE_LENGTH}}}", text.lower()):
        raise ValueError(
            f"{quote_truncated(text)} is not a seat's code; "
            f"expected the {CODE_LENGTH} letters and digits that the table showed"
        )
    return text.lower()


def _build_join_table(table_name: str, options: GameOptions) -> JoinTable:
    rules = make_rules(options)
    seed = options.get("seed")
    try:
        validate_fair_deal(rules, seed)
    except ValueError as error:
        raise InputError(str(error)) from None
    return JoinTable(table_name, rules, seed)


@cache
def _get_tui_parser() -> CommandParser:
    parser = _build_game_parser()
    parser.add_argument("--seat", type=make_argument_type(_parse_seat_code), metavar="CODE")
    parser.add_argument("--table", type=make_argument_type(normalize_table_name), metavar="NAME")
    parser.add_argument("--ascii", action="store_true")
    parser.add_argument("--mouse", action="store_true")
    return parser


@cache
def _get_text_parser() -> CommandParser:
    parser = _build_game_parser()
    add_text_options(parser)
    return parser


def _build_game_parser() -> CommandParser:
    """Build a parser of game options. No option may take a path, which would be on the host."""
    # By default, argparse would color the usage text to suit the host's terminal.
    parser = CommandParser("ssh", add_help=False, exit_on_error=False, color=False)
    parser.add_rule_options()
    add_preset_game_options(parser)
    return parser
