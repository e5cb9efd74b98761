"""The command palette's entries for Games and Options, and its search by words."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from peace_tui.options import OPTIONS

_GAMES_COMMANDS = {
    "Today's deal": "app.games('daily')",
    "The ladder of dealers": "app.games('ladder')",
    "Puzzles": "app.games('puzzle')",
    "A challenge from a friend": "app.games('challenge')",
}
_OPTIONS_COMMANDS = {
    **{f"Option: {option.label}": f"app.options('{name}')" for name, option in OPTIONS.items()},
    "Option: Theme": "app.options('light')",
    "Option: Characters": "app.options('ascii_only')",
    "Option: Animation": "app.options('animation')",
    "Option: Suit colours": "app.options('four_colours')",
}
# The commands that open a dialog at one row, keyed by the action that opens the dialog.
_ROW_COMMANDS_BY_ACTION = {"app.games": _GAMES_COMMANDS, "app.options": _OPTIONS_COMMANDS}
# The words that find an action, besides those in its display name.
_KEYWORDS_BY_ACTION = {
    "app.games('daily')": "daily par streak",
    "app.games('ladder')": "rating elo levels difficulty easy bold wary sharp master",
    "app.games('puzzle')": "endgames endings",
    "app.games('challenge')": "code paste",
    "app.options('mode')": "mode peace war duel",
    "app.options('seed')": "number paste",
    "app.options('level')": "levels difficulty opponent easy steady bold wary sharp master",
    "app.options('riffles')": "shuffle",
    "app.options('down')": "house rules war cards",
    "app.options('pickup')": "house rules pickup order",
    "app.options('short')": "house rules last card",
    "app.options('ace')": "house rules aces high low",
    "app.options('ties')": "house rules ties void carry",
    "app.options('light')": "light dark colours colors background appearance",
    "app.options('ascii_only')": "ascii unicode font symbols broken appearance",
    "app.options('animation')": "animations motion appearance",
    "app.options('four_colours')": "colors four suits colourblind colorblind appearance",
    "app.options": "settings preferences",
    "app.history": "stats statistics rating scores results past",
    "app.leaderboard": "leaderboard ranking scores daily today's",
    "app.tables": "tables multiplayer online join invite",
    "app.copy": "share challenge code",
    "app.new_deal": "restart shuffle",
    "app.simulate": "simulation odds",
}
_WORD_PATTERN = re.compile(r"\w+")


class CommandMatch(NamedTuple):
    score: float
    name: str
    action: str


def search_commands(query: str, actions_by_name: Mapping[str, str]) -> list[CommandMatch]:
    """Return the commands that match `query`, best first, or all of them if it is empty.

    The rows of any dialog that `actions_by_name` can open are searched too.
    """
    commands = dict(actions_by_name)
    if not query:
        return [CommandMatch(1, name, action) for name, action in sorted(commands.items())]
    for action in actions_by_name.values():
        commands |= _ROW_COMMANDS_BY_ACTION.get(action, {})
    matches = []
    for name, action in commands.items():
        score = _score_command(query, name, action)
        if score:
            matches.append(CommandMatch(score, name, action))
    return sorted(matches, reverse=True)


def _score_command(query: str, name: str, action: str) -> float:
    """Return from 0 (no match) to 1 how well `query` matches the command `name` of `action`.

    Each word of `query` must start a word of `name` or a keyword. A match in `name` ranks above a
    keyword, and a shorter `name` above a longer one.
    """
    query_words = _split_words(query)
    name_words = _split_words(name)
    keywords = _split_words(_KEYWORDS_BY_ACTION.get(action, ""))
    brevity = 1 / len(name_words)
    if _has_all_prefixes(name_words, query_words):
        return (1 + brevity) / 2
    if _has_all_prefixes(name_words + keywords, query_words):
        return brevity / 2
    return 0


def _split_words(text: str) -> list[str]:
    return _WORD_PATTERN.findall(text.casefold().replace("'", ""))


def _has_all_prefixes(words: list[str], prefixes: list[str]) -> bool:
    return all(any(word.startswith(prefix) for word in words) for prefix in prefixes)
