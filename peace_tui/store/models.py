"""The data models of the history: games, history entries and totals."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import product
from typing import NamedTuple

from peace_tui.engine import End, Game, Level, Mode, Pair, Reason, Rules, Side
from peace_tui.engine.events import NON_TERMINATION_REASONS
from peace_tui.engine.games import get_features
from peace_tui.engine.habits import SkillScore
from peace_tui.engine.record import Record
from peace_tui.engine.rules import LADDER
from peace_tui.engine.timeline import GameRecap


class TargetScore(NamedTuple):
    """A margin to beat: the par of the daily deal of `day`, or a challenge's if `day` is None."""

    margin: int
    day: date | None = None


@dataclass(frozen=True, slots=True)
class StoredGame:
    """A record and the metadata needed to restore its game. `id` is None until it is saved."""

    record: Record
    id: int | None = None
    is_practice: bool = False
    """Whether the game is excluded from totals, because its cards were known in advance."""
    is_hinted: bool = False
    target: TargetScore | None = None
    seat: Side = Side.PLAYER
    opponent: str | None = None
    """The opponent's name, in a shared game."""
    shared_id: str | None = None
    """The unique id of a shared game, which prevents storing it twice."""
    is_finished: bool = False

    def with_progress(self, game: Game) -> StoredGame:
        """Return a copy whose record and finished flag are taken from `game`."""
        return replace(self, record=Record.from_game(game), is_finished=game.end is not None)

    def is_counted_in_totals(self, winner: Side | None) -> bool:
        """Return whether the result counts. A hint excludes a win, but never a loss."""
        if self.is_practice:
            return False
        return not (self.is_hinted and winner is self.seat)

    @property
    def day(self) -> date | None:
        """The date of the daily deal, or None for any other game."""
        return self.target.day if self.target else None

    @property
    def has_choices(self) -> bool:
        return get_features(self.record.deal.rules.mode).has_choices

    @property
    def is_ranked(self) -> bool:
        """Whether this is a non-practice game with choices against the dealer."""
        return self.has_choices and not (self.is_practice or self.shared_id)

    @property
    def counts_toward_skill_stats(self) -> bool:
        """Whether this is a non-practice Duel played to the end without hints."""
        is_played_out = self.is_finished and not self.record.given_up
        return self.has_choices and is_played_out and not (self.is_practice or self.is_hinted)

    @property
    def is_active_ranked(self) -> bool:
        """Whether starting another ranked game would resign this one. Daily deals are exempt."""
        return self.is_ranked and self.record.tricks > 0 and not (self.is_finished or self.day)

    @property
    def is_deal_secret(self) -> bool:
        """Whether the seed or the hands would reveal cards that are still hidden."""
        if self.is_finished or not self.has_choices:
            return False
        return self.target is not None or not self.is_practice


class GameSummary(NamedTuple):
    """The state of a game, stored so that listing the history needs no replay."""

    score: Pair[int]
    end: End | None
    recap: GameRecap


class GameCategory(NamedTuple):
    """A group of games whose results share one `CategoryTotals`."""

    mode: Mode
    opponent_kind: str = ""
    """The dealer's level, "friends" or "daily". Empty if the dealer has no choices."""

    @classmethod
    def from_rules(
        cls, rules: Rules, is_shared: bool = False, is_daily: bool = False
    ) -> GameCategory:
        if is_shared:
            return cls(rules.mode, "friends")
        if is_daily:
            return cls(rules.mode, "daily")
        if "level" in get_features(rules.mode).rule_names:
            return cls(rules.mode, rules.level)
        return cls(rules.mode)

    @property
    def key(self) -> str:
        """The primary key in the `totals` SQL table."""
        return f"{self.mode} {self.opponent_kind}".strip()

    @property
    def title(self) -> str:
        if self.opponent_kind == "daily":
            return "Daily deals"
        game_title = get_features(self.mode).title
        return f"{game_title} vs {self.opponent_kind}" if self.opponent_kind else game_title


