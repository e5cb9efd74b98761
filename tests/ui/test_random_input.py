"""Seeded random keys, pastes and window sizes, in every local game and dialog."""

import random
from datetime import date

import pytest

from peace_tui.engine.record import Record
from peace_tui.play.game_requests import DailyRequest, PuzzleRequest
from tests.support.games import DUEL_7, PEACE_7, WAR_7
from tests.support.pilot import run_app
from tests.support.random_input import SEEDS, send_random_input

# Each scenario is a game to open, the keys to press in it, and the screen that they lead to.
SCENARIOS = {
    "peace": (Record(PEACE_7), "", "GameScreen"),
    "war": (Record(WAR_7, tricks=7), "", "GameScreen"),
    "duel": (Record(DUEL_7), "", "GameScreen"),
    "duel after a dialog": (Record(DUEL_7), "g escape", "GameScreen"),
    "puzzle": (PuzzleRequest(20), "", "GameScreen"),
    "daily deal": (DailyRequest(date(2026, 1, 1)), "", "GameScreen"),
    "game over": (Record(PEACE_7, tricks=25), "space home end", "ReplayDialog"),
    "replay of a war": (Record(WAR_7, tricks=7), "r", "ReplayDialog"),
    "replay of a puzzle": (PuzzleRequest(20), "r", "ReplayDialog"),
    "games": (Record(DUEL_7), "g", "GamesDialog"),
    "options": (Record(WAR_7), "o", "OptionsDialog"),
    "history": (Record(WAR_7), "space h", "HistoryDialog"),
    "help": (Record(DUEL_7), "question_mark", "HelpDialog"),
    "share": (Record(WAR_7), "c", "CopyDialog"),
    "confirm": (Record(WAR_7), "space d", "ConfirmDialog"),
    "simulate": (Record(PEACE_7), "s", "SimulateDialog"),
    "palette": (Record(DUEL_7), "ctrl+p", "GameCommandPalette"),
}


@pytest.mark.usefixtures("no_dealer_delay")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scenario_name", SCENARIOS)
async def test_random_input_raises_no_exception(scenario_name, seed):
    game_request, opening_keys, screen_name = SCENARIOS[scenario_name]
    rng = random.Random(f"{scenario_name} {seed}")
    async with run_app(game_request, is_animation_enabled=rng.random() < 0.5) as driver:
        await driver.press(opening_keys)
        assert driver.screen_name == screen_name
        await send_random_input(
            driver, rng, opening_keys, reset_game=lambda: driver.app.switch_game(game_request)
        )
    assert not driver.app.return_code
