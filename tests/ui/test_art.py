import pytest
from rich.color import Color, ColorSystem

from peace_tui.engine import Deck, Suit
from peace_tui.ui.art import bitmaps, cards, piles
from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.art.colors import CellStyle, RenderOptions
from peace_tui.ui.environment import ColorDepth, detect_color_depth, has_non_utf8_locale
from peace_tui.ui.theme import get_rich_style, get_textual_theme

RENDER_OPTIONS = [RenderOptions(ColorDepth.TRUE_COLOR), RenderOptions(ColorDepth.NO_COLOR)]
ILLUSTRATED_SCALES = [scale for scale in cards.SCALES if scale.court_width]


@pytest.mark.parametrize("render_options", RENDER_OPTIONS)
@pytest.mark.parametrize("scale", cards.SCALES)
def test_render_face_is_unique_for_each_card(scale, render_options):
    assert (
        len({repr(cards.render_face(card, scale, render_options).rows) for card in Deck.fresh()})
        == 52
    )


@pytest.mark.parametrize(
    "scale", [scale for scale in ILLUSTRATED_SCALES if not scale.number_pip_size]
)
def test_render_face_pip_count_equals_rank(scale):
    for card in (card for card in Deck.fresh() if card.rank <= 10):
        rows = cards.render_face(card, scale, RENDER_OPTIONS[0]).rows[1:-1]
        symbol = bitmaps.SUIT_SYMBOLS[card.suit]
        assert sum(characters.count(symbol) for characters, _ in rows) == card.rank


@pytest.mark.parametrize("scale", cards.SCALES)
def test_render_face_edges_are_whole_paper_cells(scale):
    for card in Deck.fresh():
        rows = cards.render_face(card, scale, RENDER_OPTIONS[0]).rows
        cells = [list(zip(*row, strict=True)) for row in rows]
        edge_cells = cells[0] + cells[-1] + [row[x] for row in cells for x in (0, -1)]
        assert {style.background for _, style in edge_cells} == {"paper"}
        assert {character for character, _ in edge_cells} <= set(
            " " + cards.format_card_label(card)
        )


@pytest.mark.parametrize("scale", ILLUSTRATED_SCALES)
def test_render_face_has_same_corner_labels_for_every_rank(scale):
    for card in Deck.fresh():
        lines = ["".join(row[0]) for row in cards.render_face(card, scale, RENDER_OPTIONS[0]).rows]
        label = cards.format_card_label(card)
        assert (lines[0].rstrip(), lines[-1].lstrip()) == (f" {label}", f"{label} ")


@pytest.mark.parametrize("scale", ILLUSTRATED_SCALES)
def test_render_face_bitmap_is_not_clipped_or_overwritten(scale):
    for card in Deck.fresh():
        if card.rank > 10 or scale.number_pip_size:
            pixel_colors = []
            for row in cards.render_face(card, scale, RENDER_OPTIONS[0]).rows[1:-1]:
                for character, style in zip(*row, strict=True):
                    other_half_color = style.background if character == " " else style.color
                    pixel_colors += [style.background, other_half_color]
            bitmap_pixels = "".join(cards._build_face_bitmap(card, scale)).replace(".", "")
            pixel_count = len(pixel_colors) - pixel_colors.count("paper")
            assert pixel_count == scale.zoom**2 * len(bitmap_pixels), card


@pytest.mark.parametrize(
    ("pixel_rows", "expected"),
    [
        ((2,), ("▀", "paper")),
        ((3,), ("▄", "paper")),
        ((1, 2), ("▄", "red")),
        ((2, 3), (" ", "red")),
    ],
)
def test_draw_pixels_uses_upper_half_block_only_if_its_gap_is_invisible(pixel_rows, expected):
    canvas = Canvas(1, 3, RENDER_OPTIONS[0], "paper")
    canvas.draw_pixels({(0, y): "red" for y in pixel_rows}, "paper")
    [character], [style] = canvas.rows[1]
    assert (character, style.background) == expected


@pytest.mark.parametrize("size", {scale.ace_pip_size for scale in ILLUSTRATED_SCALES})
def test_diamond_bitmap_is_rhombus(size):
    row_widths = [row.count("#") for row in bitmaps.get_pip_bitmap(Suit.DIAMONDS, size)]
    assert row_widths == [*range(1, size, 2), *range(size, 0, -2)]


