"""`ssh HOST text`: the text game over SSH."""

import asyncio
import json
import os
import re
import signal
import sqlite3
from contextlib import closing

import pytest

from peace_tui.store.history import HistoryStore
from tests.support.client import connect_client, generate_key, wait_for_log
from tests.support.processes import get_live_pids
from tests.support.serving import get_key_id
from tests.support.terminal import TIMEOUT_SECONDS, wait_until

# Each pass through the ranks names at least one card in any hand.
FULL_DUEL_INPUT = "2\n3\n4\n5\n6\n7\n8\n9\n10\nj\nq\nk\na\n" * 26


def parse_margin(output):
    return int(re.search(r"^(?:Won|Lost) (\S+),|^Tied", output, re.MULTILINE)[1] or "0")


def read_attempts(server, key_path):
    with closing(sqlite3.connect(server.home / "tables.db")) as db:
        query = "SELECT name, margin FROM tries WHERE key = ?"
        return db.execute(query, [get_key_id(key_path)]).fetchall()


@pytest.mark.parametrize("flags", [["-T"], ["-tt"]], ids=["pipes", "terminal"])
def test_text_command_output_matches_local_peace_text(server, key_path, run_cli, flags):
    arguments = ["text", "war", "--seed", "7", "--json"]
    result = server.run_ssh(*arguments, key=key_path, flags=flags)
    assert (result.returncode, result.stdout, result.stderr) == run_cli(*arguments)


@pytest.mark.parametrize("flags", [["-T"], ["-tt"]], ids=["pipes", "terminal"])
def test_eof_leaves_duel_unfinished(server, key_path, flags):
    result = server.run_ssh("text", "daily", key=key_path, stdin_text="hint", flags=flags)
    assert result.returncode == 0
    assert result.stdout.endswith("You left the game unfinished. It resumes next time.\n")


def test_guest_is_not_told_that_game_resumes(server):
    result = server.run_ssh("text", "daily")
    assert "Nothing is kept for guests" in result.stderr
    assert "This try is practice." in result.stdout
    assert result.stdout.endswith("You left the game unfinished.\n")


def test_guest_daily_attempt_is_practice_in_json(server):
    deal_line = server.run_ssh("text", "daily", "--json").stdout.splitlines()[0]
    assert json.loads(deal_line)["practice"] is True


def test_json_mode_writes_errors_to_stderr(server):
    result = server.run_ssh("text", "duel", "--json", stdin_text="joker\n")
    assert result.returncode == 2
    assert "'joker' is not a card" in result.stderr
    assert len([json.loads(line) for line in result.stdout.splitlines()]) >= 2


def test_printed_commands_reproduce_game(server, key_path):
    output = server.run_ssh(
        "text", "duel", "--level", "easy", key=key_path, stdin_text=FULL_DUEL_INPUT
    ).stdout
    commands = re.findall(rf"^To .*: ssh -p {server.port} 127.0.0.1 (.*)$", output, re.MULTILINE)
    challenge_result, replay_result = (
        server.run_ssh(*command.split(), key=key_path, stdin_text=FULL_DUEL_INPUT)
        for command in commands
    )
    assert replay_result.stdout == output
    assert "you matched it" in challenge_result.stdout


def test_daily_result_includes_ssh_command_for_server(server, key_path):
    output = server.run_ssh(
        "text", "daily", "2026-01-01", key=key_path, stdin_text=FULL_DUEL_INPUT
    ).stdout
    assert f"\nssh -p {server.port} 127.0.0.1 text daily 2026-01-01\n" in output


def test_dumb_terminal_is_directed_to_text_game_with_line_editing(server, ssh_client):
    rejected_client = ssh_client(server, TERM="dumb", size=(120, 24))
    assert rejected_client.wait_for_exit() == 2
    assert f"'ssh -p {server.port} 127.0.0.1 text'" in rejected_client.text.splitlines()[0]
    player = ssh_client(server, "text", "duel", TERM="dumb", size=(200, 24))
    player.wait_for_text("Your hand")
    player.send_keys("\x1a\x1c\rjokes\x7fr\r").wait_for_text("'joker' is not in your hand")
    assert player.send_keys("\x03").wait_for_exit() == 130
    assert b"\x1b" not in player.output


def test_text_command_rejects_file_and_table_options(server, tmp_path):
    deal_path = tmp_path / "deal"
    deal_path.write_text("seed: 7")
    for arguments in (
        f"--deal {deal_path}",
        f"--deal={deal_path}",
        "--deal -",
        f"@{deal_path}",
        "duel --table a",
    ):
        result = server.run_ssh("text", arguments)
        assert (result.returncode, result.stdout) == (2, "")
        assert "only a game and its options" in result.stderr
    assert "arrived" not in server.log


