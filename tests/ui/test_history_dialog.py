import re

import pytest

from peace_tui.engine import Deal, Game, Rules
from peace_tui.engine.record import Record
from peace_tui.store.database import Database
from peace_tui.store.models import StoredGame, TargetScore
from peace_tui.ui.dialogs import history
from tests.support import games
from tests.support.games import PEACE_7, WAR_7, make_stored_duel
from tests.support.pilot import run_app


def save_played_game(history_path, deal, trick_count=None, **stored_fields):
    game = Game(deal)
    while not game.end and game.tricks != trick_count:
        game.move(game.turn and game.view(game.turn).legal[0])
    games.save_game(
        history_path,
        StoredGame(Record.from_game(game), is_finished=bool(game.end), **stored_fields),
    )


def make_duel_deal(seed, level="steady"):
    return Deal.shuffled(Rules(mode="duel", level=level), seed)


def get_highlighted_game_id(driver):
    data_table = driver.app.screen.query_one("PassiveDataTable")
    assert data_table.cursor_row in range(
        data_table.scroll_offset.y, data_table.scroll_offset.y + data_table.size.height
    )
    return int(data_table.get_row_at(data_table.cursor_row)[0].plain)


@pytest.fixture
def history_path(tmp_path):
    return tmp_path / "history.db"


async def test_enter_replays_finished_game_and_resumes_unfinished_game():
    async with run_app(WAR_7) as driver:
        assert "No games yet" in await driver.press("h enter down end")
        await driver.press("escape")
        await driver.finish_game()
        await driver.press("y space space")
        abandoned_deal = driver.game.deal
        text = await driver.press("d y space h end")
        assert "War  1 won · 0 lost · 0 tied · won the last 1" in text
        assert "Longest game 99 · biggest war 10" in text
        assert re.search("won +45–0", text)
        assert "7 in limbo" in text
        assert "Trick 0 of 99" in await driver.press("enter")
        assert await driver.press("escape") == text
        await driver.press("home pagedown pageup down down up enter")
        assert driver.screen_name == "GameScreen"
        assert driver.game.deal == abandoned_deal
        assert driver.game.tricks == 2


@pytest.mark.parametrize("size", [(40, 12), (60, 20), (80, 24), (160, 50)])
async def test_dialog_shows_level_records_and_labels_but_hides_unfinished_duel_seed(
    history_path, size
):
    save_played_game(history_path, make_duel_deal(1, "easy"))
    save_played_game(history_path, make_duel_deal(2, "sharp"))
    save_played_game(history_path, make_duel_deal(3), is_practice=True)
    save_played_game(history_path, make_duel_deal(4), is_hinted=True)
    save_played_game(history_path, make_duel_deal(5), opponent="[b]ann", shared_id="kitchen")
    save_played_game(history_path, make_duel_deal(987654), trick_count=3)
    async with run_app(PEACE_7, size, history_path) as driver:
        all_text = "\n".join([await driver.press(key) for key in ["h", *["down"] * 5]])
    for level in ("easy", "sharp", "friends"):
        assert re.search(rf"Duel vs {level} +[01] won", all_text), level
    for label in ("practice", "hinted", "vs [b]ann"):
        assert f"· {label}" in all_text
    assert "seed 2" in all_text
    assert "987654" not in all_text


async def test_cursor_reaches_all_games_with_one_page_loaded(history_path, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 14)
    for seed in range(40):
        save_played_game(history_path, Deal.shuffled(Rules(), seed), trick_count=1)
    async with run_app(WAR_7, (40, 12), history_path) as driver:
        await driver.press("h")
        steps = [
            ("up", 40), ("pagedown pagedown", 20), ("down", 19), ("end", 1),
            ("down pagedown", 1), ("pageup up", 12), ("home", 40),
        ]  # fmt: skip
        for keys, game_id in steps:
            await driver.press(keys)
            assert get_highlighted_game_id(driver) == game_id, keys
            assert driver.app.screen.query_one("PassiveDataTable").row_count <= 14


async def test_skill_scores_and_trend_are_computed_while_dialog_is_open(history_path):
    for seed in (1, 2):
        save_played_game(history_path, make_duel_deal(seed))
    async with run_app(PEACE_7, history_path=history_path) as driver:
        await driver.press("h")
        await driver.wait_until(lambda: len(re.findall(r"–\d+ +\d+\.\d ", driver.text)) == 2)
        assert re.search(r"Lately you give away .* closest to \w+'s play", driver.text)


async def test_repaint_does_not_query_database(history_path, monkeypatch):
    save_played_game(history_path, WAR_7)
    async with run_app(PEACE_7, history_path=history_path) as driver:
        await driver.press("h")
        monkeypatch.setattr(Database, "open_for_read", None)
        await driver.resize(50, 14)
        assert "Longest game 99" in await driver.press("up")


async def test_double_click_opens_game(history_path):
    save_played_game(history_path, WAR_7)
    save_played_game(history_path, make_duel_deal(1))
    async with run_app(PEACE_7, history_path=history_path) as driver:
        await driver.press("h")
        await driver.wait_for_workers()
        await driver.pilot.click("PassiveDataTable", offset=(10, 2), times=2)
        await driver.wait_until(lambda: "Trick 0 of 99" in driver.text)


async def test_dialog_shows_error_when_database_is_corrupt(history_path):
    history_path.write_text("junk" * 100)
    async with run_app(WAR_7, history_path=history_path) as driver:
        assert "No history: the history file is damaged" in await driver.press("h")


@pytest.mark.usefixtures("no_dealer_delay")
async def test_retry_of_challenge_opens_selected_trick_despite_earlier_retry(home):
    challenge = make_stored_duel(7, "easy", is_practice=True, target=TargetScore(2))
    games.save_game(home / "history.db", challenge)
    async with run_app(PEACE_7, history_path=home / "history.db") as driver:
        await driver.press("h enter 1 0 p")
        assert driver.view.tricks == 9
        await driver.press("h end enter 3 p y")
        assert driver.view.tricks == 2
