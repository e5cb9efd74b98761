"""The standard streams between the front end and a child process: a pty, or pipes."""

import asyncio
import os
import termios
import tty
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import asyncssh

from peace_tui.server.child import StdioHandles

_MAX_READ_BYTES = 65536
_MAX_ASCII_CODE = 127
# A pty cannot be half-closed, and ctrl+d ends only one read. Four are needed: for a partial line,
# for the rest of that line, and for two prompts.
_EOF_SEQUENCE = b"\x04" * 4


class ChildStreams(ABC):
    """The front end's non-blocking side of a child's standard streams."""

    def __init__(self, parent_stdio: StdioHandles, child_stdio: StdioHandles) -> None:
        self.child_stdio = child_stdio
        self._parent_stdio = parent_stdio
        self._loop = asyncio.get_running_loop()
        for handle in parent_stdio:
            os.set_blocking(handle.fileno(), False)

    def set_output_callback(self, on_readable: Callable[[], object] | None) -> None:
        """Call `on_readable` whenever there is output to read. None pauses reading."""
        if on_readable:
            self._loop.add_reader(self._parent_stdio.stdout, on_readable)
        else:
            self._loop.remove_reader(self._parent_stdio.stdout)

    def read_output(self) -> bytes:
        return self._read_available(self._parent_stdio.stdout)

    def write_input(self, data: bytes) -> None:
        """Write `data` to the child's stdin. Like a terminal, drop it if the buffer is full."""
        with suppress(OSError):
            os.write(self._parent_stdio.stdin.fileno(), data)

    @abstractmethod
    def close_input(self) -> None: ...

    def close(self) -> None:
        self.set_output_callback(None)
        for handle in (*self._parent_stdio, *self.child_stdio):
            handle.close()

    def _read_available(self, handle: Connection) -> bytes:
        """Return the data available on `handle`, if any. At EOF, stop polling `handle`."""
        try:
            data = os.read(handle.fileno(), _MAX_READ_BYTES)
        except BlockingIOError:
            return b""
        except OSError:  # On Linux, a pty reports EOF as EIO.
            data = b""
        if not data:
            self._loop.remove_reader(handle)
        return data


class PtyStreams(ChildStreams):
    def __init__(self) -> None:
        master_fd, slave_fd = os.openpty()
        master_handle: Connection = Connection(master_fd)
        slave_handle: Connection = Connection(slave_fd)
        super().__init__(
            StdioHandles(master_handle, master_handle, master_handle),
            StdioHandles(slave_handle, slave_handle, slave_handle),
        )

    @classmethod
    def open_raw(cls, window_size: tuple[int, int]) -> PtyStreams:
        """Open a pty in raw mode, so that type-ahead is not echoed and ctrl+z sends no signal."""
        pty = cls()
        slave_fd = pty.child_stdio.stdin.fileno()
        tty.setraw(slave_fd)
        attributes = termios.tcgetattr(slave_fd)
        # The exit message is printed with plain newlines.
        attributes[tty.OFLAG] |= termios.OPOST | termios.ONLCR  # Translate "\n" to "\r\n".
        termios.tcsetattr(slave_fd, termios.TCSANOW, attributes)
        pty.set_window_size(*window_size)
        return pty

    @classmethod
    def open_canonical(cls, channel: asyncssh.SSHServerChannel[bytes]) -> PtyStreams:
        """Open a pty in canonical mode, with the client terminal's echo and erase settings."""
        pty = cls()
        slave_fd = pty.child_stdio.stdin.fileno()
        attributes = termios.tcgetattr(slave_fd)
        if channel.get_terminal_mode(asyncssh.PTY_ECHO) == 0:
            attributes[tty.LFLAG] &= ~termios.ECHO
        erase_character = channel.get_terminal_mode(asyncssh.PTY_VERASE)
        if erase_character and erase_character <= _MAX_ASCII_CODE:
            attributes[tty.CC][termios.VERASE] = erase_character
        # A visitor must not suspend the process, or make it dump core on the host.
        disabled_value = os.fpathconf(slave_fd, "PC_VDISABLE")
        attributes[tty.CC][termios.VSUSP] = disabled_value
        attributes[tty.CC][termios.VQUIT] = disabled_value
        termios.tcsetattr(slave_fd, termios.TCSANOW, attributes)
        return pty

    def set_window_size(self, columns: int, lines: int) -> None:
        termios.tcsetwinsize(self._parent_stdio.stdin, (lines, columns))

    def close_input(self) -> None:
        self.write_input(_EOF_SEQUENCE)


class PipeStreams(ChildStreams):
    """Pipes for a client without a terminal.

    Stderr goes to `on_stderr`, separately from stdout, which the client may be parsing as JSON.
    """

    def __init__(self, on_stderr: Callable[[bytes], object]) -> None:
        child_stdin, stdin = Pipe(duplex=False)
        stdout, child_stdout = Pipe(duplex=False)
        stderr, child_stderr = Pipe(duplex=False)
        super().__init__(
            StdioHandles(stdin, stdout, stderr),
            StdioHandles(child_stdin, child_stdout, child_stderr),
        )
        self._on_stderr = on_stderr
        self._loop.add_reader(stderr, self._forward_stderr)

    def close_input(self) -> None:
        self._parent_stdio.stdin.close()

    def close(self) -> None:
        self._forward_stderr()
        self._loop.remove_reader(self._parent_stdio.stderr)
        super().close()

    def _forward_stderr(self) -> None:
        data = self._read_available(self._parent_stdio.stderr)
        if data:
            self._on_stderr(data)
