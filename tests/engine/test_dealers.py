import struct
import subprocess
import sys
from dataclasses import replace
from operator import mul

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Deal, Deck, Game, Level, Pair, Rules
from peace_tui.engine.dealers import LEVEL_DESCRIPTIONS, choose_card
from peace_tui.engine.dealers.master import WEIGHT_SCALE, PackedLayer
from tests.support.endgames import iter_turns, make_face_up_view, solve_reference_margins
from tests.support.strategies import duels, seeds


def replay_game(deal, plays):
    game = Game(deal)
    for card in plays:
        game.move(card)
    return game


@st.composite
def unfinished_duels(draw):
    game = Game(draw(duels))
    for _ in range(draw(st.integers(0, 51))):
        game.move(draw(st.sampled_from(game.view(game.turn).legal)))
        if game.end:
            return replay_game(game.deal, game.plays[:-1])
    return game


@given(unfinished_duels(), seeds, st.data())
def test_permuting_hidden_cards_changes_neither_view_nor_choice(game, seed, data):
    view = game.view(game.turn)
    seen_cards = {*view.hand, *view.plays}
    hidden_cards = [card for card in Deck.fresh() if card not in seen_cards]
    unseen_cards = iter(data.draw(st.permutations(hidden_cards)))
    hands = (
        [card if card in seen_cards else next(unseen_cards) for card in hand]
        for hand in game.deal.hands
    )
    permuted_view = replay_game(replace(game.deal, hands=Pair(*hands)), game.plays).view(game.turn)
    assert permuted_view == view
    for level in Level:
        assert choose_card(level, permuted_view, seed) == choose_card(level, view, seed), level


@given(duels, seeds)
def test_every_level_plays_legal_cards_under_any_rules(deal, seed):
    game = Game(deal)
    while turn := game.turn:
        view = game.view(turn)
        card = choose_card(deal.rules.level, view, seed)
        assert card in view.legal
        game.move(card)


def choose_card_name(level, hand, led=None, limbo=0, deck_size=9, **rules):
    """Return the name of the card that `level` plays from `hand`."""
    view = make_face_up_view(hand, "", limbo=limbo, led=led, **rules)
    view = replace(view, decks=Pair(deck_size, deck_size))
    return str(choose_card(Level(level), view, seed=0))


@pytest.mark.parametrize(
    ("led", "limbo", "card"),
    [(None, 0, "3C"), (None, 8, "KC"), ("3D", 0, "9C"), ("KD", 0, "KC"), ("AD", 8, "3C")],
)
def test_steady_leads_lowest_and_answers_with_cheapest_win(led, limbo, card):
    assert choose_card_name("steady", "3C 9C 9H KC", led, limbo) == card


@pytest.mark.parametrize(
    ("led", "limbo", "card"),
    [
        (None, 0, "9C"),
        (None, 8, "KC"),
        ("3D", 0, "3C"),
        ("9D", 8, "9C"),
        ("4D", 0, "5C"),
        ("AD", 0, "3C"),
    ],
)
def test_bold_leads_median_and_declares_every_war(led, limbo, card):
    assert choose_card_name("bold", "3C 5C 9C JC KC", led, limbo) == card


@pytest.mark.parametrize(
    ("hand", "view_options", "card"),
    [
        pytest.param("3C 9C AC", {}, "9C", id="leads the median"),
        pytest.param("3C 9C AC", {"limbo": 8}, "AC", id="leads its ace into a war"),
        pytest.param("3C 9C AC", {"led": "KD"}, "3C", id="saves its ace"),
        pytest.param("3C 9C AC", {"led": "AD"}, "3C", id="starts no war with its only ace"),
        pytest.param("3C 9C AC", {"led": "KD", "limbo": 8}, "AC", id="plays its ace in a war"),
        pytest.param(
            "3C 9C AC", {"led": "KD", "deck_size": 0}, "AC", id="plays its ace when decks are empty"
        ),
        pytest.param("3C AC AH", {"led": "KD"}, "AC", id="plays a second ace"),
        pytest.param("3C 9C AC", {"led": "3D"}, "3C", id="declares war with an ace"),
        pytest.param("3C 9C KC", {"led": "3D"}, "9C", id="prefers win to war without an ace"),
        pytest.param("3C 9C KC", {"led": "KD"}, "3C", id="prefers loss to war without an ace"),
        pytest.param("3C 3H", {"led": "3D"}, "3C", id="declares war when it must"),
        pytest.param(
            "AC 9C KC", {"led": "QD", "ace": "low"}, "AC", id="saves a king when aces are low"
        ),
    ],
)
def test_wary_keeps_an_ace_for_war(hand, view_options, card):
    assert choose_card_name("wary", hand, **view_options) == card


def test_easy_plays_every_card_across_seeds():
    view = Game(Deal.shuffled(Rules(mode="duel"), 7)).view("dealer")
    assert {choose_card(Level.EASY, view, seed) for seed in range(50)} == set(view.hand)


@pytest.mark.parametrize("ace", ["high", "low"])
def test_master_plays_optimally_in_solvable_endgame(ace):
    nontrivial_turn_count = 0
    for seed in range(12):
        for game in iter_turns(Deal.shuffled(Rules(mode="duel", down=0, ace=ace), seed)):
            if not any(game.decks):
                margins = solve_reference_margins(game)
                assert margins[game.suggest("master")] == max(margins.values())
                nontrivial_turn_count += len(set(margins.values())) > 1
    assert nontrivial_turn_count > 20


@pytest.mark.parametrize(
    ("hand", "opponent_hand", "expected_cards"),
    [
        ("3C 4C 5C 10C AC", "4D 8D JD KD AD", {"4C"}),
        ("2C 7C 8C AC AH", "5D 7D QD QH AD", {"7C", "8C"}),
        ("8C QC AC", "8D AD AH", {"QC", "AC"}),
    ],
)
def test_master_finds_the_lead_that_sharp_misses(hand, opponent_hand, expected_cards):
    view = make_face_up_view(hand, opponent_hand, margin=2)
    assert str(choose_card(Level.MASTER, view, seed=0)) in expected_cards


@given(st.data())
def test_packed_layer_matches_plain_dot_products(data):
    weights = st.sampled_from([-(2**15), -1, 0, 2**15 - 1]) | st.integers(-(2**15), 2**15 - 1)
    rows = data.draw(st.lists(st.tuples(weights, weights, weights), min_size=1, max_size=6))
    inputs = [data.draw(st.integers(-(2**40), 2**40)) for _ in rows]
    layer = PackedLayer(b"".join(struct.pack("<3h", *row) for row in rows), 3)
    sums = [sum(map(mul, inputs, column, strict=True)) for column in zip(*rows, strict=True)]
    assert layer.apply(inputs) == [total // WEIGHT_SCALE for total in sums]


def test_importing_engine_does_not_import_networks():
    code = "import sys, peace_tui.engine; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "peace_tui.engine.dealers" in loaded_modules
    assert "peace_tui.engine.dealers.network" not in loaded_modules


def test_level_descriptions_are_distinct_and_short():
    assert len({LEVEL_DESCRIPTIONS[level] for level in Level}) == len(Level)
    assert max(map(len, LEVEL_DESCRIPTIONS.values())) <= 50
