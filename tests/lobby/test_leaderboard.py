"""Tests for the shared daily deal and its leaderboard."""

import asyncio
import sys
from datetime import date, timedelta
from functools import cache
from importlib import import_module
from unittest.mock import Mock, patch

import pytest

from peace_tui.engine import Game
from peace_tui.engine.daily import find_daily_deal
from peace_tui.lobby import daily
from peace_tui.lobby.client import LobbyListener
from peace_tui.lobby.protocol import (
    CommandRejectedError,
    DailyDealReply,
    GetDailyDeal,
    GetLeaderboard,
    Leaderboard,
    SubmitFirstAttempt,
)
from peace_tui.play.game_requests import DailyRequest
from peace_tui.store import server as server_store
from peace_tui.store.history import HistoryStore
from tests.support.lobby import wait_for_text
from tests.support.terminal import TIMEOUT_SECONDS
from tests.support.waiting import wait_until_async

DAY = date(2026, 1, 1)
PAR = 6  # the par of DAY's deal
ORIGINAL_SAVE_GAME = HistoryStore.save_game


class FrozenDate(date):
    today = classmethod(lambda _: DAY)


@pytest.fixture(autouse=True)
def frozen_date(monkeypatch):
    """Freeze today at DAY, whose deal is the first candidate and so the fastest to find."""
    for module_name in ("app", "dialogs.leaderboard"):
        import_module(f"peace_tui.ui.{module_name}")
    for name, module in list(sys.modules.items()):
        if name.startswith("peace_tui.") and getattr(module, "date", None) is date:
            monkeypatch.setattr(module, "date", FrozenDate)
    monkeypatch.setattr(daily, "RETRY_DELAY_SECONDS", 0.01)


@cache
def play_game(level, dealer_level="sharp"):
    game = Game(find_daily_deal(DAY).deal)
    while game.turn:
        game.move(game.suggest(level if game.turn == "player" else dealer_level))
    return game


def get_margin(game):
    return game.score.player - game.score.dealer


async def fetch_leaderboard(client):
    leaderboard_count = len(client.get_messages(Leaderboard))
    await client.send_command(GetLeaderboard(DAY))
    await wait_until_async(lambda: len(client.get_messages(Leaderboard)) > leaderboard_count)
    return client.get_messages(Leaderboard)[-1]


async def submit_attempt(harness, name, plays, is_hinted=False, **client_options):
    client = harness.connect_client(name, **client_options)
    await client.send_command(SubmitFirstAttempt(DAY, plays, is_hinted))
    return await fetch_leaderboard(client)


async def test_daily_deal_is_searched_once_for_all_clients(harness):
    clients = [harness.connect_client(name) for name in ("ana", "ben", "cy")]
    for client in clients:
        await client.send_command(GetDailyDeal(DAY))
    await wait_until_async(lambda: all(client.get_messages(DailyDealReply) for client in clients))
    assert clients[2].get_messages(DailyDealReply) == [
        DailyDealReply(DAY, 3455571466790096887, PAR)
    ]
    assert harness.searched_days == [DAY]
    assert "in the future" in await clients[0].send_command(GetDailyDeal(DAY + timedelta(1)))


async def test_leaderboard_ranks_first_attempts_by_margin_across_restart(start_lobby):
    harness = await start_lobby()
    worse_game = play_game("easy")
    await submit_attempt(harness, "ana", worse_game.plays)
    await submit_attempt(harness, "[b]en\x1b", play_game("sharp").plays)
    await submit_attempt(harness, "cy", play_game("sharp").plays)
    leaderboard = await submit_attempt(await start_lobby(), "ana", play_game("sharp").plays)
    assert leaderboard.rows == (
        (1, "ben", PAR, False),
        (1, "cy", PAR, False),
        (3, "ana", get_margin(worse_game), True),
    )


async def test_hinted_invalid_and_guest_attempts_are_unranked(harness):
    plays = play_game("sharp").plays
    attempts = {
        "hinted": (plays, True),
        "unfinished": (plays[:-1], False),
        "too long": (plays + plays[:1], False),
        "other cards": (plays[::-1], False),
        "a card twice": ((*plays[:-2], plays[-3], plays[-1]), False),
        "weak dealer": (play_game("sharp", dealer_level="easy").plays, False),
    }
    for name, attempt in attempts.items():
        await submit_attempt(harness, name, *attempt)
        assert await submit_attempt(harness, name, plays) == Leaderboard(
            DAY, is_own_attempt_unranked=True, par=PAR
        ), name
    assert await submit_attempt(harness, "gus", plays, is_guest=True) == Leaderboard(DAY, par=PAR)


async def test_truncated_leaderboard_includes_own_row(harness, monkeypatch):
    monkeypatch.setattr(daily, "MAX_DISPLAYED_ROWS", 2)
    for index in range(5):
        harness.store.add_attempt(DAY, f"key of p{index}", f"p{index}", -index)
    leaderboard = await fetch_leaderboard(harness.connect_client("p3"))
    assert ([row.rank for row in leaderboard.rows], leaderboard.ranked_count) == ([1, 2, 4], 5)


