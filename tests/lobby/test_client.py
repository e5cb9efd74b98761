"""Tests for LobbyClient and RemoteGameController: their notifications and their commands."""

from contextlib import asynccontextmanager
from unittest.mock import Mock

import pytest

from peace_tui.engine import End, Led, Rules, Trick
from peace_tui.lobby.client import LobbyListener
from peace_tui.lobby.feed import MAX_RECENT_EVENTS
from peace_tui.lobby.protocol import GameSnapshot, JoinTable, TableAction
from peace_tui.play.controller import MoveRejectedError
from peace_tui.play.scheduling import RunMode
from tests.support.games import LONG_WAR_DEAL, WAR_RULES
from tests.support.lobby import play_trick
from tests.support.waiting import wait_until_async


class RecordingListener:
    """A listener that records the view for each reset, and a list for each `on_events` call."""

    def __init__(self, controller):
        self.controller = controller
        self.notifications = []
        controller.listener = self

    def on_game_reset(self):
        self.notifications.append(self.controller.view)

    def on_events(self, events):
        self.notifications.append(list(events))

    @property
    def events(self):
        events = []
        for notification in self.notifications:
            if isinstance(notification, list):
                events += notification
        return events

    @property
    def views(self):
        return [
            notification
            for notification in self.notifications
            if not isinstance(notification, list)
        ]


@asynccontextmanager
async def start_client(harness, name, join_command):
    async with harness.open_session(name, join_command) as (session, client):
        client.start(session, Mock(LobbyListener))
        await harness.wait_until_idle()
        yield client, RecordingListener(client.controller)


def suppress_flushes(monkeypatch, connection):
    """Stop flushing `connection`, as if its socket buffer were full."""
    monkeypatch.setattr(connection, "flush", lambda: None)


@pytest.mark.parametrize("mode", ["duel", "war", "peace"])
async def test_view_built_from_events_matches_engine_view(harness, mode):
    ana, ben = await harness.seat_two_players(mode)
    game = harness.lobby.tables["kitchen"].runner.game
    for _ in range(6):
        for player in sorted((ana, ben), key=lambda client: not client.view.legal):
            await player.play_move()
            assert (ana.view, ben.view) == (game.view("player"), game.view("dealer"))
    late_spectator = harness.connect_client("late")
    await late_spectator.join_table("kitchen")
    assert late_spectator.view == game.view(None)
    assert len(ben.get_messages(GameSnapshot)) == 1


async def test_listener_receives_reset_then_events_then_finished_game(harness):
    async with start_client(harness, "ana", JoinTable("kitchen", Rules(mode="duel"))) as (
        client,
        listener,
    ):
        controller = client.controller
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await wait_until_async(lambda: listener.views)
        assert len(listener.views[0].hand) == 5
        assert controller.names.display_names == ("You", "ben")
        await ben.play_move()
        await wait_until_async(lambda: controller.view.legal)
        controller.submit_move(1, controller.view.legal[0])
        await wait_until_async(lambda: controller.view.tricks)
        assert controller.get_replay().game is None
        controller.resign()
        await wait_until_async(lambda: controller.get_replay().game)
        assert [type(event) for event in listener.events] == [Led, Trick, End]
        assert (len(listener.views), listener.notifications[-1]) == (1, [])
        assert controller.get_replay().game.record.given_up == controller.view.end

        controller.offer_rematch()
        await wait_until_async(lambda: ben.shared_status.has_offered_rematch.player)
        await ben.perform_action(TableAction.REMATCH)
        await wait_until_async(lambda: len(listener.views) == 2)
        assert (controller.view.seat, controller.view.end, controller.get_replay().game) == (
            "dealer",
            None,
            None,
        )


async def test_status_change_notifies_listener_before_lobby_listener(harness):
    async with start_client(harness, "ana", JoinTable("kitchen", Rules(mode="war"))) as (
        client,
        listener,
    ):
        client._listener.on_lobby_change = lambda: listener.notifications.append("changed")
        client.controller.change_speed(1)
        await wait_until_async(lambda: client.controller.shared_status.speed == 2)
        assert listener.notifications[-2:] == [[], "changed"]


async def test_backlog_split_mid_line_causes_one_notification(harness, monkeypatch):
    ana, ben = await harness.seat_two_players("war")
    async with start_client(harness, "cy", JoinTable("kitchen")) as (client, listener):
        cy = harness.lobby.clients["key of cy"]
        suppress_flushes(monkeypatch, cy)
        lines = b""
        for _ in range(3):
            await play_trick(ana, ben)
            lines += cy.drain_outbox()
        client._handle_data(lines[:10])
        client._handle_data(lines[10:])
        assert listener.notifications == [ana.get_messages(Trick)]


async def test_lagging_client_receives_end_as_event(harness, monkeypatch):
    ana, ben = await harness.seat_two_players("war", seed=7)
    async with start_client(harness, "cy", JoinTable("kitchen")) as (client, listener):
        cy = harness.lobby.clients["key of cy"]
        with monkeypatch.context() as temporary_patch:
            suppress_flushes(temporary_patch, cy)
            for player in (ana, ben):
                await player.request_run_mode(RunMode.TO_END)
            await wait_until_async(lambda: ana.view.end)
        cy.flush()
        await wait_until_async(lambda: client.controller.view.end)
        assert [(view.tricks, view.end) for view in listener.views] == [(99, None)]
        assert listener.events == [ana.view.end]


