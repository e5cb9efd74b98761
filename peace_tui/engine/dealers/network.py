"""Code shared by the two neural network strategies, `sharp` and `master`."""

from collections.abc import Sequence
from pkgutil import get_data
from typing import NamedTuple

from peace_tui.engine.cards import Card
from peace_tui.engine.rules import Ace
from peace_tui.engine.sides import Side
from peace_tui.engine.views import View

RANK_COUNT = 13
CARDS_PER_OUTPUT = 8
"""The number of cards represented by one unit of a network's margin output."""


class RankState(NamedTuple):
    """One seat's state, with each card reduced to a rank index from 0 (lowest) to 12."""

    hand: Sequence[int]
    plays: Sequence[int]
    is_first_leader: bool
    """Whether this side led the game's first trick."""
    margin: int
    """This side's score minus the opponent's."""
    limbo_count: int
    deck_size: int
    face_down_count: int
    """The house rule `down`."""


class CardRating(NamedTuple):
    """A network's evaluation of one card. Ratings compare by `utility`, then by `margin`."""

    utility: float
    margin: float
    """The side's expected final margin, in cards."""


def to_rank_state(view: View) -> RankState:
    assert view.seat
    lowest_rank = 1 if view.rules.ace is Ace.LOW else 2
    own_score, opponent_score = view.score.order_from(view.seat)
    return RankState(
        hand=[view.rules.get_rank(card) - lowest_rank for card in view.hand],
        plays=[view.rules.get_rank(card) - lowest_rank for card in view.plays],
        is_first_leader=view.seat is Side.DEALER,
        margin=own_score - opponent_score,
        limbo_count=view.limbo,
        deck_size=view.decks.of(view.seat),
        face_down_count=view.rules.down,
    )


def preview_play(state: RankState, rank: int) -> tuple[int, int, int, bool]:
    """Return (margin, limbo_count, deck_size, will_lead_next) after playing `rank`."""
    if len(state.plays) % 2 == 0:  # A lead does not resolve the trick.
        return state.margin, state.limbo_count, state.deck_size, False
    led_rank = state.plays[-1]
    pot = state.limbo_count + 2  # Limbo and the trick's two cards.
    if rank > led_rank:
        return state.margin + pot, 0, state.deck_size, True
    if rank < led_rank:
        return state.margin - pot, 0, state.deck_size, False
    laid_count = min(state.face_down_count, state.deck_size)
    return state.margin, pot + 2 * laid_count, state.deck_size - laid_count, True


def get_best_rated_card(ratings: dict[Card, CardRating]) -> Card:
    return max(ratings, key=ratings.__getitem__)


def load_weights(filename: str) -> bytes:
    """Return the contents of a weights file in this package: little-endian 16-bit integers."""
    weights = get_data(__package__, filename)
    assert weights
    return weights
