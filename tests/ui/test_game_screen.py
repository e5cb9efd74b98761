import asyncio
import gc
import weakref
from asyncio.subprocess import PIPE
from itertools import product

import pytest

from peace_tui.engine import Deal, Rules
from tests.support.games import LONG_WAR_DEAL, PEACE_7, WAR_7, make_deal
from tests.support.pilot import run_app
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, build_environment


async def test_space_and_enter_each_play_one_trick():
    async with run_app(PEACE_7) as driver:
        assert all(phrase in driver.text for phrase in ("[Peace]", "Trick 0", "42.3%", "15.5%"))
        assert "Odds for the game" in driver.text
        text = await driver.press("space enter")
        assert all(phrase in text for phrase in ("Trick 2", "K♣   9♠", "You win 2", "WINS"))


async def test_war_key_bar_has_finish_and_adds_replay_after_first_trick():
    async with run_app(WAR_7) as driver:
        assert "r Replay" not in driver.text
        key_bar = (await driver.press("space")).splitlines()[-1]
    assert (
        key_bar == " space Play  r Replay  w Next war  f Finish  m Peace  g Games  ? Help  q Quit"
    )


async def test_m_toggles_mode_and_preserves_both_games():
    async with run_app(PEACE_7) as driver:
        peace_text = await driver.press("space space")
        war_text = await driver.press("M space")
        assert "[War]" in war_text
        assert "Trick 1" in war_text
        assert await driver.press("m") == peace_text
        assert await driver.press("m") == war_text


async def test_autoplay_keys_start_change_speed_and_stop():
    async with run_app(LONG_WAR_DEAL) as driver:
        assert "auto 2/s" in await driver.press("a plus plus minus")
        await driver.press("plus plus plus plus plus plus")
        await driver.wait_until(lambda: driver.game.tricks > 10)
        assert "auto 60" not in await driver.press("a")
        final_trick_count = driver.view.tricks
        assert f"Trick {final_trick_count + 1} " in await driver.press("space")


async def test_autoplay_pauses_while_dialog_is_open():
    async with run_app(LONG_WAR_DEAL) as driver:
        await driver.press("plus plus plus plus plus a")
        await driver.wait_until(lambda: driver.view.tricks > 4)
        await driver.press("r")
        paused_trick_count = driver.game.tricks
        # The replay runs at autoplay speed, so its progress shows that autoplay had time to move.
        await driver.press("home space")
        await driver.wait_until(lambda: f"Trick {paused_trick_count} of" in driver.text)
        assert driver.game.tricks == paused_trick_count
        await driver.press("escape")
        await driver.wait_until(lambda: driver.game.tricks > paused_trick_count)


async def test_w_plays_until_next_war():
    async with run_app(WAR_7) as driver:
        await driver.press("w")
        await driver.wait_until(lambda: "8 in limbo" in driver.text)
        assert driver.game.tricks == 7
        await driver.press("m w")
        assert driver.game.tricks == 0


async def test_escape_interrupts_finishing_long_game():
    async with run_app(LONG_WAR_DEAL) as driver:
        driver.app.simulate_key("f")
        await driver.wait_until(lambda: "finishing" in driver.text)
        assert "finishing" not in await driver.press("escape")
        assert driver.game.tricks > 0
        assert driver.game.end is None


async def test_d_requires_confirmation_when_game_is_in_progress():
    async with run_app(WAR_7) as driver:
        assert "at trick 1" in await driver.press("space d")
        assert "Trick 1" in await driver.press("n")
        assert "Trick 0" in await driver.press("d y")
        second_deal = driver.game.deal
        assert second_deal != WAR_7
        assert second_deal.rules == WAR_7.rules
        await driver.press("d")
        assert driver.screen_name == "GameScreen"
        assert driver.game.deal != second_deal


async def test_trick_log_scrolls_and_resets_on_next_trick():
    async with run_app(WAR_7) as driver:
        unscrolled_text = await driver.press("space " * 20)
        assert "↓ 1 more" in await driver.press("up up down")
        assert "↓ 6 more" in await driver.press("pageup")
        assert "↓ 15 more" in await driver.press("pageup pageup pageup")
        assert await driver.press("pagedown pagedown pagedown") == unscrolled_text
        assert "more" not in await driver.press("up space")


async def test_trick_log_shows_face_down_cards_and_captured_ace_after_war():
    async with run_app(WAR_7) as driver:
        assert "face down" not in await driver.press("w")
        text = await driver.press("space")
        assert "face down: 8♣ 2♦ 4♥ against 8♥ 8♦ 7♦" in text
        assert "A♦ captured!" in text


@pytest.mark.parametrize(
    ("deal", "has_odds"), [(WAR_7, True), (make_deal("AC", "2C", mode="war"), False)]
)
async def test_war_shows_odds_only_for_deals_that_model_supports(deal, has_odds):
    async with run_app(deal) as driver:
        assert ("Odds for the game" in driver.text) is has_odds


