"""Queries that save and find games, so that each is stored and counted once across processes.

Each function runs inside its caller's transaction.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date

from peace_tui.engine import Deal, End, Level, Mode, Pickup, Side
from peace_tui.engine.cards import format_cards
from peace_tui.engine.games import get_features
from peace_tui.engine.timeline import GameRecap
from peace_tui.store import rows
from peace_tui.store.models import CategoryTotals, DuelResult, GameCategory, GameSummary, StoredGame

FIRST_ATTEMPT_CONDITION = "daily IS NOT NULL AND NOT practice"
# Must match the condition of the index finished_duels, or SQLite scans every game.
FINISHED_DUEL_CONDITION = "mode = 'duel' AND reason IS NOT NULL"
# The SQL form of `StoredGame.is_counted_in_totals`. The releases that set `peeked` treated it
# like `hinted`.
_COUNTED_CONDITION = "NOT practice AND NOT ((hinted OR peeked) AND winner IS seat)"
# A game is rated if it is counted, is against a dealer, and has valid result columns.
_RATED_CONDITION = (
    f"{_COUNTED_CONDITION} AND shared_id IS NULL "
    "AND seat IN ('player', 'dealer') AND (winner IS NULL OR winner IN ('player', 'dealer'))"
)
_EMPTY_RECAP = GameRecap(max_war_pot=0, lead_change_count=0, max_winner_deficit=0)
_LEVELS_BY_NAME = {level.value: level for level in Level}
# A row is updated only if one of these changes, so that opening a game keeps its date and
# loading it does not overwrite its score.
_PROGRESS_COLUMNS = ("tricks", "plays", "reason", "hinted")


def save_game(db: sqlite3.Connection, game: StoredGame, summary: GameSummary) -> StoredGame:
    """Save `game` and return the stored game. A stale `game` does not overwrite its row."""
    row = _find_game_row(db, game)
    if row and _is_stale(game, row):
        game = _reject_stale_save(db, game, row)
    else:
        game = _write_game(db, _merge_stored_flags(db, game, row), summary, row)
    if not game.shared_id:
        _set_current_game(db, game)
    return game


def _find_game_row(db: sqlite3.Connection, game: StoredGame) -> sqlite3.Row | None:
    """Return the row of `game`, or None. All processes that play a game share one row."""
    if game.shared_id:
        for stored_game in _iter_games_with_same_deal(db, game):
            if stored_game.shared_id == game.shared_id:
                return get_row_by_id(db, stored_game.id)
        return None
    # A day has only one first attempt, so its date identifies the row.
    if game.day and not game.is_practice:
        return get_first_attempt_row(db, game.day)
    row = get_row_by_id(db, game.id)
    # If the file has been replaced, the id may belong to another game.
    if row and row["player"] == format_cards(game.record.deal.hands.player):
        return row
    return None


def _is_stale(game: StoredGame, row: sqlite3.Row) -> bool:
    """Return whether `row` holds a result or a move that `game` lacks."""
    if row["reason"] or row["tricks"] > game.record.tricks:
        return True
    return not format_cards(game.record.plays).startswith(row["plays"])


def _reject_stale_save(db: sqlite3.Connection, game: StoredGame, row: sqlite3.Row) -> StoredGame:
    """Return the stored game. Keep a stale `game`'s hint flag, since its hint is still shown."""
    stored_game = rows.decode_game(row)
    if game.is_hinted and not stored_game.is_finished:
        db.execute("UPDATE games SET hinted = 1 WHERE id = ?", (stored_game.id,))
        return replace(stored_game, is_hinted=True)
    return stored_game


def _merge_stored_flags(
    db: sqlite3.Connection, game: StoredGame, row: sqlite3.Row | None
) -> StoredGame:
    """Return `game` with its id and the practice and hint flags that the history implies."""
    if row:
        game = replace(
            game,
            id=row["id"],
            is_practice=game.is_practice or bool(row["practice"]),
            is_hinted=game.is_hinted or bool(row["hinted"]),
        )
    else:
        game = replace(game, id=None)
    if _should_mark_as_practice(db, game):
        return replace(game, is_practice=True)
    return game


