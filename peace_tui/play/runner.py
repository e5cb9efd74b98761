"""Validates moves, applies them to a game, and schedules dealer and autoplay moves."""

import time
from asyncio import Future, get_running_loop
from collections.abc import Callable

from peace_tui.engine import Card, Game, Reason, Side, dealers
from peace_tui.engine.events import Event
from peace_tui.engine.games import get_features
from peace_tui.play.controller import MoveRejectedError
from peace_tui.play.scheduling import BatchLimits, CallbackTimer, RunMode, get_seconds_per_trick


class GameRunner:
    """Drives one game for one or two human players. It starts paused.

    Dealer moves and run modes require an event loop.
    """

    def __init__(
        self,
        game: Game,
        on_change: Callable[[], object],
        get_speed: Callable[[], int],
        dealer_side: Side | None = None,
    ) -> None:
        """Create a runner in which the computer plays `dealer_side`, or neither side if None.

        `on_change` is called after every change. The owner then saves the game, and only after
        that dispatches the result of `drain_events`. `get_speed` returns the autoplay speed.
        """
        self.game = game
        self.batch_limits = BatchLimits()
        self.ready_sides: set[Side] = set()
        """The sides that have requested the next trick, in a game without choices."""
        self.requested_run_modes: dict[Side, RunMode | None] = {}
        self._dealer_side = dealer_side
        self._human_sides = set(Side) - {dealer_side}
        self._on_change = on_change
        self._get_speed = get_speed
        self._is_paused = True
        self._timer = CallbackTimer()
        self._dealer_future: Future[Card] | None = None
        self._pending_events: list[Event] = []
        game.subscribe(self._pending_events.append)

    @property
    def run_mode(self) -> RunMode | None:
        """The run mode that all human players have requested, or None if they do not agree."""
        modes = {self.requested_run_modes.get(side) for side in self._human_sides}
        return modes.pop() if len(modes) == 1 else None

    def is_waiting_for(self, side: Side) -> bool:
        """Return whether the game cannot continue until `side` acts."""
        if self.game.turn or self.game.end:
            return self.game.turn is side
        return not (side in self.ready_sides or self.requested_run_modes.get(side))

    # Player actions. A rejected action raises MoveRejectedError and changes nothing.

    def submit_move(self, side: Side, trick_number: int, card: Card | None = None) -> None:
        """Play `card` for `side` in trick `trick_number`.

        In a game without choices, `card` is None, and the trick waits for every human player.
        """
        game = self.game
        if game.end or trick_number != game.tricks + 1:
            raise MoveRejectedError(f"trick {trick_number} is not being played")
        if game.turn is side.other or side in self.ready_sides:
            raise MoveRejectedError("it is not your turn")
        legal_cards = game.view(side).legal if game.turn else (None,)
        if card not in legal_cards:
            raise MoveRejectedError("you cannot play that card")
        other_human_sides = self._human_sides - {side}
        if game.turn or other_human_sides <= self.ready_sides:
            game.move(card)
            self._finish_move()
        elif self.run_mode:
            raise MoveRejectedError("the game is playing on by itself")
        else:
            self.ready_sides.add(side)
            self._on_change()

    def request_run_mode(self, side: Side, mode: RunMode | None) -> None:
        """Record that `side` requests `mode`, or withdraw its request if `mode` is None.

        Any change stops the current run. A run starts once all human players agree.
        """
        if mode and not self._can_run(mode):
            raise MoveRejectedError("this game cannot play on by itself")
        if mode is self.requested_run_modes.get(side):
            return
        if self.run_mode:
            self.stop_run()
        self.requested_run_modes[side] = mode
        if self.run_mode:
            self._is_paused = False
            self._play_batch()
        else:
            self._on_change()

    def _can_run(self, mode: RunMode) -> bool:
        features = get_features(self.game.deal.rules.mode)
        if self.game.end or features.has_choices:
            return False
        return features.has_wars or mode is not RunMode.TO_WAR

    def resign(self, side: Side, reason: Reason = Reason.RESIGNED) -> None:
        if self.game.end:
            raise MoveRejectedError("the game is over")
        self.game.resign(side, reason)
        self._finish_move()

    # Automatic moves

    def pause(self) -> None:
        """Cancel the timer and discard any pending dealer move until `resume` is called."""
        self._is_paused = True
        self._dealer_future = None
        self._timer.cancel()

    def resume(self, delay_seconds: float = 0) -> None:
        """Schedule the next dealer or autoplay move, at least `delay_seconds` from now."""
        self._is_paused = False
        turn = self.game.turn
        if self.run_mode is RunMode.AUTOPLAY:
            trick_seconds = get_seconds_per_trick(self._get_speed())
            self._timer.schedule(max(delay_seconds, trick_seconds), self._play_batch)
        elif self.run_mode:
            self._timer.schedule(self.batch_limits.delay_seconds, self._play_batch)
        elif turn and turn is self._dealer_side and not self._dealer_future:
            self._timer.schedule(delay_seconds, self._start_dealer_move)

    def stop_run(self) -> None:
        """Stop the current run and clear all run requests, without calling `on_change`."""
        self.requested_run_modes.clear()
        self._timer.cancel()

    def _play_batch(self) -> None:
        game = self.game
        mode = self.run_mode
        deadline = time.monotonic() + self.batch_limits.max_seconds
        max_tricks = 1 if mode is RunMode.AUTOPLAY else self.batch_limits.max_tricks
        for _ in range(max_tricks):
            trick = game.play()
            if mode is RunMode.TO_WAR and trick.winner is None:
                self.stop_run()
                break
            if game.end or time.monotonic() > deadline:
                break
        self._finish_move()

    def _start_dealer_move(self) -> None:
        """Choose the dealer's card in a thread, so that input is not blocked.

        A view is immutable, so it is safe to share with the thread.
        """
        deal = self.game.deal
        view = self.game.view(self._dealer_side)
        self._dealer_future = get_running_loop().run_in_executor(
            None, dealers.choose_card, deal.rules.level, view, deal.seed or 0
        )
        self._dealer_future.add_done_callback(self._apply_dealer_move)

    def _apply_dealer_move(self, future: Future[Card]) -> None:
        if future is self._dealer_future and not self.game.end:
            self._dealer_future = None
            self.game.move(future.result())
            self._finish_move()

    # Events

    def drain_events(self) -> list[Event]:
        """Remove and return the events since the last call. They include hidden cards."""
        events = self._pending_events.copy()
        self._pending_events.clear()
        return events

    def _finish_move(self) -> None:
        self.ready_sides.clear()
        if self.game.end:
            self.stop_run()
        # Schedule before notifying, so that a listener can still postpone the next move.
        elif not self._is_paused:
            self.resume()
        self._on_change()
