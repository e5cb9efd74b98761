"""The database on a network drive, and with an outdated SQLite version."""

import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from peace_tui.engine import Mode
from peace_tui.play.user_session import UserSession
from peace_tui.store.database import format_file_uri, get_journal_mode
from tests.support import games


@pytest.mark.parametrize(
    ("path", "expected_uri", "expected_journal_mode"),
    [
        (PurePosixPath("/home/a b/h?.db"), "file:///home/a%20b/h%3F.db", "WAL"),
        (PureWindowsPath(r"C:\Users\Zoë\h.db"), "file:///C:/Users/Zo%C3%AB/h.db", "WAL"),
        (PureWindowsPath(r"\\school\ana\h.db"), "file:////school/ana/h.db", "DELETE"),
    ],
)
def test_uri_and_journal_mode_match_path_type(path, expected_uri, expected_journal_mode):
    assert (format_file_uri(path), get_journal_mode(path)) == (expected_uri, expected_journal_mode)


def test_sqlite_accepts_uri_of_network_path(tmp_path):
    network_path = PureWindowsPath(f"/{tmp_path}/h.db")  # On Unix, // is equivalent to /.
    sqlite3.connect(format_file_uri(network_path), uri=True).close()
    assert (tmp_path / "h.db").exists()


def test_old_sqlite_version_is_reported_and_history_is_unmodified(run_cli, home, monkeypatch):
    games.save_deal(home, games.WAR_7)
    original_bytes = (home / "history.db").read_bytes()
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr("sqlite3.sqlite_version", "3.22.0")
    status, _, stderr = run_cli("history")
    assert (status, "SQLite is 3.22.0, and saving needs 3.25" in stderr) == (1, True)
    with closing(UserSession.start(home / "history.db", Mode.WAR)) as session:
        assert "SQLite is 3.22.0" in session.write_queue.error_message
    assert (home / "history.db").read_bytes() == original_bytes
