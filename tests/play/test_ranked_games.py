"""Which games are ranked, and progress on the ladder, in daily deals and in puzzles.

A player can neither avoid a ranked loss nor be given one by accident.
"""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from types import SimpleNamespace

import pytest

from peace_tui.engine import Deal, Level, Mode, Rules
from peace_tui.engine.dealers.solver import find_best_card, get_solvable_endgame
from peace_tui.engine.record import Record
from peace_tui.files.challenge import encode_challenge
from peace_tui.play import progress, user_session
from peace_tui.play.game_requests import (
    DailyRequest,
    LadderRequest,
    PuzzleRequest,
    create_challenge_game,
)
from peace_tui.play.replay import Replay
from peace_tui.play.user_session import UserSession
from peace_tui.store.models import CategoryTotals, GameCategory, StoredGame
from tests.play.helpers import lock_database, play_duel, wait_for_turn
from tests.support.games import DUEL_7, WAR_7, WAR_RULES, make_deal, play_tricks

DUEL_RULES = Rules(mode="duel")
EASY_RULES = Rules(mode="duel", level="easy")
STEADY_CATEGORY = GameCategory(Mode.DUEL, "steady")
# Ranked games with fixed hands, whose results do not depend on the cards chosen.
WINNING_GAME = StoredGame(Record(make_deal("AC AD AH", "2C 2D 2H", mode="duel")))
LOSING_GAME = StoredGame(Record(make_deal("2C 2D 2H", "AC AD AH", mode="duel")))


def get_results(session):
    return [entry.result for entry in session.history.list_entries()]


def get_win_loss_counts(session, category=STEADY_CATEGORY):
    totals = session.history.get_totals().get(category, CategoryTotals())
    return totals.wins, totals.losses


async def test_new_duel_before_first_card_resigns_nothing(start_session):
    session = start_session(DUEL_RULES)
    await wait_for_turn(session.controller)
    assert not session.get_game_to_resign(DUEL_RULES)
    session.open_game(DUEL_RULES)
    assert get_results(session) == []


@pytest.mark.parametrize(
    "intermediate_request", [None, Mode.WAR, Record(DUEL_7), PuzzleRequest(1), "restart"]
)
async def test_new_ranked_duel_resigns_active_one_after_other_games_or_restart(
    start_session, intermediate_request
):
    session = start_session(LOSING_GAME)
    await play_duel(session.controller, 1)
    if intermediate_request == "restart":
        session = start_session(Record(DUEL_7))
    elif intermediate_request:
        assert not session.get_game_to_resign(intermediate_request)
        session.open_game(intermediate_request)
    assert get_win_loss_counts(session) == (0, 0)
    assert session.get_game_to_resign(replace(DUEL_RULES, level="easy")).record.tricks == 1
    session.open_game(replace(DUEL_RULES, level="easy"))
    assert get_win_loss_counts(session) == (0, 1)
    assert session.history.list_entries()[-1].reason == "resigned"


async def test_start_defers_request_that_would_resign_active_duel(start_session):
    await play_duel(start_session(LOSING_GAME).controller, 1)
    session = start_session(DUEL_RULES)
    assert session.pending_request == DUEL_RULES
    assert session.controller.is_active_ranked
    assert get_results(session) == ["unfinished"]


async def test_ladder_request_resumes_active_ranked_duel(start_session):
    session = start_session(LOSING_GAME)
    await play_duel(session.controller, 1)
    await play_duel(session.open_game(Record(DUEL_7)))
    for request in (Mode.DUEL, LadderRequest()):
        assert start_session(request).controller.game.record.deal == LOSING_GAME.record.deal


async def test_resignation_while_history_is_locked_is_recorded(start_session, history_path):
    session = start_session(LOSING_GAME)
    with lock_database(history_path):
        await play_duel(session.controller, 1)
        session.open_game(Record(DUEL_7))
        session.open_game(DUEL_RULES)
    session.write_queue.flush()
    assert get_win_loss_counts(session) == (0, 1)


async def test_duel_finished_while_history_is_locked_is_not_active(start_session, history_path):
    session = start_session(WINNING_GAME)
    await play_duel(session.controller, 1)
    with lock_database(history_path):
        await play_duel(session.controller)
        assert session.get_active_ranked_game() is None


