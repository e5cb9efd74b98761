"""The Elo rating: its formula, which games count, and the change that one game makes."""

import asyncio
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest

from peace_tui.engine import Game, Level, Side
from peace_tui.engine.record import Record
from peace_tui.play.rating import Rating, load_rating, load_rating_change
from peace_tui.play.replay import RecordLoader
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import DuelResult, StoredGame, TargetScore
from tests.support.games import WAR_7, make_deal, make_stored_duel, save_deal, save_game

WON_DUEL = make_stored_duel(1, "easy")
SECOND_WON_DUEL = make_stored_duel(2, "easy")


def make_finished_duel(player, dealer, level="easy"):
    game = Game(make_deal(player, dealer, mode="duel", level=level))
    game.finish()
    return StoredGame(Record.from_game(game), is_finished=True)


def make_resigned_duel():
    game = make_stored_duel(3, "easy", trick_count=2).record.replay()
    game.resign(Side.PLAYER)
    return StoredGame(Record.from_game(game), is_finished=True)


LOST_DUEL = make_finished_duel("2C 2D", "AC AD")
WON_DAILY_DUEL = replace(
    make_finished_duel("AC", "2C", "sharp"), target=TargetScore(2, date(2026, 1, 1))
)


@pytest.fixture
def history(history_path):
    with closing(HistoryStore(history_path, should_suppress_read_errors=True)) as store:
        yield store


def store_game(history, game):
    return history.save_game(game, RecordLoader(game.record, game.seat).summary)


async def format_change(history, game):
    change = await load_rating_change(history, game)
    return change and change.format()


@pytest.mark.parametrize(
    ("game", "expected_text"),
    [
        (WON_DUEL, "Rating 1208 (+8)"),
        (make_finished_duel("2C", "2D"), "Rating 1192 (-8)"),
        (LOST_DUEL, "Rating 1176 (-24)"),
        (make_resigned_duel(), "Rating 1176 (-24)"),
        (replace(LOST_DUEL, is_hinted=True), "Rating 1176 (-24)"),
        (WON_DAILY_DUEL, "Rating 1229 (+29)"),
        (replace(WON_DUEL, is_hinted=True), None),
        (replace(WON_DUEL, is_practice=True), None),
        (replace(WON_DAILY_DUEL, is_practice=True), None),
        (replace(WON_DUEL, opponent="ben", shared_id="x"), None),
        (make_stored_duel(1, "easy", trick_count=3), None),
    ],
)
async def test_first_game_changes_rating_only_if_it_counts(history, game, expected_text):
    assert await format_change(history, store_game(history, game)) == expected_text
    assert (await load_rating(history)).game_count == (1 if expected_text else 0)


async def test_war_and_unsaved_duel_are_unrated(history, home):
    save_deal(home, WAR_7)
    assert await load_rating(history) == Rating(1200, 1200, 0)
    assert await load_rating_change(history, WON_DUEL) is None


@pytest.mark.parametrize(("game_count", "expected_rating"), [(19, 1416), (20, 1408)])
def test_k_factor_halves_after_twenty_games(game_count, expected_rating):
    rating = Rating(1400, 1400, game_count).with_results([DuelResult(1, Level.STEADY, 1)])
    assert rating == (expected_rating, expected_rating, game_count + 1)


async def test_games_of_another_process_count_and_earlier_change_is_stable(history, history_path):
    first_win = store_game(history, WON_DUEL)
    assert (await load_rating(history)).format_with_highest() == "Rating 1208, highest 1208"
    save_game(history_path, SECOND_WON_DUEL)
    save_game(history_path, LOST_DUEL)
    assert (await load_rating(history)).format_with_highest() == "Rating 1191, highest 1216"
    assert await format_change(history, first_win) == "Rating 1208 (+8)"


async def test_game_that_ends_out_of_id_order_shows_current_rating(history):
    started_game = store_game(
        history,
        replace(WON_DAILY_DUEL, record=Record(WON_DAILY_DUEL.record.deal), is_finished=False),
    )
    assert await format_change(history, store_game(history, WON_DUEL)) == "Rating 1208 (+8)"
    finished_game = store_game(history, replace(WON_DAILY_DUEL, id=started_game.id))
    assert await format_change(history, finished_game) == "Rating 1236 (+28)"
    assert (await load_rating(history)).format_current() == "Rating 1236"


async def test_long_history_is_read_in_batches_that_yield_to_event_loop(history, monkeypatch):
    for game in (WON_DUEL, replace(WON_DAILY_DUEL, is_practice=True), SECOND_WON_DUEL, LOST_DUEL):
        store_game(history, game)
    expected_rating = await load_rating(history)
    monkeypatch.setattr("peace_tui.play.rating._GAMES_PER_BATCH", 2)
    task = asyncio.create_task(load_rating(history))
    await asyncio.sleep(0)
    assert not task.done()
    assert await task == expected_rating


async def test_unreadable_history_has_no_rating(history, history_path):
    history_path.parent.mkdir()
    history_path.write_bytes(b"not a database" * 100)
    assert await load_rating(history) is None


def test_history_command_shows_current_and_highest_rating(history_path, run_cli):
    save_game(history_path, WON_DUEL)
    save_game(history_path, LOST_DUEL)
    assert run_cli("history")[1].startswith("Rating 1184, highest 1208\n")
