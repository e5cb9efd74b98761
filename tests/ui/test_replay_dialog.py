import re

import pytest

from peace_tui.play import replay
from tests.support.games import LONG_WAR_DEAL, PEACE_7, WAR_7, make_deal, save_deal
from tests.support.pilot import run_app


def parse_trick_number(text):
    return int(re.search(r"Replay . Trick (\d+)", text)[1])


async def test_navigation_keys_move_cursor_without_changing_game():
    async with run_app(WAR_7) as driver:
        game_screen_text = await driver.press("space " * 30)
        steps = [
            ("r", 30), ("right", 30), ("left left left", 27), ("right", 28), ("pageup", 18),
            ("home left", 0), ("pagedown", 10), ("right_square_bracket", 12),
            ("right_square_bracket " * 2, 24), ("left_square_bracket", 13), ("2 1 enter", 21),
            ("9 9", 9), ("home end", 30), ("y n f e p", 30),
        ]  # fmt: skip
        for keys, expected_number in steps:
            assert parse_trick_number(await driver.press(keys)) == expected_number, keys
        assert await driver.press("escape") == game_screen_text


async def test_dialog_shows_trick_cards_score_and_outcome():
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        text = await driver.press("r 1 3")
        assert re.search(r"6♦.*3♠", text)
        assert re.search(r"31 .* beats .* 21", text)
        assert "You win the war: 10 cards · A♥ captured!" in text
        assert "face down: 5♠ 4♦ 9♦ against 3♣ K♠ 2♣" in text


@pytest.mark.usefixtures("no_dealer_delay")
async def test_duel_trick_shows_leader_and_side_that_declared_war():
    deal = make_deal("6C 9C", "6D 8D", mode="duel")
    async with run_app(deal, is_ascii_only=True) as driver:
        await driver.play_duel_to_end()
        text = await driver.press("home right")
        assert re.search(r"war! .* led", text)
        assert "W A R !" in text
        assert re.search(r"\| +led ", await driver.press("right"))


@pytest.mark.parametrize("size", [(80, 24), (50, 16), (40, 12), (200, 55)])
@pytest.mark.parametrize("ascii_only", [False, True])
async def test_game_over_and_replay_views_have_titled_border(size, ascii_only):
    border_pattern = r"\.- {} .*-\." if ascii_only else "╭─ {} .*─╮"
    async with run_app(WAR_7, size, is_ascii_only=ascii_only) as driver:
        assert re.search(border_pattern.format(r"Play again\?"), await driver.finish_game())
        assert re.search(border_pattern.format("Replay"), await driver.press("left"))


async def test_game_screen_is_dimmed_only_while_dialog_is_open():
    async with run_app(WAR_7) as driver:
        await driver.press("r")
        frame = driver.app.screen.frame.region
        assert min(frame.x, frame.y, 80 - frame.right, 24 - frame.bottom) >= 2
        assert driver.app.game_screen.render_options.is_dimmed
        await driver.press("escape")
        assert not driver.app.game_screen.render_options.is_dimmed


async def test_space_starts_and_pauses_playback():
    async with run_app(PEACE_7) as driver:
        await driver.finish_game()
        assert "Speed 25/s" in await driver.press("home plus plus plus plus plus minus")
        await driver.press("space")
        await driver.wait_until(lambda: parse_trick_number(driver.text) == 26)
        await driver.press("minus " * 6 + "home space")
        assert driver.app.screen._is_running
        await driver.press("space")
        assert not driver.app.screen._is_running


@pytest.mark.parametrize("key", ["r", "left"])
async def test_step_back_from_game_over_shows_last_trick_and_escape_returns(key):
    async with run_app(PEACE_7) as driver:
        game_over_text = await driver.finish_game()
        assert parse_trick_number(await driver.press(key)) == 26
        assert await driver.press("home escape") == game_over_text


async def test_click_on_chart_seeks_to_trick():
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        await driver.pilot.click("GameOverPage GameChart", offset=(32, 1))
        await driver.wait_until(lambda: "Trick 50 of" in driver.text)


@pytest.mark.parametrize(("key", "dialog_name"), [("g", "GamesDialog"), ("o", "OptionsDialog")])
async def test_app_bindings_open_dialogs_from_replay(key, dialog_name):
    async with run_app(WAR_7) as driver:
        replay_text = await driver.press("space r")
        await driver.press(key)
        assert driver.screen_name == dialog_name
        assert await driver.press("escape") == replay_text


async def test_command_palette_switches_chart_to_odds():
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        await driver.press("left")
        assert "Chance to win: You 100%" in await driver.run_command("odds")


async def test_dialog_opens_while_long_game_is_loading(home, monkeypatch):
    save_deal(home, LONG_WAR_DEAL, trick_count=5000)
    monkeypatch.setattr(replay, "BATCH_BUDGET_SECONDS", 0)
    async with run_app(history_path=home / "history.db") as driver:
        await driver.press("r")
        await driver.wait_until(lambda: "of 5,000" in driver.text)
        await driver.press("escape")
        await driver.wait_until(lambda: "Trick 5000" in driver.text)
