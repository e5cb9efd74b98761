"""The tables dialog: a live list of a server's shared tables, with rows that create a table."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget

from peace_tui.engine import Mode, Rules
from peace_tui.engine.games import POSITION_CLASSES, get_features
from peace_tui.lobby.names import MAX_TABLE_NAME_WIDTH
from peace_tui.lobby.protocol import JoinTable, TableList, TableSummary
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, LIST_BINDINGS, MOVE_CURSOR_BINDING, create_binding
from peace_tui.ui.widgets.controls import PassiveOptionList, PlainLabel, TextField

TableListRow = TableSummary | Mode
"""An existing table, or the mode of a table that the user can create."""

_ACTION_LABEL_WIDTH = 7
_NEW_TABLE_MODES = sorted(POSITION_CLASSES, key=lambda mode: not get_features(mode).has_choices)
_JOIN_BINDING = create_binding("enter", "join_table", "Go")


class TablesDialog(Dialog[JoinTable]):
    HEADING = "Play a friend"
    AUTO_FOCUS = "TextField"
    BINDINGS: ClassVar[list[BindingType]] = [_JOIN_BINDING, BACK_BINDING, *LIST_BINDINGS]
    MAIN_BINDINGS = (_JOIN_BINDING, MOVE_CURSOR_BINDING, BACK_BINDING)

    def __init__(self, rules_by_mode: dict[Mode, Rules], pinned_table_name: str) -> None:
        """Create the dialog. The caller supplies the list of tables through `show_tables`.

        A new table takes its rules from `rules_by_mode`. The table `pinned_table_name` is first.
        """
        super().__init__()
        self._rules_by_mode = rules_by_mode
        self._pinned_table_name = pinned_table_name
        self._tables: tuple[TableSummary, ...] = ()
        self._rows: list[TableListRow] = []
        self._has_user_moved_cursor = False
        self._name_field = TextField(
            "any, or leave it empty", rf"[\w. -]{{0,{MAX_TABLE_NAME_WIDTH}}}"
        )
        self._option_list = PassiveOptionList()
        self._refresh_rows()

    def compose_body(self) -> Iterable[Widget]:
        yield HorizontalGroup(PlainLabel("Table name"), self._name_field)
        yield self._option_list
        yield PlainLabel("A table that you open is listed for everyone.", classes="-faint")

    def show_tables(self, table_list: TableList) -> None:
        self._tables = table_list.tables
        self._refresh_rows()

    def on_input_changed(self) -> None:
        self._has_user_moved_cursor = False
        self._refresh_rows()

    def on_option_list_option_selected(self) -> None:
        self.app.simulate_key("enter")

    def action_move_cursor(self, step: int) -> None:
        self._has_user_moved_cursor = True
        index = (self._option_list.highlighted or 0) + step
        self._option_list.highlighted = max(0, min(index, len(self._rows) - 1))

    def action_join_table(self) -> None:
        row = self._rows[self._option_list.highlighted or 0]
        if isinstance(row, TableSummary):
            self.close_with_result(JoinTable(row.name))
        else:
            self.close_with_result(
                JoinTable(self._name_field.value.strip(), self._rules_by_mode[row])
            )

    def _refresh_rows(self) -> None:
        """Rebuild the list, keeping the row that the user selected highlighted."""
        name_filter = self._name_field.value.strip().lower()
        selected_key = None
        if self._has_user_moved_cursor:
            selected_key = _get_row_key(self._rows[self._option_list.highlighted or 0])
        tables = [table for table in self._tables if table.name.startswith(name_filter)]
        tables.sort(key=lambda table: table.name != self._pinned_table_name)
        if name_filter:
            top_tables = [table for table in tables if table.name == name_filter]
        else:
            top_tables = [table for table in tables if not _is_spectate_only(table)]
        bottom_tables = [table for table in tables if table not in top_tables]
        self._rows = [*top_tables, *_NEW_TABLE_MODES, *bottom_tables]
        self._option_list.set_options(_format_row(row, name_filter) for row in self._rows)
        row_keys = [_get_row_key(row) for row in self._rows]
        self._option_list.highlighted = (
            row_keys.index(selected_key) if selected_key in row_keys else 0
        )


def _get_row_key(row: TableListRow) -> tuple[type, str]:
    return type(row), row.name


def _is_spectate_only(table: TableSummary) -> bool:
    return len(table.player_names) == 2 and not table.has_own_seat


def _format_row(row: TableListRow, name_filter: str) -> Content:
    if isinstance(row, Mode):
        title = get_features(row).title
        description = f"{name_filter}, for {title}" if name_filter else f"a new {title} table"
        return Content.assemble(("Open".ljust(_ACTION_LABEL_WIDTH), "bold"), description)
    if row.has_own_seat:
        action_label = "Return"
    elif _is_spectate_only(row):
        action_label = "Watch"
    else:
        action_label = "Join"
    players_text = " vs ".join(row.player_names)
    if len(row.player_names) == 1:
        players_text += " is waiting"
    details = [row.name, get_features(row.mode).title, players_text]
    if row.spectator_count:
        details.append(f"{row.spectator_count} watching")
    return Content.assemble((action_label.ljust(_ACTION_LABEL_WIDTH), "bold"), " · ".join(details))
