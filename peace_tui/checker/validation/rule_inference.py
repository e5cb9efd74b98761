"""Infers a transcript's rules, among those that the assignment allows."""

from dataclasses import replace
from typing import NamedTuple

from peace_tui.checker.transcript import Transcript
from peace_tui.checker.validation.assignment import Assignment, RuleCandidate
from peace_tui.checker.validation.findings import OFF_BY_N_TOLERANCE, Findings, merge_findings
from peace_tui.checker.validation.rounds import INFERENCE_TRICK_COUNT, TranscriptValidator
from peace_tui.checker.validation.war import RESHUFFLE_NOTE
from peace_tui.engine import Ace, Mode, Rules, Ties
from peace_tui.engine.games import get_features
from peace_tui.engine.rules import MAX_DOWN
from peace_tui.formatting.narration import FULL_HAND_SIZE
from peace_tui.options import GameOptions, make_rules

_MIN_INFERENCE_TRICK_COUNT = 250
"""Short rounds are added until they have this many tricks, which include about 15 ties."""
_MAX_INFERENCE_ROUND_COUNT = 10
_WAR_ONLY_RULE_NAMES = {*get_features(Mode.WAR).rule_names} - {*get_features(Mode.PEACE).rule_names}


class _Attempt(NamedTuple):
    candidate: RuleCandidate
    findings: Findings


def infer_rules(transcript: Transcript, assignment: Assignment) -> RuleCandidate:
    """Return the first candidate that explains the transcript's start, or else the closest."""
    candidates = _list_candidates(transcript, assignment)
    if len(candidates) == 1:
        return candidates[0]
    round_count = _count_inference_rounds(transcript)
    attempts = []
    for candidate in candidates:
        validator = TranscriptValidator(transcript, candidate)
        findings = merge_findings(validator.validate_rounds(round_count, INFERENCE_TRICK_COUNT))
        if not findings.mismatch_lines:
            return candidate
        attempts.append(_Attempt(candidate, findings))
    best = _select_closest_attempt(attempts)
    if best.findings.faults:
        # A fault is proved only if no other allowed rules could have produced the file.
        for attempt in attempts:
            if not attempt.findings.faults and _is_plausible(transcript, attempt, best):
                return attempt.candidate
    return best.candidate


def _count_inference_rounds(transcript: Transcript) -> int:
    trick_count = 0
    rounds = transcript.rounds[:_MAX_INFERENCE_ROUND_COUNT]
    for round_count, parsed_round in enumerate(rounds, 1):
        trick_count += len(parsed_round.tricks)
        if trick_count >= _MIN_INFERENCE_TRICK_COUNT:
            return round_count
    return len(rounds)


def _select_closest_attempt(attempts: list[_Attempt]) -> _Attempt:
    closest_by_mode: dict[Mode, _Attempt] = {}
    for attempt in attempts:
        mode = attempt.candidate.rules.mode
        if mode not in closest_by_mode or _is_closer(attempt, closest_by_mode[mode]):
            closest_by_mode[mode] = attempt
    return max(closest_by_mode.values(), key=lambda attempt: attempt.findings.confirmed_count)


def _is_closer(attempt: _Attempt, other: _Attempt) -> bool:
    score = _compute_score(attempt.findings)
    other_score = _compute_score(other.findings)
    if score != other_score:
        return score > other_score
    # A wrong `down` can hide a fault, by losing track of the decks before reaching it.
    fails_sooner = attempt.findings.first_mismatch_line < other.findings.first_mismatch_line
    if attempt.candidate.has_wars and fails_sooner:
        return False
    return len(attempt.findings.faults) < len(other.findings.faults)


def _compute_score(findings: Findings) -> int:
    return findings.confirmed_count - len(findings.mismatch_lines)


def _is_plausible(transcript: Transcript, faultless: _Attempt, faulty: _Attempt) -> bool:
    """Return whether the rules of `faultless` may be the file's, although `faulty` is closer."""
    first_line = faultless.findings.first_mismatch_line
    rival_first_line = faulty.findings.first_mismatch_line
    confirms_as_much = faultless.findings.confirmed_count >= faulty.findings.confirmed_count
    if faultless.candidate.has_wars == faulty.candidate.has_wars:
        # With reshuffling, the order of the cards cannot corroborate a value of `down`.
        is_reshuffled = RESHUFFLE_NOTE in faulty.findings.notes
        return first_line > rival_first_line or (is_reshuffled and confirms_as_much)
    if not faultless.candidate.has_wars:
        if len(transcript.rounds[0].tricks) > FULL_HAND_SIZE + OFF_BY_N_TOLERANCE:
            return False
    elif transcript.header.game_name == Mode.PEACE:
        return False
    else:
        # Without the start of the output War proves no fault, but has a mismatch at the same line.
        last_trick_line = transcript.rounds[-1].tricks[-1].line
        mismatch_lines = set(faultless.findings.mismatch_lines)
        for fault in faulty.findings.faults:
            if fault.line < last_trick_line and fault.line in mismatch_lines:
                return False
    return first_line >= rival_first_line or confirms_as_much


def _list_candidates(transcript: Transcript, assignment: Assignment) -> list[RuleCandidate]:
    """List the rules that `assignment` allows, with the likeliest first."""
    options = assignment.options
    candidates = []
    for mode in _list_modes(transcript, options):
        for rules in _list_equal_rank_variants(transcript, options, mode):
            for ace in _list_ace_rules(transcript, options):
                candidates.append(RuleCandidate(replace(rules, ace=ace), assignment))
    return candidates


def _list_modes(transcript: Transcript, options: GameOptions) -> list[Mode]:
    if "mode" in options or "ties" in options:
        return [make_rules(options).mode]
    if options.keys() & _WAR_ONLY_RULE_NAMES or not transcript.has_cards:
        return [Mode.WAR]
    # Many one-pass games are called War, so the length is better evidence than the name.
    trick_count = len(transcript.rounds[0].tricks)
    is_named_war = transcript.header.game_name == Mode.WAR
    if trick_count > FULL_HAND_SIZE or (trick_count < FULL_HAND_SIZE and is_named_war):
        return [Mode.WAR, Mode.PEACE]
    return [Mode.PEACE, Mode.WAR]


def _list_equal_rank_variants(
    transcript: Transcript, options: GameOptions, mode: Mode
) -> list[Rules]:
    default_rules = replace(make_rules(options), mode=mode)
    if mode is Mode.WAR and "down" not in options:
        has_equal_ranks = any(trick.has_equal_ranks for trick in transcript.iter_tricks())
        if has_equal_ranks or not transcript.has_cards:
            down_values = dict.fromkeys([default_rules.down, *range(MAX_DOWN + 1)])
            return [replace(default_rules, down=down) for down in down_values]
    if mode is Mode.PEACE and not options.keys() & {"mode", "ties"}:
        if transcript.header.tie_rule:
            return [replace(default_rules, ties=Ties(transcript.header.tie_rule))]
        return [replace(default_rules, ties=ties) for ties in (Ties.SUIT, Ties.VOID, Ties.CARRY)]
    return [default_rules]


def _list_ace_rules(transcript: Transcript, options: GameOptions) -> list[Ace]:
    if "ace" not in options and transcript.header.is_ace_low:
        return [Ace.LOW]
    default_ace = make_rules(options).ace
    # Without suits, a 1 may not be an ace at all, but the lowest of thirteen ranks.
    is_open = "ace" not in options or not transcript.has_suits
    if transcript.has_ace_as_one and is_open and default_ace is Ace.HIGH:
        return [Ace.HIGH, Ace.LOW]
    return [default_ace]
