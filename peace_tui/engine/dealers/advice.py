"""Hints and move evaluation, using only the information in the player's `View`."""

from itertools import combinations
from math import comb
from typing import NamedTuple

from peace_tui.engine.cards import Card
from peace_tui.engine.dealers.explanations import Explanation, explain_card
from peace_tui.engine.dealers.master import rate_cards
from peace_tui.engine.dealers.network import get_best_rated_card
from peace_tui.engine.dealers.solver import get_solvable_endgame, solve_margins
from peace_tui.engine.habits import Habit, classify_mistake
from peace_tui.engine.views import View, build_position, get_unseen_cards

# The threshold for `Mistake.loss`, in cards. A smaller loss is within estimation noise: see
# docs/performance.md.
MIN_SIGNIFICANT_LOSS = 2
# Solving this many opposing hands takes about as long as the rest of a game's analysis.
_MAX_HANDS_TO_SOLVE = 150


class Hint(NamedTuple):
    """The recommended card. `is_exact` is True if the solver proved it optimal."""

    card: Card
    is_exact: bool
    margin: int
    """The final margin after `card`: under optimal play if `is_exact`, otherwise an estimate."""
    explanation: Explanation | None


class Mistake(NamedTuple):
    """A played card that was worse than the hint."""

    trick_number: int
    played_card: Card
    better_card: Card
    loss: float
    """The final margin lost, in cards."""
    is_exact: bool
    margin: int
    """The final margin after `better_card`, as in `Hint.margin`."""
    explanation: Explanation | None
    habit: Habit

    @property
    def rounded_loss(self) -> int:
        """The loss, rounded to a whole number of cards."""
        return round(self.loss)

    @property
    def is_significant(self) -> bool:
        """Whether the loss is large enough to mark. An exact loss is even, so it always is."""
        return self.loss >= MIN_SIGNIFICANT_LOSS

    @property
    def has_changed_result(self) -> bool:
        """Whether the mistake provably turned a win into a tie or loss, or a tie into a loss."""
        return self.is_exact and self.margin >= 0 >= self.margin - self.rounded_loss


def compute_hint(view: View) -> Hint:
    """Return the recommended card. It must be the turn of `view.seat`."""
    card, is_exact, margins = _evaluate_cards(view)
    return Hint(card, is_exact, round(margins[card]), explain_card(view, card))


def find_mistake(view: View, played_card: Card) -> Mistake | None:
    """Compare `played_card` with the hint. Return None if it loses no margin."""
    if len({card.rank for card in view.legal}) == 1:
        return None
    better_card, is_exact, margins = _evaluate_cards(view)
    loss = margins[better_card] - margins[played_card]
    if loss <= 0 or played_card.rank == better_card.rank:
        return None
    return Mistake(
        trick_number=view.tricks + 1,
        played_card=played_card,
        better_card=better_card,
        loss=loss,
        is_exact=is_exact,
        margin=round(margins[better_card]),
        explanation=explain_card(view, better_card, played_card=played_card),
        habit=classify_mistake(view, played_card, better_card),
    )


def _evaluate_cards(view: View) -> tuple[Card, bool, dict[Card, float]]:
    """Return the best card, whether the result is exact, and each legal card's final margin."""
    position = get_solvable_endgame(view)
    if position:
        exact_margins = solve_margins(position)
        best_card = max(exact_margins, key=exact_margins.__getitem__)
        return best_card, True, dict(exact_margins)
    ratings = rate_cards(view)
    undominated_ratings = {card: ratings[card] for card in _get_undominated_cards(view)}
    best_card = get_best_rated_card(undominated_ratings)
    if view.led:
        # Prefer the lowest card with the same trick outcome. A higher one differs only by noise.
        trick_winner = view.winner_with(best_card)
        best_card = next(card for card in view.legal if view.winner_with(card) is trick_winner)
    return best_card, False, {card: rating.margin for card, rating in ratings.items()}


def _get_undominated_cards(view: View) -> tuple[Card, ...]:
    """Return the legal cards that no other card dominates.

    A card dominates another if it is at least as good against every possible opposing hand, and
    better against one. This is computed only in the last tricks, when few hands are possible.
    """
    assert view.seat
    unseen_cards = get_unseen_cards(view)
    opponent_hand_size = len(view.hands.of(view.seat.other))
    if any(view.decks) or comb(len(unseen_cards), opponent_hand_size) > _MAX_HANDS_TO_SOLVE:
        return view.legal
    margins_per_hand = [
        solve_margins(build_position(view, hand))
        for hand in combinations(unseen_cards, opponent_hand_size)
    ]

    def is_dominant_over(candidate: Card, other_card: Card) -> bool:
        gains = [margins[candidate] - margins[other_card] for margins in margins_per_hand]
        return min(gains) >= 0 and max(gains) > 0

    def is_dominated(card: Card) -> bool:
        return any(is_dominant_over(candidate, card) for candidate in view.legal)

    return tuple(card for card in view.legal if not is_dominated(card))
