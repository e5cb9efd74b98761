"""Exact win probabilities for Peace, computed by counting permutations of the unseen cards.

Swapping the two cards of a decided trick gives an equally likely permutation, so each side wins a
decided trick with probability 1/2. What remains is the distribution of the number of tied tricks,
which depends only on the unseen ranks.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import comb, factorial, perm

from peace_tui.engine.sides import Pair


@cache
def compute_odds_without_ties(margin: int, trick_count: int) -> Pair[float]:
    """Return each side's win probability when suits break ties, with `trick_count` tricks left.

    This is equivalent to every card having a distinct rank.
    """
    return compute_odds(margin, 0, [1] * (2 * trick_count), should_carry=False)


def compute_odds(
    margin: int, limbo_count: int, rank_counts: Iterable[int], should_carry: bool
) -> Pair[float]:
    """Return each side's win probability.

    `margin` is the player's score minus the dealer's, and `rank_counts` has the number of unseen
    cards of each rank. If `should_carry`, the cards of a tied trick go to the next trick's winner.
    """
    rank_counts = list(rank_counts)
    trick_count = sum(rank_counts) // 2
    win_count = loss_count = 0
    for tie_count, pairing_count in enumerate(_count_pairings_by_ties(rank_counts)):
        # The ways to assign a pairing's tricks to fixed tied and decided positions, and each tied
        # trick's two cards to the two sides.
        order_count = (
            pairing_count * factorial(trick_count - tie_count) * factorial(tie_count) * 2**tie_count
        )
        for trick_margin, outcome_count in _count_margins(
            trick_count, tie_count, should_carry
        ).items():
            gain = trick_margin + limbo_count  # The first decided trick's winner also takes limbo.
            final_margins = [margin] if tie_count == trick_count else [margin + gain, margin - gain]
            for final_margin in final_margins:
                if final_margin > 0:
                    win_count += order_count * outcome_count
                elif final_margin < 0:
                    loss_count += order_count * outcome_count
    permutation_count = factorial(2 * trick_count)
    win_probability = win_count / permutation_count
    if win_count + loss_count == permutation_count:
        # A tied game is impossible, so the probabilities must sum to exactly 1.
        return Pair(win_probability, 1 - win_probability)
    return Pair(win_probability, loss_count / permutation_count)


def _count_pairings_by_ties(rank_counts: list[int]) -> list[int]:
    """Return the number of ways to pair all cards, indexed by the number of equal-rank pairs."""
    trick_count = sum(rank_counts) // 2
    selection_counts = [1]  # Item n is the number of ways to select n disjoint equal-rank pairs.
    for card_count in rank_counts:
        previous_counts = selection_counts
        selection_counts = previous_counts + [0] * (card_count // 2)
        for pair_count in range(1, card_count // 2 + 1):
            for selected_count, count in enumerate(previous_counts):
                selection_counts[selected_count + pair_count] += (
                    count * comb(card_count, 2 * pair_count) * _count_pairings(pair_count)
                )
    # Pair the remaining cards arbitrarily, and correct for their ties by inclusion-exclusion.
    overcounts = [
        count * _count_pairings(trick_count - selected_count)
        for selected_count, count in enumerate(selection_counts)
    ]
    exact_counts = []
    for tie_count in range(len(selection_counts)):
        exact_count = 0
        for extra_count, count in enumerate(overcounts[tie_count:]):
            exact_count += (-1) ** extra_count * comb(tie_count + extra_count, tie_count) * count
        exact_counts.append(exact_count)
    return exact_counts


def _count_pairings(pair_count: int) -> int:
    """Return the number of ways to split `2 * pair_count` cards into unordered pairs."""
    return perm(2 * pair_count, pair_count) >> pair_count


@cache
def _count_margins(trick_count: int, tie_count: int, should_carry: bool) -> Counter[int]:
    """Count the outcomes of `trick_count` tricks, of which `tie_count` are tied.

    The key is the margin over those tricks of the side that wins the first decided trick.
    """
    # Each 2 below is the number of cards in one trick.
    if tie_count == trick_count:
        return Counter({0: 1})
    margin_counts = Counter[int]()
    if tie_count:  # The first trick is a tie.
        carried_count = 2 if should_carry else 0
        for margin, outcome_count in _count_margins(
            trick_count - 1, tie_count - 1, should_carry
        ).items():
            margin_counts[margin + carried_count] += outcome_count
    for margin, outcome_count in _count_margins(trick_count - 1, tie_count, should_carry).items():
        margin_counts[2 + margin] += outcome_count
        if tie_count < trick_count - 1:  # The other side can win the next decided trick.
            margin_counts[2 - margin] += outcome_count
    return margin_counts
