"""Validates a transcript's rounds under one set of rules, inferring the size of each deal."""

from bisect import bisect_right
from dataclasses import replace
from math import inf
from operator import attrgetter

from peace_tui.checker.transcript import FIRST_TRICK_NUMBERS, ParsedRound, Transcript
from peace_tui.checker.validation import counts, counts_only, deals, numbering, peace, war
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import (
    OFF_BY_N_TOLERANCE,
    TRUNCATED_START_MESSAGE,
    RoundValidation,
)
from peace_tui.checker.validation.replay import FULL_DECK_HAND_SIZES, replay_tricks
from peace_tui.checker.validation.winners import WinnerValidation
from peace_tui.engine import Deal, Pair
from peace_tui.formatting.narration import FULL_HAND_SIZE

INFERENCE_TRICK_COUNT = 1000
"""Rules and hand sizes are inferred from this many tricks, which is more than most games have."""
_MIN_MATCHING_TRICKS = 4
"""Correct counts in more than this many tricks corroborate a pair of hand sizes."""
MAX_VALIDATION_COST = 240_000
"""Bounds the validation time of a file, in units of one replayed trick."""
_COST_PER_REPLAY = 15
"""The fixed cost of replaying a round, in units of one replayed trick."""


class TranscriptValidator:
    """Validates rounds in order, until the cost in replayed tricks exceeds a limit."""

    def __init__(self, transcript: Transcript, candidate: RuleCandidate) -> None:
        self._transcript = transcript
        self._candidate = candidate
        self._cost = 0

    def validate_rounds(
        self, max_round_count: int | None = None, max_round_length: int | None = None
    ) -> list[RoundValidation]:
        """Return a validation for each round, stopping once `MAX_VALIDATION_COST` is exceeded.

        `max_round_count` and `max_round_length`, in tricks, restrict it to the file's start.
        """
        rounds = self._transcript.rounds
        validations = []
        unconfirmed_end_line = None
        for index, parsed_round in enumerate(rounds[:max_round_count]):
            # A program may shuffle for later rounds, so only the first must match the deal.
            deal = self._candidate.assignment.deal if index == 0 else None
            validation = self._validate_round(_truncate_round(parsed_round, max_round_length), deal)
            validations.append(validation)
            has_next_round = index + 1 < len(rounds)
            if has_next_round and not _is_new_game_certain(validation, rounds[index + 1]):
                unconfirmed_end_line = unconfirmed_end_line or parsed_round.end_line
            if unconfirmed_end_line:
                _downgrade_faults_after_ending(validation, unconfirmed_end_line)
            if self._cost > MAX_VALIDATION_COST:
                break
        return validations

    def _validate_round(self, parsed_round: ParsedRound, deal: Deal | None) -> RoundValidation:
        winners = WinnerValidation(self._transcript, parsed_round, self._candidate)
        if deal:
            return self._replay_round(parsed_round, winners, Pair(*map(len, deal.hands)), deal)
        if not self._candidate.has_wars:
            hand_sizes = deals.infer_peace_hand_sizes(self._transcript, parsed_round)
            return self._replay_round(parsed_round, winners, hand_sizes)
        prefix = _truncate_round(parsed_round, INFERENCE_TRICK_COUNT)
        if prefix is parsed_round:
            return self._infer_war_hand_sizes(parsed_round, winners)
        prefix_winners = WinnerValidation(self._transcript, prefix, self._candidate)
        best = self._infer_war_hand_sizes(prefix, prefix_winners)
        return self._replay_round(parsed_round, winners, best.hand_sizes)

    def _infer_war_hand_sizes(
        self, parsed_round: ParsedRound, winners: WinnerValidation
    ) -> RoundValidation:
        """Prefer a full deck, unless other sizes explain every trick or more of the counts."""
        best = self._replay_round(parsed_round, winners, FULL_DECK_HAND_SIZES)
        first_tricks = parsed_round.tricks[:_MIN_MATCHING_TRICKS]
        has_counts = any(trick.has_card_counts for trick in first_tricks)
        if self._transcript.has_cards:
            max_coincidental_count = _MIN_MATCHING_TRICKS if has_counts else FULL_HAND_SIZE
            if best.valid_trick_count > max_coincidental_count:
                return best
        elif best.valid_trick_count == inf:
            return best
        for hand_sizes in deals.list_unusual_war_hand_sizes(parsed_round, self._candidate):
            validation = self._replay_round(parsed_round, winners, hand_sizes)
            if validation.valid_trick_count == inf:
                return validation
            threshold = max(_MIN_MATCHING_TRICKS, best.valid_trick_count)
            is_corroborated = has_counts and validation.valid_trick_count > threshold
            reaches_last_trick = validation.valid_trick_count >= len(parsed_round.tricks) - 1
            confirms_more = validation.findings.confirmed_count > best.findings.confirmed_count
            is_small_deal = not validation.has_full_deck and reaches_last_trick and confirms_more
            if is_corroborated or is_small_deal:
                best = validation
        return best

    def _replay_round(
        self,
        parsed_round: ParsedRound,
        winners: WinnerValidation,
        hand_sizes: Pair[int],
        deal: Deal | None = None,
    ) -> RoundValidation:
        transcript = self._transcript
        candidate = self._candidate
        if not transcript.has_cards:
            states = counts_only.replay_rows(parsed_round.tricks, candidate, hand_sizes)
            validation = RoundValidation(transcript, parsed_round, candidate, hand_sizes, states)
            validation.known_deal = deal
            counts_only.check_rows(validation)
            self._finish_replay(validation)
            return validation
        # After a wrong winner, the counts may follow either it or the cards. Both are one fault.
        validations = []
        for winner_sequence in winners.winner_sequences:
            states = replay_tricks(parsed_round.tricks, winner_sequence, candidate, hand_sizes)
            validation = RoundValidation(transcript, parsed_round, candidate, hand_sizes, states)
            _run_checks(validation, deal)
            self._finish_replay(validation)
            validations.append(validation)
            if not validation.findings.mismatch_lines:
                break
        # If the game does not continue as if equal ranks had a winner, a war may be unreported.
        allow_unreported_wars = candidate.has_wars and bool(validations[0].findings.mismatch_lines)
        best = min(validations, key=_get_mismatch_sort_key)
        winners.add_findings_to(best.findings, allow_unreported_wars)
        return best

    def _finish_replay(self, validation: RoundValidation) -> None:
        self._cost += _COST_PER_REPLAY + len(validation.states)
        mismatch_line = validation.findings.first_mismatch_line
        if mismatch_line < inf:
            next_index = bisect_right(validation.tricks, mismatch_line, key=attrgetter("line"))
            validation.valid_trick_count = next_index - 1
        deals.check_deal_size(validation)


