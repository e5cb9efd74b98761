"""War: won cards return to the winner's deck, and equal ranks start a war.

`BaseWar._start_war` applies the house rules `down` and `short`, `order_pot` applies `pickup`, and
`get_trick_winner` applies `ace`. simulation/kernel/ is a compiled implementation of the same rules.
"""

from collections import deque
from copy import copy
from itertools import chain, zip_longest
from typing import ClassVar, Self

from peace_tui.engine.cards import ACE, Card
from peace_tui.engine.events import NO_CARDS, End, Reason, Trick
from peace_tui.engine.games.position import (
    GameFeatures,
    GameTally,
    Hands,
    Position,
    concatenate_hands,
    draw_cards,
    get_winner_by_rank,
)
from peace_tui.engine.games.war_odds import CardTracker, get_weights
from peace_tui.engine.rng import create_rngs
from peace_tui.engine.rules import Pickup, Rules, Short
from peace_tui.engine.sides import Pair, Side, get_side_with_more

TRICK_LIMIT = 1_000_000
# The trick number at which `CycleDetector` first replaces its checkpoint.
FIRST_CHECKPOINT_TRICK = 16

get_trick_winner = get_winner_by_rank


class CycleDetector:
    """Detects an endless game in constant memory, using Brent's algorithm.

    The decks are compared with a checkpoint that is replaced at doubling intervals. The schedule
    determines the trick at which an endless game stops, so changing it changes a seed's result.
    """

    def __init__(self, decks: Pair[deque[Card]]) -> None:
        self._checkpoint_ranks = _get_deck_ranks(decks)
        self._checkpoint_trick_number = 0
        self._next_checkpoint_trick_number = FIRST_CHECKPOINT_TRICK

    def detect_cycle(self, trick_number: int, decks: Pair[deque[Card]]) -> int | None:
        """Return the cycle's length if `decks` match the checkpoint, otherwise None.

        Call once after each decided trick, because this also advances the checkpoint.
        """
        if (
            len(decks.player) == len(self._checkpoint_ranks.player)
            and _get_deck_ranks(decks) == self._checkpoint_ranks
        ):
            return trick_number - self._checkpoint_trick_number
        if trick_number >= self._next_checkpoint_trick_number:
            self._checkpoint_ranks = _get_deck_ranks(decks)
            self._checkpoint_trick_number = trick_number
            self._next_checkpoint_trick_number *= 2
        return None


def _get_deck_ranks(decks: Pair[deque[Card]]) -> Pair[list[int]]:
    return Pair([card.rank for card in decks.player], [card.rank for card in decks.dealer])


class BaseWar(Position):
    """War's card movements and end conditions, without events or odds."""

    def __init__(self, rules: Rules, hands: Hands, seed: int | None = None) -> None:
        super().__init__(rules, hands, seed)
        self.face_down = NO_CARDS
        """The cards in limbo that are face down."""
        self.war_count = 0
        """The number of tied tricks."""
        self.face_down_counts = Pair(0, 0)
        """The number of cards that each side has laid face down since the deal."""
        # The details of the last trick, from which `War` creates its event.
        self._last_cards: tuple[Card, Card]
        self._last_pot_size = 0
        self._last_face_down = NO_CARDS
        self._last_turned_up = NO_CARDS
        _, self.pickup_rng = create_rngs(seed or 0)
        # With shuffled pickups, a repeated position does not imply a cycle.
        self.cycle_detector = None if rules.pickup is Pickup.SHUFFLED else CycleDetector(self.decks)

    def copy(self) -> Self:
        clone = super().copy()
        clone.pickup_rng = copy(self.pickup_rng)
        clone.cycle_detector = copy(self.cycle_detector)
        return clone

    def play_trick(self) -> Side | None:
        """Play one trick, and return its winner, or None for a tie. Sets `end` after the last.

        This is the inner loop of `Game.finish` and of the simulator, so a decided trick creates no
        `Pair`, which is slow to construct.
        """
        self.tricks += 1
        player_deck, dealer_deck = self.decks
        player_limbo, dealer_limbo = self.limbo_cards
        player_card = player_deck.popleft()
        dealer_card = dealer_deck.popleft()
        player_limbo.append(player_card)
        dealer_limbo.append(dealer_card)
        self._last_cards = player_card, dealer_card

        winner = get_trick_winner(self.rules, self._last_cards)
        if winner is None:
            self._start_war()
            return None

        pot = order_pot(self.rules, self.limbo_cards, winner)
        if self.rules.pickup is Pickup.SHUFFLED:
            self.pickup_rng.shuffle(pot)
        winner_deck = player_deck if winner is Side.PLAYER else dealer_deck
        winner_deck.extend(pot)
        player_limbo.clear()
        dealer_limbo.clear()
        self._last_pot_size = len(pot)
        self._last_turned_up = self.face_down
        self.face_down = NO_CARDS

        period = None
        if self.cycle_detector:
            period = self.cycle_detector.detect_cycle(self.tricks, self.decks)
        if not player_deck or not dealer_deck:
            self.end = End(winner, Reason.OUT_OF_CARDS, self.tricks)
        elif period:
            self.end = End(None, Reason.LOOP, self.tricks, period)
        elif self.tricks >= TRICK_LIMIT:
            self.end = End(None, Reason.LIMIT, self.tricks)
        return winner

    def _start_war(self) -> None:
        """Lay cards face down after a tie, and set `end` if the game is over."""
        self._last_pot_size = self.limbo
        initial_deck_sizes = self.deck_sizes
        player_cards = self._draw_face_down_cards(self.decks.player)
        dealer_cards = self._draw_face_down_cards(self.decks.dealer)
        self.limbo_cards.player.extend(player_cards)
        self.limbo_cards.dealer.extend(dealer_cards)
        self._last_face_down = Pair(player_cards, dealer_cards)
        self.face_down = concatenate_hands(self.face_down, self._last_face_down)
        self.war_count += 1
        self.face_down_counts = Pair(
            self.face_down_counts.player + len(player_cards),
            self.face_down_counts.dealer + len(dealer_cards),
        )

        if not all(self.decks):
            is_draw = self.rules.short is Short.DRAW
            winner = None if is_draw else get_side_with_more(initial_deck_sizes)
            self.end = End(winner, Reason.OUT_IN_WAR, self.tricks, face_down=self.face_down)
        elif self.tricks >= TRICK_LIMIT:
            self.end = End(None, Reason.LIMIT, self.tricks, face_down=self.face_down)

    def _draw_face_down_cards(self, deck: deque[Card]) -> tuple[Card, ...]:
        max_count = self.rules.down
        if self.rules.short is Short.LAST_CARD:
            max_count = min(max_count, len(deck) - 1)
        return draw_cards(max_count, deck)


