"""`peace tournament`: scheduling, the bot protocol, reports, exported games and interruption."""

import csv
import itertools
import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from peace_tui.cli.tournament_report import TournamentReport
from peace_tui.engine import Deal, Game, Pair, Rules
from peace_tui.files import gamefile
from peace_tui.files.source import SourceFile
from peace_tui.tournament.referee import GameResult
from peace_tui.tournament.schedule import derive_deal_seed
from tests.support.terminal import PEACE_COMMAND, wait_until

PREVIOUS_CSV = "name,games,wins,ties,losses,forfeits,share,low,high,ahead_of_next\nana,2\n"


def wait_for_finished_deals(log_path):
    """Wait until a bot that logs one line per game has played three deals against one opponent."""
    wait_until(lambda: log_path.exists() and log_path.read_text().count("\n") >= 6)


def read_games(directory):
    return {path.name: path.read_text() for path in directory.glob("deal*")}


def test_tournament_plays_each_deal_from_both_seats(run_tournament):
    results = run_tournament("easy", "steady", "-n", 20, "--seed", 5)
    winners = []
    for deal_number in range(1, 21):
        for levels in (
            {"player": "easy", "dealer": "steady"},
            {"player": "steady", "dealer": "easy"},
        ):
            game = Game(Deal.shuffled(Rules(mode="duel"), derive_deal_seed(5, deal_number)))
            while game.turn:
                game.move(game.suggest(levels[game.turn]))
            winners.append(levels.get(game.end.winner))
    steady_row, easy_row = results["standings"]
    wins, ties, losses = map(winners.count, ["steady", None, "easy"])
    assert steady_row == {
        **{"name": "steady", "games": 40, "wins": wins, "ties": ties, "losses": losses},
        **{"forfeits": 0, "share": (wins + ties / 2) / 40, "interval": steady_row["interval"]},
        "ahead_of_next": True,
    }
    assert (easy_row["wins"], easy_row["losses"]) == (losses, wins)
    assert [(pair["name"], pair["opponent"], pair["share"]) for pair in results["pairs"]] == [
        ("steady", "easy", steady_row["share"])
    ]


def test_derive_deal_seed_matches_known_value():
    assert derive_deal_seed(1, 1) == 0x7E8315D66E814364


def test_steady_bot_ties_steady_level_for_any_job_count(run_tournament, make_bot):
    results = run_tournament(make_bot(), "steady", "easy", "-n", 2, "--jobs", 1)
    assert results == run_tournament(make_bot(), "steady", "easy", "-n", 2, "--jobs", 3)
    bot_row, steady_row, _ = results["standings"]
    assert (bot_row["share"], bot_row["ahead_of_next"]) == (steady_row["share"], False)
    assert results["pairs"][0]["share"] == 0.5
    assert results["forfeits"] == []


def test_bot_receives_text_mode_events_without_hidden_data(
    run_tournament, make_bot, tmp_path, monkeypatch
):
    seed = 987654321987
    log = tmp_path / "log"
    monkeypatch.setenv("SUDO_COMMAND", f"peace tournament --seed {seed}")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run_tournament(
        make_bot(log=log), "steady", "--seed", seed, "--jobs", 1, "--keep", tmp_path / "games"
    )
    assert not re.search(
        f"{seed}|{derive_deal_seed(seed, 1)}|challenge|PYTHONPATH", log.read_text()
    )
    player_events, dealer_events = (
        json.loads(line)["events"] for line in log.read_text().splitlines()
    )

    file = min((tmp_path / "games").iterdir())
    record = gamefile.parse_record(SourceFile.read(str(file)), {})
    cards = "".join(f"{event['player']}\n" for event in player_events if event["event"] == "trick")
    command = [*PEACE_COMMAND, "text", "--json", "--mode", "duel", "--seed", str(record.deal.seed)]
    text_result = subprocess.run(command, input=cards, capture_output=True, text=True, check=True)
    deal, *game_events, end = map(json.loads, text_result.stdout.splitlines())
    end.pop("challenge", None)
    hidden_fields = {"seed": None, "face_down": {"player": [], "dealer": []}}
    assert player_events == [deal | {"seed": None}, *game_events, end | hidden_fields]

    # Both sides play `steady`, so the dealer's seat sees the same game mirrored.
    opposite_side = {"player": "dealer", "dealer": "player", None: None}
    tricks = [
        [event for event in events if event["event"] == "trick"]
        for events in (player_events, dealer_events)
    ]
    for trick, mirrored_trick in zip(*tricks, strict=True):
        assert (mirrored_trick["player"], mirrored_trick["dealer"]) == (
            trick["dealer"],
            trick["player"],
        )
        assert mirrored_trick["winner"] == opposite_side[trick["winner"]]
        assert mirrored_trick["score"]["player"] == trick["score"]["dealer"]
    assert dealer_events[-1] == player_events[-1] | {"winner": opposite_side[end["winner"]]}
    assert dealer_events[1]["led"] is None


