"""Text, JSON and CSV output of `peace simulate`."""

import csv
import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any, TextIO

from peace_tui.cli.output import format_table, join_paragraphs
from peace_tui.engine import Reason, Side, Ties
from peace_tui.formatting.phrases import pluralize
from peace_tui.options import format_rule_flags, get_house_rules
from peace_tui.simulation.batch import BatchResult, SimulationConfig
from peace_tui.simulation.outcomes import REASONS, WINNERS
from peace_tui.simulation.summary import (
    DistributionStats,
    ExtremeGame,
    LoopingGame,
    Proportion,
    SimulationSummary,
)

CsvRow = tuple[Any, ...]
CSV_COLUMNS = ("seed", "winner", "tricks", "wars", "reason", "period", "player_aces")
# This many rows fit in 4,096 bytes, the limit of an atomic pipe write, so ctrl+c never leaves a
# partial row.
_ROWS_PER_WRITE = 60
_MAX_BIN_COUNT = 20
_MAX_BAR_WIDTH = 44
_POSSIBLE_ACE_COUNTS = range(5)  # a hand has 0 to 4 aces
_END_REASON_TEXTS = {
    Reason.MOST_CARDS: "the hands were played out",
    Reason.OUT_OF_CARDS: "out of cards",
    Reason.OUT_IN_WAR: "out of cards in a war",
    Reason.LOOP: "endless: repeats every {:,} tricks",
    Reason.LIMIT: "stopped at the limit",
}


