"""Seat ownership and reservations at a shared table."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto

from peace_tui.engine import Pair, Side
from peace_tui.engine.games import get_features
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.clock import TimingConfig
from peace_tui.lobby.names import make_player_name
from peace_tui.play.controller import EMPTY_TABLE_TTL_HOURS
from peace_tui.store.server import GUEST_ID_PREFIX, SavedSeat, SavedTable

EMPTY_TABLE_TTL_SECONDS = timedelta(hours=EMPTY_TABLE_TTL_HOURS).total_seconds()


class GamePhase(Enum):
    UNDEALT = auto()
    """Cards are dealt once both players are at the table."""
    DEALT = auto()
    IN_PROGRESS = auto()
    OVER = auto()
    """The game's end has been saved. An unsaved end can still be rolled back."""


@dataclass(kw_only=True)
class Seat:
    """A seat's state. `name` and `owner` persist after release, to keep `win_count` attributed."""

    name: str
    owner: str | None
    is_taken: bool
    last_change_time: float
    """When the owner last joined or left, or the last game ended."""
    win_count: int = 0
    client: ClientConnection | None = None
    is_inviting: bool = False
    """Whether the owner left before having an opponent. No game can start until they return."""
    has_left_intentionally: bool = False
    has_taken_over: bool = False
    """Whether the owner replaced a guest mid-game, which makes this game unranked for them."""
    has_offered_rematch: bool = False

    @property
    def is_guest(self) -> bool:
        return bool(self.owner and self.owner.startswith(GUEST_ID_PREFIX))

    @property
    def is_away(self) -> bool:
        """Whether the seat is reserved for an owner who is not at the table."""
        return self.is_taken and not self.client

    @property
    def is_seated(self) -> bool:
        return self.is_taken and not self.is_inviting

    @property
    def has_left(self) -> bool:
        return bool(self.owner) and not self.is_taken


class SeatManager:
    """The two seats of a table, and the rules for reserving and releasing them."""

    def __init__(
        self, saved_table: SavedTable, timing: TimingConfig, get_phase: Callable[[], GamePhase]
    ) -> None:
        self._timing = timing
        self._get_phase = get_phase
        self._has_hands = get_features(saved_table.record.deal.rules.mode).has_choices
        self.seats = Pair(*map(self._restore_seat, saved_table.seats))
        for seat in self.seats:
            seat.is_inviting = seat.is_taken and self._is_awaiting_opponent

    def _restore_seat(self, saved_seat: SavedSeat) -> Seat:
        return Seat(
            name=saved_seat.name,
            owner=saved_seat.owner,
            is_taken=saved_seat.is_reserved,
            last_change_time=self._timing.get_time(),
            win_count=saved_seat.wins,
            has_taken_over=saved_seat.has_taken_over,
        )

    @property
    def is_full(self) -> bool:
        return all(seat.is_taken for seat in self.seats)

    @property
    def has_both_present(self) -> bool:
        return all(seat.client for seat in self.seats)

    @property
    def has_both_seated(self) -> bool:
        return all(seat.is_seated for seat in self.seats)

    @property
    def empty_seconds(self) -> float | None:
        """Seconds since a player was last at the table, or None while one is present."""
        player, dealer = self.seats
        if player.client or dealer.client:
            return None
        return self._timing.get_time() - max(player.last_change_time, dealer.last_change_time)

    @property
    def _is_awaiting_opponent(self) -> bool:
        """Whether the game has not started, and is undealt or has a free seat."""
        phase = self._get_phase()
        return phase is GamePhase.UNDEALT or (phase is GamePhase.DEALT and not self.is_full)

    def get_side(self, client: ClientConnection) -> Side | None:
        """Return the side that `client` occupies or has reserved, or None."""
        for side, seat in zip(Side, self.seats, strict=True):
            if seat.is_taken and seat.owner == client.user_id:
                return side
        return None

    def find_free_side(self, client: ClientConnection) -> Side | None:
        """Return a free side, preferring the one that `client` last had, or None if full."""
        free_sides = [side for side in Side if not self.seats.of(side).is_taken]
        for side in free_sides:
            if self.seats.of(side).owner == client.user_id:
                return side
        return free_sides[0] if free_sides else None

    def is_reserved_on_disconnect(self, seat: Seat) -> bool:
        """Return whether `seat` stays reserved after its owner disconnects.

        A guest's seat stays reserved only if a new occupant would see the guest's hand.
        """
        if not seat.is_guest:
            return seat.is_taken
        has_hand = self._has_hands and self._get_phase() in (GamePhase.DEALT, GamePhase.IN_PROGRESS)
        return has_hand and seat.is_seated

    def occupy_seat(self, side: Side, client: ClientConnection) -> None:
        seat, other_seat = self.seats.order_from(side)
        if not seat.is_taken:
            name = make_player_name(client.name, other_seat.name if other_seat.is_taken else "")
            # A guest gets a new user ID on each connection, so compare names instead.
            is_same_guest = seat.is_guest and client.is_guest and seat.name == name
            if not (seat.owner == client.user_id or is_same_guest):
                seat.win_count = 0
                other_seat.win_count = 0
                seat.has_taken_over = self._get_phase() is GamePhase.IN_PROGRESS
            seat.name = name
            seat.owner = client.user_id
            seat.is_taken = True
        seat.client = client
        seat.last_change_time = self._timing.get_time()
        seat.is_inviting = False
        seat.has_left_intentionally = False

    def leave_seat(self, side: Side, is_intentional: bool, should_release_seat: bool) -> bool:
        """Record that the owner of `side` left, and return whether to release the seat.

        A seat stays reserved during a game, for an invitation, and briefly after a lost connection.
        """
        seat, other_seat = self.seats.order_from(side)
        phase = self._get_phase()
        seat.client = None
        seat.last_change_time = self._timing.get_time()
        seat.has_offered_rematch = False
        seat.has_left_intentionally = is_intentional
        if self._is_awaiting_opponent and not (other_seat.is_taken or should_release_seat):
            seat.is_inviting = True
            return False
        if phase is GamePhase.IN_PROGRESS:
            return False
        if should_release_seat or phase is GamePhase.UNDEALT:
            return True
        # A guest's new user ID triggers a redeal, so they could rejoin until they got a good hand.
        has_guest_hand = seat.is_guest and self.is_reserved_on_disconnect(seat)
        return is_intentional and not has_guest_hand

    def is_reservation_expired(self, side: Side, is_connected: Callable[[str], bool]) -> bool:
        """Return whether the reservation of `side` has timed out.

        An invitation's timeout restarts on each call while its owner is connected.
        """
        seat = self.seats.of(side)
        now = self._timing.get_time()
        if not seat.is_away or not seat.owner or self._get_phase() is GamePhase.IN_PROGRESS:
            return False
        if seat.is_inviting and is_connected(seat.owner):
            seat.last_change_time = now
        timeout_seconds = EMPTY_TABLE_TTL_SECONDS if seat.is_inviting else self._timing.away_seconds
        return now - seat.last_change_time >= timeout_seconds

    def release_seat(self, side: Side) -> None:
        seat, other_seat = self.seats.order_from(side)
        seat.is_taken = False
        seat.is_inviting = False
        other_seat.has_offered_rematch = False

    def swap_seats(self) -> None:
        self.seats = Pair(self.seats.dealer, self.seats.player)
