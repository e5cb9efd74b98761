"""A damaged row in the history is reported and left unchanged, and everything else works."""

import io
import json
import sqlite3
from contextlib import closing
from datetime import date
from itertools import cycle

import pytest

from peace_tui.engine import Deal, Mode, Rules
from peace_tui.play.game_requests import DailyRequest, LadderRequest
from peace_tui.store.history import HistoryStore
from peace_tui.store.models import TargetScore
from tests.play.helpers import play_duel
from tests.support.games import PEACE_7, WAR_7, make_stored_duel, play_tricks, save_deal, save_game
from tests.support.pilot import run_app

INVALID_VALUES = ["AS AS", "", "\x1b[2J", b"\xff", -1, 2**63 - 1, float("inf")]


def list_columns(table):
    with closing(HistoryStore(None)) as store, store._database.open_for_read() as db:
        return [row["name"] for row in db.execute(f"PRAGMA table_info({table})")]


GAME_COLUMNS = [column for column in list_columns("games") if column != "id"]


@pytest.fixture(autouse=True)
def stored_games(home, history_path):
    """Save games 1 to 5: finished Peace, War in progress, two finished Duels and an active one."""
    save_deal(home, PEACE_7)
    save_deal(home, WAR_7, trick_count=5)
    save_game(history_path, make_stored_duel(1, "easy"))
    save_game(history_path, make_stored_duel(2, "easy", target=TargetScore(4, date.today())))
    save_game(history_path, make_stored_duel(3, "easy", trick_count=3))
    execute_sql(history_path, "UPDATE games SET given_away = 1, habits = '[]' WHERE id IN (3, 4)")


def execute_sql(history_path, statement, *parameters):
    with closing(sqlite3.connect(history_path)) as db, db:
        return db.execute(statement, parameters).fetchall()


def read_row(history_path, game_id):
    return execute_sql(history_path, "SELECT * FROM games WHERE id = ?", game_id)


@pytest.mark.parametrize(
    ("game_id", "mode", "assignment"),
    [
        (5, Mode.DUEL, "plays = 'AS AS'"),
        (5, Mode.DUEL, "tricks = 0"),
        (5, Mode.DUEL, "tricks = 5000"),
        (5, Mode.DUEL, "mode = 'war'"),
        (5, Mode.DUEL, "level = 'unknown'"),
        (2, Mode.WAR, "tricks = 100"),
        (2, Mode.WAR, "tricks = 5000"),
        (2, Mode.WAR, "reason = 'most-cards'"),
        (1, Mode.PEACE, "reason = NULL"),
    ],
)
async def test_damaged_current_game_is_named_unchanged_and_replaced(
    history_path, start_session, game_id, mode, assignment
):
    execute_sql(history_path, f"UPDATE games SET {assignment} WHERE id = ?", game_id)
    damaged_row = read_row(history_path, game_id)
    session = start_session(mode)
    controller = session.controller
    assert controller.notice == f"Game {game_id} is damaged, and cannot be opened."
    assert (controller.view.rules.mode, controller.view.tricks) == (mode, 0)
    if mode is Mode.DUEL:
        await play_duel(controller, 1)
    else:
        play_tricks(controller, 1)
    assert session.write_queue.error_message is None
    assert not controller.is_practice
    assert session.open_game(mode).notice == ""
    assert read_row(history_path, game_id) == damaged_row


async def test_damaged_first_attempt_makes_next_attempt_practice(history_path, start_session):
    execute_sql(history_path, "UPDATE games SET plays = 'AS AS' WHERE id = 4")
    damaged_row = read_row(history_path, 4)
    session = start_session(DailyRequest())
    assert session.controller.notice == "Game 4 is damaged, and cannot be opened."
    assert session.controller.is_practice
    assert not session.progress.get_standing().is_daily_waiting
    assert read_row(history_path, 4) == damaged_row


def test_game_with_same_deal_as_damaged_game_is_saved(history_path, start_session):
    execute_sql(history_path, "UPDATE games SET dealer = '' WHERE id = 1")
    session = start_session(PEACE_7)
    play_tricks(session.controller)
    assert session.write_queue.error_message is None


def test_commands_name_damaged_game_and_list_others(history_path, run_cli):
    execute_sql(history_path, "UPDATE games SET plays = 'AS AS' WHERE id = 3")
    execute_sql(history_path, "UPDATE games SET mode = 'unknown' WHERE id = 2")
    status, stdout, stderr = run_cli("history", "--json")
    assert (status, stderr) == (0, "peace: game 2 is damaged, and is not listed\n")
    assert [entry["id"] for entry in json.loads(stdout)] == [5, 4, 3, 1]
    for command in ("export", "replay"):
        status, _, stderr = run_cli(command, 3)
        assert status == 1
        assert "game 3 is damaged" in stderr


async def test_screen_names_damaged_game_at_start_and_in_history(history_path):
    execute_sql(history_path, "UPDATE games SET plays = 'AS AS' WHERE id = 5")
    execute_sql(history_path, "UPDATE games SET seat = 'unknown' WHERE id = 3")
    async with run_app(history_path=history_path) as driver:
        assert "Game 5 is damaged, and cannot be opened." in driver.text
        text = await driver.press("h down down")
        assert "3  Damaged" in text
        assert "Duel vs easy" in text
        assert "Cannot open that game: game 3 is damaged." in await driver.press("enter")


