"""Format files: their fields, their errors and their drafts."""

import re
from pathlib import Path

import pytest

from peace_tui.checker.parser import draft_format
from peace_tui.errors import InputError
from tests.support import games
from tests.support.checker import (
    PEACE_TRANSCRIPT,
    WAR_TRANSCRIPT,
    get_fault_kinds,
    get_findings,
    get_first_inconclusive,
    get_format,
    make_source,
    remove_lines,
    run_checker,
)

CARDS_FORMAT = "sides: Player / Dealer\n{side} played: {card}\n"
LAB_FORMAT = "sides: Ana / Ben\n{card1} v {card2}\n{winner} takes it\n{champion} is champion\n"
LAB_OUTPUT = "Lab 4\nKC v 9D\nAna takes it\n4H v 2S\nAna takes it\nAna is champion\n"


def test_format_in_manual_checks_its_wording():
    manual = (Path(__file__).parents[2] / "docs" / "class.md").read_text("utf-8")
    format_text = manual.split("## Write a format")[1].split("```")[1]
    transcript = remove_lines(WAR_TRANSCRIPT, "Player has|.*deck has|.*ran out")
    for old, new in {
        "played:": "reveals the",
        "'s card wins": " takes the cards",
        "War! There": "It is a tie. \nPlayer puts a card face down\nThere",
        "You win!": "player one is the winner",
        "Player": "Player 1",
        "Dealer": "PLAYER  TWO",
    }.items():
        transcript = transcript.replace(old, new)
    assert get_findings(transcript, format_text) == []
    wrong_transcript = transcript.replace("one is the", "2 is the")
    assert get_fault_kinds(wrong_transcript, format_text) == ["wrong-verdict"]


def test_winning_and_losing_cards_are_assigned_to_their_sides():
    format_text = "sides: Red / Blue\n{losing-card} falls to {winner}'s {winning-card}"
    output = "On air\n2D falls to Red's KC\n9S falls to Blue's AH\n3C falls to Red's 4C"
    assert get_findings(output, format_text, deal=games.make_deal("KC 9S 4C", "2D AH 3C")) == []


def test_uncovered_topics_are_noted():
    output = LAB_OUTPUT.replace("Ana", "Ben")
    result = run_checker(output, "{card1} v {card2}", deal=games.make_deal("KC 4H", "9D 2S"))
    assert result.verdict == "right"
    assert "who won each trick, who won the game, the counts" in result.notes[0]


@pytest.mark.parametrize(
    "pattern", ["{side} holds {count}", "{side} won {wins}", "Trick {number}"], ids=str
)
def test_pattern_that_never_matches_is_unread_unless_optional(pattern):
    _, subject = get_first_inconclusive(LAB_OUTPUT, LAB_FORMAT + pattern)
    assert f"no line matches '{pattern}'" in subject
    assert get_findings(LAB_OUTPUT, f"{LAB_FORMAT}? {pattern}") == []


def test_optional_pattern_is_checked_where_it_matches():
    format_text = LAB_FORMAT + "? {side} holds {count}"
    assert get_findings(LAB_OUTPUT + "Ana holds 4", format_text) == []
    assert get_fault_kinds(LAB_OUTPUT + "Ana holds 3", format_text) == ["wrong-tally"]


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("{cards}", "KC 9D 4H"),
        ("{side} holds {cards}", "Ana holds ['4H', '10S']"),
        ("Decks: {cards} / {cards}.", "Decks: Four of Hearts, Ace of Clubs / 2♠ 3♠."),
        ("Hand: {cards} left", "Hand: [4, K, 10] left"),
        ("is burned", "5H is burned"),
    ],
)
def test_printed_cards_hide_fault_unless_pattern_matches_them(pattern, line):
    output = LAB_OUTPUT.replace("Ana takes it", f"Ben takes it\nAna: 2C 3C\n{line}", 1)
    assert get_first_inconclusive(output, LAB_FORMAT)[0] == "Ana: 2C 3C"
    assert get_fault_kinds(output, f"{LAB_FORMAT}{pattern}\n{{side}}: {{cards}}") == [
        "wrong-winner"
    ]


