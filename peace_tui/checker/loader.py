"""Loads a game from a file that is either a game file or a transcript."""

import re

from peace_tui.checker.parser import DEFAULT_FORMAT_NAME, load_format, parse_transcript
from peace_tui.checker.parser.header import HEADER_SCAN_CHARS
from peace_tui.checker.validation import Assignment, ValidationResult, validate_transcript
from peace_tui.engine import Deal, Mode, Pair
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.files import gamefile
from peace_tui.files.source import SourceFile
from peace_tui.options import GameOptions, make_rules

# A wrong winner or tally leaves the hands intact, but these faults do not.
_FAULT_KINDS_THAT_HIDE_HANDS = {"missing-trick", "card-twice"}
# "#" starts a comment in a game file.
_HOMEWORK_LINE_PATTERN = re.compile(
    r"^[^#\n]{0,80}?\b(?:trick\s{1,9}number|(?:player|dealer|you|computer)\s{1,9}played)\s{0,9}:",
    re.IGNORECASE | re.MULTILINE,
)


def is_homework_transcript(source: SourceFile) -> bool:
    """Return whether `source` has the wording of the `homework` format, as no game file does."""
    return bool(_HOMEWORK_LINE_PATTERN.search(source.normalized_text, 0, HEADER_SCAN_CHARS))


def load_game(
    source: SourceFile, overrides: GameOptions, default_mode: Mode = Mode.PEACE
) -> Record:
    """Return the game in a game file, or the first deal of a transcript in the homework format."""
    if not is_homework_transcript(source):
        return gamefile.parse_record(source, overrides, default_mode)
    transcript = parse_transcript(source, load_format(DEFAULT_FORMAT_NAME))
    return Record(extract_deal(source, validate_transcript(transcript, Assignment()), overrides))


def extract_deal(source: SourceFile, result: ValidationResult, overrides: GameOptions) -> Deal:
    """Return the first round's deal. Raises InputError unless it shows each card exactly once."""
    transcript = result.transcript
    if not transcript.rounds or not transcript.has_cards:
        raise source.make_error("it shows no cards")
    tricks = transcript.rounds[0].tricks
    features = get_features(result.rules.mode)
    if features.has_wars:
        message = f"this is a transcript of {features.title}, which shows no whole deal"
        raise source.make_error(message)
    if not transcript.has_suits:
        raise source.make_error("it shows no suits, which a deal of Peace needs", tricks[0].line)
    for round_number, fault in result.faults:
        if round_number == 1 and fault.kind in _FAULT_KINDS_THAT_HIDE_HANDS:
            message = f"the file says {fault.file_says}, but {fault.rules_say}"
            raise source.make_error(f"{message}; 'peace check' lists every fault", fault.line)
    player_cards = tuple(trick.cards.player for trick in tricks if trick.cards)
    dealer_cards = tuple(trick.cards.dealer for trick in tricks if trick.cards)
    dealt_count = max(sum(result.rounds[0].hand_sizes), 2 * len(tricks))
    if len({*player_cards, *dealer_cards}) < dealt_count:
        line = min((check.line for check in result.inconclusive_checks), default=tricks[-1].line)
        raise source.make_error(f"a card is not found, perhaps in {source.quote(line)}", line)
    rules = make_rules({"ace": result.rules.ace, "ties": result.rules.ties, **overrides})
    return Deal(rules, Pair(player_cards, dealer_cards), overrides.get("seed"))