async def test_get_mode_to_abandon_reports_only_unranked_game_in_progress(start_session):
    session = start_session(WAR_7)
    assert session.get_mode_to_abandon(WAR_RULES) is None
    play_tricks(session.controller, 1)
    assert session.get_mode_to_abandon(WAR_RULES) is Mode.WAR
    for request in (Mode.PEACE, Rules(), session.controller.game):
        assert session.get_mode_to_abandon(request) is None
    await play_duel(session.open_game(LOSING_GAME), 1)
    assert session.get_mode_to_abandon(Record(DUEL_7)) is None


@pytest.mark.parametrize(
    ("last_request", "expected_down"),
    [
        (replace(DUEL_RULES, down=1), 1),
        (replace(WAR_RULES, down=1), 1),
        (replace(WAR_RULES, down=1, riffles=2), 3),
        (Deal.shuffled(replace(DUEL_RULES, down=1), 7), 3),
    ],
)
def test_ladder_request_keeps_house_rules_that_allow_ranked_play(
    start_session, last_request, expected_down
):
    controller = start_session(last_request).open_game(LadderRequest())
    assert controller.view.rules == replace(EASY_RULES, down=expected_down)
    assert not controller.is_practice


async def test_second_concurrent_ranked_duel_becomes_practice(start_session):
    first_session, second_session = start_session(LOSING_GAME), start_session(WINNING_GAME)
    await play_duel(first_session.controller, 1)
    await play_duel(second_session.controller)
    assert second_session.controller.is_practice
    assert get_win_loss_counts(first_session) == (0, 0)


@pytest.mark.parametrize(
    ("game", "expected_counts"), [(WINNING_GAME, (0, 0)), (LOSING_GAME, (0, 1))]
)
async def test_hint_excludes_win_but_not_loss_from_totals(start_session, game, expected_counts):
    session = start_session(game)
    controller = session.controller
    await play_duel(controller, 2)
    assert not controller.is_hinted
    controller.record_hint()
    assert controller.is_hinted
    await play_duel(controller)
    assert get_win_loss_counts(session) == expected_counts
    assert controller.game.is_counted_in_totals(controller.view.end.winner) == any(expected_counts)
    assert session.history.list_entries()[0].tags == ["vs steady", "hinted"]


async def test_hint_in_second_session_marks_game_as_hinted(start_session):
    first_session = start_session(WINNING_GAME)
    await play_duel(first_session.controller, 1)
    start_session().controller.record_hint()
    await play_duel(first_session.controller)
    assert first_session.controller.is_hinted
    assert get_win_loss_counts(first_session) == (0, 0)


async def test_move_in_stale_session_is_discarded_and_game_reloads(start_session):
    first_session = start_session(DUEL_RULES)
    await play_duel(first_session.controller, 1)
    second_session = start_session()
    views = []
    await play_duel(first_session.controller, 3)
    stale_controller = second_session.controller
    stale_controller.listener = SimpleNamespace(
        on_game_reset=lambda: views.append(stale_controller.view)
    )
    stale_controller.submit_move(2, stale_controller.view.legal[-1])
    assert views == [first_session.controller.view]
    assert "Another copy" in stale_controller.notice
    assert get_results(first_session) == ["unfinished"]


async def test_conflicting_moves_keep_first_saved_card(start_session):
    first_session = start_session(DUEL_7)
    await play_duel(first_session.controller, 1)
    second_session = start_session()
    first_card, *_, last_card = first_session.controller.view.legal
    first_session.controller.submit_move(2, first_card)
    second_session.controller.submit_move(2, last_card)
    first_session.controller.pause()
    (entry,) = first_session.history.list_entries()
    assert first_session.history.load_game(entry.id).record.plays[2] == first_card
    assert second_session.controller.view.plays[2] == first_card


