"""Shell job control: suspending the game, and then resuming or killing it."""

import os
import signal
import termios

import pytest

from tests.support.processes import get_descendant_pids, get_live_pids
from tests.support.terminal import PEACE_COMMAND


@pytest.fixture
def shell(start_terminal):
    # With -b, bash reports a stop as soon as it learns of it.
    return start_terminal("--norc", "-ib", command=["bash"], PS1="ready> ").wait_for_text("ready>")


@pytest.fixture(params=["ctrl+z", "kill -STOP"])
def stopped_game_pid(request, shell):
    """The PID of a game that was suspended after its first trick."""
    shell.send_keys(f"{PEACE_COMMAND[0]}\r").wait_for_text("Trick 0", "Quit")
    shell.send_keys(" ").wait_for_text("Trick 1")
    (pid,) = get_descendant_pids(shell.pid)
    if request.param == "ctrl+z":
        shell.send_keys("\x1a")
    else:
        os.kill(pid, signal.SIGSTOP)
    shell.wait_for_text("Stopped")
    return pid


def send_to_background(shell, keys):
    """Send `keys` and wait for the next stop: bash's `fg` sends no SIGCONT to a running job."""
    shell.send_keys(keys).wait_until(lambda: shell.output.count(b"Stopped") >= 2)


@pytest.mark.parametrize(
    "background_keys",
    [None, "bg\r", "bg; sleep 0.3\rtrue\r"],
    ids=["immediately", "after bg", "after bg with a line typed ahead"],
)
def test_fg_resumes_suspended_game(shell, stopped_game_pid, background_keys):
    if background_keys:
        send_to_background(shell, background_keys)
    shell.send_keys("fg\r").wait_for_text("Trick 1", "Quit")
    shell.wait_until(lambda: "ready>" not in shell.text)
    assert not termios.tcgetattr(shell.child.child_fd)[3] & termios.ICANON
    assert shell.output.rfind(b"\x1b[?2004h") > shell.output.rfind(b"\x1b[?2004l")
    shell.send_keys(" ").wait_for_text("Trick 2")
    shell.send_keys("q").wait_for_text("ready>")
    shell.send_keys("exit\r").wait_for_exit()
    assert shell.is_restored


@pytest.mark.parametrize("background_keys", [None, "bg\r"], ids=["immediately", "after bg"])
def test_kill_exits_suspended_game_and_saves_it(
    shell, stopped_game_pid, background_keys, start_terminal
):
    if background_keys:
        send_to_background(shell, background_keys)
    shell.send_keys("kill %1\r").wait_until(lambda: not get_live_pids([stopped_game_pid]))
    shell.send_keys("exit\r").wait_for_exit()
    assert shell.is_restored
    assert start_terminal().wait_for_text("Quit").trick_number == 1


def test_ctrl_z_suspends_parent_process_too(shell):
    shell.send_keys(f"sh -c '{PEACE_COMMAND[0]}; true'\r").wait_for_text("Trick 0")
    shell.send_keys(" ").wait_for_text("Trick 1")
    shell.send_keys("\x1a").wait_for_text("Stopped")
    shell.send_keys("fg\r").wait_for_text("Trick 1", "Quit")
    shell.send_keys(" ").wait_for_text("Trick 2").send_keys("q").wait_for_text("ready>")


def test_ctrl_z_without_shell_leaves_game_running(start_terminal):
    game = start_terminal().wait_for_text("Trick 0").send_keys("\x1a")
    game.wait_until(lambda: game.output.count(b"\x1b[?1049h") == 2)
    game.send_keys(" ").wait_for_text("Trick 1")
