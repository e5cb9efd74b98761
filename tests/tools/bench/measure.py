"""Measurement helpers. `Pty` has no screen emulator, which would cost more than the game."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pexpect

from tests.support.terminal import TIMEOUT_SECONDS, build_environment

# The last text drawn, so it marks the end of the first complete frame.
FIRST_FRAME_MARKER = b"Quit"

MISSED_TARGETS = []
"""The names of the metrics that have missed their target in this process."""


def report_metric(name, value, maximum=None, minimum=None, detail=""):
    """Print `value`, and whether it meets its target, which is `maximum` or `minimum` if given."""
    target = ""
    is_met = True
    if maximum is not None:
        target = f"at most {maximum:,}"
        is_met = value <= maximum
    if minimum is not None:
        target = f"at least {minimum:,}"
        is_met = value >= minimum
    if not is_met:
        MISSED_TARGETS.append(name)
    verdict = f"{target}: {'met' if is_met else 'MISSED'}" if target else ""
    print(f"  {name:52}{value:10,.2f}  {verdict:24}{detail}", flush=True)


@contextmanager
def temporary_directory():
    with TemporaryDirectory() as directory:
        yield Path(directory)


@contextmanager
def checkout_revision(name):
    """Yield environment variables that make `peace` run the git revision `name`."""
    with temporary_directory() as directory:
        archive = ["git", "archive", name, "peace_tui"]
        files = subprocess.check_output(archive, cwd=Path(__file__).parents[3])
        subprocess.run(["tar", "-xC", directory], input=files, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", directory], check=True)
        yield {"PYTHONPATH": str(directory)}


def read_cpu_seconds(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def read_memory_mb(pid, field="Pss"):
    totals = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(rf"^{field}:\s+(\d+)", totals, re.MULTILINE)[1]) / 1024


def read_peak_memory_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"^VmHWM:\s+(\d+)", status, re.MULTILINE)[1]) / 1024


def get_percentile(values, percent):
    return sorted(values)[min(len(values) - 1, len(values) * percent // 100)]


class Pty:
    def __init__(self, command, home, ready_marker=FIRST_FRAME_MARKER, **env):
        program, *arguments = map(str, command)
        self._child = pexpect.spawn(
            program, arguments, env=build_environment(home, **env), dimensions=(24, 80)
        )
        self.pid = self._child.pid
        # spawn() returns at exec, so this times the program's start-up.
        self.start_seconds = self.measure_response(b"", ready_marker)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    def read(self, timeout_seconds):
        readable, _, _ = select.select([self._child.child_fd], [], [], timeout_seconds)
        return os.read(self._child.child_fd, 65536) if readable else b""

    def measure_response(self, keys, marker=b""):
        """Send `keys`, and return the seconds until the output contains `marker`."""
        start, output = time.perf_counter(), b""
        os.write(self._child.child_fd, keys)
        while not output or marker not in output:
            data = self.read(TIMEOUT_SECONDS)
            is_in_time = time.perf_counter() - start < TIMEOUT_SECONDS
            if not (data and is_in_time):
                raise TimeoutError(f"timed out waiting for output {marker!r}")
            output += data
        return time.perf_counter() - start

    def drain(self, idle_timeout_seconds):
        """Read until `idle_timeout_seconds` pass with no output, and return the byte count."""
        return sum(map(len, iter(lambda: self.read(idle_timeout_seconds), b"")))

    def count_response_bytes(self, keys, idle_timeout_seconds):
        """Send `keys`, and return the size of the response in bytes."""
        os.write(self._child.child_fd, keys)
        return len(self.read(TIMEOUT_SECONDS)) + self.drain(idle_timeout_seconds)
