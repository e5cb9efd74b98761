"""Habit detection, using players that follow `master` except for one injected habit.

Each `inject_*` function returns the card to play instead of `master_card`, or None to keep it.
"""

import pytest

from peace_tui.engine import Deal, Game, Rules, Side
from peace_tui.engine.cards import ACE
from peace_tui.engine.habits import (
    Habit,
    HabitCost,
    SkillScore,
    classify_mistake,
    find_costliest_habit,
)
from peace_tui.engine.record import Record
from peace_tui.engine.review import analyze_game
from tests.support.endgames import make_face_up_view
from tests.support.games import parse_cards

SEEDS = range(1, 7)


def get_answers(view, winner):
    """Return the answers with which `winner` takes the trick, lowest first. None selects ties."""
    return [card for card in view.legal if view.led and view.winner_with(card) is winner]


def inject_leads_high(view, master_card):
    return None if view.led or view.limbo else view.legal[-1]


def inject_leads_low(view, master_card):
    return None if view.led or view.limbo else view.legal[0]


def inject_leads_low_in_war(view, master_card):
    return view.legal[0] if view.limbo and not view.led else None


def inject_overpays(view, master_card):
    winning_cards = get_answers(view, Side.PLAYER)
    return winning_cards[-1] if master_card in winning_cards else None


def inject_spends_high_cards(view, master_card):
    winning_cards = get_answers(view, Side.PLAYER)
    return (
        winning_cards[0]
        if winning_cards and master_card in get_answers(view, Side.DEALER)
        else None
    )


def inject_gives_up_tricks(view, master_card):
    losing_cards = get_answers(view, Side.DEALER)
    return (
        losing_cards[0] if losing_cards and master_card in get_answers(view, Side.PLAYER) else None
    )


def inject_throws_high(view, master_card):
    losing_cards = get_answers(view, Side.DEALER)
    return losing_cards[-1] if master_card in losing_cards else None


def inject_wars_without_ace(view, master_card):
    tying_cards = get_answers(view, None)
    return tying_cards[0] if tying_cards and view.legal[-1].rank != ACE else None


def inject_shuns_war(view, master_card):
    non_tying_cards = get_answers(view, Side.PLAYER) or get_answers(view, Side.DEALER)
    return (
        non_tying_cards[0] if non_tying_cards and master_card in get_answers(view, None) else None
    )


def compute_skill_score(inject_habit, seed):
    game = Game(Deal.shuffled(Rules(mode="duel", level="bold"), seed))
    while game.turn:
        if game.turn is Side.DEALER:
            game.move(game.suggest())
        else:
            master_card = game.suggest("master")
            game.move(inject_habit(game.view(Side.PLAYER), master_card) or master_card)
    return analyze_game(Record.from_game(game), Side.PLAYER).skill_score


@pytest.mark.parametrize(
    "inject_habit",
    [
        inject_leads_high,
        inject_leads_low,
        inject_leads_low_in_war,
        inject_overpays,
        inject_spends_high_cards,
        inject_gives_up_tricks,
        inject_throws_high,
        inject_wars_without_ace,
        inject_shuns_war,
    ],
)
def test_find_costliest_habit_detects_injected_habit(inject_habit):
    habit_cost = find_costliest_habit([compute_skill_score(inject_habit, seed) for seed in SEEDS])
    assert habit_cost.habit is Habit[inject_habit.__name__.removeprefix("inject_").upper()]


def test_find_costliest_habit_for_master_returns_none():
    scores = [compute_skill_score(lambda view, master_card: master_card, seed) for seed in SEEDS]
    assert find_costliest_habit(scores) is None


@pytest.mark.parametrize(
    ("hand", "ace", "habit"),
    [
        ("2C 9C KC", "high", Habit.WARS_WITHOUT_ACE),
        ("2C 9C AC", "high", Habit.WARS_TOO_READILY),
        ("2C 9C KC", "low", Habit.WARS_TOO_READILY),
    ],
)
def test_classify_mistake_reports_missing_ace_only_when_aces_are_high_and_none_is_held(
    hand, ace, habit
):
    view = make_face_up_view(hand, "3D 4D", led="9D", ace=ace)
    assert classify_mistake(view, *parse_cards("9C 2C")) is habit


def test_find_costliest_habit_ranks_by_total_cost_not_frequency():
    first_score = SkillScore(9, [HabitCost(Habit.OVERPAYS, 5, 4), HabitCost(Habit.SHUNS_WAR, 1, 3)])
    second_score = SkillScore(2, [HabitCost(Habit.SHUNS_WAR, 1, 1.5)])
    habit_cost = find_costliest_habit([first_score, second_score], min_game_count=1)
    assert habit_cost == HabitCost(Habit.SHUNS_WAR, 2, 4.5)


@pytest.mark.parametrize(("occurrence_count", "cards_lost"), [(1, 3), (2, 1.5)])
def test_find_costliest_habit_ignores_single_or_cheap_occurrences(occurrence_count, cards_lost):
    score = SkillScore(cards_lost, [HabitCost(Habit.SHUNS_WAR, occurrence_count, cards_lost)])
    assert find_costliest_habit([score], min_game_count=1) is None


def test_find_costliest_habit_requires_occurrences_in_three_games():
    war_score = SkillScore(20, [HabitCost(Habit.SHUNS_WAR, 3, 20)])
    overpay_score = SkillScore(1, [HabitCost(Habit.OVERPAYS, 1, 1)])
    scores = [war_score, war_score, overpay_score, overpay_score]
    assert find_costliest_habit(scores) is None
    assert find_costliest_habit([*scores, overpay_score]) == HabitCost(Habit.OVERPAYS, 3, 3)
