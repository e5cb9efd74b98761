"""Checks specific to War: each card must come from its side's deck, and the loser must run out."""

from itertools import islice

from peace_tui.checker.transcript import ParsedTrick
from peace_tui.checker.validation.card_tracking import find_impossible_plays
from peace_tui.checker.validation.endings import add_extra_trick_fault, check_game_result
from peace_tui.checker.validation.findings import (
    OFF_BY_N_TOLERANCE,
    TRUNCATED_START_MESSAGE,
    Fault,
    RoundValidation,
)
from peace_tui.checker.validation.replay import TWO_DECK_HAND_SIZES
from peace_tui.engine import Card, Side
from peace_tui.engine.cards import ACE
from peace_tui.engine.sides import get_side_with_more
from peace_tui.formatting.narration import MAX_UNSTATED_HAND_SIZE
from peace_tui.formatting.phrases import pluralize

RESHUFFLE_NOTE = "it shuffles the cards that a side has won"
_COMMON_TRICK_LIMITS = frozenset(
    {26, 52, *range(10, 100, 10), *range(25, 1000, 25), *range(99, 10_000, 100)}
    | {*range(101, 10_000, 100), *range(1000, 100_001, 100)}
)
"""A game that stops after one of these numbers of tricks may have an unstated limit."""
_MIN_SHUFFLED_FRACTION = 1 / 3
"""A few impossible plays indicate a bug, whereas reshuffling makes most plays impossible."""
_MIN_SHUFFLED_PLAY_COUNT = 4
_LOOP_PROOF_TRICK_COUNT = 52
"""A sequence of this many tricks recurs only in an endless game."""


def check_round(validation: RoundValidation, starts_at_deal: bool) -> None:
    """Check the cards and the ending. The counts must have been checked already."""
    findings = validation.findings
    has_deck_counts = any(trick.has_card_counts for trick in validation.tricks[:-1])
    has_valid_counts = has_deck_counts and findings.confirmed_count > 0
    is_size_known = has_valid_counts or not _may_be_small_deal(validation)
    _check_card_order(validation, is_size_known)
    if any(state.has_hidden_war for state in validation.states):
        findings.notes.append("it does not show the cards that decide a war")
    if not findings.mismatch_lines:
        check_ending(validation)
    elif not findings.faults:
        _check_card_owners(validation)
    if not starts_at_deal:
        findings.downgrade_faults(f"this, since {TRUNCATED_START_MESSAGE}")
    elif not has_valid_counts and any(map(_is_war_with_unmatched_line, validation.tricks)):
        findings.downgrade_faults("this, since a war has a line that matches no pattern")


def _is_war_with_unmatched_line(trick: ParsedTrick) -> bool:
    return trick.unmatched_line is not None and trick.has_equal_ranks


def _may_be_small_deal(validation: RoundValidation) -> bool:
    """A small deal may be uneven, so that a card returns sooner than expected."""
    if validation.known_deal or validation.candidate.assignment.requires_full_deck:
        return False
    if not validation.transcript.has_suits:
        return False
    seen_cards: set[Card] = set()
    for trick in validation.tricks:
        seen_cards.update(trick.cards or ())
        if len(seen_cards) > 2 * MAX_UNSTATED_HAND_SIZE:
            return False
    return True


def _check_card_owners(validation: RoundValidation) -> None:
    """Check that no side plays a card that the other won, which no deal or shuffle allows."""
    transcript = validation.transcript
    if not transcript.has_suits or validation.hand_sizes == TWO_DECK_HAND_SIZES:
        return
    last_wins: dict[Card, tuple[Side, int]] = {}
    pairs = zip(validation.tricks, validation.states, strict=False)
    for trick_number, (trick, state) in enumerate(pairs, 1):
        if trick.has_equal_ranks or not state.winner:
            last_wins.clear()  # any card may change sides face down
            continue
        for side, card, line in trick.iter_plays():
            owner, winning_trick_number = last_wins.get(card, (side, 0))
            if owner is not side:
                file_says = f"{transcript.format_side(side)} played {card}"
                rules_say = (
                    f"{transcript.format_side(owner)} won it in trick {winning_trick_number}"
                )
                fault = Fault("card-not-held", line, trick_number, file_says, rules_say)
                validation.findings.faults.append(fault)
                return
            last_wins[card] = (state.winner, trick_number)


