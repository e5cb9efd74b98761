"""Conversion of text to terminal cells.

A wide character takes two cells, of which the second is empty. Zero-width characters, such as
combining marks, are dropped, because terminals disagree on how to render them.
"""

import re
import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len

REPLACEMENT_CHARACTER = "?"
CONTINUATION_CELL = ""
# Matches any character but ASCII and the game's own symbols, which are known to be one cell wide.
_UNKNOWN_WIDTH_PATTERN = re.compile("[^ -~·–←-↓─-◆♠-♦]")


def split_into_cells(text: str) -> Sequence[str]:
    """Return as many cells as Textual measures for `text`, with no control characters."""
    if not _UNKNOWN_WIDTH_PATTERN.search(text):
        return text
    cells: list[str] = []
    for character in text:
        cells += _get_character_cells(character)
    width = cell_len(text)
    cells += [" "] * (width - len(cells))
    return cells[:width]


def _get_character_cells(character: str) -> list[str]:
    width = cell_len(character)
    if character.isspace():
        return [" "] * width
    is_mark = unicodedata.category(character).startswith("M")
    if is_mark or not character.isprintable():
        return [REPLACEMENT_CHARACTER] * width
    return [character, CONTINUATION_CELL][:width]
