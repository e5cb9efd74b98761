"""Tests for slow and full disks, restarts, old database formats and slow readers."""

import json
import logging
import resource
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import pytest

from peace_tui.engine import Led, Rules, Trick
from peace_tui.lobby import publisher
from peace_tui.lobby.protocol import (
    COMMAND_CODEC,
    CommandRejected,
    GameSnapshot,
    PlayMove,
    ResultAck,
    TableAction,
)
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import TABLES_DATABASE, SharedResult, TableStore
from tests.support.games import LONG_WAR_DEAL
from tests.support.lobby import LobbyHarness, play_trick
from tests.support.waiting import wait_until_async

# Written by `peace serve` at ab0827c, with real SSH clients. Gus was a guest, and Eve was away.
FORMAT_1_PATH = Path(__file__).with_name("tables-1.db")
# Written at 0198dfc, by the server (tables) and the store (Hal's attempt). Fay was away.
FORMAT_2_PATH = Path(__file__).with_name("tables-2.db")


def read_format_1_user_ids(path):
    with closing(sqlite3.connect(path)) as db:
        rows = [json.loads(text) for (text,) in db.execute("SELECT json FROM rows")]
    seats = [seat for row in rows for seat in row.get("SavedTable", {}).get("seats", [])]
    return {seat["name"]: seat["key"] for seat in seats}


def read_format_2_user_ids(path):
    user_ids = {}
    with closing(sqlite3.connect(path)) as db:
        for (text,) in db.execute("SELECT json FROM tables"):
            user_ids |= {seat["name"]: seat["owner"] for seat in json.loads(text)["seats"]}
    return user_ids


def load_unacked_owners(harness):
    return [result.owner for result in harness.store.load_all(print)[1]]


@contextmanager
def forbid_file_growth():
    """Set RLIMIT_FSIZE to 0, which SQLite treats as a full disk. This affects the whole process."""
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    logging.disable()
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
        logging.disable(logging.NOTSET)


async def test_move_is_not_broadcast_until_saved(harness, monkeypatch):
    ana, ben = await harness.seat_two_players()
    write_changes = harness.store.write_changes
    write_started = threading.Event()
    write_allowed = threading.Event()

    def write_when_allowed(*rows, **options):
        write_started.set()
        write_allowed.wait(timeout=30)
        write_changes(*rows, **options)

    monkeypatch.setattr(harness.store, "write_changes", write_when_allowed)
    ben.sock.sendall(COMMAND_CODEC.encode_line(PlayMove(ben.game_id, 1, ben.view.hand[0])))
    await wait_until_async(write_started.is_set)
    assert await ana.get_table_list(), "a slow write must not block other commands"
    assert ana.view.led is None
    write_allowed.set()
    await wait_until_async(lambda: ana.view.led)


async def test_unsaved_move_is_rolled_back_and_reported(harness, caplog):
    ana, ben = await harness.seat_two_players()
    async with harness.simulate_full_disk():
        assert "the last move was not played" in await ben.play_move()
        assert not ana.shared_status.can_save
        assert "your card was not played" in await ben.play_move()
        assert "the disk is full" in await harness.connect_client("cy").join_table("porch", "war")
    assert ana.shared_status.can_save
    assert not ana.get_messages(Led)
    await play_trick(ana, ben)
    stop_message, resume_message = caplog.messages
    assert stop_message.startswith("saving has stopped")
    assert resume_message.startswith("saving has resumed")


async def test_unsaved_resignation_is_rolled_back(harness):
    ana, ben = await harness.seat_two_players()
    async with harness.simulate_full_disk():
        await ana.perform_action(TableAction.RESIGN)
    assert (ben.view.end, ben.shared_status.win_counts, ben.get_messages(SharedResult)) == (
        None,
        (0, 0),
        [],
    )
    await ben.perform_action(TableAction.RESIGN)
    assert ben.shared_status.win_counts == (1, 0)
    assert len(ben.get_messages(SharedResult)) == 1


