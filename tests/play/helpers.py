"""Helpers that drive a controller without a screen."""

import sqlite3
from contextlib import closing, contextmanager

from tests.support.waiting import wait_until_async


async def wait_for_turn(controller):
    def can_move_or_is_over():
        controller.resume()
        return controller.view.legal or controller.view.end

    await wait_until_async(can_move_or_is_over)
    return controller.view


async def play_duel(controller, card_count=None):
    """Play the lowest card `card_count` times (None: to the end), then wait for the next turn."""
    while not (view := await wait_for_turn(controller)).end and card_count != 0:
        controller.submit_move(view.tricks + 1, view.legal[0])
        card_count = card_count and card_count - 1


@contextmanager
def lock_database(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield
