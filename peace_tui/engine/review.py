"""Post-game analysis: one seat's mistakes, and the turning point of the game."""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

from peace_tui.engine.dealers.advice import Mistake, find_mistake
from peace_tui.engine.events import (
    CARDS_PER_TRICK,
    NON_TERMINATION_REASONS,
    RESIGNATION_REASONS,
    Trick,
)
from peace_tui.engine.game import Game
from peace_tui.engine.games import get_features
from peace_tui.engine.habits import HabitCost, SkillScore, sum_habit_costs
from peace_tui.engine.record import Record
from peace_tui.engine.sides import Side
from peace_tui.engine.timeline import Timeline

MAX_ESTIMATED_MISTAKES = 3


class DecisiveWar(NamedTuple):
    """Turning point: the game's winner won the largest pot."""

    trick: Trick
    """The trick that won the pot."""


class LastingLead(NamedTuple):
    """Turning point: the game's winner took the lead and never lost it."""

    trick: Trick
    """The trick after which the winner was always ahead."""
    max_deficit: int
    """The largest number of cards by which the winner had trailed."""


class Equalizer(NamedTuple):
    """Turning point of a tied game: the score became equal and stayed equal."""

    trick: Trick
    """The trick after which the score stayed equal."""


TurningPoint = Mistake | DecisiveWar | LastingLead | Equalizer


class GameAnalysis(NamedTuple):
    """The mistakes that one seat made in one game."""

    mistakes: list[Mistake]
    """Every card played that lowered the final margin, in the order played."""

    @property
    def notable_mistakes(self) -> list[Mistake]:
        """All solver-proven mistakes and the costliest significant estimated ones, in order."""
        significant_mistakes = [mistake for mistake in self.mistakes if mistake.is_significant]
        estimated_mistakes = [mistake for mistake in significant_mistakes if not mistake.is_exact]
        estimated_mistakes.sort(key=lambda mistake: -mistake.rounded_loss)
        return [
            mistake
            for mistake in significant_mistakes
            if mistake not in estimated_mistakes[MAX_ESTIMATED_MISTAKES:]
        ]

    @property
    def skill_score(self) -> SkillScore:
        cards_lost = fsum(mistake.loss for mistake in self.mistakes)
        habit_costs = [
            HabitCost(mistake.habit, occurrence_count=1, cards_lost=mistake.loss)
            for mistake in self.mistakes
            if mistake.rounded_loss
        ]
        return SkillScore(round(cards_lost, 1), sum_habit_costs(habit_costs))


def analyze_game(record: Record, seat: Side, start_play_index: int = 0) -> GameAnalysis:
    """Find the mistakes of `seat` in `record`. There are none unless its mode `has_coach`.

    Plays before `start_play_index` are skipped, such as those that set up a puzzle.
    """
    mistakes: list[Mistake] = []
    if not get_features(record.deal.rules.mode).has_coach:
        return GameAnalysis(mistakes)
    game = Game(record.deal)
    for play_index, card in enumerate(record.plays):
        if play_index >= start_play_index and game.turn is seat:
            mistake = find_mistake(game.view(seat), card)
            if mistake:
                mistakes.append(mistake)
        game.move(card)
    return GameAnalysis(mistakes)


def find_turning_point(timeline: Timeline, mistakes: Sequence[Mistake] = ()) -> TurningPoint | None:
    """Return the event that decided the game. `mistakes` are those of the timeline's seat.

    Returns None if the game is unfinished, non-terminating, resigned or forfeited, or if the
    turning point precedes `timeline`.
    """
    end = timeline.end
    if not end or end.reason in NON_TERMINATION_REASONS | RESIGNATION_REASONS:
        return None
    if end.winner is not timeline.initial_view.seat:
        # The better card must reach a tie (margin 0) in a lost game, or a win in a tied game.
        min_better_margin = 0 if end.winner else 1
        for mistake in reversed(mistakes):
            if mistake.has_changed_result and mistake.margin >= min_better_margin:
                return mistake
    if end.winner:
        return _find_decisive_war(timeline, end.winner) or _find_lasting_lead(timeline, end.winner)
    return _find_equalizer(timeline)


def _find_equalizer(timeline: Timeline) -> Equalizer | None:
    trick_number = timeline.last_trick_number
    while (
        trick_number > timeline.first_trick_number
        and timeline.get_player_margin(trick_number - 1) == 0
    ):
        trick_number -= 1
    if trick_number == timeline.first_trick_number or timeline.get_player_margin(trick_number) != 0:
        return None
    trick = timeline.get_view_after(trick_number).trick
    if trick and trick.winner:
        return Equalizer(trick)
    return None


def _find_decisive_war(timeline: Timeline, winner: Side) -> DecisiveWar | None:
    """Return the largest war if `winner` won it.

    In a game with win piles, losing that pot must also have been enough to reverse the result.
    """
    if timeline.first_trick_number > 0:
        return None  # A larger pot may precede the timeline.
    war_winning_tricks = []
    for trick_number in timeline.war_trick_numbers:
        trick = timeline.get_view_after(trick_number + 1).trick
        if trick and trick.winner and trick.pot > CARDS_PER_TRICK:
            war_winning_tricks.append(trick)
    largest_trick = max(
        war_winning_tricks, key=lambda trick: (trick.pot, trick.winner is winner), default=None
    )
    if not largest_trick or largest_trick.winner is not winner:
        return None
    final_margin = abs(timeline.get_player_margin(timeline.last_trick_number))
    # Giving the pot to the other side changes the margin by twice its size.
    if timeline.initial_view.features.has_win_piles and 2 * largest_trick.pot <= final_margin:
        return None
    return DecisiveWar(largest_trick)


def _find_lasting_lead(timeline: Timeline, winner: Side) -> LastingLead | None:
    margin_sign = 1 if winner is Side.PLAYER else -1
    trick_number = timeline.last_trick_number
    while (
        trick_number >= timeline.first_trick_number
        and margin_sign * timeline.get_player_margin(trick_number) > 0
    ):
        trick_number -= 1
    trick = timeline.get_view_after(trick_number + 1).trick
    if (
        timeline.first_trick_number <= trick_number < timeline.last_trick_number
        and trick
        and trick.winner is winner
    ):
        return LastingLead(trick, timeline.recap.max_winner_deficit)
    return None
