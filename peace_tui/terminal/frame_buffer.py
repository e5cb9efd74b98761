"""A frame buffer that sends the terminal only the cells that changed.

Textual rewrites each changed widget from its left edge, with every color in full. This module
keeps a copy of the screen instead, and computes a short diff to the next frame. Each frame ends
with the default colors and no scroll region, since the connection may drop after it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, count
from operator import is_not, ne, or_
from typing import ClassVar

from peace_tui.terminal import escapes
from peace_tui.terminal.cells import CONTINUATION_CELL
from peace_tui.terminal.escapes import CellRow, Rendition, is_same_when_blank

_UNKNOWN_CELL = "\0"
# Rewriting this many unchanged ASCII cells takes no more bytes than moving the cursor over them.
_MAX_GAP_CELLS = 3
_MIN_SCROLL_REGION_ROWS = 3
_MAX_SCROLL_DISTANCE = 2


@dataclass(slots=True)
class _CellRun:
    """Adjacent cells that can be written in one rendition."""

    y: int
    start: int
    end: int
    rendition: Rendition
    is_blank: bool
    """The run contains only spaces, so its foreground is irrelevant."""

    def append_cell(self, character: str, rendition: Rendition) -> bool:
        """Add the next cell if that needs no change of rendition. Return True on success."""
        if rendition is not self.rendition:
            if not is_same_when_blank(self.rendition, rendition):
                return False
            if self.is_blank:
                self.rendition = rendition
            elif character != " ":
                return False
        self.is_blank = self.is_blank and character == " "
        self.end += 1
        return True


class FrameBuffer:
    """The frame that Textual has drawn, and the frame that the terminal displays.

    `on_replace` is called after each successful `replace_cells`, to schedule a flush.
    """

    active: ClassVar[FrameBuffer | None] = None
    """The buffer of this process's `TerminalDriver`, or None if another driver is in use."""

    def __init__(self, on_replace: Callable[[], object] = lambda: None) -> None:
        self._on_replace = on_replace
        self._width = 0
        self._target_rows: list[CellRow] = []
        self._displayed_rows: list[CellRow] = []
        self._dirty_rows: set[int] = set()
        self._rendition: Rendition | None = None

    def reset(self, width: int, height: int) -> None:
        """Resize the buffer, and mark the terminal's contents as unknown to force a repaint."""
        old_rows = self._target_rows
        self._width = width
        self._target_rows = [([" "] * width, [Rendition()] * width) for _ in range(height)]
        for y, row in enumerate(old_rows):
            self._put_cells(0, y, row)
        self._displayed_rows = [self._make_unknown_row() for _ in range(height)]
        self._dirty_rows = set(range(height))
        self._rendition = None

    def apply_output(self, output: str) -> None:
        """Apply the cursor moves, colors and text in Textual's `output` to the target frame."""
        for x, y, row in escapes.parse_positioned_rows(output):
            self._put_cells(x, y, row)

    def _put_cells(self, x: int, y: int, row: CellRow) -> None:
        """Copy `row` to `x`, `y`, clipped, since the window may have shrunk after it was drawn."""
        available_width = self._width - x
        if y >= len(self._target_rows) or available_width <= 0:
            return
        characters, renditions = row
        end = x + len(characters)
        self._target_rows[y][0][x:end] = characters[:available_width]
        self._target_rows[y][1][x:end] = renditions[:available_width]
        self._dirty_rows.add(y)

    def replace_cells(
        self, x: int, y: int, old: list[str], new: list[str], renditions: list[Rendition]
    ) -> bool:
        """Replace `old` with `new` at `x`, `y`, and return True.

        Return False if `old` is not there, which means that another widget covers those cells.
        """
        end = x + len(old)
        if not 0 <= y < len(self._target_rows) or self._target_rows[y][0][x:end] != old:
            return False
        self._target_rows[y][0][x:end] = new
        self._target_rows[y][1][x:end] = renditions
        self._dirty_rows.add(y)
        self._on_replace()
        return True

    def render_diff(self) -> str:
        """Return the output that updates the terminal to the target frame."""
        output: list[str] = []
        self._emit_scroll(output)
        runs = []
        for y in sorted(self._dirty_rows):
            characters, renditions = self._target_rows[y]
            if self._target_rows[y] != self._displayed_rows[y]:
                runs += self._find_changed_runs(y)
                self._displayed_rows[y] = characters.copy(), renditions.copy()
        self._emit_runs(runs, output)
        self._dirty_rows.clear()
        if self._rendition not in (None, Rendition()):
            output.append(escapes.RESET_RENDITION)
            self._rendition = Rendition()
        return "".join(output)

    def _emit_scroll(self, output: list[str]) -> None:
        """Append scroll commands to `output` if a block of rows, such as the log, has moved up."""
        if len(self._dirty_rows) < _MIN_SCROLL_REGION_ROWS:
            return
        for distance in range(1, _MAX_SCROLL_DISTANCE + 1):
            moved_rows = self._find_moved_rows(distance)
            if len(moved_rows) < _MIN_SCROLL_REGION_ROWS:
                continue
            end = moved_rows.stop + distance
            output.append(escapes.encode_scroll_region(moved_rows.start, end))
            del self._displayed_rows[moved_rows.start : moved_rows.start + distance]
            for y in range(moved_rows.stop, end):
                output.append(escapes.CURSOR_DOWN)
                # Terminals disagree on the background color of a row that scrolls in.
                self._displayed_rows.insert(y, self._make_unknown_row())
                self._dirty_rows.add(y)
            output.append(escapes.RESET_SCROLL_REGION)
            return

    def _find_moved_rows(self, distance: int) -> range:
        """Return the lowest block of target rows that are displayed `distance` rows lower."""
        start = end = -1
        for y in sorted(self._dirty_rows):
            if y + distance >= len(self._displayed_rows):
                break
            target_row = self._target_rows[y]
            if (
                target_row == self._displayed_rows[y + distance]
                and target_row != self._displayed_rows[y]
            ):
                if y != end:
                    start = y
                end = y + 1
        return range(start, end)

    def _make_unknown_row(self) -> CellRow:
        return [_UNKNOWN_CELL] * self._width, [Rendition()] * self._width

    def _find_changed_runs(self, y: int) -> list[_CellRun]:
        characters, renditions = self._target_rows[y]
        old_characters, old_renditions = self._displayed_rows[y]
        character_changes = map(ne, characters, old_characters, strict=False)
        rendition_changes = map(is_not, renditions, old_renditions, strict=False)
        runs: list[_CellRun] = []
        run = None
        for x in compress(count(), map(or_, character_changes, rendition_changes, strict=False)):
            character = characters[x]
            rendition = renditions[x]
            is_space = character == " "
            if (
                is_space
                and old_characters[x] == " "
                and is_same_when_blank(old_renditions[x], rendition)
            ):
                continue
            if character == CONTINUATION_CELL:
                continue
            if run and run.end == x and run.rendition is rendition:  # the common case
                run.end += 1
                run.is_blank &= is_space
            elif not (run and self._extend_run(run, x)):
                run = _CellRun(y, x, x + 1, rendition, is_blank=is_space)
                runs.append(run)
        return runs

    def _extend_run(self, run: _CellRun, x: int) -> bool:
        """Extend `run` over a short unchanged gap to include column `x`. Return True on success."""
        characters, renditions = self._target_rows[run.y]
        end = run.end
        if x - end > _MAX_GAP_CELLS:
            return False
        if x > end:
            gap = "".join(characters[end:x])
            # Terminals disagree on wide characters, so the cell after one starts a new run.
            if len(gap) < x - end or not gap.isascii():
                return False
        for column in range(end, x + 1):
            if not run.append_cell(characters[column], renditions[column]):
                run.end = end
                return False
        return True

    def _emit_runs(self, runs: list[_CellRun], output: list[str]) -> None:
        """Append `runs` to `output` by rendition, since a color change costs two cursor moves."""
        cursor = None
        for rendition, group in self._group_by_rendition(runs):
            self._emit_rendition(self._reuse_foreground(rendition, group), output)
            for run in group:
                characters = self._target_rows[run.y][0]
                output.append(escapes.encode_cursor_move(cursor, run.y, run.start))
                output.append("".join(characters[run.start : run.end]))
                cursor = run.y, run.end
                # Terminals disagree on the cursor position after a wide character or the last
                # column.
                if run.end == self._width or characters[run.end] == CONTINUATION_CELL:
                    cursor = None

    def _group_by_rendition(self, runs: list[_CellRun]) -> list[tuple[Rendition, list[_CellRun]]]:
        """Group `runs` by rendition, sorted by background with the current background first."""
        text_renditions = {
            run.rendition.background: run.rendition for run in runs if not run.is_blank
        }
        groups: dict[Rendition, list[_CellRun]] = {}
        for run in runs:
            rendition = run.rendition
            text_rendition = text_renditions.get(rendition.background)
            if run.is_blank and text_rendition and is_same_when_blank(text_rendition, rendition):
                rendition = text_rendition
            groups.setdefault(rendition, []).append(run)
        current_background = self._rendition.background if self._rendition else ""

        def get_sort_key(rendition: Rendition) -> tuple[bool, str, Rendition]:
            return rendition.background != current_background, rendition.background, rendition

        return [(rendition, groups[rendition]) for rendition in sorted(groups, key=get_sort_key)]

    def _reuse_foreground(self, rendition: Rendition, runs: list[_CellRun]) -> Rendition:
        """Return `rendition`, with the current foreground if `runs` contain only spaces."""
        if self._rendition is None or not all(run.is_blank for run in runs):
            return rendition
        candidate = rendition._replace(foreground=self._rendition.foreground)
        return candidate if is_same_when_blank(candidate, rendition) else rendition

    def _emit_rendition(self, rendition: Rendition, output: list[str]) -> None:
        output.append(escapes.encode_rendition_change(self._rendition, rendition))
        self._rendition = rendition
