"""Peace's odds when equal ranks tie, checked against exhaustive enumeration."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

from peace_tui.engine import Deal, Game, Pair, Rules

parametrize_ties = pytest.mark.parametrize("ties", ["void", "carry"])


@cache
def enumerate_odds(ranks, margin, limbo_count, should_carry):
    """Return the win and loss probabilities by recursing over every possible next trick."""
    if not ranks:
        return Fraction(margin > 0), Fraction(margin < 0)
    win_probability = loss_probability = 0
    rank_counts = Counter(ranks)
    for player_rank, dealer_rank in product(rank_counts, rank_counts):
        way_count = rank_counts[player_rank] * (
            rank_counts[dealer_rank] - (player_rank == dealer_rank)
        )
        if way_count:
            remaining_counts = sorted((rank_counts - Counter([player_rank, dealer_rank])).values())
            remaining_ranks = tuple(
                rank for rank, count in enumerate(remaining_counts) for _ in range(count)
            )
            if player_rank == dealer_rank:
                next_odds = enumerate_odds(
                    remaining_ranks, margin, limbo_count + 2 if should_carry else 0, should_carry
                )
            else:
                margin_change = limbo_count + 2 if player_rank > dealer_rank else -limbo_count - 2
                next_odds = enumerate_odds(remaining_ranks, margin + margin_change, 0, should_carry)
            win_probability += way_count * next_odds[0]
            loss_probability += way_count * next_odds[1]
    total_way_count = len(ranks) * (len(ranks) - 1)
    return win_probability / total_way_count, loss_probability / total_way_count


@parametrize_ties
def test_odds_match_enumeration_in_last_six_tricks(ties):
    for seed in range(20):
        game = Game(Deal.shuffled(Rules(ties=ties), seed))
        while not game.end:
            trick = game.play()
            if trick.number >= 20:
                ranks = tuple(sorted(card.rank for deck in game.decks for card in deck))
                margin = trick.score.player - trick.score.dealer
                win_probability, loss_probability = enumerate_odds(
                    ranks, margin, trick.limbo, ties == "carry"
                )
                assert trick.odds == pytest.approx((win_probability, loss_probability), abs=1e-15)
                assert (1 - trick.odds.player - trick.odds.dealer == 0) == (
                    win_probability + loss_probability == 1
                )


@pytest.mark.parametrize(
    ("ties", "expected"), [("suit", 0.15498), ("void", 0.083), ("carry", 0.139)]
)
def test_initial_tie_probability_matches_known_value(ties, expected):
    win_probability, loss_probability = Game(Deal.shuffled(Rules(ties=ties), 7)).view(None).odds
    assert win_probability == loss_probability
    assert 1 - win_probability - loss_probability == pytest.approx(expected, abs=0.001)


@parametrize_ties
def test_odds_do_not_depend_on_order_of_unseen_cards(ties):
    """After one trick, games with the same trick winner, or a tie, must have equal odds."""
    odds_by_winner = {}
    for seed in range(60):
        trick = Game(Deal.shuffled(Rules(ties=ties), seed)).play()
        assert odds_by_winner.setdefault(trick.winner, trick.odds) == trick.odds
    assert len(set(odds_by_winner.values())) == 3


@parametrize_ties
def test_odds_are_none_for_possibly_non_uniform_deal(ties):
    rules = Rules(ties=ties)
    hands = Deal.shuffled(rules, 7).hands
    riffled_deal = Deal.shuffled(Rules(ties=ties, riffles=7), 7)
    short_deal = Deal(rules, Pair(hands.player[:5], hands.dealer[:5]), 7)
    for deal in (riffled_deal, short_deal, Deal(rules, hands), Deal(rules, hands, 8)):
        game = Game(deal)
        assert game.view(None).odds is game.play().odds is None
