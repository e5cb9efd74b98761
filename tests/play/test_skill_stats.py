"""Skill reports and trends, and the skill scores stored in the history."""

import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import pytest

from peace_tui.engine import Deal, Game, Rules, Side
from peace_tui.engine.habits import Habit, HabitCost, SkillScore
from peace_tui.engine.puzzles import generate_puzzle
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from peace_tui.formatting import coaching
from peace_tui.play import skill_stats
from peace_tui.store.models import StoredGame
from tests.play.helpers import lock_database
from tests.support.games import save_game


@cache
def make_finished_duel(seed, level="steady", seat=Side.PLAYER, resign_after_tricks=None, **options):
    """Return a finished Duel in which the strategy of `level` plays `seat`."""
    game = Game(Deal.shuffled(Rules(mode="duel"), seed))
    while game.turn and game.tricks != resign_after_tricks:
        game.move(game.suggest(level if game.turn is seat else None))
    if game.turn:
        game.resign(seat)
    return StoredGame(Record.from_game(game), seat=seat, is_finished=True, **options)


def save_games(history_path, *games):
    """Save `games` to an empty history, and return them with their ids."""
    for game in games:
        save_game(history_path, game)
    return [replace(game, id=game_id) for game_id, game in enumerate(games, 1)]


def compute_cards_lost(game):
    return analyze_game(game.record, game.seat).skill_score.cards_lost


def get_stored_scores(session):
    return [entry.cards_lost for entry in session.history.list_entries()]


async def test_report_compares_with_earlier_games_and_saves_their_scores(
    start_session, history_path
):
    games = save_games(
        history_path,
        make_finished_duel(1, "easy"),
        make_finished_duel(2, "easy"),
        make_finished_duel(3, "sharp"),
    )
    session = start_session()
    assert get_stored_scores(session) == [None] * 3
    report = await skill_stats.build_skill_report(games[2], session)
    assert report.score_text.endswith(", your best in 3 games.")
    assert report.mistakes == analyze_game(games[2].record, Side.PLAYER).notable_mistakes
    assert get_stored_scores(session) == list(map(compute_cards_lost, games[::-1]))
    oldest_report = await skill_stats.build_skill_report(games[0], session)
    assert (
        oldest_report.score_text
        == f"You gave away about {round(compute_cards_lost(games[0]))} cards."
    )


async def test_report_takes_habit_from_last_ten_games_and_mistakes_from_this_game(
    start_session, history_path
):
    *earlier_games, game = save_games(
        history_path, *map(make_finished_duel, range(10)), make_finished_duel(10, "easy")
    )
    analysis = analyze_game(game.record, Side.PLAYER)
    habit_cost = min(analysis.skill_score.habit_costs, key=lambda cost: cost.cards_lost)
    session = start_session()
    for earlier_game in earlier_games:
        session.write_queue.save_skill_score(
            earlier_game.id, SkillScore(8, [HabitCost(habit_cost.habit, 2, 8)])
        )
    session.write_queue.save_skill_score(
        earlier_games[0].id, SkillScore(900, [HabitCost(Habit.SHUNS_WAR, 1, 900)])
    )
    report = await skill_stats.build_skill_report(game, session)
    assert report.score_text.endswith("; your recent average is 8.")
    phrase = coaching.HABIT_DESCRIPTIONS[habit_cost.habit]
    occurrence_count = 9 * 2 + habit_cost.occurrence_count  # Nine earlier games have two each.
    assert report.habit_text == f"Habit: {phrase}, {occurrence_count} times in 10 games."
    assert min(mistake.loss for mistake in report.mistakes) >= 2


async def test_report_excludes_practice_game_from_habit(start_session, history_path):
    *earlier_games, practice_game = save_games(
        history_path,
        *map(make_finished_duel, range(3)),
        make_finished_duel(3, "easy", is_practice=True),
    )
    session = start_session()
    for earlier_game in earlier_games:
        session.write_queue.save_skill_score(
            earlier_game.id, SkillScore(3, [HabitCost(Habit.SHUNS_WAR, 2, 3)])
        )
    report = await skill_stats.build_skill_report(practice_game, session)
    assert report.habit_text == "Habit: passing up a good war, 6 times in 3 games."


async def test_report_for_master_play_has_no_habit_or_mistakes(start_session):
    report = await skill_stats.build_skill_report(make_finished_duel(1, "master"), start_session())
    assert report == skill_stats.SkillReport("You gave away hardly a card.", "", [])


