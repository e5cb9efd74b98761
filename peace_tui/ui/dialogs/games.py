"""The Games dialog: a menu of the daily deal, the ladder, puzzles and challenges."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget

from peace_tui.engine import Level, Mode, Rules
from peace_tui.engine.dealers import LEVEL_DESCRIPTIONS
from peace_tui.engine.puzzles import get_puzzle_hand_size, get_puzzle_order
from peace_tui.engine.rules import LADDER
from peace_tui.errors import InputError
from peace_tui.formatting.phrases import pluralize
from peace_tui.formatting.share_text import format_margin
from peace_tui.play.game_requests import (
    DailyRequest,
    GameRequest,
    LadderRequest,
    PuzzleRequest,
    create_challenge_game,
)
from peace_tui.play.games_menu import GamesMenuData
from peace_tui.play.progress import format_next_deal_countdown
from peace_tui.play.rating import DEALER_RATINGS, Rating
from peace_tui.ui.dialogs.base import Dialog
from peace_tui.ui.keys import BACK_BINDING, MOVE_CURSOR_BINDING, create_binding
from peace_tui.ui.widgets.controls import PassiveOptionList, PlainLabel, TextField

_ROW_NAMES = ("daily", "ladder", "puzzle", "challenge")
_LADDER_ROW, _PUZZLE_ROW, _CHALLENGE_ROW = range(1, 4)
_TITLE_WIDTH = 15
_PLAY_BINDING = create_binding("enter space", "play", "Play")
_CHANGE_BINDING = create_binding("left", "change_value(-1)", "Change", key_display="← →")


@dataclass(frozen=True)
class MenuRow[T]:
    title: str
    details: Content
    description: str
    """Shown below the list while the row is selected."""
    selection: T | None
    """The dialog's result for this row, or None if the row cannot be played yet."""