async def test_lagging_client_receives_end_before_next_deal(harness, monkeypatch):
    ana, ben = await harness.seat_two_players()
    async with start_client(harness, "cy", JoinTable("kitchen")) as (_, listener):
        cy = harness.lobby.clients["key of cy"]
        with monkeypatch.context() as temporary_patch:
            suppress_flushes(temporary_patch, cy)
            await ana.perform_action(TableAction.RESIGN)
            end = ana.view.end
            for player in (ana, ben):
                await player.perform_action(TableAction.REMATCH)
        cy.flush()
        await wait_until_async(lambda: listener.views)
        assert listener.notifications[0] == [end]
        assert listener.views[0].end is None


async def test_late_spectator_replay_has_recent_tricks(harness):
    ana, ben = await harness.seat_two_players(
        "war", seed=LONG_WAR_DEAL.seed, pickup=LONG_WAR_DEAL.rules.pickup
    )
    for player in (ana, ben):
        await player.request_run_mode(RunMode.TO_END)
    await wait_until_async(lambda: ana.view.tricks > MAX_RECENT_EVENTS)
    await ana.request_run_mode(None)
    async with start_client(harness, "cy", JoinTable("kitchen")) as (client, _):
        timeline = client.controller.get_replay().timeline
        # The oldest event in the feed becomes the initial view.
        assert timeline.first_trick_number == ana.view.tricks - (MAX_RECENT_EVENTS - 1)
        assert timeline.last_trick_number == ana.view.tricks
        assert timeline.initial_view.trick == ana.get_messages(Trick)[-MAX_RECENT_EVENTS]


async def test_submit_move_out_of_turn_raises_locally(harness):
    async with start_client(harness, "ana", JoinTable("kitchen", WAR_RULES)) as (client, _):
        controller = client.controller
        with pytest.raises(MoveRejectedError, match="no trick is waiting"):
            controller.submit_move(1)
        ben = harness.connect_client("ben")
        await ben.join_table("kitchen")
        await wait_until_async(lambda: all(controller.shared_status.is_seated))
        controller.submit_move(1)
        with pytest.raises(MoveRejectedError, match="other seat's turn"):
            controller.submit_move(1)
        await wait_until_async(lambda: controller.shared_status.is_ready.player)
        with pytest.raises(MoveRejectedError, match="other seat's turn"):
            controller.submit_move(1)
        await ben.perform_action(TableAction.RESIGN)
        await wait_until_async(lambda: controller.view.end)
        with pytest.raises(MoveRejectedError, match="no trick is waiting"):
            controller.submit_move(1)


async def test_rejected_move_can_be_resubmitted(harness):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "war")
    async with start_client(harness, "ana", JoinTable("kitchen")) as (client, _):
        notices = []
        client._listener.on_lobby_notice = notices.append
        client.controller.submit_move(2)
        await wait_until_async(lambda: notices)
        client.controller.submit_move(1)
        await wait_until_async(lambda: ben.shared_status.is_ready.dealer)


async def test_repeated_autoplay_request_withdraws_offer(harness):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "war")
    async with start_client(harness, "ana", JoinTable("kitchen")) as (client, _):
        controller = client.controller
        steps = [
            (RunMode.TO_END, RunMode.TO_END),
            (RunMode.AUTOPLAY, RunMode.AUTOPLAY),
            (RunMode.AUTOPLAY, None),
            (RunMode.TO_WAR, RunMode.TO_WAR),
            (None, None),
        ]
        for requested_mode, expected_mode in steps:
            controller.request_run_mode(requested_mode)
            await wait_until_async(
                lambda: controller.shared_status.requested_run_modes.dealer is expected_mode  # noqa: B023
            )
        controller.change_speed(-1)
        await wait_until_async(lambda: ben.shared_status.speed == 0)


async def test_in_flight_snapshot_is_ignored_after_leaving_table(harness, monkeypatch):
    ben = harness.connect_client("ben")
    await ben.join_table("kitchen", "war")
    async with start_client(harness, "ana", JoinTable("kitchen")) as (client, _):
        ana = harness.lobby.clients["key of ana"]
        with monkeypatch.context() as temporary_patch:
            suppress_flushes(temporary_patch, ana)
            harness.lobby.join_table(ana, JoinTable("kitchen"), is_listed=False)
            await harness.wait_until_idle()
            in_flight_data = ana.drain_outbox()
        client.leave_table()
        client._handle_data(in_flight_data)
        assert client.controller is None
        await wait_until_async(lambda: ben.shared_status.has_left.dealer)
        table_lists = []
        client._listener.on_table_list = table_lists.append
        client.set_table_list_subscription(True)
        await wait_until_async(lambda: table_lists)
        client.join_table(JoinTable("kitchen"))
        await wait_until_async(lambda: client.controller)


async def test_result_from_another_table_produces_notice(harness):
    ana, ben = await harness.seat_two_players("war")
    await play_trick(ana, ben)
    await ana.disconnect()
    async with start_client(harness, "ana", JoinTable("porch", WAR_RULES)) as (client, _):
        notices = []
        client._listener.on_lobby_notice = notices.append
        await ben.perform_action(TableAction.RESIGN)
        await wait_until_async(lambda: notices)
        assert notices == ["Your game with ben has ended. You win! Press h to see it."]
        assert client.controller.get_replay().game is None
