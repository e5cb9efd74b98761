"""The computer strategies for Duel, one for each `Level`.

A strategy receives only a `View` and its own random generator, so it cannot read hidden cards.
"""

from collections.abc import Callable

from peace_tui.engine.cards import Card
from peace_tui.engine.dealers.simple import (
    choose_bold_card,
    choose_easy_card,
    choose_steady_card,
    choose_wary_card,
)
from peace_tui.engine.rng import MAX_SEED, SplitMix64
from peace_tui.engine.rules import Level
from peace_tui.engine.views import View
lazy from peace_tui.engine.dealers.master import choose_master_card
lazy from peace_tui.engine.dealers.sharp import choose_sharp_card

Strategy = Callable[[View, SplitMix64], Card]


STRATEGIES: dict[Level, Strategy] = {
    Level.EASY: choose_easy_card,
    Level.STEADY: choose_steady_card,
    Level.BOLD: choose_bold_card,
    Level.WARY: choose_wary_card,
    # The lambdas defer each lazy import to the first move, since most games need no network.
    Level.SHARP: lambda view, rng: choose_sharp_card(view, rng),
    Level.MASTER: lambda view, rng: choose_master_card(view, rng),
}

LEVEL_DESCRIPTIONS = {
    Level.EASY: "Plays any card, without a thought.",
    Level.STEADY: "Leads low, and wins as cheaply as it can.",
    Level.BOLD: "Declares war whenever it can, ready or not.",
    Level.WARY: "Saves an ace for a war, and shuns war without one.",
    Level.SHARP: "Counts the cards, and picks its wars.",
    Level.MASTER: "Reads your play, and is perfect once all is known.",
}
"""A one-line description of each level, shown to players."""


def choose_card(level: Level, view: View, seed: int) -> Card:
    """Return the card that `level` plays. The result depends only on `view` and `seed`."""
    return STRATEGIES[level](view, create_move_rng(seed, view))


def create_move_rng(seed: int, view: View) -> SplitMix64:
    """Return a generator for the current move, independent of the generator that dealt."""
    base_state = SplitMix64(seed ^ MAX_SEED).next_uint64()  # The XOR inverts all 64 bits.
    return SplitMix64((base_state + len(view.plays)) & MAX_SEED)
