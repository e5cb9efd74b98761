"""Only commits that record a result are synced to disk."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from peace_tui.lobby.protocol import TableAction
from peace_tui.play.replay import RecordLoader
from peace_tui.store.history import HistoryStore
from peace_tui.store.server import TableStore
from tests.support.games import make_stored_duel
from tests.support.lobby import LobbyHarness, play_trick

SYNCHRONOUS_FULL = 2


@pytest.fixture
def connections(monkeypatch):
    """The SQLite connections opened so far, oldest first."""
    connections = []
    original_connect = sqlite3.connect

    def record_connection(*args, **kwargs):
        connections.append(original_connect(*args, **kwargs))
        return connections[-1]

    monkeypatch.setattr(sqlite3, "connect", record_connection)
    return connections


@pytest.fixture
def was_synced(connections):
    """Return a function that reports whether the latest commit was synced.

    Reading the pragma afterwards is valid, because a transaction cannot change it.
    """
    return lambda: connections[-1].execute("PRAGMA synchronous").fetchone()[0] == SYNCHRONOUS_FULL


def test_history_store_syncs_only_finished_games_and_solved_puzzles(tmp_path, was_synced):
    with closing(HistoryStore(tmp_path / "history.db")) as store:
        for seed, trick_count in enumerate([3, None, 3]):
            game = make_stored_duel(seed, "easy", trick_count)
            store.save_game(game, RecordLoader(game.record, game.seat).summary)
            assert was_synced() == (trick_count is None)
        store.record_puzzle_solved(1)
        assert was_synced()


def test_checkpoints_use_full_fsync_after_unsynced_commit(tmp_path, connections):
    with closing(HistoryStore(tmp_path / "history.db")) as store:
        store.save_settings({"speed": 2})
        assert connections[-1].execute("PRAGMA checkpoint_fullfsync").fetchone()[0] == 1


def test_table_store_syncs_attempts(tmp_path, was_synced):
    with closing(TableStore(tmp_path / "tables.db")) as store:
        store.add_attempt(date.today(), "ana", "ana", 4)
        assert was_synced()


@pytest.mark.parametrize("is_guest", [False, True])
async def test_shared_table_is_synced_only_when_game_ends(tmp_path, was_synced, is_guest):
    harness = LobbyHarness(tmp_path / "tables.db")
    await harness.lobby.start()
    players = [harness.connect_client(name, is_guest=is_guest) for name in ("ana", "ben")]
    for player in players:
        await player.join_table("kitchen", "duel")
    await play_trick(*players)
    sync_flags = [was_synced()]
    await players[0].perform_action(TableAction.RESIGN)
    sync_flags.append(was_synced())
    await harness.stop()
    assert sync_flags == [False, True]
