from datetime import date

import pytest

from peace_tui.engine.games import war
from peace_tui.engine.record import Record
from peace_tui.store.models import StoredGame, TargetScore
from peace_tui.ui.art import banners
from peace_tui.ui.art.colors import RenderOptions
from tests.support.games import (
    DUEL_7,
    LONG_WAR_DEAL,
    PEACE_7,
    WAR_7,
    choose_hint_card,
    make_deal,
    make_stored_duel,
    save_game,
)
from tests.support.pilot import run_app

pytestmark = pytest.mark.usefixtures("no_dealer_delay")


def is_message_visible(driver, message):
    return all(clause in driver.unwrapped_text for clause in message.split(" · "))


def has_ascii_banner(driver, banner_text):
    banner = banners.render_banner(banner_text, "gold", 1, driver.app.render_options)
    return all("".join(characters).strip() in driver.text for characters, _ in banner.rows)


@pytest.mark.parametrize(
    ("deal", "banner_text", "expected_phrases"),
    [
        (make_deal("AC", "2C"), "YOU WIN!", ["2 to 0", "You led from the first trick"]),
        (make_deal("2C", "AC"), "YOU LOSE", ["0 to 2"]),
        (make_deal("2C", "AC", mode="war"), "YOU LOSE", ["after 1 trick"]),
        (make_deal("AC 2H", "KS 3D"), "A TIE", ["2 to 2", "The dealer drew level at trick 2."]),
        (WAR_7, "YOU WIN!", ["after 99 tricks", "biggest pot, 10 cards, at trick 13."]),
        (make_deal("8C 2C", "8D", mode="war"), "YOU WIN!", ["the dealer first"]),
        (make_deal("8C", "8D", mode="war"), "A TIE", ["Both sides ran out"]),
        (make_deal("9H JH KH", "10S QS", mode="war"), "NO WINNER", ["it repeats every 6 tricks"]),
        (LONG_WAR_DEAL, "NO WINNER", ["limit of 100 tricks"]),
    ],
)
async def test_dialog_has_banner_and_text_for_each_end_reason(
    deal, banner_text, expected_phrases, monkeypatch
):
    monkeypatch.setattr(war, "TRICK_LIMIT", 100)
    async with run_app(deal, is_ascii_only=True) as driver:
        await driver.finish_game()
        assert has_ascii_banner(driver, banner_text)
        assert [phrase for phrase in expected_phrases if phrase not in driver.unwrapped_text] == []


def test_banner_has_only_background_cells():
    banner = banners.render_banner("YOU WIN!", "gold", 1, RenderOptions())
    assert {*characters for characters, _ in banner.rows} == {" "}
    assert {style.background for _, styles in banner.rows for style in styles} == {"gold", "felt"}


async def test_footnote_adds_one_row_to_dialog():
    async with run_app(PEACE_7) as driver:
        await driver.finish_game()
        dialog = driver.app.screen
        initial_height = dialog.frame.region.height
        dialog.footnote = "You are 2nd of 9."
        assert "You are 2nd of 9." in await driver.press("")
        assert dialog.frame.region.height == initial_height + 1


@pytest.mark.parametrize("size", [(50, 16), (40, 12)])
async def test_small_dialog_truncates_no_message(size, home):
    for seed in range(4):
        save_game(home / "history.db", make_stored_duel(seed, "steady"))
    game = make_stored_duel(7, "sharp", trick_count=1)
    async with run_app(game, size, history_path=home / "history.db") as driver:
        text = await driver.play_duel_to_end(lambda view: view.legal[-1])
        messages = [message.text for message in driver.app.screen.summary.messages]
        assert len(messages) == 4
        visible_messages = [message for message in messages if is_message_visible(driver, message)]
        assert visible_messages == (messages if size == (50, 16) else messages[:3])
        assert "…" not in text
        assert "n Quit" in text


