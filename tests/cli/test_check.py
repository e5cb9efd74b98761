"""`peace check` on single files, and `peace replay` on transcripts."""

import csv
import json
from pathlib import Path

import pytest

from peace_tui.cli import replay as replay_command
from peace_tui.engine import Deal, Rules
from peace_tui.files import source
from tests.support import games
from tests.support.checker import (
    PEACE_TRANSCRIPT,
    WAR_TRANSCRIPT,
    remove_lines,
    remove_trick,
    truncate_before_trick,
)

# With its own greeting, it is not rejected as a copy of `peace text` output.
RIGHT_TRANSCRIPT = PEACE_TRANSCRIPT.replace("Let's play some", "Welcome to")
WRONG_TRANSCRIPT = games.format_transcript(Deal.shuffled(Rules(), 8)).replace(
    "Player's card", "Dealer's card", 1
)
LAB_FORMAT = "sides: Player / Dealer\n{side} shows {card}\n{winner}'s card wins\nTie.{tie}"


@pytest.fixture(autouse=True)
def _working_directory(tmp_path, monkeypatch):
    (tmp_path / "class").mkdir()
    monkeypatch.chdir(tmp_path / "class")
    Path("ana").write_text(RIGHT_TRANSCRIPT)
    Path("ben").write_text(WRONG_TRANSCRIPT)
    Path("cy").write_text("It works, honestly.")


@pytest.fixture
def load_replay(run_cli, monkeypatch):
    """A function that runs `peace replay` on a text, and returns the `Replay` that it opens."""
    replays = []
    monkeypatch.setattr(replay_command, "require_terminal", lambda **_: None)
    monkeypatch.setattr(replay_command, "run_tui", lambda _, replay: replays.append(replay) or 0)

    def load_replay(text, *options):
        Path("out").write_text(text)
        assert run_cli("replay", "out", *options) == (0, "", "")
        return replays.pop()

    return load_replay


@pytest.mark.parametrize(("name", "status"), [("ana", 0), ("ben", 1), ("cy", 2), ("none", 2)])
def test_exit_status_is_worst_verdict(run_cli, name, status):
    assert run_cli("check", "ana", name)[0] == status


def test_details_show_sides_and_fault(run_cli):
    headline, sides, file_says, rules_say = run_cli("check", "ben")[1].splitlines()[:4]
    assert headline == "ben: wrong, 1 fault (1 round, 26 tricks)"
    assert sides == "  read as Peace, with 'Player' as the player and 'Dealer' as the dealer"
    assert file_says.endswith("the file says the dealer's card wins;")
    assert rules_say.startswith("    the rules say the player's")


def test_json_has_documented_fields(run_cli):
    Path("dee").write_text(truncate_before_trick(RIGHT_TRANSCRIPT, 20))
    _, stdout, stderr = run_cli("check", "--json", "cy", "ben", "ana", "dee")
    unparsed, wrong, right, unfinished = json.loads(stdout)
    assert unparsed["verdict"] == "unread"
    assert "peace check --shapes" in unparsed["error"]
    assert unparsed["error"] in stderr
    assert list(wrong["faults"][0]) == ["round", "kind", "line", "trick", "file_says", "rules_say"]
    assert list(unfinished["unread"][0]) == ["line", "text", "unchecked"]
    assert right == {
        "file": "ana",
        "ok": True,
        "rounds": 1,
        "tricks": 26,
        "faults": [],
        "error": None,
        "verdict": "right",
        "mode": "peace",
        "full_deck": True,
        "sides": {"player": "'Player'", "dealer": "'Dealer'"},
        "fault_counts": {},
        "likely_bug": None,
        "unread": [],
        "notes": ["it has the same deal as dee"],
    }


def test_directory_prints_line_per_file_and_totals(run_cli):
    Path("dee").write_text(RIGHT_TRANSCRIPT.upper())
    Path(".DS_Store").write_bytes(b"\0")
    *lines, totals = run_cli("check", ".")[1].splitlines()
    assert [line.partition(":")[0] for line in lines] == ["ana", "ben", "cy", "dee"]
    assert "same deal as dee" in lines[0]
    assert totals == "4 files: 2 right, 1 wrong, 1 unread"


def test_assigned_deal_is_not_noted_as_shared(run_cli):
    Path("dee").write_text(RIGHT_TRANSCRIPT)
    status, stdout, _ = run_cli("check", "--seed", 7, "ana", "dee")
    assert status == 0
    assert "same deal" not in stdout
    assert run_cli("check", "--deal", "ben", "ana")[0] == 1


