"""Compares each trick's reported winner with the winner by its cards."""

from dataclasses import replace
from functools import cache, partial

from peace_tui.checker.transcript import ParsedRound, ParsedTrick, Topic, Transcript
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import Fault, Findings
from peace_tui.checker.validation.replay import WinnerSequence
from peace_tui.engine import Card, Pair, Rules, Side, Ties
from peace_tui.engine.games import get_features

_SUBJECT = "who won this trick"


def compute_winners(tricks: list[ParsedTrick], rules: Rules) -> WinnerSequence:
    """Return each trick's winner by its cards. A trick without both cards gets None."""
    get_winner = partial(get_features(rules.mode).get_trick_winner, rules)
    return [get_winner(trick.cards) if trick.cards else None for trick in tricks]


class WinnerValidation:
    """The validation of one round's trick winners, which does not depend on the hand sizes."""

    def __init__(
        self, transcript: Transcript, parsed_round: ParsedRound, candidate: RuleCandidate
    ) -> None:
        self._findings = Findings()
        self._transcript = transcript
        self._round = parsed_round
        self._has_wars = candidate.has_wars
        self._do_suits_break_ties = not self._has_wars and candidate.rules.ties is Ties.SUIT
        self._expected_winners = compute_winners(parsed_round.tricks, candidate.rules)
        self._reported_winners = self._expected_winners.copy()
        self._format_rule = cache(partial(_format_rule, transcript))
        for index, trick in enumerate(parsed_round.tricks):
            self._check_trick(index, trick, self._expected_winners[index])

    @property
    def winner_sequences(self) -> list[WinnerSequence]:
        """The reported winners, followed by the expected winners if they differ."""
        if self._reported_winners == self._expected_winners:
            return [self._reported_winners]
        return [self._reported_winners, self._expected_winners]

    def add_findings_to(self, findings: Findings, allow_unreported_wars: bool) -> None:
        """With `allow_unreported_wars`, a winner of equal ranks may have won an unreported war."""
        findings.merge(replace(self._findings, faults=[]))
        for fault in self._findings.faults:
            assert fault.trick
            trick = self._round.tricks[fault.trick - 1]
            may_be_war = allow_unreported_wars and trick.has_equal_ranks
            findings.add_fault(fault, not may_be_war, "whether there was a war here")

    def _check_trick(self, index: int, trick: ParsedTrick, expected: Side | None) -> None:
        reported = trick.winner
        if not trick.cards:
            self._accept_reported_winner(index, trick)
        elif self._do_suits_break_ties and trick.cards.player == trick.cards.dealer:
            self._accept_reported_winner(index, trick)
            if not self._transcript.has_suits:
                self._findings.add_inconclusive(trick.line, f"{_SUBJECT}, since no suits are shown")
        elif reported and reported.side is expected:
            self._findings.confirmed_count += 1
            if trick.tie_line and not trick.has_equal_ranks and not self._is_after_tie(index):
                subject = "why this trick has both a tie and a winner"
                self._findings.add_inconclusive(trick.tie_line, subject, is_rule_independent=True)
        elif reported and reported.side:
            is_hidden_war = not expected and (trick.tie_line or trick.unmatched_line)
            if not (self._has_wars and is_hidden_war):
                file_says = f"{self._transcript.format_side(reported.side)}'s card wins"
                self._add_wrong_winner(index, reported.side, reported.line, file_says)
        elif expected:
            self._check_unreported_winner(index, trick)
        elif trick.tie_line:
            self._findings.confirmed_count += 1

    def _accept_reported_winner(self, index: int, trick: ParsedTrick) -> None:
        winner = trick.winner.side if trick.winner else None
        self._reported_winners[index] = winner
        self._expected_winners[index] = winner

    def _is_after_tie(self, index: int) -> bool:
        """Return whether trick `index` decides a war, in which case it may mention the war."""
        return index > 0 and self._round.tricks[index - 1].has_equal_ranks

    def _check_unreported_winner(self, index: int, trick: ParsedTrick) -> None:
        may_decide_war = self._is_after_tie(index) and not trick.has_equal_ranks
        if trick.tie_line and not trick.unmatched_line and not may_decide_war:
            self._add_wrong_winner(index, None, trick.tie_line, "the trick is tied")
            return
        is_cut_off = trick is self._round.tricks[-1] and not self._round.end_line
        is_required = trick.tie_line or Topic.WINNERS in self._transcript.coverage.required_topics
        if is_required and not is_cut_off:
            subject = f"{_SUBJECT}, since no line that says so matches the format"
            self._findings.add_format_mismatch(trick.unmatched_line or trick.line, subject)

    def _add_wrong_winner(self, index: int, winner: Side | None, line: int, file_says: str) -> None:
        self._reported_winners[index] = winner
        cards = self._round.tricks[index].cards
        rules_say = self._format_rule(cards, self._expected_winners[index])
        self._findings.faults.append(Fault("wrong-winner", line, index + 1, file_says, rules_say))


def _format_rule(transcript: Transcript, cards: Pair[Card], winner: Side | None) -> str:
    if not winner:
        return f"{' and '.join(map(transcript.format_card, cards))} are of equal rank, and tie"
    high_card, low_card = cards.order_from(winner)
    reason = f"by rank ({high_card.face} is higher than {low_card.face})"
    if high_card.rank == low_card.rank:
        suit_comparison = f"{high_card.suit.name} beat {low_card.suit.name}".lower()
        reason = f"by suit (equal ranks, and {suit_comparison})"
    comparison = f"{transcript.format_card(high_card)} beats {transcript.format_card(low_card)}"
    return f"{transcript.format_side(winner)}'s {comparison} {reason}"
