"""Formats a daily deal's result for sharing, without revealing a card or the seed."""

from collections.abc import Iterable
from datetime import date
from textwrap import wrap

from peace_tui.engine import Side, Trick
from peace_tui.engine.events import Event
from peace_tui.engine.record import Record

TRICKS_PER_ROW = 13
# The symbols differ in shape and brightness as well as in color.
_EMOJI_SYMBOLS = {Side.PLAYER: "🟩", Side.DEALER: "⬜", None: "💥"}
_ASCII_SYMBOLS = {Side.PLAYER: "W", Side.DEALER: "L", None: "!"}


def format_share_text(
    day: date,
    par: int,
    record: Record,
    command_prefix: str = "peace",
    /,
    *,
    is_hinted: bool = False,
    is_practice: bool = False,
    is_ascii_only: bool = False,
) -> str:
    """Return the date, the margin against par, the trick winners and the command to play the deal.

    On a server, `command_prefix` is `ssh -t HOST`. The text has no trailing newline.
    """
    events: list[Event] = []
    game = record.replay(events.append)
    tricks = [event for event in events if isinstance(event, Trick)]
    margin = game.score.player - game.score.dealer
    title_parts = [f"Peace daily {day.isoformat()}"]
    if is_practice:
        title_parts.append("practice")
    if is_hinted:
        title_parts.append("with a hint")
    result_parts = [
        _format_outcome(margin),
        f"par {format_margin(par)}",
        format_par_comparison(margin, par),
    ]
    separator = ", " if is_ascii_only else " · "
    lines = [separator.join(title_parts), separator.join(result_parts)]
    lines += _format_trick_rows(tricks, is_ascii_only)
    lines.append(f"{command_prefix} daily {day.isoformat()}")
    return "\n".join(lines)


def format_margin(margin: int) -> str:
    """Return `margin` with its sign, or "0"."""
    return f"{margin:+}" if margin else "0"


def format_par_comparison(margin: int, par: int) -> str:
    """Compare `margin` with `par`. Avoid "over" and "under", whose sense is reversed in golf."""
    if margin == par:
        return "matched it"
    if margin > par:
        return f"beat it by {margin - par}"
    return f"{par - margin} short"


def _format_outcome(margin: int) -> str:
    if margin == 0:
        return "Tied"
    if margin > 0:
        return f"Won {format_margin(margin)}"
    return f"Lost {format_margin(margin)}"


def _format_trick_rows(tricks: Iterable[Trick], is_ascii_only: bool) -> list[str]:
    symbols = _ASCII_SYMBOLS if is_ascii_only else _EMOJI_SYMBOLS
    return wrap("".join(symbols[trick.winner] for trick in tricks), TRICKS_PER_ROW)