def order_pot(rules: Rules, pot_cards: Pair[list[Card]], winner: Side) -> list[Card]:
    """Return the pot in the order that it is added to the winner's deck, before any shuffle."""
    player_cards, dealer_cards = pot_cards
    if winner is Side.PLAYER:
        winner_cards, loser_cards = player_cards, dealer_cards
    else:
        winner_cards, loser_cards = dealer_cards, player_cards
    match rules.pickup:
        case Pickup.SHUFFLED | Pickup.PLAYER_FIRST:
            return player_cards + dealer_cards
        case Pickup.WINNER_FIRST:
            return winner_cards + loser_cards
        case Pickup.LOSER_FIRST:
            return loser_cards + winner_cards
        case Pickup.LAST_FIRST:
            pairs = zip_longest(reversed(winner_cards), reversed(loser_cards))
            return [card for card in chain(*pairs) if card]
        case Pickup.HIGHEST_FIRST:
            return sorted(winner_cards + loser_cards, key=rules.get_sort_key, reverse=True)


def simulate_game(rules: Rules, hands: Hands, seed: int | None) -> GameTally:
    """Play a game to its end without creating events."""
    position = BaseWar(rules, hands, seed)
    while not position.end:
        position.play_trick()
    return GameTally(
        position.end, position.deck_sizes, position.war_count, position.face_down_counts.player
    )


class War(BaseWar):
    """A War position that also creates an event for each trick and estimates the odds."""

    FEATURES: ClassVar[GameFeatures] = GameFeatures(
        title="War",
        summary="The higher rank takes both cards. Equal ranks mean war.",
        explanation="The higher rank puts both cards under its deck, to be played again. Equal "
        "ranks mean war: those cards and three more from each side wait in limbo, and the next "
        "trick plays for them all. Whoever runs out of cards loses.",
        rule_names=("riffles", "down", "pickup", "short", "ace"),
        get_trick_winner=get_trick_winner,
        has_win_piles=False,
        has_wars=True,
        has_choices=False,
        has_kernel=True,
        simulate=simulate_game,
    )

    def __init__(self, rules: Rules, hands: Hands, seed: int | None = None) -> None:
        super().__init__(rules, hands, seed)
        self._dealt_hands = hands
        self.card_tracker = CardTracker(rules, get_weights(rules, hands, seed))
        self.score = self.deck_sizes
        self.odds = self.card_tracker.estimate_odds(self.score, NO_CARDS)

    def copy(self) -> Self:
        clone = super().copy()
        clone.card_tracker = self.card_tracker.copy()
        return clone

    def play(self, card: Card | None = None) -> Trick:
        # `play_trick` empties limbo, so copy it first.
        player_cards = self.limbo_cards.player.copy()
        dealer_cards = self.limbo_cards.dealer.copy()
        winner = self.play_trick()
        player_card, dealer_card = self._last_cards
        if winner:
            revealed_cards = [*player_cards, player_card], [*dealer_cards, dealer_card]
        else:
            revealed_cards = [player_card], [dealer_card]
        self.card_tracker.record_cards(revealed_cards, winner)
        return self._complete_trick(winner, self.card_tracker.aces)

    def play_to_end(self) -> Trick:
        # `card_tracker` is not updated, because the final odds depend only on the result.
        winner = self.play_trick()
        while not self.end:
            winner = self.play_trick()
        aces = Pair(self._find_seen_aces(Side.PLAYER), self._find_seen_aces(Side.DEALER))
        return self._complete_trick(winner, aces)

    def _complete_trick(self, winner: Side | None, aces: Hands) -> Trick:
        """Update `score` and `odds`, and return the event for the last trick."""
        self.score = self.deck_sizes
        self.odds = self.card_tracker.estimate_odds(self.score, self.face_down, self.end)
        return Trick(
            self.tricks,
            Pair(*self._last_cards),
            winner,
            self.score,
            self.limbo,
            pot=self._last_pot_size,
            decks=self.score,
            face_down=NO_CARDS if winner else self._last_face_down,
            turned_up=self._last_turned_up if winner else NO_CARDS,
            aces=aces,
            odds=self.odds,
        )

    def _find_seen_aces(self, side: Side) -> tuple[Card, ...]:
        """Return the aces that `side` has in its deck or face down, and that have been seen."""
        laid_count = self.tricks + self.face_down_counts.of(side)
        # Collecting a pot reveals all of it, and a side lays its dealt hand before any won card.
        collected_count = laid_count - len(self.limbo_cards.of(side))
        unseen_cards = self._dealt_hands.of(side)[collected_count:]
        held_cards = chain(self.decks.of(side), self.face_down.of(side))
        aces = [card for card in held_cards if card.rank == ACE and card not in unseen_cards]
        return tuple(sorted(aces))
