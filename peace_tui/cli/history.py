"""List saved games, newest first."""

import asyncio
import json
import shutil
import sys
import textwrap
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import fmean

from peace_tui.arguments import CommandParser
from peace_tui.cli import output
from peace_tui.errors import CommandError, InputError
from peace_tui.formatting import coaching
from peace_tui.play.rating import load_rating
from peace_tui.play.skill_stats import load_recent_skill_scores
from peace_tui.play.write_queue import WriteQueue
from peace_tui.store.database import StoreError
from peace_tui.store.history import MAX_GAME_ID, HistoryStore
from peace_tui.store.models import (
    CategoryTotals,
    DamagedEntry,
    GameCategory,
    HistoryEntry,
    StoredGame,
)
from peace_tui.store.paths import get_history_path

_TABLE_HEADINGS = ["ID", "Last played", "Mode", "Result", "Tricks", "Score", "Gave away", "Seed"]


def add_options(parser: CommandParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def run_command(options: Namespace) -> int:
    # A game that cannot be loaded has no skill score, but is still listed.
    with _open_history_store(should_suppress_read_errors=True) as store:
        recent_scores = asyncio.run(load_recent_skill_scores(store, WriteQueue(store)))
        rating = None if options.json else asyncio.run(load_rating(store))
    with _open_history_store() as store:
        entries = _omit_damaged_entries(store.list_entries())
        totals = store.get_totals()
        solved_count = len(store.get_solved_puzzles())
        first_attempt_count = len(store.get_first_attempt_puzzles())
    if options.json:
        print(json.dumps([_serialize_entry(entry) for entry in entries]))
        return 0
    if rating and rating.game_count:
        print(rating.format_with_highest())
    _print_totals(totals)
    if solved_count:
        print(f"Puzzles: {solved_count:,} solved, {first_attempt_count:,} at the first try")
    if recent_scores:
        print(coaching.format_trend(fmean(skill_score.cards_lost for skill_score in recent_scores)))
    if entries:
        _print_table(entries)
    else:
        print("No games yet. Run 'peace' to play one.")
    return 0


def _omit_damaged_entries(entries: list[HistoryEntry | DamagedEntry]) -> list[HistoryEntry]:
    """Return the valid `entries`, and name each damaged one on standard error."""
    valid_entries = []
    for entry in entries:
        if isinstance(entry, DamagedEntry):
            print(f"peace: game {entry.id} is damaged, and is not listed", file=sys.stderr)
        else:
            valid_entries.append(entry)
    return valid_entries


@contextmanager
def _open_history_store(**options: bool) -> Iterator[HistoryStore]:
    path = get_history_path()
    try:
        # If the file is missing, use an in-memory store so that reading does not create it.
        with closing(HistoryStore(path if path.exists() else None, **options)) as store:
            yield store
    except StoreError as error:
        raise CommandError(f"{path}: {error}") from error


def load_stored_game(game_id: int) -> StoredGame:
    """Load a game from the history. Raises InputError if `game_id` does not exist."""
    with _open_history_store() as store:
        stored_game = store.load_game(game_id) if game_id <= MAX_GAME_ID else None
    if stored_game:
        return stored_game
    raise InputError(f"there is no game {game_id} in the history; 'peace history' lists them")


def _serialize_entry(entry: HistoryEntry) -> dict[str, object]:
    optional_fields = {
        "level": entry.level,
        "opponent": entry.opponent,
        "practice": entry.is_practice,
        "hinted": entry.is_hinted,
        "peeked": entry.is_peeked,
    }
    fields: dict[str, object] = {
        "id": entry.id,
        "mode": entry.mode,
        "seed": entry.seed,
        "tricks": entry.trick_count,
        "finished": entry.reason is not None,
        "winner": entry.winner,
    }
    for name, value in optional_fields.items():
        if value:
            fields[name] = value
    if entry.target:
        if entry.day:
            fields["daily"] = entry.day.isoformat()
        fields["par"] = entry.target.margin
    if entry.cards_lost is not None:
        fields["given_away"] = entry.cards_lost
    return fields


def _print_totals(totals: dict[GameCategory, CategoryTotals]) -> None:
    for category, category_totals in totals.items():
        results, streaks, records = category_totals.format_phrases()
        print(f"{category.title}: {', '.join(results)}")
        for phrases in (streaks, records):
            if phrases:
                print(f"  {', '.join(phrases)}")


def _print_table(entries: list[HistoryEntry]) -> None:
    rows = [_format_row(entry) for entry in entries]
    print()
    lines = output.format_table([_TABLE_HEADINGS, *rows], "><<<>>><")
    if sys.stdout.isatty():
        # A row with a Duel's seed exceeds 80 columns, and the terminal would wrap mid-seed.
        width = shutil.get_terminal_size().columns
        lines = [textwrap.fill(line, width, subsequent_indent="      ") for line in lines]
    print(*lines, sep="\n")


def _format_row(entry: HistoryEntry) -> list[object]:
    played_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.played_at))
    score = "{}-{}".format(*entry.score)
    cards_lost = "" if entry.cards_lost is None else f"{entry.cards_lost:.1f}"
    seed = "-" if entry.seed is None else str(entry.seed)
    tags = list(entry.tags)
    if entry.limbo_count:
        tags.insert(0, f"{entry.limbo_count} in limbo")
    seed_and_tags = "  ".join([seed, *tags])
    trick_count = f"{entry.trick_count:,}"
    return [
        entry.id,
        played_at,
        entry.mode,
        entry.result,
        trick_count,
        score,
        cards_lost,
        seed_and_tags,
    ]
