"""A bounded log of a shared game's saved events, masked for each reader's seat."""

from collections import deque
from dataclasses import replace

from peace_tui.engine import Game, Side, Trick, View
from peace_tui.engine.deal import Deal
from peace_tui.engine.events import Event, mask_event
from peace_tui.lobby.protocol import GameSnapshot, TableStatus
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import SavedTable

MAX_RECENT_EVENTS = 61
"""Enough for the last 60 tricks of a War and its End, or for a complete Duel."""


class EventFeed:
    """The event log of one game. Each client has a cursor into it, instead of its own queue."""

    saved_table: SavedTable
    status: TableStatus

    def __init__(self, deal: Deal, is_dealt: bool) -> None:
        self.event_count = 0
        """The total number of events, including those evicted from the log."""
        self._is_dealt = is_dealt
        self._recent_events: deque[Event] = deque(maxlen=MAX_RECENT_EVENTS)
        self._initial_game = Game(deal)

    def add_event(self, event: Event) -> None:
        self._recent_events.append(event)
        self.event_count += 1

    def publish(self, saved_table: SavedTable, events: list[Event], status: TableStatus) -> None:
        self.saved_table = saved_table
        self.status = status
        for event in events:
            self.add_event(event)

    def read_since(self, offset: int | None, seat: Side | None) -> list[GameSnapshot | Event]:
        """Return the events after the first `offset`, masked for `seat` (None for a spectator).

        If `offset` is None or some of those events were evicted, start with a snapshot instead.
        """
        if offset is None or self.event_count - offset > len(self._recent_events):
            return self._read_from_snapshot(seat)
        return [*self._get_latest_events(self.event_count - offset, seat)]

    def _read_from_snapshot(self, seat: Side | None) -> list[GameSnapshot | Event]:
        is_running_to_end = self.status.run_mode is RunMode.TO_END
        max_event_count = 1 if is_running_to_end else MAX_RECENT_EVENTS
        events = self._get_latest_events(max_event_count, seat)
        view = self._get_initial_view(seat)
        if len(events) < self.event_count:
            oldest_event = events.pop(0)
            assert isinstance(oldest_event, Trick)
            view = view.with_event(oldest_event)
        return [GameSnapshot(self.saved_table.game_id, view), *events]

    def _get_latest_events(self, count: int, seat: Side | None) -> list[Event]:
        if count == 0:
            return []
        events = list(self._recent_events)[-count:]
        return [mask_event(seat, event) for event in events]

    def _get_initial_view(self, seat: Side | None) -> View:
        """Return the view before the first move, with no hand until the cards are dealt."""
        if self._is_dealt:
            return self._initial_game.view(seat)
        return replace(self._initial_game.view(None), seat=seat, turn=None)
