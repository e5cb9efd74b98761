"""Ranked Duels: leaving one requires confirmation and is a loss, and hints require consent."""

import re

import pytest

from peace_tui.engine import Rules
from peace_tui.play.game_requests import PuzzleRequest
from tests.support.games import DUEL_7, PEACE_7, choose_hint_card, make_stored_duel, save_game
from tests.support.pilot import run_app

pytestmark = pytest.mark.usefixtures("no_dealer_delay")


def get_results(driver):
    return [entry.result for entry in driver.app.session.history.list_entries(0, 9)]


@pytest.mark.parametrize(
    "keys",
    ["d", "o down down right enter", "g down right enter", "h end enter end y", "h end enter d"],
    ids=["deal", "options", "games", "history game over", "history replay"],
)
async def test_replacing_ranked_duel_requires_confirmation_and_records_loss(keys, home):
    save_game(home / "history.db", make_stored_duel(1, "steady"))
    active_game = make_stored_duel(2, "easy", trick_count=3)
    async with run_app(active_game, history_path=home / "history.db") as driver:
        await driver.wait_for_turn()
        initial_results = get_results(driver)
        await driver.press(keys)
        assert re.search("against easy is at trick 3.*counts as a loss", driver.unwrapped_text)
        await driver.press("n")
        driver.app.close_dialogs()
        assert (driver.game.deal, get_results(driver)) == (active_game.record.deal, initial_results)
        await driver.press(f"{keys} y")
        assert driver.game.deal != active_game.record.deal
        assert get_results(driver).count("lost") == initial_results.count("lost") + 1


async def test_command_line_rules_require_confirmation_to_replace_ranked_duel(home):
    save_game(home / "history.db", make_stored_duel(2, "easy", trick_count=3))
    async with run_app(
        Rules(mode="duel", level="wary"), history_path=home / "history.db"
    ) as driver:
        assert "Resign?" in await driver.press("")
        assert "wary dealer" in await driver.press("y")
        assert "lost" in get_results(driver)


async def test_held_y_does_not_confirm_dialog_that_it_opened(home):
    save_game(home / "history.db", make_stored_duel(1, "steady"))
    async with run_app(
        make_stored_duel(2, "easy", trick_count=3), history_path=home / "history.db"
    ) as driver:
        await driver.press("h end enter end")
        assert "Resign?" in await driver.hold_key("y")


async def test_puzzle_and_appearance_change_preserve_ranked_duel():
    async with run_app(make_stored_duel(2, "easy", trick_count=3)) as driver:
        assert "g leads back" in await driver.press("g down down enter")
        assert "puzzle 1" in await driver.press("o up right enter")
        assert "Your game is waiting" in await driver.press("g down")
        assert "Trick 3 · easy" in await driver.press("enter")


async def test_x_resigns_only_active_ranked_duel():
    async with run_app(make_stored_duel(2, "easy", trick_count=3)) as driver:
        assert "Resign this Duel?" in await driver.press("x")
        await driver.press("y")
        text = await driver.wait_for_workers()
        assert "You resigned." in text
        assert "--seed 2" in await driver.press("c")
        assert "--challenge" not in driver.app.clipboard
        assert "You resigned. Dealer wins!" in driver.app.exit_message
        assert get_results(driver) == ["lost"]
    for game_request in (PEACE_7, DUEL_7, PuzzleRequest(1)):
        async with run_app(game_request) as driver:
            await driver.press("x")
            assert driver.screen_name == "GameScreen"


async def test_hint_shows_reason_and_requires_confirmation_only_first_time():
    async with run_app(make_stored_duel(2, "easy", 3)) as driver:
        await driver.wait_for_turn()
        await driver.press("i")
        assert (
            "a win in this game will not count, though a loss still will" in driver.unwrapped_text
        )
        assert "hinted" not in await driver.press("n")
        await driver.press("i y")
        hint_line, reason_line = (await driver.wait_for_workers()).splitlines()[-3:-1]
        card = driver.app.game_screen.hint_card
        assert re.fullmatch(rf" *Estimate: {card.face}. looks best\.", hint_line)
        assert reason_line.endswith(".")
        await driver.press("space")
        assert card in driver.view.plays
        await driver.wait_for_turn()
        await driver.press("i")
        assert "looks best" in await driver.wait_for_workers()


@pytest.mark.parametrize(
    ("level", "choose_card"), [("easy", choose_hint_card), ("sharp", lambda view: view.hand[-1])]
)
async def test_hint_excludes_win_but_not_loss_from_totals(level, choose_card):
    async with run_app(make_stored_duel(2, level, trick_count=1)) as driver:
        await driver.wait_for_turn()
        await driver.press("i y")
        text = await driver.play_duel_to_end(choose_card)
        has_won = level == "easy"
        assert get_results(driver) == ["won" if has_won else "lost"]
        assert ("You took a hint, so this win does not count." in text) is has_won
        assert bool(driver.app.session.history.get_totals()) is not has_won
