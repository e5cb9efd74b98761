"""Command-line parsing of the game options, shared by the local CLI and SSH commands."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from peace_tui.engine import Mode, Rules
from peace_tui.errors import InputError, quote_truncated
from peace_tui.options import MODE_OPTION, OPTIONS, SEED_OPTION, GameOptions, Option

GAME_ALIASES: dict[str, tuple[str, ...]] = {
    **{mode.value: ("--mode", mode.value) for mode in Mode},
    "daily": ("--daily",),
    "puzzle": ("--puzzle",),
}
"""The options that each game name expands to in `peace`, `peace text` and `ssh HOST`."""

# In an SSH command, the mode follows ssh's options and the host. In a local command, the
# program name `peace` doubles as the mode.
_SHARE_COMMAND_REGEX = rf"""(?:\$\s+)?
    (?P<ssh> ssh (?: \s+-[a-zA-Z]*[piloFJ]\s+\S+ | \s+-\S+ )*+ \s+\S+\s+ )?
    (?P<game> (?(ssh) (?:{"|".join(Mode)}) | peace ) )
    (?P<options> \s.* )?"""


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises InputError instead of printing its usage and exiting."""

    def __init__(self, prog: str, **kwargs: Any) -> None:
        # An abbreviated option would break when a later release adds one with the same prefix.
        super().__init__(prog, allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")

    def add_rule_options(
        self, default_mode: str = Mode.PEACE, seed_help: str = SEED_OPTION.description
    ) -> None:
        """Add a flag for each of `OPTIONS`. `seed_help` describes `--seed` in this command."""
        group = self.add_argument_group("game options")
        for option in OPTIONS.values():
            if option is SEED_OPTION:
                help_text = f"0 to 2^64 - 1; {seed_help}"
            elif option is MODE_OPTION:
                help_text = format_option_help(option, default_mode)
            else:
                help_text = format_option_help(option, getattr(Rules(), option.name))
            group.add_argument(f"--{option.name}", help=help_text, **get_argument_kwargs(option))

    def expand_game_alias(self, arguments: list[str]) -> list[str]:
        """Replace the first key of `GAME_ALIASES` in `arguments` with its options.

        An option's value, as in `--table war`, is not replaced.
        """
        for index, argument in enumerate(arguments):
            alias_options = GAME_ALIASES.get(argument.lower())
            is_option_value = index > 0 and self._can_take_name(arguments[index - 1])
            if alias_options and not is_option_value:
                return [*arguments[:index], *alias_options, *arguments[index + 1 :]]
        return arguments

    def _can_take_name(self, argument: str) -> bool:
        """Return whether `argument` is an option that would take a game name as its value."""
        if not argument.startswith("--") or "=" in argument:
            return False
        name = argument.removeprefix("--")
        is_flag = self.get_default(name) is False
        # The values of --daily and --puzzle are optional, and are dates and numbers.
        return not is_flag and name not in GAME_ALIASES


def get_argument_kwargs(option: Option) -> dict[str, Any]:
    """Return the `add_argument` keywords needed to parse and tab-complete `option`."""
    return {
        "type": make_argument_type(option.parse),
        "choices": list(option.choices) or None,
        "metavar": option.name.upper() if option.choices else "N",
    }


def format_option_help(option: Option, default: object) -> str:
    values = ", ".join(option.choices) or f"0 to {option.max_value}"
    help_text = f"{option.description}: {values}"
    if 0 < len(option.game_titles) < len(Mode):
        help_text = f"in {' and '.join(option.game_titles)}, {help_text}"
    return help_text if default is None else f"{help_text} (default: {default})"


def make_argument_type[T](parse: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap `parse` as an argparse `type` that reports the message of its ValueError."""

    def parse_argument(text: str) -> T:
        try:
            return parse(text.strip())
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from error

    return parse_argument


def get_explicit_options(options: argparse.Namespace) -> GameOptions:
    """Return the game options that were specified on the command line."""
    explicit_options = {}
    for name in OPTIONS:
        if getattr(options, name) is not None:
            explicit_options[name] = getattr(options, name)
    return explicit_options


def parse_share_command(text: str) -> GameOptions:
    """Parse a command produced by `format_seed_command` back into game options.

    Raises InputError for any unknown argument, since ignoring it might deal a different game.
    """
    match = re.fullmatch(_SHARE_COMMAND_REGEX, text.strip().strip("`"), re.VERBOSE | re.DOTALL)
    if not match:
        raise InputError("a seed is a number, or a line that starts with peace or ssh")
    parser = CommandParser("peace", add_help=False, exit_on_error=False)
    parser.add_rule_options()
    arguments = ["--mode", match["game"], *(match["options"] or "").split()]
    try:
        options, unknown_arguments = parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise InputError(str(error).removeprefix("argument ")) from None
    if unknown_arguments:
        raise InputError(f"{quote_truncated(unknown_arguments[0])} is not a seed or a rule")
    if options.seed is None:
        raise InputError("that line has no --seed")
    return get_explicit_options(options)
