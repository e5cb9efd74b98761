"""Extracts the text that a student entered in an LMS, which exports it as an HTML page."""

from html.parser import HTMLParser
from typing import override

from peace_tui.files.source import SourceFile

# On broken markup, HTMLParser takes up to a second and 120 MB for this many characters.
MAX_HTML_LENGTH = 1_000_000
# The LMS writes the assignment's and the student's names in `title` and `h1`.
_SKIPPED_TAGS = {"title", "h1", "script", "style"}
_BLOCK_TAGS = {"p", "div", "li", "tr", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_CELL_TAGS = {"td", "th"}


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.fragments: list[str] = []
        self._is_skipping = False

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_skipping = tag in _SKIPPED_TAGS
        if tag == "br" or tag in _BLOCK_TAGS:
            self._end_line()

    @override
    def handle_endtag(self, tag: str) -> None:
        self._is_skipping = False
        if tag in _BLOCK_TAGS:
            self._end_line()
        elif tag in _CELL_TAGS:
            self.fragments.append(" ")

    @override
    def handle_data(self, data: str) -> None:
        if not self._is_skipping:
            self.fragments.append(data)

    def _end_line(self) -> None:
        if self.fragments and not self.fragments[-1].endswith("\n"):
            self.fragments.append("\n")


def extract_text(html_file: SourceFile) -> str:
    """Return the text of `html_file`. Raise InputError if it is too long or cannot be parsed."""
    if len(html_file.raw_text) > MAX_HTML_LENGTH:
        raise html_file.make_error(
            f"this HTML file exceeds the limit of {MAX_HTML_LENGTH:,} characters; "
            "ask for the program's output as a plain text file"
        )
    extractor = _TextExtractor()
    try:
        extractor.feed(html_file.raw_text)
        extractor.close()
    except ValueError:
        raise html_file.make_error("invalid HTML: a character reference is too long") from None
    return "".join(extractor.fragments)
