"""Duel endgame helpers, and a brute-force solver that shares no code with the engine's."""

import re
from functools import cache

from peace_tui.engine import Game, Pair, Rules, Side, View
from peace_tui.engine.dealers.advice import compute_hint, find_mistake
from peace_tui.engine.record import Record
from peace_tui.formatting.coaching import format_explanation
from tests.support.games import parse_cards


@cache
def _solve_gain(own_hand, opponent_hand, led_rank, pot):
    """Return the maximum net gain from the remaining cards, for the side whose turn it is."""
    return max(
        (_solve_gain_after(rank, own_hand, opponent_hand, led_rank, pot) for rank in own_hand),
        default=0,
    )


clear_solver_cache = _solve_gain.cache_clear


def _solve_gain_after(rank, own_hand, opponent_hand, led_rank, pot):
    index = own_hand.index(rank)
    remaining_hand = own_hand[:index] + own_hand[index + 1 :]
    if led_rank is None:
        return -_solve_gain(opponent_hand, remaining_hand, rank, pot + 1)
    if rank == led_rank:
        return _solve_gain(remaining_hand, opponent_hand, None, pot + 1)
    if rank > led_rank:
        return pot + 1 + _solve_gain(remaining_hand, opponent_hand, None, 0)
    return -pot - 1 - _solve_gain(opponent_hand, remaining_hand, None, 0)


def solve_reference_margins(game):
    """Return each legal card's final margin under optimal play, using both actual hands."""
    view, opponent_view = game.view(game.turn), game.view(game.turn.other)
    get_rank = view.rules.get_rank
    own_score, opponent_score = view.score.order_from(game.turn)
    own_hand = tuple(map(get_rank, view.hand))
    opponent_hand = tuple(map(get_rank, opponent_view.hand))
    led, pot = (get_rank(view.led), view.limbo + 1) if view.led else (None, view.limbo)
    margin = own_score - opponent_score
    return {
        card: margin + _solve_gain_after(get_rank(card), own_hand, opponent_hand, led, pot)
        for card in view.hand
    }


def make_face_up_view(player, dealer, margin=0, limbo=0, led=None, **rules):
    """Return the player's view of an endgame with both hands face up and a lead of `margin`."""
    return View(
        seat=Side.PLAYER,
        rules=Rules(mode="duel", **rules),
        total_card_count=52,
        score=Pair(20 + margin, 20),
        decks=Pair(0, 0),
        hands=Pair(parse_cards(player), parse_cards(dealer)),
        limbo=limbo,
        turn=Side.PLAYER,
        led=parse_cards(led)[0] if led else None,
    )


def iter_turns(deal, level="easy"):
    """Yield the same `Game` object before each move, with `level` playing both sides."""
    game = Game(deal)
    while game.turn:
        yield game
        game.move(game.suggest(level))


def verify_puzzle(puzzle):
    """Assert by brute force that `puzzle` is valid, and return its endgame as ranks."""
    game = puzzle.record.replay()
    view = game.view("player")
    dealer_hand = game.view("dealer").hand
    assert (view.total_card_count, view.decks, view.turn) == (52, (0, 0), "player")
    assert len(view.plays) + len(view.hand) + len(dealer_hand) == 52
    assert len(view.hand) == (3 if puzzle.number <= 15 else 4 if puzzle.number <= 40 else 5)
    assert puzzle.record.tricks == game.tricks
    margins = solve_reference_margins(game)
    assert puzzle.goal == ("win" if max(margins.values()) > 0 else "tie")
    min_margin = 1 if puzzle.goal == "win" else 0
    (solution_rank,) = {card.rank for card, margin in margins.items() if margin >= min_margin}
    assert game.suggest("steady").rank != solution_rank
    hands = (view.hand, dealer_hand, [view.led] if view.led else [])
    return (*(tuple(card.rank for card in hand) for hand in hands), view.limbo)


def assert_lines_are_optimal(game, sentence, first_cards):
    """Replay each line in `sentence`, and assert that every card after its first is optimal."""
    lines = re.findall(r"\w+-\w+(?: \w+-\w+)*", sentence)
    for line, first_card in zip(lines, first_cards, strict=True):
        faces = [Pair(*trick.split("-")).order_from(game.turn) for trick in line.split()]
        assert faces[0].of(game.turn) == first_card.face, sentence
        assert not game.view(None).led or game.view(None).led.face in faces[0], sentence
        replayed_game = Record.from_game(game).replay()
        replayed_game.move(first_card)
        while replayed_game.turn:
            face = faces[replayed_game.tricks - game.tricks].of(replayed_game.turn)
            margins = solve_reference_margins(replayed_game)
            card = next(card for card in margins if card.face == face)
            assert margins[card] == max(margins.values()), sentence
            replayed_game.move(card)
        assert len(faces) == replayed_game.tricks - game.tricks, sentence


def assert_puzzle_explanations(puzzle):
    """Assert that the hint and each wrong card's mistake are explained by optimal lines."""
    game = puzzle.record.replay()
    view = game.view("player")
    hint = compute_hint(view)
    assert puzzle.is_solved_by(solve_reference_margins(game)[hint.card])
    # formatting/coaching.py limits an explanation to 76 columns.
    assert len(format_explanation(hint.explanation)) <= 76
    assert_lines_are_optimal(game, format_explanation(hint.explanation), [hint.card])
    for card in view.legal:
        if card.rank != hint.card.rank:
            sentence = format_explanation(find_mistake(view, card).explanation)
            assert len(sentence) <= 76
            assert_lines_are_optimal(game, sentence, [hint.card, card])
