"""Infers the size of a round's deal, compares it with the assigned deal, and fingerprints it."""

from collections import Counter
from hashlib import sha256
from itertools import pairwise, product

from peace_tui.checker.transcript import ParsedRound, Topic, Transcript, group_card_counts
from peace_tui.checker.validation.assignment import RuleCandidate
from peace_tui.checker.validation.findings import (
    OFF_BY_N_TOLERANCE,
    TRUNCATED_START_MESSAGE,
    Fault,
    RoundValidation,
)
from peace_tui.checker.validation.replay import (
    FULL_DECK_HAND_SIZES,
    TWO_DECK_HAND_SIZES,
    TrickState,
    replay_tricks,
)
from peace_tui.checker.validation.winners import compute_winners
from peace_tui.engine import Deal, Pair, Side
from peace_tui.engine.cards import FACES
from peace_tui.formatting.narration import FULL_HAND_SIZE, MAX_UNSTATED_HAND_SIZE
from peace_tui.formatting.phrases import pluralize

_SIZE_INFERENCE_TRICK_COUNT = 6
"""Hand sizes are inferred from the first counts, if they appear within this many tricks."""
_FINGERPRINT_TRICK_COUNT = 6
"""Two shuffles have the same ranks in this many tricks with a probability of about 1e-11."""
_MIN_FINGERPRINT_ROW_COUNT = 36
"""Counts change by one in each trick, so many more rows are needed to distinguish games."""
_MIN_UNSHUFFLED_FRACTION = 0.9
"""Two rank differences account for nearly all plays of a fresh deck, or a quarter if shuffled."""


def infer_peace_hand_sizes(transcript: Transcript, parsed_round: ParsedRound) -> Pair[int]:
    trick_count = len(parsed_round.tricks)
    if transcript.header.hand_size:
        return Pair(transcript.header.hand_size, transcript.header.hand_size)
    if trick_count <= MAX_UNSTATED_HAND_SIZE and parsed_round.end_line:
        return Pair(trick_count, trick_count)
    return FULL_DECK_HAND_SIZES


