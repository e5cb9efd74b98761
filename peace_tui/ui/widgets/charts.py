"""Bar charts of the lead: above the axis for the left side, and below it for the right."""

from functools import lru_cache
from itertools import pairwise

from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName


@lru_cache(8)
def split_tricks_into_columns(trick_span: int, width: int) -> list[range]:
    """Divide tricks 1 to `trick_span` into `width` ranges, each with at least one trick."""
    first_trick_numbers = [x * trick_span // width + 1 for x in range(width + 1)]
    return [range(start, max(start + 1, end)) for start, end in pairwise(first_trick_numbers)]


def paint_bars(canvas: Canvas, leads: list[int], columns: range, min_extent: int = 0) -> None:
    """Paint one bar per item of `leads` in `columns`, scaled to fill the height of `canvas`.

    The scale extends to at least `min_extent` in both directions. With one row, all bars point up.
    """
    upper_extent = max([min_extent, *leads])
    lower_extent = -min([-min_extent, *leads])
    lower_share = lower_extent / max(1, upper_extent + lower_extent)
    lower_height = min(max(1, round(lower_share * canvas.height)), canvas.height - 1)
    if not lower_extent:
        lower_height = 0
    upper_height = canvas.height - lower_height
    cards_per_row = max(upper_extent / upper_height, lower_extent / max(1, lower_height))
    canvas.write(columns.start, upper_height - 1, "_" * len(columns), "line")
    for x, lead in enumerate(leads, columns.start):
        if not lead:
            continue
        color: ColorName = "player" if lead > 0 else "dealer"
        half_row_count = max(1, round(2 * abs(lead) / cards_per_row))
        if lead > 0 or not lower_height:
            _paint_bar(canvas, x, range(upper_height - 1, -1, -1), half_row_count, color)
        else:
            _paint_bar(canvas, x, range(upper_height, canvas.height), half_row_count, color)


def _paint_bar(canvas: Canvas, x: int, rows: range, half_row_count: int, color: ColorName) -> None:
    """Paint a bar along `rows`, with background colors and "▄" because other blocks have seams."""
    is_ascii_only = canvas.render_options.is_ascii_only
    full_row_count, has_tip = divmod(half_row_count, 2)
    for y in rows[:full_row_count]:
        canvas.write(x, y, "#" if is_ascii_only else " ", color, background=color)
    if not has_tip:
        return
    tip_y = rows[full_row_count]
    if rows.step < 0:
        canvas.write(x, tip_y, "▄", color)
    elif is_ascii_only:
        canvas.write(x, tip_y, '"', color)
    else:
        canvas.write(x, tip_y, "▄", canvas.background, background=color)
