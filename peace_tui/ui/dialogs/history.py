"""The history dialog. It loads only one page of games around the cursor at a time."""

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Sparkline

from peace_tui.play.rating import Rating
from peace_tui.play.skill_stats import SkillTrend
from peace_tui.store.models import CategoryTotals, DamagedEntry, GameCategory, HistoryEntry
from peace_tui.ui.art.canvas import shorten_text
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, LIST_BINDINGS, MOVE_CURSOR_BINDING, create_binding
from peace_tui.ui.widgets.controls import PassiveDataTable, PlainLabel

PAGE_SIZE = 64
_COLUMN_HEADINGS = ("ID", "Game", "Result", "Score", "Gave away", "Last played")
_GAME_COLUMN_WIDTH = 14
_MIN_WIDTH_FOR_DATES = 62
_OPEN_BINDING = create_binding("enter", "open", "Open")


@dataclass(frozen=True, kw_only=True)
class HistorySource:
    game_count: int
    read_entries: Callable[[int, int], list[HistoryEntry | DamagedEntry]]
    """Takes an offset and a limit, and returns entries newest first."""
    totals: dict[GameCategory, CategoryTotals]
    load_rating: Callable[[], Awaitable[Rating | None]]
    error_message: str | None


class HistorySelection(NamedTuple):
    game_id: int
    row_index: int
    """The game's index in the full history, newest first."""


class HistoryDialog(Dialog[HistorySelection]):
    HEADING = "History"
    BINDINGS: ClassVar[list[BindingType]] = [
        _OPEN_BINDING,
        BACK_BINDING,
        create_binding("h", "close"),
        *LIST_BINDINGS,
        create_binding("home", "select_newest"),
        create_binding("end", "select_oldest"),
    ]
    MAIN_BINDINGS = (_OPEN_BINDING, MOVE_CURSOR_BINDING, BACK_BINDING)

    def __init__(self, source: HistorySource, trend: SkillTrend | None, row_index: int = 0) -> None:
        super().__init__()
        self._source = source
        self._trend = trend
        self._row_index = row_index
        self._entries: list[HistoryEntry | DamagedEntry] = []
        self._page_offset = 0
        """The index in the full history of `_entries[0]`."""
        self._data_table = PassiveDataTable(cursor_type="row", cursor_foreground_priority="css")
        self._category_totals_label = PlainLabel(classes="-records")
        self._details_label = PlainLabel(classes="-faint -details")
        self._rating_label = PlainLabel()
        self._trend_label = PlainLabel()
        self._sparkline = Sparkline(summary_function=max)
        self._trend_row = HorizontalGroup(self._trend_label, self._sparkline)

    def compose_body(self) -> Iterable[Widget]:
        if self._source.game_count:
            return (
                self._rating_label,
                self._trend_row,
                self._category_totals_label,
                self._data_table,
                self._details_label,
            )
        error_message = self._source.error_message
        text = f"No history: {error_message}." if error_message else "No games yet. Play a trick!"
        return [PlainLabel(text, classes="-faint -empty-state")]

    def on_mount(self) -> None:
        headings = (
            _COLUMN_HEADINGS
            if self.app.size.width >= _MIN_WIDTH_FOR_DATES
            else _COLUMN_HEADINGS[:-1]
        )
        self._data_table.add_columns(*headings)
        self.show_skill_trend(self._trend)
        self.run_worker(self._show_rating())

    async def _show_rating(self) -> None:
        rating = await self._source.load_rating()
        if rating and rating.game_count:
            self._rating_label.update(Content.styled(rating.format_with_highest(), "bold $accent"))

    def show_skill_trend(self, trend: SkillTrend | None) -> None:
        """Show `trend` and reload the rows, whose skill scores may have been backfilled."""
        self._trend_row.display = trend is not None
        if trend:
            self._trend_label.update(trend.text)
            self._sparkline.data = trend.cards_lost
            self._sparkline.styles.width = len(trend.cards_lost)
            self._sparkline.display = len(trend.cards_lost) > 1
        self._entries = []
        self._select_row(self._row_index)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "close" or self._source.game_count > 0

    def action_move_cursor(self, step: int) -> None:
        self._select_row(self._row_index + step)

    def action_select_newest(self) -> None:
        self._select_row(0)

    def action_select_oldest(self) -> None:
        self._select_row(self._source.game_count)

    def on_data_table_row_highlighted(self) -> None:
        """Update the selection after a click moves the cursor."""
        self._select_row(self._page_offset + self._data_table.cursor_row)

    def on_data_table_row_selected(self) -> None:
        self.app.simulate_key("enter")

    def action_open(self) -> None:
        if self._entries:
            self.close_with_result(
                HistorySelection(
                    self._entries[self._row_index - self._page_offset].id, self._row_index
                )
            )

    def _select_row(self, row_index: int) -> None:
        row_index = max(0, min(row_index, self._source.game_count - 1))
        if not 0 <= row_index - self._page_offset < len(self._entries):
            self._load_page_around(row_index)
        if not self._entries:
            return
        page_index = min(row_index - self._page_offset, len(self._entries) - 1)
        self._row_index = self._page_offset + page_index
        self._data_table.move_cursor(row=page_index)
        entry = self._entries[page_index]
        if isinstance(entry, DamagedEntry):
            self._category_totals_label.update("")
            self._details_label.update("This game cannot be opened.")
            return
        self._category_totals_label.update(
            _format_category_totals(entry.category, self._source.totals)
        )
        self._details_label.update(" · ".join(entry.details))

    def _load_page_around(self, row_index: int) -> None:
        self._page_offset = max(0, row_index - PAGE_SIZE // 2)
        self._entries = self._source.read_entries(self._page_offset, PAGE_SIZE)
        self._data_table.clear()
        column_count = len(self._data_table.columns)
        self._data_table.add_rows(_build_cells(entry)[:column_count] for entry in self._entries)


def _build_cells(entry: HistoryEntry | DamagedEntry) -> list[Text]:
    if isinstance(entry, DamagedEntry):
        return [Text(str(entry.id), justify="right"), Text("Damaged")]
    skill_score = "" if entry.cards_lost is None else f"{entry.cards_lost:.1f}"
    return [
        Text(str(entry.id), justify="right"),
        Text(shorten_text(entry.title, _GAME_COLUMN_WIDTH)),
        Text(entry.result, style="bold" if entry.result == "won" else ""),
        Text(f"{entry.score.player:>2}–{entry.score.dealer:<2}"),
        Text(skill_score, justify="right"),
        Text(time.strftime("%d %b %H:%M", time.localtime(entry.played_at))),
    ]


def _format_category_totals(
    category: GameCategory, totals: dict[GameCategory, CategoryTotals]
) -> Content:
    results, streaks, records = totals.get(category, CategoryTotals()).format_phrases()
    return Content.assemble(
        (category.title, "bold $accent"),
        "  ",
        " · ".join(results + streaks),
        "\n",
        (" · ".join(records).capitalize(), "$faint"),
    )
