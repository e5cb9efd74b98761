"""A shared table: its seats, spectators and clock, and the games played at it."""

import secrets
from collections.abc import Callable

from peace_tui.engine import Deal, Game, Pair, Reason, Rules, Side
from peace_tui.engine.deal import generate_seed, is_well_shuffled
from peace_tui.engine.record import Record
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.clock import GameClock, TimingConfig
from peace_tui.lobby.feed import EventFeed
from peace_tui.lobby.protocol import (
    CommandRejectedError,
    PerformAction,
    PlayMove,
    RequestRunMode,
    TableAction,
    TableCommand,
)
from peace_tui.lobby.seats import GamePhase, Seat, SeatManager
from peace_tui.play.controller import LOW_CLOCK_SECONDS, MAX_SHARED_SPEED, MoveRejectedError
from peace_tui.play.runner import GameRunner
from peace_tui.play.scheduling import BatchLimits
from peace_tui.store.server import SavedTable

# A run to the end uses short batches, since this event loop also relays every visitor's input.
# A batch fits in the feed, so clients receive every trick unless the game is very long.
_BATCH_LIMITS = BatchLimits(max_tricks=20, max_seconds=0.005, delay_seconds=0.04)
_LONG_GAME_BATCH_LIMITS = BatchLimits(max_tricks=300, max_seconds=0.005, delay_seconds=0.04)
_LONG_GAME_TRICK_COUNT = 2000


def create_record(rules: Rules, seed: int | None = None) -> Record:
    if seed is None:
        seed = generate_seed(is_secret=True)
    return Record(Deal.shuffled(rules, seed))


def generate_game_id() -> str:
    return secrets.token_hex(8)


