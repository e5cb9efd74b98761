"""Game files: `key: value` lines with the hands, a seed or both, and optionally a Duel's plays."""

import json
import re
from itertools import islice, pairwise
from typing import Any

from peace_tui.engine import Card, Deal, Mode, Pair, Side
from peace_tui.engine.cards import PACK, format_cards
from peace_tui.engine.games import get_features
from peace_tui.engine.record import Record
from peace_tui.errors import quote_truncated
from peace_tui.files import hands, key_lines
from peace_tui.files.key_lines import CARD_KEYS, HAND_KEYS, KEYS, KeyLine
from peace_tui.files.source import SourceFile
from peace_tui.options import OPTIONS, GameOptions, get_house_rules, make_rules, make_shuffled_deal

_JSON_START_PATTERN = re.compile(rf'^ *(?=\{{\s*"(event|rules|{"|".join(KEYS)})" ?:)', re.MULTILINE)
_JSON_EVENT_PATTERN = re.compile(r'\{ ?"event": ?"(?:turn|trick|end)"')
# Matches a run of whitespace, comments and JSON events, none of which is parsed.
_IGNORED_TEXT_PATTERN = re.compile(rf"(?:\s++|#.*+|{_JSON_EVENT_PATTERN.pattern}.*+)*+")
MAX_CONTENT_LENGTH = 50_000
"""The number of characters that are parsed. A whole Duel in words needs about 2,000."""


def format_record(record: Record) -> str:
    deal = record.deal
    fields = {"mode": deal.rules.mode, "seed": deal.seed, **get_house_rules(deal.rules)}
    if "level" in get_features(deal.rules.mode).rule_names:
        fields["level"] = deal.rules.level
    for side in Side:
        fields[side] = format_cards(deal.hands.of(side))
    if record.plays:
        fields["plays"] = format_cards(record.plays)
    text = ""
    for key, value in fields.items():
        if value is not None:
            text += f"{key}: {value}\n"
    return text


def parse_record(
    source: SourceFile, overrides: GameOptions, default_mode: Mode = Mode.PEACE
) -> Record:
    """Parse a game file, with `overrides` replacing its options. Raises InputError if invalid."""
    source = _truncate_source(source)
    parser = _GameFileParser(source)
    json_line_numbers = parser.parse_json_deal()
    lines = _get_content_lines(source, json_line_numbers)
    has_headings = key_lines.has_headings([text for _, text in lines])
    for (line_number, line), (_, next_line) in pairwise([*lines, (0, "")]):
        heading = key_lines.parse_heading(line) if has_headings else None
        if heading:
            parser.add_entry(line_number, heading)
        elif parser.has_parsed_key or not key_lines.is_title(line, next_line):
            parser.parse_line(line_number, line)
    return parser.build_record(overrides, default_mode)


def _truncate_source(source: SourceFile) -> SourceFile:
    """Return the lines of `source` that end within `MAX_CONTENT_LENGTH` characters.

    This bounds the parser's time and memory. Raises InputError if a later line needs parsing.
    """
    text = source.normalized_text
    if len(text) <= MAX_CONTENT_LENGTH:
        return source
    end_offset = text.rfind("\n", 0, MAX_CONTENT_LENGTH) + 1
    line_count = text.count("\n", 0, end_offset)
    if not _IGNORED_TEXT_PATTERN.fullmatch(text, end_offset):
        raise source.make_error(
            f"too long for a game file, which must give its rules and up to {len(PACK)} cards in "
            f"its first {MAX_CONTENT_LENGTH:,} characters",
            line_count + 1,
        )
    raw_lines = source.raw_text.split("\n", line_count)[:line_count]
    return SourceFile(source.name, "\n".join(raw_lines))


def _get_content_lines(source: SourceFile, json_line_numbers: range) -> list[tuple[int, str]]:
    """Return the numbered lines, excluding comments, a JSON deal and its redundant later events."""
    lines = []
    for line_number, line in source.iter_lines():
        text = line.partition("#")[0].strip()
        if not text or line_number in json_line_numbers:
            continue
        if json_line_numbers and _JSON_EVENT_PATTERN.match(text):
            continue
        lines.append((line_number, text))
    return lines


