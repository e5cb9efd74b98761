"""Drawing code shared by the widgets of the game area, in which cards are played."""

from peace_tui.ui.art import banners, cards, piles
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.widgets.animation import Keyframe
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive
from peace_tui.ui.widgets.view_model import GameViewModel

# How far a moving card travels from the center, as a fraction of the game area's width or height.
_TRAVEL_FRACTION = 0.4


class KeyframeWidget(CanvasWidget):
    """A widget in the game area that paints the current animation keyframe."""

    view_model: RepaintReactive[GameViewModel] = RepaintReactive()
    keyframe: RepaintReactive[Keyframe] = RepaintReactive()

    def paint_moving_cards(self, canvas: Canvas) -> None:
        """Paint the part of each moving card that overlaps this widget."""
        trick = self.keyframe.view.trick
        if not (self.keyframe.moving_cards and trick):
            return
        scale = cards.get_largest_scale(
            canvas.width, max(cards.MIN_CARD_HEIGHT, canvas.height // 3)
        )
        card_count = trick.pot if trick.winner else 1
        image = piles.render_spread(card_count, 2 * scale.width, scale, canvas.render_options)
        for side, progress in self.keyframe.moving_cards:
            direction = -1 if side is self.view_model.left_side else 1
            x, y = self.get_moving_card_center(direction * progress * _TRAVEL_FRACTION)
            canvas.paste(x - image.width // 2, y - image.height // 2, image)

    def get_moving_card_center(self, offset: float) -> tuple[int, int]:
        """Return the cell at `offset`, a signed fraction of the game area, from its center."""
        x = round(self.screen.size.width * (0.5 + offset))
        return x - self.virtual_region.x, self.outer_size.height // 2

    def render_text(self, text: str, color: ColorName, width: int, bold: bool = True) -> Canvas:
        """Render `text` centered on one row of `width` cells."""
        line = Canvas(width, 1, self.render_options)
        line.write_centered(0, text, color, bold)
        return line

    def render_limbo_count(self, width: int) -> Canvas:
        is_game_over = self.view_model.is_final_trick(self.keyframe.revealed_view.tricks)
        status = "unclaimed" if is_game_over else "in limbo"
        text = f"{self.keyframe.limbo} {status}" if self.keyframe.limbo else ""
        return self.render_text(text, "text", width)

    def render_war(self, width: int, height: int) -> list[Canvas]:
        """Render a war's banner, cards and count, to be stacked in `width` by `height` cells."""
        render_options = self.render_options
        banner = self._render_war_banner(width, height)
        spare_height = height - banner.height - 1
        # The spread has a blank row above it, and one below it if there is room.
        scale = cards.get_largest_scale(width * 2 // 5, spare_height - 1)
        spread = Canvas(width, min(spare_height, scale.height + 2), render_options)
        if scale.height == 1:
            spread = Canvas(width, min(spare_height, 1), render_options)
        elif self.keyframe.limbo:
            image = piles.render_spread(self.keyframe.limbo, width - 2, scale, render_options)
            spread.paste_centered(1, image)
        return [banner, spread, self.render_limbo_count(width)]

    def _render_war_banner(self, width: int, height: int) -> Canvas:
        """Render the largest banner that fits `width` and leaves room for limbo in `height`."""
        banner = banners.render_banner("WAR!", "gold", 1, self.render_options)
        if banner.width < width and 2 * banner.height < height:
            return banner
        banner = banners.render_war_banner(self.render_options)
        if banner.width <= width and banner.height < height:
            return banner
        return self.render_text("W A R !", "gold", width)


def paint_highlight(canvas: Canvas, columns: range, y: int, text: str) -> None:
    """Paint `text` on a gold background, centered in `columns` of row `y`."""
    x = columns.start + (len(columns) - len(text)) // 2
    canvas.write(x, y, text, "black", bold=True, background="gold")
