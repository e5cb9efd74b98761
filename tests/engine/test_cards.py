import pytest

from peace_tui.engine import Card, Deal, Deck, Rules
from tests.support.games import parse_cards


@pytest.mark.parametrize(
    ("name", "number", "value"),
    [
        ("2C", 1, 2),
        ("AC", 13, 1),
        ("2D", 14, 2),
        ("10H", 35, 10),
        ("JS", 49, 11),
        ("KS", 51, 13),
        ("AS", 52, 1),
    ],
)
def test_card_name_number_and_value_match_known_values(name, number, value):
    card = Card.parse(name)
    assert str(card) == name
    assert card.number == number
    assert card.value == value
    assert Card.from_number(number) == card


def test_cards_compare_by_rank_then_suit_with_aces_high():
    expected = parse_cards("2S 3C 10C 10D 10H 10S KS AC")
    assert tuple(sorted(parse_cards("10S AC 10D 2S KS 10H 3C 10C"))) == expected


def test_deck_draws_from_top_and_adds_to_bottom():
    deck = Deck.fresh()
    other_deck = Deck(parse_cards("AS"))
    assert [card.number for card in deck] == list(range(1, 53))
    deck.add(deck.draw())
    deck.deal_to(other_deck)
    assert tuple(other_deck) == parse_cards("AS 3C")
    assert len(deck) == 51
    assert str(deck).endswith("AS 2C")
    with pytest.raises(IndexError, match="empty"):
        Deck().draw()


@pytest.mark.parametrize(
    ("text", "name"), [("qc", "QC"), ("Th", "10H"), ("Q♣", "QC"), (" a♠\ufe0f\n", "AS")]
)
def test_card_parse_accepts_alternative_spellings(text, name):
    assert str(Card.parse(text)) == name


def test_str_and_repr_use_canonical_card_names():
    deck = Deck.parse("qc th")
    assert str(deck) == "QC 10H"
    assert repr(deck) == "Deck.parse('QC 10H')"
    assert repr(deck.draw()) == "Card.parse('QC')"


@pytest.mark.parametrize(("top_size", "expected"), [(None, ["2C", "3C 4C"]), (3, ["2C 3C 4C", ""])])
def test_cut_returns_two_decks_and_empties_original(top_size, expected):
    deck = Deck.parse("2C 3C 4C")
    assert list(map(str, deck.cut(top_size))) == expected
    assert not deck


@pytest.mark.parametrize("riffles", [None, 7])
def test_seeded_deck_deals_same_hands_as_deal_shuffled(riffles):
    deck = Deck.fresh()
    if riffles:
        deck.riffle(riffles, seed=7)
    else:
        deck.shuffle(seed=7)
    assert deck.deal() == Deal.shuffled(Rules(riffles=riffles), 7).hands
    assert not deck


@pytest.mark.parametrize("size", [0, 1, 5, 312])
@pytest.mark.parametrize("shuffle", [Deck.shuffle, Deck.riffle])
def test_shuffle_preserves_cards_for_any_deck_size(size, shuffle):
    original_cards = (list(Deck.fresh()) * 6)[:size]
    deck = Deck(original_cards)
    shuffle(deck)
    assert sorted(deck) == sorted(original_cards)
    assert list(deck) != original_cards or size < 52
