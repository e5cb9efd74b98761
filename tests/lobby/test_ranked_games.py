"""Tests for which shared games are ranked, and for recording their results."""

from unittest.mock import Mock

import pytest

from peace_tui.engine import Rules
from peace_tui.lobby.client import LobbyListener
from peace_tui.lobby.protocol import JoinTable, TableAction
from peace_tui.store.server import SharedResult
from tests.support.lobby import play_trick
from tests.support.waiting import wait_until_async


def get_practice_flags(client):
    return [result.is_practice for result in client.get_messages(SharedResult)]


async def start_rematch(*players):
    for player in players:
        await player.perform_action(TableAction.REMATCH)


@pytest.mark.parametrize(
    ("mode", "options", "expected_flags"),
    [
        ("war", {"seed": 7}, [True, False]),
        ("peace", {"seed": 0}, [True, False]),
        ("peace", {"riffles": 6}, [True, True]),
        ("war", {"riffles": 7}, [False, False]),
        ("duel", {}, [False, False]),
    ],
)
async def test_predictable_game_is_practice_for_both_players(
    harness, mode, options, expected_flags
):
    ana, ben = await harness.seat_two_players(mode, **options)
    for is_practice in expected_flags:
        assert ben.shared_status.is_practice == is_practice
        await ben.perform_action(TableAction.RESIGN)
        await start_rematch(ana, ben)
    assert get_practice_flags(ana) == get_practice_flags(ben) == expected_flags
    assert ana.shared_status.win_counts == (expected_flags.count(False), 0)


async def test_chosen_seed_applies_only_to_first_game(harness):
    ana, ben = await harness.seat_two_players("war", seed=7)
    for _ in range(2):
        await ben.perform_action(TableAction.RESIGN)
        await start_rematch(ana, ben)
    first_result, second_result = ana.get_messages(SharedResult)
    assert first_result.record.deal.seed == 7 != second_result.record.deal.seed


@pytest.mark.parametrize(("loser", "expected_wins"), [("cy", (1, 0)), ("ana", (0, 0))])
async def test_guest_game_is_practice_for_replacement_player(start_lobby, loser, expected_wins):
    harness = await start_lobby()
    ana, gus = harness.connect_client("ana"), harness.connect_client("gus", is_guest=True)
    await ana.join_table("kitchen", "war")
    await gus.join_table("kitchen")
    await play_trick(ana, gus)
    await gus.disconnect()
    await harness.connect_client("cy").join_table("kitchen")

    harness = await start_lobby()
    ana, cy = await harness.reconnect_client("ana"), await harness.reconnect_client("cy")
    await {"ana": ana, "cy": cy}[loser].perform_action(TableAction.RESIGN)
    assert ana.shared_status.win_counts == expected_wins
    await start_rematch(ana, cy)
    await cy.perform_action(TableAction.RESIGN)
    assert (get_practice_flags(ana), get_practice_flags(cy)) == ([False, False], [True, False])


@pytest.mark.parametrize(("seed", "expected_losses"), [(7, []), (None, [1])])
async def test_practice_game_is_recorded_but_excluded_from_totals(
    harness, home, seed, expected_losses
):
    await harness.connect_client("ana").join_table("kitchen", "war", seed)
    join_command = JoinTable("kitchen", Rules(mode="war"))
    async with harness.open_session("ben", join_command, history_path=home / "ben.db") as (
        session,
        client,
    ):
        client.start(session, Mock(LobbyListener))
        client.controller.resign()
        await wait_until_async(session.history.count_entries)
        (entry,) = session.history.list_entries()
        assert (entry.result, entry.is_practice) == ("lost", seed is not None)
        assert [
            totals.losses for totals in session.history.get_totals().values()
        ] == expected_losses


@pytest.mark.parametrize("has_history", [True, False])
async def test_result_is_acknowledged_only_with_persistent_history(harness, home, has_history):
    await harness.connect_client("ana").join_table("kitchen", "war")
    path = home / "ben.db" if has_history else None
    async with harness.open_session("ben", JoinTable("kitchen"), history_path=path) as (
        session,
        client,
    ):
        client.start(session, Mock(LobbyListener))
        client.controller.resign()
        await wait_until_async(session.history.count_entries)
    await harness.wait_until_idle()
    _, results = harness.store.load_all(pytest.fail)
    owners = [result.owner for result in results]
    assert ("key of ben" not in owners) == has_history
