"""The simulation dialog: a live histogram of games simulated under the current rules."""

from collections.abc import Iterable
from math import ceil
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import HorizontalGroup
from textual.reactive import var
from textual.widget import Widget
from textual.widgets import Button

from peace_tui.engine import Deal, Rules, Side
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.formatting.phrases import pluralize
from peace_tui.options import format_changed_rules
from peace_tui.simulation.background import BackgroundSimulation
from peace_tui.simulation.summary import DistributionStats, HistogramBin, SimulationSummary
from peace_tui.ui.art.canvas import Canvas, shorten_text
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, create_binding
from peace_tui.ui.widgets.canvas_widget import CanvasWidget
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.message_panel import MessagePanel
from peace_tui.ui.widgets.timer import OneShotTimer

_REFRESH_INTERVAL_SECONDS = 0.2
_MAX_BIN_COUNT = 48
_COLUMNS_PER_LABEL = 8


class SimulateDialog(Dialog[Record]):
    HEADING = "Simulate"
    AUTO_FOCUS = "Button"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK_BINDING,
        create_binding("s", "close"),
        create_binding("tab right", "app.focus_next"),
        create_binding("shift+tab left", "app.focus_previous"),
    ]

    def __init__(self, rules: Rules, last_game_value: int | None, is_capped: bool) -> None:
        """`last_game_value` is the user's last pile size or trick count, to mark if not None."""
        super().__init__()
        self._rules = rules
        self._features = get_features(rules.mode)
        self._simulation = BackgroundSimulation(rules, is_capped=is_capped)
        self._refresh_timer = OneShotTimer(self)
        self._histogram = Histogram(self._features.has_win_piles, last_game_value)
        self._stats_panel = MessagePanel()

    def compose_body(self) -> Iterable[Widget]:
        yield self._histogram
        yield self._stats_panel
        # With win piles every game has about the same length, so there are no extremes to play.
        if not self._features.has_win_piles:
            yield HorizontalGroup(
                Button("Play the longest", id="longest", compact=True),
                Button("Play the shortest", id="shortest", compact=True),
            )

    def on_mount(self) -> None:
        self._simulation.start()
        self._refresh_results()

    def on_unmount(self) -> None:
        self._simulation.stop()

    def on_button_pressed(self, message: Button.Pressed) -> None:
        summary = self._histogram.summary
        game = summary.longest if message.button.id == "longest" else summary.shortest
        if game:
            self.close_with_result(Record(Deal.shuffled(self._rules, game.seed)))

    def _refresh_results(self) -> None:
        is_done = not self._simulation.is_running
        summary = self._simulation.get_summary()
        title_parts = [self.HEADING, self._features.title, self._format_progress(summary, is_done)]
        self.frame.border_title = " · ".join(title_parts + format_changed_rules(self._rules))
        self._histogram.summary = summary
        self._stats_panel.messages = tuple(map(StyledText, self._format_stats(summary, is_done)))
        if not is_done:
            self._refresh_timer.start(_REFRESH_INTERVAL_SECONDS, self._refresh_results)

    def _format_progress(self, summary: SimulationSummary, is_done: bool) -> str:
        if is_done:
            return pluralize(summary.game_count, "game")
        if self._simulation.is_warming_up:
            return f"{pluralize(summary.game_count, 'game')}, warming up"
        return f"{summary.game_count:,} of {len(self._simulation.config.seeds):,} games"

    def _format_stats(self, summary: SimulationSummary, is_done: bool) -> list[str]:
        if not (summary.shortest and summary.longest):
            if summary.game_count:
                return ["No game ends."]
            return ["The games could not be started." if is_done else "Shuffling"]
        outcome_rates = {
            "You": summary.get_win_rate(Side.PLAYER),
            "Dealer": summary.get_win_rate(Side.DEALER),
            "tie": summary.get_win_rate(None),
            "endless": summary.endless_rate,
        }
        results = [
            f"{name} {rate.fraction:.1%}" for name, rate in outcome_rates.items() if rate.successes
        ]
        lines = [" · ".join(results)]
        wars_per_game = summary.war_count / summary.finished_count
        if self._features.has_choices:
            player_level = self._simulation.config.player_level
            lines.insert(0, f"You as {player_level}, against {self._rules.level}:")
        if not self._features.has_win_piles:
            trick_stats = DistributionStats.from_counts(summary.games_by_trick_count)
            averages_text = f"Mean {trick_stats.mean:,.1f} tricks · median {trick_stats.median:,}"
            lines.append(f"{averages_text} · {wars_per_game:.1f} wars a game")
            lines.append(
                f"Shortest {summary.shortest.tricks:,} · longest {summary.longest.tricks:,}"
            )
        elif summary.war_count and not self._features.has_wars:
            lines.append(f"{wars_per_game:.1f} tied tricks a game")
        return lines


class Histogram(CanvasWidget):
    summary: var[SimulationSummary] = var(SimulationSummary, init=False, always_update=True)

    def __init__(self, is_by_pile: bool, last_game_value: int | None) -> None:
        super().__init__()
        self._is_by_pile = is_by_pile
        self._last_game_value = last_game_value

    def watch_summary(self) -> None:
        self.schedule_repaint()

    def paint(self, canvas: Canvas) -> None:
        if not self.summary.finished_count:
            return
        if self._is_by_pile:
            caption = "Games by cards won"
            bins = self.summary.build_pile_histogram()
        else:
            caption = "Games by tricks"
            bins = self.summary.build_length_histogram(min(canvas.width - 2, _MAX_BIN_COUNT))
        self._paint_bars(canvas, bins)
        caption_x = canvas.width - 1 - len(caption)
        canvas.write(caption_x, 0, caption, "faint")
        if self._last_game_value is not None:
            canvas.write(
                1, 0, shorten_text(f"Your last: {self._last_game_value:,}", caption_x - 2), "gold"
            )

    def _paint_bars(self, canvas: Canvas, bins: list[HistogramBin]) -> None:
        bin_width = max(1, (canvas.width - 2) // len(bins))
        bar_width = bin_width - 1 if bin_width > 2 else bin_width
        left_x = (canvas.width - bin_width * len(bins)) // 2
        axis_y = canvas.height - 1
        row_count = max(1, axis_y - 2)  # the top two rows hold the captions and the marker
        max_game_count = max(game_count for _, game_count in bins)
        marked_index = self._find_last_game_bin(bins)
        next_label_x = 0
        for index, (values, game_count) in enumerate(bins):
            x = left_x + index * bin_width
            eighths = ceil(8 * row_count * game_count / max_game_count)
            for column in range(x, x + bar_width):
                canvas.draw_upward_bar(
                    column, axis_y - 1, eighths, "gold" if index == marked_index else "player"
                )
            if index == marked_index:
                canvas.write(
                    x + (bin_width - 1) // 2, axis_y - 1 - ceil(eighths / 8), "▼", "gold", True
                )
            is_tail = len(values) != len(bins[0].values)
            is_labeled = index % ceil(_COLUMNS_PER_LABEL / bin_width) == 0 and x < canvas.width - 10
            label = f"{values.start}+" if is_tail else str(values.start)
            x = min(x, canvas.width - len(label))
            if x >= next_label_x and (is_tail or is_labeled):
                next_label_x = canvas.write(x, axis_y, label, "faint") + 1

    def _find_last_game_bin(self, bins: list[HistogramBin]) -> int | None:
        if self._last_game_value is None:
            return None
        lower_bins = [values for values, _ in bins if values.start <= self._last_game_value]
        return max(0, len(lower_bins) - 1)