def test_leaderboard_storage_is_limited_by_row_count_and_age(harness, monkeypatch):
    monkeypatch.setattr(server_store, "MAX_LEADERBOARD_ROWS", 2)
    expired_day = DAY - timedelta(server_store.LEADERBOARD_RETENTION_DAYS + 1)
    days = (expired_day, expired_day + timedelta(1), DAY)
    for day in days:
        for user_id in "abc":
            harness.store.add_attempt(day, user_id, user_id, 0)
    assert [len(harness.store.get_leaderboard(day, None)) for day in days] == [0, 2, 2]


async def play_as_sharp(controller):
    """Play the sharp level's moves through `controller`, skipping the dealer's delays."""
    controller.resume()
    plays = play_game("sharp").plays
    while not controller.view.end:
        view = controller.view
        if view.legal:
            controller.submit_move(view.tricks + 1, plays[len(view.plays)])
        else:
            controller.resume()
            await wait_until_async(lambda: controller.view != view)  # noqa: B023


async def test_first_attempt_appears_in_leaderboard_dialog(harness, home):
    harness.store.add_attempt(DAY, "key of ben", "ben", 12)
    harness.store.add_attempt(DAY - timedelta(1), "key of cy", "cy", -4)
    async with harness.run_app(
        "ana", game_request=DailyRequest(), history_path=home / "ana.db"
    ) as ana:
        await play_as_sharp(ana.app.session.controller)
        await wait_until_async(lambda: harness.store.has_attempt(DAY, "key of ana"))
        await ana.wait_until(lambda: ana.screen_name != "GameScreen")
        await ana.press("b")
        await wait_for_text(ana, "Today, 1 Jan", "ben", "+12", "ana (you)", "number 2 of 2")
        await wait_for_text(ana, "2 players · par +6", "Next deal in")
        await ana.press("right left")
        await wait_for_text(ana, "Wednesday, 31 Dec", "cy", "You are not on this board")
    assert harness.searched_days == [DAY]


async def test_game_over_dialog_shows_rank_only_for_first_attempt(harness, home):
    harness.store.add_attempt(DAY, "key of ben", "ben", 12)
    harness.store.add_attempt(DAY, "key of cy", "cy", -4)
    app_options = {"game_request": DailyRequest(), "history_path": home / "ana.db"}
    async with harness.run_app("ana", **app_options) as ana:
        await play_as_sharp(ana.app.session.controller)
        await wait_for_text(ana, "Play again?", "You are number 2 of 3. Press b for the board.")
    harness.store.add_attempt(DAY, "key of dee", "dee", 8)
    async with harness.run_app("ana", **app_options) as ana:
        await wait_for_text(ana, "You are number 3 of 4.")
        ana.app.open_game(DailyRequest(DAY, is_practice=True))
        await play_as_sharp(ana.app.session.controller)
        await wait_for_text(ana, "Practice: only a first try")
        await ana.press("b")
        await wait_for_text(ana, "4 players")
        assert ana.app.replay_dialog.footnote == ""


async def test_leaderboard_opens_from_games_dialog_and_scrolls_in_small_window(harness):
    for index in range(30):
        harness.store.add_attempt(DAY, f"key{index}", f"name{index}", -index)
    async with harness.run_app("gus", size=(40, 12), is_guest=True) as gus:
        await gus.press("g down down down down down enter")
        await wait_for_text(gus, "name0", "Guests are not ranked")
        await gus.press("pagedown pagedown pagedown")
        await wait_for_text(gus, "name29")
        await gus.press("pageup pageup pageup")
        await wait_for_text(gus, "name0")


def patch_to_fail(target, method_name):
    return patch.object(
        target, method_name, side_effect=server_store.StoreError("the disk is full")
    )


async def play_daily(harness, home, failing_mock):
    async with harness.open_session("ana", None, DailyRequest(), home / "ana.db") as (
        session,
        client,
    ):
        client.start(session, Mock(LobbyListener))
        await play_as_sharp(session.controller)
        await wait_until_async(lambda: failing_mock.called)


async def test_attempt_on_full_disk_is_saved_after_recovery(harness, home):
    with patch_to_fail(harness.store, "add_attempt") as failing_mock:
        await play_daily(harness, home, failing_mock)
        await wait_until_async(lambda: failing_mock.call_count > 2)
    await wait_until_async(
        lambda: harness.store.get_leaderboard(DAY, None) == [(1, "ana", PAR, False)]
    )


async def test_unsaved_first_attempt_is_not_replaced_by_second(harness):
    worse_game = play_game("easy")
    with patch_to_fail(harness.store, "has_attempt"), patch_to_fail(harness.store, "add_attempt"):
        await submit_attempt(harness, "ana", worse_game.plays)
    await submit_attempt(harness, "ana", play_game("sharp").plays)
    await wait_until_async(
        lambda: (
            harness.store.get_leaderboard(DAY, None) == [(1, "ana", get_margin(worse_game), False)]
        )
    )


