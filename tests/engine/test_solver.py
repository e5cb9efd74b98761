from dataclasses import replace

import pytest
from hypothesis import given

from peace_tui.engine import Deal, Game, Pair, Rules
from peace_tui.engine.cards import ACE, PACK
from peace_tui.engine.dealers.solver import find_best_card, get_solvable_endgame, solve_margins
from peace_tui.engine.games import create_initial_position
from tests.support import games
from tests.support.endgames import iter_turns, make_face_up_view, solve_reference_margins
from tests.support.strategies import duel_rules, duels, seeds


@pytest.mark.parametrize(
    ("player", "dealer", "expected"),
    [
        ("3C 4C 5C 10C AC", "4D 8D JD KD AD", [-2, 0, -2, -2, -4]),
        ("2C 7C 8C AC AH", "5D 7D QD QH AD", [0, 2, 2, 0, 0]),
        ("8C QC AC", "8D AD AH", [-2, 0, 0]),
    ],
)
def test_solve_margins_matches_known_endgames(player, dealer, expected):
    position = get_solvable_endgame(make_face_up_view(player, dealer, margin=2))
    assert solve_margins(position) == dict(zip(games.parse_cards(player), expected, strict=True))


@given(duels)
def test_solve_margins_matches_brute_force_and_played_out_line(deal):
    position = create_initial_position(deal.rules, deal.hands)
    for game in iter_turns(deal):
        for card in game.plays[-1:]:
            position.play(card)
        if not any(game.decks):
            assert solve_margins(position) == solve_reference_margins(game)
            clone = position.copy()
            while clone.turn:
                clone.play(find_best_card(clone))
            own_score, opponent_score = clone.score.order_from(game.turn)
            assert own_score - opponent_score == max(solve_margins(position).values())


@given(duel_rules, seeds)
def test_endgame_is_solvable_only_when_opponent_hand_is_deducible(rules, seed):
    for game in iter_turns(Deal.shuffled(rules, seed)):
        view = game.view(game.turn)
        opponent_hand = game.view(game.turn.other).hand
        unseen_cards = set(PACK) - {*view.hand, *view.plays}
        is_deducible = (
            unseen_cards == set(opponent_hand)
            or not opponent_hand
            or len({card.rank for card in unseen_cards}) == 1
        )
        position = get_solvable_endgame(view)
        assert bool(position) == (is_deducible and not any(game.decks))
        if position:
            assert solve_margins(position) == solve_reference_margins(game)


def test_endgame_is_solvable_when_all_unseen_cards_share_a_rank():
    view = make_face_up_view("2C 3C", "AC", led="4C")
    played_cards = [card for card in PACK if card.rank != ACE and card not in view.hand]
    view = replace(view, hands=Pair(view.hand, (None,)), plays=tuple(played_cards))
    assert list(solve_margins(get_solvable_endgame(view)).values()) == [-4, -4]
    assert get_solvable_endgame(replace(view, plays=tuple(played_cards[1:]))) is None


def test_short_deal_is_solvable_only_with_face_up_hands():
    game = Game(games.make_deal("2C 9C", "5D KD", mode="duel"))
    view = game.view("dealer")
    assert get_solvable_endgame(view) is None
    assert get_solvable_endgame(game.view(None)) is None
    position = get_solvable_endgame(replace(view, hands=game.deal.hands))
    assert solve_margins(position) == solve_reference_margins(game)


def test_solve_margins_rejects_non_empty_decks():
    deal = Deal.shuffled(Rules(mode="duel"), 7)
    with pytest.raises(ValueError, match="empty decks"):
        solve_margins(create_initial_position(deal.rules, deal.hands))