async def test_deferred_save_of_finished_game_is_not_counted_twice(start_session, history_path):
    first_session = start_session(WINNING_GAME)
    await play_duel(first_session.controller, 1)
    second_session = start_session()
    with lock_database(history_path):
        await play_duel(second_session.controller)
    await play_duel(first_session.controller)
    second_session.write_queue.flush()
    assert second_session.write_queue.error_message is None
    assert get_results(first_session) == ["won"]
    assert get_win_loss_counts(first_session) == (1, 0)


@pytest.mark.parametrize(("riffles", "is_practice"), [(0, True), (1, True), (6, True), (7, False)])
def test_duel_with_too_few_riffles_is_practice(start_session, riffles, is_practice):
    assert start_session(replace(DUEL_RULES, riffles=riffles)).controller.is_practice == is_practice


async def test_ladder_advances_after_two_ranked_wins(start_session):
    session = start_session(Mode.DUEL)
    assert session.controller.view.rules.level == "easy"
    for hand, expected_level in [("AC", Level.EASY), ("AD", Level.BOLD)]:
        deal = make_deal(hand, "2C", mode="duel", level="easy")
        await play_duel(session.open_game(Record(make_deal("KS", "2C", mode="duel", level="easy"))))
        await play_duel(session.open_game(StoredGame(Record(deal))))
        assert start_session(LadderRequest()).controller.view.rules.level == expected_level


@pytest.mark.parametrize(
    ("win_counts", "expected_level"),
    [
        ({"easy": 1, "bold": 1}, "easy"),
        ({"wary": 2}, "sharp"),
        ({"easy": 2, "sharp": 3}, "master"),
        ({"master": 2}, "master"),
        ({"steady": 2}, "easy"),
    ],
)
def test_current_level_is_above_highest_beaten_level(win_counts, expected_level):
    ladder = progress.LadderProgress(dict.fromkeys(Level, 0) | win_counts)
    assert ladder.current_level == expected_level


@pytest.fixture
def set_today(monkeypatch):
    """Return a function that sets the local date. Daily deals are faked, for speed."""

    def find_daily_deal(day):
        return SimpleNamespace(deal=Deal.shuffled(DUEL_RULES, day.toordinal()), par=4)

    class FakeDate(date):
        today = None

    monkeypatch.setattr(progress, "find_daily_deal", find_daily_deal)
    for module in (progress, user_session):
        monkeypatch.setattr(module, "date", FakeDate)
    return lambda day: setattr(FakeDate, "today", lambda: date.fromisoformat(day))


async def test_daily_first_attempt_counts_once_across_sessions(start_session, set_today):
    set_today("2026-03-01")
    finished_games = []
    first_session = start_session(DailyRequest(), on_game_end=finished_games.append)
    second_session = start_session(DailyRequest())
    await wait_for_turn(second_session.controller)
    await play_duel(first_session.controller, 2)
    await play_duel(second_session.controller, 1)
    assert second_session.controller.view.tricks == 2
    assert start_session(DailyRequest()).controller.view.tricks == 2
    await play_duel(first_session.controller)
    practice_controller = first_session.open_game(DailyRequest(is_practice=True))
    await play_duel(practice_controller)
    assert practice_controller.is_practice
    assert finished_games == [
        first_session.history.get_first_attempt(date(2026, 3, 1)),
        practice_controller.game,
    ]
    assert list(first_session.progress.get_finished_daily_entries()) == [date(2026, 3, 1)]


async def test_daily_deal_and_ranked_duel_do_not_resign_each_other(start_session, set_today):
    set_today("2026-03-01")
    session = start_session(LOSING_GAME)
    await play_duel(session.controller, 1)
    await play_duel(session.open_game(DailyRequest()), 1)
    await play_duel(session.open_game(LadderRequest()))
    session.open_game(DUEL_RULES)
    assert session.open_game(DailyRequest()).view.tricks == 1
    assert get_results(session) == ["unfinished", "lost"]


async def test_daily_attempt_counts_for_its_start_day(start_session, set_today):
    set_today("2026-02-28")
    await play_duel(start_session(DailyRequest()).controller, 1)
    set_today("2026-03-01")
    session = start_session(DailyRequest())
    await play_duel(session.controller)
    assert list(session.progress.get_finished_daily_entries()) == [date(2026, 2, 28)]
    await play_duel(session.open_game(DailyRequest()))
    assert session.progress.get_daily_streak() == 2
    expected_streaks = {"2026-02-28": 2, "2026-03-02": 2, "2026-03-03": 0}
    for day, expected_streak in expected_streaks.items():
        set_today(day)
        assert session.progress.get_daily_streak() == expected_streak


