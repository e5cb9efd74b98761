"""Visitors' sessions, and the server's startup and shutdown."""

import os
import shutil
import signal
import sqlite3
import subprocess
from configparser import ConfigParser
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from peace_tui.server.ssh_command import format_usage
from peace_tui.terminal.escapes import ENABLE_MOUSE
from tests.support.client import connect_client, generate_key, read_until
from tests.support.processes import get_live_pids
from tests.support.serving import create_key_file, get_key_id
from tests.support.terminal import PEACE_COMMAND, build_environment, wait_until


def test_visitors_have_separate_games_and_key_resumes_after_restart(
    server_factory, ssh_client, key_path, tmp_path
):
    server = server_factory()
    ana = ssh_client(server, "war", "--seed", "7", key=key_path)
    ben = ssh_client(server, "peace", "--seed", "8", key=create_key_file(tmp_path / "ben"))
    guest = ssh_client(server, flags=())
    for trick_count, visitor in enumerate((ana, ben, guest), 3):
        visitor.wait_for_text("Trick 0").send_keys(" " * trick_count)
    ana.wait_for_text("[War]", "Trick 3")
    ben.wait_for_text("[Peace]", "Trick 4")
    guest.wait_for_text("Trick 5")
    pids = server.game_pids | server.helper_pids

    assert server.stop() == 0
    for visitor in (ana, ben, guest):
        assert visitor.wait_for_exit() == 0
        assert visitor.is_restored
        assert "the server is stopping" in visitor.text
    wait_until(lambda: not get_live_pids(pids))
    assert server.log.count(" arrived ") == server.log.count(" left ") == 3
    assert len(list(server.home.glob("visitors/*.db"))) == 2

    fingerprint = server.log.splitlines()[1]
    server = server_factory()
    assert server.log.splitlines()[1] == fingerprint
    assert (server.home / "host_key").stat().st_mode & 0o777 == 0o600
    resumed_client = ssh_client(server, key=key_path)
    resumed_client.wait_for_text("[War]", "Trick 3")
    resumed_client.send_keys("h").wait_for_text("Result")
    assert resumed_client.text.count("unfinished") == 1
    ssh_client(server).wait_for_text("Trick 0")


def test_server_opens_data_directory_of_first_release(
    server_factory, ssh_client, key_path, tmp_path
):
    """The SQL dump is a visitor's history, written by commit c0e3f29 after three tricks."""
    data_directory = tmp_path / "served"
    (data_directory / "visitors").mkdir(parents=True)
    host_key = generate_key()
    host_key.write_private_key(data_directory / "host_key")
    with closing(sqlite3.connect(data_directory / "visitors" / f"{get_key_id(key_path)}.db")) as db:
        db.executescript(Path(__file__).with_name("visitor-c0e3f29.sql").read_text())
    server = server_factory()
    assert host_key.get_fingerprint() in server.log
    ana = ssh_client(server, key=key_path).wait_for_text("[War]", "Trick 3")
    ana.send_keys("t").wait_for_text("Play a friend")
    ana.send_keys("\r").wait_for_text("Waiting for a friend")


def test_documented_systemd_unit_sets_home_and_oom_policy():
    manual_text = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text("utf-8")
    unit = ConfigParser()
    unit.read_string(manual_text.split("```ini")[1].split("```")[0])
    assert "HOME=/var/lib/peace" in unit["Service"]["Environment"].split()
    assert unit["Service"]["OOMPolicy"] == "continue"


