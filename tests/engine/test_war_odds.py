"""War's odds. `make bench ARGS=odds` uses enough games to check calibration within 3 points."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Card, Deal, Game, Pair, Rules, Side
from peace_tui.engine.games.war import War
from peace_tui.engine.games.war_odds import WEIGHTS, CardTracker
from tests.support.games import WAR_7, collect_events, parse_cards
from tests.support.odds import evaluate_odds
from tests.tools import fit_odds

WAR_RULES = Rules(mode="war")
DEFAULT_WEIGHTS = WEIGHTS[WAR_RULES.down, WAR_RULES.short]


def collect_odds(rules, hands, max_tricks):
    """Return the odds after each trick, treating `hands` as uniformly shuffled."""
    position = War(rules, hands, None)
    odds = []
    position.card_tracker = CardTracker(rules, DEFAULT_WEIGHTS)
    while len(odds) < max_tricks:
        odds.append(position.play().odds)
        if position.end:
            break
    return odds


def test_odds_are_calibrated_and_beat_card_share_baseline():
    all_metrics, tied_metrics = evaluate_odds(WAR_RULES, range(1, 601))
    assert all_metrics.brier_ratio <= 0.9
    assert all_metrics.max_calibration_error < 7
    assert tied_metrics.max_calibration_error < 7


def test_refitting_approximates_stored_weights():
    weights = fit_odds.fit_weights((3, "lose"), fit_odds.SEEDS[:300])
    assert weights == pytest.approx(DEFAULT_WEIGHTS, abs=0.08)


def test_odds_for_seed_7_match_known_values():
    expected_by_trick = {3: 0.5275, 7: 0.542118, 8: 0.349875, 12: 0.390697, 24: 0.608122, 50: 0.982}
    tricks = collect_events(WAR_7)
    for trick_number, expected in expected_by_trick.items():
        assert tricks[trick_number - 1].odds.player == pytest.approx(expected, abs=1e-6)


def test_odds_start_even_and_are_certain_only_at_game_end():
    game = Game(Deal.shuffled(WAR_RULES, 7))
    assert game.view(None).odds == (0.5, 0.5)
    while (trick := game.play()) and not game.end:
        assert 0 < trick.odds.player < 1
        assert sum(trick.odds) == pytest.approx(1)
    assert trick.odds == (1, 0)


@pytest.mark.parametrize(
    "rule_overrides", [{"pickup": "shuffled"}, {"down": 4}, {"short": "draw"}, {"riffles": 7}]
)
def test_odds_are_none_for_unvalidated_rules(rule_overrides):
    assert Game(Deal.shuffled(replace(WAR_RULES, **rule_overrides), 7)).play().odds is None


@pytest.mark.parametrize("seed", [None, 8])
def test_odds_are_none_when_hands_do_not_match_seed(seed):
    assert Game(Deal(WAR_RULES, Deal.shuffled(WAR_RULES, 7).hands, seed)).play().odds is None


@given(st.integers(0, 10**6), st.integers(1, 14), st.randoms(use_true_random=False))
def test_odds_are_independent_of_unseen_cards(seed, trick_count, rng):
    hands = Deal.shuffled(WAR_RULES, seed).hands
    game = Game(Deal(WAR_RULES, hands))
    seen_cards = set()
    while game.tricks < trick_count and not game.end:
        trick = game.play()
        seen_cards.update(trick.cards, *trick.turned_up)
    unseen_cards = [card for hand in hands for card in hand if card not in seen_cards]
    rng.shuffle(unseen_cards)
    permuted_hands = Pair(
        *(
            tuple(card if card in seen_cards else unseen_cards.pop() for card in hand)
            for hand in hands
        )
    )
    assert collect_odds(WAR_RULES, permuted_hands, trick_count) == collect_odds(
        WAR_RULES, hands, trick_count
    )


@given(st.integers(0, 10**6))
def test_odds_depend_on_card_holders_but_not_on_history(seed):
    deal = Deal.shuffled(WAR_RULES, seed)
    game = Game(deal)
    holders = {}
    while (trick := game.play()) and not game.end and game.tricks < 80:
        in_limbo = [card for card, holder in holders.items() if holder is None]
        revealed_cards = [*trick.cards, *trick.turned_up.player, *trick.turned_up.dealer, *in_limbo]
        holders |= dict.fromkeys(revealed_cards, trick.winner)
        card_tracker = CardTracker(WAR_RULES, DEFAULT_WEIGHTS)
        for side in [*Side, None]:
            held_cards = {card for card, holder in holders.items() if holder is side}
            card_tracker.record_cards(
                Pair(*(sorted(held_cards & set(hand)) for hand in deal.hands)), side
            )
        face_up_count = list(holders.values()).count(None)
        face_down_pile = [None] * ((trick.limbo - face_up_count) // 2)
        face_down = Pair(face_down_pile, face_down_pile)
        assert card_tracker.estimate_odds(trick.decks, face_down) == trick.odds


def test_compute_inputs_ignores_limbo_ace_and_discounts_possibly_face_down_aces():
    card_tracker = CardTracker(WAR_RULES, DEFAULT_WEIGHTS)
    card_tracker.record_cards(Pair(parse_cards("AC AD AH"), parse_cards("2C 2D 2H")), Side.PLAYER)
    card_tracker.record_cards(Pair(parse_cards("AC"), parse_cards("AS")), None)
    inputs = card_tracker.compute_inputs(deck_sizes=Pair(9, 35), face_down_counts=Pair(3, 3))
    # The player holds 2 of the 4 aces, and 9 of the player's 12 cards are in the deck.
    assert inputs[0] == 2 * (9 / 12) / 4
    assert card_tracker.aces == (parse_cards("AD AH"), ())


def test_odds_with_low_ace_treat_king_as_top_rank():
    hands = Deal.shuffled(WAR_RULES, 7).hands
    # Lower each rank by one. A 2 wraps around to the ace.
    lowered_hands = Pair(
        *(tuple(Card((card.rank - 3) % 13 + 2, card.suit) for card in hand) for hand in hands)
    )
    low_ace_rules = replace(WAR_RULES, ace="low")
    assert collect_odds(low_ace_rules, lowered_hands, 99) == collect_odds(WAR_RULES, hands, 99)
    assert Game(Deal.shuffled(low_ace_rules, 7)).play().odds
