"""End-to-end tests of behavior that needs a real pty."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import termios

import pytest

from peace_tui.engine.record import Record
from peace_tui.files import gamefile
from tests.support.games import LONG_WAR_DEAL, PEACE_7
from tests.support.terminal import (
    ESC,
    PEACE_COMMAND,
    TIMEOUT_SECONDS,
    build_environment,
    wait_until,
)

WAR_ARGUMENTS = ("--mode", "war", "--seed", "7")
KEYS_AND_EXPECTED_TEXT = [
    ("w", "limbo"),
    ("r", "Trick 7 of 7"),
    ("g", "The ladder"),
    (f"{ESC}{ESC}?", "Find any other"),
    ("?o", "Options"),
    (f"{ESC}d", "Leave"),
    ("nh", "Result"),
    ("hf", "Play again?"),
    ("c", "select it"),
    ("cym", "[Peace]"),
    ("s", "Games by"),
]


def test_keyboard_plays_full_game_and_starts_another(start_terminal, tmp_path):
    (tmp_path / "deal").write_text(gamefile.format_record(Record(PEACE_7)))
    game = start_terminal("--deal", tmp_path / "deal", TEXTUAL_ANIMATIONS=None)
    game.wait_for_text("Trick 0")
    game.send_keys(" " * 40).wait_for_text("Trick 26", "Play again?")
    game.send_keys("y   ").wait_until(lambda: game.trick_number == 3)
    assert game.send_keys("q").wait_for_exit() == 0
    assert game.is_restored


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_exit_signal_restores_terminal_and_saves_game(start_terminal, signal_number):
    game = start_terminal(*WAR_ARGUMENTS)
    game.wait_for_text("Trick 0")
    game.send_keys("   r").wait_for_text("Trick 3 of 3")
    os.kill(game.pid, signal_number)
    assert game.wait_for_exit() == 0
    assert game.is_restored
    assert termios.tcgetattr(game.child.child_fd)[3] & termios.ECHO
    start_terminal().wait_for_text("[War]", "Trick 3")


def test_eof_without_sighup_exits_game(home):
    master_fd, slave_fd = os.openpty()
    # The pty is not the game's controlling terminal, so closing it sends no SIGHUP.
    with subprocess.Popen(
        PEACE_COMMAND,
        stdin=slave_fd,
        stdout=slave_fd,
        env=build_environment(home),
        start_new_session=True,
    ) as game:
        os.close(slave_fd)
        output = b""
        while b"Quit" not in output:
            output += os.read(master_fd, 4096)
        os.close(master_fd)
        assert game.wait(TIMEOUT_SECONDS) == 0


def test_stalled_terminal_blocks_neither_input_nor_exit(start_terminal, run_cli):
    game = start_terminal(*WAR_ARGUMENTS, size=(200, 60)).wait_for_text("Trick 0")
    game.send_keys("\x0c" * 30 + " ")  # Each ctrl+l repaints, and nothing reads the output.
    wait_until(lambda: '"tricks": 1,' in run_cli("history", "--json")[1])
    os.kill(game.pid, signal.SIGTERM)
    assert game.child.wait() == 0


def test_missing_or_dumb_terminal_exits_2_with_advice(start_terminal):
    piped_result = subprocess.run(
        PEACE_COMMAND, input="", capture_output=True, text=True, check=False
    )
    dumb_terminal = start_terminal(TERM="dumb", size=(200, 5))
    assert piped_result.returncode == 2
    assert dumb_terminal.wait_for_exit() == 2
    assert all(
        advice in text
        for advice in ("ssh -t", "peace text")
        for text in (piped_result.stderr, dumb_terminal.text)
    )


def test_deal_on_stdin_reads_keys_from_terminal(start_terminal):
    game = start_terminal("-c", f"echo 'seed: 7' | {PEACE_COMMAND[0]} --deal -", command=["sh"])
    game.wait_for_text("Quit")
    game.send_keys(" ").wait_for_text("Trick 1")
    game.send_keys("c").wait_for_text("--seed 7")


def test_replay_opens_file_or_stored_game(start_terminal, tmp_path):
    (tmp_path / "deal").write_text("mode: war\nseed: 7")
    terminal = start_terminal("replay", tmp_path / "deal")
    terminal.wait_for_text("Trick 0 of 99")
    terminal.send_keys("q").wait_for_exit()
    start_terminal(*WAR_ARGUMENTS).wait_for_text("Trick 0").send_keys("  q").wait_for_exit()
    start_terminal("replay", "2").wait_for_text("Trick 0 of 2")


def test_random_bytes_and_keys_cause_no_crash(start_terminal, home):
    rng = random.Random(1)
    random_bytes = bytes(byte for byte in rng.randbytes(1500) if byte not in b"qQnNsS\x03\x1a")
    keys = "".join(
        rng.choices([*" \ramwfdorhgyl[]?+-17\x1b", ESC, "\x1b[A", "\x1b[B", "\x1b[C"], k=300)
    )
    game = start_terminal(*WAR_ARGUMENTS, TEXTUAL_ANIMATIONS=None).wait_for_text("Trick 0")
    for data in (random_bytes, keys.encode()):
        game.send_keys(data).read_output(idle_timeout_seconds=0.3)
    assert game.send_keys("\x03").wait_for_exit() == 0
    assert not (home / "errors.log").exists()


@pytest.mark.parametrize(
    "statement", ["divide_by_zero()", "self.run_worker(divide_by_zero, thread=True)"]
)
def test_unexpected_error_is_logged_unwrapped_and_printed_as_one_line(
    start_terminal, home, statement
):
    crash_script = (
        "import sys; from peace_tui.cli import main; from peace_tui.ui.app import PeaceApp\n"
        "def divide_by_zero(): 1 / 0\n"
        f"async def fail(self): {statement}\n"
        "PeaceApp.action_quit = fail; sys.exit(main())"
    )
    game = start_terminal("-c", crash_script, *WAR_ARGUMENTS, command=[sys.executable])
    game.wait_for_text("Trick 0").send_keys("  ").wait_for_text("Trick 2")
    game.resize(14, 4).wait_for_text("Needs")
    assert game.send_keys("q").wait_for_exit() == 1
    assert game.is_restored
    _, _, final_output = game.output.decode().rpartition("\x1b[?25h")
    assert re.fullmatch(r"peace: an unexpected error .*errors\.log", final_output.strip())
    log_text = (home / "errors.log").read_text()
    assert "line 2, in divide_by_zero\n" in log_text
    assert "\nZeroDivisionError: division by zero\n" in log_text
    start_terminal().wait_for_text("Trick 2")


def test_full_disk_stops_saving_but_not_game(start_terminal):
    start_terminal(*WAR_ARGUMENTS).wait_for_text("Trick 0").send_keys("  q").wait_for_exit()
    game = start_terminal("-c", f"ulimit -f 80; exec {PEACE_COMMAND[0]}", command=["bash"])
    game.wait_for_text("Trick 2")
    game.send_keys(" " * 60).wait_for_text("Trick 62", "Not saving: the disk is full")
    game.send_keys("q").wait_for_exit()
    assert 2 <= start_terminal().wait_for_text("Quit").trick_number < 62


def test_idle_game_writes_no_output(start_terminal):
    game = start_terminal(*WAR_ARGUMENTS)
    game.wait_for_text("Trick 0")
    game.send_keys(" ").wait_for_text("Trick 1", "WINS")
    assert game.wait_for_text("You win 2").read_output(idle_timeout_seconds=0.6) == 0


def test_resize_redraws_at_new_size(start_terminal):
    game = start_terminal(*WAR_ARGUMENTS)
    game.wait_for_text("Trick 0")
    game.resize(30, 8).wait_for_text("Needs 40x12")
    game.resize(200, 60).wait_for_text("Trick 0")
    game.wait_until(lambda: "Quit" in game.screen.display[59])


@pytest.mark.parametrize(
    ("arguments", "env", "is_mouse_expected"),
    [((), {}, True), ((), {"SSH_TTY": "x"}, False), (("--mouse",), {"SSH_TTY": "x"}, True)],
)
def test_mouse_is_disabled_over_ssh_unless_requested(
    start_terminal, arguments, env, is_mouse_expected
):
    game = start_terminal(*arguments, **env).wait_for_text("Quit")
    assert (b"\x1b[?1000h" in game.output) is is_mouse_expected
    if is_mouse_expected:
        game.send_keys("\x1b[<0;40;6M\x1b[<0;40;6m").wait_for_text("Trick 1")


@pytest.mark.parametrize(
    ("arguments", "env", "forbidden_regex"),
    [
        (("--ascii",), {}, rb"[\x80-\xff]"),
        ((), {}, rb"[34]8;2;\d+;\d+;\d+"),
        ((), {"TERM": "xterm"}, rb"[\[;][34]8;[25];"),
        ((), {"NO_COLOR": "1"}, rb"\x1b\[[0-9;]*\b([349]|10)[0-8][;0-9]*m"),
    ],
    ids=["ascii", "256 colors", "16 colors", "no color"],
)
def test_all_screens_respect_terminal_capabilities(start_terminal, arguments, env, forbidden_regex):
    game = start_terminal(*WAR_ARGUMENTS, *arguments, **env).wait_for_text("Trick 0")
    for keys, expected_text in KEYS_AND_EXPECTED_TEXT:
        game.send_keys(keys).wait_for_text(expected_text)
        # "?" is the fallback for a character with no ASCII equivalent.
        assert not re.search(r"(?<!again)(?<!another)\?(?! Hel)", game.text)
    assert re.search(forbidden_regex, game.output) is None


def test_non_utf8_locale_produces_ascii_output(start_terminal):
    game = start_terminal(*WAR_ARGUMENTS, LANG="C").wait_for_text("Trick 0")
    game.send_keys("w").wait_for_text("limbo")
    assert game.output.isascii()


@pytest.mark.parametrize("multiplexer", ["tmux", "screen"])
def test_game_renders_inside_multiplexer_that_claims_to_be_xterm(
    start_terminal, multiplexer, tmp_path_factory
):
    if not shutil.which(multiplexer):
        pytest.skip(f"{multiplexer} is not installed")
    socket_directory = tmp_path_factory.mktemp("mux")
    arguments_by_multiplexer = {
        "tmux": ["-S", socket_directory / "s", "-f", "/dev/null", "new"],
        "screen": ["-c", "/dev/null", "-U"],
    }
    game = start_terminal(
        *arguments_by_multiplexer[multiplexer],
        *("env", "-u", "STY", "TERM=xterm-256color"),  # as after ssh from inside the multiplexer
        *PEACE_COMMAND,
        *WAR_ARGUMENTS,
        command=[multiplexer],
        SCREENDIR=str(socket_directory),
    )
    try:
        game.wait_for_text("Trick 0")
        game.send_keys("w").wait_for_text("Trick 7", "A♦   A♠", "8 in limbo")
        for trick_number in range(8, 16):  # one frame per trick, so that the log scrolls
            game.send_keys(" ").wait_for_text(f"Trick {trick_number}")
        game.wait_until(lambda: "default" not in game.styled_cells)
    finally:
        game.send_keys("q")
    assert game.wait_for_exit() == 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("PEACE_KILLS", "2"))))
def test_sigkill_loses_no_displayed_trick(start_terminal, home, seed):
    options = [
        "--mode",
        "war",
        "--pickup",
        LONG_WAR_DEAL.rules.pickup,
        "--seed",
        LONG_WAR_DEAL.seed,
    ]
    game = start_terminal(*options).wait_for_text("Trick 0").send_keys("++++++a")
    kill_at_trick = random.Random(seed).randrange(1, 200)
    game.wait_until(lambda: (game.trick_number or 0) >= kill_at_trick)
    os.kill(game.pid, signal.SIGKILL)
    game.wait_for_exit()
    resumed_game = start_terminal().wait_for_text("Quit")
    assert resumed_game.trick_number >= game.trick_number
    assert "Not saving" not in resumed_game.text


def test_two_concurrent_instances_both_save(start_terminal, run_cli):
    games = [start_terminal(*WAR_ARGUMENTS), start_terminal("--seed", "7")]
    for game in games:
        game.wait_for_text("Trick 0").send_keys(" " * 20)
    for game in games:
        assert "Not saving" not in game.wait_for_text("Trick 20").text
    assert run_cli("history", "--json")[1].count('"tricks": 20') == 2