def test_format_usage_has_no_color_even_with_force_color(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    lines = format_usage("host").splitlines()
    assert all(line.isprintable() and len(line) < 80 for line in lines)
    assert "[--daily [DATE]]" in "".join(lines)


def test_window_size_and_color_depth_are_per_visitor(server, ssh_client):
    true_color_client = ssh_client(server, COLORTERM="truecolor", size=(140, 40))
    true_color_client.wait_for_text("Quit")
    ascii_client = ssh_client(server, "war", "--ascii", TERM="xterm").wait_for_text("Quit")
    assert b"48;2;" in true_color_client.output
    assert b"48;" not in ascii_client.output
    assert ascii_client.output.isascii()
    true_color_client.resize(30, 10).wait_for_text("Needs 40x12")
    true_color_client.resize(80, 24).wait_for_text("Trick 0")
    true_color_client.send_keys("\x1a ").wait_for_text("Trick 1")


def test_child_crash_does_not_affect_other_visitors(server, ssh_client):
    crashed_client = ssh_client(server).wait_for_text("Quit")
    (pid,) = server.game_pids
    other_client = ssh_client(server).wait_for_text("Quit")
    os.kill(pid, signal.SIGKILL)
    assert crashed_client.wait_for_exit() == 1
    assert crashed_client.is_restored
    assert crashed_client.text.strip() == "Goodbye: an unexpected error ended the game."
    other_client.send_keys(" ").wait_for_text("Trick 1")


def test_killed_server_leaves_no_child_process(server_factory, ssh_client):
    server = server_factory()
    ssh_client(server).wait_for_text("Quit")
    for flags in (["-T"], ["-t"]):
        ssh_client(server, "text", "duel", flags=flags).wait_for_text("Your hand")
    pids = server.game_pids | server.helper_pids
    server.process.kill()
    wait_until(lambda: not get_live_pids(pids))
    assert len(pids) == 5  # three games, the fork server and the resource tracker


def test_ctrl_c_stops_server_and_restores_visitor_terminals(start_terminal, ssh_client):
    host = start_terminal("serve", "--port", "0").wait_for_text("Host key")
    host.port = host.text.split("ssh -p ")[1].split()[0]
    visitor = ssh_client(host).wait_for_text("Quit")
    assert host.send_keys("\x03").wait_for_exit() == 0
    assert visitor.wait_for_exit() == 0
    assert visitor.is_restored
    assert "Traceback" not in host.text


def test_reconnecting_key_replaces_previous_session(small_server, ssh_client, key_path):
    server = small_server
    old_client = ssh_client(server, "war", "--seed", "7", key=key_path)
    old_client.wait_for_text("Quit")
    old_client.send_keys("  ").wait_for_text("Trick 2")
    os.kill(old_client.pid, signal.SIGSTOP)
    new_client = ssh_client(server, key=key_path)
    new_client.wait_for_text("Trick 2")
    new_client.send_keys(" ").wait_for_text("Trick 3")
    assert len(server.game_pids) == 1
    os.kill(old_client.pid, signal.SIGCONT)
    assert old_client.wait_for_text("your key has connected again").wait_for_exit() == 0
    assert old_client.is_restored
    assert new_client.send_keys("h").wait_for_text("Result").text.count("unfinished") == 1


async def test_concurrent_sessions_of_one_key_keep_only_latest(server):
    key = generate_key()
    async with connect_client(server, [key]) as connection:
        games = [await connection.create_process(term_type="xterm", encoding=None) for _ in "abc"]
        games[-1].stdin.write(b" ")
        for game in games[:-1]:
            await read_until(game, b"connected again")
        await read_until(games[-1], b"Trick 1")


def test_guest_is_notified_that_games_are_not_saved(server, ssh_client):
    guest = ssh_client(server).wait_for_text("Nothing is kept", "ssh-keygen")
    guest.send_keys(" q").wait_for_exit()
    assert "is saved" not in guest.text


def test_server_starts_games_after_fork_server_socket_is_deleted(server_factory, ssh_client):
    with TemporaryDirectory() as temp_directory:
        server = server_factory(env={"TMPDIR": temp_directory})
        existing_client = ssh_client(server).wait_for_text("Quit")
        (socket_directory,) = Path(temp_directory).iterdir()
        shutil.rmtree(socket_directory)
        ssh_client(server).wait_for_text("Quit")
        existing_client.send_keys(" ").wait_for_text("Trick 1")
        pids = server.game_pids | server.helper_pids
        assert server.stop() == 0
    wait_until(lambda: not get_live_pids(pids))


@pytest.mark.parametrize("failure_kind", ["port", "keys"])
def test_startup_failure_prints_one_line_error(server, home, failure_kind):
    options, expected_status, expected_error = {
        "port": (["--port", str(server.port)], 1, "in use"),
        "keys": (["--port", "0", "--authorized-keys", __file__], 2, "no public key"),
    }[failure_kind]
    result = subprocess.run(
        [*PEACE_COMMAND, "serve", *options],
        env=build_environment(home),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == expected_status
    (line,) = result.stderr.splitlines()
    assert expected_error in line


@pytest.mark.parametrize("is_killed", [False, True])
def test_mouse_option_enables_clicks_until_game_exits(server, ssh_client, is_killed):
    client = ssh_client(server, "duel", "--mouse").wait_for_text("[Duel]")
    assert ENABLE_MOUSE.encode() in client.output
    column = client.text.index("War") + 1
    client.send_keys(f"\x1b[<0;{column};1M\x1b[<0;{column};1m").wait_for_text("[War]")
    if is_killed:
        (game_pid,) = server.game_pids
        os.kill(game_pid, signal.SIGKILL)
    else:
        client.send_keys("q")
    client.wait_for_exit()
    assert client.is_restored


def test_mouse_is_disabled_by_default(server, ssh_client):
    client = ssh_client(server, "duel").wait_for_text("[Duel]")
    assert ENABLE_MOUSE.encode() not in client.output
