"""Validation of Peace."""

import re

import pytest

from peace_tui.checker.loader import load_game
from peace_tui.checker.validation.findings import Fault
from peace_tui.engine import Deal, Pair, Rules
from peace_tui.engine.cards import PACK
from peace_tui.errors import InputError
from tests.support import games
from tests.support.checker import (
    PEACE_TRANSCRIPT,
    get_fault_kinds,
    get_faults,
    get_findings,
    get_first_inconclusive,
    make_source,
    remove_lines,
    remove_trick,
    run_checker,
    truncate_before_trick,
)

SHORT_TRANSCRIPT = games.format_transcript(games.make_deal("AC 9H 9C", "KS 9D 9S"))
COMPACT_FORMAT = """sides: Ana / Ben
{card1} v {card2}
{winner} takes it
Level{tie}
? {side} took {wins}
? {champion} is champion
"""


def format_compact_output(get_winner_name):
    """Return nine tricks, with aces and equal ranks, whose results `get_winner_name` decides."""
    deal = games.make_deal("AC 9H 9C 2D 10S 5C 5D 3C JH", "KS 9D 9S AH 4D 5H 5S 8C QC")
    lines = ["Each hand has 9 cards"]
    for cards in zip(*deal.hands, strict=True):
        winner_name = get_winner_name(*cards)
        lines += ["{} v {}".format(*cards), f"{winner_name} takes it" if winner_name else "Level"]
    return "\n".join(lines)


def test_wrong_winner_is_explained_by_rank_or_suit():
    rank_fault, suit_fault = get_faults(SHORT_TRANSCRIPT.replace("Player's card", "Dealer's card"))
    rules_say = "the player's AC beats KS by rank (A is higher than K)"
    assert rank_fault == Fault("wrong-winner", 6, 1, "the dealer's card wins", rules_say)
    assert suit_fault.line == 11
    assert "by suit (equal ranks, and hearts beat diamonds)" in suit_fault.rules_say


@pytest.mark.parametrize(
    ("old", "new", "expected_kind"),
    [
        ("has 4 cards", "has 2 cards", "wrong-tally"),
        ("You win!", "It's a tie!", "wrong-verdict"),
        ("Dealer's card wins.", "Tie.", "wrong-winner"),
    ],
)
def test_wrong_value_is_one_fault(old, new, expected_kind):
    assert get_fault_kinds(SHORT_TRANSCRIPT.replace(old, new), mode="peace") == [expected_kind]


def test_duplicate_card_also_reports_unplayed_card():
    duplicate, unplayed = get_faults(PEACE_TRANSCRIPT.replace("played: 7C", "played: 7S"))
    assert "trick 1 (line 4)" in duplicate.rules_say
    assert unplayed.file_says == "7C is never played"


@pytest.mark.parametrize(("mode", "kind"), [("peace", "card-twice"), ("war", "card-not-held")])
def test_without_suits_fifth_card_of_rank_is_fault(mode, kind):
    def format_output(king_count):
        pairs = zip("K" * king_count + "QQJ", ["two", "six", "ten"] * 3, strict=False)
        return "New game\n" + "".join(f"{high} v {low}\nAna takes it\n" for high, low in pairs)

    assert get_fault_kinds(format_output(4), COMPACT_FORMAT, mode=mode) == []
    assert get_fault_kinds(format_output(5), COMPACT_FORMAT, mode=mode) == [kind]


def test_without_suits_equal_ranks_are_inconclusive():
    transcript = games.format_transcript(Deal.shuffled(Rules(), 2))
    _, subject = get_first_inconclusive(re.sub(r"(played: \w+)[CDHS]", r"\1?", transcript))
    assert "no suits" in subject


@pytest.mark.parametrize("trick_number", [1, 9, 26])
def test_missing_trick_is_only_fault(trick_number):
    (fault,) = get_faults(remove_trick(PEACE_TRANSCRIPT, trick_number))
    assert (fault.kind, fault.rules_say) == ("missing-trick", f"trick {trick_number} is missing")


def test_extra_trick_is_fault():
    extra_trick = "Trick number: 27\nPlayer played: 9S\nDealer played: 2C\nPlayer's card wins.\n"
    transcript = PEACE_TRANSCRIPT.replace("Game is", f"{extra_trick}Game is")
    assert "extra-trick" in get_fault_kinds(transcript)


def test_quitting_excuses_early_end():
    start = truncate_before_trick(PEACE_TRANSCRIPT, 25)
    assert get_fault_kinds(f"{start}Dealer wins!", mode="peace") == ["missing-trick"]
    assert run_checker(f"{start}You quit.\nDealer wins!", mode="peace").verdict == "unread"


