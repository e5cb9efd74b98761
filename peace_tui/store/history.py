"""The API of a user's history database."""

from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate

from peace_tui.engine import Mode
from peace_tui.engine.habits import SkillScore
from peace_tui.store import queries, rows
from peace_tui.store.database import Database, DatabaseSpec, StoreError
from peace_tui.store.history_migrations import APPLICATION_ID, MIGRATIONS
from peace_tui.store.models import (
    CATEGORIES,
    CategoryTotals,
    DamagedEntry,
    DuelResult,
    GameCategory,
    GameSummary,
    HistoryEntry,
    StoredGame,
)

HISTORY_DATABASE = DatabaseSpec(
    display_name="the history file",
    application_id=APPLICATION_ID,
    migrations=MIGRATIONS,
    checkpoint_page_count=128,
    busy_timeout_ms=50,  # Short, because a save blocks input and a failed save is retried.
)
MAX_GAME_ID = 2**63 - 1  # SQLite's largest integer
_FROM_LISTED_GAMES = "FROM games WHERE (tricks > 0 OR reason IS NOT NULL)"
_FROM_DUELS_BEFORE_ID = f"FROM games WHERE {queries.FINISHED_DUEL_CONDITION} AND id < ?"


type _Method[**P, T] = Callable[Concatenate[HistoryStore, P], T]


def _read_method[**P, T](default: Callable[[], Any]) -> Callable[[_Method[P, T]], _Method[P, T]]:
    """Make a `HistoryStore` method return `default()` on failure, if read errors are suppressed."""

    def decorator(method: _Method[P, T]) -> _Method[P, T]:
        @wraps(method)
        def wrapper(store: HistoryStore, /, *args: P.args, **kwargs: P.kwargs) -> Any:
            store.read_error = None
            try:
                return method(store, *args, **kwargs)
            except StoreError as error:
                if not store.should_suppress_read_errors:
                    raise
                store.read_error = str(error)
                if isinstance(error, rows.DamagedGameError):
                    store.damaged_game_ids.add(error.game_id)
                return default()

        return wrapper

    return decorator


