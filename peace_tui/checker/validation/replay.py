"""Replays a round's tricks on the engine, tracking how many cards are where."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from peace_tui.checker.transcript import ParsedTrick, group_card_counts
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.engine import Card, End, Pair, Pickup, Rules, Short, Side, Suit, Ties, Trick
from peace_tui.engine.cards import PACK
from peace_tui.engine.games import create_initial_position

FULL_DECK_HAND_SIZES = Pair(len(PACK) // 2, len(PACK) // 2)
TWO_DECK_HAND_SIZES = Pair(len(PACK), len(PACK))
MAX_HIDDEN_TIE_COUNT = 6
"""Consecutive ties that a file may omit. A seventh occurs once in 400 million tricks."""

_MAX_CACHED_TRICK_COUNT = 20_000
_LOW_CARD = Card(2, Suit.CLUBS)
_HIGH_CARD = Card(3, Suit.CLUBS)
_TOP_CARDS_BY_WINNER = {
    Side.PLAYER: Pair(_HIGH_CARD, _LOW_CARD),
    Side.DEALER: Pair(_LOW_CARD, _HIGH_CARD),
    None: Pair(_LOW_CARD, _LOW_CARD),
}
_ZERO_PAIR = Pair(0, 0)

type WinnerSequence = list[Side | None]
"""The winner of each trick, or None for a tie."""


class TrickState(NamedTuple):
    """The state after a parsed trick, including any tricks of its war that the file omits."""

    previous_deck_sizes: Pair[int]
    deck_sizes: Pair[int]
    winner: Side | None = None
    limbo: int = 0
    pot: int = 0
    drawn_counts: Pair[int] = _ZERO_PAIR
    """The cards that left each deck since the previous state, face up or down."""
    cards_won: Pair[int] = _ZERO_PAIR
    tricks_won: Pair[int] = _ZERO_PAIR
    tie_count: int = 0
    end: End | None = None
    is_uncertain: bool = False
    """Whether the file leaves the deck sizes open, so that a later mismatch proves nothing."""
    has_hidden_war: bool = False
    """Whether it includes a war whose deciding cards are not shown."""

    @classmethod
    def from_hand_sizes(cls, hand_sizes: Pair[int]) -> TrickState:
        return cls(hand_sizes, hand_sizes)

    @property
    def trick_count(self) -> int:
        return sum(self.tricks_won) + self.tie_count


class TrickSimulator:
    """Plays tricks with placeholder cards, since only the winner affects the deck sizes."""

    def __init__(self, rules: Rules) -> None:
        # With shuffled pickups, the engine does not mistake the placeholders for a loop.
        self._rules = replace(rules, pickup=Pickup.SHUFFLED)
        if rules.ties is Ties.SUIT:
            self._rules = replace(self._rules, ties=Ties.VOID)
        self._play_cached = lru_cache(_MAX_CACHED_TRICK_COUNT)(self._play_uncached)

    def _play_uncached(self, deck_sizes: Pair[int], limbo: int, winner: Side | None) -> TrickState:
        top_cards = _TOP_CARDS_BY_WINNER[winner]
        player_hand = (top_cards.player,) + (_LOW_CARD,) * (deck_sizes.player - 1)
        dealer_hand = (top_cards.dealer,) + (_LOW_CARD,) * (deck_sizes.dealer - 1)
        position = create_initial_position(self._rules, Pair(player_hand, dealer_hand))
        position.limbo_cards.player.extend([_LOW_CARD] * limbo)
        trick = position.play()
        assert isinstance(trick, Trick)
        drawn_counts = Pair(1 + len(trick.face_down.player), 1 + len(trick.face_down.dealer))
        return TrickState(
            deck_sizes, trick.decks, winner, trick.limbo, trick.pot, drawn_counts, end=position.end
        )

    def play_trick(self, state: TrickState, winner: Side | None) -> TrickState:
        result = self._play_cached(state.deck_sizes, state.limbo, winner)
        cards_won = state.cards_won
        tricks_won = state.tricks_won
        if winner is Side.PLAYER:
            cards_won = Pair(cards_won.player + result.pot, cards_won.dealer)
            tricks_won = Pair(tricks_won.player + 1, tricks_won.dealer)
        elif winner is Side.DEALER:
            cards_won = Pair(cards_won.player, cards_won.dealer + result.pot)
            tricks_won = Pair(tricks_won.player, tricks_won.dealer + 1)
        tie_count = state.tie_count + (winner is None)
        # Positional arguments, because this runs for every trick and `_replace` is slower.
        return TrickState(
            state.deck_sizes,
            result.deck_sizes,
            winner,
            result.limbo,
            result.pot,
            result.drawn_counts,
            cards_won,
            tricks_won,
            tie_count,
            result.end,
            state.is_uncertain,
        )

    def play_tricks(self, initial_state: TrickState, winners: WinnerSequence) -> TrickState | None:
        """Return one state for all of `winners`, or None if the game ends before the last."""
        state = initial_state
        player_drawn_count = 0
        dealer_drawn_count = 0
        for winner in winners:
            if state.end:
                return None
            state = self.play_trick(state, winner)
            player_drawn_count += state.drawn_counts.player
            dealer_drawn_count += state.drawn_counts.dealer
        return state._replace(
            previous_deck_sizes=initial_state.deck_sizes,
            drawn_counts=Pair(player_drawn_count, dealer_drawn_count),
        )


@cache
def get_simulator(rules: Rules) -> TrickSimulator:
    return TrickSimulator(rules)


@cache
def get_last_card_simulator(rules: Rules) -> TrickSimulator:
    """Return the simulator for `rules` with `--short last-card`, the most common alternative."""
    return get_simulator(replace(rules, short=Short.LAST_CARD))


def replay_tricks(
    tricks: list[ParsedTrick],
    winners: WinnerSequence,
    candidate: RuleCandidate,
    hand_sizes: Pair[int],
) -> list[TrickState]:
    """Return the state after each trick, stopping early if the game ends."""
    simulator = get_simulator(candidate.rules)
    has_wars = candidate.has_wars
    state = TrickState.from_hand_sizes(hand_sizes)
    states = []
    for trick, winner in zip(tricks, winners, strict=True):
        if state.end:
            break
        if winner or not has_wars:
            state = simulator.play_trick(state, winner)
            if state.is_uncertain and _has_deck_sizes(trick, state.deck_sizes):
                state = state._replace(is_uncertain=False)
        elif trick.winner:
            state = _replay_hidden_war(state, trick, trick.winner.side, candidate)
        elif trick is not tricks[-1] and _is_short_rule_open(state, candidate):
            # The game continues, so the short side must have kept a card.
            state = get_last_card_simulator(candidate.rules).play_trick(state, None)
            state = state._replace(is_uncertain=True)
        else:
            state = simulator.play_trick(state, None)
        states.append(state)
    return states


def _is_short_rule_open(state: TrickState, candidate: RuleCandidate) -> bool:
    """Return whether the result of a war after `state` depends on an unassigned `--short`."""
    is_short = 1 < min(state.deck_sizes) <= candidate.rules.down + 1
    return is_short and not candidate.is_assigned("short")


def _replay_hidden_war(
    previous_state: TrickState, trick: ParsedTrick, winner: Side | None, candidate: RuleCandidate
) -> TrickState:
    """Replay a war whose `winner` is reported, inferring its number of ties from the counts."""
    is_short = _is_short_rule_open(previous_state, candidate)
    rules = candidate.rules
    simulator = get_last_card_simulator(rules) if is_short else get_simulator(rules)
    shortest_war = None
    for tie_count in range(1, MAX_HIDDEN_TIE_COUNT + 1):
        state = simulator.play_tricks(previous_state, [*[None] * tie_count, winner])
        if not state:
            break
        if _has_deck_sizes(trick, state.deck_sizes):
            return state._replace(is_uncertain=False, has_hidden_war=True)
        shortest_war = shortest_war or state
        if not trick.has_card_counts:
            break
    if not shortest_war:
        return get_simulator(rules).play_trick(previous_state, None)._replace(is_uncertain=True)
    is_uncertain = is_short or not trick.has_card_counts
    return shortest_war._replace(is_uncertain=is_uncertain, has_hidden_war=True)


def _has_deck_sizes(trick: ParsedTrick, deck_sizes: Pair[int]) -> bool:
    """Return whether the counts of `trick` include both of `deck_sizes`."""
    reported = group_card_counts(trick.counts)
    return deck_sizes.player in reported.player and deck_sizes.dealer in reported.dealer
