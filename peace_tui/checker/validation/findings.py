"""The state of one round's validation, and its findings."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from peace_tui.checker.transcript import ParsedRound, Transcript
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.replay import TrickState
from peace_tui.engine import Deal, Pair
from peace_tui.engine.cards import PACK

TRUNCATED_START_MESSAGE = "the top of the output may be missing"
OFF_BY_N_TOLERANCE = 2
"""The largest difference in tricks or cards that an off-by-one bug or a variant rule explains."""


@dataclass(frozen=True, slots=True)
class Fault:
    """A proved violation of the rules. The field names are keys of the JSON report."""

    kind: str
    line: int
    trick: int | None
    file_says: str
    rules_say: str


class InconclusiveCheck(NamedTuple):
    """Something that could not be checked. `subject` completes "could not check ..."."""

    line: int
    subject: str
    is_rule_independent: bool = False
    """Whether it is not evidence against the candidate rules."""
    is_format_mismatch: bool = False
    """Whether it shows that the file does not follow the format, so that no fault is proved."""


@dataclass(slots=True)
class Findings:
    faults: list[Fault] = field(default_factory=list)
    inconclusive_checks: list[InconclusiveCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    confirmed_count: int = 0
    """The number of reported values that were found to be correct."""

    def add_fault(self, fault: Fault, is_proved: bool, subject: str) -> None:
        """Add `fault` if `is_proved`, otherwise an inconclusive check of `subject`."""
        if is_proved:
            self.faults.append(fault)
        else:
            self.add_inconclusive(fault.line, subject)

    def add_inconclusive(self, line: int, subject: str, is_rule_independent: bool = False) -> None:
        self.inconclusive_checks.append(InconclusiveCheck(line, subject, is_rule_independent))

    def add_format_mismatch(self, line: int, subject: str) -> None:
        self.inconclusive_checks.append(InconclusiveCheck(line, subject, is_format_mismatch=True))

    def downgrade_faults(self, subject: str) -> None:
        """Replace every fault with an inconclusive check of `subject`."""
        for fault in self.faults:
            self.add_inconclusive(fault.line, subject)
        self.faults.clear()

    def merge(self, other: Findings) -> None:
        self.faults += other.faults
        self.inconclusive_checks += other.inconclusive_checks
        self.notes += other.notes
        self.confirmed_count += other.confirmed_count

    @property
    def mismatch_lines(self) -> list[int]:
        """The lines of the values that the candidate rules do not explain."""
        lines = [fault.line for fault in self.faults]
        for check in self.inconclusive_checks:
            if not check.is_rule_independent:
                lines.append(check.line)
        return lines

    @property
    def first_mismatch_line(self) -> float:
        return min(self.mismatch_lines, default=inf)


@dataclass
class RoundValidation:
    """One round, replayed under one set of rules from one pair of hand sizes."""

    transcript: Transcript
    parsed_round: ParsedRound
    candidate: RuleCandidate
    hand_sizes: Pair[int]
    states: list[TrickState]
    """The state after each trick. It is shorter than `tricks` if the game ends too soon."""
    known_deal: Deal | None = None
    """The assigned deal, if the round's cards match it."""
    findings: Findings = field(default_factory=Findings)
    valid_trick_count: float = inf
    """The number of tricks before the first mismatch other than a wrong winner."""

    def __post_init__(self) -> None:
        self.tricks = self.parsed_round.tricks
        """The tricks to validate, from which an incomplete last trick may be removed."""

    @property
    def last_state(self) -> TrickState:
        return self.states[-1] if self.states else TrickState.from_hand_sizes(self.hand_sizes)

    @property
    def has_full_deck(self) -> bool:
        return sum(self.hand_sizes) >= len(PACK)


def merge_findings(validations: list[RoundValidation]) -> Findings:
    findings = Findings()
    for validation in validations:
        findings.merge(validation.findings)
    return findings
