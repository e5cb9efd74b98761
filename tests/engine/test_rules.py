from math import comb

import pytest

from peace_tui.engine import Deal, End, Game, GameOverError, Rules
from peace_tui.engine.games import get_features, war
from peace_tui.engine.games.peace_odds import compute_odds_without_ties
from tests.support.games import LONG_WAR_DEAL, WAR_7, collect_events, make_deal, parse_cards


def test_peace_compares_by_rank_then_suit():
    *tricks, end = collect_events(make_deal("AC 9H 9C", "KS 9D 9S"))
    assert [trick.winner for trick in tricks] == ["player", "player", "dealer"]
    assert tricks[-1].score == (4, 2)
    assert end == End("player", "most-cards", 3)


def test_peace_with_equal_win_piles_ends_in_tie():
    assert Game(make_deal("AC 2H", "KS 3D")).finish() == End(None, "most-cards", 2)


def test_carried_tie_moves_to_limbo_and_joins_next_pot():
    game = Game(make_deal("9S 3C", "9C 8C", ties="carry"))
    assert game.play().pot == 2
    assert game.limbo == parse_cards("9S 9C")
    assert game.play().pot == 4


def test_compute_odds_without_ties_returns_exact_values():
    assert 1 - sum(compute_odds_without_ties(0, 26)) == comb(26, 13) / 2**26
    assert compute_odds_without_ties(2, 1) == (0.5, 0)
    assert compute_odds_without_ties(-2, 0) == (0, 1)


@pytest.mark.parametrize("mode", ["peace", "war", "duel"])
def test_low_ace_loses_to_two(mode):
    assert Game(make_deal("AS", "2C", mode=mode, ace="low")).finish().winner == "dealer"


def test_war_tie_fills_limbo_and_next_trick_wins_it():
    tied_trick, deciding_trick = collect_events(
        make_deal("5C 2C 3C 4C AC 7C", "5D 2D 3D 4D KD 7D", mode="war"), max_tricks=2
    )
    assert (tied_trick.winner, tied_trick.score, tied_trick.limbo) == (None, (2, 2), 8)
    assert deciding_trick.winner == "player"
    assert deciding_trick.score == (11, 1)
    assert deciding_trick.limbo == 0


@pytest.mark.parametrize(
    ("pickup", "winner", "expected_order"),
    [
        ("winner-first", "player", "5D 3D KD 5C 2C 4C"),
        ("winner-first", "dealer", "5D 3D KD 5C 2C 4C"),
        ("loser-first", "player", "5C 2C 4C 5D 3D KD"),
        ("loser-first", "dealer", "5C 2C 4C 5D 3D KD"),
        ("player-first", "player", "5D 3D KD 5C 2C 4C"),
        ("player-first", "dealer", "5C 2C 4C 5D 3D KD"),
        ("last-first", "player", "KD 4C 3D 2C 5D 5C"),
        ("last-first", "dealer", "KD 4C 3D 2C 5D 5C"),
        ("highest-first", "player", "KD 5D 5C 4C 3D 2C"),
    ],
)
def test_pickup_rule_determines_order_of_won_cards(pickup, winner, expected_order):
    hands = ["5D 3D KD", "5C 2C 4C AC AD AH AS QC QD"]
    if winner == "dealer":
        hands.reverse()
    # The war takes two tricks, and the next six show the order of the pot.
    tricks = collect_events(make_deal(*hands, mode="war", down=1, pickup=pickup), max_tricks=8)[2:8]
    assert tuple(trick.cards.of(winner) for trick in tricks) == parse_cards(expected_order)


def test_last_first_pickup_with_unequal_piles_appends_rest_of_longer_pile():
    game = Game(
        make_deal("8C KC", "8D 3D 4D 5D 6D", mode="war", short="last-card", pickup="last-first")
    )
    game.finish()
    assert game.decks.player == parse_cards("KC 6D 8C 5D 4D 3D 8D")


def test_highest_first_pickup_puts_low_ace_last():
    game = Game(make_deal("2C", "AC", mode="war", pickup="highest-first", ace="low"))
    game.finish()
    assert game.decks.player == parse_cards("2C AC")


def test_shuffled_pickup_without_seed_uses_seed_0():
    hands = "5C 2C 3C 9C", "5D 2D 3D 4D"
    for seed in (None, 0):
        game = Game(make_deal(*hands, seed, mode="war", pickup="shuffled", down=2))
        game.finish()
        assert game.decks.player == parse_cards("9C 2D 4D 5D 2C 3C 5C 3D")