_OPPONENT_KINDS = ("", *LADDER, Level.STEADY, "daily", "friends")
CATEGORIES = [
    GameCategory(mode, opponent_kind) for mode, opponent_kind in product(Mode, _OPPONENT_KINDS)
]


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """One row of the history. In `score` and `winner`, the player is the history's owner."""

    id: int
    category: GameCategory
    seed: int | None
    """None while the deal is secret, and for explicit hands without a seed."""
    played_at: int
    trick_count: int
    score: Pair[int]
    limbo_count: int
    """The cards in neither deck. Always 0 in a game with win piles."""
    winner: Side | None
    reason: Reason | None
    """Why the game ended, or None if it is unfinished."""
    is_practice: bool
    is_hinted: bool
    is_peeked: bool
    """Whether the player had seen later cards of the deal. Only older releases set this."""
    target: TargetScore | None
    level: Level | None
    """The dealer's level, or None if no dealer made choices."""
    opponent: str | None
    skill_score: SkillScore | None
    """None unless the game is a finished Duel that has been analyzed."""

    @property
    def cards_lost(self) -> float | None:
        return self.skill_score.cards_lost if self.skill_score else None

    @property
    def day(self) -> date | None:
        return self.target.day if self.target else None

    @property
    def margin(self) -> int:
        return self.score.player - self.score.dealer

    @property
    def mode(self) -> Mode:
        return self.category.mode

    @property
    def result(self) -> str:
        if self.reason is None:
            return "unfinished"
        if self.reason in NON_TERMINATION_REASONS:
            return "endless"
        if self.winner is None:
            return "tied"
        return "won" if self.winner is Side.PLAYER else "lost"

    @property
    def resignation_text(self) -> str:
        """How the game was conceded, which the score does not show. Empty if it was not."""
        if self.reason is Reason.RESIGNED:
            return "by resignation"
        if self.reason is Reason.FORFEIT:
            return "by forfeit"
        return ""

    @property
    def tags(self) -> list[str]:
        """Short labels that describe the game in a history listing."""
        day = self.day
        opponent_name = self.opponent or self.level
        tags = []
        if day:
            tags.append(f"daily {day}")
        elif opponent_name:
            tags.append(f"vs {opponent_name}")
        if self.resignation_text:
            tags.append(self.resignation_text)
        if self.target and not day:
            tags.append("challenge")
        elif self.is_practice:
            tags.append("practice")
        if self.is_hinted:
            tags.append("hinted")
        if self.is_peeked:
            tags.append("seen ahead")
        return tags

    @property
    def title(self) -> str:
        if self.opponent:
            return f"{get_features(self.mode).title} vs {self.opponent}"
        if self.day:
            return f"Daily {self.day.day} {self.day:%b}"
        return self.category.title

    @property
    def details(self) -> list[str]:
        """The trick count and the tags, with the limbo count and the seed where they apply."""
        details = [f"Trick {self.trick_count:,}", *self.tags]
        if self.limbo_count:
            details.append(f"{self.limbo_count} in limbo")
        if self.seed is not None and not self.target:
            details.append(f"seed {self.seed}")
        return details


class DamagedEntry(NamedTuple):
    """A row of the history that cannot be decoded."""

    id: int


class DuelResult(NamedTuple):
    """A finished Duel, reduced to what the rating needs."""

    game_id: int
    level: Level | None
    """The dealer's level, or None if the game is not rated."""
    points: float
    """1 for a win, 0.5 for a tie and 0 for a loss."""


class CategoryTotals(NamedTuple):
    """Statistics of the finished games in one category. The field names are SQL columns."""

    wins: int = 0
    losses: int = 0
    ties: int = 0
    streak: int = 0
    """The current run of wins, or of losses if negative. A tie resets it to 0."""
    best_streak: int = 0
    longest_game: int = 0
    biggest_war: int = 0
    deepest_comeback: int = 0

    def with_result(self, end: End, recap: GameRecap, seat: Side) -> CategoryTotals:
        """Return these totals updated with one more game, played from `seat`."""
        if end.winner is seat:
            updated_totals = self._replace(
                wins=self.wins + 1,
                streak=max(self.streak, 0) + 1,
                deepest_comeback=max(self.deepest_comeback, recap.max_winner_deficit),
            )
        elif end.winner is seat.other:
            updated_totals = self._replace(losses=self.losses + 1, streak=min(self.streak, 0) - 1)
        else:
            updated_totals = self._replace(ties=self.ties + 1, streak=0)
        return updated_totals._replace(
            best_streak=max(self.best_streak, updated_totals.streak),
            longest_game=max(self.longest_game, end.tricks),
            biggest_war=max(self.biggest_war, recap.max_war_pot),
        )

    def format_phrases(self) -> tuple[list[str], list[str], list[str]]:
        """Return phrases for the results, the streaks and the records, omitting unset values."""
        results = [f"{self.wins:,} won", f"{self.losses:,} lost", f"{self.ties:,} tied"]
        streaks = []
        if self.streak > 0:
            streaks.append(f"won the last {self.streak}")
        if self.streak < 0:
            streaks.append(f"lost the last {-self.streak}")
        if self.best_streak:
            streaks.append(f"best streak {self.best_streak}")
        records = []
        if self.longest_game:
            records.append(f"longest game {self.longest_game:,}")
        if self.biggest_war:
            records.append(f"biggest war {self.biggest_war}")
        if self.deepest_comeback:
            records.append(f"deepest comeback {self.deepest_comeback}")
        return results, streaks, records
