"""A submitted file, on disk or in an archive, whose contents are read on demand."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from peace_tui.checker.submissions import file_types
from peace_tui.errors import InputError
from peace_tui.files import source
from peace_tui.files.source import SourceFile
lazy from peace_tui.checker.submissions.html_text import extract_text

# Whitespace and byte-order marks, in UTF-8 or UTF-16.
_BLANK_BYTES = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"


class NoOutputError(InputError):
    """The file is empty, or was not intended as a program's output."""


class SourceCodeError(NoOutputError):
    def __init__(self, file_name: str) -> None:
        super().__init__("this is source code, or a file that goes with it", file_name)


def read_no_bytes(_limit: int) -> bytes:
    return b""


class SubmittedFile(NamedTuple):
    """A file or directory. Directories are listed because an empty one identifies a student."""

    name: str
    """The path shown in reports."""
    path_parts: tuple[str, ...]
    """The path within the class's directory or archive. A directory's last part is empty."""
    read_bytes: Callable[[int], bytes] = read_no_bytes
    """Reads until the end, or until the given limit is exceeded. Raises InputError."""
    uncompressed_size: int | None = None
    """None unless the file is in an archive."""
    is_lms_metadata: bool = False
    """Whether the LMS generated the file. It may still contain text that the student entered."""

    @property
    def is_directory(self) -> bool:
        return not self.path_parts[-1]

    @property
    def is_archive(self) -> bool:
        return self.path_parts[-1].lower().endswith(".zip")

    def is_source_code(self, text: str) -> bool:
        """Return whether the file's name, or `text`, its contents, indicates source code."""
        return file_types.is_project_file(self.path_parts[-1]) or file_types.has_source_code(text)

    def read(self) -> SourceFile:
        """Return the file's text. Raise InputError if it is unreadable, empty or not text."""
        data = self.read_bytes(source.MAX_FILE_BYTES)
        display_name = "standard input" if self.name == "-" else self.name
        suffix = PurePosixPath(self.name).suffix.lower()
        document_type = file_types.detect_document_type(data, suffix)
        if document_type:
            advice = "ask for the program's output as a plain text file"
            raise InputError(f"this is {document_type}; {advice}", display_name)
        if not data.strip(_BLANK_BYTES):
            raise NoOutputError("the file is empty", display_name)
        if file_types.is_project_file(self.path_parts[-1]) and b"\0" in data:
            raise SourceCodeError(display_name)
        source_file = SourceFile.decode(display_name, data, allow_truncation=True)
        if suffix in (".html", ".htm"):
            return SourceFile(display_name, extract_text(source_file))
        return source_file

    def with_error(self, error: InputError) -> SubmittedFile:
        """Return a file that raises `error` when read, so that only its student is affected."""

        def raise_error(_limit: int) -> bytes:
            raise error

        # Even a directory becomes a file, because directories are not graded.
        file_name = self.path_parts[-1] or "."
        return SubmittedFile(self.name, (*self.path_parts[:-1], file_name), raise_error)
