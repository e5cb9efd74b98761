"""The trick log. Only visible tricks are rendered, so its cost is independent of game length."""

from bisect import bisect_left, bisect_right

from peace_tui.engine import Card, Trick
from peace_tui.engine.events import CARDS_PER_TRICK
from peace_tui.ui.art import cards
from peace_tui.ui.art.canvas import Canvas, Span, SpanLine, measure_spans, shorten_text
from peace_tui.ui.art.colors import ColorName, RenderOptions
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.message_panel import paint_spaced_messages
from peace_tui.ui.widgets.view_model import GameViewModel

_MIN_TITLED_HEIGHT = 3
_MIN_WIDTH_FOR_SCORES = 60
_MAX_LINE_WIDTH = 76
_MIN_FULL_OUTCOME_WIDTH = len("Dealer declares war!")
_LEAD_MARKER = "›"
_TEXT_COLOR_BY_SUIT_COLOR: dict[ColorName, ColorName] = {
    "black": "text",
    "red": "war",
    "blue": "player",
    "green": "success",
}


class TrickLog(CanvasWidget):
    """Shows the latest tricks, or earlier ones while scrolled back."""

    BACKGROUND = "panel"
    view_model: RepaintReactive[GameViewModel] = RepaintReactive()
    trick: RepaintReactive[Trick | None] = RepaintReactive(None)
    welcome_messages: RepaintReactive[tuple[StyledText, ...]] = RepaintReactive(())
    """The messages shown before the first trick."""

    def __init__(self) -> None:
        super().__init__()
        self._scroll_anchor: int | None = None
        """The number of the last visible trick while scrolled back, or None to follow play."""
        self._cache_key: object = None
        self._line_cache: dict[int, list[Canvas]] = {}

    @property
    def _trick_count(self) -> int:
        return self.trick.number if self.trick else 0

    @property
    def page_height(self) -> int:
        """The number of visible lines."""
        height = self.outer_size.height
        return height - 1 if height >= _MIN_TITLED_HEIGHT else max(1, height)

    def scroll_tricks(self, trick_delta: int) -> None:
        requested_number = (self._scroll_anchor or self._trick_count) + trick_delta
        last_number = max(self.view_model.timeline.first_trick_number + 1, requested_number)
        self._scroll_anchor = last_number if last_number < self._trick_count else None
        self.schedule_repaint()

    def reset_scroll(self) -> None:
        self._scroll_anchor = None

    def on_mouse_scroll_up(self) -> None:
        self.scroll_tricks(-1)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_tricks(1)

    def paint(self, canvas: Canvas) -> None:
        top = canvas.height - self.page_height
        if top:
            canvas.draw_title("Tricks")
        if not self.trick:
            paint_spaced_messages(canvas, self.welcome_messages, top)
            return
        width = min(canvas.width, _MAX_LINE_WIDTH)
        lines = self._get_visible_lines(width, canvas.render_options)
        for y, (_, line) in enumerate(lines, top):
            canvas.paste_centered(y, line)
        last_number = lines[-1][0] if lines else self._trick_count
        if last_number < self._trick_count:
            if self._scroll_anchor:
                self._scroll_anchor = last_number
            overflow_label = f" ↓ {self._trick_count - last_number:,} more "
            canvas.write(canvas.width - len(overflow_label), 0, overflow_label, "gold", bold=True)
        elif top and self.trick.leader:
            legend: SpanLine = [(f" {_LEAD_MARKER}", "gold"), (" led ", "faint")]
            canvas.write_spans(canvas.width - 1 - measure_spans(legend), 0, legend)

    def _get_visible_lines(
        self, width: int, render_options: RenderOptions
    ) -> list[tuple[int, Canvas]]:
        """Return up to a page of (trick number, line) pairs that ends at the scroll anchor.

        If the anchor trick has more lines than fit, start at its first line. If earlier tricks
        do not fill the page, include later ones.
        """
        page_height = self.page_height
        last_number = min(self._trick_count, self._scroll_anchor or self._trick_count)
        first_number = max(
            self.view_model.timeline.first_trick_number + 1, last_number - page_height + 1
        )
        self._update_line_cache(
            range(first_number, min(self._trick_count, last_number + page_height) + 1),
            width,
            render_options,
        )
        lines = []
        for trick_number, trick_lines in self._line_cache.items():
            lines += [(trick_number, line) for line in trick_lines]
        trick_numbers = [trick_number for trick_number, _ in lines]
        first_index = bisect_left(trick_numbers, last_number)
        end_index = bisect_right(trick_numbers, last_number)
        start_index = max(0, min(first_index, end_index - page_height))
        return lines[start_index : start_index + page_height]

    def _update_line_cache(
        self, trick_numbers: range, width: int, render_options: RenderOptions
    ) -> None:
        """Cache the lines of exactly `trick_numbers`, reusing entries that are still valid."""
        timeline = self.view_model.timeline
        min_digit_count = 2 if timeline.initial_view.features.has_win_piles else 3
        digit_count = max(min_digit_count, len(str(timeline.last_trick_number)))
        cache_key = (
            timeline,
            timeline.end,
            self.view_model.names,
            digit_count,
            width,
            render_options,
        )
        previous_cache = self._line_cache if cache_key == self._cache_key else {}
        self._cache_key = cache_key
        self._line_cache = {}
        for trick_number in trick_numbers:
            self._line_cache[trick_number] = previous_cache.get(trick_number) or (
                self._render_trick_lines(trick_number, digit_count, width, render_options)
            )

    def _render_trick_lines(
        self, trick_number: int, digit_count: int, width: int, render_options: RenderOptions
    ) -> list[Canvas]:
        """Render one line for the trick, followed by lines for any revealed face-down cards."""
        view_model = self.view_model
        trick = view_model.timeline.get_view_after(trick_number).trick
        assert trick
        gap = 2 if width >= _MIN_WIDTH_FOR_SCORES else 1
        line = Canvas(width, 1, render_options, "panel")
        x = line.write(gap, 0, str(trick_number).rjust(digit_count), "faint") + gap
        indent = x
        label_width = len("›10♠") if trick.leader else len("10♠")
        for side in view_model.sides:
            label, color = _build_card_span(trick.cards.of(side), render_options)
            marker = _LEAD_MARKER if side is trick.leader else ""
            x = line.write(x, 0, marker.rjust(label_width - len(label)), "gold")
            x = line.write(x, 0, label, color) + (0 if trick.leader else gap)
        x += gap if trick.leader else 0
        available_width = width - x
        if width >= _MIN_WIDTH_FOR_SCORES:
            left_score, right_score = trick.score.order_from(view_model.left_side)
            line.write(width - 9, 0, f"{left_score:2} – {right_score:<2}", "faint")
            indent = x
            available_width -= 10
        color = view_model.get_color(trick.winner) if trick.winner else "gold"
        is_notable = trick.winner is None or trick.pot > CARDS_PER_TRICK
        if trick.leader and available_width < _MIN_FULL_OUTCOME_WIDTH:
            outcome = view_model.format_brief_outcome(trick, available_width)
        else:
            outcome = shorten_text(view_model.format_outcome(trick), available_width)
        line.write(x, 0, outcome, color, bold=is_notable)
        face_down_spans = build_face_down_spans(view_model, trick, render_options)
        return [line, *_wrap_spans(face_down_spans, indent, width, render_options)]


def _build_card_span(card: Card, render_options: RenderOptions) -> tuple[str, ColorName]:
    """Return the label of `card` and a color that is legible without a card background."""
    suit_color = render_options.get_suit_color(card.suit)
    return cards.format_card_label(card), _TEXT_COLOR_BY_SUIT_COLOR[suit_color]


def build_face_down_spans(
    view_model: GameViewModel, trick: Trick, render_options: RenderOptions
) -> SpanLine:
    left_cards, right_cards = view_model.get_face_down_cards(trick).order_from(view_model.left_side)
    if not (left_cards or right_cards):
        return []
    spans: SpanLine = [("face down:", "faint")]
    spans += [_build_card_span(card, render_options) for card in left_cards]
    if left_cards and right_cards:
        spans.append(("against", "faint"))
    spans += [_build_card_span(card, render_options) for card in right_cards]
    return spans


def _wrap_spans(
    spans: list[Span], indent: int, width: int, render_options: RenderOptions
) -> list[Canvas]:
    lines: list[Canvas] = []
    x = width
    for span in spans:
        if x + len(span[0]) > width:
            lines.append(Canvas(width, 1, render_options, "panel"))
            x = indent
        x = lines[-1].write_spans(x, 0, [span]) + 1
    return lines