def test_war_reports_face_down_cards_and_reveals_them_when_decided():
    game = Game(make_deal("5C 2C 3C AC KC 7C", "5D 2D 3D AD QD 7D", mode="war"))
    tied_trick = game.play()
    assert tied_trick.face_down == (parse_cards("2C 3C AC"), parse_cards("2D 3D AD"))
    assert game.limbo == parse_cards("5C 2C 3C AC 5D 2D 3D AD")
    assert game.view("player").trick.face_down == ((None,) * 3,) * 2
    assert tied_trick.aces == ((), ())
    deciding_trick = game.play()
    assert (deciding_trick.turned_up, deciding_trick.pot) == (tied_trick.face_down, 10)
    assert deciding_trick.aces == (parse_cards("AC AD"), ())


@pytest.mark.parametrize(
    ("player", "dealer", "short", "winner", "reason", "score"),
    [
        ("AC", "2C", "lose", "player", "out-of-cards", (2, 0)),
        ("8C 3C 4C 5C", "8D 3D 4D 5D 6D", "lose", "dealer", "out-in-war", (0, 1)),
        ("8C 3C", "8D 3D 4D", "lose", "dealer", "out-in-war", (0, 0)),
        ("8C 3C", "8D 3D", "lose", None, "out-in-war", (0, 0)),
        ("8C 3C", "8D 3D 4D 5D 6D", "draw", None, "out-in-war", (0, 1)),
        ("AC", "2C", "draw", "player", "out-of-cards", (2, 0)),
        ("8C KC", "8D 3D 4D 5D 6D", "last-card", "player", "out-of-cards", (7, 0)),
        ("8C", "8D 3D", "last-card", "dealer", "out-in-war", (0, 1)),
        ("8C", "8D", "last-card", None, "out-in-war", (0, 0)),
    ],
)
def test_war_ends_by_short_rule_when_side_runs_out_of_cards(
    player, dealer, short, winner, reason, score
):
    game = Game(make_deal(player, dealer, mode="war", short=short))
    end = game.finish()
    assert (end.winner, end.reason, game.score) == (winner, reason, score)


def test_end_event_has_trick_count_and_face_down_cards():
    assert Game(make_deal("AC", "2C", mode="war")).finish() == End("player", "out-of-cards", 1)
    end = Game(make_deal("8C 3C", "8D 3D 4D", mode="war")).finish()
    assert end == End(
        "dealer", "out-in-war", 1, face_down=(parse_cards("3C"), parse_cards("3D 4D"))
    )


@pytest.mark.parametrize(
    ("deal", "tricks", "period"),
    [
        pytest.param(make_deal("5C 2C", "3C 6C 4C", mode="war"), 6, 6, id="checkpoint 0"),
        pytest.param(make_deal("9H JH KH", "10S QS", mode="war"), 22, 6, id="checkpoint 16"),
        pytest.param(Deal.shuffled(LONG_WAR_DEAL.rules, 34), 180, 52, id="checkpoint 128"),
    ],
)
def test_loop_is_detected_when_decks_match_checkpoint(deal, tricks, period):
    assert Game(deal).finish() == End(None, "loop", tricks, period)


def test_shuffled_pickup_never_ends_in_loop():
    for seed in range(200):
        end = Game(make_deal("5C 2C", "3C 6C 4C", seed, mode="war", pickup="shuffled")).finish()
        assert end.reason == "out-of-cards"


def test_trick_limit_ends_game_in_tie_with_limit_reason(monkeypatch):
    monkeypatch.setattr(war, "TRICK_LIMIT", 20)
    assert Game(WAR_7).finish() == End(None, "limit", 20)


def test_trick_limit_during_war_reports_face_down_cards(monkeypatch):
    monkeypatch.setattr(war, "TRICK_LIMIT", 1)
    end = Game(make_deal("8C 3C 4C", "8D 3D 5D", mode="war", down=1)).finish()
    assert end == End(None, "limit", 1, face_down=(parse_cards("3C"), parse_cards("3D")))


@pytest.mark.parametrize(
    "rules",
    [Rules(ties="carry"), Rules(mode="war"), Rules(mode="war", pickup="shuffled")],
    ids=["peace", "war", "shuffled war"],
)
def test_simulate_matches_game_played_with_events(rules):
    deal = Deal.shuffled(rules, 7)
    *tricks, end = collect_events(deal)
    tied_tricks = [trick for trick in tricks if not trick.winner]
    face_down_count = sum(len(trick.face_down.player) for trick in tied_tricks)
    tally = get_features(rules.mode).simulate(rules, deal.hands, deal.seed)
    assert len(tied_tricks) > 1
    assert tally == (end, tricks[-1].score, len(tied_tricks), face_down_count)


def test_play_after_end_raises_game_over_error():
    game = Game(make_deal("AC", "2C"))
    game.finish()
    with pytest.raises(GameOverError):
        game.play()
