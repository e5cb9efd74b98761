"""Table formatting, encoding, and output to closed pipes, stalled readers and full disks."""

import os
import select
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from peace_tui.cli.output import format_table
from peace_tui.simulation.runner import KERNEL_THRESHOLD_GAME_COUNT
from tests.support.processes import is_sleeping
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, build_environment, wait_until

LONG_GAME_COMMAND = "text --mode war --pickup player-first --seed 2390"
EXPECTED_STATUSES = [
    ("--help", 0),
    ("simulate -n 1e12 --mode duel --jobs 1 --csv -", 0),
    (f"{LONG_GAME_COMMAND} --json", 0),
    ("check right right wrong", 1),
    ("export 1", 2),
]


@pytest.fixture(autouse=True)
def transcripts(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setattr("sys.stdin", None)
    lines = run_cli("text", "--seed", 7)[1].splitlines(keepends=True)
    Path("right").write_text("".join(lines), "utf-8")
    Path("wrong").write_text("".join(lines[:9] + lines[29:]), "utf-8")


@pytest.fixture
def closed_pipe():
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    yield write_fd
    os.close(write_fd)


def run_in_shell(command, redirect="", **run_kwargs):
    argv = ["sh", "-c", f'exec "$@" </dev/null {redirect}', "sh", *PEACE_COMMAND, *command.split()]
    return subprocess.run(argv, text=True, check=False, **{"stderr": subprocess.PIPE} | run_kwargs)


def test_format_table_ignores_terminal_settings_and_escapes_cells(monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setenv("FORCE_COLOR", "1")
    rows = [["Name", "Wins"], ["[red]:cat:", 1], ["漢字", 22], ["a\nb\x1b", ""]]
    assert format_table(rows, "<>") == [
        "Name        Wins",
        "[red]:cat:     1",
        "漢字          22",
        r"a\nb\x1b",
    ]
    assert format_table([["word " * 99, "end"]], "<<") == ["word " * 99 + "  end"]


@pytest.mark.parametrize(
    ("variables", "is_unicode"),
    [
        ({"LC_ALL": "C"}, False),
        ({"LANG": "C", "LC_CTYPE": "C.UTF-8"}, True),
        ({"LC_ALL": "C", "PYTHONIOENCODING": "utf-8"}, True),
    ],
)
def test_stdout_and_stderr_use_locale_encoding(variables, is_unicode, home):
    environment = build_environment(home, **variables)
    stdout = run_in_shell("simulate -n 300", stdout=subprocess.PIPE, env=environment).stdout
    assert ("█" if is_unicode else "###") in stdout
    assert stdout.isascii() != is_unicode
    stderr = run_in_shell("text --deal ♠", env=environment).stderr
    assert stderr.startswith("peace: ♠:" if is_unicode else r"peace: \u2660:")


@pytest.mark.parametrize(("command", "expected_status"), EXPECTED_STATUSES)
def test_broken_pipe_preserves_exit_status(command, expected_status, closed_pipe):
    assert (
        run_in_shell(command, stdout=closed_pipe, stderr=closed_pipe).returncode == expected_status
    )


@pytest.mark.parametrize(("command", "expected_status"), EXPECTED_STATUSES)
def test_closed_stdout_preserves_exit_status_without_traceback(command, expected_status):
    result = run_in_shell(command, ">&-")
    assert result.returncode == expected_status
    assert len(result.stderr.splitlines()) == (expected_status == 2)


def test_text_on_broken_pipe_exits_without_reading_stdin(closed_pipe):
    with subprocess.Popen(
        [*PEACE_COMMAND, "text"], stdin=subprocess.PIPE, stdout=closed_pipe
    ) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_closed_stderr_does_not_send_errors_to_stdout():
    result = run_in_shell("check missing", "2>&-", stdout=subprocess.PIPE)
    assert result.returncode == 2
    assert result.stdout == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["--help", "simulate --csv -", LONG_GAME_COMMAND])
def test_stdout_on_full_disk_exits_1(command):
    result = run_in_shell(command, ">/dev/full")
    assert result.returncode == 1
    assert result.stderr == "peace: [Errno 28] No space left on device\n"


def test_csv_file_on_broken_pipe_exits_1(closed_pipe):
    result = run_in_shell(f"simulate --csv /dev/fd/{closed_pipe}", pass_fds=[closed_pipe])
    assert result.returncode == 1
    assert "Broken pipe" in result.stderr


@pytest.fixture
def start_blocked_command():
    """A function that starts a command and returns once it is blocked writing to a full pipe."""
    read_fd, write_fd = os.pipe()

    def start_command(command, is_blocking=True):
        os.set_blocking(write_fd, is_blocking)
        argv = ["sh", "-c", f'exec "$0" {command} </dev/null', *PEACE_COMMAND]
        process = stack.enter_context(subprocess.Popen(argv, stdout=write_fd))
        stack.callback(process.kill)
        # Wait until the write blocks: Python misses a signal that arrives just before that.
        wait_until(lambda: not select.select([], [write_fd], [], 0)[1] and is_sleeping(process.pid))
        os.close(write_fd)
        return process, stack.enter_context(os.fdopen(read_fd, encoding="utf-8"))

    with ExitStack() as stack:
        yield start_command


@pytest.mark.parametrize(
    "command",
    [
        LONG_GAME_COMMAND,
        "simulate -n 1e9 --csv -",
        "simulate -n 1e9 --csv /dev/fd/3 3>&1 >/dev/null",
    ],
)
def test_sigint_exits_when_reader_is_stalled(command, start_blocked_command, run_cli):
    if command != LONG_GAME_COMMAND:
        # Warm the kernel cache, since compiling on a loaded machine exceeds TIMEOUT_SECONDS.
        run_cli("simulate", "-n", KERNEL_THRESHOLD_GAME_COUNT + 1)
    process, _ = start_blocked_command(command)
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT_SECONDS) == 130


def test_non_blocking_pipe_with_stalled_reader_receives_all_output(start_blocked_command, run_cli):
    command = "text war --seed 295 --json"
    process, pipe = start_blocked_command(command, is_blocking=False)
    assert pipe.read() == run_cli(*command.split())[1]
    assert process.wait(TIMEOUT_SECONDS) == 0
