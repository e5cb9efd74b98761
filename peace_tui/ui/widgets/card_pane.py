"""One side's pane in Peace and War: its piles and its face-up card."""

from peace_tui.engine import Side
from peace_tui.ui.art import cards, piles
from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.widgets.animation import FlipPhase
from peace_tui.ui.widgets.game_area import KeyframeWidget, paint_highlight

_CARD_WIDTH_FRACTION = 0.7
_MIN_CARD_WIDTH = 7
_MIN_PILE_WIDTH = 5
_MIN_PILE_AREA_WIDTH = 7
_MIN_LABELED_PILE_HEIGHT = 5
_TILTED_WIDTH_FRACTION = 0.6


class CardPane(KeyframeWidget):
    """Laid out for the left side, with the card nearest the center, and mirrored for the right."""

    def __init__(self, is_left: bool) -> None:
        super().__init__()
        self._is_left = is_left

    def paint(self, canvas: Canvas) -> None:
        side = self.view_model.sides[0 if self._is_left else 1]
        inner_width = canvas.width - 2
        max_card_width = min(
            int(inner_width * _CARD_WIDTH_FRACTION), inner_width - _MIN_PILE_AREA_WIDTH
        )
        scale = cards.get_largest_scale(max(_MIN_CARD_WIDTH, max_card_width), canvas.height - 2)
        margin = (inner_width - scale.width) // 10
        card_x = canvas.width - 1 - margin - scale.width
        self._paint_border(canvas, side)
        self._paint_card(canvas, side, scale, self._mirror(range(card_x, card_x + scale.width)))
        self._paint_piles(canvas, side, scale, self._mirror(range(1 + margin, card_x - 1)))
        self.paint_moving_cards(canvas)

    def _mirror(self, columns: range) -> range:
        """Convert `columns` of the left pane's layout to this pane's."""
        if self._is_left:
            return columns
        return range(self.outer_size.width - columns.stop, self.outer_size.width - columns.start)

    def _paint_border(self, canvas: Canvas, side: Side) -> None:
        canvas.draw_border("line")
        name = shorten_text(self.view_model.get_name(side), canvas.width - 5)
        x = canvas.write(2, 0, f" {name} ", self.view_model.get_color(side), bold=True)
        badge = self.view_model.badges.of(side)
        badge_x = canvas.width - 3 - len(badge)
        if badge and badge_x >= x:
            canvas.write(badge_x, 0, f" {badge} ", "black", bold=True, background="gold")

    def _paint_card(
        self, canvas: Canvas, side: Side, scale: cards.CardScale, columns: range
    ) -> None:
        trick = self.keyframe.view.trick
        flip_phase = self.keyframe.flip_phase
        top = (canvas.height - scale.height) // 2
        if trick is None:
            image = cards.render_slot(scale.width, scale.height, canvas.render_options)
        elif flip_phase is FlipPhase.FACE_UP:
            image = cards.render_face(trick.cards.of(side), scale, canvas.render_options)
            if trick.winner is side:
                label_y = min(top + scale.height + 1, canvas.height - 1)
                paint_highlight(canvas, columns, label_y, " WINS ")
        elif flip_phase is FlipPhase.ON_EDGE:
            image = cards.render_blank(3, scale.height, canvas.render_options)
        elif flip_phase is FlipPhase.TILTED:
            width = int(scale.width * _TILTED_WIDTH_FRACTION)
            image = cards.render_back(width, scale.height, canvas.render_options)
        else:
            image = cards.render_back(scale.width, scale.height, canvas.render_options)
        canvas.paste(columns.start + (scale.width - image.width) // 2, top, image)

    def _paint_piles(
        self, canvas: Canvas, side: Side, card_scale: cards.CardScale, columns: range
    ) -> None:
        """Paint the deck, and the win pile below it if that fits. The score bar also counts it."""
        has_win_pile = self.keyframe.view.features.has_win_piles
        counts_by_label = {"left": self.keyframe.deck_sizes.of(side)}
        if has_win_pile and canvas.height > 2 * _MIN_LABELED_PILE_HEIGHT + 2:
            counts_by_label["won"] = self.keyframe.score.of(side)
        row_count = (canvas.height - 1) // len(counts_by_label) - 1
        max_width = min(len(columns) - 2, card_scale.width)
        scale = cards.get_largest_scale(max(_MIN_PILE_WIDTH, max_width), row_count)
        width = min(len(columns), scale.width + piles.MAX_LAYER_COUNT)
        x = columns.start + (len(columns) - width) // 2
        for index, (label, card_count) in enumerate(counts_by_label.items()):
            image = piles.render_stack(card_count, scale, width, row_count, canvas.render_options)
            y = 1 + index * (row_count + 1) + (row_count - image.height + 1) // 2
            if has_win_pile:  # in War, the score bar counts the deck
                image = piles.add_label(image, scale, [str(card_count), label])
            canvas.paste(x, y, image)
