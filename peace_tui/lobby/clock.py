"""The chess clock of a shared game, which limits how long a player can stall."""

from collections.abc import Callable, Iterable
from math import ceil
from typing import NamedTuple

from peace_tui.engine import Pair, Side
from peace_tui.play.controller import LONG_WAIT_SECONDS

CLOCK_INCREMENT_SECONDS = 10


class TimingConfig(NamedTuple):
    get_time: Callable[[], float]
    away_seconds: float
    """Each side's initial clock time, and how long a seat stays reserved between games."""


class GameClock:
    """A two-sided clock with an increment. Its values change only when `update` runs."""

    def __init__(self, timing: TimingConfig, expired_sides: Iterable[Side] = ()) -> None:
        self.running_side: Side | None = None
        self.expired_sides = set(expired_sides)
        """The sides whose time has reached zero at any point in this game."""
        self._timing = timing
        self._remaining_seconds = dict.fromkeys(Side, timing.away_seconds)
        self._last_update_time = timing.get_time()
        self._wait_seconds = 0.0

    @property
    def remaining_seconds(self) -> Pair[int]:
        return Pair(
            ceil(self._remaining_seconds[Side.PLAYER]), ceil(self._remaining_seconds[Side.DEALER])
        )

    @property
    def is_overdue(self) -> bool:
        return self._wait_seconds >= LONG_WAIT_SECONDS

    def can_claim_win(self, side: Side) -> bool:
        return self._remaining_seconds[side.other] == 0 and side not in self.expired_sides

    def update(self, side: Side | None) -> None:
        """Charge the elapsed time to the running side, then switch to `side` (None to stop)."""
        now = self._timing.get_time()
        elapsed_seconds = now - self._last_update_time
        self._last_update_time = now
        if self.running_side:
            self._wait_seconds += elapsed_seconds
            self._remaining_seconds[self.running_side] = max(
                0, self._remaining_seconds[self.running_side] - elapsed_seconds
            )
            if self._remaining_seconds[self.running_side] == 0:
                self.expired_sides.add(self.running_side)
        if side is not self.running_side:
            self.running_side = side
            self._wait_seconds = 0

    def add_increment(self, sides: Iterable[Side]) -> None:
        """Stop the clock and add CLOCK_INCREMENT_SECONDS for `sides`, up to the initial time."""
        self.update(None)
        for side in sides:
            self._remaining_seconds[side] = min(
                self._remaining_seconds[side] + CLOCK_INCREMENT_SECONDS, self._timing.away_seconds
            )