def test_only_first_daily_attempt_is_recorded_on_leaderboard(server, key_path):
    ssh_options = {"key": key_path, "flags": ("-T", "-l", "ana")}
    result = server.run_ssh("text", "daily", stdin_text="quit\n", **ssh_options)
    assert "first try, and it counts" in result.stdout
    first_output = server.run_ssh("text", "daily", stdin_text=FULL_DUEL_INPUT, **ssh_options).stdout
    reversed_input = "\n".join(reversed(FULL_DUEL_INPUT.split()))
    result = server.run_ssh("text", "daily", stdin_text=reversed_input, **ssh_options)
    assert "This try is practice" in result.stdout
    attempts = wait_until(lambda: read_attempts(server, key_path))
    assert attempts == [("ana", parse_margin(first_output))]
    with closing(HistoryStore(server.get_history_path(key_path))) as store:
        assert (store.count_entries(), len(store.get_daily_entries())) == (2, 1)


def test_first_attempt_on_full_disk_waits_and_reaches_leaderboard(
    server_factory, ssh_client, key_path
):
    server = server_factory()
    flags = ("-T", "-l", "ana")
    player = ssh_client(server, "text", "daily", key=key_path, flags=flags, size=(200, 50))
    player.wait_for_text("Your hand")
    with server.simulate_full_disk():
        player.send_keys(FULL_DUEL_INPUT)
        player.wait_until(lambda: "This try waits" in player.text or player.has_reached_eof)
        assert "This try waits until it can be saved: the disk is full" in player.text
        assert "Your streak" not in player.text
    assert player.wait_for_exit() == 0
    attempts = wait_until(lambda: read_attempts(server, key_path))
    assert attempts == [("ana", parse_margin(player.output.decode()))]


async def test_attempt_that_ends_with_server_shutdown_reaches_leaderboard(server_factory, key_path):
    server = server_factory()
    async with connect_client(server, [str(key_path)]) as connection:
        game = await connection.create_process("text daily")
        # The server searches for the deal only after the game, so the signal precedes the write.
        game.stdin.write(FULL_DUEL_INPUT)
        output = await asyncio.wait_for(game.stdout.readuntil("Your streak"), TIMEOUT_SECONDS)
        await asyncio.to_thread(server.stop)
    assert read_attempts(server, key_path) == [("ana", parse_margin(output))]


def test_text_game_is_subject_to_visitor_idle_and_input_limits(small_server, ssh_client):
    server = small_server
    idle_client = ssh_client(server, "text", "duel", flags=["-T"]).wait_for_text("Your hand")
    assert "the server is full" in server.run_ssh("text").stderr
    server.clock.advance(31 * 60)
    assert idle_client.wait_for_text("no key was pressed").wait_for_exit() == 1
    result = server.run_ssh("text", "duel", stdin_text="x" * 20_000)
    assert "faster than anyone types" in result.stderr


def test_text_game_closes_existing_session_of_same_key(server, ssh_client, key_path):
    tui_client = ssh_client(server, key=key_path).wait_for_text("Quit")
    assert server.run_ssh("text", key=key_path).returncode == 0
    assert tui_client.wait_for_text("your key has connected again").wait_for_exit() == 0


@pytest.mark.parametrize("flags", [["-T"], ["-t"]], ids=["pipes", "terminal"])
def test_killed_client_leaves_no_child_process(server, ssh_client, flags):
    player = ssh_client(server, "text", "duel", flags=flags).wait_for_text("Your hand")
    pids = server.game_pids
    os.kill(player.pid, signal.SIGKILL)
    wait_until(lambda: not get_live_pids(pids))
    assert len(pids) == 1


async def test_slow_reader_receives_complete_output(server, run_cli):
    command = "text war --seed 7 --json"
    _, expected, _ = run_cli(*command.split())
    async with connect_client(server, [generate_key()]) as connection:
        game = await connection.create_process(command, window=len(expected) // 4)
        await wait_for_log(server, " left ")
        server.clock.advance(5 * 60)
        # This connection's timeout proves that the server has checked its limits since then.
        async with connect_client(server) as probe_connection:
            await probe_connection.run("unlink")  # Finish the login before advancing the clock.
            server.clock.advance(31)
            await asyncio.wait_for(probe_connection.wait_closed(), TIMEOUT_SECONDS)
        assert await asyncio.wait_for(game.stdout.read(), TIMEOUT_SECONDS) == expected