def test_starter_bot_from_manual_beats_easy_level(run_tournament, tmp_path):
    manual_text = (Path(__file__).parents[2] / "docs" / "tournaments.md").read_text("utf-8")
    (tmp_path / "bot.py").write_text(manual_text.split("```python\n")[1].split("```")[0])
    results = run_tournament(f'mine="{sys.executable}" "{tmp_path / "bot.py"}"', "easy", "-n", 3)
    assert results["standings"][0]["name"] == "mine"
    assert results["standings"][0]["share"] > 0.5
    assert results["forfeits"] == []


def test_exported_games_replay_with_entrant_names(
    run_tournament, make_bot, start_terminal, tmp_path
):
    run_tournament(make_bot(trick3="1 / 0"), "easy", "steady", "--keep", tmp_path / "new" / "games")
    files = sorted((tmp_path / "new" / "games").iterdir())
    records = [gamefile.parse_record(SourceFile.read(str(file)), {}) for file in files]
    assert [record.tricks > 2 for record in records] == [False] * 4 + [True] * 2
    assert len({record.deal.hands for record in records}) == 1
    assert files[0].name == "deal1-game1-bot-vs-easy.txt"
    assert "forfeited: crash" in files[0].read_text()
    forfeit_replay = start_terminal("replay", str(files[0])).wait_for_text("Trick 0 of 2")
    forfeit_replay.send_keys("\x1b[F").wait_for_text("easy wins! bot forfeited: crash.")
    finished_replay = (
        start_terminal("replay", str(files[-1])).wait_for_text("Trick 0 of").send_keys("\x1b[F")
    )
    finished_replay.wait_for_text("steady won more cards.")
    for replay in (forfeit_replay, finished_replay):
        dialog = [row[7:73] for row in replay.screen.display[3:21]]  # inside its border
        assert not re.search("You|yours|Dealer|challenge|Share", "\n".join(dialog))
        assert "space Play" not in replay.text


def test_entrant_names_and_bot_stderr_are_escaped(run_cli, make_bot, tmp_path):
    names = ["../\x1b[31m[red]{x}\nmode: war", "@SUM(A1)", "../\x1b[31m[red]{x}\nmode: war!"]
    entrants = [make_bot(name, trick1="sys.exit('\\x1b]0;hi\\x07{deal}')") for name in names]
    options = ["-n", 1, "--csv", tmp_path / "rows", "--keep", tmp_path / "games"]
    status, report, _ = run_cli("tournament", *entrants, *options)
    assert status == 0
    assert report.replace("\n", "").isprintable()
    assert r"| \x1b]0;hi\x07{deal}" in report
    rows = list(csv.DictReader((tmp_path / "rows").read_text("utf-8-sig").splitlines()))
    assert rows[1]["name"] == "'@SUM(A1)"
    files = list((tmp_path / "games").iterdir())
    assert len(files) == 6
    for file in files:
        assert re.fullmatch(r"[\w-]+\.txt", file.name)
        assert gamefile.parse_record(SourceFile.read(str(file)), {}).deal.rules.mode == "duel"


