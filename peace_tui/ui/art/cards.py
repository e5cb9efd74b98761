"""Card faces and backs at every size. The returned canvases are cached: do not modify them.

A card's outline is whole cells of background color, because block glyphs leave gaps in many fonts.
"""

from functools import lru_cache
from typing import NamedTuple

from peace_tui.engine import Card
from peace_tui.ui.art import bitmaps
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName, RenderOptions

_PIXEL_COLORS: dict[str, ColorName] = {
    "c": "crown", "s": "skin", "h": "hair", "e": "edge", "k": "black", "r": "red", "b": "blue",
}  # fmt: skip
MIN_CARD_HEIGHT = 3
"""The height of the smallest card that is not a one-row chip. It has one corner label."""


class CardScale(NamedTuple):
    """The dimensions of one card size, in cells."""

    width: int
    height: int
    court_width: int = 0
    """The width in pixels of a court figure, or 0 if the card is too small for one."""
    ace_pip_size: int = 0
    """The size in pixels of an ace's pip."""
    number_pip_size: int = 0
    """The size in pixels of a number card's single large pip, or 0 to draw pips as characters."""
    zoom: int = 1
    """The horizontal and vertical scale factor for bitmaps."""


SCALES = (
    CardScale(50, 35, court_width=23, ace_pip_size=17, number_pip_size=17, zoom=2),
    CardScale(40, 28, court_width=15, ace_pip_size=17, number_pip_size=13, zoom=2),
    CardScale(27, 19, court_width=23, ace_pip_size=17, number_pip_size=17),
    CardScale(21, 15, court_width=15, ace_pip_size=17, number_pip_size=13),
    CardScale(15, 11, court_width=11, ace_pip_size=13),
    CardScale(13, 9, court_width=11, ace_pip_size=9),
    CardScale(9, 7, court_width=7, ace_pip_size=7),
    CardScale(7, 5),
    CardScale(5, 3),
    CardScale(4, 3),
    CardScale(3, 1),
)


def get_largest_scale(width: int, height: int) -> CardScale:
    """Return the largest scale that fits `width` and `height`, or else the smallest."""
    for scale in SCALES:
        if scale.width <= width and scale.height <= height:
            return scale
    return SCALES[-1]


def format_card_label(card: Card) -> str:
    return card.face + bitmaps.SUIT_SYMBOLS[card.suit]


@lru_cache(16)
def render_blank(width: int, height: int, render_options: RenderOptions) -> Canvas:
    image = Canvas(width, height, render_options, "paper")
    if not render_options.supports_blocks:
        image.draw_border("black")
    return image


@lru_cache(32)
def render_back(
    width: int, height: int, render_options: RenderOptions, color: ColorName = "back"
) -> Canvas:
    image = Canvas(width, height, render_options, color)
    pattern = " ◆" if render_options.supports_blocks else "░░"
    for y in range(height):
        image.write(0, y, (pattern * width)[y % 2 :][:width], "back_pattern")
    if height > 1:
        image.draw_border("back_pattern")
    return image


@lru_cache(8)
def render_slot(width: int, height: int, render_options: RenderOptions) -> Canvas:
    """Render the outline of an empty card slot."""
    image = Canvas(width, height, render_options)
    if height > 1:
        image.draw_border("line")
    else:
        image.write(0, 0, "─" * width, "line")
    return image


@lru_cache(128)
def render_face(card: Card, scale: CardScale, render_options: RenderOptions) -> Canvas:
    if scale.height == 1:
        return render_chip(card, render_options)
    image = render_blank(scale.width, scale.height, render_options).copy()
    color = render_options.get_suit_color(card.suit)
    _draw_face_center(image, card, scale, color)
    corner_label = format_card_label(card) if scale.court_width else card.face
    image.write(1, 0, corner_label, color, bold=True)
    if scale.height > MIN_CARD_HEIGHT:
        x = scale.width - 1 - len(corner_label)
        image.write(x, scale.height - 1, corner_label, color, bold=True)
    return image


def render_card(card: Card | None, scale: CardScale, render_options: RenderOptions) -> Canvas:
    """Render the face of `card`, or a back if it is None."""
    if card:
        return render_face(card, scale, render_options)
    return render_back(scale.width, scale.height, render_options)


def render_chip(card: Card, render_options: RenderOptions) -> Canvas:
    """Render the smallest form of `card`: its label in 3x1 cells."""
    image = Canvas(3, 1, render_options, "paper")
    color = render_options.get_suit_color(card.suit)
    image.write(0, 0, format_card_label(card).rjust(3), color, bold=True)
    return image


def _draw_face_center(image: Canvas, card: Card, scale: CardScale, color: ColorName) -> None:
    symbol = bitmaps.SUIT_SYMBOLS[card.suit]
    supports_blocks = image.render_options.supports_blocks
    if not scale.court_width:
        image.write(image.width // 2, image.height // 2, symbol, color, bold=True)
    elif card.rank in bitmaps.PIP_ROWS and not (scale.number_pip_size and supports_blocks):
        _draw_pips(image, card, color)
    elif supports_blocks:
        _draw_bitmap(image, _build_face_bitmap(card, scale), scale.zoom, color)
    else:
        lines = bitmaps.OUTLINES[card.face]
        for y, line in enumerate(lines, (image.height - len(lines)) // 2):
            image.write_centered(y, line.replace("#", symbol), color)


def _draw_bitmap(image: Canvas, bitmap: list[str], zoom: int, suit_color: ColorName) -> None:
    """Draw `bitmap` in the center of `image`, enlarged by a factor of `zoom`."""
    scaled_rows = []
    for row in bitmap:
        scaled_rows += ["".join(pixel * zoom for pixel in row)] * zoom
    # Start at the top of a cell, so that enlarged pixels are whole cells.
    top = (image.height - len(scaled_rows) // 2) // 2 * 2
    pixels = {}
    for y, row in enumerate(scaled_rows, top):
        for x, pixel in enumerate(row, (image.width - len(row)) // 2):
            if pixel != ".":
                pixels[x, y] = _PIXEL_COLORS.get(pixel, suit_color)
    image.draw_pixels(pixels, "paper")


def _build_face_bitmap(card: Card, scale: CardScale) -> list[str]:
    """Return the bitmap for the center of `card`. Its rows may differ in width."""
    if card.face in bitmaps.COURT_FACES:
        return bitmaps.build_court_bitmap(card.face, card.suit, scale.court_width)
    if card.rank not in bitmaps.NUMERALS:
        return bitmaps.get_pip_bitmap(card.suit, scale.ace_pip_size)
    # Draw one large pip: ten would be 5x5 pixels each, too small to distinguish club from spade.
    gap = [""] * (scale.number_pip_size // 5)
    pip_bitmap = bitmaps.get_pip_bitmap(card.suit, scale.number_pip_size)
    return [*bitmaps.NUMERALS[card.rank].split(), *gap, *pip_bitmap]


def _draw_pips(image: Canvas, card: Card, color: ColorName) -> None:
    side_rows, middle_rows = bitmaps.PIP_ROWS[card.rank]
    positions = [(0, row) for row in middle_rows]
    for row in side_rows:
        positions += [(-1, row), (1, row)]
    row_spacing = (image.height - 3) / bitmaps.LAST_PIP_ROW
    for column_offset, row in positions:
        x = image.width // 2 + column_offset * (image.width // 4)
        y = 1 + round(row * row_spacing)
        image.write(x, y, bitmaps.SUIT_SYMBOLS[card.suit], color, bold=True)