@pytest.mark.parametrize("column", GAME_COLUMNS)
def test_invalid_value_in_game_column_fails_no_start_or_command(
    history_path, start_session, run_cli, column
):
    for value in INVALID_VALUES:
        execute_sql(history_path, f"UPDATE OR IGNORE games SET {column} = ?", value)
        status, stdout, _ = run_cli("history")
        assert status == 0, value
        assert "\x1b" not in stdout
        json.loads(run_cli("history", "--json")[1], parse_constant=pytest.fail)
        assert run_cli("export", 3)[0] in (0, 1), value
        session = start_session()
        for request in (Mode.PEACE, Mode.WAR, LadderRequest()):
            session.open_game(request).get_replay()
            assert session.write_queue.error_message is None, value


@pytest.mark.parametrize(
    ("table", "column"),
    [
        *(("games", column) for column in GAME_COLUMNS),
        *(("totals", column) for column in list_columns("totals")),
        ("settings", "value"),
    ],
)
async def test_invalid_value_in_any_column_crashes_no_dialog(history_path, table, column):
    """Each row of `table` gets a different one of `INVALID_VALUES`."""
    key = list_columns(table)[0]
    keys = execute_sql(history_path, f"SELECT {key} FROM {table}")
    for (key_value,), value in zip(keys, cycle(reversed(INVALID_VALUES))):
        statement = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {key} = ?"
        execute_sql(history_path, statement, value, key_value)
    async with run_app(history_path=history_path) as driver:
        for key_names, screen_name in [
            ("g down", "GamesDialog"),
            ("o", "OptionsDialog"),
            ("h down down", "HistoryDialog"),
        ]:
            await driver.press(key_names)
            assert driver.screen_name == screen_name
            await driver.press("escape")


def read_totals(history_path):
    with closing(HistoryStore(history_path)) as store:
        return store.get_totals()


@pytest.mark.parametrize("sql_value", ["'AS'", "x'ff'", "CAST(x'ff' AS TEXT)", "1.5", "-1 << 63"])
def test_damaged_totals_are_recounted_and_block_no_save(history_path, tmp_path, sql_value):
    save_game(history_path, make_stored_duel(3, "easy", id=5))  # Finish the active Duel.
    save_game(history_path, make_stored_duel(13, "easy", is_practice=True))
    for seed in range(14, 19):
        save_game(history_path, make_stored_duel(seed, "easy", is_hinted=seed < 16))
    intact_path = history_path.copy(tmp_path / "intact.db")
    for column in ("wins", "losses", "ties", "streak", "best_streak", "longest_game"):
        execute_sql(history_path, f"UPDATE totals SET {column} = {sql_value}")
    assert read_totals(history_path) == read_totals(intact_path)
    for path in (history_path, intact_path):
        save_game(path, make_stored_duel(20, "easy"))
    assert read_totals(history_path) == read_totals(intact_path)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (table, column)
        for table in ("totals", "settings", "solved_puzzles", "tried_puzzles")
        for column in list_columns(table)
        if column != "number"  # SQLite itself rejects a non-integer rowid.
    ],
)
def test_invalid_value_in_small_table_fails_no_save_or_command(
    history_path, start_session, run_cli, table, column
):
    execute_sql(history_path, "INSERT INTO solved_puzzles VALUES (1, 1)")
    execute_sql(history_path, "INSERT INTO tried_puzzles VALUES (1, 1)")
    for seed, value in enumerate(INVALID_VALUES, start=100):
        execute_sql(history_path, f"UPDATE OR IGNORE {table} SET {column} = ?", value)
        assert run_cli("history")[0] == 0, value
        session = start_session(Deal.shuffled(Rules(), seed))
        play_tricks(session.controller)
        session.write_queue.record_puzzle_attempt(1)
        session.write_queue.record_puzzle_solved(1)
        assert session.write_queue.error_message is None, value


async def test_active_duel_setting_that_refers_to_war_is_ignored(history_path, start_session):
    execute_sql(history_path, "UPDATE settings SET value = 2 WHERE name = 'duel_at_stake'")
    controller = start_session(LadderRequest()).controller
    assert controller.view.rules.mode is Mode.DUEL
    await play_duel(controller, 1)
    assert controller.is_active_ranked


def test_invalid_utf8_damages_only_its_game(history_path, run_cli):
    execute_sql(history_path, "UPDATE games SET mode = CAST(x'ff' AS TEXT) WHERE id = 2")
    status, _, stderr = run_cli("history")
    assert (status, stderr) == (0, "peace: game 2 is damaged, and is not listed\n")


def test_text_game_names_damaged_first_attempt(history_path, run_cli, monkeypatch):
    execute_sql(history_path, "UPDATE games SET plays = 'AS AS' WHERE id = 4")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"quit\n")))
    _, stdout, stderr = run_cli("text", "daily")
    assert "Game 4 is damaged, and cannot be opened." in stderr
    assert "This try is practice." in stdout
