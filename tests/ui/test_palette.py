"""The command palette finds actions, and the rows of Games and Options, by common words."""

import pytest

from peace_tui.formatting.commands import search_commands
from peace_tui.ui.dialogs.options import APPEARANCE_SPECS, MODE_SPEC, RULE_SPECS
from peace_tui.ui.game.bindings import BINDINGS
from tests.support.games import PEACE_7
from tests.support.pilot import run_app

COMMANDS = {binding.tooltip: binding.action for binding in BINDINGS if binding.tooltip}


def search_actions(query, commands=COMMANDS):
    return [match.action for match in search_commands(query, commands)]


@pytest.mark.parametrize(
    ("query", "expected_action"),
    [
        ("daily", "app.games('daily')"),
        ("Today's deal", "app.games('daily')"),
        ("ladder", "app.games('ladder')"),
        ("puzz", "app.games('puzzle')"),
        ("challenge", "app.games('challenge')"),
        ("leaderboard", "app.leaderboard"),
        ("play a friend", "app.tables"),
        ("ascii", "app.options('ascii_only')"),
        ("colour", "app.options('four_colours')"),
        ("suit color", "app.options('four_colours')"),
        ("dark", "app.options('light')"),
        ("seed", "app.options('seed')"),
        ("difficulty", "app.options('level')"),
        ("settings", "app.options"),
    ],
)
def test_best_match_for_common_word(query, expected_action):
    assert search_actions(query)[0] == expected_action


@pytest.mark.parametrize(
    ("query", "expected_actions"),
    [("theme", ["app.options('light')"]), ("stats", ["app.history"]), ("screenshot", [])],
)
def test_search_finds_no_unrelated_action(query, expected_actions):
    assert search_actions(query) == expected_actions


@pytest.mark.parametrize(
    "spec", [MODE_SPEC, *RULE_SPECS, *APPEARANCE_SPECS], ids=lambda spec: spec.name
)
def test_every_option_is_found_by_its_label(spec):
    assert f"app.options('{spec.name}')" in search_actions(spec.label)


def test_rows_are_omitted_if_their_dialog_cannot_be_opened():
    assert search_actions("daily", {"History": "app.history"}) == []


async def test_command_opens_dialog_at_its_row():
    async with run_app(PEACE_7) as driver:
        await driver.run_command("theme")
        await driver.press("right enter")
        assert driver.app.preferences.light
        assert "Play a friend's deal" in await driver.run_command("challenge")
        await driver.press("escape")
        assert "The winner's cards go under" in await driver.run_command("pick")
