"""Install the package outside the checkout, from a wheel and from a git URL, and test each."""

import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from peace_tui.cli import COMMANDS
from tests.support.terminal import Terminal, build_environment
from tests.tools.smoke import REPOSITORY_ROOT, SMOKE_CHECKS, Installation

PIP_COMMAND = [sys.executable, "-m", "pip", "--quiet"]


def check_wheel_install(directory):
    subprocess.run(
        [*PIP_COMMAND, "wheel", "--no-deps", "--wheel-dir", directory, REPOSITORY_ROOT], check=True
    )
    install_and_check(next(directory.glob("*.whl")), directory)


def check_git_install(directory):
    install_and_check(f"git+{REPOSITORY_ROOT.as_uri()}", directory)


def install_and_check(source, directory):
    venv.create(directory)
    python, program = directory / "bin" / "python", directory / "bin" / "peace"
    subprocess.run(
        [*PIP_COMMAND, "--python", python, "install", "--no-compile", source], check=True
    )
    installation = Installation(
        [str(program)], str(python), directory, build_environment(directory / "home")
    )
    for check in SMOKE_CHECKS:
        check(installation)

    def start_terminal(arguments):
        return Terminal(
            ["sh", "-c", f"cd / && exec '{program}' {arguments}"], installation.environment
        )

    with start_terminal("war --seed 7") as terminal:
        # The dialog's border proves that the stylesheet was installed.
        terminal.wait_for_text("Trick 0").send_keys("f").wait_for_text(
            "─ Play again? ─", "after 99 tricks"
        )
        assert terminal.send_keys("n").wait_for_exit() == 0
    with start_terminal("daily") as terminal:
        terminal.wait_for_text("Par").send_keys("g").wait_for_text("─ Games of Duel ─")
        assert terminal.send_keys("q").wait_for_exit() == 0
    man_page = (directory / "share" / "man" / "man1" / "peace.1").read_text("utf-8")
    assert all(f"peace {command}" in man_page for command in COMMANDS)
    print(f"installed and played: {source}")


if __name__ == "__main__":
    with TemporaryDirectory() as root_directory, ThreadPoolExecutor() as pool:
        futures = [
            pool.submit(check, Path(root_directory, check.__name__))
            for check in (check_wheel_install, check_git_install)
        ]
        for future in futures:
            future.result()
