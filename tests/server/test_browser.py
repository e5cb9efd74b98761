"""The game as `textual serve` starts it: on pipes, with the host's environment."""

import asyncio
from subprocess import PIPE

import pytest

from peace_tui.ui.environment import ColorDepth, Environment
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, build_environment

WEB_DRIVER = "textual.drivers.web_driver:WebDriver"
# A web driver data packet whose one-byte payload is a space.
SPACE_PACKET = b"D\0\0\0\1 "


async def play_trick(env, expected_before, expected_after):
    env = env | {"TEXTUAL_DRIVER": WEB_DRIVER}
    child = await asyncio.create_subprocess_exec(*PEACE_COMMAND, stdin=PIPE, stdout=PIPE, env=env)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await child.stdout.readuntil(expected_before)
            child.stdin.write(SPACE_PACKET)
            await child.stdout.readuntil(expected_after)
    finally:
        child.kill()
        await child.communicate()


async def test_browser_without_peace_home_is_guest_and_leaves_host_history_unchanged(
    start_terminal, home
):
    terminal = start_terminal(PEACE_HOME=None)
    terminal.wait_for_text("Trick 0")
    terminal.send_keys("   ").wait_for_text("Trick 3")
    terminal.send_keys("q").wait_for_exit()
    (history_path,) = home.rglob("history.db")
    original_bytes = history_path.read_bytes()
    await play_trick(build_environment(home, PEACE_HOME=None), b"You are a guest", b"Trick 1")
    assert list(history_path.parent.iterdir()) == [history_path]
    assert history_path.read_bytes() == original_bytes


async def test_browser_with_peace_home_saves_games(start_terminal, home):
    await play_trick(build_environment(home), b"Trick 0", b"Trick 1")
    start_terminal().wait_for_text("Trick 1")


@pytest.mark.parametrize(
    "assignment", ["TERM=dumb", "TERM=vt100", "NO_COLOR=1", "LC_ALL=C", "SSH_TTY=/dev/pts/1"]
)
def test_browser_environment_ignores_host_terminal_variables(monkeypatch, assignment):
    monkeypatch.setenv("TEXTUAL_DRIVER", WEB_DRIVER)
    monkeypatch.setenv(*assignment.split("="))
    environment = Environment.from_local_terminal(force_ascii=False, force_mouse=False)
    assert (environment.color_depth, environment.is_ascii_only, environment.is_mouse_enabled) == (
        ColorDepth.TRUE_COLOR,
        False,
        True,
    )
