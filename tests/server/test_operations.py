"""Operating a long-running server: eviction, key reloads and backups."""

import os
import shutil
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import asyncssh
import pytest

from tests.support.client import connect_client, wait_for_log
from tests.support.serving import create_key_file
from tests.support.terminal import build_environment


def read_public_keys(*keys):
    return "".join(Path(f"{key}.pub").read_text() for key in keys)


def test_full_server_evicts_longest_idle_visitor(server_factory, ssh_client, key_path):
    server = server_factory("--max-visitors", 2, has_fake_clock=True)
    oldest_client = ssh_client(server, "war", "--table", "attic")
    oldest_client.wait_for_text("Waiting for a friend")
    idlest_client = ssh_client(server, "war", "--table", "cellar", key=key_path)
    idlest_client.wait_for_text("Waiting for a friend")
    server.clock.advance(5 * 60)
    oldest_client.send_keys("\x0c")
    oldest_client.wait_until(lambda: oldest_client.output.count(b"Waiting for a friend") > 1)
    server.clock.advance(24 * 60)
    assert ssh_client(server).wait_for_text("the server is full").wait_for_exit() == 1

    server.clock.advance(10 * 60)
    new_client = ssh_client(server).wait_for_text("Trick 0")
    assert idlest_client.wait_for_text("the server is full, and no key").wait_for_exit() == 0
    assert idlest_client.is_restored
    assert len(server.game_pids) == 2
    oldest_client.read_output()
    assert not oldest_client.has_reached_eof

    ssh_client(server).wait_for_text("Trick 0")
    oldest_client.wait_for_text("the server is full, and no key")
    rejected_client = ssh_client(server, key=key_path)
    assert rejected_client.wait_for_text("the server is full; please").wait_for_exit() == 1
    new_client.send_keys("q").wait_for_exit()
    client = ssh_client(server, "war", "--table", "cellar", key=key_path)
    client.wait_for_text("Waiting for a friend")


def test_full_server_does_not_count_waiting_for_move_as_idle(server_factory, ssh_client, key_path):
    server = server_factory("--max-visitors", 2, "--away-minutes", 60, has_fake_clock=True)
    waiting_client = ssh_client(server, "war", "--table", "attic", key=key_path)
    waiting_client.wait_for_text("Waiting for a friend")
    opponent = ssh_client(server, "war", "--table", "attic", flags=("-t", "-l", "ben"))
    waiting_client.wait_for_text("ben", "Trick 0").send_keys(" ")
    opponent.wait_for_text("is ready")
    for clock_text in ("40:00", "20:00"):
        server.clock.advance(20 * 60)
        opponent.wait_for_text(clock_text).send_keys("?").wait_for_text("Help")
        opponent.send_keys("?").wait_for_text(clock_text)
    assert "the server is full" in server.run_ssh("text").stderr
    opponent.send_keys(" ")
    waiting_client.wait_for_text("Trick 1")
    assert "the server is full" in server.run_ssh("text").stderr
    assert " left " not in server.log


def test_full_server_admits_player_whose_clock_is_running(server_factory, ssh_client, key_path):
    server = server_factory("--max-visitors", 2)
    player = ssh_client(server, "war", "--table", "attic", key=key_path)
    player.wait_for_text("Waiting for a friend")
    opponent = ssh_client(server, "war", "--table", "attic", flags=("-t", "-l", "ben"))
    opponent.wait_for_text("Trick 0").send_keys(" ")
    player.wait_for_text("ben is ready").close()
    server.wait_for_log(" left ")
    solo_client = ssh_client(server).wait_for_text("Trick 0")
    for _ in range(2):  # the second connection takes over from the first
        player = ssh_client(server, key=key_path).wait_for_text("[War]", "ben")
    player.send_keys(" ").wait_for_text("Trick 1")
    solo_client.send_keys("q").wait_for_exit()
    assert "the server is full" in server.run_ssh("text").stderr


