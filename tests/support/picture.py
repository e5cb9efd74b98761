"""Renders an emulated screen as an image. Blocks and lines are shapes, to avoid font seams."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT = 10, 20
# Shapes are drawn this many times larger and then downsampled, for antialiasing.
_SUPERSAMPLING_FACTOR = 4

# Rectangles as (left, top, right, bottom), in fractions of a cell.
_BLOCK_RECTANGLES = {
    "▀": [(0, 0, 1, 0.5)],
    "▌": [(0, 0, 0.5, 1)],
    "▐": [(0.5, 0, 1, 1)],
    "_": [(0, 0.95, 1, 1)],
    "━": [(0, 0.45, 1, 0.6)],
    "─": [(0, 0.5, 1, 0.55)],
    "═": [(0, 0.4, 1, 0.45), (0, 0.6, 1, 0.65)],
    "│": [(0.5, 0, 0.6, 1)],
    **{block: [(0, 1 - eighths / 8, 1, 1)] for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)},
}
# Each corner is part of a rounded rectangle that extends outside the cell.
_CORNER_BOXES = {
    "╭": (0.5, 0.5, 3, 3),
    "╮": (-2, 0.5, 0.6, 3),
    "╰": (0.5, -2, 3, 0.55),
    "╯": (-2, -2, 0.6, 0.55),
}


def render_screen_image(screen):
    """Render `screen`, which must use 256 colors or more. Requires the DejaVu fonts."""
    image = Image.new("RGB", (screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT))
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            foreground, background = (cell.bg, cell.fg) if cell.reverse else (cell.fg, cell.bg)
            box = (
                column * CELL_WIDTH,
                row * CELL_HEIGHT,
                (column + 1) * CELL_WIDTH,
                (row + 1) * CELL_HEIGHT,
            )
            image.paste(f"#{background}", box)
            if cell.data != " ":
                image.paste(f"#{foreground}", box, _render_glyph_mask(cell.data, cell.bold))
    return image


@cache
def _render_glyph_mask(character, is_bold):
    mask = Image.new("L", (CELL_WIDTH * _SUPERSAMPLING_FACTOR, CELL_HEIGHT * _SUPERSAMPLING_FACTOR))
    draw = ImageDraw.Draw(mask)

    def scale_box(left, top, right, bottom):
        width, height = mask.size
        return [
            round(coordinate)
            for coordinate in (left * width, top * height, right * width - 1, bottom * height - 1)
        ]

    if character in _BLOCK_RECTANGLES:
        for rectangle in _BLOCK_RECTANGLES[character]:
            draw.rectangle(scale_box(*rectangle), fill=255)
    elif character in _CORNER_BOXES:
        draw.rounded_rectangle(
            scale_box(*_CORNER_BOXES[character]),
            radius=5 * _SUPERSAMPLING_FACTOR,
            outline=255,
            width=_SUPERSAMPLING_FACTOR,
        )
    else:
        mask = Image.new("L", (CELL_WIDTH, CELL_HEIGHT))
        font = ImageFont.truetype(f"DejaVuSansMono{'-Bold' * is_bold}.ttf", size=16)
        # The baseline is 15 pixels below the top of the cell.
        ImageDraw.Draw(mask).text((0, 15), character, fill=255, font=font, anchor="ls")
        return mask
    return mask.reduce(_SUPERSAMPLING_FACTOR)
