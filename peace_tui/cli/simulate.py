"""Simulate many games and report statistics. Five or fewer print one row each.

Game i has seed FIRST + i, and is the game that 'peace --seed' deals.
Four aces against the other 48 cards: peace simulate -n 1e6 --player "A A A A"
"""

import json
import os
from argparse import Namespace
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TextIO

from peace_tui.arguments import (
    CommandParser,
    format_option_help,
    get_argument_kwargs,
    get_explicit_options,
    make_argument_type,
)
from peace_tui.cli import long_runs, output, print_diagnostic
from peace_tui.cli.simulate_report import CSV_COLUMNS, SimulationReport, iter_rows, write_rows
from peace_tui.engine import Card, Deal, Level, Mode, Pair, Pickup, Rules, Side
from peace_tui.engine.cards import PACK
from peace_tui.engine.games.position import Hands
from peace_tui.engine.record import Record
from peace_tui.engine.rng import MAX_SEED
from peace_tui.errors import InputError, escape_control_chars, quote_truncated
from peace_tui.files import atomic_write
from peace_tui.formatting import command_line
from peace_tui.options import LEVEL_OPTION, GameOptions, format_seed_command, make_rules
from peace_tui.simulation.batch import SimulationConfig
from peace_tui.simulation.runner import KERNEL_THRESHOLD_GAME_COUNT, run_batches

# Only `--deal`, `--export`, `--player` and `--dealer` need these. They compile many regexes, and
# the checker alone would take a seventh of the start-up time.
lazy from peace_tui.checker.loader import load_game
lazy from peace_tui.files import gamefile
lazy from peace_tui.files.hands import parse_card_in_hand, tokenize_hand
lazy from peace_tui.files.source import SourceFile

_DEFAULT_MODE = Mode.WAR
_MAX_LISTED_GAME_COUNT = 5


def add_options(parser: CommandParser) -> None:
    parser.add_argument(
        "-n",
        "--games",
        type=make_argument_type(long_runs.parse_game_count),
        default=_MAX_LISTED_GAME_COUNT,
        metavar="GAMES",
        help="the number of games, as 1000000, 1,000,000 or 1e6 (default: %(default)s)",
    )
    parser.add_rule_options(
        default_mode=_DEFAULT_MODE, seed_help="FIRST, the first game's seed (default: 1)"
    )
    player_level_option = replace(
        LEVEL_OPTION, description="the level that takes the player's seat"
    )
    parser.add_argument(
        "--player-level",
        default=Level.STEADY,
        help=format_option_help(player_level_option, Level.STEADY),
        **get_argument_kwargs(player_level_option),
    )
    hands_group = parser.add_argument_group("given hands")
    hands_group.add_argument(
        "--player",
        metavar="CARDS",
        help="the player's cards, as in 'A A A A', reshuffled for each game",
    )
    hands_group.add_argument(
        "--dealer",
        metavar="CARDS",
        help="the dealer's cards; a side that is not given any gets the rest of the deck",
    )
    hands_group.add_argument(
        "--deal",
        metavar="FILE",
        help="play a file's hands under every seed, as for --pickup shuffled (- is standard input)",
    )
    hands_group.add_argument(
        "--shuffle-hands", action="store_true", help="reshuffle each hand of FILE for each game"
    )
    long_runs.add_jobs_option(parser)
    parser.add_argument("--json", action="store_true", help="print the statistics as JSON")
    parser.add_argument(
        "--csv", metavar="FILE", help="write a row for each game (- prints them, and no summary)"
    )
    parser.add_argument(
        "--export", action="store_true", help="print the first game as a game file, and play none"
    )


def run_command(options: Namespace) -> int:
    output.validate_output_options(options)
    if options.export:
        return _export_first_game(options)
    should_list_games = options.games <= _MAX_LISTED_GAME_COUNT and not options.json
    config = replace(
        _build_config(options), should_record_outcomes=should_list_games or options.csv is not None
    )
    report = SimulationReport(
        config, partial(_format_game_command, options, config), should_list_games
    )
    interrupt_handler = long_runs.InterruptHandler()
    with interrupt_handler.install(), ExitStack() as stack:
        csv_file = _open_csv_output(options, stack)
        try:
            _run_simulation(options, report, csv_file, interrupt_handler)
        except KeyboardInterrupt:
            if csv_file:
                output.discard_buffered_output(csv_file)
    if options.json:
        print(json.dumps(report.to_json_dict()))
    elif options.csv != "-":
        print(report.format_text())
    return interrupt_handler.exit_status


def _open_csv_output(options: Namespace, stack: ExitStack) -> TextIO | None:
    """Open the `--csv` output on `stack` and write its header. Return None without `--csv`."""
    if options.csv is None:
        return None
    if options.csv == "-":
        stack.enter_context(output.exit_on_broken_pipe())
    input_paths = [options.deal] if options.deal else []
    atomic_write.validate_output_path(options.csv, input_paths)
    csv_file = stack.enter_context(output.open_csv(options.csv, encoding="utf-8"))
    print(*CSV_COLUMNS, sep=",", file=csv_file, flush=True)
    return csv_file


def _run_simulation(
    options: Namespace,
    report: SimulationReport,
    csv_file: TextIO | None,
    interrupt_handler: long_runs.InterruptHandler,
) -> None:
    job_count = options.jobs or os.process_cpu_count() or 1
    batches = run_batches(
        report.config,
        job_count=job_count,
        use_kernel=options.games > KERNEL_THRESHOLD_GAME_COUNT,
        on_warning=print_diagnostic,
    )
    progress_bar = long_runs.show_progress_bar(
        options.games, enabled=options.games > _MAX_LISTED_GAME_COUNT
    )
    # A write to a pipe can block indefinitely, so never defer ctrl+c around one.
    is_piped = csv_file is not None and not csv_file.seekable()
    critical_section = nullcontext if is_piped else interrupt_handler.defer_signals
    with progress_bar as advance_progress, closing(batches):
        for batch in batches:
            with critical_section():
                report.add_batch(batch)
                if csv_file:
                    write_rows(csv_file, iter_rows(batch))
            advance_progress(len(batch.seeds))


