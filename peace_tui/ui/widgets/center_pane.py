"""The pane between the card panes: the trick result, limbo, the aces seen and the odds."""

from math import ceil

from peace_tui.engine import Card, Pair, Suit, Trick
from peace_tui.engine.cards import ACE
from peace_tui.engine.events import CARDS_PER_TRICK
from peace_tui.ui.art import cards
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.widgets import odds
from peace_tui.ui.widgets.animation import FlipPhase
from peace_tui.ui.widgets.game_area import KeyframeWidget

_MIN_ROW_SLOT_COUNT = 3
_MIN_ACE_ROW_WIDTH = len(" A♣  A♦  A♥  A♠")


class CenterPane(KeyframeWidget):
    def paint(self, canvas: Canvas) -> None:
        view = self.keyframe.revealed_view
        if view.features.has_wars:
            self._paint_war_mode(canvas)
        elif view.limbo:
            canvas.paste_column(self._render_carried_ties(canvas))
        else:
            odds_image = odds.render_three_way_odds(canvas, self.view_model, view)
            canvas.paste_column([self._render_trick_result(canvas.width), odds_image])
        self.paint_moving_cards(canvas)

    def _paint_war_mode(self, canvas: Canvas) -> None:
        view = self.keyframe.revealed_view
        trick = view.trick
        bottom_margin = canvas.height // 10
        odds_top = canvas.height - bottom_margin - odds.TWO_WAY_ODDS_HEIGHT
        canvas.paste(0, odds_top, odds.render_two_way_odds(canvas, self.view_model, view))
        upper_area = Canvas(canvas.width, odds_top, canvas.render_options)
        if trick and trick.winner is None:
            upper_area.paste_column(self.render_war(canvas.width, odds_top - 2 * bottom_margin))
        elif trick and any(trick.turned_up):
            upper_area.paste_column(self._render_turned_up_cards(upper_area, trick))
        else:
            aces = self._render_aces(upper_area, trick.aces if trick else Pair((), ()))
            upper_area.paste_column([self._render_trick_result(canvas.width), aces])
        canvas.paste(0, 0, upper_area)

    def _render_trick_result(self, width: int) -> Canvas:
        """Render the result of a tie or a large pot. Other tricks have only the winner label."""
        trick = self.keyframe.view.trick
        is_face_up = self.keyframe.flip_phase is FlipPhase.FACE_UP
        if not (trick and is_face_up) or (trick.winner and trick.pot == CARDS_PER_TRICK):
            return Canvas(width, 1, self.render_options)
        if trick.winner is None:
            return self.render_text("Tied", "gold", width)
        if trick.winner is self.view_model.left_side:
            return self.render_text(f"◀ {trick.pot} cards", "player", width)
        return self.render_text(f"{trick.pot} cards ▶", "dealer", width)

    def _render_carried_ties(self, area: Canvas) -> list[Canvas]:
        """Render limbo face up: in a game without wars, it holds only tied cards already seen."""
        tied_cards: list[Card] = []
        for tie in self.view_model.get_tie_run(self.keyframe.revealed_view.tricks):
            tied_cards += tie.cards.order_from(self.view_model.left_side)
        return [
            self.render_text("Tied", "gold", area.width),
            _render_card_row(tied_cards[: self.keyframe.limbo], area.height // 2, area),
            self.render_limbo_count(area.width),
        ]

    def _render_turned_up_cards(self, area: Canvas, trick: Trick) -> list[Canvas]:
        """Render the cards that a war revealed, with the left side's row above the other's."""
        left_cards, right_cards = trick.turned_up.order_from(self.view_model.left_side)
        row_height = (area.height - 3) // 2  # less the result, the gap and the captured aces
        aces = self.view_model.format_captured_aces(trick)
        return [
            self._render_trick_result(area.width),
            _render_card_row(list(left_cards), row_height, area),
            Canvas(area.width, 1, area.render_options),
            _render_card_row(list(right_cards), row_height, area),
            self.render_text(f"{aces} taken!" if aces else "", "gold", area.width),
        ]

    def _render_aces(self, area: Canvas, aces: Pair[tuple[Card, ...]]) -> Canvas:
        """Render each side's aces on its side, underlined in its color, and unseen aces between."""
        left_aces, right_aces = aces.order_from(self.view_model.left_side)
        unseen_aces = [None] * (len(Suit) - len(left_aces) - len(right_aces))
        scale = cards.get_largest_scale((area.width + 1) // len(Suit) - 1, area.height - 3)
        step = scale.width + 1
        image = Canvas(min(area.width, len(Suit) * step - 1), scale.height + 2, area.render_options)
        has_cards = area.width >= _MIN_ACE_ROW_WIDTH
        count_y = 0 if has_cards else 1
        image.write_centered(0, "aces seen", "faint")
        image.write(1, count_y, str(len(left_aces)), "player", bold=True)
        image.write(image.width - 2, count_y, str(len(right_aces)), "dealer", bold=True)
        if not has_cards:
            return image
        for index, card in enumerate((*left_aces, *unseen_aces, *right_aces)):
            image.paste(index * step, 1, cards.render_card(card, scale, area.render_options))
            if card:
                side = self.view_model.sides[card in right_aces]
                color = self.view_model.get_color(side)
                image.write(index * step, scale.height + 1, "━" * scale.width, color)
        return image


def _render_card_row(row_cards: list[Card], max_height: int, area: Canvas) -> Canvas:
    """Render `row_cards` side by side. Rows of chips wrap, and prefer aces on overflow."""
    max_card_width = (area.width + 1) // max(_MIN_ROW_SLOT_COUNT, len(row_cards)) - 1
    scale = cards.get_largest_scale(max_card_width, max_height)
    step = scale.width + 1
    column_count = max(1, min(len(row_cards), (area.width + 1) // step))
    row_count = min(ceil(len(row_cards) / column_count), max_height // scale.height)
    image = Canvas(column_count * step - 1, row_count * scale.height, area.render_options)
    visible_cards = row_cards
    if len(row_cards) > column_count * row_count:
        visible_cards = sorted(row_cards, key=lambda card: card.rank != ACE)
        del visible_cards[column_count * row_count - 1 :]
        overflow_label = f"+{len(row_cards) - len(visible_cards)}"
        image.write(image.width - scale.width, image.height - 1, overflow_label, "text")
    for index, card in enumerate(visible_cards):
        y, column = divmod(index, column_count)
        image.paste(column * step, y, cards.render_face(card, scale, area.render_options))
    return image