async def test_ladder_wins_show_rating_and_progress_only_while_current():
    async with run_app(make_stored_duel(2, "easy", trick_count=1)) as driver:
        text = await driver.play_duel_to_end(choose_hint_card)
        assert "Rating 1208 (+8) · 1 of 2 wins against easy" in text
        driver.app.open_game(make_stored_duel(3, "easy", trick_count=1))
        text = await driver.play_duel_to_end(choose_hint_card)
        assert "Rating 1216 (+8) · You have beaten easy, and climb to bold." in text
        await driver.press("h end enter end")
        text = await driver.wait_for_workers()
        assert "Rating 1208 (+8)" in text
        assert "beaten" not in text


async def test_practice_duel_shows_no_rating():
    async with run_app(DUEL_7) as driver:
        assert "Rating" not in await driver.play_duel_to_end()


@pytest.mark.parametrize("day", [None, date(2026, 1, 1)], ids=["challenge", "daily"])
async def test_game_with_target_has_review_and_share_buttons(day):
    game = StoredGame(Record(DUEL_7), is_practice=True, target=TargetScore(4, day))
    async with run_app(game) as driver:
        text = await driver.play_duel_to_end()
        assert "i Review" in text
        assert "c Share" in text
        assert "Replay · Trick" in await driver.press("i")


async def test_i_reports_when_there_is_nothing_to_review():
    async with run_app(DUEL_7) as driver:
        assert "i Review" not in await driver.play_duel_to_end(choose_hint_card)
        assert "Nothing to review: no choice" in await driver.press("i")
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        assert "Nothing to review: the coach" in await driver.press("i")


@pytest.mark.usefixtures("long_input_debounce")
async def test_keys_during_debounce_leave_dialog_open():
    async with run_app(make_deal("AC KC", "2C 3C")) as driver:
        assert "Play again?" in await driver.press("space enter 1 " * 5)


@pytest.mark.usefixtures("no_input_debounce")
async def test_held_enter_does_not_press_button():
    async with run_app(make_deal("AC KC", "2C 3C")) as driver:
        assert "Play again?" in await driver.hold_key("enter", repeats=9)
        assert "Trick 0" in await driver.press("enter")


@pytest.mark.usefixtures("no_input_debounce")
async def test_tab_and_enter_operate_buttons():
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        assert "Trick 99 of 99" in await driver.press("tab enter")
        await driver.press("escape shift+tab enter")
        assert driver.app.return_code == 0


async def test_click_on_play_again_starts_new_game():
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        await driver.pilot.click("KeyButton")
        await driver.wait_until(lambda: "Trick 0" in driver.text)


@pytest.mark.parametrize("setup_keys", ["", "escape"], ids=["in the dialog", "on the game screen"])
@pytest.mark.parametrize(("key", "mode"), [("y", "war"), ("d", "war"), ("m", "peace")])
async def test_new_game_keys_start_game_in_expected_mode(setup_keys, key, mode):
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        assert "Trick 0" in await driver.press(f"{setup_keys} {key}")
        assert driver.screen_name == "GameScreen"
        assert driver.view.rules.mode == mode
        assert driver.game.deal != WAR_7


async def test_same_deal_key_is_disabled_in_game_without_choices():
    async with run_app(WAR_7) as driver:
        game_over_text = await driver.finish_game()
        assert await driver.press("e") == game_over_text


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
@pytest.mark.parametrize("key", ["n", "q"])
async def test_n_and_q_quit_app(size, key):
    async with run_app(WAR_7, size) as driver:
        assert "n Quit" in await driver.finish_game()
        await driver.pilot.press(key)
        assert driver.app.return_code == 0


async def test_repeated_deal_is_reported_as_played_before():
    async with run_app(PEACE_7) as driver:
        assert "Played before" not in await driver.finish_game()
        driver.app.open_game(Record(PEACE_7))
        assert "Played before" in await driver.finish_game()


async def test_c_copies_and_shows_share_command():
    async with run_app(WAR_7) as driver:
        game_over_text = await driver.finish_game()
        assert "peace --mode war --seed 7" in (await driver.press("c")).splitlines()
        assert driver.app.clipboard == "peace --mode war --seed 7"
        assert await driver.press("escape") == game_over_text
