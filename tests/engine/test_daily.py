from datetime import date
from hashlib import sha256

import pytest

from peace_tui.engine import Deal, Game, Rules, Trick
from peace_tui.engine.daily import find_daily_deal


@pytest.mark.parametrize(
    ("day", "seed", "par"),
    [
        (date(2026, 1, 1), 3455571466790096887, 6),
        (date(2026, 12, 27), 3747307518094782987, 8),
        (date(2028, 2, 29), 16066914720345740612, 4),
    ],
)
def test_find_daily_deal_returns_released_seed_and_par(day, seed, par):
    assert find_daily_deal(day) == (seed, par)
    assert find_daily_deal(day).deal == Deal.shuffled(Rules(mode="duel", level="sharp"), seed)


def test_find_daily_deal_matches_search_without_early_exit():
    day = "2027-03-02"
    for candidate_index in range(100):
        digest = sha256(f"peace daily {day} {candidate_index}".encode()).hexdigest()
        seed = int(digest[:16], 16)  # The first 64 bits.
        game = Game(Deal.shuffled(Rules(mode="duel"), seed))
        has_war = False
        while game.turn:
            event = game.move(game.suggest("sharp"))
            has_war |= isinstance(event, Trick) and event.winner is None
        margin = game.score.player - game.score.dealer
        if has_war and 0 < margin <= 8:
            break
    assert find_daily_deal(date.fromisoformat(day)) == (seed, margin)