def test_two_decks_are_inconclusive():
    tricks = re.findall(r"Player played.*\n.*\n.*\n", PEACE_TRANSCRIPT)
    output = "Welcome!\n" + "".join(sorted(tricks * 2)) + "It's a tie!"
    assert "two decks" in get_first_inconclusive(output)[1]


@pytest.mark.parametrize(
    ("does_ana_win", "expected_bug"),
    [
        (lambda ana, ben: (ana.value, ana.suit) > (ben.value, ben.suit), "the ace counts as low"),
        (lambda ana, ben: ana < ben, "the lower card wins"),
        (lambda ana, ben: ana.rank > ben.rank, "suits are ignored, so that equal ranks go to Ben"),
        (lambda ana, ben: (ana.rank, -ana.suit) > (ben.rank, -ben.suit), "the suits are in the"),
        (lambda ana, ben: ana.number > ben.number, "the suit counts before the rank"),
        (lambda *_: True, "Ana always wins"),
    ],
)
def test_likely_bug_is_identified(does_ana_win, expected_bug):
    output = format_compact_output(lambda *cards: "Ana" if does_ana_win(*cards) else "Ben")
    assert run_checker(output, COMPACT_FORMAT, mode="peace").likely_bug.startswith(expected_bug)


def test_low_ace_is_right_if_stated_unless_high_is_assigned():
    transcript = games.format_transcript(games.make_deal("AC 9H", "KS 9D", ace="low"))
    assert get_findings(transcript) == []
    assert "wrong-winner" in get_fault_kinds(transcript, ace="high")
    assert "wrong-winner" in get_fault_kinds(remove_lines(transcript, "Aces"))


@pytest.mark.parametrize("tie_rule", ["void", "carry"])
def test_tie_rule_is_inferred_unless_mode_is_assigned(tie_rule):
    transcript = games.format_transcript(Deal.shuffled(Rules(ties=tie_rule), 2))
    transcript = remove_lines(transcript, "Ties ")
    result = run_checker(transcript)
    assert result.verdict == "right"
    assert f"--ties {tie_rule}" in result.notes[0]
    assert get_findings(transcript, mode="peace", ties=tie_rule) == []
    assert "wrong-winner" in get_fault_kinds(transcript, mode="peace")


def test_with_carried_ties_champion_has_most_cards_not_most_tricks():
    tricks = "9C v 9D\nLevel\n8C v 8D\nLevel\nKC v 4D\nAna takes it\n"
    tricks += "2C v 5D\nBen takes it\n3C v 6D\nBen takes it\n"
    output = f"Welcome\n{tricks}Ana took 1\nBen took 2\n"
    assert get_findings(output + "Ana is champion", COMPACT_FORMAT, ties="carry") == []
    (fault,) = get_faults(output + "Ben is champion", COMPACT_FORMAT, ties="carry")
    assert fault.rules_say == "Ana wins the game, at 6 cards to 4"


def test_limbo_count_does_not_prove_that_short_round_has_its_start():
    transcript = games.format_transcript(games.make_deal("AC 8H", "2D 8C", ties="carry"))
    last_trick = transcript.partition("Trick number: 2\n")[2]
    _, subject = get_first_inconclusive(remove_lines(last_trick, ".*win pile"), ties="carry")
    assert "top of the output" in subject


def test_short_deal_is_fault_only_if_full_deck_is_required():
    assert not run_checker(SHORT_TRANSCRIPT).rounds[0].has_full_deck
    assert get_fault_kinds(SHORT_TRANSCRIPT, full_deck=True) == ["short-deck"]
    assert get_findings(PEACE_TRANSCRIPT, full_deck=True) == []


def test_first_round_must_match_assigned_deal():
    assert get_findings(PEACE_TRANSCRIPT + SHORT_TRANSCRIPT, deal=games.PEACE_7) == []
    assert get_fault_kinds(PEACE_TRANSCRIPT, deal=Deal.shuffled(Rules(), 8)) == ["wrong-deal"]


@pytest.mark.parametrize(
    ("transcript", "expected_note"),
    [
        (games.format_transcript(Deal.shuffled(Rules(riffles=0), 1)), "never shuffled"),
        (games.format_transcript(Deal(Rules(), Pair(PACK[:26], PACK[26:]))), "never shuffled"),
        (PEACE_TRANSCRIPT * 3, "every round has the same deal"),
        (games.format_transcript(games.make_deal("AC 2H", "KS 9D")), "suit rule"),
    ],
    ids=["dealt alternately", "dealt in halves", "repeated deal", "no equal ranks"],
)
def test_note_does_not_affect_verdict(transcript, expected_note):
    result = run_checker(transcript)
    assert result.verdict == "right"
    assert expected_note in " ".join(result.notes)


def test_transcript_with_missing_trick_is_rejected_as_deal():
    with pytest.raises(InputError, match="trick 9 is missing"):
        load_game(make_source(remove_trick(PEACE_TRANSCRIPT, 9)), {})
