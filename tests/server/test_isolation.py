"""Isolation: a visitor can reach only the game, and nothing else on the host."""

import subprocess
from hashlib import sha256

import asyncssh
import pytest

from tests.support.client import connect_client, generate_key, open_game, read_until, wait_for_log
from tests.support.serving import build_ssh_command, get_client_options
from tests.support.terminal import ESC, TIMEOUT_SECONDS


def run_command(command):
    return subprocess.run(
        command, input="", capture_output=True, text=True, timeout=30, check=False
    )


def test_invalid_command_prints_usage_and_exits_2(server, ssh_client, tmp_path):
    deal_path = tmp_path / "deal"
    deal_path.write_text("seed: 7")
    commands = [
        "sh",
        f"war; touch {deal_path}.x",
        f"--deal {deal_path}",
        "history",
        "-h",
        "war --down 99",
        "x" * 999,
    ]
    for command in commands:
        visitor = ssh_client(server, "--", command)
        assert visitor.wait_for_exit() == 2, command
        assert "Usage: ssh -t" in visitor.text, command
    assert "[peace|war|duel|daily|puzzle] [--seed N]" in visitor.text
    assert "[--level LEVEL]" in visitor.text
    result = run_command(build_ssh_command(server.port, "war", flags=["-T"]))
    assert result.returncode == 2
    assert "needs a terminal" in result.stderr
    server.wait_for_log("refused", count=len(commands) + 1)
    assert "'99' is not a whole number from 0 to 10" in server.log
    assert "unrecognized argument 'history'" in server.log
    assert "has 999 characters; expected at most 300" in server.log
    assert "arrived" not in server.log


@pytest.mark.parametrize("protocol", [[], ["-O"]], ids=["sftp", "scp"])
def test_file_transfer_is_rejected(server, tmp_path, protocol):
    source = f"127.0.0.1:{server.home / 'host_key'}"
    result = run_command(
        ["scp", *protocol, *get_client_options(), "-P", str(server.port), source, tmp_path / "copy"]
    )
    assert result.returncode != 0
    assert not (tmp_path / "copy").exists()
    server.wait_for_log("refused")


async def test_tcp_and_unix_forwarding_are_rejected(server, tmp_path):
    async with connect_client(server) as connection:
        with pytest.raises(asyncssh.ChannelOpenError):
            await connection.open_connection("127.0.0.1", server.port)
        with pytest.raises(asyncssh.ChannelOpenError):
            await connection.open_unix_connection(str(tmp_path / "socket"))
        with pytest.raises(asyncssh.ChannelListenError):
            await connection.forward_remote_port("127.0.0.1", 0, "127.0.0.1", server.port)
        with pytest.raises(asyncssh.ChannelListenError):
            await connection.forward_remote_path(str(tmp_path / "there"), str(tmp_path / "here"))
    assert server.log.count("no forwarding") == 4


async def test_agent_and_x11_forwarding_are_rejected(server, tmp_path):
    async with connect_client(server) as connection:
        channel = (await open_game(connection)).channel
        x11_request = (
            b"\0" + b"".join(map(asyncssh.packet.String, ["MIT-MAGIC-COOKIE-1", "00"])) + bytes(4)
        )
        assert not await channel._make_request(b"auth-agent-req@openssh.com")
        assert not await channel._make_request(b"x11-req", x11_request)


def test_public_key_without_private_key_logs_in_as_guest(server, ssh_client, key_path, tmp_path):
    client = ssh_client(server, "war", "--seed", "7", key=key_path)
    client.wait_for_text("Trick 0")
    client.send_keys("  q").wait_for_exit()
    key_path.unlink()  # ssh still offers the .pub file, then cannot sign
    impostor = ssh_client(server, key=f"{key_path}.pub")
    impostor.wait_for_text("[Peace]", "Trick 0")
    impostor.send_keys("h")
    impostor.wait_for_text("No games yet")
    assert server.log.splitlines()[-1].split(" (")[0].endswith("guest")


async def test_invalid_signature_logs_in_as_guest(server):
    claimed_key, signing_key = (generate_key() for _ in range(2))
    (key_pair,) = asyncssh.load_keypairs([signing_key])
    key_pair.public_data = claimed_key.public_data
    async with connect_client(server, [key_pair]) as connection:
        await open_game(connection)
    assert "guest" in server.log
    assert claimed_key.get_fingerprint() not in server.log


async def test_user_name_and_environment_do_not_affect_paths_or_log_format(server, tmp_path):
    initial_paths = set(server.home.parent.rglob("*"))
    env = {"PEACE_HOME": str(tmp_path / "x"), "TEXTUAL_LOG": str(tmp_path / "y"), "LANG": "\x1b[2J"}
    key = generate_key()
    async with connect_client(server, [key], username="../../[b]%s" + "x" * 200) as connection:
        game = await open_game(connection, term_type="../\n\x1b[2J", env=env)
        game.stdin.write(f" \x10\x1a{ESC}q".encode())  # Includes ctrl+p and ctrl+z.
        await game.wait(timeout=TIMEOUT_SECONDS)
    await wait_for_log(server, "left")
    assert not list(tmp_path.iterdir())
    new_paths = set(server.home.parent.rglob("*")) - initial_paths - {server.home / "visitors"}
    assert new_paths == {server.home / "visitors" / f"{sha256(key.public_data).hexdigest()}.db"}
    assert all(line.isprintable() and len(line) < 200 for line in server.log.splitlines())


def test_screens_do_not_show_host_paths(server, ssh_client, key_path):
    ssh_client(server, key=key_path).wait_for_text("Quit").send_keys("q").wait_for_exit()
    server.get_history_path(key_path).write_text("junk" * 100)
    visitor = ssh_client(server, "war", "--seed", "7", key=key_path, size=(80, 40))
    visitor.wait_for_text("Not saving")
    visitor.send_keys("h").wait_for_text("No history")
    visitor.send_keys("hs").wait_for_text("Games by")
    visitor.send_keys(f"{ESC}c")
    visitor.wait_for_text(f"ssh -t -p {server.port} 127.0.0.1 war --seed 7")
    assert server.home.name.encode() not in visitor.output


async def test_crash_traceback_is_logged_and_not_sent_to_visitor(
    server_factory, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(
        "from peace_tui.ui.game.screen import GameScreen\n"
        "GameScreen.action_finish = lambda self: 1 / 0\n"
    )
    server = server_factory(env={"PYTHONPATH": str(tmp_path)})
    async with connect_client(server) as connection:
        game = await open_game(connection)
        game.stdin.write(b"f")
        output = await read_until(game, b"an unexpected error ended the game")
    assert b"ZeroDivision" not in output
    assert "ZeroDivisionError" in (server.home / "visitors" / "errors.log").read_text()
