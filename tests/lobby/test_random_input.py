"""Seeded random keys, pastes and window sizes, at a shared table and in the server's dialogs."""

import random

import pytest

from peace_tui.engine import Rules
from peace_tui.lobby.protocol import JoinTable
from tests.support.random_input import SEEDS, send_random_input


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("mode", "opening_keys"), [("war", ""), ("duel", ""), ("duel", "t"), ("peace", "b")]
)
async def test_random_input_at_shared_table_raises_no_exception(harness, mode, opening_keys, seed):
    rng = random.Random(f"{mode} {opening_keys} {seed}")
    async with harness.run_app("ana", JoinTable("kitchen", Rules(mode=mode))) as driver:
        await harness.connect_client("ben").join_table("kitchen")
        await send_random_input(driver, rng, opening_keys)
    assert not driver.app.return_code
