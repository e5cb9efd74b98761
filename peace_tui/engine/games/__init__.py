"""The registry of games. Callers branch on `GameFeatures` instead of comparing `Mode` values.

Each game's rules are a subclass of `Position`, in the module named after the game. These modules do
not import views.py, which depends on them.
"""

from peace_tui.engine.games.duel import Duel
from peace_tui.engine.games.peace import Peace
from peace_tui.engine.games.position import GameFeatures, Hands, Position
from peace_tui.engine.games.war import War
from peace_tui.engine.rules import Mode, Rules

__all__ = [
    "POSITION_CLASSES",
    "GameFeatures",
    "Position",
    "create_initial_position",
    "get_features",
]

POSITION_CLASSES: dict[Mode, type[Position]] = {
    Mode.PEACE: Peace,
    Mode.WAR: War,
    Mode.DUEL: Duel,
}


def get_features(mode: Mode) -> GameFeatures:
    return POSITION_CLASSES[mode].FEATURES


def create_initial_position(rules: Rules, hands: Hands, seed: int | None = None) -> Position:
    """Return the position before the first trick of the game selected by `rules.mode`."""
    return POSITION_CLASSES[rules.mode](rules, hands, seed)
