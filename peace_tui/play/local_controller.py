"""The controller for an in-process game against the dealer, saved to the user's history."""

from asyncio import Task, create_task
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from peace_tui.engine import Card, Game, View
from peace_tui.engine.events import End, Event, mask_event
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.play.controller import GameController, MoveRejectedError
from peace_tui.play.replay import RecordLoader, Replay
from peace_tui.play.runner import GameRunner
from peace_tui.play.scheduling import RunMode
from peace_tui.play.tasks import raise_task_exception
from peace_tui.play.write_queue import SaveHandle, WriteQueue
from peace_tui.store.models import StoredGame, TargetScore
lazy from peace_tui.engine.puzzles import Puzzle

STALE_GAME_NOTICE = "Another copy of Peace has played on in this game. This is where it stands."
UNSAVED_ATTEMPT_NOTICE = "This try waits until it can be saved: {error_message}."

type GameEndCallback = Callable[[StoredGame], object]


class LocalGameController(GameController):
    _initial_game: StoredGame
    _runner: GameRunner

    def __init__(
        self,
        game: StoredGame,
        write_queue: WriteQueue,
        get_speed: Callable[[], int],
        on_end: GameEndCallback,
        *,
        puzzle: Puzzle | None = None,
        should_save: bool = True,
    ) -> None:
        """Create a paused controller. If `game.id` is None, the first save inserts a row.

        `get_speed` returns the autoplay speed, and `on_end` receives the finished game.
        If `should_save` is False, the game is never written to the history.
        """
        self.puzzle = puzzle
        self._write_queue = write_queue
        self._get_speed = get_speed
        self._on_end = on_end
        self._should_save = should_save
        self._load_task: Task[None] | None = None
        self.save_handle = SaveHandle(game if game.id else None)
        self._attach_game(game)

    @property
    def game(self) -> StoredGame:
        """The game as played so far, with the id and flags that the store has assigned."""
        game = self._initial_game
        if self._loader.is_done:
            game = game.with_progress(self._runner.game)
        stored_game = self.save_handle.stored_game
        if not stored_game:
            return game
        return replace(
            game, id=stored_game.id, is_practice=self.is_practice, is_hinted=self.is_hinted
        )

    @property
    def engine_game(self) -> Game:
        """The engine's game. It exposes hidden cards, so the UI must not display it."""
        return self._runner.game

    @property
    def margin(self) -> int:
        player_score, dealer_score = self.engine_game.score
        return player_score - dealer_score

    @property
    def is_solved(self) -> bool:
        """Whether the game is a puzzle that ended with its goal reached."""
        if not (self.puzzle and self.engine_game.end):
            return False
        return self.puzzle.is_solved_by(self.margin)

    @property
    def run_mode(self) -> RunMode | None:
        return self._runner.run_mode

    @property
    def target(self) -> TargetScore | None:
        return self._initial_game.target

    @property
    def is_loading(self) -> bool:
        return self._is_loading

    @property
    def is_practice(self) -> bool:
        return (self.save_handle.stored_game or self._initial_game).is_practice

    @property
    def is_hinted(self) -> bool:
        stored_game = self.save_handle.stored_game or self._initial_game
        return stored_game.is_hinted or self._initial_game.is_hinted

    @property
    def is_active_ranked(self) -> bool:
        return self.game.is_active_ranked

    @property
    def is_first_attempt(self) -> bool:
        """Whether the game is the ranked attempt at a daily deal."""
        return self._initial_game.day is not None and not self.is_practice

    # Player actions

    def submit_move(self, trick_number: int, card: Card | None = None) -> None:
        if self.is_loading:
            raise MoveRejectedError("the game is not ready yet")
        self._runner.submit_move(self._initial_game.seat, trick_number, card)

    def request_run_mode(self, mode: RunMode | None) -> None:
        if not self.is_loading:
            with suppress(MoveRejectedError):
                self._runner.request_run_mode(self._initial_game.seat, mode)

    def play_to_end(self, choose_card: Callable[[View], Card | None]) -> None:
        """Play a game with choices synchronously. Stop early if `choose_card` returns None."""
        game = self.engine_game
        while game.turn:
            is_own_turn = game.turn is self._initial_game.seat
            card = choose_card(game.view(game.turn)) if is_own_turn else game.suggest()
            if not card:
                return
            game.move(card)
            self._on_change()

    def record_hint(self) -> None:
        """Mark the game as hinted. `is_hinted` stays False if the change is rolled back."""
        self._initial_game = replace(self._initial_game, is_hinted=True)
        if self.puzzle:
            self._write_queue.record_puzzle_attempt(self.puzzle.number)
        self._on_change()

    def resign(self) -> None:
        self.save()  # If this process is stale, saving reloads the current game first.
        if self.is_active_ranked:
            self._runner.resign(self._initial_game.seat)

    def pause(self) -> None:
        self._runner.pause()

    def resume(self, delay_seconds: float = 0) -> None:
        if not self.is_loading:
            self._runner.resume(delay_seconds)
        elif not self._load_task:
            self._load_task = create_task(self._finish_loading())
            self._load_task.add_done_callback(raise_task_exception)

    def get_replay(self) -> Replay:
        if self.puzzle:
            return Replay(self.timeline, puzzle=self.puzzle)
        if self._initial_game.has_choices:  # A separate timeline can reveal the hidden cards.
            return Replay.from_stored_game(self.game)
        return Replay(self.timeline, game=self.game, loader=self._loader)

    # Saving and notification

    def save(self) -> bool:
        """Save the game and make it the one to resume.

        Return False if another process had moved first, in which case its game was loaded.
        """
        game = self.game
        if self.puzzle:
            if self.is_solved:  # A puzzle's moves are not saved.
                self._write_queue.record_puzzle_solved(self.puzzle.number)
        elif self._should_save:
            self._write_queue.save_game(self.save_handle, game, self._loader.summary)
        stored_game = self.save_handle.stored_game
        is_saved = self._write_queue.is_saved(self.save_handle)
        if stored_game and is_saved and stored_game.record != game.record:
            self._reload_game(stored_game)
            return False
        return True

    def _on_change(self) -> None:
        """Save the game, then dispatch its new events to the listener."""
        if not self.save():
            return
        is_saved = self._write_queue.is_saved(self.save_handle)
        if not is_saved and self.is_first_attempt and self._write_queue.must_save_first_attempts:
            self._roll_back_change()
            return
        events = self._runner.drain_events()
        if events and isinstance(events[-1], End):
            self._on_end(self.game)
        self.notify_events([self._mask_event(event) for event in events])

    def _roll_back_change(self) -> None:
        """Return to the last saved game, before the listener has seen the unsaved change.

        Otherwise the player could see the result of a move, quit, and choose another.
        """
        notice = UNSAVED_ATTEMPT_NOTICE.format(error_message=self._write_queue.error_message)
        saved_game = self.save_handle.stored_game or replace(self._initial_game, is_hinted=False)
        self._runner.pause()
        self._attach_game(saved_game, notice)
        self.save()  # This replaces the pending write of the change.
        self.notify_game_reset()
        self.notice = ""

    def _reload_game(self, stored_game: StoredGame) -> None:
        """Replace the game with `stored_game` after the store has rejected a stale save."""
        self._runner.pause()
        if self._load_task:
            self._load_task.cancel()
        self._attach_game(stored_game, STALE_GAME_NOTICE)
        self.notify_game_reset()

    def _mask_event(self, event: Event) -> Event:
        """Hide the cards that this seat may not see. In a puzzle, both hands are face up."""
        return event if self.puzzle else mask_event(self._initial_game.seat, event)

    def _record_puzzle_attempt(self, event: Event) -> None:
        """Record a puzzle attempt if `event` is the first play after the starting position."""
        if self.puzzle and len(self.engine_game.plays) == len(self.puzzle.record.plays) + 1:
            self._write_queue.record_puzzle_attempt(self.puzzle.number)

    # Loading

    def _attach_game(self, game: StoredGame, notice: str = "") -> None:
        self._initial_game = game
        self._loader = RecordLoader(game.record, game.seat, reveal_hidden_cards=bool(self.puzzle))
        self._is_loading = not self._loader.is_done
        self._load_task = None
        self.timeline = self._loader.timeline
        self.names = PlayerNames.from_seat(game.seat)
        self.notice = notice
        self._runner = GameRunner(
            self._loader.game, self._on_change, self._get_speed, dealer_side=game.seat.other
        )
        if self.puzzle:
            self.engine_game.subscribe(self._record_puzzle_attempt)

    async def _finish_loading(self) -> None:
        async for _ in self._loader.load_batches():
            self._notify_load_progress()
        self._notify_load_progress()  # The replay dialog may have loaded the last batch.

    def _notify_load_progress(self) -> None:
        if self._is_loading:
            self._runner.drain_events()  # Replayed moves are not new, so discard their events.
            self._is_loading = not self._loader.is_done
            self.notify_game_reset()
