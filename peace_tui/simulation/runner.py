"""Splits a simulation into batches and plays them in parallel."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import zip_longest
from math import ceil

from peace_tui.formatting import command_line
from peace_tui.simulation.batch import BatchResult, SimulationConfig, play_batch
from peace_tui.simulation.worker import WorkerProcess
lazy from peace_tui.simulation import kernel  # imports Numba, which is optional and slow to load

# Loading the Numba kernel from its cache takes as long as the engine needs for this many games.
KERNEL_THRESHOLD_GAME_COUNT = 1000
# A batch takes tens of milliseconds, which amortizes its overhead but keeps ctrl+c latency low.
_KERNEL_BATCH_SIZE = 100_000
_KERNEL_BATCH_SIZE_WITH_OUTCOMES = 20_000
_ENGINE_BATCH_SECONDS = 0.05
# A simulation that finishes within this time gains nothing from worker processes.
_SERIAL_PHASE_SECONDS = 0.3

BatchFunction = Callable[[SimulationConfig], BatchResult]


def has_numba() -> bool:
    try:
        return find_spec("numba") is not None
    except ImportError:
        return False


def run_batches(
    config: SimulationConfig,
    *,
    job_count: int,
    use_kernel: bool,
    on_warning: Callable[[str], object] | None = None,
) -> Generator[BatchResult]:
    """Yield batch results in seed order, keeping only a few in memory at a time.

    If `use_kernel` is set but the kernel or its cache is unavailable, `on_warning` is called once
    with a message. The results are the same in either case.
    """
    play_kernel_batch = None
    if use_kernel and config.features.has_kernel:
        play_kernel_batch, warning = _load_kernel(config)
        if on_warning and warning:
            on_warning(warning)
    if play_kernel_batch:
        yield from _run_with_kernel(play_kernel_batch, config, job_count)
    else:
        yield from _run_with_engine(config, job_count)


def _load_kernel(config: SimulationConfig) -> tuple[BatchFunction | None, str | None]:
    """Return the kernel (None if unusable), and a warning if it is unusable or uncached."""
    if not has_numba():
        return None, (
            "this is hundreds of times faster with peace-tui[fast]; "
            f"in a clone, run: pip install {command_line.quote_argument('.[fast]')}"
        )
    with suppress(Exception):  # a corrupt cache or installation can raise any exception
        return _compile_kernel(config, use_cache=True), None
    try:
        play_kernel_batch = _compile_kernel(config, use_cache=False)
    except Exception as error:  # noqa: BLE001
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        return None, f"this is hundreds of times slower, because Numba does not work here: {reason}"
    return play_kernel_batch, (
        "each run starts slower, because Numba cannot use its cache; "
        "set NUMBA_CACHE_DIR to an empty, writable directory"
    )


def _compile_kernel(config: SimulationConfig, use_cache: bool) -> BatchFunction:
    play_kernel_batch = kernel.load_batch_function(use_cache)
    # An empty batch triggers compilation in this thread, where ctrl+c can interrupt it.
    play_kernel_batch(replace(config, seeds=config.seeds[:0]))
    return play_kernel_batch


def _run_with_kernel(
    play_kernel_batch: BatchFunction, config: SimulationConfig, job_count: int
) -> Iterator[BatchResult]:
    """Play batches in threads, which run in parallel because the kernel releases the GIL."""
    batch_size = (
        _KERNEL_BATCH_SIZE_WITH_OUTCOMES if config.should_record_outcomes else _KERNEL_BATCH_SIZE
    )
    if config.rules.riffles:
        batch_size //= 1 + config.rules.riffles // 10  # riffling makes each game slower
    batch_configs = config.split_batches(batch_size)
    if job_count == 1:
        yield from map(play_kernel_batch, batch_configs)
        return
    with ThreadPoolExecutor(job_count) as executor:
        yield from executor.map(play_kernel_batch, batch_configs, buffersize=job_count + 1)


def _run_with_engine(config: SimulationConfig, job_count: int) -> Iterator[BatchResult]:
    """Play the first games serially, and the rest in up to `job_count` worker processes.

    A game takes from 0.1 ms to several seconds, so the serial phase calibrates the batch size.
    """
    played_count = 0
    deadline = time.monotonic() + _SERIAL_PHASE_SECONDS
    for batch_config in config.split_batches(1):
        yield play_batch(batch_config)
        played_count += 1
        if time.monotonic() > deadline:
            break
    remaining_config = replace(config, seeds=config.seeds[played_count:])
    batch_size = max(1, int(played_count * _ENGINE_BATCH_SECONDS / _SERIAL_PHASE_SECONDS))
    job_count = min(job_count, ceil(len(remaining_config.seeds) / batch_size))
    if job_count <= 1:
        yield from _run_shard(remaining_config, batch_size, shard_index=0, shard_count=1)
        return
    with ExitStack() as stack:
        shards = []
        for shard_index in range(job_count):
            worker = stack.enter_context(closing(WorkerProcess()))
            task = partial(_run_shard, remaining_config, batch_size, shard_index, job_count)
            shards.append(worker.run(task))
        for batches in zip_longest(*shards):
            yield from filter(None, batches)


def _run_shard(
    config: SimulationConfig, batch_size: int, shard_index: int, shard_count: int
) -> Iterator[BatchResult]:
    return map(play_batch, config.split_batches(batch_size, shard_index, shard_count))
