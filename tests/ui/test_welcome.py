"""The game that opens without options, and the welcome before its first trick."""

from datetime import date

import pytest

from peace_tui.engine import Mode
from peace_tui.play.game_requests import PuzzleRequest
from peace_tui.store.models import TargetScore
from tests.support.games import PEACE_7, make_stored_duel, save_deal, save_game
from tests.support.pilot import run_app

pytestmark = pytest.mark.usefixtures("no_dealer_delay")


async def test_newcomer_starts_in_peace_without_rating(home):
    async with run_app(history_path=home / "history.db") as driver:
        text = await driver.wait_for_workers()
        assert driver.view.rules.mode is Mode.PEACE
        assert "Press v for Duel" in text
        assert "Rating" not in text


async def test_start_after_finished_duel_deals_next_duel_with_rating(home):
    save_game(home / "history.db", make_stored_duel(1, "easy"))
    async with run_app(history_path=home / "history.db") as driver:
        text = await driver.wait_for_workers()
        assert (driver.screen_name, driver.view.rules.mode) == ("GameScreen", Mode.DUEL)
        assert "Rating 1208." in text
        await driver.press("m")
        text = await driver.wait_for_workers()
        assert "Rating 1208. Today's deal is waiting: press g." in text
        assert "Press v" not in text


async def test_welcome_says_that_todays_deal_is_played(home):
    target = TargetScore(4, date.today())
    save_game(home / "history.db", make_stored_duel(1, "easy", target=target))
    async with run_app(PEACE_7, history_path=home / "history.db") as driver:
        assert "You have played today's deal." in await driver.wait_for_workers()


async def test_returning_player_without_duels_keeps_duel_tip(home):
    save_deal(home, PEACE_7)
    async with run_app(PEACE_7, history_path=home / "history.db") as driver:
        text = await driver.wait_for_workers()
        assert "Rating 1200." in text
        assert "Press v for Duel" in text


async def test_start_after_puzzle_opens_duel(home):
    async with run_app(PuzzleRequest(1), history_path=home / "history.db"):
        pass
    async with run_app(history_path=home / "history.db") as driver:
        assert driver.view.rules.mode is Mode.DUEL


async def test_games_and_history_show_rating(home):
    save_game(home / "history.db", make_stored_duel(1, "easy"))
    async with run_app(PEACE_7, history_path=home / "history.db") as driver:
        await driver.press("g")
        await driver.wait_for_workers()
        assert "Rating 1208 1010 1420 1500 1570 1610" in driver.unwrapped_text
        await driver.resize(40, 12)
        assert "[bold] 1420, you 1208" in " ".join((await driver.press("down right")).split())
        await driver.press("escape h")
        assert "Rating 1208, highest 1208" in await driver.wait_for_workers()
