"""The daily deal, which is the same for every player on a given date.

Any change to the search changes the deal of every date.
"""

from datetime import date
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from peace_tui.engine.deal import Deal
from peace_tui.engine.events import Trick
from peace_tui.engine.game import Game
from peace_tui.engine.rules import Level, Mode, Rules

DAILY_RULES = Rules(mode=Mode.DUEL, level=Level.SHARP)
MAX_PAR = 8


class DailyDeal(NamedTuple):
    """The seed and the target margin of one date's Duel."""

    seed: int
    par: int
    """The margin by which the `sharp` level wins this deal from the player's seat."""

    @property
    def deal(self) -> Deal:
        return Deal.shuffled(DAILY_RULES, self.seed)


@lru_cache(maxsize=16)
def find_daily_deal(day: date) -> DailyDeal:
    """Return the deal of the first candidate seed for `day` that has a par.

    The search can take a second.
    """
    candidate_index = 0
    while True:
        seed = _derive_seed(day, candidate_index)
        par = _compute_par(seed)
        if par:
            return DailyDeal(seed, par)
        candidate_index += 1


def _derive_seed(day: date, candidate_index: int) -> int:
    hash_input = f"peace daily {day.isoformat()} {candidate_index}"
    digest = sha256(hash_input.encode("ascii")).digest()
    return int.from_bytes(digest[:8], "big")  # A seed has 64 bits.


def _compute_par(seed: int) -> int | None:
    """Return the player's final margin when the `sharp` level plays both seats.

    Returns None unless the game has a war and the player wins it by at most `MAX_PAR`.
    """
    game = Game(Deal.shuffled(DAILY_RULES, seed))
    total_card_count = sum(map(len, game.deal.hands))
    has_war = False
    margin = 0
    while game.turn:
        event = game.move(game.suggest())
        if not isinstance(event, Trick):
            continue
        if event.winner is None:
            has_war = True
        margin = event.score.player - event.score.dealer
        remaining_card_count = total_card_count - sum(event.score)
        # Most seeds are rejected, so return as soon as a close win is impossible.
        if margin + remaining_card_count <= 0 or margin - remaining_card_count > MAX_PAR:
            return None
    if has_war and 0 < margin <= MAX_PAR:
        return margin
    return None
