import pytest

from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import RenderOptions
from peace_tui.ui.widgets.charts import paint_bars


@pytest.mark.parametrize(
    ("leads", "expected_rows"),
    [
        ([0, 1, 2, 4, -1, -2], ["   #  ", "_=##__", '    "#']),
        ([2, 3, 6], ["  #", " =#", "###"]),
        ([-4, -1], ["__", '#"', "# "]),
        ([2, -1], ["#="]),
        ([0, 0], ["  ", "__"]),
    ],
)
def test_paint_bars_scales_leads_to_canvas_height(leads, expected_rows):
    canvas = Canvas(len(leads), len(expected_rows), RenderOptions(is_ascii_only=True))
    paint_bars(canvas, leads, range(len(leads)))
    rows = ["".join(characters).replace("▄", "=") for characters, _ in canvas.rows]
    assert rows == expected_rows


def test_paint_bars_uses_no_block_glyph_except_lower_half():
    canvas = Canvas(17, 4, RenderOptions())
    paint_bars(canvas, list(range(-8, 9)), range(17))
    assert {*characters for characters, _ in canvas.rows} == {" ", "_", "▄"}