def _check_card_order(validation: RoundValidation, is_size_known: bool) -> None:
    # After a wrong count, the program's decks differ from the replayed ones.
    first_mismatch_line = validation.findings.first_mismatch_line
    impossible_plays = find_impossible_plays(validation)
    first_play = next(impossible_plays, None)
    if not first_play:
        return
    index, side = first_play
    if validation.tricks[index].line > first_mismatch_line:
        return
    is_proved = is_size_known and not validation.states[max(0, index - 1)].is_uncertain
    if not validation.candidate.is_assigned("pickup"):
        remaining_trick_count = len(validation.states) - index
        threshold = max(_MIN_SHUFFLED_PLAY_COUNT, _MIN_SHUFFLED_FRACTION * remaining_trick_count)
        is_frequent = len(list(islice(impossible_plays, int(threshold) + 1))) >= threshold
        fits_win_piles = not any(find_impossible_plays(validation, has_win_piles=True))
        drawn_count = sum(state.drawn_counts.of(side) for state in validation.states[:index])
        is_after_first_pass = drawn_count >= validation.hand_sizes.of(side)
        is_announced = validation.parsed_round.mentions_shuffling and is_after_first_pass
        if (fits_win_piles and is_frequent) or is_announced:
            validation.findings.notes.append(RESHUFFLE_NOTE)
            return
        if fits_win_piles or is_frequent:
            is_proved = False
    fault = _make_card_not_held_fault(validation, index, side)
    validation.findings.add_fault(fault, is_proved, "how this card came to be on top of its deck")


def _make_card_not_held_fault(validation: RoundValidation, index: int, side: Side) -> Fault:
    transcript = validation.transcript
    trick = validation.tricks[index]
    assert trick.cards
    assert trick.card_lines
    card = trick.cards.of(side)
    name = transcript.format_card(card)
    rules_say = f"{name} cannot be on top of that deck yet"
    for earlier_index in reversed(range(index if transcript.has_suits else 0)):
        if card in (validation.tricks[earlier_index].cards or ()):
            rules_say += f"; it was last played in trick {earlier_index + 1}"
            break
    file_says = f"{transcript.format_side(side)} played {name}"
    return Fault("card-not-held", trick.card_lines.of(side), index + 1, file_says, rules_say)


def check_ending(validation: RoundValidation) -> None:
    parsed_round = validation.parsed_round
    state = validation.last_state
    # Without `--short`, programs may end an unfinished war in several ways.
    is_short_rule_open = not state.winner and not validation.candidate.is_assigned("short")
    is_almost_out = is_short_rule_open and min(state.deck_sizes) <= OFF_BY_N_TOLERANCE
    if len(validation.states) < len(validation.tricks):
        leader = get_side_with_more(state.deck_sizes) or Side.DEALER
        rules_say = f"{validation.transcript.format_side(leader.other)} has no cards left"
        is_proved = not state.is_uncertain and not is_short_rule_open
        add_extra_trick_fault(validation, rules_say, is_proved)
    elif parsed_round.is_truncated:
        return
    elif state.end or (is_almost_out and parsed_round.end_line):
        # A deck that is empty exactly at the last trick corroborates the candidate rules.
        validation.findings.confirmed_count += 1
        _check_winner_after_running_out(validation, is_short_rule_open)
    elif parsed_round.end_line:
        _check_early_end(validation, parsed_round.end_line)
    else:
        _check_unfinished_game(validation)


def _check_winner_after_running_out(validation: RoundValidation, is_short_rule_open: bool) -> None:
    state = validation.last_state
    winner = state.end.winner if state.end else get_side_with_more(state.deck_sizes)
    allowed_winners = [winner]
    if is_short_rule_open:
        allowed_winners.append(None)
        if max(state.deck_sizes) <= OFF_BY_N_TOLERANCE:
            allowed_winners += Side  # both sides are short
    reason = ""
    if winner:
        reason = f", since {validation.transcript.format_side(winner.other)} ran out of cards"
    check_game_result(validation, allowed_winners, reason)


