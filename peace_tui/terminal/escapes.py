"""The escape sequences sent to the terminal, and a parser for those that Textual writes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from peace_tui.terminal.cells import split_into_cells

# Few modes are enabled, because any that is on when a connection drops stays on in the user's
# shell. Autowrap is left unchanged, since a terminal wraps only when text follows the last column.
# This enables the alternate screen, hides the cursor, and enables bracketed paste.
ENTER_APPLICATION_MODE = "\x1b[?1049h\x1b[?25l\x1b[?2004h"
# Reports clicks and the wheel, but not movement.
ENABLE_MOUSE = "\x1b[?1000h\x1b[?1006h"
DISABLE_MOUSE = "\x1b[?1006l\x1b[?1000l"
# The server also sends this after a child dies in mid-frame, so it resets the colors and the scroll
# region. It clears the screen for terminals with no alternate screen, as GNU screen by default.
EXIT_APPLICATION_MODE = "\x1b[0m\x1b[r\x1b[2J\x1b[H\x1b[?2004l\x1b[?1049l\x1b[?25h"
CURSOR_DOWN = "\x1bD"
"""Moves down one row in the same column, or scrolls if on the scroll region's last row."""
RESET_SCROLL_REGION = "\x1b[r"
RESET_RENDITION = "\x1b[m"

_CURSOR_MOVE_PATTERN = re.compile(r"\x1b\[([0-9]+);([0-9]+)H")
# A run of text with its SGR codes. Textual resets the colors after each run. A run may be empty.
_STYLED_RUN_PATTERN = re.compile(r"(?:\x1b\[([0-9;]*)m)?([^\x00-\x1f]*)(?:\x1b\[0m)?")
_SGR_CODE_PATTERN = re.compile(r"[34]8;5;[0-9]+|[34]8;2;[0-9]+;[0-9]+;[0-9]+|[0-9]+")
_BOLD = "1"
_NOT_BOLD = "22"
# Unlike reverse and underline, these attributes do not change how a space looks.
_GLYPH_ONLY_ATTRIBUTES = ("", _BOLD, "2")


class Rendition(NamedTuple):
    """The parts of an SGR sequence. An empty part means the terminal's default."""

    attributes: str = ""
    foreground: str = ""
    background: str = ""


CellRow = tuple[list[str], list[Rendition]]


def parse_positioned_rows(output: str) -> Iterator[tuple[int, int, CellRow]]:
    """Yield the column, row and cells of the text after each cursor move in Textual's `output`."""
    parts = _CURSOR_MOVE_PATTERN.split(output)
    for start in range(1, len(parts), 3):
        row, column, styled_text = parts[start : start + 3]
        yield int(column) - 1, int(row) - 1, parse_cell_row(styled_text)


def parse_cell_row(styled_text: str) -> CellRow:
    """Return the characters of `styled_text`, one per cell, and the rendition of each."""
    characters: list[str] = []
    renditions: list[Rendition] = []
    for codes, text in _STYLED_RUN_PATTERN.findall(styled_text):
        cells = split_into_cells(text)
        characters += cells
        renditions += [_parse_rendition(codes)] * len(cells)
    return characters, renditions


@lru_cache(1024)
def _parse_rendition(codes: str) -> Rendition:
    attributes = []
    foreground = ""
    background = ""
    for code in _SGR_CODE_PATTERN.findall(codes):
        sgr_parameter = int(code.partition(";")[0])
        if 30 <= sgr_parameter <= 38 or 90 <= sgr_parameter <= 97:
            foreground = code
        elif 40 <= sgr_parameter <= 48 or 100 <= sgr_parameter <= 107:
            background = code
        elif 0 < sgr_parameter < 30:
            attributes.append(code)
    return Rendition(";".join(attributes), foreground, background)


@lru_cache(4096)
def encode_rendition_change(old: Rendition | None, new: Rendition) -> str:
    """Return the shortest SGR sequence from `old` to `new`. `old` is None if it is unknown."""
    if old == new:
        return ""
    if old is None or old.attributes not in ("", _BOLD, new.attributes):
        codes = ["0", *new]
    else:
        codes = []
        if old.attributes == _BOLD and new.attributes != _BOLD:
            codes.append(_NOT_BOLD)
        if old.attributes != new.attributes:
            codes.append(new.attributes)
        if old.foreground != new.foreground:
            codes.append(new.foreground or "39")
        if old.background != new.background:
            codes.append(new.background or "49")
    return f"\x1b[{';'.join(filter(None, codes))}m"


@lru_cache(4096)
def encode_cursor_move(cursor: tuple[int, int] | None, y: int, x: int) -> str:
    """Return the shortest move to `y`, `x` from `cursor`: a (row, column), or None if unknown."""
    absolute_move = f"\x1b[{y + 1};{x + 1}H"
    if cursor is None or cursor[0] > y:
        return absolute_move
    vertical_move = CURSOR_DOWN * (y - cursor[0])
    column_offset = x - cursor[1]
    if column_offset == 1:
        horizontal_move = "\x1b[C"
    elif column_offset > 1:
        horizontal_move = f"\x1b[{column_offset}C"
    else:
        horizontal_move = min("\b" * -column_offset, f"\x1b[{-column_offset}D", key=len)
    return min(absolute_move, vertical_move + horizontal_move, key=len)


def encode_scroll_region(top: int, end: int) -> str:
    """Return a sequence that limits scrolling to `range(top, end)`, and moves to its last row."""
    return f"\x1b[{top + 1};{end}r\x1b[{end}H"


def is_same_when_blank(first: Rendition, second: Rendition) -> bool:
    """Return whether a space looks the same in both renditions."""
    return (
        first.background == second.background
        and first.attributes in _GLYPH_ONLY_ATTRIBUTES
        and second.attributes in _GLYPH_ONLY_ATTRIBUTES
    )
