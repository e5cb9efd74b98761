"""Classification of Duel mistakes into habits, and the total cost of each habit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from peace_tui.engine.cards import ACE, Card
from peace_tui.engine.rules import Ace
from peace_tui.engine.views import View

# The threshold for a habit's total `cards_lost`. A smaller total may be only estimation noise.
MIN_HABIT_COST = 2
MIN_HABIT_OCCURRENCES = 2
MIN_HABIT_GAME_COUNT = 3


class Habit(StrEnum):
    """A category of mistake. The values are stored in the history, so they must not change."""

    LEADS_HIGH = "leads-high"
    LEADS_LOW = "leads-low"
    LEADS_LOW_IN_WAR = "leads-low-in-war"
    OVERPAYS = "overpays"
    SPENDS_HIGH_CARDS = "spends-high-cards"
    GIVES_UP_TRICKS = "gives-up-tricks"
    THROWS_HIGH = "throws-high"
    WARS_WITHOUT_ACE = "wars-without-ace"
    WARS_TOO_READILY = "wars-too-readily"
    SHUNS_WAR = "shuns-war"


class HabitCost(NamedTuple):
    """The frequency and total cost of one habit. The field order is stored in the history."""

    habit: Habit
    occurrence_count: int
    cards_lost: float


class SkillScore(NamedTuple):
    """The final margin that a player's mistakes lost in one game, in total and by habit."""

    cards_lost: float
    habit_costs: list[HabitCost]


def classify_mistake(view: View, played_card: Card, better_card: Card) -> Habit:
    """Return the habit shown by playing `played_card` instead of `better_card`.

    The two cards must differ in rank.
    """
    get_rank = view.rules.get_rank
    if view.led:
        return _classify_answer_mistake(view, played_card, better_card)
    if get_rank(played_card) > get_rank(better_card):
        return Habit.LEADS_HIGH
    return Habit.LEADS_LOW_IN_WAR if view.limbo else Habit.LEADS_LOW


def _classify_answer_mistake(view: View, played_card: Card, better_card: Card) -> Habit:
    winner = view.winner_with(played_card)
    if winner is None:
        has_ace = any(card.rank == ACE for card in view.hand if card != played_card)
        if has_ace or view.rules.ace is Ace.LOW:
            return Habit.WARS_TOO_READILY
        return Habit.WARS_WITHOUT_ACE
    if view.winner_with(better_card) is None:
        return Habit.SHUNS_WAR
    if winner is view.seat:
        lowest_winning_card = next(card for card in view.legal if view.winner_with(card) is winner)
        return (
            Habit.SPENDS_HIGH_CARDS
            if played_card.rank == lowest_winning_card.rank
            else Habit.OVERPAYS
        )
    if view.winner_with(better_card) is view.seat:
        return Habit.GIVES_UP_TRICKS
    return Habit.THROWS_HIGH


def sum_habit_costs(habit_costs: Iterable[HabitCost]) -> list[HabitCost]:
    """Merge `habit_costs` into one total for each habit."""
    occurrence_counts: Counter[Habit] = Counter()
    cards_lost: dict[Habit, float] = {}
    for cost in habit_costs:
        occurrence_counts[cost.habit] += cost.occurrence_count
        cards_lost[cost.habit] = cards_lost.get(cost.habit, 0) + cost.cards_lost
    return [
        HabitCost(habit, occurrence_counts[habit], round(cards_lost[habit], 2))
        for habit in occurrence_counts
    ]


def find_costliest_habit(
    skill_scores: Sequence[SkillScore], min_game_count: int = MIN_HABIT_GAME_COUNT
) -> HabitCost | None:
    """Return the habit with the highest total cost across `skill_scores`, which has one per game.

    A habit qualifies if it occurs in at least `min_game_count` games, and reaches both
    `MIN_HABIT_OCCURRENCES` and `MIN_HABIT_COST`. Returns None if none does.
    """
    habit_costs = [*score.habit_costs for score in skill_scores]
    game_counts = Counter(cost.habit for cost in habit_costs)
    significant_costs = [
        cost
        for cost in sum_habit_costs(habit_costs)
        if game_counts[cost.habit] >= min_game_count
        and cost.occurrence_count >= MIN_HABIT_OCCURRENCES
        and cost.cards_lost >= MIN_HABIT_COST
    ]
    return max(significant_costs, key=lambda cost: cost.cards_lost, default=None)
