"""A player's progress on the dealer ladder, in the puzzles and in the daily deals."""

from collections.abc import Container
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from peace_tui.engine import Level, Mode
from peace_tui.engine.record import Record
from peace_tui.engine.rules import LADDER
from peace_tui.play.rating import Rating
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import (
    CategoryTotals,
    GameCategory,
    HistoryEntry,
    StoredGame,
    TargetScore,
)
lazy from peace_tui.engine.daily import DailyDeal, find_daily_deal
lazy from peace_tui.engine.puzzles import get_puzzle_order

WINS_TO_ADVANCE = 2
_ONE_DAY = timedelta(days=1)


class LadderProgress(NamedTuple):
    win_counts: dict[Level, int]
    """Wins in ranked games, by dealer level."""

    def is_beaten(self, level: Level) -> bool:
        return self.win_counts[level] >= WINS_TO_ADVANCE

    def format_goal(self, level: Level) -> str:
        """Return the wins still needed against `level` and their effect, e.g. "twice to climb"."""
        wins_text = "once more" if self.win_counts[level] else "twice"
        purpose = "finish" if level is LADDER[-1] else "climb"
        return f"{wins_text} to {purpose}"

    def format_result(self, level: Level, has_won: bool) -> str:
        """Describe the progress after the latest game against `level`, or return "" if none."""
        win_count = self.win_counts[level]
        if win_count < WINS_TO_ADVANCE:
            return f"{win_count} of {WINS_TO_ADVANCE} wins against {level}"
        if win_count > WINS_TO_ADVANCE or not has_won:
            return ""
        if level is LADDER[-1]:
            return f"You have beaten {level}, the top of the ladder."
        return f"You have beaten {level}, and climb to {self.current_level}."

    @property
    def current_level(self) -> Level:
        """The level above the highest beaten level, capped at the top of the ladder."""
        current_level = LADDER[0]
        for level, next_level in pairwise([*LADDER, LADDER[-1]]):
            if self.is_beaten(level):
                current_level = next_level
        return current_level


class PlayerStanding(NamedTuple):
    """What the welcome before a game's first trick says about the player."""

    ladder: LadderProgress
    played_modes: frozenset[Mode]
    """The modes that have a counted game. Empty for a newcomer."""
    is_daily_waiting: bool
    """Whether the first attempt at today's deal can be started or resumed."""
    rating: Rating | None = None
    """None until it is loaded, and for a newcomer."""

    def format_welcome(self, target: TargetScore | None) -> str:
        """Return the rating and the state of today's deal, unless `target` is that deal's."""
        sentences = [f"{self.rating.format_current()}."] if self.rating else []
        if not self.is_daily_waiting:
            sentences.append("You have played today's deal.")
        elif not target or target.day != date.today():
            sentences.append("Today's deal is waiting: press g.")
        return " ".join(sentences)


class PlayerProgress:
    def __init__(self, history: HistoryStore) -> None:
        self.daily_deals: dict[date, DailyDeal] = {}
        """The daily deals that were found in advance, since a search takes about 0.1 seconds."""
        self._history = history

    def get_ladder(self) -> LadderProgress:
        totals = self._history.get_totals()
        win_counts = {}
        for level in Level:
            category = GameCategory(Mode.DUEL, level)
            win_counts[level] = totals.get(category, CategoryTotals()).wins
        return LadderProgress(win_counts)

    def get_standing(self) -> PlayerStanding:
        """Return the standing without its rating, which `load_rating` computes in batches."""
        played_modes = frozenset(category.mode for category in self._history.get_totals())
        first_attempt = self._history.get_first_attempt(date.today())
        is_daily_waiting = (
            not first_attempt.is_finished if first_attempt else not self._history.read_error
        )
        return PlayerStanding(self.get_ladder(), played_modes, is_daily_waiting)

    def is_latest_duel(self, game: StoredGame) -> bool:
        """Return whether no Duel ended after `game`, so that `get_ladder` describes its result."""
        recorded_game = self._history.find_recorded_game(game)
        last_entry = self._history.get_last_finished_entry(Mode.DUEL)
        return bool(recorded_game and last_entry and recorded_game.id == last_entry.id)

    def get_next_puzzle_number(self, after_number: int = 0) -> int:
        """Return the next unsolved puzzle after `after_number` in puzzle order, wrapping around."""
        order = get_puzzle_order()
        start_index = order.index(after_number) + 1 if after_number else 0
        numbers = order[start_index:] + order[:start_index]
        solved_numbers = self._history.get_solved_puzzles()
        for number in numbers:
            if number not in solved_numbers:
                return number
        return numbers[0]

    def get_finished_daily_entries(self) -> dict[date, HistoryEntry]:
        """Return the finished first attempts at daily deals, by day."""
        return {
            day: entry for day, entry in self._history.get_daily_entries().items() if entry.reason
        }

    def get_daily_streak(self) -> int:
        """Return the number of consecutive days with a finished daily deal.

        The streak may end yesterday, since today's deal can still be played, or tomorrow, after
        travel to an earlier time zone. A later date implies a wrong clock, and is ignored.
        Only dates are compared, never times.
        """
        days = self.get_finished_daily_entries()
        today = date.today()
        return max(
            _count_consecutive_days(last_day, days)
            for last_day in (today - _ONE_DAY, today, today + _ONE_DAY)
        )

    def get_day_to_play(self) -> date:
        """Return yesterday if its attempt is unfinished and today's is unstarted, else today."""
        today = date.today()
        yesterday = today - _ONE_DAY
        entries = self._history.get_daily_entries()
        is_yesterday_unfinished = yesterday in entries and not entries[yesterday].reason
        if is_yesterday_unfinished and today not in entries:
            return yesterday
        return today

    def resolve_challenge(self, game: StoredGame) -> StoredGame:
        """Return `game`, or for a new challenge, the unfinished game with the same code if any."""
        if game.id or game.day or not game.target:
            return game
        return self._history.find_unfinished_challenge(game) or game

    def get_resumable_attempt(self, day: date) -> StoredGame | None:
        """Return the first attempt for `day`, or None if there is none that can be resumed."""
        first_attempt = self._history.get_first_attempt(day)
        if not first_attempt or first_attempt.is_finished:
            return None
        if first_attempt.record.tricks or day == date.today():
            return first_attempt
        return None

    def get_or_create_attempt(self, day: date, can_be_ranked: bool) -> StoredGame:
        """Return the resumable attempt for `day`, or else a new game of that day's deal."""
        attempt = self.get_resumable_attempt(day)
        if attempt:
            return attempt
        daily_deal = self.daily_deals.get(day) or find_daily_deal(day)
        is_first_attempt = can_be_ranked and not self._history.has_first_attempt(day)
        return StoredGame(
            Record(daily_deal.deal),
            is_practice=not is_first_attempt,
            target=TargetScore(daily_deal.par, day),
        )


def format_next_deal_countdown() -> str:
    """Return the time until local midnight, as a message.

    The time is relative, because a visitor's time zone may differ from the host's.
    Subtracting timestamps accounts for daylight saving changes.
    """
    midnight = datetime.combine(date.today() + _ONE_DAY, time.min)
    seconds = midnight.timestamp() - datetime.now().timestamp()
    hours, minutes = divmod(ceil(seconds / 60), 60)
    if hours:
        return f"Next deal in {hours} h {minutes} min"
    return f"Next deal in {minutes} min"


def _count_consecutive_days(last_day: date, days: Container[date]) -> int:
    day_count = 0
    while last_day - day_count * _ONE_DAY in days:
        day_count += 1
    return day_count
