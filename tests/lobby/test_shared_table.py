"""Tests for joining, listing and playing at shared tables, and for their names."""

import pytest

from peace_tui.engine import Game, Reason, Side, Trick
from peace_tui.lobby.names import make_player_name, normalize_table_name
from peace_tui.lobby.protocol import (
    COMMAND_CODEC,
    GameSnapshot,
    JoinTable,
    LeaveTable,
    SubscribeToTableList,
    TableAction,
    TableList,
)
from peace_tui.play.controller import MAX_SHARED_SPEED
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import SharedResult
from tests.support.games import WAR_7
from tests.support.lobby import play_trick
from tests.support.waiting import wait_until_async


async def test_join_seats_first_two_clients_and_makes_third_a_spectator(harness):
    ana, ben, cy = map(harness.connect_client, ("ana", "ben", "cy"))
    await ana.join_table("Kitchen", "duel")
    assert ana.shared_status.is_seated == (True, False)
    assert "nobody is in the other seat" in await ana.play_move()
    await ben.join_table("kitchen", "war")
    await cy.join_table("kitchen")
    assert [client.view.seat for client in (ana, ben, cy)] == [Side.PLAYER, Side.DEALER, None]
    assert ben.view.rules.mode == "duel"
    assert cy.status.names == ("ana", "ben")
    assert ana.shared_status.spectator_count == 1


async def test_war_trick_requires_both_moves_and_rejects_extra_move(harness):
    ana, ben = await harness.seat_two_players("war")
    await ana.play_move()
    assert ben.shared_status.is_ready.player
    assert await ana.play_move() == "it is not your turn"
    await ben.play_move()
    await ben.play_move()
    assert ana.view.tricks == 1
    assert not ana.shared_status.is_ready.player


async def test_run_starts_when_both_request_same_mode(harness):
    ana, ben = await harness.seat_two_players("war", seed=7)
    await ana.request_run_mode(RunMode.TO_WAR)
    await ben.request_run_mode(RunMode.TO_END)
    assert ana.view.tricks == 0
    await ben.request_run_mode(RunMode.TO_WAR)
    assert ana.view.tricks == 7
    assert ana.shared_status.requested_run_modes == (None, None)
    for player in (ana, ben):
        await player.request_run_mode(RunMode.TO_END)
    await wait_until_async(lambda: ana.view.end)
    assert ana.view.end == Game(WAR_7).finish()
    trick_numbers = [trick.number for trick in ana.get_messages(Trick)]
    assert trick_numbers == list(range(1, 100))
    assert [snapshot.view.tricks for snapshot in ana.get_messages(GameSnapshot)] == [0, 0], (
        "expected one snapshot before the deal and one at the deal"
    )


async def test_autoplay_stops_on_cancel_or_disconnect(harness, monkeypatch):
    monkeypatch.setattr("peace_tui.play.runner.get_seconds_per_trick", lambda speed: 1000)
    ana, ben = await harness.seat_two_players("peace")
    stop_functions = (lambda: ben.request_run_mode(None), ben.disconnect)
    for trick_count, stop_autoplay in enumerate(stop_functions, start=1):
        for player in (ana, ben):
            await player.request_run_mode(RunMode.AUTOPLAY)
        assert ana.view.tricks == trick_count
        assert ana.status.run_mode is RunMode.AUTOPLAY
        await stop_autoplay()
        assert ana.shared_status.requested_run_modes == (None, None)


async def test_rematch_swaps_seats_keeps_win_counts_and_redeals(harness):
    ana, ben = await harness.seat_two_players("war")
    assert "needs a finished game" in await ana.perform_action(TableAction.REMATCH)
    await ben.perform_action(TableAction.RESIGN)
    assert ana.view.end.reason is Reason.RESIGNED
    await ana.perform_action(TableAction.REMATCH)
    assert ben.shared_status.has_offered_rematch.player
    await ben.perform_action(TableAction.REMATCH)
    assert ana.view.seat is Side.DEALER
    assert ana.shared_status.win_counts == (0, 1)
    await ben.perform_action(TableAction.RESIGN)
    first_result, second_result = ana.get_messages(SharedResult)
    assert [first_result.seat, second_result.seat] == [Side.PLAYER, Side.DEALER]
    assert first_result.record.deal.seed != second_result.record.deal.seed
    assert ana.shared_status.win_counts == (0, 2)


async def test_withdraw_cancels_readiness_run_request_and_rematch_offer(harness):
    ana, ben = await harness.seat_two_players("war")
    await ana.play_move()
    await ana.request_run_mode(RunMode.TO_END)
    await ana.perform_action(TableAction.WITHDRAW)
    assert (ben.shared_status.is_ready.player, ben.shared_status.requested_run_modes.player) == (
        False,
        None,
    )
    await ana.perform_action(TableAction.RESIGN)
    assert await ana.perform_action(TableAction.RESIGN) == "the game is over"
    await ana.perform_action(TableAction.REMATCH)
    await ana.perform_action(TableAction.WITHDRAW)
    await ben.perform_action(TableAction.REMATCH)
    assert ana.view.end
    assert ana.shared_status.has_offered_rematch == (False, True)


