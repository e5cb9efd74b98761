"""A Textual driver that uses no threads, never blocks on a write, and restores the terminal."""

import asyncio
import os
import re
import select
import signal
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.geometry import Size

from peace_tui.terminal.escapes import (
    DISABLE_MOUSE,
    ENABLE_MOUSE,
    ENTER_APPLICATION_MODE,
    EXIT_APPLICATION_MODE,
)
from peace_tui.terminal.frame_buffer import FrameBuffer
from peace_tui.terminal.input import InputParser, TerminalEvent
from peace_tui.terminal.type_ahead import TypeAheadQueue

_STDIN_FD = 0
_STDOUT_FD = 1
_EXIT_FLUSH_TIMEOUT_SECONDS = 0.3
_RESUME_DELAY_SECONDS = 0.02
_FRAME_INTERVAL_SECONDS = 1 / 60
# Besides frames, only the bell and clipboard sequences that Textual writes reach the terminal.
_PASSTHROUGH_PATTERN = re.compile(r"(?P<bell>\a)|(?P<copy>\x1b\]52;c;[A-Za-z0-9+/=]*\a)")


class TerminalDriver(Driver):
    """Reads input on the event loop, sends frames as diffs, and handles job control."""

    def __init__(
        self,
        app: App[Any],
        *,
        debug: bool = False,
        mouse: bool = True,
        size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(app, debug=debug, mouse=mouse, size=size)
        self.app = app
        self.loop = asyncio.get_running_loop()
        self._is_mouse_enabled = mouse
        self._frame_buffer = FrameBuffer(on_replace=self._schedule_flush)
        FrameBuffer.active = self._frame_buffer
        self._flushed_at = 0.0
        self._is_flush_scheduled = False
        self._input_parser = InputParser()
        self._type_ahead = TypeAheadQueue(app, self._dispatch_event)
        self._input_timer: asyncio.TimerHandle | None = None
        self._resume_timer: asyncio.TimerHandle | None = None
        self._is_exiting = False
        self._passthrough_sequences: dict[str | None, str] = {}
        """Only the latest of each kind is kept, so a stalled connection cannot grow a queue."""
        self._write_buffer = b""
        self._window_size = Size()
        self._saved_attributes: list[Any] | None = None
        """The shell's terminal attributes, or None outside application mode."""

    def start_application_mode(self) -> None:
        for signal_number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            self.loop.add_signal_handler(signal_number, self._exit_app)
            signal.siginterrupt(signal_number, True)  # The signal must interrupt the wait for `fg`.
        self.loop.add_signal_handler(signal.SIGWINCH, self._repaint_screen)
        self.loop.add_signal_handler(signal.SIGTSTP, self._suspend_process)
        self._acquire_terminal()

    def _acquire_terminal(self) -> None:
        try:
            # After `bg` this blocks until `fg`, so that the shell prompt's modes are not saved.
            termios.tcflow(_STDIN_FD, termios.TCOON)
            self._saved_attributes = self._saved_attributes or termios.tcgetattr(_STDIN_FD)
            termios.tcsetattr(
                _STDIN_FD, termios.TCSANOW, _configure_game_attributes(termios.tcgetattr(_STDIN_FD))
            )
        except termios.error:
            self._exit_app()
            return
        self._write_buffer += ENTER_APPLICATION_MODE.encode()
        if self._is_mouse_enabled:
            self._write_buffer += ENABLE_MOUSE.encode()
        self.loop.add_signal_handler(signal.SIGCONT, self._schedule_resume)
        self.loop.add_reader(_STDIN_FD, self._read_input)
        self._repaint_screen()

    def stop_application_mode(self) -> None:
        saved_attributes = self._saved_attributes
        self._saved_attributes = None
        if saved_attributes is None:
            return
        self.disable_input()
        self.loop.remove_signal_handler(signal.SIGCONT)
        self.loop.remove_writer(_STDOUT_FD)
        if self._is_mouse_enabled:
            self._write_buffer += DISABLE_MOUSE.encode()
        self._write_buffer += EXIT_APPLICATION_MODE.encode()
        deadline = time.monotonic() + _EXIT_FLUSH_TIMEOUT_SECONDS
        while not self._drain_write_buffer() and time.monotonic() < deadline:
            select.select([], [_STDOUT_FD], [], max(0, deadline - time.monotonic()))
        if _is_in_background():
            return  # The shell has set its own modes, and changing them would stop this job.
        with suppress(termios.error):
            termios.tcflush(_STDIN_FD, termios.TCIFLUSH)
            termios.tcsetattr(_STDIN_FD, termios.TCSANOW, saved_attributes)

    def disable_input(self) -> None:
        self.loop.remove_reader(_STDIN_FD)
        self._type_ahead.clear()
        if self._resume_timer:
            self._resume_timer.cancel()

    def write(self, data: str) -> None:
        match = _PASSTHROUGH_PATTERN.fullmatch(data)
        if match:
            self._passthrough_sequences[match.lastgroup] = data
            self.flush()
        else:
            self._frame_buffer.apply_output(data)

    def flush(self) -> None:
        """Send the latest frame. Frames drawn while the terminal was busy are skipped."""
        self._flushed_at = self.loop.time()
        self._is_flush_scheduled = False
        if self._saved_attributes is None:
            return
        if self._drain_write_buffer():
            self._write_buffer = "".join(
                [self._frame_buffer.render_diff(), *self._passthrough_sequences.values()]
            ).encode()
            self._passthrough_sequences.clear()
        if self._drain_write_buffer():
            self.loop.remove_writer(_STDOUT_FD)
        else:
            self.loop.add_writer(_STDOUT_FD, self.flush)

    def _schedule_flush(self) -> None:
        """Schedule a flush for after all widgets have drawn, at most at Textual's frame rate."""
        if not self._is_flush_scheduled:
            self._is_flush_scheduled = True
            self.loop.call_at(self._flushed_at + _FRAME_INTERVAL_SECONDS, self._display_frame)

    def _display_frame(self) -> None:
        """Flush cells that bypassed Textual's compositor, and notify the app as Textual would."""
        if self._saved_attributes is not None:
            # Keys typed while the event loop was blocked must be timestamped before this frame.
            self._read_input()
        self.flush()
        self.app.post_display_hook()

    def _drain_write_buffer(self) -> bool:
        """Write what the terminal accepts without blocking. Return True if nothing remains."""
        if self._write_buffer:
            try:
                with _set_nonblocking(_STDOUT_FD):
                    written_bytes = os.write(_STDOUT_FD, self._write_buffer)
                    self._write_buffer = self._write_buffer[written_bytes:]
            except BlockingIOError:
                pass
            except OSError:
                self._write_buffer = b""
                self._exit_app()
        return not self._write_buffer

    def _read_input(self) -> None:
        if _is_in_background():
            # The input belongs to the shell. A read would stop this job, and then block in
            # canonical mode after `fg`.
            self._schedule_resume()
            return
        try:
            with _set_nonblocking(_STDIN_FD):  # After a stop, the shell may have read first.
                data = os.read(_STDIN_FD, 4096)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._exit_app()
            return
        if self._input_timer:
            self._input_timer.cancel()
        for event in self._input_parser.feed(data):
            self._type_ahead.add(event)
        if self._input_parser.timeout_seconds:
            self._input_timer = self.loop.call_later(
                self._input_parser.timeout_seconds, self._on_input_timeout
            )

    def _on_input_timeout(self) -> None:
        for event in self._input_parser.flush_pending():
            self._type_ahead.add(event)

    def _dispatch_event(self, event: TerminalEvent) -> None:
        key = event.key if isinstance(event, events.Key) else None
        if key == "ctrl+l":
            self._repaint_screen()
        elif key == "ctrl+z" and self._has_job_control():
            # If the terminal sent SIGTSTP, a parent such as make would stop first, and the shell
            # would reclaim the terminal before it was restored.
            self._suspend_process(should_stop_group=True)
        elif self._is_mouse_enabled or not isinstance(event, events.MouseEvent):
            self.app.post_message(event)

    def _repaint_screen(self) -> None:
        columns = lines = 0
        with suppress(OSError):
            columns, lines = os.get_terminal_size(_STDOUT_FD)
        window_size = Size(columns or 80, lines or 24)
        self._frame_buffer.reset(*window_size)
        if window_size == self._window_size:
            self.flush()
        else:
            self._window_size = window_size
            self.app.post_message(events.Resize(window_size, window_size))

    def _suspend_process(self, should_stop_group: bool = False) -> None:
        self.stop_application_mode()
        # Unlike SIGSTOP, SIGTSTP is ignored if there is no shell to resume the process.
        self.loop.remove_signal_handler(signal.SIGTSTP)
        os.kill(0 if should_stop_group else os.getpid(), signal.SIGTSTP)
        self.loop.add_signal_handler(signal.SIGTSTP, self._suspend_process)
        self._schedule_resume()

    def _schedule_resume(self) -> None:
        """Reacquire the terminal after a stop, during which the shell may have changed its modes.

        This also runs after SIGSTOP, which cannot be caught.
        """
        self.disable_input()
        if not self._is_exiting:
            # `kill %1` also sends SIGCONT. The delay lets its SIGTERM be handled before the job
            # stops again.
            self._resume_timer = self.loop.call_later(_RESUME_DELAY_SECONDS, self._acquire_terminal)

    def _has_job_control(self) -> bool:
        """Return whether ctrl+z would normally suspend this job. On a visitor's pty it does not."""
        with suppress(OSError):
            if self._saved_attributes and self._saved_attributes[tty.LFLAG] & termios.ISIG:
                return os.tcgetpgrp(_STDIN_FD) == os.getpgrp()
        return False

    def _exit_app(self) -> None:
        self._is_exiting = True
        self.disable_input()
        self.app.exit()


def _is_in_background() -> bool:
    try:
        return os.tcgetpgrp(_STDIN_FD) != os.getpgrp()
    except OSError:  # The terminal has hung up, or is not the controlling terminal.
        return False


@contextmanager
def _set_nonblocking(descriptor: int) -> Iterator[None]:
    """Set O_NONBLOCK on `descriptor` temporarily, since the shell shares the flag."""
    os.set_blocking(descriptor, False)
    try:
        yield
    finally:
        os.set_blocking(descriptor, True)


def _configure_game_attributes(attributes: list[Any]) -> list[Any]:
    """Disable line buffering, echo, flow control and signal keys in `attributes`, and return it."""
    attributes[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    attributes[tty.IFLAG] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR)
    attributes[tty.CC][termios.VMIN] = 1
    attributes[tty.CC][termios.VTIME] = 0
    return attributes