async def test_run_on_full_disk_stops_at_last_saved_trick(harness):
    ana, ben = await harness.seat_two_players(
        "war", seed=LONG_WAR_DEAL.seed, pickup=LONG_WAR_DEAL.rules.pickup
    )
    for player in (ana, ben):
        await player.request_run_mode(RunMode.TO_END)
    async with harness.simulate_full_disk():
        await wait_until_async(
            lambda: ana.get_messages(CommandRejected) and not ana.shared_status.can_save
        )
        trick_count = ana.view.tricks
    assert (ana.view.tricks, ana.status.run_mode) == (trick_count, None)
    (saved_table,), _ = harness.store.load_all(print)
    assert saved_table.record.tricks == trick_count


async def test_rollback_is_not_reported_at_table_without_unsaved_moves(harness):
    ana, ben = await harness.seat_two_players()
    cy = harness.connect_client("cy")
    await cy.join_table("porch", "war")
    async with harness.simulate_full_disk():
        await ben.play_move()
        assert not cy.shared_status.can_save
    assert (len(ana.get_messages(CommandRejected)), cy.get_messages(CommandRejected)) == (1, [])


async def test_reserved_seat_can_be_rejoined_on_full_disk(harness):
    ana, ben = await harness.seat_two_players()
    await ben.play_move()
    await ben.disconnect()
    async with harness.simulate_full_disk():
        await ana.play_move()
        ben = await harness.reconnect_client("ben")
        assert len(ben.view.hand) == 4
        assert not ben.shared_status.can_save
    assert not await ana.play_move()


@pytest.mark.parametrize("version", [1, 2, 3])
async def test_start_on_full_disk_loads_tables_and_recovers(tmp_path, version):
    path = shutil.copy(FORMAT_1_PATH if version == 1 else FORMAT_2_PATH, tmp_path / "tables.db")
    user_ids = read_format_1_user_ids(path) if version == 1 else read_format_2_user_ids(path)
    if version == 3:
        with closing(TableStore(path)) as store:
            store.load_all(print)
    harness = LobbyHarness(path)
    with forbid_file_growth():
        await harness.lobby.start()
        ana = await harness.reconnect_client("ana", user_id=user_ids["ana"])
        reason = await ana.play_move()
    assert "cannot save" in reason
    harness.lobby.publisher.start()
    await wait_until_async(lambda: ana.shared_status.can_save)
    assert not await ana.play_move()
    await harness.stop()


async def test_tables_and_unacknowledged_results_survive_restart(start_lobby):
    harness = await start_lobby()
    ana, ben = await harness.seat_two_players()
    await ana.perform_action(TableAction.RESIGN)
    await ana.send_command(ResultAck(ana.game_id))
    for player in (ana, ben):
        await player.perform_action(TableAction.REMATCH)
    await play_trick(ana, ben)
    await next(client for client in (ana, ben) if client.view.legal).play_move()
    expected_view = ana.view

    harness = await start_lobby()
    ana, ben = await harness.reconnect_client("ana"), await harness.reconnect_client("ben")
    assert ana.view == expected_view
    assert ana.shared_status.win_counts == (1, 0)
    assert not ana.get_messages(SharedResult)
    (result,) = ben.get_messages(SharedResult)
    assert result.opponent == "ana"
    await ana.send_command(ResultAck(result.game_id))
    assert load_unacked_owners(harness) == ["key of ben"]
    await ben.send_command(ResultAck(result.game_id))
    assert load_unacked_owners(harness) == []


async def test_ties_and_level_rules_survive_restart(start_lobby):
    rules = {"ties": "carry", "level": "master"}
    harness = await start_lobby()
    await harness.seat_two_players("peace", **rules)
    harness = await start_lobby()
    ana = await harness.reconnect_client("ana")
    assert ana.view.rules == Rules(**rules)


