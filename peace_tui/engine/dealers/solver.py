"""A minimax solver for Duel endgames, in which the decks are empty and both hands are known."""

from functools import lru_cache

from peace_tui.engine.cards import Card
from peace_tui.engine.games import Position
from peace_tui.engine.views import View, build_position, get_unseen_cards

Ranks = tuple[int, ...]
"""A hand as values of `Rules.get_rank`, from lowest to highest."""

_MARGIN_BOUND = 99  # Exceeds any margin, so the search uses it as infinity.


def get_solvable_endgame(view: View) -> Position | None:
    """Return the position behind `view` if its seat can deduce every rank still to be played.

    Returns None otherwise, or if a deck has cards. Face-down cards and cards omitted from a short
    deal are also unseen. When there are any, the opponent's hand is known only if it is face up or
    empty, or if all unseen cards have the same rank.
    """
    if not (view.seat and view.turn) or any(view.decks):
        return None
    hidden_count = view.hands.of(view.seat.other).count(None)
    unseen_cards = get_unseen_cards(view)
    if hidden_count in (0, len(unseen_cards)) or unseen_cards[0].rank == unseen_cards[-1].rank:
        return build_position(view, unseen_cards)
    return None


def solve_margins(position: Position) -> dict[Card, int]:
    """Return each legal card's final margin under optimal play, for the side whose turn it is.

    Raises ValueError unless `position` has a side to move and empty decks.
    """
    if not position.turn or any(position.deck_sizes):
        raise ValueError(
            "position needs a side to move and empty decks; "
            f"got turn={position.turn}, deck_sizes={position.deck_sizes}"
        )
    get_rank = position.rules.get_rank
    limbo_count = position.limbo
    own_hand = tuple(map(get_rank, position.hands.of(position.turn)))
    opponent_hand = tuple(map(get_rank, position.hands.of(position.turn.other)))
    own_score, opponent_score = position.score.order_from(position.turn)
    gains_by_rank = {}
    for played_rank, own_rest in _list_choices(own_hand):
        if position.led:
            gains_by_rank[played_rank] = -_solve_after_trick(
                get_rank(position.led), played_rank, opponent_hand, own_rest, limbo_count
            )
        else:
            gains_by_rank[played_rank] = min(
                _solve_after_trick(played_rank, answer_rank, own_rest, opponent_rest, limbo_count)
                for answer_rank, opponent_rest in _list_choices(opponent_hand)
            )
    return {
        card: own_score - opponent_score + gains_by_rank[get_rank(card)]
        for card in position.get_legal_cards()
    }


def find_best_card(position: Position) -> Card:
    """Return the lowest card that achieves the maximum margin."""
    margins = solve_margins(position)
    return max(margins, key=margins.__getitem__)


# The search uses plain ranks, which is much faster than playing on copies of a `Position`.
# Tests check that the two implementations agree.
def _solve_leader_gain(leader_hand: Ranks, answerer_hand: Ranks, limbo_count: int) -> int:
    """Return the leader's net gain from the remaining cards, including those in limbo."""
    return _search_minimax(*_normalize_ranks(leader_hand, answerer_hand), limbo_count)


@lru_cache(maxsize=1024)
def _normalize_ranks(first_hand: Ranks, second_hand: Ranks) -> tuple[Ranks, Ranks]:
    """Return the smallest ranks that preserve every comparison between the two hands.

    Equivalent endgames then share one cache entry.
    """
    normalized_ranks = {}
    normalized_rank = 0
    previous_holders = None
    for rank in sorted({*first_hand, *second_hand}):
        holders = (rank in first_hand, rank in second_hand)
        if holders != previous_holders or all(holders):
            normalized_rank += 1
        normalized_ranks[rank] = normalized_rank
        previous_holders = holders
    return (
        tuple([normalized_ranks[rank] for rank in first_hand]),
        tuple([normalized_ranks[rank] for rank in second_hand]),
    )


@lru_cache(maxsize=4096)
def _search_minimax(leader_hand: Ranks, answerer_hand: Ranks, limbo_count: int) -> int:
    """Return the leader's net gain by minimax, pruning leads that cannot beat the best so far."""
    if not leader_hand:
        return 0
    answers = _list_choices(answerer_hand)
    best_gain = -_MARGIN_BOUND
    for led_rank, leader_rest in _list_choices(leader_hand):
        worst_gain = _MARGIN_BOUND
        for answer_rank, answerer_rest in answers:
            gain = _solve_after_trick(
                led_rank, answer_rank, leader_rest, answerer_rest, limbo_count
            )
            worst_gain = min(worst_gain, gain)
            if worst_gain <= best_gain:
                break
        best_gain = max(best_gain, worst_gain)
    return best_gain


def _solve_after_trick(
    led_rank: int, answer_rank: int, leader_hand: Ranks, answerer_hand: Ranks, limbo_count: int
) -> int:
    """Return the leader's net gain from this trick onward. The hands exclude its two cards."""
    pot = limbo_count + 2  # Limbo and the trick's two cards.
    if led_rank > answer_rank:
        return pot + _solve_leader_gain(leader_hand, answerer_hand, limbo_count=0)
    if led_rank < answer_rank:
        return -pot - _solve_leader_gain(answerer_hand, leader_hand, limbo_count=0)
    return -_solve_leader_gain(answerer_hand, leader_hand, pot)


@lru_cache(maxsize=256)
def _list_choices(hand: Ranks) -> tuple[tuple[int, Ranks], ...]:
    """Return (rank, rest of the hand) for each distinct rank in `hand`."""
    rest_by_rank = {}
    for index, rank in enumerate(hand):
        rest_by_rank[rank] = hand[:index] + hand[index + 1 :]
    return tuple(rest_by_rank.items())
