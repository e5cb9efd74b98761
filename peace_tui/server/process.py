"""The fork server, and the front end's handle to a visitor's child process."""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from datetime import date
from multiprocessing.process import BaseProcess

from peace_tui.engine.daily import DailyDeal, find_daily_deal
from peace_tui.server.child import TextJob, TuiJob, run_daily_search, run_job
from peace_tui.server.private_apis import abandon_fork_server
from peace_tui.server.streams import ChildStreams

_FORK_CONTEXT = multiprocessing.get_context("forkserver")
_KILL_TIMEOUT_SECONDS = 2
# Modules that a visitor's process imported by itself would cost megabytes per visitor.
_PRELOADED_MODULES = [
    # Each child imports the main script again.
    "pkgutil",
    "peace_tui.cli",
    # These are needed to unpickle the job.
    "multiprocessing.popen_forkserver",
    "peace_tui.server.child",
    "peace_tui.server.resource_limits",
    # This must be last, since it calls gc.freeze().
    "peace_tui.server.preload",
]


def start_fork_server() -> None:
    """Start the process that visitors are forked from, and wait until it is ready."""
    # Textual reads these variables at import, and the host's values must not apply to visitors.
    for name in [name for name in os.environ if name.startswith("TEXTUAL")]:
        del os.environ[name]
    # Otherwise the fork server would import modules from the current directory.
    os.environ["PYTHONSAFEPATH"] = "1"
    _FORK_CONTEXT.set_forkserver_preload(_PRELOADED_MODULES)
    probe_process = _FORK_CONTEXT.Process()
    probe_process.start()
    probe_process.join()
    probe_process.close()


def _fork_process(target: Callable[..., None], *arguments: object) -> BaseProcess:
    """Start `target` in a child process, replacing the fork server if its socket was deleted."""

    def start_process() -> BaseProcess:
        process = _FORK_CONTEXT.Process(target=target, args=arguments)
        process.start()
        return process

    try:
        return start_process()
    except FileNotFoundError:
        abandon_fork_server()
        return start_process()


async def _wait_until_readable(descriptor: int) -> None:
    loop = asyncio.get_running_loop()
    readable_event = asyncio.Event()
    loop.add_reader(descriptor, readable_event.set)
    try:
        await readable_event.wait()
    finally:
        loop.remove_reader(descriptor)


async def find_daily_deal_in_subprocess(day: date, lock: asyncio.Lock) -> DailyDeal:
    """Find the daily deal for `day`. `lock` allows one search at a time.

    The search runs in a process, since a thread would delay every visitor's input.
    """
    async with lock:
        try:
            reader, writer = _FORK_CONTEXT.Pipe(duplex=False)
            with reader:
                with writer:
                    _fork_process(run_daily_search, day, writer)
                await _wait_until_readable(reader.fileno())
                daily_deal: DailyDeal = reader.recv()
        except OSError, EOFError:  # The fork failed, or the child was killed.
            daily_deal = await asyncio.to_thread(find_daily_deal, day)
    return daily_deal


class GameProcess:
    def __init__(self, job: TuiJob | TextJob, streams: ChildStreams) -> None:
        """Fork a child to run `job`. Takes ownership of `streams`, even if the fork fails."""
        self.streams = streams
        self._kill_timer: asyncio.TimerHandle | None = None
        try:
            self._process = _fork_process(run_job, job, streams.child_stdio)
        except BaseException:
            streams.close()
            raise
        for handle in streams.child_stdio:
            handle.close()

    async def wait_for_exit(self) -> None:
        await _wait_until_readable(self._process.sentinel)

    def stop(self) -> None:
        """Send SIGTERM, and SIGKILL if the process has not exited after a timeout."""
        if self._kill_timer is None:
            self._process.terminate()
            loop = asyncio.get_running_loop()
            self._kill_timer = loop.call_later(_KILL_TIMEOUT_SECONDS, self._process.kill)

    def reap(self) -> int:
        """Release the resources of the exited process, and return its exit code."""
        if self._kill_timer:
            self._kill_timer.cancel()
        self.streams.close()
        self._process.join()
        exit_code = self._process.exitcode or 0
        self._process.close()
        return exit_code
