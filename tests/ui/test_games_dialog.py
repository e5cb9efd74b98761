"""The Games dialog, and each kind of game that it opens, from start to game over."""

import asyncio
import re
from datetime import date, timedelta

import pytest
from textual import events

from peace_tui.engine import Rules
from peace_tui.engine.daily import DailyDeal
from peace_tui.engine.dealers import LEVEL_DESCRIPTIONS
from peace_tui.files.challenge import decode_challenge, encode_challenge
from peace_tui.play.game_requests import DailyRequest, PuzzleRequest
from peace_tui.store.models import TargetScore
from tests.support.games import DUEL_7, PEACE_7, choose_hint_card, make_stored_duel, save_game
from tests.support.pilot import run_app

pytestmark = pytest.mark.usefixtures("no_dealer_delay")
# The deal of 2026-01-01. Playing sharp's moves wins it by exactly par.
DAILY_DEAL = DailyDeal(3455571466790096887, 6)


@pytest.fixture(autouse=True)
def daily_deal_ready(monkeypatch):
    """Stub the daily deal search to return `DAILY_DEAL`, blocking while this event is clear."""
    ready_event = asyncio.Event()
    ready_event.set()

    async def fetch_daily_deal(app, day):
        await ready_event.wait()
        return DAILY_DEAL

    monkeypatch.setattr("peace_tui.ui.app.PeaceApp.fetch_daily_deal", fetch_daily_deal)
    monkeypatch.setattr("peace_tui.play.progress.find_daily_deal", lambda day: DAILY_DEAL)
    return ready_event


@pytest.fixture
def history_path(home):
    return home / "history.db"


def make_sharp_strategy(driver):
    return lambda view: driver.game.suggest("sharp")


async def test_dialog_with_empty_history_matches_snapshot(snapshot):
    async with run_app(PEACE_7) as driver:
        await driver.press("g")
        await driver.wait_until(lambda: "par +6" in driver.text)
        assert await driver.press("down") == snapshot


@pytest.mark.parametrize("size", [(40, 12), (40, 15), (45, 20), (78, 19)])
async def test_dialog_in_small_window_shows_keys_and_complete_sentences(size):
    async with run_app(PEACE_7, size, is_ascii_only=True) as driver:
        await driver.press("g")
        for last_word in ("counts.", "hints.", "play.", "better."):
            assert all(phrase in driver.text for phrase in (last_word, "enter Play", "A challenge"))
            await driver.press("down")


async def test_ladder_offers_next_level_after_two_wins(history_path):
    save_game(history_path, make_stored_duel(1, "easy"))
    async with run_app(
        make_stored_duel(2, "easy", trick_count=0), history_path=history_path
    ) as driver:
        lines = (await driver.wait_for_turn()).splitlines()
        log_column = driver.app.screen.query_one("TrickLog").region.x
        log_words = " ".join(line[log_column:] for line in lines).split()
        assert "Win once more to climb" in " ".join(log_words)
        text = await driver.play_duel_to_end(choose_hint_card)
        for phrase in ("You have beaten easy, and climb to bold.", "y Play bold", "You gave away"):
            assert phrase in text
        assert "bold dealer" in await driver.press("y")


async def test_ladder_at_top_level_offers_finish_instead_of_climb():
    async with run_app(PEACE_7) as driver:
        await driver.press("g down left")
        assert "twice to finish" in driver.unwrapped_text
        await driver.press("enter")
        assert "to finish" in driver.unwrapped_text


async def test_any_level_is_selectable_without_ladder_progress():
    async with run_app(PEACE_7) as driver:
        assert LEVEL_DESCRIPTIONS["master"][:20] in await driver.press("g down left")
        await driver.press("enter")
        assert driver.view.rules == Rules(mode="duel", level="master")


async def test_failed_puzzle_plays_to_end_and_y_retries():
    async with run_app(PuzzleRequest(2)) as driver:
        initial_text = await driver.wait_for_turn()
        assert driver.app.game_screen.selected_card is None
        assert await driver.press("space") == initial_text
        await driver.press("3")
        text = await driver.play_duel_to_end()
        assert "After your Q♦ at trick 24, the win was gone." in text
        assert "better" not in text, "the solution must be hidden until the review is opened"
        assert "Certain: with best play 2♣ wins by 4" in await driver.press("i")
        assert await driver.press("end y") == initial_text
        assert "Your 2♣ at trick 24 was the key." in await driver.play_duel_to_end(choose_hint_card)
        assert "1 puzzle so far, 0 at the first try." in driver.text
        await driver.press("y")
        assert driver.app.controller.puzzle.number != 2
        assert "1 solved, 0 at the first try" in await driver.press("g")


