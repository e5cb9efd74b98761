"""Generation of Duel's endgame puzzles.

Any change here, including the order of random draws, changes every puzzle.

Few games reach a valid puzzle, so searching played games would be slow. Instead, the generator
samples an endgame, picks a score at which exactly one rank reaches the goal, and then constructs
earlier tricks that produce that score.
"""

from enum import StrEnum
from itertools import batched
from typing import NamedTuple

from peace_tui.engine.cards import PACK, Card
from peace_tui.engine.deal import Deal
from peace_tui.engine.dealers.simple import choose_steady_card
from peace_tui.engine.dealers.solver import solve_margins
from peace_tui.engine.games.duel import HAND_SIZE
from peace_tui.engine.record import Record
from peace_tui.engine.rng import SplitMix64
from peace_tui.engine.rules import Level, Mode, Rules
from peace_tui.engine.sides import Pair, Side
from peace_tui.engine.views import View, build_position

MAX_PUZZLE_NUMBER = 9999
# A puzzle has no face-down cards, so `master` knows every card and defends optimally.
PUZZLE_RULES = Rules(mode=Mode.DUEL, level=Level.MASTER)

# Small endgames are often similar, so the seeds of the first puzzles were selected for variety.
_CURATED_SEEDS = (
    10003, 10019, 10000, 10006, 10124, 10040, 10015, 10001, 10171, 10005,
    10036, 10002, 10025, 10074, 10014, 10031, 10004, 10000, 10002, 10011,
    10005, 10016, 10045, 10008, 10003, 10034, 10984, 10114, 10006, 10015,
    10116, 10019, 10039, 10038, 10054, 10558, 10009, 10036, 10074, 10044,
)  # fmt: skip
# These puzzle numbers use an offset seed, because their own would duplicate an earlier endgame.
_RESEEDED_NUMBERS = {
    610, 1462, 3112, 3511, 4344, 4510, 5336, 6172, 6443, 6536, 6546, 7022, 7087,
    7311, 7640, 7884, 7962, 8064, 8087, 8209, 9264, 9597, 9830, 9902, 9939, 9998,
}  # fmt: skip
# The fewest ranks that the player must have to choose from.
_MIN_DISTINCT_RANKS = 3
# The lowest card solves eleven of puzzles 1 to 15, so they are interleaved with later puzzles.
_INITIAL_PUZZLE_ORDER = (
    1, 4, 5, 2, 16, 3, 9, 18, 6, 7, 20, 11, 8, 24, 10, 22, 12, 13, 23, 14,
    26, 29, 15, 17, 37, 19, 31, 33, 21, 25, 34, 27, 39, 28, 30, 35, 32, 36, 40, 38,
)  # fmt: skip


class PuzzleGoal(StrEnum):
    """The minimum result that solves a puzzle."""

    WIN = "win"
    TIE = "tie"


class Puzzle(NamedTuple):
    """A Duel endgame in which exactly one rank in the player's hand reaches `goal`."""

    number: int
    goal: PuzzleGoal
    record: Record
    """A full deal, with the plays that lead to the endgame."""

    def is_solved_by(self, margin: int) -> bool:
        """Return whether the player's final `margin` reaches the goal."""
        return margin > 0 if self.goal is PuzzleGoal.WIN else margin >= 0


def get_puzzle_hand_size(number: int) -> int:
    """Return the player's hand size: 3 up to puzzle 15, 4 up to puzzle 40, and then 5."""
    if number <= 15:
        return 3
    return 4 if number <= 40 else HAND_SIZE


def get_puzzle_order() -> list[int]:
    """Return all puzzle numbers in the order offered: roughly small first, with varied answers."""
    return [*_INITIAL_PUZZLE_ORDER, *range(len(_INITIAL_PUZZLE_ORDER) + 1, MAX_PUZZLE_NUMBER + 1)]


def generate_puzzle(number: int) -> Puzzle:
    """Return puzzle `number`. Raises ValueError unless it is from 1 to `MAX_PUZZLE_NUMBER`."""
    if number not in range(1, MAX_PUZZLE_NUMBER + 1):
        raise ValueError(f"puzzle number must be from 1 to {MAX_PUZZLE_NUMBER:,}, not {number!r}")
    rng = SplitMix64(_get_seed(number))
    goal, record = _sample_puzzle(rng, get_puzzle_hand_size(number))
    return Puzzle(number, goal, record)


def _get_seed(number: int) -> int:
    if number <= len(_CURATED_SEEDS):
        return _CURATED_SEEDS[number - 1]
    # The offset exceeds every puzzle number and every curated seed.
    return number + 20_000 if number in _RESEEDED_NUMBERS else number


