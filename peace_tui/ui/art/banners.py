"""Banners in large bitmap letters, for a game's result and for a war."""

from functools import lru_cache
from itertools import product

from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName, RenderOptions

LETTER_HEIGHT = 5
# A pixel is a whole cell, because block glyphs leave seams in many fonts.
_LETTER_BITMAPS = {
    "A": ".####. ##..## ###### ##..## ##..##",
    "D": "#####. ##..## ##..## ##..## #####.",
    "E": "##### ##... ####. ##... #####",
    "I": "## ## ## ## ##",
    "L": "##.. ##.. ##.. ##.. ####",
    "N": "###..## ####.## ##.#### ##..### ##...##",
    "O": ".####. ##..## ##..## ##..## .####.",
    "R": "#####. ##..## #####. ##.##. ##..##",
    "S": ".#### ##... .###. ...## ####.",
    "T": "###### ..##.. ..##.. ..##.. ..##..",
    "U": "##..## ##..## ##..## ##..## .####.",
    "V": "##..## ##..## ##..## .####. ..##..",
    "W": "##....## ##....## ##.##.## ######## .##..##.",
    "Y": "##..## ##..## .####. ..##.. ..##..",
    "!": "## ## ## .. ##",
    " ": ". . . . .",
}
_WAR_TEXT = "W A R !"
_WAR_BITMAP = """
.................
#...#..##..###..#
#...#.#..#.#..#.#
#.#.#.####.###..#
#.#.#.#..#.#..#..
.#.#..#..#.#..#.#
"""


@lru_cache(8)
def render_banner(text: str, color: ColorName, scale: int, render_options: RenderOptions) -> Canvas:
    """Render `text` in large letters, enlarged by a factor of `scale`."""
    letter_bitmaps = [_LETTER_BITMAPS[letter].split() for letter in text]
    bitmap = [".".join(row) for row in zip(*letter_bitmaps, strict=True)]
    image = Canvas(scale * len(bitmap[0]), scale * LETTER_HEIGHT, render_options)
    glyph = "#" if render_options.is_ascii_only else " "
    for x, y in product(range(image.width), range(image.height)):
        if bitmap[y // scale][x // scale] == "#":
            image.write(x, y, glyph, color, background=color)
    return image


@lru_cache(2)
def render_war_banner(render_options: RenderOptions) -> Canvas:
    """Render "WAR!" in half-cell pixels, or as plain text if those are unsupported."""
    if not render_options.supports_blocks:
        image = Canvas(len(_WAR_TEXT), 1, render_options)
        image.write(0, 0, _WAR_TEXT, "gold", bold=True)
        return image
    bitmap = _WAR_BITMAP.split()
    image = Canvas(len(bitmap[0]), len(bitmap) // 2, render_options)
    pixels = product(range(image.width), range(len(bitmap)))
    image.draw_pixels({(x, y): "gold" for x, y in pixels if bitmap[y][x] == "#"}, image.background)
    return image
