"""Reading of non-blocking stdin, directories, and files with escape sequences."""

import json
import os
import subprocess
from unittest.mock import patch

import pytest

from peace_tui.errors import InputError
from peace_tui.files import gamefile
from peace_tui.files.source import SourceFile
from tests.support.processes import is_sleeping
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, wait_until

GAME_FILE_TEXT = "player: AS 2C\ndealer: KH 3D\n"


def run_with_slow_stdin(command, chunks):
    """Run `command`, writing each of `chunks` to its non-blocking stdin once it is waiting."""
    read_fd, write_fd = os.pipe()
    os.set_blocking(read_fd, False)
    with subprocess.Popen(
        [*PEACE_COMMAND, *command.split()], stdin=read_fd, stdout=subprocess.PIPE
    ) as process:
        with os.fdopen(write_fd, "wb", buffering=0) as pipe:
            for chunk in chunks:
                wait_until(lambda: process.poll() is not None or is_sleeping(process.pid))
                pipe.write(chunk.encode())
        os.close(read_fd)
        return process.communicate(timeout=TIMEOUT_SECONDS)[0].decode()


def test_prompt_waits_for_non_blocking_stdin():
    stdout = run_with_slow_stdin("text --mode duel --seed 7", ["hi", "nt\n", "quit\n"])
    assert "looks best" in stdout


def test_game_file_is_read_completely_from_non_blocking_stdin():
    stdout = run_with_slow_stdin("text --json --deal -", GAME_FILE_TEXT.splitlines(keepends=True))
    deal_line = stdout.splitlines()[0]
    assert json.loads(deal_line)["dealer"] == ["KH", "3D"]


def test_read_reports_directory_despite_permission_error(tmp_path):
    windows_error = PermissionError(13, "Permission denied")
    with patch("builtins.open", side_effect=windows_error), pytest.raises(InputError) as error_info:
        SourceFile.read(str(tmp_path))
    assert "got a directory" in str(error_info.value)


@pytest.mark.parametrize(
    "escape_sequence", ["\x1b[31m", "\x1b[38:5:1m", "\x1b]0;title\x07\x1b[1m", "^[[31m"]
)
def test_decode_strips_escape_sequences(escape_sequence):
    colored_text = GAME_FILE_TEXT.replace("KH", f"{escape_sequence}KH\x1b(B\x1b[m").replace(
        "player", f"{escape_sequence}player"
    )
    source = SourceFile.decode("deal.txt", colored_text.encode())
    expected = gamefile.parse_record(SourceFile("deal.txt", GAME_FILE_TEXT), {})
    assert gamefile.parse_record(source, {}) == expected
