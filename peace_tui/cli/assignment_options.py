"""The options that `peace check` and `peace replay` share: the format and the assigned rules."""

from argparse import Namespace

from peace_tui.arguments import (
    CommandParser,
    format_option_help,
    get_argument_kwargs,
    get_explicit_options,
)
from peace_tui.checker.loader import load_game
from peace_tui.checker.parser import DEFAULT_FORMAT_NAME, OutputFormat, load_format
from peace_tui.checker.validation import CHECKABLE_MODES, Assignment
from peace_tui.engine import Deal, Rules
from peace_tui.errors import InputError
from peace_tui.files.source import SourceFile
from peace_tui.options import (
    HOUSE_RULE_OPTIONS,
    MODE_OPTION,
    SEED_OPTION,
    is_default_rule,
    make_shuffled_deal,
)

# A game has one default for each of these rules, but by default the checker accepts any value.
_DEFAULT_HELP_BY_RULE = {
    "pickup": "any",
    "short": "any",
    "ties": "any, or suit with --mode peace",
}


def add_assignment_options(parser: CommandParser) -> None:
    group = parser.add_argument_group("the assignment")
    format_help = f"parse by this format file (default: the built-in '{DEFAULT_FORMAT_NAME}')"
    group.add_argument("--format", metavar="FILE", help=format_help)
    mode_help = f"{' or '.join(CHECKABLE_MODES)} (default: whichever the file shows)"
    group.add_argument("--mode", help=mode_help, **get_argument_kwargs(MODE_OPTION))
    for rule in HOUSE_RULE_OPTIONS:
        default = _DEFAULT_HELP_BY_RULE.get(rule.name, getattr(Rules(), rule.name))
        group.add_argument(
            f"--{rule.name}", help=format_option_help(rule, default), **get_argument_kwargs(rule)
        )
    seed_help = "require the deal of this seed, with --riffles if given"
    group.add_argument("--seed", help=seed_help, **get_argument_kwargs(SEED_OPTION))
    parser.set_defaults(level=None)  # only Duel has a level
    group.add_argument("--deal", metavar="FILE", help="require this game file's deal")
    group.add_argument(
        "--full-deck", action="store_true", help="require all 52 cards in each round"
    )


def has_assignment_options(options: Namespace) -> bool:
    has_file_option = options.format is not None or options.deal is not None
    return has_file_option or options.full_deck or bool(get_explicit_options(options))


def load_output_format(options: Namespace) -> OutputFormat:
    return load_format(DEFAULT_FORMAT_NAME if options.format is None else options.format)


def build_assignment(options: Namespace) -> Assignment:
    explicit_options = get_explicit_options(options)
    deal = None
    if options.deal is not None:
        deal = load_game(SourceFile.read(options.deal), explicit_options).deal
        explicit_options = {**_get_changed_rules(deal), **explicit_options}
    elif "seed" in explicit_options:
        deal = make_shuffled_deal(explicit_options)
    elif "riffles" in explicit_options:
        raise InputError("--riffles requires --seed, whose shuffle it describes")
    mode = explicit_options.get("mode")
    if mode is not None and mode not in CHECKABLE_MODES:
        raise InputError(f"--mode must be {' or '.join(CHECKABLE_MODES)}, got {mode}")
    return Assignment(explicit_options, deal, options.full_deck)


def _get_changed_rules(deal: Deal) -> dict[str, object]:
    """Return the non-default rules of `deal`. A game file cannot mark a default as required."""
    changed_rules = {}
    for option in (MODE_OPTION, *HOUSE_RULE_OPTIONS):
        if not is_default_rule(deal.rules, option.name):
            changed_rules[option.name] = getattr(deal.rules, option.name)
    return changed_rules
