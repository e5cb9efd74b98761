"""Key handling: repeat detection, keyboard layouts, the key bar, help and the command palette."""

import pytest

from peace_tui.ui import keys
from tests.support.games import DUEL_7, PEACE_7, WAR_7, make_deal
from tests.support.pilot import run_app


def test_record_press_returns_false_while_key_repeats():
    detector = keys.KeyRepeatDetector()
    timestamps = [0, 0.6, 0.8, 1.0, 1.2, 1.5]
    assert [timestamp for timestamp in timestamps if detector.record_press("1", timestamp)] == [
        0,
        1.5,
    ]


@pytest.mark.parametrize("key", ["й", "Й", "ض", "ｑ"])
async def test_q_key_on_non_us_layout_quits(key):
    async with run_app(WAR_7) as driver:
        await driver.press(key)
        assert driver.app.return_code == 0


async def test_keys_on_non_us_layout_toggle_mode_and_open_help():
    async with run_app(PEACE_7) as driver:
        for key, mode in zip("ьμپｍ", ["war", "peace"] * 2, strict=True):
            await driver.press(key)
            assert driver.view.rules.mode == mode
        await driver.press("？")
        assert driver.screen_name == "HelpDialog"


@pytest.mark.usefixtures("no_dealer_delay")
async def test_number_row_on_non_us_layout_plays_cards():
    french_keys = ["ampersand", "é", "quotation_mark", "apostrophe", "left_parenthesis"]
    indexed_keys = [*enumerate(french_keys), (0, "plus"), (1, "ě"), (1, "۲"), (2, "３"), (4, "ř")]
    async with run_app(DUEL_7) as driver:
        for index, key in indexed_keys:
            await driver.wait_for_turn()
            card = driver.view.hand[index]
            await driver.press(key)
            assert card in driver.view.plays, key


async def test_text_field_receives_unmapped_characters():
    async with run_app(PEACE_7) as driver:
        assert "йь" in await driver.press("o down й ь")


@pytest.mark.usefixtures("no_dealer_delay")
@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
@pytest.mark.parametrize("deal", [PEACE_7, WAR_7, DUEL_7])
async def test_key_bar_has_at_most_eight_keys_and_includes_replay_after_trick(deal, size):
    async with run_app(deal, size) as driver:
        if deal is DUEL_7:
            await driver.wait_for_turn()
        key_labels = (await driver.press("space")).splitlines()[-1].strip().split("  ")
    assert "r Replay" in key_labels
    assert len(key_labels) <= 8
    assert "t Tables" not in key_labels


@pytest.mark.parametrize(("deal", "expected_text"), [(WAR_7, "next war"), (DUEL_7, "A hint")])
async def test_help_shows_rules_and_eleven_keys_without_scrolling(deal, expected_text):
    async with run_app(deal) as driver:
        text = await driver.press("question_mark")
        await driver.wait_until(lambda: "ctrl+p" in driver.text)
        assert driver.view.features.explanation in driver.unwrapped_text
        lines = driver.text.splitlines()
        key_lines = [line for line in lines if "  " in line.strip("│ ") and "│" in line]
        assert len(key_lines) == 11, text
        assert "Play Duel" in driver.text
        assert expected_text in driver.text
        assert driver.app.screen.query_one("VerticalScroll").max_scroll_y == 0


async def test_help_in_small_window_scrolls_to_house_rules():
    async with run_app(make_deal("8C", "8D", ties="void"), (40, 12)) as driver:
        await driver.press("question_mark")
        await driver.wait_until(lambda: "Peace." in driver.text)
        await driver.press("down down down down")
        await driver.wait_until(lambda: "But in this game" in driver.text)
        await driver.press("pagedown " * 5)
        await driver.wait_until(lambda: "ASCII" in driver.text)


async def test_command_palette_runs_action_by_name_and_omits_textual_commands():
    async with run_app(WAR_7) as driver:
        await driver.press("ctrl+p")
        command_list = driver.app.screen.query_one("CommandList")
        await driver.wait_for_workers()
        names = [option.hit.text for option in command_list.options]
        assert "Simulate these rules (s)" in names
        assert not [name for name in names if "creenshot" in name or "friend" in name]
        await driver.press("escape")
        await driver.run_command("finish")
        await driver.wait_until(lambda: "Play again?" in driver.text)
