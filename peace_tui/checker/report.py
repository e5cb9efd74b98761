"""The report on a file or a student, and its text, JSON and CSV forms."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import IntEnum, auto
from pathlib import PureWindowsPath
from typing import NamedTuple

from peace_tui.checker.validation import Verdict
from peace_tui.checker.validation.findings import Fault
from peace_tui.engine import Mode, Side
from peace_tui.engine.games import get_features
from peace_tui.errors import escape_control_chars, escape_csv_formula
from peace_tui.formatting.phrases import pluralize

_MAX_SHOWN_FAULTS_PER_KIND = 3


class ContentType(IntEnum):
    """What a file contains. Only the files with a student's highest value decide the verdict."""

    EMPTY = auto()
    SOURCE_CODE = auto()
    UNKNOWN = auto()
    """No game was found, but the file may contain one, as a PDF may."""
    GAME = auto()


class UncheckedLine(NamedTuple):
    """A line that could not be checked. The field names are keys of the JSON report."""

    line: int
    text: str
    unchecked: str

    def __str__(self) -> str:
        return f"line {self.line}, '{self.text}': could not check {self.unchecked}"


@dataclass
class FileReport:
    """The result for a file, or for a student if `student` is set. It holds no transcript."""

    file: str
    verdict: Verdict = Verdict.UNREAD
    error: str | None = None
    """Why the verdict is neither `right` nor `wrong`."""
    mode: Mode | None = None
    round_count: int = 0
    trick_count: int = 0
    has_full_deck: bool = False
    side_names: dict[Side, str] = field(default_factory=dict)
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    """The first faults, each with the 1-based number of its round."""
    fault_counts: Counter[str] = field(default_factory=Counter)
    likely_bug: str | None = None
    unchecked_lines: list[UncheckedLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deal_fingerprints: set[str] = field(default_factory=set)
    """Those of all its deals except an assigned one."""
    content_type: ContentType = ContentType.GAME
    student: str | None = None
    file_names: list[str] = field(default_factory=list)
    """All the files that the student submitted."""

    @property
    def name(self) -> str:
        return self.student or self.file

    def to_json_dict(self) -> dict[str, object]:
        student_fields: dict[str, object] = {}
        if self.student is not None:
            student_fields = {"student": self.student, "files": self.file_names}
        return student_fields | {
            "file": self.file,
            "ok": self.verdict is Verdict.RIGHT,
            "rounds": self.round_count,
            "tricks": self.trick_count,
            "faults": [{"round": number, **asdict(fault)} for number, fault in self.faults],
            "error": self.error,
            "verdict": self.verdict,
            "mode": self.mode,
            "full_deck": self.has_full_deck,
            "sides": self.side_names or None,
            "fault_counts": dict(self.fault_counts),
            "likely_bug": self.likely_bug,
            "unread": [line._asdict() for line in self.unchecked_lines],
            "notes": self.notes,
        }

    def to_csv_row(self) -> dict[str, str]:
        cells: dict[str, object] = {"file": self.file, "verdict": self.verdict}
        if self.student is not None:
            cells = {"student": self.student, "verdict": self.verdict, "file": self.file}
        cells |= {
            "mode": self.mode or "",
            "rounds": self.round_count,
            "tricks": self.trick_count,
            "full_deck": str(self.has_full_deck).lower(),
            "faults": self.fault_counts.total(),
            "summary": self._format_reason(),
            "notes": "; ".join(self.notes),
        }
        return {column: escape_csv_formula(str(value)) for column, value in cells.items()}

    def format_summary(self) -> str:
        """Return the report as one line."""
        parts = [self._format_headline(), self._format_reason(), *self._format_notes()]
        return escape_control_chars("; ".join(filter(None, parts)))

    def format_details(self) -> str:
        """Return the report as a headline followed by indented lines."""
        lines = [self._format_headline(), *(f"  {line}" for line in self._iter_detail_lines())]
        return "\n".join(map(escape_control_chars, lines))

    def _format_headline(self) -> str:
        headline = f"{self.name}: {self.verdict}"
        if self.faults:
            headline += f", {pluralize(self.fault_counts.total(), 'fault')}"
        attributes = []
        if len(self.file_names) > 1:
            attributes.append(PureWindowsPath(self.file).name)  # splits at either kind of slash
        if self.mode:
            attributes.append(pluralize(self.round_count, "round"))
            attributes.append(pluralize(self.trick_count, "trick"))
            if not self.has_full_deck:
                attributes.append("not a full deck")
        if attributes:
            headline += f" ({', '.join(attributes)})"
        return headline

    def _format_reason(self) -> str:
        if self.likely_bug:
            return f"likely bug: {self.likely_bug}"
        if self.faults:
            _, fault = self.faults[0]
            return f"line {fault.line}: the file says {fault.file_says}, but {fault.rules_say}"
        if self.unchecked_lines:
            return str(self.unchecked_lines[0])
        return (self.error or "").removeprefix(f"{escape_control_chars(self.file)}: ")

    def _format_notes(self) -> list[str]:
        return [f"note: {note}" for note in self.notes]

    def _iter_detail_lines(self) -> Iterator[str]:
        if self.mode:
            player = f"{self.side_names[Side.PLAYER]} as the player"
            dealer = f"{self.side_names[Side.DEALER]} as the dealer"
            yield f"read as {get_features(self.mode).title}, with {player} and {dealer}"
        if self.likely_bug:
            yield f"likely bug: {self.likely_bug}"
        yield from self._iter_fault_lines()
        yield from map(str, self.unchecked_lines)
        if self.error and not self.unchecked_lines:
            yield self._format_reason()
        yield from self._format_notes()

    def _iter_fault_lines(self) -> Iterator[str]:
        shown_counts = Counter[str]()
        for round_number, fault in self.faults:
            if shown_counts[fault.kind] == _MAX_SHOWN_FAULTS_PER_KIND:
                continue
            shown_counts[fault.kind] += 1
            location = f"line {fault.line}"
            if self.round_count > 1:
                location += f", round {round_number}"
            if fault.trick:
                location += f", trick {fault.trick}"
            yield f"{location}: the file says {fault.file_says};"
            yield f"  the rules say {fault.rules_say}"
        omitted_counts = self.fault_counts - shown_counts
        if omitted_counts:
            parts = [f"{count:,} more {kind}" for kind, count in omitted_counts.items()]
            yield f"and {', '.join(parts)}"


def format_totals(reports: list[FileReport], is_grouped_by_student: bool) -> str:
    verdict_counts = Counter(report.verdict for report in reports)
    parts = []
    for verdict in Verdict:
        if is_grouped_by_student or verdict is not Verdict.MISSING:
            parts.append(f"{verdict_counts[verdict]:,} {verdict}")
    noun = "student" if is_grouped_by_student else "file"
    return f"{pluralize(len(reports), noun)}: {', '.join(parts)}"
