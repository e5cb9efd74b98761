"""The view model that presents a game's timeline from one side's perspective."""

from typing import NamedTuple

from peace_tui.engine import Card, Pair, Side, Trick
from peace_tui.engine.cards import ACE
from peace_tui.engine.events import CARDS_PER_TRICK
from peace_tui.engine.timeline import Timeline
from peace_tui.formatting.phrases import PlayerNames
from peace_tui.ui.art.canvas import shorten_text
from peace_tui.ui.art.cards import format_card_label
from peace_tui.ui.art.colors import ColorName


class GameViewModel(NamedTuple):
    timeline: Timeline
    names: PlayerNames
    badges: Pair[str] = Pair("", "")
    """A status label for each player at a shared table, such as "away"."""

    @property
    def left_side(self) -> Side:
        """The side drawn on the left or at the bottom: the viewer's, or else `Side.PLAYER`."""
        return self.names.viewer_side or Side.PLAYER

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.left_side, self.left_side.other

    @property
    def has_open_hands(self) -> bool:
        """Whether the opponent's hand is also face up, as in a puzzle."""
        return any(self.timeline.initial_view.hands.of(self.left_side.other))

    def get_name(self, side: Side) -> str:
        return self.names.display_names.of(side)

    def get_color(self, side: Side) -> ColorName:
        return "player" if side is self.left_side else "dealer"

    def get_leads(self, trick_numbers: list[int]) -> list[int]:
        """Return the left side's lead in cards after each of `trick_numbers`."""
        margin_sign = 1 if self.left_side is Side.PLAYER else -1
        return [
            margin_sign * self.timeline.get_player_margin(trick_number)
            for trick_number in trick_numbers
        ]

    def is_final_trick(self, trick_number: int) -> bool:
        """Return whether the game ended at `trick_number`, leaving any limbo cards unclaimed."""
        return self.timeline.end is not None and trick_number == self.timeline.last_trick_number

    def get_tie_run(self, trick_number: int) -> list[Trick]:
        """Return the consecutive tied tricks that end at `trick_number`, in order."""
        ties: list[Trick] = []
        for earlier_number in range(trick_number, self.timeline.first_trick_number - 1, -1):
            trick = self.timeline.get_view_after(earlier_number).trick
            if not trick or trick.winner:
                break
            ties.insert(0, trick)
        return ties

    def format_captured_aces(self, trick: Trick) -> str:
        """Format the aces lost in the war that `trick` decided, or "" in a game with win piles.

        Cards in a win pile are never played again, so capturing an ace there has no effect.
        """
        initial_view = self.timeline.initial_view
        if not trick.winner or initial_view.features.has_win_piles:
            return ""
        loser = trick.winner.other
        lost_cards = list(trick.turned_up.of(loser))
        for tie in reversed(self.get_tie_run(trick.number - 1)):
            lost_cards.append(tie.cards.of(loser))
        return " ".join(
            format_card_label(card)
            for card in lost_cards
            if initial_view.rules.get_rank(card) == ACE
        )

    def get_face_down_cards(self, trick: Trick) -> Pair[list[Card]]:
        """Return the face-down cards revealed by `trick`, or by the game ending at `trick`."""
        face_down_cards = trick.turned_up if trick.winner else trick.face_down
        end = self.timeline.end
        is_hidden = None in face_down_cards.player + face_down_cards.dealer
        if end and is_hidden and self.is_final_trick(trick.number):
            face_down_cards = end.face_down
        return Pair(
            list(filter(None, face_down_cards.player)), list(filter(None, face_down_cards.dealer))
        )

    def format_outcome(self, trick: Trick) -> str:
        """Format the result of `trick` for the log and the replay."""
        if trick.winner is None:
            return self._format_tie(trick)
        winner_phrase = self.names.conjugate_verb(trick.winner, "win")
        has_wars = self.timeline.initial_view.features.has_wars
        if trick.pot > CARDS_PER_TRICK and has_wars and not trick.leader:
            aces = self.format_captured_aces(trick)
            capture_suffix = f" · {aces} captured!" if aces else ""
            return f"{winner_phrase} the war: {trick.pot} cards{capture_suffix}"
        if trick.pot > CARDS_PER_TRICK:
            return f"{winner_phrase} {trick.pot} · {trick.pot - 2} from limbo"
        if self._is_deciding_trick(trick):
            return f"{winner_phrase} {trick.pot} · which decides the game"
        if trick.cards.player.rank == trick.cards.dealer.rank:
            return f"{winner_phrase} {trick.pot} · by suit"
        return f"{winner_phrase} {trick.pot}"

    def format_action(self, side: Side, verb: str, complement: str, width: int) -> str:
        """Format a phrase such as "Dealer wins 2", shortening only the name to fit `width`."""
        name = self.get_name(side)
        predicate = f"{self.names.conjugate_verb(side, verb).removeprefix(name)} {complement}"
        predicate = predicate.rstrip()
        return shorten_text(name, width - len(predicate)) + predicate

    def format_brief_outcome(self, trick: Trick, width: int) -> str:
        """Format the result of `trick`, which must have a leader, in at most `width` cells."""
        assert trick.leader
        if trick.winner:
            return self.format_action(trick.winner, "win", str(trick.pot), width)
        suffix = ": war!"
        return shorten_text(self.get_name(trick.leader.other), width - len(suffix)) + suffix

    def _format_tie(self, trick: Trick) -> str:
        prefix = "War!" if self.timeline.initial_view.features.has_wars else "Tied."
        if trick.leader:
            prefix = f"{self.names.conjugate_verb(trick.leader.other, 'declare')} war!"
        if not trick.limbo:
            return f"{prefix} Both cards are out"
        verb = "stay" if self.is_final_trick(trick.number) else "wait"
        return f"{prefix} {trick.limbo} cards {verb} in limbo"

    def _is_deciding_trick(self, trick: Trick) -> bool:
        if not (self.timeline.initial_view.features.has_win_piles and any(trick.decks)):
            return False
        if not self.timeline.get_view_after(trick.number).certain_winner:
            return False
        return not self.timeline.get_view_after(trick.number - 1).certain_winner
