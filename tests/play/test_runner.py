import asyncio
import threading
from types import SimpleNamespace

import pytest

from peace_tui.engine import Game, Level, Reason, Side, dealers
from peace_tui.play.controller import MoveRejectedError
from peace_tui.play.runner import GameRunner
from peace_tui.play.scheduling import TRICKS_PER_SECOND, BatchLimits, RunMode
from tests.support.games import DUEL_7, PEACE_7, WAR_7, make_deal, parse_cards
from tests.support.waiting import wait_until_async


def make_runner(deal, dealer_side=None, on_change=lambda: None):
    fastest_speed = len(TRICKS_PER_SECOND) - 1
    return GameRunner(Game(deal), on_change, lambda: fastest_speed, dealer_side)


def test_on_change_is_called_once_per_move_with_its_events_pending():
    batches = []
    runner = make_runner(WAR_7, Side.DEALER, lambda: batches.append(runner.drain_events()))
    runner.submit_move(Side.PLAYER, 1)
    runner.submit_move(Side.PLAYER, 2)
    reference_game = Game(WAR_7)
    assert batches == [[reference_game.play()], [reference_game.play()]]
    assert runner.drain_events() == []


def test_submit_move_plays_trick_once_both_players_are_ready():
    runner = make_runner(WAR_7)
    runner.submit_move(Side.DEALER, 1)
    with pytest.raises(MoveRejectedError):
        runner.submit_move(Side.DEALER, 1)
    assert (runner.game.tricks, runner.is_waiting_for(Side.PLAYER)) == (0, True)
    runner.submit_move(Side.PLAYER, 1)
    assert (runner.game.tricks, runner.ready_sides) == (1, set())


async def test_run_starts_only_when_all_players_request_same_mode():
    runner = make_runner(WAR_7)
    runner.request_run_mode(Side.PLAYER, RunMode.TO_WAR)
    runner.request_run_mode(Side.DEALER, RunMode.TO_END)
    assert runner.game.tricks == 0
    runner.request_run_mode(Side.DEALER, RunMode.TO_WAR)
    await wait_until_async(lambda: not runner.run_mode)
    assert runner.game.tricks == 7


def test_runner_waits_for_side_without_move_or_run_request():
    duel_runner = make_runner(DUEL_7)
    assert [side for side in Side if duel_runner.is_waiting_for(side)] == [duel_runner.game.turn]
    war_runner = make_runner(WAR_7)
    war_runner.request_run_mode(Side.DEALER, RunMode.TO_END)
    assert [side for side in Side if war_runner.is_waiting_for(side)] == [Side.PLAYER]
    war_runner.submit_move(Side.PLAYER, 1)
    assert not war_runner.is_waiting_for(Side.PLAYER)


@pytest.mark.parametrize(("deal", "mode"), [(DUEL_7, RunMode.TO_END), (PEACE_7, RunMode.TO_WAR)])
def test_request_run_mode_rejects_mode_that_game_does_not_support(deal, mode):
    runner = make_runner(deal, Side.DEALER)
    with pytest.raises(MoveRejectedError, match="cannot play on by itself"):
        runner.request_run_mode(Side.PLAYER, mode)


def test_resigned_game_keeps_reason_and_rejects_further_actions():
    runner = make_runner(WAR_7)
    runner.resign(Side.PLAYER, Reason.FORFEIT)
    with pytest.raises(MoveRejectedError, match="the game is over"):
        runner.resign(Side.DEALER)
    with pytest.raises(MoveRejectedError):
        runner.request_run_mode(Side.DEALER, RunMode.TO_END)
    assert (runner.game.end.winner, runner.game.end.reason) == (Side.DEALER, Reason.FORFEIT)


@pytest.mark.parametrize(
    ("deal", "mode", "expected_trick_counts"),
    [
        (make_deal("2C 3C 4C", "5C 6C 7C"), RunMode.AUTOPLAY, [1, 2, 3]),
        (PEACE_7, RunMode.TO_END, [10, 20, 26]),
        (WAR_7, RunMode.TO_WAR, [7]),
    ],
)
async def test_autoplay_notifies_per_trick_and_other_modes_per_batch(
    deal, mode, expected_trick_counts
):
    trick_counts = []
    runner = make_runner(deal, Side.DEALER, lambda: trick_counts.append(runner.game.tricks))
    runner.batch_limits = BatchLimits(max_tricks=10, max_seconds=60)
    runner.request_run_mode(Side.PLAYER, mode)
    await wait_until_async(lambda: not runner.run_mode)
    assert trick_counts == expected_trick_counts


@pytest.fixture
def slow_dealer(monkeypatch):
    """Patch the steady dealer to set the event `started`, then block until `released` is set."""
    dealer = SimpleNamespace(started=threading.Event(), released=threading.Event())

    def choose_card(view, rng):
        dealer.started.set()
        dealer.released.wait(timeout=30)
        return view.legal[0]

    monkeypatch.setitem(dealers.STRATEGIES, Level.STEADY, choose_card)
    return dealer


async def wait_for_dealer_threads():
    """Let any scheduled dealer move start, then wait for all executor threads to finish."""
    await asyncio.sleep(0.001)
    await asyncio.get_running_loop().shutdown_default_executor()


async def test_dealer_move_does_not_block_event_loop(slow_dealer):
    runner = make_runner(DUEL_7, Side.DEALER)
    runner.resume()
    await wait_until_async(slow_dealer.started.is_set)
    assert runner.game.plays == ()
    slow_dealer.released.set()
    await wait_until_async(lambda: runner.game.plays)


async def test_pause_discards_pending_dealer_move(slow_dealer):
    runner = make_runner(DUEL_7, Side.DEALER)
    runner.resume()
    await wait_until_async(slow_dealer.started.is_set)
    runner.pause()
    slow_dealer.released.set()
    await wait_for_dealer_threads()
    assert runner.game.plays == ()


@pytest.mark.parametrize(
    ("method_names", "expected_answer_count"), [("", 0), ("resume pause", 0), ("resume", 1)]
)
async def test_dealer_answers_lead_only_while_runner_is_resumed(
    method_names, expected_answer_count
):
    runner = make_runner(make_deal("2C 3C", "AD 4D", mode="duel"), Side.PLAYER)
    for method_name in method_names.split():
        getattr(runner, method_name)()
    runner.submit_move(Side.DEALER, 1, *parse_cards("4D"))
    await wait_for_dealer_threads()
    assert len(runner.game.plays) == 1 + expected_answer_count
