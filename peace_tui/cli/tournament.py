"""Rank Duel bots and dealers in a round robin, on the same deals and from both seats.

For example: peace tournament steady sharp "ana=python ana.py" "ben=java -cp ben Ben"

A bot uses the Duel protocol of 'peace text --mode duel --json'. It is not sandboxed.
"""

import os
import re
import shutil
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing, suppress
from functools import partial

from peace_tui.arguments import CommandParser, get_argument_kwargs, make_argument_type
from peace_tui.cli import long_runs, output
from peace_tui.cli.tournament_report import TournamentReport
from peace_tui.engine import Level
from peace_tui.engine.deal import generate_seed
from peace_tui.errors import InputError, quote_truncated
from peace_tui.files import atomic_write
from peace_tui.formatting import command_line
from peace_tui.options import LEVEL_OPTION, SEED_OPTION
from peace_tui.tournament.game_export import GameExporter
from peace_tui.tournament.referee import Entrant, GameResult, Referee
from peace_tui.tournament.schedule import Tournament

STARTUP_GRACE_SECONDS = 10
_MAX_ENTRANT_COUNT = 200
_MAX_NAME_LENGTH = 60
_MIN_MOVE_TIMEOUT_SECONDS = 0.01
_MAX_MOVE_TIMEOUT_SECONDS = 3600
_INHERITED_ENV_VARS = ("PATH", "JAVA_HOME", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR")
_WINDOWS_ENV_VARS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_SCRIPT_PATH_PATTERN = re.compile(
    r"[^-].*\.(py|js|mjs|ts|rb|pl|php|lua|r|jl|sh|java)", re.IGNORECASE
)


def add_options(parser: CommandParser) -> None:
    parser.add_argument(
        "entrants",
        nargs="*",
        metavar="ENTRANT",
        help=f"a level ({', '.join(Level)}), or a bot as NAME=COMMAND, in quotes",
    )
    parser.add_argument(
        "-n",
        "--deals",
        type=make_argument_type(long_runs.parse_game_count),
        default=100,
        metavar="DEALS",
        help="how many deals each pair plays, from both seats (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        help="the same seed gives the same deals (default: a secret one, shown at the end)",
        **get_argument_kwargs(SEED_OPTION),
    )
    parser.add_argument(
        "--move-seconds",
        type=make_argument_type(_parse_move_timeout),
        default=1,
        metavar="S",
        help=f"a bot's timeout per card, plus {STARTUP_GRACE_SECONDS} more to start "
        "(default: %(default)s)",
    )
    long_runs.add_jobs_option(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument(
        "--csv", metavar="FILE", help="write a row for each entrant (- prints them instead)"
    )
    parser.add_argument("--keep", metavar="DIRECTORY", help="write each game for 'peace replay'")


def run_command(options: Namespace) -> int:
    output.validate_output_options(options)
    entrants = _parse_entrants(options.entrants)
    seed = generate_seed(is_secret=True) if options.seed is None else options.seed
    should_record_games = options.keep is not None
    referee = Referee(
        options.move_seconds, STARTUP_GRACE_SECONDS, _build_bot_environment(), should_record_games
    )
    if options.csv is not None:
        atomic_write.validate_output_path(options.csv, _get_bot_arguments(entrants))
    names = [entrant.name for entrant in entrants]
    interrupt_handler = long_runs.InterruptHandler()
    with interrupt_handler.install(), ExitStack() as stack:
        report = stack.enter_context(closing(TournamentReport(names, seed, options.deals)))
        exporter = None
        if options.keep is not None:
            exporter = stack.enter_context(closing(GameExporter(options.keep, options.deals)))
            stack.callback(_write_games, exporter, options.keep, interrupt_handler)
        with suppress(KeyboardInterrupt):
            _play_tournament(entrants, referee, seed, options, report, exporter, interrupt_handler)
        try:
            if options.json:
                report.print_json()
            elif options.csv != "-":
                print(report.format_text())
        finally:
            # After SIGHUP, printing fails, but the CSV file must still be written.
            if options.csv is not None and report.standings.deal_count:
                with output.open_csv(options.csv) as file:
                    report.write_csv(file)
    return interrupt_handler.exit_status


def _play_tournament(
    entrants: list[Entrant],
    referee: Referee,
    seed: int,
    options: Namespace,
    report: TournamentReport,
    exporter: GameExporter | None,
    interrupt_handler: long_runs.InterruptHandler,
) -> None:
    game_count = options.deals * len(entrants) * (len(entrants) - 1)
    job_count = min(options.jobs or os.process_cpu_count() or 1, game_count)
    tournament = Tournament(entrants, referee, job_count)
    with ExitStack() as stack:
        tournament.start_workers(stack)
        # A bot that times out makes games far slower until it is withdrawn, so the current
        # rate does not predict the remaining time.
        progress_bar = long_runs.show_progress_bar(game_count, should_estimate_time=False)
        advance_progress = stack.enter_context(progress_bar)
        deal_results: list[GameResult] = []
        for result in tournament.play_deals(seed, options.deals):
            deal_results.append(result)
            advance_progress(1)
            # A partial deal would bias the standings.
            if len(deal_results) < len(tournament.seatings):
                continue
            with interrupt_handler.defer_signals():
                report.add_deal(deal_results)
                if exporter:
                    exporter.add_deal(report.standings.deal_count, deal_results)
            deal_results.clear()


def _write_games(
    exporter: GameExporter, output_directory: str, interrupt_handler: long_runs.InterruptHandler
) -> None:
    """Write the `--keep` games. A signal only sets the exit status, so that no game is lost."""
    with suppress(KeyboardInterrupt), interrupt_handler.defer_signals():
        exporter.write_games(on_backup=partial(output.print_backup_notice, output_directory))


def _build_bot_environment() -> dict[str, str]:
    names = _INHERITED_ENV_VARS + _WINDOWS_ENV_VARS
    return {name: os.environ[name] for name in names if name in os.environ}


def _get_bot_arguments(entrants: list[Entrant]) -> list[str]:
    """Return every argument of every bot, since any may be a file that must not be overwritten."""
    argv: list[str] = []
    for entrant in entrants:
        if not isinstance(entrant.strategy, Level):
            argv += entrant.strategy
    return argv


def _parse_move_timeout(text: str) -> float:
    with suppress(ValueError):
        seconds = float(text)
        if _MIN_MOVE_TIMEOUT_SECONDS <= seconds <= _MAX_MOVE_TIMEOUT_SECONDS:
            return seconds
    raise ValueError(
        f"{quote_truncated(text)} is not a number "
        f"from {_MIN_MOVE_TIMEOUT_SECONDS} to {_MAX_MOVE_TIMEOUT_SECONDS}"
    )


def _parse_entrants(arguments: list[str]) -> list[Entrant]:
    entrants = [_parse_entrant(argument) for argument in arguments]
    if not 2 <= len(entrants) <= _MAX_ENTRANT_COUNT:
        raise InputError(
            f"expected from 2 to {_MAX_ENTRANT_COUNT} entrants, got {len(entrants)}; "
            'for example: peace tournament steady "ana=python ana.py"'
        )
    name, duplicate_count = Counter(entrant.name for entrant in entrants).most_common(1)[0]
    if duplicate_count > 1:
        raise InputError(
            f"{duplicate_count} entrants are named {quote_truncated(name)}; names must be unique"
        )
    return entrants


def _parse_entrant(text: str) -> Entrant:
    """Parse a level name or NAME=COMMAND."""
    name, equals_sign, command = text.partition("=")
    name = name.strip()
    if not equals_sign:
        return _parse_level_entrant(name)
    if not 0 < len(name) <= _MAX_NAME_LENGTH:
        raise InputError(
            f"{quote_truncated(text)} needs a name of 1 to {_MAX_NAME_LENGTH} characters before ="
        )
    return Entrant(name, _parse_bot_command(name, command.strip()))


def _parse_level_entrant(name: str) -> Entrant:
    try:
        level = LEVEL_OPTION.parse(name)
    except ValueError:
        raise InputError(
            f"{quote_truncated(name)} is not a level ({', '.join(Level)}); "
            'give a bot as NAME=COMMAND, in quotes, as in "ana=python ana.py"'
        ) from None
    return Entrant(str(level), level)


def _parse_bot_command(name: str, command: str) -> tuple[str, ...]:
    """Return the argv for the bot `name`, with the program resolved on PATH."""
    try:
        argv = command_line.split_command(command)
    except ValueError:
        raise InputError(
            f"{name}: unclosed quotation in the command {quote_truncated(command, 200)}"
        ) from None
    if not argv:
        raise InputError(f"{name}: no command after =; expected NAME=COMMAND")
    program, *arguments = argv
    # With a missing script, the interpreter would still start and then forfeit every game.
    if arguments and _is_missing_script(arguments[0]):
        script = quote_truncated(arguments[0], 200)
        raise InputError(f"{name}: cannot start the bot: there is no file {script}")
    # On Windows, Popen ignores PATHEXT and searches Python's directory before PATH.
    return (shutil.which(program) or program, *arguments)


def _is_missing_script(argument: str) -> bool:
    if not _SCRIPT_PATH_PATTERN.fullmatch(argument):
        return False
    return not os.path.exists(argument)  # noqa: PTH110 - Path.exists can raise