def test_csv_escapes_formulas_and_control_chars(run_cli):
    Path("=1+1").write_text(RIGHT_TRANSCRIPT)
    Path("@x\x1b[2J").write_text(WRONG_TRANSCRIPT)
    for _ in range(2):
        run_cli("check", ".", "--mode", "peace", "--csv", "marks.csv")
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [row["file"] for row in rows] == ["'=1+1", r"'@x\x1b[2J", "ana", "ben", "cy"]
    assert rows[3]["verdict"] == "wrong"


def test_repeated_faults_are_summarized(run_cli):
    trick = "Trick number: 1\nPlayer played: 7S\nDealer played: 2C\nPlayer's card wins.\n"
    Path("stuck").write_text(trick * 2000)
    status, stdout, _ = run_cli("check", "stuck")
    assert status == 1
    assert len(stdout.splitlines()) < 25
    assert "a loop plays the same cards" in stdout


@pytest.mark.parametrize(("name", "expected_status"), [("ana", 2), ("ben", 1)])
def test_oversized_file_is_checked_up_to_limit(run_cli, monkeypatch, name, expected_status):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 10_000)
    Path("long").write_text(Path(name).read_text() * 9)
    status, stdout, _ = run_cli("check", "long", "--mode", "peace")
    assert status == expected_status
    assert "checked as far as that limit" in stdout


def test_format_file_replaces_homework(run_cli):
    Path("lab.format").write_text(LAB_FORMAT.replace("Tie.{tie}", "win pile"))
    Path("dee").write_text(RIGHT_TRANSCRIPT.replace("played:", "shows"))
    assert run_cli("check", "--format", "lab.format", "dee")[0] == 0
    assert run_cli("check", "--format", "lab.format", "ana")[0] == 2
    assert run_cli("check", "dee")[0] == 2


def test_invalid_format_file_is_rejected_before_grading(run_cli):
    Path("lab.format").write_text("# Lab 4\n{side} played: {crd}")
    status, stdout, stderr = run_cli("check", "--format", "lab.format", "ana")
    assert (status, stdout) == (2, "")
    assert "lab.format, line 2" in stderr


def test_shapes_drafts_format_from_one_file(run_cli):
    status, stdout, _ = run_cli("check", "--shapes", "ana")
    assert status == 0
    assert "Dealer played: {card}" in stdout
    assert "one file" in run_cli("check", "--shapes", ".")[2]


def test_replay_notes_wrong_winner(load_replay):
    replay = load_replay(RIGHT_TRANSCRIPT.replace("Player's card", "Dealer's card", 1))
    assert list(replay.notes) == [1]
    assert "says the dealer's card wins" in replay.notes[1]


def test_replay_notes_missing_trick(load_replay):
    replay = load_replay(remove_trick(RIGHT_TRANSCRIPT, 9))
    assert replay.timeline.last_trick_number == 25
    assert "trick 9 is missing" in replay.notes[9]


def test_replay_notes_crash(load_replay):
    replay = load_replay(truncate_before_trick(RIGHT_TRANSCRIPT, 5) + "Segmentation fault")
    assert replay.notes == {4: "Line 23 says Segmentation fault, but a program must not crash."}


def test_replay_opens_unfinished_war(load_replay):
    timeline = load_replay(truncate_before_trick(WAR_TRANSCRIPT, 31)).timeline
    assert timeline.end is None
    assert list(timeline.war_trick_numbers) == [7, 12, 24]
    assert timeline.current_view.score == games.collect_events(games.WAR_7, 30)[-1].score


@pytest.mark.parametrize(("tie_rule", "has_faults"), [("void", False), ("suit", True)])
def test_replay_with_format_and_rules_shows_faults_of_check(
    run_cli, load_replay, tie_rule, has_faults
):
    transcript = games.format_transcript(Deal.shuffled(Rules(ties="void"), 2))
    Path("lab.format").write_text(LAB_FORMAT)
    options = ["--format", "lab.format", "--ties", tie_rule]
    output = remove_lines(transcript.replace("played:", "shows"), "Ties |.*win pile")
    replay = load_replay(output, *options)
    (report,) = json.loads(run_cli("check", "out", "--json", *options)[1])
    assert bool(report["faults"]) == has_faults
    assert list(replay.notes) == [fault["trick"] for fault in report["faults"]]
    assert replay.timeline.current_view.rules.mode == "peace"


def test_replay_of_other_wording_suggests_format(run_cli):
    Path("out").write_text(remove_lines(RIGHT_TRANSCRIPT, "Trick").replace("played:", "shows"))
    status, _, stderr = run_cli("replay", "out")
    assert status == 2
    assert "give --format" in stderr


def test_replay_of_stored_game_rejects_rule_options(run_cli):
    status, _, stderr = run_cli("replay", "1", "--mode", "war")
    assert status == 2
    assert "apply to a transcript" in stderr
