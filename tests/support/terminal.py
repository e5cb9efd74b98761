"""A program running on a real pty, whose output drives an emulated screen."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pexpect
import pyte

PEACE_COMMAND = [str(Path(sys.executable).with_name("peace"))]
TIMEOUT_SECONDS = 30
# The CSI u encoding of the escape key, which the next key cannot turn into an alt chord.
ESC = "\x1b[27u"


def build_environment(home, **overrides):
    """Return a clean environment with `overrides` applied. A value of None unsets a variable."""
    defaults = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "PEACE_HOME": str(home),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "TEXTUAL_ANIMATIONS": "none",
    }
    return {name: value for name, value in (defaults | overrides).items() if value is not None}


def wait_until(condition, describe_failure=lambda: "timed out waiting for the condition"):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe_failure()
        time.sleep(0.01)
    return result


class Terminal:
    def __init__(self, command, env, size=(80, 24)):
        self.screen = pyte.Screen(*size)
        self.output = b""
        self.has_reached_eof = False
        self._stream = pyte.ByteStream(self.screen)
        program, *arguments = map(str, command)
        self.child = pexpect.spawn(program, arguments, env=env, dimensions=size[::-1])
        self.child.delaybeforesend = None
        self.pid = self.child.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Kill the program and wait for it, which avoids pexpect's sleep of 0.1 s or more."""
        if self.child.isalive():
            self.child.kill(signal.SIGKILL)
            self.child.wait()
        self.child.ptyproc.delayafterclose = 0
        self.child.close()

    @property
    def text(self):
        """The screen's text. pyte's `display` is slow, since it measures every character."""
        screen = self.screen
        rows = (screen.buffer[y] for y in range(screen.lines))
        return "\n".join("".join(row[x].data for x in range(screen.columns)) for row in rows)

    @property
    def styled_cells(self):
        """Every cell with its attributes, or only the background color for a space."""
        screen = self.screen
        cells = (screen.buffer[y][x] for y in range(screen.lines) for x in range(screen.columns))
        return [cell.bg if cell.data == " " and not cell.reverse else cell for cell in cells]

    @property
    def trick_number(self):
        match = re.search(r"Trick (\d+)", self.text)
        return match and int(match[1])

    @property
    def is_restored(self):
        """Whether every DEC private mode that the program changed is back at its default."""
        modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.output))
        # Only modes 7 (autowrap) and 25 (visible cursor) are set ("h") by default.
        return bool(modes) and all(
            (state == b"h") == (mode in (b"7", b"25")) for mode, state in modes.items()
        )

    @property
    def has_default_state(self):
        """Whether the screen has default colors, autowrap on, and no scroll region."""
        screen = self.screen
        return (
            screen.cursor.attrs == screen.default_char
            and pyte.modes.DECAWM in screen.mode
            and screen.margins in (None, (0, screen.lines - 1))
        )

    def read_output(self, idle_timeout_seconds=0.02):
        """Read until the program is silent for `idle_timeout_seconds`. Return the byte count."""
        initial_length = len(self.output)
        # The deadline ends the loop if the program is never silent.
        deadline = time.monotonic() + idle_timeout_seconds + 0.2
        while not self.has_reached_eof and time.monotonic() < deadline:
            try:
                data = self.child.read_nonblocking(65536, idle_timeout_seconds)
            except pexpect.TIMEOUT:
                break
            except pexpect.EOF:
                self.has_reached_eof = True
            else:
                self.output += data
                self._stream.feed(data)
        return len(self.output) - initial_length

    def wait_until(self, condition):
        def check_condition():
            self.read_output()
            return condition()

        wait_until(check_condition, lambda: f"the screen shows:\n{self.text}")
        return self

    def wait_for_text(self, *texts):
        return self.wait_until(lambda: all(map(self.text.__contains__, texts)))

    def send_keys(self, keys):
        self.child.send(keys)
        return self

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        self.child.setwinsize(lines, columns)
        return self

    def wait_for_exit(self):
        """Wait for the program to exit, and return its exit status."""
        self.wait_until(lambda: self.has_reached_eof and not self.child.isalive())
        return self.child.exitstatus
