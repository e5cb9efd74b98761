"""Windows-specific behavior, simulated by patching `sys.platform`."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from peace_tui.cli import main
from peace_tui.cli.completion import build_full_parser
from peace_tui.ui.environment import ColorDepth, Environment
from tests.support.terminal import PEACE_COMMAND


@pytest.fixture
def transcript(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", None)
    Path("Łucja.txt").write_text(run_cli("text", "--seed", 7)[1], "utf-8")


@pytest.fixture
def windows(transcript, monkeypatch):
    build_full_parser()  # import all commands first, so that libraries see the real platform
    monkeypatch.setattr("sys.platform", "win32")


def test_broken_pipe_reported_as_einval_exits_0(windows, monkeypatch):
    class ClosedPipe(io.FileIO):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    with ClosedPipe(os.devnull, "w") as pipe:
        monkeypatch.setattr("sys.stdout", io.TextIOWrapper(pipe, write_through=True))
        assert main(["text", "--json"]) == 0


def test_redirected_stdout_uses_utf8_instead_of_code_page(windows, monkeypatch):
    buffer = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(buffer, "cp1252"))
    main(["check", "Łucja.txt"])
    assert "Łucja.txt".encode() in buffer.getvalue()


def test_csv_uses_utf8_when_stdout_encoding_differs(transcript):
    cp1252_environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    stdout = subprocess.check_output(
        [*PEACE_COMMAND, "check", "--csv", "-", "Łucja.txt"], env=cp1252_environment
    )
    assert "Łucja.txt".encode() in stdout


def test_check_expands_wildcards(windows, run_cli):
    assert run_cli("check", "*.txt") == run_cli("check", "Łucja.txt")


def test_csv_rejects_directory(transcript, run_cli):
    assert "got a directory" in run_cli("simulate", "--csv", ".")[2]


def test_serve_fails_without_importing_asyncssh(windows, run_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncssh", None)
    status, _, stderr = run_cli("serve")
    assert (status, "Windows" in stderr) == (1, True)


@pytest.mark.parametrize(
    ("environ", "expected_depth"),
    [
        ({}, ColorDepth.TRUE_COLOR),
        ({"TERM": "xterm"}, ColorDepth.TRUE_COLOR),
        ({"NO_COLOR": "1"}, ColorDepth.NO_COLOR),
        ({"TERM": "xterm-256color", "SSH_TTY": "windows-pty"}, ColorDepth.COLORS_256),
    ],
)
def test_console_defaults_to_true_color(environ, expected_depth, windows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.environ", environ)
        assert (
            Environment.from_local_terminal(force_ascii=False, force_mouse=False).color_depth
            is expected_depth
        )
