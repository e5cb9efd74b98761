"""Input that must have no effect: in a window that is too small, or after a game's last trick."""

import pytest
from textual import events

from peace_tui.engine.record import Record
from peace_tui.play.scheduling import RunMode
from tests.support.games import DUEL_7, LONG_WAR_DEAL, WAR_7, make_deal
from tests.support.pilot import run_app
from tests.support.random_input import create_resize_event

TOO_SMALL_SIZES = [(39, 24), (80, 11), (1, 1)]


@pytest.mark.usefixtures("no_dealer_delay")
@pytest.mark.parametrize("size", TOO_SMALL_SIZES)
@pytest.mark.parametrize("deal", [WAR_7, DUEL_7], ids=["war", "duel"])
async def test_keys_in_too_small_window_have_no_effect(deal, size):
    async with run_app(deal) as driver:
        if deal is DUEL_7:
            await driver.wait_for_turn()
        initial_view = driver.view
        await driver.resize(*size)
        await driver.press("enter enter 1 space f a m d question_mark ctrl+p")
        assert (driver.view, driver.screen_name) == (initial_view, "GameScreen")
        await driver.resize(80, 24)
        await driver.press("enter")
        assert driver.view.tricks == 1


@pytest.mark.parametrize("quit_key", ["q", "й", "ctrl+c"])
async def test_too_small_window_ignores_paste_in_dialog_and_quits(quit_key):
    async with run_app(WAR_7) as driver:
        await driver.press("o down")
        text_field = driver.app.focused
        initial_value = text_field.value
        await driver.resize(30, 8)
        driver.app.post_message(events.Paste("123"))
        await driver.press("4 enter escape")
        assert (driver.screen_name, text_field.value) == ("OptionsDialog", initial_value)
        await driver.press(quit_key)
        assert driver.app.return_code == 0


@pytest.mark.parametrize(("key", "run_mode"), [("a", RunMode.AUTOPLAY), ("f", RunMode.TO_END)])
async def test_too_small_window_stops_run(key, run_mode):
    async with run_app(LONG_WAR_DEAL) as driver:
        driver.app.simulate_key(key)
        await driver.wait_until(lambda: driver.app.controller.run_mode is run_mode)
        await driver.resize(30, 8)
        assert driver.app.controller.run_mode is None
        assert driver.view.end is None


@pytest.mark.usefixtures("no_dealer_delay")
async def test_dealer_waits_until_window_is_large_enough():
    async with run_app(DUEL_7, size=(30, 8)) as driver:
        await driver.press("enter enter enter")
        assert not driver.view.plays
        await driver.resize(80, 24)
        await driver.wait_for_turn()
        assert len(driver.view.plays) == 1


async def test_too_small_window_pauses_replay():
    async with run_app(Record(WAR_7, tricks=50)) as driver:
        await driver.press("r home space")
        assert driver.app.screen._is_running
        await driver.resize(30, 8)
        assert not driver.app.screen._is_running


async def test_window_that_shrinks_as_dialog_closes_shows_required_size():
    async with run_app(DUEL_7) as driver:
        await driver.press("g")
        driver.app.post_message(create_resize_event(20, 13))
        await driver.wait_until(lambda: driver.app.size == (20, 13), interval_seconds=0)
        driver.app.close_dialogs()
        await driver.wait_until(lambda: driver.app.screen.outer_size == (20, 13))
        assert "Needs 40x12" in await driver.press("")


async def test_page_down_in_palette_is_ignored_until_list_is_laid_out():
    async with run_app(DUEL_7) as driver:
        driver.app.simulate_key("ctrl+p")
        await driver.wait_until(lambda: driver.app.screen.query("CommandList"), interval_seconds=0)
        palette = driver.app.screen
        command_list = palette.query_one("CommandList")
        await driver.wait_until(lambda: command_list.option_count, interval_seconds=0)
        await palette.run_action("command_list('page_down')")
        await driver.wait_for_workers()
        await driver.press("pagedown")
        assert command_list.highlighted > 0


async def test_palette_that_is_closed_twice_leaves_game_screen_open():
    async with run_app(DUEL_7) as driver:
        await driver.press("ctrl+p")
        palette = driver.app.screen
        driver.app.close_dialogs()
        palette.dismiss()
        assert driver.app.screen_stack == [driver.app.game_screen]


async def test_too_small_window_closes_palette():
    async with run_app(DUEL_7) as driver:
        await driver.press("ctrl+p")
        await driver.pilot.resize_terminal(80, 4)
        await driver.wait_until(lambda: driver.screen_name == "GameScreen")
        await driver.wait_until(lambda: driver.app.screen.outer_size == (80, 4))
        assert "Needs 40x12" in await driver.press("")


@pytest.mark.parametrize("keys", ["enter " * 12, "1 2 enter 3 " * 3], ids=["enter", "digits"])
@pytest.mark.parametrize("interval_seconds", [0.3, 0.8])
async def test_keys_tapped_through_last_trick_answer_no_dialog_until_they_pause(
    keys, interval_seconds
):
    async with run_app(make_deal("AC KC", "2C 3C")) as driver:
        await driver.press("enter space")
        start_time = driver.app.screen.first_frame_time
        assert "Play again?" in await driver.press(keys, interval_seconds, start_time)
        assert "Trick 0" in await driver.press("enter", interval_seconds=1.1)