class SharedTable:
    def __init__(
        self,
        saved_table: SavedTable,
        timing: TimingConfig,
        on_change: Callable[[SharedTable], object],
    ) -> None:
        self.name = saved_table.name
        self.is_listed = saved_table.is_listed
        self.rules = saved_table.record.deal.rules
        self.spectators: list[ClientConnection] = []
        self._timing = timing
        self._on_change = on_change
        self.is_seed_chosen = saved_table.is_seed_chosen
        self.is_dealt = saved_table.is_dealt
        self.speed = 1  # an index into TRICKS_PER_SECOND
        self.can_save = True
        expired_sides = [side for side in Side if saved_table.seats.of(side).has_timed_out]
        self.clock = GameClock(timing, expired_sides)
        self._published_clock_state: object = None
        self._is_adjourned = True
        """True from when both players are absent until both are present again."""
        self._load_game(saved_table.game_id, saved_table.record)
        self.is_over = self.runner.game.end is not None
        self.seat_manager = SeatManager(saved_table, timing, self._get_phase)

    def _get_phase(self) -> GamePhase:
        game = self.runner.game
        if self.is_over:
            return GamePhase.OVER
        if game.tricks or game.plays or game.end:
            return GamePhase.IN_PROGRESS
        return GamePhase.DEALT if self.is_dealt else GamePhase.UNDEALT

    @property
    def is_in_progress(self) -> bool:
        return self._get_phase() is GamePhase.IN_PROGRESS

    @property
    def is_practice(self) -> bool:
        """Whether the game is unranked, because the table's creator could predict its result."""
        return self.is_seed_chosen or not is_well_shuffled(self.rules)

    @property
    def seats(self) -> Pair[Seat]:
        return self.seat_manager.seats

    @property
    def recipients(self) -> dict[ClientConnection, Side | None]:
        """Each client's side (None for a spectator), with the side to move first."""
        first_side = self.runner.game.turn or Side.PLAYER
        recipients: dict[ClientConnection, Side | None] = {}
        for side in (first_side, first_side.other):
            client = self.seats.of(side).client
            if client:
                recipients[client] = side
        for spectator in self.spectators:
            recipients[spectator] = None
        return recipients

    def get_side(self, client: ClientConnection) -> Side | None:
        return self.seat_manager.get_side(client)

    def is_waiting_for(self, client: ClientConnection) -> bool:
        side = self.get_side(client)
        if side is None or not (self.seat_manager.has_both_seated and self.can_save):
            return False
        if self.is_over:
            return not self.seats.of(side).has_offered_rematch
        return self.runner.is_waiting_for(side)

    def should_rejoin(self, side: Side) -> bool:
        """Return whether the owner of `side` rejoins this table on their next connection.

        After leaving intentionally, they rejoin only an unfinished game that has an opponent.
        """
        seat = self.seats.of(side)
        is_invitation_unanswered = seat.is_inviting and not self.seat_manager.is_full
        return not (seat.has_left_intentionally and (self.is_over or is_invitation_unanswered))

    # Joining and leaving

    def add_client(self, client: ClientConnection) -> None:
        """Seat `client` in its reserved seat or a free one, or else add it as a spectator."""
        side = self.get_side(client) or self.seat_manager.find_free_side(client)
        if side:
            seat, other_seat = self.seats.order_from(side)
            # Redeal, since the seat's previous owner has seen its hand.
            if seat.owner != client.user_id and self.is_dealt and not self.is_in_progress:
                self._deal_new_game()
                other_seat.is_inviting = other_seat.is_away
            self.seat_manager.occupy_seat(side, client)
            if not self.is_dealt and self.seat_manager.has_both_present:
                self._deal_new_game()
        else:
            self.spectators.append(client)
        self._publish_change()

    def remove_client(
        self, client: ClientConnection, is_intentional: bool, should_release_seat: bool = False
    ) -> None:
        side = self.get_side(client)
        if side:
            if self.seat_manager.leave_seat(side, is_intentional, should_release_seat):
                self._release_seat(side)
            self.runner.stop_run()
        else:
            self.spectators.remove(client)
        self._publish_change()

    def handle_disconnect(self, client: ClientConnection) -> None:
        """Release the seat of a disconnected `client`, unless the seat stays reserved."""
        side = self.get_side(client)
        if side and not self.seat_manager.is_reserved_on_disconnect(self.seats.of(side)):
            self._release_seat(side)

    def update_timers(self, is_connected: Callable[[str], bool]) -> None:
        """Release expired reservations, update the clock, and publish it if it is visible."""
        for side in Side:
            if self.seat_manager.is_reservation_expired(side, is_connected):
                self._release_seat(side)
        self._update_clock()
        if self._is_clock_visible and self._clock_state != self._published_clock_state:
            self._publish_change()

    def _release_seat(self, side: Side) -> None:
        self.seat_manager.release_seat(side)
        self.runner.ready_sides.clear()
        self._publish_change()

    # Clock

    @property
    def is_counting_down(self) -> bool:
        """Whether the clock is visible, running and above zero."""
        running_side = self.clock.running_side
        if not running_side:
            return False
        return self._is_clock_visible and self.clock.remaining_seconds.of(running_side) > 0

    @property
    def _is_clock_visible(self) -> bool:
        running_side = self.clock.running_side
        if not running_side:
            return False
        is_low = self.clock.remaining_seconds.of(running_side) <= LOW_CLOCK_SECONDS
        return is_low or self.clock.is_overdue or not self.seats.of(running_side).client

    @property
    def _clock_state(self) -> object:
        return self.clock.remaining_seconds, self.clock.is_overdue

    @property
    def is_game_active(self) -> bool:
        """Whether the game is unfinished, and has either started or has both players seated."""
        return not self.runner.game.end and (
            self.is_in_progress or self.seat_manager.has_both_seated
        )

    @property
    def can_clock_run(self) -> bool:
        return self.is_game_active and self.can_save and not self._is_adjourned

    def _update_clock(self) -> None:
        if self.seat_manager.has_both_present:
            self._is_adjourned = False
        elif self.seat_manager.empty_seconds is not None:
            self._is_adjourned = True
        blocking_side = self._get_blocking_side()
        if self.can_clock_run and blocking_side and self.seats.of(blocking_side.other).client:
            self.clock.update(blocking_side)
        else:
            self.clock.update(None)

    def _get_blocking_side(self) -> Side | None:
        """Return the one side that the game is waiting for, or None.

        A free seat is always blocking, since its opponent cannot become ready.
        """
        for side in Side:
            if not self.seats.of(side).is_taken or side.other in self.runner.ready_sides:
                return side
        return self.runner.game.turn

    def can_claim_win(self, side: Side) -> bool:
        return self.is_game_active and self.can_save and self.clock.can_claim_win(side)

    # Commands

    def handle_command(self, client: ClientConnection, command: TableCommand) -> None:
        """Apply `command` for the seat of `client`, or raise CommandRejectedError."""
        side = self.get_side(client)
        if side is None:
            raise CommandRejectedError("you are only watching")
        if command.game_id != self.game_id:
            raise CommandRejectedError("that game is over")
        try:
            match command:
                case PlayMove():
                    self._play_move(side, command)
                case RequestRunMode(mode=mode):
                    if mode:
                        self._check_playable("the game cannot play on")
                    self.runner.request_run_mode(side, mode)
                case PerformAction(action=action):
                    self._perform_action(side, action)
        except MoveRejectedError as error:
            raise CommandRejectedError(error) from None

    def _play_move(self, side: Side, move: PlayMove) -> None:
        self._check_playable("your card was not played")
        self.runner.submit_move(side, move.trick_number, move.card)
        # Readiness can be withdrawn, so the increment is added only when the trick is played.
        if side not in self.runner.ready_sides:
            moved_sides = [side] if move.card else list(Side)
            self.clock.add_increment(moved_sides)
            self._publish_change()

    def _claim_win(self, side: Side) -> None:
        self._check_playable("you cannot claim the win", should_allow_free_seat=True)
        self._update_clock()
        if side in self.clock.expired_sides:
            raise CommandRejectedError(
                "you cannot claim the win, because your own time has run out"
            )
        if not self.clock.can_claim_win(side):
            raise CommandRejectedError(
                "you can claim the win only while your opponent has no time left"
            )
        self.runner.resign(side.other, Reason.FORFEIT)

    def _offer_rematch(self, side: Side) -> None:
        if not (self.is_over and self.seat_manager.is_full):
            raise CommandRejectedError("a rematch needs a finished game and both its players")
        seat, other_seat = self.seats.order_from(side)
        seat.has_offered_rematch = True
        if other_seat.has_offered_rematch:
            self.seat_manager.swap_seats()
            self._deal_new_game()

    def _withdraw_offers(self, side: Side) -> None:
        self.seats.of(side).has_offered_rematch = False
        if not self.runner.run_mode:
            self.runner.ready_sides.discard(side)
        self.runner.request_run_mode(side, None)

    def _perform_action(self, side: Side, action: TableAction) -> None:
        match action:
            case TableAction.RESIGN:
                self._check_playable("you have not resigned", should_allow_free_seat=True)
                self.runner.resign(side)
            case TableAction.CLAIM:
                self._claim_win(side)
            case TableAction.REMATCH:
                self._offer_rematch(side)
            case TableAction.WITHDRAW:
                self._withdraw_offers(side)
            case TableAction.FASTER:
                self.speed = min(self.speed + 1, MAX_SHARED_SPEED)
            case TableAction.SLOWER:
                self.speed = max(self.speed - 1, 0)
        self._publish_change()

    def _check_playable(self, message_prefix: str, should_allow_free_seat: bool = False) -> None:
        """Raise CommandRejectedError unless saving works and both players are seated.

        `should_allow_free_seat` waives the second condition for a game in progress.
        """
        if not self.can_save:
            raise CommandRejectedError(f"{message_prefix}, because the server cannot save just now")
        if should_allow_free_seat and self.is_in_progress:
            return
        if not self.seat_manager.has_both_seated:
            raise CommandRejectedError(f"{message_prefix}, because nobody is in the other seat")

    def _deal_new_game(self) -> None:
        """Replace the game with a new deal. A chosen seed applies until the first game ends."""
        if self.is_over:
            self.is_seed_chosen = False
        seed = self.runner.game.deal.seed if self.is_seed_chosen else None
        self.runner.stop_run()
        self.is_dealt = self.seat_manager.has_both_present
        self.is_over = False
        self.clock = GameClock(self._timing)
        self._load_game(generate_game_id(), create_record(self.rules, seed))
        for seat in self.seats:
            seat.has_offered_rematch = False
            seat.has_taken_over = False

    def _load_game(self, game_id: str, record: Record) -> None:
        self.game_id = game_id
        self._saved_record = record
        self.feed = EventFeed(record.deal, self.is_dealt)
        self._create_runner(record.replay(self.feed.add_event))

    def _create_runner(self, game: Game) -> None:
        self.runner = GameRunner(game, self._publish_change, lambda: self.speed)
        self.runner.batch_limits = _BATCH_LIMITS

    def _publish_change(self) -> None:
        if self.runner.game.tricks >= _LONG_GAME_TRICK_COUNT:
            self.runner.batch_limits = _LONG_GAME_BATCH_LIMITS
        self._update_clock()
        self._published_clock_state = self._clock_state
        self._on_change(self)

    # Persistence

    def mark_saved(self, saved_table: SavedTable, has_ended: bool) -> None:
        """Make `saved_table` the rollback point, and commit the result if `has_ended`."""
        if saved_table.game_id != self.game_id:
            return
        self._saved_record = saved_table.record
        if has_ended:
            self.is_over = True
            for seat, saved_seat in zip(self.seats, saved_table.seats, strict=True):
                seat.win_count = saved_seat.wins
                seat.last_change_time = self._timing.get_time()

    def set_can_save(self, can_save: bool) -> None:
        """Set whether saving works, and stop any run.

        On failure, roll back unsaved moves, which would otherwise take effect later without notice.
        """
        self.can_save = can_save
        self.runner.stop_run()
        if not can_save and Record.from_game(self.runner.game) != self._saved_record:
            self._create_runner(self._saved_record.replay())
            reason = "the last move was not played, because the server cannot save"
            for seat in self.seats:
                if seat.client:
                    seat.client.send_rejection(reason)
        self._publish_change()
