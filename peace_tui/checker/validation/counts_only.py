"""Validates War without cards: a trick or a war must lead from each row of counts to the next."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from peace_tui.checker.transcript import ParsedTrick, Topic, group_card_counts
from peace_tui.checker.validation import war
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import OFF_BY_N_TOLERANCE, Fault, RoundValidation
from peace_tui.checker.validation.replay import (
    MAX_HIDDEN_TIE_COUNT,
    TrickSimulator,
    TrickState,
    WinnerSequence,
    get_last_card_simulator,
    get_simulator,
)
from peace_tui.engine import Pair, Side

_MIN_SINGLE_TRICK_FRACTION = 1 / 4
"""In War, most rows move one card between the decks. Otherwise the numbers count something else."""
_MAX_LIKELY_TIE_COUNT = 2
"""Many games have this many consecutive ties. Twice as many occur once in 80,000 tricks."""
_MAX_CACHED_TRANSITION_COUNT = 20_000

type _Transition = tuple[TrickSimulator, WinnerSequence]


def replay_rows(
    rows: list[ParsedTrick], candidate: RuleCandidate, hand_sizes: Pair[int]
) -> list[TrickState]:
    """Return the state at each row, stopping at the first row that is unreachable."""
    simulators = _get_simulators(candidate)
    state = TrickState.from_hand_sizes(hand_sizes)
    states = []
    for row in rows:
        deck_sizes = _get_deck_sizes(row)
        limbo = next((count.value for count in row.counts if count.topic is Topic.LIMBO), None)
        if not deck_sizes:
            break
        transition = _find_transition(simulators, state.deck_sizes, state.limbo, deck_sizes, limbo)
        if not transition:
            break
        simulator, winners = transition
        next_state = simulator.play_tricks(state, winners)
        if not next_state:
            break
        state = next_state
        states.append(state)
    return states


def _get_simulators(candidate: RuleCandidate) -> tuple[TrickSimulator, ...]:
    if candidate.is_assigned("short"):
        return (get_simulator(candidate.rules),)
    return (get_simulator(candidate.rules), get_last_card_simulator(candidate.rules))


@lru_cache(_MAX_CACHED_TRANSITION_COUNT)
def _find_transition(
    simulators: tuple[TrickSimulator, ...],
    previous_deck_sizes: Pair[int],
    previous_limbo: int,
    deck_sizes: Pair[int],
    limbo: int | None,
) -> _Transition | None:
    """Return the likeliest tricks that lead to a row with `deck_sizes` and, if given, `limbo`."""
    if min(previous_deck_sizes) == 0:  # the game has ended, so only the last row can repeat
        return (simulators[0], []) if deck_sizes == previous_deck_sizes else None
    previous_state = TrickState(previous_deck_sizes, previous_deck_sizes, limbo=previous_limbo)
    # A row may be printed before or after the next trick's cards are drawn.
    for drawn_count in (0, 1):
        target_sizes = Pair(deck_sizes.player + drawn_count, deck_sizes.dealer + drawn_count)
        for transition, state in _iter_reachable_states(previous_state, simulators):
            allowed_limbos = (None, state.limbo, state.limbo + len(Side) * drawn_count)
            if state.deck_sizes == target_sizes and limbo in allowed_limbos:
                return transition
    return None


def _iter_reachable_states(
    initial_state: TrickState, simulators: tuple[TrickSimulator, ...]
) -> Iterator[tuple[_Transition, TrickState]]:
    """Yield each state that can hold at the next row, with the fewest ties first."""
    for tie_count in range(MAX_HIDDEN_TIE_COUNT + 1):
        for simulator in simulators if tie_count else simulators[:1]:
            for deciding_winners in ([Side.PLAYER], [Side.DEALER], []):
                winners = [*[None] * tie_count, *deciding_winners]
                state = simulator.play_tricks(initial_state, winners)
                if state:
                    yield (simulator, winners), state


def _get_deck_sizes(row: ParsedTrick) -> Pair[int] | None:
    """Return the deck sizes in `row`, or None unless it gives exactly one for each side."""
    sizes = group_card_counts(row.counts)
    if len(sizes.player) == len(sizes.dealer) == 1:
        return Pair(sizes.player[0], sizes.dealer[0])
    return None


def check_rows(validation: RoundValidation) -> None:
    validation.findings.confirmed_count += len(validation.states)
    if not validation.candidate.has_wars or not _is_like_war(validation.tricks):
        subject = "the game, since no cards were found"
        line = validation.tricks[0].line
        validation.findings.add_inconclusive(line, subject, is_rule_independent=True)
    elif validation.last_state.end:
        war.check_ending(validation)
    elif len(validation.states) < len(validation.tricks):
        _add_unreachable_row_fault(validation)
    else:
        _replay_final_trick(validation)
        war.check_ending(validation)
    if not validation.last_state.tie_count:
        validation.findings.notes.append("its counts show no war, so it may ignore equal ranks")


def _is_like_war(rows: list[ParsedTrick]) -> bool:
    single_trick_count = 0
    for before, after in pairwise(filter(None, map(_get_deck_sizes, rows))):
        if abs(after.player - before.player) == 1 and sum(before) == sum(after):
            single_trick_count += 1
        if single_trick_count >= _MIN_SINGLE_TRICK_FRACTION * len(rows):
            return True
    return False


def _add_unreachable_row_fault(validation: RoundValidation) -> None:
    row = validation.tricks[len(validation.states)]
    state = validation.last_state
    sizes = _get_deck_sizes(row)
    if not sizes:
        validation.findings.add_inconclusive(row.line, "this count")
        return
    # Programs differ when a side is too short for a war, but none may create cards.
    is_short = min(state.deck_sizes) <= validation.candidate.rules.down + OFF_BY_N_TOLERANCE
    is_short_war = is_short and sum(sizes) <= sum(validation.hand_sizes)
    is_new_game = sizes == validation.hand_sizes
    file_says = f"the decks have {sizes.player} and {sizes.dealer} cards"
    rules_say = "no trick or war leads there from {} and {}".format(*state.deck_sizes)
    if state.limbo:
        rules_say += f" and {state.limbo} in limbo"
    fault = Fault("wrong-count", row.line, len(validation.states) + 1, file_says, rules_say)
    validation.findings.add_fault(fault, not is_short_war and not is_new_game, "this count")


def _replay_final_trick(validation: RoundValidation) -> None:
    """Replay the trick or war that ends the game, which may follow the last row."""
    last_state = validation.last_state
    for _, state in _iter_reachable_states(last_state, _get_simulators(validation.candidate)):
        if not state.end:
            continue
        tie_count = state.tie_count - last_state.tie_count
        if tie_count <= _MAX_LIKELY_TIE_COUNT:
            validation.states[-1] = state
        elif tie_count <= 2 * _MAX_LIKELY_TIE_COUNT:
            validation.states[-1] = last_state._replace(is_uncertain=True)
        return
