"""Groups parsed lines into tricks and rounds."""

from peace_tui.checker.parser.lines import MatchedLine, Play, UnmatchedLine
from peace_tui.checker.parser.output_format import OutputFormat
from peace_tui.checker.transcript import (
    FIRST_TRICK_NUMBERS,
    Count,
    FormatCoverage,
    ParsedRound,
    ParsedTrick,
    ReportedNumber,
    ReportedWinner,
    Topic,
    Transcript,
)
from peace_tui.engine.sides import Pair

MAX_COUNTS_PER_TRICK = 60


class TranscriptBuilder:
    """Builds a `Transcript` from parsed lines, which must be added in order."""

    def __init__(self, output_format: OutputFormat) -> None:
        patterns = output_format.first_pattern_by_topic
        required_topics = [topic for topic in patterns if not patterns[topic].is_optional]
        self.coverage = FormatCoverage(frozenset(patterns), frozenset(required_topics))
        self.has_trick = False
        """Whether any trick is complete."""
        self.trick_count = 0
        self._format = output_format
        self._has_cards = Topic.CARDS in patterns
        self._round = ParsedRound()
        self._transcript = Transcript(self.coverage, [self._round])
        self._pending_play: Play | None = None
        """The first card of the latest trick, until the second is added."""
        self._pending_number: ReportedNumber | None = None
        """The number of a trick that has not started."""
        self._is_heading_by_pattern: dict[str, bool] = {}
        """Whether a pattern with counts and `{number}` precedes the trick that it numbers."""
        self._last_winner_pattern = ""
        self._counts_after_end: list[Count] = []
        """The counts since the round's result, which may end it or start the next round."""
        self._seen_topics: set[Topic] = set()
        self._first_line_by_has_suit: dict[bool, int] = {}
        self._header_mentions_limit = False
        self._first_unmatched_rank_line: int | None = None
        self._pending_unmatched_name_line: int | None = None
        """A line that names a side. It is reported only if another trick of its round follows."""

    def add_matched_line(self, parsed_line: MatchedLine, line: int) -> None:
        if parsed_line.has_number_outside_match:
            self._mark_number_outside_match(line)
        number = None
        if parsed_line.trick_number is not None:
            number = ReportedNumber(parsed_line.trick_number, line)
            if self._is_number_of_next_trick(parsed_line):
                self._set_pending_number(number)
                number = None
        for count in parsed_line.leading_counts:
            self._add_count(Count(*count, line), is_before_card=True)
        for play in parsed_line.plays:
            self._add_play(play, line)
        for count in parsed_line.counts:
            self._add_count(Count(*count, line), is_before_card=False)
        if number:
            self._set_latest_trick_number(number)
        if parsed_line.winner or parsed_line.is_tie:
            self._add_trick_result(parsed_line, line)
        if parsed_line.champion or parsed_line.loser or parsed_line.is_draw:
            self._add_game_result(parsed_line, line)
        self._round.last_line = line

    def add_unmatched_line(self, features: UnmatchedLine, line: int) -> None:
        parsed_round = self._round
        coverage = self.coverage
        if features.has_name_and_number and not coverage.first_unmatched_count_line:
            coverage.first_unmatched_count_line = line
        if features.has_number_outside_match:
            self._mark_number_outside_match(line)
        parsed_round.mentions_limit |= features.mentions_limit
        if not parsed_round.tricks:
            self._header_mentions_limit = parsed_round.mentions_limit
            return
        if features.loop_period is not None:
            parsed_round.loop_period = ReportedNumber(features.loop_period, line)
        if parsed_round.end_line:
            return
        parsed_round.mentions_quitting |= features.mentions_quitting
        parsed_round.mentions_shuffling |= features.mentions_shuffling
        if features.has_card:
            self._mark_unmatched(line)
        if features.has_rank and not self._first_unmatched_rank_line:
            self._first_unmatched_rank_line = line
        if features.has_name:
            self._pending_unmatched_name_line = self._pending_unmatched_name_line or line
            trick = parsed_round.tricks[-1]
            if not (trick.winner or trick.tie_line or trick.unmatched_line):
                trick.unmatched_line = line

    def build(self) -> Transcript:
        """Return the transcript. Requires `has_trick`."""
        self._round.tricks[-1].counts += tuple(self._counts_after_end)
        transcript = self._transcript
        transcript.has_suits = False not in self._first_line_by_has_suit
        if len(self._first_line_by_has_suit) > 1:
            self._mark_ambiguous(max(self._first_line_by_has_suit.values()))
        if not transcript.has_suits and self._first_unmatched_rank_line:
            self._mark_unmatched(self._first_unmatched_rank_line)
        names = self._format.names
        if names.player:
            transcript.names = Pair(names.player[0], names.dealer[0])
        self._add_unmatched_patterns()
        return transcript

    def _add_unmatched_patterns(self) -> None:
        missing_topics = {Topic.COUNTS, Topic.WINS, Topic.LIMBO} - self._seen_topics
        if not any(trick.number for trick in self._transcript.iter_tricks()):
            missing_topics.add(Topic.NUMBERS)
        if not any(trick.tie_line for trick in self._transcript.iter_tricks()):
            missing_topics.discard(Topic.LIMBO)  # only a tied trick leaves cards in limbo
        for topic, pattern in self._format.first_pattern_by_topic.items():
            if topic in missing_topics and not pattern.is_optional:
                self.coverage.unmatched_patterns[topic] = pattern.quoted_text

    def _mark_ambiguous(self, line: int) -> None:
        self.coverage.first_ambiguous_line = min(line, self.coverage.first_ambiguous_line or line)

    def _mark_unmatched(self, line: int) -> None:
        self.coverage.first_unmatched_line = min(line, self.coverage.first_unmatched_line or line)

    def _mark_number_outside_match(self, line: int) -> None:
        self.coverage.first_partly_matched_line = self.coverage.first_partly_matched_line or line

    def _is_number_of_next_trick(self, parsed_line: MatchedLine) -> bool:
        if parsed_line.plays:
            return self._pending_play is None
        if parsed_line.winner or parsed_line.is_tie:
            return False
        if not parsed_line.counts:
            return True
        # A line of counts heads each trick if it also precedes the first trick.
        is_before_first_trick = not self.has_trick and self._has_cards
        return self._is_heading_by_pattern.setdefault(
            parsed_line.pattern_text, is_before_first_trick
        )

    def _set_pending_number(self, number: ReportedNumber) -> None:
        previous_number = self._pending_number
        if previous_number and previous_number.value != number.value and self._has_cards:
            self._mark_ambiguous(previous_number.line)
        self._pending_number = number
        self._pending_play = None

    def _set_latest_trick_number(self, number: ReportedNumber) -> None:
        if not self._round.tricks:
            return
        trick = self._round.tricks[-1]
        if trick.number is None:
            trick.number = number
        elif trick.number.value != number.value:
            self._mark_ambiguous(number.line)

    def _add_play(self, play: Play, line: int) -> None:
        self._first_line_by_has_suit.setdefault(play.has_suit, line)
        self._transcript.has_ace_as_one |= play.is_ace_as_one
        first_play = self._pending_play
        if first_play is None or first_play.side is play.side:
            self._start_trick(line)
            self._pending_play = play
            return
        if self._round.end_line:
            self._retract_false_ending()
        trick = self._round.tricks[-1]
        trick.cards = Pair(first_play.card, play.card).order_from(first_play.side)
        trick.card_lines = Pair(trick.line, line).order_from(first_play.side)
        self._pending_play = None
        self.has_trick = True

    def _start_trick(self, line: int) -> None:
        if self._round.end_line and self._is_numbering_continued():
            self._retract_false_ending()
        elif self._round.end_line:
            self._start_round()
        elif self._pending_unmatched_name_line:
            self._mark_unmatched(self._pending_unmatched_name_line)
        self._pending_unmatched_name_line = None
        # Only the header, and the lines after the last trick, can explain why a game ends.
        self._round.mentions_limit = self._header_mentions_limit
        self._round.mentions_quitting = False
        self._round.tricks.append(ParsedTrick(line, number=self._pending_number))
        self._pending_number = None
        self.trick_count += 1

    def _is_numbering_continued(self) -> bool:
        if not self._pending_number:
            return False
        next_number = self._pending_number.value
        last_number = self._round.tricks[-1].number
        if last_number and next_number == last_number.value + 1:
            return True
        return next_number > max(FIRST_TRICK_NUMBERS)

    def _start_round(self) -> None:
        # Each round is assumed to start with as many counts as the first round did.
        initial_count_total = len(self._transcript.rounds[0].initial_counts)
        split_index = max(0, len(self._counts_after_end) - initial_count_total)
        self._round.tricks[-1].counts += tuple(self._counts_after_end[:split_index])
        initial_counts = self._counts_after_end[split_index:]
        self._counts_after_end = []
        self._round = ParsedRound(has_start=True, initial_counts=initial_counts)
        self._transcript.rounds.append(self._round)

    def _retract_false_ending(self) -> None:
        """Reopen the round, because it continues after a line that reported its result."""
        parsed_round = self._round
        trick = parsed_round.tricks[-1]
        if self._is_draw_about_tied_trick():
            trick.tie_line = trick.tie_line or parsed_round.end_line
        elif not self.coverage.first_false_ending_line:
            self.coverage.first_false_ending_line = parsed_round.end_line
        trick.counts += tuple(self._counts_after_end)
        self._counts_after_end = []
        parsed_round.end_line = None
        parsed_round.champion = None
        parsed_round.opponent_of_loser = None

    def _is_draw_about_tied_trick(self) -> bool:
        """Return whether the round's result is a draw that may describe only its last trick."""
        champion = self._round.champion
        is_draw = champion is not None and champion.side is None
        has_loser = self._round.opponent_of_loser is not None
        return is_draw and not has_loser and self._round.tricks[-1].has_equal_ranks

    def _add_count(self, count: Count, is_before_card: bool) -> None:
        self._seen_topics.add(count.topic)
        if not self._has_cards and self._is_start_of_row(count):
            self._start_trick(count.line)
            self.has_trick = True
        parsed_round = self._round
        complete_trick_count = len(parsed_round.tricks) - (self._pending_play is not None)
        if parsed_round.end_line:
            self._counts_after_end.append(count)
        elif self._pending_play and not is_before_card:
            self._mark_ambiguous(count.line)
        elif not complete_trick_count:
            parsed_round.initial_counts.append(count)
        elif len(parsed_round.tricks[complete_trick_count - 1].counts) < MAX_COUNTS_PER_TRICK:
            parsed_round.tricks[complete_trick_count - 1].counts += (count,)
        else:
            self._mark_ambiguous(count.line)

    def _is_start_of_row(self, count: Count) -> bool:
        """Return whether `count` starts a row, which replaces a trick in a format without cards."""
        tricks = self._round.tricks
        if not tricks:
            return True
        if self._round.end_line:
            first_count = tricks[0].counts[0]
            is_same_pattern = count.pattern_text == first_count.pattern_text
            return is_same_pattern and _is_same_quantity(count, first_count)
        return any(_is_same_quantity(count, other) for other in tricks[-1].counts)

    def _add_trick_result(self, parsed_line: MatchedLine, line: int) -> None:
        parsed_round = self._round
        if parsed_round.end_line and parsed_line.is_tie and self._is_draw_about_tied_trick():
            last_trick = parsed_round.tricks[-1]
            if not last_trick.tie_line and not last_trick.winner:
                self._retract_false_ending()
        if not parsed_round.tricks or parsed_round.end_line:
            # A tie pattern such as "War!" often matches the next game's title.
            if parsed_line.winner:
                self._mark_unmatched(line)
            return
        if not parsed_line.plays:
            self._pending_play = None
        trick = parsed_round.tricks[-1]
        if parsed_line.is_tie:
            trick.tie_line = trick.tie_line or line
            return
        is_repeated_pattern = parsed_line.pattern_text == self._last_winner_pattern
        self._last_winner_pattern = parsed_line.pattern_text
        if trick.winner is None:
            trick.winner = ReportedWinner(parsed_line.winner, line)
        elif trick.winner.side is not parsed_line.winner or is_repeated_pattern:
            self._mark_ambiguous(line)

    def _add_game_result(self, parsed_line: MatchedLine, line: int) -> None:
        parsed_round = self._round
        if not parsed_round.tricks:
            if parsed_round.initial_counts:  # they may end a game whose tricks are cut off
                self._mark_ambiguous(line)
            return
        if not parsed_round.end_line:
            parsed_round.end_line = line
            self._pending_number = None
        if parsed_line.champion or parsed_line.is_draw:
            champion = ReportedWinner(parsed_line.champion, line)
            parsed_round.champion = self._merge_winners(parsed_round.champion, champion)
        if parsed_line.loser:
            parsed_round.is_loser_out_of_cards = "out of cards" in parsed_line.pattern_text.lower()
            opponent = ReportedWinner(parsed_line.loser.other, line)
            parsed_round.opponent_of_loser = self._merge_winners(
                parsed_round.opponent_of_loser, opponent
            )

    def _merge_winners(
        self, first: ReportedWinner | None, second: ReportedWinner
    ) -> ReportedWinner:
        if first and first.side is not second.side:
            self._mark_ambiguous(second.line)
        return first or second


def _is_same_quantity(first: Count, second: Count) -> bool:
    return first.topic is second.topic and first.side is second.side
