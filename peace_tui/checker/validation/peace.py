"""Checks specific to Peace: each card is played once, and the round ends with the hands."""

from collections import defaultdict

from peace_tui.checker.validation.endings import add_extra_trick_fault, check_game_result
from peace_tui.checker.validation.findings import (
    OFF_BY_N_TOLERANCE,
    TRUNCATED_START_MESSAGE,
    Fault,
    Findings,
    RoundValidation,
)
from peace_tui.checker.validation.numbering import format_missing_tricks
from peace_tui.engine import Card, Suit
from peace_tui.engine.cards import PACK
from peace_tui.engine.sides import get_side_with_more
from peace_tui.formatting.narration import FULL_HAND_SIZE
from peace_tui.formatting.phrases import pluralize


def check_duplicate_cards(validation: RoundValidation) -> None:
    """Check that no card is played twice. Call this before any other check adds a fault."""
    transcript = validation.transcript
    faults = validation.findings.faults
    copy_count = 1 if transcript.has_suits else len(Suit)
    plays_by_card = defaultdict[Card, list[tuple[int, int]]](list)
    for trick_number, trick in enumerate(validation.tricks[: validation.hand_sizes.player], 1):
        for side, card, line in trick.iter_plays():
            plays = plays_by_card[card]
            plays.append((trick_number, line))
            if len(plays) > copy_count:
                name = transcript.format_card(card)
                frequency = "twice" if copy_count == 1 else pluralize(copy_count + 1, "time")
                first_play = "in trick {} (line {})".format(*plays[0])
                file_says = f"{transcript.format_side(side)} played {name}"
                rules_say = f"{name} cannot be played {frequency}, and was played {first_play}"
                faults.append(Fault("card-twice", line, trick_number, file_says, rules_say))
    if not faults:
        return
    play_counts = [len(plays) for plays in plays_by_card.values()]
    if _may_have_two_decks(validation) and max(play_counts) <= 2 * copy_count:
        del faults[1:]
        validation.findings.downgrade_faults("whether it plays with two decks")
    elif transcript.has_suits and sum(play_counts) == len(PACK):
        unplayed_cards = [str(card) for card in PACK if card not in plays_by_card]
        verb = "is" if len(unplayed_cards) == 1 else "are"
        file_says = f"{' '.join(unplayed_cards)} {verb} never played"
        line = validation.parsed_round.last_line
        faults.append(Fault("card-never", line, None, file_says, "every card is played once"))


def _may_have_two_decks(validation: RoundValidation) -> bool:
    trick_count = len(validation.tricks)
    if trick_count > FULL_HAND_SIZE + OFF_BY_N_TOLERANCE:
        return True
    return trick_count != FULL_HAND_SIZE and not validation.parsed_round.has_start


def check_ending(validation: RoundValidation, count_findings: Findings) -> None:
    """Check the round's length and result. `count_findings` apply only if no trick is missing."""
    findings = validation.findings
    parsed_round = validation.parsed_round
    trick_count = len(validation.tricks)
    hand_size = validation.hand_sizes.player
    has_equal_ranks = any(trick.has_equal_ranks for trick in validation.tricks)
    if validation.transcript.has_suits and not has_equal_ranks:
        findings.notes.append("no trick had equal ranks, so none tested the suit rule")
    has_valid_counts = count_findings.confirmed_count > 0 and not count_findings.mismatch_lines
    may_lack_start = trick_count < FULL_HAND_SIZE and not parsed_round.has_start
    has_score = any(count.side for trick in validation.tricks for count in trick.counts)
    if may_lack_start and not (has_score and has_valid_counts):
        subject = f"the whole round, since {TRUNCATED_START_MESSAGE}"
        findings.add_inconclusive(validation.tricks[0].line, subject)
        return
    if trick_count < hand_size and not parsed_round.is_truncated:
        findings.confirmed_count += count_findings.confirmed_count
        _add_early_end_fault(validation)
        return
    findings.merge(count_findings)
    if trick_count > hand_size:
        rules_say = f"the round ends after {pluralize(hand_size, 'trick')}"
        add_extra_trick_fault(validation, rules_say, is_proved=True)
    elif not parsed_round.is_truncated:
        score = validation.last_state.cards_won
        reason = f", at {pluralize(max(score), 'card')} to {min(score)}"
        check_game_result(validation, [get_side_with_more(score)], reason)


def _add_early_end_fault(validation: RoundValidation) -> None:
    parsed_round = validation.parsed_round
    trick_count = len(validation.tricks)
    missing_count = validation.hand_sizes.player - trick_count
    is_length_required = (
        missing_count <= OFF_BY_N_TOLERANCE
        or validation.known_deal is not None
        or validation.candidate.assignment.requires_full_deck
    )
    has_ended = parsed_round.end_line is not None
    length = pluralize(trick_count, "trick")
    subject = "the rest of the round, since the file stops early"
    if has_ended and not is_length_required:
        subject = f"whether it may stop at a limit of {length}; see --full-deck"
    file_says = f"the round ends after {length}"
    rules_say = format_missing_tricks(trick_count + 1, missing_count)
    fault = Fault("missing-trick", parsed_round.last_line, trick_count + 1, file_says, rules_say)
    is_proved = has_ended and is_length_required and not parsed_round.mentions_quitting
    validation.findings.add_fault(fault, is_proved, subject)
