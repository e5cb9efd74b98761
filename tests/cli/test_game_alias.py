"""A game's name among the options of `peace`, `peace text` and an SSH command."""

import pytest

from peace_tui.errors import InputError
from peace_tui.server.ssh_command import parse_ssh_command

# Each command line, and its equivalent without a game's name.
EQUIVALENT_COMMANDS = {
    "--seed 4 duel": "--seed 4 --mode duel",
    "--seed=4 WAR --down 1": "--seed 4 --mode war --down 1",
    "--mode duel puzzle 5": "--puzzle 5",
    "--puzzle duel": "--puzzle",
    "--level sharp daily 2026-01-01": "--daily 2026-01-01",
}


def parse_visitor_command(command_line):
    return parse_ssh_command(command_line, "xterm", {}, "cards.example")


@pytest.mark.parametrize("prefix", ["", "--ascii ", "text ", "text --json "])
@pytest.mark.parametrize("command_line", EQUIVALENT_COMMANDS)
def test_ssh_command_accepts_game_name_at_any_index(prefix, command_line):
    expected = parse_visitor_command(EQUIVALENT_COMMANDS[command_line]).request
    assert parse_visitor_command(prefix + command_line).request == expected


def test_ssh_command_keeps_option_value_that_is_a_game_name():
    join_table = parse_visitor_command("--table war duel").join_table
    assert (join_table.table_name, join_table.rules.mode) == ("war", "duel")


def test_ssh_command_rejects_second_game_name():
    with pytest.raises(InputError, match="unrecognized argument 'duel'"):
        parse_visitor_command("war --ascii duel")


def test_text_accepts_game_name_after_flag_and_value(run_cli):
    expected = run_cli("text", "--json", "--seed", 7, "--mode", "war")
    assert expected[0] == 0
    assert run_cli("text", "--seed", 7, "--json", "war") == expected


def test_text_reads_deal_file_named_like_a_game(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "duel").write_text("seed: 7")
    expected = run_cli("text", "war", "--json", "--seed", 7)
    assert run_cli("text", "--json", "--deal", "duel", "war") == expected


@pytest.mark.parametrize(
    ("command_line", "expected_text"), [("--ascii war", "[War]"), ("--seed 4 duel", "[Duel]")]
)
def test_full_screen_accepts_game_name_after_options(start_terminal, command_line, expected_text):
    assert expected_text in start_terminal(*command_line.split()).wait_for_text("Quit").text
