"""Conversion of named colors to Rich styles and a Textual theme, and of characters to ASCII."""

from functools import cache

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as TextualColor
from textual.filter import LineFilter
from textual.theme import Theme

from peace_tui.terminal.cells import REPLACEMENT_CHARACTER, split_into_cells
from peace_tui.ui.art.colors import DARK_PALETTE, CellStyle, ColorName, RenderOptions
from peace_tui.ui.environment import ColorDepth

_STANDARD_BACKGROUNDS: set[ColorName] = {"felt", "panel", "paper", "back", "back_shadow"}
_STYLESHEET_COLORS: tuple[ColorName, ...] = ("faint", "player", "dealer", "success")
# The 256-color palette ends with a gray ramp, from level 8 in steps of 10.
_FIRST_GRAY_INDEX = 232
_LAST_GRAY_INDEX = 255

_ASCII_FALLBACKS = {
    "♣": "C", "♦": "D", "♥": "H", "♠": "S",
    "─–": "-", "│": "|", "╭╮…": ".", "╰╯": "'",
    "█▇▆▀": "#", "▅▄": "=", "▒": "+", "░": ":", "▃▂▁": "_", "·": "-", "━": "=",
    "◀←": "<", "▶→›": ">", "▲↑": "^", "▼↓": "v", "◆": "*", "×": "x",
    "✓": "+", "●": "*",
}  # fmt: skip
_TO_ASCII = {chr(code): chr(code) for code in range(32, 127)}
for _symbols, _fallback in _ASCII_FALLBACKS.items():
    _TO_ASCII.update(dict.fromkeys(_symbols, _fallback))


@cache
def get_rich_style(style: CellStyle, render_options: RenderOptions) -> Style:
    if render_options.is_dimmed:
        return _get_dimmed_style(style, render_options)
    is_highlighted = style.background not in _STANDARD_BACKGROUNDS
    if render_options.color_depth is ColorDepth.NO_COLOR:
        return Style(bold=style.bold, dim=style.color == "line", reverse=is_highlighted)
    # Black label text needs the dark palette's bright background, in either theme.
    is_label = style.color == "black" and is_highlighted
    palette = DARK_PALETTE if is_label else render_options.palette
    foreground = palette[style.color][render_options.color_depth]
    background = palette[style.background][render_options.color_depth]
    # With 16 colors, many terminals render bold as the bright variant: oversaturated, or gray
    # for black.
    can_be_bold = (
        render_options.color_depth is not ColorDepth.COLORS_16 or foreground == "bright_white"
    )
    return Style(color=foreground, bgcolor=background, bold=style.bold and can_be_bold)


def _get_dimmed_style(style: CellStyle, render_options: RenderOptions) -> Style:
    if render_options.color_depth is ColorDepth.NO_COLOR:
        return Style(dim=True)
    if render_options.color_depth is ColorDepth.COLORS_16:
        palette = render_options.palette
        return Style(color="bright_black", bgcolor=palette["panel"][render_options.color_depth])
    return Style(
        color=_dim_color(style.color, render_options),
        bgcolor=_dim_color(style.background, render_options),
    )


def _dim_color(color: ColorName, render_options: RenderOptions) -> str:
    palette = render_options.palette
    backdrop = TextualColor(170, 170, 170) if render_options.is_light else TextualColor(6, 8, 6)
    dimmed_color = TextualColor.parse(palette[color][ColorDepth.TRUE_COLOR]).blend(backdrop, 0.55)
    if render_options.color_depth is ColorDepth.TRUE_COLOR:
        return dimmed_color.hex
    # The only dark shades in the 256-color palette are grays.
    gray_index = _FIRST_GRAY_INDEX + round((255 * dimmed_color.brightness - 8) / 10)
    return f"color({min(gray_index, _LAST_GRAY_INDEX)})"


@cache
def get_textual_theme(color_depth: ColorDepth, is_light: bool) -> Theme:
    """Return a Textual theme that gives the stylesheets the same colors as the canvases."""

    def resolve_color(color: ColorName) -> str:
        if color_depth is ColorDepth.NO_COLOR:
            return "ansi_default"
        palette = RenderOptions(is_light=is_light).palette
        color_spec = palette[color][color_depth]
        if color_depth is ColorDepth.COLORS_16:
            return f"ansi_{color_spec}"
        return Color.parse(color_spec).get_truecolor().hex

    variables = {
        "ansi-background": resolve_color("panel"),
        "ansi-foreground": resolve_color("text"),
    }
    for color in _STYLESHEET_COLORS:
        variables[color] = resolve_color(color)
    return Theme(
        name="peace",
        primary=resolve_color("line"),
        accent=resolve_color("gold"),
        foreground=resolve_color("text"),
        background=resolve_color("panel"),
        surface=resolve_color("felt"),
        dark=not is_light,
        ansi=color_depth >= ColorDepth.COLORS_16,
        variables=variables,
    )


def to_ascii(cell: str) -> str:
    return _TO_ASCII.get(cell, REPLACEMENT_CHARACTER)


class AsciiFilter(LineFilter):
    """Converts the output of Textual's built-in widgets to ASCII."""

    def apply(self, segments: list[Segment], background: TextualColor) -> list[Segment]:
        ascii_segments = []
        for segment in segments:
            text = "".join(map(to_ascii, split_into_cells(segment.text)))
            ascii_segments.append(Segment(text, segment.style))
        return ascii_segments
