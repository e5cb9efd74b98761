"""Run modes, autoplay speeds, batch limits and the timer that schedules automatic moves."""

from asyncio import TimerHandle, get_running_loop
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

TRICKS_PER_SECOND = (0.5, 1, 2, 4, 10, 25, 60)
# Long runs are played in batches, so that input and rendering are handled between them.
BATCH_BUDGET_SECONDS = 0.03
BATCH_DELAY_SECONDS = 0.001


class RunMode(StrEnum):
    """A way to play consecutive tricks without a key press for each."""

    AUTOPLAY = "autoplay"
    TO_WAR = "to-war"
    TO_END = "to-end"


class BatchLimits(NamedTuple):
    """A batch of tricks ends at `max_tricks` or `max_seconds`. The next waits `delay_seconds`."""

    max_tricks: int = 100_000
    max_seconds: float = BATCH_BUDGET_SECONDS
    delay_seconds: float = BATCH_DELAY_SECONDS


def clamp_speed(speed: int) -> int:
    """Return `speed` clamped to a valid index of `TRICKS_PER_SECOND`."""
    return max(0, min(speed, len(TRICKS_PER_SECOND) - 1))


def format_speed(speed: int) -> str:
    return f"{TRICKS_PER_SECOND[clamp_speed(speed)]}/s"


def get_seconds_per_trick(speed: int) -> float:
    return 1 / TRICKS_PER_SECOND[clamp_speed(speed)]


class CallbackTimer:
    """A one-shot timer on the event loop. Scheduling a callback cancels the pending one."""

    def __init__(self) -> None:
        self._handle: TimerHandle | None = None

    @property
    def is_scheduled(self) -> bool:
        return self._handle is not None

    def schedule(self, delay_seconds: float, callback: Callable[[], object]) -> None:
        def run_callback() -> None:
            self._handle = None
            callback()

        self.cancel()
        self._handle = get_running_loop().call_later(delay_seconds, run_callback)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
        self._handle = None
