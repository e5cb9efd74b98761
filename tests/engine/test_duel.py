import pytest

from peace_tui.engine import Deal, End, Game, GameOverError, Led, Rules, Side
from tests.support.games import make_deal, parse_cards

DUEL_RULES = Rules(mode="duel")


def play_cards(game, text):
    return [game.move(card) for card in parse_cards(text)]


def test_dealer_leads_first_and_trick_winner_leads_next():
    game = Game(Deal.shuffled(DUEL_RULES, 7))
    assert game.view("player").hand == parse_cards("5H 6C 7C KC KD")
    assert game.view("player").legal == ()
    led, trick = play_cards(game, "2S 5H")
    assert led == Led(1, Side.DEALER, *parse_cards("2S"))
    assert (trick.winner, trick.leader, trick.score) == ("player", "dealer", (2, 0))
    assert game.view("player").legal == parse_cards("6C 7C 9C KC KD")


def test_trick_event_has_refilled_hands_and_next_leader():
    game = Game(make_deal("5C 6C 7C 8C 9C 2C 3C", "5D 6D 7D 8D 9D AD 3D", mode="duel"))
    _, trick = play_cards(game, "5D 6C")
    assert trick.hands == (parse_cards("2C 5C 7C 8C 9C"), parse_cards("6D 7D 8D 9D AD"))
    assert (trick.decks, trick.turn) == ((1, 1), "player")


def test_equal_rank_lays_cards_from_decks_and_answerer_leads_next():
    game = Game(make_deal("5C 6C 7C 8C 9C 2C 3C", "5D 6D 7D 8D 9D 2D 3D", mode="duel"))
    _, tied_trick = play_cards(game, "5D 5C")
    assert (tied_trick.winner, tied_trick.limbo, game.turn) == (None, 6, "player")
    assert tied_trick.face_down == (parse_cards("2C 3C"), parse_cards("2D 3D"))
    _, deciding_trick = play_cards(game, "6C 7D")
    assert deciding_trick.winner == "dealer"
    assert deciding_trick.pot == 8
    assert deciding_trick.score == (0, 8)
    assert deciding_trick.turned_up == ((), ())
    assert game.finish().face_down == tied_trick.face_down


def test_cards_in_limbo_at_game_end_are_not_scored():
    game = Game(make_deal("5C AC", "5D 2D", mode="duel"))
    play_cards(game, "2D AC 5C 5D")
    assert game.end == End("player", "most-cards", 2)
    assert (game.score, game.turn) == ((2, 0), None)
    with pytest.raises(GameOverError):
        game.play()


def test_winner_with_returns_outcome_of_each_answer():
    game = Game(make_deal("3C 5C 9C", "5D 6D 7D", mode="duel"))
    play_cards(game, "5D")
    view = game.view("player")
    assert list(map(view.winner_with, view.legal)) == ["dealer", None, "player"]
    assert view.hands.dealer == (None, None)
    assert game.view(None).hands.player == (None, None, None)


@pytest.mark.parametrize(
    ("mode", "card", "message"),
    [("duel", "AC", "AC is not in the dealer's hand"), ("war", "AC", "no choices")],
)
def test_illegal_move_raises_and_leaves_view_unchanged(mode, card, message):
    game = Game(make_deal("AC", "2C", mode=mode))
    initial_view = game.view("dealer")
    with pytest.raises(ValueError, match=message):
        play_cards(game, card)
    assert game.view("dealer") == initial_view


def test_resign_ends_game_with_win_for_opponent():
    game = Game(Deal.shuffled(DUEL_RULES, 7))
    assert game.resign(Side.PLAYER).winner == "dealer"
    assert game.view("dealer").legal == ()


def test_generated_duel_seed_is_too_large_to_brute_force():
    assert max(Deal.shuffled(DUEL_RULES).seed for _ in range(5)) > 2**48
