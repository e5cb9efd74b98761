"""Statistics on a player's skill at Duel, independent of the luck of the deal.

Game analysis runs in a thread. The store is accessed only from the event loop.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from peace_tui.engine import GameOverError
from peace_tui.engine.dealers.advice import Mistake
from peace_tui.engine.habits import SkillScore, find_costliest_habit
from peace_tui.engine.review import analyze_game
from peace_tui.formatting import coaching
from peace_tui.play.rating import load_rating_change
from peace_tui.play.user_session import UserSession
from peace_tui.play.write_queue import WriteQueue
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import HistoryEntry, StoredGame

RECENT_GAME_COUNT = 10
TREND_GAME_COUNT = 40


@dataclass(frozen=True)
class SkillReport:
    """The coach's feedback after a Duel. For a puzzle, only `mistakes` is filled in."""

    score_text: str
    habit_text: str
    """Describes the costliest habit of recent games. Empty if there is none."""
    mistakes: list[Mistake]
    rating_text: str = ""
    """The player's rating and this game's effect on it. Empty if the game is unrated."""


@dataclass(frozen=True)
class SkillTrend:
    """The skill scores of recent games, with a one-line summary."""

    cards_lost: list[float]
    """The cards given away in each game, oldest first."""
    text: str


async def build_skill_report(
    game: StoredGame, session: UserSession, preset_play_count: int = 0
) -> SkillReport:
    """Analyze the finished Duel `game`, save its skill score and compare it with recent games.

    For a puzzle, `preset_play_count` is the number of plays before the starting position.
    """
    analysis = await asyncio.to_thread(analyze_game, game.record, game.seat, preset_play_count)
    if preset_play_count:
        return SkillReport("", "", analysis.notable_mistakes)
    skill_score = analysis.skill_score
    # The store marks the game as practice if the same deal was played before.
    recorded_game = session.history.find_recorded_game(game)
    game_id = None
    if recorded_game and recorded_game.id:
        game = recorded_game
        game_id = recorded_game.id
        session.write_queue.save_skill_score(game_id, skill_score)
    previous_scores = await load_recent_skill_scores(
        session.history, session.write_queue, RECENT_GAME_COUNT - 1, game_id
    )
    previous_cards_lost = [score.cards_lost for score in previous_scores]
    if game.record.given_up:
        score_text = coaching.format_partial_skill_score(skill_score.cards_lost)
    else:
        score_text = coaching.format_skill_score(
            skill_score.cards_lost, previous_cards_lost, can_be_best=game.counts_toward_skill_stats
        )
    habit_scores = previous_scores
    if game.counts_toward_skill_stats:
        habit_scores = [skill_score, *previous_scores]
    habit_cost = find_costliest_habit(habit_scores)
    habit_text = coaching.format_habit(habit_cost, len(habit_scores)) if habit_cost else ""
    rating_change = await load_rating_change(session.history, game)
    rating_text = rating_change.format() if rating_change else ""
    return SkillReport(score_text, habit_text, analysis.notable_mistakes, rating_text)


async def load_recent_skill_scores(
    history: HistoryStore,
    write_queue: WriteQueue,
    limit: int = RECENT_GAME_COUNT,
    before_id: int | None = None,
) -> list[SkillScore]:
    """Return the skill scores of the last `limit` games that count toward them, newest first.

    Missing scores are computed and saved. `before_id` excludes that game and all later ones.
    """
    skill_scores = []
    for entry in history.list_skill_entries(limit, before_id):
        if entry.skill_score:
            skill_scores.append(entry.skill_score)
            continue
        skill_score = await _compute_skill_score(entry, history)
        if skill_score:
            write_queue.save_skill_score(entry.id, skill_score)
            skill_scores.append(skill_score)
    return skill_scores


async def backfill_skill_scores(session: UserSession, on_progress: Callable[[], object]) -> None:
    """Compute and save each finished Duel's missing skill score, newest first.

    `on_progress` is called after each save. The task is safe to cancel at any time.
    """
    entry = session.history.find_unscored_entry()
    while entry:
        skill_score = await _compute_skill_score(entry, session.history)
        if skill_score:
            if not session.write_queue.save_skill_score(entry.id, skill_score):
                return
            on_progress()
        entry = session.history.find_unscored_entry(before_id=entry.id)


def get_skill_trend(session: UserSession) -> SkillTrend | None:
    """Return the recent skill trend, or None if no eligible game has a skill score yet."""
    cards_lost: list[float] = []
    for entry in session.history.list_skill_entries(TREND_GAME_COUNT):
        if entry.skill_score:
            cards_lost.insert(0, entry.skill_score.cards_lost)
    if not cards_lost:
        return None
    recent_mean = fmean(cards_lost[-RECENT_GAME_COUNT:])
    return SkillTrend(cards_lost, coaching.format_trend(recent_mean))


async def _compute_skill_score(entry: HistoryEntry, history: HistoryStore) -> SkillScore | None:
    """Return the skill score of the game in `entry`, or None if it cannot be loaded or replayed."""
    game = history.load_game(entry.id)
    if not game:
        return None
    try:
        analysis = await asyncio.to_thread(analyze_game, game.record, game.seat)
    except ValueError, GameOverError:
        return None  # A corrupt record must not prevent another game's report.
    return analysis.skill_score
