"""Converts one round of a validated transcript to replay events, with a note at each fault."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from peace_tui.checker.loader import extract_deal
from peace_tui.checker.transcript import Transcript
from peace_tui.checker.validation import ValidationResult
from peace_tui.checker.validation.findings import RoundValidation
from peace_tui.checker.validation.replay import TrickState
from peace_tui.engine import Card, Deal, End, Pair, Side, Trick, View
from peace_tui.engine.sides import get_side_with_more
from peace_tui.errors import InputError, escape_control_chars
from peace_tui.files.source import SourceFile
from peace_tui.formatting.phrases import PlayerNames

_MAX_NAME_LENGTH = 12
_MAX_NOTES_PER_TRICK = 3


@dataclass(frozen=True)
class TranscriptReplay:
    names: PlayerNames
    initial_view: View
    events: list[Trick | End]
    notes: dict[int, str]
    """The faults and inconclusive checks, by trick number."""
    deal: Deal | None
    """The deal if the round shows all of it, so that the engine can replay it with odds."""


def build_replay(source: SourceFile, result: ValidationResult) -> TranscriptReplay:
    """Return the replay of the first round with a fault, or else of the first round.

    Raises InputError if the transcript shows no cards.
    """
    if not result.rounds or not result.transcript.has_cards:
        raise source.make_error("it shows no cards")
    round_number = result.faults[0][0] if result.faults else 1
    validation = result.rounds[round_number - 1]
    events = _build_events(validation)
    deal = None
    if round_number == 1 and events and isinstance(events[-1], End):
        with suppress(InputError):
            deal = extract_deal(source, result, {})
    hand_sizes = validation.hand_sizes
    initial_view = View(
        seat=Side.PLAYER,
        rules=result.rules,
        total_card_count=sum(hand_sizes),
        score=hand_sizes if validation.candidate.has_wars else Pair(0, 0),
        decks=hand_sizes,
    )
    notes = _build_notes(result, round_number)
    return TranscriptReplay(_build_names(result.transcript), initial_view, events, notes, deal)


def _build_names(transcript: Transcript) -> PlayerNames:
    """Return the format's names for the sides, so that the screen agrees with the notes."""
    player_name, dealer_name = (_shorten_name(transcript.format_side(side)) for side in Side)
    if transcript.format_side(Side.PLAYER) == "the player":
        return PlayerNames.from_seat(Side.PLAYER, dealer_name)
    return PlayerNames(None, Pair(player_name, dealer_name))


def _shorten_name(name: str) -> str:
    short_name = escape_control_chars(name.removeprefix("the "))[:_MAX_NAME_LENGTH]
    return short_name[:1].upper() + short_name[1:]


def _build_events(validation: RoundValidation) -> list[Trick | End]:
    has_wars = validation.candidate.has_wars
    events: list[Trick | End] = []
    for trick, state in zip(validation.tricks, validation.states, strict=False):
        if trick.cards:
            events.append(_build_trick(len(events) + 1, trick.cards, state, has_wars))
    state = validation.last_state
    if state.end and len(events) == len(validation.states):
        winner = state.end.winner if has_wars else get_side_with_more(state.cards_won)
        events.append(End(winner, state.end.reason, len(events)))
    return events


def _build_trick(number: int, cards: Pair[Card], state: TrickState, has_wars: bool) -> Trick:
    face_down: Pair[tuple[None, ...]] = Pair((), ())
    if not state.winner:
        face_down = Pair(*((None,) * (drawn_count - 1) for drawn_count in state.drawn_counts))
    return Trick(
        number,
        cards,
        state.winner,
        state.deck_sizes if has_wars else state.cards_won,
        state.limbo,
        pot=state.pot,
        decks=state.deck_sizes,
        face_down=face_down,
    )


def _build_notes(result: ValidationResult, round_number: int) -> dict[int, str]:
    """Attach each finding to the trick that contains its line, or else to the nearest trick."""
    validation = result.rounds[round_number - 1]
    messages = []
    for fault_round_number, fault in result.faults:
        if fault_round_number == round_number:
            message = f"Line {fault.line} says {fault.file_says}, but {fault.rules_say}."
            messages.append((fault.line, message))
    rounds = result.transcript.rounds
    round_start_lines = [parsed_round.tricks[0].line for parsed_round in rounds]
    for check in result.inconclusive_checks:
        if max(1, bisect_right(round_start_lines, check.line)) == round_number:
            messages.append((check.line, f"Line {check.line}: could not check {check.subject}."))
    trick_start_lines = _list_trick_start_lines(validation)
    messages_by_trick = defaultdict[int, list[str]](list)
    for line, message in sorted(messages):
        messages_by_trick[max(1, bisect_right(trick_start_lines, line))].append(message)
    return {
        trick_number: escape_control_chars(" ".join(trick_messages[:_MAX_NOTES_PER_TRICK]))
        for trick_number, trick_messages in messages_by_trick.items()
    }


def _list_trick_start_lines(validation: RoundValidation) -> list[int]:
    """List the first line of each replayed trick, which may be the line of its number."""
    lines = []
    for trick in validation.tricks[: len(validation.states)]:
        if trick.cards:
            lines.append(min(trick.line, trick.number.line) if trick.number else trick.line)
    return lines
