"""Saving and restoring sessions, with concurrent processes and storage failures."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from peace_tui.engine import Deal, Game, Mode, Rules, Side
from peace_tui.engine.record import Record
from peace_tui.play.replay import RecordLoader
from peace_tui.play.user_session import Preferences
from peace_tui.play.write_queue import SaveHandle
from peace_tui.store.database import PAGE_BYTES, StoreError
from peace_tui.store.history import HISTORY_DATABASE, HistoryStore
from peace_tui.store.models import GameCategory, StoredGame
from tests.play.helpers import lock_database
from tests.support.games import PEACE_7, WAR_7, WAR_RULES, make_deal, play_tricks


def get_stored_trick_counts(session):
    return [entry.trick_count for entry in session.history.list_entries()]


def get_current_deal(session):
    return session.controller.get_replay().game.record.deal


def test_start_restores_games_and_preferences_without_close(start_session):
    first_session = start_session(PEACE_7)
    war_deal = Deal.shuffled(replace(WAR_RULES, ace="low"), seed=2**64 - 1)
    play_tricks(first_session.controller, 3)
    play_tricks(first_session.open_game(Record(war_deal)), 12)
    first_session.set_preferences(Preferences(animation=False, four_colours=True, speed=4))
    second_session = start_session()
    assert get_current_deal(second_session) == war_deal
    assert second_session.controller.view.tricks == 12
    assert second_session.preferences == first_session.preferences
    assert second_session.open_game(second_session.toggle_target_mode).view.tricks == 3
    assert get_current_deal(second_session) == PEACE_7
    assert start_session(Mode.WAR).controller.view.tricks == 12


def test_start_restores_deal_with_explicit_hands(start_session):
    deal = make_deal("AC 3D", "2C", mode="war", short="draw")
    start_session(deal)
    assert get_current_deal(start_session()) == deal


def test_move_is_saved_before_listener_is_notified(start_session):
    session = start_session(WAR_7)
    trick_counts = []
    listener = SimpleNamespace(
        on_events=lambda events: trick_counts.extend(get_stored_trick_counts(session))
    )
    session.controller.listener = listener
    play_tricks(session.controller, 3)
    assert trick_counts == [1, 2, 3]


@pytest.mark.parametrize("trick_count", [5, None], ids=["in progress", "finished"])
def test_stale_session_reloads_and_result_counts_once(start_session, trick_count):
    first_session = start_session(WAR_7)
    play_tricks(first_session.controller, 2)
    second_session = start_session()
    play_tricks(first_session.controller, trick_count)
    play_tricks(second_session.controller, 1)
    assert second_session.controller.view == first_session.controller.view
    assert "Another copy" in second_session.controller.notice
    play_tricks(second_session.controller)
    play_tricks(first_session.controller)
    assert get_stored_trick_counts(first_session) == [99]
    assert first_session.history.get_totals()[GameCategory(Mode.WAR)].wins == 1


def test_concurrent_sessions_save_separate_games(start_session):
    first_session = start_session(WAR_7)
    second_session = start_session(Deal.shuffled(WAR_RULES, 8))
    play_tricks(first_session.controller, 2)
    play_tricks(second_session.controller, 3)
    play_tricks(first_session.controller, 2)
    assert sorted(get_stored_trick_counts(first_session)) == [3, 4]


def test_second_session_without_moves_adds_no_game(start_session):
    first_session = start_session(WAR_7)
    play_tricks(first_session.controller, 2)
    second_session = start_session()
    play_tricks(first_session.controller, 5)
    second_session.open_game(Mode.PEACE)
    second_session.open_game(Mode.WAR)
    second_session.write_queue.flush()
    play_tricks(first_session.controller, 1)
    assert get_stored_trick_counts(first_session) == [8]


def test_concurrent_sessions_merge_preferences(start_session):
    first_session, second_session = start_session(), start_session()
    first_session.set_preferences(first_session.preferences._replace(speed=5))
    second_session.set_preferences(second_session.preferences._replace(four_colours=True))
    assert start_session().preferences == Preferences(speed=5, four_colours=True)


def test_unplayed_deal_is_deleted_when_replaced(start_session, history_path):
    session = start_session()
    for _ in range(5):
        session.open_game(Record(PEACE_7))
    assert get_stored_trick_counts(session) == []
    with closing(sqlite3.connect(history_path)) as db:
        assert db.execute("SELECT count(*) FROM games").fetchone() == (1,)


def test_totals_track_results_streaks_and_records(start_session):
    session = start_session()
    hands = [
        ("2C AC KC", "3C 4C 5C"), ("2D AC KC", "3C 4C 5C"), ("2C AC", "3C 4C"),
        ("2H AC KC", "3C 4C 5C"), ("2C", "3C"), ("2C", "4C"),
    ]  # fmt: skip
    for deal in [*(make_deal(*pair) for pair in hands), WAR_7]:
        play_tricks(session.open_game(Record(deal)))
    session.open_game(Mode.PEACE)
    assert start_session().history.get_totals() == {
        # Wins, losses, ties, streak, best streak, longest game, biggest war, deepest comeback.
        GameCategory(Mode.PEACE): (3, 2, 1, -2, 2, 3, 0, 2),
        GameCategory(Mode.WAR): (1, 0, 0, 1, 1, 99, 10, 6),
    }


def test_repeated_deal_is_practice_unless_rules_differ(start_session):
    session = start_session()
    seedless_deal = replace(WAR_7, seed=None)
    for deal in (WAR_7, WAR_7, seedless_deal, Deal.shuffled(replace(WAR_RULES, down=1), 7)):
        play_tricks(session.open_game(Record(deal)))
    practice_flags = [entry.is_practice for entry in session.history.list_entries()]
    assert practice_flags == [False, True, True, False]
    totals = session.history.get_totals()[GameCategory(Mode.WAR)]
    assert totals.wins + totals.losses + totals.ties == 2


def test_shared_game_is_saved_once_from_owner_seat(start_session):
    session = start_session(PEACE_7)
    game = Game(WAR_7)
    game.play()
    game.resign(Side.PLAYER)
    record = Record.from_game(game)
    stored_game = StoredGame(
        record, seat=Side.DEALER, opponent="ben", shared_id="x", is_finished=True
    )
    for _ in range(2):
        session.write_queue.save_game(SaveHandle(), stored_game, RecordLoader(record, None).summary)
    (entry,) = session.history.list_entries()
    assert (entry.result, entry.score, entry.tags) == (
        "won",
        (25, 27),
        ["vs ben", "by resignation"],
    )
    assert session.history.load_game(entry.id).record == record
    assert session.history.get_totals()[GameCategory(Mode.WAR, "friends")].wins == 1
    assert get_current_deal(start_session()) == PEACE_7


def test_flush_after_unlock_clears_error_and_saves_all_writes(start_session, history_path):
    session = start_session(WAR_7)
    error_messages = []
    session.write_queue.on_error_change = lambda: error_messages.append(
        session.write_queue.error_message
    )
    with lock_database(history_path):
        play_tricks(session.controller)
        play_tricks(session.open_game(Record(PEACE_7)), 4)
        session.set_preferences(Preferences(speed=3))
    session.write_queue.flush()
    assert error_messages == ["another program has locked the history file", None]
    assert get_stored_trick_counts(session) == [4, 99]
    assert session.history.get_totals()[GameCategory(Mode.WAR)].wins == 1
    assert start_session().preferences.speed == 3


def test_flush_writes_games_in_order_of_play(start_session, history_path):
    session = start_session(WAR_7)
    with lock_database(history_path):
        play_tricks(session.controller, 1)
        play_tricks(session.open_game(Record(PEACE_7)))
        play_tricks(session.open_game(Record(make_deal("2C", "3C"))))
        play_tricks(session.open_game(Mode.WAR), 1)
    session.write_queue.flush()
    assert get_stored_trick_counts(session) == [1, 26, 2]
    assert [entry.trick_count for entry in session.history.list_entries(offset=1, limit=1)] == [26]
    assert session.history.get_totals()[GameCategory(Mode.PEACE)].streak == -1
    assert get_current_deal(start_session()) == WAR_7


def test_failed_write_defers_later_games_except_current_game(
    start_session, history_path, monkeypatch
):
    session = start_session(WAR_7)
    failing_deal = make_deal("2C", "3C")
    original_save_game = HistoryStore.save_game

    def save_or_fail(store, game, summary):
        if game.record.deal == failing_deal:
            raise StoreError("disk full")
        return original_save_game(store, game, summary)

    with lock_database(history_path):
        play_tricks(session.open_game(Record(failing_deal)))
        play_tricks(session.open_game(Record(PEACE_7)))
        play_tricks(session.open_game(Mode.WAR), 2)
    with monkeypatch.context() as patch:
        patch.setattr(HistoryStore, "save_game", save_or_fail)
        session.write_queue.flush()
    assert get_stored_trick_counts(session) == [2]
    session.write_queue.flush()
    assert get_stored_trick_counts(session) == [26, 1, 2]


def test_close_flushes_pending_writes(start_session, history_path):
    session = start_session(WAR_7)
    with lock_database(history_path):
        play_tricks(session.controller, 5)
    session.close()
    assert get_stored_trick_counts(start_session()) == [5]


def test_flush_succeeds_after_quota_is_raised(start_session):
    session = start_session(quota_bytes=8 * PAGE_BYTES)
    for seed in range(80):
        play_tricks(session.open_game(Record(Deal.shuffled(Rules(), seed))))
    assert session.write_queue.error_message == "the disk, or your share of it, is full"
    assert 0 < len(get_stored_trick_counts(session)) < 80
    session.history._database._connection.execute("PRAGMA max_page_count = 1000")
    session.write_queue.flush()
    assert session.write_queue.error_message is None
    assert len(get_stored_trick_counts(session)) == 80


def set_newer_schema_version(history_path):
    with closing(sqlite3.connect(history_path)) as db:
        db.execute(f"PRAGMA user_version = {HISTORY_DATABASE.version + 1}")


def replace_with_foreign_database(history_path):
    history_path.unlink()
    with closing(sqlite3.connect(history_path)) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("corrupt", "expected_message"),
    [
        (lambda history_path: history_path.write_bytes(b"not a database" * 100), "damaged"),
        (
            lambda history_path: history_path.write_bytes(history_path.read_bytes()[:6000]),
            "damaged",
        ),
        (
            lambda history_path: history_path.write_bytes(
                history_path.read_bytes()[:-PAGE_BYTES] + b"\xff" * PAGE_BYTES
            ),
            "damaged",
        ),
        (set_newer_schema_version, "newer release"),
        (replace_with_foreign_database, "another program"),
    ],
)
def test_unusable_file_is_unmodified_and_saving_resumes_after_removal(
    start_session, history_path, corrupt, expected_message
):
    start_session().close()
    corrupt(history_path)
    original_bytes = history_path.read_bytes()
    session = start_session()
    play_tricks(session.controller)
    assert expected_message in session.write_queue.error_message
    assert history_path.read_bytes() == original_bytes
    history_path.unlink()
    session.write_queue.flush()
    assert get_stored_trick_counts(session) == [26]


def test_read_only_directory_allows_resume_and_defers_saves(
    start_session, history_path, monkeypatch
):
    with closing(start_session(WAR_7)) as session:
        play_tricks(session.controller, 4)
    original_bytes = history_path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *_: False)  # File permissions do not apply to root.
        session = start_session()
        play_tricks(session.controller, 1)
        assert "read-only" in session.write_queue.error_message
        assert list(history_path.parent.iterdir()) == [history_path]
        assert history_path.read_bytes() == original_bytes
    session.write_queue.flush()
    assert get_stored_trick_counts(start_session()) == [5]


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "with journal"])
def test_full_disk_does_not_prevent_reading(start_session, history_path, is_closed):
    exit_statement = "session.close()" if is_closed else "os._exit(0)"
    run_python(
        f"session = UserSession.start(path, Record(WAR_7))\n"
        f"play_tricks(session.controller, 4); {exit_statement}",
        history_path,
    )
    history_path.with_name("history.db-shm").unlink(missing_ok=True)
    limit_statement = "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    output = run_python(
        f"{limit_statement}; session = UserSession.start(path)\n"
        "play_tricks(session.controller, 1)\n"
        "print(session.controller.view.tricks, session.write_queue.error_message)",
        history_path,
    )
    assert output.startswith("5 the disk")


def test_start_recovers_from_interrupted_database_creation(start_session, history_path):
    history_path.parent.mkdir()
    run_python(
        "db = sqlite3.connect(path, isolation_level=None); db.execute('PRAGMA cache_size = 1')\n"
        "db.execute('BEGIN'); db.execute('CREATE TABLE half AS SELECT zeroblob(99999)')\n"
        "os._exit(0)",
        history_path,
    )
    assert history_path.with_name("history.db-journal").stat().st_size
    session = start_session(WAR_7)
    play_tricks(session.controller, 1)
    assert session.write_queue.error_message is None


def run_python(source_code, history_path):
    imports = (
        "import os, resource, sqlite3, sys; from pathlib import Path\n"
        "from peace_tui.play.user_session import UserSession; from tests.support.games import *\n"
        "path = Path(sys.argv[1])\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", imports + source_code, history_path]
    return subprocess.check_output(command, env=environment, text=True)
