"""The data model of a parsed transcript. Every reported value keeps its 1-based line number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from peace_tui.engine.cards import Card
from peace_tui.engine.sides import Pair, Side

FIRST_TRICK_NUMBERS = (0, 1)
"""The values at which a round's numbering may start."""


class Topic(StrEnum):
    """A kind of information that a format can cover. The values appear in reports."""

    CARDS = "the cards"
    WINNERS = "who won each trick"
    COUNTS = "the counts"
    WINS = "the tricks won"
    LIMBO = "the cards in limbo"
    NUMBERS = "the trick numbers"
    CHAMPION = "who won the game"
    DRAW = "whether the game was tied"


class Count(NamedTuple):
    """A reported number of cards or tricks. `side` is None for limbo."""

    topic: Topic
    """`COUNTS` for a side's cards, `WINS` for its tricks, or `LIMBO`."""
    side: Side | None
    pattern_text: str
    value: int
    line: int


def group_card_counts(counts: Iterable[Count]) -> Pair[list[int]]:
    """Return the sizes that `counts` report for each side's deck or win pile, in order."""
    sizes: Pair[list[int]] = Pair([], [])
    for count in counts:
        if count.topic is Topic.COUNTS and count.side:
            sizes.of(count.side).append(count.value)
    return sizes


class ReportedNumber(NamedTuple):
    value: int
    line: int


class ReportedWinner(NamedTuple):
    """The reported winner of a trick or a game. `side` is None for a tied game."""

    side: Side | None
    line: int


@dataclass(slots=True)
class ParsedTrick:
    """One trick, or one row of counts if the format has no cards."""

    line: int
    cards: Pair[Card] | None = None
    """None unless both sides' cards are shown. A rank without a suit is stored as a club."""
    card_lines: Pair[int] | None = None
    number: ReportedNumber | None = None
    winner: ReportedWinner | None = None
    tie_line: int | None = None
    counts: tuple[Count, ...] = ()
    """The counts between this trick's cards and the next trick's."""
    unmatched_line: int | None = None
    """An unmatched line that names a side before the result, and so may be the result."""

    @property
    def has_equal_ranks(self) -> bool:
        return self.cards is not None and self.cards.player.rank == self.cards.dealer.rank

    @property
    def has_card_counts(self) -> bool:
        """Whether it reports the size of a side's deck or win pile."""
        return any(count.topic is Topic.COUNTS for count in self.counts)

    def iter_plays(self) -> Iterator[tuple[Side, Card, int]]:
        """Yield each side with its card and that card's line, unless a card is missing."""
        if self.cards and self.card_lines:
            yield Side.PLAYER, self.cards.player, self.card_lines.player
            yield Side.DEALER, self.cards.dealer, self.card_lines.dealer


@dataclass(slots=True)
class ParsedRound:
    """One game. It has at least one trick."""

    tricks: list[ParsedTrick] = field(default_factory=list)
    has_start: bool = False
    """Whether its first trick is the first played. A terminal's scrollback can drop lines."""
    is_truncated: bool = False
    """Whether the round may continue beyond the part that was parsed."""
    initial_counts: list[Count] = field(default_factory=list)
    champion: ReportedWinner | None = None
    """From `{champion}` or `{draw}`."""
    opponent_of_loser: ReportedWinner | None = None
    """The winner that `{loser}` implies."""
    is_loser_out_of_cards: bool = False
    """Whether the `{loser}` line says that its side ran out of cards."""
    end_line: int | None = None
    """The first line that reports the game's result."""
    last_line: int = 0
    """The last line that matched a pattern with fields."""
    loop_period: ReportedNumber | None = None
    """The length of an endless game's loop, as `peace text` reports it."""
    mentions_limit: bool = False
    mentions_quitting: bool = False
    mentions_shuffling: bool = False

    @property
    def first_trick_number(self) -> int | None:
        """The number that the numbering implies for the first trick, or None if there is none."""
        for index, trick in enumerate(self.tricks):
            if trick.number:
                return trick.number.value - index
        return None


class StackTrace(NamedTuple):
    line: int
    text: str
    has_external_cause: bool
    """Whether the input ended or the program was interrupted, which is not the program's fault."""


class Header(NamedTuple):
    """What the lines above the first trick state about the game."""

    game_name: str | None = None
    is_builtin: bool = False
    """Whether it has the greeting of `peace text`, which plays deals of any size."""
    is_ace_low: bool = False
    hand_size: int | None = None
    tie_rule: str | None = None


@dataclass
class FormatCoverage:
    """Which topics the format covers, and which lines of the file it does not."""

    topics: frozenset[Topic]
    required_topics: frozenset[Topic]
    """The topics of patterns that are not optional."""
    unmatched_patterns: dict[Topic, str] = field(default_factory=dict)
    """Each required numeric topic that never appears, with its first pattern, quoted."""
    first_unmatched_line: int | None = None
    """The first unmatched line among the tricks that has a card or a side's name."""
    first_unmatched_count_line: int | None = None
    """The first unmatched line that has a side's name and a number."""
    first_partly_matched_line: int | None = None
    """The first line that matches a pattern, and has a number outside the match."""
    first_ambiguous_line: int | None = None
    """The first matched line that contradicts another, or belongs to no trick."""
    first_false_ending_line: int | None = None
    """The first line that reports the result of a game that then continues."""


@dataclass
class Transcript:
    coverage: FormatCoverage
    rounds: list[ParsedRound] = field(default_factory=list)
    """Empty only if the program crashed before its first trick."""
    names: Pair[str] = Pair("", "")  # noqa: RUF009 - a tuple is immutable
    """Each side's first name in the format, or empty strings."""
    header: Header = Header()  # noqa: RUF009 - a tuple is immutable
    has_suits: bool = True
    has_ace_as_one: bool = False
    crash: StackTrace | None = None
    truncation_reason: str | None = None
    """Why the end of the file was not parsed, or None if it was."""

    @property
    def has_cards(self) -> bool:
        return Topic.CARDS in self.coverage.topics

    @property
    def trick_count(self) -> int:
        return sum(len(parsed_round.tricks) for parsed_round in self.rounds)

    def iter_tricks(self) -> Iterator[ParsedTrick]:
        for parsed_round in self.rounds:
            yield from parsed_round.tricks

    def format_card(self, card: Card) -> str:
        return str(card) if self.has_suits else card.face

    def format_side(self, side: Side) -> str:
        """Return the name of `side` for use in a sentence, such as "Ana" or "the dealer"."""
        name = self.names.of(side) or side
        return f"the {name.lower()}" if name.lower() in Side else name
