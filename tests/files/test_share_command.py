import pytest

from peace_tui.arguments import parse_share_command
from peace_tui.engine import Rules
from peace_tui.errors import InputError
from peace_tui.options import format_seed_command, make_rules


@pytest.mark.parametrize(
    "command_prefix",
    [
        "peace --mode",
        "$ peace --mode",
        "ssh -t -p 2222 10.0.0.37",
        "ssh -tp2222 ann@cards.example",
        "ssh -t war",
        "ssh -t -p 2222 ::1",
        "ssh -t host peace --mode",
    ],
)
@pytest.mark.parametrize(
    "rules",
    [
        Rules(riffles=0, ace="low"),
        Rules(mode="war", down=1, pickup="last-first", short="draw"),
        Rules(mode="duel", level="sharp", riffles=700),
    ],
)
def test_share_command_round_trips_rules_and_seed(command_prefix, rules):
    options = parse_share_command(format_seed_command(rules, 2**64 - 1, command_prefix))
    assert make_rules(options) == rules
    assert options["seed"] == 2**64 - 1


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("funny 7", "a seed is a number"),
        ("ssh -p 2222 war --seed 7", "a seed is a number"),
        ("peace --mode war", "no --seed"),
        ("peace --mode war --seed", "expected one argument"),
        ("peace --seed 7 --down 11", "from 0 to 10"),
        ("peace --seed 7 --dow 1", "'--dow' is not"),
        ("peace --seed 7 1", "'1' is not"),
        ("peace --deal game.txt", "'--deal' is not"),
        ("peace simulate --seed 7", "'simulate' is not"),
        ("ssh -t host duel --table kitchen", "'--table' is not"),
        ("peace --seed 7 --help", "'--help' is not"),
    ],
)
def test_parse_share_command_rejects_invalid_command(command, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_share_command(command)
