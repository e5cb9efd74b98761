"""Smoke checks that run each line-oriented command of an installed copy once."""

import csv
import json
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Installation:
    command: list[str]
    python: str
    """The path of the installation's interpreter, for bot commands."""
    directory: Path
    environment: dict[str, str]

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.directory, env=self.environment, encoding="utf-8", **pipes
        )

    def run(self, *arguments, stdin_text="", expected_status=0):
        """Run a command, assert its exit status, and return its stdout followed by its stderr."""
        with self.start(*arguments) as process:
            output = "".join(process.communicate(stdin_text))
        assert process.returncode == expected_status, f"{arguments}: {process.returncode}\n{output}"
        return output

    def play_duel(self, *arguments):
        """Play a Duel by always choosing the lowest card, and return its first and last events."""
        events = []
        with self.start("text", *arguments, "--json") as process:
            for line in process.stdout:
                event = json.loads(line)
                events.append(event)
                if event["event"] == "turn":
                    print(event["hand"][0], file=process.stdin, flush=True)
            assert process.wait() == 0, process.stderr.read()
        return events[0], events[-1]

    def install_bot(self, *behaviors):
        shutil.copy(REPOSITORY_ROOT / "tests/support/bot.py", self.directory / "my bot.py")
        return " ".join([f'ana="{self.python}" "my bot.py"', *behaviors])


def check_seeded_game(installation):
    end = json.loads(installation.run("text", "war", "--seed", 7, "--json").splitlines()[-1])
    assert (end["winner"], end["tricks"]) == ("player", 99)


def check_daily_deal_and_puzzle(installation):
    deal, end = installation.play_duel("daily")
    assert isinstance(deal["par"], int)
    assert end["share"]
    deal, end = installation.play_duel("puzzle", 3)
    assert deal["puzzle"]["player"] == ["4S", "6D", "AD"]
    assert end["solved"] in (True, False)


def check_challenge_code(installation):
    _, original_end = installation.play_duel("duel", "--seed", 7, "--level", "master", "--review")
    _, replayed_end = installation.play_duel("--challenge", original_end["challenge"])
    assert replayed_end["face_down"] == original_end["face_down"]
    assert "review" in original_end


def check_simulation_export(installation):
    csv_text = installation.run(
        "simulate", "-n", 20, "--mode", "peace", "--ties", "carry", "--csv", "-"
    )
    assert [row["seed"] for row in csv.DictReader(csv_text.splitlines())][-1] == "20"
    game_file = installation.run("simulate", "--seed", 7, "--export")
    assert '"tricks": 99' in installation.run("text", "--deal", "-", "--json", stdin_text=game_file)


def check_tournament(installation):
    output = installation.run(
        "tournament", "steady", installation.install_bot(), "-n", 2, "--move-seconds", 9, "--json"
    )
    # The bot plays as steady does, and each deal is played from both seats.
    standings = json.loads(output)["standings"]
    assert [(standing["share"], standing["forfeits"]) for standing in standings] == [(0.5, 0)] * 2


def check_class_archive(installation):
    lines = ["Lab 4\n", *installation.run("text", "--seed", 7).splitlines(keepends=True)]
    with zipfile.ZipFile(installation.directory / "class.zip", "w") as archive:
        archive.writestr("Łucja/peace.txt", "".join(lines))
        archive.writestr("ben/peace.txt", "".join(lines[:10] + lines[30:]))
    output = installation.run("check", "class.zip", "--by-student", "--csv", "-", expected_status=1)
    rows = csv.DictReader(output.splitlines()[:3])
    verdicts = {row["student"]: row["verdict"] for row in rows}
    assert verdicts == {"Łucja": "right", "ben": "wrong"}


def check_completion(installation):
    assert "tournament" in installation.run("--completion", "bash")


SMOKE_CHECKS = [
    check_seeded_game,
    check_daily_deal_and_puzzle,
    check_challenge_code,
    check_simulation_export,
    check_tournament,
    check_class_archive,
    check_completion,
]
