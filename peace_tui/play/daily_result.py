"""The shareable result of a stored daily deal, for both the TUI and `peace text`."""

from peace_tui.formatting.share_text import format_share_text
from peace_tui.store.models import StoredGame


def format_daily_result(game: StoredGame, command_prefix: str, is_ascii_only: bool) -> str:
    """Return the shareable result of `game`, or "" unless it is a finished daily deal."""
    if not (game.is_finished and game.target and game.day):
        return ""
    return format_share_text(
        game.day,
        game.target.margin,
        game.record,
        command_prefix.removesuffix(" --mode"),
        is_hinted=game.is_hinted,
        is_practice=game.is_practice,
        is_ascii_only=is_ascii_only,
    )
