import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Game, Side
from peace_tui.engine.games import create_initial_position
from peace_tui.engine.timeline import Timeline
from peace_tui.engine.views import build_position, get_unseen_cards
from tests.support import games
from tests.support.strategies import deals, duels


def play_moves(position, move_count=60):
    events = []
    while not position.end and len(events) < move_count:
        events.append(position.play(position.get_legal_cards()[0] if position.turn else None))
    return events


@given(deals | duels, st.integers(0, 30))
def test_copy_plays_same_game_without_changing_original(deal, move_count):
    position = create_initial_position(deal.rules, deal.hands, deal.seed)
    play_moves(position, move_count)
    clone = position.copy()
    assert play_moves(clone) == play_moves(position)
    assert clone.end == position.end


@pytest.mark.parametrize("pickup", ["winner-first", "shuffled"])
def test_war_copy_has_independent_rng_and_cycle_detector(pickup):
    deal = games.make_deal("9H JH KH", "10S QS", mode="war", pickup=pickup)
    position = create_initial_position(deal.rules, deal.hands)
    clone = position.copy()
    assert play_moves(clone) == play_moves(position)
    assert clone.end == position.end


@given(duels, st.integers(0, 51), st.sampled_from(Side))
def test_build_position_with_actual_hidden_cards_matches_real_position(deal, move_count, seat):
    game = Game(deal)
    real_position = create_initial_position(deal.rules, deal.hands)
    while len(game.plays) < move_count and game.turn:
        card = game.suggest("steady")
        game.move(card)
        real_position.play(card)
    face_down_cards = [card for card in game.limbo if card not in game.plays]
    guessed_cards = [
        *real_position.hands.of(seat.other),
        *real_position.decks.player,
        *real_position.decks.dealer,
        *face_down_cards,
    ]
    built_position = build_position(game.view(seat), guessed_cards)
    assert built_position.get_legal_cards() == real_position.get_legal_cards()
    limbo_cards = built_position.limbo_cards.player + built_position.limbo_cards.dealer
    assert sorted(limbo_cards) == sorted(game.limbo)
    assert play_moves(built_position) == play_moves(real_position)


def test_build_position_fills_missing_cards_with_unseen_cards():
    view = Game(games.DUEL_7).view("player")
    position = build_position(view)
    hidden_cards = [*position.hands.dealer, *position.decks.player, *position.decks.dealer]
    assert sorted(hidden_cards) == get_unseen_cards(view)
    assert position.hands.player == view.hand


def test_build_position_rejects_game_without_choices():
    with pytest.raises(ValueError, match="no choices"):
        build_position(Game(games.WAR_7).view(None))


def test_timeline_view_has_plays_up_to_requested_trick():
    game = Game(games.DUEL_7)
    timeline = Timeline(game.view("player"))
    game.subscribe(timeline.add_event)
    game.finish()
    assert timeline.get_view_after(3).plays == game.plays[:6]
    assert timeline.current_view.plays == game.plays


@pytest.mark.parametrize(
    ("ties", "limbo_counts", "score", "winner"),
    [
        ("suit", [0, 0, 0, 0, 0], (6, 4), "player"),
        ("void", [0, 0, 0, 0, 0], (2, 2), None),
        ("carry", [2, 4, 0, 0, 2], (2, 6), "dealer"),
    ],
)
def test_peace_resolves_equal_ranks_by_ties_rule(ties, limbo_counts, score, winner):
    *tricks, end = games.collect_events(
        games.make_deal("9S 9H 3C KD 5C", "9C 9D 8C 2D 5H", ties=ties)
    )
    assert [trick.limbo for trick in tricks] == limbo_counts
    assert (tricks[-1].score, end.winner) == (score, winner)
