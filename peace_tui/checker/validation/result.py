"""Validates a whole transcript, and derives its verdict."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from peace_tui.checker.transcript import FormatCoverage, Topic, Transcript
from peace_tui.checker.validation import bugs, deals
from peace_tui.checker.validation.assignment import Assignment, RuleCandidate
from peace_tui.checker.validation.findings import (
    Fault,
    Findings,
    InconclusiveCheck,
    RoundValidation,
    merge_findings,
)
from peace_tui.checker.validation.rounds import TranscriptValidator
from peace_tui.checker.validation.rule_inference import infer_rules
from peace_tui.engine import Ace, Rules, Ties
from peace_tui.formatting.phrases import pluralize
from peace_tui.options import make_rules

_NOTES_BY_TIE_RULE = {
    Ties.VOID: "equal ranks tie, and both cards leave the game (--ties void)",
    Ties.CARRY: "equal ranks tie, and both cards go to the next trick's winner (--ties carry)",
}


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    UNREAD = "unread"
    MISSING = "missing"
    """For a student who submitted no output."""


@dataclass
class ValidationResult:
    transcript: Transcript
    rules: Rules
    rounds: list[RoundValidation] = field(default_factory=list)
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    """Each fault with the 1-based number of its round."""
    inconclusive_checks: list[InconclusiveCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    likely_bug: str | None = None

    @property
    def trick_count(self) -> int:
        if self.transcript.has_cards:
            return self.transcript.trick_count
        # A row of counts may represent no trick, or a whole war.
        return sum(validation.last_state.trick_count for validation in self.rounds)

    @property
    def verdict(self) -> Verdict:
        if self.faults:
            return Verdict.WRONG
        if self.inconclusive_checks:
            return Verdict.UNREAD
        return Verdict.RIGHT

    def add_inconclusive(self, line: int, subject: str) -> None:
        self.inconclusive_checks.append(InconclusiveCheck(line, subject))


def validate_transcript(transcript: Transcript, assignment: Assignment) -> ValidationResult:
    """Validate `transcript` under the rules, among those allowed, that explain it best."""
    if transcript.rounds:
        result = _validate_rounds(transcript, infer_rules(transcript, assignment))
    else:
        result = ValidationResult(transcript, make_rules(assignment.options))
    crash = transcript.crash
    if crash and crash.has_external_cause:
        subject = "the ending, since the program's input ran out or it was stopped"
        result.add_inconclusive(crash.line, subject)
    elif crash:
        fault = Fault("crash", crash.line, None, crash.text, "a program must not crash")
        result.faults.append((max(1, len(result.rounds)), fault))
    result.inconclusive_checks.sort()
    return result


def _validate_rounds(transcript: Transcript, candidate: RuleCandidate) -> ValidationResult:
    validations = TranscriptValidator(transcript, candidate).validate_rounds()
    findings = merge_findings(validations)
    result = ValidationResult(transcript, candidate.rules, validations)
    format_mismatch = _find_format_mismatch(transcript.coverage, findings)
    if format_mismatch:
        result.inconclusive_checks = [format_mismatch]
    else:
        result.inconclusive_checks = findings.inconclusive_checks
        for round_number, validation in enumerate(validations, 1):
            for fault in sorted(validation.findings.faults, key=lambda fault: fault.line):
                result.faults.append((round_number, fault))
        result.likely_bug = bugs.find_likely_bug(transcript, result.faults, candidate)
    stuck_loop_fault = bugs.find_stuck_loop(transcript)
    if stuck_loop_fault and not result.faults:
        result.faults = [(len(validations), stuck_loop_fault)]
        result.likely_bug = bugs.STUCK_LOOP_BUG
    _report_truncation(result)
    _report_format_coverage(result)
    _report_inferred_rules(result, candidate)
    for note, round_count in Counter(findings.notes).items():
        if round_count < len(validations):
            note = f"in {round_count} of {len(validations)} rounds, {note}"
        result.notes.append(note)
    result.notes += deals.list_shuffle_notes(transcript.rounds[: len(validations)])
    return result


def _find_format_mismatch(coverage: FormatCoverage, findings: Findings) -> InconclusiveCheck | None:
    """Return the reason, if any, why the file fits the format too poorly to prove a fault."""
    if coverage.first_false_ending_line:
        subject = "what this line means, since it reads as the game's result but the game goes on"
        return InconclusiveCheck(coverage.first_false_ending_line, subject)
    if coverage.first_ambiguous_line:
        return InconclusiveCheck(coverage.first_ambiguous_line, "what this line means")
    for check in findings.inconclusive_checks:
        if check.is_format_mismatch:
            return check
    if findings.faults and coverage.first_unmatched_line:
        subject = "the game, since the format has no place for this line"
        return InconclusiveCheck(coverage.first_unmatched_line, subject)
    return None


def _report_truncation(result: ValidationResult) -> None:
    transcript = result.transcript
    round_count = len(result.rounds)
    reason = transcript.truncation_reason
    if round_count < len(transcript.rounds):
        reason = f"the file is too long to validate beyond round {round_count:,}"
    if reason:
        result.notes.append(f"{reason}, and was checked as far as that limit")
        last_line = transcript.rounds[round_count - 1].last_line
        result.add_inconclusive(last_line, f"what follows, since {reason}")


def _report_format_coverage(result: ValidationResult) -> None:
    """Report each part of the file that was not checked, because of its format."""
    transcript = result.transcript
    coverage = transcript.coverage
    uncovered_topics = [
        topic for topic in (Topic.WINNERS, Topic.CHAMPION) if topic not in coverage.topics
    ]
    if coverage.topics.isdisjoint({Topic.COUNTS, Topic.WINS}):
        uncovered_topics.append(Topic.COUNTS)
    if uncovered_topics:
        topic_list = ", ".join(uncovered_topics)
        result.notes.append(f"not checked, since the format leaves them out: {topic_list}")
    if not transcript.has_cards:
        result.notes.append("it prints no cards, so only its counts and its ending were checked")
    last_round = transcript.rounds[-1]
    if not last_round.is_truncated:
        for topic, pattern in coverage.unmatched_patterns.items():
            subject = f"{topic}, since no line matches {pattern}"
            result.add_inconclusive(last_round.last_line, subject)
    if coverage.first_unmatched_count_line:
        subject = "the number in this line, since it matches no pattern of the format"
        result.add_inconclusive(coverage.first_unmatched_count_line, subject)
    if coverage.first_unmatched_line and result.verdict is Verdict.RIGHT:
        result.notes.append(
            f"line {coverage.first_unmatched_line} is the first that names a card or a side "
            "and was not checked, since the format has no place for it"
        )
    if coverage.first_partly_matched_line and result.verdict is Verdict.RIGHT:
        result.notes.append(
            f"line {coverage.first_partly_matched_line} is the first with a number "
            "that was not checked, since it is outside the pattern that the line matches"
        )


def _report_inferred_rules(result: ValidationResult, candidate: RuleCandidate) -> None:
    """Report each rule that was inferred to differ from its default."""
    rules = candidate.rules
    transcript = result.transcript
    first_line = transcript.rounds[0].tricks[0].line
    if rules.ace is not candidate.assignment.options.get("ace", rules.ace):
        result.add_inconclusive(first_line, "whether its 1 is an ace or the lowest rank")
    elif rules.ace is Ace.LOW and not candidate.is_assigned("ace"):
        is_stated = transcript.header.is_ace_low
        reason = "it says that aces are low" if is_stated else "its lowest card is a 1"
        result.notes.append(f"{reason}; --ace high would make that a fault")
    if rules.ties in _NOTES_BY_TIE_RULE and not candidate.is_assigned("ties"):
        result.notes.append(_NOTES_BY_TIE_RULE[rules.ties])
    default_down = Rules().down
    if rules.down == default_down or candidate.is_assigned("down"):
        return
    description = f"each side lays {pluralize(rules.down, 'card')} face down in its wars"
    wars = [trick for trick in transcript.iter_tricks() if trick.has_equal_ranks]
    if wars and any(count.topic is Topic.LIMBO for count in wars[0].counts):
        result.notes.append(f"{description}; --down {default_down} would make that a fault")
    else:
        # Another number is either a house rule or a bug, and only the teacher knows which.
        line = wars[0].line if wars else first_line
        result.add_inconclusive(line, f"whether it is right that {description}; give --down")