class SimulationReport:
    def __init__(
        self,
        config: SimulationConfig,
        format_command: Callable[[int], str],
        should_list_games: bool,
    ) -> None:
        """`format_command` returns the command line that opens the game for a seed.

        If `should_list_games`, the text has a row for each game instead of statistics.
        """
        self.config = config
        self._format_command = format_command
        self._should_list_games = should_list_games
        self._summary = SimulationSummary()
        self._rows: list[CsvRow] = []

    def add_batch(self, batch: BatchResult) -> None:
        self._summary.merge(batch.summary)
        if self._should_list_games:
            self._rows.extend(iter_rows(batch))

    def to_json_dict(self) -> dict[str, Any]:
        config = self.config
        fields: dict[str, Any] = {"mode": config.rules.mode, "rules": get_house_rules(config.rules)}
        if config.features.has_choices:
            fields["level"] = config.rules.level
            fields["player_level"] = config.player_level
        if config.should_shuffle_hands:
            fields["shuffle_hands"] = True
        return fields | self._build_result_fields() | self._build_finished_game_fields()

    def format_text(self) -> str:
        if self._should_list_games:
            return "\n".join(self._format_game_list())
        sections = [[self._format_title()]]
        if self._summary.game_count:
            sections.append(self._format_results())
        if self._summary.finished_count:
            sections += [
                self._format_length_stats(),
                self._format_win_rates_by_aces(),
                self._format_histogram(),
            ]
        sections.append(self._format_notable_games())
        return join_paragraphs(sections)

    def _build_result_fields(self) -> dict[str, Any]:
        summary = self._summary
        player_rate = summary.get_win_rate(Side.PLAYER)
        dealer_rate = summary.get_win_rate(Side.DEALER)
        tie_rate = summary.get_win_rate(None)
        return {
            "games": summary.game_count,
            "first_seed": self.config.seeds.start,
            "partial": summary.game_count < len(self.config.seeds),
            "wins": {"player": player_rate.successes, "dealer": dealer_rate.successes},
            "ties": tie_rate.successes,
            "endless": summary.endless_rate.successes,
            "endless_game": _to_json_object(summary.first_loop),
            "intervals": {
                "player": player_rate.interval,
                "dealer": dealer_rate.interval,
                "ties": tie_rate.interval,
                "endless": summary.endless_rate.interval,
            },
            "reasons": {reason: summary.count_games_ended_by(reason) for reason in REASONS},
        }

    def _build_finished_game_fields(self) -> dict[str, Any]:
        summary = self._summary
        fields: dict[str, Any] = {}
        for unit, games_by_length in self._get_length_distributions().items():
            if games_by_length:
                fields[unit] = DistributionStats.from_counts(games_by_length)._asdict()
            else:
                fields[unit] = dict.fromkeys(DistributionStats._fields)
        mean_tied_tricks = (
            summary.war_count / summary.finished_count if summary.finished_count else None
        )
        fields["tied_tricks"] = {"mean": mean_tied_tricks}
        fields["by_aces"] = []
        for ace_count in _POSSIBLE_ACE_COUNTS:
            rate = summary.get_win_rate_with_aces(ace_count)
            fields["by_aces"].append(
                {"aces": ace_count, "games": rate.total, "wins": rate.successes}
            )
        fields["shortest"] = _to_json_object(summary.shortest)
        fields["longest"] = _to_json_object(summary.longest)
        return fields

    def _format_game_list(self) -> list[str]:
        features = self.config.features
        tie_heading = "Wars" if features.has_wars or self.config.rules.ties is Ties.SUIT else "Tied"
        rows = [["Seed", "Winner", "Tricks", tie_heading, "How it ended"]]
        for seed, winner, trick_count, war_count, reason, period, _ in self._rows:
            reason_text = _END_REASON_TEXTS[reason].format(period)
            rows.append([seed, winner or "tie", f"{trick_count:,}", f"{war_count:,}", reason_text])
        lines = format_table(rows, "><>><")
        if self._rows:
            verb = "Play" if features.has_choices else "Watch"
            lines += ["", f"{verb} one: {self._format_command(self.config.seeds.start)}"]
        return lines

    def _get_length_distributions(self) -> dict[str, Counter[int]]:
        """Return game counts by length, for each unit of length that applies to the mode."""
        distributions = {"tricks": self._summary.games_by_trick_count}
        if not self.config.features.has_win_piles:
            distributions["turns"] = self._summary.games_by_turn_count
            distributions["cards_laid"] = self._summary.games_by_laid_count
        return distributions

    def _format_title(self) -> str:
        config = self.config
        game_count = self._summary.game_count
        title = " ".join([config.features.title, *format_rule_flags(config.rules)])
        if config.features.has_choices:
            title += f", {config.player_level} player against {config.rules.level} dealer"
        if config.hands:
            title += ", given hands"
        if config.should_shuffle_hands:
            title += " shuffled anew"
        if game_count < len(config.seeds):
            title += f": partial, stopped after {game_count:,} of {len(config.seeds):,} games"
        else:
            title += f": {pluralize(game_count, 'game')}"
        if game_count:
            title += f", seeds {config.seeds.start} to {config.seeds[game_count - 1]}"
        return title

    def _format_results(self) -> list[str]:
        summary = self._summary
        rates = {
            "Player wins": summary.get_win_rate(Side.PLAYER),
            "Dealer wins": summary.get_win_rate(Side.DEALER),
            "Ties": summary.get_win_rate(None),
        }
        if not self.config.features.has_win_piles:
            rates["Endless"] = summary.endless_rate
        rows = [["Result", "Games", "Share", "95% interval"]]
        for name, rate in rates.items():
            rows.append([name, f"{rate.successes:,}", *_format_rate_cells(rate)])
        return format_table(rows, "<>>>")

    def _format_length_stats(self) -> list[str]:
        summary = self._summary
        lines = []
        for unit, games_by_length in self._get_length_distributions().items():
            mean, deviation, median, p99 = DistributionStats.from_counts(games_by_length)
            label = unit.replace("_", " ").capitalize()
            lines.append(
                f"{label:12}mean {mean:,.1f}, "
                f"deviation {deviation:,.1f}, median {median:,}, 99th percentile {p99:,}"
            )
        if self.config.features.has_wars:
            lines.append(
                f"{'Wars':12}mean {summary.war_count / summary.finished_count:,.1f} tied tricks"
            )
        elif summary.war_count:
            lines.append(
                f"{'Tied tricks':12}mean {summary.war_count / summary.finished_count:,.2f}"
            )
        if not self.config.features.has_win_piles:
            out_in_war_fraction = (
                summary.count_games_ended_by(Reason.OUT_IN_WAR) / summary.finished_count
            )
            lines[-1] += f"; {out_in_war_fraction:.1%} of games end in one"
            lines.append("A whole war is one turn. Cards laid are one side's, face down ones too.")
        if summary.endless_rate.successes:
            lines.append(
                "These figures, and those below, "
                f"are of the {summary.finished_count:,} that finish."
            )
        return lines

    def _format_win_rates_by_aces(self) -> list[str]:
        rows = [["Player's aces", "Games", "Wins", "95% interval"]]
        for ace_count in _POSSIBLE_ACE_COUNTS:
            rate = self._summary.get_win_rate_with_aces(ace_count)
            if rate.total:
                rows.append([str(ace_count), f"{rate.total:,}", *_format_rate_cells(rate)])
        return format_table(rows, "<>>>")

    def _format_histogram(self) -> list[str]:
        summary = self._summary
        if self.config.features.has_win_piles:
            title = "Games by player's win pile"
            bins = summary.build_pile_histogram()
        else:
            title = "Games by length in tricks"
            bins = summary.build_length_histogram(_MAX_BIN_COUNT)
        max_game_count = max(game_count for _, game_count in bins)
        encoding = sys.stdout.encoding or ""
        bar_char = "█" if "utf" in encoding.lower() else "#"
        rows = []
        for values, game_count in bins:
            label = str(values[0])
            if len(values) > 1:
                label += f"-{values[-1]}"
            bar = bar_char * round(_MAX_BAR_WIDTH * game_count / max_game_count)
            rows.append([label, f"{game_count / summary.finished_count:.1%}", bar])
        return [title, *format_table(rows, ">><")]

    def _format_notable_games(self) -> list[str]:
        summary = self._summary
        lines = []
        loop = summary.first_loop
        if loop:
            period_text = f"repeats every {pluralize(loop.period, 'trick')}"
            lines.append(f"Endless, {period_text}: {self._format_command(loop.seed)}")
        for label, extreme_game in (("Shortest", summary.shortest), ("Longest", summary.longest)):
            if extreme_game and not self.config.features.has_win_piles:
                command = self._format_command(extreme_game.seed)
                lines.append(f"{label:9}{extreme_game.tricks:>7,} tricks: {command}")
        return lines


def _to_json_object(notable_game: ExtremeGame | LoopingGame | None) -> dict[str, Any] | None:
    return notable_game._asdict() if notable_game else None


def _format_rate_cells(rate: Proportion) -> list[str]:
    low, high = rate.interval
    return [f"{rate.fraction:.3%}", f"{low:.3%} to {high:7.3%}"]


def write_rows(file: TextIO, rows: Iterator[CsvRow]) -> None:
    for chunk in batched(rows, _ROWS_PER_WRITE, strict=False):
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(chunk)
        file.write(buffer.getvalue())
        file.flush()


def iter_rows(batch: BatchResult) -> Iterator[CsvRow]:
    for seed, row in zip(batch.seeds, batch.rows, strict=True):
        winner_index, reason_index, trick_count, war_count, period, ace_count, _, _ = row
        yield (
            seed,
            WINNERS[winner_index],
            trick_count,
            war_count,
            REASONS[reason_index],
            period or None,
            ace_count,
        )
