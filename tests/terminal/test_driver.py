"""`TerminalDriver`, running the real game on a pty."""

import base64
import sys

import pytest

from peace_tui.terminal.type_ahead import MAX_QUEUED_EVENTS
from tests.support.games import LONG_WAR_DEAL
from tests.support.terminal import ESC

LONG_WAR_ARGUMENTS = (
    "--mode",
    "war",
    "--pickup",
    LONG_WAR_DEAL.rules.pickup,
    "--seed",
    LONG_WAR_DEAL.seed,
)


@pytest.fixture
def game(start_terminal):
    return start_terminal(*LONG_WAR_ARGUMENTS).wait_for_text("Trick 0", "Quit")


@pytest.mark.parametrize(
    "sequence",
    ["\x1bf", "\x1b[200~funny q\x1b[201~", "\x1b_Gi=1;fq\x1b\\", "\x1bO2Q"],
    ids=["alt+f", "a paste", "a reply", "shift+F2"],
)
def test_chords_pastes_and_replies_do_not_trigger_bindings(game, sequence):
    assert b"\x1b[?2004h" in game.output
    game.send_keys(f" {sequence} r").wait_for_text("Trick 2 of 2")


def test_type_ahead_reaches_widgets_opened_by_earlier_keys(game):
    options_dialog_keys = "o\x1b[B139\x7f\x1b[D2\r"
    game.send_keys(f"{options_dialog_keys}   r1").wait_for_text("Trick 1 of 3")
    game.send_keys(f"{ESC}d yh\x1b[B\x1b[A\r ").wait_for_text("Trick 4")
    game.send_keys("c").wait_for_text("--seed 123")


def test_share_command_pasted_as_type_ahead_starts_its_game(game):
    game.send_keys("o\x1b[200~ssh -t -p 2222 host peace\r\n--seed 7\x1b[201~\r")
    game.wait_for_text("[Peace]")
    game.send_keys("c").wait_for_text("--seed 7")


@pytest.mark.parametrize(
    ("flags", "env"),
    [((), {}), (("--ascii",), {"TERM": "xterm"}), ((), {"COLORTERM": "truecolor"})],
    ids=["256 colors", "ascii in 16", "true color"],
)
def test_rows_that_bypass_compositor_match_compositor_output(start_terminal, flags, env):
    game = start_terminal(*LONG_WAR_ARGUMENTS, *flags, **env).wait_for_text("Quit")
    game.send_keys(" " * 12).wait_for_text("Trick 12").read_output(idle_timeout_seconds=0.1)
    expected_cells = game.styled_cells
    game.send_keys("?").wait_for_text("Find any other action")
    game.send_keys("?").wait_until(lambda: game.styled_cells == expected_cells)


def test_input_burst_is_truncated_and_later_keys_work(game):
    game.send_keys(" " * 3000).wait_until(lambda: (game.trick_number or 0) >= MAX_QUEUED_EVENTS)
    game.wait_until(lambda: not game.read_output(idle_timeout_seconds=0.5))
    game.send_keys("r").wait_for_text("Replay", " of ")
    assert game.trick_number < 1500


def test_ctrl_c_discards_queued_keys(game, start_terminal):
    assert game.send_keys(" " * 200 + "\x03").wait_for_exit() == 0
    assert game.is_restored
    assert start_terminal().wait_for_text("Quit").trick_number < 100


def test_write_passes_through_only_bell_and_clipboard_sequences(start_terminal):
    script = """
from textual.app import App
from peace_tui.terminal.driver import TerminalDriver
class PassthroughApp(App):
    def on_mount(self):
        self.bell()
        self._driver.write("\\x1b]0;a title\\a")
        self.copy_to_clipboard("peace --seed 7")
PassthroughApp(driver_class=TerminalDriver).run()
"""
    app = start_terminal("-c", script, command=[sys.executable])
    app.wait_until(
        lambda: b"\x1b]52;c;" + base64.b64encode(b"peace --seed 7") + b"\a" in app.output
    )
    assert app.output.count(b"\a") == 2
    assert b"a title" not in app.output