@pytest.mark.parametrize("was_opened", [False, True])
async def test_daily_request_for_past_day_is_practice(start_session, set_today, was_opened):
    set_today("2026-02-28")
    if was_opened:
        await wait_for_turn(start_session(DailyRequest()).controller)
    set_today("2026-03-01")
    session = start_session(DailyRequest(date(2026, 2, 28)))
    await play_duel(session.controller)
    assert session.controller.is_practice
    assert session.progress.get_daily_streak() == 0


def test_daily_request_opens_playable_game_with_secret_deal(start_session, set_today):
    set_today("2026-03-01")
    controller = start_session(DailyRequest()).controller
    assert not controller.is_loading
    assert len(controller.view.hand) == 5
    assert controller.target == (4, date(2026, 3, 1))
    assert controller.get_replay().game is None


async def solve_puzzle(controller):
    view = await wait_for_turn(controller)
    while not view.end:
        controller.submit_move(view.tricks + 1, find_best_card(get_solvable_endgame(view)))
        view = await wait_for_turn(controller)


async def test_solved_puzzle_is_recorded_without_game_row(start_session, history_path):
    session = start_session(PuzzleRequest())
    controller = session.controller
    assert None not in controller.view.hands.dealer
    await solve_puzzle(controller)
    assert start_session(PuzzleRequest()).controller.puzzle.number == 4
    with closing(sqlite3.connect(history_path)) as db:
        assert db.execute("SELECT count(*) FROM games").fetchone() == (0,)


async def test_daily_request_after_first_attempt_opens_its_result(start_session, set_today):
    set_today("2026-03-01")
    first_controller = start_session(DailyRequest()).controller
    await play_duel(first_controller)
    session = start_session(DailyRequest())
    assert session.controller.game == first_controller.game
    await play_duel(session.open_game(DailyRequest(date(2026, 3, 1), is_practice=True)), 1)
    assert session.controller.game.is_practice
    assert session.open_game(DailyRequest(date(2026, 3, 1))).game == first_controller.game
    assert sum(get_win_loss_counts(session, GameCategory(Mode.DUEL, "daily"))) == 1
    set_today("2026-03-02")
    await wait_for_turn(session.open_game(DailyRequest(date(2026, 3, 1))))
    assert session.controller.game.is_practice


async def test_daily_request_opens_result_that_could_not_be_saved(
    start_session, set_today, history_path
):
    set_today("2026-03-01")
    session = start_session(DailyRequest())
    first_controller = session.controller
    await play_duel(first_controller, 1)
    with lock_database(history_path):
        await play_duel(first_controller)
        assert session.open_game(DailyRequest()) is first_controller


async def test_unsaved_first_attempt_makes_second_attempt_practice(
    start_session, set_today, history_path
):
    set_today("2026-03-01")
    session = start_session()
    with lock_database(history_path):
        first_controller = session.open_game(DailyRequest())
        await play_duel(first_controller, 1)
        session.open_game(Record(DUEL_7))
        assert session.open_game(DailyRequest()) is first_controller
        await play_duel(first_controller)
        assert session.open_game(DailyRequest()) is first_controller
        second_controller = session.open_game(DailyRequest(is_practice=True))
        await play_duel(second_controller, 1)
        assert second_controller.is_practice
        assert session.open_game(DailyRequest(is_practice=True)) is second_controller


def test_open_text_game_saves_only_preset_games_and_past_day_is_practice(history_path):
    day = date(2026, 1, 1)
    with closing(UserSession(history_path)) as session:
        for request in (Mode.DUEL, EASY_RULES, Record(DUEL_7)):
            controller = session.open_text_game(request)
            controller.play_to_end(lambda view: view.legal[0])
            assert (controller.is_practice, controller.game.is_finished) == (True, True)
        assert not history_path.exists()
        controller = session.open_text_game(DailyRequest(day))
        assert (controller.is_practice, controller.game.day) == (True, day)
        assert session.history.get_current_game(Mode.DUEL) == controller.game


