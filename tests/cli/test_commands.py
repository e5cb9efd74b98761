import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from peace_tui.cli import COMMANDS
from tests.support import games
from tests.support.terminal import PEACE_COMMAND


@pytest.fixture
def stored_games(home):
    games.save_deal(home, games.WAR_7)
    games.save_deal(home, games.PEACE_7, trick_count=1)


def test_text_exits_silently_on_broken_pipe():
    command = [
        *PEACE_COMMAND,
        "text",
        "--mode",
        "war",
        "--pickup",
        "player-first",
        "--seed",
        "2390",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "command", ["text", "history --json", "simulate --json", "check -", "replay 1", "--help"]
)
def test_non_tui_commands_skip_slow_imports(command):
    argv = [sys.executable, "-X", "importtime", "-m", "peace_tui", *command.split()]
    import_log = subprocess.run(argv, input="", capture_output=True, text=True, check=False).stderr
    assert "peace_tui.engine" in import_log
    for name in ("textual", "numba", "numpy", "asyncssh", "shtab", "rich.table"):
        assert name not in import_log


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("text --mode wart", "did you mean 'war'"),
        ("text --seed -1", "--seed"),
        ("text --down 11", "from 0 to 10"),
        ("text --colour", "unrecognized arguments: --colour"),
        ("text --deal nowhere\x1b[2J", r"nowhere\x1b[2J: cannot read file"),
        ("simulat", "try 'peace simulate'"),
        ("dual", "try 'peace duel'"),
        ("full_screen", "unknown command 'full_screen'"),
        ("deal.txt", "try 'peace --deal FILE'"),
        ("simulate --json --csv -", "give --csv a file"),
        ("export 9", "no game 9"),
        ("export one", "not a whole number"),
        ("replay 9", "no game 9"),
        ("serve --port 70000", "--port"),
    ],
)
def test_invalid_usage_prints_one_line_error_and_exits_2(run_cli, arguments, message):
    status, stdout, stderr = run_cli(*arguments.split())
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert message in stderr


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_prints_usage_for_every_command(run_cli, capsys, command):
    with pytest.raises(SystemExit) as exit_info:
        run_cli(*command.split(), "--help")
    assert exit_info.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: peace {command}")


def test_version_prints_installed_version(run_cli):
    assert run_cli("--version") == (0, f"peace {version('peace-tui')}\n", "")


@pytest.mark.parametrize("alias", ["peace", "war", "Duel"])
def test_mode_alias_expands_to_mode_option(run_cli, alias, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert run_cli("text", alias, "--seed", 7) == run_cli("text", "--mode", alias, "--seed", 7)


@pytest.mark.parametrize("arguments", ["daily 2026-12-01", "puzzle 3"])
def test_daily_and_puzzle_aliases_accept_value(run_cli, arguments, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    alias_result = run_cli("text", *arguments.split())
    assert (alias_result, alias_result[0]) == (run_cli("text", *f"--{arguments}".split()), 0)


def test_mode_alias_opens_tui(start_terminal):
    start_terminal("war", "--seed", "7").wait_for_text("Trick 0").send_keys("f").wait_for_text(
        "after 99 tricks"
    )


def test_history_when_empty_creates_no_file(run_cli, home):
    assert run_cli("history", "--json")[:2] == (0, "[]\n")
    assert not home.exists()


def test_history_lists_finished_and_unfinished_games(run_cli, stored_games):
    unfinished_game, finished_game = json.loads(run_cli("history", "--json")[1])
    assert finished_game == {
        "id": 1,
        "mode": "war",
        "seed": 7,
        "tricks": 99,
        "finished": True,
        "winner": "player",
    }
    assert unfinished_game["tricks"] == 1
    assert not unfinished_game["finished"]
    assert "longest game 99" in run_cli("history")[1]


def test_history_wraps_before_long_seed_only_on_terminal(run_cli, start_terminal, home):
    seed = 2**64 - 1
    games.save_game(home / "history.db", games.make_stored_duel(seed, "easy"))
    assert run_cli("history")[1].splitlines()[-1].startswith(" 1  ")
    start_terminal("history").wait_for_text(f"{seed}  vs easy")


def test_history_with_corrupt_database_reports_error_and_exits_1(run_cli, home):
    home.mkdir()
    (home / "history.db").write_text("junk" * 100)
    status, _, stderr = run_cli("history")
    assert status == 1
    assert "damaged" in stderr


def test_export_output_replays_same_game(run_cli, stored_games, tmp_path):
    (tmp_path / "exported.txt").write_text(run_cli("export", 1)[1])
    assert run_cli("text", "--json", "--deal", tmp_path / "exported.txt") == run_cli(
        "text", "--json", "--mode", "war", "--seed", 7
    )
