"""Checks for missing cards, missing tricks and wrong trick numbers."""

from peace_tui.checker.transcript import FIRST_TRICK_NUMBERS, ParsedTrick
from peace_tui.checker.validation.findings import Fault, RoundValidation
from peace_tui.checker.validation.replay import MAX_HIDDEN_TIE_COUNT


def check_missing_card(validation: RoundValidation) -> bool:
    """Report a trick with only one card. Return whether the round cannot be replayed."""
    parsed_round = validation.parsed_round
    has_ended_war = validation.candidate.has_wars and parsed_round.end_line
    if not validation.tricks[-1].cards and (parsed_round.is_truncated or has_ended_war):
        # The file stops between two cards, or one side played after the other ran out.
        validation.tricks = validation.tricks[:-1]
        validation.states = validation.states[: len(validation.tricks)]
    for trick in validation.tricks:
        if not trick.cards:
            validation.findings.add_format_mismatch(trick.line, "this trick's other card")
            return True
    return not validation.states


def check_trick_numbers(validation: RoundValidation) -> bool:
    """Report the first wrong trick number. Return whether it shows that tricks are missing."""
    first_number = validation.parsed_round.first_trick_number
    if first_number is None:
        return False
    expected = first_number if first_number in FIRST_TRICK_NUMBERS else 1
    allowed_deficit = 0
    allowed_excess = 0
    for index, trick in enumerate(validation.tricks):
        if trick.number:
            if not -allowed_deficit <= trick.number.value - expected <= allowed_excess:
                return _add_number_fault(validation, index, expected)
            expected = trick.number.value
            allowed_deficit = 0
            allowed_excess = 0
        expected += 1
        if _is_tied(validation, trick):
            # The tricks of a war may share a number, and those of a hidden war may use some up.
            allowed_deficit += 1
            allowed_excess += MAX_HIDDEN_TIE_COUNT if trick.winner else 0
    return False


def _is_tied(validation: RoundValidation, trick: ParsedTrick) -> bool:
    return trick.has_equal_ranks and (validation.candidate.has_wars or not trick.winner)


def _add_number_fault(validation: RoundValidation, index: int, expected: int) -> bool:
    """Report the number of trick `index`. Return whether it shows that tricks are missing."""
    number = validation.tricks[index].number
    assert number
    file_says = f"trick number {number.value}"
    skipped_count = number.value - expected
    if validation.candidate.has_wars:
        following_tricks = validation.tricks[index + 1 : index + 2]
        numbers = [trick.number.value for trick in following_tricks if trick.number]
        is_gap = skipped_count > 0 and numbers != [expected + 1]
    else:
        is_gap = 0 < skipped_count <= validation.hand_sizes.player - len(validation.tricks)
    if not is_gap:
        rules_say = f"this is trick {expected}"
        fault = Fault("wrong-number", number.line, index + 1, file_says, rules_say)
        validation.findings.faults.append(fault)
        return False
    rules_say = format_missing_tricks(expected, skipped_count)
    fault = Fault("missing-trick", number.line, expected, file_says, rules_say)
    # A program may print only some tricks of a long War.
    is_proved = not validation.candidate.has_wars
    validation.findings.add_fault(fault, is_proved, "the tricks that are left out here")
    return True


def format_missing_tricks(first_number: int, missing_count: int) -> str:
    if missing_count == 1:
        return f"trick {first_number} is missing"
    return f"tricks {first_number} to {first_number + missing_count - 1} are missing"
