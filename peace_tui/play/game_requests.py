"""Requests to open a game, and the command-line options (local and SSH) that create them."""

import re
from argparse import Namespace
from dataclasses import dataclass
from datetime import date

from peace_tui.arguments import CommandParser, get_explicit_options, make_argument_type
from peace_tui.engine import Mode, Rules
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.errors import InputError, quote_truncated
from peace_tui.options import make_rules, make_shuffled_deal, parse_int
from peace_tui.store.models import StoredGame, TargetScore
lazy from peace_tui.checker.loader import load_game  # Compiles many regexes on import.
lazy from peace_tui.engine.daily import DAILY_RULES
lazy from peace_tui.engine.puzzles import MAX_PUZZLE_NUMBER
lazy from peace_tui.files.challenge import decode_challenge
lazy from peace_tui.files.source import SourceFile


@dataclass(frozen=True)
class DailyRequest:
    """A request for a daily deal."""

    day: date | None = None
    """None selects today's deal."""
    is_practice: bool = False
    """If today's first attempt is finished, play the deal again instead of showing that attempt."""


@dataclass(frozen=True)
class PuzzleRequest:
    """A request for a puzzle."""

    number: int | None = None
    """None selects the next unsolved puzzle."""


@dataclass(frozen=True)
class LadderRequest:
    """A request for the active ranked Duel, or a new one at the current ladder level."""


@dataclass(frozen=True)
class RematchRequest:
    """A request to offer the opponent at a shared table a rematch."""


GameRequest = Mode | Rules | Record | StoredGame | DailyRequest | PuzzleRequest | LadderRequest
"""The game to open.

A `Mode` selects that mode's current game, and `Rules` a new shuffled deal. A `Record` supplies the
deal and the cards already played. A `StoredGame` is opened unchanged.
"""


def create_challenge_game(code: str) -> StoredGame:
    """Decode a challenge `code` into a game. Raise InputError if `code` is invalid.

    `is_practice` is set, because a code can be played any number of times.
    """
    deal, margin = decode_challenge(code)
    return StoredGame(Record(deal), is_practice=True, target=TargetScore(margin))


def add_preset_game_options(parser: CommandParser) -> None:
    """Add the options that select a game with preset cards and rules."""
    group = parser.add_argument_group("preset Duel games").add_mutually_exclusive_group()
    group.add_argument(
        "--daily",
        nargs="?",
        const=DailyRequest(),
        type=make_argument_type(_parse_daily_request),
        metavar="DATE",
        help="the daily deal of today, or of a past YYYY-MM-DD",
    )
    group.add_argument(
        "--puzzle",
        nargs="?",
        const=PuzzleRequest(),
        type=make_argument_type(_parse_puzzle_request),
        metavar="N",
        help="an endgame puzzle: the next unsolved, or number N (1 to 9,999)",
    )
    group.add_argument(
        "--challenge", metavar="CODE", help="play a friend's deal, with their margin to beat"
    )


def parse_game_request(options: Namespace) -> GameRequest | None:
    """Return the request described by the rule options and preset game options.

    Return None if `options` selects no game. Raise InputError if the options conflict.
    """
    explicit_options = get_explicit_options(options)
    if options.daily:
        _reject_conflicting_options(options, DAILY_RULES, "--daily")
    elif options.puzzle:
        _reject_conflicting_options(options, None, "--puzzle")
    elif options.challenge is not None:
        game = create_challenge_game(options.challenge)
        _reject_conflicting_options(options, game.record.deal.rules, "--challenge")
        return game
    elif "seed" in explicit_options:
        return Record(make_shuffled_deal(explicit_options))
    elif explicit_options.keys() - {"mode"}:
        return make_rules(explicit_options)
    request: GameRequest | None = options.daily or options.puzzle or options.mode
    return request


def add_game_options(parser: CommandParser) -> None:
    """Add all options that select a game. Not for SSH clients: `--deal` reads a local file."""
    parser.add_rule_options()
    parser.add_argument(
        "--deal",
        metavar="FILE",
        help="play a game file or a transcript (- is standard input); options override the file",
    )
    add_preset_game_options(parser)


def parse_local_game_request(options: Namespace) -> GameRequest | None:
    """Extend `parse_game_request` with the `--deal` option of `add_game_options`."""
    request = parse_game_request(options)
    if options.deal is None:
        return request
    return load_game(SourceFile.read(options.deal), get_explicit_options(options))


def _reject_conflicting_options(options: Namespace, rules: Rules | None, option_name: str) -> None:
    """Raise InputError if an option contradicts the preset `rules` of `option_name`.

    An option that repeats a preset value is accepted. If `rules` is None, the only preset value
    is the mode.
    """
    preset_values = {"mode": Mode.DUEL}
    if rules:
        for name in get_features(rules.mode).rule_names:
            preset_values[name] = getattr(rules, name)
    explicit_options = dict(get_explicit_options(options))
    for name in ("deal", "table"):
        explicit_options[name] = getattr(options, name, None)
    for name, value in explicit_options.items():
        if value is not None and value != preset_values.get(name):
            expected = preset_values.get(name)
            expected_text = f"no --{name}" if expected is None else expected
            raise InputError(
                f"{option_name} has its own cards and rules, so it cannot take that --{name}: "
                f"got {quote_truncated(str(value))}, expected {expected_text}"
            )


def _parse_daily_request(text: str) -> DailyRequest:
    if not re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise ValueError(f"{quote_truncated(text)} is not a date like {date.today()}")
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"there is no such day as {text}; expected a valid YYYY-MM-DD") from None
    if day > date.today():
        raise ValueError(f"{text} is in the future; today is {date.today()}")
    return DailyRequest(day)


def _parse_puzzle_request(text: str) -> PuzzleRequest:
    return PuzzleRequest(parse_int(text, minimum=1, maximum=MAX_PUZZLE_NUMBER))
