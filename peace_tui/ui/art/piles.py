"""Piles of face-down cards. The returned canvases are cached: do not modify them."""

from functools import lru_cache
from math import ceil

from peace_tui.ui.art import cards
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName, RenderOptions

MAX_LAYER_COUNT = 3
_CARDS_PER_LAYER = 16
_LABEL_WIDTH = 7
_LAYER_COLORS: tuple[ColorName, ...] = ("back", "back_shadow")


@lru_cache(64)
def render_stack(
    card_count: int, scale: cards.CardScale, width: int, height: int, render_options: RenderOptions
) -> Canvas:
    """Render a pile in `width` and `height`: the top card at the origin, over staggered layers."""
    if not card_count:
        return cards.render_slot(scale.width, scale.height, render_options)
    layer_count = ceil((card_count - 1) / _CARDS_PER_LAYER)
    layer_count = min(layer_count, MAX_LAYER_COUNT, width - scale.width)
    max_drop = min(layer_count, height - scale.height)
    image = Canvas(scale.width + layer_count, scale.height + max_drop, render_options)
    for layer in range(layer_count, -1, -1):
        color = _LAYER_COLORS[layer % len(_LAYER_COLORS)]
        back = cards.render_back(scale.width, scale.height, render_options, color)
        image.paste(layer, min(layer, max_drop), back)
    return image


@lru_cache(32)
def render_spread(
    card_count: int, max_width: int, scale: cards.CardScale, render_options: RenderOptions
) -> Canvas:
    """Render a row of overlapping cards, omitting those that exceed `max_width`."""
    fitting_step = (max_width - scale.width) // max(1, card_count - 1)
    step = max(1, min(fitting_step, scale.width * 2 // 3))
    visible_count = min(card_count, (max_width - scale.width) // step + 1)
    image = Canvas(scale.width + step * (visible_count - 1), scale.height, render_options)
    for index in range(visible_count):
        color = _LAYER_COLORS[(visible_count - 1 - index) % len(_LAYER_COLORS)]
        back = cards.render_back(scale.width, scale.height, render_options, color)
        image.paste(index * step, 0, back)
    return image


def add_label(stack: Canvas, scale: cards.CardScale, lines: list[str]) -> Canvas:
    """Return a copy of `stack` with as many of `lines` as fit in the center of its top card."""
    image = stack.copy()
    lines = lines[: scale.height - 2]
    _, top_row_styles = stack.rows[0]
    background = top_row_styles[0].background
    color: ColorName = "paper" if background == "back" else "faint"
    width = min(scale.width - 2, _LABEL_WIDTH)
    for y, line in enumerate(lines, (scale.height - len(lines) + 1) // 2):
        image.write((scale.width - width) // 2, y, line.center(width), color, True, background)
    return image