async def test_peace_shows_winner_when_result_is_certain():
    async with run_app(make_deal("AC KC 2C", "3D 4D 5D")) as driver:
        assert "decide" not in await driver.press("space")
        assert "will win" in await driver.press("space")


async def test_save_error_is_shown_until_saving_recovers(tmp_path):
    (tmp_path / "history.db").write_text("junk" * 100)
    async with run_app(WAR_7, history_path=tmp_path / "history.db") as driver:
        assert "Not saving: the history file is damaged." in await driver.press("space")
        assert driver.app.exit_message.endswith("Not saved: the history file is damaged.")
        (tmp_path / "history.db").unlink()
        await driver.wait_until(lambda: "Not saving" not in driver.text)
        assert driver.app.exit_message == (
            "War is at trick 1: you 27, the dealer 25. Your game is saved."
        )


async def test_t_is_disabled_without_server():
    async with run_app(WAR_7) as driver:
        assert driver.text == await driver.press("t")


@pytest.mark.parametrize("key", ["h", "o", "question_mark", "r"])
async def test_closed_dialog_and_styles_cache_are_garbage_collected(key):
    async with run_app(WAR_7) as driver:
        await driver.press(f"space {key}")
        widgets = weakref.WeakSet(driver.app.screen.walk_children(with_self=True))
        styles_cache = weakref.ref(driver.app.screen.query_one("DialogFrame")._styles_cache)
        # Textual keeps references to the last one or two screens.
        await driver.press(f"escape {key} escape {key} escape")
        gc.collect()
        assert list(widgets) == []
        assert styles_cache() is None


@pytest.mark.parametrize(
    ("setup_keys", "key"),
    [
        *product(["", "r g"], ["q", "Q", "ctrl+c"]),
        *product(["r", "o", "h", "g", "space d", "question_mark"], ["q"]),
        ("g up", "ctrl+c"),
    ],
)
async def test_quit_keys_exit_from_every_screen(setup_keys, key):
    async with run_app(WAR_7) as driver:
        await driver.press(setup_keys)
        await driver.pilot.press(key)
        assert driver.app.return_code == 0


async def test_clicks_play_tricks_and_switch_mode():
    async with run_app(WAR_7, is_mouse_enabled=True) as driver:
        await driver.pilot.click("CenterPane")
        await driver.pilot.click("KeyBar", offset=(3, 0))
        await driver.wait_until(lambda: driver.game.tricks == 2)
        await driver.pilot.click("HeaderBar", offset=(3, 0))
        await driver.wait_until(lambda: "[Peace]" in driver.text)


@pytest.mark.parametrize("keys", ["space", "f", "o", "h", "g", "question_mark", "s"])
async def test_resize_to_extreme_sizes_does_not_crash(keys):
    async with run_app(Deal.shuffled(Rules(), 3), is_hosted=True) as driver:
        await driver.press(keys)
        for size in [
            (200, 60),
            (40, 12),
            (1, 1),
            (300, 12),
            (40, 90),
            (77, 23),
            (114, 34),
            (39, 12),
        ]:
            await driver.resize(*size)
        await driver.wait_until(lambda: "Needs 40x12" in driver.text)
        await driver.resize(80, 24)
        await driver.wait_until(lambda: "40x12" not in driver.text and driver.text.strip())
        assert driver.app.return_code is None


@pytest.mark.parametrize(
    ("deal", "keys", "size"),
    [
        (PEACE_7, "space space space", (80, 24)),
        (WAR_7, "w", (80, 24)),
        (WAR_7, "w", (40, 12)),
        (WAR_7, "w space", (80, 24)),
        (WAR_7, "r", (40, 12)),
        (PEACE_7, "space " * 26, (80, 24)),
    ],
    ids=["peace", "war", "compact", "war decided", "compact replay", "result"],
)
async def test_screen_matches_snapshot(deal, keys, size, snapshot):
    async with run_app(deal, size, is_ascii_only=size == (40, 12)) as driver:
        assert await driver.press(keys) == snapshot


async def test_app_runs_with_textual_web_driver(home):
    """Start the app as `textual serve` does: on pipes, with TEXTUAL_DRIVER set."""
    env = build_environment(home, TEXTUAL_DRIVER="textual.drivers.web_driver:WebDriver")
    process = await asyncio.create_subprocess_exec(*PEACE_COMMAND, stdin=PIPE, stdout=PIPE, env=env)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await process.stdout.readuntil(b"Trick 0")
            process.stdin.write(b"D\0\0\0\1 ")  # a data packet with a one-byte payload
            await process.stdout.readuntil(b"Trick 1")
    finally:
        process.kill()
        await process.communicate()


@pytest.mark.parametrize("size", [(80, 24), (1, 1)])
async def test_app_enables_suspended_gc_after_first_frame(size):
    gc.disable()
    try:
        async with run_app(PEACE_7, size):
            assert gc.isenabled()
    finally:
        gc.unfreeze()
        gc.enable()
