"""Tab completion, tested in real shells."""

import shutil
import subprocess
import sys

import pytest

from peace_tui.cli import COMMANDS
from peace_tui.cli.completion import build_full_parser, generate_completion_script

SHELLS = {
    "bash": (["bash", "--norc"], ""),
    "zsh": (["zsh", "-f"], "autoload -U compinit; compinit -uD; "),
}
EXPECTED_COMPLETIONS = {
    "peace simu": "peace simulate",
    "peace due": "peace duel",
    "peace --comp": "peace --completion",
    "peace --mode w": "peace --mode war",
    "peace war --pickup lo": "peace war --pickup loser-first",
    "peace text du": "peace text duel",
    "peace text duel --level sh": "peace text duel --level sharp",
    "peace simulate --player-level ea": "peace simulate --player-level easy",
    "peace check ana.txt be": "peace check ana.txt ben.txt",
    "peace --daily --ties ca": "peace --daily --ties carry",
    "peace tournament --keep ga": "peace tournament --keep games",
    "peace check --by-s": "peace check --by-student",
    "peace --deal be": "peace --deal ben.txt",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_choices_and_files(shell, run_cli, start_terminal, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "script").write_text(run_cli("--completion", shell)[1])
    (tmp_path / "ben.txt").touch()
    (tmp_path / "games").mkdir()
    command, setup = SHELLS[shell]
    terminal = start_terminal(command=command, size=(200, 40))
    terminal.send_keys(
        f'cd {tmp_path}; {setup}. ./script; peace() {{ echo "ran: peace ${{@%/}}."; }}\n'
    )
    for prefix, expected in EXPECTED_COMPLETIONS.items():
        terminal.send_keys(f"{prefix}\t\n").wait_for_text(f"ran: {expected}.")


@pytest.mark.parametrize("command", COMMANDS)
def test_enum_options_declare_choices_for_completion(command, run_cli):
    (subparsers,) = build_full_parser()._subparsers._group_actions
    for action in subparsers.choices[command]._actions:
        if action.option_strings and action.type and not action.choices:
            assert "one of" not in run_cli(command, action.option_strings[0], "?", "--no-such")[2]
    assert command in generate_completion_script("bash")


def test_completion_skips_imports_unavailable_in_wheel_build():
    argv = [sys.executable, "-X", "importtime", "-m", "peace_tui", "--completion", "bash"]
    import_log = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert "shtab" in import_log
    assert not [name for name in ("textual", "numba", "numpy", "asyncssh") if name in import_log]