class _GameFileParser:
    """Accumulates the options and cards of a game file, and builds its record."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._options: dict[str, Any] = {}
        self._cards: dict[str, list[hands.CardReference]] = {key: [] for key in CARD_KEYS}
        self._line_numbers: dict[str, int] = {}
        self._last_key: str | None = None

    @property
    def has_parsed_key(self) -> bool:
        return self._last_key is not None

    def parse_json_deal(self) -> range:
        """Parse the deal event of `peace text --json`, if present, and return its line numbers."""
        text = self._source.normalized_text
        match = _JSON_START_PATTERN.search(text)
        if not match:
            return range(0)
        first_line_number = text.count("\n", 0, match.end()) + 1
        try:
            fields, end_offset = json.JSONDecoder().raw_decode(text, match.end())
        except (ValueError, RecursionError) as error:
            line_number = getattr(error, "lineno", first_line_number)
            raise self._source.make_error(
                "the JSON is truncated or malformed", line_number
            ) from None
        if fields.pop("event", "deal") != "deal":
            raise self._source.make_error(
                "the JSON must start with its 'deal' event", first_line_number
            )
        rules = {}
        if isinstance(fields.get("rules"), dict):
            rules = fields.pop("rules")
        for key, value in [*fields.items(), *rules.items()]:
            if value is not None:
                value_text = json.dumps(value, ensure_ascii=False)
                self.add_entry(first_line_number, KeyLine(key, value_text))
        self._last_key = None
        last_line_number = text.count("\n", 0, end_offset) + 1
        return range(first_line_number, last_line_number + 1)

    def parse_line(self, line_number: int, line: str) -> None:
        entry = key_lines.parse_key_line(line)
        if entry:
            self.add_entry(line_number, entry)
        elif self._last_key in self._cards:
            self._add_cards(line_number, line, self._last_key)
        else:
            raise self._source.make_error(
                f"{self._source.quote(line_number, line)} has no key; write 'player: QC AD' or "
                "'mode: war', or put # before a comment",
                line_number,
            )

    def add_entry(self, line_number: int, entry: KeyLine) -> None:
        key = entry.normalized_key
        if key not in KEYS:
            raise self._source.make_error(
                f"unknown key {self._source.quote(line_number, entry.key)}; "
                f"did you mean '{key_lines.suggest_key(entry)}'? (put # before a comment)",
                line_number,
            )
        if key in CARD_KEYS:
            is_duplicate = key in self._line_numbers
            self._add_cards(line_number, entry.value, key)
        else:
            value = self._parse_option(line_number, key, entry.value.strip(" '\",;"))
            is_duplicate = self._options.setdefault(key, value) != value
        if is_duplicate:
            raise self._source.make_error(
                f"'{key}' is given twice; it is first on line {self._line_numbers[key]}",
                line_number,
            )
        self._line_numbers.setdefault(key, line_number)
        self._last_key = key

    def build_record(self, overrides: GameOptions, default_mode: Mode) -> Record:
        deal = self._build_deal({"mode": default_mode, **self._options, **overrides})
        plays = self._resolve_plays(deal)
        return Record(deal, plays, tricks=len(plays) // 2)

    def _parse_option(self, line_number: int, key: str, value: str) -> object:
        try:
            return OPTIONS[key].parse(value)
        except ValueError as error:
            quoted_original = self._source.quote(line_number, value)
            message = str(error).replace(quote_truncated(value), quoted_original, count=1)
            raise self._source.make_error(f"{key}: {message}", line_number) from None

    def _add_cards(self, line_number: int, text: str, key: str) -> None:
        cards = self._cards[key]
        # One card more than a full pack guarantees a duplicate, which `resolve_hands` reports.
        max_card_count = len(PACK) + 1 - len(cards)
        references = hands.parse_card_references(self._source, line_number, text)
        cards += islice(references, max_card_count)

    def _build_deal(self, options: GameOptions) -> Deal:
        if not any(key in self._line_numbers for key in HAND_KEYS):
            if self._line_numbers and "seed" in options:
                return make_shuffled_deal(options)
            raise self._source.make_error(
                "no game found; expected 'player:' and 'dealer:' hands, or a 'seed:'"
            )
        for side in Side:
            if not self._cards[side]:
                raise self._source.make_error(
                    f"the {side}'s hand is missing; give it as '{side}: QC AD 2H'",
                    self._line_numbers.get(side, max(self._line_numbers.values())),
                )
        rules = make_rules(options)
        references = Pair(self._cards[Side.PLAYER], self._cards[Side.DEALER])
        resolved_hands = hands.resolve_hands(
            self._source, references, rules, is_ace_explicit="ace" in options
        )
        return Deal(rules, resolved_hands, options.get("seed"))

    def _resolve_plays(self, deal: Deal) -> tuple[Card, ...]:
        features = get_features(deal.rules.mode)
        references = self._cards["plays"]
        if features.has_choices:
            return hands.resolve_plays(self._source, references, deal)
        # If `--mode` overrides a Duel file's mode, use its hands and ignore its plays.
        if references and not get_features(make_rules(self._options).mode).has_choices:
            raise self._source.make_error(
                f"{features.title} has no choices, and so no 'plays'; for Duel, add 'mode: duel'",
                self._line_numbers["plays"],
            )
        return ()
