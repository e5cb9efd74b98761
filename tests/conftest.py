import os
import signal
import sys

import pytest
from hypothesis import settings

from peace_tui.cli import main
from tests.support.terminal import PEACE_COMMAND, Terminal, build_environment

# Use deterministic examples, and no deadline, which would fail on a loaded machine.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Use one more worker than there are cores, since many tests block on a terminal or server."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(items):
    """Run the kernel tests first, so that one worker compiles the kernel before others need it."""
    items.sort(
        key=lambda item: (item.path.name != "test_kernel.py", item.path.parent.name == "cli")
    )


@pytest.fixture(autouse=True, scope="session")
def restore_signal_handlers():
    """Replace SIG_IGN (set by nohup or &) with no-op handlers, which children do not inherit."""
    for signal_number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(signal_number) is signal.SIG_IGN:
            signal.signal(signal_number, lambda *_: None)


@pytest.fixture(autouse=True)
def restore_import_mode():
    """Undo `sys.set_lazy_imports`, which some commands call for their whole process."""
    yield
    sys.set_lazy_imports("normal")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A temporary PEACE_HOME, which isolates each test from the developer's own games."""
    data_directory = tmp_path / "home"
    monkeypatch.setenv("PEACE_HOME", str(data_directory))
    return data_directory


@pytest.fixture
def start_terminal(home):
    """A function that starts `command` on a pty, which is closed after the test."""
    terminals = []

    def start_command(*arguments, command=PEACE_COMMAND, size=(80, 24), **env):
        terminals.append(Terminal([*command, *arguments], build_environment(home, **env), size))
        return terminals[-1]

    yield start_command
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def run_cli(capsys):
    """A function that runs `peace` in this process and returns (status, stdout, stderr)."""

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run_command
