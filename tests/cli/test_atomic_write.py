"""`--csv` writes atomically, never overwrites an input, and backs up previous contents."""

import json
import os
import resource
import stat
import subprocess
from pathlib import Path

import pytest

from tests.support import games
from tests.support.terminal import PEACE_COMMAND

TOURNAMENT_COMMAND = "tournament easy steady -n 1 --jobs 1 --seed 1"
CSV_COMMANDS = ["check class --by-student", "check class", "simulate -n 6", TOURNAMENT_COMMAND]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    Path("class/ben.txt").write_text(games.format_transcript(games.PEACE_7))
    Path("class/cy.txt").touch()
    Path("bot.py").touch()
    Path("link").symlink_to("class/ben.txt")


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "check class --csv class/ben.txt",
        "check class --csv class/cy.txt",
        "check class --csv link",
        "check class/ben.txt --csv ./class/ben.txt",
        "simulate --deal class/ben.txt -n 1 --csv link",
        "tournament easy a=./bot.py --csv bot.py",
    ],
)
def test_csv_rejects_input_before_running(run_cli, command):
    original_files = read_all_files()
    status, stdout, stderr = run_cli(*command.split())
    assert (status, stdout) == (2, "")
    assert command.split()[-1] in stderr
    assert "inputs" in stderr
    assert read_all_files() == original_files


@pytest.mark.parametrize("command", CSV_COMMANDS)
def test_csv_moves_edited_contents_to_numbered_backups(run_cli, command):
    arguments = [*command.split(), "--csv", "class/table.csv"]
    csv_path = Path("class/table.csv")
    run_cli(*arguments)
    generated_content = csv_path.read_bytes()
    csv_path.chmod(0o600)
    edited_contents = {
        "class/table.backup-1.csv": generated_content + b"an added row\n",
        "class/table.backup-2.csv": generated_content.replace(b"\n", b",grade\n"),
    }
    for backup_path, content in edited_contents.items():
        csv_path.write_bytes(content)
        stderr = run_cli(*arguments)[2]
        assert f"class/table.csv: previous contents moved to {backup_path}\n" in stderr
        assert csv_path.read_bytes() == generated_content
    assert {path: Path(path).read_bytes() for path in edited_contents} == edited_contents
    assert stat.S_IMODE(csv_path.stat().st_mode) == 0o600


@pytest.mark.parametrize("command", CSV_COMMANDS)
def test_csv_makes_no_backup_of_empty_or_identical_file(run_cli, command):
    Path("table.csv").touch()
    original_paths = read_all_files().keys()
    for _ in range(2):
        assert "moved" not in run_cli(*command.split(), "--csv", "table.csv")[2]
    assert read_all_files().keys() == original_paths


def test_csv_backs_up_symlink_target_and_keeps_symlink(run_cli):
    Path("target.csv").write_text("corrections")
    Path("table.csv").symlink_to("target.csv")
    run_cli("simulate", "--csv", "table.csv")
    assert Path("table.csv").is_symlink()
    assert Path("target.csv").read_text().startswith("seed,")
    assert Path("target.backup-1.csv").read_text() == "corrections"


@pytest.mark.parametrize("path", ["class", "class/*"])
def test_check_does_not_grade_csv_backup(run_cli, path):
    Path("class/marks.backup-1.csv").write_text("student,verdict\nben,right\n")
    rows = json.loads(run_cli("check", *Path().glob(path), "--by-student", "--json")[1])
    assert [row["student"] for row in rows] == ["ben", "cy"]


@pytest.mark.parametrize("command", CSV_COMMANDS)
def test_csv_write_failure_preserves_old_file_and_reports_path(run_cli, command):
    arguments = [*command.split(), "--csv", "table.csv"]
    run_cli(*arguments)
    original_files = read_all_files()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (70, 70))

    result = subprocess.run(
        [*PEACE_COMMAND, *arguments],
        preexec_fn=limit_file_size,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "table.csv: cannot write file" in result.stderr
    assert read_all_files() == original_files
