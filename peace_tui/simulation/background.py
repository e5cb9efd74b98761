"""A simulation that runs in a subprocess and exposes its partial summary."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from threading import Lock, Thread

from peace_tui.engine import Rules
from peace_tui.engine.games import get_features
from peace_tui.simulation.batch import BatchResult, SimulationConfig
from peace_tui.simulation.runner import has_numba, run_batches
from peace_tui.simulation.summary import SimulationSummary
from peace_tui.simulation.worker import WorkerError, WorkerProcess

KERNEL_GAME_COUNT = 1_000_000
ENGINE_GAME_COUNT = 20_000
CHOICE_MODE_GAME_COUNT = 2_000  # for a mode in which players choose their cards
# The limits of a simulation with `is_capped`.
CAPPED_GAME_COUNT = 2_000
CAPPED_TIMEOUT_SECONDS = 20
# The engine plays these games first, so there are results to show while the kernel compiles.
_WARMUP_GAME_COUNT = 100


class BackgroundSimulation:
    """A simulation in a worker process, whose results a reader thread aggregates."""

    def __init__(self, rules: Rules, is_capped: bool) -> None:
        """If `is_capped`, play few games at the lowest priority, without the 100 MB kernel."""
        features = get_features(rules.mode)
        self._is_capped = is_capped
        self._use_kernel = not is_capped and features.has_kernel and has_numba()
        if is_capped:
            game_count = CAPPED_GAME_COUNT
        elif self._use_kernel:
            game_count = KERNEL_GAME_COUNT
        elif features.has_choices:
            game_count = CHOICE_MODE_GAME_COUNT
        else:
            game_count = ENGINE_GAME_COUNT
        self.config = SimulationConfig(rules, range(1, game_count + 1))
        self._summary = SimulationSummary()
        self._lock = Lock()
        self._worker: WorkerProcess | None = None
        self._reader_thread = Thread()

    def start(self) -> None:
        """Start the worker. If it cannot be spawned, the simulation ends with zero games."""
        with suppress(OSError):
            self._worker = WorkerProcess(discard_stderr=True, is_low_priority=self._is_capped)
            batches = self._worker.run(partial(_run_with_warmup, self.config, self._use_kernel))
            self._reader_thread = Thread(
                target=self._read_batches, args=[self._worker, batches], daemon=True
            )
            self._reader_thread.start()

    @property
    def is_warming_up(self) -> bool:
        """Whether the kernel is in use and has not yet returned a batch."""
        with self._lock:
            return self._use_kernel and self._summary.game_count <= _WARMUP_GAME_COUNT

    @property
    def is_running(self) -> bool:
        return self._reader_thread.is_alive()

    def get_summary(self) -> SimulationSummary:
        """Return a copy of the summary of the games played so far."""
        snapshot = SimulationSummary()
        with self._lock:
            snapshot.merge(self._summary)
        return snapshot

    def stop(self) -> None:
        if self._worker:
            self._worker.stop()

    def _read_batches(self, worker: WorkerProcess, batches: Iterator[BatchResult]) -> None:
        deadline = time.monotonic() + CAPPED_TIMEOUT_SECONDS
        with closing(worker), suppress(WorkerError):
            for batch in batches:
                with self._lock:
                    self._summary.merge(batch.summary)
                if self._is_capped and time.monotonic() > deadline:
                    return


def _run_with_warmup(config: SimulationConfig, use_kernel: bool) -> Iterator[BatchResult]:
    """Yield the warm-up batches and then the rest, with one job, to leave a core for the TUI."""
    yield from run_batches(
        replace(config, seeds=config.seeds[:_WARMUP_GAME_COUNT]), job_count=1, use_kernel=False
    )
    yield from run_batches(
        replace(config, seeds=config.seeds[_WARMUP_GAME_COUNT:]), job_count=1, use_kernel=use_kernel
    )
