"""An external program that plays one seat for one game: its protocol, pipes and timeouts."""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from enum import StrEnum
from io import BufferedReader
from queue import Empty, SimpleQueue
from subprocess import TimeoutExpired
from threading import Thread
from typing import IO, cast

from peace_tui.engine import Card, Deal, End, Led, Rules, Side, Trick, View
from peace_tui.engine.cards import format_cards
from peace_tui.engine.events import Event
from peace_tui.errors import quote_truncated
from peace_tui.files import hands, jsonlines
from peace_tui.tournament import processes

_EXIT_GRACE_SECONDS = 0.25
_MAX_RESPONSE_BYTES = 4096
_MAX_STDERR_BYTES = 32 * 2**20
_STDERR_CHUNK_BYTES = 2**16
_STDERR_TAIL_BYTES = 2000
_POLL_INTERVAL_SECONDS = 0.02
# Regardless of system load, a bot times out after this multiple of its time limit, which counts as
# at least one second.
_HARD_TIMEOUT_FACTOR = 30
# A bot is idle after this many consecutive polls without progress. Only Linux reports whether a
# process is waiting for a CPU, so other platforms allow more time for it to be scheduled.
_IDLE_THRESHOLD_POLL_COUNT = 4 if sys.platform == "linux" else 25


class ForfeitKind(StrEnum):
    CRASH = "crash"
    LATE = "late"
    ILLEGAL = "illegal"
    FLOOD = "flood"
    WITHDRAWN = "withdrawn"


