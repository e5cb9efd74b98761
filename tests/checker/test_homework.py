"""The built-in `homework` format, and how lines that it does not expect affect a verdict."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

from peace_tui.checker.loader import load_game
from peace_tui.engine import Deal, Rules
from peace_tui.errors import InputError
from tests.support import games
from tests.support.checker import (
    PEACE_TRANSCRIPT,
    WAR_TRANSCRIPT,
    get_fault_kinds,
    get_faults,
    get_findings,
    get_first_inconclusive,
    make_source,
    remove_lines,
    run_checker,
)

# The player wins this game, and the dealer wins the next.
SHORT_TRANSCRIPT = games.format_transcript(games.make_deal("AC 9H 9C", "KS 9D 9S"))
LOST_TRANSCRIPT = games.format_transcript(games.make_deal("KS 9D 9S", "AC 9H 9C"))
WRONG_TRANSCRIPT = PEACE_TRANSCRIPT.replace("Player's card", "Dealer's card", 1)
EQUIVALENT_TRANSCRIPTS = {
    "UTF-16": PEACE_TRANSCRIPT.replace("\n", "\r\n").replace("'", "’").encode("utf-16"),
    "Windows-1252": PEACE_TRANSCRIPT.replace("'", "’").encode("cp1252"),
    "uppercase": PEACE_TRANSCRIPT.upper(),
    "lowercase": PEACE_TRANSCRIPT.lower(),
    "extra whitespace": PEACE_TRANSCRIPT.replace(" ", "\t\xa0 ").replace("\n", " \n\n\t"),
    "no space after colon": PEACE_TRANSCRIPT.replace(": ", ":"),
    "log prefix": PEACE_TRANSCRIPT.replace("\n", "\n[info] "),
    "colors": re.sub(r"(played: )(\w+)", "\\1\x1b[1;31m\\2\x1b(B\x1b[m", PEACE_TRANSCRIPT),
    "suit symbols": PEACE_TRANSCRIPT.replace("H\n", "♥\n").replace("10S", "TS"),
    "suit words": re.sub(r"(played: )(\w+)H", r"\1the \2 of Hearts", PEACE_TRANSCRIPT),
    "shell prompt": f"ana@lab:~$ java Peace\n{PEACE_TRANSCRIPT}n\nana@lab:~$ ",
    "two rounds": PEACE_TRANSCRIPT.rstrip() + " y" + PEACE_TRANSCRIPT,
    "dealer first": re.sub(r"(Player played.*\n)(Dealer played.*\n)", r"\2\1", PEACE_TRANSCRIPT),
    "computer": PEACE_TRANSCRIPT.replace("Dealer", "Computer"),
    "wins the trick": PEACE_TRANSCRIPT.replace("'s card wins", " wins the trick"),
    "no trick numbers": remove_lines(PEACE_TRANSCRIPT, "Trick number"),
    "numbered from 0": re.sub(
        r"(?<=number: )\d+", lambda match: str(int(match[0]) - 1), PEACE_TRANSCRIPT
    ),
}


def test_manual_prints_homework_format():
    manual = (Path(__file__).parents[2] / "docs" / "class.md").read_text("utf-8")
    format_file = files("peace_tui.checker.parser").joinpath("homework.format")
    assert format_file.read_text("utf-8") in manual


@pytest.mark.parametrize("variant", EQUIVALENT_TRANSCRIPTS)
def test_equivalent_transcript_is_right_and_loads_as_its_deal(variant):
    content = EQUIVALENT_TRANSCRIPTS[variant]
    assert get_findings(content) == []
    assert load_game(make_source(content), {}).deal.hands == games.PEACE_7.hands


@pytest.mark.parametrize(
    "ending", ["The computer wins.", "Dealer won!", "The dealer won the game", "You lose."]
)
def test_variant_of_ending_is_checked(ending):
    assert get_findings(LOST_TRANSCRIPT.replace("Dealer wins!", ending)) == []
    assert get_fault_kinds(SHORT_TRANSCRIPT.replace("You win!", ending)) == ["wrong-verdict"]


def test_wrong_limbo_count_is_fault():
    (fault,) = get_faults(WAR_TRANSCRIPT.replace("are 8 cards", "are 2 cards", 1))
    assert (fault.kind, fault.trick) == ("wrong-count", 7)
    assert (fault.file_says, fault.rules_say) == ("limbo has 2 cards", "it should be 8")


@pytest.mark.parametrize("transcript", [PEACE_TRANSCRIPT, WAR_TRANSCRIPT], ids=["peace", "war"])
@pytest.mark.parametrize("number", [3, 5, 40])
def test_wrong_trick_number_is_one_fault(transcript, number):
    (fault,) = get_faults(transcript.replace("number: 4\n", f"number: {number}\n"))
    assert (fault.kind, fault.rules_say) == ("wrong-number", "this is trick 4")


def test_wrong_side_running_out_is_fault():
    (fault,) = get_faults(WAR_TRANSCRIPT.replace("The dealer ran out", "You ran out"))
    assert (fault.kind, fault.file_says) == ("wrong-verdict", "the player loses")


def test_winner_of_peace_may_run_out_of_cards():
    transcript = SHORT_TRANSCRIPT.replace("Game is", "You ran out of cards.\nGame is")
    assert get_findings(transcript) == []
    assert "who won the game" in get_first_inconclusive(transcript.replace("You win!", ""))[1]


def test_unnumbered_one_trick_rounds_are_unread():
    transcript = games.format_transcript(games.make_deal("9C", "9D"))
    _, subject = get_first_inconclusive(remove_lines(transcript * 2, "Trick number"))
    assert subject == "whether the game ends here, since more tricks follow"


def test_loop_period_is_checked():
    transcript = games.format_transcript(Deal.shuffled(Rules(mode="war", pickup="player-first"), 5))
    assert "every 52 tricks" in transcript
    assert get_findings(transcript) == []
    _, subject = get_first_inconclusive(transcript.replace("every 52", "every 50"))
    assert subject == "whether the game repeats every 50 tricks"


def test_stated_hand_size_is_checked():
    hands = (" ".join(map(str, hand[:20])) for hand in games.PEACE_7.hands)
    transcript = games.format_transcript(games.make_deal(*hands))
    assert get_findings(transcript) == []
    assert get_fault_kinds(transcript.replace("has 20 cards", "has 21 cards", 1)) == [
        "missing-trick"
    ]


@pytest.mark.parametrize("next_line", ["Let's play", "Trick number: 5", "It's a tie!", "Play an"])
def test_unmatched_line_with_name_and_number_is_unread(next_line):
    transcript = PEACE_TRANSCRIPT.replace(next_line, f"Dealer won 30 cards\n{next_line}")
    assert get_first_inconclusive(transcript)[0] == "Dealer won 30 cards"


@pytest.mark.parametrize("line", ["The dealer sighs", "Burned: 5H"])
def test_unmatched_line_among_tricks_is_noted_and_blocks_faults(line):
    def insert_line(transcript):
        return transcript.replace("Trick number: 5\n", f"{line}\nTrick number: 5\n")

    result = run_checker(insert_line(PEACE_TRANSCRIPT))
    assert result.verdict == "right"
    assert result.notes[0].startswith("line 23 is the first")
    assert get_first_inconclusive(insert_line(WRONG_TRANSCRIPT))[0] == line
    assert get_fault_kinds(f"{line}\n{WRONG_TRANSCRIPT}{line}") == ["wrong-winner"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Dealer wins!", "Dealer wins 30 to 22"),
        ("Dealer wins!", "30 to 22: Dealer wins"),
        ("card wins.", "card wins 2 cards."),
        ("some Peace!", "some Peace, with 6 cards!"),
    ],
)
def test_number_outside_match_is_right_with_one_note(old, new):
    assert run_checker(LOST_TRANSCRIPT).notes == []
    line_number = LOST_TRANSCRIPT.partition(old)[0].count("\n") + 1
    result = run_checker(LOST_TRANSCRIPT.replace(old, new))
    assert result.verdict == "right"
    (note,) = result.notes
    assert note.startswith(f"line {line_number} is the first with a number that was not checked")


@pytest.mark.parametrize(("gap", "is_noted"), [("", True), ("{...}", False)])
def test_number_in_gap_or_side_name_is_not_outside_match(gap, is_noted):
    output_format = f"sides: P1 / P2\n{{card1}} v {{card2}}\n{{champion}} wins{gap}"
    result = run_checker("Peace\nP1 and P2: AC v KS\nP1 wins by 2", output_format)
    assert result.verdict == "right"
    noted_lines = [note.split()[1] for note in result.notes if "outside the pattern" in note]
    assert noted_lines == (["3"] if is_noted else [])


def test_second_line_for_trick_winner_is_right():
    transcript = re.sub(r"(\w+)'s card wins.", r"\g<0>\n\1 wins this trick.", WAR_TRANSCRIPT)
    assert get_findings(transcript, mode="war") == []


@pytest.mark.parametrize("removed_lines", ["(?!)", "Trick number"])
def test_draw_message_before_war_is_right(removed_lines):
    transcript = WAR_TRANSCRIPT.replace("War! There", "It's a tie!\nWar! There")
    assert get_findings(remove_lines(transcript, removed_lines), mode="war") == []


@pytest.mark.parametrize("removed_lines", ["(?!)", "Trick number"])
@pytest.mark.parametrize("transcript", [PEACE_TRANSCRIPT, WAR_TRANSCRIPT], ids=["peace", "war"])
def test_ending_after_which_game_continues_is_unread(transcript, removed_lines):
    transcript = re.sub(r"(\w+)'s card wins.", r"\g<0>\n\1 wins again.", transcript)
    assert run_checker(remove_lines(transcript, removed_lines), full_deck=True).verdict == "unread"


@pytest.mark.parametrize("removed_lines", ["(?!)", "Trick number"])
def test_fault_in_later_round_is_proved(removed_lines):
    transcript = PEACE_TRANSCRIPT + PEACE_TRANSCRIPT.replace("It's a tie!", "You win!")
    ((round_number, fault),) = run_checker(remove_lines(transcript, removed_lines)).faults
    assert (round_number, fault.kind) == (2, "wrong-verdict")


@pytest.mark.parametrize(
    ("old", "new", "expected_subject"),
    [
        ("It's a tie!", "Level.", "whether the game was tied"),
        ("Dealer played: 6H", "Dealer played: Joker", "other card"),
        ("Dealer played: 6H", "Dealer played: 6 of Cups", "what this line means"),
        ("6H\nPlayer's card wins.", "6H\nHurray for the player", "who won this trick"),
        ("6H\nPlayer's card wins.", "6H\nWar!\nPlayer's card wins.", "both a tie and a winner"),
        ("It's a tie!", "It's a tie!\nYou win!", "what this line means"),
    ],
)
def test_missing_or_contradictory_line_is_unread(old, new, expected_subject):
    _, subject = get_first_inconclusive(PEACE_TRANSCRIPT.replace(old, new))
    assert expected_subject in subject


def test_other_wording_is_rejected_with_advice():
    with pytest.raises(InputError, match=r"'\{side\} played: \{card\}'.*peace check --shapes"):
        run_checker(PEACE_TRANSCRIPT.replace("played:", "shows"))


@pytest.mark.parametrize("output_options", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize("game", [["--mode", "duel", "--seed", "7"], ["--puzzle", "1"]], ids=str)
def test_duel_transcript_is_rejected(run_cli, monkeypatch, game, output_options):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(InputError, match="transcript of Duel"):
        run_checker(run_cli("text", *game, *output_options)[1])