@pytest.mark.parametrize(
    ("patterns", "template"),
    [
        ("{number}: {card1} v {card2}\n{winner} takes it", "#{0}: {1} v {2}\nAna takes it\n"),
        ("{card1} v {card2}\n{winner} takes trick {number}", "{1} v {2}\nAna takes trick {0}\n"),
        (
            "{card1} v {card2}\n{winner} takes it\nAfter {number}: {wins1} won",
            "{1} v {2}\nAna takes it\nAfter {0}: {3} won\n",
        ),
    ],
    ids=["with cards", "with winner", "with counts"],
)
@pytest.mark.parametrize("first_number", [0, 1])
def test_number_field_must_increase_by_one(patterns, template, first_number):
    def format_output(offsets):
        lines = []
        for index, cards in enumerate([("KC", "9D"), ("4H", "2S"), ("AS", "3D")]):
            lines.append(template.format(first_number + offsets[index], *cards, index + 1))
        return "".join(lines) + "Ben loses"

    format_text = f"sides: Ana / Ben\n{patterns}\n{{loser}} loses"
    assert get_findings(format_output([0, 1, 2]), format_text) == []
    assert get_fault_kinds(format_output([0, 1, 1]), format_text) == ["wrong-number"]


def test_loser_field_ends_round_and_is_checked():
    format_text = LAB_FORMAT.replace("{champion} is champion", "{loser} is out")
    output = LAB_OUTPUT.replace("Ana is champion", "Ben is out")
    assert len(run_checker(output * 2, format_text).rounds) == 2
    assert get_fault_kinds(output.replace("Ben", "Ana"), format_text) == ["wrong-verdict"]


@pytest.mark.parametrize(
    ("format_text", "expected_error"),
    [
        (CARDS_FORMAT + "{winer} wins", r"line 3: .*nearest is \{winner\}"),
        (CARDS_FORMAT + "\n# note\n{winner wins", "line 5: a brace"),
        (CARDS_FORMAT + "has {count}", r"line 3: \{count\} needs \{side\}"),
        (CARDS_FORMAT + "{card1} and {card1}", "line 3: .* twice"),
        (CARDS_FORMAT + "{tie}", "line 3: .* every line"),
        (CARDS_FORMAT + "? {...}", "line 3: .* every line"),
        (CARDS_FORMAT + "{winner} ties{tie}", "line 3: .* cannot both"),
        (CARDS_FORMAT + "sides: A / B", "line 3: .* twice"),
        (CARDS_FORMAT + "x" * 201, "line 3: .* 200 characters"),
        (CARDS_FORMAT + "x\n" * 40, "line 42: .* 40 patterns"),
        ("{side} plays {card}", "line 1: .* names"),
        ("sides: Ana, Ben", "line 1: name the player"),
        ("sides: Ana / Ben | ANA", "line 1: .* both sides"),
        ("plays {card1}", "both sides' cards"),
    ],
    ids=range(14),
)
def test_invalid_format_is_rejected_with_line_number(format_text, expected_error):
    with pytest.raises(InputError, match=expected_error):
        get_format(format_text)


def test_draft_is_rejected_until_its_sides_are_named():
    with pytest.raises(InputError, match="line 4: this format is an unedited draft"):
        get_format("\n".join(draft_format(make_source(LAB_OUTPUT))))


def test_edited_draft_checks_its_transcript():
    draft = "\n".join(draft_format(make_source(PEACE_TRANSCRIPT)))
    assert "# 26 lines\nTrick number: {...}\n\n# 26 lines\nPlayer played: {card}\n" in draft
    format_text = re.sub("sides: .*", "sides: Player / Dealer", draft)
    format_text = format_text.replace("Player played", "{side} played")
    format_text = format_text.replace("Dealer played: {card}", "")
    format_text = format_text.replace("Player's card", "{winner}'s card")
    assert get_findings(PEACE_TRANSCRIPT, format_text) == []
    wrong_transcript = PEACE_TRANSCRIPT.replace("Player's card", "Dealer's card", 1)
    assert get_fault_kinds(wrong_transcript, format_text) == ["wrong-winner"]


@pytest.mark.parametrize(
    ("output", "expected_template"),
    [
        ("Player Two: king\nPlayer Two: seven\nPlayer Two: 9", "Player Two: {...}"),
        ("Hand: KC 9D 4H\nHand: 2C, 3C, 4C, 5C\nHand: AS AD AH", "Hand: {cards}"),
    ],
)
def test_draft_has_one_template_for_lines_that_differ_in_cards(output, expected_template):
    assert list(draft_format(make_source(output)))[-2:] == ["# 3 lines", expected_template]