class BotError(Exception):
    """A protocol violation or timeout, for which the bot forfeits the game."""

    def __init__(self, kind: ForfeitKind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class _CpuMonitor:
    """Tracks the CPU usage of a process and its descendants, from the first poll on."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._initial_cpu_seconds = 0.0
        self._latest_cpu_seconds = 0.0
        self._idle_poll_count = 0
        self.has_polled = False

    def poll(self) -> None:
        cpu_seconds, is_runnable = processes.measure_cpu_usage(self._pid)
        if not self.has_polled:
            self.has_polled = True
            self._initial_cpu_seconds = cpu_seconds
        elif is_runnable or cpu_seconds != self._latest_cpu_seconds:
            self._idle_poll_count = 0
        else:
            self._idle_poll_count += 1
        self._latest_cpu_seconds = cpu_seconds

    @property
    def is_idle(self) -> bool:
        return self._idle_poll_count >= _IDLE_THRESHOLD_POLL_COUNT

    @property
    def cpu_seconds(self) -> float:
        return self._latest_cpu_seconds - self._initial_cpu_seconds


class Bot:
    """A bot's subprocess for one game.

    Threads do the pipe I/O, because Windows cannot `select` on pipes, and a write blocks if the bot
    never reads.
    """

    def __init__(
        self, rules: Rules, seat: Side, move_timeout_seconds: float, startup_grace_seconds: float
    ) -> None:
        self._seat = seat
        self._move_timeout_seconds = move_timeout_seconds
        self._startup_grace_seconds = startup_grace_seconds
        self._pending_lines: list[str] = []
        # Only the rules are encoded. A dummy deal ensures that no hidden card can leak.
        self._queue_event(Deal.shuffled(rules, seed=0))
        self._start_error: OSError | None = None
        self._requests = SimpleQueue[tuple[str, bool]]()
        self._responses = SimpleQueue[bytes]()
        self._stderr_tail = b""
        self._stderr_byte_count = 0
        self._stderr_thread = Thread(target=self._read_stderr, daemon=True)

    def start(self, argv: Sequence[str], env: Mapping[str, str], stack: ExitStack) -> None:
        """Run `argv` until `stack` is closed. If it cannot start, `choose_card` raises."""
        try:
            self._process = processes.start_process(argv, env, stack)
        except OSError as error:
            self._start_error = error
            return
        stack.callback(self._flush_events, is_last=True)
        Thread(target=self._run_io_loop, daemon=True).start()
        self._stderr_thread.start()

    def on_event(self, event: Event) -> None:
        """Queue `event`, mirrored so that the bot is always the player.

        Face-down cards are omitted, because the same deal is played again from the other seat.
        """
        if isinstance(event, Led):
            return
        winner = None
        if event.winner:
            winner = Side.PLAYER if event.winner is self._seat else Side.DEALER
        if isinstance(event, Trick):
            cards = event.cards.order_from(self._seat)
            score = event.score.order_from(self._seat)
            self._queue_event(Trick(event.number, cards, winner, score, event.limbo))
        else:
            self._queue_event(End(winner, event.reason, event.tricks))
            self._flush_events(is_last=True)

    def choose_card(self, view: View) -> Card:
        """Send `view` and return the bot's card. Raise `BotError` if the bot forfeits."""
        if self._start_error:
            raise BotError(
                ForfeitKind.CRASH, f"could not be started ({self._start_error.strerror})"
            )
        self._queue_event(view)
        self._flush_events(is_last=False)
        line = self._wait_for_response(self._move_timeout_seconds + self._startup_grace_seconds)
        if self._stderr_byte_count > _MAX_STDERR_BYTES:
            raise BotError(
                ForfeitKind.FLOOD, f"wrote over {_MAX_STDERR_BYTES // 2**20} MB of error output"
            )
        if line is None:
            reason = f"gave no card in {self._move_timeout_seconds:g} s"
            if self._startup_grace_seconds:
                reason += f", with {self._startup_grace_seconds:g} more to start"
            raise BotError(ForfeitKind.LATE, reason)
        if not line:
            raise BotError(ForfeitKind.CRASH, f"{self._describe_exit()} before it gave a card")
        if len(line) >= _MAX_RESPONSE_BYTES:
            raise BotError(
                ForfeitKind.FLOOD, f"wrote a line of {_MAX_RESPONSE_BYTES:,} bytes or more"
            )
        self._startup_grace_seconds = 0
        response = line.decode("utf-8-sig", "replace").strip()
        card = hands.parse_card_in_hand(response, view.legal, allow_rank_only=False)
        if card:
            return card
        hand = format_cards(view.legal)
        reason = f"wrote {quote_truncated(response)}, which is not a card from its hand {hand}"
        raise BotError(ForfeitKind.ILLEGAL, reason)

    def wait_for_exit(self) -> None:
        """Give the bot a grace period after the game, in which it can save its state."""
        if not self._start_error:
            self._wait_for_response(_EXIT_GRACE_SECONDS)

    def get_stderr_tail(self) -> str:
        """Return the end of the bot's stderr. Call this after the process has been stopped."""
        if self._stderr_thread.is_alive():
            self._stderr_thread.join(timeout=1)  # A descendant may keep the pipe open.
        return self._stderr_tail.decode("utf-8", "replace").replace("\r\n", "\n").strip()

    def _wait_for_response(self, timeout_seconds: float) -> bytes | None:
        """Return the bot's next line, b"" at EOF, or None on timeout or excessive stderr output.

        Time spent waiting for a CPU is not charged to the bot. After `timeout_seconds`, it times
        out only if it has used that much CPU time, is idle, or has exceeded the hard timeout.
        """
        start_time = time.monotonic()
        monitor = _CpuMonitor(self._process.pid)
        while self._stderr_byte_count <= _MAX_STDERR_BYTES:
            with suppress(Empty):
                return self._responses.get(timeout=_POLL_INTERVAL_SECONDS)
            elapsed_seconds = time.monotonic() - start_time
            has_exited = self._process.poll() is not None
            # A poll scans the whole process table, so the first waits for a tenth of the timeout.
            needs_first_poll = not monitor.has_polled and elapsed_seconds > timeout_seconds / 10
            idle_detection_seconds = _IDLE_THRESHOLD_POLL_COUNT * _POLL_INTERVAL_SECONDS
            is_near_timeout = elapsed_seconds > timeout_seconds - idle_detection_seconds
            if not (needs_first_poll or is_near_timeout or has_exited):
                continue
            monitor.poll()
            if not self._responses.empty():
                continue
            if has_exited:
                if monitor.is_idle:  # a descendant still holds the pipe open
                    return b""
            elif elapsed_seconds > timeout_seconds:
                is_hard_timeout = elapsed_seconds > _HARD_TIMEOUT_FACTOR * max(timeout_seconds, 1)
                if monitor.is_idle or monitor.cpu_seconds > timeout_seconds or is_hard_timeout:
                    break
        return None

    def _describe_exit(self) -> str:
        try:
            status = self._process.wait(_EXIT_GRACE_SECONDS)
        except TimeoutExpired:
            return "closed its output"
        if status < 0:
            return f"was ended by signal {-status}"
        return f"exited with status {status}"

    def _queue_event(self, event: Deal | View | Trick | End) -> None:
        """Buffer `event` until the next request, which avoids waking the bot for each event."""
        self._pending_lines.append(jsonlines.encode_event_for_seat(event, None) + "\n")

    def _flush_events(self, is_last: bool) -> None:
        self._requests.put(("".join(self._pending_lines), is_last))
        self._pending_lines.clear()

    def _run_io_loop(self) -> None:
        """Write each request and read one response. Unrequested output stays in the pipe."""
        stdin = cast(IO[bytes], self._process.stdin)
        with cast(IO[bytes], self._process.stdout) as stdout:
            while True:
                lines, is_last = self._requests.get()
                with suppress(OSError):  # the bot has closed its stdin
                    stdin.write(lines.encode())
                    stdin.flush()
                if is_last:
                    break
                self._responses.put(stdout.readline(_MAX_RESPONSE_BYTES))
            with suppress(OSError):
                stdin.close()
            self._responses.put(stdout.read(_MAX_RESPONSE_BYTES))

    def _read_stderr(self) -> None:
        with cast(BufferedReader, self._process.stderr) as stderr:
            while self._stderr_byte_count <= _MAX_STDERR_BYTES:
                chunk = stderr.read1(_STDERR_CHUNK_BYTES)
                if not chunk:
                    break
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]
                self._stderr_byte_count += len(chunk)