@pytest.mark.parametrize("scale", [scale for scale in cards.SCALES if scale.number_pip_size])
def test_face_bitmap_at_large_scale_is_unique_for_each_card(scale):
    assert len({tuple(cards._build_face_bitmap(card, scale)) for card in Deck.fresh()}) == 52


def test_write_uses_two_cells_for_wide_and_none_for_control_characters():
    canvas = Canvas(10, 1, RENDER_OPTIONS[0])
    assert canvas.write(0, 0, "Zoë张伟\x1b\u0301\u202e|", "text") == 8
    assert canvas.rows[0][0] == [*"Zoë", "张", "", "伟", "", *"|  "]


def test_write_replaces_split_wide_character_with_space():
    canvas = Canvas(7, 1, RENDER_OPTIONS[0])
    canvas.write(-1, 0, "一二三四五", "text")
    canvas.write(2, 0, "ab", "text")
    assert canvas.rows[0][0] == [*"  ab ", "四", ""]


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (30, "Trick 3 · hinted. Press space"),
        (20, "Trick 3 · hinted."),
        (16, "Trick 3"),
        (5, "Tric…"),
        (0, ""),
    ],
)
def test_shorten_text_drops_trailing_clauses_then_truncates(width, expected):
    assert shorten_text("Trick 3 · hinted. Press space", width) == expected


def compute_luminance(color):
    """Return the relative luminance of `color`, as defined by WCAG 2."""
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in color.get_truecolor().normalized
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("is_light", [False, True])
@pytest.mark.parametrize("color_depth", [ColorDepth.TRUE_COLOR, ColorDepth.COLORS_256])
def test_text_styles_meet_minimum_contrast_ratio(color_depth, is_light):
    colors = ("text", "faint", "gold", "player", "dealer", "war", "success")
    styles = [CellStyle(color, background) for color in colors for background in ("felt", "panel")]
    for style in [
        *styles,
        CellStyle("black", "gold"),
        CellStyle("black", "player"),
        CellStyle("red", "paper"),
    ]:
        rich_style = get_rich_style(style, RenderOptions(color_depth, is_light=is_light))
        darker, lighter = sorted(map(compute_luminance, (rich_style.color, rich_style.bgcolor)))
        assert (lighter + 0.05) / (darker + 0.05) >= (3 if style.background == "felt" else 4.5), (
            style
        )


@pytest.mark.parametrize("is_light", [False, True])
def test_theme_backgrounds_match_canvas_backgrounds_in_256_colors(is_light):
    theme = get_textual_theme(ColorDepth.COLORS_256, is_light)
    for background, color in (("panel", theme.background), ("felt", theme.surface)):
        canvas_color = get_rich_style(
            CellStyle("text", background), RenderOptions(ColorDepth.COLORS_256, is_light=is_light)
        ).bgcolor
        assert Color.parse(color).downgrade(ColorSystem.EIGHT_BIT).number == canvas_color.number


@pytest.mark.parametrize("render_options", RENDER_OPTIONS)
def test_render_stack_adds_staggered_layers_as_card_count_grows(render_options):
    scale = cards.get_largest_scale(9, 7)
    sizes = [
        piles.render_stack(count, scale, 20, 20, render_options).size for count in (1, 2, 26, 52)
    ]
    assert sizes == [(9, 7), (10, 8), (11, 9), (12, 10)]


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"TERM": "xterm"}, ColorDepth.COLORS_16),
        ({"TERM": "tmux-256color"}, ColorDepth.COLORS_256),
        ({"TERM": "xterm", "COLORTERM": "truecolor"}, ColorDepth.TRUE_COLOR),
        ({"TERM": "xterm-kitty"}, ColorDepth.TRUE_COLOR),
        ({"TERM": "screen-256color", "COLORTERM": "truecolor", "STY": "1"}, ColorDepth.COLORS_256),
        ({"TERM": "xterm-kitty", "NO_COLOR": "1"}, ColorDepth.NO_COLOR),
        ({"TERM": "xterm", "NO_COLOR": ""}, ColorDepth.COLORS_16),
    ],
)
def test_detect_color_depth_reads_environment_variables(environ, expected):
    assert detect_color_depth(environ) is expected


@pytest.mark.parametrize(
    ("locale_name", "expected"),
    [
        ("C", True),
        ("de_DE.ISO-8859-1", True),
        ("en_GB.UTF-8", False),
        ("C.utf8", False),
        ("", False),
    ],
)
def test_has_non_utf8_locale_reads_lang(locale_name, expected):
    assert has_non_utf8_locale({"LANG": locale_name}) is expected
