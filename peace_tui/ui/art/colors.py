"""Named colors, each defined for true color, 256 colors and 16 colors.

Each value is chosen by hand, because nearest-color matching turns the felt gray. Every cell sets
both its foreground and its background, so the terminal's default background never shows.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from peace_tui.engine import Suit
from peace_tui.ui.environment import ColorDepth

# "felt" is the background of the game area, and "panel" that of the header, log and footer.
# "paper" is a card's face, and "back_pattern" is drawn on its "back".
ColorName = Literal[
    "felt", "panel", "line", "text", "faint", "gold", "player", "dealer", "war", "success",
    "paper", "edge", "back", "back_shadow", "back_pattern", "black", "red", "blue", "green",
    "skin", "hair", "crown",
]  # fmt: skip
ColorPalette = dict[ColorName, tuple[str, str, str]]

_CARD_PALETTE: ColorPalette = {
    "paper": ("#fcf9f0", "color(231)", "bright_white"),
    "edge": ("#b4ae9c", "color(248)", "bright_black"),
    "back": ("#24428f", "color(88)", "blue"),
    "back_shadow": ("#1a306b", "color(52)", "blue"),
    "back_pattern": ("#6f92de", "color(174)", "white"),
    "black": ("#1b1b22", "color(16)", "black"),
    "red": ("#c81e2e", "color(160)", "red"),
    "blue": ("#1762cc", "color(26)", "blue"),
    "green": ("#12803a", "color(28)", "green"),
    "skin": ("#f6cba3", "color(223)", "white"),
    "hair": ("#8a5526", "color(94)", "bright_black"),
    "crown": ("#e0a11b", "color(178)", "yellow"),
}
# The bright ANSI colors are oversaturated in most terminals, so prefer the normal ones.
DARK_PALETTE: ColorPalette = _CARD_PALETTE | {
    "felt": ("#0f4d36", "color(23)", "black"),
    "panel": ("#0a2a1e", "color(234)", "black"),
    "line": ("#35805f", "color(66)", "bright_black"),
    "text": ("#eef3ea", "color(255)", "bright_white"),
    "faint": ("#96bda8", "color(152)", "white"),
    "gold": ("#f5c84c", "color(221)", "yellow"),
    "player": ("#74cbff", "color(117)", "cyan"),
    "dealer": ("#ffa06e", "color(216)", "white"),
    "war": ("#ff6b66", "color(210)", "bright_red"),
    "success": ("#7fe39a", "color(114)", "green"),
}
LIGHT_PALETTE: ColorPalette = _CARD_PALETTE | {
    "felt": ("#bcd9c4", "color(152)", "bright_white"),
    "panel": ("#f6f3e9", "color(231)", "bright_white"),
    "line": ("#6f9c80", "color(66)", "bright_black"),
    "text": ("#17261e", "color(234)", "black"),
    "faint": ("#41604f", "color(239)", "bright_black"),
    "gold": ("#855400", "color(94)", "red"),
    "player": ("#0f559f", "color(25)", "blue"),
    "dealer": ("#a03c0a", "color(89)", "black"),
    "war": ("#b3172a", "color(124)", "red"),
    "success": ("#0d6a2f", "color(22)", "green"),
    "paper": ("#fcf9f0", "color(231)", "white"),
    "skin": ("#f6cba3", "color(223)", "bright_white"),
}


@dataclass(frozen=True, eq=False)
class CellStyle:
    """A cell's colors and weight. Compared by identity for speed, so `Canvas` interns instances."""

    color: ColorName
    background: ColorName
    bold: bool = False


class RenderOptions(NamedTuple):
    """The terminal capabilities and user preferences that affect drawing."""

    color_depth: ColorDepth = ColorDepth.COLORS_256
    is_ascii_only: bool = False
    has_four_color_suits: bool = False
    is_light: bool = False
    is_dimmed: bool = False
    """Whether a dialog covers the screen."""

    @property
    def palette(self) -> ColorPalette:
        return LIGHT_PALETTE if self.is_light else DARK_PALETTE

    @property
    def supports_blocks(self) -> bool:
        """Whether images can use colored half blocks. If not, they are drawn as outlines."""
        if self.is_ascii_only or self.color_depth is ColorDepth.NO_COLOR:
            return False
        # The 16-color palette has only one gray for dimmed cells.
        return not (self.is_dimmed and self.color_depth is ColorDepth.COLORS_16)

    def get_suit_color(self, suit: Suit) -> ColorName:
        if suit is Suit.CLUBS:
            return "green" if self.has_four_color_suits else "black"
        if suit is Suit.DIAMONDS:
            return "blue" if self.has_four_color_suits else "red"
        return "red" if suit is Suit.HEARTS else "black"
