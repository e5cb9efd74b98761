"""Time and memory with long games and large histories."""

import sqlite3
from contextlib import closing
from itertools import cycle, islice
from statistics import median

from tests.support.games import (
    LONG_WAR_DEAL,
    PEACE_7,
    WAR_7,
    make_stored_duel,
    save_deal,
    save_game,
)
from tests.support.terminal import PEACE_COMMAND
from tests.tools.bench.measure import Pty, read_memory_mb, report_metric, temporary_directory
from tests.tools.bench.terminal import compare_timings

_COPIED_COLUMNS = (
    "mode, down, pickup, short, seed, player, dealer, played_at, tricks, winner, reason, "
    "player_score, dealer_score, level, plays, given_away, habits"
)


def fill_history(home, game_count):
    """Store `game_count` finished games (at least 2): Wars and ranked Duels in turn."""
    war_id, duel_id = 1, 2
    save_deal(home, WAR_7)
    save_game(home / "history.db", make_stored_duel(7, "easy"))
    save_deal(home, PEACE_7, trick_count=0)
    with closing(sqlite3.connect(home / "history.db")) as db, db:
        # Leave no current Duel, and no missing skill score for the game to compute.
        db.execute("DELETE FROM settings WHERE name = 'duel_game'")
        db.execute("UPDATE games SET given_away = 1, habits = '[]' WHERE id = ?", (duel_id,))
        insert_sql = (
            f"INSERT INTO games ({_COPIED_COLUMNS}) "
            f"SELECT {_COPIED_COLUMNS} FROM games WHERE id = ?"
        )
        source_ids = islice(cycle([(war_id,), (duel_id,)]), max(0, game_count - 2))
        db.executemany(insert_sql, source_ids)


def measure_history_seconds(home, should_time_start_up):
    with Pty(PEACE_COMMAND, home) as pty:
        pty.drain(0.2)
        return pty.start_seconds if should_time_start_up else pty.measure_response(b"h", b"Result")


def measure_finished_game(deal):
    """Return the memory in MB after finishing `deal`, and the median seconds of a replay seek."""
    rules = deal.rules
    options = ["--mode", rules.mode, "--pickup", rules.pickup, "--seed", deal.seed]
    with temporary_directory() as home, Pty([*PEACE_COMMAND, *options], home) as pty:
        pty.measure_response(b"f", b"again?")
        seek_durations = []
        # The escape sequences are the Home and End keys.
        for key in [b"\x1b[H", b"]", b"\x1b[F", b"["] * 10:
            pty.drain(0.05)
            seek_durations.append(pty.measure_response(key))
        return read_memory_mb(pty.pid, "Rss"), median(seek_durations)


def run_benchmark():
    with temporary_directory() as large_home, temporary_directory() as small_home:
        fill_history(large_home, 100_000)
        fill_history(small_home, 10)
        for name, is_start_up in (("Start-up", True), ("History screen", False)):
            compare_timings(
                f"{name} with 100,000 games, over ten",
                lambda is_start_up=is_start_up: measure_history_seconds(large_home, is_start_up),
                lambda is_start_up=is_start_up: measure_history_seconds(small_home, is_start_up),
                maximum=None,
                round_count=9,
            )
    (long_mb, long_seek_seconds), (short_mb, short_seek_seconds) = (
        measure_finished_game(LONG_WAR_DEAL),
        measure_finished_game(WAR_7),
    )
    report_metric(
        "MB for a game of 446,104 tricks, beyond a short one", long_mb - short_mb, maximum=100
    )
    report_metric(
        "A seek in it, over a short one",
        long_seek_seconds / short_seek_seconds,
        detail=f"{long_seek_seconds * 1000:.1f} ms",
    )
