"""Lists the files that the command line names, and those in its directories and archives."""

import os
from functools import partial
from operator import attrgetter
from pathlib import Path

from peace_tui.checker.submissions import file_types
from peace_tui.checker.submissions.archives import list_archive, list_nested_archive
from peace_tui.checker.submissions.lms import detect_lms
from peace_tui.checker.submissions.submitted_file import SubmittedFile
from peace_tui.errors import InputError
from peace_tui.files import atomic_write, source

MAX_DIRECTORY_DEPTH = 50


def is_collection(path: str) -> bool:
    """Return whether `path` is a directory or a zip archive."""
    return Path(path).is_dir() or path.lower().endswith(".zip")


def collect_files(paths: list[str]) -> list[SubmittedFile]:
    """Return the files at `paths`. A single directory or archive is treated as the whole class."""
    if len(paths) == 1 and is_collection(paths[0]):
        return _list_class(paths[0])
    files = []
    for path in paths:
        # Unlike Path.resolve, abspath keeps the name of a symlink.
        base_name = Path(os.path.abspath(path)).name  # noqa: PTH100
        # A shell wildcard can match a backup.
        if len(paths) > 1 and atomic_write.is_csv_backup_name(base_name):
            continue
        if is_collection(path):
            files += _list_submission(path, base_name)
        else:
            files.append(SubmittedFile(path, (base_name,), partial(source.read_bytes, path)))
    if len(paths) == 1:
        return files
    return [file for file in files if not _is_csv_report(file)]


def _is_csv_report(file: SubmittedFile) -> bool:
    """Return whether `file` is the output of an earlier `--csv`, and not from an LMS's student."""
    file_name = file.path_parts[-1]
    if not file_name.lower().endswith(".csv") or detect_lms(file.path_parts[:1]):
        return False
    try:
        return file_types.has_csv_report_header(file.read_bytes(file_types.CSV_HEADER_SCAN_BYTES))
    except InputError:
        return False  # grading reports the error


def _list_class(path: str) -> list[SubmittedFile]:
    files = [file for file in _list_collection(path, ()) if not _is_csv_report(file)]
    if all(file.is_directory for file in files):
        raise InputError("no files found", path)
    if len(files) == 1 and files[0].is_archive:
        return list_nested_archive(files[0])
    return files


def _list_submission(path: str, base_name: str) -> list[SubmittedFile]:
    """List one of several collections. An unreadable or empty one is returned as a single file."""
    try:
        files = _list_collection(path, (base_name,))
    except InputError as error:
        return [SubmittedFile(path, (base_name,)).with_error(error)]
    return files or [SubmittedFile(path, (base_name, "."))]


def _list_collection(path: str, parent_parts: tuple[str, ...]) -> list[SubmittedFile]:
    if Path(path).is_dir():
        return _list_directory(path, parent_parts)
    return list_archive(path, path, parent_parts)


def _list_directory(path: str, parent_parts: tuple[str, ...]) -> list[SubmittedFile]:
    """List `path` recursively. Raise InputError if it is unreadable or nested too deeply."""
    if len(parent_parts) >= MAX_DIRECTORY_DEPTH:
        raise InputError(f"directory depth exceeds the limit of {MAX_DIRECTORY_DEPTH}", path)
    try:
        entries = sorted(os.scandir(path), key=attrgetter("name"))
    except OSError as error:
        raise InputError(f"cannot read directory: {error.strerror}", path) from None
    files = []
    for entry in entries:
        if file_types.is_ignored_name(entry.name):
            continue
        entry_path = str(Path(entry.path))
        path_parts = (*parent_parts, entry.name)
        # Skip other entry types: a symlink can point anywhere, and reading a FIFO can block.
        if entry.is_file(follow_symlinks=False):
            read_bytes = partial(source.read_bytes, entry_path)
            files.append(SubmittedFile(entry_path, path_parts, read_bytes))
        elif entry.is_dir(follow_symlinks=False):
            directory = SubmittedFile(entry_path, (*path_parts, ""))
            try:
                files += [directory, *_list_directory(entry_path, path_parts)]
            except InputError as error:
                files.append(directory.with_error(error))
    return files
