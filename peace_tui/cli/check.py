"""Grade the transcripts of Peace and War programs.

Exit status: 0 if every file is right, 1 if one is wrong, 2 if one is unread or missing.
"""

import csv
import gc
import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter

from peace_tui.arguments import CommandParser
from peace_tui.checker import grading, report, submissions
from peace_tui.checker.parser import draft_format
from peace_tui.checker.report import FileReport
from peace_tui.checker.submissions import SubmittedFile
from peace_tui.checker.validation import Verdict
from peace_tui.cli import output, print_diagnostic
from peace_tui.cli.assignment_options import (
    add_assignment_options,
    build_assignment,
    load_output_format,
)
from peace_tui.errors import InputError
from peace_tui.files import atomic_write
from peace_tui.formatting import command_line

_EXIT_STATUS_BY_VERDICT = {
    Verdict.RIGHT: 0,
    Verdict.WRONG: 1,
    Verdict.UNREAD: 2,
    Verdict.MISSING: 2,
}
_MAX_DETAILED_REPORT_COUNT = 5
_ONLY_SOURCE_CODE_MESSAGE = (
    "programs are not run, and no file here holds a game: ask for each program's output as a "
    "plain text file, or run them first, as 'Run the programs' in docs/class.md shows"
)
_GradeFunction = Callable[[SubmittedFile], FileReport]


def add_options(parser: CommandParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a transcript, or a directory or zip archive of them (- is standard input)",
    )
    parser.add_argument(
        "--shapes", action="store_true", help="print a draft format for a transcript"
    )
    parser.add_argument(
        "--json", action="store_true", help="print a JSON list, with one object per file"
    )
    parser.add_argument("--csv", metavar="FILE", help="write a row for each file (- prints them)")
    parser.add_argument(
        "--by-student",
        action="store_true",
        help="give each student their worst verdict",
    )
    parser.add_argument(
        "--details", action="store_true", help="list each file's faults, even for a whole class"
    )
    add_assignment_options(parser)


def run_command(options: Namespace) -> int:
    output.validate_output_options(options)
    paths = command_line.expand_wildcards(options.files)
    if options.shapes:
        return _print_shapes(paths, options)
    assignment = build_assignment(options)
    output_format = load_output_format(options)
    is_class_submission = options.by_student or any(
        submissions.is_collection(path) for path in paths
    )
    submitted_files = submissions.collect_files(paths)
    if options.csv is not None:
        submitted_files = _exclude_output_csv(submitted_files, paths, options)
    grade_file = partial(
        grading.grade_file,
        assignment=assignment,
        output_format=output_format,
        is_class_submission=is_class_submission,
    )
    roster = submissions.build_roster(submitted_files)
    reports = (
        _grade_by_student(roster, grade_file)
        if options.by_student
        else _grade_by_file(roster, grade_file)
    )
    if not reports:
        raise InputError("no student files found", paths[0])
    grading.add_shared_deal_notes(reports)
    _print_results(reports, options, is_class_submission, roster.layout_description)
    if options.csv is not None:
        _write_csv(reports, options.csv)
    return max(_EXIT_STATUS_BY_VERDICT[file_report.verdict] for file_report in reports)


def _print_shapes(paths: list[str], options: Namespace) -> int:
    if len(paths) > 1 or submissions.is_collection(paths[0]):
        raise InputError(
            f"--shapes takes one file, such as your solution's output; got {', '.join(paths)}"
        )
    if options.json or options.csv is not None or options.format is not None:
        raise InputError("--shapes cannot be combined with --json, --csv or --format")
    (submitted_file,) = submissions.collect_files(paths)
    print(*draft_format(submitted_file.read()), sep="\n")
    return 0


def _exclude_output_csv(
    submitted_files: list[SubmittedFile], paths: list[str], options: Namespace
) -> list[SubmittedFile]:
    """Return `submitted_files` without a previous `--csv` output, which may be in their directory.

    Raises InputError if `--csv` would overwrite an input, or if no files remain.
    """
    if options.csv.lower().endswith(".csv"):
        submitted_files = [
            submitted_file
            for submitted_file in submitted_files
            if not atomic_write.is_same_file(submitted_file.name, options.csv)
        ]
    input_paths = paths + [submitted_file.name for submitted_file in submitted_files]
    for path in (options.deal, options.format):
        if path:
            input_paths.append(path)
    atomic_write.validate_output_path(options.csv, input_paths)
    if all(submitted_file.is_directory for submitted_file in submitted_files):
        raise InputError("no files found except the previous --csv output", paths[0])
    return submitted_files


def _grade_by_student(roster: submissions.Roster, grade_file: _GradeFunction) -> list[FileReport]:
    files_by_student = defaultdict[str, list[SubmittedFile]](list)
    for student, submitted_file in roster.student_files:
        files_by_student[student].append(submitted_file)
    reports = []
    for student in sorted(files_by_student, key=str.casefold):
        reports.append(
            grading.aggregate_student_report(
                student, _grade_files(files_by_student[student], grade_file)
            )
        )
    return reports


def _grade_by_file(roster: submissions.Roster, grade_file: _GradeFunction) -> list[FileReport]:
    reports = []
    for _, student_files in groupby(roster.student_files, key=itemgetter(0)):
        reports += _grade_files([submitted_file for _, submitted_file in student_files], grade_file)
    return reports


def _grade_files(
    submitted_files: list[SubmittedFile], grade_file: _GradeFunction
) -> list[FileReport]:
    reports = []
    for submitted_file in submissions.expand_archives(submitted_files):
        # A long file allocates millions of small objects, which the GC would scan repeatedly.
        gc.disable()
        try:
            reports.append(grade_file(submitted_file))
        finally:
            gc.enable()
    return reports


def _print_results(
    reports: list[FileReport], options: Namespace, is_class_submission: bool, layout: str
) -> None:
    is_brief = is_class_submission or len(reports) > _MAX_DETAILED_REPORT_COUNT
    is_text_output = not options.json and options.csv != "-"
    if options.json:
        print(json.dumps([file_report.to_json_dict() for file_report in reports], indent=2))
    elif is_text_output:
        if options.by_student:
            print(f"Students: {layout}.")
        _print_text_reports(reports, options.details or not is_brief, options.by_student)
    if not is_brief:
        for file_report in reports:
            if file_report.error and (options.json or not file_report.mode):
                print_diagnostic(file_report.error)
    if options.by_student and not is_text_output:
        print_diagnostic(layout)
    if grading.has_only_source_code(reports):
        print_diagnostic(_ONLY_SOURCE_CODE_MESSAGE)


def _print_text_reports(
    reports: list[FileReport], should_show_details: bool, is_grouped_by_student: bool
) -> None:
    for file_report in reports:
        if should_show_details and (file_report.mode or file_report.faults):
            print(file_report.format_details())
        elif not should_show_details or len(reports) > 1 or is_grouped_by_student:
            print(file_report.format_summary())
    if len(reports) > 1 or not should_show_details:
        print(report.format_totals(reports, is_grouped_by_student))


def _write_csv(reports: list[FileReport], path: str) -> None:
    rows = [file_report.to_csv_row() for file_report in reports]
    with output.open_csv(path) as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
