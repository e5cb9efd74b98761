"""Snapshots of a shared table: the state to save, and the messages to send once it is saved."""

from collections.abc import Callable
from dataclasses import dataclass

from peace_tui.engine import Pair, Side
from peace_tui.engine.events import Event
from peace_tui.engine.record import Record
from peace_tui.lobby.client_connection import ClientConnection
from peace_tui.lobby.protocol import TableStatus
from peace_tui.lobby.shared_table import SharedTable
from peace_tui.play.controller import SharedStatus
from peace_tui.store.server import SavedSeat, SavedTable, SharedResult


@dataclass(frozen=True, kw_only=True)
class TableSnapshot:
    saved_table: SavedTable
    results: list[SharedResult]
    """One result per player if the game has just ended, otherwise empty."""
    events: list[Event]
    status: TableStatus
    recipients: dict[ClientConnection, Side | None]


def take_snapshot(table: SharedTable) -> TableSnapshot:
    """Capture the state of `table` and drain its pending events.

    Drained events cannot be read again, so if the snapshot cannot be saved, the caller must roll
    the table back with `table.set_can_save(False)`.
    """
    saved_table = SavedTable(
        name=table.name,
        is_listed=table.is_listed,
        game_id=table.game_id,
        record=Record.from_game(table.runner.game),
        is_seed_chosen=table.is_seed_chosen,
        is_dealt=table.is_dealt,
        seats=_make_pair(lambda side: _make_saved_seat(table, side)),
    )
    return TableSnapshot(
        saved_table=saved_table,
        results=_make_results(table, saved_table.record),
        events=table.runner.drain_events(),
        status=_make_status(table, saved_table),
        recipients=table.recipients,
    )


def _make_pair[T](get_value: Callable[[Side], T]) -> Pair[T]:
    return Pair(get_value(Side.PLAYER), get_value(Side.DEALER))


def _is_ranked_for(table: SharedTable, side: Side) -> bool:
    return not (table.is_practice or table.seats.of(side).has_taken_over)


def _make_saved_seat(table: SharedTable, side: Side) -> SavedSeat:
    seat = table.seats.of(side)
    end = table.runner.game.end
    win_count = seat.win_count
    # SharedTable.mark_saved copies this count to the seat once it is saved.
    if end and end.winner is side and not table.is_over and _is_ranked_for(table, side):
        win_count += 1
    return SavedSeat(
        name=seat.name,
        owner=seat.owner,
        is_reserved=table.seat_manager.is_reserved_on_disconnect(seat),
        wins=win_count,
        has_timed_out=side in table.clock.expired_sides,
        has_taken_over=seat.has_taken_over,
    )


def _make_results(table: SharedTable, record: Record) -> list[SharedResult]:
    """Return a result for each player if the game has an unsaved end, otherwise an empty list."""
    if table.is_over or not table.runner.game.end:
        return []
    results = []
    for side in Side:
        seat, other_seat = table.seats.order_from(side)
        if seat.owner:
            is_practice = not _is_ranked_for(table, side)
            result = SharedResult(
                seat.owner, table.game_id, record, side, other_seat.name, is_practice
            )
            results.append(result)
    return results


def _make_status(table: SharedTable, saved_table: SavedTable) -> TableStatus:
    runner = table.runner
    player, dealer = table.seats
    shared_status = SharedStatus(
        table_name=table.name,
        is_seated=Pair(player.is_seated, dealer.is_seated),
        is_away=Pair(player.is_away, dealer.is_away),
        has_left=Pair(player.has_left, dealer.has_left),
        is_ready=_make_pair(lambda side: side in runner.ready_sides),
        requested_run_modes=_make_pair(runner.requested_run_modes.get),
        has_offered_rematch=Pair(player.has_offered_rematch, dealer.has_offered_rematch),
        win_counts=Pair(saved_table.seats.player.wins, saved_table.seats.dealer.wins),
        speed=table.speed,
        spectator_count=len(table.spectators),
        clock_seconds=table.clock.remaining_seconds,
        clock_side=table.clock.running_side,
        is_overdue=table.clock.is_overdue,
        can_claim=_make_pair(table.can_claim_win),
        is_practice=table.is_practice,
        can_save=table.can_save,
    )
    return TableStatus(Pair(player.name, dealer.name), runner.run_mode, shared_status)