class GamesDialog[T](Dialog[GameRequest | T]):
    """Returns a `GameRequest`, or the selection of one of `extra_rows`."""

    HEADING = "Games of Duel"
    BINDINGS: ClassVar[list[BindingType]] = [
        MOVE_CURSOR_BINDING,
        create_binding("down tab", "move_cursor(1)"),
        _PLAY_BINDING,
        BACK_BINDING,
        create_binding("g", "close"),
        _CHANGE_BINDING,
        create_binding("right", "change_value(1)"),
    ]
    MAIN_BINDINGS = (_PLAY_BINDING, _CHANGE_BINDING, MOVE_CURSOR_BINDING, BACK_BINDING)

    def __init__(
        self,
        menu_data: GamesMenuData,
        find_par: Callable[[], Awaitable[int]],
        load_rating: Callable[[], Awaitable[Rating | None]],
        extra_rows: Sequence[MenuRow[T]],
        selected_row_name: str,
    ) -> None:
        """`find_par` (for the daily deal) and `load_rating` may be slow, so they run in workers."""
        super().__init__()
        self._menu_data = menu_data
        self._find_par = find_par
        self._load_rating = load_rating
        self._extra_rows = extra_rows
        self._initial_index = _ROW_NAMES.index(selected_row_name)
        self._rating: Rating | None = None
        self._par: int | None = None
        self._default_level = menu_data.ladder.current_level
        if menu_data.active_ranked_game:
            self._default_level = menu_data.active_ranked_game.record.deal.rules.level
        self._selected_level = self._default_level
        self._puzzle_number = menu_data.next_puzzle
        self._rows: list[MenuRow[GameRequest | T]] = []
        self._option_list = PassiveOptionList()
        self._description_label = PlainLabel(classes="-faint")
        self._code_field = TextField("paste or type the code")

    @property
    def _selected_index(self) -> int:
        return self._option_list.highlighted or 0

    def compose_body(self) -> Iterable[Widget]:
        self._refresh_rows(self._initial_index)
        return self._option_list, self._description_label, self._code_field

    def on_mount(self) -> None:
        self.run_worker(self._show_rating())
        self.run_worker(self._show_par())

    async def _show_rating(self) -> None:
        self._rating = await self._load_rating()
        self._refresh_rows(self._selected_index)

    async def _show_par(self) -> None:
        self._par = await self._find_par()
        self._refresh_rows(self._selected_index)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "change_value" or self._selected_index in (_LADDER_ROW, _PUZZLE_ROW)

    def action_move_cursor(self, step: int) -> None:
        self._refresh_rows((self._selected_index + step) % len(self._rows))

    def action_change_value(self, step: int) -> None:
        if self._selected_index == _PUZZLE_ROW:
            order = get_puzzle_order()
            self._puzzle_number = order[(order.index(self._puzzle_number) + step) % len(order)]
        elif self._selected_level in LADDER:
            self._selected_level = LADDER[(LADDER.index(self._selected_level) + step) % len(LADDER)]
        else:
            self._selected_level = LADDER[0]
        self._refresh_rows(self._selected_index)

    def action_play(self) -> None:
        # The field's last Changed message may still be queued.
        self._refresh_rows(self._selected_index)
        selection = self._rows[self._selected_index].selection
        if selection:
            self.close_with_result(selection)

    def on_option_list_option_selected(self) -> None:
        self.app.simulate_key("enter")

    def on_paste(self, event: events.Paste) -> None:
        self._code_field.set_text(event.text)
        self._refresh_rows(_CHALLENGE_ROW)

    def on_input_changed(self) -> None:
        self._refresh_rows(self._selected_index)

    def _refresh_rows(self, selected_index: int) -> None:
        self._rows = [
            self._build_daily_row(),
            self._build_ladder_row(),
            self._build_puzzle_row(),
            self._build_challenge_row(),
            *self._extra_rows,
        ]
        lines = []
        for index, row in enumerate(self._rows):
            line = Content.assemble((row.title.ljust(_TITLE_WIDTH), "bold"), row.details)
            # The details' colors would be unreadable against the highlight's background.
            lines.append(Content(line.plain) if index == selected_index else line)
        self._option_list.set_options(lines)
        self._option_list.highlighted = selected_index
        self._description_label.update(self._rows[selected_index].description)
        self._code_field.visible = selected_index == _CHALLENGE_ROW
        self.set_focus(self._code_field if selected_index == _CHALLENGE_ROW else None)
        self.refresh_footer()

    def _build_daily_row(self) -> MenuRow[GameRequest]:
        menu_data = self._menu_data
        first_attempt = menu_data.first_attempt
        description = "One deal for everybody, which can be won. Your first try counts."
        if first_attempt and first_attempt.reason:
            details = [f"you {format_margin(first_attempt.margin)}"]
            description = f"See your result, share it or practise. {format_next_deal_countdown()}."
        elif first_attempt and first_attempt.trick_count:
            details = [f"at trick {first_attempt.trick_count}"]
        else:
            details = ["not played yet"]
        par = first_attempt.target.margin if first_attempt and first_attempt.target else self._par
        if par is not None:
            details.append(f"par {format_margin(par)}")
        if menu_data.streak:
            details.append(f"{pluralize(menu_data.streak, 'day')} in a row")
        title = "Today's deal" if menu_data.day == date.today() else "Yesterday's"
        return MenuRow(
            title, format_row_details(*details), description, DailyRequest(menu_data.day)
        )

    def _build_ladder_row(self) -> MenuRow[GameRequest]:
        level = self._selected_level
        ladder = self._menu_data.ladder
        active_game = self._menu_data.active_ranked_game
        selection: GameRequest = Rules(mode=Mode.DUEL, level=level)
        if level is self._default_level:
            selection = LadderRequest()
        if active_game and level is self._default_level:
            goal_text = f"Your game is waiting at trick {active_game.record.tricks}."
        elif ladder.is_beaten(level):
            goal_text = "You have beaten it."
        else:
            goal_text = f"Win {ladder.format_goal(level)}, with no hints."
        description = f"{level.capitalize()}: {LEVEL_DESCRIPTIONS[level]} {goal_text}"
        return MenuRow("The ladder", self._format_ladder(), description, selection)

    def _format_ladder(self) -> Content:
        """Return the levels above their ratings, or in a small window the selected one only."""
        rating = self._rating
        level = self._selected_level
        if self.has_class("-tiny") or self.has_class("-small"):
            own_rating = f", you {round(rating.current)}" if rating else ""
            return self._format_level_name(level) + f" {DEALER_RATINGS[level]}{own_rating}"
        names = [self._format_level_name(ladder_level) for ladder_level in LADDER]
        ratings = [
            str(DEALER_RATINGS[ladder_level]).center(len(name))
            for ladder_level, name in zip(LADDER, names, strict=True)
        ]
        own_rating = rating.format_current() if rating else ""
        rating_line = f"\n{own_rating:{_TITLE_WIDTH}}"
        return Content.assemble(
            Content("  ").join(names), rating_line, ("  ".join(ratings), "$faint")
        )

    def _format_level_name(self, level: Level) -> Content:
        is_beaten = self._menu_data.ladder.is_beaten(level)
        name = f"✓ {level}" if is_beaten else level
        if level is self._selected_level:
            return Content.styled(f"[{name}]", "bold $accent")
        return Content.styled(name, "$success" if is_beaten else "$faint")

    def _build_puzzle_row(self) -> MenuRow[GameRequest]:
        menu_data = self._menu_data
        puzzle_number = self._puzzle_number
        title = (
            f"Puzzle {puzzle_number} ✓"
            if puzzle_number in menu_data.solved_puzzles
            else f"Puzzle {puzzle_number}"
        )
        details = [f"{get_puzzle_hand_size(puzzle_number)} cards"]
        if menu_data.solved_puzzles:
            solved_text = f"{len(menu_data.solved_puzzles):,} solved"
            details.append(
                f"{solved_text}, {menu_data.first_attempt_solved_count:,} at the first try"
            )
        description = "An ending with both hands face up, and only one right card to play."
        return MenuRow(
            title, format_row_details(*details), description, PuzzleRequest(puzzle_number)
        )

    def _build_challenge_row(self) -> MenuRow[GameRequest]:
        title = "A challenge"
        prompt = format_row_details("paste a friend's code")
        if not self._code_field.value.strip():
            return MenuRow(title, prompt, "Play a friend's deal, and try to do better.", None)
        try:
            game = create_challenge_game(self._code_field.value)
        except InputError as error:
            # Drop the error's prefix, which repeats the code shown in the field.
            reason = str(error).rpartition(": ")[2]
            return MenuRow(title, prompt, f"Refused: {reason}.", None)
        assert game.target
        margin = format_margin(game.target.margin)
        level = game.record.deal.rules.level
        description = f"Your friend ended at {margin} against {level}. Press enter to do better."
        return MenuRow(
            title, format_row_details(f"beat {margin}", f"against {level}"), description, game
        )


def format_row_details(*details: str) -> Content:
    return Content.styled(" · ".join(details), "$faint")
