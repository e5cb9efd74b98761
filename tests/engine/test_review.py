from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given

from peace_tui.engine import Card, Deal, Game, Pair, Rules, Side, Trick
from peace_tui.engine.cards import PACK
from peace_tui.engine.dealers.advice import MIN_SIGNIFICANT_LOSS, compute_hint, find_mistake
from peace_tui.engine.puzzles import generate_puzzle
from peace_tui.engine.record import Record
from peace_tui.engine.review import (
    DecisiveWar,
    Equalizer,
    LastingLead,
    analyze_game,
    find_turning_point,
)
from peace_tui.engine.timeline import Timeline
from peace_tui.formatting.coaching import format_turning_point
from tests.support import games
from tests.support.endgames import iter_turns, make_face_up_view, solve_reference_margins
from tests.support.strategies import deals, duels


def play_random_game(deal):
    game = Game(deal)
    while game.turn:
        game.move(game.suggest("easy"))
    return Record.from_game(game)


def iter_mistakes(view):
    return filter(None, (find_mistake(view, card) for card in view.legal))


def play_worst_game(deal):
    """Play a game in which the player always makes the costliest significant mistake.

    Returns the record and those mistakes.
    """
    game = Game(deal)
    played_mistakes = []
    while game.turn:
        view = game.view("player")
        mistakes = [mistake for mistake in iter_mistakes(view) if mistake.is_significant]
        if mistakes:
            played_mistakes.append(max(mistakes, key=lambda mistake: mistake.rounded_loss))
        game.move(played_mistakes[-1].played_card if mistakes else game.suggest())
    return Record.from_game(game), played_mistakes


def build_timeline(record):
    timeline = Timeline(Game(record.deal).view("player"))
    record.replay(timeline.add_event)
    return timeline


def play_to_end(deal):
    game = Game(deal)
    game.finish()
    return Record.from_game(game)


@pytest.mark.parametrize("seat", Side)
@pytest.mark.parametrize("seed", range(6))
def test_analyze_game_in_endgame_reports_exactly_the_plays_that_lose_margin(seed, seat):
    deal = Deal.shuffled(Rules(mode="duel", down=0, ace="low" if seed % 2 else "high"), seed)
    record = play_random_game(deal)
    mistakes = {
        mistake.trick_number: mistake for mistake in analyze_game(record, seat).notable_mistakes
    }
    for game in iter_turns(deal):
        if game.turn is not seat:
            continue
        mistake = mistakes.get(game.tricks + 1)
        played_card = record.plays[len(game.plays)]
        if any(game.decks):
            assert not (mistake and mistake.is_exact)
            continue
        margins = solve_reference_margins(game)
        hint = compute_hint(game.view(seat))
        best_margin = max(margins.values())
        assert (hint.is_exact, margins[hint.card], hint.margin) == (True, best_margin, best_margin)
        assert bool(mistake) == (margins[played_card] < best_margin)
        if mistake:
            assert mistake.played_card == played_card
            assert mistake.better_card == hint.card
            assert mistake.is_exact
            assert mistake.rounded_loss == best_margin - margins[played_card]
            margin_signs = {
                (margin > 0) - (margin < 0) for margin in (best_margin, margins[played_card])
            }
            assert mistake.has_changed_result == (len(margin_signs) == 2)


def test_notable_mistakes_keeps_three_costliest_estimates_in_play_order():
    record, played_mistakes = play_worst_game(games.DUEL_7)
    costs = sorted(mistake.rounded_loss for mistake in played_mistakes if not mistake.is_exact)
    mistakes = analyze_game(record, Side.PLAYER).notable_mistakes
    assert costs[:3] != costs[-3:]
    assert (
        sorted(mistake.rounded_loss for mistake in mistakes if not mistake.is_exact) == costs[-3:]
    )
    assert mistakes == sorted(mistakes, key=lambda mistake: mistake.trick_number)


def test_find_mistake_agrees_with_hint():
    for game in islice(iter_turns(games.DUEL_7), 0, None, 3):
        view = game.view(game.turn)
        hint = compute_hint(view)
        assert find_mistake(view, hint.card) is None
        assert all(mistake.better_card == hint.card for mistake in iter_mistakes(view))


def test_insignificant_losses_count_in_skill_score_but_are_not_notable():
    record = play_to_end(Deal.shuffled(Rules(mode="duel"), 4))
    analysis = analyze_game(record, Side.PLAYER)
    small_mistakes = [
        mistake
        for mistake in analysis.mistakes
        if not mistake.is_exact and mistake.loss < MIN_SIGNIFICANT_LOSS
    ]
    assert sum(mistake.loss for mistake in small_mistakes) > 1
    assert not set(small_mistakes) & set(analysis.notable_mistakes)
    assert analysis.skill_score.cards_lost == round(
        sum(mistake.loss for mistake in analysis.mistakes), 1
    )


def test_cards_lost_in_endgame_equals_margin_lost():
    puzzle_record = generate_puzzle(41).record
    game = puzzle_record.replay()
    best_margin = max(solve_reference_margins(game).values())
    game.finish()
    skill_score = analyze_game(
        Record.from_game(game), Side.PLAYER, start_play_index=len(puzzle_record.plays)
    ).skill_score
    assert skill_score.cards_lost == best_margin - (game.score.player - game.score.dealer) > 0


