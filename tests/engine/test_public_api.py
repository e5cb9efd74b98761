"""The names that docs/library.md lists, and their errors for invalid arguments."""

import re
from pathlib import Path

import numpy as np
import pytest

from peace_tui import engine
from peace_tui.engine import Card, Deal, Deck, Game, Pair, Rules, Side, Suit
from tests.support.games import DUEL_7, WAR_7, WAR_RULES, make_deal, parse_cards

MANUAL_PATH = Path(__file__).parents[2] / "docs" / "library.md"
HAND = parse_cards("2C 3C")
ACE_OF_SPADES = Card.parse("AS")


def test_engine_exports_exactly_the_names_in_the_manual():
    names_section = MANUAL_PATH.read_text("utf-8").partition("## API summary")[2]
    first_column = re.findall(r"^\|([^|]*)\|", names_section, re.MULTILINE)
    documented_names = re.findall(r"`(\w+)`", " ".join(first_column))
    assert sorted(documented_names) == sorted(engine.__all__)
    assert set(documented_names) <= set(vars(engine))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Card(15, Suit.CLUBS), "rank must be an integer from 2 to 14, not 15"),
        (lambda: Card(2.0, Suit.CLUBS), "rank must be an integer from 2 to 14, not 2.0"),
        (lambda: Card(2, "C"), "suit must be an integer from 0 to 3, not 'C'"),
        (lambda: Card(2, True), "suit must be an integer from 0 to 3, not True"),
        (lambda: Card.parse("1H"), "'1H' is not a card"),
        (lambda: Card.parse(None), "None is not a card"),
        (lambda: Card.from_number(0), "number must be an integer from 1 to 52, not 0"),
        (lambda: Card.from_number(1.0), "number must be an integer from 1 to 52, not 1.0"),
        (lambda: Card.from_number(True), "number must be an integer from 1 to 52, not True"),
        (lambda: Deck(52), "cards must be an iterable of cards, not 52"),
        (lambda: Deck("AS KS"), "not 'AS KS'; convert text with Deck.parse"),
        (lambda: Deck(["AS"]), "must be a Card, not 'AS'; convert text with Card.parse"),
        (lambda: Deck.parse(["AS"]), "text must be a str, not ['AS']"),
        (lambda: Rules(down=11), "down must be an integer from 0 to 10, not 11"),
        (lambda: Rules(down=True), "down must be an integer from 0 to 10, not True"),
        (lambda: Rules(riffles=7.0), "riffles must be an integer from 0 to 1000, not 7.0"),
        (lambda: Rules(ace="High"), "ace must be one of high, low, not 'High'"),
        (lambda: make_deal("AC 2C", "AC 3C"), "AC is dealt twice"),
        (lambda: make_deal("AC 2C", "3C"), "Peace needs equal hands"),
        (lambda: make_deal("", "3C", mode="war"), "the player has no cards"),
        (lambda: make_deal("2C", "3C", seed=True), "seed must be an integer from 0 to"),
        (lambda: Deal("war", WAR_7.hands), "rules must be a Rules, not 'war'"),
        (lambda: Deal(WAR_RULES, None), "hands must be two hands"),
        (lambda: Deal(WAR_RULES, Deck.fresh()), "hands must be two hands"),
        (lambda: Deal(WAR_RULES, HAND), "hands.player must be an iterable of cards"),
        (lambda: Deal(WAR_RULES, Pair(HAND, [5])), "item of hands.dealer must be a Card, not 5"),
        (lambda: Deal.shuffled("war"), "rules must be a Rules, not 'war'"),
        (lambda: Deal.shuffled(WAR_RULES, 2**64), "seed must be an integer from 0 to"),
        (lambda: Deal.shuffled(Rules(riffles=0), "7"), "seed must be an integer from 0 to"),
        (lambda: Game(WAR_RULES), "deal must be a Deal, not Rules("),
        (lambda: Game(WAR_7).move("2S"), "card must be None, not '2S': war has no choices"),
        (lambda: Game(WAR_7).subscribe([]), "subscriber must be callable, not []"),
        (lambda: Game(DUEL_7).move("2S"), "card must be a Card, not '2S'; convert text with"),
        (lambda: Game(DUEL_7).move(), "card must be a Card, not None"),
        (lambda: Game(DUEL_7).move(Card.parse("5H")), "5H is not in the dealer's hand"),
        (lambda: Game(DUEL_7).suggest(""), "level must be one of easy, "),
        (lambda: Game(DUEL_7).view(0), "seat must be one of player, dealer, not 0"),
        (lambda: Game(DUEL_7).view("dealer").winner_with("AS"), "answer must be a Card, not 'AS'"),
        (lambda: Game(DUEL_7).view("dealer").winner_with(ACE_OF_SPADES), "no led card awaits"),
        (lambda: Game(WAR_7).view("player").winner_with(ACE_OF_SPADES), "no led card awaits"),
        (lambda: Pair(1, 2).of("Player"), "side must be one of player, dealer, not 'Player'"),
        (lambda: Pair(1, 2).of(None), "side must be one of player, dealer, not None"),
    ],
)
def test_invalid_argument_raises_value_error_that_names_it(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda deck: deck.cut(53), "at must be an integer from 0 to 52, not 53"),
        (lambda deck: deck.riffle(True), "times must be an integer"),
        (lambda deck: deck.riffle(seed=-1), "seed must be an integer"),
        (lambda deck: deck.shuffle(seed=1.0), "seed must be an integer"),
        (lambda deck: deck.add(ACE_OF_SPADES, "KS"), "must be a Card, not 'KS'"),
        (lambda deck: deck.deal_to([]), "other must be a Deck"),
    ],
)
def test_invalid_argument_leaves_deck_unchanged(call, message):
    deck = Deck.fresh()
    with pytest.raises(ValueError, match=message):
        call(deck)
    assert list(deck) == list(Deck.fresh())


def test_numpy_integers_are_converted_to_int():
    assert Card.from_number(np.int64(52)) == ACE_OF_SPADES
    assert type(Card(np.int64(14), np.int64(3)).rank) is int
    assert repr(Deal.shuffled(Rules(mode="war", down=np.int8(3)), np.int64(7))) == repr(WAR_7)


def test_pair_of_accepts_side_or_its_value():
    pair = Pair(1, 2)
    assert [pair.of(side) for side in (*Side, "player", "dealer")] == [1, 2, 1, 2]
