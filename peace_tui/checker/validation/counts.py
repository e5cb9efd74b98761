"""Checks the reported numbers of cards, tricks won and cards in limbo."""

from peace_tui.checker.transcript import Count, ParsedTrick, Topic
from peace_tui.checker.validation.findings import Fault, Findings, RoundValidation
from peace_tui.checker.validation.replay import TrickState, get_last_card_simulator
from peace_tui.engine import Pair, Side
from peace_tui.engine.sides import get_side_with_more
from peace_tui.formatting.phrases import pluralize


def check_counts(validation: RoundValidation) -> Findings:
    """Check each trick's counts. Report limbo's first mismatch, and stop at a side's first."""
    findings = Findings()
    has_wars = validation.candidate.has_wars
    has_limbo_mismatch = False
    _check_initial_counts(validation, findings)
    for index, (trick, state) in enumerate(zip(validation.tricks, validation.states, strict=False)):
        for count in trick.counts:
            expected = _get_expected_value(count, state, has_wars)
            if count.value == expected:
                findings.confirmed_count += 1
                continue
            is_in_war = has_wars and _is_during_war(count, trick, state)
            if is_in_war and _matches_war_stage(validation, index, count):
                continue
            if count.topic is Topic.LIMBO and has_limbo_mismatch:
                continue
            fault = _make_fault(validation, index, count, expected)
            is_proved = _is_mismatch_proved(validation, state, count, is_in_war)
            findings.add_fault(fault, is_proved, f"this count, where {expected} was expected")
            if count.topic is not Topic.LIMBO:
                return findings
            has_limbo_mismatch = True
    return findings


def _check_initial_counts(validation: RoundValidation, findings: Findings) -> None:
    """A mismatch is inconclusive, since it may be a total over earlier rounds."""
    for count in validation.parsed_round.initial_counts:
        allowed_values = [0]
        if count.topic is Topic.COUNTS and count.side:
            hand_size = validation.hand_sizes.of(count.side)
            allowed_values = [hand_size] if validation.candidate.has_wars else [0, hand_size]
        if count.value not in allowed_values:
            subject = f"this count, where {allowed_values[0]} was expected"
            findings.add_inconclusive(count.line, subject, is_rule_independent=True)
            return


def _get_expected_value(count: Count, state: TrickState, has_wars: bool) -> int:
    if count.side is None:
        return state.limbo
    if count.topic is Topic.WINS:
        return state.tricks_won.of(count.side)
    return (state.deck_sizes if has_wars else state.cards_won).of(count.side)


def _is_during_war(count: Count, trick: ParsedTrick, state: TrickState) -> bool:
    if state.has_hidden_war and trick.winner:
        return count.line < trick.winner.line
    return state.winner is None


def _matches_war_stage(validation: RoundValidation, index: int, count: Count) -> bool:
    """Return whether `count` is correct at some stage of the war at trick `index`."""
    state = validation.states[index]
    previous_state = TrickState.from_hand_sizes(validation.hand_sizes)
    if index:
        previous_state = validation.states[index - 1]
    rules = validation.candidate.rules
    states = [state]
    if not validation.candidate.is_assigned("short"):
        states.append(get_last_card_simulator(rules).play_trick(previous_state, None))
    if count.side is None:
        if state.has_hidden_war:
            cards_per_tie = len(Side) * (rules.down + 1)
            return count.value in range(cards_per_tie, state.pot, cards_per_tie)
        return any(count.value == alternative.limbo for alternative in states)
    if count.topic is Topic.WINS:
        return count.value == previous_state.tricks_won.of(count.side)
    row = _get_row(validation.tricks[index], count)
    for deck_sizes in _list_deck_sizes_during_war(states):
        if all(value == deck_sizes.of(side) for side, value in row.items()):
            return True
    return False


def _get_row(trick: ParsedTrick, count: Count) -> dict[Side, int]:
    """Return the deck sizes that are reported together with `count`, including its own."""
    row: dict[Side, int] = {}
    is_in_row = False
    for other in trick.counts:
        if other.topic is not Topic.COUNTS or not other.side:
            continue
        if other.side in row:
            if is_in_row:
                break
            row = {}
        row[other.side] = other.value
        is_in_row |= other is count
    return row


def _list_deck_sizes_during_war(states: list[TrickState]) -> list[Pair[int]]:
    """List the deck sizes from before the tied cards until after the deciding cards are drawn."""
    state = states[0]
    player_size, dealer_size = state.previous_deck_sizes
    stages = [alternative.deck_sizes for alternative in states]
    for drawn_count in range(max(state.drawn_counts) + 2):
        stages.append(Pair(max(0, player_size - drawn_count), max(0, dealer_size - drawn_count)))
    leader = get_side_with_more(state.previous_deck_sizes)
    if state.end and leader:
        # When a side is too short for a war, many programs give limbo to the other side.
        total = sum(state.deck_sizes) + state.limbo
        for loser_size in range(state.previous_deck_sizes.of(leader.other)):
            stages.append(Pair(total - loser_size, loser_size).order_from(leader))
    return stages


def _is_mismatch_proved(
    validation: RoundValidation, state: TrickState, count: Count, is_in_war: bool
) -> bool:
    if state.is_uncertain:
        return False
    if count.side is None and state.winner:
        return False  # `{limbo}` is defined only for a tied trick
    if not is_in_war:
        return True
    if state is validation.last_state and state.end:
        return False  # programs differ in what they do with the cards of an unfinished war
    if count.side and count.topic is Topic.COUNTS:
        # The two sides' decks may be counted at different stages of the war.
        drawn_count = state.previous_deck_sizes.of(count.side) - count.value
        return not 0 <= drawn_count <= state.drawn_counts.of(count.side) + 1
    return True


def _make_fault(validation: RoundValidation, index: int, count: Count, expected: int) -> Fault:
    owner = validation.transcript.format_side(count.side) if count.side else "limbo"
    file_says = f"{owner} has {pluralize(count.value, 'card')}"
    if count.topic is Topic.WINS:
        file_says = f"{owner} has won {pluralize(count.value, 'trick')}"
    rules_say = f"it should be {expected}"
    if _is_final_tally(validation.tricks, index, count):
        return Fault("wrong-tally", count.line, None, file_says, rules_say)
    return Fault("wrong-count", count.line, index + 1, file_says, rules_say)


def _is_final_tally(tricks: list[ParsedTrick], index: int, count: Count) -> bool:
    """Return whether `count`, of trick `index`, has a pattern that only the last trick matches."""
    earlier_patterns = (other.pattern_text for trick in tricks[:index] for other in trick.counts)
    return index == len(tricks) - 1 and count.pattern_text not in earlier_patterns