def _sample_puzzle(rng: SplitMix64, hand_size: int) -> tuple[PuzzleGoal, Record]:
    """Sample endgames until one is a valid puzzle, and return its goal and record."""
    while True:
        leader = Side.PLAYER if rng.next_bit() else Side.DEALER
        pack = list(PACK)
        rng.shuffle(pack)
        hands = Pair(pack[:hand_size], pack[hand_size : 2 * hand_size])
        won_cards = pack[2 * hand_size :]
        limbo_cards: list[Card] = []
        # Only a hand below HAND_SIZE can start in a war: an earlier war would lay cards face down.
        if hand_size < HAND_SIZE and won_cards[0].rank == won_cards[1].rank:
            limbo_cards = won_cards[:2]
            won_cards = won_cards[2:]
        endgame = _build_endgame_view(hands, leader, len(limbo_cards))
        goal_and_margin = _find_goal(endgame, len(won_cards), rng)
        if goal_and_margin:
            break
    goal, start_margin = goal_and_margin
    # The side that declares a war leads next, so the other side won the trick before the war.
    last_winner = leader.other if limbo_cards else leader
    tricks = _build_decided_tricks(won_cards, start_margin, last_winner, rng)
    if limbo_cards:
        tricks.append(Pair(*limbo_cards))
    return goal, _build_record(tricks, hands, endgame.led)


def _build_endgame_view(hands: Pair[list[Card]], leader: Side, limbo_count: int) -> View:
    """Return the player's view of the endgame, with both hands face up and a score of 0-0."""
    dealer_hand = hands.dealer.copy()
    led = dealer_hand.pop(0) if leader is Side.DEALER else None
    return View(
        seat=Side.PLAYER,
        rules=PUZZLE_RULES,
        total_card_count=len(PACK),
        score=Pair(0, 0),
        decks=Pair(0, 0),
        hands=Pair(PUZZLE_RULES.sort_cards(hands.player), PUZZLE_RULES.sort_cards(dealer_hand)),
        limbo=limbo_count,
        turn=Side.PLAYER,
        led=led,
    )


def _find_goal(endgame: View, won_count: int, rng: SplitMix64) -> tuple[PuzzleGoal, int] | None:
    """Return a goal, and the player's starting margin at which exactly one rank reaches it.

    Returns None if `endgame` is unsuitable, for example because `steady` finds the best rank.
    """
    gains_by_card = solve_margins(build_position(endgame))
    gains_by_rank = {card.rank: gain for card, gain in gains_by_card.items()}
    if len(gains_by_rank) < _MIN_DISTINCT_RANKS:
        return None
    best_gain, second_gain, *_ = sorted(gains_by_rank.values(), reverse=True)
    if (
        best_gain == second_gain
        or gains_by_rank[choose_steady_card(endgame, rng).rank] == best_gain
    ):
        return None
    # Each trick moves two cards, so for a given `won_count` reachable margins are 4 apart.
    for goal, final_margin in ((PuzzleGoal.WIN, 2), (PuzzleGoal.WIN, 4), (PuzzleGoal.TIE, 0)):
        start_margin = final_margin - best_gain
        if (start_margin - won_count) % 4 == 0 and final_margin <= best_gain - second_gain:
            return goal, start_margin
    return None


def _build_decided_tricks(
    cards: list[Card], start_margin: int, last_winner: Side, rng: SplitMix64
) -> list[Pair[Card]]:
    """Arrange `cards` into tricks without ties that leave the player ahead by `start_margin`."""
    # The player's pile has (len(cards) + start_margin) / 2 cards, and each trick supplies two.
    player_win_count = (len(cards) + start_margin) // 4
    dealer_win_count = len(cards) // 2 - player_win_count
    winners = [Side.PLAYER] * player_win_count + [Side.DEALER] * dealer_win_count
    winners.remove(last_winner)
    rng.shuffle(winners)
    winners.append(last_winner)
    while any(pair[0].rank == pair[1].rank for pair in batched(cards, 2, strict=True)):
        rng.shuffle(cards)
    tricks = []
    for winner, trick_cards in zip(winners, batched(cards, 2, strict=True), strict=True):
        tricks.append(Pair(max(trick_cards), min(trick_cards)).order_from(winner))
    return tricks


def _build_record(tricks: list[Pair[Card]], hands: Pair[list[Card]], led: Card | None) -> Record:
    """Return a record that plays `tricks` and then `led`, and leaves the rest of `hands`.

    Each side is dealt its cards in the order that it plays them, so it always holds the next one.
    """
    player_cards = [trick.player for trick in tricks] + hands.player
    dealer_cards = [trick.dealer for trick in tricks] + hands.dealer
    deal = Deal(PUZZLE_RULES, Pair(tuple(player_cards), tuple(dealer_cards)))
    plays: list[Card] = []
    leader = Side.DEALER
    for trick in tricks:
        lead_card, answer_card = trick.order_from(leader)
        plays += [lead_card, answer_card]
        if answer_card.rank >= lead_card.rank:
            leader = leader.other
    if led:
        plays.append(led)
    return Record(deal, tuple(plays), len(tricks))