@pytest.mark.parametrize("margin", [-20, -2, 0, 2, 20])
def test_estimated_hint_never_recommends_dominated_card(margin):
    view = make_face_up_view("JD KD", "5C", margin=margin, led="KC")
    hidden_cards = games.parse_cards("5C 7C 8C 9C 10C JC AC")
    plays = [card for card in PACK if card not in (*hidden_cards, *view.hand, view.led)]
    hint = compute_hint(replace(view, hands=Pair(view.hand, (None,)), plays=(*plays, view.led)))
    assert (str(hint.card), hint.is_exact) == ("KD", False)


def test_conceding_war_is_estimated_to_lose_about_twice_the_pot():
    game = Record(games.DUEL_7, games.parse_cards("6H 6C 7C")).replay()
    mistake = find_mistake(game.view("dealer"), Card.parse("2S"))
    assert mistake.better_card.rank > 7
    assert 14 <= mistake.rounded_loss <= 24
    assert not mistake.is_exact


def test_analyze_game_is_independent_of_hidden_cards():
    record, _ = play_worst_game(games.DUEL_7)
    partial_record = replace(record, plays=record.plays[:16])
    player, dealer = record.deal.hands
    hidden_cards = [card for card in dealer if card not in partial_record.plays]
    replacement_cards = iter(hidden_cards[::-1])
    swapped_hands = Pair(
        player, [next(replacement_cards) if card in hidden_cards else card for card in dealer]
    )
    mistakes = analyze_game(partial_record, Side.PLAYER).notable_mistakes
    assert mistakes
    swapped_record = replace(partial_record, deal=replace(record.deal, hands=swapped_hands))
    assert analyze_game(swapped_record, Side.PLAYER).notable_mistakes == mistakes


def test_turning_point_of_failed_puzzle_is_its_first_play():
    puzzle_record = generate_puzzle(1).record
    game = puzzle_record.replay()
    game.finish()
    record = Record.from_game(game)
    mistakes = analyze_game(
        record, Side.PLAYER, start_play_index=len(puzzle_record.plays)
    ).notable_mistakes
    assert [mistake.trick_number for mistake in mistakes] == [24]
    actual = format_turning_point(find_turning_point(build_timeline(record), mistakes))
    better_card, played_card = mistakes[0].better_card, mistakes[0].played_card
    assert actual == f"At trick 24, {better_card} instead of {played_card} could have won the game."


@pytest.mark.parametrize(
    ("player", "dealer", "mode", "expected"),
    [
        ("9C 9D 9H", "2C 2D KH", "peace", "You led from the first trick to the last."),
        ("9C 3D 3H 3S 4C", "2C 5D 5H 5S 6C", "peace",
         "The dealer took the lead for good at trick 3."),
        ("2C 2D AC AD AH", "3C 3D 4C 4D 4H", "peace",
         "You came from 4 behind to lead for good at trick 5."),
        ("2C AC", "3C 4C", "peace", "You drew level at trick 2."),
        ("5C 2C 3C 4C AC", "5D 2D 3D 4D KD", "war",
         "You took the biggest pot, 10 cards, at trick 2."),
    ],
)  # fmt: skip
def test_turning_point_text_matches_known_games(player, dealer, mode, expected):
    timeline = build_timeline(play_to_end(games.make_deal(player, dealer, mode=mode)))
    assert format_turning_point(find_turning_point(timeline)) == expected


def test_turning_point_is_none_when_cards_did_not_decide_game():
    game = Game(games.DUEL_7)
    timeline = Timeline(game.view("player"))
    game.subscribe(timeline.add_event)
    game.play()
    assert find_turning_point(timeline) is None
    game.resign(Side.PLAYER)
    assert find_turning_point(timeline) is None
    tied_record = play_to_end(games.make_deal("5C", "5D", mode="duel"))
    assert find_turning_point(build_timeline(tied_record)) is None


@given(deals.filter(lambda deal: deal.rules.pickup in ("winner-first", "shuffled")) | duels)
def test_turning_point_is_consistent_with_game_events(deal):
    record = play_random_game(deal) if deal.rules.mode == "duel" else play_to_end(deal)
    game = Game(deal)
    tricks = [event for event in map(game.move, record.iter_moves()) if isinstance(event, Trick)]
    turning_point = find_turning_point(build_timeline(record))
    winner = game.end.winner
    if turning_point is None:
        assert deal.rules.mode == "war" or not any(trick.winner for trick in tricks)
        return
    trick_number, trick_winner = turning_point.trick.number, turning_point.trick.winner
    assert turning_point.trick == tricks[trick_number - 1]
    scores = [Game(deal).score, *(trick.score for trick in tricks)]
    margins = [score.of(trick_winner) - score.of(trick_winner.other) for score in scores]
    match turning_point:
        case DecisiveWar():
            assert trick_winner is winner
            assert turning_point.trick.pot == max(trick.pot for trick in tricks if trick.winner) > 2
        case LastingLead():
            assert trick_winner is winner
            assert margins[trick_number - 1] <= 0 < min(margins[trick_number:])
            assert turning_point.max_deficit == -min(margins)
        case Equalizer():
            assert margins[trick_number - 1] < 0
            assert set(margins[trick_number:]) == {0}
    assert len(format_turning_point(turning_point)) <= 62  # The game-over dialog's text width.