class HistoryStore:
    """One user's history. The file is opened on first use. Failures raise StoreError."""

    def __init__(
        self,
        path: Path | None,
        quota_bytes: int | None = None,
        should_suppress_read_errors: bool = False,
    ) -> None:
        """If `path` is None, the history is in memory. `quota_bytes` caps the file's size.

        With `should_suppress_read_errors`, a failed read returns an empty result instead.
        """
        self.should_suppress_read_errors = should_suppress_read_errors
        self.read_error: str | None = None
        """The suppressed error of the last read, or None if it succeeded."""
        self.damaged_game_ids: set[int] = set()
        """The games whose DamagedGameError was suppressed. `UserSession` clears this set."""
        self._database = Database(HISTORY_DATABASE, path, quota_bytes)

    def close(self) -> None:
        self._database.close()

    # Reading

    @_read_method(default=dict)
    def get_settings(self) -> dict[str, object]:
        with self._database.open_for_read() as db:
            return dict(db.execute("SELECT name, value FROM settings").fetchall())

    @_read_method(default=lambda: None)
    def load_game(self, game_id: int) -> StoredGame | None:
        with self._database.open_for_read() as db:
            return rows.decode_optional_game(queries.get_row_by_id(db, game_id))

    @_read_method(default=lambda: None)
    def get_current_game(self, mode: Mode) -> StoredGame | None:
        """Return the most recently opened game of `mode`, if any."""
        with self._database.open_for_read() as db:
            game = rows.decode_optional_game(queries.get_row_by_setting(db, f"{mode}_game"))
            return game if game and game.record.deal.rules.mode is mode else None

    @_read_method(default=lambda: None)
    def get_active_ranked_game(self, mode: Mode) -> StoredGame | None:
        """Return the game that must end before another ranked game of `mode` starts, if any."""
        with self._database.open_for_read() as db:
            return queries.get_active_ranked_game(db, mode)

    @_read_method(default=lambda: None)
    def get_first_attempt(self, day: date) -> StoredGame | None:
        with self._database.open_for_read() as db:
            return rows.decode_optional_game(queries.get_first_attempt_row(db, day))

    @_read_method(default=bool)
    def has_first_attempt(self, day: date) -> bool:
        """Return whether `day` has a first attempt, even a damaged one."""
        with self._database.open_for_read() as db:
            return queries.get_first_attempt_row(db, day) is not None

    @_read_method(default=dict)
    def get_daily_entries(self) -> dict[date, HistoryEntry]:
        """Return the first attempts at daily deals that have at least one trick, by day."""
        with self._database.open_for_read() as db:
            cursor = db.execute(
                f"SELECT * FROM games WHERE {queries.FIRST_ATTEMPT_CONDITION} AND tricks > 0"
            )
            return {entry.day: entry for entry in rows.decode_valid_entries(cursor) if entry.day}

    @_read_method(default=set)
    def get_solved_puzzles(self) -> set[int]:
        with self._database.open_for_read() as db:
            return {int(number) for (number,) in db.execute("SELECT number FROM solved_puzzles")}

    @_read_method(default=set)
    def get_first_attempt_puzzles(self) -> set[int]:
        """Return the numbers of the puzzles that were solved at the first attempt."""
        with self._database.open_for_read() as db:
            cursor = db.execute("SELECT number FROM solved_puzzles WHERE first_try")
            return {int(number) for (number,) in cursor}

    @_read_method(default=lambda: None)
    def find_recorded_game(self, game: StoredGame) -> StoredGame | None:
        """Return the stored version of the finished `game`, or None if its end is not saved."""
        with self._database.open_for_read() as db:
            return queries.find_recorded_game(db, game)

    @_read_method(default=lambda: None)
    def find_unfinished_challenge(self, challenge: StoredGame) -> StoredGame | None:
        with self._database.open_for_read() as db:
            return queries.find_unfinished_challenge(db, challenge)

    @_read_method(default=list)
    def list_skill_entries(self, limit: int, before_id: int | None = None) -> list[HistoryEntry]:
        """Return the Duels that satisfy `StoredGame.counts_toward_skill_stats`, newest first."""
        with self._database.open_for_read() as db:
            cursor = db.execute(
                f"SELECT * {_FROM_DUELS_BEFORE_ID} AND reason = 'most-cards' "
                "AND NOT practice AND NOT hinted ORDER BY id DESC LIMIT ?",
                (before_id or MAX_GAME_ID, limit),
            )
            return list(rows.decode_valid_entries(cursor))

    @_read_method(default=list)
    def list_duel_results(self, after_id: int, limit: int) -> list[DuelResult]:
        """Return the first `limit` finished Duels whose id exceeds `after_id`, oldest first."""
        with self._database.open_for_read() as db:
            return queries.list_duel_results(db, after_id, limit)

    @_read_method(default=lambda: None)
    def find_unscored_entry(self, before_id: int | None = None) -> HistoryEntry | None:
        """Return the newest finished Duel before `before_id` that has no skill score, if any."""
        with self._database.open_for_read() as db:
            cursor = db.execute(
                f"SELECT * {_FROM_DUELS_BEFORE_ID} AND given_away IS NULL ORDER BY id DESC",
                (before_id or MAX_GAME_ID,),
            )
            with closing(cursor):
                return next(rows.decode_valid_entries(cursor), None)

    @_read_method(default=lambda: None)
    def get_last_finished_entry(self, mode: Mode) -> HistoryEntry | None:
        with self._database.open_for_read() as db:
            row = queries.get_row_by_setting(db, f"{mode}_finished")
            entry = rows.decode_entry(row) if row else None
            return entry if isinstance(entry, HistoryEntry) else None

    @_read_method(default=list)
    def list_entries(self, offset: int = 0, limit: int = -1) -> list[HistoryEntry | DamagedEntry]:
        """Return the games that have a trick or a result, newest first. `limit=-1` means all."""
        with self._database.open_for_read() as db:
            cursor = db.execute(
                f"SELECT * {_FROM_LISTED_GAMES} ORDER BY id DESC LIMIT ? OFFSET ?", (limit, offset)
            )
            return [rows.decode_entry(row) for row in cursor]

    @_read_method(default=int)
    def count_entries(self) -> int:
        """Return the number of entries. This scans every game."""
        with self._database.open_for_read() as db:
            return int(db.execute(f"SELECT count(*) {_FROM_LISTED_GAMES}").fetchone()[0])

    @_read_method(default=dict)
    def get_totals(self) -> dict[GameCategory, CategoryTotals]:
        """Return the totals of each category that has at least one counted game."""
        with self._database.open_for_read() as db:
            totals = {}
            for category in CATEGORIES:
                category_totals = queries.get_totals(db, category)
                if category_totals:
                    totals[category] = category_totals
            return totals

    # Writing

    def save_settings(self, settings: Mapping[str, int | str]) -> None:
        with self._database.begin_transaction() as db:
            queries.save_settings(db, settings)

    def record_puzzle_attempt(self, puzzle_number: int) -> None:
        with self._database.begin_transaction() as db:
            db.execute(
                "INSERT INTO tried_puzzles VALUES (?, 1) "
                "ON CONFLICT (number) DO UPDATE SET tries = tries + 1",
                (puzzle_number,),
            )

    def record_puzzle_solved(self, puzzle_number: int) -> None:
        """Mark a puzzle as solved. Only the first call sets its first-attempt flag."""
        with self._database.begin_transaction(should_sync=True) as db:
            single_attempt_row = db.execute(
                "SELECT 1 FROM tried_puzzles WHERE number = ? AND tries = 1", (puzzle_number,)
            ).fetchone()
            db.execute(
                "INSERT OR IGNORE INTO solved_puzzles VALUES (?, ?)",
                (puzzle_number, bool(single_attempt_row)),
            )

    def save_skill_score(self, game_id: int, skill_score: SkillScore) -> None:
        with self._database.begin_transaction() as db:
            db.execute(
                "UPDATE games SET given_away = :given_away, habits = :habits WHERE id = :id",
                {**rows.encode_skill_score(skill_score), "id": game_id},
            )

    def save_game(self, game: StoredGame, summary: GameSummary) -> StoredGame:
        """Save `game` and return the stored game, which differs if `game` was stale."""
        with self._database.begin_transaction(should_sync=game.is_finished) as db:
            return queries.save_game(db, game, summary)
