"""Trick animation. The timer is stubbed, and tests step through the keyframes."""

import math

import pytest

from peace_tui.ui.widgets import animation
from peace_tui.ui.widgets.animation import FlipPhase
from peace_tui.ui.widgets.timer import OneShotTimer
from tests.support.games import WAR_7, make_deal, play_tricks
from tests.support.pilot import run_app


@pytest.fixture(autouse=True)
def timer_callbacks(monkeypatch):
    """The callbacks scheduled on `OneShotTimer`, which never fires by itself in these tests."""
    callbacks = []
    monkeypatch.setattr(
        OneShotTimer, "start", lambda _, seconds, callback: callbacks.append(callback)
    )
    return callbacks


def iter_keyframes(screen, timer_callbacks):
    """Yield the current keyframe and each remaining one, up to the final frame."""
    yield screen.keyframe
    while timer_callbacks:
        timer_callbacks.pop()()
        yield screen.keyframe


async def test_score_updates_only_after_cards_are_face_up(timer_callbacks):
    async with run_app(WAR_7, is_animation_enabled=True) as driver:
        screen = driver.app.screen
        await driver.press("space")
        observed_states = {
            (keyframe.flip_phase is FlipPhase.FACE_UP, screen.score.cards)
            for keyframe in iter_keyframes(screen, timer_callbacks)
        }
        assert observed_states == {(False, (26, 26)), (True, (27, 25))}


async def test_key_during_animation_skips_it_and_plays_immediately(monkeypatch):
    async with run_app(WAR_7, is_animation_enabled=True) as driver:
        assert "You win 2" not in await driver.press("space")
        assert driver.app.screen.keyframe.flip_phase is FlipPhase.FACE_DOWN
        monkeypatch.setattr(animation, "MIN_ANIMATION_INTERVAL_SECONDS", math.inf)
        await driver.press("space")
        assert driver.game.tricks == 2
        assert driver.app.screen.keyframe.flip_phase is FlipPhase.FACE_UP


async def test_war_animation_adds_cards_to_limbo_one_pair_at_a_time(monkeypatch, timer_callbacks):
    monkeypatch.setattr(animation, "MIN_ANIMATION_INTERVAL_SECONDS", 0)
    async with run_app(WAR_7, is_animation_enabled=True) as driver:
        play_tricks(driver.app.controller, 7)
        limbo_counts = dict.fromkeys(
            keyframe.limbo for keyframe in iter_keyframes(driver.app.screen, timer_callbacks)
        )
        assert list(limbo_counts) == [0, 2, 4, 6, 8]


@pytest.mark.parametrize(("keys", "is_delayed"), [("", True), ("plus plus plus", False)])
async def test_war_animation_delays_autoplay_only_at_slow_speed(monkeypatch, keys, is_delayed):
    monkeypatch.setattr(animation.TrickAnimator, "remaining_seconds", 2.0)
    async with run_app(WAR_7, is_animation_enabled=True) as driver:
        await driver.press(keys)
        delays = []
        monkeypatch.setattr(driver.app.controller, "resume", delays.append)
        play_tricks(driver.app.controller, 7)
        assert delays == [0] * 6 + [2 * is_delayed]


@pytest.mark.parametrize(("ties", "limbo"), [("void", 0), ("carry", 2)])
async def test_peace_tie_animates_cards_only_when_ties_carry(ties, limbo, timer_callbacks):
    async with run_app(make_deal("5C 2C", "5D 3D", ties=ties), is_animation_enabled=True) as driver:
        await driver.press("space")
        keyframes = list(iter_keyframes(driver.app.screen, timer_callbacks))
    assert any(keyframe.moving_cards for keyframe in keyframes) is bool(limbo)
    assert {keyframe.limbo for keyframe in keyframes} == {0, limbo}
    assert {keyframe.deck_sizes for keyframe in keyframes} == {(1, 1)}


@pytest.mark.parametrize("environment", [{"is_busy": lambda: True}, {"reserve_animation": bool}])
async def test_animation_is_skipped_when_server_is_busy(environment):
    async with run_app(WAR_7, is_animation_enabled=True, **environment) as driver:
        assert "You win 2" in await driver.press("space")


async def test_game_over_dialog_waits_for_animation_unless_key_is_pressed():
    async with run_app(make_deal("AC", "2C"), is_animation_enabled=True) as driver:
        text = await driver.press("space")
        assert "Play again" not in text
        assert "You win" not in text
        assert "Trick 0" in await driver.press("y")


@pytest.mark.parametrize(
    ("hands", "is_animated", "has_confetti"),
    [(("AC", "2C"), True, True), (("AC", "2C"), False, False), (("2C", "AC"), True, False)],
    ids=["a win", "without animation", "a loss"],
)
async def test_confetti_shows_only_on_win_and_stops_on_any_key(hands, is_animated, has_confetti):
    async with run_app(make_deal(*hands), is_animation_enabled=is_animated) as driver:
        await driver.press("space z")
        headline = driver.app.screen.query_one("ResultHeadline")
        assert bool(headline.confetti_progress) is has_confetti
        await driver.press("z")
        assert not headline.confetti_progress
