"""Histories written by released versions. Add a dump with each migration, and never edit one."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from peace_tui.engine import Deal, Mode, Rules
from peace_tui.files.challenge import encode_challenge
from peace_tui.play import skill_stats
from peace_tui.play.game_requests import create_challenge_game
from peace_tui.play.user_session import Preferences, UserSession
from peace_tui.store.history import HISTORY_DATABASE
from peace_tui.store.models import GameCategory
from tests.support.games import WAR_7, make_deal

_KILL_DURING_MIGRATION_SCRIPT = """
import os, signal, sqlite3, sys
from peace_tui.store.database import apply_migrations
from peace_tui.store.history import HISTORY_DATABASE
db = sqlite3.connect(sys.argv[1], isolation_level=None)
counter = iter(range(int(sys.argv[2])))
db.execute("PRAGMA cache_size = 1")
db.set_trace_callback(
    lambda _: next(counter, None) is None and os.kill(os.getpid(), signal.SIGKILL)
)
apply_migrations(db, HISTORY_DATABASE)
"""


def restore_dump(home, version):
    home.mkdir()
    with closing(sqlite3.connect(home / "history.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(Path(__file__).with_name(f"version-{version}.sql").read_text())
    return home / "history.db"


def assert_history_intact(path, run_cli):
    """Assert that the history at `path` has the three games that every dump starts with."""
    entries = json.loads(run_cli("history", "--json")[1])[-3:]
    assert [(entry["seed"], entry["tricks"], entry["winner"]) for entry in entries] == [
        (7, 24, None),
        (None, 1, None),
        (7, 99, "player"),
    ]
    with closing(UserSession.start(path, Mode.WAR)) as session:
        assert session.controller.view.score == (29, 15)
        assert session.history.get_current_game(Mode.WAR).record.deal == WAR_7
        assert session.history.get_current_game(Mode.PEACE).record.deal == make_deal(
            "AC 2H", "KS 3D"
        )
        assert session.preferences == Preferences(four_colours=True)
        assert session.history.get_totals()[GameCategory(Mode.WAR)] == (1, 0, 0, 1, 1, 99, 10, 6)


@pytest.mark.parametrize("version", range(1, HISTORY_DATABASE.version + 1))
def test_history_of_each_version_migrates_intact(version, home, run_cli):
    assert_history_intact(restore_dump(home, version), run_cli)


def test_version_2_migration_keeps_led_card(home):
    with closing(UserSession.start(restore_dump(home, 2), Mode.DUEL)) as session:
        view = session.controller.view
    assert (view.tricks, str(view.led), view.rules.level) == (2, "6H", "steady")


def test_version_2_migration_makes_only_current_duel_active_ranked(home):
    """The dump has a won Duel, an abandoned one, and a hinted one that is current."""
    with closing(UserSession.start(restore_dump(home, "2-duels"), Mode.DUEL)) as session:
        controller = session.controller
        assert (controller.view.tricks, controller.is_hinted, controller.is_active_ranked) == (
            3,
            True,
            True,
        )
        assert session.progress.get_ladder().win_counts["easy"] == 1
        session.open_game(Rules(mode="duel"))
        results = [entry.result for entry in session.history.list_entries()]
    assert results == ["lost", "unfinished", "won"]


def test_version_3_migration_keeps_daily_deals_challenges_puzzles_and_tie_rule(home):
    with closing(UserSession.start(restore_dump(home, 3))) as session:
        assert session.progress.get_finished_daily_entries()[date(2026, 1, 1)].target.margin == 6
        assert session.history.get_solved_puzzles() == {12}
        challenge_entry, _, carry_ties_entry = session.history.list_entries(limit=3)
        assert challenge_entry.tags == ["vs master", "challenge"]
        assert session.history.load_game(carry_ties_entry.id).record.deal.rules.ties == "carry"


async def test_version_3_history_has_no_skill_scores_until_backfilled(home):
    with closing(UserSession.start(restore_dump(home, "3-duels"))) as session:
        original_entries = session.history.list_entries()
        assert [entry.cards_lost for entry in original_entries] == [None] * 7
        assert session.history.get_solved_puzzles() == {1}
        assert session.history.get_first_attempt_puzzles() == set()
        await skill_stats.backfill_skill_scores(session, lambda: None)
        unfinished_entry, *finished_entries = session.history.list_entries()
        assert [
            replace(entry, skill_score=None) for entry in [unfinished_entry, *finished_entries]
        ] == original_entries
        assert unfinished_entry.cards_lost is None
        assert None not in [entry.cards_lost for entry in finished_entries]
        # The other games are hinted, resigned or practice.
        assert skill_stats.get_skill_trend(session).cards_lost == [29.0, 0.9, 5.9]


def test_version_3_history_resumes_unfinished_challenge(home):
    code = encode_challenge(Deal.shuffled(Rules(mode="duel", level="bold"), 6), 4)
    with closing(
        UserSession.start(restore_dump(home, "3-duels"), create_challenge_game(code))
    ) as session:
        assert session.controller.game.record.tricks == 3


def test_version_4_history_keeps_skill_scores_and_first_attempts(home):
    with closing(UserSession.start(restore_dump(home, 4))) as session:
        (daily_entry,) = session.history.list_skill_entries(limit=9)
        assert daily_entry.cards_lost > 0
        assert daily_entry.skill_score.habit_costs
        assert session.history.get_first_attempt_puzzles() == {1}


def test_history_command_shows_stored_peeked_flag(home, run_cli):
    path = restore_dump(home, 4)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE games SET peeked = 1 WHERE daily IS NOT NULL")
    assert "seen ahead" in run_cli("history")[1]
    assert '"peeked": true' in run_cli("history", "--json")[1]


def test_read_only_old_history_is_readable_and_unmodified(home, run_cli, monkeypatch):
    path = restore_dump(home, 1)
    original_bytes = path.read_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # File permissions do not apply to root.
    assert_history_intact(path, run_cli)
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize("statement_count", [2, 11, 15, 21, 27])
def test_sigkill_during_migration_loses_no_data(statement_count, home, run_cli):
    path = restore_dump(home, 1)
    command = [sys.executable, "-c", _KILL_DURING_MIGRATION_SCRIPT, path, str(statement_count)]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert_history_intact(path, run_cli)
