import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.formatting import command_line

windows_platform = patch("sys.platform", "win32")
ARGUMENT_LISTS = st.lists(st.text("a \t\\\"'&$é", max_size=8), max_size=4)


def test_join_arguments_round_trips_through_real_shell():
    arguments = ["Ana's deal.txt", "$HOME", "*", "a;b", ""]
    joined_arguments = command_line.join_arguments(arguments)
    output = subprocess.check_output(f"printf '%s\\n' {joined_arguments}", shell=True, text=True)
    assert output.splitlines() == arguments
    assert command_line.split_command(joined_arguments) == arguments


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (r"C:\class\zoë.txt", r"C:\class\zoë.txt"),
        (r"C:\My Games\Ana's.txt", '"C:\\My Games\\Ana\'s.txt"'),
        ("this&that.txt", '"this&that.txt"'),
        ("my bots\\", r'"my bots\\"'),
        ("", '""'),
    ],
)
def test_quote_argument_on_windows_quotes_special_characters(argument, expected):
    with windows_platform:
        assert command_line.quote_argument(argument) == expected


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (r"py bots\ana.py  it's", ["py", r"bots\ana.py", "it's"]),
        (r'"C:\Program Files\bot.exe" \\server\a', [r"C:\Program Files\bot.exe", r"\\server\a"]),
        (r'x\\\"y "z \\" --name="a b"', [r"x\"y", "z \\", "--name=a b"]),
    ],
)
def test_split_command_on_windows_follows_c_runtime_rules(command, arguments):
    with windows_platform:
        assert command_line.split_command(command) == arguments


@given(ARGUMENT_LISTS)
def test_split_command_on_windows_inverts_join_arguments_and_list2cmdline(arguments):
    with windows_platform:
        assert command_line.split_command(command_line.join_arguments(arguments)) == arguments
        assert command_line.split_command(subprocess.list2cmdline(arguments)) == arguments


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_split_command_rejects_unclosed_quote(platform):
    with patch("sys.platform", platform), pytest.raises(ValueError, match="No closing quotation"):
        command_line.split_command('python "my bot.py')


def test_expand_wildcards_expands_only_on_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.txt", "a[1].txt", "a1.txt", "c.log"):
        Path(name).touch()
    patterns = ["*.txt", "a[1].tx?", "*.out", "-"]
    assert command_line.expand_wildcards(patterns) == patterns
    with windows_platform:
        assert command_line.expand_wildcards(patterns) == [
            "a1.txt",
            "a[1].txt",
            "b.txt",
            "a[1].txt",
            "*.out",
            "-",
        ]
