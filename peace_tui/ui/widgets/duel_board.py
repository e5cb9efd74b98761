"""The game area in Duel: the opponent's hand, the trick, and the viewer's hand at the bottom."""

from textual import events
from textual.geometry import Region
from textual.message import Message

from peace_tui.engine import Card, Pair, View
from peace_tui.ui.art import cards, piles
from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.widgets.canvas_widget import RepaintReactive
from peace_tui.ui.widgets.game_area import KeyframeWidget, paint_highlight

HAND_SLOT_COUNT = 5
"""Space is reserved for this many cards, so that their size is constant as a hand shrinks."""
# The rows that the hand leaves if it can: its labels, its raised card, the trick and the opponent.
_NON_HAND_ROW_COUNT = 6
# The position of the trick, as a fraction of the board's height.
_TRICK_CENTER_FRACTION = 0.4
_SPACED_LABEL_WIDTH = len("[1] lose  ")
_MIN_MESSAGE_WIDTH = len("  Your turn: answer  ")
_MESSAGE_ROW_COUNT = 3
_SIDE_LABEL_WIDTH = len(" Deck 21 ")


class DuelBoard(KeyframeWidget):
    """The hand gets the largest cards that fit, and the trick and opponent share the rest."""

    selected_card: RepaintReactive[Card | None] = RepaintReactive(None)
    hint_card: RepaintReactive[Card | None] = RepaintReactive(None)

    class CardSelected(Message):
        """Posted when the card at `index` in the hand is clicked."""

        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self) -> None:
        super().__init__()
        self._card_regions: list[Region] = []
        """The cells occupied by each card in the viewer's hand, with its label."""

    def on_click(self, event: events.Click) -> None:
        for index, region in enumerate(self._card_regions):
            if region.contains_point(event.offset):
                self.post_message(self.CardSelected(index))

    def get_moving_card_center(self, offset: float) -> tuple[int, int]:
        width, height = self.outer_size
        return width // 2, round(height * (_TRICK_CENTER_FRACTION - offset))

    def paint(self, canvas: Canvas) -> None:
        max_hand_height = min(
            canvas.height // 2, max(cards.MIN_CARD_HEIGHT, canvas.height - _NON_HAND_ROW_COUNT)
        )
        hand_scale = _get_hand_scale(canvas.width, max_hand_height)
        hand_top = canvas.height - 1 - hand_scale.height
        if canvas.height > _NON_HAND_ROW_COUNT:
            hand_top -= 1  # the row into which the selected card is raised
        trick_scale, opponent_scale = self._choose_upper_scales(hand_top, hand_scale)
        trick_area = Canvas(canvas.width, hand_top - opponent_scale.height, canvas.render_options)
        self._paint_trick(trick_area, trick_scale)
        canvas.paste(0, opponent_scale.height, trick_area)
        self._paint_opponent(canvas, opponent_scale)
        self._paint_hand(canvas, hand_scale, hand_top)
        self.paint_moving_cards(canvas)

    def _choose_upper_scales(
        self, height: int, hand_scale: cards.CardScale
    ) -> tuple[cards.CardScale, cards.CardScale]:
        """Return the scales of the trick and of the opponent's hand, which share `height` rows."""
        width = self.outer_size.width
        max_trick_width = min(hand_scale.width, (width - _MIN_MESSAGE_WIDTH) // 2)
        if self.view_model.has_open_hands:
            opponent_scale = _get_hand_scale(width - _SIDE_LABEL_WIDTH, (height - 1) // 2)
            max_trick_height = height - opponent_scale.height - 1
            return cards.get_largest_scale(max_trick_width, max_trick_height), opponent_scale
        opponent_scale = _get_hand_scale(width - 2 * _SIDE_LABEL_WIDTH, height // 3)
        # Keep a blank row above the raised card, by shortening the backs or else the trick.
        max_trick_height = min(
            height - opponent_scale.height, max(cards.MIN_CARD_HEIGHT, height - 2)
        )
        trick_scale = cards.get_largest_scale(max_trick_width, max_trick_height)
        back_height = min(opponent_scale.height, height - trick_scale.height - 1)
        return trick_scale, opponent_scale._replace(height=max(1, back_height))

    def _paint_opponent(self, canvas: Canvas, scale: cards.CardScale) -> None:
        """Paint the opponent's name, hand and deck size along the top."""
        side = self.view_model.left_side.other
        hand = self.keyframe.view.hands.of(side)
        step = scale.width + 1
        left = max(_SIDE_LABEL_WIDTH, (canvas.width + 1 - step * len(hand)) // 2)
        for index, card in enumerate(filter(None, hand)):
            image = cards.render_face(card, scale, canvas.render_options)
            canvas.paste(left + index * step, 0, image)
        if hand and not any(hand):
            max_width = (HAND_SLOT_COUNT - 1) * scale.width
            image = piles.render_spread(len(hand), max_width, scale, canvas.render_options)
            canvas.paste_centered(0, image)
            left = (canvas.width - image.width) // 2
        y = (scale.height - 1) // 2
        name = shorten_text(self.view_model.get_name(side), left - 2)
        canvas.write(1, y, name, self.view_model.get_color(side), bold=True)
        badge = self.view_model.badges.of(side)
        if badge and scale.height > 1:
            canvas.write(1, y + 1, f" {badge} ", "black", bold=True, background="gold")
        deck_size = self.keyframe.deck_sizes.of(side)
        if deck_size:
            label = f"Deck {deck_size}"
            canvas.write(canvas.width - 1 - len(label), y, label, "faint")

    def _paint_trick(self, area: Canvas, scale: cards.CardScale) -> None:
        """Paint each side's played card, with the state of the trick between them."""
        # The gap between the cards grows with them, and holds the messages.
        message_width = max(
            _MIN_MESSAGE_WIDTH, min(2 * scale.width - 1, area.width - 2 * scale.width)
        )
        area.paste_column(self._render_messages(message_width, area.height))
        left = (area.width - message_width) // 2 - scale.width
        spare_row_count = area.height - scale.height
        # A single spare row goes next to face-up cards: an open hand, or else the raised card.
        top = (spare_row_count + self.view_model.has_open_hands) // 2
        played_cards = _get_played_cards(self.keyframe.view).order_from(self.view_model.left_side)
        for x, card in zip((left, area.width - left - scale.width), played_cards, strict=True):
            image = cards.render_slot(scale.width, scale.height, area.render_options)
            if card:
                image = cards.render_face(card, scale, area.render_options)
            area.paste(x, top, image)

    def _render_messages(self, width: int, height: int) -> list[Canvas]:
        """Render the war or the last move, and whose turn it is, in at most `height` rows."""
        view = self.keyframe.view
        turn_line = Canvas(width, 1, self.render_options)
        verb = "answer" if view.led else "lead"
        if view.legal:
            paint_highlight(turn_line, range(width), 0, f" Your turn: {verb} ")
        elif view.turn:
            name = shorten_text(self.view_model.get_name(view.turn), width - len(" to answer "))
            turn_line.write_centered(0, f"{name} to {verb}", self.view_model.get_color(view.turn))
        is_at_war = bool(view.limbo or self.keyframe.limbo)
        if height < _MESSAGE_ROW_COUNT:
            return [self.render_limbo_count(width) if is_at_war else turn_line]
        if is_at_war and view.features.has_wars:
            return [*self.render_war(width, height - 1), turn_line]
        return [self._render_last_move(width), Canvas(width, 1, self.render_options), turn_line]

    def _render_last_move(self, width: int) -> Canvas:
        """Render who led or who won, with an arrow toward that side's card."""
        view = self.keyframe.view
        text_width = width - len(" ◀  ")
        if view.led and view.turn:
            side = view.turn.other
            text = self.view_model.format_action(side, "lead", "", text_width)
        elif view.trick and view.trick.winner:
            side = view.trick.winner
            text = self.view_model.format_action(side, "win", str(view.trick.pot), text_width)
        else:
            return Canvas(width, 1, self.render_options)
        text = f"◀ {text}" if side is self.view_model.left_side else f"{text} ▶"
        return self.render_text(text, self.view_model.get_color(side), width)

    def _paint_hand(self, canvas: Canvas, scale: cards.CardScale, top: int) -> None:
        """Paint the viewer's hand below row `top`, with the selected card raised to it."""
        view = self.keyframe.view
        hand = view.hands.of(self.view_model.left_side)
        max_step = (canvas.width + 1) // max(HAND_SLOT_COUNT, len(hand))
        step = min(max_step, max(_SPACED_LABEL_WIDTH, scale.width + scale.width // 8))
        left = (canvas.width - step * (len(hand) - 1) - scale.width) // 2
        self._card_regions = []
        for index, card in enumerate(hand):
            x = left + index * step
            y = top if card and card == self.selected_card else canvas.height - 1 - scale.height
            canvas.paste(x, y, cards.render_card(card, scale, canvas.render_options))
            region = Region(x - (step - scale.width) // 2, top, step, canvas.height - top)
            self._card_regions.append(region)
            if card and card in view.legal:
                self._paint_card_label(canvas, region, index, card)

    def _paint_card_label(self, canvas: Canvas, region: Region, index: int, card: Card) -> None:
        """Paint the key for `card` and the result of answering with it, on the bottom row."""
        key = f"[{index + 1}]" if index < HAND_SLOT_COUNT else ""  # brackets: this is not a rank
        outcome, outcome_color = _get_answer_outcome(self.keyframe.view, card)
        if outcome and region.width >= _SPACED_LABEL_WIDTH:
            outcome = f" {outcome}"
        x = region.x + (region.width - len(key + outcome)) // 2
        y = canvas.height - 1
        is_selected = card == self.selected_card
        if card == self.hint_card:
            canvas.write(x, y, key + outcome, "black", bold=True, background="gold")
        else:
            x = canvas.write(x, y, key, "gold" if is_selected else "faint", is_selected)
            canvas.write(x, y, outcome, outcome_color, is_selected)


def _get_hand_scale(width: int, max_height: int) -> cards.CardScale:
    """Return the largest scale at which a full hand, with gaps between cards, fits `width`."""
    return cards.get_largest_scale((width + 1) // HAND_SLOT_COUNT - 1, max_height)


def _get_answer_outcome(view: View, card: Card) -> tuple[str, ColorName]:
    """Return the label and color for answering with `card`. The label is "" for a lead."""
    if not view.led:
        return "", "faint"
    winner = view.winner_with(card)
    if winner is None:
        return "war" if view.features.has_wars else "tie", "gold"
    if winner is view.seat:
        return "win", "success"
    return "lose", "dealer"


def _get_played_cards(view: View) -> Pair[Card | None]:
    """Return each side's card in the center: the led card, or else the last trick's cards."""
    if view.led and view.turn:
        return Pair(None, view.led).order_from(view.turn)
    if view.trick:
        return view.trick.cards
    return Pair(None, None)
