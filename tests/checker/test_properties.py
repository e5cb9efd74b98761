"""Seeded properties: a correct game is never `wrong`, and an incorrect one is never `right`."""

import random
import re
from dataclasses import asdict

import pytest
from hypothesis import assume, given, settings

from peace_tui.checker.loader import load_game
from peace_tui.engine import Deal, Mode, Reason, Rules
from peace_tui.engine.cards import PACK
from tests.checker.fake_program import BUGS_BY_MODE, MAX_TRICK_COUNT, OUTPUT_FORMAT, FakeProgram
from tests.support import games
from tests.support.checker import get_findings, make_source, remove_lines, run_checker
from tests.support.strategies import deals

TRIAL_COUNT = 25
MAX_GAME_LENGTH = 120
HARMLESS_LINES = (
    "",
    "----------",
    "Press Enter to continue...",
    "Shuffling the deck",
    "The dealer sighs",
    "Player has a lucky streak of 3",
    "Your hand: 5H 9C KD",
    "Caught ValueError: not a number",
    "No segmentation fault this time",
    "Welcome to War!",
    "It's a tie!",
    "Dealer wins the toss",
    "You win!",
    "You ran out of cards, so your winnings are your deck",
    "Let's play some more",
)
RULE_SETS = (
    Rules(),
    Rules(ties="void"),
    Rules(ties="carry"),
    Rules(mode="war"),
    Rules(mode="war", down=1, pickup="loser-first"),
)
SIDE_SWAPS = {"Player": "Dealer", "Dealer": "Player", "You": "Dealer", "The dealer": "You"}


def deal_short_game(rules, rng):
    """Return a random deal whose game is short, and does not end in the middle of a war."""
    while True:
        deal = Deal.shuffled(rules, rng.getrandbits(32))
        last_event = games.collect_events(deal, MAX_GAME_LENGTH)[-1]
        if getattr(last_event, "reason", None) in (Reason.MOST_CARDS, Reason.OUT_OF_CARDS):
            return deal


@settings(max_examples=30)
@given(deals)
def test_builtin_output_is_right_with_or_without_its_rules(deal):
    assume(hasattr(games.collect_events(deal, 200)[-1], "reason"))
    transcript = games.format_transcript(deal)
    assert get_findings(transcript) == []
    assert get_findings(transcript * 2, deal=deal, **asdict(deal.rules)) == []
    if deal.rules.mode is Mode.PEACE:
        assert load_game(make_source(transcript), {}).deal.hands == deal.hands


@pytest.mark.parametrize("removed_lines", ["(?!)", "Trick number", "Trick number|Player has"])
@pytest.mark.parametrize("rules", RULE_SETS, ids=range(len(RULE_SETS)))
def test_inserting_harmless_lines_never_makes_right_transcript_wrong(rules, removed_lines):
    rng = random.Random(f"{rules} {removed_lines}")
    transcript = "".join(games.format_transcript(deal_short_game(rules, rng)) for _ in range(2))
    transcript = remove_lines(transcript, removed_lines)
    assert get_findings(transcript, **asdict(rules)) == []
    for _ in range(TRIAL_COUNT):
        lines = transcript.split("\n")
        harmless_line = rng.choice(HARMLESS_LINES)
        for _ in range(rng.choice([1, 1, 5])):
            lines.insert(rng.randint(0, len(lines)), harmless_line)
        assignment = rng.choice([{}, asdict(rules) | {"full_deck": True}])
        assert run_checker("\n".join(lines), **assignment).faults == [], harmless_line


def replace_random_match(text, regex, get_replacement, rng):
    match = rng.choice(list(re.finditer(regex, text, re.MULTILINE)))
    return text[: match.start()] + get_replacement(match[0]) + text[match.end() :]


def mutate_card(text, rng):
    def get_other_card(name):
        return rng.choice([str(card) for card in PACK if str(card) != name])

    return replace_random_match(text, r"(?<=played: )\w+", get_other_card, rng)


