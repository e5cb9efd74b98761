"""Play in text mode, for screen readers, pipes and programs.

Duel prompts for each card. With --json, a program can answer.
Only daily deals, challenges and solved puzzles are saved.
"""

from argparse import Namespace
from contextlib import closing

from peace_tui.arguments import CommandParser
from peace_tui.cli import print_diagnostic
from peace_tui.play.game_requests import add_game_options, parse_local_game_request
from peace_tui.play.user_session import UserSession
from peace_tui.store.paths import get_history_path
from peace_tui.text.text_game import add_text_options, run_text_games


def add_options(parser: CommandParser) -> None:
    add_game_options(parser)
    add_text_options(parser)


def run_command(options: Namespace) -> int:
    with closing(UserSession(get_history_path())) as session:
        run_text_games(parse_local_game_request(options), options, session, print_diagnostic)
    return 0