def list_unusual_war_hand_sizes(
    parsed_round: ParsedRound, candidate: RuleCandidate
) -> list[Pair[int]]:
    """List the possible hand sizes other than those of one full deck."""
    sizes = _infer_hand_sizes_from_counts(parsed_round, candidate)
    if not sizes:
        seen_cards = {card for trick in parsed_round.tricks for card in trick.cards or ()}
        min_size = max(1, len(seen_cards) // len(Side))
        sizes = [Pair(size, size) for size in range(min_size, FULL_HAND_SIZE)]
    valid_sizes = []
    for hand_sizes in dict.fromkeys([TWO_DECK_HAND_SIZES, *sizes]):
        is_in_range = min(hand_sizes) > 0 and sum(hand_sizes) <= sum(TWO_DECK_HAND_SIZES)
        if is_in_range and hand_sizes != FULL_DECK_HAND_SIZES:
            valid_sizes.append(hand_sizes)
    return valid_sizes


def _infer_hand_sizes_from_counts(
    parsed_round: ParsedRound, candidate: RuleCandidate
) -> list[Pair[int]]:
    tricks = parsed_round.tricks[:_SIZE_INFERENCE_TRICK_COUNT]
    # The changes in deck sizes do not depend on the deal, provided that neither side runs out.
    large_sizes = TWO_DECK_HAND_SIZES
    states = [TrickState.from_hand_sizes(large_sizes)] * (len(tricks) + 1)
    if tricks[0].cards:
        winners = compute_winners(tricks, candidate.rules)
        states[1:] = replay_tricks(tricks, winners, candidate, large_sizes)
    rows = [parsed_round.initial_counts, *(trick.counts for trick in tricks)]
    hand_sizes = []
    for counts, state in zip(rows, states, strict=False):
        player_sizes, dealer_sizes = group_card_counts(counts)
        if not player_sizes or not dealer_sizes:
            continue
        reported = Pair(player_sizes[-1], dealer_sizes[-1])
        # The counts may precede or follow the trick, and the next draw.
        for replayed, drawn_count in product((state.deck_sizes, state.previous_deck_sizes), (0, 1)):
            player_size = reported.player + drawn_count + large_sizes.player - replayed.player
            dealer_size = reported.dealer + drawn_count + large_sizes.dealer - replayed.dealer
            hand_sizes.append(Pair(player_size, dealer_size))
        has_war = state.pot > len(Side) or state.limbo
        if has_war and min(reported) <= OFF_BY_N_TOLERANCE:
            # A side may have run short in this war, so that only the total is known.
            limbo = max((count.value for count in counts if count.topic is Topic.LIMBO), default=0)
            total = min(sum(reported) + limbo, sum(large_sizes))
            hand_sizes += [Pair(size, total - size) for size in range(1, total)]
        if not state.limbo:
            break
    return hand_sizes


def check_deal_size(validation: RoundValidation) -> None:
    hand_sizes = validation.hand_sizes
    if hand_sizes == FULL_DECK_HAND_SIZES:
        return
    findings = validation.findings
    parsed_round = validation.parsed_round
    header = validation.transcript.header
    line = parsed_round.tricks[0].line
    description = f"{hand_sizes.player} cards and {hand_sizes.dealer}"
    is_stated = validation.known_deal or hand_sizes.player == header.hand_size or header.is_builtin
    is_small = max(hand_sizes) <= MAX_UNSTATED_HAND_SIZE and parsed_round.end_line
    if hand_sizes == TWO_DECK_HAND_SIZES:
        findings.notes.append("it plays with two decks")
        findings.add_inconclusive(line, "whether two decks are allowed", is_rule_independent=True)
    elif validation.candidate.assignment.requires_full_deck and not validation.has_full_deck:
        file_says = f"{pluralize(sum(hand_sizes), 'card')} are dealt"
        fault = Fault("short-deck", parsed_round.last_line, None, file_says, "all 52 are")
        findings.add_fault(fault, not findings.inconclusive_checks, "the size of the deck")
    elif not is_stated and not is_small:
        subject = f"whether it is right that the game starts from {description}"
        if not parsed_round.has_start:
            subject += f"; {TRUNCATED_START_MESSAGE}"
        findings.add_inconclusive(line, subject, is_rule_independent=True)
    elif hand_sizes.player != hand_sizes.dealer:
        findings.notes.append(f"the deal is uneven: {description}")


def check_assigned_deal(validation: RoundValidation, deal: Deal) -> None:
    """Compare the round's cards with `deal`, and set `known_deal` if they match."""
    fault = _find_first_difference(validation, deal)
    if not fault:
        validation.known_deal = deal
        return
    is_full_peace = not validation.candidate.has_wars and len(validation.tricks) >= FULL_HAND_SIZE
    validation.findings.add_fault(
        fault, validation.parsed_round.has_start or is_full_peace, "the deal"
    )


def _find_first_difference(validation: RoundValidation, deal: Deal) -> Fault | None:
    transcript = validation.transcript
    drawn_counts = dict.fromkeys(Side, 0)
    tricks = validation.tricks[: max(validation.hand_sizes)]
    for trick_number, (trick, state) in enumerate(zip(tricks, validation.states, strict=False), 1):
        for side, card, line in trick.iter_plays():
            hand = deal.hands.of(side)
            index = drawn_counts[side]
            name = transcript.format_card(card)
            if index < len(hand) and name != transcript.format_card(hand[index]):
                file_says = f"{transcript.format_side(side)} played {name}"
                rules_say = f"the deal that was handed out has {hand[index]} there"
                return Fault("wrong-deal", line, trick_number, file_says, rules_say)
            drawn_counts[side] += state.drawn_counts.of(side)
        if state.is_uncertain:
            break
    return None


def compute_deal_fingerprint(parsed_round: ParsedRound) -> str | None:
    """Return a hash that is independent of wording and notation, or None for a short round."""
    rows = []
    for trick in parsed_round.tricks[:_FINGERPRINT_TRICK_COUNT]:
        if trick.cards:
            rows.append(sorted([trick.cards.player.rank, trick.cards.dealer.rank]))
    if not rows and len(parsed_round.tricks) >= _MIN_FINGERPRINT_ROW_COUNT:
        for trick in parsed_round.tricks:
            rows.append(sorted(count.value for count in trick.counts))
    if len(rows) < _FINGERPRINT_TRICK_COUNT:
        return None
    return sha256(repr(rows).encode()).hexdigest()


def list_shuffle_notes(rounds: list[ParsedRound]) -> list[str]:
    notes = []
    if any(map(_is_unshuffled, rounds)):
        notes.append("the deck was never shuffled")
    first_fingerprint = compute_deal_fingerprint(rounds[0]) if len(rounds) > 1 else None
    fingerprints = map(compute_deal_fingerprint, rounds)
    if first_fingerprint and all(value == first_fingerprint for value in fingerprints):
        notes.append("every round has the same deal")
    return notes


def _is_unshuffled(parsed_round: ParsedRound) -> bool:
    """However a fresh deck is dealt, a side's ranks change by one or two fixed differences."""
    card_pairs = [trick.cards for trick in parsed_round.tricks[: len(FACES)] if trick.cards]
    if len(set(card_pairs)) < _FINGERPRINT_TRICK_COUNT:
        return False
    difference_counts = Counter[int]()
    for before, after in pairwise(card_pairs):
        difference_counts[(after.player.rank - before.player.rank) % len(FACES)] += 1
        difference_counts[(after.dealer.rank - before.dealer.rank) % len(FACES)] += 1
    top_two_total = sum(sorted(difference_counts.values())[-2:])
    return top_two_total >= _MIN_UNSHUFFLED_FRACTION * difference_counts.total()
