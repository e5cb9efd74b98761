"""The single definition of each game option.

The command line, game files, the options dialog and the help take their labels and values from
`OPTIONS`. `GameFeatures.rule_names` lists the rules that apply to each game.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from peace_tui.engine import Ace, Deal, Pickup, Rules, Short, Ties
from peace_tui.engine.dealers import LEVEL_DESCRIPTIONS
from peace_tui.engine.games import POSITION_CLASSES, get_features
from peace_tui.engine.rng import MAX_SEED
from peace_tui.engine.rules import MAX_DOWN, MAX_RIFFLES
from peace_tui.errors import find_closest_match, quote_truncated

GameOptions = Mapping[str, Any]
"""The parsed values of explicitly specified options, keyed by option name."""

_DEFAULT_RULES = Rules()
_INTEGER_PATTERN = re.compile(r"[0-9]{1,40}|[0-9]{1,3}([,_][0-9]{3}){1,10}")


@dataclass(frozen=True, kw_only=True)
class Option:
    """A game option: one of `choices` or, if that is empty, an integer from 0 to `max_value`."""

    name: str
    """The name of a `Rules` field, or "seed"."""
    label: str
    description: str
    choices: Mapping[Any, str] = field(default_factory=dict)
    max_value: int = 0
    is_always_listed: bool = False
    """Whether JSON and game files include the option even when it has its default value."""

    def parse(self, text: str) -> Any:
        """Return the value that `text` specifies. Raises ValueError if `text` is invalid."""
        if not self.choices:
            return parse_int(text, minimum=0, maximum=self.max_value)
        normalized_text = re.sub(r"[\s_–-]+", "-", text.casefold())
        for value in self.choices:
            if value == normalized_text:
                return value
        choice_names = [str(value) for value in self.choices]
        suggestion = find_closest_match(normalized_text, choice_names)
        raise ValueError(
            f"unknown value {quote_truncated(text)}; did you mean '{suggestion}'? "
            f"(one of {', '.join(choice_names)})"
        )

    def describe_value(self, value: Any) -> str:
        """Return a sentence that describes `value`, or the option itself if it is numeric."""
        return self.choices.get(value) or f"{self.description[0].upper()}{self.description[1:]}."

    @property
    def game_titles(self) -> list[str]:
        """The titles of the games that this option applies to."""
        return [
            get_features(mode).title
            for mode in POSITION_CLASSES
            if self.name in get_features(mode).rule_names
        ]


MODE_OPTION = Option(
    name="mode",
    label="Game",
    description="the game to play",
    choices={mode: get_features(mode).summary for mode in POSITION_CLASSES},
)
SEED_OPTION = Option(
    name="seed", label="Seed", description="the same seed deals the same game", max_value=MAX_SEED
)
LEVEL_OPTION = Option(
    name="level", label="Dealer", description="how the dealer plays", choices=LEVEL_DESCRIPTIONS
)
HOUSE_RULE_OPTIONS = (
    Option(
        name="riffles",
        label="Riffles",
        description="how many times a fresh deck is riffled, in place of a uniform shuffle",
        max_value=MAX_RIFFLES,
    ),
    Option(
        name="down",
        label="Face down",
        description="the cards that each side lays face down after a tie",
        max_value=MAX_DOWN,
        is_always_listed=True,
    ),
    Option(
        name="pickup",
        label="Pick-up",
        description="how a pot goes under the winner's deck",
        choices={
            Pickup.WINNER_FIRST: "The winner's cards go under the deck first.",
            Pickup.LOSER_FIRST: "The loser's cards go under the deck first.",
            Pickup.PLAYER_FIRST: "Your cards go under first. Many such games never end.",
            Pickup.SHUFFLED: "The pot is shuffled before it goes under the deck.",
            Pickup.LAST_FIRST: "The last cards laid go under the deck first, a pair at a time.",
            Pickup.HIGHEST_FIRST: "The pot goes under the deck from its highest card down.",
        },
        is_always_listed=True,
    ),
    Option(
        name="short",
        label="Running short",
        description="what happens to a side with too few cards for a war",
        choices={
            Short.LOSE: "A side that runs out during a war loses.",
            Short.LAST_CARD: "A side that runs short in a war keeps its last card to turn up.",
            Short.DRAW: "Running out during a war ties the game.",
        },
        is_always_listed=True,
    ),
    Option(
        name="ace",
        label="Ace",
        description="how the ace ranks",
        choices={Ace.HIGH: "The ace beats the king.", Ace.LOW: "The ace loses to the 2."},
    ),
    Option(
        name="ties",
        label="Equal ranks",
        description="what equal ranks do",
        choices={
            Ties.SUIT: "The higher suit wins the trick.",
            Ties.VOID: "The trick is tied, and both cards leave the game.",
            Ties.CARRY: "The trick is tied, and both cards wait for the next trick's winner.",
        },
    ),
)
OPTIONS = {
    option.name: option for option in (MODE_OPTION, SEED_OPTION, *HOUSE_RULE_OPTIONS, LEVEL_OPTION)
}


def parse_int(text: str, minimum: int, maximum: int) -> int:
    """Parse an integer, with optional thousands separators, within the inclusive bounds."""
    if _INTEGER_PATTERN.fullmatch(text):
        number = int(text.replace(",", ""))
        if minimum <= number <= maximum:
            return number
    raise ValueError(f"{quote_truncated(text)} is not a whole number from {minimum} to {maximum:,}")


def make_rules(options: GameOptions) -> Rules:
    return Rules(**{name: value for name, value in options.items() if name != "seed"})


def make_shuffled_deal(options: GameOptions) -> Deal:
    return Deal.shuffled(make_rules(options), options.get("seed"))


def is_default_rule(rules: Rules, name: str) -> bool:
    return bool(getattr(rules, name) == getattr(_DEFAULT_RULES, name))


def get_house_rules(rules: Rules) -> dict[str, Any]:
    """Return the rules to write to JSON and game files, excluding the mode and the level."""
    house_rules = {}
    for option in HOUSE_RULE_OPTIONS:
        if option.is_always_listed or not is_default_rule(rules, option.name):
            house_rules[option.name] = getattr(rules, option.name)
    return house_rules


def format_changed_rules(rules: Rules) -> list[str]:
    """Return a string such as "down 2" for each non-default rule that applies to the mode."""
    changed_rules = []
    for name in get_features(rules.mode).rule_names:
        if not is_default_rule(rules, name):
            changed_rules.append(f"{name} {getattr(rules, name)}")
    return changed_rules


def describe_changed_rules(rules: Rules) -> list[str]:
    """Return a sentence for each non-default house rule that applies to the mode."""
    rule_names = get_features(rules.mode).rule_names
    sentences = []
    for option in HOUSE_RULE_OPTIONS:
        if option.name in rule_names and not is_default_rule(rules, option.name):
            value = getattr(rules, option.name)
            sentences.append(option.choices.get(value) or f"{option.label}: {value}.")
    return sentences


def format_rule_flags(rules: Rules) -> list[str]:
    return [f"--{rule}" for rule in format_changed_rules(rules)]


def format_seed_command(rules: Rules, seed: int, command_prefix: str = "peace --mode") -> str:
    """Return the command line that deals the game of `seed` under `rules`."""
    return " ".join([command_prefix, rules.mode, f"--seed {seed}", *format_rule_flags(rules)])
