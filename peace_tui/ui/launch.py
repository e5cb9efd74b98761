"""Runs the app, and logs an unexpected error instead of printing it to the terminal."""

import os
import select
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from peace_tui.ui.app import PeaceApp
from peace_tui.ui.private_apis import get_app_exception

MAX_LOG_BYTES = 2**20
_WRITE_TIMEOUT_SECONDS = 0.3


class CrashReport(NamedTuple):
    is_logged: bool


def launch_app(create_app: Callable[[], PeaceApp], log_path: Path) -> CrashReport | None:
    """Run the app. Return None on a clean exit, or a `CrashReport` after an error."""
    try:
        app = create_app()
        app.error_console = Console(quiet=True)
        with closing(app.session):
            app.run(mouse=app.environment.is_mouse_enabled)
        error = get_app_exception(app)
        if error:
            raise error
        _print_exit_message(app.exit_message)
    except Exception:  # noqa: BLE001 - any error is logged
        return CrashReport(is_logged=_append_to_log(log_path, traceback.format_exc()))
    return None


def _print_exit_message(message: str) -> None:
    """Print `message`, unless stdout is closed or the write would block."""
    with suppress(OSError):
        if message and sys.platform == "win32":
            print(message, flush=True)  # the console would decode raw bytes with its code page
        elif message and select.select([], [1], [], _WRITE_TIMEOUT_SECONDS)[1]:
            os.write(1, f"{message}\n".encode())


def _append_to_log(log_path: Path, traceback_text: str) -> bool:
    """Append a timestamped entry to `log_path`. Return False if the write failed."""
    try:
        log_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if log_path.exists() and log_path.stat().st_size > MAX_LOG_BYTES:
            log_path.replace(log_path.with_suffix(".old"))
        with log_path.open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{traceback_text}\n")
    except OSError:
        return False
    return True
