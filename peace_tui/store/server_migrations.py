"""The schema of a server's `tables.db`. Never edit a released migration: append a new one.

A row that cannot be parsed is left unchanged, and reported when it is loaded.
"""

import json
import secrets
import sqlite3
from typing import Any


def _migrate_rows_to_format_2(db: sqlite3.Connection) -> None:
    for row_key, text in db.execute("SELECT name, json FROM rows ORDER BY rowid").fetchall():
        kind, _, name = row_key.partition(" ")
        sql_table = "results" if kind == "result" else "tables"
        db.execute(f"REPLACE INTO {sql_table} VALUES (?, ?)", (name, _convert_format_1_row(text)))


def _convert_format_1_row(text: bytes) -> str | bytes:
    try:
        ((kind, old_fields),) = json.loads(text).items()
        new_fields = (
            _convert_format_1_result(old_fields)
            if kind == "Unfiled"
            else _convert_format_1_table(old_fields)
        )
        new_fields["record"]["deal"]["rules"]["ties"] = "suit"
    except ValueError, KeyError, TypeError, AttributeError:
        return text
    return json.dumps(new_fields)


def _convert_format_1_result(old_fields: dict[str, Any]) -> dict[str, Any]:
    game = old_fields["game"]
    return {
        "owner": old_fields["key"],
        "game": game["shared_id"],
        "record": game["record"],
        "seat": game["seat"],
        "opponent": game["opponent"],
    }


def _convert_format_1_table(old_fields: dict[str, Any]) -> dict[str, Any]:
    record = old_fields["record"]
    seats = [_convert_format_1_seat(seat, record) for seat in old_fields["seats"]]
    return {
        "name": old_fields["name"],
        "listed": old_fields["is_listed"],
        "game": old_fields["game_id"],
        "record": record,
        "seed_chosen": old_fields["is_seed_chosen"],
        "dealt": all(seat["owner"] for seat in seats),
        "seats": seats,
    }


def _convert_format_1_seat(old_fields: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    """Convert a seat. Guests could not reconnect, so their Duel seats get an unused user ID."""
    owner = old_fields["key"] or None
    has_started = record["plays"] or record["tricks"] or record["given_up"]
    if has_started and not owner:
        owner = f"guest {secrets.token_hex(16)}"
    is_reserved = bool(old_fields["key"] or record["plays"])
    return {
        "name": old_fields["name"],
        "owner": owner,
        "kept": is_reserved,
        "wins": old_fields["wins"],
    }


def _migrate_rows_to_format_3(db: sqlite3.Connection) -> None:
    for sql_table in ("tables", "results"):
        for name, text in db.execute(f"SELECT name, json FROM {sql_table}").fetchall():
            new_text = _convert_format_2_row(sql_table, text)
            db.execute(f"UPDATE {sql_table} SET json = ? WHERE name = ?", (new_text, name))


def _convert_format_2_row(sql_table: str, text: str | bytes) -> str | bytes:
    try:
        row = json.loads(text)
        if sql_table == "results":
            row["practice"] = False
        else:
            for seat in row["seats"]:
                seat["run_out"] = False
                seat["taken_over"] = False
    except ValueError, KeyError, TypeError:
        return text
    return json.dumps(row)


MIGRATIONS = (
    ("CREATE TABLE rows (name TEXT PRIMARY KEY, json BLOB NOT NULL)",),
    (
        "CREATE TABLE tables (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
        "CREATE TABLE results (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
        # An attempt without a margin is unranked, but still blocks a later one from ranking.
        """CREATE TABLE tries (
            day TEXT NOT NULL,
            key TEXT NOT NULL,
            arrival INTEGER NOT NULL,
            name TEXT NOT NULL,
            margin INTEGER,
            PRIMARY KEY (day, key)
        ) WITHOUT ROWID""",
        _migrate_rows_to_format_2,
        "DROP TABLE rows",
    ),
    (_migrate_rows_to_format_3,),
)
