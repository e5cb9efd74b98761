"""A bar that shows each side's share of the cards."""

from typing import NamedTuple

from peace_tui.engine import Pair, View
from peace_tui.ui.art.canvas import Canvas, SpanLine, measure_spans, shorten_text
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive
from peace_tui.ui.widgets.view_model import GameViewModel


class Score(NamedTuple):
    cards: Pair[int]
    limbo: int
    void: int
    """The number of cards removed from the game by tied tricks."""
    total: int

    @classmethod
    def from_view(cls, view: View) -> Score:
        void_count = 0
        if view.features.has_win_piles:
            in_play_count = sum(view.decks) + sum(map(len, view.hands)) + bool(view.led)
            void_count = view.total_card_count - sum(view.score) - view.limbo - in_play_count
        return cls(view.score, view.limbo, void_count, view.total_card_count)


class ScoreBar(CanvasWidget):
    view_model: RepaintReactive[GameViewModel] = RepaintReactive()
    score: RepaintReactive[Score] = RepaintReactive()

    def paint(self, canvas: Canvas) -> None:
        left_name, right_name = (
            shorten_text(self.view_model.get_name(side), canvas.width // 6)
            for side in self.view_model.sides
        )
        left_count, right_count = self.score.cards.order_from(self.view_model.left_side)
        left_label: SpanLine = [(f" {left_name}", "player"), (f" {left_count:2} ", "text", True)]
        right_label: SpanLine = [
            (f" {right_count:<2} ", "text", True),
            (f"{right_name} ", "dealer"),
        ]
        bar_x = canvas.write_spans(0, 0, left_label)
        bar = Canvas(canvas.width - bar_x - measure_spans(right_label), 1, canvas.render_options)
        _paint_bar(bar, self.score, left_count, right_count)
        canvas.paste(bar_x, 0, bar)
        canvas.write_spans(bar_x + bar.width, 0, right_label)


def _paint_bar(bar: Canvas, score: Score, left_count: int, right_count: int) -> None:
    """Paint each side's cards from its end, limbo or void between, and unplayed cards as a line."""
    width = bar.width
    unowned_count = score.limbo or score.void
    left_width = round(width * left_count / score.total)
    right_width = round(width * right_count / score.total)
    center_width = round(width * unowned_count / score.total)
    if left_count + right_count + unowned_count == score.total:  # rounding must not leave a gap
        if not unowned_count:
            right_width = width - left_width
        center_width = width - left_width - right_width
    center_x = (left_width + width - right_width - center_width) // 2
    color: ColorName = "gold" if score.limbo else "faint"
    bar.write(0, 0, "─" * width, "line")
    segments: list[tuple[int, int, ColorName, str]] = [
        (center_x, center_width, color, "▒"),
        (0, left_width, "player", "█"),
        (width - right_width, right_width, "dealer", "░"),
    ]
    for x, length, segment_color, fallback_symbol in segments:
        if bar.render_options.supports_blocks:
            bar.write(x, 0, " " * length, "text", background=segment_color)
        else:
            bar.write(x, 0, fallback_symbol * length, segment_color)
    label = f" {score.void} void "
    x = center_x + (center_width - len(label)) // 2
    if score.void and left_width <= x <= width - right_width - len(label):
        bar.write(x, 0, label, color)