def _check_unfinished_game(validation: RoundValidation) -> None:
    """A correct program may have been stopped during an endless game."""
    period = _find_loop_period(validation.tricks)
    if period:
        note = f"the game is endless: it repeats every {pluralize(period, 'trick')}"
        validation.findings.notes.append(note)
    else:
        subject = "the ending, since the file stops while both sides have cards"
        validation.findings.add_inconclusive(validation.parsed_round.last_line, subject)


def _find_loop_period(tricks: list[ParsedTrick]) -> int | None:
    """Return the period of the loop in which `tricks` end, if it is shown at least twice."""
    # Each pair of ranks is encoded as one character, because strings have a fast search.
    chars = []
    for trick in tricks:
        if trick.cards:
            chars.append(chr((ACE + 1) * trick.cards.player.rank + trick.cards.dealer.rank))
    text = "".join(chars)
    previous_index = text.rfind(text[-_LOOP_PROOF_TRICK_COUNT:], 0, -1)
    if not text or previous_index < 0:
        return None
    period = len(text) - _LOOP_PROOF_TRICK_COUNT - previous_index
    return period if text[-2 * period : -period] == text[-period:] else None


def _check_early_end(validation: RoundValidation, end_line: int) -> None:
    """Check a game whose result is reported while both sides have cards."""
    findings = validation.findings
    parsed_round = validation.parsed_round
    state = validation.last_state
    length = pluralize(state.trick_count, "trick")
    drawn_count = sum(past_state.drawn_counts.player for past_state in validation.states)
    # A program may count a war as one trick, or as several.
    possible_lengths = {state.trick_count, len(validation.tricks), sum(state.tricks_won)}
    allowed_winners = [
        get_side_with_more(state.deck_sizes),
        None,
        get_side_with_more(state.tricks_won),
    ]
    if parsed_round.loop_period:
        _check_loop_period(validation, *parsed_round.loop_period)
        check_game_result(validation, [None], ", since it is endless")
        return
    if parsed_round.mentions_limit:
        findings.notes.append(f"it stops at a limit, after {length}")
    elif 0 <= drawn_count - validation.hand_sizes.player <= validation.candidate.rules.down:
        subject = "the ending, since it plays each card once, and yet has wars"
        findings.add_inconclusive(end_line, subject)
    elif possible_lengths & _COMMON_TRICK_LIMITS:
        findings.add_inconclusive(end_line, f"whether it may stop at a limit, after {length}")
    else:
        _add_early_end_fault(validation, end_line)
        return
    if not parsed_round.mentions_quitting:
        check_game_result(validation, allowed_winners, ", by the cards that the sides hold")


def _check_loop_period(validation: RoundValidation, period: int, line: int) -> None:
    """Check that the deck sizes, and the ranks if they are seen to repeat, have this `period`."""
    states = validation.states
    observed_period = _find_loop_period(validation.tricks) or period
    is_consistent = (
        0 < period <= len(states)
        and states[-period].previous_deck_sizes == states[-1].deck_sizes
        and period % observed_period == 0
    )
    if is_consistent:
        note = f"it stops as an endless game, after {pluralize(len(states), 'trick')}"
        validation.findings.notes.append(note)
    else:
        subject = f"whether the game repeats every {pluralize(period, 'trick')}"
        validation.findings.add_inconclusive(line, subject)


def _add_early_end_fault(validation: RoundValidation, line: int) -> None:
    state = validation.last_state
    deck_descriptions = []
    for side in Side:
        deck_size = pluralize(state.deck_sizes.of(side), "card")
        deck_descriptions.append(f"{validation.transcript.format_side(side)} has {deck_size}")
    rules_say = f"it goes on: {' and '.join(deck_descriptions)}"
    fault = Fault("early-end", line, None, "the game is over", rules_say)
    # After a final tie, wars that the file does not show may have emptied a deck.
    is_excused = validation.parsed_round.mentions_quitting or state.is_uncertain or not state.winner
    subject = "the ending, since both sides still have cards"
    validation.findings.add_fault(fault, not is_excused, subject)
