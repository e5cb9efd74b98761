"""Tests for seat ownership, reservations and table limits."""

import pytest

from peace_tui.engine import Trick
from peace_tui.lobby.names import make_guest_user_id
from peace_tui.lobby.protocol import (
    JoinTable,
    LeaveTable,
    TableAction,
    TableClosed,
    TableStatus,
    WaitingPlayer,
)
from tests.support.games import WAR_RULES
from tests.support.lobby import play_trick
from tests.support.waiting import wait_until_async


async def seat_ana_and_guest(harness, mode):
    ana, gus = harness.connect_client("ana"), harness.connect_client("gus", is_guest=True)
    await ana.join_table("kitchen", mode)
    await gus.join_table("kitchen")
    return ana, gus


async def wait_for_waiting_player(client, expected):
    await client.harness.advance_time(0)
    await wait_until_async(lambda: client.get_messages(WaitingPlayer)[-1:] == [expected])


# Disconnections


async def test_disconnected_player_keeps_seat_and_rejoins_on_connect(harness):
    ana, ben = await harness.seat_two_players()
    await play_trick(ana, ben)
    hand = ben.view.hand
    await ben.disconnect()
    assert ana.shared_status.is_away.dealer
    cy = harness.connect_client("cy")
    await cy.join_table("kitchen")
    assert cy.view.seat is None
    war_client = await harness.reconnect_client("ben", mode="war")
    assert not war_client.get_messages(TableStatus)
    await war_client.disconnect()
    ben = await harness.reconnect_client("ben")
    assert ben.view.hand == hand
    assert [trick.number for trick in ben.get_messages(Trick)] == [1]
    assert not ana.shared_status.is_away.dealer


async def test_abandoned_game_is_deleted_after_24_hours(harness):
    ana, ben = await harness.seat_two_players()
    await ben.play_move()
    await ben.disconnect()
    await ana.disconnect()
    await harness.advance_time(23 * 60)
    ana = await harness.reconnect_client("ana")
    assert ana.view.led
    await ana.disconnect()
    await harness.advance_time(24 * 60 + 1)
    assert harness.store.load_all(print) == ([], [])


async def test_disconnect_before_first_move_releases_seat_without_forfeit(harness):
    ana, ben = await harness.seat_two_players()
    await ben.disconnect()
    await harness.advance_time(10)
    assert await ana.perform_action(TableAction.CLAIM)
    assert ana.shared_status.has_left.dealer


async def test_leaving_clears_both_rematch_offers(harness):
    ana, ben = await harness.seat_two_players()
    await ana.perform_action(TableAction.RESIGN)
    await ben.perform_action(TableAction.REMATCH)
    await ben.disconnect()
    assert ana.shared_status.has_offered_rematch == (False, False)
    await ana.perform_action(TableAction.REMATCH)
    await harness.advance_time(10)
    assert ana.shared_status.has_left.dealer
    assert ana.shared_status.has_offered_rematch == (False, False)


async def test_second_seat_is_not_reserved_at_undealt_table(harness):
    ana = harness.connect_client("ana")
    await ana.join_table("kitchen", "duel")
    await ana.send_command(LeaveTable())
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen")
    await ben.disconnect()
    await ana.join_table("kitchen")
    assert (ana.shared_status.is_seated, ana.shared_status.is_away) == (
        (True, False),
        (False, False),
    )


# Guests


async def test_guest_duel_seat_requires_seat_code_across_restart(start_lobby):
    harness = await start_lobby()
    ana, gus = await seat_ana_and_guest(harness, "duel")
    await play_trick(ana, gus)
    hand, code = gus.view.hand, gus.shared_status.seat_code
    await gus.disconnect()
    for _ in range(2):
        same_name_guest = harness.connect_client("gus", is_guest=True)
        await same_name_guest.join_table("kitchen")
        assert same_name_guest.view.seat is None
        assert code.encode() not in same_name_guest.received_bytes + ana.received_bytes
        harness = await start_lobby()
    assert not harness.lobby.rejoin_table(harness.add_client("gus", is_guest=True), None)
    gus = harness.connect_client("gus", user_id=make_guest_user_id(code))
    assert harness.lobby.rejoin_table(gus.connection, None)
    await harness.wait_until_idle()
    assert gus.view.hand == hand


