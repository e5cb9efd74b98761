import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from peace_tui.checker.loader import load_game
from peace_tui.engine import Deal, Game, Rules
from peace_tui.engine.record import Record
from peace_tui.errors import InputError
from peace_tui.files import gamefile, jsonlines
from peace_tui.files.source import MAX_FILE_BYTES, SourceFile
from tests.support import games
from tests.support.strategies import deals, duels

RULE_LINES = "mode: war\npickup: player-first\n"
CANONICAL_FILE = RULE_LINES + "player: QC 10H AD\ndealer: 2S 7D KH\n"
DUEL_FILE = "level: sharp\nmode: duel\nseed: 7\n"
EXPECTED_DEAL = games.make_deal("QC 10H AD", "2S 7D KH", mode="war", pickup="player-first")


def parse_deal(content, **overrides):
    return parse_record(content, **overrides).deal


def parse_record(content, **overrides):
    data = content.encode() if isinstance(content, str) else content
    return load_game(SourceFile.decode("deal.txt", data), overrides)


def make_file_with_hand(hand):
    return CANONICAL_FILE.replace("QC 10H AD", hand)


FILE_VARIANTS = {
    "canonical": CANONICAL_FILE,
    "comments": "# a deal\n" + CANONICAL_FILE.replace("war", "war # not Peace"),
    "byte-order mark": CANONICAL_FILE.encode("utf-8-sig"),
    "crlf": CANONICAL_FILE.replace("\n", "\r\n"),
    "cr": CANONICAL_FILE.replace("\n", "\r"),
    "powershell": make_file_with_hand("Q♣ 10♥ A♦").replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": ("Zoë’s deal\n" + CANONICAL_FILE.replace(" ", "\xa0")).encode("cp1252"),
    "upper case": CANONICAL_FILE.upper(),
    "lower case": CANONICAL_FILE.lower(),
    "tabs": CANONICAL_FILE.replace(" ", "\t"),
    "no-break spaces": CANONICAL_FILE.replace(" ", "\xa0"),
    "indented": CANONICAL_FILE.replace("\n", "\n    "),
    "blank lines": CANONICAL_FILE.replace("\n", "\n \n\n"),
    "title": "Friday's deal\n=============\n" + CANONICAL_FILE,
    "title with a colon": "Homework 3: War\nName: Ana Lee\nDeal 2: aces\n" + CANONICAL_FILE,
    "prompt": "ana@lab:~$ cat deal.txt\n" + CANONICAL_FILE,
    "pips": make_file_with_hand("Q♣ 10♥ A♦"),
    "spaced pips": make_file_with_hand("Q ♣, 10 ♥, A ♦"),
    "dashes": CANONICAL_FILE.replace(":", " -"),
    "titles like keys": "Player 1\nDeal 7\nSpeed test\nModule 3\n" + CANONICAL_FILE,
    "emoji": make_file_with_hand("Q♣\ufe0f 10❤\ufe0f A♦\ufe0f"),
    "t for ten": make_file_with_hand("QC TH AD"),
    "commas": make_file_with_hand("QC,10H, AD,"),
    "semicolons": make_file_with_hand("QC; 10H;AD"),
    "list": make_file_with_hand("[QC, 10H, AD]"),
    "python list": make_file_with_hand("['QC', '10H', 'AD']"),
    "curly list": make_file_with_hand("[‘QC’, ‘10H’, ‘AD’]"),
    "packed": make_file_with_hand("QcThAd"),
    "suit first": make_file_with_hand("CQ H10 DA"),
    "suit, dash, rank": make_file_with_hand("C-Q H-10 D-14"),
    "pip first": make_file_with_hand("♣Q ♥10 ♦A"),
    "words": make_file_with_hand("Queen of Clubs, Ten of Hearts and Ace of Diamonds."),
    "set": make_file_with_hand('{"QC", "10H", "AD"}'),
    "pairs": make_file_with_hand("[('Q', 'C'), (10, 'H'), ('A', 'D')]"),
    "pictures": make_file_with_hand("🃝 🂺 🃁"),
    "bullets": make_file_with_hand("\n- QC\n- 10H\n- AD"),
    "numbered players": CANONICAL_FILE.replace("player:", "Player 1:").replace(
        "dealer:", "Player 2:"
    ),
    "hands under headings": "Player 1\nQC\n10H\nAD\n\nPlayer 2:\n2S 7D KH\n" + RULE_LINES,
    "variables": "deck1 = [QC, 10H, AD]\ndeck_2 = [2S, 7D, KH]\n" + RULE_LINES,
    "whose hand": CANONICAL_FILE.replace("player:", "Player’s hand:"),
    "players' names": "Player 1: Ana Lee\nPlayer 2: Bo Ray\n" + CANONICAL_FILE,
    "cards as titles": "Ace of Spades\nAce King\nHand 1: Ace King\n12 11\n" + CANONICAL_FILE,
    "rules in titles": "Four aces: one hand\nCard game: 2 players\n" + CANONICAL_FILE,
    "everyday words": "Level 3\nLevel: first year\nPlays well\nSeed 7: 99 tricks\n"
    + CANONICAL_FILE,
    "json": jsonlines.encode_event(EXPECTED_DEAL),
    "json of the whole game": "\n".join(
        map(jsonlines.encode_event, [EXPECTED_DEAL, *games.collect_events(EXPECTED_DEAL, 9)])
    ),
    "indented json": "$ jq . deal\n"
    + json.dumps(json.loads(jsonlines.encode_event(EXPECTED_DEAL)), indent=2),
    "wrapped": make_file_with_hand("\n  QC 10H\n\n  AD"),
    "equals signs": CANONICAL_FILE.replace(":", " ="),
    "no colons": CANONICAL_FILE.replace(":", ""),
    "spelt loosely": CANONICAL_FILE.replace("pickup: player-first", "Pick-up: player first"),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variant_parses_to_canonical_deal(variant):
    assert parse_deal(FILE_VARIANTS[variant]) == EXPECTED_DEAL


@pytest.mark.parametrize("title", ["Aces are low", "WAR (aces low)", "One card face-down"])
def test_title_line_sets_no_rule(title):
    assert parse_deal(f"Lab 3\n{title}\nseed: 7") == games.PEACE_7


def test_war_hands_accept_bare_ranks():
    hands = parse_deal("mode: war\nplayer: Q 10 q\ndealer: QC T 2").hands
    assert hands == (games.parse_cards("QD 10C QH"), games.parse_cards("QC 10D 2C"))


@pytest.mark.parametrize("hand", ["Ace King two", "14 13 2", "1 13 2"])
def test_hands_accept_ranks_as_words_or_numbers(hand):
    deal = parse_deal(f"mode: war\nace: low\nplayer: {hand}\ndealer: 11 12")
    assert deal == games.make_deal("AC KC 2C", "JC QC", mode="war", ace="low")


def test_ace_override_disambiguates_rank_1():
    assert parse_deal(make_file_with_hand("1 2"), ace="high").hands.player == games.parse_cards(
        "AC 2C"
    )


def test_duel_file_parses_level_and_plays():
    record = parse_record(DUEL_FILE + "plays: 2S 5h\n  6 9H\n  6H")
    assert record.deal.rules.level == "sharp"
    assert record.plays == games.parse_cards("2S 5H 6C 9H 6H")
    assert record.tricks == 2


def test_duel_file_with_mode_override_ignores_plays():
    assert parse_record(DUEL_FILE + "plays: 2S", mode="war").plays == ()


@given(duels, st.integers(0, 52))
def test_duel_record_round_trips_with_plays(deal, move_count):
    game = Game(deal)
    while game.turn and len(game.plays) < move_count:
        game.move(game.view(game.turn).legal[-1])
    assert parse_record(gamefile.format_record(Record.from_game(game))) == Record.from_game(game)


def test_file_with_seed_and_no_hands_deals_from_seed():
    assert parse_deal("seed: 7\nriffles: 2") == Deal.shuffled(Rules(riffles=2), 7)


def test_options_override_file_values():
    assert parse_deal(CANONICAL_FILE, mode="peace", seed=3).rules.mode == "peace"
    assert parse_deal("seed: 1", seed=7) == games.PEACE_7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            make_file_with_hand("QC 1H"),
            "deal.txt, line 3: '1H' is an ace, and ambiguous: add 'ace: low'",
        ),
        (make_file_with_hand("15 3"), "line 3: '15' needs a deck of more than 13 ranks"),
        (
            make_file_with_hand("14 1") + "ace: low",
            "'1' together with 14 needs a deck of more than 13",
        ),
        (make_file_with_hand("12 0"), "line 3: '0' is not a rank"),
        (make_file_with_hand("[(14, 2), (3, 1)]"), "'(14, 2), (3, 1)' seems to number its suits"),
        (make_file_with_hand("Q ♣, Q ♣"), "'Q ♣' is dealt twice"),
        (
            "face down: 1 card\n" + CANONICAL_FILE,
            "line 1: unknown key 'face down'; did you mean 'down'",
        ),
        (
            "War\nface-down cards: one each\n" + CANONICAL_FILE,
            "line 2: unknown key 'face-down cards'",
        ),
        ("put back: loser first\n" + CANONICAL_FILE, "line 1: unknown key 'put back'"),
        (
            "game type: War\n" + CANONICAL_FILE,
            "line 1: unknown key 'game type'; did you mean 'mode'",
        ),
        ("ace: counts as one\n" + CANONICAL_FILE, "line 1: ace: unknown value 'counts as one'"),
        (CANONICAL_FILE + "Ana’s  rule: x", "unknown key 'Ana’s  rule'"),
        (CANONICAL_FILE + "ace: it’s low", "unknown value 'it’s low'"),
        ("Player 1: QC oops\nPlayer 2: 3C 4C", "line 1: 'oops' is not a card"),
        ("Player 1: QC\nPlayer 2: 3C\nPlayer 3: 4C", "line 3: unknown key 'Player 3'"),
        (jsonlines.encode_event(EXPECTED_DEAL)[:-9], "line 1: the JSON is truncated"),
        ('{"seed": 7, "rules": {"jokers": 2}}', "line 1: unknown key 'jokers'"),
        ('{"seed": ' + "[" * 40_000, "line 1: the JSON is truncated"),
        (
            DUEL_FILE + "plays: 2S 5H\n9H",
            "line 5: '9H' is play 3, in trick 2, but is not in the player's",
        ),
        (
            "mode: duel\nplayer: 2C\ndealer: 3C\nplays: 3C 2C 4C",
            "'4C' is play 3, but the game ends",
        ),
        (CANONICAL_FILE + "plays: QC", "line 5: War has no choices"),
        (make_file_with_hand("QC\n  oops"), "line 4: 'oops' is not a card"),
        (make_file_with_hand("QC 7d"), "line 4: '7D' is dealt twice; it is first on line 3"),
        (
            make_file_with_hand("2 2 2 2"),
            "line 3: '2' is dealt five times, which needs a deck of more than 4",
        ),
        ("player: QC", "line 1: the dealer's hand is missing"),
        ("player:\ndealer: QC", "line 1: the player's hand is missing"),
        ("player: QC 2C\ndealer: 3C", "line 2: Peace needs equal hands, but the player has 2"),
        ("player: Q\ndealer: 3", "line 1: 'Q' has no suit"),
        (
            "pikcup: shuffled\n" + CANONICAL_FILE,
            "line 1: unknown key 'pikcup'; did you mean 'pickup'",
        ),
        ("face down: 2\n" + CANONICAL_FILE, "line 1: unknown key 'face down'; did you mean 'down'"),
        ("pikup shuffled\n" + CANONICAL_FILE, "line 1: unknown key 'pikup'"),
        ("colour: red\n" + CANONICAL_FILE, "line 1: unknown key 'colour'"),
        ("my hand: QC 2D\ndealer: 3C 4C", "line 1: unknown key 'my hand'"),
        (CANONICAL_FILE + "sed: 4", "line 5: unknown key 'sed'; did you mean 'seed'"),
        (
            CANONICAL_FILE + "short: last",
            "line 5: short: unknown value 'last'; did you mean 'last-card'",
        ),
        (CANONICAL_FILE + "down: 11", "line 5: down: '11' is not a whole number from 0 to 10"),
        (CANONICAL_FILE + "seed: " + "9" * 5000, "line 5: seed: '999"),
        (CANONICAL_FILE + "mode: peace", "line 5: 'mode' is given twice"),
        (CANONICAL_FILE + "player: 5C", "line 5: 'player' is given twice"),
        ("QC 2D\n" + CANONICAL_FILE, "line 1: 'QC 2D' has no key"),
        ("mode: war", "no game found"),
        (" \n", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (make_file_with_hand("\x1b"), r"line 3: '\x1b' is not a card"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_invalid_file_reports_line_and_cause(content, message):
    with pytest.raises(InputError) as error_info:
        parse_deal(content)
    assert message in str(error_info.value)


@pytest.mark.parametrize(
    ("prefix", "repeated_text", "line_number"),
    [
        ("", "AS\n", 16_667),
        ("player:\n", "AS\n", 16_666),
        ("Player 1:\n", "AS\n", 16_665),
        (DUEL_FILE + "plays: ", "2S ", 4),
        ("player: ", "AS", 1),
        ("player: ", ", ", 1),
        ("seed: ", "9", 1),
        ("", "mode: war\n", 5001),
        ('{"player": [', '"AS",', 1),
    ],
)
def test_overlong_file_is_rejected_at_length_limit(prefix, repeated_text, line_number):
    source = SourceFile("deal.txt", prefix + repeated_text * gamefile.MAX_CONTENT_LENGTH)
    with pytest.raises(InputError, match=f"line {line_number}: too long for a game file"):
        gamefile.parse_record(source, {})


@pytest.mark.parametrize("ignored_line", ["\n", "# a comment\n", '{"event": "trick"}\n'])
def test_length_limit_excludes_trailing_comments_and_json_events(ignored_line):
    content = FILE_VARIANTS["json"] + "\n" + ignored_line * gamefile.MAX_CONTENT_LENGTH
    assert parse_deal(content) == EXPECTED_DEAL
    with pytest.raises(InputError, match="too long for a game file"):
        gamefile.parse_record(SourceFile("deal.txt", content + "seed: 7"), {})


def test_read_rejects_directory_missing_file_and_oversized_input(tmp_path):
    oversized_path = tmp_path / "big"
    oversized_path.write_bytes(b" " * (MAX_FILE_BYTES + 1))
    expected_messages = {
        tmp_path: "directory",
        tmp_path / "no": "cannot read",
        oversized_path: "10 MB",
        "/dev/zero": "10 MB",
    }
    for path, expected_message in expected_messages.items():
        with pytest.raises(InputError, match=expected_message):
            SourceFile.read(str(path))


@given(deals)
def test_deal_round_trips_with_same_events(deal):
    parsed_deal = parse_deal(gamefile.format_record(Record(deal)))
    assert parsed_deal == deal
    assert games.collect_events(parsed_deal, 200) == games.collect_events(deal, 200)


FUZZ_FRAGMENTS = [
    *CANONICAL_FILE.split(), "\n", "\n", " ", "#", ":", "seed:", "-1", "Q", "[", "\x1b",
    "ſ", "İ", "٣", '\n{"seed":', "}", "\nPlayer 1", "\nplays:", "duel", "1",
    "\nTrick number: 1", "\nPlayer played: ", "\nDealer played: ", "\nPlayer's card wins.",
    "\nDealer's win pile has 2 cards", "\nYou win!", "\nEach hand has 1 cards", "\nplayer: ",
]  # fmt: skip


@settings(max_examples=500)
@given(
    st.binary()
    | st.lists(st.sampled_from(FUZZ_FRAGMENTS), max_size=30).map("".join).map(str.encode)
)
@example(CANONICAL_FILE.encode())
def test_arbitrary_bytes_return_deal_or_raise_input_error(data):
    try:
        result = parse_deal(data)
    except InputError as error:
        result = str(error)
    assert isinstance(result, Deal) or (result.startswith("deal.txt") and result.isprintable())
