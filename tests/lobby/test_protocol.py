"""Tests for the JSON encoding of messages and stored rows.

`wire_format.jsonl` has the expected lines. Its last two are rows of `tables.db`, so a change to
them needs a migration.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import date
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peace_tui.engine import Card, Deal, End, Led, Pair, Reason, Rules, Side, Trick, View
from peace_tui.engine.cards import PACK
from peace_tui.engine.record import Record
from peace_tui.engine.rules import Mode
from peace_tui.lobby import protocol
from peace_tui.lobby.protocol import COMMAND_CODEC, MAX_COMMAND_BYTES, REPLY_CODEC
from peace_tui.play.controller import SharedStatus
from peace_tui.play.scheduling import RunMode
from peace_tui.store.server import LeaderboardRow, SavedSeat, SavedTable, SharedResult, TableStore

DAY = date(2026, 1, 31)
TWO, TEN, QUEEN, ACE = map(Card.parse, ["2C", "10D", "QH", "AS"])
RULES = Rules(mode="war", riffles=9, down=1, pickup="shuffled", short="draw", ace="low")
END = End(Side.DEALER, Reason.RESIGNED, 5, 6, face_down=Pair((TWO,), ()))
RECORD = Record(Deal(RULES, Pair((TWO, TEN), (QUEEN, ACE)), 2**64 - 1), (ACE,), 5, END)
TRICK = Trick(
    number=3,
    cards=Pair(TEN, QUEEN),
    winner=Side.DEALER,
    score=Pair(4, 8),
    limbo=1,
    pot=6,
    decks=Pair(20, 21),
    hands=Pair((ACE,), (None, None)),
    leader=Side.PLAYER,
    turn=None,
    face_down=Pair((None,), ()),
    turned_up=Pair((TWO,), ()),
    aces=Pair((), (ACE,)),
    odds=Pair(0.25, 0.75),
)
VIEW = View(
    seat=Side.PLAYER,
    rules=RULES,
    total_card_count=52,
    score=Pair(4, 8),
    decks=Pair(20, 21),
    hands=Pair((ACE,), (None,)),
    limbo=1,
    turn=Side.DEALER,
    led=TWO,
    trick=TRICK,
    plays=(TEN, QUEEN),
    odds=Pair(0, 1),
    end=END,
)
SHARED_STATUS = SharedStatus(
    table_name="kitchen",
    is_seated=Pair(True, True),
    is_away=Pair(False, True),
    has_left=Pair(False, False),
    is_ready=Pair(True, False),
    requested_run_modes=Pair(RunMode.TO_WAR, None),
    has_offered_rematch=Pair(True, False),
    win_counts=Pair(1, 2),
    speed=3,
    spectator_count=4,
    clock_seconds=Pair(600, 59),
    clock_side=Side.DEALER,
    is_overdue=True,
    can_claim=Pair(False, True),
    is_practice=False,
    can_save=True,
    invitation_command="ssh -t host war --table kitchen",
    is_guest=False,
    seat_code="23456789",
)
RESULT = SharedResult("key", "game 1", RECORD, Side.DEALER, "Zoë", True)
TABLE = SavedTable(
    name="kitchen",
    is_listed=True,
    game_id="game 1",
    record=RECORD,
    is_seed_chosen=False,
    is_dealt=True,
    seats=Pair(SavedSeat("Zoë", "key", True, 2, False, True), SavedSeat()),
)
COMMANDS = [
    protocol.JoinTable("kitchen", RULES, 7),
    protocol.LeaveTable(should_release_seat=True),
    protocol.PlayMove("game 1", 2, QUEEN),
    protocol.RequestRunMode("game 1", RunMode.AUTOPLAY),
    protocol.PerformAction("game 1", protocol.TableAction.CLAIM),
    protocol.SubscribeToTableList(is_enabled=True),
    protocol.ResultAck("game 1"),
    protocol.GetDailyDeal(DAY),
    protocol.SubmitFirstAttempt(DAY, (TEN, ACE), is_hinted=True),
    protocol.GetLeaderboard(DAY),
]
REPLIES = [
    protocol.GameSnapshot("game 1", VIEW),
    Led(1, Side.DEALER, TEN),
    TRICK,
    END,
    protocol.TableStatus(Pair("Zoë", "ben"), RunMode.TO_END, SHARED_STATUS),
    protocol.TableClosed("kitchen", "They left."),
    protocol.CommandRejected("no"),
    RESULT,
    protocol.TableList((protocol.TableSummary("kitchen", Mode.DUEL, ("ben",), 2, True),)),
    protocol.WaitingPlayer("ben", "kitchen", is_opponent=True),
    protocol.DailyDealReply(DAY, 7, -2),
    protocol.Leaderboard(DAY, (LeaderboardRow(1, "ben", 6, True),), 9, False, 4, "none"),
]
EXPECTED_LINES = Path(__file__).with_name("wire_format.jsonl").read_text("ascii").splitlines()
*MESSAGE_LINES, TABLE_ROW, RESULT_ROW = EXPECTED_LINES
COMMAND_LINES = MESSAGE_LINES[: len(COMMANDS)]
REPLY_LINES = MESSAGE_LINES[len(COMMANDS) :]


@pytest.mark.parametrize(
    ("codec", "message_union", "examples", "lines"),
    [
        (COMMAND_CODEC, protocol.LobbyCommand, COMMANDS, COMMAND_LINES),
        (REPLY_CODEC, protocol.LobbyReply, REPLIES, REPLY_LINES),
    ],
    ids=["commands", "replies"],
)
def test_every_message_type_matches_expected_json(codec, message_union, examples, lines):
    assert {type(example) for example in examples} == set(get_args(message_union))
    for example, line in zip(examples, lines, strict=True):
        assert json.loads(codec.encode_line(example)) == json.loads(line)
        assert codec.decode(line) == example
        assert codec.decode(codec.encode_line(example)) == example


def test_stored_rows_match_expected_json(tmp_path):
    with closing(TableStore(tmp_path / "tables.db")) as store:
        store.write_changes({TABLE.name: TABLE}, {RESULT.storage_key: RESULT})
        assert store.load_all(pytest.fail) == ([TABLE], [RESULT])
    with closing(sqlite3.connect(tmp_path / "tables.db")) as db:
        (table_row,) = db.execute("SELECT json FROM tables").fetchone()
        (result_row,) = db.execute("SELECT json FROM results").fetchone()
    assert json.loads(table_row) == json.loads(TABLE_ROW)
    assert json.loads(result_row) == json.loads(RESULT_ROW)


@pytest.mark.parametrize(
    "line",
    [
        '{"LeaveTable":{}}',
        '{"LeaveTable":[]}',
        '{"LeaveTable":"should_release_seat"}',
        '{"LeaveTable":{"should_release_seat":1}}',
        '{"LeaveTable":{"should_release_seat":"no"}}',
        '{"LeaveTable":{"should_release_seat":true},"SubscribeToTableList":{"is_enabled":true}}',
        '["LeaveTable"]',
        '{"ResultAck":{"game_id":1}}',
        '{"ResultAck":{"game_id":null}}',
        '{"ResultAck":{"id":"1"}}',
        '{"PlayMove":{"game_id":"1","trick_number":1.0,"card":null}}',
        '{"PlayMove":{"game_id":"1","trick_number":true,"card":null}}',
        '{"PlayMove":{"game_id":"1","trick_number":1,"card":{"rank":2,"suit":0}}}',
        '{"PerformAction":{"game_id":"1","action":"win"}}',
        '{"PerformAction":{"game_id":"1","action":["claim"]}}',
        '{"GetDailyDeal":{"day":20260131}}',
        '{"JoinTable":{"table_name":"x","rules":{},"seed":null}}',
        '{"SubmitFirstAttempt":{"day":"2026-01-31","plays":"","is_hinted":false}}',
        '{"SubmitFirstAttempt":{"day":"2026-01-31","plays":{"2C":1},"is_hinted":false}}',
        '{"SubmitFirstAttempt":{"day":"2026-01-31","plays":[null],"is_hinted":false}}',
    ],
)
def test_decode_rejects_wrong_type_or_structure(line):
    with pytest.raises(ValueError, match=r"wrong shape|is not a|too many values"):
        COMMAND_CODEC.decode(line)


@pytest.mark.parametrize("names", [["ana"], ["ana", "ben", "cy"], "ab", ["ana", 2]])
def test_decode_rejects_pair_that_is_not_two_strings(names):
    message = json.loads(next(line for line in REPLY_LINES if "TableStatus" in line))
    message["TableStatus"]["names"] = names
    with pytest.raises(ValueError, match="wrong shape"):
        REPLY_CODEC.decode(json.dumps(message))


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "war", "QC", "resign"]),
    lambda children: st.lists(children, max_size=2) | st.dictionaries(st.just("mode"), children),
    max_leaves=4,
)


@given(st.sampled_from(COMMAND_LINES), st.integers(0, 2), any_json)
def test_decode_of_arbitrary_json_round_trips_or_raises_value_error(line, field_index, value):
    ((tag, body),) = json.loads(line).items()
    body[list(body)[field_index % len(body)]] = value
    for message in ({tag: body}, {tag: value}, value):
        with suppress(ValueError):
            command = COMMAND_CODEC.decode(json.dumps(message))
            assert COMMAND_CODEC.decode(COMMAND_CODEC.encode_line(command)) == command


def test_longest_commands_are_within_size_limit():
    rules = Rules(mode="war", riffles=1000, pickup="highest-first", short="last-card")
    for command in (
        protocol.JoinTable("ü" * 20, rules, seed=2**64 - 1),
        protocol.SubmitFirstAttempt(date.max, tuple(PACK), is_hinted=False),
    ):
        assert len(COMMAND_CODEC.encode_line(command)) < MAX_COMMAND_BYTES


def test_local_game_does_not_import_cattrs():
    script = (
        "import sys, peace_tui.cli, peace_tui.cli.serve, peace_tui.ui.app, peace_tui.ui.launch\n"
        "sys.exit('cattrs' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_codecs_compile_no_code_after_import():
    script = (
        "import sys\n"
        "from peace_tui.lobby.protocol import COMMAND_CODEC, REPLY_CODEC\n"
        "sys.addaudithook(lambda event, details: event == 'compile' and print(details[1]))\n"
        f"for line in {COMMAND_LINES}: COMMAND_CODEC.encode_line(COMMAND_CODEC.decode(line))\n"
        f"for line in {REPLY_LINES}: REPLY_CODEC.encode_line(REPLY_CODEC.decode(line))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""