@pytest.mark.parametrize(
    "options", [{"is_practice": True}, {"is_hinted": True}, {"resign_after_tricks": 3}]
)
async def test_report_and_trend_exclude_practice_hinted_and_resigned_games(
    start_session, history_path, options
):
    weak_game, excluded_game, last_game = save_games(
        history_path,
        make_finished_duel(1, "easy"),
        make_finished_duel(2, "master", **options),
        make_finished_duel(3, "sharp"),
    )
    session = start_session()
    assert "best" not in (await skill_stats.build_skill_report(excluded_game, session)).score_text
    last_report = await skill_stats.build_skill_report(last_game, session)
    assert last_report.score_text.endswith("your best in 2 games.")
    assert skill_stats.get_skill_trend(session).cards_lost == [
        compute_cards_lost(weak_game),
        compute_cards_lost(last_game),
    ]


async def test_report_for_shared_game_uses_own_seat_before_and_after_save(
    start_session, history_path
):
    save_game(history_path, make_finished_duel(1, "easy"))
    game = make_finished_duel(2, "wary", Side.DEALER, opponent="friend", shared_id="4f1c")
    session = start_session()
    report_before_save = await skill_stats.build_skill_report(game, session)
    assert report_before_save.score_text.endswith("your best in 2 games.")
    save_game(history_path, game)
    assert await skill_stats.build_skill_report(game, session) == report_before_save
    assert get_stored_scores(session)[0] == compute_cards_lost(game)


async def test_report_for_puzzle_has_only_mistakes(start_session):
    puzzle_record = generate_puzzle(1).record
    game = puzzle_record.replay()
    game.finish()
    failed_attempt = StoredGame(Record.from_game(game), is_practice=True, is_finished=True)
    report = await skill_stats.build_skill_report(
        failed_attempt, start_session(), preset_play_count=len(puzzle_record.plays)
    )
    assert (report.score_text, report.habit_text) == ("", "")
    assert [mistake.trick_number for mistake in report.mistakes] == [24]


async def test_report_succeeds_when_history_is_locked_and_scores_are_backfilled(
    start_session, history_path
):
    _, game = save_games(
        history_path, make_finished_duel(1, "easy"), make_finished_duel(2, "sharp")
    )
    session = start_session()
    with lock_database(history_path):
        report = await skill_stats.build_skill_report(game, session)
        await skill_stats.backfill_skill_scores(session, pytest.fail)
    assert report.score_text.endswith("your best in 2 games.")
    assert session.write_queue.error_message is None
    await skill_stats.backfill_skill_scores(session, lambda: None)
    assert None not in get_stored_scores(session)


async def test_backfill_runs_newest_first_and_can_be_cancelled(start_session, history_path):
    games = save_games(
        history_path, make_finished_duel(1), make_finished_duel(2), make_finished_duel(3)
    )
    session = start_session()
    assert skill_stats.get_skill_trend(session) is None
    task = asyncio.create_task(skill_stats.backfill_skill_scores(session, lambda: task.cancel()))
    await asyncio.wait([task])
    assert get_stored_scores(session) == [compute_cards_lost(games[2]), None, None]
    unscored_counts = []
    await skill_stats.backfill_skill_scores(
        session, lambda: unscored_counts.append(get_stored_scores(session).count(None))
    )
    assert unscored_counts == [1, 0]


async def test_report_and_backfill_skip_game_with_corrupt_plays(start_session, history_path):
    _, game = save_games(history_path, make_finished_duel(1), make_finished_duel(2))
    with closing(sqlite3.connect(history_path)) as db, db:
        db.execute("UPDATE games SET plays = 'AS AS' WHERE id = 1")
    session = start_session()
    assert (await skill_stats.build_skill_report(game, session)).score_text.endswith(" cards.")
    await skill_stats.backfill_skill_scores(session, pytest.fail)


def test_trend_lists_forty_games_and_summarizes_last_ten(start_session, history_path):
    games = save_games(history_path, *map(make_finished_duel, range(42)))
    session = start_session()
    for game in games:
        session.write_queue.save_skill_score(game.id, SkillScore(43 - game.id, []))
    assert skill_stats.get_skill_trend(session) == skill_stats.SkillTrend(
        list(range(40, 0, -1)),
        "Lately you give away about 5.5 cards a game, closest to wary's play.",
    )


def test_history_command_shows_trend_and_skill_scores(start_session, history_path, run_cli):
    games = save_games(history_path, make_finished_duel(1), make_finished_duel(2))
    text = run_cli("history")[1]
    assert skill_stats.get_skill_trend(start_session()).text in text
    assert f" {compute_cards_lost(games[0]):.1f}  " in text.splitlines()[-1]
    entries = json.loads(run_cli("history", "--json")[1])
    assert [entry["given_away"] for entry in entries] == list(map(compute_cards_lost, games[::-1]))
