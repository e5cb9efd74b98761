"""The messages between a visitor's process and the front end, each encoded as a line of JSON.

No command names a seat: the lobby derives the seat from the socket that the command arrived on.
"""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, get_args

from peace_tui.engine import Card, Mode, Pair, Rules, View
from peace_tui.engine.events import Event
from peace_tui.files.serialization import JsonCodec, register_tagged_union
from peace_tui.play.controller import SharedStatus
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import LeaderboardRow, SharedResult

MAX_COMMAND_BYTES = 1024


class CommandRejectedError(Exception):
    """A command was rejected and had no effect. The message is shown to the visitor."""


class TableAction(StrEnum):
    RESIGN = "resign"
    CLAIM = "claim"
    REMATCH = "rematch"
    WITHDRAW = "withdraw"
    FASTER = "faster"
    SLOWER = "slower"


# Commands, sent by the visitor's process


@dataclass(frozen=True)
class JoinTable:
    """Join a table as a player or spectator. If `rules` is set, create the table if needed."""

    table_name: str
    """Empty to create a table with a generated name."""
    rules: Rules | None = None
    seed: int | None = None


@dataclass(frozen=True)
class LeaveTable:
    should_release_seat: bool = False
    """If False, an invitation stays open. During a game, the seat stays reserved either way."""


@dataclass(frozen=True)
class PlayMove:
    game_id: str
    trick_number: int
    card: Card | None = None


@dataclass(frozen=True)
class RequestRunMode:
    game_id: str
    mode: RunMode | None


@dataclass(frozen=True)
class PerformAction:
    game_id: str
    action: TableAction


@dataclass(frozen=True)
class SubscribeToTableList:
    """Start or stop receiving TableList updates."""

    is_enabled: bool


@dataclass(frozen=True)
class ResultAck:
    """Confirms that a finished game is in the visitor's history, so the lobby can delete it."""

    game_id: str


@dataclass(frozen=True)
class GetDailyDeal:
    day: date


@dataclass(frozen=True)
class SubmitFirstAttempt:
    day: date
    plays: tuple[Card, ...]
    is_hinted: bool


@dataclass(frozen=True)
class GetLeaderboard:
    day: date


# Replies, sent by the front end. Engine events and SharedResult are also replies.


@dataclass(frozen=True)
class GameSnapshot:
    """The view of a new or resumed game. Subsequent events apply to this view."""

    game_id: str
    view: View


@dataclass(frozen=True)
class TableStatus:
    """A table's state, excluding the cards. It terminates each batch of the table's messages."""

    names: Pair[str]
    run_mode: RunMode | None
    shared_status: SharedStatus


@dataclass(frozen=True)
class TableClosed:
    table_name: str
    reason: str


@dataclass(frozen=True)
class CommandRejected:
    reason: str


@dataclass(frozen=True)
class TableSummary:
    name: str
    mode: Mode
    player_names: tuple[str, ...]
    spectator_count: int
    has_own_seat: bool


@dataclass(frozen=True)
class TableList:
    tables: tuple[TableSummary, ...]


@dataclass(frozen=True)
class WaitingPlayer:
    """A player who is waiting for an opponent at another table. An empty `name` means nobody."""

    name: str = ""
    table_name: str = ""
    is_opponent: bool = False
    """Whether the other seat at that table is reserved for the recipient."""


@dataclass(frozen=True)
class DailyDealReply:
    day: date
    seed: int
    par: int


@dataclass(frozen=True)
class Leaderboard:
    day: date
    rows: tuple[LeaderboardRow, ...] = ()
    """The top rows, followed by the visitor's own row if it is not among them."""
    ranked_count: int = 0
    is_own_attempt_unranked: bool = False
    par: int | None = None
    """None for past days, whose deals would have to be searched for again."""
    error_message: str = ""


TableCommand = PlayMove | RequestRunMode | PerformAction
DailyCommand = GetDailyDeal | SubmitFirstAttempt | GetLeaderboard
LobbyCommand = (
    JoinTable | LeaveTable | SubscribeToTableList | ResultAck | TableCommand | DailyCommand
)
TableReply = GameSnapshot | Event | TableStatus
LobbyReply = (
    TableReply
    | TableClosed
    | CommandRejected
    | SharedResult
    | TableList
    | WaitingPlayer
    | DailyDealReply
    | Leaderboard
)


def _make_codec(message_union: Any) -> JsonCodec[Any]:
    """Return a codec that tags each member of `message_union` with its class name."""
    types_by_tag = {member.__name__: member for member in get_args(message_union)}
    return register_tagged_union(message_union, types_by_tag)


COMMAND_CODEC: JsonCodec[LobbyCommand] = _make_codec(LobbyCommand)
REPLY_CODEC: JsonCodec[LobbyReply] = _make_codec(LobbyReply)
