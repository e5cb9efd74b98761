"""Tests for the game clock, including attempts to exploit it. Each side starts with ten minutes."""

import pytest

from peace_tui.engine import Reason, Side
from peace_tui.lobby.protocol import LeaveTable, TableAction, TableStatus
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import SharedResult
from tests.support.lobby import play_trick


async def play_to_bens_turn(harness, mode="duel"):
    """Seat two players, play a trick, and return them with the game waiting only for Ben."""
    ana, ben = await harness.seat_two_players(mode)
    await play_trick(ana, ben)
    await pass_turn(ana, ben)
    return ana, ben


async def pass_turn(mover, opponent):
    """Play for `mover` until the game waits for `opponent`. In a Duel, this can take two cards."""
    while mover.shared_status.clock_side is not opponent.view.seat:
        assert not await mover.play_move()


async def advance_seconds(harness, seconds):
    harness.now += seconds
    await harness.advance_time(0)


# Timeouts


@pytest.mark.parametrize("mode", ["duel", "war", "peace"])
@pytest.mark.parametrize("is_connected", [True, False])
async def test_claim_succeeds_only_after_opponent_clock_expires(harness, mode, is_connected):
    ana, ben = await play_to_bens_turn(harness, mode)
    if not is_connected:
        await ben.disconnect()
    await harness.advance_time(9.5)
    assert (ana.shared_status.clock_seconds, ana.shared_status.can_claim) == (
        (600, 30),
        (False, False),
    )
    assert "only while your opponent has no time left" in await ana.perform_action(
        TableAction.CLAIM
    )
    await harness.advance_time(600)
    assert (ana.shared_status.clock_seconds, ana.shared_status.can_claim) == (
        (600, 0),
        (True, False),
    )
    assert ana.view.end is None
    assert not await ana.perform_action(TableAction.CLAIM)
    assert (ana.view.end.winner, ana.view.end.reason) == (Side.PLAYER, Reason.FORFEIT)
    assert (ana.shared_status.clock_side, ana.shared_status.can_claim) == (None, (False, False))
    if not is_connected:
        ben = await harness.reconnect_client("ben")
    (result,) = ben.get_messages(SharedResult)
    assert result.record.given_up == ana.view.end


async def test_clock_runs_before_first_move(harness):
    ana, _ = await harness.seat_two_players()
    await harness.advance_time(10)
    assert not await ana.perform_action(TableAction.CLAIM)


@pytest.mark.parametrize("is_restarted", [False, True])
async def test_claim_is_rejected_after_own_clock_expired(start_lobby, is_restarted):
    harness = await start_lobby()
    ana, ben = await play_to_bens_turn(harness)
    await harness.advance_time(10)
    if is_restarted:
        harness = await start_lobby()
        ana, ben = await harness.reconnect_client("ana"), await harness.reconnect_client("ben")
    await ana.disconnect(is_intentional=True)
    await pass_turn(ben, ana)
    await harness.advance_time(10)
    assert (ben.shared_status.clock_seconds.player, ben.shared_status.can_claim.dealer) == (
        0,
        False,
    )
    assert "your own time has run out" in await ben.perform_action(TableAction.CLAIM)


async def test_rematch_resets_clock(harness):
    ana, ben = await play_to_bens_turn(harness)
    await harness.advance_time(10)
    await ana.perform_action(TableAction.CLAIM)
    for player in (ana, ben):
        await player.perform_action(TableAction.REMATCH)
    assert ana.shared_status.clock_seconds == (600, 600)
    await harness.advance_time(10)
    assert not await ben.perform_action(TableAction.CLAIM)


# Increments


async def test_reconnecting_and_rejoining_add_no_time(harness):
    ana, ben = await play_to_bens_turn(harness)
    await harness.advance_time(4)
    await ben.disconnect()
    await harness.advance_time(3)
    ben = await harness.reconnect_client("ben")
    await ben.send_command(LeaveTable())
    await harness.advance_time(2)
    await ben.join_table("kitchen")
    assert ana.shared_status.clock_seconds.dealer == 60
    await harness.advance_time(1)
    await ben.disconnect()
    await harness.reconnect_client("ben")
    assert not await ana.perform_action(TableAction.CLAIM)


@pytest.mark.parametrize("mode", ["duel", "war"])
async def test_move_adds_capped_increment_and_prevents_claim(harness, mode):
    ana, ben = await play_to_bens_turn(harness, mode)
    assert ana.shared_status.clock_seconds == (600, 600)
    await harness.advance_time(11)
    await ben.play_move()
    assert (ana.shared_status.clock_seconds, ana.shared_status.can_claim) == (
        (600, 10),
        (False, False),
    )
    assert await ana.perform_action(TableAction.CLAIM)


