"""A grid of styled terminal cells. Drawing outside its bounds is clipped."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from rich.cells import cell_len, set_cell_size

from peace_tui.terminal.cells import CONTINUATION_CELL, split_into_cells
from peace_tui.ui.art.colors import CellStyle, ColorName, RenderOptions

CanvasRow = tuple[list[str], list[CellStyle]]
Span = tuple[str, ColorName] | tuple[str, ColorName, bool]
"""Text, its color and an optional bold flag."""
SpanLine = list[Span]

_EIGHTH_BLOCKS = " ▁▂▃▄▅▆▇█"
_CLAUSE_BOUNDARY_PATTERN = re.compile(r" · |; |(?<=[.!?]) ")
_get_cell_style = cache(CellStyle)


class Canvas:
    def __init__(
        self, width: int, height: int, render_options: RenderOptions, background: ColorName = "felt"
    ) -> None:
        self.width = width
        self.height = height
        self.render_options = render_options
        self.background = background
        blank_style = _get_cell_style("text", background, False)
        self.rows: list[CanvasRow] = [([" "] * width, [blank_style] * width) for _ in range(height)]

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def copy(self) -> Canvas:
        clone = Canvas(self.width, self.height, self.render_options, self.background)
        clone.rows = [(characters.copy(), styles.copy()) for characters, styles in self.rows]
        return clone

    def write(
        self,
        x: int,
        y: int,
        text: str,
        color: ColorName,
        bold: bool = False,
        background: ColorName | None = None,
    ) -> int:
        """Write `text` starting at (`x`, `y`) and return the column after it."""
        characters = split_into_cells(text)
        style = _get_cell_style(color, background or self.background, bold)
        self._set_cells(x, y, characters, [style] * len(characters))
        return x + len(characters)

    def write_centered(
        self,
        y: int,
        text: str,
        color: ColorName,
        bold: bool = False,
        background: ColorName | None = None,
    ) -> None:
        """Write `text` centered on row `y`, shortened if it is wider than the canvas."""
        text = shorten_text(text, self.width)
        self.write((self.width - cell_len(text)) // 2, y, text, color, bold, background)

    def write_spans(self, x: int | None, y: int, spans: SpanLine) -> int:
        """Write `spans` on row `y`, centered if `x` is None. Return the column after them."""
        if x is None:
            x = max(0, (self.width - measure_spans(spans)) // 2)
        for span in spans:
            x = self.write(x, y, *span)
        return x

    def paste(self, x: int, y: int, source: Canvas) -> None:
        for row, (characters, styles) in enumerate(source.rows, y):
            self._set_cells(x, row, characters, styles)

    def paste_centered(self, y: int, source: Canvas) -> None:
        self.paste((self.width - source.width) // 2, y, source)

    def paste_column(self, sources: list[Canvas]) -> None:
        """Paste `sources` one below another, centered in both directions."""
        y = (self.height - sum(source.height for source in sources)) // 2
        for source in sources:
            self.paste_centered(y, source)
            y += source.height

    def draw_border(self, color: ColorName) -> None:
        """Draw a rounded border on the outermost cells."""
        horizontal_line = "─" * (self.width - 2)
        self.write(0, 0, f"╭{horizontal_line}╮", color)
        self.write(0, self.height - 1, f"╰{horizontal_line}╯", color)
        style = _get_cell_style(color, self.background, False)
        for characters, styles in self.rows[1:-1]:
            characters[0] = characters[-1] = "│"
            styles[0] = styles[-1] = style

    def draw_title(self, title: str) -> None:
        """Draw a horizontal rule that contains `title` on the top row."""
        self.write(0, 0, "─" * self.width, "line")
        self.write(2, 0, f" {title} ", "faint")

    def draw_pixels(self, pixels: dict[tuple[int, int], ColorName], background: ColorName) -> None:
        """Draw square pixels, two per cell. Keys of `pixels` are (column, half-row) pairs."""
        for column, row in {(x, y // 2) for x, y in pixels}:
            top = pixels.get((column, 2 * row), background)
            bottom = pixels.get((column, 2 * row + 1), background)
            # Many fonts leave a line of the cell's background above "▀" or below "▄". Use "▀"
            # only where that line is invisible. In DejaVu Sans Mono, "▄" leaves none.
            if top == bottom:
                glyph, style = " ", _get_cell_style(top, top, False)
            elif bottom == pixels.get((column, 2 * row - 1), background):
                glyph, style = "▀", _get_cell_style(top, bottom, False)
            else:
                glyph, style = "▄", _get_cell_style(bottom, top, False)
            self._set_cells(column, row, glyph, [style])

    def draw_upward_bar(self, x: int, base_y: int, eighths: int, color: ColorName) -> None:
        """Draw a bar `eighths` / 8 rows tall, upward from the bottom of row `base_y`."""
        for offset in range(0, eighths, 8):
            self.write(x, base_y - offset // 8, _EIGHTH_BLOCKS[min(8, eighths - offset)], color)

    def _set_cells(
        self, x: int, y: int, characters: Sequence[str], styles: list[CellStyle]
    ) -> None:
        if not 0 <= y < self.height:
            return
        end = x + len(styles)
        if x < 0 or end > self.width:
            visible_slice = slice(max(0, -x), max(0, self.width - x))
            characters = _clip_cells(characters, visible_slice)
            styles = styles[visible_slice]
            x = max(0, x)
            end = x + len(styles)
        row_characters, row_styles = self.rows[y]
        # A double-width character with one cell overwritten cannot be displayed.
        if 0 < x < end and row_characters[x] == CONTINUATION_CELL:
            row_characters[x - 1] = " "
        if x < end < self.width and row_characters[end] == CONTINUATION_CELL:
            row_characters[end] = " "
        row_characters[x:end] = characters
        row_styles[x:end] = styles


def _clip_cells(characters: Sequence[str], visible_slice: slice) -> list[str]:
    """Return `characters[visible_slice]`, with a split double-width character as a space."""
    visible_cells = list(characters[visible_slice])
    if visible_cells and visible_cells[0] == CONTINUATION_CELL:
        visible_cells[0] = " "
    if visible_cells and cell_len(visible_cells[-1]) == 2:
        visible_cells[-1] = " "
    return visible_cells


def measure_spans(spans: Iterable[Span]) -> int:
    """Return the total width of `spans` in cells."""
    return sum(cell_len(span[0]) for span in spans)


def shorten_text(text: str, width: int) -> str:
    """Fit `text` in `width` cells by dropping trailing sentences and " · " or ";" clauses.

    If the first clause is still too wide, truncate it with an ellipsis.
    """
    if cell_len(text) <= width:
        return text
    for boundary in reversed(list(_CLAUSE_BOUNDARY_PATTERN.finditer(text))):
        prefix = text[: boundary.start()]
        if cell_len(prefix) <= width:
            return prefix
    if width < 1:
        return ""
    return set_cell_size(text, width - 1).rstrip(" ,:") + "…"
