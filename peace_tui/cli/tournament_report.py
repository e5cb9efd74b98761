"""Text, JSON and CSV output of `peace tournament`. Entrant names and bot output are untrusted."""

import csv
import json
import shutil
import sys
from collections import Counter
from itertools import combinations, pairwise
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

lazy from rich.cells import cell_len

from peace_tui.cli.output import format_table, join_paragraphs
from peace_tui.errors import escape_control_chars, escape_csv_formula
from peace_tui.formatting.phrases import pluralize
from peace_tui.tournament.referee import GameResult
from peace_tui.tournament.standings import EntrantResult, Standings

_OUTCOME_COLUMNS = ("wins", "ties", "losses", "forfeits")
_CSV_COLUMNS = ("name", "games", *_OUTCOME_COLUMNS, "share", "low", "high", "ahead_of_next")
_MAX_STDERR_LINE_COUNT = 5
_MAX_STDERR_LINE_LENGTH = 200
_MAX_IN_MEMORY_SPOOL_BYTES = 2**18
_MIN_CROSS_TABLE_COLUMN_COUNT = 5
_SHARE_COLUMN_WIDTH = len("  100.0")


class TournamentReport:
    def __init__(self, names: list[str], seed: int, deal_count: int) -> None:
        """`deal_count` is the number of deals requested. An interrupted run plays fewer."""
        self.standings = Standings(names)
        self._seed = seed
        self._requested_deal_count = deal_count
        # A broken bot forfeits every game, so spool the list to disk.
        self._forfeit_spool = SpooledTemporaryFile(_MAX_IN_MEMORY_SPOOL_BYTES, "w+")  # noqa: SIM115
        self._forfeit_counts = Counter[tuple[str, str]]()
        self._first_forfeits: dict[tuple[str, str], dict[str, Any]] = {}

    def close(self) -> None:
        self._forfeit_spool.close()

    def add_deal(self, results: list[GameResult]) -> None:
        self.standings.add_deal(results)
        for names, _, forfeit, _ in results:
            if not forfeit:
                continue
            name, opponent = names.order_from(forfeit.side)
            fields = {
                "name": name,
                "opponent": opponent,
                "deal": self.standings.deal_count,
                "seat": forfeit.side,
                "trick": forfeit.trick_number,
                "kind": forfeit.kind,
                "reason": forfeit.reason,
                "error_output": forfeit.error_output,
            }
            if self._forfeit_counts:
                self._forfeit_spool.write(", ")
            self._forfeit_spool.write(json.dumps(fields))
            self._forfeit_counts[name, forfeit.kind] += 1
            self._first_forfeits.setdefault((name, forfeit.kind), fields)

    def print_json(self) -> None:
        pair_results = []
        for name, opponent in combinations(self._get_ranked_names(), 2):
            result = self.standings.pair_results[name, opponent]
            pair_results.append(
                {"name": name, "opponent": opponent, **_build_result_fields(result)}
            )
        fields = {
            "seed": self._seed,
            "deals": self.standings.deal_count,
            "partial": self.standings.deal_count < self._requested_deal_count,
            "standings": self._build_rows(),
            "pairs": pair_results,
            "forfeits": [],
        }
        # Splice the spooled forfeits into the trailing empty list.
        print(json.dumps(fields).removesuffix("]}"), end="")
        self._forfeit_spool.seek(0)
        shutil.copyfileobj(self._forfeit_spool, sys.stdout)
        print("]}")

    def write_csv(self, file: TextIO) -> None:
        writer = csv.DictWriter(file, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for row in self._build_rows():
            low, high = row["interval"]
            row["name"] = escape_csv_formula(row["name"])
            row["share"] = f"{row['share']:.4f}"
            row["low"] = f"{low:.4f}"
            row["high"] = f"{high:.4f}"
            if row["ahead_of_next"] is not None:
                row["ahead_of_next"] = json.dumps(row["ahead_of_next"])
            writer.writerow(row)

    def format_text(self) -> str:
        deal_count = self.standings.deal_count
        if not deal_count:
            return "Stopped before everyone had played the first deal, so there are no standings."
        progress = pluralize(deal_count, "deal")
        if deal_count < self._requested_deal_count:
            progress = (
                f"partial, stopped after {deal_count:,} of {self._requested_deal_count:,} deals"
            )
        title = [f"Duel: {progress}, each from both seats, with --seed {self._seed}"]
        sections = [
            title,
            self._format_standings(),
            self._format_significance_notes(),
            *self._format_cross_tables(),
        ]
        for name, kind in sorted(self._forfeit_counts):
            sections.append(self._format_forfeits(name, kind))
        return join_paragraphs(sections)

    def _get_ranked_names(self) -> list[str]:
        return [result.name for result in self.standings.get_ranking()]

    def _build_rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for result in self.standings.get_ranking():
            rows.append(
                {"name": result.name, **_build_result_fields(result), "ahead_of_next": None}
            )
        for row, next_row in pairwise(rows):
            row["ahead_of_next"] = self.standings.is_ahead(row["name"], next_row["name"])
        return rows

    def _format_standings(self) -> list[str]:
        rows = [["", "Entrant", "Wins", "Ties", "Losses", "Forfeits", "Share", "95% interval"]]
        for rank, result in enumerate(self.standings.get_ranking(), 1):
            count_cells = [f"{result.outcome_counts[name]:,}" for name in _OUTCOME_COLUMNS]
            share = f"{result.scores.mean:.1%}"
            low, high = result.scores.interval
            rows.append([str(rank), result.name, *count_cells, share, f"{low:.1%} to {high:6.1%}"])
        return format_table(rows, "><>>>>>>")

    def _format_significance_notes(self) -> list[str]:
        compared_names: list[str] = []
        unfinished_notes: list[str] = []
        for result in self.standings.get_ranking():
            if result.has_only_forfeited_games:
                unfinished_notes.append(
                    f"{escape_control_chars(result.name)} never finished a game."
                )
            else:
                compared_names.append(result.name)
        lines = []
        for group in self._group_indistinguishable(compared_names):
            first_name = escape_control_chars(group[0])
            last_name = escape_control_chars(group[-1])
            if len(group) == 2:
                lines.append(f"{first_name} and {last_name} cannot be told apart.")
            elif len(group) > 2:
                lines.append(f"From {first_name} to {last_name}, neighbours cannot be told apart.")
        if lines:
            lines.append("If they differ at all, more deals (-n) will show it.")
        elif len(compared_names) > 1:
            subject = "Each of the others" if unfinished_notes else "Each"
            lines.append(f"{subject} is ahead of the next by more than chance would explain.")
        return unfinished_notes + lines

    def _group_indistinguishable(self, names: list[str]) -> list[list[str]]:
        """Split the ranked `names` into groups whose neighbors do not differ significantly."""
        groups: list[list[str]] = []
        for name in names:
            if groups and not self.standings.is_ahead(groups[-1][-1], name):
                groups[-1].append(name)
            else:
                groups.append([name])
        return groups

    def _format_cross_tables(self) -> list[list[str]]:
        """Return the head-to-head table. On a terminal, split it by columns to fit the width."""
        names = self._get_ranked_names()
        column_count = len(names)
        if sys.stdout.isatty():
            name_width = max(cell_len(escape_control_chars(name)) for name in names)
            label_width = len("200  ") + name_width  # 200 is the largest possible rank.
            available_width = shutil.get_terminal_size().columns - label_width
            column_count = max(
                _MIN_CROSS_TABLE_COLUMN_COUNT, available_width // _SHARE_COLUMN_WIDTH
            )
        tables = []
        for start in range(0, len(names), column_count):
            columns = range(start, min(start + column_count, len(names)))
            tables.append(self._format_cross_table(names, columns))
        tables[0].insert(0, "Each row's share of the points against each column, in percent")
        return tables

    def _format_cross_table(self, names: list[str], columns: range) -> list[str]:
        rank_labels = [str(column + 1) for column in columns]
        rows = [["", "", *rank_labels]]
        for rank, name in enumerate(names, 1):
            shares = [self._format_pair_share(name, names[column]) for column in columns]
            rows.append([str(rank), name, *shares])
        return format_table(rows, "><" + ">" * len(columns))

    def _format_pair_share(self, name: str, opponent: str) -> str:
        if name == opponent:
            return "-"
        return f"{100 * self.standings.pair_results[name, opponent].scores.mean:.1f}"

    def _format_forfeits(self, name: str, kind: str) -> list[str]:
        """Return lines with the number of `kind` forfeits by `name`, and details of the first."""
        forfeit = self._first_forfeits[name, kind]
        lines = [f"{name} forfeited {pluralize(self._forfeit_counts[name, kind], 'game')}: {kind}"]
        if forfeit["trick"]:
            context = f"In deal {forfeit['deal']}, trick {forfeit['trick']}"
            lines.append(f"  {context}, against {forfeit['opponent']}, it {forfeit['reason']}.")
        else:
            lines.append(f"  It {forfeit['reason']}.")
        stderr_lines = forfeit["error_output"].expandtabs(4).splitlines()
        for line in stderr_lines[-_MAX_STDERR_LINE_COUNT:]:
            lines.append(f"  | {line[-_MAX_STDERR_LINE_LENGTH:]}")
        return [escape_control_chars(line) for line in lines]


def _build_result_fields(result: EntrantResult) -> dict[str, Any]:
    fields: dict[str, Any] = {"games": result.game_count}
    for name in _OUTCOME_COLUMNS:
        fields[name] = result.outcome_counts[name]
    fields["share"] = result.scores.mean
    fields["interval"] = result.scores.interval
    return fields