def _should_mark_as_practice(db: sqlite3.Connection, game: StoredGame) -> bool:
    """Return whether another ranked game is active, or the same deal was already finished."""
    if game.day:
        return False  # Demoting a first attempt would make the next attempt ranked.
    if game.is_ranked and game.record.tricks:
        active_row = _get_active_ranked_row(db, game.record.deal.rules.mode)
        if active_row and active_row["id"] != game.id and _decode_valid_game(active_row):
            return True
    same_deal_games = _iter_games_with_same_deal(db, game)
    return game.is_finished and any(stored_game.is_finished for stored_game in same_deal_games)


def _write_game(
    db: sqlite3.Connection, game: StoredGame, summary: GameSummary, row: sqlite3.Row | None
) -> StoredGame:
    columns = rows.encode_progress_columns(game, summary)
    if not row:
        game_id = _insert_row(db, "INSERT INTO games", columns | rows.encode_deal_columns(game))
        game = replace(game, id=game_id)
    elif any(row[name] != columns[name] for name in _PROGRESS_COLUMNS):
        assignments = ", ".join(f"{name} = ?" for name in columns)
        db.execute(f"UPDATE games SET {assignments} WHERE id = ?", (*columns.values(), game.id))
    mode = game.record.deal.rules.mode
    if game.is_active_ranked:
        save_settings(db, {f"{mode}_at_stake": game.id})
    if summary.end:
        save_settings(db, {f"{mode}_finished": game.id})
        if game.is_counted_in_totals(summary.end.winner):
            _add_to_totals(db, game, summary.end, summary.recap)
    return game


def _add_to_totals(db: sqlite3.Connection, game: StoredGame, end: End, recap: GameRecap) -> None:
    category = GameCategory.from_rules(
        game.record.deal.rules, bool(game.shared_id), is_daily=bool(game.day)
    )
    previous_totals = get_totals(db, category, excluded_game_id=game.id) or CategoryTotals()
    updated_totals = previous_totals.with_result(end, recap, game.seat)
    _insert_row(db, "REPLACE INTO totals", rows.encode_totals(category, updated_totals))


def get_totals(
    db: sqlite3.Connection, category: GameCategory, excluded_game_id: int | None = None
) -> CategoryTotals | None:
    """Return the totals of `category`, or None if it has no counted game.

    An invalid column is recounted from the games other than `excluded_game_id`. The biggest war
    and the deepest comeback would need a replay of every game, so they restart at 0 instead.
    """
    row = db.execute("SELECT * FROM totals WHERE category = ?", (category.key,)).fetchone()
    if not row:
        return None
    valid_values = rows.decode_valid_totals(row)
    totals = CategoryTotals()
    if len(valid_values) < len(CategoryTotals._fields):
        cursor = db.execute(
            f"SELECT * FROM games WHERE {_COUNTED_CONDITION} AND mode = ? AND id IS NOT ? "
            "ORDER BY played_at, id",
            (category.mode, excluded_game_id),
        )
        for entry in rows.decode_valid_entries(cursor):
            if entry.reason and entry.category == category:
                end = End(entry.winner, entry.reason, entry.trick_count)
                totals = totals.with_result(end, _EMPTY_RECAP, Side.PLAYER)
    return totals._replace(**valid_values)


def _insert_row(
    db: sqlite3.Connection, statement_prefix: str, columns: Mapping[str, object]
) -> int | None:
    column_names = ", ".join(columns)
    placeholders = ", ".join("?" * len(columns))
    return db.execute(
        f"{statement_prefix} ({column_names}) VALUES ({placeholders})", [*columns.values()]
    ).lastrowid


def _set_current_game(db: sqlite3.Connection, game: StoredGame) -> None:
    mode = game.record.deal.rules.mode
    # Delete the replaced game if it has no trick. Keep a first attempt, to preserve its hint flag.
    replaced_row = db.execute(
        "SELECT * FROM games WHERE tricks = 0 AND (daily IS NULL OR practice) AND id != ? "
        "AND id = (SELECT value FROM settings WHERE name = ?)",
        (game.id, f"{mode}_game"),
    ).fetchone()
    if replaced_row and _decode_valid_game(replaced_row):
        db.execute("DELETE FROM games WHERE id = ?", (replaced_row["id"],))
    save_settings(db, {"mode": mode, f"{mode}_game": game.id})


def save_settings(db: sqlite3.Connection, settings: Mapping[str, object]) -> None:
    db.executemany(
        "INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) "
        "DO UPDATE SET value = excluded.value WHERE value IS NOT excluded.value",
        settings.items(),
    )


