"""Validation of War."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from peace_tui.checker.loader import load_game
from peace_tui.engine import Deal, Pair, Pickup, Rules
from peace_tui.engine.cards import PACK
from peace_tui.errors import InputError
from tests.support import games
from tests.support.checker import (
    WAR_TRANSCRIPT,
    get_fault_kinds,
    get_faults,
    get_findings,
    get_first_inconclusive,
    make_source,
    remove_lines,
    run_checker,
    truncate_before_trick,
)

CARDS_FORMAT = """sides: Player / Dealer
{side} played: {card}
{winner}'s card wins
War!{tie}
"""
COUNTS_FORMAT = "sides: Ana / Ben\n{count1} v {count2}\n{champion} won"
COUNT_ROWS = ["{} v {}\n".format(*trick.score) for trick in games.collect_events(games.WAR_7)[:-1]]


def format_war_7(**rules):
    return games.format_transcript(replace(games.WAR_7, rules=Rules(mode="war", **rules)))


def test_unfinished_game_is_right_only_after_two_periods_of_loop():
    deal = Deal.shuffled(Rules(mode="war", pickup="player-first"), 5)
    transcript = games.format_transcript(deal)
    result = run_checker(truncate_before_trick(transcript, 550))
    assert result.verdict == "right"
    assert "the game is endless: it repeats every 52 tricks" in result.notes
    assert "file stops" in get_first_inconclusive(truncate_before_trick(transcript, 100))[1]


def test_small_uneven_deal_without_counts_is_never_wrong():
    rng = random.Random(1)
    for _ in range(30):
        cards = tuple(rng.sample(PACK, rng.randint(6, 13)))
        player_size = rng.randrange(1, len(cards))
        deal = Deal(games.WAR_RULES, Pair(cards[:player_size], cards[player_size:]))
        transcript = remove_lines(games.format_transcript(deal), "Player has|.*deck has")
        assert get_faults(transcript, CARDS_FORMAT, mode="war") == [], deal


@pytest.mark.parametrize(
    "deal",
    [
        games.make_deal("AC", "AD JD", mode="war"),
        games.make_deal("AC 2C", "AD JD", mode="war"),
        games.make_deal("AC 6S KS", "AD 10D 4D JC 7C 9C 6H 7H", mode="war", short="last-card"),
    ],
)
def test_side_may_run_short_in_first_war(deal):
    assert get_findings(games.format_transcript(deal)) == []


@pytest.mark.parametrize("hands", [("5H 9D 9H 10H", "6H 8C 3C KD"), ("2S", "2C")])
def test_small_deal_that_is_cut_off_is_never_wrong(hands):
    lines = games.format_transcript(games.make_deal(*hands, mode="war")).split("\n")
    for line_count in range(5, min(40, len(lines))):
        assert get_faults("\n".join(lines[:line_count]), mode="war", down=3) == [], line_count


@pytest.mark.parametrize("pickup", [pickup for pickup in Pickup if pickup is not Pickup.SHUFFLED])
def test_pickup_order_is_checked_only_if_assigned(pickup):
    transcript = format_war_7(pickup="shuffled")
    assert get_findings(transcript) == []
    assert get_fault_kinds(transcript, pickup=pickup) == ["card-not-held"]


def test_playing_card_that_other_side_won_is_fault():
    lines = WAR_TRANSCRIPT.split("\n")
    first_index, fifth_index = (lines.index(f"Trick number: {number}") for number in (1, 5))
    lines[fifth_index + 1 : fifth_index + 4] = lines[first_index + 1 : first_index + 4]
    fault = get_faults(remove_lines("\n".join(lines), "Player has"))[0]
    assert fault.kind == "card-not-held"
    assert fault.rules_say == "the player won it in trick 1"


def test_trick_after_loser_runs_out_is_fault():
    deal = games.make_deal("AC KC", "2D 3D", mode="war")
    extra_trick = "Trick number: 3\nPlayer played: AC\nDealer played: 2D\nPlayer's card wins.\n"
    transcript = games.format_transcript(deal).replace("Game is", f"{extra_trick}Game is")
    assert get_fault_kinds(transcript, deal=deal, mode="war") == ["extra-trick"]


def test_early_end_is_fault_unless_limit_or_quitting_explains_it():
    start = truncate_before_trick(WAR_TRANSCRIPT, 48)
    assert get_fault_kinds(start + "It's a tie!") == ["early-end"]
    result = run_checker(start + "That is the limit.\nIt's a tie!")
    assert (result.verdict, result.notes) == ("right", ["it stops at a limit, after 47 tricks"])
    assert run_checker(start + "I quit.\nDealer wins!").verdict == "unread"
    earlier_mention = start.replace("Trick number: 5\n", "That is the limit.\n")
    assert get_fault_kinds(earlier_mention + "It's a tie!") == ["early-end"]


def test_early_end_at_round_number_is_inconclusive():
    output = truncate_before_trick(WAR_TRANSCRIPT, 41) + "It's a tie!"
    assert get_first_inconclusive(output)[1] == "whether it may stop at a limit, after 40 tricks"


def test_wrong_champion_is_fault():
    assert get_fault_kinds(WAR_TRANSCRIPT.replace("You win!", "Dealer wins!")) == ["wrong-verdict"]


def test_reversed_winners_are_identified_as_likely_bug():
    other_names = {"Player": "Dealer", "Dealer": "Player"}
    transcript = re.sub(r"\w+(?='s card)", lambda match: other_names[match[0]], WAR_TRANSCRIPT)
    assert run_checker(transcript).likely_bug == "the lower card wins"


def test_lost_limbo_is_reported_at_deciding_trick():
    before, separator, after = WAR_TRANSCRIPT.partition("Trick number: 13")
    after = re.sub(r"(?<=Player has )\d+", lambda match: str(int(match[0]) - 8), after)
    result = run_checker(before + separator + after)
    assert [fault.trick for _, fault in result.faults] == [13]
    assert result.likely_bug == "the cards of a war do not all reach its winner"


def test_other_down_is_noted_if_limbo_states_it_and_otherwise_inconclusive():
    transcript = format_war_7(down=1)
    result = run_checker(transcript)
    assert result.verdict == "right"
    assert "1 card face down" in result.notes[0]
    assert run_checker(transcript, down=3).verdict == "wrong"
    transcript = re.sub("War! There.*", "War!", transcript)
    assert "give --down" in get_first_inconclusive(transcript)[1]
    assert get_findings(transcript, down=1) == []


def test_short_rule_is_checked_only_if_assigned():
    transcript = format_war_7(short="draw")
    assert get_findings(transcript) == []
    assert get_fault_kinds(transcript, short="lose") == ["wrong-verdict"]


def test_winner_may_receive_limbo_when_loser_is_short():
    transcript = remove_lines(WAR_TRANSCRIPT, "Limbo has")
    assert get_findings(re.sub(r"(?<=Player's deck has )\d+", "52", transcript)) == []


def test_decks_may_be_counted_before_face_down_cards_are_laid():
    def add_face_down_cards(match):
        return f"{match[1]}Player has {int(match[2]) + 3} cards, dealer has {int(match[3]) + 3}"

    regex = r"(War! .*\n)Player has (\d+) .* (\d+)"
    assert get_findings(re.sub(regex, add_face_down_cards, WAR_TRANSCRIPT, count=3)) == []


def test_war_without_deciding_cards_is_right_with_note():
    result = run_checker(
        re.sub(r"(War! There.*\n.*\n)\n.*\n.*\n.*\n", r"\1", WAR_TRANSCRIPT, count=3)
    )
    assert result.verdict == "right"
    assert result.notes == ["it does not show the cards that decide a war"]


def test_tricks_of_war_may_share_number():
    number = 0
    paragraphs = []
    for paragraph in WAR_TRANSCRIPT.split("\n\n"):
        paragraphs.append(re.sub(r"(?<=number: )\d+", str(number), paragraph))
        number += "War! There" not in paragraph
    assert get_findings("\n\n".join(paragraphs)) == []


def test_initial_counts_are_checked_against_their_own_round():
    transcript = WAR_TRANSCRIPT.replace("\n", "\nPlayer has 26 cards, dealer has 26.\n", 1)
    assert get_findings(transcript * 2) == []
    _, subject = get_first_inconclusive(transcript.replace("has 26", "has 27", 1))
    assert subject == "this count, where 26 was expected"


def test_transcript_without_its_start_is_inconclusive():
    transcript = WAR_TRANSCRIPT.partition("Trick number: 30\n")[2]
    assert "top of the output" in get_first_inconclusive(transcript)[1]


def test_tally_of_game_without_its_tricks_is_inconclusive():
    tally = WAR_TRANSCRIPT.partition("Game is over")[2]
    assert get_first_inconclusive(tally + WAR_TRANSCRIPT * 2)[1] == "what this line means"


def test_limbo_counts_do_not_prove_size_of_deal():
    deal = games.make_deal("5S KD 4H QC 7D 2S", "KS 3H QD 6S 3C 9D", mode="war")
    transcript = remove_lines(games.format_transcript(deal), "Player has")
    assert get_faults(truncate_before_trick(transcript, 8), mode="war") == []


def test_rank_one_may_be_lowest_rank():
    deal = Deal.shuffled(Rules(mode="war", ace="low"), 1)
    lines = ["Welcome"]
    for trick in games.collect_events(deal, 40):
        lines += [f"Player played: {trick.cards.player.value}"]
        lines += [f"Dealer played: {trick.cards.dealer.value}"]
        lines += [f"{trick.winner}'s card wins" if trick.winner else "War!"]
    output = "\n".join([*lines, "Turn limit reached.", "It's a tie!"])
    assert "lowest card is a 1" in run_checker(output).notes[0]
    assert "an ace or the lowest" in get_first_inconclusive(output, ace="high")[1]


def test_war_transcript_is_rejected_as_deal():
    with pytest.raises(InputError, match="transcript of War"):
        load_game(make_source(WAR_TRANSCRIPT), {})


def test_counts_only_game_is_right_with_note():
    result = run_checker(("".join(COUNT_ROWS) + "Ana won\n") * 2, COUNTS_FORMAT)
    assert (result.verdict, len(result.rounds)) == ("right", 2)
    assert "it prints no cards, so only its counts and its ending were checked" in result.notes


def test_counts_only_game_without_war_gets_note():
    note = "its counts show no war, so it may ignore equal ranks"
    rows = [f"Player {26 + lead}, dealer {26 - lead}\n" for lead in range(1, 27)]
    manual = (Path(__file__).parents[2] / "docs" / "class.md").read_text("utf-8")
    format_text = manual.split("**The War assignment**")[1].split("```")[1]
    result = run_checker("".join(rows) + "Player wins game 1\n", format_text, mode="war")
    assert result.verdict == "right"
    assert note in result.notes
    assert note not in run_checker("".join(COUNT_ROWS) + "Ana won\n", COUNTS_FORMAT).notes


def test_counts_only_game_reports_unreachable_row_and_wrong_champion():
    assert get_fault_kinds("".join(COUNT_ROWS) + "Ben won", COUNTS_FORMAT) == ["wrong-verdict"]
    rows = [*COUNT_ROWS[:3], "20 v 20\n", *COUNT_ROWS[4:]]
    assert get_fault_kinds("".join(rows) + "Ana won", COUNTS_FORMAT) == ["wrong-count"]


@pytest.mark.parametrize(
    ("rows", "expected_subject"),
    [
        (COUNT_ROWS[:40], "file stops"),
        ([f"{9 * number} v {8 * number}\n" for number in range(1, 27)], "no cards were found"),
    ],
    ids=["unfinished", "points"],
)
def test_counts_that_are_not_whole_game_of_war_are_inconclusive(rows, expected_subject):
    assert expected_subject in get_first_inconclusive("".join(rows), COUNTS_FORMAT)[1]
