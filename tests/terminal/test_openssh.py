"""`ssh -t host peace`, through a real sshd on loopback."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import get_descendant_pids, get_live_pids
from tests.support.serving import build_ssh_command, create_key_file
from tests.support.terminal import PEACE_COMMAND, wait_until

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not SSHD, reason="there is no sshd: install openssh-server")


@pytest.fixture
def sshd(tmp_path, home):
    if os.geteuid() == 0 and not Path("/run/sshd").is_dir():
        pytest.skip("sshd run by root needs the directory /run/sshd")
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    key = create_key_file(tmp_path / "key")
    (tmp_path / "config").write_text(
        f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {create_key_file(tmp_path / "host")}
        AuthorizedKeysFile {key}.pub
        AuthenticationMethods publickey
        StrictModes no
        PidFile none
        SetEnv PEACE_HOME={home} HOME={tmp_path} LANG=C.UTF-8
        """
    )
    command = [SSHD, "-D", "-E", tmp_path / "log", "-f", tmp_path / "config"]
    with subprocess.Popen(command) as server:
        try:
            wait_until(
                lambda: (
                    (tmp_path / "log").exists() and "listening" in (tmp_path / "log").read_text()
                )
            )
            yield (
                server.pid,
                lambda *arguments, **options: build_ssh_command(
                    port, *PEACE_COMMAND, *arguments, key=key, **options
                ),
            )
        finally:
            server.terminate()


def test_disconnect_during_war_loses_no_trick(sshd, start_terminal):
    pid, build_command = sshd
    first_client = start_terminal(command=build_command("--mode", "war", "--seed", "7"))
    first_client.wait_for_text("Trick 0").send_keys("w").wait_for_text("Trick 7", "in limbo")
    assert b"\x1b[?1000h" not in first_client.output
    session_pids = get_descendant_pids(pid)
    os.kill(first_client.pid, signal.SIGKILL)
    wait_until(lambda: not get_live_pids(session_pids))

    second_client = start_terminal(command=build_command())
    second_client.wait_for_text("[War]", "Trick 7", "8 in limbo")
    second_client.send_keys("f").wait_for_text("Play again?", "after 99 tricks")
    session_pids = get_descendant_pids(pid)
    assert second_client.send_keys("n").wait_for_exit() == 0
    assert second_client.is_restored
    wait_until(lambda: not get_live_pids(session_pids))


def test_ssh_without_terminal_suggests_ssh_t(sshd):
    _, build_command = sshd
    result = subprocess.run(
        build_command(flags=["-T"]), input="", capture_output=True, text=True, check=False
    )
    assert result.returncode == 2
    assert "ssh -t" in result.stderr


@pytest.mark.parametrize(
    "disconnect_method", ["~.", "the client is killed", "the server is killed"]
)
def test_disconnect_leaves_usable_shell_and_documented_command_restores_modes(
    sshd, start_terminal, disconnect_method
):
    pid, build_command = sshd
    shell = start_terminal("--norc", "-i", command=["bash"], PS1="ready> ").wait_for_text("ready>")
    command = build_command("--mode", "war", "--seed", "7", "--mouse")
    shell.send_keys(shlex.join(map(str, command)) + "; echo cut$?\r")
    shell.wait_for_text("Trick 0", "Quit")
    # Play enough tricks for the log to scroll. ssh recognizes `~` only after a newline.
    shell.send_keys(" " * 19 + "\r").wait_for_text("Trick 20").read_output(idle_timeout_seconds=0.5)
    if disconnect_method == "~.":
        shell.send_keys(disconnect_method)
    else:
        (client_pid,) = get_descendant_pids(shell.pid)
        # The lowest PID is the sshd process that owns the connection.
        os.kill(
            client_pid if "client" in disconnect_method else min(get_descendant_pids(pid)),
            signal.SIGKILL,
        )
    shell.wait_until(lambda: re.search(rb"cut\d+", shell.output))
    assert shell.has_default_state
    assert not shell.is_restored

    manual_text = (Path(__file__).parents[2] / "docs" / "playing.md").read_text("utf-8")
    reset_command = re.search(r"^printf .*", manual_text, re.MULTILINE)[0]
    shell.send_keys(f"{reset_command}; exit\r").wait_for_exit()
    assert shell.is_restored
