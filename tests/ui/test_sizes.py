"""Checks that no text is missing, clipped or overwritten at any window size.

`PEACE_SWEEP=all` tests every width at each height, which takes about twenty minutes.
"""

import os
import re
import sys
from datetime import date
from itertools import cycle
from operator import itemgetter

import pytest

from peace_tui.engine import Deal, Game, Rules
from peace_tui.engine.record import Record
from peace_tui.play.game_requests import PuzzleRequest
from peace_tui.store.models import StoredGame, TargetScore
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets.canvas_widget import CanvasWidget
from tests.support.games import DUEL_7, PEACE_7, WAR_7, make_deal, parse_cards
from tests.support.pilot import run_app

# Sizes on both sides of each layout breakpoint.
HEIGHTS = (12, 14, 17, 18, 19, 23, 24, 33, 34, 43, 44)
BREAKPOINT_SIZES = [
    (40, 12),
    (44, 20),
    (77, 24),
    (78, 19),
    (78, 24),
    (114, 34),
    (156, 44),
    (200, 55),
]
WIDTHS = range(40, 161)
LARGE_WAR_DEAL = Deal.shuffled(Rules(mode="war", down=10), 7)
ENDLESS_WAR_DEAL = Deal.shuffled(Rules(mode="war", pickup="player-first", ace="low", riffles=7), 3)
DUEL_WITH_WAR = Deal.shuffled(Rules(mode="duel"), 19)
TIED_HANDS = "10C 10H 9C 9H 2C KC", "10D 10S 9D 9S 3D KD"


def play_duel_until(should_stop):
    game = Game(DUEL_7)
    while not (game.end or should_stop(game.view(game.turn))):
        game.move(game.suggest())
    return Record.from_game(game)


LAST_CARD_RECORD = play_duel_until(lambda view: view.seat == "player" and len(view.hand) == 1)
# Each scenario is a game to open and the keys to press in it.
SCENARIOS = {
    "peace": (Record(PEACE_7, tricks=25), ""),
    "peace game over": (PEACE_7, "f"),
    "void cards": (make_deal(*TIED_HANDS, ties="void"), "space space"),
    "carried cards": (make_deal(*TIED_HANDS, ties="carry"), "space " * 4),
    "a war": (WAR_7, "w"),
    "a big war's cards": (LARGE_WAR_DEAL, "w space"),
    "war": (WAR_7, "w space space"),
    "war game over": (WAR_7, "f"),
    "endless war game over": (ENDLESS_WAR_DEAL, "f"),
    "a challenge": (
        StoredGame(
            play_duel_until(lambda view: view.seat == "player" and view.led and view.tricks > 9),
            is_practice=True,
            target=TargetScore(-12),
        ),
        "",
    ),
    "a declared war": (Record(DUEL_WITH_WAR, parse_cards("3H 3C")), ""),
    "a puzzle": (PuzzleRequest(50), ""),
    "a hint": (play_duel_until(lambda view: view.seat == "player" and view.tricks > 5), "i"),
    "daily deal game over": (
        StoredGame(LAST_CARD_RECORD, target=TargetScore(6, date.today())),
        "1",
    ),
    "duel game over": (LAST_CARD_RECORD, "1"),
}


def select_sizes(offset):
    """Return the subset of sizes for `offset`, sorted by height to minimize style changes."""
    if os.environ.get("PEACE_SWEEP") == "all":
        return [(width, height) for height in HEIGHTS for width in WIDTHS]
    heights = cycle(HEIGHTS[offset % len(HEIGHTS) :] + HEIGHTS)
    extra_sizes = zip(WIDTHS[offset :: 4 * len(SCENARIOS)], heights, strict=False)
    return sorted(
        {BREAKPOINT_SIZES[0], *BREAKPOINT_SIZES[offset % 3 :: 3], *extra_sizes},
        key=itemgetter(1, 0),
    )


@pytest.fixture
def drawing_errors(monkeypatch):
    """The set of errors for text that a canvas clipped or overwrote."""
    errors, original_set_cells = set(), Canvas._set_cells

    def set_cells_with_checks(canvas, x, y, characters, styles):
        caller_frame = sys._getframe(2)
        row = canvas.rows[y][0] if 0 <= y < canvas.height else []
        for column, character in enumerate(characters, x):
            if not 0 <= column < len(row):
                if character != " ":
                    errors.add(f"{caller_frame.f_code.co_qualname} is clipped")
            elif row[column].isalnum() and row[column] != character:
                errors.add(f"{caller_frame.f_code.co_qualname} overwrites text")
        original_set_cells(canvas, x, y, characters, styles)

    monkeypatch.setattr(Canvas, "_set_cells", set_cells_with_checks)
    return errors


def get_expected_game_texts(screen):
    view = screen.view
    if view.features.has_choices:
        faces = [card.face for hand in view.hands for card in hand if card]
        key_labels = [f"[{index + 1}]" for index in range(len(view.legal))]
        return (
            faces
            + key_labels
            + (["Par"] if screen.controller.target and screen.controller.target.day else [])
        )
    expected_texts = [*(card.face for card in view.trick.cards), *map(str, view.score)]
    if view.trick.winner:
        return [*expected_texts, "WINS"]
    return [*expected_texts, str(view.limbo), "limbo"] if view.limbo else [*expected_texts, "Tied"]


def get_expected_dialog_texts(dialog):
    if dialog.has_class("-game-over"):
        return ["Play again?", "r Replay", "n Quit", f"y {dialog.summary.next_label}"]
    view = dialog.replay.timeline.get_view_after(dialog._trick_number)
    return ["Replay", "esc Back", *(card.face for card in view.trick.cards), *map(str, view.score)]


def iter_missing_text_errors(driver):
    screen = driver.app.screen
    if driver.screen_name == "GameScreen":
        expected_texts = ["q Quit", "? Help", "r Replay", *get_expected_game_texts(screen)]
    else:
        expected_texts = get_expected_dialog_texts(screen)
    text = driver.text
    for expected_text in expected_texts:
        if not re.search(rf"(?<!\d){re.escape(expected_text)}(?!\d)", text):
            yield f"{expected_text!r} is missing"


async def iter_layout_errors(driver, sizes, drawing_errors):
    for size in sizes:
        await driver.resize(*size)
        await driver.app.screen.wait_for_refresh()
        drawing_errors.clear()
        for widget in driver.app.screen.query(CanvasWidget):
            widget.schedule_repaint()
        for error in {*iter_missing_text_errors(driver), *drawing_errors}:
            yield "{}: {} at {}x{}".format(driver.screen_name, error, *size)


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_text_is_complete_at_all_window_sizes(scenario, drawing_errors):
    game_request, keys = SCENARIOS[scenario]
    offset = 2 * list(SCENARIOS).index(scenario)
    async with run_app(game_request) as driver:
        await driver.press(keys)
        if scenario.endswith("game over"):
            await driver.wait_until(lambda: driver.screen_name == "ReplayDialog")
        await driver.wait_for_workers()
        errors = [
            error
            async for error in iter_layout_errors(driver, select_sizes(offset), drawing_errors)
        ]
        await driver.press("i" if scenario == "duel game over" else "r")
        errors += [
            error
            async for error in iter_layout_errors(
                driver, select_sizes(offset + 1)[::-1], drawing_errors
            )
        ]
    assert not errors, "\n".join(errors)