@pytest.mark.parametrize("days_later", [0, 1, 30])
async def test_attempt_lost_in_restart_is_resubmitted_on_next_connection(
    start_lobby, home, monkeypatch, days_later
):
    harness = await start_lobby()
    with patch_to_fail(harness.store, "add_attempt") as failing_mock:
        await play_daily(harness, home, failing_mock)
        harness = await start_lobby()
    assert not harness.store.get_leaderboard(DAY, None)
    monkeypatch.setattr(FrozenDate, "today", lambda: DAY + timedelta(days_later))
    async with harness.open_session("ana", history_path=home / "ana.db") as (session, client):
        client.start(session, Mock(LobbyListener))
        await wait_until_async(
            lambda: harness.store.get_leaderboard(DAY, None) == [(1, "ana", PAR, False)]
        )


async def test_first_attempt_shows_no_move_or_hint_that_cannot_be_saved(harness, home):
    history_path = home / "ana.db"
    async with harness.run_app(
        "ana", game_request=DailyRequest(), history_path=history_path
    ) as ana:
        controller = ana.app.session.controller
        await ana.wait_until(lambda: controller.view.legal)
        saved_view = controller.view
        with patch_to_fail(HistoryStore, "save_game"):
            await ana.press("1")
            assert controller.view == saved_view
            await wait_for_text(ana, "This try waits until it can be saved: the disk is full.")
            await ana.press("i y")
            assert ana.screen_name == "GameScreen"
            assert (controller.is_hinted, ana.app.game_screen.hint_card) == (False, None)
        ana.app.session.write_queue.flush()
        assert ana.app.session.history.get_first_attempt(DAY).record.plays == saved_view.plays
        await play_as_sharp(controller)
        await wait_until_async(lambda: harness.store.has_attempt(DAY, "key of ana"))
    assert harness.store.get_leaderboard(DAY, None) == [(1, "ana", PAR, False)]


async def test_dealer_move_in_first_attempt_is_retried_until_it_is_saved(harness, home):
    with patch_to_fail(HistoryStore, "save_game"):
        async with harness.run_app(
            "ana", game_request=DailyRequest(), history_path=home / "ana.db"
        ) as ana:
            await wait_for_text(ana, "This try waits")
            controller = ana.app.session.controller
            assert controller.view.plays == ()
            with patch.object(HistoryStore, "save_game", ORIGINAL_SAVE_GAME):
                await ana.wait_until(lambda: controller.view.legal)
            assert ana.app.session.history.get_first_attempt(DAY).record.plays == (
                controller.view.led,
            )


async def test_attempt_without_history_file_is_not_submitted(harness):
    async with harness.run_app("ana", game_request=DailyRequest()) as ana:
        await play_as_sharp(ana.app.session.controller)
        await ana.wait_until(lambda: ana.screen_name != "GameScreen")
        await ana.press("b")
        await wait_for_text(ana, "0 players")


async def test_failed_search_is_retried_until_client_gets_reply(harness, caplog):
    client = harness.connect_client("ana")
    results = [RuntimeError("can't start new thread"), find_daily_deal(DAY)]
    with patch("tests.support.lobby.find_daily_deal", side_effect=results):
        await client.send_command(GetDailyDeal(DAY))
        await wait_until_async(lambda: client.get_messages(DailyDealReply))
    assert client.get_messages(DailyDealReply)[0].par == PAR
    assert "can't start new thread" in caplog.text


async def test_full_command_queue_rejects_new_command_and_keeps_attempt(harness):
    client = harness.connect_client("ana")
    service = harness.lobby.daily_service
    attempt = SubmitFirstAttempt(DAY, play_game("sharp").plays, is_hinted=False)
    service.handle_command(client.connection, attempt)
    for _ in range(daily.MAX_QUEUED_COMMANDS - 1):
        service.handle_command(client.connection, GetLeaderboard(DAY))
    with pytest.raises(CommandRejectedError, match="too many requests"):
        service.handle_command(client.connection, GetLeaderboard(DAY))
    await service.stop()
    assert harness.store.get_leaderboard(DAY, None) == [(1, "ana", PAR, False)]


async def test_full_write_buffer_drops_only_repeatable_commands_and_reports_it(harness):
    async with harness.open_session("ana") as (session, client):
        listener = Mock(LobbyListener)
        client.start(session, listener)
        await harness.wait_until_idle()
        # A limit of 0 makes the buffer count as full.
        with patch("peace_tui.lobby.client._MAX_WRITE_BUFFER_BYTES", 0):
            client.request_leaderboard(DAY)
            deal = await asyncio.wait_for(client.fetch_daily_deal(DAY), TIMEOUT_SECONDS)
        assert deal.par == PAR
        listener.on_leaderboard.assert_not_called()
        listener.on_lobby_notice.assert_called_once_with(
            "Too many keys at once: some were ignored."
        )
