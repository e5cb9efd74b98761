"""Known-answer tests for the released dealers, on which daily deals and challenge codes depend.

If one fails, fix the dealer, never the digest. An improved dealer gets a new name and a new row.
"""

from hashlib import sha256

import pytest

from peace_tui.engine import Deal, Game, Level, Pair, Rules
from peace_tui.engine.dealers.network import load_weights

# The house rules, and the number of cards dealt to each side.
SCENARIOS = {
    "default": ({}, 26),
    "down 0": ({"down": 0}, 26),
    "down 1, ace low": ({"down": 1, "ace": "low"}, 26),
    "down 10": ({"down": 10}, 26),
    "9 cards": ({}, 9),
    "4 cards": ({"ace": "low"}, 4),
}
SEEDS = (1, 7, 2**64 - 1)
# One digest for each of `SCENARIOS`, in order.
DIGESTS = {
    "easy": "9361031d 52f22df5 ed05f48e 85ee771e fcbb5e69 b456b21e",
    "steady": "6322255c 0f715885 7ad81af2 5afd0af1 a1c93eb7 98f7d83f",
    "bold": "e2dcb0c8 bcf323cc b9a3dd84 bb1a23ab 08656a72 5a96c640",
    "wary": "d9309405 69cf31eb c94511d0 935c7b52 182b7245 5a96c640",
    "sharp": "067faf99 1bf7e2b0 8f1df413 5c9d7e5b 1944d53b 2bd4d8de",
    "master": "b5ca67a3 bdcb7f96 7bd1cd5d d2bcac68 ea0b2c7f a780e65a",
}


def play_game(levels, seed, scenario):
    """Return the cards played in a game between `levels`: the player's, then the dealer's."""
    rules, hand_size = SCENARIOS[scenario]
    deal = Deal.shuffled(Rules(mode="duel", **rules), seed)
    hands = Pair(deal.hands.player[:hand_size], deal.hands.dealer[:hand_size])
    game = Game(Deal(deal.rules, hands, seed))
    while game.turn:
        game.move(game.suggest(Pair(*levels).of(game.turn)))
    return " ".join(map(str, game.plays))


def compute_digest(level, scenario):
    """Hash the games of `level` in both seats, against a random and a deterministic opponent."""
    seatings = (level, "easy"), ("easy", level), (level, "steady"), ("steady", level)
    plays_text = "\n".join(
        play_game(levels, seed, scenario) for levels in seatings for seed in SEEDS
    )
    return sha256(plays_text.encode()).hexdigest()[:8]


@pytest.mark.parametrize("level", Level)
def test_dealer_plays_match_released_digest(level):
    expected = dict(zip(SCENARIOS, DIGESTS[level].split(), strict=True))
    assert {scenario: compute_digest(level, scenario) for scenario in SCENARIOS} == expected


@pytest.mark.parametrize(
    ("filename", "expected"),
    [("sharp.bin", "2faa5afe35b2970a"), ("master.bin", "e0ae3cc8299a1fc2")],
)
def test_weights_file_matches_released_digest(filename, expected):
    assert sha256(load_weights(filename)).hexdigest().startswith(expected)
