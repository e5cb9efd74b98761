import re

import pytest

from peace_tui.engine import Deal, Level, Pickup, Rules, Ties
from peace_tui.ui.dialogs import options
from peace_tui.ui.theme import get_textual_theme
from tests.support.games import PEACE_7, WAR_7
from tests.support.pilot import run_app


def test_option_specs_cover_all_rules_and_values():
    values_by_rule = {
        option.name: list(option.values) for option in (options.MODE_SPEC, *options.RULE_SPECS)
    }
    assert values_by_rule.keys() == Rules.__dataclass_fields__.keys()
    assert values_by_rule["pickup"] == list(Pickup)
    assert sorted(values_by_rule["level"]) == sorted(Level)
    assert values_by_rule["ties"] == list(Ties)


async def test_enter_deals_game_with_selected_rules_and_seed():
    async with run_app(PEACE_7) as driver:
        await driver.press("space o right down 2 9 backspace left 4 down right right down left")
        await driver.press("down left down right tab space enter")
        rules = Rules(
            mode="war", riffles=1, ace="low", down=2, pickup="highest-first", short="last-card"
        )
        assert driver.game.deal == Deal.shuffled(rules, 42)
        assert "at trick 1" in await driver.press("space o 5 enter")
        assert "Trick 1" in await driver.press("n m")


async def test_dialog_shows_only_rules_of_selected_mode():
    async with run_app(PEACE_7) as driver:
        assert "Face down" not in await driver.press("o")
        assert "Pick-up" not in await driver.press("left")
        assert "sharp" in await driver.press("down down left left up up left right")
        await driver.press("enter")
        assert driver.view.rules == Rules(mode="duel", level="sharp")
        assert str(driver.game.deal.seed) not in await driver.press("o down")


async def test_seed_row_shows_current_game_seed():
    async with run_app(Deal.shuffled(Rules(), 754)) as driver:
        assert "754" not in driver.text
        assert "This game's is 754." in await driver.press("o down")


async def test_changing_only_mode_preserves_both_games():
    async with run_app(PEACE_7) as driver:
        await driver.press("space m space space o left enter")
        assert driver.game.deal == PEACE_7
        assert driver.game.tricks == 1


@pytest.mark.parametrize("command_prefix", ["peace --mode", "ssh -t -p 2222 10.0.0.37"])
@pytest.mark.parametrize("setup_keys", ["o", "o 9 9"], ids=["on another row", "over a seed"])
async def test_pasted_share_command_sets_mode_rules_and_seed(command_prefix, setup_keys):
    async with run_app(Deal.shuffled(Rules(mode="war", short="draw"), 1)) as driver:
        await driver.press(setup_keys)
        share_command = f"{command_prefix} war --seed 7 --down 1 --riffles 50"
        assert re.search("Riffles +50", await driver.paste(share_command))
        await driver.press("enter")
        assert driver.game.deal == Deal.shuffled(Rules(mode="war", down=1, riffles=50), 7)


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("peace --seed 7 --down 99", "from 0 to 10"),
        ("seed 7 [b]", "a seed is a number"),
        ("peace duel --challenge AH5X", "paste it into Games"),
        ("9" * 20, "not a whole number"),
    ],
)
async def test_invalid_seed_text_is_rejected_until_corrected(text, expected_error):
    async with run_app(WAR_7, (40, 12)) as driver:
        await driver.press("o")
        await driver.paste(text)
        await driver.press("enter")
        assert expected_error in driver.unwrapped_text
        assert "Refused" not in await driver.press("ctrl+u 8")
        await driver.press("enter")
        assert driver.game.deal == Deal.shuffled(WAR_7.rules, 8)


async def test_appearance_change_keeps_game_and_persists(tmp_path):
    async with run_app(
        WAR_7, is_animation_enabled=True, history_path=tmp_path / "history.db"
    ) as driver:
        initial_options = driver.app.render_options
        await driver.press("space o up right escape")
        assert driver.app.render_options == initial_options
        assert (await driver.press("o" + " up right" * 4 + " enter")).isascii()
        assert driver.game.tricks == 1
        light_background = get_textual_theme(initial_options.color_depth, is_light=True).background
        assert driver.app.screen.styles.background.hex.lower() == light_background
    async with run_app(is_animation_enabled=True, history_path=tmp_path / "history.db") as driver:
        assert driver.app.render_options == type(initial_options)(
            initial_options.color_depth, True, True, True
        )
        assert not driver.app.preferences.animation
        assert not (await driver.press("o up up up right enter")).isascii()


async def test_click_changes_option_value():
    async with run_app(WAR_7) as driver:
        await driver.press("o")
        row = driver.app.screen._rows["down"]
        for x in (20, 20, 16):
            await driver.pilot.click(row, offset=(x, 0))
        await driver.press("enter")
        assert driver.view.rules.down == 4


async def test_keys_work_after_window_was_below_minimum_size():
    async with run_app(WAR_7) as driver:
        await driver.press("o")
        for size in ((20, 5), (80, 24)):
            await driver.resize(*size)
        await driver.press("5 6 enter")
        assert driver.game.deal.seed == 56


async def test_forced_ascii_option_is_read_only_and_not_saved():
    async with run_app(PEACE_7, is_ascii_only=True) as driver:
        text = await driver.press("o up up up right")
        assert "--ascii or your locale" in text
        assert "Unicode" not in text
        await driver.press("enter")
        assert not driver.app.session.preferences.ascii_only