def test_sighup_accepts_added_keys_and_disconnects_removed_keys(
    authorized_keys_server, ssh_client, key_path, tmp_path
):
    ben_key = create_key_file(tmp_path / "ben")
    cat_key = create_key_file(tmp_path / "cat")
    server = authorized_keys_server(read_public_keys(key_path, ben_key))
    authorized_client = ssh_client(server, key=key_path).wait_for_text("Trick 0")
    revoked_client = ssh_client(server, key=ben_key).wait_for_text("Trick 0")

    authorized_keys_server(read_public_keys(key_path, cat_key))
    revoked_client.wait_for_text("your key is no longer admitted").wait_for_exit()
    assert revoked_client.is_restored
    assert server.run_ssh("text", key=ben_key).returncode == 255
    assert server.run_ssh("text", key=cat_key).returncode == 0
    authorized_client.send_keys(" ").wait_for_text("Trick 1")

    authorized_keys_server("")
    authorized_client.wait_for_text("your key is no longer admitted")
    assert [server.run_ssh("text", key=key).returncode for key in (key_path, None)] == [255, 255]


def test_sighup_with_invalid_keys_file_keeps_previous_keys(
    authorized_keys_server, ssh_client, key_path, tmp_path
):
    ben_key = create_key_file(tmp_path / "ben")
    server = authorized_keys_server(read_public_keys(key_path))
    player = ssh_client(server, key=key_path).wait_for_text("Trick 0")
    invalid_texts = [None, "junk", "\0", f"cert-authority {read_public_keys(ben_key)}"]
    for warning_count, text in enumerate(invalid_texts, start=1):
        if text is None:
            server.keys_file.unlink()
        else:
            server.keys_file.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for_log("the old list stays in force", warning_count)
    player.send_keys(" ").wait_for_text("Trick 1")
    assert [server.run_ssh("link", key=key).returncode for key in (key_path, ben_key)] == [0, 255]
    authorized_keys_server(read_public_keys(key_path, ben_key))
    assert server.run_ssh("link", key=ben_key).returncode == 0


async def test_revoked_key_cannot_open_channel_on_existing_connection(
    authorized_keys_server, key_path
):
    server = authorized_keys_server(read_public_keys(key_path))
    async with connect_client(server, [str(key_path)]) as connection:
        authorized_keys_server("# nobody")
        await wait_for_log(server, "no longer admitted")
        with pytest.raises(asyncssh.Error):
            await connection.run("link")


def test_sighup_to_server_and_helper_processes_interrupts_no_game(server, ssh_client):
    player = ssh_client(server).wait_for_text("Trick 0")
    for pid in (*server.helper_pids, server.pid):
        os.kill(pid, signal.SIGHUP)
    server.wait_for_log("SIGHUP changes nothing")
    ssh_client(server).wait_for_text("Trick 0")
    player.send_keys(" ").wait_for_text("Trick 1")


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="the manual's backup needs sqlite3")
def test_documented_backup_is_private_and_restorable(
    server_factory, ssh_client, key_path, tmp_path
):
    manual_text = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text("utf-8")
    script = manual_text.split("## Backups")[1].split("```sh")[1].split("```")[0]
    server = server_factory()

    def create_backup(directory):
        directory.mkdir()
        env = build_environment(directory, PEACE_HOME=str(server.home))
        subprocess.run(["sh", "-c", script], env=env, umask=0, check=True)
        (backup_directory,) = directory.iterdir()
        for path in (backup_directory, *backup_directory.rglob("*")):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        return backup_directory

    assert (create_backup(tmp_path / "before any visit") / "host_key").exists()
    second_key_path = create_key_file(tmp_path / "laptop")
    command = server.run_ssh("link", key=key_path).stdout.splitlines()[1]
    server.run_ssh(*command.split()[-2:], key=second_key_path)
    ssh_client(server, "duel", "--table", "kitchen").wait_for_text("Waiting for a friend")
    client = ssh_client(server, "war", "--seed", "7", key=key_path)
    client.wait_for_text("Trick 0")
    client.send_keys("  ").wait_for_text("Trick 2")
    backup_directory = create_backup(tmp_path / "during a game")
    with closing(sqlite3.connect(backup_directory / "tables.db")) as db:
        assert db.execute("SELECT name FROM tables").fetchall() == [("kitchen",)]

    fingerprint = server.log.splitlines()[1]
    server.stop()
    shutil.rmtree(server.home)
    backup_directory.rename(server.home)
    server = server_factory()
    assert fingerprint in server.log
    ssh_client(server, key=second_key_path).wait_for_text("[War]", "Trick 2")
