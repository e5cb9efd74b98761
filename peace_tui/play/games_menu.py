"""The data that the Games dialog shows."""

from dataclasses import dataclass
from datetime import date

from peace_tui.play.progress import LadderProgress
from peace_tui.play.user_session import UserSession
from peace_tui.store.models import HistoryEntry, StoredGame


@dataclass(frozen=True, kw_only=True)
class GamesMenuData:
    day: date
    """The date of the daily deal to offer."""
    first_attempt: HistoryEntry | None
    streak: int
    ladder: LadderProgress
    active_ranked_game: StoredGame | None
    next_puzzle: int
    solved_puzzles: set[int]
    first_attempt_solved_count: int

    @classmethod
    def from_session(cls, session: UserSession) -> GamesMenuData:
        progress = session.progress
        history = session.history
        day = progress.get_day_to_play()
        return cls(
            day=day,
            first_attempt=history.get_daily_entries().get(day),
            streak=progress.get_daily_streak(),
            ladder=progress.get_ladder(),
            active_ranked_game=session.get_active_ranked_game(),
            next_puzzle=progress.get_next_puzzle_number(),
            solved_puzzles=history.get_solved_puzzles(),
            first_attempt_solved_count=len(history.get_first_attempt_puzzles()),
        )
