"""A compact log of the events visible to one seat, with random access by trick number."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from peace_tui.engine.cards import PACK, Card
from peace_tui.engine.events import (
    CARDS_PER_TRICK,
    RESIGNATION_REASONS,
    End,
    Event,
    Led,
    MaskedCards,
    Trick,
)
from peace_tui.engine.sides import Pair, Side, get_side_with_more
from peace_tui.engine.views import View

_BYTES_PER_TRICK = 9  # See `Timeline._pack_trick` for the layout.
_WINNERS = (Side.PLAYER, Side.DEALER, None)


class _TrickDetails(NamedTuple):
    """The fields of a `Trick` that do not fit in a byte.

    Consecutive tricks with equal values share one instance, as most tricks of a long game do.
    """

    hands: Pair[MaskedCards]
    leader: Side | None
    turn: Side | None
    face_down: Pair[MaskedCards]
    turned_up: Pair[tuple[Card, ...]]
    aces: Pair[tuple[Card, ...]]
    odds: Pair[float] | None


class GameRecap(NamedTuple):
    """Summary statistics of one game."""

    max_war_pot: int
    """The largest number of cards contested in one war."""
    lead_change_count: int
    max_winner_deficit: int
    """The largest number of cards by which the winner trailed. 0 unless the cards decided a win."""


class Timeline:
    """The history of a game as seen from one seat.

    It has no reference to the game, so it holds hidden cards only if it is given unmasked events.
    """

    def __init__(self, initial_view: View) -> None:
        """`initial_view` is the view at the deal, or at the moment the seat joined the game."""
        self.initial_view = initial_view
        self.first_trick_number = self.last_trick_number = initial_view.tricks
        self.end = initial_view.end
        self._pending_lead: Led | None = None
        self.war_trick_numbers = array("I")
        self.lead_change_trick_numbers = array("I")
        self._packed_tricks = bytearray()
        self._plays: tuple[Card, ...] = initial_view.plays[: 2 * initial_view.tricks]
        self._details: list[_TrickDetails] = []
        self._leading_side = get_side_with_more(initial_view.score)
        initial_margin = self.get_player_margin(self.first_trick_number)
        self._min_player_margin = self._max_player_margin = initial_margin
        self._max_war_pot = 0

    def add_event(self, event: Event) -> None:
        if isinstance(event, End):
            self.end = event
        elif isinstance(event, Led):
            self._pending_lead = event
        else:
            self._pending_lead = None
            self._pack_trick(event)
            self._update_statistics(event)

    @property
    def recap(self) -> GameRecap:
        return GameRecap(
            self._max_war_pot, len(self.lead_change_trick_numbers), self._get_max_winner_deficit()
        )

    def get_view_after(self, trick_number: int) -> View:
        """Return the view after `trick_number`, clamped to the recorded range.

        An `End` that was added to the timeline is not applied.
        """
        trick_number = min(trick_number, self.last_trick_number)
        if trick_number <= self.first_trick_number:
            return self.initial_view
        view = self.initial_view.with_event(self._unpack_trick(trick_number))
        if self._plays:
            view = replace(view, plays=self._plays[: 2 * trick_number])
        return view

    @property
    def current_view(self) -> View:
        """The view after all recorded events, including a pending lead and the `End`."""
        view = self.get_view_after(self.last_trick_number)
        if self._pending_lead:
            view = view.with_event(self._pending_lead)
        if self.end:
            view = view.with_event(self.end)
        return view

    def get_player_margin(self, trick_number: int) -> int:
        """Return the player's score minus the dealer's after `trick_number`."""
        if trick_number <= self.first_trick_number:
            return self.initial_view.score.player - self.initial_view.score.dealer
        offset = (trick_number - self.first_trick_number - 1) * _BYTES_PER_TRICK
        # A packed trick starts with the player's score and the dealer's.
        return self._packed_tricks[offset] - self._packed_tricks[offset + 1]

    def get_odds(self, trick_number: int) -> Pair[float] | None:
        """Return each side's win probability after `trick_number`, or None if unavailable."""
        if trick_number <= self.first_trick_number:
            return self.initial_view.odds
        return self._details[trick_number - self.first_trick_number - 1].odds

    def find_next_key_trick(
        self, trick_number: int, extra_trick_numbers: Sequence[int] = ()
    ) -> int:
        """Return the first key trick after `trick_number`, or the last trick if there is none.

        A key trick is a war, a lead change or a member of the sorted `extra_trick_numbers`.
        """
        nearest_number = self.last_trick_number
        for numbers in (
            self.war_trick_numbers,
            self.lead_change_trick_numbers,
            extra_trick_numbers,
        ):
            index = bisect_right(numbers, trick_number)
            if index < len(numbers):
                nearest_number = min(nearest_number, numbers[index])
        return nearest_number

    def find_previous_key_trick(
        self, trick_number: int, extra_trick_numbers: Sequence[int] = ()
    ) -> int:
        """Return the last key trick before `trick_number`, or the timeline's start if none."""
        nearest_number = self.first_trick_number
        for numbers in (
            self.war_trick_numbers,
            self.lead_change_trick_numbers,
            extra_trick_numbers,
        ):
            index = bisect_left(numbers, trick_number)
            if index > 0:
                nearest_number = max(nearest_number, numbers[index - 1])
        return nearest_number

    def _get_max_winner_deficit(self) -> int:
        if not self.end or not self.end.winner or self.end.reason in RESIGNATION_REASONS:
            return 0
        if self.end.winner is Side.PLAYER:
            return max(0, -self._min_player_margin)
        return max(0, self._max_player_margin)

    def _pack_trick(self, trick: Trick) -> None:
        self.last_trick_number += 1
        card_numbers = trick.cards.player.number, trick.cards.dealer.number
        winner_index = _WINNERS.index(trick.winner)
        self._packed_tricks.extend(
            (*trick.score, *trick.decks, *card_numbers, winner_index, trick.limbo, trick.pot)
        )
        if trick.leader:
            self._plays += trick.cards.order_from(trick.leader)
        details = (
            trick.hands,
            trick.leader,
            trick.turn,
            trick.face_down,
            trick.turned_up,
            trick.aces,
            trick.odds,
        )
        if self._details and self._details[-1] == details:
            self._details.append(self._details[-1])
        else:
            self._details.append(_TrickDetails(*details))

    def _unpack_trick(self, trick_number: int) -> Trick:
        index = trick_number - self.first_trick_number - 1
        offset = index * _BYTES_PER_TRICK
        packed_trick = self._packed_tricks[offset : offset + _BYTES_PER_TRICK]
        player_card_number, dealer_card_number, winner_index, limbo, pot = packed_trick[4:]
        return Trick(
            number=trick_number,
            cards=Pair(PACK[player_card_number - 1], PACK[dealer_card_number - 1]),
            winner=_WINNERS[winner_index],
            score=Pair(*packed_trick[0:2]),
            limbo=limbo,
            pot=pot,
            decks=Pair(*packed_trick[2:4]),
            **self._details[index]._asdict(),
        )

    def _update_statistics(self, trick: Trick) -> None:
        if trick.winner is None:
            self.war_trick_numbers.append(self.last_trick_number)
        if (trick.limbo or trick.pot > CARDS_PER_TRICK) and self.initial_view.features.has_wars:
            self._max_war_pot = max(self._max_war_pot, trick.limbo, trick.pot)
        leading_side = get_side_with_more(trick.score)
        if leading_side and leading_side is not self._leading_side:
            if self._leading_side:
                self.lead_change_trick_numbers.append(self.last_trick_number)
            self._leading_side = leading_side
        margin = trick.score.player - trick.score.dealer
        if margin < self._min_player_margin:
            self._min_player_margin = margin
        elif margin > self._max_player_margin:
            self._max_player_margin = margin
