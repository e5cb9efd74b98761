"""Conversion between the store's models and SQL rows."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from datetime import date

from peace_tui.engine import Card, Deal, End, GameOverError, Mode, Pair, Reason, Rules, Side
from peace_tui.engine.cards import format_cards
from peace_tui.engine.events import RESIGNATION_REASONS
from peace_tui.engine.games import get_features
from peace_tui.engine.games.war import TRICK_LIMIT
from peace_tui.engine.habits import Habit, HabitCost, SkillScore
from peace_tui.engine.record import Record
from peace_tui.store.database import StoreError
from peace_tui.store.models import (
    CategoryTotals,
    DamagedEntry,
    GameCategory,
    GameSummary,
    HistoryEntry,
    StoredGame,
    TargetScore,
)

# Derived from `Rules`, so that a new rule that has no column fails every save, instead of being
# silently omitted.
_RULE_COLUMNS = [field.name for field in fields(Rules)]
# A longer game of War is validated only this far, because opening it must not delay input.
_MAX_VALIDATED_TRICKS = 1000
_MAX_SCORE = 52  # every card in the pack
# Each of the player's choices, at most one per card, can cost at most the whole range of margins.
_MAX_CARDS_LOST = _MAX_SCORE * _MAX_SCORE
_MAX_TOTAL = 2**62  # A total can still be incremented without overflowing SQLite's integers.
_MAX_TIMESTAMP = 32_503_680_000
"""The start of the year 3000, after which `time.localtime` fails on Windows."""


class DamagedGameError(StoreError):
    """The row of the game `game_id` is invalid. The other rows are unaffected."""

    def __init__(self, game_id: int) -> None:
        super().__init__(f"game {game_id} is damaged")
        self.game_id = game_id


def encode_deal_columns(game: StoredGame) -> dict[str, object]:
    """Return the columns that are fixed when `game` is dealt."""
    deal = game.record.deal
    rules = {name: getattr(deal.rules, name) for name in _RULE_COLUMNS}
    return rules | {
        "seed": None if deal.seed is None else str(deal.seed),
        "player": format_cards(deal.hands.player),
        "dealer": format_cards(deal.hands.dealer),
        "seat": game.seat,
        "opponent": game.opponent,
        "shared_id": game.shared_id,
        "par": game.target.margin if game.target else None,
        "daily": game.day.isoformat() if game.day else None,
    }


def encode_progress_columns(game: StoredGame, summary: GameSummary) -> dict[str, object]:
    """Return the columns that change as `game` is played."""
    columns: dict[str, object] = {
        "played_at": int(time.time()),
        "tricks": game.record.tricks,
        "plays": format_cards(game.record.plays),
        "player_score": summary.score.player,
        "dealer_score": summary.score.dealer,
        "winner": None,
        "reason": None,
        "practice": game.is_practice,
        "hinted": game.is_hinted,
    }
    if summary.end:
        columns["winner"] = summary.end.winner
        columns["reason"] = summary.end.reason
    return columns


def decode_optional_game(row: sqlite3.Row | None) -> StoredGame | None:
    return decode_game(row) if row else None


def decode_game(row: sqlite3.Row) -> StoredGame:
    """Return the game in `row`. Raise DamagedGameError if it is invalid or cannot be replayed."""
    try:
        game = _decode_game_columns(row)
        _validate_moves(game)
    except (ValueError, GameOverError) as error:
        raise DamagedGameError(row["id"]) from error
    return game


def decode_entry(row: sqlite3.Row) -> HistoryEntry | DamagedEntry:
    """Return the entry for `row`. Its moves are not replayed, so `decode_game` may still fail."""
    try:
        return _decode_entry_columns(row)
    except ValueError:
        return DamagedEntry(row["id"])


def decode_valid_entries(game_rows: Iterable[sqlite3.Row]) -> Iterator[HistoryEntry]:
    """Yield the entry for each of `game_rows`, skipping damaged ones."""
    for row in game_rows:
        entry = decode_entry(row)
        if isinstance(entry, HistoryEntry):
            yield entry


def _decode_game_columns(row: sqlite3.Row) -> StoredGame:
    hands = Pair(_decode_cards(row, "player"), _decode_cards(row, "dealer"))
    deal = Deal(_decode_rules(row), hands, _decode_seed(row))
    trick_count = _decode_int(row, "tricks", 0, TRICK_LIMIT)
    reason = _decode_reason(row)
    resignation = None
    if reason and reason in RESIGNATION_REASONS:
        resignation = End(Side(row["winner"]), reason, trick_count)
    return StoredGame(
        Record(deal, _decode_cards(row, "plays"), trick_count, resignation),
        id=row["id"],
        is_practice=bool(row["practice"]),
        is_hinted=bool(row["hinted"]),
        target=_decode_target(row),
        seat=Side(row["seat"]),
        opponent=_decode_text(row, "opponent"),
        shared_id=_decode_text(row, "shared_id"),
        is_finished=reason is not None,
    )


def _validate_moves(stored_game: StoredGame) -> None:
    """Raise ValueError or GameOverError unless the moves lead to the stored state."""
    record = stored_game.record
    if record.tricks > _MAX_VALIDATED_TRICKS and not stored_game.has_choices:
        # Raises GameOverError if the game is shorter.
        Record(record.deal, tricks=_MAX_VALIDATED_TRICKS).replay()
    elif stored_game.with_progress(record.replay()) != stored_game:
        raise ValueError("tricks, plays and reason are inconsistent")


def _decode_entry_columns(row: sqlite3.Row) -> HistoryEntry:
    rules = _decode_rules(row)
    seat = Side(row["seat"])
    is_shared = row["shared_id"] is not None
    features = get_features(rules.mode)
    score = Pair(
        _decode_int(row, "player_score", 0, _MAX_SCORE),
        _decode_int(row, "dealer_score", 0, _MAX_SCORE),
    )
    winner = None
    if row["winner"] is not None:
        winner = Side.PLAYER if Side(row["winner"]) is seat else Side.DEALER
    limbo_count = 0
    if not features.has_win_piles:
        dealt_cards = f"{row['player']} {row['dealer']}".split()
        limbo_count = len(dealt_cards) - sum(score)
    reason = _decode_reason(row)
    is_secret = reason is None and _decode_game_columns(row).is_deal_secret
    return HistoryEntry(
        id=row["id"],
        category=GameCategory.from_rules(rules, is_shared, is_daily=row["daily"] is not None),
        level=rules.level if features.has_choices and not is_shared else None,
        seed=None if is_secret else _decode_seed(row),
        played_at=_decode_int(row, "played_at", 0, _MAX_TIMESTAMP),
        trick_count=_decode_int(row, "tricks", 0, TRICK_LIMIT),
        score=score.order_from(seat),
        limbo_count=limbo_count,
        winner=winner,
        reason=reason,
        is_practice=bool(row["practice"]),
        is_hinted=bool(row["hinted"]),
        is_peeked=bool(row["peeked"]),
        target=_decode_target(row),
        opponent=_decode_text(row, "opponent"),
        skill_score=_decode_skill_score(row),
    )


def encode_skill_score(skill_score: SkillScore) -> dict[str, object]:
    """Return the skill columns. `habits` is a JSON list of [habit, count, cards lost]."""
    return {"given_away": skill_score.cards_lost, "habits": json.dumps(skill_score.habit_costs)}


def decode_valid_totals(row: sqlite3.Row) -> dict[str, int]:
    """Return the fields of `CategoryTotals` in `row` by name, omitting invalid ones."""
    values = {}
    for name in CategoryTotals._fields:
        minimum = -_MAX_TOTAL if name == "streak" else 0
        with suppress(ValueError):
            values[name] = _decode_int(row, name, minimum, _MAX_TOTAL)
    return values


def encode_totals(category: GameCategory, totals: CategoryTotals) -> dict[str, object]:
    return {"category": category.key, **totals._asdict()}


def _decode_rules(row: sqlite3.Row) -> Rules:
    return Rules(**{name: row[name] for name in _RULE_COLUMNS})


def _decode_skill_score(row: sqlite3.Row) -> SkillScore | None:
    """Return the skill score, or None if it is missing or invalid, since it can be recomputed."""
    if row["given_away"] is None:
        return None
    try:
        habit_costs = []
        for habit, occurrence_count, cards_lost in json.loads(row["habits"]):
            habit_costs.append(
                HabitCost(Habit(habit), int(occurrence_count), _decode_cards_lost(cards_lost))
            )
        return SkillScore(_decode_cards_lost(row["given_away"]), habit_costs)
    except ValueError, TypeError, OverflowError:
        return None


def _decode_cards_lost(value: float) -> float:
    if not 0 <= value <= _MAX_CARDS_LOST:
        raise ValueError(f"cards lost must be from 0 to {_MAX_CARDS_LOST}, not {value!r}")
    return float(value)


def _decode_target(row: sqlite3.Row) -> TargetScore | None:
    if row["par"] is None and row["daily"] is None:
        return None
    if row["mode"] != Mode.DUEL:
        raise ValueError(f"par and daily must be NULL in mode {row['mode']!r}")
    day_text = _decode_text(row, "daily")
    day = None if day_text is None else date.fromisoformat(day_text)
    return TargetScore(_decode_int(row, "par", -_MAX_SCORE, _MAX_SCORE), day)


def _decode_reason(row: sqlite3.Row) -> Reason | None:
    return None if row["reason"] is None else Reason(row["reason"])


def _decode_seed(row: sqlite3.Row) -> int | None:
    seed_text = _decode_text(row, "seed")
    return None if seed_text is None else int(seed_text)


def _decode_cards(row: sqlite3.Row, column: str) -> tuple[Card, ...]:
    card_names = _decode_text(row, column) or ""
    return tuple(map(Card.parse, card_names.split()))


def _decode_text(row: sqlite3.Row, column: str) -> str | None:
    value = row[column]
    if value is None or (isinstance(value, str) and value.isprintable()):
        return value
    raise ValueError(f"{column} must be printable text or NULL, not {value!r}")


def _decode_int(row: sqlite3.Row, column: str, minimum: int, maximum: int) -> int:
    value = row[column]
    if isinstance(value, int) and minimum <= value <= maximum:
        return value
    raise ValueError(f"{column} must be an integer from {minimum} to {maximum}, not {value!r}")
