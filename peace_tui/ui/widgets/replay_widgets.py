"""The replay dialog's widgets: the result, one trick's cards, and charts of the whole game."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import batched
from random import Random
from typing import NamedTuple

from textual import events
from textual.geometry import Size
from textual.message import Message

from peace_tui.engine import Card, Side, Trick
from peace_tui.ui.art import banners, bitmaps, cards
from peace_tui.ui.art.canvas import Canvas
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.widgets.canvas_widget import CanvasWidget, RepaintReactive
from peace_tui.ui.widgets.charts import paint_bars, split_tricks_into_columns
from peace_tui.ui.widgets.view_model import GameViewModel

_CONFETTI_COLORS: tuple[ColorName, ...] = ("gold", "war", "player", "text", "success")
_CELLS_PER_PARTICLE = 10
_DOUBLE_SCALE_WIDTH = 114
_DOUBLE_SCALE_HEIGHT = 34
_MIN_SIDEBAR_WIDTH = 9
_MAX_CARD_GAP = 19
_MIN_LABELED_GAP = 10
_CHART_MARGIN = 2
_ODDS_CHART_EXTENT = 96
_TRICKS_PER_ROW = 13


class ResultText(NamedTuple):
    text: str
    score: str
    color: ColorName
    is_success: bool = False


class ResultHeadline(CanvasWidget):
    """Shows the result above the score, in the largest letters that fit."""

    MIN_HEIGHT = 2
    result: RepaintReactive[ResultText] = RepaintReactive()
    confetti_progress: RepaintReactive[float] = RepaintReactive(0.0)
    """The progress of the confetti animation, from 0 (hidden) to 1."""

    def choose_height(self, window: Size, max_height: int) -> int:
        """Return the rows for the letters, the score and two blank rows, up to `max_height`."""
        is_large = window.width >= _DOUBLE_SCALE_WIDTH and window.height >= _DOUBLE_SCALE_HEIGHT
        min_banner_height = banners.LETTER_HEIGHT + 1
        if max_height < min_banner_height:
            return min(max_height, self.MIN_HEIGHT + 1)
        full_height = banners.LETTER_HEIGHT * (2 if is_large else 1) + 3
        return full_height if max_height > full_height else min(max_height, min_banner_height + 1)

    def paint(self, canvas: Canvas) -> None:
        if self.confetti_progress:
            self._paint_confetti(canvas)
        banner = self._render_banner(canvas)
        blank_row_count = canvas.height - banner.height - 1
        canvas.paste_centered((blank_row_count + 1) // 2, banner)
        canvas.write_centered(canvas.height - 1, self.result.score, "text", bold=True)

    def _render_banner(self, canvas: Canvas) -> Canvas:
        """Return the largest banner that leaves a row for the score, or else a one-row label."""
        text = self.result.text.upper()
        color = self.result.color
        for banner_text, scale in ((text, 2), (text, 1), (text.removeprefix("YOU "), 1)):
            banner = banners.render_banner(banner_text, color, scale, canvas.render_options)
            if banner.width <= canvas.width - 2 and banner.height < canvas.height:
                return banner
        label = Canvas(len(text) + 4, 1, canvas.render_options)
        label.write(0, 0, text.center(label.width), "black", bold=True, background=color)
        return label

    def _paint_confetti(self, canvas: Canvas) -> None:
        """Paint falling suit symbols. A fixed seed gives every frame the same particles."""
        rng = Random(0)
        symbols = list(bitmaps.SUIT_SYMBOLS.values())
        for _ in range(canvas.width * canvas.height // _CELLS_PER_PARTICLE):
            x = rng.randrange(canvas.width)
            speed = 2 + rng.random()
            y = round(canvas.height * (self.confetti_progress * speed - rng.random()))
            canvas.write(x, y, rng.choice(symbols), rng.choice(_CONFETTI_COLORS))


class TrickCards(CanvasWidget):
    """Shows a trick's two cards, each beside its side's name, score and known hand."""

    view_model: RepaintReactive[GameViewModel] = RepaintReactive()
    trick_number: RepaintReactive[int] = RepaintReactive(0)
    hint_card: RepaintReactive[Card | None] = RepaintReactive(None)
    """The card to highlight as a better move than the one played."""

    def paint(self, canvas: Canvas) -> None:
        view = self.view_model.timeline.get_view_after(self.trick_number)
        max_card_width = canvas.width // 2 - _MIN_SIDEBAR_WIDTH - 2
        scale = cards.get_largest_scale(max_card_width, canvas.height)
        gap = min(_MAX_CARD_GAP, canvas.width - 2 * (scale.width + _MIN_SIDEBAR_WIDTH))
        sidebar_width = (canvas.width - gap) // 2 - scale.width
        top = (canvas.height - scale.height) // 2
        for side in Side:
            image = cards.render_slot(scale.width, scale.height, canvas.render_options)
            if view.trick:
                image = cards.render_face(view.trick.cards.of(side), scale, canvas.render_options)
            sidebar = Canvas(sidebar_width, canvas.height, canvas.render_options)
            self._paint_sidebar(sidebar, side, view.score.of(side), view.trick)
            if side is self.view_model.left_side:
                canvas.paste(0, 0, sidebar)
                canvas.paste(sidebar_width, top, image)
            else:
                canvas.paste(canvas.width - sidebar_width, 0, sidebar)
                canvas.paste(canvas.width - sidebar_width - scale.width, top, image)
        if view.trick and gap >= _MIN_LABELED_GAP:
            self._paint_comparison(canvas, view.trick, gap)

    def _paint_comparison(self, canvas: Canvas, trick: Trick, gap: int) -> None:
        y = (canvas.height - 1) // 2
        banner = banners.render_war_banner(canvas.render_options)
        has_wars = self.view_model.timeline.initial_view.features.has_wars
        if trick.winner:
            verb = "beats" if trick.winner is self.view_model.left_side else "loses to"
            canvas.write_centered(y, verb, self.view_model.get_color(trick.winner), bold=True)
        elif has_wars and banner.width < gap:
            canvas.paste_centered(y - banner.height // 2, banner)
        else:
            canvas.write_centered(y, "War!" if has_wars else "ties", "gold", bold=True)

    def _paint_sidebar(self, sidebar: Canvas, side: Side, score: int, trick: Trick | None) -> None:
        unplayed_cards = self._get_unplayed_cards(side)
        column_count = max(1, min(2, (sidebar.width + 1) // 4))
        rows = list(batched(unplayed_cards, column_count, strict=False))
        top = max(0, sidebar.height - 2 - len(rows) - bool(rows)) // 2
        sidebar.write_centered(
            top, self.view_model.get_name(side), self.view_model.get_color(side), bold=True
        )
        sidebar.write_centered(top + 1, str(score), "text", bold=True)
        if trick and trick.leader is side:
            sidebar.write_centered(top + 2, "led", "faint")
        elif trick and trick.leader and not trick.winner:
            sidebar.write_centered(top + 2, "war!", "gold", bold=True)
        for y, row in enumerate(rows, top + 3):
            x = (sidebar.width + 1 - 4 * column_count) // 2
            for card in row:
                if card == self.hint_card:
                    label = cards.format_card_label(card).rjust(3)
                    sidebar.write(x, y, label, "black", bold=True, background="gold")
                else:
                    sidebar.paste(x, y, cards.render_chip(card, sidebar.render_options))
                x += 4

    def _get_unplayed_cards(self, side: Side) -> list[Card]:
        """Return the known cards that `side` held in this trick and did not play."""
        timeline = self.view_model.timeline
        hand_before = timeline.get_view_after(self.trick_number - 1).hands.of(side)
        hand_after = timeline.get_view_after(self.trick_number).hands.of(side)
        return [card for card in hand_before if card and card in hand_after]


class GameChart(CanvasWidget):
    """Charts the whole game's lead or odds. If `cursor` is set, it also marks key tricks."""

    view_model: RepaintReactive[GameViewModel] = RepaintReactive()
    cursor: RepaintReactive[int | None] = RepaintReactive(None)
    annotated_tricks: RepaintReactive[tuple[int, ...]] = RepaintReactive(())
    """The numbers of the tricks that have a note, in ascending order."""
    is_showing_odds: RepaintReactive[bool] = RepaintReactive(False)

    class TrickSelected(Message):
        """Posted when the chart column for `trick_number` is clicked."""

        def __init__(self, trick_number: int) -> None:
            super().__init__()
            self.trick_number = trick_number

    @property
    def _plot_columns(self) -> range:
        return range(_CHART_MARGIN, self.outer_size.width - _CHART_MARGIN)

    def _get_trick_ranges(self) -> list[range]:
        last_trick_number = self.view_model.timeline.last_trick_number
        if not last_trick_number:
            return []
        return split_tricks_into_columns(last_trick_number, len(self._plot_columns))

    def on_click(self, event: events.Click) -> None:
        if event.x in self._plot_columns and self._get_trick_ranges():
            trick_range = self._get_trick_ranges()[event.x - self._plot_columns.start]
            self.post_message(self.TrickSelected(trick_range[0]))

    def paint(self, canvas: Canvas) -> None:
        chart_height = canvas.height if self.cursor is None else canvas.height - 1
        last_trick_numbers = [trick_range[-1] for trick_range in self._get_trick_ranges()]
        bar_canvas = Canvas(canvas.width, max(1, chart_height), canvas.render_options)
        if self.is_showing_odds:
            advantages = list(map(self._compute_advantage, last_trick_numbers))
            paint_bars(bar_canvas, advantages, self._plot_columns, _ODDS_CHART_EXTENT)
        else:
            paint_bars(
                bar_canvas, self.view_model.get_leads(last_trick_numbers), self._plot_columns
            )
        canvas.paste(0, 0, bar_canvas)
        if self.cursor is not None:
            self._paint_markers(canvas, self.cursor)

    def _compute_advantage(self, trick_number: int) -> int:
        """Return the left side's win minus loss probability, scaled to the chart's extent."""
        odds = self.view_model.timeline.get_odds(trick_number)
        if not odds:
            return 0
        win_probability, loss_probability = odds.order_from(self.view_model.left_side)
        return round(_ODDS_CHART_EXTENT * (win_probability - loss_probability))

    def _paint_markers(self, canvas: Canvas, cursor: int) -> None:
        timeline = self.view_model.timeline
        y = canvas.height - 1
        tie_symbol = "!" if timeline.initial_view.features.has_wars else "="
        markers: list[tuple[Sequence[int], str, ColorName]] = [
            (timeline.war_trick_numbers, tie_symbol, "war"),
            (self.annotated_tricks, "?", "gold"),
            ([cursor], "▲", "gold"),
        ]
        # If a trick spans several columns, its markers go in the last one.
        x_by_trick_range = dict(zip(self._get_trick_ranges(), self._plot_columns, strict=False))
        for trick_numbers, symbol, color in markers:
            for trick_range, x in x_by_trick_range.items():
                first_index = bisect_left(trick_numbers, trick_range.start)
                if first_index < bisect_left(trick_numbers, trick_range.stop):
                    canvas.write(x, y, symbol, color, bold=True)
        if cursor == 0:
            canvas.write(self._plot_columns.start - 1, y, "▲", "gold", bold=True)


class TrickGrid(CanvasWidget):
    """Shows each trick's winner in a grid, with the same rows as the daily deal's share text."""

    view_model: RepaintReactive[GameViewModel] = RepaintReactive()

    def paint(self, canvas: Canvas) -> None:
        timeline = self.view_model.timeline
        step = 3 if canvas.width > 3 * _TRICKS_PER_ROW else 2
        left = (canvas.width + 1 - step * _TRICKS_PER_ROW) // 2
        for index in range(timeline.last_trick_number):
            trick = timeline.get_view_after(index + 1).trick
            assert trick
            letter, color = self._get_cell_label(trick.winner)
            y, column = divmod(index, _TRICKS_PER_ROW)
            symbol = "▆" * (step - 1) if canvas.render_options.supports_blocks else letter
            canvas.write(left + column * step, y, symbol, color)

    def _get_cell_label(self, winner: Side | None) -> tuple[str, ColorName]:
        if winner is None:
            return "!", "gold"
        if winner is self.view_model.left_side:
            return "W", "success"
        return "L", "line"