@pytest.mark.parametrize(
    ("now", "expected_countdown"), [("21:29:30", "2 h 31 min"), ("23:59:59", "1 min")]
)
def test_next_deal_countdown_rounds_up_to_minutes(set_today, monkeypatch, now, expected_countdown):
    class FakeDatetime(datetime):
        now = staticmethod(lambda: datetime.fromisoformat(f"2026-02-10 {now}"))

    set_today("2026-02-10")
    monkeypatch.setattr(progress, "datetime", FakeDatetime)
    assert progress.format_next_deal_countdown() == f"Next deal in {expected_countdown}"


async def test_branch_of_daily_game_keeps_its_day(start_session, set_today):
    set_today("2026-03-01")
    controller = start_session(DailyRequest()).controller
    await play_duel(controller)
    branch = Replay.from_stored_game(controller.game).branch_at_trick(3)
    assert (branch.day, branch.is_practice) == (date(2026, 3, 1), True)


@pytest.mark.parametrize("future_day", ["2026-03-04", "2031-01-01"])
async def test_daily_streak_ignores_game_dated_in_future(start_session, set_today, future_day):
    for day in (future_day, "2026-03-01", "2026-03-02"):
        set_today(day)
        session = start_session(DailyRequest())
        await play_duel(session.controller)
    for day, expected_streak in {"2026-03-02": 2, "2026-03-03": 2, "2026-03-09": 0}.items():
        set_today(day)
        assert session.progress.get_daily_streak() == expected_streak


async def test_challenge_resumes_until_it_is_finished(start_session):
    challenge = create_challenge_game(encode_challenge(DUEL_7, 2))
    await play_duel(start_session(challenge).controller, 2)
    for other_code in (
        encode_challenge(DUEL_7, 4),
        encode_challenge(Deal.shuffled(EASY_RULES, 7), 2),
    ):
        assert start_session(create_challenge_game(other_code)).controller.game.record.tricks == 0
    session = start_session(challenge)
    assert session.controller.game.record.tricks == 2
    assert not session.get_mode_to_abandon(challenge)
    await play_duel(session.controller)
    assert len(get_results(session)) == 1
    assert session.open_game(challenge).game.record.tricks == 0


def test_puzzle_first_attempt_flag_is_fixed_by_first_solution(start_session, history_path):
    session = start_session()
    with lock_database(history_path):
        for number, attempt_count in ((1, 1), (2, 2), (3, 1), (1, 1)):
            for _ in range(attempt_count):
                session.write_queue.record_puzzle_attempt(number)
            if number != 3:
                session.write_queue.record_puzzle_solved(number)
    session.close()
    later_session = start_session()
    later_session.write_queue.record_puzzle_attempt(3)
    later_session.write_queue.record_puzzle_solved(3)
    assert later_session.history.get_solved_puzzles() == {1, 2, 3}
    assert later_session.history.get_first_attempt_puzzles() == {1}


@pytest.mark.parametrize(
    ("earlier_action", "is_first_attempt"), [("open", True), ("hint", False), ("move", False)]
)
async def test_hint_or_earlier_move_prevents_first_attempt_solution(
    start_session, earlier_action, is_first_attempt
):
    earlier_controller = start_session(PuzzleRequest(4)).controller
    await wait_for_turn(earlier_controller)
    if earlier_action == "hint":
        earlier_controller.record_hint()
    if earlier_action == "move":
        await play_duel(earlier_controller, 1)
    session = start_session(PuzzleRequest(4))
    await solve_puzzle(session.controller)
    assert session.history.get_solved_puzzles() == {4}
    assert (4 in session.history.get_first_attempt_puzzles()) == is_first_attempt


def test_get_next_puzzle_number_skips_solved_and_wraps_around(start_session):
    session = start_session()
    session.write_queue.record_puzzle_solved(4)
    next_numbers = [
        session.progress.get_next_puzzle_number(after_number)
        for after_number in (0, 1, 38, 41, 9999)
    ]
    assert next_numbers == [1, 5, 41, 42, 1]