async def test_daily_deal_ranks_first_attempt_and_treats_second_as_practice(history_path):
    for days_ago in (1, 2, 4):
        day = date.today() - timedelta(days_ago)
        save_game(history_path, make_stored_duel(days_ago, "sharp", target=TargetScore(50, day)))
    async with run_app(PEACE_7, history_path=history_path) as driver:
        assert re.search("not played yet .*2 days in a row", await driver.press("g"))
        await driver.press("enter")
        assert "Your first try counts." in await driver.wait_for_turn()
        text = await driver.play_duel_to_end(make_sharp_strategy(driver))
        assert "par +6, matched it" in text
        assert "3 days in a row. Next deal in" in text
        assert str(DAILY_DEAL.seed) not in text
        copy_dialog_text = await driver.press("c")
        share_text = driver.app.clipboard
        assert share_text in copy_dialog_text
        assert share_text.endswith(f"\npeace daily {date.today()}")
        assert share_text.startswith(f"Peace daily {date.today()}\nWon +6 · par +6")
        await driver.press("escape y")
        assert "This try is practice" in await driver.wait_for_turn()
        assert "Practice: only a first try" in await driver.play_duel_to_end()
        assert driver.app.exit_message.endswith(f"\n\n{share_text}")
        assert "you +6 · par +6" in await driver.press("g")
        assert "matched it" in await driver.press("enter")


async def test_daily_deal_after_first_attempt_opens_on_result(history_path):
    async with run_app(DailyRequest(), history_path=history_path) as driver:
        await driver.wait_for_turn()
        game_over_text = await driver.play_duel_to_end()
    async with run_app(DailyRequest(), history_path=history_path) as driver:
        await driver.wait_until(lambda: driver.screen_name == "ReplayDialog")
        reopened_text = await driver.wait_for_workers()
        assert re.sub(".*Next deal.*", "", reopened_text) == re.sub(
            ".*Next deal.*", "", game_over_text
        )
        assert "y Practise" in reopened_text
        assert reopened_text.count("▆▆") == driver.view.tricks


async def test_daily_result_in_ascii_mode_is_ascii_and_reports_hint():
    async with run_app(DailyRequest(), is_ascii_only=True) as driver:
        await driver.wait_for_turn()
        await driver.press("i y")
        await driver.play_duel_to_end()
        assert driver.app.exit_message.isascii()
        assert "with a hint" in driver.app.exit_message


async def test_daily_deal_opens_before_background_search_finishes(daily_deal_ready):
    daily_deal_ready.clear()
    async with run_app(PEACE_7) as driver:
        assert "not played yet" in await driver.press("g")
        assert "resuming" not in await driver.press("enter")
        assert "1-5 Play" in await driver.wait_for_turn()
        assert len(driver.view.plays) == 1


async def test_held_enter_opens_daily_deal_without_playing_card():
    async with run_app(PEACE_7) as driver:
        await driver.press("g")
        await driver.hold_key("enter")
        await driver.wait_for_turn()
        await driver.press("enter " * 5, interval_seconds=0.03)
        assert len(driver.view.plays) == 1


async def test_key_pressed_before_first_frame_plays_no_card():
    early_key_event = events.Key("1", "1")
    async with run_app(
        make_stored_duel(1, "sharp", trick_count=2, target=TargetScore(4, date.today()))
    ) as driver:
        initial_text = await driver.wait_for_turn()
        driver.app.post_message(early_key_event)
        assert await driver.press("") == initial_text


@pytest.mark.parametrize(
    ("target_margin", "phrase"),
    [(-30, "You did better: +4 to"), (4, "are level, at +4"), (6, "Your friend did better: +6")],
)
async def test_pasted_challenge_compares_margins_and_copies_reply_code(target_margin, phrase):
    async with run_app(PEACE_7) as driver:
        await driver.press("g")
        assert f"beat {target_margin:+}" in await driver.paste(
            f" {encode_challenge(DUEL_7, target_margin).lower()}."
        )
        await driver.press("enter")
        text = await driver.play_duel_to_end()
        assert phrase in text
        assert "--seed" not in text
        await driver.press("c")
        assert decode_challenge(driver.app.clipboard) == (DUEL_7, 4)


async def test_challenge_field_rejects_truncated_code_and_accepts_typed_code():
    code = encode_challenge(DUEL_7, 2)
    async with run_app(PEACE_7) as driver:
        await driver.press("g up")
        await driver.paste(code[:-3])
        assert "Refused: it is cut off" in await driver.press("enter")
        await driver.press("q backspace g backspace " + " ".join(code[-3:]) + " enter")
        assert driver.game.deal == DUEL_7


@pytest.mark.parametrize("command_prefix", ["peace --mode", "ssh -t cards.example.org"])
async def test_c_after_duel_copies_command_with_challenge_code(command_prefix):
    async with run_app(
        make_stored_duel(2, "easy", trick_count=20), command_prefix=command_prefix
    ) as driver:
        text = await driver.play_duel_to_end()
        margin = driver.view.score.player - driver.view.score.dealer
        code = encode_challenge(driver.game.deal, margin)
        assert code not in text
        assert code in "".join((await driver.press("c")).split())
        assert (
            driver.app.clipboard
            == f"{command_prefix.removesuffix(' --mode')} duel --challenge {code}"
        )


@pytest.mark.parametrize(
    ("age_days", "trick_count", "is_resumable"),
    [(0, 0, True), (1, 0, False), (1, 2, True), (2, 2, False)],
)
async def test_daily_deal_is_said_to_wait_only_if_games_offers_it(
    age_days, trick_count, is_resumable
):
    target = TargetScore(4, date.today() - timedelta(days=age_days))
    async with run_app(make_stored_duel(1, "sharp", trick_count, target=target)) as driver:
        text = await driver.press("g down enter")
        assert "easy dealer" in text
        assert ("The daily deal will wait for you" in text) is is_resumable
