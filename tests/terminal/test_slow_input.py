"""Keys that a slow connection joins or splits, or that arrive while the app is blocked."""

import os
import sqlite3
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest

from peace_tui.terminal import driver
from peace_tui.terminal.frame_buffer import FrameBuffer

WAR_ARGUMENTS = ("war", "--seed", "7")
PAGE_UP = "\x1b[5~"
END = "\x1b[F"
# Runs the game, but after a Duel is requested, blocks until the test has typed another key.
BLOCKING_GAME_SCRIPT = """
import pathlib, select, sys
from peace_tui.cli import main
from peace_tui.play.user_session import UserSession
open_game = UserSession.open_game
def open_game_after_input(session, request):
    if request == "duel":
        pathlib.Path(sys.argv[1]).touch()
        select.select([0], [], [])
    return open_game(session, request)
UserSession.open_game = open_game_after_input
sys.exit(main(["war"]))
"""


@pytest.fixture
def duel(start_terminal, home):
    """A Duel in which the dealer has led, so that a digit would play a card."""
    game = start_terminal("duel", "--seed", "7").wait_for_text("Quit")
    return game.wait_until(lambda: count_duel_plays(home) == 1)


@pytest.fixture
def war(start_terminal):
    return start_terminal(*WAR_ARGUMENTS).wait_for_text("Trick 0", "Quit")


def count_duel_plays(home):
    with closing(sqlite3.connect(home / "history.db")) as connection:
        (plays,) = connection.execute("SELECT plays FROM games WHERE mode = 'duel'").fetchone()
    return len(plays.split())


def send_split_sequence(game, sequence):
    """Send `sequence` with a stall after its ESC, which lasts until escape has closed the help."""
    game.send_keys("?").wait_for_text("Find any other")
    game.send_keys(sequence[0]).wait_until(lambda: "Find any other" not in game.text)
    game.send_keys(sequence[1:])


def test_escape_joined_with_key_closes_dialog_and_then_plays(war):
    war.send_keys("?").wait_for_text("Find any other")
    war.send_keys("\x1b r").wait_for_text("Trick 1 of 1")


def test_escape_joined_with_arrow_closes_help_and_then_steps_replay(war):
    war.send_keys("  r?\x1b\x1b[D").wait_for_text("Trick 1 of 2")


def test_alt_chords_without_dialog_do_nothing(war):
    war.send_keys("\x1bf\x1b \x1bq\x1bm\x1b\r r").wait_for_text("[War]", "Trick 1 of 1")


def test_alt_chords_in_text_field_edit_by_words(war):
    war.send_keys("o\x1b[Bone two six\x1b\x7f\x1bbnew \x1bften").wait_for_text("one new two ten")


def test_end_key_split_after_escape_does_not_finish_war(war):
    send_split_sequence(war, END)
    war.send_keys(" r").wait_for_text("Trick 1 of 1")


def test_page_up_split_after_escape_plays_no_card(duel, home):
    send_split_sequence(duel, PAGE_UP)
    assert duel.send_keys("q").wait_for_exit() == 0
    assert count_duel_plays(home) == 1


def test_key_typed_while_duel_is_opening_plays_no_card(duel, start_terminal, home, tmp_path):
    duel.send_keys("q").wait_for_exit()
    marker_path = tmp_path / "is-blocked"
    game = start_terminal("-c", BLOCKING_GAME_SCRIPT, marker_path, command=[sys.executable])
    game.wait_for_text("[War]").send_keys("v").wait_until(marker_path.exists)
    game.send_keys("1?").wait_for_text("Find any other")
    assert count_duel_plays(home) == 1
    game.send_keys("?2").wait_until(lambda: count_duel_plays(home) > 1)


async def test_display_frame_dispatches_pending_key_before_reporting_frame(monkeypatch):
    monkeypatch.setattr(FrameBuffer, "active", None)
    read_fd, write_fd = os.pipe()
    monkeypatch.setattr(driver, "_STDIN_FD", read_fd)
    app = Mock(screen_stack=[])
    terminal_driver = driver.TerminalDriver(app)
    terminal_driver._saved_attributes = []
    terminal_driver._type_ahead = app.type_ahead
    terminal_driver.flush = app.flush
    os.write(write_fd, b"1")
    terminal_driver._display_frame()
    os.close(write_fd)
    os.close(read_fd)
    call_names = [name for name, _, _ in app.method_calls]
    assert call_names[-3:] == ["type_ahead.add", "flush", "post_display_hook"]


async def test_read_input_at_eof_parses_nothing_and_starts_no_timer(monkeypatch):
    monkeypatch.setattr(FrameBuffer, "active", None)
    read_fd, write_fd = os.pipe()
    monkeypatch.setattr(driver, "_STDIN_FD", read_fd)
    app = Mock(screen_stack=[])
    terminal_driver = driver.TerminalDriver(app)
    list(terminal_driver._input_parser.feed(b"\x1b"))
    os.close(write_fd)
    terminal_driver._read_input()
    os.close(read_fd)
    app.exit.assert_called_once()
    assert terminal_driver._input_timer is None
