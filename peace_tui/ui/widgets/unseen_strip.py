"""The count of unseen cards of each rank, for games with hidden hands."""

from collections import Counter

from peace_tui.engine import View
from peace_tui.engine.cards import PACK, Suit
from peace_tui.engine.views import get_unseen_cards
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive

_LABEL = "Unseen"
_MAX_COLUMN_WIDTH = 4
_ONE_CARD_PER_RANK = [card for card in PACK if card.suit is Suit.CLUBS]


class UnseenStrip(CanvasWidget):
    BACKGROUND = "panel"
    view: RepaintReactive[View] = RepaintReactive()

    def paint(self, canvas: Canvas) -> None:
        counts = Counter(card.rank for card in get_unseen_cards(self.view))
        sorted_cards = sorted(_ONE_CARD_PER_RANK, key=self.view.rules.get_sort_key)
        # In a narrow panel, the label is a title above the ranks instead of beside them.
        is_titled = canvas.height > 2
        label_width = 0 if is_titled else len(_LABEL)
        step = min(_MAX_COLUMN_WIDTH, (canvas.width - label_width - 2) // len(sorted_cards))
        faces = [f" {card.face}".rjust(step) for card in sorted_cards]
        x = (canvas.width - label_width - sum(map(len, faces))) // 2
        y = 1 if is_titled else 0
        if is_titled:
            canvas.draw_title(_LABEL)
        else:
            x = canvas.write(x, y, _LABEL, "faint")
        for face, card in zip(faces, sorted_cards, strict=True):
            count = counts[card.rank]
            x = canvas.write(x, y, face, "text" if count else "line", bold=bool(count))
            canvas.write(x - 1, y + 1, str(count or "·"), "gold" if count else "line")