async def test_either_player_can_change_autoplay_speed(harness, monkeypatch):
    speeds = []

    def record_speed(speed):
        speeds.append(speed)
        return 99  # seconds, so that no second trick is played during the test

    monkeypatch.setattr("peace_tui.play.runner.get_seconds_per_trick", record_speed)
    ana, ben = await harness.seat_two_players("war")
    for _ in range(9):
        await ana.perform_action(TableAction.FASTER)
    await ben.perform_action(TableAction.SLOWER)
    for player in (ana, ben):
        await player.request_run_mode(RunMode.AUTOPLAY)
    assert speeds == [ana.shared_status.speed] == [MAX_SHARED_SPEED - 1]


async def test_table_list_shows_unlisted_table_only_to_its_owner(harness):
    await harness.seat_two_players("war", table_name="porch")
    cy, dee, eve = map(harness.connect_client, ("cy", "dee", "eve"))
    await cy.join_table("", "duel")
    harness.lobby.join_table(dee.connection, JoinTable("secret", cy.view.rules), is_listed=False)
    assert [(summary.name, summary.player_names) for summary in await eve.get_table_list()] == [
        ("cy-1", ("cy",)),
        ("porch", ("ana", "ben")),
    ]
    assert [summary.name for summary in await dee.get_table_list() if summary.has_own_seat] == [
        "secret"
    ]
    await cy.send_command(LeaveTable(should_release_seat=True))
    assert await eve.join_table("cy-1") == "the table cy-1 has gone"


async def test_table_list_subscriber_receives_new_numbered_tables(harness):
    ana, ben = harness.connect_client("ana"), harness.connect_client("ben")
    ben.sock.sendall(COMMAND_CODEC.encode_line(SubscribeToTableList(is_enabled=True)))
    await wait_until_async(lambda: ben.get_messages(TableList))
    for _ in range(2):
        await ana.join_table("", "war")
    await harness.advance_time(0)
    await wait_until_async(lambda: ben.get_messages(TableList)[-1].tables)
    assert [table.name for table in ben.get_messages(TableList)[-1].tables] == ["ana-1", "ana-2"]


async def test_is_waiting_is_false_only_when_client_input_is_needed(harness):
    ana, ben, cy = map(harness.connect_client, ("ana", "ben", "cy"))

    def get_waiting_clients():
        return [client for client in (ana, ben, cy) if harness.lobby.is_waiting(client.connection)]

    await ana.join_table("kitchen", "peace")
    assert get_waiting_clients() == [ana]
    await ben.join_table("kitchen")
    await cy.join_table("kitchen")
    assert get_waiting_clients() == [cy]
    await ben.play_move()
    assert get_waiting_clients() == [ben, cy]
    await ana.play_move()
    await play_trick(ana, ben)
    assert get_waiting_clients() == [cy]
    await ana.perform_action(TableAction.RESIGN)
    await ana.perform_action(TableAction.REMATCH)
    assert get_waiting_clients() == [ana, cy]


@pytest.mark.parametrize(
    ("user_name", "opponent_name", "expected"),
    [
        ("zoë", "", "zoë"),
        ("\x1b[2J[b]ana\u202e", "", "2Jbana"),
        ("a" * 99, "", "a" * 12),
        ("", "", "visitor"),
        ("张伟", "", "张伟"),
        ("さとうユーコ", "", "さとうユーコ"),
        ("\u1100\u1175\u11b7민준", "", "김민준"),
        ("a" + "名" * 9, "", "a" + "名" * 5),
        ("名" * 6, "名" * 6, "名" * 5 + "2"),
        ("\uff41\uff76\uff9e", "", "aガ"),
        ("a\u200d\u3164\u115f\u1161\U0001f600\ufe0fb", "", "ab"),
        ("root", "Root", "root2"),
        ("You", "you2", "You3"),
        ("Dealer", "", "Dealer2"),
    ],
)
def test_make_player_name_sanitizes_truncates_and_deduplicates(user_name, opponent_name, expected):
    assert make_player_name(user_name, opponent_name) == expected


def test_normalize_table_name_sanitizes_and_rejects_invalid_width():
    assert normalize_table_name(" Our  Küche! ") == "our-küche"
    assert normalize_table_name("--x;$(y)/../z") == "xy..z"
    assert normalize_table_name("厨房" * 5) == "厨房" * 5
    for invalid_name in ("", "!!", "x" * 21, "厨房" * 5 + "x"):
        with pytest.raises(ValueError, match="1 to 20 letters or digits"):
            normalize_table_name(invalid_name)
