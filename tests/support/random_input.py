"""Seeded random keys, pastes and window sizes, for a headless app.

`PEACE_RANDOM_SEEDS=20` runs each test with 20 seeds instead of one.
"""

import asyncio
import os
import time

from textual import events
from textual.geometry import Size
from textual.keys import key_to_character

SEEDS = range(int(os.environ.get("PEACE_RANDOM_SEEDS", "1")))
_ROUND_COUNT = 10
_MAX_EVENTS_PER_ROUND = 8
# A delay of None sends the next event in the same burst, before the app has handled any of it.
_DELAYS_SECONDS = (None, None, 0, 0.01, 0.05)
_EARLY_RESIZE_PROBABILITY = 0.6
_LAYOUT_DELAY_SECONDS = 0.03
_NAVIGATION_KEYS = [
    *("up", "down", "left", "right", "pageup", "pagedown", "home", "end"),
    *("enter", "space", "tab", "shift+tab", "backspace", "escape", "escape"),
]
# The keys that quit are left out, and so is `s`, since a simulation starts processes.
_COMMAND_KEYS = [
    *"abcdefghikmoprtvwxy0123456789é",
    *("ctrl+p", "question_mark", "plus", "minus", "left_square_bracket", "right_square_bracket"),
]
_PASTES = ("7", "peace --mode duel --seed 4", "[bold]x[/", "李明😀", "9" * 400)
# Sizes on both sides of each layout breakpoint, and sizes far below the minimum.
_WIDTHS = (1, 2, 3, 10, 20, 39, 40, 41, 60, 77, 78, 80, 113, 114, 156)
_HEIGHTS = (1, 2, 4, 11, 12, 13, 17, 18, 19, 23, 24, 34, 44)


def create_key_event(key):
    return events.Key(key, key_to_character(key))


def create_resize_event(width, height):
    size = Size(width, height)
    return events.Resize(size, size)


def create_random_resize(rng):
    return create_resize_event(rng.choice(_WIDTHS), rng.choice(_HEIGHTS))


def create_random_event(rng):
    kind = rng.choices(["navigation", "command", "paste", "size"], weights=[8, 4, 1, 4])[0]
    if kind == "paste":
        return events.Paste(rng.choice(_PASTES))
    if kind == "size":
        return create_random_resize(rng)
    return create_key_event(rng.choice(_NAVIGATION_KEYS if kind == "navigation" else _COMMAND_KEYS))


async def send_random_input(driver, rng, opening_keys, reset_game=lambda: None):
    """Send rounds of `opening_keys` and random events. `reset_game` is called before each round."""
    app = driver.app
    for _ in range(_ROUND_COUNT):
        app.close_dialogs()
        reset_game()
        await driver.resize(80, 24)
        round_events = [create_key_event(key) for key in opening_keys.split()]
        if rng.random() < _EARLY_RESIZE_PROBABILITY:
            resize_index = rng.randint(0, len(round_events))
            round_events.insert(resize_index, create_random_resize(rng))
        for _ in range(rng.randint(1, _MAX_EVENTS_PER_ROUND)):
            round_events.append(create_random_event(rng))
        for event in round_events:
            event.time = time.monotonic()
            app.post_message(event)
            delay_seconds = rng.choice(_DELAYS_SECONDS)
            if delay_seconds is not None:
                await asyncio.sleep(delay_seconds)
        await asyncio.sleep(_LAYOUT_DELAY_SECONDS)
        await driver.wait_for_messages()
        if app.return_code is not None:
            return  # The app has failed, or enter has pressed the Quit button.
