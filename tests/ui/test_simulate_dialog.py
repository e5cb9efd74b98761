import pytest

from peace_tui.engine import Deal, Game, Rules
from peace_tui.simulation import background
from tests.support.games import PEACE_7, WAR_7
from tests.support.pilot import run_app
from tests.support.processes import get_live_pids


@pytest.fixture(autouse=True)
def small_game_count(monkeypatch):
    monkeypatch.setattr(background, "has_numba", lambda: False)
    monkeypatch.setattr(background, "ENGINE_GAME_COUNT", 30)
    monkeypatch.setattr(background, "CHOICE_MODE_GAME_COUNT", 30)


async def run_simulation(driver):
    await driver.press("s")
    await driver.wait_until(lambda: " 30 games" in driver.text and " of 30" not in driver.text)
    return driver.text


@pytest.mark.parametrize(("key", "select_extreme"), [("enter", max), ("tab enter", min)])
async def test_war_simulation_opens_longest_or_shortest_game(key, select_extreme):
    deals = [Deal.shuffled(WAR_7.rules, seed) for seed in range(1, 31)]
    async with run_app(WAR_7) as driver:
        await driver.finish_game()
        await driver.press("y")
        text = await run_simulation(driver)
        assert "Your last: 99" in text
        assert "▼" in text
        assert "Play the longest" in text
        await driver.press(key)
        assert driver.game.deal == select_extreme(
            deals, key=lambda deal: Game(deal).finish().tricks
        )


async def test_peace_simulation_offers_no_longest_game():
    async with run_app(PEACE_7) as driver:
        text = await run_simulation(driver)
        assert "Games by cards won" in text
        assert "longest" not in text


async def test_peace_simulation_uses_current_tie_rule():
    rules = Rules(ties="carry")
    win_count = sum(
        Game(Deal.shuffled(rules, seed)).finish().winner == "player" for seed in range(1, 31)
    )
    async with run_app(Deal.shuffled(rules, 7)) as driver:
        text = await run_simulation(driver)
        assert "ties carry" in text
        assert f"You {win_count / 30:.1%}" in text
        assert "tied tricks a game" in text


async def test_duel_simulation_plays_steady_against_dealer_level():
    rules = Rules(mode="duel", level="easy")
    win_count = sum(
        Game(Deal.shuffled(rules, seed)).finish().winner == "player" for seed in range(1, 31)
    )
    async with run_app(Deal.shuffled(rules, 7)) as driver:
        text = await run_simulation(driver)
        assert "You as steady, against easy" in text
        assert f"You {win_count / 30:.1%}" in text


async def test_closing_dialog_terminates_worker_process(monkeypatch):
    monkeypatch.setattr(background, "ENGINE_GAME_COUNT", 10**9)
    async with run_app(WAR_7) as driver:
        worker_pids = []
        for closing_key in ("escape", "escape", "q"):
            await driver.press("s")
            worker_pids.append(driver.app.screen._simulation._worker._process.pid)
            await driver.pilot.press(closing_key)
    await driver.wait_until(lambda: not get_live_pids(worker_pids))


async def test_dialog_shows_error_when_worker_fails_to_start(monkeypatch):
    monkeypatch.setattr("sys.executable", "/nowhere/python")
    async with run_app(WAR_7) as driver:
        assert "could not be started" in await driver.press("s")
