"""A student's program with injectable bugs. It uses no code of the engine or the checker."""

import random
from collections import deque
from typing import NamedTuple

FACES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
NAMES = ("Ana", "Ben")
OUTPUT_FORMAT = """sides: Ana / Ben
Ana plays {card1}, Ben plays {card2}
{winner} takes the pot
Tie!{tie}
? Ana has {count1}, Ben has {count2}
{champion} wins the game
The game is drawn{draw}
"""
COMMON_BUGS = ("one wrong winner", "ace low", "lower card wins", "wrong champion", "duplicate card")
BUGS_BY_MODE = {
    "peace": (*COMMON_BUGS, "card lost", "last trick skipped"),
    "war": (*COMMON_BUGS, "card lost", "limbo lost", "early end"),
}
FIRST_BUGGY_TRICK = 11
MAX_TRICK_COUNT = 600


class Card(NamedTuple):
    rank_index: int
    suit_index: int

    def __str__(self):
        return FACES[self.rank_index] + "CDHS"[self.suit_index]


class FakeProgram:
    """Plays one game. Its `output` is correct unless `is_bug_injected`."""

    def __init__(self, mode, seed, bug=None, down=3, reshuffles=False, prints_counts=True):
        self.is_bug_injected = False
        self.trick_count = 0
        self._rng = random.Random(seed)
        self._bug = bug
        self._prints_counts = prints_counts
        self._lines = ["Welcome"]
        cards = [Card(rank, suit) for rank in range(len(FACES)) for suit in range(4)]
        self._rng.shuffle(cards)
        if self._should_inject("duplicate card"):
            cards[6] = cards[3]
        self._decks = (deque(cards[::2]), deque(cards[1::2]))
        self._win_piles = ([], [])
        if mode == "peace":
            self._play_peace()
        else:
            self._play_war(down, reshuffles)
        self.output = "\n".join(self._lines) + "\n"

    def _should_inject(self, bug):
        self.is_bug_injected |= bug == self._bug
        return bug == self._bug

    def _should_inject_once(self, bug):
        is_due = self.trick_count >= FIRST_BUGGY_TRICK and not self.is_bug_injected
        return is_due and self._should_inject(bug)

    def _play_peace(self):
        for _ in range(25 if self._should_inject("last trick skipped") else 26):
            cards, winner = self._play_trick(do_suits_break_ties=True)
            self._win_piles[winner].extend(self._collect_pot(cards))
            self._print_counts([len(pile) for pile in self._win_piles])
        self._print_champion([len(pile) for pile in self._win_piles])

    def _play_war(self, down, reshuffles):
        limbo = []
        while all(self._count_cards()) and self.trick_count < MAX_TRICK_COUNT:
            cards, winner = self._play_trick(do_suits_break_ties=False)
            score = self._count_cards()
            if winner is None:
                limbo += cards
                for side in (0, 1):
                    limbo += [self._draw(side) for _ in range(min(down, score[side]))]
            else:
                if limbo and self._should_inject("limbo lost"):
                    limbo = []
                destinations = self._win_piles if reshuffles else self._decks
                destinations[winner].extend(self._collect_pot(cards + limbo))
                limbo = []
                score = self._count_cards()
            self._print_counts(self._count_cards())
            if winner is not None and min(score) > 9 and self._should_inject_once("early end"):
                break
        if self.trick_count < MAX_TRICK_COUNT:
            self._print_champion(score)

    def _count_cards(self):
        return [len(self._decks[side]) + len(self._win_piles[side]) for side in (0, 1)]

    def _draw(self, side):
        if not self._decks[side]:
            self._rng.shuffle(self._win_piles[side])
            self._decks[side].extend(self._win_piles[side])
            self._win_piles[side].clear()
        return self._decks[side].popleft()

    def _play_trick(self, do_suits_break_ties):
        """Return the two cards, and the winner's index or None."""
        self.trick_count += 1
        cards = [self._draw(0), self._draw(1)]
        self._lines.append(f"Ana plays {cards[0]}, Ben plays {cards[1]}")
        if cards[0].rank_index == cards[1].rank_index and not do_suits_break_ties:
            self._lines.append("Tie!")
            return cards, None
        winner = int(cards[1] > cards[0])
        has_one_ace = [FACES[card.rank_index] for card in cards].count("A") == 1
        if (
            (has_one_ace and self._should_inject("ace low"))
            or self._should_inject("lower card wins")
            or self._should_inject_once("one wrong winner")
        ):
            winner = 1 - winner
        self._lines.append(f"{NAMES[winner]} takes the pot")
        return cards, winner

    def _collect_pot(self, cards):
        self._rng.shuffle(cards)
        return cards[1:] if self._should_inject_once("card lost") else cards

    def _print_counts(self, counts):
        if self._prints_counts:
            self._lines.append("Ana has {}, Ben has {}".format(*counts))

    def _print_champion(self, score):
        if score[0] == score[1]:
            self._lines.append("The game is drawn")
            return
        champion = int(score[1] > score[0])
        if self._should_inject("wrong champion"):
            champion = 1 - champion
        self._lines.append(f"{NAMES[champion]} wins the game")
