import re

import pytest

from peace_tui.engine import Rules
from peace_tui.engine.games.duel import Duel
from tests.support.games import DUEL_7, PEACE_7, make_deal, parse_cards
from tests.support.pilot import run_app

THREE_CARD_DUEL = make_deal("3C 5C 9C", "5D 6D 7D", mode="duel")


pytestmark = pytest.mark.usefixtures("no_dealer_delay")


async def test_v_opens_duel_and_m_returns_to_previous_game():
    async with run_app(PEACE_7) as driver:
        war_text = await driver.press("m space")
        await driver.press("v")
        assert "[Duel]" in await driver.wait_for_turn()
        assert "easy dealer" in driver.text
        assert await driver.press("m") == war_text


async def test_arrow_keys_select_card():
    async with run_app(THREE_CARD_DUEL) as driver:
        await driver.wait_for_turn()
        await driver.press("right right right left left enter")
        assert driver.game.plays[:2] == parse_cards("5D 5C")


async def test_digit_key_or_click_plays_card():
    async with run_app(THREE_CARD_DUEL) as driver:
        await driver.wait_for_turn()
        await driver.press("5 3")
        assert driver.game.plays[:2] == parse_cards("5D 9C")
        y, row = next(item for item in enumerate(driver.text.splitlines()) if "[2]" in item[1])
        await driver.pilot.click(offset=(row.index("[2]"), 2))  # the dealer's hand
        await driver.pilot.click(offset=(row.index("[2]"), y - 2))
        await driver.wait_until(lambda: len(driver.game.plays) > 2)
        assert driver.game.plays[2:3] == parse_cards("5C")


async def test_selection_resets_to_lowest_card_after_trick_or_new_deal():
    async with run_app(DUEL_7) as driver:
        for keys in ("right d", "right right space"):
            await driver.wait_for_turn()
            await driver.press(keys)
            await driver.wait_for_turn()
            lowest_card, play_count = driver.view.hand[0], len(driver.view.plays)
            await driver.press("space")
            assert driver.view.plays[play_count] == lowest_card


async def test_keys_select_and_play_only_legal_cards(monkeypatch):
    monkeypatch.setattr(
        Duel, "get_playable_cards", staticmethod(lambda hand, led: tuple(hand[-2:]))
    )
    async with run_app(DUEL_7) as driver:
        await driver.wait_for_turn()
        hand = driver.view.hand
        assert "do not let you play" in await driver.press("1")
        await driver.press("right right right space")
        assert driver.view.plays[1] == hand[-1]


async def test_held_key_plays_only_one_card():
    async with run_app(DUEL_7) as driver:
        await driver.wait_for_turn()
        await driver.hold_key("1")
        assert len(driver.game.plays) == 2
        await driver.press("2")
        assert len(driver.game.plays) > 2


async def test_autoplay_finish_and_next_war_keys_are_disabled():
    async with run_app(DUEL_7) as driver:
        initial_text = await driver.wait_for_turn()
        assert await driver.press("a f w") == initial_text


async def test_hint_selects_card_and_flags_game_as_hinted():
    async with run_app(Rules(mode="duel")) as driver:
        await driver.wait_for_turn()
        assert "hinted" in await driver.press("i y")
        await driver.wait_for_workers()
        hint_card = driver.app.game_screen.hint_card
        await driver.press("space")
        assert driver.game.plays[1] == hint_card


async def test_hint_requested_on_dealer_turn_is_shown_after_dealer_leads(monkeypatch):
    monkeypatch.setattr("peace_tui.ui.game.screen.DEALER_ANSWER_DELAY_SECONDS", 1000)
    async with run_app(THREE_CARD_DUEL) as driver:
        assert not driver.view.legal
        await driver.press("i")
        await driver.wait_until(lambda: driver.app.game_screen.hint_card)


async def test_instructions_are_shown_only_in_first_duel():
    async with run_app(THREE_CARD_DUEL) as driver:
        assert "A higher rank wins" in await driver.wait_for_turn()
        await driver.play_duel_to_end()
        await driver.press("y")
        assert "A higher rank wins" not in await driver.wait_for_turn()


async def test_seed_is_hidden_on_all_screens_until_game_over():
    async with run_app(Rules(mode="duel"), (160, 48)) as driver:
        seed = str(driver.game.deal.seed)
        await driver.wait_for_turn()
        for keys in ("1 c", "r c", "escape h", "escape o", "escape"):
            assert seed not in await driver.press(keys) + driver.app.clipboard
        await driver.play_duel_to_end()
        assert seed not in driver.text
        assert seed in await driver.press("o")


async def test_review_shows_mistake_and_p_starts_practice_from_it():
    async with run_app(DUEL_7) as driver:
        await driver.play_duel_to_end()
        assert re.search(r"You gave away about \d+ cards", driver.text)
        assert "i Review" in driver.text
        text = await driver.press("i")
        assert re.search(r"(Estimate|Certain): ", text)
        trick_number = int(re.search(r"Trick (\d+)", text)[1])
        assert "practice" in await driver.press("p")
        assert driver.view.tricks == trick_number - 1
        assert driver.view.legal


async def test_first_game_names_no_habit_and_i_steps_through_costly_mistakes():
    async with run_app(DUEL_7) as driver:
        text = await driver.play_duel_to_end(lambda view: view.legal[-1])
        assert "Habit" not in text
        review_texts = []
        while "Play again?" not in await driver.press("i"):
            review_texts.append(driver.unwrapped_text)
        assert len(review_texts) >= 3
        assert not any("about 1 card" in review_text for review_text in review_texts)
        assert all(re.search("Estimate|Certain", review_text) for review_text in review_texts)


@pytest.mark.parametrize("size", [(80, 24), (40, 12)], ids=["standard", "compact"])
async def test_screen_matches_snapshot(size, snapshot):
    async with run_app(DUEL_7, size, is_ascii_only=size == (40, 12)) as driver:
        assert await driver.wait_for_turn() == snapshot
