"""Drawing and formatting of each side's probability of winning the game."""

from rich.cells import cell_len

from peace_tui.engine import View
from peace_tui.ui.art.canvas import Canvas, SpanLine, shorten_text
from peace_tui.ui.art.colors import ColorName
from peace_tui.ui.widgets.view_model import GameViewModel

TWO_WAY_ODDS_HEIGHT = 2
_MIN_HEIGHT_FOR_BARS = 11
_MAX_WIDTH = 30
_TITLE = "Odds for the game"
_SHORT_TITLE = "Game odds"


def render_three_way_odds(pane: Canvas, view_model: GameViewModel, view: View) -> Canvas:
    """Render rows for `pane`: the win, tie and loss probabilities, or else the certain winner."""
    winner = view.certain_winner
    if winner and any(view.decks):
        name = shorten_text(view_model.get_name(winner), pane.width)
        color = view_model.get_color(winner)
        return _render_rows(pane, [[("Decided:", "gold")], [(name, color)], [("will win", color)]])
    if not view.odds:
        return _render_rows(pane, [])
    width = _get_content_width(pane)
    win_probability, loss_probability = view.odds.order_from(view_model.left_side)
    names = ["Win", "Lose"]
    if not view_model.names.viewer_side:
        names = [view_model.get_name(side) for side in view_model.sides]
    outcomes: list[tuple[str, float, ColorName]] = [
        (names[0], win_probability, "player"),
        ("Tie", 1 - win_probability - loss_probability, "faint"),
        (names[1], loss_probability, "dealer"),
    ]
    has_bars = pane.height >= _MIN_HEIGHT_FOR_BARS
    rows = [_get_title(width), []] if has_bars else [_get_title(width)]
    for name, probability, color in outcomes:
        percent_text = format_percent(probability, decimals=1)
        name = shorten_text(name, width - len(percent_text))
        padding = " " * (width - cell_len(name) - len(percent_text))
        rows.append([(name + padding, color), (percent_text, "text", True)])
        if has_bars:
            filled_width = round(probability * width)
            rows.append([("━" * filled_width, color), ("─" * (width - filled_width), "line")])
    return _render_rows(pane, rows)


def render_two_way_odds(pane: Canvas, view_model: GameViewModel, view: View) -> Canvas:
    """Render rows for `pane`: a title, and a bar between the two win probabilities."""
    if not view.odds:
        return _render_rows(pane, [])
    width = _get_content_width(pane)
    win_probability, loss_probability = view.odds.order_from(view_model.left_side)
    left_text = format_percent(win_probability, decimals=0).ljust(len("50% "))
    right_text = format_percent(loss_probability, decimals=0).rjust(len(" 50%"))
    bar_width = width - len(left_text + right_text)
    filled_width = round(win_probability * bar_width)
    loss_symbol = "━" if pane.render_options.supports_blocks else "─"
    bar: SpanLine = [
        (left_text + "━" * filled_width, "player"),
        (loss_symbol * (bar_width - filled_width) + right_text, "dealer"),
    ]
    return _render_rows(pane, [_get_title(width), bar])


def format_percent(probability: float, decimals: int) -> str:
    """Format `probability` as a percentage, using "<" or ">" instead of rounding to 0 or 100."""
    resolution = 10**-decimals / 100
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < resolution / 2:
        return f"<{resolution:.{decimals}%}"
    if probability >= 1 - resolution / 2:
        return f">{1 - resolution:.{decimals}%}"
    return f"{probability:.{decimals}%}"


def _get_content_width(pane: Canvas) -> int:
    return min(max(len("Lose 50.0%"), pane.width - 2), _MAX_WIDTH)


def _get_title(width: int) -> SpanLine:
    return [(_TITLE if len(_TITLE) <= width else _SHORT_TITLE, "faint")]


def _render_rows(pane: Canvas, rows: list[SpanLine]) -> Canvas:
    image = Canvas(pane.width, len(rows), pane.render_options)
    for y, spans in enumerate(rows):
        image.write_spans(None, y, spans)
    return image