async def test_new_seat_owner_gets_new_deal(harness):
    _, ben = await harness.seat_two_players()
    await ben.disconnect(is_intentional=True)
    cy = harness.connect_client("cy")
    await cy.join_table("kitchen")
    assert cy.view.seat is ben.view.seat
    assert cy.view.hand != ben.view.hand


async def test_guest_rejoining_with_new_user_id_causes_no_redeal(harness):
    ana, gus = await seat_ana_and_guest(harness, "duel")
    expected_views = ana.view, gus.view
    await gus.disconnect(is_intentional=True)
    await harness.connect_client("gus", is_guest=True).join_table("kitchen")
    gus = await harness.reconnect_client("gus", user_id=gus.connection.user_id)
    assert (ana.view, gus.view) == expected_views


async def test_guest_seat_without_hand_is_released_on_disconnect(harness):
    ana, gus = await seat_ana_and_guest(harness, "peace")
    await play_trick(ana, gus)
    assert not gus.shared_status.seat_code
    await gus.disconnect()
    assert ana.shared_status.has_left.dealer
    cy = harness.connect_client("cy")
    await cy.join_table("kitchen")
    await play_trick(ana, cy)
    assert (ana.view.tricks, ana.status.names) == (2, ("ana", "cy"))


@pytest.mark.parametrize(
    ("action", "winner"), [(TableAction.RESIGN, "dealer"), (TableAction.CLAIM, "player")]
)
async def test_resign_and_claim_succeed_when_other_seat_is_free(harness, action, winner):
    ana, gus = await seat_ana_and_guest(harness, "war")
    await play_trick(ana, gus)
    await gus.disconnect()
    await harness.advance_time(10)
    assert not await ana.perform_action(action)
    assert ana.view.end.winner == winner


# Before the first move


@pytest.mark.parametrize("is_intentional", [True, False])
@pytest.mark.parametrize("minutes", [0, 11])
async def test_rejoining_before_first_move_keeps_deal_and_win_counts(
    harness, is_intentional, minutes
):
    ana, ben = await harness.seat_two_players()
    await ana.perform_action(TableAction.RESIGN)
    for player in (ana, ben):
        await player.perform_action(TableAction.REMATCH)
    expected_views = ana.view, ben.view
    await ben.disconnect(is_intentional)
    await harness.advance_time(minutes)
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen")
    assert (ana.view, ben.view) == expected_views
    assert ben.shared_status.win_counts == (1, 0)


async def test_win_counts_reset_when_opponent_changes(harness):
    ana, gus = await seat_ana_and_guest(harness, "war")
    await ana.perform_action(TableAction.RESIGN)
    for name, expected_wins in (("gus", (0, 1)), ("hal", (0, 0))):
        await gus.disconnect()
        gus = harness.connect_client(name, is_guest=True)
        await gus.join_table("kitchen")
        assert ana.shared_status.win_counts == expected_wins


async def test_invitation_persists_while_owner_is_connected_and_notifies_on_join(harness):
    ana, ben = harness.connect_client("ana"), harness.connect_client("ben")
    await ana.join_table("kitchen", "duel", down=1)
    await ana.send_command(LeaveTable())
    await harness.advance_time(48 * 60)
    await ben.join_table("kitchen", "war")
    await wait_for_waiting_player(ana, WaitingPlayer("ben", "kitchen", is_opponent=True))
    await harness.advance_time(60)
    assert await ben.perform_action(TableAction.CLAIM)
    await ana.join_table("kitchen")
    await wait_for_waiting_player(ana, WaitingPlayer())
    await play_trick(ana, ben)
    assert ben.view.rules.down == 1