def mutate_trick_winner(text, rng):
    return replace_random_match(text, r"^\w+(?='s card wins)", SIDE_SWAPS.get, rng)


def mutate_game_result(text, rng):
    def get_other_result(result):
        return SIDE_SWAPS.get(result, "You win!")

    regex = r"^(?:You|Dealer|The dealer)(?= wins?!| ran out)|^It's a tie!"
    return replace_random_match(text, regex, get_other_result, rng)


def mutate_number(text, rng):
    def get_other_number(number):
        return str(int(number) + rng.choice([-10, -2, -1, 1, 2, 10]))

    # Choose the kind of line first, so that the rare kinds are covered.
    prefixes = ("number: ", "There are ", "Player has ", "dealer has ", "pile has ", "deck has ")
    prefix = rng.choice([prefix for prefix in prefixes if prefix in text])
    return replace_random_match(text, rf"(?<={prefix})[0-9]+", get_other_number, rng)


@pytest.mark.parametrize(
    "mutate", [mutate_card, mutate_trick_winner, mutate_game_result, mutate_number]
)
@pytest.mark.parametrize("rules", RULE_SETS, ids=range(len(RULE_SETS)))
def test_changing_one_checked_value_never_leaves_transcript_right(rules, mutate):
    rng = random.Random(f"{rules} {mutate.__name__}")
    deal = deal_short_game(rules, rng)
    transcript = games.format_transcript(deal)
    assignment = asdict(rules)
    if mutate is mutate_card and rules.mode is Mode.WAR:
        # A card that is seen only once could be swapped with a face-down one in another deal.
        assignment["deal"] = deal
    assert get_findings(transcript, **assignment) == []
    for _ in range(TRIAL_COUNT):
        mutated = mutate(transcript, rng)
        changed_lines = set(mutated.split("\n")) ^ set(transcript.split("\n"))
        assert run_checker(mutated, **assignment).verdict != "right", changed_lines


def list_finished_games(mode, game_count, bug=None, **options):
    programs = []
    for seed in range(10 * game_count):
        program = FakeProgram(mode, seed, bug, **options)
        if program.is_bug_injected == bool(bug) and program.trick_count < MAX_TRICK_COUNT:
            programs.append(program)
        if len(programs) == game_count:
            return programs
    raise AssertionError(f"fewer than {game_count} games finished with bug={bug!r}")


@pytest.mark.parametrize("mode", BUGS_BY_MODE)
def test_independent_program_is_right_unless_bug_is_injected(mode):
    for program in list_finished_games(mode, 5):
        assert get_findings(program.output, OUTPUT_FORMAT) == []
    for bug in BUGS_BY_MODE[mode]:
        for program in list_finished_games(mode, 2, bug):
            assert run_checker(program.output, OUTPUT_FORMAT, mode=mode).verdict == "wrong", bug


def test_duplicate_card_in_peace_is_not_excused_as_war_with_two_decks():
    (program,) = list_finished_games("peace", 1, "duplicate card", prints_counts=False)
    assert run_checker(program.output, OUTPUT_FORMAT).verdict == "wrong"


@pytest.mark.parametrize("prints_counts", [True, False])
@pytest.mark.parametrize("down", [0, 1, 3])
def test_reshuffled_war_is_never_wrong_when_down_is_not_assigned(down, prints_counts):
    options = {"down": down, "reshuffles": True, "prints_counts": prints_counts}
    for program in list_finished_games("war", 6, **options):
        assert run_checker(program.output, OUTPUT_FORMAT, mode="war").faults == []


@pytest.mark.parametrize("prints_counts", [True, False])
@pytest.mark.parametrize("mode", BUGS_BY_MODE)
def test_right_game_without_its_start_or_end_is_never_wrong(mode, prints_counts):
    (program,) = list_finished_games(mode, 1, prints_counts=prints_counts)
    lines = program.output.splitlines(keepends=True)
    for index in range(4, len(lines) - 4, len(lines) // 7):
        for part in (lines[index:], lines[:index]):
            assert run_checker("".join(part), OUTPUT_FORMAT, mode=mode).faults == [], index
