"""The daily deal, puzzles and challenges over SSH."""

from datetime import date, timedelta

import pytest

from peace_tui.engine import Deal, Rules
from peace_tui.files.challenge import encode_challenge

CHALLENGE_CODE = encode_challenge(Deal.shuffled(Rules(mode="duel", level="bold"), 7), 4)


def test_preset_game_opens_by_alias_or_option(server, ssh_client):
    expected_by_command = {
        "daily": "par",
        "--daily 2026-01-01": "par +6",
        "puzzle": "goal: win",
        "--puzzle 41": "goal: ",
        f"duel --challenge {CHALLENGE_CODE.lower()}.": "+4",
    }
    visitors = [ssh_client(server, "--", command) for command in expected_by_command]
    for visitor, expected in zip(visitors, expected_by_command.values(), strict=True):
        visitor.wait_until(lambda: expected in visitor.text.lower())  # noqa: B023


@pytest.mark.parametrize(
    ("command", "expected_error"),
    [
        (f"daily {date.today() + timedelta(2)}", "is in the future"),
        ("--daily 2026-02-30", "no such day"),
        ("daily --down 1", "cannot take that --down"),
        ("daily --table kitchen", "cannot take that --table"),
        ("puzzle 10000", "from 1 to 9"),
        ("daily --puzzle", "not allowed with"),
        (f"--challenge {CHALLENGE_CODE[:-1]}", "code"),
        ("duel --seat 0", "'0' is not a seat's code"),
        ("duel --table one --seed 7", "takes no seed"),
        ("war --table !!", "1 to 20 letters or digits"),
    ],
)
def test_invalid_option_prints_error_and_starts_no_game(
    server, ssh_client, command, expected_error
):
    visitor = ssh_client(server, "--", command, size=(200, 20))
    assert visitor.wait_for_exit() == 2
    assert expected_error in visitor.text.splitlines()[0]
    assert "arrived" not in server.log


def test_first_attempt_on_full_disk_shows_no_trick_before_shutdown(
    server_factory, ssh_client, key_path
):
    server = server_factory()
    player = ssh_client(server, "daily", key=key_path).wait_for_text("[1]")
    with server.simulate_full_disk():
        player.send_keys("1").wait_for_text("This try waits until it can be saved")
        server.stop()
    assert "Duel is at the deal" in player.wait_for_text("the server is stopping").text
    result = server_factory().run_ssh("text", "daily", key=key_path)
    assert "first try, and it counts" in result.stdout
