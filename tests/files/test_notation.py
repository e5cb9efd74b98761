import pytest

from peace_tui.files import notation
from peace_tui.files.source import SourceFile


def format_token(token):
    if isinstance(token, str):
        return f"?{token}"
    return f"{token.rank}{'' if token.suit is None else token.suit.name[0]}"


ACE_AND_KING_NOTATIONS = [
    "AS KD",
    "as, kd",
    "AsKd",
    "SA DK",
    "SADK",
    "S-A D-K",
    "♠A ♦K",
    "♠ A ♦ K",
    "♠A♦K",
    "A♠K♦",
    "A ♠, K ♦",
    "A\x06 K\x04",
    "14S 13D",
    "Ace of Spades, King of Diamonds",
    "ace of spade king of diamond",
    "ACE_OF_SPADES KING_OF_DIAMONDS",
    "Spades Ace; Diamonds King",
    '{"AS", "KD"}',
    "[('A', 'S'), ('K', 'D')]",
    "[('S', 'A'), ('D', 'K')]",
    '[["A","spades"],["K","diamonds"]]',
    "[{'rank': 14, 'suit': 'Spades'}, {'rank': 13, 'suit': 'Diamonds'}]",
    "🂡 🃎",
    "🂡🃎",
]


@pytest.mark.parametrize("text", ACE_AND_KING_NOTATIONS)
def test_tokenize_card_list_accepts_every_notation(text):
    assert list(map(format_token, notation.tokenize_card_list(text))) == ["14S", "13D"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ace King ten", "14 13 10"),
        ("14 13 2 T", "14 13 2 10"),
        ("[1, 11]", "1 11"),
        ("1H Th 10h", "1H 10H 10H"),
        ("Q 10 ♠A", "12 10 14S"),
        ("QC oops 15 0 QCX 7.5 ſ2", "12C ?oops ?15 ?0 ?QCX ?7.5 ?ſ2"),
    ],
)
def test_tokenize_card_list_yields_bare_ranks_and_unknown_words(text, expected):
    assert " ".join(map(format_token, notation.tokenize_card_list(text))) == expected


def test_find_cards_returns_offsets_in_free_text():
    line = "Ana flips the Queen of Hearts; Bob has H-10."
    queen, ten = notation.find_cards(line)
    assert line[queen.start : queen.end] == "Queen of Hearts"
    assert format_token(ten) == "10H"


def test_find_cards_ignores_ordinary_words():
    assert list(notation.find_cards("Aces and kings, at the height of the eighth")) == []


def test_decode_reads_short_file_with_suit_symbols_as_utf8():
    source = SourceFile.decode("deal.txt", "player: 7♠\ndealer: Q♠".encode())
    assert list(source.iter_lines()) == [(1, "player: 7♠"), (2, "dealer: Q♠")]


def test_quote_returns_unnormalized_text():
    source = SourceFile("deal.txt", "title\n  Ana’s   hand： QC\n")
    assert source.quote(2, "Ana's hand") == "'Ana’s   hand'"
    assert source.quote(2) == "'Ana’s   hand： QC'"
