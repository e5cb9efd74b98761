"""A player's Elo rating against the dealers. It is computed from the history and never stored."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

from peace_tui.engine import Level, Mode
from peace_tui.play.scheduling import BATCH_DELAY_SECONDS
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import DuelResult, StoredGame

INITIAL_RATING = 1200
DEALER_RATINGS = {
    Level.EASY: 1010,
    Level.STEADY: 1400,
    Level.BOLD: 1420,
    Level.WARY: 1500,
    Level.SHARP: 1570,
    Level.MASTER: 1610,
}
"""A Bradley-Terry fit to a tournament of the dealers, with `steady` fixed at 1400."""

_ELO_SCALE = 400
"""The rating difference at which the stronger side is expected to score ten times as much."""
_PROVISIONAL_GAME_COUNT = 20
_PROVISIONAL_K_FACTOR = 32
_K_FACTOR = 16
"""The largest change from one game. A player's first games use the provisional factor."""
_GAMES_PER_BATCH = 500


class Rating(NamedTuple):
    """A player's unrounded rating after `game_count` rated games."""

    current: float = INITIAL_RATING
    highest: float = INITIAL_RATING
    game_count: int = 0

    def with_results(self, results: Iterable[DuelResult]) -> Rating:
        """Return the rating after `results`, in order. Unrated results are skipped."""
        current, highest, game_count = self
        for _, level, points in results:
            if level is None:
                continue
            odds_against = 10 ** ((DEALER_RATINGS[level] - current) / _ELO_SCALE)
            expected_points = 1 / (1 + odds_against)
            is_provisional = game_count < _PROVISIONAL_GAME_COUNT
            k_factor = _PROVISIONAL_K_FACTOR if is_provisional else _K_FACTOR
            current += k_factor * (points - expected_points)
            highest = max(highest, current)
            game_count += 1
        return Rating(current, highest, game_count)

    def format_current(self) -> str:
        return f"Rating {round(self.current)}"

    def format_with_highest(self) -> str:
        return f"{self.format_current()}, highest {round(self.highest)}"


class RatingChange(NamedTuple):
    """The ratings without and with one game."""

    before: Rating
    after: Rating

    def format(self) -> str:
        """Return e.g. "Rating 1208 (+8)". The change is the difference of the rounded ratings."""
        change = round(self.after.current) - round(self.before.current)
        return f"{self.after.format_current()} ({change:+})"


async def load_rating(history: HistoryStore) -> Rating | None:
    """Return the rating after all games in `history`, or None if it cannot be read."""
    rating = Rating()
    async for results in _iter_result_batches(history):
        rating = rating.with_results(results)
    return None if history.read_error else rating


async def load_rating_change(history: HistoryStore, game: StoredGame) -> RatingChange | None:
    """Return the effect of `game` on the rating, or None if it is unrated or its end is unsaved.

    For the Duel that ended last, `after` is the current rating, which includes any game that
    started later but ended first. For any other Duel, games with a higher id are excluded.
    """
    recorded_game = history.find_recorded_game(game)
    if not (recorded_game and recorded_game.id and recorded_game.is_ranked):
        return None
    game_id = recorded_game.id
    last_entry = history.get_last_finished_entry(Mode.DUEL)
    has_ended_last = last_entry is not None and last_entry.id == game_id
    before = Rating()
    after = Rating()
    async for results in _iter_result_batches(history):
        if not has_ended_last:
            results = [result for result in results if result.game_id <= game_id]
        before = before.with_results(result for result in results if result.game_id != game_id)
        after = after.with_results(results)
    if history.read_error or before.game_count == after.game_count:
        return None
    return RatingChange(before, after)


async def _iter_result_batches(history: HistoryStore) -> AsyncIterator[list[DuelResult]]:
    """Yield the finished Duels in id order, sleeping between batches so that input is handled."""
    results = history.list_duel_results(after_id=0, limit=_GAMES_PER_BATCH)
    yield results
    while len(results) == _GAMES_PER_BATCH:
        await asyncio.sleep(BATCH_DELAY_SECONDS)
        results = history.list_duel_results(results[-1].game_id, _GAMES_PER_BATCH)
        yield results
