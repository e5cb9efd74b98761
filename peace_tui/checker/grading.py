"""Grades each submitted file, and aggregates the reports of each student."""

from collections import Counter, defaultdict
from dataclasses import replace

from peace_tui.checker import copy_detection
from peace_tui.checker.parser import OutputFormat, has_many_cards, parse_transcript
from peace_tui.checker.report import ContentType, FileReport, UncheckedLine
from peace_tui.checker.submissions import NoOutputError, SourceCodeError, SubmittedFile
from peace_tui.checker.transcript import Transcript
from peace_tui.checker.validation import Assignment, ValidationResult, Verdict, validate_transcript
from peace_tui.checker.validation.deals import compute_deal_fingerprint
from peace_tui.checker.validation.findings import InconclusiveCheck
from peace_tui.engine import Side
from peace_tui.errors import InputError, escape_control_chars, quote_truncated
from peace_tui.files.source import SourceFile
from peace_tui.formatting.phrases import pluralize

_MAX_REPORTED_FAULT_COUNT = 100
_MAX_REPORTED_UNCHECKED_COUNT = 10
_MIN_PASTED_TRICK_COUNT = 20
"""Source code with this many tricks has a run pasted into it. Fewer are examples or tests."""
_VERDICTS_BY_SEVERITY = (Verdict.MISSING, Verdict.RIGHT, Verdict.UNREAD, Verdict.WRONG)


def grade_file(
    submitted_file: SubmittedFile,
    assignment: Assignment,
    output_format: OutputFormat,
    is_class_submission: bool,
) -> FileReport:
    """Return the report for one file. If `is_class_submission`, copied output is `unread`."""
    try:
        source = submitted_file.read()
    except InputError as error:
        return _make_error_report(submitted_file, error)
    try:
        transcript = parse_transcript(source, output_format)
    except InputError as error:
        if submitted_file.is_source_code(source.normalized_text):
            return _make_error_report(submitted_file, SourceCodeError(source.name))
        if has_many_cards(source):
            return FileReport(submitted_file.name, error=str(error))
        return _make_error_report(submitted_file, error)
    has_few_tricks = transcript.trick_count < _MIN_PASTED_TRICK_COUNT
    if has_few_tricks and submitted_file.is_source_code(source.normalized_text):
        return _make_error_report(submitted_file, SourceCodeError(source.name))

    result = validate_transcript(transcript, assignment)
    report = _build_report(submitted_file.name, source, result)
    shuffled_rounds = transcript.rounds[1 if assignment.deal else 0 : len(result.rounds)]
    report.deal_fingerprints = set(filter(None, map(compute_deal_fingerprint, shuffled_rounds)))
    if is_class_submission and report.verdict is Verdict.RIGHT:
        _reject_copied_output(report, source, transcript, assignment)
    return report


def _reject_copied_output(
    report: FileReport, source: SourceFile, transcript: Transcript, assignment: Assignment
) -> None:
    if copy_detection.SAMPLE_RUN_FINGERPRINT in report.deal_fingerprints:
        message = "ask for a run of the student's own program"
    elif not assignment.deal and copy_detection.is_builtin_output(
        source.normalized_text, transcript
    ):
        message = "this is a game that 'peace text' prints; if you set its deal, give --seed"
    else:
        return
    report.verdict = Verdict.UNREAD
    report.error = escape_control_chars(f"{report.file}: {message}")


def _make_error_report(submitted_file: SubmittedFile, error: InputError) -> FileReport:
    if isinstance(error, SourceCodeError):
        content_type = ContentType.SOURCE_CODE
    elif isinstance(error, NoOutputError) or submitted_file.is_lms_metadata:
        content_type = ContentType.EMPTY
    else:
        content_type = ContentType.UNKNOWN
    return FileReport(submitted_file.name, error=str(error), content_type=content_type)


def _build_report(file_name: str, source: SourceFile, result: ValidationResult) -> FileReport:
    transcript = result.transcript
    report = FileReport(
        file_name,
        result.verdict,
        round_count=len(transcript.rounds),
        trick_count=result.trick_count,
        faults=result.faults[:_MAX_REPORTED_FAULT_COUNT],
        fault_counts=Counter(fault.kind for _, fault in result.faults),
        likely_bug=result.likely_bug,
        unchecked_lines=_quote_first_line_per_subject(result.inconclusive_checks, source),
        notes=list(result.notes),
    )
    if transcript.rounds:
        report.mode = result.rules.mode
        report.has_full_deck = all(validation.has_full_deck for validation in result.rounds)
        for side, name, ordinal in zip(Side, transcript.names, ("first", "second"), strict=True):
            report.side_names[side] = quote_truncated(name) if name else f"the {ordinal} card"
    if report.verdict is Verdict.UNREAD:
        report.error = escape_control_chars(f"{source.name}, {report.unchecked_lines[0]}")
    return report


def _quote_first_line_per_subject(
    checks: list[InconclusiveCheck], source: SourceFile
) -> list[UncheckedLine]:
    lines_by_subject: dict[str, UncheckedLine] = {}
    for check in checks:
        if len(lines_by_subject) == _MAX_REPORTED_UNCHECKED_COUNT:
            break
        if check.subject not in lines_by_subject:
            text = source.quote(check.line).removeprefix("'").removesuffix("'")
            lines_by_subject[check.subject] = UncheckedLine(check.line, text, check.subject)
    return list(lines_by_subject.values())


def add_shared_deal_notes(reports: list[FileReport]) -> None:
    """Add a note to each report that has the same deal as another, or as the sample run."""
    names_by_fingerprint = defaultdict[str, dict[str, None]](dict)  # dicts as ordered sets
    for report in reports:
        for fingerprint in report.deal_fingerprints:
            names_by_fingerprint[fingerprint][report.name] = None
    for report in reports:
        if copy_detection.SAMPLE_RUN_FINGERPRINT in report.deal_fingerprints:
            report.notes.append("it holds the sample run from the exercise's own text")
        other_names: dict[str, None] = {}
        for fingerprint in sorted(report.deal_fingerprints):
            other_names.update(names_by_fingerprint[fingerprint])
        other_names.pop(report.name, None)
        if not other_names:
            continue
        first_name, *remaining_names = other_names
        note = f"it has the same deal as {first_name}"
        if remaining_names:
            noun = "other student" if report.student else "other file"
            note += f" and {pluralize(len(remaining_names), noun)}"
        report.notes.append(note)


def aggregate_student_report(student: str, reports: list[FileReport]) -> FileReport:
    """Return the worst of a student's `reports`, among those with the most relevant content."""
    file_names = [report.file for report in reports]
    if not reports:
        reports = [FileReport("", error="nothing was handed in", content_type=ContentType.EMPTY)]
    content_type = max(report.content_type for report in reports)
    relevant_reports = [report for report in reports if report.content_type is content_type]
    if content_type <= ContentType.SOURCE_CODE:
        return replace(
            relevant_reports[0], verdict=Verdict.MISSING, student=student, file_names=file_names
        )
    worst = max(relevant_reports, key=lambda report: _VERDICTS_BY_SEVERITY.index(report.verdict))
    fingerprints = {value for report in relevant_reports for value in report.deal_fingerprints}
    return replace(worst, student=student, file_names=file_names, deal_fingerprints=fingerprints)


def has_only_source_code(reports: list[FileReport]) -> bool:
    """Return whether some file is source code, and no file holds a game."""
    content_types = {report.content_type for report in reports}
    return ContentType.SOURCE_CODE in content_types and ContentType.GAME not in content_types
