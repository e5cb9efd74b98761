"""Print a saved game as a game file, with its hands, rules and seed."""

from argparse import Namespace
from functools import partial

from peace_tui.arguments import CommandParser, make_argument_type
from peace_tui.cli.history import load_stored_game
from peace_tui.errors import InputError
from peace_tui.files import gamefile
from peace_tui.options import parse_int
from peace_tui.store.history import MAX_GAME_ID


def add_options(parser: CommandParser) -> None:
    game_id_type = make_argument_type(partial(parse_int, minimum=0, maximum=MAX_GAME_ID))
    parser.add_argument("id", type=game_id_type, metavar="ID", help="an ID from 'peace history'")


def run_command(options: Namespace) -> int:
    stored_game = load_stored_game(options.id)
    if stored_game.is_deal_secret:
        raise InputError(f"game {options.id} still has hidden cards; finish it, then export it")
    print(gamefile.format_record(stored_game.record), end="")
    return 0
