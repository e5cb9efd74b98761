"""Fault-tolerant access to the history: a failed write is reported and retried, not raised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from peace_tui.engine.habits import SkillScore
from peace_tui.store.database import StoreError
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import GameSummary, StoredGame

RETRY_DELAY_SECONDS = 1


@dataclass(eq=False)
class SaveHandle:
    """Identifies one game across saves. `stored_game` is the result of its latest save."""

    stored_game: StoredGame | None = None


class WriteQueue:
    """Writes to the store, and keeps each failed write for the next `flush`."""

    def __init__(self, store: HistoryStore) -> None:
        self.error_message: str | None = None
        """Why a write failed. None if and only if no write is pending."""
        self.on_error_change: Callable[[], object] = lambda: None
        self.must_save_first_attempts = False
        """Whether a move in a first attempt at a daily deal is rolled back if its write fails."""
        self._store = store
        # Keyed by save handle, setting name or puzzle number, so that a write replaces a pending
        # write of the same data.
        self._pending_writes: dict[object, Callable[[], object]] = {}

    def save_game(self, save_handle: SaveHandle, game: StoredGame, summary: GameSummary) -> None:
        def write_game() -> None:
            game_id = save_handle.stored_game.id if save_handle.stored_game else None
            save_handle.stored_game = self._store.save_game(replace(game, id=game_id), summary)

        # Requeue at the end, because the game that is saved last becomes the one to resume.
        self._pending_writes.pop(save_handle, None)
        self._pending_writes[save_handle] = write_game
        self.flush()

    def is_saved(self, save_handle: SaveHandle) -> bool:
        return save_handle not in self._pending_writes

    def save_settings(self, settings: Mapping[str, int | str]) -> None:
        for name, value in settings.items():
            self._pending_writes[name] = partial(self._store.save_settings, {name: value})
        self.flush()

    def save_skill_score(self, game_id: int, skill_score: SkillScore) -> bool:
        """Return whether the write succeeded.

        A failure is neither queued nor reported, because the score can be recomputed.
        """
        try:
            self._store.save_skill_score(game_id, skill_score)
        except StoreError:
            return False
        return True

    def record_puzzle_attempt(self, puzzle_number: int) -> None:
        """Count an attempt's first move, or a hint. A first attempt has a count of 1."""
        # The key is unique, because every attempt must be counted.
        self._pending_writes[object()] = partial(self._store.record_puzzle_attempt, puzzle_number)
        self.flush()

    def record_puzzle_solved(self, puzzle_number: int) -> None:
        self._pending_writes[puzzle_number] = partial(
            self._store.record_puzzle_solved, puzzle_number
        )
        self.flush()

    def flush(self) -> None:
        """Run the pending writes, oldest first, and update `error_message`."""
        error_message = None
        save_handles = [key for key in self._pending_writes if isinstance(key, SaveHandle)]
        older_handles = set(save_handles[:-1])
        for key, write in list(self._pending_writes.items()):
            # After a failure, still try the latest game: updating its row may need no new space.
            if error_message and key in older_handles:
                continue
            try:
                write()
            except StoreError as error:
                error_message = str(error)
            else:
                del self._pending_writes[key]
        if error_message != self.error_message:
            self.error_message = error_message
            self.on_error_change()
