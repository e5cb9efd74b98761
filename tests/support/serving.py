"""`peace serve` on a free loopback port, and commands for the OpenSSH client."""

import re
import resource
import subprocess
import sys
from base64 import b64decode
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from tests.support.clock import FileClock
from tests.support.processes import get_descendant_pids
from tests.support.terminal import PEACE_COMMAND, TIMEOUT_SECONDS, build_environment, wait_until

# The CLI has options for few limits and none for the clock, so this script patches them.
_PATCHED_SERVER_SCRIPT = """
import functools, sys
sys.path.append({root!r})
from peace_tui.cli import main, serve
from peace_tui.server import listener, process
from tests.support.clock import FileClock
serve.ServerLimits = lambda real=serve.ServerLimits, **kwargs: real(**kwargs | {limits!r})
if not {should_warm_up!r}:
    process._PRELOADED_MODULES[-1] = "peace_tui.ui.warmup"
if {clock_path!r}:
    listener.run_server = functools.partial(listener.run_server, clock=FileClock({clock_path!r}))
sys.exit(main())
"""
_REPOSITORY_ROOT = str(Path(__file__).parents[2])


def create_key_file(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def get_key_id(key_path):
    """Return the ID that the server uses in file names for the key at `key_path`."""
    public_key = Path(f"{key_path}.pub").read_text().split()[1]
    return sha256(b64decode(public_key)).hexdigest()


def get_client_options(key=None):
    """Return ssh options that ignore the developer's configuration, agent, keys and known hosts."""
    options = [
        "IdentityAgent=none",
        "IdentitiesOnly=yes",
        f"IdentityFile={key or 'none'}",
        "StrictHostKeyChecking=no",
        "UserKnownHostsFile=/dev/null",
        "LogLevel=ERROR",
        "SendEnv=TEXTUAL_ANIMATIONS COLORTERM NO_COLOR LANG",
    ]
    return ["-F", "/dev/null", *(f"-o{option}" for option in options)]


def build_ssh_command(port, *command, key=None, flags=("-t",)):
    return ["ssh", *flags, *get_client_options(key), "-p", str(port), "127.0.0.1", *command]


class ServerProcess:
    def __init__(
        self, home, *options, env=None, has_fake_clock=False, should_warm_up=True, **limits
    ):
        """Start a server with the CLI `options`, and with `limits` overriding `ServerLimits`.

        With `has_fake_clock`, its time changes only when `self.clock` is advanced.
        Without `should_warm_up`, it skips the warm-up games and starts in half the time.
        """
        self.clock = FileClock(home.with_suffix(".clock"))
        self.home = home
        home.mkdir(exist_ok=True)
        self._log_path = home.with_suffix(".log")
        self._log_offset = 0
        clock_path = str(self.clock.path) if has_fake_clock else None
        script = _PATCHED_SERVER_SCRIPT.format(
            root=_REPOSITORY_ROOT,
            limits=limits,
            clock_path=clock_path,
            should_warm_up=should_warm_up,
        )
        command = (
            [sys.executable, "-c", script]
            if limits or has_fake_clock or not should_warm_up
            else PEACE_COMMAND
        )
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--port", "0", *map(str, options)],
                env=build_environment(home, **env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self.process.pid
        self.wait_for_log("Host key")
        self.port = int(re.search(r"Listening on \S+:(\d+)", self.log)[1])
        self.helper_pids = get_descendant_pids(self.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self._log_path.read_text()[self._log_offset :]

    def clear_log(self):
        self._log_offset += len(self.log)

    @property
    def is_empty(self):
        events = re.findall(r"^\S+ \S+ (\w+)", self._log_path.read_text(), re.MULTILINE)
        return events.count("arrived") == events.count("left")

    @property
    def game_pids(self):
        """The PIDs of the visitors' processes."""
        return get_descendant_pids(self.pid) - self.helper_pids

    def get_history_path(self, key):
        return self.home / "visitors" / f"{get_key_id(key)}.db"

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.count(text) >= count, lambda: self.log)

    @contextmanager
    def simulate_full_disk(self):
        """Limit the server's processes to the first 4 KB of any file. The log fits in that."""

        def set_file_size_limit(size_bytes):
            for pid in {self.pid} | get_descendant_pids(self.pid):
                with suppress(ProcessLookupError):
                    resource.prlimit(
                        pid, resource.RLIMIT_FSIZE, (size_bytes, resource.RLIM_INFINITY)
                    )

        set_file_size_limit(4096)
        yield
        set_file_size_limit(resource.RLIM_INFINITY)

    def stop(self):
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)

    def run_ssh(self, *command, key=None, stdin_text="", flags=("-T",)):
        """Run the OpenSSH client to completion, by default without a terminal."""
        return subprocess.run(
            build_ssh_command(self.port, *command, key=key, flags=flags),
            input=stdin_text,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
