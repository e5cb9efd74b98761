"""Share text: a command that reproduces a game, or a daily deal's result."""

from peace_tui.engine import Side
from peace_tui.engine.deal import is_dealt_from_seed
from peace_tui.engine.events import RESIGNATION_REASONS
from peace_tui.files.challenge import encode_challenge
from peace_tui.formatting import command_line
from peace_tui.options import format_seed_command
from peace_tui.play.daily_result import format_daily_result
from peace_tui.play.replay import Replay
from peace_tui.store.models import StoredGame


def build_share_text(replay: Replay, command_prefix: str, is_ascii_only: bool) -> str:
    """Return the text to copy for `replay`, or "" if its deal is secret or incomplete."""
    game = replay.game
    command = command_prefix.removesuffix(" --mode")
    if replay.puzzle:
        return f"{command} puzzle {replay.puzzle.number}"
    if not game:
        return ""
    if game.day:
        return format_daily_result(game, command_prefix, is_ascii_only)
    end = replay.timeline.end
    deal = game.record.deal
    is_against_dealer = game.has_choices and not game.opponent and game.seat is Side.PLAYER
    can_be_challenge = is_against_dealer and is_dealt_from_seed(deal)
    if can_be_challenge and end and end.reason not in RESIGNATION_REASONS:
        code = encode_challenge(deal, replay.timeline.get_player_margin(end.tricks))
        return f"{command} duel --challenge {code}"
    return "" if game.target else _format_deal_command(game, replay.file_name, command_prefix)


def _format_deal_command(game: StoredGame, file_name: str, command_prefix: str) -> str:
    deal = game.record.deal
    if deal.seed is not None and is_dealt_from_seed(deal):
        return format_seed_command(deal.rules, deal.seed, command_prefix)
    if game.id:
        return f"peace export {game.id} | peace --deal -"
    is_printable = file_name not in ("", "-") and file_name.isprintable()
    file_argument = command_line.quote_argument(file_name) if is_printable else "FILE"
    return f"peace --deal {file_argument}"