def get_row_by_setting(db: sqlite3.Connection, name: str) -> sqlite3.Row | None:
    """Return the row of the game whose id is the value of the setting `name`, if any."""
    return _select_game_row(db, "id = (SELECT value FROM settings WHERE name = ?)", name)


def get_row_by_id(db: sqlite3.Connection, game_id: int | None) -> sqlite3.Row | None:
    return _select_game_row(db, "id = ?", game_id)


def get_first_attempt_row(db: sqlite3.Connection, day: date) -> sqlite3.Row | None:
    return _select_game_row(db, f"{FIRST_ATTEMPT_CONDITION} AND daily = ?", day.isoformat())


def _select_game_row(db: sqlite3.Connection, condition: str, value: object) -> sqlite3.Row | None:
    cursor = db.execute(f"SELECT * FROM games WHERE {condition}", (value,))
    row: sqlite3.Row | None = cursor.fetchone()
    return row


def get_active_ranked_game(db: sqlite3.Connection, mode: Mode) -> StoredGame | None:
    return rows.decode_optional_game(_get_active_ranked_row(db, mode))


def _get_active_ranked_row(db: sqlite3.Connection, mode: Mode) -> sqlite3.Row | None:
    row = get_row_by_setting(db, f"{mode}_at_stake")
    return row if row and row["mode"] == mode and row["reason"] is None else None


def _decode_valid_game(row: sqlite3.Row) -> StoredGame | None:
    """Return the game in `row`, or None if it is damaged, so that other games can be saved."""
    with suppress(rows.DamagedGameError):
        return rows.decode_game(row)
    return None


def list_duel_results(db: sqlite3.Connection, after_id: int, limit: int) -> list[DuelResult]:
    """Return the next `limit` finished Duels, unrated ones included so that the scan is bounded."""
    cursor = db.execute(
        # The last column is `DuelResult.points`. `winner` is NULL for a tie.
        f"SELECT id, CASE WHEN {_RATED_CONDITION} THEN level END, coalesce(winner = seat, 0.5) "
        f"FROM games WHERE {FINISHED_DUEL_CONDITION} AND id > ? ORDER BY id LIMIT ?",
        (after_id, limit),
    )
    return [
        DuelResult(game_id, _LEVELS_BY_NAME.get(level_name), points)
        for game_id, level_name, points in cursor
    ]


def find_recorded_game(db: sqlite3.Connection, game: StoredGame) -> StoredGame | None:
    """Return the stored version of the finished `game`, or None if its end is not saved."""
    row = _find_game_row(db, game)
    stored_game = _decode_valid_game(row) if row else None
    if stored_game and stored_game.is_finished and stored_game.record.plays == game.record.plays:
        return stored_game
    return None


def find_unfinished_challenge(db: sqlite3.Connection, challenge: StoredGame) -> StoredGame | None:
    """Return the latest game of `challenge`, or None if there is none or it is finished."""
    for stored_game in _iter_games_with_same_deal(db, challenge):
        has_same_rules = stored_game.record.deal == challenge.record.deal
        if has_same_rules and stored_game.target == challenge.target:
            return None if stored_game.is_finished else stored_game
    return None


def _iter_games_with_same_deal(db: sqlite3.Connection, game: StoredGame) -> Iterator[StoredGame]:
    """Yield the undamaged games whose deal is equivalent to that of `game`, newest first."""
    deal = game.record.deal
    # The 16-character prefix is the expression of the index games_by_deal.
    candidate_rows = db.execute(
        "SELECT * FROM games WHERE substr(player, 1, 16) = substr(?, 1, 16) AND mode = ? "
        "ORDER BY id DESC",
        (format_cards(deal.hands.player), deal.rules.mode),
    ).fetchall()
    deal_key = _get_deal_key(deal)
    for row in candidate_rows:
        stored_game = _decode_valid_game(row)
        if stored_game and _get_deal_key(stored_game.record.deal) == deal_key:
            yield stored_game


def _get_deal_key(deal: Deal) -> dict[str, object]:
    """Return a key that is equal for two deals if they amount to the same game."""
    features = get_features(deal.rules.mode)
    deal_key: dict[str, object] = {"hands": deal.hands}
    if features.has_choices:
        return deal_key  # Cards that were seen under any rules are no longer hidden.
    for name in features.rule_names:
        if name != "riffles":
            deal_key[name] = getattr(deal.rules, name)
    if deal_key.get("pickup") is Pickup.SHUFFLED:
        deal_key["seed"] = deal.seed or 0
    return deal_key