async def test_duel_move_adds_increment_only_for_mover(harness):
    ana, ben = await play_to_bens_turn(harness)
    await harness.advance_time(1)
    await pass_turn(ben, ana)
    ben_seconds = ana.shared_status.clock_seconds.dealer
    await harness.advance_time(1)
    await ana.play_move()
    assert ana.shared_status.clock_seconds == (550, ben_seconds)


async def test_repeated_readiness_and_autoplay_add_no_time(harness):
    ana, ben = await play_to_bens_turn(harness, "war")
    await harness.advance_time(5)
    await ana.perform_action(TableAction.WITHDRAW)
    for _ in range(3):
        await ben.play_move()
        await ben.perform_action(TableAction.WITHDRAW)
    for player in (ana, ben):
        await player.request_run_mode(RunMode.AUTOPLAY)
    assert (ana.view.tricks, ana.shared_status.clock_seconds) == (2, (600, 300))


# Pausing


async def test_war_clock_runs_only_while_opponent_is_ready(harness):
    ana, ben = await harness.seat_two_players("war")
    await play_trick(ana, ben)
    await ana.request_run_mode(RunMode.TO_END)
    await ben.disconnect()
    await harness.advance_time(30)
    assert (ana.shared_status.clock_side, ana.shared_status.clock_seconds) == (None, (600, 600))
    await ana.play_move()
    await harness.advance_time(1)
    await ana.perform_action(TableAction.WITHDRAW)
    await harness.advance_time(30)
    assert (ana.shared_status.clock_side, ana.shared_status.clock_seconds) == (None, (600, 540))


async def test_clock_pauses_while_opponent_is_away(harness):
    ana, ben = await play_to_bens_turn(harness)
    await ana.disconnect()
    await harness.advance_time(30)
    await harness.reconnect_client("ana")
    assert (ben.shared_status.clock_side, ben.shared_status.clock_seconds) == (
        Side.DEALER,
        (600, 600),
    )


async def test_clock_pauses_after_both_leave_until_both_return(harness):
    ana, ben = await play_to_bens_turn(harness)
    await ben.disconnect(is_intentional=True)
    await harness.advance_time(4)
    await ana.disconnect(is_intentional=True)
    ben = await harness.reconnect_client("ben")
    while ben.view.legal:
        await ben.play_move()
    await harness.advance_time(60)
    assert (ben.shared_status.clock_side, ben.shared_status.clock_seconds.player) == (None, 600)
    assert await ben.perform_action(TableAction.CLAIM)
    await harness.reconnect_client("ana")
    await harness.advance_time(1)
    assert (ben.shared_status.clock_side, ben.shared_status.clock_seconds.player) == (
        Side.PLAYER,
        540,
    )


async def test_clock_pauses_after_restart_until_both_return(start_lobby):
    await play_to_bens_turn(await start_lobby())
    harness = await start_lobby()
    ana = await harness.reconnect_client("ana")
    await harness.advance_time(60)
    assert await ana.perform_action(TableAction.CLAIM)
    await harness.reconnect_client("ben")
    assert (ana.shared_status.clock_side, ana.shared_status.clock_seconds) == (
        Side.DEALER,
        (600, 600),
    )


async def test_clock_pauses_on_full_disk_without_any_move(harness):
    ana, ben = await play_to_bens_turn(harness)
    await ben.disconnect()
    async with harness.simulate_full_disk():
        await advance_seconds(harness, 1)
        assert not ana.shared_status.can_save
        await harness.advance_time(60)
        assert "cannot save" in await ana.perform_action(TableAction.CLAIM)
    assert (ana.shared_status.clock_side, ana.shared_status.clock_seconds.dealer) == (
        Side.DEALER,
        599,
    )


# Broadcasting


async def count_statuses(harness, client, seconds):
    initial_count = len(client.get_messages(TableStatus))
    for _ in range(2 * seconds):  # The server updates its timers twice per second.
        await advance_seconds(harness, 0.5)
    return len(client.get_messages(TableStatus)) - initial_count


async def test_clock_is_broadcast_every_second_only_when_overdue(harness):
    ana, ben = await play_to_bens_turn(harness, "war")
    assert await count_statuses(harness, ana, 19) == 0
    assert await count_statuses(harness, ana, 1) == 1
    assert (ben.shared_status.is_overdue, ben.shared_status.clock_seconds.dealer) == (True, 580)
    assert await count_statuses(harness, ana, 5) == 5
    await ben.play_move()
    await ana.play_move()
    assert not ben.shared_status.is_overdue
    assert await count_statuses(harness, ana, 5) == 0


async def test_clock_is_broadcast_every_second_when_player_is_away_or_low_on_time(harness):
    ana, ben = await play_to_bens_turn(harness, "war")
    await ben.disconnect()
    assert await count_statuses(harness, ana, 5) == 5
    ben = await harness.reconnect_client("ben")
    await harness.advance_time(10)
    await ben.play_move()
    await ana.play_move()
    assert await count_statuses(harness, ana, 15) == 10, "updates must stop at zero"
