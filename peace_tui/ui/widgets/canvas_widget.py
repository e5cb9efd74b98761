"""The base class for widgets that paint on a `Canvas` and update only the changed rows."""

import asyncio
from functools import cache
from itertools import groupby
from typing import Any, ClassVar

from rich.segment import Segment
from textual.errors import NoWidget
from textual.geometry import Region
from textual.map_geometry import MapGeometry
from textual.reactive import var
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from peace_tui.terminal.escapes import Rendition, parse_cell_row
from peace_tui.terminal.frame_buffer import FrameBuffer
from peace_tui.ui.art.canvas import Canvas, CanvasRow
from peace_tui.ui.art.colors import CellStyle, ColorName, RenderOptions
from peace_tui.ui.theme import get_rich_style, to_ascii


class RepaintReactive[T](var[T]):
    """A reactive attribute that schedules a repaint of its `CanvasWidget` when it changes."""

    def __init__(self, default: Any = None) -> None:
        """If `default` is omitted, the attribute must be set or bound before it is read."""
        super().__init__(default, init=False)

    def __set__(self, widget: Any, value: T) -> None:
        old_value = getattr(widget, self.name)
        super().__set__(widget, value)
        if getattr(widget, self.name) is not old_value:
            widget.schedule_repaint()


class CanvasScreen[T](Screen[T], inherit_bindings=False):
    """A screen that supplies `render_options` to its `CanvasWidget` descendants."""

    render_options: var[RenderOptions] = var(RenderOptions(), init=False)

    def watch_render_options(self) -> None:
        for widget in self.query(CanvasWidget):
            widget.schedule_repaint()


class CanvasWidget(Widget):
    """A widget whose subclasses draw their content in `paint`."""

    BACKGROUND: ClassVar[ColorName] = "felt"

    def __init__(self) -> None:
        super().__init__()
        self._canvas: Canvas | None = None
        self._is_stale = False
        self._strips: dict[int, Strip] = {}
        """The canvas rows that Textual has requested, cached by row index."""

    @property
    def render_options(self) -> RenderOptions:
        screen = self.screen
        assert isinstance(screen, CanvasScreen)
        return screen.render_options

    def paint(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def schedule_repaint(self) -> None:
        """Schedule a repaint before the next frame, without layout. Calls are coalesced."""
        if self._canvas and not self._is_stale:
            self._is_stale = True
            asyncio.get_running_loop().call_soon(self._repaint_if_stale)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._repaint_if_stale()
        width, height = self.outer_size
        canvas = self._canvas
        if not canvas or canvas.size != (width, height):
            canvas = self._paint_new_canvas(width, height)
            self._strips.clear()
        strips = []
        for y in range(height)[crop.y : crop.bottom]:
            if y not in self._strips:
                self._strips[y] = _convert_row_to_strip(canvas.rows[y], canvas.render_options)
            strips.append(self._strips[y].crop(crop.x, crop.right))
        return strips

    def _repaint_if_stale(self) -> None:
        was_stale = self._is_stale
        self._is_stale = False
        old_canvas = self._canvas
        if not (was_stale and old_canvas and self.is_attached):
            return
        screen = self.screen
        try:
            geometry = screen.find_widget(self)
        except NoWidget:
            geometry = None
        if not geometry or geometry.region.size != old_canvas.size:
            self._canvas = None  # Hidden or resized: Textual will call `render_lines`.
            return
        new_canvas = self._paint_new_canvas(*old_canvas.size)
        if new_canvas.render_options == old_canvas.render_options:
            self._update_changed_rows(old_canvas, new_canvas, screen, geometry)
        else:
            self._strips.clear()
            self.refresh()

    def _update_changed_rows(
        self, old_canvas: Canvas, new_canvas: Canvas, screen: Screen[Any], geometry: MapGeometry
    ) -> None:
        """Write changed rows directly to the frame buffer, or via the compositor if obscured.

        Converting cells to strips, to text and back to cells takes a third of a trick's CPU time.
        """
        is_fully_visible = (
            screen is self.app.screen and geometry.visible_region.size == new_canvas.size
        )
        frame_buffer = FrameBuffer.active if is_fully_visible else None
        left, top = geometry.region.offset
        get_rendition = _RenditionCache(new_canvas.render_options).__getitem__
        dirty_regions = []
        for y, row in enumerate(new_canvas.rows):
            if row == old_canvas.rows[y]:
                continue
            self._strips.pop(y, None)
            old_characters = _get_row_characters(old_canvas.rows[y], new_canvas.render_options)
            new_characters = _get_row_characters(row, new_canvas.render_options)
            renditions = list(map(get_rendition, row[1]))
            if not (
                frame_buffer
                and frame_buffer.replace_cells(
                    left, top + y, old_characters, new_characters, renditions
                )
            ):
                dirty_regions.append(Region(left, top + y, new_canvas.width, 1))
        if dirty_regions:
            screen.refresh(*dirty_regions)  # one message per trick instead of two per widget

    def _paint_new_canvas(self, width: int, height: int) -> Canvas:
        self._canvas = Canvas(width, height, self.render_options, self.BACKGROUND)
        if width > 2 and height:
            self.paint(self._canvas)
        return self._canvas


def _get_row_characters(row: CanvasRow, render_options: RenderOptions) -> list[str]:
    if render_options.is_ascii_only:
        return list(map(to_ascii, row[0]))
    return row[0]


def _convert_row_to_strip(row: CanvasRow, render_options: RenderOptions) -> Strip:
    characters = _get_row_characters(row, render_options)
    segments = []
    start = 0
    for style, run in groupby(row[1]):
        end = start + len(list(run))
        segments.append(
            Segment("".join(characters[start:end]), get_rich_style(style, render_options))
        )
        start = end
    return Strip(segments, len(characters))


@cache
class _RenditionCache(dict[CellStyle, Rendition]):
    """Maps each `CellStyle` to its terminal rendition. There is one cache per `RenderOptions`."""

    def __init__(self, render_options: RenderOptions) -> None:
        self._render_options = render_options

    def __missing__(self, style: CellStyle) -> Rendition:
        _, renditions = parse_cell_row(get_rich_style(style, self._render_options).render(" "))
        self[style] = renditions[0]
        return self[style]
