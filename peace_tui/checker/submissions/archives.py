"""Reads zip archives in memory, within limits that apply to each student separately."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from operator import attrgetter
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from peace_tui.checker.submissions.file_types import is_ignored_name
from peace_tui.checker.submissions.submitted_file import SubmittedFile, read_no_bytes
from peace_tui.errors import InputError, make_io_error
from peace_tui.files import source

MAX_ENTRY_COUNT = 10_000
MAX_UNCOMPRESSED_BYTES = 200 * 2**20
_MAX_NESTING_DEPTH = 2
_ENCRYPTED_FLAG = 0x1
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)
_EXTRACTION_ADVICE = "extract the archive and pass the directory"
_ENCRYPTED_MESSAGE = f"this zip archive is encrypted; {_EXTRACTION_ADVICE}"
_DAMAGED_MESSAGE = "this zip archive is damaged; download it again"


def list_archive(
    file: str | BytesIO, name: str, parent_parts: tuple[str, ...]
) -> list[SubmittedFile]:
    """Return the entries of the archive `file`, with `parent_parts` prefixed to their paths.

    Raises InputError, citing `name`, if the archive is unreadable, damaged or encrypted.
    """
    try:
        archive = ZipFile(file)
    except _ZIP_ERRORS as error:
        if isinstance(file, str) and isinstance(error, OSError) and not os.access(file, os.R_OK):
            raise make_io_error(name, error, "read") from None
        raise InputError(_DAMAGED_MESSAGE, name) from None
    file_entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if file_entries and all(entry.flag_bits & _ENCRYPTED_FLAG for entry in file_entries):
        raise InputError(_ENCRYPTED_MESSAGE, name)
    files = []
    for entry in archive.infolist():
        entry_parts = _split_entry_name(entry.filename)
        if any(is_ignored_name(part) for part in entry_parts):
            continue
        entry_name = "/".join([name, *entry_parts])
        read_bytes = partial(_read_entry, archive, entry, entry_name)
        path_parts = (*parent_parts, *entry_parts)
        files.append(SubmittedFile(entry_name, path_parts, read_bytes, entry.file_size))
    return sorted(files, key=attrgetter("path_parts"))


def list_nested_archive(archive: SubmittedFile) -> list[SubmittedFile]:
    data = archive.read_bytes(MAX_UNCOMPRESSED_BYTES)
    if len(data) > MAX_UNCOMPRESSED_BYTES:
        message = f"this zip archive exceeds the limit of {MAX_UNCOMPRESSED_BYTES // 2**20} MB"
        raise InputError(message, archive.name)
    return list_archive(BytesIO(data), archive.name, archive.path_parts)


def expand_archives(student_files: Iterable[SubmittedFile]) -> list[SubmittedFile]:
    """Return one student's files, without directories and with archives replaced by their entries.

    Any error, including an exceeded limit, is deferred until the returned file is read.
    """
    expanded_files = []
    entry_count = 0
    total_bytes = 0
    for student_file in student_files:
        for file, is_opened_archive in _walk_archives(student_file, _MAX_NESTING_DEPTH):
            if not is_opened_archive:
                expanded_files.append(file)
            if file.uncompressed_size is None:
                continue
            entry_count += 1
            read_limit = MAX_UNCOMPRESSED_BYTES if file.is_archive else source.MAX_FILE_BYTES
            total_bytes += min(file.uncompressed_size, read_limit)
            if entry_count > MAX_ENTRY_COUNT or total_bytes > MAX_UNCOMPRESSED_BYTES:
                message = (
                    f"this student's submission exceeds the limit of {MAX_ENTRY_COUNT:,} files "
                    f"or {MAX_UNCOMPRESSED_BYTES // 2**20} MB uncompressed"
                )
                return [student_file.with_error(InputError(message, student_file.name))]
    return expanded_files


def _walk_archives(file: SubmittedFile, max_depth: int) -> Iterator[tuple[SubmittedFile, bool]]:
    """Yield `file` and each file nested in it, with whether it is an archive that gets opened."""
    if file.is_directory:
        return
    should_open = file.is_archive and max_depth > 0
    yield file, should_open
    if not should_open:
        return
    try:
        entries = list_nested_archive(file)
    except InputError as error:
        yield file.with_error(error), False
        return
    if all(entry.is_directory for entry in entries):
        yield file._replace(read_bytes=read_no_bytes, uncompressed_size=None), False
    for entry in entries:
        yield from _walk_archives(entry, max_depth - 1)


def _split_entry_name(entry_name: str) -> list[str]:
    *directory_names, file_name = re.split(r"[/\\]", entry_name)
    directory_names = [name for name in directory_names if name not in ("", ".", "..")]
    return [*directory_names, file_name]


def _read_entry(archive: ZipFile, entry: ZipInfo, name: str, limit: int) -> bytes:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise InputError(_ENCRYPTED_MESSAGE, name)
    # For the other methods, zipfile does not bound the memory that one read decompresses into.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(
            f"unsupported zip compression method {entry.compress_type} "
            f"(expected stored or deflate); {_EXTRACTION_ADVICE}",
            name,
        )
    try:
        with archive.open(entry) as file:
            return file.read(limit + 1)
    except _ZIP_ERRORS:
        raise InputError(_DAMAGED_MESSAGE, name) from None