def test_report_lists_entrants_without_significant_difference(run_cli, make_bot):
    entrants = [make_bot("twin"), "steady", "easy"]
    _, report, _ = run_cli("tournament", *entrants, "-n", 6, "--jobs", 1, "--seed", 1)
    assert re.findall(r"(.*) cannot be told apart", report) == ["twin and steady"]
    short_report = run_cli("tournament", "easy", "steady", "bold", "-n", 1, "--jobs", 1)[1]
    assert re.search(r"From \w+ to \w+, neighbours cannot be told apart", short_report)
    assert re.search(r"1  twin +- +50\.0 +\d", report)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "from 2 to"),
        (["steady"], "from 2 to 200 entrants, got 1"),
        (["steady", "Steady"], "named 'steady'"),
        (["steady", "steady=true"], "named 'steady'"),
        (["steady", "bot.py"], "NAME=COMMAND"),
        (["steady", "=true"], "needs a name"),
        (["steady", "a="], "no command"),
        (["steady", "a=python 'x"], "quotation"),
        (["steady", "a=no-such-program"], "a: cannot start 'no-such-program'"),
        (["steady", "a=./not-a-program"], "Exec format error"),
        (["steady", "a=python missing.py"], "no file 'missing.py'"),
        (["steady", "easy", "--move-seconds", "nan"], "not a number"),
        (["steady", "easy", "--keep", "not-a-program"], "--keep needs a writable directory"),
        (["steady", "easy", "--json", "--csv", "-"], "both write to stdout"),
    ],
)
def test_invalid_arguments_exit_2_without_overwriting_csv(
    run_cli, tmp_path, monkeypatch, arguments, expected_message
):
    monkeypatch.chdir(tmp_path)
    Path("not-a-program").write_text("print()")
    Path("not-a-program").chmod(0o755)
    Path("standings.csv").write_text(PREVIOUS_CSV)
    status, stdout, stderr = run_cli(
        "tournament", "--csv", "standings.csv", "--jobs", 1, *arguments
    )
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert expected_message in stderr
    assert Path("standings.csv").read_text() == PREVIOUS_CSV


@pytest.fixture
def endless_tournament_arguments(make_bot, tmp_path):
    """Arguments for a tournament that writes `log`, `rows` and `games` in `tmp_path`."""
    entrants = [make_bot(log=tmp_path / "log"), "easy"]
    outputs = ["--keep", str(tmp_path / "games"), "--csv", str(tmp_path / "rows")]
    return ["tournament", *entrants, "-n", "1e9", "--jobs", "1", *outputs]


def test_ctrl_c_prints_partial_standings_and_only_then_writes_games(
    start_terminal, endless_tournament_arguments, tmp_path
):
    terminal = start_terminal(*endless_tournament_arguments)
    terminal.wait_for_text("games/s", "elapsed")
    wait_for_finished_deals(tmp_path / "log")
    assert list((tmp_path / "games").iterdir()) == []
    assert terminal.send_keys("\x03").wait_for_exit() == 130
    deal_count = int(re.search(r"stopped after (\d+)", terminal.text)[1])
    assert len(list((tmp_path / "games").iterdir())) == 2 * deal_count
    assert "95% interval" in terminal.text


