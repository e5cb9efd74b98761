"""The replay dialog's game-over page: the result, a chart of the game, messages and buttons."""

from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import wrap

from rich.cells import cell_len
from textual.containers import HorizontalGroup
from textual.geometry import Size
from textual.widget import Widget

from peace_tui.engine.dealers.advice import Mistake
from peace_tui.play.game_requests import GameRequest, RematchRequest
from peace_tui.ui import keys
from peace_tui.ui.widgets.base_screen import MIN_HEIGHT, MIN_WIDTH
from peace_tui.ui.widgets.controls import KeyButton
from peace_tui.ui.widgets.footer import StyledText
from peace_tui.ui.widgets.message_panel import MessagePanel
from peace_tui.ui.widgets.replay_widgets import GameChart, ResultHeadline, ResultText, TrickGrid
from peace_tui.ui.widgets.view_model import GameViewModel

REPLAY_BINDING = keys.create_binding("r", "toggle_replay", "Replay")
REVIEW_BINDING = keys.create_binding("i", "review", "Review", "Review your next costly choice")
_MAX_TEXT_WIDTH = 62
_FRAME_WIDTH = 4  # a border and a blank column on each side
_FRAME_HEIGHT = 3  # two borders and the buttons
_BUTTON_SPACING = 3
_MIN_CHART_HEIGHT = 2  # also the height of the daily deal's grid
_CHART_MARGINS = 2
_CHART_HEIGHT_DIVISOR = 6  # the chart takes at most this fraction of the window


@dataclass(frozen=True)
class GameOverSummary:
    result: ResultText
    messages: tuple[StyledText, ...]
    """A message with blank text reserves a row."""
    next_request: GameRequest | RematchRequest
    next_label: str = "Play again"
    same_deal_request: GameRequest | None = None
    """Replays the same deal. None in a game without choices."""
    has_share_button: bool = False
    has_grid: bool = False
    mistakes: tuple[Mistake, ...] | None = ()
    """The mistakes to review, in trick order. None while the analysis is pending."""


class GameOverPage(Widget):
    def __init__(self, view_model: GameViewModel) -> None:
        super().__init__()
        self.headline = ResultHeadline()
        self._chart = GameChart()
        self._grid = TrickGrid()
        self._chart.view_model = self._grid.view_model = view_model
        self._message_panel = MessagePanel()
        self._again_button = KeyButton(keys.PLAY_AGAIN_BINDING)
        self._review_button = KeyButton(REVIEW_BINDING)
        self._share_button = KeyButton(keys.COPY_BINDING)
        self._buttons = [
            self._again_button,
            KeyButton(REPLAY_BINDING),
            self._review_button,
            self._share_button,
            KeyButton(keys.QUIT_AFTER_GAME_BINDING),
        ]

    def compose(self) -> Iterable[Widget]:
        yield from (self.headline, self._chart, self._grid, self._message_panel)
        yield HorizontalGroup(*self._buttons)

    @property
    def visible_buttons(self) -> list[KeyButton]:
        return [button for button in self._buttons if button.display]

    def show_summary(self, summary: GameOverSummary, has_opponent: bool, window: Size) -> int:
        """Lay out `summary` to fit `window`, and return the height that the dialog needs."""
        window = Size(max(MIN_WIDTH, window.width), max(MIN_HEIGHT, window.height))
        self.headline.result = summary.result
        self._again_button.set_description(summary.next_label)
        self._again_button.display = has_opponent
        self._review_button.display = bool(summary.mistakes)
        self._share_button.display = summary.has_share_button
        for optional_button in (self._share_button, self._review_button):
            row_width = sum(len(button.label) + _BUTTON_SPACING for button in self.visible_buttons)
            if row_width - _BUTTON_SPACING > window.width - _FRAME_WIDTH:
                optional_button.display = False
        return window.height - self._allocate_rows(summary, window)

    def _allocate_rows(self, summary: GameOverSummary, window: Size) -> int:
        """Give rows to the messages, headline, margin and chart, in order. Return the rest."""
        free_rows = window.height - _FRAME_HEIGHT
        text_width = min(_MAX_TEXT_WIDTH, window.width - _FRAME_WIDTH)
        lines: list[StyledText] = []
        for message in summary.messages:
            message_lines = _wrap_evenly(message, text_width)
            if len(lines) + len(message_lines) <= free_rows - ResultHeadline.MIN_HEIGHT:
                lines += message_lines
        self._message_panel.messages = tuple(lines)
        free_rows -= len(lines)
        free_rows -= self.headline.choose_height(window, free_rows)
        bottom_margin = min(1, free_rows)
        self._message_panel.styles.height = len(lines) + bottom_margin
        free_rows -= bottom_margin
        chart_height = min(free_rows - _CHART_MARGINS, window.height // _CHART_HEIGHT_DIVISOR)
        self._chart.display = not summary.has_grid and chart_height >= _MIN_CHART_HEIGHT
        self._grid.display = summary.has_grid and chart_height >= _MIN_CHART_HEIGHT
        if self._chart.display:
            self._chart.styles.height = chart_height
            free_rows -= chart_height + _CHART_MARGINS
        elif self._grid.display:
            free_rows -= _MIN_CHART_HEIGHT + _CHART_MARGINS
        return free_rows


def _wrap_evenly(message: StyledText, max_width: int) -> list[StyledText]:
    """Wrap `message` to the narrowest width that needs no more lines than `max_width` does."""
    # `wrap` counts characters, but a double-width character takes two cells.
    max_width = max(2, max_width - (cell_len(message.text) - len(message.text)))
    widths = range(max_width // 2, max_width + 1)
    candidates = [wrap(message.text, width, break_on_hyphens=False) for width in widths]
    clauses = message.text.split(" · ")
    if max(map(len, clauses)) <= max_width:
        candidates.insert(0, clauses)  # preferred among the candidates with the fewest lines
    lines = min(candidates, key=len) or [""]
    return [message._replace(text=line) for line in lines]
