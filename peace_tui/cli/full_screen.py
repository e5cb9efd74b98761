"""The card games Peace, War and Duel, full screen.

With no options, open the mode played last. With only --mode, resume that
mode's game. Any other game option starts a new one. Press ? for the keys.
"""

import gc
import os
import sys
from argparse import SUPPRESS, Namespace
from dataclasses import replace
lazy from importlib.metadata import version

from peace_tui.arguments import GAME_ALIASES, CommandParser
from peace_tui.cli import COMMANDS, suspend_gc
from peace_tui.errors import CommandError, InputError
from peace_tui.play.game_requests import GameRequest, add_game_options, parse_local_game_request
from peace_tui.play.replay import Replay
from peace_tui.play.user_session import UserSession
from peace_tui.store.paths import get_error_log_path, get_history_path
from peace_tui.ui.environment import Environment, is_dumb_terminal, is_in_browser
lazy from peace_tui.cli.completion import generate_completion_script
lazy from peace_tui.ui.app import PeaceApp
lazy from peace_tui.ui.launch import launch_app

_BROWSER_GUEST_NOTICE = "You are a guest here, so your games are not kept."
_SERVER_REQUIRED_MESSAGE = (
    "tables need a server: one of you runs 'peace serve --host 0.0.0.0', "
    "and then both run 'ssh -t -p 2222 HOST duel --table NAME'"
)


def add_options(parser: CommandParser) -> None:
    parser.usage = f"peace [{'|'.join(GAME_ALIASES)}] [options]\n       peace COMMAND [options]"
    parser.epilog = "commands (each has its own --help):"
    for name, summary in COMMANDS.items():
        parser.epilog += f"\n  {name:12}{summary}"
    add_game_options(parser)
    add_terminal_options(parser)
    parser.add_argument("--table", nargs="?", const="", help=SUPPRESS)
    parser.add_argument("--version", action="store_true", help="show the version")
    parser.add_argument(
        "--completion",
        choices=("bash", "zsh"),
        metavar="bash|zsh",
        help="print a tab completion script",
    )


def run_command(options: Namespace) -> int:
    if options.version:
        print(f"peace {version('peace-tui')}")
        return 0
    if options.completion:
        print(generate_completion_script(options.completion))
        return 0
    if options.table is not None:
        raise InputError(_SERVER_REQUIRED_MESSAGE)
    request = parse_local_game_request(options)
    require_terminal(is_stdin_consumed=options.deal == "-")
    return run_tui(options, request)


def add_terminal_options(parser: CommandParser) -> None:
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    parser.add_argument("--mouse", action="store_true", help="enable the mouse over SSH")


def require_terminal(is_stdin_consumed: bool) -> None:
    """Raise InputError unless stdin and stdout are a terminal that can run the TUI.

    If `is_stdin_consumed`, a file was piped in, so stdin is first reopened from the terminal.
    """
    if os.environ.get("TEXTUAL_DRIVER"):
        return  # a custom driver, such as that of `textual serve`, works over pipes
    if is_stdin_consumed and os.isatty(1) and not os.isatty(0):
        _reopen_stdin_from_terminal()
    advice = "over SSH use 'ssh -t', or run 'peace text' for text mode"
    if is_dumb_terminal(os.environ.get("TERM", "")):
        raise InputError(f"this terminal cannot draw a screen; {advice}")
    if not (os.isatty(0) and os.isatty(1)):
        raise InputError(f"there is no terminal to play on; {advice}")


def _reopen_stdin_from_terminal() -> None:
    if sys.platform == "win32":
        terminal_fd = os.open("CONIN$", os.O_RDWR)
    else:
        terminal_fd = os.open(os.ttyname(1), os.O_RDWR | os.O_NOCTTY)
    os.dup2(terminal_fd, 0)
    os.close(terminal_fd)


def run_tui(
    options: Namespace, request: GameRequest | None = None, replay: Replay | None = None
) -> int:
    """Run the Textual app, opening `request` or `replay` if given, and return the exit status."""
    # Each frame allocates hundreds of short-lived lists, so collect less often.
    gc.set_threshold(5000, 2, 2)

    # Browser users are anonymous, so history is saved only if the host sets PEACE_HOME.
    is_guest = is_in_browser() and not os.environ.get("PEACE_HOME")
    history_path = None if is_guest else get_history_path()
    environment = Environment.from_local_terminal(
        force_ascii=options.ascii, force_mouse=options.mouse
    )
    if is_guest:
        environment = replace(environment, startup_notices=(_BROWSER_GUEST_NOTICE,))
    with suspend_gc():  # The app enables the GC after its first frame.
        crash = launch_app(
            lambda: PeaceApp(UserSession.start(history_path, request), environment, replay),
            get_error_log_path(),
        )
    if crash:
        details = (
            f"details are in {get_error_log_path()}"
            if crash.is_logged
            else "it could not be logged"
        )
        raise CommandError(f"an unexpected error ended the game; {details}")
    return 0