def test_sigterm_prints_partial_standings_and_writes_csv_and_games(
    endless_tournament_arguments, tmp_path
):
    command = [*PEACE_COMMAND, *endless_tournament_arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_for_finished_deals(tmp_path / "log")
            process.send_signal(signal.SIGTERM)
            stdout, _ = process.communicate()
        finally:
            process.kill()
    assert process.returncode == 143
    deal_count = int(re.search(r"stopped after ([\d,]+)", stdout)[1].replace(",", ""))
    rows = csv.DictReader((tmp_path / "rows").read_text("utf-8-sig").splitlines())
    assert [int(row["games"]) for row in rows] == [2 * deal_count] * 2
    assert len(read_games(tmp_path / "games")) == 2 * deal_count


def test_csv_and_games_are_written_when_terminal_closes(
    start_terminal, endless_tournament_arguments, tmp_path
):
    terminal = start_terminal(*endless_tournament_arguments).wait_for_text("games/s")
    wait_for_finished_deals(tmp_path / "log")
    terminal.child.ptyproc.fileobj.close()
    wait_until((tmp_path / "rows").exists)
    row, _ = csv.DictReader((tmp_path / "rows").read_text("utf-8-sig").splitlines())
    wait_until(lambda: len(read_games(tmp_path / "games")) == int(row["games"]))


@pytest.mark.parametrize(
    "changed_options", [["--seed", 2], ["-n", 1], ["-n", 3]], ids=["seed", "fewer", "more"]
)
def test_keep_moves_different_games_to_backup(run_cli, tmp_path, changed_options):
    directory = tmp_path / "games"
    arguments = ["tournament", "easy", "steady", "-n", 2, "--seed", 1, "--jobs", 1]
    run_cli(*arguments, "--keep", directory)
    previous_games = read_games(directory)
    (directory / "notes.txt").write_text("Round one")

    status, _, stderr = run_cli(*arguments, *changed_options, "--keep", directory)

    backup_directory = directory / "games.backup-1"
    assert status == 0
    assert stderr == f"peace: {directory}: previous contents moved to {backup_directory}\n"
    assert read_games(backup_directory) == previous_games
    assert (directory / "notes.txt").read_text() == "Round one"
    run_cli(*arguments, *changed_options, "--keep", tmp_path / "expected")
    assert read_games(directory) == read_games(tmp_path / "expected")


def test_keep_makes_no_backup_of_identical_games(run_tournament, tmp_path):
    for _ in range(2):
        run_tournament("easy", "steady", "--keep", tmp_path / "games")
    assert len(list((tmp_path / "games").iterdir())) == 2


def test_keep_leaves_previous_games_if_bot_cannot_start(run_cli, run_tournament, tmp_path):
    run_tournament("easy", "steady", "--keep", tmp_path)
    previous_games = read_games(tmp_path)
    assert run_cli("tournament", "easy", "a=no-such-program", "--keep", tmp_path)[0] == 2
    assert read_games(tmp_path) == previous_games


def test_bot_inherits_only_allowlisted_environment_variables(
    run_tournament, make_bot, tmp_path, monkeypatch
):
    monkeypatch.setenv("COURSE_TOKEN", "made-up")
    run_tournament(make_bot(log=tmp_path / "log"), "steady")
    environment = json.loads((tmp_path / "log").read_text().splitlines()[0])["env"]
    assert "PATH" in environment
    assert environment.keys().isdisjoint({"COURSE_TOKEN", "HOME", "PEACE_HOME"})


def test_forfeit_is_counted_against_loser_in_either_seat(run_tournament, make_bot):
    results = run_tournament(make_bot("broken", trick2="1 / 0"), "steady")
    totals = [(row["name"], row["wins"], row["forfeits"]) for row in results["standings"]]
    assert totals == [("steady", 2, 0), ("broken", 0, 2)]
    (pair,) = results["pairs"]
    assert (pair["name"], pair["forfeits"]) == ("steady", 0)
    forfeits = [
        (forfeit["name"], forfeit["opponent"], forfeit["seat"]) for forfeit in results["forfeits"]
    ]
    assert forfeits == [("broken", "steady", "player"), ("broken", "steady", "dealer")]


def test_cross_table_is_split_only_on_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    names = "abcdefg"
    with closing(TournamentReport(list(names), seed=1, deal_count=1)) as report:
        report.add_deal(
            [GameResult(Pair(*pair), None, None) for pair in itertools.permutations(names, 2)]
        )
        piped_text = report.format_text()
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        terminal_text = report.format_text()
    heading_pattern = re.compile(r"^ +([1-7 ]+)$", re.MULTILINE)
    assert [line.replace(" ", "") for line in heading_pattern.findall(piped_text)] == ["1234567"]
    assert [line.replace(" ", "") for line in heading_pattern.findall(terminal_text)] == [
        "123456",
        "7",
    ]


def test_significance_notes_exclude_bot_that_always_forfeits(run_cli, make_bot):
    entrants = [make_bot("broken", trick1="1 / 0"), "easy", "steady"]
    report = run_cli("tournament", *entrants, "-n", 1, "--jobs", 1, "--seed", 1)[1]
    assert "broken never finished a game." in report
    assert not re.search("broken.*told apart", report)
