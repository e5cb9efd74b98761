"""`peace simulate`: options, reports, CSV output and interruption."""

import csv
import json
import re
import shlex
import signal
import statistics
import subprocess

import pytest

from peace_tui.cli.long_runs import parse_game_count
from peace_tui.engine import Deal, Game, Rules
from peace_tui.simulation.summary import Proportion
from tests.support.terminal import PEACE_COMMAND, wait_until


def test_simulate_without_options_lists_five_war_games(run_cli):
    heading, *rows = run_cli("simulate")[1].split("\n\n")[0].splitlines()
    assert heading.split()[:4] == ["Seed", "Winner", "Tricks", "Wars"]
    ends = [Game(Deal.shuffled(Rules(mode="war"), seed)).finish() for seed in range(1, 6)]
    assert [row.split()[:3] for row in rows] == [
        [str(seed), end.winner, str(end.tricks)] for seed, end in enumerate(ends, 1)
    ]


def test_json_summary_matches_csv_rows(run_cli, tmp_path):
    options = ["-n", 2001, "--seed", 50, "--pickup", "player-first", "--short", "draw"]
    summary = json.loads(run_cli("simulate", *options, "--json", "--csv", tmp_path / "rows")[1])
    rows = list(csv.DictReader((tmp_path / "rows").read_text().splitlines()))
    finished_rows = [row for row in rows if row["reason"] not in ("loop", "limit")]
    lengths = sorted(int(row["tricks"]) for row in finished_rows)
    assert [int(row["seed"]) for row in rows] == list(range(50, 2051))
    assert sum(summary["wins"].values()) + summary["ties"] + summary["endless"] == 2001
    assert summary["endless"] == len(rows) - len(finished_rows) > 0
    assert summary["ties"] == sum(not row["winner"] for row in finished_rows) > 0
    assert summary["tricks"] == {
        "mean": pytest.approx(statistics.mean(lengths)),
        "sd": pytest.approx(statistics.stdev(lengths)),
        "median": statistics.median_low(lengths),
        "p99": lengths[-(len(lengths) // 100) - 1],
    }
    assert summary["shortest"]["tricks"] == lengths[0]
    assert summary["longest"]["tricks"] == lengths[-1]
    turns = [
        int(row["tricks"]) - int(row["wars"]) + (row["reason"] == "out-in-war")
        for row in finished_rows
    ]
    assert summary["turns"]["mean"] == pytest.approx(statistics.mean(turns))
    loop_row = next(row for row in rows if row["period"])
    assert summary["endless_game"] == {
        "seed": int(loop_row["seed"]),
        "period": int(loop_row["period"]),
    }


def test_csv_output_matches_released_format(run_cli):
    assert run_cli("simulate", "--seed", 7, "-n", 1, "--csv", "-")[1].splitlines() == [
        "seed,winner,tricks,wars,reason,period,player_aces",
        "7,player,99,8,out-in-war,,2",
    ]


def test_cards_laid_matches_published_statistics(run_cli):
    """The expected values are from Peter Norvig's simulation of War."""
    summary = json.loads(run_cli("simulate", "-n", "1e6", "--pickup", "shuffled", "--json")[1])
    assert summary["cards_laid"]["mean"] == pytest.approx(294, abs=1)
    assert summary["cards_laid"]["sd"] == pytest.approx(234, abs=1)
    assert summary["cards_laid"]["median"] == 224


def get_end_event(run_cli, command):
    """Play the game that `command` opens in text mode, and return its last JSON event."""
    return json.loads(run_cli("text", "--json", *shlex.split(command)[1:])[1].splitlines()[-1])


def test_reported_command_opens_endless_game(run_cli):
    report = run_cli("simulate", "-n", 2000, "--pickup", "player-first")[1]
    period, command = re.search(r"Endless, repeats every (\S+) tricks: (.*)", report).groups()
    assert get_end_event(run_cli, command)["period"] == int(period.replace(",", ""))


@pytest.mark.parametrize("deal_text", ["player: AS 2C 7C 9D\ndealer: KS 3D 8H QC 4S 5S", "seed: 9"])
def test_deal_file_games_match_text_mode_for_same_seed(run_cli, tmp_path, deal_text):
    deal_path = tmp_path / "my deal"
    deal_path.write_text(f"mode: war\ndown: 1\npickup: shuffled\n{deal_text}")
    _, report, stderr = run_cli("simulate", "--deal", deal_path, "--down", 3, "-n", 50)
    extreme_games = re.findall(r"est +(\S+) tricks: (.*)", report)
    lengths = [int(tricks.replace(",", "")) for tricks, _ in extreme_games]
    assert [get_end_event(run_cli, command)["tricks"] for _, command in extreme_games] == lengths
    assert lengths[0] < lengths[1]
    assert ("given hands" in report) == ("player" in deal_text)
    assert stderr == ""


def test_seed_independent_hands_print_warning(run_cli, tmp_path):
    (tmp_path / "deal").write_text("player: 9H JH KH\ndealer: 10S QS")
    _, report, stderr = run_cli("simulate", "--deal", tmp_path / "deal")
    assert report.count("repeats every 6 tricks") == 5
    assert "--pickup shuffled" in stderr


def test_four_aces_never_lose_without_face_down_cards(run_cli):
    options = ["simulate", "--player", "A A A A", "-n", 2000, "--json"]
    assert json.loads(run_cli(*options, "--down", 0)[1])["wins"]["dealer"] == 0
    summary = json.loads(run_cli(*options)[1])
    assert summary["shuffle_hands"]
    assert summary["by_aces"][4]["games"] == 2000
    assert summary["wins"]["player"] / 2000 == pytest.approx(0.668, abs=0.03)


def test_explicit_hands_are_shuffled_uniformly(run_cli):
    """Exactly one of the six pairings of 2 4 6 with 3 5 7 wins two tricks."""
    options = ["--mode", "peace", "--player", "2, 4, 6", "--dealer", "3 5♠ 7h", "-n", 6000]
    wins = json.loads(run_cli("simulate", *options, "--json")[1])["wins"]
    assert wins["player"] == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("hands", ["--dealer 'A AC K'", "--deal deal --shuffle-hands"])
def test_reported_command_opens_game_with_shuffled_hands(run_cli, tmp_path, monkeypatch, hands):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deal").write_text("mode: war\nplayer: A K Q J 2 3 4\ndealer: A K 9 8 7 6 5 4 3")
    _, report, stderr = run_cli("simulate", *shlex.split(hands), "--pickup", "shuffled", "-n", 30)
    tricks, command = re.search(r"Longest +(\d+) tricks: (.*) \| peace --deal -", report).groups()
    (tmp_path / "game").write_text(run_cli(*shlex.split(command)[1:])[1])
    assert get_end_event(run_cli, "peace --deal game")["tricks"] == int(tricks)
    assert "given hands shuffled anew" in report
    assert stderr == ""


def test_report_with_ties_rule_shows_rule_and_tied_trick_mean(run_cli):
    report = run_cli("simulate", "--mode", "peace", "--ties", "carry", "-n", 20_000)[1]
    assert report.startswith("Peace --ties carry:")
    mean_tied_tricks = float(re.search(r"Tied tricks mean (\S+)", report)[1])
    # In each of 26 tricks, 3 of the 51 other cards tie the player's card.
    assert mean_tied_tricks == pytest.approx(26 * 3 / 51, abs=0.03)


def test_peace_report_omits_longest_game(run_cli):
    assert "Longest" not in run_cli("simulate", "--mode", "peace", "-n", 20)[1]


def test_duel_with_default_levels_matches_engine(run_cli):
    rows = csv.DictReader(run_cli("simulate", "--mode", "duel", "-n", 20, "--csv", "-")[1].split())
    ends = [Game(Deal.shuffled(Rules(mode="duel"), seed)).finish() for seed in range(1, 21)]
    assert [row["winner"] or None for row in rows] == [end.winner for end in ends]


@pytest.mark.parametrize(
    ("easy_option", "winner"), [("--level", "player"), ("--player-level", "dealer")]
)
def test_level_option_applies_to_its_own_seat(run_cli, easy_option, winner):
    summary = json.loads(
        run_cli("simulate", "--mode", "duel", easy_option, "easy", "-n", 60, "--json")[1]
    )
    assert summary["wins"][winner] > 45
    assert summary[easy_option.strip("-").replace("-", "_")] == "easy"


def test_reported_command_opens_longest_game(run_cli):
    report = run_cli("simulate", "-n", 50, "--down", 2, "--riffles", 4)[1]
    assert all(
        fragment in report for fragment in ("95% interval", "99th percentile", "aces", "by length")
    )
    tricks, command = report.splitlines()[-1].removeprefix("Longest").split(" tricks: peace ")
    end = json.loads(run_cli("text", "--json", *command.split())[1].splitlines()[-1])
    assert end["tricks"] == int(tricks.replace(",", ""))


@pytest.mark.parametrize("text", ["2000", "2,000", "2_000", "2e3", "0.2E4"])
def test_parse_game_count_accepts_separators_and_exponents(text):
    assert parse_game_count(text) == 2000


@pytest.mark.parametrize(
    "options",
    [
        "-n 0",
        "-n -5",
        "-n 1.5",
        "-n 1,5",
        "-n 1e99",
        "-n 1e12 --csv /",
        "--jobs 0",
        "--player-level clever",
        "--deal missing",
        "--player aces",
        "--player A,A,A,A,A",
        "--player AS --dealer AS",
        "--player AS --mode peace",
        "--player AS --riffles 3",
        "--player AS --deal -",
        "--shuffle-hands",
        "--export --json",
        f"--seed {2**64 - 2}",
    ],
)
def test_invalid_options_exit_2_with_one_error_line(run_cli, options):
    status, stdout, stderr = run_cli("simulate", *options.split())
    assert status == 2
    assert stdout == ""
    assert stderr.count("\n") == 1


def test_json_statistics_are_null_when_no_game_finishes(run_cli):
    options = ["simulate", "--pickup", "player-first", "--seed", 5, "-n", 1, "--json"]
    summary = json.loads(run_cli(*options)[1])
    assert summary["endless"] == 1
    assert summary["tricks"]["mean"] is None
    assert summary["longest"] is None


def get_file_size(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def test_sigterm_prints_partial_summary_matching_csv(tmp_path):
    csv_path = tmp_path / "rows"
    command = [*PEACE_COMMAND, "simulate", "-n", "1e9", "--json", "--csv", csv_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: sum(map(get_file_size, tmp_path.glob(".peace-*"))) > 1000)
            process.send_signal(signal.SIGTERM)
            stdout, stderr = process.communicate()
        finally:
            process.kill()
    summary = json.loads(stdout)
    assert process.returncode == 128 + signal.SIGTERM
    assert stderr == b""
    assert summary["partial"]
    assert summary["games"] == len(csv_path.read_text().splitlines()) - 1


def test_terminal_shows_progress_bar_until_ctrl_c(start_terminal):
    terminal = start_terminal("simulate", "-n", "1e9", "--mode", "duel", size=(80, 60))
    terminal.wait_for_text("games/s", "left").send_keys("\x03")
    assert terminal.wait_for_exit() == 128 + signal.SIGINT
    assert "partial, stopped after" in terminal.text


def test_proportion_interval_matches_wilson_reference_values():
    assert Proportion(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Proportion(0, 20).interval == pytest.approx((0, 0.1611), abs=1e-4)