async def test_invitation_expires_after_24_hours_and_rejoins_only_if_accepted(
    start_lobby,
):
    harness = await start_lobby()
    for table_name in ("kitchen", "porch"):
        ana = harness.connect_client("ana")
        await ana.join_table(table_name, "duel")
        await ana.disconnect(is_intentional=True)
    await harness.advance_time(23 * 60)
    ana = await harness.reconnect_client("ana")
    assert not ana.get_messages(TableStatus)
    await ana.disconnect()
    await harness.connect_client("ben").join_table("kitchen")
    ana = await harness.reconnect_client("ana")
    assert ana.view.hand
    await ana.disconnect()
    await harness.advance_time(61)
    assert list(harness.lobby.tables) == ["kitchen"]


async def test_waiting_player_is_announced_only_for_listed_table(harness):
    ana, ben, cy = map(harness.connect_client, ("ana", "ben", "cy"))
    harness.lobby.join_table(ana.connection, JoinTable("secret", WAR_RULES), is_listed=False)
    await ben.join_table("porch", "war")
    await wait_for_waiting_player(cy, WaitingPlayer("ben", "porch"))
    await ben.disconnect()
    await wait_for_waiting_player(cy, WaitingPlayer())
    assert b"secret" not in cy.received_bytes


async def test_table_closes_when_last_seat_is_released(harness):
    ana, ben = await harness.seat_two_players()
    cy = harness.connect_client("cy")
    await cy.join_table("kitchen")
    await ana.perform_action(TableAction.RESIGN)
    await ana.disconnect(is_intentional=True)
    await ben.disconnect()
    assert harness.lobby.tables
    await harness.advance_time(10)
    assert "have left" in cy.get_messages(TableClosed)[0].reason


# Limits


async def test_join_is_rejected_at_seat_limit(harness):
    ana = harness.connect_client("ana")
    for table_name in "abc":
        await ana.join_table(table_name, "war")
    assert "seats at 3 tables already (a, b, c)" in await ana.join_table("d", "war")
    await ana.send_command(LeaveTable(should_release_seat=True))
    assert not await ana.join_table("d", "war")


async def test_eviction_prefers_idle_tables_then_longest_empty(start_lobby):
    harness = await start_lobby(max_tables=5)
    players_by_table = {}
    for name in ("new-game", "old-game", "fresh-game", "new-idle", "old-idle"):
        player_count = 2 if name.endswith("game") else 1
        players_by_table[name] = [
            harness.connect_client(f"{name}{index}") for index in range(player_count)
        ]
        for player in players_by_table[name]:
            await player.join_table(name, "war")
        if name.endswith("game"):
            await play_trick(*players_by_table[name])
    for name in ("old-game", "new-game", "old-idle", "new-idle", "fresh-game"):
        await harness.advance_time(5)
        for player in players_by_table[name]:
            await player.disconnect()
    closed_tables = []
    for index in range(4):
        assert not await harness.connect_client(f"newcomer{index}").join_table("", "war")
        closed_tables += players_by_table.keys() - harness.lobby.tables.keys() - set(closed_tables)
    assert closed_tables == ["old-idle", "new-idle", "old-game", "new-game"]
    assert "no room for another table" in await harness.connect_client("late").join_table("", "war")


async def test_many_empty_tables_stay_within_limit_and_block_no_visitor(start_lobby):
    harness = await start_lobby(max_tables=3)
    ana, ben = await harness.seat_two_players()
    for index in range(200):
        connection = harness.lobby.add_client("flood", f"key{index}", "ssh")
        harness.lobby.join_table(connection, JoinTable(f"t{index}", WAR_RULES), is_listed=True)
        harness.lobby.remove_client(connection, is_intentional=False)
    assert not await harness.connect_client("cy").join_table("porch", "war")
    assert not await harness.connect_client("dee").join_table("attic", "war")
    assert {table.name for table in harness.store.load_all(print)[0]} == {
        "kitchen",
        "porch",
        "attic",
    }
    await play_trick(ana, ben)
