"""Options, signal handling and progress reporting shared by `simulate` and `tournament`."""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from functools import partial

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from peace_tui.arguments import CommandParser, make_argument_type
from peace_tui.options import parse_int

MAX_GAME_COUNT = 10**12
_STOP_SIGNALS = [
    member for member in signal.Signals if member.name in ("SIGINT", "SIGTERM", "SIGHUP")
]


def add_jobs_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--jobs",
        type=make_argument_type(partial(parse_int, minimum=1, maximum=1024)),
        metavar="N",
        help="cores to use; results do not depend on it (default: all)",
    )


def parse_game_count(text: str) -> int:
    """Parse a game count, written as an integer or in scientific notation such as `1e6`."""
    # The digit counts are bounded, so that `Decimal` never gets a huge number.
    if re.fullmatch(r"[0-9]{1,13}(\.[0-9]{1,12})?[eE]\+?[0-9]{1,2}", text):
        number = Decimal(text)
        if 1 <= number <= MAX_GAME_COUNT and number == int(number):
            return int(number)
    return parse_int(text, minimum=1, maximum=MAX_GAME_COUNT)


class InterruptHandler:
    """Converts SIGINT, SIGTERM and SIGHUP to KeyboardInterrupt.

    `exit_status` is 128 plus the number of the first signal received, or 0 if there was none.
    """

    def __init__(self) -> None:
        self.exit_status = 0
        self._is_deferring = False

    @contextmanager
    def install(self) -> Iterator[None]:
        """Install the signal handlers for the block. The caller must catch KeyboardInterrupt."""
        with ExitStack() as stack:
            for signal_number in _STOP_SIGNALS:
                # Leave an ignored signal ignored, such as SIGHUP under nohup.
                if signal.getsignal(signal_number) is not signal.SIG_IGN:
                    previous_handler = signal.signal(signal_number, self._handle_signal)
                    stack.callback(signal.signal, signal_number, previous_handler)
            yield

    @contextmanager
    def defer_signals(self) -> Iterator[None]:
        """Delay KeyboardInterrupt until the block ends, so all outputs cover the same games."""
        self._is_deferring = True
        try:
            yield
        finally:
            self._is_deferring = False
        if self.exit_status:
            raise KeyboardInterrupt

    def _handle_signal(self, signal_number: int, _: object) -> None:
        # A closing terminal may send SIGHUP twice; the second must not interrupt the report.
        is_repeat = self.exit_status and signal_number != signal.SIGINT
        if not self.exit_status:
            self.exit_status = 128 + signal_number  # the shell's convention
        if not self._is_deferring and not is_repeat:
            raise KeyboardInterrupt


@contextmanager
def show_progress_bar(
    game_count: int, *, enabled: bool = True, should_estimate_time: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a progress bar on stderr by a number of games.

    The function does nothing unless `enabled` is true and stderr is a terminal. Unless
    `should_estimate_time` is true, the bar shows the elapsed time instead of the remaining time.
    """
    if not (enabled and sys.stderr.isatty()):
        yield lambda played_count: None
        return
    columns: list[str | ProgressColumn] = [BarColumn(), TaskProgressColumn(), "{task.description}"]
    if should_estimate_time:
        columns += [TimeRemainingColumn(), "left"]
    else:
        columns += [TimeElapsedColumn(), "elapsed"]
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = progress.add_task("starting", total=game_count)

    def advance_progress(played_count: int) -> None:
        games_per_second = progress.tasks[0].speed or 0
        decimal_digit_count = 1 if games_per_second < 10 else 0
        progress.update(
            task,
            advance=played_count,
            description=f"{games_per_second:,.{decimal_digit_count}f} games/s",
        )

    try:
        progress.start()
        yield advance_progress
    finally:
        with suppress(OSError):  # if the terminal has closed, the results must still be saved
            progress.stop()
