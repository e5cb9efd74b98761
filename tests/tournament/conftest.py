import json
import sys
from pathlib import Path

import pytest

from peace_tui.formatting import command_line

BOT_PATH = Path(__file__).parents[1] / "support" / "bot.py"


@pytest.fixture
def make_bot():
    """A factory for NAME=COMMAND arguments that run tests/support/bot.py with `behaviors`."""

    def format_entrant(name="bot", **behaviors):
        arguments = [f"{key}={value}" for key, value in behaviors.items()]
        argv = [sys.executable, "-IS", str(BOT_PATH), *arguments]
        return f"{name}={command_line.join_arguments(argv)}"

    return format_entrant


@pytest.fixture
def run_tournament(run_cli):
    """A function that runs a tournament (default: one deal, one job) and returns its JSON."""

    def run_json_tournament(*arguments):
        default_options = ["-n", 1, "--seed", 1, "--jobs", 1, "--json"]
        status, stdout, stderr = run_cli("tournament", *default_options, *arguments)
        assert (status, stderr) == (0, "")
        return json.loads(stdout)

    return run_json_tournament
