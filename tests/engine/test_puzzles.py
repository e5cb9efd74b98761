from hashlib import sha256
from itertools import groupby

import pytest

from peace_tui.engine.cards import format_cards
from peace_tui.engine.puzzles import MAX_PUZZLE_NUMBER, generate_puzzle, get_puzzle_order
from tests.support.endgames import (
    assert_puzzle_explanations,
    solve_reference_margins,
    verify_puzzle,
)

SAMPLE_NUMBERS = [*range(1, 46), *range(999, 10_000, 500)]


@pytest.mark.parametrize(
    ("number", "goal", "player", "dealer", "led", "score", "limbo"),
    [
        (1, "win", "2S KC AS", "10H QC", "2C", (22, 24), 0),
        (4, "tie", "5D 8S JC", "3C 6C 8H", "None", (20, 24), 2),
        (16, "win", "5H 8S KH KS", "8H 9C JH AS", "None", (24, 20), 0),
        (41, "win", "2H 4D 5C QD KS", "6D 7H 9H JC", "5D", (22, 20), 0),
        (9999, "win", "2D 3H 4C 6S AH", "2C 4H 4S 9H QC", "None", (22, 20), 0),
    ],
)
def test_generate_puzzle_returns_known_endgames(number, goal, player, dealer, led, score, limbo):
    puzzle = generate_puzzle(number)
    game = puzzle.record.replay()
    view = game.view("player")
    assert (format_cards(view.hand), format_cards(game.view("dealer").hand)) == (player, dealer)
    assert (puzzle.goal, str(view.led), view.score, view.limbo) == (goal, led, score, limbo)


def test_puzzle_records_match_released_digest():
    records = (generate_puzzle(number).record for number in SAMPLE_NUMBERS)
    text = "\n".join(format_cards(sum(record.deal.hands, record.plays)) for record in records)
    assert sha256(text.encode()).hexdigest()[:16] == "d218cd4fd0758269"


def test_puzzles_are_distinct_and_have_one_solution_rank():
    endgames = {verify_puzzle(generate_puzzle(number)) for number in SAMPLE_NUMBERS}
    assert len(endgames) == len(SAMPLE_NUMBERS)


@pytest.mark.parametrize("number", [1, 4, 20, 41, 44])
def test_puzzle_against_dealer_is_solved_only_by_solution_rank(number):
    puzzle = generate_puzzle(number)
    for card, margin in solve_reference_margins(puzzle.record.replay()).items():
        game = puzzle.record.replay()
        game.move(card)
        while game.turn:
            margins = solve_reference_margins(game)
            best_card = max(margins, key=margins.get)
            game.move(best_card if game.turn == "player" else game.suggest())
        assert game.score.player - game.score.dealer == margin
        winner = game.end.winner
        is_goal_reached = winner == "player" or (winner is None and puzzle.goal == "tie")
        assert puzzle.is_solved_by(margin) == is_goal_reached


@pytest.mark.parametrize("number", [0, -1, 10_000])
def test_generate_puzzle_rejects_out_of_range_number(number):
    with pytest.raises(ValueError, match=f"must be from 1 to 9,999, not {number}"):
        generate_puzzle(number)


@pytest.mark.parametrize("number", [*range(1, 21), 41, 9999])
def test_puzzle_explanations_show_optimal_lines(number):
    assert_puzzle_explanations(generate_puzzle(number))


def test_puzzle_order_lists_each_puzzle_once_and_varies_solution_index():
    order = get_puzzle_order()
    assert sorted(order) == list(range(1, MAX_PUZZLE_NUMBER + 1))
    solution_indices = []
    for number in order[:40]:
        margins = list(solve_reference_margins(generate_puzzle(number).record.replay()).values())
        solution_indices.append(margins.index(max(margins)))
    assert solution_indices[:15].count(0) <= 7
    assert max(len(list(run)) for _, run in groupby(solution_indices)) == 2
