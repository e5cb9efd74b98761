import json
from collections import Counter
from hashlib import sha256
from itertools import product
from math import factorial

import pytest

from peace_tui.engine import Deal, Deck, Rules, Short
from peace_tui.engine.rng import SplitMix64
from peace_tui.files import jsonlines
from tests.support.games import PEACE_7, collect_events, parse_cards


class StubRng(SplitMix64):
    """A generator that returns the given `words` in order."""

    def __init__(self, *words):
        super().__init__(0)
        self.next_uint64 = iter(words).__next__


def test_splitmix64_matches_published_test_vector():
    rng = SplitMix64(1234567)
    assert [rng.next_uint64() for _ in range(5)] == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]


def test_seed_7_deals_known_hand():
    assert PEACE_7.hands.player[:5] == parse_cards("7C KC 6C KD 5H")


def test_seeded_games_match_released_digest():
    """A failure means that every stored and shared game has changed. Do not update the digest."""
    digest = sha256()
    pickups = ["winner-first", "loser-first", "player-first", "shuffled"]
    for mode, riffles, pickup, short in product(["peace", "war"], [None, 3], pickups, Short):
        rules = Rules(mode=mode, riffles=riffles, pickup=pickup, short=short)
        for seed in (0, 7, 2**64 - 1):
            for event in collect_events(Deal.shuffled(rules, seed)):
                fields = json.loads(jsonlines.encode_event(event))
                released_fields = {
                    name: fields[name] for name in fields if name not in ("odds", "face_down")
                }
                digest.update(json.dumps(released_fields).encode())
    assert digest.hexdigest()[:16] == "4428396c16725fd4"


# The critical values are for p = 0.001, with 1 and 23 degrees of freedom.
@pytest.mark.parametrize(("size", "critical_value"), [(2, 10.8), (4, 49.7)])
def test_shuffle_permutations_pass_chi_squared_test(size, critical_value):
    rng = SplitMix64(1)
    permutation_counts = Counter()
    expected_count = 500
    for _ in range(expected_count * factorial(size)):
        items = list(range(size))
        rng.shuffle(items)
        permutation_counts[tuple(items)] += 1
    assert len(permutation_counts) == factorial(size)
    squared_error = sum((count - expected_count) ** 2 for count in permutation_counts.values())
    assert squared_error / expected_count < critical_value


def test_shuffle_rejects_word_that_would_cause_bias():
    # 2^58 is not a multiple of 6, and 0 is one of the words that must be rejected.
    items, expected = [0, 1, 2], [0, 1, 2]
    StubRng(0, 2**58 - 1).shuffle(items)
    StubRng(2**58 - 1).shuffle(expected)
    assert items == expected == [0, 1, 2]


def test_riffle_takes_each_card_from_half_selected_by_random_bit(monkeypatch):
    monkeypatch.setattr("peace_tui.engine.deck._create_deal_rng", lambda seed: StubRng(0b1101))
    deck = Deck.parse("2C 3C 4C 5C 6C 7C")
    deck.riffle()
    assert tuple(deck) == parse_cards("5C 2C 6C 7C 3C 4C")


def test_zero_riffles_deals_fresh_deck_alternately():
    hands = Deal.shuffled(Rules(riffles=0), 5).hands
    assert (hands.player[:2], hands.dealer[:2]) == (parse_cards("2C 4C"), parse_cards("3C 5C"))
