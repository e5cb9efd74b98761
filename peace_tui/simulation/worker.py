"""A subprocess that runs generators, can be killed immediately, and never outlives its parent.

A thread cannot be stopped while Numba compiles, and multiprocessing pools survive a killed parent.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, NoReturn, cast

_EXIT_TIMEOUT_SECONDS = 5
_SIGTERM_EXIT_STATUS = 128 + signal.SIGTERM  # the shell's convention for an exit by signal


class WorkerError(OSError):
    """A worker process exited before it returned all its results."""


class WorkerProcess:
    """The parent's handle to a worker. Tasks and results are pickled over pipes."""

    def __init__(
        self,
        *,
        discard_stderr: bool = False,
        is_low_priority: bool = False,
        cleanup: Callable[[], object] | None = None,
    ) -> None:
        """Spawn the worker. It calls `cleanup` on exit, even if the parent was killed."""
        self._process = subprocess.Popen(
            # -P stops files in the working directory from shadowing modules.
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if discard_stderr else None,
            # Each of these options stops ctrl+c from reaching the worker.
            start_new_session=is_low_priority,
            process_group=None if is_low_priority else 0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._request_pipe = cast(IO[bytes], self._process.stdin)
        self._result_pipe = cast(IO[bytes], self._process.stdout)
        self._has_cleanup = cleanup is not None
        self._send_request((is_low_priority, cleanup))

    def run[T](self, task: Callable[[], Iterable[T]]) -> Iterator[T]:
        """Start `task` and return its results. Exhaust them before running another task.

        The iterator raises `WorkerError` if the worker exits early.
        """
        self._send_request(task)
        return iter(self._receive_result, None)

    def stop(self) -> None:
        """Terminate the worker without blocking. Safe while another thread reads results."""
        if not self._has_cleanup:
            self._process.kill()
        with suppress(OSError):
            self._request_pipe.close()

    def close(self) -> None:
        """Stop the worker and wait for it to exit."""
        self.stop()
        self._process.wait()
        self._result_pipe.close()

    def _send_request(self, request: object) -> None:
        with suppress(OSError):  # the worker has exited, which the next read reports
            self._request_pipe.write(pickle.dumps(request))
            self._request_pipe.flush()

    def _receive_result(self) -> Any:
        try:
            return pickle.load(self._result_pipe)
        except EOFError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_TIMEOUT_SECONDS)
            raise WorkerError(
                f"worker process {self._process.pid} exited with status "
                f"{self._process.returncode} before returning its results"
            ) from None


def _run_worker() -> None:
    """Run tasks from stdin and write their results to stdout, each task's followed by None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    result_pipe = sys.stdout.buffer
    sys.stdout = sys.stderr  # keeps printed text out of the result stream
    # On Windows, loading some libraries (NumPy is one) inspects stdin, and hangs while another
    # thread is blocked reading it. Requests therefore use a duplicate descriptor.
    request_pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        is_low_priority, cleanup = pickle.load(request_pipe)
    except EOFError:
        return
    if is_low_priority:
        _set_lowest_priority()
    task_queue = SimpleQueue[Callable[[], Iterable[object]]]()

    def exit_worker(status: int) -> NoReturn:
        try:
            if cleanup:
                cleanup()
        finally:
            os._exit(status)

    def read_requests() -> None:
        # The pipe closes when the parent exits, for any reason.
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                task_queue.put(pickle.load(request_pipe))
        exit_worker(0)

    def send_result(result: object) -> None:
        try:
            pickle.dump(result, result_pipe)
            result_pipe.flush()
        except OSError:
            exit_worker(0)

    # The loop below never returns, so only an uncaught exception reaches the atexit handler.
    atexit.register(exit_worker, 1)
    signal.signal(signal.SIGTERM, lambda *_: exit_worker(_SIGTERM_EXIT_STATUS))
    Thread(target=read_requests, daemon=True).start()
    while True:
        task = task_queue.get()
        for result in task():
            send_result(result)
        send_result(None)


def _set_lowest_priority() -> None:
    os.nice(19)  # the maximum niceness
    # Linux divides CPU time between sessions first, and applies niceness only within a session:
    # see sched(7). Writes to `autogroup` are limited to one per 0.1 s, system-wide.
    with suppress(OSError):
        while True:
            with suppress(BlockingIOError):
                Path("/proc/self/autogroup").write_text("19")
                return
            time.sleep(0.1)


if __name__ == "__main__":
    _run_worker()
