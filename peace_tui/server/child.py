"""Entry points of the child processes: a visitor's game, and the search for a daily deal."""

import fcntl
import os
import signal
import socket
import sys
import termios
import traceback
from contextlib import closing
from datetime import date
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from peace_tui.engine.daily import find_daily_deal
from peace_tui.errors import CommandError, InputError
from peace_tui.play.user_session import UserSession
from peace_tui.server.ssh_command import TextCommand, TuiCommand
from peace_tui.text.text_game import run_text_games

# The front end imports this module too, and does not need Textual.
lazy from peace_tui.lobby.client import LobbyClient
lazy from peace_tui.ui.hosted_app import HostedApp
lazy from peace_tui.ui.launch import launch_app

EXIT_CRASHED = 70  # EX_SOFTWARE in sysexits.h
EXIT_INTERRUPTED = 128 + signal.SIGINT
_NICE_INCREMENT = 5


class StdioHandles(NamedTuple):
    """A process's standard streams. `Connection` serves only to pass a file descriptor."""

    stdin: Connection
    stdout: Connection
    stderr: Connection


class TuiJob(NamedTuple):
    """The arguments of a child that runs the full-screen game."""

    command: TuiCommand
    history_path: Path | None
    quota_bytes: int
    error_log_path: Path
    lobby_socket: socket.socket
    initial_messages: bytes


class TextJob(NamedTuple):
    """The arguments of a child that runs the text game."""

    command: TextCommand
    history_path: Path | None
    quota_bytes: int
    notices: list[str]


def run_job(job: TuiJob | TextJob, stdio: StdioHandles) -> None:
    """Run `job` on `stdio`, and exit with its status.

    File descriptor 2 remains the server's stderr, so that no traceback reaches a visitor.
    """
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The fork server ignores SIGHUP.
    os.dup2(stdio.stdin.fileno(), 0)
    os.dup2(stdio.stdout.fileno(), 1)
    if os.isatty(0):
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)  # Make stdin the controlling terminal.
    os.umask(0o077)  # Only the owner can access new files.
    # Give priority to the front end, which relays for every visitor. This has no effect where
    # Linux schedules by session (autogroup).
    os.nice(_NICE_INCREMENT)
    if isinstance(job, TuiJob):
        sys.exit(_run_tui_job(job))
    sys.exit(_run_text_job(job, stdio.stderr.fileno()))


def _run_tui_job(job: TuiJob) -> int:
    def make_app() -> HostedApp:
        lobby_client = LobbyClient(job.lobby_socket, job.initial_messages)
        session = UserSession.start(
            job.history_path,
            job.command.request,
            job.quota_bytes,
            on_game_end=lobby_client.submit_daily_attempt,
        )
        return HostedApp(session, job.command.environment, lobby_client)

    return EXIT_CRASHED if launch_app(make_app, job.error_log_path) else 0


def _run_text_job(job: TextJob, stderr_fd: int) -> int:
    """Run the text game, and return the exit status that `peace text` would."""

    def print_diagnostic(message: str) -> None:
        sys.stdout.flush()
        os.write(stderr_fd, f"{message}\n".encode())

    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Exit silently if the server has died.
    command = job.command
    try:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, signal.default_int_handler)
        for notice in job.notices:
            print_diagnostic(notice)
        with closing(UserSession(job.history_path, job.quota_bytes)) as session:
            run_text_games(
                command.request, command.options, session, print_diagnostic, command.command_prefix
            )
    except (InputError, CommandError) as error:
        print_diagnostic(f"Sorry, {error}.")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Exception:  # noqa: BLE001 - the visitor gets only a generic error message
        traceback.print_exc()
        return EXIT_CRASHED
    return 0


def run_daily_search(day: date, result_pipe: Connection) -> None:
    """Find the daily deal for `day` at low priority, and send it on `result_pipe`."""
    os.nice(_NICE_INCREMENT)
    result_pipe.send(find_daily_deal(day))