def _export_first_game(options: Namespace) -> int:
    if options.json or options.csv is not None:
        raise InputError("--export cannot be used with --json or --csv, because it plays no games")
    options.games = 1
    config = _build_config(options)
    first_deal = config.create_deal(config.seeds.start)
    print(gamefile.format_record(Record(first_deal)), end="")
    return 0


def _build_config(options: Namespace) -> SimulationConfig:
    explicit_options = get_explicit_options(options)
    card_lists = Pair(options.player, options.dealer)
    has_card_lists = card_lists != (None, None)
    if options.deal is None:
        rules = make_rules({"mode": _DEFAULT_MODE, **explicit_options})
        first_seed = options.seed
        hands = _parse_hands(card_lists, rules) if has_card_lists else None
    elif has_card_lists:
        raise InputError("--deal cannot be used with --player or --dealer")
    else:
        rules, hands, first_seed = _load_deal_file(options.deal, explicit_options)
    if first_seed is None:
        first_seed = 1  # the default that the help for --seed states
    if first_seed + options.games - 1 > MAX_SEED:
        raise InputError(
            f"--seed {first_seed} with -n {options.games} exceeds the maximum seed, {MAX_SEED}; "
            "lower --seed or -n"
        )
    seeds = range(first_seed, first_seed + options.games)
    should_shuffle_hands = has_card_lists or options.shuffle_hands
    if should_shuffle_hands and not hands:
        raise InputError("--shuffle-hands needs --deal with a file that gives both hands")
    if should_shuffle_hands and rules.riffles is not None:
        raise InputError(
            f"--riffles {rules.riffles} cannot be used with --player, --dealer or --shuffle-hands, "
            "which shuffle uniformly"
        )
    config = SimulationConfig(rules, seeds, hands, should_shuffle_hands, options.player_level)
    if len(seeds) > 1 and _is_seed_independent(config):
        print_diagnostic(
            "every seed plays these hands the same way; "
            "try --shuffle-hands, or --mode war --pickup shuffled"
        )
    return config


def _is_seed_independent(config: SimulationConfig) -> bool:
    if not config.hands or config.should_shuffle_hands or config.features.has_choices:
        return False
    shuffles_pots = (
        "pickup" in config.features.rule_names and config.rules.pickup is Pickup.SHUFFLED
    )
    return not shuffles_pots


def _parse_hands(card_lists: Pair[str | None], rules: Rules) -> Hands:
    """Parse `--player` and `--dealer`. A side whose list is None gets all remaining cards."""

    suited_cards = []
    bare_ranks = []
    for side in Side:
        for token in tokenize_hand(card_lists.of(side) or ""):
            if isinstance(token, str):
                raise InputError(
                    f"--{side}: {quote_truncated(token)} is not a card; write QC, 10H or just Q"
                )
            if token.suit is None:
                bare_ranks.append((side, token.text))
            else:
                suited_cards.append((side, token.text))
    remaining_cards = list(PACK)
    cards_by_side = Pair[list[Card]]([], [])
    # Resolve suited cards first, so a bare rank never takes a card that is named later.
    for side, text in suited_cards + bare_ranks:
        card = parse_card_in_hand(text, remaining_cards)
        if not card:
            raise InputError(
                f"--{side}: {quote_truncated(text)} is listed more times than it occurs in a pack"
            )
        remaining_cards.remove(card)
        cards_by_side.of(side).append(card)
    for side in Side:
        if card_lists.of(side) is None:
            cards_by_side.of(side).extend(remaining_cards)
    hands = Pair(tuple(cards_by_side.player), tuple(cards_by_side.dealer))
    try:
        return Deal(rules, hands).hands
    except ValueError as error:
        raise InputError(f"--player and --dealer: {error}") from None


def _load_deal_file(
    path: str, explicit_options: GameOptions
) -> tuple[Rules, Hands | None, int | None]:
    """Return the rules, hands and seed in `path`. Hands are None if the seed determines them."""
    source = SourceFile.read(path)
    deal = load_game(source, explicit_options, _DEFAULT_MODE).deal
    # The file specifies its hands if they are the same under another seed.
    with suppress(InputError):  # the file's plays may be illegal under the other seed
        other_seed = 0 if deal.seed else 1
        other_deal = load_game(source, {**explicit_options, "seed": other_seed}, _DEFAULT_MODE).deal
        if other_deal.hands == deal.hands:
            return deal.rules, deal.hands, deal.seed
    return deal.rules, None, deal.seed


def _format_game_command(options: Namespace, config: SimulationConfig, seed: int) -> str:
    """Return the command line that opens the game for `seed`."""
    if options.deal is None and not config.hands:
        return format_seed_command(config.rules, seed)
    hand_options = {"deal": options.deal, "player": options.player, "dealer": options.dealer}
    all_options = {
        **hand_options,
        "mode": config.rules.mode,
        **get_explicit_options(options),
        "seed": seed,
    }
    arguments = []
    for name, value in all_options.items():
        if value is not None:
            quoted_value = command_line.quote_argument(str(value))
            arguments += [f"--{name}", escape_control_chars(quoted_value)]
    if not config.should_shuffle_hands:
        return f"peace {' '.join(arguments)}"
    if options.deal is not None:
        arguments.append("--shuffle-hands")
    return f"peace simulate {' '.join(arguments)} --export | peace --deal -"
