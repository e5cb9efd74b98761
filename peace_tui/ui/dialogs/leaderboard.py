"""The leaderboard dialog: each user's first attempt at a daily deal, ranked by margin."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget

from peace_tui.formatting.phrases import pluralize
from peace_tui.formatting.share_text import format_margin
from peace_tui.lobby.protocol import Leaderboard
from peace_tui.play.progress import format_next_deal_countdown
from peace_tui.store.server import LEADERBOARD_RETENTION_DAYS, LeaderboardRow
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, LIST_BINDINGS, MOVE_CURSOR_BINDING, create_binding
from peace_tui.ui.widgets.controls import PassiveDataTable, PlainLabel

_CHANGE_DAY_BINDING = create_binding("left", "change_day(-1)", "Day", key_display="← →")


class LeaderboardDialog(Dialog[None]):
    HEADING = "The day's board"
    BINDINGS: ClassVar[list[BindingType]] = [
        BACK_BINDING,
        create_binding("b", "close"),
        _CHANGE_DAY_BINDING,
        create_binding("right", "change_day(1)"),
        *LIST_BINDINGS,
    ]
    MAIN_BINDINGS = (_CHANGE_DAY_BINDING, MOVE_CURSOR_BINDING, BACK_BINDING)

    def __init__(
        self, day: date, request_leaderboard: Callable[[date], object], is_guest: bool
    ) -> None:
        """`request_leaderboard(day)` sends a request, whose reply must go to `show_leaderboard`."""
        super().__init__()
        self._day = day
        self._request_leaderboard = request_leaderboard
        self._is_guest = is_guest
        self._heading_label = PlainLabel()
        self._data_table = PassiveDataTable(cursor_type="row", cursor_foreground_priority="css")
        self._footer_label = PlainLabel(classes="-faint")

    def compose_body(self) -> Iterable[Widget]:
        return self._heading_label, self._data_table, self._footer_label

    def on_mount(self) -> None:
        self._data_table.add_columns("Rank", "Player", "Margin")
        self._request_leaderboard(self._day)

    def action_change_day(self, day_offset: int) -> None:
        day = self._day + timedelta(day_offset)
        if 0 <= (date.today() - day).days <= LEADERBOARD_RETENTION_DAYS:
            self._day = day
            self._request_leaderboard(day)

    def action_move_cursor(self, step: int) -> None:
        self._data_table.move_cursor(row=max(0, self._data_table.cursor_row + step))

    def show_leaderboard(self, leaderboard: Leaderboard) -> None:
        # The reply to the game-over dialog's request can arrive before `on_mount` adds the columns.
        is_ready = self.is_attached and self._data_table.columns
        if not is_ready or leaderboard.day != self._day:
            return
        self._heading_label.update(_format_heading(leaderboard))
        self._footer_label.update(
            f"{self._format_own_rank(leaderboard)}\n{format_next_deal_countdown()}."
        )
        self._data_table.clear()
        self._data_table.show_header = bool(leaderboard.rows)
        for row_index, row in enumerate(leaderboard.rows):
            self._data_table.add_row(*_build_cells(row))
            if row.is_yours:
                self._data_table.move_cursor(row=row_index, scroll=False)

    def _format_own_rank(self, leaderboard: Leaderboard) -> str:
        if leaderboard.error_message:
            return f"The board cannot be read: {leaderboard.error_message}."
        rank_text = format_rank(leaderboard)
        if rank_text:
            return rank_text
        if leaderboard.is_own_attempt_unranked:
            return "Your try had help, or was given up, so it is not ranked."
        if self._is_guest:
            return "Guests are not ranked."
        if leaderboard.day == date.today():
            return "Your first try goes here, if you finish it without a hint."
        return (
            "You are not on this board."
            if leaderboard.ranked_count
            else "Nobody was ranked that day."
        )


def format_rank(leaderboard: Leaderboard) -> str:
    """Return a sentence with the visitor's rank, or "" if the visitor is not ranked."""
    for row in leaderboard.rows:
        if row.is_yours:
            return f"You are number {row.rank:,} of {leaderboard.ranked_count:,}."
    return ""


def _format_heading(leaderboard: Leaderboard) -> Content:
    day = leaderboard.day
    day_name = "Today" if day == date.today() else f"{day:%A}"
    details = f" · {pluralize(leaderboard.ranked_count, 'player')}"
    if leaderboard.par:
        details += f" · par {format_margin(leaderboard.par)}"
    return Content.assemble(
        (f"{day_name}, {day.day} {day:%b}", "bold $accent"), (details, "$faint")
    )


def _build_cells(row: LeaderboardRow) -> list[Text]:
    name = f"{row.name} (you)" if row.is_yours else row.name
    return [
        Text(str(row.rank), justify="right"),
        Text(name),
        Text(format_margin(row.margin), justify="right"),
    ]
