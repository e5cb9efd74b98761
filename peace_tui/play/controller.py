"""The game screen's interface to a game, whether it is local or at a shared table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from peace_tui.engine import Card, Pair, Side, View
from peace_tui.engine.events import Event
from peace_tui.engine.timeline import Timeline
from peace_tui.formatting.phrases import DEFAULT_NAMES, PlayerNames
from peace_tui.play.replay import Replay
from peace_tui.play.scheduling import RunMode
from peace_tui.store.models import TargetScore
lazy from peace_tui.engine.puzzles import Puzzle

EMPTY_TABLE_TTL_HOURS = 24
"""How long a shared table is kept while nobody is connected to it."""
LONG_WAIT_SECONDS = 20
"""How long a player can keep the opponent waiting before their clock is shown."""
LOW_CLOCK_SECONDS = 60
"""The remaining time at or below which a running clock is always shown."""
MAX_SHARED_SPEED = 4
"""The speed index of ten tricks a second. Each trick is saved and then sent to every client."""


@dataclass(frozen=True, kw_only=True)
class SharedStatus:
    """The state of a shared table, apart from its cards. Pairs are indexed by current seat."""

    table_name: str
    is_seated: Pair[bool]
    """No card can be played until both players are seated."""
    is_away: Pair[bool]
    """Whether each seat is reserved for an absent player. An absent inviter is not seated."""
    has_left: Pair[bool]
    is_ready: Pair[bool]
    """Whether each player has requested the next trick, in a game without choices."""
    requested_run_modes: Pair[RunMode | None]
    has_offered_rematch: Pair[bool]
    win_counts: Pair[int]
    speed: int
    """The autoplay speed, which both seats share."""
    spectator_count: int
    clock_seconds: Pair[int]
    """The time remaining on each seat's clock."""
    clock_side: Side | None
    """The seat whose clock is running."""
    is_overdue: bool
    """Whether `clock_side` has kept the opponent waiting for `LONG_WAIT_SECONDS`."""
    can_claim: Pair[bool]
    is_practice: bool
    """Whether the game is unranked for both players, because one could control its result."""
    can_save: bool
    invitation_command: str = ""
    """The command line with which a friend joins this table."""
    is_guest: bool = False
    seat_code: str = ""
    """The code with which a guest reclaims their seat. Empty if the seat will not be reserved."""


class MoveRejectedError(Exception):
    """The move is stale, out of turn or illegal. The game is unchanged."""


class GameListener(Protocol):
    """Receives the changes to a controller's game."""

    def on_game_reset(self) -> None:
        """Redraw from the controller's full view, because its timeline was replaced or reloaded."""

    def on_events(self, events: Sequence[Event]) -> None:
        """Handle `events`, which are already saved and masked for the controller's seat.

        An empty `events` means that other state changed, such as who is seated.
        """


class GameController:
    """One seat's interface to a game. Actions that a subclass does not support are no-ops."""

    timeline: Timeline
    """Grows as the game is played. Replaced only when the game is replaced."""
    listener: GameListener | None = None
    names: PlayerNames = DEFAULT_NAMES
    shared_status: SharedStatus | None = None
    """None in a local game."""
    puzzle: Puzzle | None = None
    notice = ""
    """A message that explains why the game was just replaced, or an empty string."""

    @property
    def view(self) -> View:
        return self.timeline.current_view

    @property
    def has_opponent(self) -> bool:
        return self.shared_status is None or all(self.shared_status.is_seated)

    @property
    def run_mode(self) -> RunMode | None:
        """The mode in which the game is playing automatically, or None."""
        raise NotImplementedError

    def submit_move(self, trick_number: int, card: Card | None = None) -> None:
        """Play `card` in trick `trick_number`. In a game without choices, `card` is None.

        Raise MoveRejectedError if the controller can reject the move synchronously.
        """
        raise NotImplementedError

    def request_run_mode(self, mode: RunMode | None) -> None:
        """Start playing automatically in `mode`, or stop if `mode` is None.

        At a shared table, the run starts once both players have requested the same mode.
        """
        raise NotImplementedError

    def resign(self) -> None:
        raise NotImplementedError

    def get_replay(self) -> Replay:
        """Return a replay of the game so far."""
        raise NotImplementedError

    # Local games only

    @property
    def target(self) -> TargetScore | None:
        """The margin to beat in a daily deal or challenge, or None."""
        return None

    @property
    def is_loading(self) -> bool:
        """Whether a long record is still being replayed, during which moves are rejected."""
        return False

    @property
    def is_practice(self) -> bool:
        return False

    @property
    def is_hinted(self) -> bool:
        return False

    @property
    def is_active_ranked(self) -> bool:
        """Whether starting another ranked game would resign this one."""
        return False

    def record_hint(self) -> None:
        """Mark the game as hinted. Call this before showing a hint."""

    def pause(self) -> None:
        """Suspend dealer and autoplay moves until `resume` is called. Controllers start paused."""

    def resume(self, delay_seconds: float = 0) -> None:
        """Schedule the next dealer or autoplay move, at least `delay_seconds` from now."""

    # Shared games only

    def claim_win(self) -> None:
        """Claim the win against an opponent whose clock has expired."""

    def offer_rematch(self) -> None:
        """Offer a rematch, or accept the opponent's offer."""

    def change_speed(self, step: int) -> None:
        """Change the autoplay speed of both seats by `step`. A negative `step` slows it."""

    # For subclasses

    def notify_game_reset(self) -> None:
        if self.listener:
            self.listener.on_game_reset()

    def notify_events(self, events: Sequence[Event] = ()) -> None:
        """Pass `events` to the listener. They must already be in `timeline`."""
        if self.listener:
            self.listener.on_events(events)
