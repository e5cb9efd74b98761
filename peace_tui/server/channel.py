"""An SSH session channel, and the relay that writes a child process's output to it."""

import asyncio

import asyncssh

from peace_tui.server.private_apis import count_unsent_bytes
from peace_tui.server.resource_limits import LoadMeter
from peace_tui.server.settings import ServerLimits
from peace_tui.server.streams import ChildStreams
from peace_tui.terminal.escapes import DISABLE_MOUSE, EXIT_APPLICATION_MODE

# Above this backlog the child's output is not read, so the child skips frames until it drains.
_MAX_BACKLOG_BYTES = 32 * 1024
_BACKLOG_POLL_INTERVAL_SECONDS = 0.1
_RESTORE_TERMINAL_SEQUENCE = EXIT_APPLICATION_MODE.encode()
# The retained tail must hold _RESTORE_TERMINAL_SEQUENCE and the exit message that follows it.
_OUTPUT_TAIL_BYTES = 1024


class ClientChannel:
    """An asyncssh channel wrapper that clamps the window size and ignores writes after close."""

    def __init__(self, ssh_channel: asyncssh.SSHServerChannel[bytes], limits: ServerLimits) -> None:
        self.ssh_channel = ssh_channel
        self._limits = limits

    @property
    def has_terminal(self) -> bool:
        return self.ssh_channel.get_terminal_type() is not None

    @property
    def window_size(self) -> tuple[int, int]:
        """The client's columns and lines, clamped to the server's limits."""
        columns, lines, *_ = self.ssh_channel.get_terminal_size()
        return min(columns, self._limits.max_columns), min(lines, self._limits.max_lines)

    @property
    def is_window_clamped(self) -> bool:
        return self.window_size != self.ssh_channel.get_terminal_size()[:2]

    @property
    def environment(self) -> dict[str, str]:
        return {
            name.decode(errors="replace"): value.decode(errors="replace")
            for name, value in self.ssh_channel.get_environment_bytes().items()
        }

    @property
    def environment_size_bytes(self) -> int:
        """The total size of the environment variables, which asyncssh does not limit."""
        variables = self.ssh_channel.get_environment_bytes()
        return sum(len(name) + len(value) for name, value in variables.items())

    def write_stdout(self, data: bytes) -> None:
        if data and not self.ssh_channel.is_closing():
            self.ssh_channel.write(data)

    def write_stderr(self, data: bytes) -> None:
        if not self.ssh_channel.is_closing():
            self.ssh_channel.write_stderr(data)

    def print_message(self, text: str) -> None:
        self.write_stdout(self._encode_lines(text))

    def print_error(self, text: str) -> None:
        self.write_stderr(self._encode_lines(text))

    def _encode_lines(self, text: str) -> bytes:
        newline = "\r\n" if self.has_terminal else "\n"
        return "".join(line + newline for line in text.splitlines()).encode()


class OutputRelay:
    """Copies a child's output to the client's channel, with backpressure."""

    def __init__(
        self, streams: ChildStreams, channel: ClientChannel, load_meter: LoadMeter
    ) -> None:
        self._streams = streams
        self._channel = channel
        self._connection: asyncssh.SSHServerConnection = channel.ssh_channel.get_extra_info(
            "connection"
        )
        self._load_meter = load_meter
        self._poll_timer: asyncio.TimerHandle | None = None
        self._output_tail = b""
        self._apply_backpressure()

    def drain_output(self) -> None:
        """Send the remaining output. Call this after the child has exited."""
        if self._poll_timer:
            self._poll_timer.cancel()
        for output in iter(self._streams.read_output, b""):
            self._forward_output(output)

    def restore_terminal(self) -> None:
        """Reset the terminal's modes if the child did not, because it was killed or stalled."""
        if _RESTORE_TERMINAL_SEQUENCE not in self._output_tail:
            self._channel.write_stdout(DISABLE_MOUSE.encode() + _RESTORE_TERMINAL_SEQUENCE)

    def _on_output(self) -> None:
        self._load_meter.record_frame()
        self._forward_output(self._streams.read_output())
        if self._is_backlogged():
            self._apply_backpressure()

    def _forward_output(self, output: bytes) -> None:
        self._output_tail = (self._output_tail + output)[-_OUTPUT_TAIL_BYTES:]
        self._channel.write_stdout(output)

    def _apply_backpressure(self) -> None:
        """Pause reading the child's output while the client is backlogged, or else resume."""
        if self._is_backlogged():
            self._streams.set_output_callback(None)
            loop = asyncio.get_running_loop()
            self._poll_timer = loop.call_later(
                _BACKLOG_POLL_INTERVAL_SECONDS, self._apply_backpressure
            )
        else:
            self._streams.set_output_callback(self._on_output)

    def _is_backlogged(self) -> bool:
        ssh_channel = self._channel.ssh_channel
        backlog_bytes = ssh_channel.get_write_buffer_size() + count_unsent_bytes(self._connection)
        return backlog_bytes > _MAX_BACKLOG_BYTES and not ssh_channel.is_closing()
