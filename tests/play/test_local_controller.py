from dataclasses import replace
from types import SimpleNamespace

import pytest

from peace_tui.engine import Level, Mode, Rules, Side, Trick, dealers
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from peace_tui.play import replay
from peace_tui.play.controller import MoveRejectedError
from peace_tui.play.game_requests import PuzzleRequest
from peace_tui.play.scheduling import RunMode
from peace_tui.store.models import GameCategory, TargetScore
from tests.play.helpers import play_duel, wait_for_turn
from tests.support.games import (
    DUEL_7,
    LONG_WAR_DEAL,
    WAR_7,
    make_stored_duel,
    parse_cards,
    play_tricks,
    save_deal,
)
from tests.support.waiting import wait_until_async

DUEL_RULES = Rules(mode="duel")


async def test_submit_move_rejects_stale_out_of_turn_and_illegal_moves(start_session):
    controller = start_session(DUEL_7).controller
    with pytest.raises(MoveRejectedError, match="not your turn"):
        controller.submit_move(1, *parse_cards("5H"))
    view = await wait_for_turn(controller)
    for trick_number, card, expected_message in [
        (2, "5H", "trick 2"),
        (1, "6H", "cannot play"),
        (1, "", "cannot play"),
    ]:
        with pytest.raises(MoveRejectedError, match=expected_message):
            controller.submit_move(trick_number, *parse_cards(card))
    controller.request_run_mode(RunMode.TO_END)
    assert controller.view == view


async def test_led_card_is_restored_after_dealer_strategy_changes(start_session, monkeypatch):
    view = await wait_for_turn(start_session(DUEL_7).controller)
    monkeypatch.setitem(dealers.STRATEGIES, Level.STEADY, lambda view, rng: view.legal[-1])
    assert start_session(Mode.DUEL).controller.view.led == view.led == parse_cards("2S")[0]


async def test_start_resumes_duel_or_deals_next_one_after_its_end(start_session):
    session = start_session(Mode.WAR)
    controller = session.open_game(DUEL_RULES)
    controller.submit_move(1, (await wait_for_turn(controller)).legal[0])
    assert start_session().controller.game.id == controller.game.id
    await play_duel(controller)
    next_session = start_session()
    view = next_session.controller.view
    assert (view.rules.mode, view.tricks) == (Mode.DUEL, 0)
    assert next_session.toggle_target_mode is Mode.WAR


async def test_duel_hides_seed_and_dealer_cards_until_it_ends(start_session, run_cli):
    session = start_session(replace(DUEL_RULES, level="easy"))
    controller = session.controller
    controller.submit_move(1, (await wait_for_turn(controller)).legal[0])
    assert controller.get_replay().game is None
    assert controller.get_replay().timeline.get_view_after(1).hands.dealer == (None,) * 5
    (entry,) = session.history.list_entries()
    assert entry.seed is None
    assert "hidden cards" in run_cli("export", entry.id)[2]
    await play_duel(controller)
    (entry,) = session.history.list_entries()
    assert controller.get_replay().game.record.deal.seed == entry.seed > 0
    assert None not in controller.get_replay().timeline.get_view_after(1).hands.dealer
    assert list(session.history.get_totals()) == [GameCategory(Mode.DUEL, "easy")]


async def test_branch_at_mistake_opens_practice_game_before_that_choice(start_session):
    session = start_session(DUEL_7)
    await play_duel(session.controller)
    replay = session.controller.get_replay()
    mistakes = {
        mistake.trick_number: mistake
        for mistake in analyze_game(replay.game.record, replay.game.seat).notable_mistakes
    }
    assert mistakes
    for trick_number, mistake in mistakes.items():
        controller = session.open_game(replay.branch_at_trick(trick_number))
        assert controller.view.tricks == trick_number - 1
        assert mistake.better_card in controller.view.legal
        assert controller.is_practice


def test_replay_of_shared_game_uses_stored_seat():
    game = make_stored_duel(7, "easy", seat=Side.DEALER, opponent="ben", shared_id="x")
    game_replay = replay.Replay.from_stored_game(game)
    assert game_replay.names == (Side.DEALER, ("ben", "You"))
    assert game_replay.timeline.current_view.seat is Side.DEALER
    branch = game_replay.branch_at_trick(5)
    assert (branch.seat, branch.record.tricks) == (Side.DEALER, 4)
    assert branch.record.replay().turn is Side.DEALER


def test_branch_of_challenge_has_no_target():
    game = make_stored_duel(7, "easy", is_practice=True, target=TargetScore(2))
    assert replay.Replay.from_stored_game(game).branch_at_trick(5).target is None


async def test_puzzle_events_and_replay_reveal_both_hands(start_session):
    controller = start_session(PuzzleRequest(1)).controller
    events = []
    controller.listener = SimpleNamespace(on_events=events.extend)
    await play_duel(controller, 1)
    trick = next(event for event in events if isinstance(event, Trick))
    assert trick.hands.dealer
    assert None not in trick.hands.dealer
    assert controller.get_replay() == replay.Replay(controller.timeline, puzzle=controller.puzzle)


async def test_pause_prevents_dealer_move(start_session):
    controller = start_session(DUEL_7).controller
    controller.resume()
    controller.pause()
    # Wait for another game's dealer, so that the paused dealer has had time to lead.
    await wait_for_turn(start_session(DUEL_RULES).controller)
    assert controller.view.led is None


async def test_run_mode_stops_at_next_war_or_game_end(start_session):
    controller = start_session(WAR_7).controller
    for mode, expected_trick_count in [
        (RunMode.TO_WAR, 7),
        (RunMode.TO_WAR, 12),
        (RunMode.TO_END, 99),
    ]:
        controller.request_run_mode(mode)
        await wait_until_async(lambda: controller.run_mode is None)
        assert controller.view.tricks == expected_trick_count


async def test_long_game_loads_in_batches_and_keeps_saved_progress(
    start_session, home, monkeypatch
):
    save_deal(home, LONG_WAR_DEAL, trick_count=3500)
    monkeypatch.setattr(replay, "BATCH_BUDGET_SECONDS", 0)
    session = start_session()
    controller = session.controller
    assert controller.is_loading
    with pytest.raises(MoveRejectedError):
        controller.submit_move(controller.view.tricks + 1)
    assert [entry.trick_count for entry in session.history.list_entries()] == [3500]
    assert not controller.get_replay().loader.is_done
    controller.resume()
    await wait_until_async(lambda: not controller.is_loading)
    play_tricks(controller, 1)
    assert [entry.trick_count for entry in session.history.list_entries()] == [3501]


def test_listener_receives_masked_events_after_they_are_saved(start_session):
    session = start_session(Record(DUEL_7))
    controller = session.controller
    events = []

    def on_events(new_events):
        assert session.history.get_current_game(Mode.DUEL).record == controller.game.record
        events.extend(new_events)

    controller.listener = SimpleNamespace(on_events=on_events)
    controller.play_to_end(lambda view: view.legal[0])
    assert events[-1] == controller.engine_game.end
    tricks = [event for event in events if isinstance(event, Trick)]
    assert not any(card for trick in tricks for card in trick.hands.dealer)
    assert all(card for trick in tricks for card in trick.hands.player)