def _truncate_round(parsed_round: ParsedRound, max_length: int | None) -> ParsedRound:
    if max_length is None or len(parsed_round.tricks) <= max_length:
        return parsed_round
    return replace(parsed_round, tricks=parsed_round.tricks[:max_length], is_truncated=True)


def _get_mismatch_sort_key(validation: RoundValidation) -> tuple[int, float]:
    return len(validation.findings.mismatch_lines), -validation.valid_trick_count


def _run_checks(validation: RoundValidation, deal: Deal | None) -> None:
    parsed_round = validation.parsed_round
    findings = validation.findings
    has_wars = validation.candidate.has_wars
    if not has_wars:
        peace.check_duplicate_cards(validation)
    if not parsed_round.has_start and parsed_round.first_trick_number is not None:
        subject = f"the start of the game, since {TRUNCATED_START_MESSAGE}"
        findings.add_inconclusive(parsed_round.tricks[0].line, subject, is_rule_independent=True)
        return
    if numbering.check_missing_card(validation) or numbering.check_trick_numbers(validation):
        return
    if deal:
        deals.check_assigned_deal(validation, deal)
    count_findings = counts.check_counts(validation)
    if has_wars:
        findings.merge(count_findings)
        war.check_round(validation, _is_war_start_known(validation))
    else:
        peace.check_ending(validation, count_findings)


def _is_war_start_known(validation: RoundValidation) -> bool:
    """Return whether the header or the first counts show that the round starts at its deal."""
    if validation.parsed_round.has_start:
        return True
    if validation.hand_sizes != FULL_DECK_HAND_SIZES or not validation.findings.confirmed_count:
        return False
    tricks = validation.tricks[:INFERENCE_TRICK_COUNT]
    lines_with_counts = [trick.line for trick in tricks if trick.has_card_counts]
    if len(lines_with_counts) <= _MIN_MATCHING_TRICKS:
        return False
    return lines_with_counts[_MIN_MATCHING_TRICKS] < validation.findings.first_mismatch_line


def _is_new_game_certain(validation: RoundValidation, next_round: ParsedRound) -> bool:
    """Return whether `next_round` cannot be the continuation of the validated round."""
    last_trick = validation.tricks[-1] if validation.tricks else None
    if last_trick and next_round.tricks[0].number:
        # The numbering restarts, unless a war in the first trick shares its number.
        is_first_number = last_trick.number and last_trick.number.value in FIRST_TRICK_NUMBERS
        return not (is_first_number and last_trick.has_equal_ranks)
    if validation.last_state.end and (validation.has_full_deck or validation.known_deal):
        return True
    combined_length = len(validation.tricks) + len(next_round.tricks)
    is_too_long = combined_length > FULL_HAND_SIZE + OFF_BY_N_TOLERANCE
    return is_too_long and not validation.candidate.has_wars


def _downgrade_faults_after_ending(validation: RoundValidation, end_line: int) -> None:
    """Make inconclusive each fault that depends on whether a game really ends at `end_line`."""
    findings = validation.findings
    proved_faults = []
    for fault in findings.faults:
        is_wrong_rank = (
            fault.kind == "wrong-winner"
            and fault.trick is not None
            and not validation.parsed_round.tricks[fault.trick - 1].has_equal_ranks
        )
        if is_wrong_rank or fault.line < end_line:
            proved_faults.append(fault)
    subject = "whether the game ends here, since more tricks follow"
    if len(proved_faults) < len(findings.faults):
        findings.faults = proved_faults
        findings.add_inconclusive(end_line, subject)
    elif len(validation.tricks) == 1 and not validation.tricks[0].number:
        # Any trick, with its winner read as the champion, is a valid one-trick game.
        findings.add_inconclusive(end_line, subject, is_rule_independent=True)