async def test_format_1_database_loads_without_data_loss(start_lobby, tmp_path, caplog):
    path = shutil.copy(FORMAT_1_PATH, tmp_path / "tables.db")
    user_ids = read_format_1_user_ids(path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO rows VALUES ('table junk', '{')")
    await start_lobby()
    harness = await start_lobby()
    ana, cy, eve, fay = [
        await harness.reconnect_client(name, user_id=user_ids[name])
        for name in ("ana", "cy", "eve", "fay")
    ]
    assert " ".join(map(str, ana.view.hand)) == "4D 5H 9C 9S 10C"
    assert not await ana.play_move()
    assert (eve.view.limbo, eve.shared_status.win_counts) == (8, (0, 1))
    (result,) = eve.get_messages(SharedResult)
    assert (result.opponent, result.record.deal.seed) == ("dee", 7)
    assert (fay.view.rules.ace, fay.shared_status.is_seated) == ("low", (True, False))
    spectator = harness.connect_client("gus", is_guest=True)
    await spectator.join_table("porch")
    assert (str(cy.view.led), spectator.view.seat) == ("5S", None)
    assert [line.split(": ")[1] for line in caplog.messages] == ["skipping invalid row 'junk'"] * 2
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (TABLES_DATABASE.version,)


async def test_format_2_database_loads_without_data_loss(start_lobby, tmp_path, caplog):
    path = shutil.copy(FORMAT_2_PATH, tmp_path / "tables.db")
    user_ids = read_format_2_user_ids(path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO tables VALUES ('junk', '[]')")
    await start_lobby()
    harness = await start_lobby()
    ana, cy, fay = [
        await harness.reconnect_client(name, user_id=user_ids[name])
        for name in ("ana", "cy", "fay")
    ]
    assert (str(ana.view.led), ana.shared_status.clock_seconds) == ("5H", (600, 600))
    assert not await ana.play_move()
    assert (cy.view.tricks, cy.shared_status.is_practice) == (2, True)
    assert (fay.view.end.reason, fay.shared_status.win_counts) == ("resigned", (0, 1))
    (result,) = fay.get_messages(SharedResult)
    assert (result.opponent, result.is_practice) == ("eve", False)
    assert harness.store.get_leaderboard(date(2026, 12, 29), None) == [(1, "hal", 4, False)]
    assert [line.split(": ")[1] for line in caplog.messages] == ["skipping invalid row 'junk'"] * 2


async def test_world_readable_database_gets_mode_600(start_lobby, tmp_path):
    shutil.copy(FORMAT_1_PATH, tmp_path / "tables.db").chmod(0o644)
    await start_lobby()
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.glob("tables.db*")}
    assert modes == dict.fromkeys(["tables.db", "tables.db-wal", "tables.db-shm"], 0o600)


@pytest.mark.parametrize("cause", ["damaged", "newer release"])
async def test_unusable_database_is_not_modified(start_lobby, tmp_path, caplog, cause):
    path = tmp_path / "tables.db"
    if cause == "newer release":
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"PRAGMA user_version = {TABLES_DATABASE.version + 1}")
    else:
        path.write_text("junk" * 100)
    original_bytes = path.read_bytes()
    harness = await start_lobby()
    assert cause in await harness.connect_client("ana").join_table("kitchen", "war")
    assert cause in caplog.text
    assert path.read_bytes() == original_bytes


async def test_second_server_is_locked_out_until_first_stops(tmp_path):
    first_server = LobbyHarness(tmp_path / "tables.db")
    second_server = LobbyHarness(tmp_path / "tables.db")
    await first_server.lobby.start()
    await first_server.seat_two_players()
    await second_server.lobby.start()
    ana = second_server.connect_client("ana")
    assert "another server" in await ana.join_table("kitchen", "war")
    await first_server.stop()
    await second_server.lobby.start()
    await ana.join_table("kitchen")
    assert ana.view.hand
    await second_server.stop()


async def test_unacknowledged_results_are_capped_at_max(harness, monkeypatch):
    monkeypatch.setattr(publisher, "MAX_UNACKED_RESULTS", 3)
    ana, ben = await harness.seat_two_players()
    for _ in range(3):
        await ana.perform_action(TableAction.RESIGN)
        for player in (ana, ben):
            await player.perform_action(TableAction.REMATCH)
    assert len(load_unacked_owners(harness)) == 3


async def test_slow_reader_blocks_no_player_and_resumes_from_snapshot(harness):
    ana, ben = await harness.seat_two_players(
        "war", seed=LONG_WAR_DEAL.seed, pickup=LONG_WAR_DEAL.rules.pickup
    )
    slow_client = harness.connect_client("slow")
    await slow_client.join_table("kitchen")
    for player in (ana, ben):
        await player.request_run_mode(RunMode.TO_END)
    await wait_until_async(lambda: ana.view.tricks > 400)
    await ana.request_run_mode(None)
    await wait_until_async(lambda: slow_client.view.tricks == ana.view.tricks)
    assert len(slow_client.get_messages(GameSnapshot)) > 1
    assert len(slow_client.get_messages(Trick)) < ana.view.tricks - 200
